/* Nose-Hoover chains (Martyna, Tuckerman, Tobias and Klein, Mol. Phys. 87, 1117, 1996). Link 0 brakes the atoms, and
 * each further link the one before it. With u = d xi / dt, N_0 the group's freedoms and N_j = 1 after it:
 *
 *   dv / dt = -u_0 v,   du_j / dt = (2 K_j - N_j k T) / Q_j - u_(j+1) u_j,   Q_j = N_j k T (tau / 2 pi)^2
 *
 * K_0 is the atoms' kinetic energy, and K_j = Q_(j-1) u_(j-1)^2 / 2. The chain's energy is the sum of
 * Q_j u_j^2 / 2 + N_j k T xi_j. */
#include "ref/step/chain.h"

#include <gsl/gsl_math.h>
#include <stddef.h>

/* GROMACS's. They add up to 1. */
static const double weights[] = {0.2967324292201065, 0.2967324292201065, -0.186929716880426, 0.2967324292201065,
                                 0.2967324292201065};

/* N_j k T */
static double target(const mdg_system *system, int32_t g, int32_t j) {
  const mdg_bath *wanted = &system->coupling->group[g];
  return (j == 0 ? wanted->freedoms : 1) * system->units.boltzmann * wanted->temperature;
}

static double link_mass(const mdg_system *system, int32_t g, int32_t j) {
  return target(system, g, j) * gsl_pow_2(system->coupling->group[g].time / (2 * M_PI));
}

/* The push on link j, between two halves of the next link's braking. */
static void accelerate(const mdg_system *system, int32_t g, int32_t j, double time, double kinetic,
                       mdg_ref_link *link) {
  const double driving = j == 0 ? 2 * kinetic : link_mass(system, g, j - 1) * gsl_pow_2(link[j - 1].rate);
  const double push = (driving - target(system, g, j)) / link_mass(system, g, j);
  const double braking = j + 1 < system->coupling->chain.length ? exp(-time * link[j + 1].rate / 2) : 1;
  link[j].rate = braking * (braking * link[j].rate + time * push);
}

/* Down the chain, the atoms, and up again. Returns the velocities' factor. */
static double sweep(const mdg_system *system, int32_t g, double time, double kinetic, mdg_ref_link *link) {
  const int32_t length = system->coupling->chain.length;
  for (int32_t j = length - 1; j >= 0; j--) accelerate(system, g, j, time / 2, kinetic, link);
  const double factor = exp(-time * link[0].rate);
  for (int32_t j = 0; j < length; j++) link[j].position += time * link[j].rate;
  for (int32_t j = 0; j < length; j++) accelerate(system, g, j, time / 2, factor * factor * kinetic, link);
  return factor;
}

double mdg_ref_chain_advance(const mdg_system *system, int32_t g, double time, double kinetic, mdg_ref_link *link) {
  const mdg_chain *chain = &system->coupling->chain;
  const size_t parts = chain->weighted ? sizeof weights / sizeof *weights : 1;
  double factor = 1;
  for (int32_t loop = 0; loop < chain->loops; loop++)
    for (size_t part = 0; part < parts; part++) {
      const double share = (chain->weighted ? weights[part] : 1) / chain->loops;
      factor *= sweep(system, g, share * time, factor * factor * kinetic, link);
    }
  return factor;
}

double mdg_ref_chain_energy(const mdg_system *system, int32_t g, const mdg_ref_link *link) {
  double energy = 0;
  for (int32_t j = 0; j < system->coupling->chain.length; j++)
    energy += link_mass(system, g, j) * gsl_pow_2(link[j].rate) / 2 + target(system, g, j) * link[j].position;
  return energy;
}
