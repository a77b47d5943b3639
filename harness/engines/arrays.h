/* Cases that a program makes from arrays, and that no file describes. */
#ifndef MDG_HARNESS_ENGINES_ARRAYS_H
#define MDG_HARNESS_ENGINES_ARRAYS_H

#include "harness/model/case.h"
#include "mdgauge/mdgauge.h"

/* Fills the empty case `result` with copies of the arrays. The caller frees it even on failure. */
mdg_status mdg_case_from_atoms(const mdg_atoms *atoms, mdg_case *result, mdg_error *error);

/* Repeats the case along each periodic axis: `*copies` times, or for 0 as often as comes nearest to `atoms`. */
mdg_status mdg_repeat_case(int64_t *copies, int64_t atoms, mdg_case *result, mdg_error *error);

/* Fills the empty case `result` with `made`, which must outlive it, and repeats it so. */
mdg_status mdg_case_borrow(const mdg_case *made, int64_t copies, int64_t atoms, mdg_case *result, mdg_error *error);

#endif
