/* Faults in the parameters of Stillinger-Weber. */
#include "harness/selftest/faulty.h"

static void null_types_take_part(mdg_system *system) {
  for (int32_t type = 0; type < system->type_count; type++)
    if (system->sw->element_of_type[type] < 0) system->sw->element_of_type[type] = 0;
}

static void triplets_mixed_up(mdg_system *system) {
  const int64_t n = system->sw->element_count;
  for (mdg_sw_triplet *centred = system->sw->triplet; centred < system->sw->triplet + n * n * n; centred += n * n)
    for (int64_t j = 0; j < n; j++)
      for (int64_t k = j + 1; k < n; k++) centred[j * n + k] = centred[k * n + j] = centred[j * n + j];
}

static void last_type_not_loaded(mdg_system *system) {
  system->sw->pair[system->sw->element_count * system->sw->element_count - 1].epsilon = system->sw->pair[0].epsilon;
}

static mdg_status type_parameter_race(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->force || f->calls % 11) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs early;
  MDG_TRY(mdg_faulty_twin(&scratch, f, &early, error));
  for (int64_t i = f->now.atom_count / 2; i < f->now.atom_count; i++) outputs->force[i] = early.force[i];
  return MDG_OK;
}

const mdg_fault mdg_sw_faults[] = {
    {"null-types-take-part", "atoms mapped to NULL are taken for the first element", "crystal", "forces",
     .model = null_types_take_part},
    {"triplets-mixed-up", "the triplet i-j-k gets the parameters of i-j-j", "crystal", "forces",
     .model = triplets_mixed_up},
    {"type-parameter-race", "one call in 11 reads the last type's parameters before they are loaded", "crystal",
     "forces", .twin = last_type_not_loaded, .forces = type_parameter_race},
    {NULL}};
