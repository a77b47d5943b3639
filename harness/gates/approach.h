/* Forces after the atoms have moved. A back end is opened elsewhere and brought to the warm state through `set_state`,
 * so that whatever it kept from before, such as a stale list, shows against the answers that the gate already has. */
#ifndef MDG_HARNESS_GATES_APPROACH_H
#define MDG_HARNESS_GATES_APPROACH_H

#include "harness/gates/evaluate.h"
#include "harness/gates/gates.h"

typedef mdg_status mdg_arrival(void *context, const mdg_outputs *outputs, const char *occasion, mdg_error *error);

/* Calls `arrived` once for each way in, with `outputs` evaluated at the warm state. */
mdg_status mdg_approach_warm_state(const mdg_trial *trial, const mdg_outputs *outputs, mdg_arrival *arrived,
                                   void *context, mdg_error *error);

/* A whole back end may rebuild its list at each `set_state`, and never in `run`. So it also comes in by its own steps.
 * They end only near the warm state, so `outputs` are compared with a direct sum there. */
mdg_status mdg_approach_by_steps(const mdg_trial *trial, const mdg_outputs *outputs, mdg_worst *worst,
                                 mdg_error *error);

#endif
