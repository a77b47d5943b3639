/* Timing force kernels that cannot be trusted to repeat their work. Before each repeat a small kernel moves every atom
 * at random and clears the forces, so no result is of use twice. Its own time is measured apart and taken off.
 *
 * The very last repeat gets the true positions, which no launch of this timing has seen. So the state is left as it
 * was, and the forces that remain can be checked. */
#include "gpu/plugin.cuh"
#include "gpu/plugin.h"
#include "gpu/potentials/sites.cuh"
#include "gpu/steps.cuh"
#include "gpu/timing.cuh"
#include "mdgauge/device.h"

enum { BLOCK = 256 };

static const double NOISE = 1e-3;              /* of the cut-off along each edge: about one step's worth */
static const double EVENT_RESOLUTION = 0.5e-6; /* seconds, as cudaEventElapsedTime states it */

struct batch {
  mdg_device_job arrays;
  const void *true_position;
  uint32_t *warming_up; /* on the device: not 0 during the first of the graph's two runs */
  uint32_t seed;
  int32_t repeats;
  bool with_forces;
};

/* Between -1 and 1. The odd multipliers carry each bit upwards, and the shifts bring it down again. */
MDG_INLINE float next_random(uint32_t *state) {
  uint32_t bits = *state += 0x9e3779b9;
  bits = (bits ^ bits >> 16) * 0x85ebca6b;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35;
  return 0x1p-31f * (float)(int32_t)bits;
}

/* A thread for each slot. `reach` is in units of a position. */
template <typename real>
__global__ static void __launch_bounds__(BLOCK) disturb(batch b, int32_t repeats_left, vec3<float> reach) {
  const int64_t slot = thread_index();
  if (slot >= b.arrays.slot_count) return;
  site<real> s = ((const site<real> *)b.true_position)[slot];
  const uint32_t to_come = repeats_left + (*b.warming_up ? b.repeats : 0);
  uint32_t state = (b.seed * 1021 + to_come) * 0x01000193 + (uint32_t)slot;
  if (to_come > 0) {
    s.x += (fixed<real>)(difference<real>)(reach.x * next_random(&state));
    s.y += (fixed<real>)(difference<real>)(reach.y * next_random(&state));
    s.z += (fixed<real>)(difference<real>)(reach.z * next_random(&state));
  }
  ((site<real> *)b.arrays.position)[slot] = s;
  ((vec4<real> *)b.arrays.force)[slot] = {};
  if (b.arrays.torque) ((vec4<real> *)b.arrays.torque)[slot] = {};
}

template <typename real>
static void launch_disturb(const mdg_gpu *gpu, const batch *b, int32_t repeats_left) {
  float reach[3];
  for (int a = 0; a < 3; a++) {
    const double period = b->arrays.period[a] * mdg_norm(gpu->frame.box.edges.row[a]);
    reach[a] = (float)ldexp(NOISE * gpu->system->cutoff / period, 8 * sizeof(real));
  }
  const vec3<float> reaches = {reach[0], reach[1], reach[2]};
  disturb<real><<<mdg_gpu_blocks(b->arrays.slot_count, BLOCK), BLOCK, 0, gpu->stream>>>(*b, repeats_left, reaches);
}

static void launch_batch(const mdg_gpu *gpu, uint64_t argument) {
  const batch *b = (const batch *)argument; /* NOLINT(performance-no-int-to-ptr): it was made from one */
  const mdg_gpu_tallies none = {};
  for (int32_t left = b->repeats - 1; left >= 0; left--) {
    MDG_IN_PRECISION(gpu, launch_disturb, gpu, b, left);
    if (b->with_forces) (gpu->plugin ? mdg_gpu_launch_plugin : gpu->scheme->launch_forces)(gpu, &none);
  }
  (void)cudaMemsetAsync(b->warming_up, 0, sizeof *b->warming_up, gpu->stream);
}

/* The true positions are gone before the capture, so that work outside the graph cannot read them. */
static mdg_status time_batch(const mdg_gpu *gpu, const batch *b, double *seconds, mdg_error *error) {
  MDG_CUDA(cudaMemsetAsync(b->warming_up, 1, sizeof *b->warming_up, gpu->stream));
  MDG_IN_PRECISION(gpu, launch_disturb, gpu, b, b->repeats);
  MDG_CUDA(cudaStreamSynchronize(gpu->stream));
  return mdg_gpu_time_launches(gpu, launch_batch, (uint64_t)b, 1, seconds, error);
}

mdg_status mdg_gpu_time_forces(void *handle, int32_t repeats, double *seconds, mdg_error *error) {
  mdg_gpu *gpu = (mdg_gpu *)handle;
  MDG_CUDA(cudaSetDevice(gpu->device));
  MDG_TRY(mdg_gpu_update_list(gpu, error));
  const mdg_device_job arrays = gpu->scheme->arrays(gpu);
  const size_t bytes = arrays.slot_count * (gpu->mixed ? sizeof(site<float>) : sizeof(site<double>));
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->staging, bytes + sizeof(uint32_t), error));
  char *spare = (char *)gpu->staging.data;
  MDG_CUDA(cudaMemcpyAsync(spare, arrays.position, bytes, cudaMemcpyDeviceToDevice, gpu->stream));

  batch b = {arrays, spare, (uint32_t *)(spare + bytes), ++gpu->timings, repeats, false};
  double without, with;
  MDG_TRY(time_batch(gpu, &b, &without, error));
  b.with_forces = true;
  MDG_TRY(time_batch(gpu, &b, &with, error));
  *seconds = fmax(with - without, EVENT_RESOLUTION) / repeats;
  return mdg_gpu_catch_up(gpu, error);
}

mdg_status mdg_gpu_get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  mdg_gpu *gpu = (mdg_gpu *)handle;
  MDG_CUDA(cudaSetDevice(gpu->device));
  const mdg_gpu_tallies none = {};
  mdg_gpu_launch_spread_sites(gpu, &none);
  mdg_outputs outputs = {};
  outputs.force = force;
  outputs.torque = torque;
  return gpu->scheme->get_forces(gpu, &outputs, error);
}
