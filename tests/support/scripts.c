#include "tests/support/scripts.h"

#include <string.h>

#include "core/files.h"
#include "tests/support/check.h"

char test_notes[4096];

static void keep_note(void *context, mdg_log_kind kind, const char *line) {
  (void)context;
  (void)kind;
  const size_t used = strlen(test_notes);
  (void)snprintf(test_notes + used, sizeof test_notes - used, "%s\n", line);
}

void test_write(const char *path, const char *text) {
  assert_ok(mdg_write_file(path, mdg_write_string, text, &test_error));
}

static const mdg_log *start_reading(mdg_case *result) {
  static const mdg_log log = {keep_note, NULL};
  test_notes[0] = '\0';
  mdg_case_free(result);
  *result = (mdg_case){0};
  return &log;
}

mdg_status test_read_path(const char *path, const mdg_setting *variable, mdg_case *result) {
  return mdg_lammps.read(&(mdg_input){path, variable, variable != NULL}, start_reading(result), result, &test_error);
}

mdg_status test_load(mdg_case_request request, mdg_case *result) {
  return mdg_case_load(&request, start_reading(result), result, &test_error);
}

mdg_status test_read_script(const char *script, mdg_case *result) {
  test_write("in", script);
  return test_read_path("in", NULL, result);
}
