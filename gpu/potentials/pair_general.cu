/* The pair kernel for every form, precision and output, in any system. The cluster's atoms are in shared memory, and
 * a round takes them four at a time, so that each branch on a form and each term of a polynomial serves four pairs.
 * Each separation is a difference of fixed-point positions, so a cluster may be of any length. A block is one warp. */
#include "gpu/potentials/pair.cuh"
#include "gpu/potentials/tally.cuh"

enum { TOGETHER = 4 };
enum tally_level { FORCES_ONLY, WITH_TOTALS, WITH_ATOMS };

template <typename real>
struct general_atom {
  site<real> place;
  lj_atom<real> lj;
};

/* Half of some pairs' energy and virial goes to an atom. */
template <typename real>
MDG_INLINE void share_with_atom(const mdg_gpu_tallies &tallies, int atom, real energy, const symmetric3<real> &w) {
  if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atom], energy / 2.0);
  if (!tallies.atom_virial) return;
#pragma unroll
  for (int n = 0; n < 9; n++) atomicAdd(&tallies.atom_virial[9 * (int64_t)atom + n], component(w, n) / 2.0);
}

/* The same for a pair in each lane, all with one of the cluster's atoms. */
template <typename real>
MDG_INLINE void share_with_own_atom(const mdg_gpu_tallies &tallies, int atom, real energy, vec3<real> d,
                                    vec3<real> force) {
  symmetric3<real> w = {};
  add_outer(w, d, force);
  energy = warp_sum(energy);
  if (tallies.atom_virial) w = warp_sum(w);
  if (threadIdx.x == 0 && atom >= 0) share_with_atom(tallies, atom, energy, w);
}

/* What one partner has with the cluster. */
template <typename real>
struct round_sums {
  vec3<real> on_partner;
  real coulomb, lj;
  symmetric3<real> virial;
};

template <typename real>
struct round_inputs {
  general_atom<real> partner;
  uint32_t exclusions;
  int lj_count; /* of the cluster's atoms that may have such a term with any lane's partner */
  real weight;  /* a cluster's own pairs are listed twice */
};

template <int LEVEL, typename real>
MDG_INLINE void meet_atoms(const pair_parameters<real> &p, const metric<real> &space, const mdg_gpu_tallies &tallies,
                           const general_atom<real> *own, const site<real> *home, int first,
                           const round_inputs<real> &in, vec3<real> *force, round_sums<real> *sums) {
  vec3<real> d[TOGETHER];
  pair_geometry<real> g[TOGETHER];
  real smooth[TOGETHER], unit_energy[TOGETHER];
#pragma unroll
  for (int n = 0; n < TOGETHER; n++) {
    d[n] = separation(space, own[first + n].place, in.partner.place);
    g[n] = measure(p, d[n], in.exclusions >> (first + n) & 1);
  }
  smooth_force<ANY_FORM, TOGETHER>(p, g, smooth);
  if (LEVEL) coulomb_energy<TOGETHER>(p, g, unit_energy);
  const real charge = in.weight * p.coulomb_factor * charge_of(in.partner.place);
#pragma unroll
  for (int n = 0; n < TOGETHER; n++) {
    const int k = first + n;
    const real charges = charge * charge_of(own[k].place);
    real f = charges * (g[n].inverse_r3 - smooth[n]), lj = 0;
    if (k < in.lj_count)
      f += in.weight * lj_force<ANY_FORM, ANY_FORM, LEVEL != FORCES_ONLY>(p, g[n], own[k].lj, in.partner.lj, &lj);
    const bool in_range = g[n].r2 < p.cutoff2;
    f = in_range ? f : 0;
    sums->on_partner = add_scaled(sums->on_partner, f, d[n]);
    force[k] = add_scaled(force[k], -f, d[n]);
    if (!LEVEL) continue;
    const real coulomb = in_range ? charges * unit_energy[n] : 0;
    lj = in_range ? in.weight * lj : 0;
    sums->coulomb += coulomb, sums->lj += lj;
    add_outer(sums->virial, d[n], f * d[n]);
    if (LEVEL == WITH_ATOMS) share_with_own_atom(tallies, (int)home[k].kind, coulomb + lj, d[n], f * d[n]);
  }
}

template <typename real, int LEVEL>
__global__ static void __launch_bounds__(WARP, sizeof(real) == sizeof(float) ? 16 : 8)
    pair_general(cluster_arrays<real> clusters, const mdg_gpu_geometry *geometry, vec4<real> *forces,
                 const __grid_constant__ pair_parameters<real> p, mdg_gpu_tallies tallies, int part_bits) {
  __shared__ general_atom<real> own[CLUSTER];
  __shared__ trading_space<real> traded;
  await_inputs();
  const int lane = (int)threadIdx.x, cluster = (int)blockIdx.x >> part_bits, stride = WARP << part_bits;
  const cluster_list &list = clusters.list[INNER];
  const int length = list.lengths[cluster], first = ((int)blockIdx.x - (cluster << part_bits)) * WARP;
  const cluster_shape shape = clusters.shapes[cluster];
  if (first >= length) return;
  const int64_t start = (int64_t)cluster * clusters.capacity;
  const uint32_t nothing = clusters.count * CLUSTER - 1;
  uint32_t next_entry = first + lane < length ? __ldcs(&list.entries[start + first + lane]) : nothing;
  const metric<real> space = slot_metric<real>(geometry, clusters.irregular);
  if (lane < CLUSTER) own[lane] = {clusters.placed[cluster * CLUSTER + lane], clusters.lj[cluster * CLUSTER + lane]};

  vec3<real> force[CLUSTER] = {};
  double coulomb_total = 0, lj_total = 0;
  symmetric3<double> virial = {};
  for (int n = first + lane; n - lane < length; n += stride) {
    __syncwarp();
    const uint32_t entry = next_entry, slot = entry & SLOT_MASK,
                   image = n < length && list.images ? list.images[start + n] : 0;
    next_entry = n + stride < length ? __ldcs(&list.entries[start + n + stride]) : nothing;
    round_inputs<real> in = {{shifted(clusters.placed[slot], image), clusters.lj[slot]}, entry >> SLOT_BITS};
    in.lj_count = __any_sync(WHOLE_WARP, may_have_lj(in.partner.lj)) ? shape.lj_count : 0;
    in.weight = (int)(slot / CLUSTER) == cluster && image == 0 ? 0.5 : 1;
    round_sums<real> sums = {};
#pragma unroll
    for (int k = 0; k < CLUSTER; k += TOGETHER)
      meet_atoms<LEVEL>(p, space, tallies, own, clusters.home + cluster * CLUSTER, k, in, force, &sums);
    add_partner_force(forces, n < length, slot, sums.on_partner, &traded);
    if (!LEVEL) continue;
    coulomb_total += sums.coulomb, lj_total += sums.lj;
    virial = {virial.xx + sums.virial.xx, virial.yy + sums.virial.yy, virial.zz + sums.virial.zz,
              virial.xy + sums.virial.xy, virial.xz + sums.virial.xz, virial.yz + sums.virial.yz};
    if (LEVEL == WITH_ATOMS && n < length)
      share_with_atom(tallies, (int)clusters.home[slot].kind, sums.coulomb + sums.lj, sums.virial);
  }
  add_cluster_forces(forces + cluster * CLUSTER, force);
  if (!LEVEL || !tallies.totals) return;
  add_total(tallies.totals, MDG_TERM_COULOMB, coulomb_total);
  add_total(tallies.totals, MDG_TERM_LJ, lj_total);
#pragma unroll
  for (int n = 0; n < 9; n++) add_total(tallies.totals, TOTAL_VIRIAL + n, component(virial, n));
}

template <typename real>
void mdg_gpu_launch_general_pair(const mdg_gpu *gpu, const pair_parameters<real> &parameters,
                                 const mdg_gpu_tallies *tallies, int part_bits, cudaStream_t stream) {
  const auto kernel = tallies->atom_energy || tallies->atom_virial ? pair_general<real, WITH_ATOMS>
                      : tallies->totals                            ? pair_general<real, WITH_TOTALS>
                                                                   : pair_general<real, FORCES_ONLY>;
  const molecule_arrays<real> atoms = molecules_of<real>(gpu);
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  mdg_gpu_launch_early(gpu, kernel, mdg_gpu_pair_shape(gpu, clusters.count << part_bits, WARP, stream), clusters,
                       atoms.geometry, atoms.force, parameters, *tallies, part_bits);
}

template void mdg_gpu_launch_general_pair(const mdg_gpu *, const pair_parameters<float> &, const mdg_gpu_tallies *, int,
                                          cudaStream_t);
template void mdg_gpu_launch_general_pair(const mdg_gpu *, const pair_parameters<double> &, const mdg_gpu_tallies *,
                                          int, cudaStream_t);
