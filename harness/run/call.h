/* What the parts of a run share. */
#ifndef MDG_HARNESS_RUN_CALL_H
#define MDG_HARNESS_RUN_CALL_H

#include <jansson.h>

#include "core/log.h"
#include "mdgauge/arena.h"
#include "mdgauge/mdgauge.h"

struct mdg_result {
  mdg_arena arena;
  json_t *record, *against;                       /* NULL until there is one */
  const struct mdg_record_comparison *comparison; /* NULL for none; points into the records */
  const char *report_folder;                      /* NULL unless a report was written */
  bool unsaved;                                   /* the record was to be saved, and no file could be written */
  mdg_verdict verdict;
};

/* What `nightly` adds to a request. */
typedef struct {
  const char *results, *machine;
  int64_t recent, shards;
  bool accept, slurm;
  mdg_settings sbatch;
  mdg_names words; /* what follows `mdgauge nightly` to ask for the same record again */
} mdg_night_request;

/* What `verify` and `peers` add: an engine's output, and the LAMMPS program. Each may be NULL. */
typedef struct {
  const char *forces, *lmp;
} mdg_engine_request;

/* One request being served. */
typedef struct {
  mdg_request request;
  mdg_night_request night;
  mdg_engine_request engine;
  mdg_result *result;
  mdg_arena *arena; /* the result's */
  const mdg_log *log;
  bool failed; /* it ran to its end and found a fault in what it checks */
  bool unsure; /* likewise, if it could not tell; a fault outranks this */
} mdg_call;

static inline mdg_call mdg_new_call(const mdg_request *request, mdg_result *result) {
  return (mdg_call){.request = *request, .result = result, .arena = &result->arena, .log = request->log};
}

static inline void mdg_result_clear(mdg_result *result) {
  json_decref(result->record);
  json_decref(result->against);
  mdg_arena_clear(&result->arena);
}

#endif
