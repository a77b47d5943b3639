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

static bool has_lj(const mdg_system *system, int type) {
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
  for (int type = 0; type < system->type_count; type++) of_type[type] = has_lj(system, type);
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
    MDG_TRY(mdg_gpu_reserve(&gpu->pool, &c->entries[list], places * sizeof(uint32_t), error));
    if (c->irregular) MDG_TRY(mdg_gpu_reserve(&gpu->pool, &c->images[list], places, error));
  }
  return MDG_OK;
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

/* Of a cube that holds eight of so many atoms. */
static double cluster_side(const mdg_gpu *gpu, int atoms) {
  return cbrt(CLUSTER * mdg_determinant(&gpu->frame.box.edges) / fmax(atoms, 1));
}

/* Columns as wide as that cube make the clusters compact, and a bin for each atom makes the sort short. */
static column_grid add_grid(const mdg_gpu *gpu, int atoms, column_layout *layout) {
  const mdg_mat3 *edges = &gpu->frame.box.edges;
  column_grid grid = {{}, layout->column_count, layout->bin_count};
  grid.bins.x = (int)fmax(1, rint(edges->at[0][0] / cluster_side(gpu, atoms)));
  grid.bins.y = (int)fmax(1, rint(edges->at[1][1] / cluster_side(gpu, atoms)));
  const int columns = grid.bins.x * grid.bins.y;
  grid.bins.z = atoms / columns + 1;
  layout->column_count += columns;
  layout->bin_count += columns * grid.bins.z;
  return grid;
}

/* A sparse class would have clusters too long for the fast kernels, so it stays with the other. */
static column_layout lay_out(const mdg_gpu *gpu) {
  const int second = gpu->molecular->clusters->lj_only_count, fewer = min(second, gpu->count - second);
  column_layout layout = {};
  layout.apart = fewer > 0 && cluster_side(gpu, fewer) < 0.8 * gpu->system->cutoff;
  layout.grid[0] = add_grid(gpu, layout.apart ? gpu->count - second : gpu->count, &layout);
  layout.grid[1] = layout.apart ? add_grid(gpu, second, &layout) : layout.grid[0];
  return layout;
}

mdg_status mdg_gpu_clusters_reframe(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_clusters *c = gpu->molecular->clusters;
  MDG_TRY(put_geometry(gpu, error));
  c->layout = lay_out(gpu);
  const int64_t count = (gpu->count + (CLUSTER - 1) * (int64_t)c->layout.column_count) / CLUSTER + 1;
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
MDG_INLINE bool moved_too_far(const metric<real> &space, site<real> from, site<real> to, float allowed) {
  const vec3<real> d = separation(space, from, to);
  return dot(d, d) > allowed * fabsf(allowed);
}

/* A thread for each slot, so that only the read of the state is scattered. */
template <typename real>
__global__ static void __launch_bounds__(BLOCK) commit(molecule_arrays<real> atoms, cluster_arrays<real> clusters) {
  const int64_t slot = thread_index();
  if (slot >= clusters.count * CLUSTER) return;
  const site<real> home = clusters.home[slot], pruned_at = clusters.pruned_at[slot];
  const site<real> now = atoms.position[home.kind < 0 ? ~home.kind : home.kind];
  const site<real> placed = placement(home, now, clusters.irregular);
  clusters.placed[slot] = placed;
  atoms.force[slot] = {};
  if (moved_too_far(metric_in(atoms.geometry, real()), home, now, atoms.geometry->allowed[OUTER]))
    atoms.control->stale = 1;
  if (home.kind >= 0 && moved_too_far(slot_metric<real>(atoms.geometry, clusters.irregular), pruned_at, placed,
                                      atoms.geometry->allowed[INNER]))
    atoms.control->prune_stale = 1;
}

template <typename real>
static void launch_commit(const mdg_gpu *gpu) {
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  commit<<<mdg_gpu_blocks(clusters.count * CLUSTER, BLOCK), BLOCK, 0, gpu->stream>>>(molecules_of<real>(gpu), clusters);
}

void mdg_gpu_launch_commit(const mdg_gpu *gpu) {
  mdg_gpu_launch_place_sites(gpu);
  MDG_IN_PRECISION(gpu, launch_commit, gpu);
}

void mdg_gpu_launch_cluster_lists(const mdg_gpu *gpu) {
  mdg_gpu_launch_cluster_sort(gpu, false);
  mdg_gpu_launch_cluster_search(gpu, WHAT_IS_DUE);
}
