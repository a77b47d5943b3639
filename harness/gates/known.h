/* The `known` gate: a back end against an engine's stored answers, and against published values. */
#ifndef MDG_HARNESS_GATES_KNOWN_H
#define MDG_HARNESS_GATES_KNOWN_H

#include "harness/gates/gates.h"

/* Works on the case as read, not on the warm state. A case without stored answers is a skip. */
mdg_status mdg_gate_known(const mdg_trial *trial, mdg_error *error);

#endif
