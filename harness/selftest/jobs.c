/* A tiny case keeps neither a second core nor a GPU busy, so the threads take whole jobs. */
#include <omp.h>
#include <string.h>

#include "harness/selftest/selftest.h"

bool mdg_self_test_covers(const mdg_self_test *test, const char *case_name) {
  for (int64_t n = 0; n < test->case_count; n++)
    if (strcmp(test->cases[n], case_name) == 0) return true;
  return test->case_count == 0;
}

mdg_status mdg_self_test_jobs(const mdg_self_test *test, int64_t count, mdg_self_job *job, json_t *rows,
                              mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  json_t **found;
  MDG_NEW(&scratch, found, count, error);
  mdg_status status = MDG_OK;
#pragma omp parallel for schedule(dynamic) num_threads(test->threads ? test->threads : omp_get_max_threads())
  for (int64_t index = 0; index < count; index++) {
    mdg_status so_far;
#pragma omp critical(mdg_self_test)
    so_far = status;
    if (so_far != MDG_OK) continue;
    mdg_error own_error;
    found[index] = json_array();
    const mdg_status own_status = job(test, index, found[index], &own_error);
#pragma omp critical(mdg_self_test)
    if (own_status != MDG_OK && status == MDG_OK) status = own_status, *error = own_error;
  }
  for (int64_t index = 0; index < count; index++) {
    if (status == MDG_OK && json_array_extend(rows, found[index]) != 0)
      status = MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the results");
    json_decref(found[index]);
  }
  return status;
}
