/* What a record is compared with: one other record, or what a machine's nights have established for each row.
 * docs/tracking.md has the rules. A baseline points into its records, which must outlive it. */
#ifndef MDG_HARNESS_RECORDS_BASELINE_H
#define MDG_HARNESS_RECORDS_BASELINE_H

#include "harness/records/contrast.h"

/* All zeros is empty. A track is {"held": [the rows to compare with], "lately": [for each of the last nights, its row
 * if that was better than those, else null]}. */
typedef struct {
  json_t *checks;        /* by name, each check that is expected to run */
  json_t *timings;       /* by name, a track */
  json_t *errors;        /* for each of mdg_measures, its tracks by name */
  const json_t *context; /* of the last record in which nothing was worse, or that was accepted; NULL while empty */
} mdg_baseline;

void mdg_baseline_clear(mdg_baseline *baseline);
#define MDG_SCOPED_BASELINE(name) __attribute__((cleanup(mdg_baseline_clear))) mdg_baseline name = {0}

/* Fills an empty baseline with every row of the record. */
mdg_status mdg_baseline_of_record(mdg_baseline *baseline, const json_t *record, mdg_error *error);

typedef struct {
  double threshold; /* as a fraction */
  int64_t nights;   /* the most that a row holds */
} mdg_baseline_rules;

/* Takes in the next night. One that is not whole, or in which all was skipped, changes nothing. */
mdg_status mdg_baseline_add_night(mdg_baseline *baseline, const json_t *record, bool accepted, mdg_baseline_rules rules,
                                  mdg_error *error);

/* The list that a row is compared with: for a timing if `measure` is NULL. NULL if the baseline lacks the row. */
const json_t *mdg_baseline_rows(const mdg_baseline *baseline, const char *name, const mdg_measure *measure);

/* Bonferroni's bound shares the false alarms among the rows, however those depend on each other. */
mdg_tolerance mdg_share_tolerance(double threshold, const json_t *rows_by_name);

#endif
