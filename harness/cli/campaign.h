/* What `check`, `bench` and `suite` share: gates, and timings of what passed, over cases and targets. */
#ifndef MDG_HARNESS_CLI_CAMPAIGN_H
#define MDG_HARNESS_CLI_CAMPAIGN_H

#include <jansson.h>

#include "harness/cli/choice.h"

/* One case at one size. */
typedef struct {
  mdg_case_request request;
  bool timed, scaling, gpu_only;
} mdg_job;

typedef struct {
  mdg_job *jobs;
  int64_t count, capacity;
} mdg_plan;

/* The cases on the command line at each size asked for; without any, the built-in ones at their quick sizes. */
mdg_status mdg_plan_cases(const mdg_call *call, bool timed, mdg_plan *plan, mdg_error *error);
mdg_status mdg_plan_suite(const mdg_call *call, mdg_suite suite, mdg_plan *plan, mdg_error *error);

/* Runs the plan. `*record`, which the caller releases, holds what finished even if the run was stopped.
 * SIGINT and SIGTERM save that to `record_path`, unless it is NULL, and end the program. */
mdg_status mdg_campaign_run(const mdg_call *call, const mdg_plan *plan, const char *record_path, json_t **record,
                            mdg_error *error);

/* Where the record goes; either may be NULL. */
typedef struct {
  const char *record_path, *report_folder;
} mdg_destination;

/* Runs the plan, then saves, reports and prints what finished, and gives the verdict. */
mdg_status mdg_campaign_deliver(mdg_call *call, const mdg_plan *plan, mdg_destination to, mdg_error *error);

#endif
