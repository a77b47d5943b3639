/* The layout of the clusters, and the kernel that carries each step's positions into them. */
#include "gpu/lists/cluster.cuh"
#include "gpu/potentials/sites.cuh"
#include "gpu/variants.h"

enum { BLOCK = 256 };

/* A variant in nanometres. Its default is the first of its values. */
static double skin_setting(const mdg_options *options, const char *key) {
  const char *text = mdg_gpu_setting(options, key);
  for (const mdg_variant *variant = mdg_gpu_variants; !text; variant++)
    if (strcmp(variant->key, key) == 0) text = variant->values;
  /* Each is "0." and digits; strtod would depend on the locale. */
  double value = 0, place = 0.1;
  for (text += 2; *text >= '0' && *text <= '9'; text++, place /= 10) value += (*text - '0') * place;
  return value;
}

bool mdg_gpu_type_has_lj(const mdg_system *system, int type) {
  const mdg_lj *row = system->nonbonded->lj + (int64_t)type * system->type_count;
  for (int other = 0; other < system->type_count; other++)
    if (row[other].c6 != 0 || row[other].c12 != 0) return true;
  return false;
}

/* Leaves the count at 0 if some atom has both kinds of term, or neither. A plug-in is promised every pair, and omits
 * terms. */
static mdg_status count_lj_only(const mdg_system *system, int *count, mdg_error *error) {
  if (system->omitted_terms) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  bool *of_type;
  MDG_NEW(&scratch, of_type, system->type_count, error);
  for (int type = 0; type < system->type_count; type++) of_type[type] = mdg_gpu_type_has_lj(system, type);
  int found = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (of_type[system->type[i]] != (system->charge[i] == 0)) return MDG_OK;
    found += of_type[system->type[i]];
  }
  *count = found;
  return MDG_OK;
}

mdg_status mdg_gpu_clusters_create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  mdg_gpu_clusters *c;
  MDG_NEW(&gpu->arena, c, 1, error);
  gpu->molecular->clusters = c;
  c->skin[OUTER] = skin_setting(options, "skin");
  c->skin[INNER] = skin_setting(options, "pruned-skin");
  MDG_TRY(count_lj_only(gpu->system, &c->lj_only_count, error));
  const mdg_topology *topology = gpu->system->topology;
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &c->exclusion_first, topology->exclusion_first, (gpu->count + 1) * sizeof(int64_t),
                         gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &c->exclusions, topology->exclusion,
                         topology->exclusion_first[gpu->count] * sizeof(int32_t), gpu->stream, error));
  return mdg_gpu_reserve(&gpu->pool, &gpu->molecular->slot_of, gpu->count * sizeof(int), error);
}

mdg_status mdg_gpu_clusters_size_lists(mdg_gpu *gpu, int length, mdg_error *error) {
  mdg_gpu_clusters *c = gpu->molecular->clusters;
  c->capacity = (int)mdg_gpu_blocks(length, WARP) * WARP;
  const size_t places = (size_t)c->count * c->capacity;
  for (int list = OUTER; list <= INNER; list++) {
    MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &c->lengths[list], c->count * sizeof(int), gpu->stream, error));
    MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &c->entries[list], places * sizeof(uint32_t), gpu->stream, error));
    if (c->irregular) MDG_TRY(mdg_gpu_reserve(&gpu->pool, &c->images[list], places, error));
  }
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &c->layer_ends, c->count * sizeof(int[LAYERS]), gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &c->moved, c->count * sizeof(float), gpu->stream, error));
  return mdg_gpu_zeroed(&gpu->pool, &c->core_lengths, c->count * sizeof(int), gpu->stream, error);
}

/* Images reach one box edge each way, so no list may reach as far as the box is wide. */
static mdg_status put_geometry(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_clusters *c = gpu->molecular->clusters;
  const mdg_mat3 reciprocal = mdg_reciprocal(&gpu->frame.box.edges);
  double width = INFINITY;
  for (int a = 0; a < 3; a++) width = fmin(width, 1 / mdg_norm(reciprocal.row[a]));
  const double cutoff = gpu->system->cutoff, room = 0.95 * width - cutoff;
  if (!(room > 0))
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the box is %g wide, too narrow for the cut-off %g", width, cutoff);
  mdg_gpu_geometry geometry;
  set_edges(&geometry, triangle_of(&gpu->frame.box.edges));
  for (int list = OUTER; list <= INNER; list++) {
    const double skin = fmin(fmin(c->skin[list], c->skin[OUTER]), room);
    geometry.radius[list] = (float)(cutoff + skin);
    geometry.allowed[list] = (float)(skin / 2);
  }
  c->irregular |= 2 * geometry.radius[OUTER] >= width;
  return mdg_gpu_upload(&gpu->pool, &gpu->molecular->geometry, &geometry, sizeof geometry, gpu->stream, error);
}

/* The density that the atoms see round them, over the mean: 1 in a liquid, and more for a slab or a droplet. It is
 * taken from the pairs that share a cell about a cut-off wide. */
static mdg_status measure_crowding(const mdg_gpu *gpu, const mdg_vec3 *position, double *crowding, mdg_error *error) {
  const double UNIFORM_BELOW = 1.1, MOST_CROWDING = 64;
  const mdg_mat3 *edges = &gpu->frame.box.edges, reciprocal = mdg_reciprocal(edges);
  const double side = fmax(gpu->system->cutoff, cbrt(mdg_determinant(edges) / gpu->count));
  int cells[3];
  for (int a = 0; a < 3; a++) cells[a] = (int)fmax(1, fmin(edges->at[a][a] / side, 256));
  const int cell_count = cells[0] * cells[1] * cells[2];
  MDG_SCOPED_ARENA(scratch);
  int *in_cell;
  MDG_NEW(&scratch, in_cell, cell_count, error);
  double pairs = 0;
  for (int atom = 0; atom < gpu->count; atom++) {
    int cell = 0;
    for (int a = 0; a < 3; a++) {
      const double fraction = mdg_dot(reciprocal.row[a], position[atom]);
      cell = cell * cells[a] + (int)fmin((fraction - floor(fraction)) * cells[a], cells[a] - 1);
    }
    pairs += in_cell[cell]++;
  }
  const double ratio = 2 * pairs * cell_count / gpu->count / gpu->count;
  *crowding = ratio < UNIFORM_BELOW ? 1 : fmin(ratio, MOST_CROWDING);
  return MDG_OK;
}

/* Of a cube that holds eight of so many atoms. */
static double cluster_side(const mdg_gpu *gpu, int atoms, double crowding) {
  return cbrt(CLUSTER * mdg_determinant(&gpu->frame.box.edges) / (crowding * fmax(atoms, 1)));
}

/* Columns as wide as that cube make the clusters compact, and a bin for each atom makes the sort short. */
static column_grid add_grid(const mdg_gpu *gpu, int atoms, double crowding, column_layout *layout) {
  const double MOST_BINS_PER_ATOM = 8, side = cluster_side(gpu, atoms, crowding);
  const mdg_mat3 *edges = &gpu->frame.box.edges;
  column_grid grid = {{}, layout->column_count, layout->bin_count};
  grid.bins.x = (int)fmax(1, rint(edges->at[0][0] / side));
  grid.bins.y = (int)fmax(1, rint(edges->at[1][1] / side));
  const int columns = grid.bins.x * grid.bins.y;
  grid.bins_per_storey = (int)(fmin(crowding, MOST_BINS_PER_ATOM) * atoms / columns / layout->storeys) + 1;
  grid.bins.z = grid.bins_per_storey * layout->storeys;
  layout->column_count += columns;
  layout->bin_count += columns * grid.bins.z;
  return grid;
}

/* The fewest with which a cluster of two storeys is still regular: its corner, which is half a column plus a storey
 * from its centre, is within the list's radius, and the list does not reach half the box. Storeys under half a
 * cluster's height would leave clusters mostly empty, so such a system gets no more than it needs for its gaps. */
static int count_storeys(const mdg_gpu *gpu, double side) {
  const double MARGIN = 0.95; /* for a barostat, and for a whole number of columns */
  const mdg_mat3 *edges = &gpu->frame.box.edges;
  const double radius = gpu->system->cutoff + gpu->molecular->clusters->skin[OUTER], reach = MARGIN * radius;
  const mdg_vec3 up = edges->row[2],
                 across = mdg_add_scaled(mdg_vec(side / 2, 0, 0), side / 2 / edges->at[1][1], edges->row[1]);
  const double lean = mdg_dot(across, up), room = reach * reach - mdg_dot(across, across);
  /* As shares of the third edge. */
  const double within_radius = (sqrt(fmax(lean * lean + room * mdg_dot(up, up), 0)) - lean) / mdg_dot(up, up);
  const double storey = fmin(within_radius, 0.49 - radius / up.at[2]), cluster = side / up.at[2];
  return (int)ceil(1 / (storey > cluster / 2 ? storey : cluster));
}

/* A sparse class would have clusters too long for the fast kernels, so it stays with the other. */
static column_layout lay_out(const mdg_gpu *gpu, double crowding) {
  const int second = gpu->molecular->clusters->lj_only_count, fewer = min(second, gpu->count - second);
  column_layout layout = {};
  layout.apart = fewer > 0 && cluster_side(gpu, fewer, crowding) < 0.8 * gpu->system->cutoff;
  layout.storeys = count_storeys(gpu, cluster_side(gpu, layout.apart ? fewer : gpu->count, crowding));
  layout.grid[0] = add_grid(gpu, layout.apart ? gpu->count - second : gpu->count, crowding, &layout);
  layout.grid[1] = layout.apart ? add_grid(gpu, second, crowding, &layout) : layout.grid[0];
  return layout;
}

mdg_status mdg_gpu_clusters_reframe(mdg_gpu *gpu, const mdg_vec3 *position, mdg_error *error) {
  mdg_gpu_clusters *c = gpu->molecular->clusters;
  MDG_TRY(put_geometry(gpu, error));
  double crowding;
  MDG_TRY(measure_crowding(gpu, position, &crowding, error));
  c->layout = lay_out(gpu, crowding);
  const int64_t count = (gpu->count + (CLUSTER - 1) * (int64_t)c->layout.column_count) / CLUSTER + c->spare + 1;
  if (count * CLUSTER > SLOT_MASK)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the GPU's cluster lists take at most 16 million atoms");
  c->count = (int)count;

  const size_t bytes = (size_t)count * CLUSTER * (gpu->mixed ? sizeof(site<float>) : sizeof(site<double>));
  mdg_gpu_buffer *const by_slot[] = {&c->placed, &c->home, &gpu->built_at, &gpu->force};
  for (mdg_gpu_buffer *buffer : by_slot) MDG_TRY(mdg_gpu_zeroed(&gpu->pool, buffer, bytes, gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &c->lj, bytes / 2, gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &c->shapes, count * sizeof(cluster_shape), gpu->stream, error));
  MDG_TRY(mdg_gpu_cluster_sort_prepare(gpu, error));
  return mdg_gpu_clusters_size_lists(gpu, c->capacity, error);
}

template <typename real>
MDG_INLINE float distance_between(const metric<real> &space, site<real> from, site<real> to) {
  const vec3<real> d = separation(space, from, to);
  return sqrtf((float)dot(d, d));
}

/* Over each group of `last` lanes, given that over each group of `first`. */
MDG_INLINE float largest_in_lanes(float value, int first, int last) {
  for (int distance = first; distance < last; distance *= 2)
    value = fmaxf(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
  return value;
}

/* A thread for each slot, so that only the read of the state is scattered. Those past the end repeat the last. */
template <typename real>
__global__ static void __launch_bounds__(BLOCK) commit(molecule_arrays<real> atoms, cluster_arrays<real> clusters) {
  __shared__ float of_warp[BLOCK / WARP];
  await_inputs();
  const int slots = clusters.count * CLUSTER, slot = min((int)thread_index(), slots - 1);
  const site<real> home = clusters.home[slot], pruned_at = clusters.pruned_at[slot];
  const site<real> now = atoms.position[home.kind < 0 ? ~home.kind : home.kind];
  const site<real> placed = placement(home, now, clusters.irregular);
  const float since_search = distance_between(metric_in(atoms.geometry, real()), home, now),
              since_prune = distance_between(slot_metric<real>(atoms.geometry, clusters.irregular), pruned_at, placed);
  const float allowed[2] = {atoms.geometry->allowed[OUTER], atoms.geometry->allowed[INNER]};
  const float in_cluster = largest_in_lanes(home.kind < 0 ? 0 : since_prune, 1, CLUSTER);
  const float in_warp = largest_in_lanes(in_cluster, CLUSTER, WARP);
  if (thread_index() < slots) {
    clusters.placed[slot] = placed;
    atoms.force[slot] = {};
    if (slot % CLUSTER == 0) clusters.moved[slot / CLUSTER] = in_cluster;
  }
  if (since_search > allowed[OUTER]) atoms.control->stale = 1;
  if (lane_index() == 0) of_warp[threadIdx.x / WARP] = in_warp;
  __syncthreads();
  if (threadIdx.x > 0) return;
  float furthest = 0;
  for (const float move : of_warp) furthest = fmaxf(furthest, move);
  atomicMax(&atoms.control->furthest, __float_as_int(furthest));
  if (furthest > allowed[INNER]) atoms.control->prune_stale = 1;
}

template <typename real>
static void launch_commit(const mdg_gpu *gpu) {
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  mdg_gpu_launch_early(gpu, commit<real>, {mdg_gpu_blocks(clusters.count * CLUSTER, BLOCK), BLOCK, gpu->stream},
                       molecules_of<real>(gpu), clusters);
}

void mdg_gpu_launch_commit(const mdg_gpu *gpu) {
  mdg_gpu_launch_place_sites(gpu);
  MDG_IN_PRECISION(gpu, launch_commit, gpu);
}

void mdg_gpu_launch_cluster_lists(const mdg_gpu *gpu) {
  mdg_gpu_launch_cluster_sort(gpu, false);
  mdg_gpu_launch_cluster_search(gpu, WHAT_IS_DUE, gpu->stream);
}
