/* One group's Nose-Hoover chain, for one thread. docs/dynamics.md has the equations. A link keeps its rate times
 * tau / 2 pi, so that its kinetic energy is that squared times half of its share of k T, and no mass is needed. */
#pragma once

#include "gpu/numeric.cuh"
#include "mdgauge/molecular.h"

struct mdg_gpu_link {
  double position, speed;
};

/* The links of one group, which has these freedoms and this k T. */
struct chain_view {
  mdg_gpu_link *link;
  mdg_chain shape;
  double freedoms, thermal;
  double frequency; /* 2 pi / tau */
};

/* `phase` is a time times the frequency, and `heat` the atoms' kinetic energy over its target. */
MDG_INLINE void push_link(const chain_view &chain, int n, double phase, double heat) {
  const double before = n ? chain.link[n - 1].speed : 0;
  const double push = n ? (n == 1 ? chain.freedoms : 1) * before * before - 1 : heat - 1;
  const double damping = n == chain.shape.length - 1 ? 1 : exp(-0.5 * phase * chain.link[n + 1].speed);
  chain.link[n].speed = (chain.link[n].speed * damping + phase * push) * damping;
}

/* Moves the chain on by `time`, and returns the factor of the velocities. */
MDG_INLINE double advance_chain(const chain_view &chain, double time, double kinetic) {
  const double outer_weight = 0.2967324292201065; /* of four of GROMACS's five parts */
  const int parts = chain.shape.weighted ? 5 : 1, length = chain.shape.length;
  const double first_heat = 2 * kinetic / (chain.freedoms * chain.thermal);
  double factor = 1;
  for (int64_t n = 0; n < (int64_t)chain.shape.loops * parts; n++) {
    const double weight = parts == 1 ? 1 : n % parts == 2 ? 1 - 4 * outer_weight : outer_weight;
    const double phase = weight * time * chain.frequency / chain.shape.loops;
    for (int k = length - 1; k >= 0; k--) push_link(chain, k, phase / 2, factor * factor * first_heat);
    factor *= exp(-phase * chain.link[0].speed);
    for (int k = 0; k < length; k++) {
      chain.link[k].position += phase * chain.link[k].speed;
      push_link(chain, k, phase / 2, factor * factor * first_heat);
    }
  }
  return factor;
}

MDG_INLINE double chain_energy(const chain_view &chain) {
  double energy = 0;
  for (int k = 0; k < chain.shape.length; k++)
    energy += (k ? 1 : chain.freedoms) * (chain.link[k].speed * chain.link[k].speed / 2 + chain.link[k].position);
  return chain.thermal * energy;
}
