#include "harness/run/outputs.h"

#include <inttypes.h>

#include "harness/model/model.h"
#include "harness/model/outputs.h"

/* The index of the first number that is not finite, or -1. */
static int64_t find_non_finite(const double *values, int64_t count) {
  for (int64_t n = 0; n < count; n++)
    if (!isfinite(values[n])) return n;
  return -1;
}

mdg_status mdg_require_finite(const mdg_system *system, const char *quantity, const void *values, int width,
                              mdg_error *error) {
  const int64_t n = values ? find_non_finite(values, system->atom_count * width) : -1;
  if (n < 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the %s of atom %" PRId64 " is not finite; do two atoms overlap?",
                  quantity, system->id[n / width]);
}

mdg_status mdg_finite_outputs(mdg_arena *arena, const mdg_instance *instance, bool per_atom, mdg_outputs *outputs,
                              mdg_error *error) {
  const mdg_system *system = instance->system;
  unsigned wanted = mdg_forces_and_torques(system) | MDG_WANT_ENERGY | MDG_WANT_VIRIAL;
  if (per_atom) wanted |= MDG_WANT_ATOM_ENERGY | MDG_WANT_ATOM_VIRIAL;
  MDG_TRY(mdg_outputs_new(arena, system->atom_count, wanted, outputs, error));
  MDG_TRY(MDG_CALL(instance, forces, error, outputs));
  MDG_TRY(mdg_require_finite(system, "force", outputs->force, 3, error));
  MDG_TRY(mdg_require_finite(system, "torque", outputs->torque, 3, error));
  MDG_TRY(mdg_require_finite(system, "energy", outputs->atom_energy, 1, error));
  MDG_TRY(mdg_require_finite(system, "virial", outputs->atom_virial, 9, error));
  if (isfinite(mdg_potential_energy(outputs->energy)) && find_non_finite((const double *)outputs->virial, 9) < 0)
    return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the total energy or virial is not finite");
}
