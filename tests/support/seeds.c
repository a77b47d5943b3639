#include "tests/support/seeds.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/text.h"
#include "harness/model/random.h"
#include "tests/support/check.h"

static int64_t running = -1;

static int64_t from_environment(const char *name, int64_t value) {
  const char *text = getenv(name);
  assert_that(!text || (mdg_text_to_integer(text, &value) && value > 0 && value <= UINT32_MAX));
  return value;
}

void test_for_seeds(unsigned long usual_count, void (*property)(const gsl_rng *random)) {
  const int64_t first = from_environment("MDGAUGE_SEED", 1);
  const int64_t count = from_environment("MDGAUGE_SEEDS", (int64_t)usual_count);
  for (running = first; running < first + count; running++) {
    gsl_rng random;
    assert_ok(mdg_random_new(&test_arena, (uint64_t)running, &random, &test_error));
    property(&random);
    mdg_arena_clear(&test_arena);
  }
  running = -1;
}

int test_name_seed(void **unused) {
  if (running >= 0) print_error("To repeat this: MDGAUGE_SEED=%" PRId64 " MDGAUGE_SEEDS=1\n", running);
  running = -1;
  return test_clear_arena(unused);
}
