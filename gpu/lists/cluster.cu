/* The layout of the clusters, and the kernel that carries each step's positions into them. */
#include "gpu/lists/cluster.cuh"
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

mdg_status mdg_gpu_clusters_create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  mdg_gpu_clusters *c;
  MDG_NEW(&gpu->arena, c, 1, error);
  gpu->molecular->clusters = c;
  c->skin[OUTER] = skin_setting(options, "skin");
  c->skin[INNER] = skin_setting(options, "pruned-skin");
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

mdg_status mdg_gpu_clusters_reframe(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_clusters *c = gpu->molecular->clusters;
  MDG_TRY(put_geometry(gpu, error));
  /* Columns as wide as a cube of eight atoms make the clusters compact, and a bin for each atom makes the sort short.
   */
  const mdg_mat3 *edges = &gpu->frame.box.edges;
  const double side = cbrt(CLUSTER * mdg_determinant(edges) / fmax(gpu->count, 1));
  c->bins.x = (int)fmax(1, rint(edges->at[0][0] / side));
  c->bins.y = (int)fmax(1, rint(edges->at[1][1] / side));
  const int64_t columns = (int64_t)c->bins.x * c->bins.y;
  c->bins.z = (int)(gpu->count / columns + 1);
  const int64_t count = (gpu->count + (CLUSTER - 1) * columns) / CLUSTER + 1;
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

void mdg_gpu_launch_commit(const mdg_gpu *gpu) { MDG_IN_PRECISION(gpu, launch_commit, gpu); }

void mdg_gpu_launch_cluster_lists(const mdg_gpu *gpu) {
  mdg_gpu_launch_cluster_sort(gpu, false);
  mdg_gpu_launch_cluster_search(gpu, WHAT_IS_DUE);
}
