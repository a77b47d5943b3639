/* mdgauge compare */
#include "harness/report/comparison.h"

#include "harness/cli/command.h"
#include "harness/cli/output.h"

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  if (arguments->json && arguments->markdown)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "give --json or --markdown, not both");
  json_auto_t *old = NULL, *fresh = NULL;
  MDG_TRY(mdg_record_load(arguments->operands.at[0], &old, error));
  MDG_TRY(mdg_record_load(arguments->operands.at[1], &fresh, error));
  mdg_comparison comparison;
  MDG_TRY(mdg_compare(call->arena, old, fresh, arguments->request.threshold / 100, false, &comparison, error));
  json_auto_t *result = arguments->json ? mdg_comparison_json(&comparison) : NULL;
  MDG_TRY(arguments->json ? mdg_print_json(result, error)
                          : mdg_comparison_print(&comparison, arguments->markdown, true, stdout, error));
  call->failed = mdg_regressions(&comparison) > 0;
  call->unsure = comparison.unknowns > 0;
  if (call->failed || comparison.common_rows > 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s and %s have no row in common", arguments->operands.at[0],
                  arguments->operands.at[1]);
}

const mdg_command mdg_compare_command = {
    .name = "compare",
    .operands = "OLD NEW",
    .summary = "two records: what got slower or less accurate",
    .details =
        "Compares the timings, errors and verdicts of two records, and exits with 1 on a regression.\n"
        "It exits with 4 if it could not tell: a row has vanished or is too noisy, or a check could not tell.\n"
        "Make both with `bench --processes 5`, so that their noise is that between processes.",
    .least_operands = 2,
    .most_operands = 2,
    .options = MDG_TAKES(THRESHOLD) | MDG_TAKES(MARKDOWN),
    .run = run};
