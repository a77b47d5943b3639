/* The search: a warp for each cluster, and a lane for each candidate. It shares a kernel with the pruning, because both
 * are idle on most steps.
 *
 * Each pair is listed once: a cluster looks at the columns that come after its own, counting rows and then places in a
 * row without wrapping, and in its own column at itself and upwards. It lists all its own atoms, so those pairs are
 * there twice, and each atom is excluded from itself.
 *
 * The core is in three parts, so that most of the pair kernel's rounds can leave work out: the partners that may be
 * excluded from an atom, those with Lennard-Jones terms, and those without. */
#include "gpu/lists/cluster_prune.cuh"

enum { BLOCK = 128, WARPS = BLOCK / WARP, BLOCKS_PER_PROCESSOR = 5, FILTER_WORDS = 256 };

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
  const int lane = lane_index();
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
  int first_image_z, last_image_z;
  float radius, inverse_height;
  float length_x, length_y; /* of the edges; 0 in a tilted box, where the gap to a column is not used */
};

MDG_INLINE surroundings survey(const cluster_shape &shape, const mdg_gpu_geometry *geometry, int3 bins) {
  const vec3<float> centre = {(float)shape.centre[0], (float)shape.centre[1], (float)shape.centre[2]};
  const vec3<float> half = {shape.half[0] + 4096.0f, shape.half[1] + 4096.0f, shape.half[2] + 4096.0f};
  const triangle<float> edges = times(geometry->single.to_length, 0x1p32f);
  const bool upright = edges.yx == 0 && edges.zx == 0 && edges.zy == 0;
  surroundings s = {0x1p-32f * (centre - half), 0x1p-32f * (centre + half), cell_of(centre_in<float>(shape, 0), bins)};
  s.radius = 1.0001f * geometry->radius[OUTER];
  const vec3<float> inverse_width = inverse_widths(geometry), reach = s.radius * inverse_width;
  s.first_x = (int)floorf((s.low.x - reach.x) * bins.x);
  s.width = (int)floorf((s.high.x + reach.x) * bins.x) - s.first_x + 1;
  s.columns = s.width * ((int)floorf((s.high.y + reach.y) * bins.y) - s.home.y + 1);
  s.first_image_z = s.low.z - reach.z < 0 ? -1 : 0, s.last_image_z = s.high.z + reach.z >= 1 ? 1 : 0;
  s.inverse_height = inverse_width.z;
  s.length_x = upright ? edges.xx : 0, s.length_y = upright ? edges.yy : 0;
  return s;
}

struct run {
  int begin, end; /* clusters */
  uint32_t image;
};

/* The clusters of column n of the rectangle, in one image along the third edge, that may be in range. */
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
  const int first = clusters.column_first[grid.first_column + column];
  const int begin = first + slots_below(clusters, grid, column, low, 0) / CLUSTER,
            end = first + (slots_below(clusters, grid, column, high, 1) + CLUSTER - 1) / CLUSTER;
  return {own && image_z == 0 ? cluster : begin, end, (uint32_t)((image_x & 3) | image_y << 2 | (image_z & 3) << 4)};
}

/* The sum over this lane and those before it. */
MDG_INLINE int running_sum(int value) {
#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    const int before = __shfl_up_sync(WHOLE_WARP, value, distance);
    if (lane_index() >= distance) value += before;
  }
  return value;
}

enum { IMAGE_CODE_BITS = 3 * HEADROOM_BITS };

/* Cluster n of the lanes' runs laid end to end, with its image below it. `through` is the running sum of their lengths.
 */
MDG_INLINE uint32_t candidate_at(const run &mine, int through, int n) {
  int lane = 0;
#pragma unroll
  for (int step = WARP / 2; step > 0; step /= 2)
    if (__shfl_sync(WHOLE_WARP, through, lane + step - 1) <= n) lane += step;
  const int cluster = __shfl_sync(WHOLE_WARP, mine.end - through, lane) + n;
  return (uint32_t)cluster << IMAGE_CODE_BITS | __shfl_sync(WHOLE_WARP, mine.image, lane);
}

/* Until the search has ended, an entry of the outer list has one of these in place of its exclusions. */
enum partner_class { CORE_WITH_LJ, CORE_WITHOUT_LJ, SHELL };

template <bool IRREGULAR>
struct search_state {
  metric<float> space;
  site<float> centre;
  sieve near;
  float core2; /* the square of the core's radius */
  const uint32_t *filter;
  list_row<IRREGULAR> inner, outer;
  int marked, others; /* the lengths of those two */
  int with_lj;        /* the entries of that class which this lane found */
};

/* Sifts the atoms of up to 32 clusters, of which each lane brings one. A round takes four. */
template <bool IRREGULAR, typename real>
MDG_INLINE void sift(const cluster_arrays<real> &clusters, uint32_t candidate, int count, search_state<IRREGULAR> *s) {
  enum { PER_ROUND = WARP / CLUSTER };
  const int lane = lane_index(), place = lane % CLUSTER;
  const int lj_count = clusters.shapes[candidate >> IMAGE_CODE_BITS].lj_count, last = clusters.capacity - 1;
  for (int first = 0; first < count; first += AT_ONCE * PER_ROUND) {
    uint32_t code[AT_ONCE], slot[AT_ONCE];
    site<float> other[AT_ONCE];
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++) {
      code[r] = __shfl_sync(WHOLE_WARP, candidate, first + r * PER_ROUND + lane / CLUSTER);
      slot[r] = (code[r] >> IMAGE_CODE_BITS) * CLUSTER + place;
      other[r] = coarsened(clusters.home[slot[r]], HEADROOM_BITS);
    }
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++) {
      if (first + r * PER_ROUND >= count) break;
      const int n = first + r * PER_ROUND + lane / CLUSTER;
      const uint32_t image = code[r] & ((1 << IMAGE_CODE_BITS) - 1);
      const float r2 = nearest_square(s->near, separation(s->space, s->centre, shifted(other[r], image)));
      const bool has_lj = place < __shfl_sync(WHOLE_WARP, lj_count, n);
      const bool keep = (r2 < s->near.limit) & (n < count) & (other[r].kind >= 0);
      const bool marked = keep & is_marked(s->filter, slot[r]), plain = keep & !marked, in_core = r2 < s->core2;
      const uint32_t kind = !in_core ? SHELL << SLOT_BITS
                            : has_lj ? CORE_WITH_LJ << SLOT_BITS
                                     : CORE_WITHOUT_LJ << SLOT_BITS;
      if (plain & in_core & has_lj) s->with_lj++;
      s->others = append(s->outer, s->others, plain, kind | slot[r], image, last);
      if (__any_sync(WHOLE_WARP, marked)) s->marked = append(s->inner, s->marked, marked, slot[r], image, last);
    }
  }
}

/* Moves the core's entries from the outer list to their parts of the inner one, and closes up the shell's. */
template <bool IRREGULAR>
MDG_INLINE list_lengths part_list(const search_state<IRREGULAR> &s) {
  const int lane = lane_index();
  int with_lj = s.marked, without_lj = s.marked + warp_sum(s.with_lj), shell = 0;
  for (int first = 0; first < s.others; first += AT_ONCE * WARP) {
    uint32_t entry[AT_ONCE], image[AT_ONCE];
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++) {
      const int n = first + r * WARP + lane;
      entry[r] = n < s.others ? s.outer.entries[n] : UINT32_MAX;
      image[r] = IRREGULAR && n < s.others ? s.outer.images[n] : 0;
    }
    __syncwarp();
#pragma unroll
    for (int r = 0; r < AT_ONCE; r++) {
      const uint32_t kind = entry[r] >> SLOT_BITS, slot = entry[r] & SLOT_MASK;
      with_lj = append(s.inner, with_lj, kind == CORE_WITH_LJ, slot, image[r]);
      without_lj = append(s.inner, without_lj, kind == CORE_WITHOUT_LJ, slot, image[r]);
      shell = append(s.outer, shell, kind == SHELL, slot, image[r]);
    }
  }
  return {without_lj, shell};
}

/* A warp's shared memory. */
struct warp_space {
  vec4<float> sieve[CLUSTER];
  uint32_t filter[FILTER_WORDS];
  layer_space layers;
};

/* Always works with explicit images, so that a column that is met twice is two different places.
 * Halts the steps, and leaves an empty list, if there is too little room. */
template <bool IRREGULAR, typename real>
MDG_INLINE list_lengths search(const molecule_arrays<real> &atoms, const cluster_arrays<real> &clusters,
                               const exclusion_arrays &exclusions, float cutoff, int cluster,
                               const cluster_shape &shape, warp_space *space) {
  const int lane = lane_index();
  const site<float> own = coarsened(clusters.home[cluster * CLUSTER + lane % CLUSTER], HEADROOM_BITS);
  search_state<IRREGULAR> s = {slot_metric<float>(atoms.geometry, true), centre_in<float>(shape, HEADROOM_BITS)};
  s.near = make_sieve(separation(s.space, s.centre, own), atoms.geometry->radius[OUTER], space->sieve);
  s.core2 = cutoff * cutoff, s.filter = space->filter;
  s.inner = row_of<IRREGULAR>(clusters, INNER, cluster), s.outer = row_of<IRREGULAR>(clusters, OUTER, cluster);
  const column_grid &grid = clusters.layout.grid[shape.lj_count > 0];
  const surroundings round = survey(shape, atoms.geometry, grid.bins);
  fill_filter(space->filter, exclusions, cluster, own.kind);
  for (int image_z = round.first_image_z; image_z <= round.last_image_z; image_z++) {
    for (int column = lane; column - lane < round.columns; column += WARP) {
      const run mine = find_run(clusters, grid, round, cluster, column, image_z);
      const int through = running_sum(max(mine.end - mine.begin, 0)),
                total = __shfl_sync(WHOLE_WARP, through, WARP - 1);
      for (int first = 0; first < total; first += WARP)
        sift(clusters, candidate_at(mine, through, min(first + lane, total - 1)), min(total - first, (int)WARP), &s);
    }
  }
  if (s.marked + s.others > clusters.capacity) {
    if (lane == 0) atomicMax(&atoms.control->longest_list, s.marked + s.others), atoms.control->halted = 1;
    return {0, 0};
  }
  __syncwarp();
  for (int n = lane; n < s.marked; n += WARP) {
    const int slot = (int)s.inner.entries[n];
    s.inner.entries[n] = exclusion_mask(exclusions, cluster, slot, (int)clusters.home[slot].kind) << SLOT_BITS | slot;
  }
  return part_list(s);
}

template <typename real, bool IRREGULAR>
__global__ static void __launch_bounds__(BLOCK, BLOCKS_PER_PROCESSOR)
    renew_lists(molecule_arrays<real> atoms, const __grid_constant__ cluster_arrays<real> clusters,
                exclusion_arrays exclusions, float cutoff, list_work work) {
  __shared__ warp_space spaces[WARPS];
  await_inputs();
  const bool searching = work == WHAT_IS_DUE ? atoms.control->search_due : work == SEARCH_ONLY;
  const bool pruning = work == WHAT_IS_DUE ? atoms.control->prune_due : work == PRUNE_ONLY;
  if (!searching && !pruning) {
    choose_layers(atoms, clusters, cutoff);
    return;
  }
  const int warp = warp_in_block();
  warp_space *space = &spaces[warp];
  for (int cluster = (int)blockIdx.x * WARPS + warp; cluster < clusters.count; cluster += (int)gridDim.x * WARPS) {
    const cluster_shape shape = clusters.shapes[cluster];
    list_lengths lengths = {};
    if (!searching) lengths = {clusters.core_lengths[cluster], clusters.list[OUTER].lengths[cluster]};
    if (searching && shape.lj_count >= 0)
      lengths = search<IRREGULAR>(atoms, clusters, exclusions, cutoff, cluster, shape, space);
    if (searching && lane_index() == 0)
      clusters.core_lengths[cluster] = lengths.core, clusters.list[OUTER].lengths[cluster] = lengths.shell;
    __syncwarp();
    if (pruning)
      prune<IRREGULAR>(clusters, atoms.geometry, cutoff, cluster, shape, lengths, space->sieve, &space->layers);
  }
}

template <typename real>
static void launch(const mdg_gpu *gpu, list_work work, cudaStream_t stream) {
  const mdg_gpu_clusters *c = gpu->molecular->clusters;
  const exclusion_arrays exclusions = {(const int64_t *)c->exclusion_first.data, (const int *)c->exclusions.data,
                                       (const int *)gpu->molecular->slot_of.data};
  /* The grid is capped because most launches have little to do, and then each block is pure cost. */
  const unsigned blocks = min(mdg_gpu_blocks(c->count, WARPS), (unsigned)gpu->processor_count * BLOCKS_PER_PROCESSOR);
  const auto kernel = c->irregular ? renew_lists<real, true> : renew_lists<real, false>;
  mdg_gpu_launch_early(gpu, kernel, mdg_gpu_pair_shape(gpu, blocks, BLOCK, stream), molecules_of<real>(gpu),
                       clusters_of<real>(gpu), exclusions, (float)gpu->system->cutoff, work);
}

void mdg_gpu_launch_cluster_search(const mdg_gpu *gpu, list_work work, cudaStream_t stream) {
  MDG_IN_PRECISION(gpu, launch, gpu, work, stream);
}
