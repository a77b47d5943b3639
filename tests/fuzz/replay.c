/* Stands in for libFuzzer's main: runs each file that is named through the target, once. */
#include "core/files.h"
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
  (void)LLVMFuzzerInitialize(&argc, &argv);
  for (int n = 1; n < argc; n++) {
    MDG_SCOPED_ARENA(arena);
    char *bytes;
    int64_t size;
    if (mdg_read_file(&arena, argv[n], &bytes, &size, &fuzz_error) != MDG_OK) fuzz_fail("the input can be read");
    (void)fprintf(stderr, "%s: ", argv[n]);
    (void)fputs(fuzz_one(bytes, (size_t)size) ? "accepted\n" : "refused\n", stderr);
  }
  return 0;
}
