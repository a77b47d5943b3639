/* What makes a correct kernel drift, and the changes to a case that take each cause away. */
#ifndef MDG_HARNESS_GATES_DRIFT_REMEDIES_H
#define MDG_HARNESS_GATES_DRIFT_REMEDIES_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

typedef struct {
  const char *cause, *change; /* to follow "the likely cause is" and "with" */
  bool (*applies)(const mdg_system *system);
  /* Does not write to what `system` points to. */
  mdg_status (*apply)(mdg_arena *arena, mdg_system *system, mdg_error *error);
} mdg_remedy;

/* Each is applied on top of those before it. Ends with a NULL cause. */
extern const mdg_remedy mdg_drift_remedies[];

#endif
