/* One step, and what `observe` says before it, against the same done on the host with the direct sum's forces:
 *
 *   v' = v + dt F / m,   x' = x + dt v' */
#include <inttypes.h>

#include "harness/gates/each.h"
#include "harness/gates/search.h"
#include "harness/model.h"

/* Of the velocity, the mass, the time step and the operations on them. */
enum { ROUNDINGS = 8 };

typedef struct {
  const mdg_system *system; /* its velocities are taken as leap-frog's */
  const mdg_direct *direct;
  mdg_resolution resolution;
  mdg_worst worst;
} exercise;

typedef struct {
  mdg_vec3 velocity, move;
  double velocity_limit, move_limit;
} outcome;

static outcome step_atom(const exercise *e, int64_t i) {
  const mdg_system *system = e->system;
  const mdg_vec3 before = system->state->velocity[i];
  const double dt = system->mobile[i] ? system->time_step : 0;
  const double response = dt / (system->mass[i] * system->units.mass_velocity2_to_energy);
  const mdg_vec3 change = mdg_scale(response, e->direct->exact.force[i]);
  outcome o = {.velocity = mdg_add(before, change)};
  o.velocity_limit = fabs(response) * e->direct->limits.atom[i].force +
                     ROUNDINGS * e->resolution.roundoff * (mdg_norm(before) + mdg_norm(change));
  o.move = mdg_scale(dt, o.velocity);
  o.move_limit = fabs(dt) * o.velocity_limit + mdg_resolution_at(&e->resolution, mdg_norm(o.move)) + e->resolution.grid;
  return o;
}

static mdg_status compare_sample(exercise *e, const mdg_engine *engine, mdg_error *error) {
  const mdg_system *system = e->system;
  mdg_sample sample = {.virial = {{{NAN}}}, .kinetic = NAN, .kinetic_half_step = NAN};
  for (int t = 0; t < MDG_TERM_CAPACITY; t++) sample.energy[t] = NAN;
  MDG_TRY(MDG_CALL(engine, observe, error, &sample));
  const mdg_outputs got = {.energy = sample.energy, .virial = &sample.virial};
  const mdg_comparison comparison = {system, &got, &e->direct->exact, &e->direct->limits, 1, "in a sample"};
  MDG_TRY(mdg_compare_outputs(&comparison, &e->worst, error));

  long double on_step = 0, half_step = 0;
  double limit = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    const outcome o = step_atom(e, i);
    const mdg_vec3 before = system->state->velocity[i], mean = mdg_scale(0.5, mdg_add(before, o.velocity));
    const double mass = system->mass[i] * system->units.mass_velocity2_to_energy;
    on_step += mass * mdg_dot(mean, mean) / 2;
    half_step += mass * (mdg_dot(before, before) + mdg_dot(o.velocity, o.velocity)) / 4;
    limit += mass * (mdg_norm(before) + mdg_norm(o.velocity) + o.velocity_limit) * o.velocity_limit;
  }
  limit += sqrt((double)system->atom_count) * 0x1p-53 * (double)half_step;
  mdg_worst_add(&e->worst, mdg_excess(sample.kinetic - (double)on_step, limit),
                "a sample's kinetic energy is %.12g, not %.12g", sample.kinetic, (double)on_step);
  mdg_worst_add(&e->worst, mdg_excess(sample.kinetic_half_step - (double)half_step, limit),
                "a sample's half-step kinetic energy is %.12g, not %.12g", sample.kinetic_half_step, (double)half_step);
  return MDG_OK;
}

static mdg_status compare_state(exercise *e, const mdg_engine *engine, const char *how, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = e->system;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  mdg_state got;
  MDG_NEW(&scratch, got.position, system->atom_count, error);
  MDG_NEW(&scratch, got.velocity, system->atom_count, error);
  for (int64_t i = 0; i < system->atom_count; i++) got.position[i] = got.velocity[i] = mdg_vec(NAN, NAN, NAN);
  MDG_TRY(MDG_CALL(engine, get_state, error, NULL, &got));
  for (int64_t i = 0; i < system->atom_count; i++) {
    const outcome o = step_atom(e, i);
    const mdg_vec3 astray = mdg_sub(mdg_sub(got.position[i], system->state->position[i]), o.move);
    const double velocity_error = mdg_norm(mdg_sub(got.velocity[i], o.velocity));
    const double position_error = mdg_norm(mdg_shortest_move(&system->box, &reciprocal, astray));
    mdg_worst_add(&e->worst, mdg_excess(velocity_error, o.velocity_limit),
                  "after %s, the velocity of atom %" PRId64 " is off by %.3g (limit %.3g)", how, system->id[i],
                  velocity_error, o.velocity_limit);
    mdg_worst_add(&e->worst, mdg_excess(position_error, o.move_limit),
                  "after %s, the position of atom %" PRId64 " is off by %.3g (limit %.3g)", how, system->id[i],
                  position_error, o.move_limit);
  }
  return MDG_OK;
}

mdg_status mdg_gate_leapfrog(const mdg_trial *trial, const mdg_system *system, const mdg_direct *direct,
                             mdg_error *error) {
  MDG_SCOPED_ENGINE(engine);
  exercise e = {system, direct, mdg_resolution_of(system, trial->target->options.precision), {0}};
  const mdg_backend *backend = trial->target->backend;
  MDG_TRY(mdg_engine_open(trial->target, system, &engine, error));
  if (backend->observe) MDG_TRY(compare_sample(&e, &engine, error));
  /* A whole step may take another path than its stages do, such as one fused kernel. */
  if (backend->run || !backend->leapfrog) {
    MDG_TRY(MDG_CALL(&engine, run, error, 1));
    MDG_TRY(compare_state(&e, &engine, "a run of one step", error));
  }
  if (backend->leapfrog) {
    if (backend->run) MDG_TRY(MDG_CALL(&engine, set_state, error, NULL, system->state));
    MDG_TRY(mdg_evaluate(&engine, &(mdg_outputs){0}, error));
    MDG_TRY(MDG_STAGE(&engine, leapfrog, error));
    MDG_TRY(compare_state(&e, &engine, "the stages of one step", error));
  }
  return mdg_gate_judge_worst(trial, "energy", "leapfrog", &e.worst, NULL, error);
}
