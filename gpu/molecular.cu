/* The molecular scheme's table, and the order of its force kernels. */
#include <inttypes.h>

#include "gpu/lists/cluster.cuh"
#include "gpu/plugin.cuh"
#include "gpu/potentials/bonded.cuh"
#include "gpu/potentials/fft.cuh"
#include "gpu/potentials/nonbonded.cuh"
#include "gpu/potentials/pme.cuh"
#include "gpu/potentials/sites.cuh"
#include "gpu/state.cuh"
#include "gpu/step/dynamics.cuh"
#include "gpu/steps.cuh"
#include "mdgauge/device.h"

enum { BLOCK = 256 };

static mdg_status create_streams(mdg_gpu_molecular *molecular, mdg_error *error) {
  /* Short kernels in a chain would each wait behind the whole pair kernel, so they go first. */
  int lowest, highest;
  MDG_CUDA(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  for (int side = 0; side < SIDE_STREAMS; side++) {
    const int priority = side == PAIR_STREAM ? lowest : highest;
    MDG_CUDA(cudaStreamCreateWithPriority(&molecular->side[side], cudaStreamNonBlocking, priority));
    MDG_CUDA(cudaEventCreateWithFlags(&molecular->forked[side], cudaEventDisableTiming));
    MDG_CUDA(cudaEventCreateWithFlags(&molecular->joined[side], cudaEventDisableTiming));
  }
  return MDG_OK;
}

static mdg_status create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  if (gpu->count == 0) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end gpu needs at least one atom");
  MDG_NEW(&gpu->arena, gpu->molecular, 1, error);
  MDG_TRY(create_streams(gpu->molecular, error));
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->molecular->geometry, sizeof(mdg_gpu_geometry), error));
  MDG_TRY(mdg_gpu_state_create(gpu, error));
  MDG_TRY(mdg_gpu_clusters_create(gpu, options, error));
  MDG_TRY(mdg_gpu_pair_create(gpu, options, error));
  MDG_TRY(mdg_gpu_pme_create(gpu, options, error));
  MDG_TRY(mdg_gpu_bonded_create(gpu, error));
  MDG_TRY(mdg_gpu_rare_bonded_create(gpu, error));
  MDG_TRY(mdg_gpu_restraints_create(gpu, error));
  MDG_TRY(mdg_gpu_sites_create(gpu, error));
  return mdg_gpu_dynamics_create(gpu, options, error);
}

static void destroy(mdg_gpu *gpu) {
  const mdg_gpu_molecular *molecular = gpu->molecular;
  if (!molecular) return;
  mdg_gpu_pair_destroy(gpu);
  mdg_gpu_pme_destroy(gpu);
  for (int side = 0; side < SIDE_STREAMS; side++) {
    if (molecular->side[side]) (void)cudaStreamDestroy(molecular->side[side]);
    if (molecular->forked[side]) (void)cudaEventDestroy(molecular->forked[side]);
    if (molecular->joined[side]) (void)cudaEventDestroy(molecular->joined[side]);
  }
}

cudaStream_t mdg_gpu_fork(const mdg_gpu *gpu, int side) {
  (void)cudaEventRecord(gpu->molecular->forked[side], gpu->stream);
  (void)cudaStreamWaitEvent(gpu->molecular->side[side], gpu->molecular->forked[side], 0);
  return gpu->molecular->side[side];
}

void mdg_gpu_join(const mdg_gpu *gpu, int side) {
  (void)cudaEventRecord(gpu->molecular->joined[side], gpu->molecular->side[side]);
  (void)cudaStreamWaitEvent(gpu->stream, gpu->molecular->joined[side], 0);
}

static void set_frame(mdg_gpu *gpu, mdg_box box) {
  gpu->frame = {};
  gpu->frame.box = box;
  gpu->frame.origin = box.origin;
  gpu->frame.periods = box.edges;
}

static mdg_status reframe(mdg_gpu *gpu, const mdg_box *box, const mdg_vec3 *position, mdg_error *error) {
  if (!box->periodic[0] || !box->periodic[1] || !box->periodic[2])
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end gpu needs molecules in a periodic box");
  set_frame(gpu, *box);
  return mdg_gpu_clusters_reframe(gpu, position, error);
}

static mdg_status catch_up(mdg_gpu *gpu, mdg_error *error) {
  const mdg_gpu_control *seen = &gpu->seen;
  MDG_TRY(mdg_gpu_fft_status(error));
  if (gpu->system->coupling->barostat != MDG_NO_BAROSTAT) {
    mdg_gpu_geometry geometry;
    MDG_TRY(mdg_gpu_download(&geometry, &gpu->molecular->geometry, sizeof geometry, gpu->stream, error));
    const triangle<double> e = geometry.edges;
    mdg_box box = gpu->frame.box;
    box.edges = {{{e.xx, 0, 0}, {e.yx, e.yy, 0}, {e.zx, e.zy, e.zz}}};
    set_frame(gpu, box);
  }
  if (seen->twisted[0] && !seen->runaway)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                    "step %lld: the constraint between atoms %" PRId64 " and %" PRId64 " turned too far in one step",
                    seen->steps, gpu->system->id[seen->twisted[0] - 1], gpu->system->id[seen->twisted[1] - 1]);
  mdg_gpu_clusters *clusters = gpu->molecular->clusters;
  if (seen->clusters_needed)
    clusters->spare += seen->clusters_needed - clusters->count + clusters->layout.column_count / 4;
  if (!seen->irregular && !seen->longest_list) return MDG_OK;
  clusters->irregular |= seen->irregular != 0;
  return mdg_gpu_clusters_size_lists(gpu, max(clusters->capacity, seen->longest_list + seen->longest_list / 8), error);
}

/* The pairs and the mesh run side by side. The one that the step waits for stays on the handle's stream, where it
 * follows the sort and precedes the update more closely. A plug-in works on that stream, and needs the lists. */
void mdg_gpu_launch_molecular_forces(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, bool renews_lists) {
  const mdg_gpu_molecular *molecular = gpu->molecular;
  const bool pairs_aside = mdg_gpu_waits_for_mesh(gpu) && !gpu->plugin;
  const bool mesh_aside = !pairs_aside && (molecular->pme[COULOMB_MESH] || molecular->pme[LJ_MESH_SUM]);
  const cudaStream_t pair_stream = pairs_aside ? mdg_gpu_fork(gpu, PAIR_STREAM) : gpu->stream;
  const cudaStream_t mesh_stream = mesh_aside ? mdg_gpu_fork(gpu, MESH_STREAM) : gpu->stream;
  const cudaStream_t bonded_stream = molecular->listed_count ? mdg_gpu_fork(gpu, BONDED_STREAM) : NULL;
  for (const mdg_gpu_pme *pme : molecular->pme)
    if (pme) mdg_gpu_launch_pme(gpu, pme, tallies, mesh_stream);
  for (int n = 0; n < molecular->listed_count; n++)
    molecular->listed[n].launch(gpu, molecular->listed[n].own, tallies, bonded_stream);
  if (renews_lists) mdg_gpu_launch_cluster_search(gpu, WHAT_IS_DUE, pair_stream);
  mdg_gpu_launch_pair(gpu, tallies, pair_stream);
  mdg_gpu_launch_plugin(gpu, tallies);
  if (pairs_aside) mdg_gpu_join(gpu, PAIR_STREAM);
  if (mesh_aside) mdg_gpu_join(gpu, MESH_STREAM);
  if (molecular->listed_count) mdg_gpu_join(gpu, BONDED_STREAM);
  mdg_gpu_launch_spread_sites(gpu, tallies);
}

static void launch_forces(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  mdg_gpu_launch_molecular_forces(gpu, tallies, false);
}

static mdg_device_job arrays(const mdg_gpu *gpu) {
  static_assert((int)CLUSTER == MDG_CLUSTER_SIZE && SLOT_BITS == 24 && HEADROOM_BITS == 2,
                "MDG_CLUSTER_LIST is public");
  static_assert(offsetof(mdg_gpu_geometry, edges) == 0);
  const mdg_gpu_clusters *clusters = gpu->molecular->clusters;
  const cluster_list list = clusters_of<float>(gpu).list[INNER];
  mdg_device_job job = {};
  job.slot_count = clusters->count * CLUSTER;
  job.position = clusters->placed.data;
  job.box = (const double *)gpu->molecular->geometry.data;
  job.force = gpu->force.data;
  job.list.layout = MDG_CLUSTER_LIST;
  job.list.row_count = clusters->count;
  job.list.row_capacity = clusters->capacity;
  job.list.interleave = 1;
  job.list.length = list.lengths;
  job.list.entry = list.entries;
  job.list.image = list.images;
  for (int a = 0; a < 3; a++) {
    job.period[a] = clusters->irregular ? 1 << HEADROOM_BITS : 1;
    job.list.image_shift[a] = (gpu->mixed ? 32 : 64) - HEADROOM_BITS;
  }
  return job;
}

template <typename real>
__global__ static void unsort_forces(molecule_arrays<real> atoms, vec3<double> *by_atom) {
  const int64_t atom = thread_index();
  if (atom >= atoms.count) return;
  const vec4<real> force = atoms.force[atoms.slot_of[atom]];
  by_atom[atom] = {force.x, force.y, force.z};
}

template <typename real>
static void launch_unsort(const mdg_gpu *gpu) {
  unsort_forces<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(molecules_of<real>(gpu),
                                                                              (vec3<double> *)gpu->staging.data);
}

static mdg_status get_forces(mdg_gpu *gpu, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->force) return MDG_OK;
  MDG_IN_PRECISION(gpu, launch_unsort, gpu);
  return mdg_gpu_download(outputs->force, &gpu->staging, gpu->count * sizeof(mdg_vec3), gpu->stream, error);
}

static mdg_status count_entries(mdg_gpu *gpu, int64_t *entries, mdg_error *error) {
  return mdg_gpu_count_cluster_entries(gpu, &gpu->molecular->clusters->lengths[INNER], entries, error);
}

static void describe_path(const mdg_gpu *gpu, mdg_counters *counters) {
  if (mdg_gpu_has_pair_kernel(gpu)) mdg_gpu_note_path(counters, mdg_gpu_why_slower_pair(gpu));
  for (const mdg_gpu_pme *pme : gpu->molecular->pme)
    if (pme) mdg_gpu_note_path(counters, mdg_gpu_why_cufft(pme));
}

/* These come first. The pair kernel follows, each mesh's, the listed ones, that of the sites, and those that move the
 * atoms. DECIDE is what the sort and the search cost on a step that keeps both lists. */
enum { DECIDE, SORT, SEARCH, COMMIT, PRUNE, FIXED_KERNELS };

static int force_kernel_count(const mdg_gpu *gpu) {
  const mdg_gpu_molecular *molecular = gpu->molecular;
  const int meshes = !!molecular->pme[COULOMB_MESH] + !!molecular->pme[LJ_MESH_SUM];
  return FIXED_KERNELS + mdg_gpu_has_pair_kernel(gpu) + PME_KERNELS * meshes + molecular->listed_count +
         !!molecular->sites;
}

static mdg_status list_kernels(mdg_gpu *gpu, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  const mdg_gpu_clusters *clusters = gpu->molecular->clusters;
  int64_t entries[2], core_entries;
  for (int list = OUTER; list <= INNER; list++)
    MDG_TRY(mdg_gpu_count_cluster_entries(gpu, &clusters->lengths[list], &entries[list], error));
  MDG_TRY(mdg_gpu_count_cluster_entries(gpu, &clusters->core_lengths, &core_entries, error));
  const double column = (double)mdg_gpu_column_bytes(gpu), outer = (double)entries[OUTER],
               inner = (double)entries[INNER], core = (double)core_entries, sieve = 7.0 * CLUSTER;
  /* Only the pairs within the cut-off count as work. */
  const double pairs =
      2 * M_PI / 3 * pow(gpu->system->cutoff, 3) * gpu->count * gpu->count / mdg_determinant(&gpu->frame.box.edges);
  kernels[DECIDE] = {"decide", "list"};
  kernels[SORT] = {"sort", "list", true, 4 * column, 0};
  kernels[SEARCH] = {"search", "list", true, column + sizeof(int) * (core + outer), sieve * (core + outer)};
  kernels[COMMIT] = {"commit", "list", false, 5 * column, 30.0 * gpu->count};
  kernels[PRUNE] = {"prune",       "nonbonded", false, 2 * column + sizeof(int) * (outer + inner - core),
                    sieve * outer, true};
  mdg_kernel *next = kernels + FIXED_KERNELS;
  if (mdg_gpu_has_pair_kernel(gpu))
    *next++ = {"pair", "nonbonded", false, 2.5 * column + sizeof(int) * inner, mdg_gpu_pair_flops(gpu) * pairs};
  for (const mdg_gpu_pme *pme : gpu->molecular->pme)
    for (int kernel = 0; pme && kernel < PME_KERNELS; kernel++) *next++ = mdg_gpu_describe_pme_kernel(gpu, pme, kernel);
  for (int n = 0; n < gpu->molecular->listed_count; n++) *next++ = gpu->molecular->listed[n].kernel;
  if (gpu->molecular->sites) mdg_gpu_describe_sites(gpu, next++);
  *count = (int32_t)(next - kernels) + mdg_gpu_dynamics_list_kernels(gpu, next);
  return MDG_OK;
}

static mdg_status prepare_kernels(mdg_gpu *gpu, uint64_t chosen, mdg_error *error) {
  /* Repeating a transform overflows the mesh, so each timing starts from a whole evaluation. */
  const mdg_gpu_tallies none = {};
  MDG_TRY(mdg_gpu_clear_forces(gpu, error));
  MDG_TRY(mdg_gpu_add_forces(gpu, &none, error));
  const uint64_t moving = chosen >> force_kernel_count(gpu);
  return moving ? mdg_gpu_dynamics_prepare_kernels(gpu, moving, error) : MDG_OK;
}

static void launch_kernels(const mdg_gpu *gpu, uint64_t chosen) {
  const mdg_gpu_tallies none = {};
  if (chosen >> DECIDE & 1) mdg_gpu_launch_cluster_lists(gpu);
  if (chosen >> SORT & 1) mdg_gpu_launch_cluster_sort(gpu, true);
  if (chosen >> SEARCH & 1) mdg_gpu_launch_cluster_search(gpu, SEARCH_ONLY, gpu->stream);
  if (chosen >> COMMIT & 1) mdg_gpu_launch_commit(gpu);
  if (chosen >> PRUNE & 1) mdg_gpu_launch_cluster_search(gpu, PRUNE_ONLY, gpu->stream);
  int bit = FIXED_KERNELS;
  if (mdg_gpu_has_pair_kernel(gpu) && chosen >> bit++ & 1) mdg_gpu_launch_pair(gpu, &none, gpu->stream);
  for (const mdg_gpu_pme *pme : gpu->molecular->pme)
    for (int kernel = 0; pme && kernel < PME_KERNELS; kernel++)
      if (chosen >> bit++ & 1) mdg_gpu_launch_pme_kernel(gpu, pme, kernel);
  const mdg_gpu_listed *listed = gpu->molecular->listed;
  for (int n = 0; n < gpu->molecular->listed_count; n++)
    if (chosen >> bit++ & 1) listed[n].launch(gpu, listed[n].own, &none, gpu->stream);
  if (gpu->molecular->sites && chosen >> bit++ & 1) mdg_gpu_launch_spread_sites(gpu, &none);
  if (chosen >> bit) mdg_gpu_dynamics_launch_kernels(gpu, chosen >> bit);
}

static void end_kernels(const mdg_gpu *gpu) {
  for (const mdg_gpu_pme *pme : gpu->molecular->pme)
    if (pme) mdg_gpu_clear_pme(gpu, pme);
}

static mdg_gpu_scheme make_scheme() {
  mdg_gpu_scheme scheme = {};
  scheme.create = create;
  scheme.destroy = destroy;
  scheme.reframe = reframe;
  scheme.catch_up = catch_up;
  scheme.launch_list = mdg_gpu_launch_cluster_lists;
  scheme.launch_forces = launch_forces;
  scheme.arrays = arrays;
  scheme.get_forces = get_forces;
  scheme.leapfrog = mdg_gpu_dynamics_leapfrog;
  scheme.lincs = mdg_gpu_dynamics_lincs;
  scheme.settle = mdg_gpu_dynamics_settle;
  scheme.couple = mdg_gpu_dynamics_couple;
  scheme.queue_steps = mdg_gpu_dynamics_queue_steps;
  scheme.observe = mdg_gpu_dynamics_observe;
  scheme.get_level_velocities = mdg_gpu_dynamics_get_level_velocities;
  scheme.visit_pairs = mdg_gpu_visit_cluster_pairs;
  scheme.count_entries = count_entries;
  scheme.describe_path = describe_path;
  scheme.list_kernels = list_kernels;
  scheme.prepare_kernels = prepare_kernels;
  scheme.launch_kernels = launch_kernels;
  scheme.end_kernels = end_kernels;
  scheme.list_building_kernels = 1 << SORT | 1 << SEARCH;
  return scheme;
}

const mdg_gpu_scheme *mdg_gpu_molecular_scheme(void) {
  static const mdg_gpu_scheme scheme = make_scheme();
  return &scheme;
}
