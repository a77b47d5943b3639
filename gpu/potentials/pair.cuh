/* What the two pair kernels share. A warp takes a cluster, or a part of its list, and each lane takes one partner at a
 * time through all eight of the cluster's atoms: that is a round. So a partner's force is complete in its lane, and
 * the cluster's own forces stay in registers until one shuffle reduction at the end. */
#pragma once

#include "gpu/potentials/pair_forms.cuh"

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

/* Returns the force on atom l / 4 in each lane l. */
template <typename real>
MDG_INLINE vec3<real> add_cluster_forces(vec4<real> *sums, vec3<real> *force) {
  fold<4>(force), fold<2>(force), fold<1>(force);
  vec3<real> sum = force[0];
#pragma unroll
  for (int distance = 2; distance > 0; distance /= 2)
    sum += vec3<real>{__shfl_xor_sync(WHOLE_WARP, sum.x, distance), __shfl_xor_sync(WHOLE_WARP, sum.y, distance),
                      __shfl_xor_sync(WHOLE_WARP, sum.z, distance)};
  if (threadIdx.x % (WARP / CLUSTER) == 0) atomic_add(&sums[lane_index() / (WARP / CLUSTER)], sum);
  return sum;
}

/* A warp's shared memory for the next two, which every lane must call. */
template <typename real>
struct trading_space {
  real force[sizeof(real) == sizeof(float) ? 1 : 3 * WARP];
};

MDG_INLINE void add_partner_force(vec4<float> *sums, bool present, uint32_t slot, vec3<float> force,
                                  trading_space<float> *) {
  vec4<float> *sum = &sums[slot];
  if (present) atomic_add(sum, force);
}

/* FP64 has no vector atomic. So the lanes trade their forces until three neighbours hold one partner's, whose atomics
 * then reach the cache as one request. A lane without a partner has no force. */
MDG_INLINE void add_partner_force(vec4<double> *sums, bool, uint32_t slot, vec3<double> force,
                                  trading_space<double> *traded) {
  const int lane = lane_index(), axis = lane % 4;
  __syncwarp();
  const int mine = 3 * lane;
  traded->force[mine] = force.x, traded->force[mine + 1] = force.y, traded->force[mine + 2] = force.z;
  __syncwarp();
#pragma unroll
  for (int first = 0; first < WARP; first += WARP / 4) {
    const int from = first + lane / 4;
    double *sum = (double *)&sums[__shfl_sync(WHOLE_WARP, slot, from)];
    const double part = axis < 3 ? traded->force[3 * from + axis] : 0;
    if (__double_as_longlong(part)) atomicAdd(&sum[axis], part);
  }
}

/* By the bits, since a row of the type table would pass for a denormal number. */
MDG_INLINE bool may_have_lj(lj_atom<float> lj) { return __float_as_int(lj.a) | __float_as_int(lj.b); }
MDG_INLINE bool may_have_lj(lj_atom<double> lj) { return __double_as_longlong(lj.a) | __double_as_longlong(lj.b); }

/* Each list is shared among 2^part_bits warps. The first adds only the virial to `totals`, which may be NULL. */
template <typename real>
void mdg_gpu_launch_fast_pair(const mdg_gpu *gpu, const pair_parameters<real> &parameters, double *totals,
                              int part_bits, cudaStream_t stream);

template <typename real>
void mdg_gpu_launch_general_pair(const mdg_gpu *gpu, const pair_parameters<real> &parameters,
                                 const mdg_gpu_tallies *tallies, int part_bits, cudaStream_t stream);
