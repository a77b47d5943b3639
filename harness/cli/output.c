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

static void print_vector(mdg_vec3 v) { printf("[%.17g, %.17g, %.17g]", v.x, v.y, v.z); }

static void print_matrix(const mdg_mat3 *matrix) {
  for (int a = 0; a < 3; a++) {
    printf(a ? ", " : "[");
    print_vector(matrix->row[a]);
  }
  putchar(']');
}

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

void mdg_print_vector(const char *key, mdg_vec3 vector) {
  begin_member(key);
  print_vector(vector);
}

void mdg_print_matrix(const char *key, const mdg_mat3 *matrix) {
  begin_member(key);
  print_matrix(matrix);
}

static void print_numbers(const char *key, const double *numbers, int64_t count) {
  begin_member(key);
  putchar('[');
  for (int64_t i = 0; i < count; i++) printf("%s\n  %.17g", i ? "," : "", numbers[i]);
  putchar(']');
}

void mdg_print_vectors(const char *key, const mdg_vec3 *vectors, int64_t count) {
  begin_member(key);
  putchar('[');
  for (int64_t i = 0; i < count; i++) {
    printf(i ? ",\n  " : "\n  ");
    print_vector(vectors ? vectors[i] : mdg_vec(0, 0, 0));
  }
  putchar(']');
}

void mdg_print_quaternions(const char *key, const mdg_quaternion *quaternions, int64_t count) {
  begin_member(key);
  putchar('[');
  for (const mdg_quaternion *q = quaternions; q < quaternions + count; q++)
    printf("%s\n  [%.17g, %.17g, %.17g, %.17g]", q > quaternions ? "," : "", q->w, q->x, q->y, q->z);
  putchar(']');
}

static void print_matrices(const char *key, const mdg_mat3 *matrices, int64_t count) {
  begin_member(key);
  putchar('[');
  for (int64_t i = 0; i < count; i++) {
    printf(i ? ",\n  " : "\n  ");
    print_matrix(&matrices[i]);
  }
  putchar(']');
}

void mdg_print_outputs(const mdg_system *system, const mdg_outputs *outputs) {
  print_ids(system);
  print_energy(system, outputs->energy);
  mdg_print_matrix("virial", outputs->virial);
  mdg_print_vectors("forces", outputs->force, system->atom_count);
  mdg_print_vectors("torques", outputs->torque, system->atom_count);
  if (outputs->atom_energy) print_numbers("atom_energy", outputs->atom_energy, system->atom_count);
  if (outputs->atom_virial) print_matrices("atom_virial", outputs->atom_virial, system->atom_count);
}

void mdg_print_joined(const json_t *words, const char *separator) {
  for (size_t n = 0; n < json_array_size(words); n++)
    printf("%s%s", n ? separator : "", json_string_value(json_array_get(words, n)));
}
