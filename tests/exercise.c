/* Runs every GPU kernel a few times, for compute-sanitizer to watch: exercise [--probe | CASE...].
 * With no case it takes each built-in one at its largest size that is small enough. */
#include <string.h>

#include "harness/engines/catalog.h"
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"

enum { MOST_ATOMS = 3000, STEPS = 3 };

static void count_pair(void *context, int64_t atom, int64_t partner, mdg_vec3 separation) {
  (void)atom, (void)partner, (void)separation;
  ++*(int64_t *)context;
}

static mdg_status exercise(const mdg_case *input, mdg_precision precision, mdg_error *error) {
  const mdg_target target = {mdg_gpu_backend(), {.precision = precision}};
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_INSTANCE(instance);
  mdg_system after;
  mdg_outputs outputs;
  mdg_sample sample;
  int64_t pairs = 0;
  MDG_TRY(mdg_system_copy(&scratch, &input->system, &after, error));
  MDG_TRY(mdg_outputs_new(&scratch, after.atom_count, MDG_WANT_ALL, &outputs, error));
  MDG_TRY(mdg_instance_start(&target, &input->system, &instance, error));
  MDG_TRY(mdg_evaluate(&instance, &outputs, error));
  MDG_TRY(MDG_CALL(&instance, visit_pairs, error, (const int64_t[]){0}, 1, count_pair, &pairs));
  MDG_TRY(MDG_CALL(&instance, run, error, STEPS));
  MDG_TRY(MDG_CALL(&instance, observe, error, &sample));
  if (!isfinite(mdg_potential_energy(sample.energy) + sample.kinetic))
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the energy is not finite");
  /* Rebuilds a list that already holds something. */
  MDG_TRY(mdg_instance_snapshot(&instance, &after, error));
  MDG_TRY(MDG_CALL(&instance, set_state, error, &after.box, after.state));
  return MDG_STAGE(&instance, update_list, error);
}

static mdg_status exercise_case(const char *name, int64_t atoms, mdg_error *error) {
  MDG_SCOPED_CASE(input);
  MDG_TRY(mdg_case_load(&(mdg_case_request){.name = name, .atoms = atoms}, NULL, &input, error));
  (void)fprintf(stderr, "%s\n", input.arguments);
  MDG_TRY(exercise(&input, MDG_MIXED, error));
  return exercise(&input, MDG_DOUBLE, error);
}

static mdg_status exercise_catalog(mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(&scratch, &catalog, error));
  for (const mdg_builtin *builtin = catalog.cases; builtin < catalog.cases + catalog.count; builtin++) {
    int64_t atoms = 0;
    for (const mdg_case_size *size = builtin->sizes; size < builtin->sizes + builtin->size_count; size++)
      if (size->atoms > atoms && size->atoms <= MOST_ATOMS) atoms = size->atoms;
    if (atoms && !builtin->needs) MDG_TRY(exercise_case(builtin->name, atoms, error));
  }
  return MDG_OK;
}

int main(int argc, char **argv) {
  mdg_error error;
  mdg_status status = mdg_target_validate(&(mdg_target){mdg_gpu_backend(), {.precision = MDG_MIXED}}, &error);
  if (status == MDG_OK && argc == 1) status = exercise_catalog(&error);
  for (int n = 1; n < argc && status == MDG_OK && strcmp(argv[n], "--probe") != 0; n++)
    status = exercise_case(argv[n], 0, &error);
  if (status == MDG_OK) return 0;
  (void)fprintf(stderr, "%s\n", error.message);
  return status == MDG_ERROR_UNAVAILABLE ? 77 : 1;
}
