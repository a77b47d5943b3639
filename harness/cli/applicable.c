/* mdgauge applicable: what CTest asks before it registers its tests. It prints "GATE BACKEND PRECISION ATOMS CASE" for
 * each gate of `check` that can do more than skip where the back end can run. The gate "timing" is of a size that the
 * quick suite times. */
#include <inttypes.h>

#include "harness/cli/command.h"
#include "harness/gates/gates.h"
#include "harness/run/campaign.h"

static void print_line(const char *gate, const mdg_trial *trial) {
  printf("%s %s %s %" PRId64 " %s\n", gate, trial->target->backend->name,
         mdg_precision_name(trial->target->options.precision), trial->warm->atom_count, trial->input->name);
}

static mdg_status print_gates(const mdg_job *job, const mdg_trial *trial, mdg_error *error) {
  for (const mdg_gate *gate = mdg_gates; gate->name; gate++) {
    if (!mdg_gate_is_usual(gate, trial->target, trial->warm)) continue;
    const mdg_status status = mdg_gate_applies(gate, trial, error);
    if (status == MDG_ERROR_NOT_PROVIDED) continue;
    MDG_TRY(status);
    print_line(gate->name, trial);
  }
  if (job->timed) print_line("timing", trial);
  return MDG_OK;
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  mdg_candidate candidates[MDG_MAX_TARGETS];
  int32_t count;
  mdg_plan plan = {0};
  MDG_TRY(mdg_choose_targets(call, candidates, &count, error));
  const bool own_cases = arguments->operands.count || call->request.sizes.count;
  call->request.task = own_cases ? MDG_CHECK : MDG_QUICK_SUITE;
  MDG_TRY(mdg_plan_task(call, &plan, error));
  for (const mdg_job *job = plan.jobs; job < plan.jobs + plan.count; job++) {
    if (job->for_speedup) continue;
    MDG_SCOPED_CASE(input);
    const mdg_status loaded = mdg_case_load(&job->request, NULL, &input, error);
    if (loaded == MDG_ERROR_UNAVAILABLE && !own_cases) continue;
    MDG_TRY(loaded);
    for (int32_t t = 0; t < count; t++) {
      const mdg_trial trial = {.input = &input, .warm = &input.system, .target = &candidates[t].target};
      if (mdg_job_covers(job, trial.target)) MDG_TRY(print_gates(job, &trial, error));
    }
  }
  return MDG_OK;
}

const mdg_command mdg_applicable_command = {
    .name = "applicable",
    .operands = "[CASE...]",
    .details = "Prints the gates that apply to each case, for CTest. It is not for use by hand.",
    .most_operands = INT64_MAX,
    .options = MDG_CHECK_OPTIONS | MDG_TAKES(SHRINK) | MDG_TAKES(SHRINK_FOLDER),
    .run = run};
