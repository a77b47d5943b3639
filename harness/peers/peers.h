/* Timing a case in the engine that it was written for, by turns with a back end. docs/peers.md gives the method. */
#ifndef MDG_HARNESS_PEERS_PEERS_H
#define MDG_HARNESS_PEERS_PEERS_H

#include "harness/engines/engine.h"
#include "harness/timing/timing.h"

typedef struct {
  mdg_programs programs; /* for an engine without one: its usual names, from PATH */
  int64_t found;         /* counts the cases whose engine could be started */
  mdg_error missing;     /* why the last one that could not be started could not */
} mdg_peers;

/* Adds the check CASE-ATOMS/peer/ENGINE/PRECISION and, if that passes, the `step` rows of the engine and of the back
 * end. A missing engine is a skip and a failing one a failure; both return MDG_OK. */
mdg_status mdg_time_with_peer(const mdg_bench *bench, const mdg_case *input, mdg_peers *peers, mdg_error *error);

#endif
