#include "tests/support/backend.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/check.h"

mdg_target test_target, test_plain_ref;

void test_choose_target(int argc, char **argv, int threads) {
  if (argc != 3) {
    print_error("usage: %s ref|gpu mixed|double\n", argv[0]);
    exit(2);
  }
  test_plain_ref = (mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}};
  test_target = (mdg_target){strcmp(argv[1], "gpu") == 0 ? mdg_gpu_backend() : mdg_ref_backend(),
                             {.precision = strcmp(argv[2], "mixed") == 0 ? MDG_MIXED : MDG_DOUBLE, .threads = threads}};
  if (mdg_target_validate(&test_target, &test_error) != MDG_ERROR_UNAVAILABLE) return;
  print_message("%s\n", test_error.message);
  exit(TEST_SKIPPED);
}
