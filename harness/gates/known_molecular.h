/* The `known` gate for molecular cases, whose answers are GROMACS's. */
#ifndef MDG_HARNESS_GATES_KNOWN_MOLECULAR_H
#define MDG_HARNESS_GATES_KNOWN_MOLECULAR_H

#include "harness/engines/answers.h"
#include "harness/gates/gates.h"

/* Adds a check for the case as read, and one for each variant, for which the built-in case is read again. */
mdg_status mdg_known_molecular(const mdg_trial *trial, const mdg_answers *answers, mdg_error *error);

#endif
