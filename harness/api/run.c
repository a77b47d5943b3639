/* Gates and timings, and their result. */
#include <stdatomic.h>
#include <stdlib.h>

#include "core/files.h"
#include "core/json.h"
#include "core/text.h"
#include "harness/api/entry.h"
#include "harness/report/comparison.h"
#include "harness/report/report.h"
#include "harness/run/campaign.h"
#include "harness/run/keep.h"

/* The record that a stop would save, and the file that is guarded, are one for the whole process. */
static atomic_flag is_running = ATOMIC_FLAG_INIT;

static mdg_status run_alone(const mdg_request *request, mdg_result *result, mdg_error *error) {
  if (atomic_flag_test_and_set(&is_running))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "another run is under way in this process");
  mdg_call call = mdg_new_call(request, result);
  const mdg_status status = mdg_perform_task(&call, error);
  mdg_keep_stop();
  mdg_guard_output("");
  atomic_flag_clear(&is_running);
  return status;
}

mdg_status mdg_run(const mdg_request *request, mdg_result **result, mdg_error *error) {
  mdg_request own;
  *result = NULL;
  MDG_TRY(mdg_take_request(request, &own, error));
  MDG_ENTER(own.threads);
  mdg_result *made = calloc(1, sizeof *made);
  if (!made) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for a result");
  const mdg_status status = run_alone(&own, made, error);
  if (made->record)
    *result = made;
  else
    mdg_result_free(made);
  return status;
}

void mdg_stop(void) {
  MDG_ENTER(0);
  mdg_stop_run_tasks();
}

mdg_verdict mdg_result_verdict(const mdg_result *result) { return result ? result->verdict : MDG_UNKNOWN; }

static mdg_status print_json(const mdg_result *result, FILE *stream, mdg_error *error) {
  if (!result->comparison) return mdg_record_print(result->record, stream, error);
  json_auto_t *both = json_copy(result->record);
  MDG_TRY(mdg_json_set(both, "comparison", mdg_comparison_json(result->comparison), error));
  return mdg_record_print(both, stream, error);
}

static void print_tunings(const json_t *record, FILE *stream) {
  MDG_JSON_EACH (tuning, mdg_in_context(record, "tuned")) {
    const char *line = mdg_json_get_text(tuning, "set"), *idle = mdg_json_get_text(tuning, "no_effect");
    (void)fprintf(stream, "\nTuned %s: ", mdg_json_get_text(tuning, "name"));
    if (*line)
      (void)fprintf(stream, "%.3g× faster with\n  %s\n", mdg_json_get_number(tuning, "speedup"), line);
    else
      (void)fputs("nothing beats the defaults\n", stream);
    if (*idle) (void)fprintf(stream, "  no effect: %s\n", idle);
  }
}

static mdg_status print_tables(const mdg_result *result, FILE *stream, mdg_error *error) {
  MDG_TRY(mdg_report_text(result->record, stream, error));
  print_tunings(result->record, stream);
  if (!result->comparison) return MDG_OK;
  (void)fputc('\n', stream);
  return mdg_comparison_print(result->comparison, false, false, stream, error);
}

mdg_status mdg_result_print(const mdg_result *result, mdg_format format, FILE *stream, mdg_error *error) {
  if (!result) return MDG_FAIL(error, MDG_ERROR_INPUT, "there is no result: the run ended before its first check");
  MDG_ENTER(0);
  return format == MDG_AS_JSON ? print_json(result, stream, error) : print_tables(result, stream, error);
}

mdg_status mdg_result_text(mdg_result *result, mdg_format format, const char **text, mdg_error *error) {
  char *buffer = NULL, *kept = NULL;
  size_t size;
  FILE *stream = open_memstream(&buffer, &size);
  if (!stream) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the result's text");
  mdg_status status = mdg_result_print(result, format, stream, error);
  const bool is_cut = ferror(stream);
  if (fclose(stream) != 0 || is_cut)
    status = MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the result's text");
  if (status == MDG_OK) status = mdg_text_printf(&result->arena, &kept, error, "%s", buffer);
  free(buffer);
  *text = kept;
  return status;
}

void mdg_result_free(mdg_result *result) {
  if (result) mdg_result_clear(result);
  free(result);
}
