/* The random numbers of LAMMPS's set-up commands: Park and Miller's minimal standard generator, and
 * Marsaglia's RANMAR for subsets. */
#include <string.h>

#include "harness/engines/lammps/reader.h"

enum { MODULUS = INT32_MAX };

mdg_status mdg_lmp_take_seed(mdg_words *words, int32_t *seed) {
  int64_t value;
  MDG_TRY(mdg_take_integer(words, "the seed", 1, MODULUS - 1, &value));
  *seed = (int32_t)value;
  return MDG_OK;
}

void mdg_lmp_seed(mdg_lmp *lmp, int32_t seed, int discarded) {
  gsl_rng_set(&lmp->random, (unsigned long)seed);
  for (int i = 0; i < discarded; i++) (void)gsl_rng_get(&lmp->random);
  lmp->has_spare_gaussian = false;
}

/* Jenkins's one-at-a-time hash of the seed and position. Bytes are signed, as in LAMMPS on x86. */
void mdg_lmp_seed_at(mdg_lmp *lmp, int32_t seed, mdg_vec3 position) {
  enum { KEPT_BITS = 27, DISCARDED = 5 };
  int8_t bytes[sizeof seed + sizeof position];
  memcpy(bytes, &seed, sizeof seed);
  memcpy(bytes + sizeof seed, &position, sizeof position);
  uint32_t hash = 0;
  for (size_t i = 0; i < sizeof bytes; i++) {
    hash = (hash + (uint32_t)bytes[i]) * (1 + (1U << 10));
    hash ^= hash >> 6;
  }
  hash *= 1 + (1U << 3);
  hash ^= hash >> 11;
  hash = hash * (1 + (1U << 15)) % (1U << KEPT_BITS);
  mdg_lmp_seed(lmp, hash ? (int32_t)hash : 1, DISCARDED);
}

/* gsl_rng_uniform divides by the modulus, which rounds differently. */
double mdg_lmp_uniform(mdg_lmp *lmp) { return (double)gsl_rng_get(&lmp->random) * (1.0 / MODULUS); }

/* Marsaglia's polar method. gsl_ran_gaussian drops the second number of each pair; LAMMPS uses it. */
double mdg_lmp_gaussian(mdg_lmp *lmp) {
  lmp->has_spare_gaussian = !lmp->has_spare_gaussian;
  if (!lmp->has_spare_gaussian) return lmp->spare_gaussian;
  double x, y, radius2;
  do {
    x = 2 * mdg_lmp_uniform(lmp) - 1;
    y = 2 * mdg_lmp_uniform(lmp) - 1;
    radius2 = x * x + y * y;
  } while (radius2 >= 1 || radius2 == 0);
  const double stretch = sqrt(-2 * log(radius2) / radius2);
  lmp->spare_gaussian = x * stretch;
  return y * stretch;
}

static mdg_status new_ranmar(mdg_arena *arena, int32_t seed, gsl_rng *random, mdg_error *error) {
  char *state;
  MDG_NEW(arena, state, (int64_t)gsl_rng_ranmar->size, error);
  *random = (gsl_rng){.type = gsl_rng_ranmar, .state = state};
  gsl_rng_set(random, (unsigned long)seed - 1);
  (void)gsl_rng_get(random);
  return MDG_OK;
}

mdg_status mdg_lmp_mark_fraction(int32_t seed, double fraction, int64_t count, bool *marked, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  gsl_rng random;
  MDG_TRY(new_ranmar(&scratch, seed, &random, error));
  for (int64_t i = 0; i < count; i++) marked[i] = gsl_rng_uniform(&random) <= fraction;
  return MDG_OK;
}

/* Each round flips some of the marks that the last round went over, at the rate that would reach the number wanted. */
mdg_status mdg_lmp_mark_subset(int32_t seed, int64_t wanted, int64_t count, bool *marked, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  gsl_rng random;
  int64_t *pool;
  MDG_TRY(new_ranmar(&scratch, seed, &random, error));
  MDG_NEW(&scratch, pool, count, error);
  for (int64_t i = 0; i < count; i++) pool[i] = i;
  for (int64_t missing = wanted; missing != 0;) {
    const bool adds = missing > 0;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
      if (marked[pool[i]] != adds) pool[kept++] = pool[i];
    count = kept;
    const double rate = fmin(fmax(fabs((double)missing) / (double)count, 0.01), 0.99);
    for (int64_t i = 0; i < count; i++) {
      if (gsl_rng_uniform(&random) >= rate) continue;
      marked[pool[i]] = adds;
      missing -= adds ? 1 : -1;
    }
  }
  return MDG_OK;
}
