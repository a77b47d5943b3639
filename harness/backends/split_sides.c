/* The two sides at work, and what passes between them. It uses only the entries that every table may have. */
#include "harness/backends/split_sides.h"

#include <pthread.h>
#include <string.h>

#include "core/clock.h"
#include "harness/model/model.h"
#include "harness/model/outputs.h"

mdg_status mdg_sides_divide(mdg_sides *sides, double fraction, mdg_error *error) {
  sides->fraction = fraction;
  sides->border = sides->first + llround(fraction * (double)(sides->end - sides->first));
  MDG_TRY(MDG_CALL(&sides->gpu.inner, set_owned, error, sides->first, sides->border - sides->first));
  return MDG_CALL(&sides->cpu, set_owned, error, sides->border, sides->end - sides->border);
}

static void add_copy_time(mdg_split_times *times, double start) {
  const double seconds = mdg_wall_seconds() - start;
  times->copies += seconds;
  times->whole += seconds;
}

mdg_status mdg_sides_catch_up(mdg_sides *sides, mdg_split_times *times, mdg_error *error) {
  if (!sides->cpu_is_behind) return MDG_OK;
  const double start = mdg_wall_seconds();
  const mdg_state state = {.position = sides->fetched.position, .orientation = sides->fetched.orientation};
  MDG_TRY(MDG_CALL(&sides->gpu.inner, get_state, error, NULL, &state));
  MDG_TRY(mdg_instance_follow(&sides->cpu, &state, sides->position, error));
  sides->cpu_is_behind = false;
  add_copy_time(times, start);
  return MDG_OK;
}

typedef struct {
  const mdg_instance *instance;
  const mdg_outputs *outputs;
  double seconds;
  mdg_status status;
  mdg_error error;
} job;

static void *work(void *argument) {
  job *side = argument;
  const double start = mdg_wall_seconds();
  side->status = MDG_CALL(side->instance, forces, &side->error, side->outputs);
  side->seconds = mdg_wall_seconds() - start;
  return NULL;
}

/* The CPU's side keeps the calling thread, and with it the pool of OpenMP threads. */
static mdg_status work_together(job *gpu, job *cpu, mdg_error *error) {
  pthread_t thread;
  const int refusal = pthread_create(&thread, NULL, work, gpu);
  if (refusal)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot start a thread to drive the GPU: %s", strerror(refusal));
  work(cpu);
  (void)pthread_join(thread, NULL);
  const job *worse = gpu->status != MDG_OK ? gpu : cpu;
  if (worse->status != MDG_OK) *error = worse->error;
  return worse->status;
}

mdg_status mdg_sides_evaluate(mdg_sides *sides, const mdg_outputs *outputs, mdg_split_times *times, mdg_error *error) {
  MDG_TRY(mdg_sides_catch_up(sides, times, error));
  const double start = mdg_wall_seconds();
  const int64_t count = sides->system->atom_count;
  MDG_SCOPED_ARENA(scratch);
  double energy[MDG_TERM_CAPACITY];
  mdg_mat3 virial;
  mdg_outputs part = sides->cpu_part;
  part.energy = outputs->energy ? energy : NULL;
  part.virial = outputs->virial ? &virial : NULL;
  if (outputs->atom_energy) MDG_NEW(&scratch, part.atom_energy, count, error);
  if (outputs->atom_virial) MDG_NEW(&scratch, part.atom_virial, count, error);

  job gpu = {.instance = &sides->gpu.inner, .outputs = outputs}, cpu = {.instance = &sides->cpu, .outputs = &part};
  MDG_TRY(work_together(&gpu, &cpu, error));
  mdg_outputs_add(sides->system, outputs, &part);
  mdg_split_times_add(times, &(mdg_split_times){gpu.seconds, cpu.seconds, 0, mdg_wall_seconds() - start, 1});
  return MDG_OK;
}

mdg_status mdg_sides_kick(mdg_sides *sides, double time, mdg_split_times *times, mdg_error *error) {
  const double start = mdg_wall_seconds();
  const mdg_state state = {.velocity = sides->fetched.velocity, .angular_momentum = sides->fetched.angular_momentum};
  MDG_TRY(MDG_CALL(&sides->gpu.inner, get_state, error, NULL, &state));
  mdg_kick(sides->system, &sides->cpu_part, time, &state);
  MDG_TRY(MDG_CALL(&sides->gpu.inner, set_state, error, NULL, &state));
  add_copy_time(times, start);
  return MDG_OK;
}

/* Neither side can give the kinetic energies, which need the whole force. With h the gain of half a step, they are
 * those of v + h, and of that plus those of h. */
mdg_status mdg_sides_observe(mdg_sides *sides, mdg_sample *sample, mdg_error *error) {
  const mdg_system *system = sides->system;
  const mdg_state *state = &sides->fetched;
  MDG_SCOPED_ARENA(scratch);
  *sample = (mdg_sample){.box = sides->box};
  mdg_outputs outputs = {.energy = sample->energy, .virial = &sample->virial};
  MDG_NEW(&scratch, outputs.force, system->atom_count, error);
  if (state->orientation) MDG_NEW(&scratch, outputs.torque, system->atom_count, error);
  MDG_TRY(mdg_sides_evaluate(sides, &outputs, &(mdg_split_times){0}, error));
  MDG_TRY(MDG_CALL(&sides->gpu.inner, get_state, error, NULL, state));
  mdg_system now = *system;
  now.state = state;
  const size_t bytes = (size_t)system->atom_count * sizeof(mdg_vec3);
  mdg_kick(system, &outputs, system->time_step / 2, state);
  sample->kinetic = mdg_kinetic_energy(&now);
  memset(state->velocity, 0, bytes);
  sample->rotational = mdg_kinetic_energy(&now);
  if (state->angular_momentum) memset(state->angular_momentum, 0, bytes);
  mdg_kick(system, &outputs, system->time_step / 2, state);
  sample->kinetic_half_step = sample->kinetic + mdg_kinetic_energy(&now);
  return MDG_OK;
}
