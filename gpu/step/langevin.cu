/* Friction and noise change v to v' in the middle of a step, so an atom moves with their mean. The solvers find the old
 * bonds from that velocity, and correct it over dt. So the mean is what is stored while they run, and v' is then twice
 * the corrected mean less v. In both kernels a thread takes many atoms, so that the atomics on the heat are few. */
#include <algorithm>

#include "gpu/step/coupling_random.cuh"
#include "gpu/step/langevin.cuh"

enum { BLOCK = 256, BLOCKS_PER_PROCESSOR = 8 };

/* v' = v + growth v + R sqrt(energy / m) */
struct friction_factors {
  double growth, energy;
};

mdg_status mdg_gpu_langevin_create(mdg_gpu *gpu, mdg_gpu_langevin *langevin, mdg_error *error) {
  const mdg_system *system = gpu->system;
  const mdg_coupling *coupling = system->coupling;
  if (coupling->thermostat != MDG_LANGEVIN) return MDG_OK;
  if (gpu->molecular->settle || gpu->molecular->lincs)
    MDG_TRY(mdg_gpu_reserve(&gpu->pool, &langevin->earlier, mdg_gpu_column_bytes(gpu), error));
  MDG_SCOPED_ARENA(scratch);
  friction_factors *factors;
  MDG_NEW(&scratch, factors, coupling->group_count, error);
  for (int g = 0; g < coupling->group_count; g++) {
    const mdg_bath &group = coupling->group[g];
    const double decay = group.time > 0 ? system->time_step / group.time : 0;
    factors[g] = {expm1(-decay), -expm1(-2 * decay) * system->units.boltzmann * group.temperature};
  }
  return mdg_gpu_upload(&gpu->pool, &langevin->factors, factors, coupling->group_count * sizeof *factors, gpu->stream,
                        error);
}

template <typename real>
MDG_INLINE double kinetic_loss(vec4<real> before, vec3<real> after) {
  return dot(xyz(before) - after, xyz(before) + after) / (2 * before.w);
}

/* Every lane of the warp must call it. */
MDG_INLINE void add_heat(mdg_gpu_bath *bath, double heat) {
  heat = warp_sum(heat);
  if (lane_index() == 0 && heat != 0) atomicAdd(&bath->friction_heat[blockIdx.x % HEAT_ROWS], heat);
}

/* An atom's random numbers follow from its place in the system, which is its place here. */
template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    friction(molecule_arrays<real> atoms, const friction_factors *factors, const int *group_of, uint64_t seed,
             real half_step, vec4<real> *earlier, mdg_gpu_bath *bath) {
  if (atoms.control->halted) return;
  const metric<real> space = metric_in(atoms.geometry, real());
  const int64_t step = atoms.control->steps - 1;
  double heat = 0;
  for (int64_t i = thread_index(); i < atoms.count; i += thread_count()) {
    const vec4<real> old = atoms.velocity[i];
    if (old.w == 0) continue;
    const friction_factors group = factors[group_of ? group_of[i] : 0];
    random_stream random = stream_of(seed, step, 1 + i);
    const real x = draw_normal<real>(random), y = draw_normal<real>(random), z = draw_normal<real>(random);
    const real spread = sqrt((real)group.energy * old.w);
    const vec3<real> change = (real)group.growth * xyz(old) + spread * vec3<real>{x, y, z};
    const vec3<real> stored = xyz(old) + real(earlier ? 0.5 : 1) * change;
    atoms.position[i] = moved(space, atoms.position[i], half_step * change);
    atoms.velocity[i] = with_w(stored, old.w);
    if (earlier)
      earlier[i] = old;
    else
      heat += kinetic_loss(old, stored);
  }
  add_heat(bath, heat);
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    end_friction(molecule_arrays<real> atoms, const vec4<real> *earlier, mdg_gpu_bath *bath) {
  if (atoms.control->halted) return;
  double heat = 0;
  for (int64_t i = thread_index(); i < atoms.count; i += thread_count()) {
    const vec4<real> mean = atoms.velocity[i];
    if (mean.w == 0) continue;
    const vec4<real> old = earlier[i];
    const vec3<real> velocity = xyz(mean) + (xyz(mean) - xyz(old));
    atoms.velocity[i] = with_w(velocity, mean.w);
    heat += kinetic_loss(old, velocity);
  }
  add_heat(bath, heat);
}

static unsigned block_count(const mdg_gpu *gpu) {
  return std::min(mdg_gpu_blocks(gpu->count, BLOCK), (unsigned)BLOCKS_PER_PROCESSOR * gpu->processor_count);
}

template <typename real>
static void launch_friction(const mdg_gpu *gpu, const mdg_gpu_langevin *langevin, const mdg_gpu_coupler *coupler) {
  friction<real><<<block_count(gpu), BLOCK, 0, gpu->stream>>>(
      molecules_of<real>(gpu), (const friction_factors *)langevin->factors.data, (const int *)coupler->group_of.data,
      gpu->system->coupling->seed, (real)(gpu->system->time_step / 2), (vec4<real> *)langevin->earlier.data,
      (mdg_gpu_bath *)coupler->bath.data);
}

void mdg_gpu_launch_friction(const mdg_gpu *gpu, const mdg_gpu_langevin *langevin, const mdg_gpu_coupler *coupler) {
  MDG_IN_PRECISION(gpu, launch_friction, gpu, langevin, coupler);
}

template <typename real>
static void launch_end(const mdg_gpu *gpu, const mdg_gpu_langevin *langevin, const mdg_gpu_coupler *coupler) {
  end_friction<real><<<block_count(gpu), BLOCK, 0, gpu->stream>>>(
      molecules_of<real>(gpu), (const vec4<real> *)langevin->earlier.data, (mdg_gpu_bath *)coupler->bath.data);
}

void mdg_gpu_launch_end_friction(const mdg_gpu *gpu, const mdg_gpu_langevin *langevin, const mdg_gpu_coupler *coupler) {
  MDG_IN_PRECISION(gpu, launch_end, gpu, langevin, coupler);
}
