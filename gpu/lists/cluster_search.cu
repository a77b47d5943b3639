/* The search and the pruning: a warp for each cluster, and a lane for each candidate. Both only sift, so both work in
 * FP32 about the cluster's centre, with a margin for the rounding. They share a kernel because it is idle on most
 * steps.
 *
 * Each pair is listed once: a cluster looks at the columns that come after its own, counting rows and then places in a
 * row without wrapping, and in its own column at itself and upwards. It lists all its own atoms, so those pairs are
 * there twice, and each atom is excluded from itself. */
#include "gpu/lists/cluster.cuh"

enum { BLOCK = 128, WARPS = BLOCK / WARP, BLOCKS_PER_PROCESSOR = 20, FILTER_WORDS = 256 };

/* |x - x_k|^2 < R^2 as |x|^2 - 2 x.x_k + |x_k|^2 < R^2, which is three multiply-adds for each of the cluster's atoms.
 */
struct sieve {
  vec3<float> twice_minus[CLUSTER];
  float square[CLUSTER];
  float limit;
};

/* Lane k brings atom k, about the centre. */
MDG_INLINE sieve make_sieve(vec3<float> own, float radius) {
  sieve s;
  float largest = 0;
#pragma unroll
  for (int k = 0; k < CLUSTER; k++) {
    const vec3<float> x = {__shfl_sync(WHOLE_WARP, own.x, k), __shfl_sync(WHOLE_WARP, own.y, k),
                           __shfl_sync(WHOLE_WARP, own.z, k)};
    s.twice_minus[k] = -2.0f * x;
    s.square[k] = dot(x, x);
    largest = fmaxf(largest, s.square[k]);
  }
  s.limit = radius * radius + 2e-5f * (radius * radius + largest);
  return s;
}

MDG_INLINE bool passes(const sieve &s, vec3<float> x) {
  float nearest = INFINITY;
#pragma unroll
  for (int k = 0; k < CLUSTER; k++)
    nearest = fminf(nearest, fmaf(x.x, s.twice_minus[k].x,
                                  fmaf(x.y, s.twice_minus[k].y, fmaf(x.z, s.twice_minus[k].z, s.square[k]))));
  return nearest + dot(x, x) < s.limit;
}

/* The top 32 bits of each coordinate, less `drop` more. */
template <typename real>
MDG_INLINE site<float> coarsened(site<real> s, int drop) {
  return {coarse(s.x) >> drop, coarse(s.y) >> drop, coarse(s.z) >> drop, (int)s.kind};
}
MDG_INLINE site<float> centre_of(const cluster_shape &shape, int drop) {
  return {shape.centre[0] >> drop, shape.centre[1] >> drop, shape.centre[2] >> drop};
}

/* Appends the entries of the lanes that keep theirs, and counts on where the list is full. */
MDG_INLINE int append(const cluster_list &list, int64_t start, int capacity, int length, bool keep, uint32_t entry,
                      uint32_t image) {
  const unsigned kept = __ballot_sync(WHOLE_WARP, keep);
  const int place = length + __popc(kept & ((1u << threadIdx.x % WARP) - 1));
  if (keep && place < capacity) {
    list.entries[start + place] = entry;
    if (list.images) list.images[start + place] = (uint8_t)image;
  }
  return length + __popc(kept);
}

struct exclusion_arrays {
  const int64_t *first;
  const int *atom, *slot_of;
};

/* Few candidates are excluded, so only those whose slots are marked in this hash have their exclusions read. */
MDG_INLINE void mark(uint32_t *filter, int slot) { atomicOr(&filter[slot / 32 % FILTER_WORDS], 1u << slot % 32); }
MDG_INLINE bool is_marked(const uint32_t *filter, unsigned slot) {
  return filter[slot / 32 % FILTER_WORDS] >> slot % 32 & 1;
}

/* Lane l brings atom l % 8 of the cluster. */
MDG_INLINE void fill_filter(uint32_t *filter, const exclusion_arrays &exclusions, int cluster, int atom) {
  const int lane = threadIdx.x % WARP;
  __syncwarp();
  for (int word = lane; word < FILTER_WORDS; word += WARP) filter[word] = 0;
  __syncwarp();
  if (atom >= 0) {
    mark(filter, cluster * CLUSTER + lane % CLUSTER);
    for (int64_t e = exclusions.first[atom] + lane / CLUSTER; e < exclusions.first[atom + 1]; e += WARP / CLUSTER)
      mark(filter, exclusions.slot_of[exclusions.atom[e]]);
  }
  __syncwarp();
}

MDG_INLINE uint32_t exclusion_mask(const exclusion_arrays &exclusions, int cluster, int slot, int atom) {
  uint32_t mask = slot / CLUSTER == cluster ? 1u << slot % CLUSTER : 0;
  const int64_t end = exclusions.first[atom + 1];
#pragma unroll 4
  for (int64_t e = exclusions.first[atom]; e < end; e++) {
    const int other = exclusions.slot_of[exclusions.atom[e]];
    if (other / CLUSTER == cluster) mask |= 1u << other % CLUSTER;
  }
  return mask;
}

/* The part of the grid round one cluster, in fractions of the box. */
struct surroundings {
  vec3<float> low, high;
  int3 home;
  int first_x, width, columns; /* the rectangle of columns to look at starts at (first_x, home.y) */
  float radius, inverse_height;
  float length_x, length_y; /* of the edges; 0 in a tilted box, where the gap to a column is not used */
};

MDG_INLINE surroundings survey(const cluster_shape &shape, const mdg_gpu_geometry *geometry, int3 bins) {
  const vec3<float> centre = {(float)shape.centre[0], (float)shape.centre[1], (float)shape.centre[2]};
  const vec3<float> half = {shape.half[0] + 4096.0f, shape.half[1] + 4096.0f, shape.half[2] + 4096.0f};
  const triangle<float> edges = times(geometry->single.to_length, 0x1p32f);
  const bool upright = edges.yx == 0 && edges.zx == 0 && edges.zy == 0;
  surroundings s = {0x1p-32f * (centre - half), 0x1p-32f * (centre + half), cell_of(centre_of(shape, 0), bins)};
  s.radius = 1.0001f * geometry->radius[OUTER];
  const vec3<float> inverse_width = inverse_widths(geometry), reach = s.radius * inverse_width;
  s.first_x = (int)floorf((s.low.x - reach.x) * bins.x);
  s.width = (int)floorf((s.high.x + reach.x) * bins.x) - s.first_x + 1;
  s.columns = s.width * ((int)floorf((s.high.y + reach.y) * bins.y) - s.home.y + 1);
  s.inverse_height = inverse_width.z;
  s.length_x = upright ? edges.xx : 0, s.length_y = upright ? edges.yy : 0;
  return s;
}

struct run {
  int begin, end;
  uint32_t image;
};

/* The slots of column n of the rectangle, in one image along the third edge, that may be in range. */
template <typename real>
MDG_INLINE run find_run(const cluster_arrays<real> &clusters, const column_grid &grid, const surroundings &s,
                        int cluster, int n, int image_z) {
  const int3 bins = grid.bins;
  const int x = s.first_x + n % s.width, y = s.home.y + n / s.width;
  const bool own = x == s.home.x && y == s.home.y;
  if (n >= s.columns || (y == s.home.y && x < s.home.x) || (own && image_z < 0)) return {};
  const float gap_x = s.length_x * fmaxf(fmaxf((float)x / bins.x - s.high.x, s.low.x - (float)(x + 1) / bins.x), 0);
  const float gap_y = s.length_y * fmaxf((float)y / bins.y - s.high.y, 0);
  const float rise2 = s.radius * s.radius - gap_x * gap_x - gap_y * gap_y;
  if (rise2 <= 0) return {};
  const float rise = sqrtf(rise2) * s.inverse_height;
  const int low = max((int)floorf((s.low.z - rise - image_z) * bins.z), 0),
            high = min((int)floorf((s.high.z + rise - image_z) * bins.z), bins.z - 1);
  if (low > high) return {};

  const int image_x = x < 0 ? -1 : x >= bins.x, image_y = y >= bins.y;
  const int column = (y - image_y * bins.y) * bins.x + x - image_x * bins.x;
  const int *below = clusters.bin_first + grid.first_bin + column * bins.z;
  const int first = clusters.column_first[grid.first_column + column];
  const int begin = first + (below[low] - below[0]) / CLUSTER,
            end = first + (below[high + 1] - below[0] + CLUSTER - 1) / CLUSTER;
  return {CLUSTER * (own && image_z == 0 ? cluster : begin), CLUSTER * end,
          (uint32_t)((image_x & 3) | image_y << 2 | (image_z & 3) << 4)};
}

/* Always works with explicit images, so that a column that is met twice is two different places. */
template <typename real>
MDG_INLINE int search(const cluster_arrays<real> &clusters, const mdg_gpu_geometry *geometry,
                      const exclusion_arrays &exclusions, int cluster, const cluster_shape &shape, uint32_t *filter) {
  const int lane = threadIdx.x % WARP;
  const metric<float> space = slot_metric<float>(geometry, true);
  const site<float> centre = centre_of(shape, HEADROOM_BITS),
                    own = coarsened(clusters.home[cluster * CLUSTER + lane % CLUSTER], HEADROOM_BITS);
  const sieve near = make_sieve(separation(space, centre, own), geometry->radius[OUTER]);
  const column_grid &grid = clusters.layout.grid[shape.lj_count > 0];
  const surroundings round = survey(shape, geometry, grid.bins);
  fill_filter(filter, exclusions, cluster, own.kind);
  int length = 0;
  for (int task = 0; task < 3 * ((round.columns + WARP - 1) / WARP); task++) {
    const run mine = find_run(clusters, grid, round, cluster, task / 3 * WARP + lane, task % 3 - 1);
    for (unsigned runs = __ballot_sync(WHOLE_WARP, mine.begin < mine.end); runs; runs &= runs - 1) {
      const int from = __ffs(runs) - 1, begin = __shfl_sync(WHOLE_WARP, mine.begin, from),
                end = __shfl_sync(WHOLE_WARP, mine.end, from);
      const uint32_t image = __shfl_sync(WHOLE_WARP, mine.image, from);
      for (int slot = begin + lane; slot - lane < end; slot += WARP) {
        const site<float> other = coarsened(clusters.home[min(slot, end - 1)], HEADROOM_BITS);
        const bool keep =
            passes(near, separation(space, centre, shifted(other, image))) && slot < end && other.kind >= 0;
        const uint32_t mask =
            keep && is_marked(filter, slot) ? exclusion_mask(exclusions, cluster, slot, other.kind) : 0;
        length = append(clusters.list[OUTER], (int64_t)cluster * clusters.capacity, clusters.capacity, length, keep,
                        mask << SLOT_BITS | slot, image);
      }
    }
  }
  return length;
}

template <typename real>
MDG_INLINE int prune(const cluster_arrays<real> &clusters, const mdg_gpu_geometry *geometry, int cluster,
                     const cluster_shape &shape, int outer_length) {
  enum { AT_ONCE = 4 }; /* rounds whose loads are in flight together */
  const int lane = threadIdx.x % WARP;
  const int64_t start = (int64_t)cluster * clusters.capacity;
  const cluster_list &outer = clusters.list[OUTER];
  const metric<float> space = slot_metric<float>(geometry, clusters.irregular);
  const site<float> centre = centre_of(shape, clusters.irregular ? HEADROOM_BITS : 0);
  const site<real> own = clusters.placed[cluster * CLUSTER + lane % CLUSTER];
  if (lane < CLUSTER) clusters.pruned_at[cluster * CLUSTER + lane] = own;
  const sieve near = make_sieve(separation(space, centre, coarsened(own, 0)), geometry->radius[INNER]);
  int length = 0;
  for (int first = 0; first < outer_length; first += AT_ONCE * WARP) {
    uint32_t entry[AT_ONCE];
    site<float> other[AT_ONCE];
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++)
      entry[r] = __ldcs(&outer.entries[start + min(first + r * WARP + lane, outer_length - 1)]);
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++) other[r] = coarsened(clusters.placed[entry[r] & SLOT_MASK], 0);
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++) {
      const int n = first + r * WARP + lane;
      if (n - lane >= outer_length) break;
      uint32_t image = 0;
      if (outer.images) image = outer.images[start + min(n, outer_length - 1)], other[r] = shifted(other[r], image);
      const bool keep = passes(near, separation(space, centre, other[r])) && n < outer_length;
      length = append(clusters.list[INNER], start, clusters.capacity, length, keep, entry[r], image);
    }
  }
  return length;
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK, 5)
    renew_lists(molecule_arrays<real> atoms, const __grid_constant__ cluster_arrays<real> clusters,
                exclusion_arrays exclusions, list_work work) {
  __shared__ uint32_t filters[WARPS][FILTER_WORDS];
  const bool searching = work == WHAT_IS_DUE ? atoms.control->search_due : work == SEARCH_ONLY;
  const bool pruning = work == WHAT_IS_DUE ? atoms.control->prune_due : work == PRUNE_ONLY;
  if (!searching && !pruning) return;
  const bool leader = threadIdx.x % WARP == 0;
  for (int cluster = (int)(thread_index() / WARP); cluster < clusters.count; cluster += (int)(thread_count() / WARP)) {
    const cluster_shape shape = clusters.shapes[cluster];
    int length = 0;
    if (shape.lj_count >= 0)
      length = searching ? search(clusters, atoms.geometry, exclusions, cluster, shape, filters[threadIdx.x / WARP])
                         : clusters.list[OUTER].lengths[cluster];
    if (length > clusters.capacity) {
      if (leader) atomicMax(&atoms.control->longest_list, length), atoms.control->halted = 1;
      length = 0;
    }
    if (searching && leader) clusters.list[OUTER].lengths[cluster] = length;
    if (!pruning) continue;
    __syncwarp();
    if (length > 0) length = prune(clusters, atoms.geometry, cluster, shape, length);
    if (leader) clusters.list[INNER].lengths[cluster] = length;
  }
}

template <typename real>
static void launch(const mdg_gpu *gpu, list_work work) {
  const mdg_gpu_clusters *c = gpu->molecular->clusters;
  const exclusion_arrays exclusions = {(const int64_t *)c->exclusion_first.data, (const int *)c->exclusions.data,
                                       (const int *)gpu->molecular->slot_of.data};
  /* The grid is capped because most launches return at once, and then each block is pure cost. */
  const int blocks = min((int)mdg_gpu_blocks(c->count, WARPS), gpu->processor_count * BLOCKS_PER_PROCESSOR);
  renew_lists<<<blocks, BLOCK, 0, gpu->stream>>>(molecules_of<real>(gpu), clusters_of<real>(gpu), exclusions, work);
}

void mdg_gpu_launch_cluster_search(const mdg_gpu *gpu, list_work work) { MDG_IN_PRECISION(gpu, launch, gpu, work); }
