/* --cdash: a record's numbers in the tags that CTest looks for in a test's output. */
#include <string.h>

#include "harness/cli/output.h"
#include "harness/history/json.h"
#include "harness/history/rows.h"
#include "harness/report/table.h"

static void print_measurement(const char *name, const char *quantity, double value) {
  if (!isfinite(value)) return;
  printf("<CTestMeasurement type=\"numeric/double\" name=\"");
  mdg_html_print(name, stdout);
  printf(" %s\">%.6g</CTestMeasurement>\n", quantity, value);
}

void mdg_print_measurements(const json_t *record) {
  const json_t *checks = json_object_get(record, "checks"), *rows = json_object_get(record, "benchmarks");
  for (size_t i = 0; i < json_array_size(checks); i++) {
    const json_t *check = json_array_get(checks, i);
    const char *name = mdg_json_get_text(check, "name");
    print_measurement(name, "value", mdg_json_get_number(check, "value"));
    for (const mdg_measure *measure = mdg_measures; measure->gate; measure++)
      if (strcmp(measure->key, "value") != 0) print_measurement(name, measure->key, mdg_measured(check, measure));
  }
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *row = json_array_get(rows, i);
    if (strcmp(mdg_json_get_text(row, "aggregate_name"), "median") == 0)
      print_measurement(mdg_json_get_text(row, "run_name"), "us", mdg_record_microseconds(row));
  }
}
