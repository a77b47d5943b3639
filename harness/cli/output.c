#include "harness/cli/output.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "harness/model/model.h"

mdg_status mdg_flush_output(mdg_error *error) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_FILE, "cannot write to standard output: %s", strerror(errno));
}

mdg_status mdg_print_json(const json_t *value, mdg_error *error) {
  const bool printed =
      value && json_dumpf(value, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15)) == 0 && putchar('\n') != EOF;
  MDG_TRY(mdg_flush_output(error));
  return printed ? MDG_OK : MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot make the JSON output");
}

static void begin_member(const char *key) { printf(",\n \"%s\": ", key); }

static void print_ids(const mdg_system *system) {
  begin_member("ids");
  putchar('[');
  for (int64_t i = 0; i < system->atom_count; i++) printf("%s%" PRId64, i ? ", " : "", system->id[i]);
  putchar(']');
}

static void print_energy(const mdg_system *system, const double energy[MDG_TERM_CAPACITY]) {
  begin_member("energy");
  printf("{\"potential\": %.17g", mdg_potential_energy(energy));
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++)
    if (mdg_system_has_term(system, term)) printf(", \"%s\": %.17g", mdg_term_name(term), energy[term]);
  putchar('}');
}

/* NULL stands for zeros. */
static void print_item(const double *numbers, mdg_shape shape) {
  if (shape == MDG_SCALAR) {
    printf("%.17g", numbers ? *numbers : 0);
    return;
  }
  const mdg_shape part = shape == MDG_MATRIX ? MDG_VECTOR : MDG_SCALAR;
  for (unsigned n = 0; n < shape; n += part) {
    printf(n ? ", " : "[");
    print_item(numbers ? numbers + n : NULL, part);
  }
  putchar(']');
}

void mdg_print_item(const char *key, const void *item, mdg_shape shape) {
  begin_member(key);
  print_item(item, shape);
}

void mdg_print_items(const char *key, const void *items, mdg_shape shape, int64_t count) {
  begin_member(key);
  putchar('[');
  for (int64_t i = 0; i < count; i++) {
    printf(i ? ",\n  " : "\n  ");
    print_item(items ? (const double *)items + i * shape : NULL, shape);
  }
  putchar(']');
}

void mdg_print_outputs(const mdg_system *system, const mdg_outputs *outputs) {
  print_ids(system);
  print_energy(system, outputs->energy);
  mdg_print_item("virial", outputs->virial, MDG_MATRIX);
  mdg_print_items("forces", outputs->force, MDG_VECTOR, system->atom_count);
  mdg_print_items("torques", outputs->torque, MDG_VECTOR, system->atom_count);
  if (outputs->atom_energy) mdg_print_items("atom_energy", outputs->atom_energy, MDG_SCALAR, system->atom_count);
  if (outputs->atom_virial) mdg_print_items("atom_virial", outputs->atom_virial, MDG_MATRIX, system->atom_count);
}

void mdg_print_joined(const json_t *words, const char *separator) {
  for (size_t n = 0; n < json_array_size(words); n++)
    printf("%s%s", n ? separator : "", json_string_value(json_array_get(words, n)));
}
