/* The pair kernel for forces, with or without the virial, in a regular system. Coordinates are about the cluster's
 * centre, its atoms are in shared memory, and each form has its own code. A round's eight pairs are independent and
 * have no branches, which keeps the pipelines full with few warps. */
#include "gpu/potentials/pair.cuh"
#include "gpu/potentials/tally.cuh"

enum { BLOCK = 128, WARPS = BLOCK / WARP };

template <typename real>
struct own_atoms {
  vec4<real> place[CLUSTER]; /* and the charge, with the Coulomb factor */
  lj_atom<real> lj[CLUSTER];
};

template <typename real>
struct partner_atom {
  vec3<real> x;
  real charge;
  lj_atom<real> lj;
};

/* Only the first LJ_ATOMS get Lennard-Jones terms. A cluster's own pairs, which are listed twice and weigh half, are
 * always in a MASKED round. */
template <int COULOMB, int LJ, int SOURCE, int LJ_ATOMS, bool MASKED, typename real>
MDG_INLINE vec3<real> meet_cluster(const pair_parameters<real> &p, const own_atoms<real> &own,
                                   const partner_atom<real> &partner, uint32_t entry, real weight, vec3<real> *force) {
  vec3<real> on_partner = {};
#pragma unroll
  for (int k = 0; k < CLUSTER; k++) {
    const vec4<real> atom = own.place[k];
    const vec3<real> d = partner.x - xyz(atom);
    const pair_geometry<real> g = measure(p, d, MASKED && entry & 1u << (SLOT_BITS + k));
    real smooth;
    smooth_force<COULOMB, 1>(p, &g, &smooth);
    real f = atom.w * partner.charge * (g.inverse_r3 - smooth);
    if (k < LJ_ATOMS) f += lj_force<LJ, SOURCE, false>(p, g, own.lj[k], partner.lj, (real *)NULL);
    if (MASKED) f *= weight;
    f = g.r2 < p.cutoff2 ? f : 0;
    on_partner = add_scaled(on_partner, f, d);
    force[k] = add_scaled(force[k], -f, d);
  }
  return on_partner;
}

/* The compiler would merge the mask into each address, which then takes four instructions in place of one. */
MDG_INLINE uint32_t slot_in(uint32_t entry) {
  uint32_t slot = entry & SLOT_MASK;
  asm("" : "+r"(slot));
  return slot;
}

/* A warp's forces add up to zero, so its virial is the sum of x F over the partners and the cluster's atoms, about any
 * point. Only that sum is symmetric. Each lane keeps its part in shared memory, so that it takes no registers. */
template <typename real>
MDG_INLINE void add_warp_virial(double *totals, symmetric3<real> w) {
  w = warp_sum(w);
  real mine = 0;
#pragma unroll
  for (int n = 0; n < 9; n++) mine = n == lane_index() ? component(w, n) : mine;
  if (lane_index() < 9)
    atomicAdd(&totals[blockIdx.x % TOTAL_ROWS * TOTAL_COUNT + TOTAL_VIRIAL + lane_index()], (double)mine);
}

/* As many as leave each thread its registers. */
template <int SOURCE, typename real>
constexpr int RESIDENT_BLOCKS = sizeof(real) == sizeof(double) ? 3
                                : SOURCE == TYPE_TABLE         ? 5
                                                               : 6;

template <int COULOMB, int LJ, int SOURCE, typename real>
__global__ static void __launch_bounds__(BLOCK, (RESIDENT_BLOCKS<SOURCE, real>))
    pair_fast(cluster_arrays<real> clusters, const mdg_gpu_geometry *geometry, vec4<real> *forces,
              const __grid_constant__ pair_parameters<real> p, double *totals, int part_bits) {
  __shared__ own_atoms<real> owns[WARPS];
  __shared__ trading_space<real> traded[WARPS];
  __shared__ symmetric3<real> virials[BLOCK];
  await_inputs();
  const int lane = lane_index(), warp = warp_in_block(), task = (int)blockIdx.x * WARPS + warp;
  const int cluster = min(task >> part_bits, clusters.count - 1), stride = WARP << part_bits;
  const int first = (task & ((1 << part_bits) - 1)) * WARP + lane;
  const int length = __shfl_sync(WHOLE_WARP, clusters.list[INNER].lengths[cluster], 0);
  const cluster_shape shape = clusters.shapes[cluster];
  const site<real> mine = clusters.placed[cluster * CLUSTER + lane % CLUSTER];
  const lj_atom<real> my_lj = clusters.lj[cluster * CLUSTER + lane % CLUSTER];

  /* Entries are read two rounds ahead, and their atoms one. The first two do not wait for the length. */
  const uint32_t *entries = clusters.list[INNER].entries + (int64_t)cluster * clusters.capacity + first,
                 nothing = clusters.count * CLUSTER - 1;
  uint32_t entry = first < clusters.capacity ? __ldcs(entries) : 0;
  entries += stride;
  uint32_t next_entry = first + stride < clusters.capacity ? __ldcs(entries) : 0;
  int left = length - first;
  if (left <= 0) entry = nothing;
  if (left <= stride) next_entry = nothing;
  site<real> coming = clusters.placed[slot_in(entry)];
  lj_atom<real> coming_lj = clusters.lj[slot_in(entry)];

  const metric<real> space = {metric_in(geometry, real()).to_length};
  const site<real> centre = centre_in<real>(shape, 0);
  own_atoms<real> &own = owns[warp];
  if (lane < CLUSTER) own.place[lane] = with_w(separation(space, centre, mine), p.coulomb_factor * charge_of(mine));
  if (lane < CLUSTER) own.lj[lane] = my_lj;
  const bool many_with_lj = __any_sync(WHOLE_WARP, shape.lj_count > CLUSTER / 2);

  symmetric3<real> &virial = virials[threadIdx.x];
  if (totals) virial = {};
  vec3<real> force[CLUSTER] = {};
  for (; __any_sync(WHOLE_WARP, left > 0); left -= stride) {
    __syncwarp(); /* which also keeps the compiler from holding the cluster's atoms in registers */
    const partner_atom<real> partner = {separation(space, centre, coming), charge_of(coming), coming_lj};
    const uint32_t slot = slot_in(entry), next_slot = slot_in(next_entry);
    entries += stride;
    const uint32_t later_entry = left > 2 * stride ? __ldcs(entries) : nothing;
    coming = clusters.placed[next_slot];
    coming_lj = clusters.lj[next_slot];

    const real whole = 1, weight = (int)(slot / CLUSTER) == cluster ? 0.5 : 1;
    vec3<real> on_partner;
    if (__any_sync(WHOLE_WARP, entry > SLOT_MASK))
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, CLUSTER, true>(p, own, partner, entry, weight, force);
    else if (!__any_sync(WHOLE_WARP, may_have_lj(partner.lj)))
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, 0, false>(p, own, partner, entry, whole, force);
    else if (many_with_lj)
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, CLUSTER, false>(p, own, partner, entry, whole, force);
    else
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, CLUSTER / 2, false>(p, own, partner, entry, whole, force);
    add_partner_force(forces, left > 0, slot, on_partner, &traded[warp]);
    if (totals) add_outer(virial, partner.x, on_partner);
    entry = next_entry, next_entry = later_entry;
  }
  if (length == 0) return;
  const vec3<real> on_own = add_cluster_forces(forces + cluster * CLUSTER, force);
  if (!totals) return;
  __syncwarp();
  if (lane % (WARP / CLUSTER) == 0) add_outer(virial, xyz(own.place[lane / (WARP / CLUSTER)]), on_own);
  add_warp_virial(totals, virial);
}

template <typename real>
using fast_kernel = void (*)(cluster_arrays<real>, const mdg_gpu_geometry *, vec4<real> *, pair_parameters<real>,
                             double *, int);

template <int COULOMB, typename real>
static fast_kernel<real> fast_kernel_for(const pair_parameters<real> &p) {
  if (p.source == GEOMETRIC_ATOMS) return pair_fast<COULOMB, LJ_CUT, GEOMETRIC_ATOMS, real>;
  if (p.source == ARITHMETIC_ATOMS) return pair_fast<COULOMB, LJ_CUT, ARITHMETIC_ATOMS, real>;
  const fast_kernel<real> by_form[] = {
      pair_fast<COULOMB, LJ_CUT, TYPE_TABLE, real>, pair_fast<COULOMB, LJ_FORCE_SWITCH, TYPE_TABLE, real>,
      pair_fast<COULOMB, LJ_POTENTIAL_SWITCH, TYPE_TABLE, real>, pair_fast<COULOMB, LJ_MESH, TYPE_TABLE, real>};
  return by_form[p.lj];
}

template <typename real>
void mdg_gpu_launch_fast_pair(const mdg_gpu *gpu, const pair_parameters<real> &p, double *totals, int part_bits,
                              cudaStream_t stream) {
  const fast_kernel<real> by_form[] = {fast_kernel_for<REACTION_FIELD>(p), fast_kernel_for<EWALD_FIT>(p),
                                       fast_kernel_for<EWALD_TABLE>(p), fast_kernel_for<EWALD_LONG_FIT>(p)};
  const molecule_arrays<real> atoms = molecules_of<real>(gpu);
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  const unsigned blocks = mdg_gpu_blocks((int64_t)clusters.count << part_bits, WARPS);
  mdg_gpu_launch_early(gpu, by_form[p.coulomb], mdg_gpu_pair_shape(gpu, blocks, BLOCK, stream), clusters,
                       atoms.geometry, atoms.force, p, totals, part_bits);
}

template void mdg_gpu_launch_fast_pair(const mdg_gpu *, const pair_parameters<float> &, double *, int, cudaStream_t);
template void mdg_gpu_launch_fast_pair(const mdg_gpu *, const pair_parameters<double> &, double *, int, cudaStream_t);
