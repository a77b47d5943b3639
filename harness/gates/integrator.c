/* The check energy/.../integrator: what velocity Verlet and Langevin dynamics add to a leap-frog step, against the
 * oracle's SHAKE and RATTLE. The constrained atoms feel no force; mdg_compare_idle_step has the forces' part.
 *
 * A position may be off by 64 roundings of the longest bond, and a velocity by that over dt / 2. v(t) may be off by
 * 64 roundings of a bond's direction times the highest speed. LINCS runs at order 64 with 8 iterations, which
 * converges for eigenvalues of its matrix up to 0.75. After a miss it runs at order 512, which covers 0.96. */
#include <inttypes.h>
#include <string.h>

#include "harness/backends/adapter.h"
#include "harness/gates/constraints.h"
#include "harness/gates/each.h"
#include "harness/model/random.h"
#include "harness/model/variants.h"
#include "harness/oracle/search.h"
#include "harness/oracle/shake.h"

/* 4 roundings of a bond, times 4 for the coupling between bonds, for each of two passes and two ends. */
enum { ROUNDINGS = 64 };
/* LINCS is run until it has converged to this share of a length or a speed. The higher order is tried after a miss. */
enum { LINCS_ORDER = 64, HIGHEST_LINCS_ORDER = 512, LINCS_ITERATIONS = 8 };
static const double truncation = 1e-8;
/* Friction this quick, in steps, makes the second pass of the constraints large beside rounding. */
enum { FRICTION_STEPS = 3 };

typedef struct {
  const mdg_target *target;
  mdg_system system, got;
  mdg_shake shake;
  mdg_vec3 *velocity, *position, *correction; /* as expected */
  double longest;                             /* of the bonds and the moves */
  double length_limit, speed_limit;           /* the second is of a projection */
  mdg_worst worst;
} exercise;

static void set_limits(exercise *e) {
  const mdg_system *system = &e->system;
  const mdg_resolution resolution = mdg_resolution_of(system, e->target->options.precision);
  double fastest = 0, shortest = INFINITY;
  for (int64_t i = 0; i < system->atom_count; i++) fastest = fmax(fastest, mdg_norm(system->state->velocity[i]));
  e->longest = fastest * fabs(system->time_step);
  for (int64_t c = 0; c < e->shake.count; c++) {
    e->longest = fmax(e->longest, e->shake.constraint[c].length);
    shortest = fmin(shortest, e->shake.constraint[c].length);
  }
  const double unconverged = system->topology && system->topology->constraint_count ? truncation : 0;
  const double direction = resolution.roundoff + resolution.relative + resolution.grid / shortest;
  e->length_limit = ROUNDINGS * mdg_resolution_at(&resolution, e->longest) + unconverged * e->longest;
  e->speed_limit = (ROUNDINGS * direction + unconverged) * fastest;
}

/* The warm state with its constraints, and without forces or coupling. Velocities get a part along the bonds. */
static mdg_status prepare(mdg_arena *arena, const mdg_trial *trial, exercise *e, mdg_error *error) {
  const mdg_system *warm = trial->warm;
  mdg_system *system = &e->system;
  MDG_TRY(mdg_system_copy(arena, warm, system, error));
  MDG_TRY(mdg_modify(arena, system, MDG_IDEAL_GAS, NULL, error));
  MDG_TRY(mdg_system_unshare(arena, system, error));
  system->time_step = warm->time_step;
  system->coupling->integrator = warm->coupling->integrator;
  if (mdg_has_constraints(warm)) {
    system->topology->constraint = warm->topology->constraint;
    system->topology->constraint_count = warm->topology->constraint_count;
    system->topology->settle_count = warm->topology->settle_count;
    system->topology->lincs_iterations = LINCS_ITERATIONS;
    MDG_TRY(mdg_shake_prepare(arena, system, &e->shake, error));
    MDG_TRY(mdg_shake_start(system, error));
  }
  gsl_rng random;
  MDG_TRY(mdg_random_new(arena, trial->seed, &random, error));
  mdg_vec3 *velocity = system->state->velocity;
  for (int64_t i = 0; i < system->atom_count; i++)
    velocity[i] = mdg_add_scaled(velocity[i], mdg_norm(velocity[i]) / 4, mdg_random_direction(&random));
  mdg_weigh_down(system);
  set_limits(e);
  MDG_NEW(arena, e->velocity, system->atom_count, error);
  MDG_NEW(arena, e->position, system->atom_count, error);
  MDG_NEW(arena, e->correction, system->atom_count, error);
  return mdg_system_copy(arena, system, &e->got, error);
}

/* Constrains the expected positions. The velocities gain the correction over `time`. */
static mdg_status constrain(const exercise *e, double time, mdg_error *error) {
  if (e->shake.count == 0) return MDG_OK;
  MDG_TRY(mdg_shake_solve(&e->shake, e->system.state->position, e->position, e->correction, error));
  for (int64_t i = 0; i < e->system.atom_count; i++) {
    e->position[i] = mdg_add(e->position[i], e->correction[i]);
    e->velocity[i] = mdg_add_scaled(e->velocity[i], 1 / time, e->correction[i]);
  }
  return MDG_OK;
}

static mdg_status drift(const exercise *e, mdg_error *error) {
  const mdg_system *system = &e->system;
  for (int64_t i = 0; i < system->atom_count; i++)
    e->position[i] = mdg_add_scaled(system->state->position[i], system->time_step, e->velocity[i]);
  return constrain(e, system->time_step, error);
}

static void compare_velocities(exercise *e, const char *occasion, double limit) {
  for (int64_t i = 0; i < e->system.atom_count; i++) {
    if (!e->system.mobile[i]) continue;
    const double miss = mdg_norm(mdg_sub(e->got.state->velocity[i], e->velocity[i]));
    mdg_worst_add(&e->worst, mdg_excess(miss, limit),
                  "%s, the velocity of atom %" PRId64 " is off by %.3g (limit %.3g)", occasion, e->system.id[i], miss,
                  limit);
  }
}

static void compare_state(exercise *e, const char *occasion) {
  const mdg_system *system = &e->system;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  compare_velocities(e, occasion, 2 * e->length_limit / fabs(system->time_step));
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!system->mobile[i]) continue;
    const mdg_vec3 astray = mdg_sub(e->got.state->position[i], e->position[i]);
    const double miss = mdg_norm(mdg_shortest_move(&system->box, &reciprocal, astray));
    mdg_worst_add(&e->worst, mdg_excess(miss, e->length_limit),
                  "%s, the position of atom %" PRId64 " is off by %.3g (limit %.3g)", occasion, system->id[i], miss,
                  e->length_limit);
  }
}

static mdg_status observe(const mdg_instance *instance, mdg_sample *sample, mdg_error *error) {
  *sample = (mdg_sample){.kinetic = NAN, .constraint_virial = {{{NAN}}}};
  return MDG_CALL(instance, observe, error, sample);
}

/* From level velocities, leap-frog's solvers make half of the constraint forces. Their virial has its own gate. */
static mdg_status compare_virial(exercise *e, const mdg_mat3 *virial, mdg_error *error) {
  mdg_coupling coupling;
  mdg_system plain = mdg_uncoupled(&e->system, &coupling);
  plain.state = &(mdg_state){e->system.state->position, e->velocity};
  MDG_SCOPED_INSTANCE(instance);
  mdg_sample half;
  MDG_TRY(mdg_instance_open(e->target, &plain, &instance, error));
  MDG_TRY(observe(&instance, &half, error));
  mdg_mat3 expected = {0};
  mdg_add_matrix(&expected, 2, &half.constraint_virial);
  double squares = 0;
  for (int64_t c = 0; c < e->shake.count; c++) squares += pow(mdg_reduced_mass(&e->shake, c), 2);
  const double force = sqrt(squares) * plain.units.mass_velocity2_to_energy * e->length_limit / pow(plain.time_step, 2);
  const double limit = 2 * force * e->longest, miss = mdg_matrix_distance(virial, &expected);
  mdg_worst_add(&e->worst, mdg_excess(miss, limit), "a sample's constraint virial is off by %.3g (limit %.3g)", miss,
                limit);
  return MDG_OK;
}

static mdg_status compare_level_sample(exercise *e, const mdg_instance *instance, mdg_error *error) {
  const mdg_system *system = &e->system;
  mdg_sample sample;
  MDG_TRY(observe(instance, &sample, error));
  double kinetic = 0, limit = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double mass = system->mass[i] * system->units.mass_velocity2_to_energy;
    kinetic += mass * mdg_dot(e->velocity[i], e->velocity[i]) / 2;
    limit += mass * (mdg_norm(e->velocity[i]) + e->speed_limit) * e->speed_limit;
  }
  mdg_worst_add(&e->worst, mdg_excess(sample.kinetic - kinetic, limit), "a sample's kinetic energy is %.12g, not %.12g",
                sample.kinetic, kinetic);
  return e->shake.count ? compare_virial(e, &sample.constraint_virial, error) : MDG_OK;
}

static mdg_status try_velocity_verlet(exercise *e, mdg_error *error) {
  const mdg_system *system = &e->system;
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(e->target, system, &instance, error));
  mdg_state_copy(&(mdg_state){.velocity = e->velocity}, system->state, system->atom_count);
  if (e->shake.count) MDG_TRY(mdg_shake_project(&e->shake, system->state->position, e->velocity, error));
  if (instance.backend->get_level_velocities) {
    mdg_state_spoil(e->got.state, system->atom_count);
    MDG_TRY(MDG_CALL(&instance, get_level_velocities, error, e->got.state->velocity));
    compare_velocities(e, "at the time of the positions", e->speed_limit);
  }
  if (instance.backend->observe) MDG_TRY(compare_level_sample(e, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, 1));
  MDG_TRY(mdg_read_state(&instance, e->got.state, error));
  MDG_TRY(drift(e, error));
  compare_state(e, "after a step of velocity Verlet");
  return MDG_OK;
}

/* At 0 K the new velocities are known. With noise the back end's own stand in for them: the positions must then follow
 * from those, and leave the constraints nothing more to do. */
static mdg_status try_langevin(exercise *e, double temperature, mdg_error *error) {
  const mdg_system *system = &e->system;
  const double dt = system->time_step;
  mdg_coupling *coupling = system->coupling;
  coupling->thermostat = MDG_LANGEVIN;
  for (int32_t g = 0; g < coupling->group_count; g++) {
    coupling->group[g].temperature = temperature;
    if (coupling->group[g].time > 0) coupling->group[g].time = (FRICTION_STEPS + g) * dt;
  }
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(e->target, system, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, 1));
  MDG_TRY(mdg_read_state(&instance, e->got.state, error));
  mdg_state_copy(&(mdg_state){.velocity = e->velocity}, system->state, system->atom_count);
  MDG_TRY(drift(e, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double tau = coupling->group[system->group[i]].time;
    const mdg_vec3 braked = mdg_scale(tau > 0 ? exp(-dt / tau) : 1, e->velocity[i]);
    const mdg_vec3 next = temperature > 0 ? e->got.state->velocity[i] : braked;
    e->position[i] = mdg_add_scaled(e->position[i], dt / 2, mdg_sub(next, e->velocity[i]));
    e->velocity[i] = next;
  }
  MDG_TRY(constrain(e, dt / 2, error));
  compare_state(e, temperature > 0 ? "after a step with friction and noise" : "after a step with friction at 0 K");
  return MDG_OK;
}

static mdg_status try_steps(exercise *e, mdg_error *error) {
  if (mdg_is_velocity_verlet(&e->system)) return try_velocity_verlet(e, error);
  MDG_TRY(try_langevin(e, 0, error));
  return try_langevin(e, mdg_temperature(&e->system, mdg_kinetic_energy(&e->system)), error);
}

/* With the target's own settings, and then with each of its variants of LINCS. */
static mdg_status try_variants(const mdg_trial *trial, exercise *e, mdg_error *error) {
  MDG_TRY(try_steps(e, error));
  if (!e->system.topology || !e->system.topology->constraint_count || mdg_is_large(&e->system)) return MDG_OK;
  for (const mdg_variant *variant = trial->target->backend->variants; variant && variant->key; variant++) {
    if (strcmp(variant->key, "lincs") != 0) continue;
    char values[256], *rest = values;
    (void)snprintf(values, sizeof values, "%s", variant->values);
    while (rest) {
      MDG_SCOPED_ARENA(scratch);
      mdg_target target;
      exercise varied = *e;
      varied.target = &target;
      MDG_TRY(
          mdg_target_with(&scratch, trial->target, &(mdg_setting){variant->key, strsep(&rest, "|")}, &target, error));
      MDG_TRY(try_steps(&varied, error));
      e->worst = varied.worst;
    }
  }
  return MDG_OK;
}

mdg_status mdg_gate_integrator(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  exercise e = {.target = trial->target};
  MDG_TRY(prepare(&arena, trial, &e, error));
  if (mdg_kinetic_energy(&e.system) == 0)
    return mdg_gate_cannot_tell(trial, (mdg_measurement){"energy", "integrator", NAN, NAN, NULL}, error,
                                "the atoms are at rest; atoms that move would let it tell");
  mdg_topology *topology = e.system.topology;
  if (topology) topology->lincs_order = LINCS_ORDER;
  MDG_TRY(try_variants(trial, &e, error));
  if (e.worst.excess > 1 && topology && topology->constraint_count) {
    topology->lincs_order = HIGHEST_LINCS_ORDER;
    e.worst = (mdg_worst){0};
    MDG_TRY(try_variants(trial, &e, error));
  }
  /* That step has no constraints, so a plug-in that only constrains has no part in it. */
  const mdg_target *target = trial->target;
  if (mdg_target_does(target, trial->warm, MDG_STAGE_FORCES) ||
      mdg_target_does(target, trial->warm, MDG_STAGE_LEAPFROG))
    MDG_TRY(mdg_compare_idle_step(trial, &e.worst, error));
  return mdg_gate_judge_worst(trial, "energy", "integrator", &e.worst, NULL, error);
}
