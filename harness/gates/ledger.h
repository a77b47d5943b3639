/* The energy that pairs bring in and take out as they cross a cut-off at which it does not vanish. No force does that
 * work, so the total energy less this is what an integrator conserves. */
#ifndef MDG_HARNESS_GATES_LEDGER_H
#define MDG_HARNESS_GATES_LEDGER_H

#include "harness/backends/instance.h"
#include "harness/oracle/potential.h"

typedef struct {
  const mdg_oracle *oracle[MDG_MOST_ORACLES + 1];
  bool has_jumps;
  mdg_system before, after; /* the last state that was entered, and room for the next */
  int64_t stride, pending;  /* steps between entries, and since the last */
  double energy;            /* up to the last entry; always 0 unless `has_jumps` */
} mdg_ledger;

mdg_status mdg_ledger_open(mdg_arena *arena, const mdg_system *system, mdg_ledger *ledger, mdg_error *error);

/* Takes steps on an instance that started from the ledger's system, and makes the entries that fall due. */
mdg_status mdg_ledger_run(mdg_ledger *ledger, const mdg_instance *instance, int64_t steps, mdg_error *error);

/* Makes an entry now. */
mdg_status mdg_ledger_update(mdg_ledger *ledger, const mdg_instance *instance, mdg_error *error);

#endif
