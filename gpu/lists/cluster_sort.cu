/* Makes the clusters, in one cooperative kernel that returns at once on most steps: a counting sort by column and
 * height, with each column padded to whole clusters at its top and below each gap. It is the first kernel of a step, so
 * it also settles what the others do. */
#include "gpu/lists/cluster.cuh"
#include "gpu/lists/scan.cuh"
#include "gpu/plugin.cuh"

enum { BLOCK = 512, BLOCKS_PER_PROCESSOR = 2 };

template <typename real>
struct sort_scratch {
  int *bin_count; /* zero between sorts */
  int *column_count, *block_sum, *rank, *member;
  int *unordered; /* the atom in each slot, or -1, before a cluster's Lennard-Jones atoms are put first */
  const lj_atom<real> *lj_of_atom;
  const bool *has_lj;
  float cutoff;
  slot_labels labels;
};

struct atom_cell {
  column_grid grid;
  int column, level; /* in that grid, and in that column */
  int bin;           /* among all */
};

template <typename real>
MDG_INLINE atom_cell locate(const column_layout &layout, const sort_scratch<real> &sort, int atom, site<real> s) {
  const column_grid grid = layout.apart && sort.has_lj[atom] ? layout.grid[1] : layout.grid[0];
  const int3 cell = cell_of(s, grid.bins);
  const int column = cell.y * grid.bins.x + cell.x;
  return {grid, column, cell.z, grid.first_bin + column * grid.bins.z + cell.z};
}

/* One thread goes up a column, and closes each cluster that would reach a third storey. Returns the clusters. */
MDG_INLINE int cut_column(const column_layout &layout, const int *bin_first, int column, int *padding) {
  const column_grid grid = column >= layout.grid[1].first_column ? layout.grid[1] : layout.grid[0];
  const int *below = bin_first + grid.first_bin + (column - grid.first_column) * grid.bins.z;
  int slots = 0, empty = 0, open_since = 0;
  for (int storey = 0; storey < layout.storeys; storey++) {
    const int atoms = below[(storey + 1) * grid.bins_per_storey] - below[storey * grid.bins_per_storey];
    const int left = -slots & (CLUSTER - 1); /* in the open cluster */
    const bool cut = atoms > 0 && open_since < storey - 1;
    if (cut) slots += left, empty += left;
    if (cut || atoms > left) open_since = storey;
    slots += atoms;
    padding[column * layout.storeys + storey] = empty;
  }
  return (slots + CLUSTER - 1) / CLUSTER;
}

/* Within a bin atoms go by height, and then by number, so the result does not depend on the order of the atomics. */
template <typename real>
MDG_INLINE void find_slots(const molecule_arrays<real> &atoms, const cluster_arrays<real> &clusters,
                           const sort_scratch<real> &sort) {
  for (int atom = (int)thread_index(); atom < atoms.count; atom += (int)thread_count()) {
    const site<real> s = atoms.position[atom];
    const atom_cell cell = locate(clusters.layout, sort, atom, s);
    const int begin = clusters.bin_first[cell.bin], end = clusters.bin_first[cell.bin + 1];
    int slot = clusters.column_first[cell.grid.first_column + cell.column] * CLUSTER +
               slots_below(clusters, cell.grid, cell.column, cell.level, 0);
    for (int m = begin; m < end; m++) {
      const int other = sort.member[m];
      const fixed<real> z = atoms.position[other].z;
      slot += z < s.z || (z == s.z && other < atom);
    }
    sort.unordered[slot] = atom;
  }
}

/* The middle and half the extent of a coordinate over eight lanes. */
MDG_INLINE void bound(uint32_t coordinate, uint32_t *centre, uint32_t *spread) {
  uint32_t low = coordinate, high = coordinate;
  for (int distance = 1; distance < CLUSTER; distance *= 2) {
    low = min(low, __shfl_xor_sync(WHOLE_WARP, low, distance));
    high = max(high, __shfl_xor_sync(WHOLE_WARP, high, distance));
  }
  *spread = (high - low + 1ull) / 2;
  *centre = high - *spread;
}

/* Whether nearest images serve the cluster, and FP32 coordinates about its centre are fine enough. */
MDG_INLINE bool is_regular(const cluster_shape &shape, const mdg_gpu_geometry *geometry) {
  const vec3<float> extent = {(float)shape.half[0], (float)shape.half[1], (float)shape.half[2]};
  const float radius = geometry->radius[OUTER];
  const vec3<float> reach = 0x1p-32f * extent + radius * inverse_widths(geometry),
                    corner = extent * geometry->single.to_length;
  return fmaxf(fmaxf(reach.x, reach.y), reach.z) < 0.499f && dot(corner, corner) < radius * radius;
}

/* Eight lanes fill each cluster. */
template <typename real>
MDG_INLINE void fill_clusters(const molecule_arrays<real> &atoms, const cluster_arrays<real> &clusters,
                              const sort_scratch<real> &sort) {
  const int slots = clusters.count * CLUSTER, lane = lane_index(), place = lane % CLUSTER;
  for (int n = (int)thread_index(); n - lane < slots; n += (int)thread_count()) {
    const int atom = n < slots ? sort.unordered[n] : -1, first = __shfl_sync(WHOLE_WARP, atom, 0, CLUSTER);
    const int shown = atom >= 0 ? atom : max(first, 0);
    const bool has_lj = atom >= 0 && sort.has_lj[atom];
    const unsigned with_lj = __ballot_sync(WHOLE_WARP, has_lj) >> (lane - place) & 0xff, below = (1u << place) - 1;
    const site<real> now = atoms.position[shown], home = {now.x, now.y, now.z, atom >= 0 ? atom : ~shown};
    cluster_shape shape = {{}, first >= 0 ? __popc(with_lj) : -1};
    bound(coarse(now.x), &shape.centre[0], &shape.half[0]);
    bound(coarse(now.y), &shape.centre[1], &shape.half[1]);
    bound(coarse(now.z), &shape.centre[2], &shape.half[2]);
    if (n >= slots) continue;

    const int slot = n - place + (has_lj ? __popc(with_lj & below) : __popc(with_lj) + __popc(~with_lj & below));
    clusters.home[slot] = home;
    clusters.placed[slot] = placement(home, now, clusters.irregular);
    clusters.lj[slot] = atom >= 0 ? sort.lj_of_atom[atom] : lj_atom<real>{};
    if (atom >= 0) atoms.slot_of[atom] = slot;
    label_slot(sort.labels, slot, atom);
    if (place > 0) continue;
    clusters.shapes[n / CLUSTER] = shape;
    if (!clusters.irregular && !is_regular(shape, atoms.geometry)) atoms.control->irregular = atoms.control->halted = 1;
  }
}

/* Whether a barostat has shrunk the box so far that the lists need more images than they have. */
MDG_INLINE bool is_outgrown(const mdg_gpu_geometry *geometry) {
  const vec3<float> inverse_width = inverse_widths(geometry);
  return !(geometry->radius[OUTER] * fmaxf(fmaxf(inverse_width.x, inverse_width.y), inverse_width.z) < 0.99f);
}

/* For one thread: makes the search and the pruning due, or not, and gives the lists that they renew their skins back.
 */
MDG_INLINE void schedule(mdg_gpu_control *control, mdg_gpu_geometry *geometry, float cutoff, bool search, bool prune) {
  control->search_due = search, control->prune_due = prune;
  if (search)
    control->stale = 0, control->list_builds++, geometry->allowed[OUTER] = (geometry->radius[OUTER] - cutoff) / 2;
  if (prune)
    control->prune_stale = control->furthest = 0, control->prunes++,
    geometry->allowed[INNER] = (geometry->radius[INNER] - cutoff) / 2;
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    make_clusters(molecule_arrays<real> atoms, cluster_arrays<real> clusters, sort_scratch<real> sort, bool always) {
  await_inputs();
  mdg_gpu_control *control = atoms.control;
  const bool leader = thread_index() == 0, wanted = always || control->stale,
             outgrown = wanted && is_outgrown(atoms.geometry);
  const bool stop = control->runaway || control->twisted[0] || control->halted || outgrown;
  if (stop || !wanted) {
    if (leader) schedule(control, atoms.geometry, sort.cutoff, false, !stop && control->prune_stale);
    if (leader && stop) control->halted = 1, control->escaped |= outgrown;
    return;
  }

  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const int first = (int)thread_index(), stride = (int)thread_count();
  const column_layout &layout = clusters.layout;
  const int columns = layout.column_count;
  for (int atom = first; atom < atoms.count; atom += stride)
    sort.rank[atom] = atomicAdd(&sort.bin_count[locate(layout, sort, atom, atoms.position[atom]).bin], 1);
  for (int slot = first; slot < clusters.count * CLUSTER; slot += stride) sort.unordered[slot] = -1;
  grid.sync();
  scan_counts<BLOCK>(sort.bin_count, clusters.bin_first, layout.bin_count + 1, sort.block_sum, grid);
  grid.sync();
  for (int atom = first; atom < atoms.count; atom += stride)
    sort.member[clusters.bin_first[locate(layout, sort, atom, atoms.position[atom]).bin] + sort.rank[atom]] = atom;
  for (int c = first; c < columns; c += stride)
    sort.column_count[c] = cut_column(layout, clusters.bin_first, c, clusters.padding);
  grid.sync();
  scan_counts<BLOCK>(sort.column_count, clusters.column_first, columns + 1, sort.block_sum, grid);
  grid.sync();
  const int needed = clusters.column_first[columns] + 1;
  if (needed > clusters.count) {
    if (leader) schedule(control, atoms.geometry, sort.cutoff, false, false);
    if (leader) control->clusters_needed = needed, control->halted = control->escaped = 1;
    return;
  }
  find_slots(atoms, clusters, sort);
  grid.sync();
  fill_clusters(atoms, clusters, sort);
  if (leader) schedule(control, atoms.geometry, sort.cutoff, true, true);
}

template <typename real>
static cudaError_t resident_blocks(int *blocks) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, make_clusters<real>, BLOCK, 0);
}

mdg_status mdg_gpu_cluster_sort_prepare(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_clusters *c = gpu->molecular->clusters;
  mdg_gpu_pool *pool = &gpu->pool;
  int resident;
  MDG_CUDA(MDG_IN_PRECISION(gpu, resident_blocks, &resident));
  c->sort_blocks = min((int)mdg_gpu_blocks(c->count * CLUSTER, BLOCK),
                       gpu->processor_count * min(resident, (int)BLOCKS_PER_PROCESSOR));
  const size_t per_bin = (c->layout.bin_count + 1) * sizeof(int),
               per_column = (c->layout.column_count + 1) * sizeof(int);
  MDG_TRY(mdg_gpu_zeroed(pool, &c->bin_count, per_bin, gpu->stream, error));
  MDG_TRY(mdg_gpu_reserve(pool, &c->bin_first, per_bin, error));
  MDG_TRY(mdg_gpu_zeroed(pool, &c->column_count, per_column, gpu->stream, error));
  MDG_TRY(mdg_gpu_reserve(pool, &c->column_first, per_column, error));
  MDG_TRY(mdg_gpu_reserve(pool, &c->padding, per_column * c->layout.storeys, error));
  MDG_TRY(mdg_gpu_reserve(pool, &c->block_sum, c->sort_blocks * sizeof(int), error));
  MDG_TRY(mdg_gpu_reserve(pool, &c->rank, gpu->count * sizeof(int), error));
  MDG_TRY(mdg_gpu_reserve(pool, &c->member, gpu->count * sizeof(int), error));
  return mdg_gpu_reserve(pool, &c->unordered, (size_t)c->count * CLUSTER * sizeof(int), error);
}

template <typename real>
static void launch(const mdg_gpu *gpu, bool always) {
  const mdg_gpu_clusters *c = gpu->molecular->clusters;
  const sort_scratch<real> sort = {(int *)c->bin_count.data,
                                   (int *)c->column_count.data,
                                   (int *)c->block_sum.data,
                                   (int *)c->rank.data,
                                   (int *)c->member.data,
                                   (int *)c->unordered.data,
                                   (const lj_atom<real> *)c->lj_of_atom.data,
                                   (const bool *)c->has_lj.data,
                                   (float)gpu->system->cutoff,
                                   mdg_gpu_labels(gpu)};
  launch_shape shape = {(unsigned)c->sort_blocks, BLOCK, gpu->stream};
  shape.cooperative = true;
  mdg_gpu_launch_early(gpu, make_clusters<real>, shape, molecules_of<real>(gpu), clusters_of<real>(gpu), sort, always);
}

void mdg_gpu_launch_cluster_sort(const mdg_gpu *gpu, bool always) { MDG_IN_PRECISION(gpu, launch, gpu, always); }
