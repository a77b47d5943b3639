/* Seeded random numbers for the gates. */
#ifndef MDG_HARNESS_MODEL_RANDOM_H
#define MDG_HARNESS_MODEL_RANDOM_H

#include <gsl/gsl_randist.h>

#include "mdgauge/arena.h"
#include "mdgauge/vector.h"

/* A generator that lives in the arena, so it needs no gsl_rng_free. */
static inline mdg_status mdg_random_new(mdg_arena *arena, uint64_t seed, gsl_rng *random, mdg_error *error) {
  char *state;
  MDG_NEW(arena, state, (int64_t)gsl_rng_mt19937->size, error);
  *random = (gsl_rng){.type = gsl_rng_mt19937, .state = state};
  /* The Mersenne Twister takes 32 bits of seed. */
  gsl_rng_set(random, (uint32_t)(seed ^ (seed >> 32) * 0x9e3779b9U));
  return MDG_OK;
}

static inline mdg_vec3 mdg_random_direction(const gsl_rng *random) {
  mdg_vec3 direction;
  gsl_ran_dir_3d(random, &direction.x, &direction.y, &direction.z);
  return direction;
}

static inline int64_t mdg_random_index(const gsl_rng *random, int64_t count) {
  return (int64_t)gsl_rng_uniform_int(random, (unsigned long)count);
}

#endif
