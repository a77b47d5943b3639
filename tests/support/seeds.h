/* Properties that must hold for every seed. $MDGAUGE_SEED gives the first, and $MDGAUGE_SEEDS how many to try. */
#ifndef MDG_TESTS_SUPPORT_SEEDS_H
#define MDG_TESTS_SUPPORT_SEEDS_H

#include <gsl/gsl_randist.h>

/* Calls `property` with a generator for each seed, and clears test_arena after it. */
void test_for_seeds(unsigned long usual_count, void (*property)(const gsl_rng *random));

/* A cmocka teardown, which names the seed at which a property failed. */
int test_name_seed(void **unused);

/* From `low` to `high`, both included. */
static inline int test_between(const gsl_rng *random, int low, int high) {
  return low + (int)gsl_rng_uniform_int(random, (unsigned long)high - (unsigned long)low + 1);
}

static inline int test_chance(const gsl_rng *random, double probability) {
  return (int)gsl_ran_bernoulli(random, probability);
}

#endif
