/* mdgauge merge */
#include "harness/records/merge.h"
#include "harness/cli/command.h"

#include "harness/records/shelf.h"
#include "harness/run/campaign.h"
#include "harness/run/destination.h"

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  if (!arguments->request.out_file) return MDG_FAIL(error, MDG_ERROR_INPUT, "merge needs --out FILE");
  MDG_TRY(mdg_check_destinations(call, error));
  MDG_SCOPED_SHELF(parts);
  for (int64_t r = 0; r < arguments->operands.count; r++)
    MDG_TRY(mdg_shelf_add(&parts, arguments->operands.at[r], error));
  json_auto_t *merged = NULL;
  MDG_TRY(mdg_merge(parts.records, parts.paths, parts.count, call->log, &merged, error));
  return mdg_campaign_conclude(call, merged, MDG_OK, (mdg_destination){.record_path = call->request.out_file}, error);
}

const mdg_command mdg_merge_command = {
    .name = "merge",
    .operands = "RECORD...",
    .summary = "the shards of one run as one record",
    .details =
        "Joins records of the same kernels on the same kind of device, and saves them as --out FILE.\n"
        "A shard that is missing becomes a failed check.",
    .least_operands = 1,
    .most_operands = INT64_MAX,
    .options = MDG_TAKES(OUT_FILE),
    .run = run};
