/* The baths' random numbers: SplitMix64, keyed by the seed, the step and a stream, so that no state is kept. */
#pragma once

#include "gpu/numeric.cuh"

struct random_stream {
  uint64_t counter;
};

MDG_INLINE uint64_t draw_bits(random_stream &random) {
  random.counter += 0x9e3779b97f4a7c15ull;
  uint64_t bits = random.counter;
  bits ^= bits >> 30, bits *= 0xbf58476d1ce4e5b9ull;
  bits ^= bits >> 27, bits *= 0x94d049bb133111ebull;
  return bits ^ (bits >> 31);
}

MDG_INLINE random_stream stream_of(uint64_t seed, int64_t step, int64_t number) {
  random_stream by_seed = {seed}, by_step = {draw_bits(by_seed) + step}, by_number = {draw_bits(by_step) + number};
  return {draw_bits(by_number)};
}

/* Never 0 or 1. */
MDG_INLINE double draw_uniform(random_stream &random) { return (double)(draw_bits(random) >> 11 | 1) * 0x1p-53; }

template <typename real = double>
MDG_INLINE real draw_normal(random_stream &random) {
  const real first = (real)draw_uniform(random), second = (real)draw_uniform(random);
  return sqrt(-2 * log(first)) * cospi(2 * second);
}

/* Marsaglia and Tsang's rejection. A shape under 1 is drawn one higher and brought down. */
MDG_INLINE double draw_gamma(random_stream &random, double shape) {
  if (shape <= 0) return 0;
  double factor = 1;
  if (shape < 1) factor = exp(log(draw_uniform(random)) / shape), shape += 1;
  const double d = shape - 1.0 / 3, c = rsqrt(9 * d);
  for (;;) {
    const double x = draw_normal(random), root = 1 + c * x, cube = root * root * root;
    if (root > 0 && log(draw_uniform(random)) < 0.5 * x * x + d - d * cube + d * log(cube)) return factor * d * cube;
  }
}
