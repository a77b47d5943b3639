/*   v(t + dt/2) = v(t - dt/2) + dt F(t) / m
 *   x(t + dt)   = x(t) + dt v(t + dt/2)
 *
 * and likewise for angular momenta and orientations: see ref/step/rotation.c. */
#include "ref/step/leapfrog.h"

#include <inttypes.h>
#include <omp.h>

#include "ref/forces.h"
#include "ref/step/rotation.h"

static mdg_vec3 velocity_change(const mdg_system *system, const mdg_vec3 *force, int64_t i) {
  if (!system->mobile[i]) return mdg_vec(0, 0, 0);
  const mdg_vec3 acting = mdg_vec(force[i].x, force[i].y, system->planar ? 0 : force[i].z);
  return mdg_scale(system->time_step / (system->mass[i] * system->units.mass_velocity2_to_energy), acting);
}

/* Returns the first atom that moved further than the cut-off, or by no number at all; else -1. */
static int64_t advance(const mdg_ref_frame *frame, const mdg_vec3 *force, const mdg_state *state) {
  const mdg_system *system = frame->system;
  int64_t runaway = INT64_MAX;
#pragma omp parallel for num_threads(frame->threads) reduction(min : runaway)
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!system->mobile[i]) continue;
    state->velocity[i] = mdg_add(state->velocity[i], velocity_change(system, force, i));
    const mdg_vec3 move = mdg_scale(system->time_step, state->velocity[i]);
    if (mdg_dot(move, move) <= system->cutoff * system->cutoff)
      state->position[i] = mdg_add(state->position[i], move);
    else if (i < runaway)
      runaway = i;
  }
  return runaway == INT64_MAX ? -1 : runaway;
}

static void measure_kinetic(const mdg_ref_frame *frame, const mdg_vec3 *force, const mdg_state *state,
                            mdg_sample *sample) {
  const mdg_system *system = frame->system;
  long double on_step = 0, half_step = 0;
#pragma omp parallel for num_threads(frame->threads) reduction(+ : on_step, half_step)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 before = state->velocity[i], after = mdg_add(before, velocity_change(system, force, i));
    const mdg_vec3 now = mdg_scale(0.5, mdg_add(before, after));
    on_step += system->mass[i] * mdg_dot(now, now) / 2;
    half_step += system->mass[i] * (mdg_dot(before, before) + mdg_dot(after, after)) / 4;
  }
  sample->kinetic = system->units.mass_velocity2_to_energy * (double)on_step;
  sample->kinetic_half_step = system->units.mass_velocity2_to_energy * (double)half_step;
}

static mdg_status leapfrog(mdg_ref *ref, mdg_error *error) {
  const int64_t runaway = advance(&ref->frame, ref->force, &ref->state);
  if (ref->torque) mdg_ref_rotate(&ref->frame, ref->torque, &ref->state);
  ref->steps++;
  if (runaway < 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                  "step %" PRId64 ": atom %" PRId64 " moved further than the cut-off; the system has blown up",
                  ref->steps, ref->frame.system->id[runaway]);
}

static mdg_status step(mdg_ref *ref, mdg_error *error) {
  MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){0}, error));
  return leapfrog(ref, error);
}

static mdg_status observe(mdg_ref *ref, mdg_sample *sample, mdg_error *error) {
  MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){.energy = sample->energy, .virial = &sample->virial}, error));
  measure_kinetic(&ref->frame, ref->force, &ref->state, sample);
  if (ref->torque) mdg_ref_add_rotational_energy(&ref->frame, ref->torque, &ref->state, sample);
  return MDG_OK;
}

static int32_t list_kernels(const mdg_ref *ref, mdg_kernel *kernels) {
  const double atoms = (double)ref->frame.system->atom_count;
  kernels[0] = (mdg_kernel){"update", "leapfrog", false, 5 * atoms * sizeof(mdg_vec3), 12 * atoms};
  if (!ref->torque) return 1;
  kernels[1] = (mdg_kernel){"rotate", "leapfrog", false, atoms * (4 * sizeof(mdg_vec3) + 2 * sizeof(mdg_quaternion)),
                            260 * atoms};
  return 2;
}

static mdg_status time_kernels(mdg_ref *ref, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_state copy;
  MDG_TRY(mdg_ref_clone_state(&scratch, &ref->state, ref->frame.system->atom_count, &copy, error));
  const double start = omp_get_wtime();
  for (int32_t repeat = 0; repeat < repeats; repeat++) {
    if (chosen & 1) (void)advance(&ref->frame, ref->force, &copy);
    if (chosen & 2) mdg_ref_rotate(&ref->frame, ref->torque, &copy);
  }
  *seconds = omp_get_wtime() - start;
  return MDG_OK;
}

const mdg_ref_integrator mdg_ref_leapfrog = {
    .leapfrog = leapfrog, .step = step, .observe = observe, .list_kernels = list_kernels, .time_kernels = time_kernels};
