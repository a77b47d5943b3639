/* The search for a back end's fastest variants on one case. docs/timing.md gives the method. */
#ifndef MDG_HARNESS_TIMING_TUNE_H
#define MDG_HARNESS_TIMING_TUNE_H

#include "harness/timing/timing.h"
#include "mdgauge/arena.h"

typedef struct {
  mdg_target target;     /* with the winning settings; it has yet to pass the gates */
  const char *set_line;  /* "--set KEY=VALUE ...", or "" where the defaults won */
  const char *no_effect; /* the keys that made no difference, with blanks between them */
  double speedup;        /* over the bench's own target */
} mdg_tuning;

/* Searches the variants that the bench's target leaves open. Adds nothing to the record. */
mdg_status mdg_tune(mdg_arena *arena, const mdg_bench *bench, mdg_tuning *tuning, mdg_error *error);

/* Adds the result to the list `tuned` of the record's context. */
mdg_status mdg_record_tuning(const mdg_bench *bench, const mdg_tuning *tuning, mdg_error *error);

#endif
