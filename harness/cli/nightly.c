/* mdgauge nightly */
#include "harness/run/nightly.h"

#include <string.h>

#include "harness/cli/command.h"
#include "harness/run/processes.h"

/* The options that decide what a record holds. */
#define RUN_OPTIONS                                                                                          \
  (MDG_TAKES(QUICK) | MDG_TAKES(FULL) | MDG_TAKES(GATE) | MDG_TAKES(ENERGY_STEPS) | MDG_TAKES(TIME_LIMIT) |  \
   MDG_TAKES(SCALING) | MDG_TAKES(PROCESSES) | MDG_TAKES(ATOMS_LIST) | MDG_TAKES(LABEL) | MDG_CASE_OPTIONS | \
   MDG_TARGET_OPTIONS)

static mdg_status check_options(const mdg_night_request *night, const char *shard, mdg_error *error) {
  const char *machine = night->machine;
  if (machine && (*machine == '.' || strchr(machine, '/')))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--machine: '%s' must not start with a dot or hold a slash", machine);
  if (night->slurm && shard) return MDG_FAIL(error, MDG_ERROR_INPUT, "give --slurm or --shard, not both");
  if (night->accept && shard)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--accept is for a whole night, and --shard runs a part of one");
  if (!night->slurm && (night->shards || night->sbatch.count))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--shards and --sbatch need --slurm");
  return MDG_OK;
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  mdg_request *request = &call->request;
  const bool own_cases = request->cases.count || request->sizes.count || request->scaling;
  const int choices = arguments->quick + arguments->full + own_cases;
  MDG_TRY(check_options(&call->night, request->shard, error));
  if (choices > 1)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "give only one of --quick, --full, and cases or sizes of your own");
  if (call->night.accept && choices == 0) return mdg_accept_nightly(call, error);

  request->task = own_cases ? MDG_BENCH : arguments->full ? MDG_FULL_SUITE : MDG_QUICK_SUITE;
  if (!request->processes) request->processes = MDG_TRACKING_PROCESSES;
  mdg_argv words = {0};
  MDG_TRY(mdg_arguments_spell(call->arena, arguments, RUN_OPTIONS, &words, error));
  call->night.words = (mdg_names){words.at, words.count};
  return mdg_perform_nightly(call, error);
}

const mdg_command mdg_nightly_command = {
    .name = "nightly",
    .operands = "[CASE...]",
    .summary = "bench, file the record, compare with earlier nights, report",
    .details =
        "Runs the suite, or the cases given, and files the record under results/MACHINE. It compares that with the\n"
        "machine's baseline, writes the report, and exits with 1 on a failed gate or a regression, or with 4 if rows\n"
        "have vanished or are too noisy to judge. Each stays reported until it is fixed or accepted with --accept.\n"
        "A run that was killed is resumed. With --shard it only writes DIR/shard-I.json, for `mdgauge merge`.",
    .most_operands = INT64_MAX,
    .options = RUN_OPTIONS | MDG_TAKES(OUT_FOLDER) | MDG_TAKES(THRESHOLD) | MDG_TAKES(RESULTS) | MDG_TAKES(MACHINE) |
               MDG_TAKES(RECENT) | MDG_TAKES(ACCEPT) | MDG_TAKES(SHARD) | MDG_TAKES(SLURM) | MDG_TAKES(SHARDS) |
               MDG_TAKES(SBATCH),
    .run = run};
