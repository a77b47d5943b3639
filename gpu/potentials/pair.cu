/* The pair kernels. A warp takes a cluster, or a part of its list, and each lane takes one partner at a time through
 * all eight of the cluster's atoms. So a partner's force is complete in its lane and goes out in one vector atomic, and
 * the cluster's own forces stay in registers until one shuffle reduction at the end. The eight pairs are independent
 * and have no branches, which keeps the pipelines full with few warps. */
#include "gpu/potentials/pair_forms.cuh"
#include "gpu/potentials/tally.cuh"

enum { BLOCK = 128, WARPS = BLOCK / WARP };

/* One step of a transposing reduction: each lane keeps half of the atoms, and adds its twin's sums for those. */
template <int KEPT, typename real>
MDG_INLINE void fold(vec3<real> *force) {
  constexpr int distance = KEPT * WARP / CLUSTER;
  const bool upper = threadIdx.x & distance;
#pragma unroll
  for (int k = 0; k < KEPT; k++) {
    const vec3<real> low = force[k], high = force[k + KEPT], given = upper ? low : high;
    force[k] = (upper ? high : low) + vec3<real>{__shfl_xor_sync(WHOLE_WARP, given.x, distance),
                                                 __shfl_xor_sync(WHOLE_WARP, given.y, distance),
                                                 __shfl_xor_sync(WHOLE_WARP, given.z, distance)};
  }
}

template <typename real>
MDG_INLINE void add_cluster_forces(vec4<real> *sums, vec3<real> *force) {
  fold<4>(force), fold<2>(force), fold<1>(force);
  vec3<real> sum = force[0];
#pragma unroll
  for (int distance = 2; distance > 0; distance /= 2)
    sum += vec3<real>{__shfl_xor_sync(WHOLE_WARP, sum.x, distance), __shfl_xor_sync(WHOLE_WARP, sum.y, distance),
                      __shfl_xor_sync(WHOLE_WARP, sum.z, distance)};
  if (threadIdx.x % (WARP / CLUSTER) == 0) atomic_add(&sums[threadIdx.x % WARP / (WARP / CLUSTER)], sum);
}

/* Lanes past the end of a list, and partners out of everyone's range, have nothing to add. */
template <typename real>
MDG_INLINE void add_partner_force(vec4<real> *sum, vec3<real> force) {
  if (fabs(force.x) + fabs(force.y) + fabs(force.z) != 0) atomic_add(sum, force);
}

/* ---- Mixed precision, forces only, in a regular system: coordinates are FP32 about the cluster's centre. */

struct fast_atom {
  vec3<float> x;
  float charge;
  lj_atom<float> lj;
};

/* Only the first LJ_ATOMS have Lennard-Jones terms; in water that is nearly always half or fewer. A cluster's own
 * pairs, which are listed twice and weigh half, are always in a MASKED round. */
template <int COULOMB, int LJ, int SOURCE, int LJ_ATOMS, bool MASKED>
MDG_INLINE vec3<float> meet_cluster(const pair_parameters<float> &p, const fast_atom *own, const fast_atom &partner,
                                    uint32_t entry, float weight, vec3<float> *force) {
  vec3<float> on_partner = {};
#pragma unroll
  for (int k = 0; k < CLUSTER; k++) {
    const vec3<float> d = partner.x - own[k].x;
    const pair_geometry<float> g = measure(p, d, MASKED && entry & 1u << (SLOT_BITS + k));
    float f = own[k].charge * partner.charge * coulomb_force<COULOMB>(p, g);
    if (k < LJ_ATOMS) f += lj_force<LJ, SOURCE, false>(p, g, own[k].lj, partner.lj, (float *)NULL);
    if (MASKED) f *= weight;
    f = g.r2 < p.cutoff2 ? f : 0;
    /* Left to itself the compiler shares the product, which takes nine instructions for these six. */
    on_partner = {fmaf(f, d.x, on_partner.x), fmaf(f, d.y, on_partner.y), fmaf(f, d.z, on_partner.z)};
    force[k] = {fmaf(-f, d.x, force[k].x), fmaf(-f, d.y, force[k].y), fmaf(-f, d.z, force[k].z)};
  }
  return on_partner;
}

template <int COULOMB, int LJ, int SOURCE>
__global__ static void __launch_bounds__(BLOCK, 4)
    pair_fast(cluster_arrays<float> clusters, const mdg_gpu_geometry *geometry, vec4<float> *forces,
              const __grid_constant__ pair_parameters<float> p, int part_bits) {
  const int warp = (int)(thread_index() / WARP), lane = threadIdx.x % WARP, cluster = warp >> part_bits,
            stride = WARP << part_bits;
  if (cluster >= clusters.count) return;
  const int length = clusters.list[INNER].lengths[cluster];
  const cluster_shape shape = clusters.shapes[cluster];
  const site<float> mine = clusters.placed[cluster * CLUSTER + lane % CLUSTER];
  const lj_atom<float> my_lj = clusters.lj[cluster * CLUSTER + lane % CLUSTER];
  int n = (warp - (cluster << part_bits)) * WARP + lane;
  if (n - lane >= length) return;

  /* Entries are read two rounds ahead, and their atoms one. */
  const uint32_t *entries = clusters.list[INNER].entries + (int64_t)cluster * clusters.capacity,
                 nothing = clusters.count * CLUSTER - 1;
  uint32_t entry = n < length ? __ldcs(entries + n) : nothing,
           next_entry = n + stride < length ? __ldcs(entries + n + stride) : nothing;
  site<float> coming = clusters.placed[entry & SLOT_MASK];
  lj_atom<float> coming_lj = clusters.lj[entry & SLOT_MASK];

  const metric<float> space = {geometry->single.to_length};
  const site<float> centre = {shape.centre[0], shape.centre[1], shape.centre[2]};
  const vec3<float> x = separation(space, centre, mine);
  fast_atom own[CLUSTER];
#pragma unroll
  for (int k = 0; k < CLUSTER; k++)
    own[k] = {{__shfl_sync(WHOLE_WARP, x.x, k), __shfl_sync(WHOLE_WARP, x.y, k), __shfl_sync(WHOLE_WARP, x.z, k)},
              __shfl_sync(WHOLE_WARP, p.coulomb_factor * charge_of(mine), k),
              {__shfl_sync(WHOLE_WARP, my_lj.a, k), __shfl_sync(WHOLE_WARP, my_lj.b, k)}};

  vec3<float> force[CLUSTER] = {};
  for (; n - lane < length; n += stride) {
    const fast_atom partner = {separation(space, centre, coming), charge_of(coming), coming_lj};
    const uint32_t slot = entry & SLOT_MASK,
                   later_entry = n + 2 * stride < length ? __ldcs(entries + n + 2 * stride) : nothing;
    coming = clusters.placed[next_entry & SLOT_MASK];
    coming_lj = clusters.lj[next_entry & SLOT_MASK];

    vec3<float> on_partner;
    if (__any_sync(WHOLE_WARP, entry > SLOT_MASK))
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, CLUSTER, true>(p, own, partner, entry,
                                                                    (int)(slot / CLUSTER) == cluster ? 0.5f : 1, force);
    else if (shape.lj_count > CLUSTER / 2)
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, CLUSTER, false>(p, own, partner, entry, 1, force);
    else
      on_partner = meet_cluster<COULOMB, LJ, SOURCE, CLUSTER / 2, false>(p, own, partner, entry, 1, force);
    add_partner_force(&forces[slot], on_partner);
    entry = next_entry, next_entry = later_entry;
  }
  add_cluster_forces(forces + cluster * CLUSTER, force);
}

/* ---- Every form, precision and output, in any system: each separation is a difference of fixed-point positions. */

/* Half of some pairs' energy and virial goes to an atom. */
template <typename real>
MDG_INLINE void share_with_atom(const mdg_gpu_tallies &tallies, int atom, real energy, const symmetric3<real> &w) {
  if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atom], energy / 2.0);
  if (!tallies.atom_virial) return;
  const real all[9] = {w.xx, w.xy, w.xz, w.xy, w.yy, w.yz, w.xz, w.yz, w.zz};
#pragma unroll
  for (int n = 0; n < 9; n++) atomicAdd(&tallies.atom_virial[9 * (int64_t)atom + n], all[n] / 2.0);
}

/* The same for a pair in each lane, all with one of the cluster's atoms. */
template <typename real>
MDG_INLINE void share_with_own_atom(const mdg_gpu_tallies &tallies, int atom, real energy, vec3<real> d,
                                    vec3<real> force) {
  symmetric3<real> w = {};
  add_outer(w, d, force);
  energy = warp_sum(energy);
  if (tallies.atom_virial)
    w = {warp_sum(w.xx), warp_sum(w.yy), warp_sum(w.zz), warp_sum(w.xy), warp_sum(w.xz), warp_sum(w.yz)};
  if (threadIdx.x % WARP == 0 && atom >= 0) share_with_atom(tallies, atom, energy, w);
}

template <typename real, bool TALLY>
__global__ static void __launch_bounds__(BLOCK)
    pair_general(cluster_arrays<real> clusters, const mdg_gpu_geometry *geometry, vec4<real> *forces,
                 const __grid_constant__ pair_parameters<real> p, mdg_gpu_tallies tallies, int part_bits) {
  const int warp = (int)(thread_index() / WARP), lane = threadIdx.x % WARP, cluster = warp >> part_bits;
  if (cluster >= clusters.count) return;
  const cluster_list &list = clusters.list[INNER];
  const int length = list.lengths[cluster], first = (warp - (cluster << part_bits)) * WARP,
            lj_count = clusters.shapes[cluster].lj_count;
  if (first >= length) return;
  const metric<real> space = slot_metric<real>(geometry, clusters.irregular);
  const bool per_atom = TALLY && (tallies.atom_energy || tallies.atom_virial);

  vec3<real> force[CLUSTER] = {};
  double coulomb_total = 0, lj_total = 0;
  symmetric3<double> virial = {};
  for (int n = first + lane; n - lane < length; n += WARP << part_bits) {
    const int64_t index = (int64_t)cluster * clusters.capacity + n;
    const uint32_t entry = n < length ? list.entries[index] : clusters.count * CLUSTER - 1,
                   image = n < length && list.images ? list.images[index] : 0;
    const int slot = entry & SLOT_MASK;
    const site<real> partner = shifted(clusters.placed[slot], image);
    const lj_atom<real> partner_lj = clusters.lj[slot];
    const real weight = slot / CLUSTER == cluster && image == 0 ? 0.5 : 1,
               charge = p.coulomb_factor * charge_of(partner);
    vec3<real> on_partner = {};
    real coulomb_sum = 0, lj_sum = 0;
    symmetric3<real> virial_sum = {};
#pragma unroll 1
    for (int k = 0; k < CLUSTER; k++) {
      const site<real> own = clusters.placed[cluster * CLUSTER + k];
      const vec3<real> d = separation(space, own, partner);
      const pair_geometry<real> g = measure(p, d, entry >> (SLOT_BITS + k) & 1);
      real f = 0, coulomb = 0, lj = 0;
      if (g.r2 < p.cutoff2) {
        const real charges = charge * charge_of(own);
        f = charges * coulomb_force<ANY_FORM>(p, g);
        if (TALLY) coulomb = charges * coulomb_energy(p, g);
        if (k < lj_count)
          f += lj_force<ANY_FORM, ANY_FORM, TALLY>(p, g, clusters.lj[cluster * CLUSTER + k], partner_lj, &lj);
      }
      const vec3<real> pull = weight * f * d;
      on_partner += pull;
      force[k] -= pull;
      if (!TALLY) continue;
      coulomb_sum += weight * coulomb, lj_sum += weight * lj;
      add_outer(virial_sum, d, pull);
      if (per_atom)
        share_with_own_atom(tallies, (int)clusters.home[cluster * CLUSTER + k].kind, weight * (coulomb + lj), d, pull);
    }
    add_partner_force(&forces[slot], on_partner);
    if (!TALLY) continue;
    coulomb_total += coulomb_sum, lj_total += lj_sum;
    virial = {virial.xx + virial_sum.xx, virial.yy + virial_sum.yy, virial.zz + virial_sum.zz,
              virial.xy + virial_sum.xy, virial.xz + virial_sum.xz, virial.yz + virial_sum.yz};
    if (per_atom && n < length)
      share_with_atom(tallies, (int)clusters.home[slot].kind, coulomb_sum + lj_sum, virial_sum);
  }
  add_cluster_forces(forces + cluster * CLUSTER, force);
  if (!TALLY || !tallies.totals) return;
  add_total(tallies.totals, MDG_TERM_COULOMB, coulomb_total);
  add_total(tallies.totals, MDG_TERM_LJ, lj_total);
  add_total_virial(tallies.totals, tensor<double>{{{virial.xx, virial.xy, virial.xz},
                                                   {virial.xy, virial.yy, virial.yz},
                                                   {virial.xz, virial.yz, virial.zz}}});
}

/* ---- Choosing a kernel. */

typedef void (*fast_kernel)(cluster_arrays<float>, const mdg_gpu_geometry *, vec4<float> *, pair_parameters<float>,
                            int);

template <int COULOMB>
static fast_kernel fast_kernel_for(const pair_parameters<float> &p) {
  if (p.source == GEOMETRIC_ATOMS) return pair_fast<COULOMB, LJ_CUT, GEOMETRIC_ATOMS>;
  if (p.source == ARITHMETIC_ATOMS) return pair_fast<COULOMB, LJ_CUT, ARITHMETIC_ATOMS>;
  const fast_kernel by_form[] = {
      pair_fast<COULOMB, LJ_CUT, TYPE_TABLE>, pair_fast<COULOMB, LJ_FORCE_SWITCH, TYPE_TABLE>,
      pair_fast<COULOMB, LJ_POTENTIAL_SWITCH, TYPE_TABLE>, pair_fast<COULOMB, LJ_MESH, TYPE_TABLE>};
  return by_form[p.lj];
}

static bool launch_fast(const mdg_gpu *, const pair_parameters<double> &, unsigned, int) { return false; }

static bool launch_fast(const mdg_gpu *gpu, const pair_parameters<float> &p, unsigned blocks, int part_bits) {
  if (gpu->molecular->clusters->irregular || (p.coulomb == EWALD_FIT && p.coulomb_force.terms > FAST_COULOMB_TERMS) ||
      p.mesh_force.terms > FAST_LJ_TERMS)
    return false;
  const fast_kernel by_form[] = {fast_kernel_for<REACTION_FIELD>(p), fast_kernel_for<EWALD_FIT>(p),
                                 fast_kernel_for<EWALD_TABLE>(p)};
  const fast_kernel kernel = by_form[p.coulomb];
  const molecule_arrays<float> atoms = molecules_of<float>(gpu);
  kernel<<<blocks, BLOCK, 0, gpu->stream>>>(clusters_of<float>(gpu), atoms.geometry, atoms.force, p, part_bits);
  return true;
}

template <typename real>
void mdg_gpu_launch_pair_kernel(const mdg_gpu *gpu, const pair_parameters<real> &parameters,
                                const mdg_gpu_tallies *tallies, int part_bits) {
  const unsigned blocks = mdg_gpu_blocks((int64_t)gpu->molecular->clusters->count << part_bits, WARPS);
  const bool tally = tallies->totals || tallies->atom_energy || tallies->atom_virial;
  if (!tally && launch_fast(gpu, parameters, blocks, part_bits)) return;
  const auto kernel = tally ? pair_general<real, true> : pair_general<real, false>;
  const molecule_arrays<real> atoms = molecules_of<real>(gpu);
  kernel<<<blocks, BLOCK, 0, gpu->stream>>>(clusters_of<real>(gpu), atoms.geometry, atoms.force, parameters, *tallies,
                                            part_bits);
}

template void mdg_gpu_launch_pair_kernel(const mdg_gpu *, const pair_parameters<float> &, const mdg_gpu_tallies *, int);
template void mdg_gpu_launch_pair_kernel(const mdg_gpu *, const pair_parameters<double> &, const mdg_gpu_tallies *,
                                         int);
