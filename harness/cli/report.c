/* mdgauge report */
#include "harness/report/report.h"

#include <glob.h>

#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/files.h"
#include "harness/history/json.h"
#include "harness/history/record.h"

static const char KEPT_RECORDS[] = "results/*/*.json";

static mdg_status print_page(const mdg_arguments *arguments, int64_t record_count, mdg_error *error) {
  char page[PATH_MAX];
  MDG_TRY(mdg_path(page, error, "%s/index.html", arguments->out_folder));
  if (!arguments->json) {
    printf("The report is %s\n", page);
    return MDG_OK;
  }
  json_auto_t *result = json_pack("{s:o, s:I}", "page", mdg_json_text(page), "records", (json_int_t)record_count);
  return mdg_print_json(result, error);
}

static mdg_status report(const mdg_call *call, const char *const *paths, int64_t count, mdg_error *error) {
  json_t **records;
  MDG_NEW(call->arena, records, count, error);
  mdg_status status = MDG_OK;
  int64_t loaded = 0;
  while (loaded < count && (status = mdg_record_load(paths[loaded], &records[loaded], error)) == MDG_OK) loaded++;
  if (status == MDG_OK)
    status = mdg_report_write(records, (int32_t)count, call->arguments.out_folder, call->log, error);
  for (int64_t r = 0; r < loaded; r++) json_decref(records[r]);
  return status == MDG_OK ? print_page(&call->arguments, count, error) : status;
}

static mdg_status run(mdg_call *call, mdg_error *error) {
  const mdg_words *paths = &call->arguments.operands;
  if (paths->count > 0) return report(call, paths->at, paths->count, error);
  __attribute__((cleanup(globfree))) glob_t kept = {0};
  if (glob(KEPT_RECORDS, 0, NULL, &kept) != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "no RECORD was given, and nothing here matches %s", KEPT_RECORDS);
  return report(call, (const char *const *)kept.gl_pathv, (int64_t)kept.gl_pathc, error);
}

const mdg_command mdg_report_command = {.name = "report",
                                        .operands = "[RECORD...]",
                                        .summary = "figures, tables and a page from records",
                                        .details =
                                            "Writes DIR/index.html, with its figures and tables, from saved records.\n"
                                            "With no RECORD it takes results/*/*.json.",
                                        .most_operands = INT64_MAX,
                                        .options = MDG_TAKES(OUT_FOLDER),
                                        .run = run};
