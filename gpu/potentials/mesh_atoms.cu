/* From the atoms to the mesh and back. Both kernels take the atoms in slot order, so a warp's are close together. */
#include "gpu/potentials/mesh.cuh"

MDG_INLINE int whole_part(uint32_t coordinate, int points) { return (int)__umulhi(coordinate, points); }
MDG_INLINE int whole_part(uint64_t coordinate, int points) { return (int)__umul64hi(coordinate, points); }

template <int ORDER, typename real>
MDG_INLINE spline<ORDER, real> spline_at(fixed<real> coordinate, int points) {
  spline<ORDER, real> s;
  s.first = whole_part(coordinate, points);
  fill_spline((real)(coordinate * (fixed<real>)points) * fixed_unit<real>, &s);
  return s;
}

MDG_INLINE int wrap(int point, int points) { return point >= points ? point - points : point; }

template <typename real>
MDG_INLINE real coefficient_of(const cluster_arrays<real> &clusters, const mesh_arrays<real> &mesh, int slot,
                               site<real> s, int grid) {
  return mesh.coefficients ? mesh.coefficients[load_index(clusters.lj[slot].a) * mesh.grids + grid] : charge_of(s);
}

template <typename real>
MDG_INLINE int64_t points_of(const mesh_arrays<real> &mesh) {
  return (int64_t)mesh.size.x * mesh.size.y * mesh.size.z;
}

/* ---- Spread. A warp takes up to 32 slots, and a lane computes the weights of each. Then the whole warp takes
 * one atom after another, with a lane for each point, and adds to a tile in shared memory without atomics. Atoms close
 * together share most points, so the tile reaches the mesh in a sixth of the requests that the atoms would need. */

template <typename real>
constexpr int TILE_POINTS = sizeof(real) == sizeof(float) ? 2048 : 1536;

/* The atoms whose weights are read together, since only their additions must wait for one another. Those past the last
 * are read but not used. */
template <int ORDER>
constexpr int AT_ONCE = ORDER == 4 ? 4 : 2;

template <int ORDER, typename real>
struct spread_space {
  alignas(16) real tile[TILE_POINTS<real>];
  real weights[WARP + AT_ONCE<ORDER>]
              [3 * ORDER | 1];       /* by atom and axis; an odd length keeps atoms in different banks */
  int corner[WARP + AT_ONCE<ORDER>]; /* of each atom's points in the tile */
};

/* A box of mesh points. It may wrap round the mesh, and its rows are whole fours. */
struct tile_shape {
  int3 origin, size;
};

/* The points that the lanes with `present` reach on one axis. `first` becomes a lane's first point within those. */
template <int ORDER>
MDG_INLINE void span_axis(bool present, int leader, int points, int multiple, int *first, int *origin, int *size) {
  const int anchor = __shfl_sync(WHOLE_WARP, *first, leader), ahead = *first - anchor;
  const int nearest = anchor + (2 * ahead > points ? ahead - points : 2 * ahead < -points ? ahead + points : ahead);
  int low = present ? nearest : anchor, high = low;
#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    low = min(low, __shfl_xor_sync(WHOLE_WARP, low, distance));
    high = max(high, __shfl_xor_sync(WHOLE_WARP, high, distance));
  }
  low &= -multiple;
  *first = nearest - low;
  *origin = low < 0 ? low + points : low;
  *size = (high - low + ORDER + multiple - 1) & -multiple;
}

/* Which of an atom's points a lane takes in a pass. */
template <int ORDER>
constexpr int PASSES = (ORDER * ORDER * ORDER + WARP - 1) / WARP;

template <int ORDER>
MDG_INLINE int3 stencil_point(int pass) {
  const unsigned point = pass * WARP + lane_index();
  return make_int3((int)(point / (ORDER * ORDER)), (int)(point / ORDER % ORDER), (int)(point % ORDER));
}

template <int ORDER, typename real>
MDG_INLINE real weight_at(const real *weights, int3 point) {
  return weights[min(point.x, ORDER - 1)] * (weights[ORDER + point.y] * weights[2 * ORDER + point.z]);
}

template <int ORDER, typename real>
MDG_INLINE void fill_tile(spread_space<ORDER, real> *space, int3 size, int begin, int end) {
  constexpr int PER_STORE = sizeof(int4) / sizeof(real);
  for (int n = lane_index(); n * PER_STORE < size.x * size.y * size.z; n += WARP) ((int4 *)space->tile)[n] = {};
  for (int first = begin; first < end; first += AT_ONCE<ORDER>) {
    real share[AT_ONCE<ORDER>][PASSES<ORDER>];
    int corner[AT_ONCE<ORDER>];
#pragma unroll
    for (int n = 0; n < AT_ONCE<ORDER>; n++) {
      const int atom = first + n;
      corner[n] = space->corner[atom];
#pragma unroll
      for (int pass = 0; pass < PASSES<ORDER>; pass++)
        share[n][pass] = weight_at<ORDER>(space->weights[atom], stencil_point<ORDER>(pass));
    }
#pragma unroll
    for (int n = 0; n < AT_ONCE<ORDER>; n++) {
      if (first + n >= end) break;
      __syncwarp();
      real *place[PASSES<ORDER>], sum[PASSES<ORDER>];
#pragma unroll
      for (int pass = 0; pass < PASSES<ORDER>; pass++) {
        const int3 point = stencil_point<ORDER>(pass);
        place[pass] = &space->tile[corner[n] + (point.x * size.y + point.y) * size.z + point.z];
        if (point.x < ORDER) sum[pass] = *place[pass] + share[n][pass];
      }
#pragma unroll
      for (int pass = 0; pass < PASSES<ORDER>; pass++)
        if (stencil_point<ORDER>(pass).x < ORDER) *place[pass] = sum[pass];
    }
  }
  __syncwarp();
}

MDG_INLINE int mesh_index(int3 origin, int3 offset, int3 size) {
  return (wrap(origin.x + offset.x, size.x) * size.y + wrap(origin.y + offset.y, size.y)) * size.z +
         wrap(origin.z + offset.z, size.z);
}

/* Adds the tile to the mesh, with WIDTH points for each lane at a time. */
template <int WIDTH, typename real>
MDG_INLINE void empty_tile(const real *tile, const tile_shape &shape, real *grid, int3 size) {
  const divisor row_length = divisor_of(shape.size.z), rows = divisor_of(shape.size.y);
#pragma unroll 2
  for (int n = WIDTH * lane_index(); n < shape.size.x * shape.size.y * shape.size.z; n += WIDTH * WARP) {
    const division z = divide(n, row_length), y = divide(z.quotient, rows);
    real *sum = &grid[mesh_index(shape.origin, make_int3(y.quotient, y.remainder, z.remainder), size)];
    if constexpr (WIDTH == 4) {
      const vec4<real> four = *(const vec4<real> *)&tile[n];
      if (fabs(four.x) + fabs(four.y) + fabs(four.z) + fabs(four.w) != 0) atomic_add((vec4<real> *)sum, four);
    } else if (tile[n] != 0) {
      atomicAdd(sum, tile[n]);
    }
  }
}

/* For atoms too far apart to share a tile. `atoms` has a bit for each of their lanes. */
template <int ORDER, typename real>
MDG_INLINE void spread_directly(const spread_space<ORDER, real> *space, unsigned atoms, int atom, int3 first,
                                real *grid, int3 size) {
  for (; atoms; atoms &= atoms - 1, atom++) {
    const int lane = __ffs((int)atoms) - 1;
    const int3 origin = make_int3(__shfl_sync(WHOLE_WARP, first.x, lane), __shfl_sync(WHOLE_WARP, first.y, lane),
                                  __shfl_sync(WHOLE_WARP, first.z, lane));
#pragma unroll
    for (int pass = 0; pass < PASSES<ORDER>; pass++) {
      const int3 point = stencil_point<ORDER>(pass);
      if (point.x < ORDER)
        atomicAdd(&grid[mesh_index(origin, point, size)], weight_at<ORDER>(space->weights[atom], point));
    }
  }
}

/* Returns the first point. */
template <int ORDER, typename real>
MDG_INLINE int store_weights(fixed<real> coordinate, int points, real factor, real *weights) {
  const spline<ORDER, real> s = spline_at<ORDER, real>(coordinate, points);
#pragma unroll
  for (int n = 0; n < ORDER; n++) weights[n] = factor * s.weight[n];
  return s.first;
}

enum { SPREAD_WARPS = 2 };

template <typename real, int ORDER>
__global__ static void __launch_bounds__(SPREAD_WARPS *WARP)
    spread(cluster_arrays<real> clusters, mesh_arrays<real> mesh, int slots_per_warp) {
  __shared__ spread_space<ORDER, real> spaces[SPREAD_WARPS];
  await_inputs();
  const int lane = lane_index(), warp = warp_in_block();
  spread_space<ORDER, real> &space = spaces[warp];
  const int slot = min(((int)blockIdx.x * SPREAD_WARPS + warp) * slots_per_warp + lane, clusters.count * CLUSTER - 1),
            headroom = clusters.irregular ? HEADROOM_BITS : 0;
  const site<real> place = clusters.placed[slot];
  const real coefficient = coefficient_of(clusters, mesh, slot, place, blockIdx.y);
  const unsigned sources = __ballot_sync(WHOLE_WARP, coefficient != 0 && lane < slots_per_warp);
  const int3 size = mesh.size;
  const int atom = lanes_before(sources);
  int3 first = {};
  if (sources >> lane & 1) {
    real *weights = space.weights[atom];
    first = make_int3(store_weights<ORDER>(place.x << headroom, size.x, coefficient, weights),
                      store_weights<ORDER>(place.y << headroom, size.y, real(1), weights + ORDER),
                      store_weights<ORDER>(place.z << headroom, size.z, real(1), weights + 2 * ORDER));
  }
  real *grid = mesh.sources + blockIdx.y * points_of(mesh);

  /* Lanes whose tile would be too large, as at the end of a column, are halved until they are one cluster. */
  for (int from = 0, lanes = WARP; from < WARP;) {
    const unsigned atoms = sources & WHOLE_WARP >> (WARP - lanes) << from;
    if (!atoms) {
      from += lanes;
      continue;
    }
    const bool present = atoms >> lane & 1;
    const int leader = __ffs((int)atoms) - 1, begin = __popc(sources & ((1u << from) - 1));
    int3 within = first;
    tile_shape shape;
    span_axis<ORDER>(present, leader, size.x, 1, &within.x, &shape.origin.x, &shape.size.x);
    span_axis<ORDER>(present, leader, size.y, 1, &within.y, &shape.origin.y, &shape.size.y);
    span_axis<ORDER>(present, leader, size.z, 4, &within.z, &shape.origin.z, &shape.size.z);
    const bool fits = shape.size.x <= size.x && shape.size.y <= size.y && shape.size.z <= size.z &&
                      (int64_t)shape.size.x * shape.size.y * shape.size.z <= TILE_POINTS<real>;
    if (!fits && lanes > CLUSTER) {
      lanes /= 2;
      continue;
    }
    if (present) space.corner[atom] = (within.x * shape.size.y + within.y) * shape.size.z + within.z;
    __syncwarp();
    from += lanes;
    if (!fits) {
      spread_directly(&space, atoms, begin, first, grid, size);
      continue;
    }
    fill_tile(&space, shape.size, begin, begin + __popc(atoms));
    if (has_vector_atomics<real> && size.z % 4 == 0)
      empty_tile<4>(space.tile, shape, grid, size);
    else
      empty_tile<1>(space.tile, shape, grid, size);
  }
}

template <typename real>
void mdg_gpu_launch_spread(const mdg_gpu *gpu, const mesh_arrays<real> &mesh, cudaStream_t stream) {
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  const int order = gpu->system->nonbonded->mesh_order, slots_per_warp = mdg_gpu_waits_for_mesh(gpu) ? WARP / 2 : WARP;
  const auto kernel = order == 4 ? spread<real, 4> : order == 5 ? spread<real, 5> : spread<real, 6>;
  const dim3 blocks(mdg_gpu_blocks(clusters.count * CLUSTER, SPREAD_WARPS * slots_per_warp), mesh.grids);
  mdg_gpu_launch_early(gpu, kernel, mdg_gpu_mesh_shape(gpu, blocks, SPREAD_WARPS * WARP, stream), clusters, mesh,
                       slots_per_warp);
}

/* ---- Gather. An atom has a lane for each of its points along the last axis, so those read one stretch of memory. */

enum { BLOCK = 128 };

template <int ORDER, typename real>
MDG_INLINE real pick(const real (&values)[ORDER], int n) {
  real value = 0;
#pragma unroll
  for (int k = 0; k < ORDER; k++) value = k == n ? values[k] : value;
  return value;
}

template <int ORDER>
constexpr int LANES = ORDER <= 4 ? 4 : 8;

/* One lane's part of an atom's stencil. */
template <int ORDER, typename real>
struct stencil {
  spline<ORDER, real> x, y;
  int z;
  real z_weight, z_slope;
};

template <int ORDER, typename real>
MDG_INLINE stencil<ORDER, real> stencil_of(site<real> s, bool irregular, int3 size) {
  const int lane = (int)(threadIdx.x % LANES<ORDER>), headroom = irregular ? HEADROOM_BITS : 0;
  const spline<ORDER, real> z = spline_at<ORDER, real>(s.z << headroom, size.z);
  return {spline_at<ORDER, real>(s.x << headroom, size.x), spline_at<ORDER, real>(s.y << headroom, size.y),
          wrap(z.first + min(lane, ORDER - 1), size.z), pick(z.weight, lane), pick(z.slope, lane)};
}

template <typename real, int ORDER>
__global__ static void __launch_bounds__(BLOCK)
    gather(cluster_arrays<real> clusters, mesh_arrays<real> mesh, const mdg_gpu_geometry *geometry, vec4<real> *forces,
           atom_sums sums) {
  await_inputs();
  const int index = (int)(thread_index() / LANES<ORDER>), slot = min(index, clusters.count * CLUSTER - 1),
            grid = (int)blockIdx.y;
  const site<real> place = clusters.placed[slot];
  const real coefficient = coefficient_of(clusters, mesh, slot, place, mesh.grids - 1 - grid);
  vec4<real> sum = {}; /* the slopes along the three axes, and the value */
  if (coefficient != 0) {
    const stencil<ORDER, real> s = stencil_of<ORDER>(place, clusters.irregular, mesh.size);
    const real *line = mesh.potential + grid * points_of(mesh) + s.z;
#pragma unroll
    for (int i = 0; i < ORDER; i++) {
      const int row = wrap(s.x.first + i, mesh.size.x) * mesh.size.y;
      real value = 0, slope = 0;
#pragma unroll
      for (int j = 0; j < ORDER; j++) {
        const real point = line[(row + wrap(s.y.first + j, mesh.size.y)) * mesh.size.z];
        value += s.y.weight[j] * point, slope += s.y.slope[j] * point;
      }
      sum.x += s.x.slope[i] * value, sum.y += s.x.weight[i] * slope, sum.w += s.x.weight[i] * value;
    }
    sum = {sum.x * s.z_weight, sum.y * s.z_weight, sum.w * s.z_slope, sum.w * s.z_weight};
  }
#pragma unroll
  for (int distance = 1; distance < LANES<ORDER>; distance *= 2)
    sum = {sum.x + __shfl_xor_sync(WHOLE_WARP, sum.x, distance), sum.y + __shfl_xor_sync(WHOLE_WARP, sum.y, distance),
           sum.z + __shfl_xor_sync(WHOLE_WARP, sum.z, distance), sum.w + __shfl_xor_sync(WHOLE_WARP, sum.w, distance)};
  if (coefficient == 0 || threadIdx.x % LANES<ORDER>) return;

  if (forces) {
    const triangle<real> &r = metric_in(geometry, real()).to_fixed;
    const real scale = -coefficient * fixed_unit<real>;
    const vec3<real> f = {scale * mesh.size.x * sum.x, scale * mesh.size.y * sum.y, scale * mesh.size.z * sum.z};
    atomic_add(&forces[slot], vec3<real>{r.xx * f.x, r.yx * f.x + r.yy * f.y, r.zx * f.x + r.zy * f.y + r.zz * f.z});
  }
  if (!sums.values) return;
  double *values = sums.values + (int64_t)sums.stride * clusters.home[slot].kind;
  atomicAdd(&values[sums.place[0]], 0.5 * coefficient * sum.w);
  if (sums.place[1] != sums.place[0]) atomicAdd(&values[sums.place[1]], 0.5 * coefficient * sum.w);
}

template <typename real>
void mdg_gpu_launch_gather(const mdg_gpu *gpu, const mesh_arrays<real> &mesh, vec4<real> *forces, atom_sums sums,
                           cudaStream_t stream) {
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  const int order = gpu->system->nonbonded->mesh_order, lanes = order == 4 ? LANES<4> : LANES<MAX_ORDER>;
  const auto kernel = order == 4 ? gather<real, 4> : order == 5 ? gather<real, 5> : gather<real, 6>;
  const dim3 blocks(mdg_gpu_blocks((int64_t)clusters.count * CLUSTER * lanes, BLOCK), mesh.grids);
  kernel<<<blocks, BLOCK, 0, stream>>>(clusters, mesh, molecules_of<real>(gpu).geometry, forces, sums);
}

template void mdg_gpu_launch_spread(const mdg_gpu *, const mesh_arrays<float> &, cudaStream_t);
template void mdg_gpu_launch_spread(const mdg_gpu *, const mesh_arrays<double> &, cudaStream_t);
template void mdg_gpu_launch_gather(const mdg_gpu *, const mesh_arrays<float> &, vec4<float> *, atom_sums,
                                    cudaStream_t);
template void mdg_gpu_launch_gather(const mdg_gpu *, const mesh_arrays<double> &, vec4<double> *, atom_sums,
                                    cudaStream_t);
