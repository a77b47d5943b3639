/* A step is sort, search, forces and leap-frog. The first two return at once while the list is good. */
#include <inttypes.h>

#include "gpu/lists/neighbor.cuh"
#include "gpu/lists/sort.cuh"
#include "gpu/plugin.cuh"
#include "gpu/potentials/gayberne.cuh"
#include "gpu/potentials/sw.cuh"
#include "gpu/potentials/tally.cuh"
#include "gpu/state.cuh"
#include "gpu/step/leapfrog.cuh"
#include "gpu/steps.cuh"
#include "gpu/verlet.cuh"
#include "mdgauge/device.h"

static const mdg_gpu_potential *(*const potentials[])(void) = {mdg_gpu_sw, mdg_gpu_gayberne};

static mdg_status create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  for (const auto potential : potentials)
    if (potential()->applies(gpu->system)) gpu->potential = potential();
  if (!gpu->potential)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that back end gpu provides");
  MDG_TRY(gpu->potential->prepare(gpu, options, error));
  return mdg_gpu_state_create(gpu, error);
}

static mdg_status reframe(mdg_gpu *gpu, const mdg_box *box, const mdg_vec3 *position, mdg_error *error) {
  MDG_TRY(mdg_gpu_make_frame(gpu->system, box, position, &gpu->frame, error));
  MDG_TRY(mdg_gpu_sort_prepare(gpu, error));
  return mdg_gpu_list_prepare(gpu, max(gpu->list.capacity, (int)GROUP), error);
}

static mdg_status catch_up(mdg_gpu *gpu, mdg_error *error) {
  if (const unsigned long long pair = gpu->seen.singular)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "particles %" PRId64 " and %" PRId64 " have %s",
                    gpu->system->id[(pair >> 32) - 1], gpu->system->id[(uint32_t)pair], gpu->potential->singular);
  if (gpu->list.is_outside && gpu->seen.search_due) return mdg_gpu_import_list(gpu, error);
  const int longest = gpu->seen.longest_list;
  return longest ? mdg_gpu_list_prepare(gpu, longest + longest / 8 + GROUP, error) : MDG_OK;
}

static mdg_status set_owned(mdg_gpu *gpu, int first, int count, mdg_error *error) {
  gpu->owned_first = first;
  gpu->owned_count = count;
  mdg_gpu_drop_graphs(gpu);
  return mdg_gpu_expire_list(gpu, error);
}

static void launch_list(const mdg_gpu *gpu) {
  mdg_gpu_launch_sort(gpu, false);
  mdg_gpu_launch_search(gpu, false);
}

static void launch_forces(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  gpu->potential->launch(gpu, tallies, UINT64_MAX);
  mdg_gpu_launch_plugin(gpu, tallies);
}

static mdg_device_job arrays(const mdg_gpu *gpu) {
  static_assert(GROUP == 4 && IMAGE_BITS == 10, "MDG_VERLET_LIST is public");
  const mdg_gpu_frame *frame = &gpu->frame;
  const list_arrays list = list_of(gpu);
  const int bits = gpu->mixed ? 32 : 64;
  mdg_device_job job = {};
  job.slot_count = gpu->count;
  job.position = gpu->column[POSITION].data;
  job.orientation = gpu->column[ORIENTATION].data;
  job.force = gpu->force.data;
  job.torque = gpu->torque.data;
  job.list.layout = MDG_VERLET_LIST;
  job.list.row_count = gpu->count;
  job.list.row_capacity = list.capacity;
  job.list.interleave = gpu->list.in_rows ? 1 : WARP;
  job.list.length = list.lengths;
  job.list.entry = (const uint32_t *)list.entries;
  job.list.image = list.images;
  for (int a = 0; a < 3; a++) {
    job.period[a] = frame->periods.at[a][a] / frame->box.edges.at[a][a];
    job.list.image_shift[a] = (bits - frame->image_bits[a]) % bits;
  }
  return job;
}

static mdg_status get_forces(mdg_gpu *gpu, const mdg_outputs *outputs, mdg_error *error) {
  if (outputs->torque && gpu->torque.data) MDG_TRY(mdg_gpu_get_vectors(gpu, &gpu->torque, outputs->torque, error));
  return outputs->force ? mdg_gpu_get_vectors(gpu, &gpu->force, outputs->force, error) : MDG_OK;
}

static mdg_status leapfrog(mdg_gpu *gpu, mdg_error *error) {
  mdg_gpu_launch_leapfrog(gpu, gpu->system->time_step);
  return mdg_gpu_catch_up(gpu, error);
}

static void launch_step(const mdg_gpu *gpu, uint64_t) {
  const mdg_gpu_tallies none = {};
  launch_list(gpu);
  launch_forces(gpu, &none);
  mdg_gpu_launch_leapfrog(gpu, gpu->system->time_step);
}

static mdg_status queue_steps(mdg_gpu *gpu, int64_t steps, mdg_error *error) {
  return mdg_gpu_queue_repeats(gpu, launch_step, 0, steps, error);
}

static mdg_status observe(mdg_gpu *gpu, mdg_sample *sample, mdg_error *error) {
  const mdg_outputs totals = {NULL, sample->energy, &sample->virial};
  mdg_gpu_tallies tallies;
  MDG_TRY(mdg_gpu_evaluate(gpu, &totals, &tallies, error));
  mdg_gpu_launch_kinetic(gpu, tallies.totals);
  return mdg_gpu_tally_end(gpu, &totals, sample, error);
}

static mdg_status count_entries(mdg_gpu *gpu, int64_t *entries, mdg_error *error) {
  int64_t in_range;
  return mdg_gpu_count_entries(gpu, entries, &in_range, error);
}

/* DECIDE is what the sort and the search cost on a step that keeps its list. The update follows the potential's
 * kernels. */
enum { DECIDE, SORT, SEARCH, POTENTIAL };

static mdg_status list_kernels(mdg_gpu *gpu, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  int64_t entries, in_range;
  MDG_TRY(mdg_gpu_count_entries(gpu, &entries, &in_range, error));
  const double column = (double)mdg_gpu_column_bytes(gpu), indices = (double)gpu->count * sizeof(int);
  kernels[DECIDE] = {"decide", "list", false, 0, 0};
  kernels[SORT] = {"sort", "list", true, (2 * gpu->column_count + 1) * column + 2 * indices, 0};
  kernels[SEARCH] = {"search", "list", true, column + indices + (double)entries * sizeof(int), 8.0 * entries};
  const int update = POTENTIAL + gpu->force_kernel_count;
  for (int k = POTENTIAL; k < update; k++) kernels[k] = {"", "forces"};
  const bool turns = gpu->torque.data;
  kernels[update] = {"update", "leapfrog", false, (turns ? 14 : 7) * column, (turns ? 250.0 : 38.0) * gpu->count};
  *count = update + 1;
  return gpu->force_kernel_count ? gpu->potential->describe(gpu, &kernels[POTENTIAL], error) : MDG_OK;
}

static void launch_kernels(const mdg_gpu *gpu, uint64_t chosen) {
  const mdg_gpu_tallies none = {};
  if (chosen >> DECIDE & 1) launch_list(gpu);
  if (chosen >> SORT & 1) mdg_gpu_launch_sort(gpu, true);
  if (chosen >> SEARCH & 1) mdg_gpu_launch_search(gpu, true);
  gpu->potential->launch(gpu, &none, chosen >> POTENTIAL);
  if (chosen >> (POTENTIAL + gpu->force_kernel_count) & 1) mdg_gpu_launch_leapfrog(gpu, 0);
}

static mdg_gpu_scheme make_scheme() {
  mdg_gpu_scheme scheme = {};
  scheme.create = create;
  scheme.reframe = reframe;
  scheme.catch_up = catch_up;
  scheme.set_owned = set_owned;
  scheme.launch_list = launch_list;
  scheme.launch_forces = launch_forces;
  scheme.arrays = arrays;
  scheme.get_forces = get_forces;
  scheme.leapfrog = leapfrog;
  scheme.queue_steps = queue_steps;
  scheme.observe = observe;
  scheme.visit_pairs = mdg_gpu_visit_pairs;
  scheme.count_entries = count_entries;
  scheme.list_kernels = list_kernels;
  scheme.launch_kernels = launch_kernels;
  scheme.list_building_kernels = 1 << SORT | 1 << SEARCH;
  return scheme;
}

const mdg_gpu_scheme *mdg_gpu_verlet_scheme(void) {
  static const mdg_gpu_scheme scheme = make_scheme();
  return &scheme;
}
