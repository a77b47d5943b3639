/* --cdash: a record's numbers in the tags that CTest looks for in a test's output. */
#include <string.h>

#include "core/json.h"
#include "harness/cli/output.h"
#include "harness/records/rows.h"
#include "harness/report/table.h"

static void print_measurement(const char *name, const char *quantity, double value) {
  if (!isfinite(value)) return;
  printf("<CTestMeasurement type=\"numeric/double\" name=\"");
  mdg_html_print(name, stdout);
  printf(" %s\">%.6g</CTestMeasurement>\n", quantity, value);
}

static void print_sentence(const char *name, const char *kind, const char *sentence) {
  if (!*sentence) return;
  printf("<CTestMeasurement type=\"text/string\" name=\"");
  mdg_html_print(name, stdout);
  printf(" %s\">", kind);
  mdg_html_print(sentence, stdout);
  puts("</CTestMeasurement>");
}

static void print_check(const json_t *check) {
  const char *name = mdg_json_get_text(check, "name");
  print_measurement(name, "value", mdg_json_get_number(check, "value"));
  for (const mdg_measure *measure = mdg_measures; measure->gate; measure++)
    if (strcmp(measure->key, "value") != 0) print_measurement(name, measure->key, mdg_measured(check, measure));
  print_measurement(name, "smallest_error_seen", mdg_json_get_number(check, "smallest_error_seen"));
  print_sentence(name, "finding", mdg_json_get_text(check, "finding"));
  if (mdg_record_verdict(check) == MDG_UNKNOWN)
    print_sentence(name, "could not tell", mdg_json_get_text(check, "reason"));
}

void mdg_print_measurements(const json_t *record) {
  const json_t *checks = json_object_get(record, "checks"), *rows = json_object_get(record, "benchmarks");
  /* CTest calls both kinds a failure, and CDash shows this beside that word. */
  if (mdg_record_count_checks(record, "", MDG_UNKNOWN) && !mdg_record_count_checks(record, "", MDG_FAILED))
    puts("<CTestDetails>Could not tell</CTestDetails>");
  MDG_JSON_EACH (check, checks) print_check(check);
  MDG_JSON_EACH (row, rows) {
    if (strcmp(mdg_json_get_text(row, "aggregate_name"), "median") == 0)
      print_measurement(mdg_json_get_text(row, "run_name"), "us", mdg_record_microseconds(row));
  }
}
