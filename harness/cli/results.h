/* What `eval` and `simulate` ask of `forces`. */
#ifndef MDG_HARNESS_CLI_RESULTS_H
#define MDG_HARNESS_CLI_RESULTS_H

#include "harness/backends/instance.h"
#include "mdgauge/arena.h"

/* Fills new `outputs` at the instance's present positions. A number that is not finite is MDG_ERROR_UNSTABLE. */
mdg_status mdg_results_evaluate(mdg_arena *arena, const mdg_instance *instance, bool per_atom, mdg_outputs *outputs,
                                mdg_error *error);

/* MDG_ERROR_UNSTABLE, naming the atom, unless each atom's `width` numbers in `values` are finite. */
mdg_status mdg_require_finite(const mdg_system *system, const char *quantity, const void *values, int width,
                              mdg_error *error);

/* As members of an open JSON object. */
void mdg_results_print_json(const mdg_system *system, const mdg_outputs *outputs);

#endif
