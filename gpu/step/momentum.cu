#include <algorithm>

#include "gpu/step/momentum.cuh"

enum { BLOCK = 256 };

mdg_status mdg_gpu_centres_create(mdg_gpu *gpu, mdg_gpu_centres *centres, mdg_error *error) {
  const size_t groups = gpu->system->coupling->momentum_group_count;
  if (groups == 0) return MDG_OK;
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &centres->sums, groups * sizeof(vec4<double>), error));
  return mdg_gpu_upload(&gpu->pool, &centres->group_of, gpu->system->momentum_group, gpu->count * sizeof(int),
                        gpu->stream, error);
}

/* A thread takes many atoms. Row g of the grid takes those of group g. */
template <typename real>
__global__ static void sum_momenta(molecule_arrays<real> atoms, const double *mass, const int *group_of,
                                   vec4<double> *sums) {
  vec3<double> momentum = {};
  double total = 0;
  for (int64_t i = thread_index(); i < atoms.count; i += thread_count()) {
    if (group_of[i] != (int)blockIdx.y) continue;
    const vec4<real> v = atoms.velocity[i];
    if (v.w == 0) continue;
    momentum += mass[i] * vec3<double>{v.x, v.y, v.z};
    total += mass[i];
  }
  momentum = {warp_sum(momentum.x), warp_sum(momentum.y), warp_sum(momentum.z)};
  total = warp_sum(total);
  if (lane_index() != 0 || total == 0) return;
  atomic_add(&sums[blockIdx.y], momentum);
  atomicAdd(&sums[blockIdx.y].w, total);
}

/* A thread for each atom. The first also counts the energy. */
template <typename real>
__global__ static void stop_centres(molecule_arrays<real> atoms, const int *group_of, const vec4<double> *sums,
                                    int groups, double *energy) {
  const int64_t i = thread_index();
  if (i >= atoms.count || atoms.control->halted) return;
  for (int g = 0; g < groups && i == 0; g++)
    if (sums[g].w > 0) *energy += dot(xyz(sums[g]), xyz(sums[g])) / (2 * sums[g].w);
  const vec4<real> v = atoms.velocity[i];
  if (group_of[i] < 0 || v.w == 0) return;
  const vec4<double> sum = sums[group_of[i]];
  const vec3<double> own = vec3<double>{v.x, v.y, v.z} - 1 / sum.w * xyz(sum);
  atoms.velocity[i] = {(real)own.x, (real)own.y, (real)own.z, v.w};
}

template <typename real>
static void launch(const mdg_gpu *gpu, const mdg_gpu_centres *centres, void *velocity, double *energy) {
  molecule_arrays<real> atoms = molecules_of<real>(gpu);
  atoms.velocity = (vec4<real> *)velocity;
  const int groups = gpu->system->coupling->momentum_group_count, *group_of = (const int *)centres->group_of.data;
  vec4<double> *sums = (vec4<double> *)centres->sums.data;
  const unsigned blocks = mdg_gpu_blocks(gpu->count, BLOCK);
  const dim3 grid(std::min(blocks, 2u * gpu->processor_count), groups);
  (void)cudaMemsetAsync(sums, 0, groups * sizeof *sums, gpu->stream);
  sum_momenta<<<grid, BLOCK, 0, gpu->stream>>>(atoms, (const double *)gpu->mass.data, group_of, sums);
  stop_centres<<<blocks, BLOCK, 0, gpu->stream>>>(atoms, group_of, sums, groups, energy);
}

void mdg_gpu_launch_stop_centres(const mdg_gpu *gpu, const mdg_gpu_centres *centres, void *velocity, double *energy) {
  MDG_IN_PRECISION(gpu, launch, gpu, centres, velocity, energy);
}
