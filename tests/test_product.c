/* Replacing a set of files, when the run is killed or the user's file turns up late. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/product.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

static int renames_to_live; /* 0 for no limit */

/* Stands for the C library's, through which every file gets to its place. */
int rename(const char *from, const char *to) { /* NOLINT(readability-inconsistent-declaration-parameter-name) */
  if (renames_to_live > 0 && --renames_to_live == 0) (void)raise(SIGKILL);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static const char *files[] = {"a", "deep/b", "c"};
static const mdg_product product = {.folder = "out", .name = "set", .files = files, .count = 3};

static void put(const char *folder, const char *file, const char *text) {
  char path[PATH_MAX];
  assert_ok(mdg_path(path, &test_error, "%s/%s", folder, file));
  assert_ok(mdg_write_file(path, mdg_write_string, text, &test_error));
}

static void assert_holds(const char *path, const char *text) {
  MDG_SCOPED_ARENA(arena);
  mdg_bytes bytes;
  assert_ok(mdg_read_file(&arena, path, &bytes.at, &bytes.size, &test_error));
  assert_string_equal(bytes.at, text);
}

static void replace(const char *text) {
  for (int f = 0; f < 3; f++) put("draft", files[f], text);
  assert_ok(mdg_product_replace(&product, "draft", &test_error));
}

static bool is_killed_at(int rename_number) {
  const pid_t child = fork();
  if (child == 0) {
    renames_to_live = rename_number;
    _exit(mdg_product_replace(&product, "draft", &test_error) != MDG_OK);
  }
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_that(WIFSIGNALED(status) || status == 0);
  return WIFSIGNALED(status);
}

static void a_kill_at_any_point_leaves_files_that_are_still_known(void **state) {
  (void)state;
  int kills = 0;
  for (bool killed = true; killed; kills += killed) {
    replace("first");
    put("draft", "a", "second");
    put("draft", "deep/b", "second");
    killed = is_killed_at(kills + 1);
    assert_ok(mdg_product_check(&product, &test_error));
  }
  /* The list twice, and two files. */
  assert_int_equal(kills, 4);
  assert_holds("out/deep/b", "second");
  assert_that(access("out/c", F_OK) != 0);
}

static void a_file_that_came_after_the_check_stays(void **state) {
  (void)state;
  replace("first");
  assert_ok(mdg_product_check(&product, &test_error));
  put("out", "c", "First");
  for (int f = 0; f < 3; f++) put("draft", files[f], "second");
  assert_int_equal(mdg_product_replace(&product, "draft", &test_error), MDG_ERROR_FILE);
  assert_non_null(strstr(test_error.message, "out/c: not replaced"));
  assert_holds("out/a", "first");
  assert_holds("out/c", "First");
}

static void a_list_that_is_not_one_is_refused_by_name(void **state) {
  (void)state;
  static const char *const lists[] = {"", "mine", "[]", "{\"a\": 1}", "{\"../a\": {}}"};
  for (size_t l = 0; l < sizeof lists / sizeof *lists; l++) {
    put("out", ".set.mdgauge", lists[l]);
    assert_int_equal(mdg_product_replace(&product, "draft", &test_error), MDG_ERROR_INPUT);
    assert_non_null(strstr(test_error.message, "out/.set.mdgauge:"));
    assert_holds("out/.set.mdgauge", lists[l]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(a_kill_at_any_point_leaves_files_that_are_still_known),
                                     test_in_scratch(a_file_that_came_after_the_check_stays),
                                     test_in_scratch(a_list_that_is_not_one_is_refused_by_name)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
