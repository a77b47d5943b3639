/* Reading the cluster lists back, for the gates and the counters. */
#include "gpu/lists/cluster.cuh"

enum { BLOCK = 128, ATOMS_AT_ONCE = 1024 };

mdg_status mdg_gpu_count_cluster_entries(mdg_gpu *gpu, const mdg_gpu_buffer *lengths, int64_t *entries,
                                         mdg_error *error) {
  const mdg_gpu_clusters *c = gpu->molecular->clusters;
  MDG_SCOPED_ARENA(scratch);
  int *copy;
  MDG_NEW(&scratch, copy, c->count, error);
  MDG_TRY(mdg_gpu_download(copy, lengths, c->count * sizeof *copy, gpu->stream, error));
  *entries = 0;
  for (int cluster = 0; cluster < c->count; cluster++) *entries += copy[cluster];
  return MDG_OK;
}

struct exported_pair {
  vec3<double> separation;
  int atom, partner;
};

struct exported_pairs {
  const int *chosen; /* by atom */
  exported_pair *pairs;
  unsigned long long *count, room;
};

__global__ static void choose_atoms(const int64_t *atoms, int count, int *chosen) {
  if (thread_index() < count) chosen[atoms[thread_index()]] = 1;
}

MDG_INLINE void put_pair(const exported_pairs &out, int atom, int partner, vec3<double> d) {
  const unsigned long long place = atomicAdd(out.count, 1);
  if (place < out.room) out.pairs[place] = {d, atom, partner};
}

/* A warp for each cluster. Leaves out the pairs beyond the list's radius, which are there only for a neighbour's sake.
 */
template <typename real>
__global__ static void export_pairs(cluster_arrays<real> clusters, const mdg_gpu_geometry *geometry,
                                    exported_pairs out) {
  const int cluster = (int)(thread_index() / WARP);
  if (cluster >= clusters.count) return;
  const cluster_list &list = clusters.list[INNER];
  const metric<real> space = slot_metric<real>(geometry, clusters.irregular);
  for (int n = lane_index(); n < list.lengths[cluster]; n += WARP) {
    const int64_t index = (int64_t)cluster * clusters.capacity + n;
    const int slot = list.entries[index] & SLOT_MASK, partner = (int)clusters.home[slot].kind;
    const uint32_t image = list.images ? list.images[index] : 0;
    /* The cluster's own pairs are listed from both ends already. */
    const bool own = slot / CLUSTER == cluster && image == 0, from_partner = !own && out.chosen[partner];
    for (int k = cluster * CLUSTER; k < (cluster + 1) * CLUSTER; k++) {
      const int atom = (int)clusters.home[k].kind;
      if (atom < 0 || atom == partner || !(from_partner || out.chosen[atom])) continue;
      const vec3<real> d = separation(space, clusters.placed[k], shifted(clusters.placed[slot], image));
      if (dot(d, d) > 1.0001f * geometry->radius[INNER] * geometry->radius[INNER]) continue;
      if (out.chosen[atom]) put_pair(out, atom, partner, {d.x, d.y, d.z});
      if (from_partner) put_pair(out, partner, atom, {-d.x, -d.y, -d.z});
    }
  }
}

template <typename real>
static void launch_export(const mdg_gpu *gpu, const exported_pairs &out) {
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  export_pairs<<<mdg_gpu_blocks(clusters.count, BLOCK / WARP), BLOCK, 0, gpu->stream>>>(
      clusters, molecules_of<real>(gpu).geometry, out);
}

/* Leaves the pairs of the chosen atoms in the staging buffer, which grows until they fit. */
static mdg_status stage_pairs(mdg_gpu *gpu, const mdg_gpu_buffer *chosen, unsigned long long *count, mdg_error *error) {
  for (*count = 0;;) {
    MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->staging, (*count + *count / 4) * sizeof(exported_pair), error));
    MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &gpu->totals, sizeof *count, gpu->stream, error));
    const exported_pairs out = {(const int *)chosen->data, (exported_pair *)gpu->staging.data,
                                (unsigned long long *)gpu->totals.data, gpu->staging.bytes / sizeof(exported_pair)};
    MDG_IN_PRECISION(gpu, launch_export, gpu, out);
    MDG_TRY(mdg_gpu_download(count, &gpu->totals, sizeof *count, gpu->stream, error));
    if (*count <= out.room) return MDG_OK;
  }
}

mdg_status mdg_gpu_visit_cluster_pairs(mdg_gpu *gpu, const int64_t *atoms, int64_t count, mdg_pair_visitor visit,
                                       void *context, mdg_error *error) {
  /* The sort's ranks are free between sorts, as are the totals between evaluations. */
  mdg_gpu_buffer *chosen = &gpu->molecular->clusters->rank;
  MDG_SCOPED_ARENA(scratch);
  exported_pair *pairs = NULL;
  int64_t room = 0;
  for (int64_t first = 0; first < count; first += ATOMS_AT_ONCE) {
    const int batch = (int)min(count - first, (int64_t)ATOMS_AT_ONCE);
    unsigned long long found;
    MDG_TRY(mdg_gpu_zeroed(&gpu->pool, chosen, gpu->count * sizeof(int), gpu->stream, error));
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->totals, atoms + first, batch * sizeof *atoms, gpu->stream, error));
    choose_atoms<<<mdg_gpu_blocks(batch, BLOCK), BLOCK, 0, gpu->stream>>>((const int64_t *)gpu->totals.data, batch,
                                                                          (int *)chosen->data);
    MDG_TRY(stage_pairs(gpu, chosen, &found, error));
    MDG_RESERVE(&scratch, pairs, room, (int64_t)found, error);
    MDG_TRY(mdg_gpu_download(pairs, &gpu->staging, found * sizeof *pairs, gpu->stream, error));
    for (const exported_pair *pair = pairs; pair < pairs + found; pair++)
      visit(context, pair->atom, pair->partner, mdg_vec(pair->separation.x, pair->separation.y, pair->separation.z));
  }
  return MDG_OK;
}
