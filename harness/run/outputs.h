/* Forces for a caller who wants the numbers, and no verdict. */
#ifndef MDG_HARNESS_RUN_OUTPUTS_H
#define MDG_HARNESS_RUN_OUTPUTS_H

#include "harness/backends/instance.h"
#include "mdgauge/arena.h"

/* Fills new `outputs` at the instance's present positions. A number that is not finite is MDG_ERROR_UNSTABLE. */
mdg_status mdg_finite_outputs(mdg_arena *arena, const mdg_instance *instance, bool per_atom, mdg_outputs *outputs,
                              mdg_error *error);

/* MDG_ERROR_UNSTABLE, naming the atom, unless each atom's `width` numbers in `values` are finite. */
mdg_status mdg_require_finite(const mdg_system *system, const char *quantity, const void *values, int width,
                              mdg_error *error);

#endif
