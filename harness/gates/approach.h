/* Forces after the atoms have moved. A back end is opened elsewhere and brought to the warm state through `set_state`,
 * so that whatever it kept from before, such as a stale list, shows against the answers that the gate already has. */
#ifndef MDG_HARNESS_GATES_APPROACH_H
#define MDG_HARNESS_GATES_APPROACH_H

#include "harness/gates/gates.h"

typedef mdg_status mdg_arrival(void *context, const mdg_outputs *outputs, const char *occasion, mdg_error *error);

/* Calls `arrived` once for each way in, with `outputs` evaluated at the warm state. */
mdg_status mdg_approach_warm_state(const mdg_trial *trial, const mdg_outputs *outputs, mdg_arrival *arrived,
                                   void *context, mdg_error *error);

#endif
