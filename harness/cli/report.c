/* mdgauge report */
#include "harness/report/report.h"

#include <glob.h>
#include <string.h>

#include "core/files.h"
#include "core/json.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/records/shelf.h"

static const char KEPT_RECORDS[] = "results/*/*.json";

static mdg_status print_page(const mdg_arguments *arguments, int64_t record_count, mdg_error *error) {
  char page[PATH_MAX];
  MDG_TRY(mdg_path(page, error, "%s/index.html", arguments->request.out_folder));
  if (!arguments->json) {
    printf("The report is %s\n", page);
    return MDG_OK;
  }
  json_auto_t *result = json_pack("{s:o, s:I}", "page", mdg_json_text(page), "records", (json_int_t)record_count);
  return mdg_print_json(result, error);
}

static mdg_status read_options(const mdg_arguments *arguments, mdg_report_options *options, mdg_error *error) {
  *options = (mdg_report_options){.one_column = arguments->one_column,
                                  .all_records = arguments->all_records,
                                  .newest_decides = arguments->operands.count == 0,
                                  .cases = arguments->panels,
                                  .selected = arguments->selected,
                                  .renames = arguments->renames};
  for (int64_t i = 0; i < arguments->images.count; i++) {
    mdg_image_kind kind = 0;
    while (kind < MDG_IMAGE_KIND_COUNT && strcmp(mdg_image_name(kind), arguments->images.at[i]) != 0) kind++;
    if (kind == MDG_IMAGE_KIND_COUNT)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "--image: '%s' is not svg, pdf or png", arguments->images.at[i]);
    options->image[kind] = true;
  }
  return MDG_OK;
}

static mdg_status report(const mdg_call *call, const mdg_arguments *arguments, const char *const *paths, int64_t count,
                         mdg_error *error) {
  mdg_report_options options;
  MDG_TRY(read_options(arguments, &options, error));
  MDG_SCOPED_SHELF(shelf);
  for (int64_t r = 0; r < count; r++) MDG_TRY(mdg_shelf_add(&shelf, paths[r], error));
  MDG_TRY(mdg_report_write(&options, shelf.records, (int32_t)count, call->request.out_folder, call->log, error));
  return print_page(arguments, count, error);
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  const mdg_names *paths = &arguments->operands;
  if (paths->count > 0) return report(call, arguments, paths->at, paths->count, error);
  __attribute__((cleanup(globfree))) glob_t kept = {0};
  if (glob(KEPT_RECORDS, 0, NULL, &kept) != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "no RECORD was given, and nothing here matches %s", KEPT_RECORDS);
  return report(call, arguments, (const char *const *)kept.gl_pathv, (int64_t)kept.gl_pathc, error);
}

const mdg_command mdg_report_command = {.name = "report",
                                        .operands = "[RECORD...]",
                                        .summary = "figures, tables and a page from records",
                                        .details =
                                            "Writes DIR/index.html, DIR/figures and DIR/tables from saved records.\n"
                                            "With no RECORD it takes results/*/*.json.",
                                        .most_operands = INT64_MAX,
                                        .options = MDG_TAKES(OUT_FOLDER) | MDG_TAKES(IMAGE) | MDG_TAKES(ONE_COLUMN) |
                                                   MDG_TAKES(CASE) | MDG_TAKES(SELECT) | MDG_TAKES(RENAME) |
                                                   MDG_TAKES(ALL_RECORDS),
                                        .run = run};
