/* One step, and what `observe` says before it, against the same done on the host with the direct sum's forces:
 *
 *   v' = v + dt F / m,   x' = x + dt v',   L' = L + dt torque
 *
 * and an orientation follows L' by Richardson extrapolation of Euler steps, as in LAMMPS's fix nve/asphere. */
#include <inttypes.h>

#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/oracle/rotation.h"
#include "harness/oracle/search.h"
#include "harness/oracle/sites.h"

/* Of the velocity, the mass, the time step and the operations on them. */
enum { ROUNDINGS = 8 };
/* After this many more steps, orientations must still be unit and a planar system flat. */
enum { LATER_STEPS = 30 };

typedef struct {
  const mdg_system *system; /* its velocities are taken as leap-frog's */
  const mdg_direct *direct;
  mdg_resolution resolution;
  mdg_system got;
  mdg_worst worst;
} exercise;

typedef struct {
  mdg_vec3 velocity, move;
  double velocity_limit, move_limit;
} outcome;

typedef struct {
  mdg_vec3 momentum;
  mdg_quaternion orientation;
  double momentum_limit, orientation_limit;
  double mobility; /* the largest inverse moment */
} spin;

static outcome step_atom(const exercise *e, int64_t i) {
  const mdg_system *system = e->system;
  const mdg_vec3 before = system->state->velocity[i];
  const double dt = system->mobile[i] ? system->time_step : 0;
  const double response = system->mobile[i] ? dt / (system->mass[i] * system->units.mass_velocity2_to_energy) : 0;
  mdg_vec3 change = mdg_scale(response, e->direct->exact.force[i]);
  if (system->planar) change.z = 0;
  outcome o = {.velocity = mdg_add(before, change)};
  o.velocity_limit = fabs(response) * e->direct->limits.atom[i].force +
                     ROUNDINGS * e->resolution.roundoff * (mdg_norm(before) + mdg_norm(change));
  o.move = mdg_scale(dt, o.velocity);
  o.move_limit = fabs(dt) * o.velocity_limit + mdg_resolution_at(&e->resolution, mdg_norm(o.move)) + e->resolution.grid;
  return o;
}

static mdg_vec3 angular_velocity(mdg_quaternion q, mdg_vec3 momentum, mdg_vec3 inertia) {
  mdg_vec3 body = mdg_quaternion_turn((mdg_quaternion){q.w, -q.x, -q.y, -q.z}, momentum);
  for (int a = 0; a < 3; a++) body.at[a] = inertia.at[a] > 0 ? body.at[a] / inertia.at[a] : 0;
  return mdg_quaternion_turn(q, body);
}

static mdg_quaternion euler_step(mdg_quaternion q, mdg_vec3 momentum, mdg_vec3 inertia, double dt) {
  const mdg_quaternion rate = mdg_quaternion_times(mdg_quaternion_of(0, angular_velocity(q, momentum, inertia)), q);
  return mdg_quaternion_unit(mdg_quaternion_add(q, dt / 2, rate));
}

static spin turn_atom(const exercise *e, int64_t i) {
  const mdg_system *system = e->system;
  const mdg_vec3 before = system->state->angular_momentum[i], inertia = system->inertia[i];
  const mdg_quaternion q = system->state->orientation[i];
  spin s = {0};
  for (int a = 0; a < 3; a++) s.mobility = fmax(s.mobility, inertia.at[a] > 0 ? 1 / inertia.at[a] : 0);
  const double dt = system->mobile[i] && s.mobility > 0 ? system->time_step : 0;
  const double response = dt / system->units.mass_velocity2_to_energy, rounding = ROUNDINGS * e->resolution.roundoff;
  mdg_vec3 change = mdg_scale(response, e->direct->exact.torque[i]);
  if (system->planar) change.x = change.y = 0;
  s.momentum = mdg_add(before, change);
  s.momentum_limit =
      fabs(response) * e->direct->limits.atom[i].torque + rounding * (mdg_norm(before) + mdg_norm(change));
  const mdg_quaternion whole = euler_step(q, s.momentum, inertia, dt);
  const mdg_quaternion halves = euler_step(euler_step(q, s.momentum, inertia, dt / 2), s.momentum, inertia, dt / 2);
  s.orientation = mdg_quaternion_unit(mdg_quaternion_add(halves, 1, mdg_quaternion_add(halves, -1, whole)));
  /* The extrapolation weighs its roundings by 2 and 1. */
  s.orientation_limit = 3 * rounding + fabs(dt) * s.mobility * s.momentum_limit;
  return s;
}

/* Over mass_velocity2_to_energy. */
typedef struct {
  long double on_step, half_step;
  double limit;
} kinetic_sum;

static void add_translation(const exercise *e, int64_t i, kinetic_sum *sum) {
  const outcome o = step_atom(e, i);
  const mdg_vec3 before = e->system->state->velocity[i], mean = mdg_scale(0.5, mdg_add(before, o.velocity));
  const double mass = e->system->mass[i];
  sum->on_step += mass * mdg_dot(mean, mean) / 2;
  sum->half_step += mass * (mdg_dot(before, before) + mdg_dot(o.velocity, o.velocity)) / 4;
  sum->limit += mass * (mdg_norm(before) + mdg_norm(o.velocity) + o.velocity_limit) * o.velocity_limit;
}

static double rotational_energy(const mdg_system *system, int64_t i, mdg_vec3 momentum) {
  return mdg_dot(momentum, angular_velocity(system->state->orientation[i], momentum, system->inertia[i])) / 2;
}

static void add_rotation(const exercise *e, int64_t i, kinetic_sum *sum) {
  const spin s = turn_atom(e, i);
  const mdg_vec3 before = e->system->state->angular_momentum[i];
  sum->on_step += rotational_energy(e->system, i, mdg_scale(0.5, mdg_add(before, s.momentum)));
  sum->half_step += (rotational_energy(e->system, i, before) + rotational_energy(e->system, i, s.momentum)) / 2;
  sum->limit += s.mobility * (mdg_norm(before) + mdg_norm(s.momentum) + s.momentum_limit) * s.momentum_limit;
}

static void compare_kinetic(exercise *e, const char *name, double got, long double sum, double limit) {
  const double unit = e->system->units.mass_velocity2_to_energy, expected = unit * (double)sum;
  mdg_worst_add(&e->worst, mdg_excess(got - expected, unit * limit), "a sample's %s energy is %.12g, not %.12g", name,
                got, expected);
}

static mdg_status compare_sample(exercise *e, const mdg_instance *instance, mdg_error *error) {
  const mdg_system *system = e->system;
  mdg_sample sample = {.virial = {{{NAN}}}, .kinetic = NAN, .kinetic_half_step = NAN, .rotational = NAN};
  for (int t = 0; t < MDG_TERM_CAPACITY; t++) sample.energy[t] = NAN;
  MDG_TRY(MDG_CALL(instance, observe, error, &sample));
  const mdg_outputs got = {.energy = sample.energy, .virial = &sample.virial};
  const mdg_comparison comparison = {system, &got, &e->direct->exact, &e->direct->limits, 1, "in a sample"};
  MDG_TRY(mdg_compare_outputs(&comparison, &e->worst, error));

  kinetic_sum sum = {0};
  for (int64_t i = 0; system->inertia && i < system->atom_count; i++) add_rotation(e, i, &sum);
  const long double rotational = sum.on_step;
  for (int64_t i = 0; i < system->atom_count; i++) add_translation(e, i, &sum);
  const double limit = sum.limit + sqrt((double)system->atom_count) * 0x1p-53 * (double)sum.half_step;
  compare_kinetic(e, "kinetic", sample.kinetic, sum.on_step, limit);
  compare_kinetic(e, "half-step kinetic", sample.kinetic_half_step, sum.half_step, limit);
  if (system->inertia) compare_kinetic(e, "rotational", sample.rotational, rotational, limit);
  return MDG_OK;
}

static void compare_atom(exercise *e, const char *how, const char *what, int64_t i, double error, double limit) {
  mdg_worst_add(&e->worst, mdg_excess(error, limit), "after %s, the %s of atom %" PRId64 " is off by %.3g (limit %.3g)",
                how, what, e->system->id[i], error, limit);
}

static mdg_status compare_state(exercise *e, const mdg_instance *instance, const char *how, mdg_error *error) {
  const mdg_system *system = e->system;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  const mdg_state *got = e->got.state;
  MDG_TRY(mdg_read_state(instance, got, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    const outcome o = step_atom(e, i);
    const mdg_vec3 astray = mdg_sub(mdg_sub(got->position[i], system->state->position[i]), o.move);
    compare_atom(e, how, "velocity", i, mdg_norm(mdg_sub(got->velocity[i], o.velocity)), o.velocity_limit);
    if (mdg_is_site(system, i)) continue;
    compare_atom(e, how, "position", i, mdg_norm(mdg_shortest_move(&system->box, &reciprocal, astray)), o.move_limit);
    if (!got->orientation) continue;
    const spin s = turn_atom(e, i);
    const double apart = mdg_turn_distance(got->orientation[i], s.orientation);
    compare_atom(e, how, "angular momentum", i, mdg_norm(mdg_sub(got->angular_momentum[i], s.momentum)),
                 s.momentum_limit);
    compare_atom(e, how, "orientation", i, apart, s.orientation_limit);
  }
  for (int64_t n = 0; n < mdg_site_count(system); n++) {
    const mdg_virtual_site *site = &system->topology->site[n];
    compare_atom(e, how, "constructed position", site->atom, mdg_norm(mdg_site_miss(&e->got, site)),
                 mdg_site_rounding(&e->got, site, &e->resolution));
  }
  return MDG_OK;
}

/* What no number of steps may change by more than one rounding of it. */
static mdg_status compare_later(exercise *e, const mdg_instance *instance, mdg_error *error) {
  const mdg_system *system = e->system;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  const mdg_state *got = e->got.state, *start = system->state;
  const double rounding = ROUNDINGS * e->resolution.roundoff;
  const char *how = "a longer run";
  MDG_TRY(MDG_CALL(instance, run, error, LATER_STEPS));
  MDG_TRY(mdg_read_state(instance, got, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (got->orientation)
      compare_atom(e, how, "quaternion's length", i, mdg_quaternion_norm(got->orientation[i]) - 1, rounding);
    if (!system->planar) continue;
    const double speed = start->velocity[i].z;
    compare_atom(e, how, "velocity out of the plane", i, got->velocity[i].z - speed,
                 rounding * mdg_norm(start->velocity[i]));
    const mdg_vec3 move = mdg_shortest_move(&system->box, &reciprocal, mdg_sub(got->position[i], start->position[i]));
    if (speed == 0) compare_atom(e, how, "height", i, move.z, 2 * e->resolution.grid);
    if (!got->orientation) continue;
    const mdg_vec3 change = mdg_sub(got->angular_momentum[i], start->angular_momentum[i]);
    compare_atom(e, how, "angular momentum in the plane", i, hypot(change.x, change.y),
                 rounding * mdg_norm(start->angular_momentum[i]));
  }
  return MDG_OK;
}

static bool anything_moves(const exercise *e) {
  for (int64_t i = 0; i < e->system->atom_count; i++) {
    if (mdg_norm(step_atom(e, i).move) != 0) return true;
    if (e->system->inertia && mdg_norm(turn_atom(e, i).momentum) != 0) return true;
  }
  return false;
}

static mdg_status begin(const mdg_trial *trial, exercise *e, mdg_error *error) {
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, !mdg_has_trait(trial->warm, MDG_DISCONTINUOUS), &subject, error));
  *e = (exercise){.system = subject->system, .direct = &subject->direct, .resolution = subject->resolution};
  return MDG_OK;
}

static mdg_status compare_step(mdg_arena *arena, const mdg_trial *trial, exercise *e, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  const mdg_system *system = e->system;
  const mdg_backend *backend = trial->target->backend;
  MDG_TRY(mdg_system_copy(arena, system, &e->got, error));
  MDG_TRY(mdg_instance_open(trial->target, system, &instance, error));
  if (backend->observe) MDG_TRY(compare_sample(e, &instance, error));
  /* A whole step may take another path than its stages do, such as one fused kernel. */
  if (backend->run || !backend->leapfrog) {
    MDG_TRY(MDG_CALL(&instance, run, error, 1));
    MDG_TRY(compare_state(e, &instance, "a run of one step", error));
    if (system->inertia || system->planar) MDG_TRY(compare_later(e, &instance, error));
  }
  if (backend->leapfrog) {
    if (backend->run) MDG_TRY(MDG_CALL(&instance, set_state, error, NULL, system->state));
    MDG_TRY(mdg_evaluate(&instance, &(mdg_outputs){0}, error));
    MDG_TRY(MDG_STAGE(&instance, leapfrog, error));
    MDG_TRY(compare_state(e, &instance, "the stages of one step", error));
  }
  return MDG_OK;
}

mdg_status mdg_compare_idle_step(const mdg_trial *trial, mdg_worst *worst, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  exercise e;
  MDG_TRY(begin(trial, &e, error));
  mdg_coupling coupling;
  const mdg_system system = mdg_uncoupled(e.system, &coupling);
  coupling.integrator = trial->warm->coupling->integrator;
  coupling.thermostat = trial->warm->coupling->thermostat;
  coupling.temperature_interval = 1;
  MDG_UNSHARE(&arena, coupling.group, coupling.group_count, error);
  for (int32_t g = 0; g < coupling.group_count; g++) coupling.group[g].time = -1;
  e.system = &system;
  e.worst = *worst;
  MDG_TRY(compare_step(&arena, trial, &e, error));
  *worst = e.worst;
  return MDG_OK;
}

mdg_status mdg_gate_leapfrog(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  exercise e;
  MDG_TRY(begin(trial, &e, error));
  mdg_coupling coupling;
  const mdg_system system = mdg_uncoupled(e.system, &coupling); /* a smooth variant is so already */
  e.system = &system;
  MDG_TRY(compare_step(&arena, trial, &e, error));
  if (e.worst.excess <= 1 && !anything_moves(&e))
    return mdg_gate_cannot_tell(trial, (mdg_measurement){"energy", "leapfrog", NAN, NAN, NULL}, error,
                                "a step moves nothing; atoms with velocities or forces would let it tell");
  return mdg_gate_judge_worst(trial, "energy", "leapfrog", &e.worst, NULL, error);
}
