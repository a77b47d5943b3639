/* The terms that are centred on one atom. They depend only on the vectors to its partners, so the centre takes the
 * opposite of every force that they put on a partner. */
#pragma once

#include "gpu/lists/partners.cuh"
#include "gpu/potentials/tally.cuh"

template <typename real>
struct star_sums {
  vec3<real> on_centre;
  tensor<real> virial;
};

/* Tallies a term of the centre and one partner. Each gets half of its energy and virial. */
template <typename real>
MDG_INLINE void tally_pair(const atom_arrays<real> &atoms, const mdg_gpu_tallies &tallies, int centre, int partner,
                           vec3<real> d, vec3<real> on_partner, real energy, star_sums<real> *sums) {
  add_outer(sums->virial, d, on_partner);
  const int ends[2] = {centre, partner};
  for (const int slot : ends) {
    if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atoms.atom_of[slot]], energy / 2.0);
    if (tallies.atom_virial) add_atom_virial(tallies.atom_virial, atoms.atom_of[slot], 0.5, d, on_partner);
  }
}

template <typename real>
MDG_INLINE void send_force(const atom_arrays<real> &atoms, int partner, vec3<real> force, star_sums<real> *sums) {
  atomic_add(&atoms.force[partner], force);
  sums->on_centre -= force;
}

/* Every lane of the warp must call it. */
template <typename real>
MDG_INLINE void finish_star(const atom_arrays<real> &atoms, const mdg_gpu_tallies &tallies, const list_walk<real> &walk,
                            const star_sums<real> &sums) {
  if (walk.length > 0) atomic_add(&atoms.force[walk.slot], sums.on_centre);
  if (tallies.totals) add_total_virial(tallies.totals, sums.virial);
}
