/* Random numbers that are a function of the seed, the step and a stream. So a trial step uses none up, and threads may
 * draw them in any order. Stream 0 is the barostat's, and 1 + n that of group n, or under Langevin dynamics of atom n.
 */
#ifndef MDG_REF_STEP_RANDOM_H
#define MDG_REF_STEP_RANDOM_H

#include <math.h>
#include <stdint.h>

typedef struct {
  uint64_t counter;
} mdg_ref_stream;

/* SplitMix64. */
static inline uint64_t mdg_ref_next_bits(mdg_ref_stream *random) {
  uint64_t z = random->counter += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static inline mdg_ref_stream mdg_ref_open_stream(uint64_t seed, int64_t step, int64_t number) {
  mdg_ref_stream random = {seed};
  random.counter = mdg_ref_next_bits(&random) + (uint64_t)step;
  random.counter = mdg_ref_next_bits(&random) + (uint64_t)number;
  return (mdg_ref_stream){mdg_ref_next_bits(&random)};
}

static inline double mdg_ref_uniform(mdg_ref_stream *random) {
  return ((double)(mdg_ref_next_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline double mdg_ref_normal(mdg_ref_stream *random) {
  const double radius = sqrt(-2 * log(mdg_ref_uniform(random)));
  return radius * cos(2 * M_PI * mdg_ref_uniform(random));
}

#endif
