/* The half step of the chain that ends one step and the half that begins the next both act on u = v + h, the velocity
 * at t before the thermostat. So one sum over the atoms serves both, and their two factors are applied as one. */
#include <algorithm>

#include "gpu/state.cuh"
#include "gpu/step/chain.cuh"
#include "gpu/step/leapfrog.cuh"
#include "gpu/step/thermostat.cuh"
#include "gpu/steps.cuh"

enum { BLOCK = 256, BLOCKS_PER_PROCESSOR = 4, MAX_LINKS = 128 };

/* Over a group's atoms. */
struct motion {
  double kinetic; /* m u.u / 2 */
  double work;    /* m u.h */
};

MDG_INLINE motion warp_sum(motion part) { return {warp_sum(part.kinetic), warp_sum(part.work)}; }

/* A row of blocks for each group. Threads stride over the slots, and each block leaves one sum. */
template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    sum_motion(atom_arrays<real> atoms, const int *group_of, const mdg_bath *wanted, real half_step, bool planar,
               motion *sums) {
  __shared__ motion of_warp[BLOCK / WARP];
  const int group = (int)blockIdx.y;
  if (wanted[group].time < 0) return;
  motion sum = {};
  for (int64_t slot = thread_index(); slot < atoms.count; slot += thread_count()) {
    const vec4<real> velocity = atoms.velocity[slot], force = atoms.force[slot];
    if (velocity.w == 0 || group_at(group_of, atoms.atom_of, slot) != group) continue;
    const vec3<real> impulse = half_step * acting(force, planar), level = xyz(velocity) + velocity.w * impulse;
    sum.kinetic += dot(level, level) / (2 * velocity.w);
    sum.work += dot(level, impulse);
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) of_warp[threadIdx.x / WARP] = sum;
  __syncthreads();
  sum = warp_sum(threadIdx.x < BLOCK / WARP ? of_warp[threadIdx.x] : motion{});
  if (threadIdx.x == 0) sums[group * gridDim.x + blockIdx.x] = sum;
}

/* Step 0 has no earlier step to end. */
MDG_INLINE mdg_gpu_scaling close_and_open(const chain_view &chain, motion atoms, double half_step, bool is_first) {
  const double energy_before = chain_energy(chain);
  const double closing = is_first ? 1 : advance_chain(chain, half_step, atoms.kinetic);
  const double energy = chain_energy(chain);
  const double factor = closing * advance_chain(chain, half_step, closing * closing * atoms.kinetic);
  const double late_gain = (factor * factor - 1) * atoms.kinetic + (factor - 1) * atoms.work;
  const double half_step_gain = (late_gain + energy_before + chain_energy(chain)) / 2 - energy;
  return {factor - 1, closing, (closing * closing - 1) * atoms.kinetic, half_step_gain, energy};
}

struct chain_arrays {
  const mdg_bath *wanted;
  const motion *sums;
  mdg_gpu_link *links;
  mdg_gpu_scaling *scaling;
  mdg_chain shape;
  int blocks;
  double boltzmann;
};

/* A warp for each group adds up the blocks' sums. Its first thread then moves a copy of the chain, which a trial
 * drops. */
__global__ static void move_chains(chain_arrays chains, const mdg_gpu_control *control, double half_step, bool trial) {
  __shared__ mdg_gpu_link link[MAX_LINKS];
  const int64_t group = blockIdx.x;
  const mdg_bath wanted = chains.wanted[group];
  if (wanted.time < 0 || chains.shape.length < 1 || control->halted) return;
  motion sum = {};
  for (int block = (int)threadIdx.x; block < chains.blocks; block += WARP) {
    const motion part = chains.sums[group * chains.blocks + block];
    sum.kinetic += part.kinetic;
    sum.work += part.work;
  }
  sum = warp_sum(sum);
  if (threadIdx.x > 0) return;
  mdg_gpu_link *kept = chains.links + group * chains.shape.length;
  for (int n = 0; n < chains.shape.length; n++) link[n] = kept[n];
  const chain_view chain = {link, chains.shape, wanted.freedoms, chains.boltzmann * wanted.temperature,
                            2 * M_PI / wanted.time};
  chains.scaling[group] = close_and_open(chain, sum, half_step, control->steps == 0);
  for (int n = 0; n < chains.shape.length && !trial; n++) kept[n] = link[n];
}

template <typename real>
static void launch(const mdg_gpu *gpu, double time_step, bool trial) {
  const mdg_gpu_thermostat *own = gpu->thermostat;
  const int groups = gpu->system->coupling->group_count;
  const chain_arrays chains = {(const mdg_bath *)own->wanted.data,
                               (const motion *)own->sums.data,
                               (mdg_gpu_link *)own->links.data,
                               (mdg_gpu_scaling *)own->scaling.data,
                               own->chain,
                               own->blocks,
                               gpu->system->units.boltzmann};
  const atom_arrays<real> atoms = atoms_of<real>(gpu);
  sum_motion<<<dim3(own->blocks, groups), BLOCK, 0, gpu->stream>>>(atoms, (const int *)own->group_of.data,
                                                                   chains.wanted, (real)(time_step / 2),
                                                                   gpu->system->planar, (motion *)own->sums.data);
  move_chains<<<groups, WARP, 0, gpu->stream>>>(chains, atoms.control, time_step / 2, trial);
}

void mdg_gpu_launch_thermostat(const mdg_gpu *gpu, double time_step) {
  MDG_IN_PRECISION(gpu, launch, gpu, time_step, false);
}

static mdg_status check_coupling(const mdg_system *system, mdg_error *error) {
  const mdg_coupling *coupling = system->coupling;
  const bool has_chains = coupling->thermostat == MDG_NOSE_HOOVER && coupling->integrator == MDG_VELOCITY_VERLET &&
                          coupling->temperature_interval == 1 && coupling->chain.length <= MAX_LINKS;
  if ((has_chains || coupling->thermostat == MDG_NO_THERMOSTAT) && coupling->barostat == MDG_NO_BAROSTAT &&
      coupling->momentum_interval == 0)
    return MDG_OK;
  return MDG_FAIL(
      error, MDG_ERROR_NOT_PROVIDED,
      "without molecules, back end gpu has no coupling but a Nose-Hoover chain of up to %d links at every step",
      (int)MAX_LINKS);
}

/* On the device, a group that its chain would not act on has a negative time. */
static mdg_status put_groups(mdg_gpu *gpu, mdg_gpu_thermostat *own, mdg_error *error) {
  const mdg_coupling *coupling = gpu->system->coupling;
  const size_t groups = coupling->group_count;
  MDG_SCOPED_ARENA(scratch);
  mdg_bath *wanted;
  mdg_gpu_scaling *idle;
  MDG_NEW(&scratch, wanted, groups, error);
  MDG_NEW(&scratch, idle, groups, error);
  for (size_t g = 0; g < groups; g++) {
    const mdg_bath given = coupling->group[g];
    const bool acts =
        coupling->thermostat == MDG_NOSE_HOOVER && given.time > 0 && given.temperature > 0 && given.freedoms > 0;
    wanted[g] = {given.temperature, acts ? given.time : -1, given.freedoms};
    idle[g].closing = 1;
  }
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &own->wanted, wanted, groups * sizeof *wanted, gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &own->scaling, idle, groups * sizeof *idle, gpu->stream, error));
  if (groups == 1) return MDG_OK;
  return mdg_gpu_upload(&gpu->pool, &own->group_of, gpu->system->group, gpu->count * sizeof(int), gpu->stream, error);
}

mdg_status mdg_gpu_thermostat_create(mdg_gpu *gpu, mdg_error *error) {
  const mdg_coupling *coupling = gpu->system->coupling;
  if (!coupling) return MDG_OK;
  MDG_TRY(check_coupling(gpu->system, error));
  if (coupling->integrator != MDG_VELOCITY_VERLET) return MDG_OK;
  MDG_NEW(&gpu->arena, gpu->thermostat, 1, error);
  mdg_gpu_thermostat *own = gpu->thermostat;
  own->chain = coupling->chain;
  own->blocks = std::min((int)mdg_gpu_blocks(gpu->count, BLOCK), BLOCKS_PER_PROCESSOR * gpu->processor_count);
  const size_t groups = coupling->group_count, links = groups * std::max(own->chain.length, 1);
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &own->links, links * sizeof(mdg_gpu_link), gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &own->sums, groups * own->blocks * sizeof(motion), gpu->stream, error));
  return put_groups(gpu, own, error);
}

/* What the chains would do in the next step. */
static mdg_status try_chains(mdg_gpu *gpu, mdg_arena *arena, mdg_gpu_scaling **scaling, mdg_error *error) {
  const int groups = gpu->system->coupling->group_count;
  MDG_NEW(arena, *scaling, groups, error);
  MDG_IN_PRECISION(gpu, launch, gpu, gpu->system->time_step, true);
  return mdg_gpu_download(*scaling, &gpu->thermostat->scaling, groups * sizeof **scaling, gpu->stream, error);
}

mdg_status mdg_gpu_thermostat_observe(mdg_gpu *gpu, mdg_sample *sample, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_gpu_scaling *scaling;
  MDG_TRY(try_chains(gpu, &scratch, &scaling, error));
  for (int g = 0; g < gpu->system->coupling->group_count; g++) {
    sample->kinetic += scaling[g].kinetic_gain;
    sample->kinetic_half_step += scaling[g].half_step_gain;
    sample->bath_energy += scaling[g].energy;
  }
  return MDG_OK;
}

mdg_status mdg_gpu_thermostat_level_velocities(mdg_gpu *gpu, mdg_vec3 *velocity, mdg_error *error) {
  const mdg_system *system = gpu->system;
  const mdg_outputs no_totals = {};
  MDG_SCOPED_ARENA(scratch);
  mdg_gpu_tallies tallies;
  mdg_gpu_scaling *scaling;
  mdg_vec3 *force;
  MDG_NEW(&scratch, force, gpu->count, error);
  MDG_TRY(mdg_gpu_evaluate(gpu, &no_totals, &tallies, error));
  MDG_TRY(try_chains(gpu, &scratch, &scaling, error));
  MDG_TRY(mdg_gpu_get_vectors(gpu, &gpu->force, force, error));
  MDG_TRY(mdg_gpu_get_vectors(gpu, &gpu->column[VELOCITY], velocity, error));
  const double half_step = system->time_step / (2 * system->units.mass_velocity2_to_energy);
  for (int i = 0; i < gpu->count; i++) {
    if (!system->mobile[i]) continue;
    if (system->planar) force[i].z = 0;
    const mdg_vec3 kicked = mdg_add_scaled(velocity[i], half_step / system->mass[i], force[i]);
    velocity[i] = mdg_scale(scaling[system->group[i]].closing, kicked);
  }
  return MDG_OK;
}
