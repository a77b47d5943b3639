/* Tracing a wrong result to its cause, for the reason of a failed check. Each function appends to `text`. */
#ifndef MDG_HARNESS_GATES_BLAME_H
#define MDG_HARNESS_GATES_BLAME_H

#include "harness/gates/evaluate.h"

/* The partner that carries the error of the force on `atom`, or that none does. */
mdg_status mdg_blame_partner(const mdg_comparison *comparison, int64_t atom, char *text, size_t size, mdg_error *error);

/* The error by term, in the forces and in the energies, as far as both results have them.
 * Leave out forces that are right.
 * `reference` works out each term's forces, at the cost of an evaluation per term. */
mdg_status mdg_blame_terms(const mdg_comparison *comparison, const mdg_target *reference, char *text, size_t size,
                           mdg_error *error);

#endif
