/* What is left of the machine's memory, read from made-up /proc and /sys; and arenas that together ask for more. */
#include <math.h>

#include "core/files.h"
#include "core/memory.h"
#include "tests/support/check.h"
#include "tests/support/scratch.h"

static void put(const char *path, const char *text) {
  assert_ok(mdg_write_file(path, mdg_write_string, text, &test_error));
}

static void the_tightest_limit_counts(void **state) {
  (void)state;
  assert_that(isinf(mdg_memory_available(".")));
  put("proc/meminfo", "MemTotal:  9000 kB\nMemFree: 10 kB\nMemAvailable:    700 kB\nSwapFree:   300 kB\n");
  assert_close(mdg_memory_available("."), 1024000, 0);

  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  assert_close(mdg_memory_available("."), 1024000, 0);
  put("sys/fs/cgroup/job/memory.max", "500000\n");
  put("sys/fs/cgroup/job/memory.current", "400000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 7\nfile 99999\ninactive_file 20000\nactive_file 3000\n");
  assert_close(mdg_memory_available("."), 123000, 0);

  /* Version 1, in a container that sees its own group at the top. */
  put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1234\n0::/\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  assert_close(mdg_memory_available("."), 1024000, 0);
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "90000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "50000\n");
  put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 2000\ntotal_active_file 100\n");
  assert_close(mdg_memory_available("."), 42100, 0);
}

/* Nothing is allocated: the system would grant each part, and kill the process when it came to use them. */
static void parts_that_fit_alone_are_refused_together(void **state) {
  (void)state;
  const double available = mdg_memory_available("");
  assert_that(isfinite(available));
  const int64_t part = (int64_t)(available / 4);
  int64_t granted = 0;
  while (granted < 8 && mdg_memory_claim(part)) granted++;
  assert_that(granted >= 2 && granted < 8);
  MDG_SCOPED_ARENA(arena);
  assert_null(mdg_arena_resize(&arena, NULL, 2 * part, 1, &test_error));
  mdg_memory_return(granted * part);
  assert_that(mdg_memory_claim(part));
  mdg_memory_return(part);
}

int main(void) {
  const struct CMUnitTest tests[] = {test_in_scratch(the_tightest_limit_counts),
                                     cmocka_unit_test(parts_that_fit_alone_are_refused_together)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
