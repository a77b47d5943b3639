/* What every engine's table must do. */
#include <string.h>
#include <sys/stat.h>

#include "harness/engines/engine.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"
#include "tests/support/scripts.h"

static bool is_listed(const mdg_product *product, const char *name) {
  for (int64_t n = 0; n < product->count; n++)
    if (strcmp(product->files[n], name) == 0) return true;
  return false;
}

/* --shrink would lose a file that is not on the list. */
static void expect_written_files(const char *name, const mdg_engine *engine, int expected_count) {
  MDG_SCOPED_CASE(input);
  assert_ok(test_load((mdg_case_request){name}, &input));
  assert_ptr_equal(input.engine, engine);
  assert_ptr_equal(mdg_engine_of(engine->input_file), engine);
  mdg_product product = {&input.arena, name};
  assert_ok(mdg_list_written_files(engine, &product, &test_error));
  assert_ok(engine->write_system(&input.system, name, &test_error));
  __attribute__((cleanup(mdg_close_folder))) DIR *folder = opendir(name);
  assert_that(folder);
  int count = 0;
  for (const struct dirent *entry; (entry = readdir(folder));) {
    if (entry->d_name[0] == '.') continue;
    assert_that(is_listed(&product, entry->d_name));
    count++;
  }
  assert_int_equal(count, expected_count);
}

static void every_written_file_is_listed(void **state) {
  (void)state;
  expect_written_files("alloy", &mdg_lammps, 3);
  expect_written_files("ellipsoid-pairs", &mdg_lammps, 2);
  expect_written_files("alkane", &mdg_gromacs, 3);
}

static void a_system_without_forces_is_written_too(void **state) {
  (void)state;
  MDG_SCOPED_CASE(input);
  MDG_SCOPED_CASE(written);
  assert_ok(
      test_read_script("lattice sc 0.5\nregion box block 0 2 0 2 0 2\ncreate_box 1 box\ncreate_atoms 1 box\n"
                       "mass 1 3\npair_style zero 1.75\npair_coeff * *\n",
                       &input));
  assert_ok(mdg_lammps.write_system(&input.system, ".", &test_error));
  assert_ok(test_read_path(mdg_lammps.input_file, NULL, &written));
  assert_int_equal(written.system.atom_count, 8);
  assert_that(written.system.cutoff == 1.75 && written.system.mass[7] == 3);
}

static void a_failing_program_speaks_for_itself(void **state) {
  (void)state;
  test_write("failing", "#!/bin/sh\nprintf 'A banner\\nERROR: no\\n  licence\\n\\nGoodbye\\n'\nexit 3\n");
  assert_that(chmod("failing", S_IRWXU) == 0);
  assert_ok(mdg_make_folders("elsewhere", &test_error));
  for (int n = 0; n < MDG_ENGINE_COUNT; n++) {
    __attribute__((cleanup(mdg_runner_close))) mdg_runner runner = {0};
    assert_ok(mdg_runner_open_in(&runner, "./failing", "elsewhere", &test_error));
    assert_fails(mdg_engines[n]->run_forces(&runner, &test_error), MDG_ERROR_UNSTABLE, "status 3: ERROR: no licence");
    assert_null(strstr(test_error.message, "Goodbye"));
  }
}

static void another_program_is_not_taken_for_the_engine(void **state) {
  (void)state;
  for (int n = 0; n < MDG_ENGINE_COUNT; n++) {
    __attribute__((cleanup(mdg_runner_close))) mdg_runner runner = {0};
    assert_fails(mdg_runner_open(&runner, mdg_engines[n], "true", &test_error), MDG_ERROR_UNSTABLE,
                 "does not say that");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_written_file_is_listed),
                                     cmocka_unit_test(a_system_without_forces_is_written_too),
                                     cmocka_unit_test(a_failing_program_speaks_for_itself),
                                     cmocka_unit_test(another_program_is_not_taken_for_the_engine)};
  return cmocka_run_group_tests(tests, test_enter_scratch, test_leave_scratch);
}
