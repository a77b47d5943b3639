/* The check energy/.../coupled: thermostat and barostat act on the steps, and by the amounts, that they do in the
 * reference. A distribution cannot show that: a factor that comes a step late leaves it almost as it was.
 *
 * The atoms feel no force, so only the coupling changes them and trajectories do not part. Random coupling is set to 0
 * K, where it has no noise, so a back end may draw its own numbers. */
#include <inttypes.h>

#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/variants.h"
#include "harness/oracle/search.h"

/* With these intervals thermostat and barostat act alone, together and not at all within STEPS. */
enum { HEAT_INTERVAL = 3, BOX_INTERVAL = 4, MOMENTUM_INTERVAL = 5, STEPS = 14, MOST_ATOMS = 256 };
/* Coupling this quick, and a pull of this over the compressibility, change things by far more than rounding does. */
enum { COUPLING_STEPS = 100 };
static const double tension = 0.1;
/* A step's: 8 each for the velocity, the centre of mass and the sum of squares, and as many for the factors. */
enum { ROUNDINGS = 32 };

typedef struct {
  mdg_system system, got, expected;
  mdg_resolution resolution;
  mdg_worst worst;
} exercise;

/* No force holds the atoms' own pressure back, so a compressibility that would let it strain the box by over 1 is
 * scaled down. */
static void stiffen(const mdg_system *system, mdg_coupling *coupling) {
  const double pressure = mdg_pressure(system, mdg_kinetic_energy(system), &(mdg_mat3){0});
  const double strain = pressure * mdg_matrix_distance(&coupling->compressibility, &(mdg_mat3){0});
  for (int a = 0; a < 3 && strain > 1; a++)
    coupling->compressibility.row[a] = mdg_scale(1 / strain, coupling->compressibility.row[a]);
}

/* A script's group may lie anywhere among its atoms, so each gives its first few. Molecules are taken whole. */
static mdg_status select_atoms(mdg_arena *arena, const mdg_system *warm, mdg_system *system, mdg_error *error) {
  if (warm->topology)
    return mdg_system_select(arena, warm, NULL, warm->atom_count < MOST_ATOMS ? warm->atom_count : MOST_ATOMS, system,
                             error);
  MDG_SCOPED_ARENA(scratch);
  const int32_t groups = warm->coupling->group_count;
  const int64_t share = MOST_ATOMS / groups + 2;
  int64_t *order, *taken, count = 0;
  MDG_NEW(&scratch, order, groups * share, error);
  MDG_NEW(&scratch, taken, groups, error);
  for (int64_t i = 0; i < warm->atom_count; i++)
    if (taken[warm->group[i]]++ < share) order[count++] = i;
  return mdg_system_select(arena, warm, order, count, system, error);
}

static mdg_status make_system(mdg_arena *arena, const mdg_system *warm, mdg_system *system, mdg_error *error) {
  MDG_TRY(select_atoms(arena, warm, system, error));
  const mdg_coupling given = *system->coupling;
  MDG_TRY(mdg_modify(arena, system, MDG_IDEAL_GAS, NULL, error));
  mdg_coupling *c = system->coupling;
  *c = given;
  if (system->topology) c->temperature_interval = HEAT_INTERVAL; /* LAMMPS has no interval but 1 */
  c->pressure_interval = BOX_INTERVAL;
  c->momentum_interval = given.momentum_interval ? MOMENTUM_INTERVAL : 0;
  c->pressure_time = 2 * COUPLING_STEPS * system->time_step;
  stiffen(system, c);
  for (int a = 0; a < 3; a++)
    if (c->compressibility.at[a][a] > 0) c->pressure.at[a][a] = -tension / c->compressibility.at[a][a];
  MDG_UNSHARE(arena, c->group, c->group_count, error);
  for (int32_t g = 0; g < c->group_count; g++) {
    if (c->group[g].time >= 0) c->group[g].time = COUPLING_STEPS * system->time_step;
    const bool is_random = c->thermostat == MDG_V_RESCALE || c->thermostat == MDG_LANGEVIN;
    if (is_random || (c->barostat == MDG_C_RESCALE && g == 0)) c->group[g].temperature = 0;
  }
  /* The first atoms may all be of one group. Here they take turns, and some are in none. */
  for (int64_t i = 0; i < system->atom_count && c->momentum_group_count; i++)
    system->momentum_group[i] = (int32_t)((i + 1) % (c->momentum_group_count + 1)) - 1;
  mdg_weigh_down(system);
  return MDG_OK;
}

static void compare(exercise *e, int64_t steps) {
  const mdg_system *got = &e->got, *expected = &e->expected;
  const double share = ROUNDINGS * e->resolution.roundoff * (double)steps;
  const mdg_mat3 reciprocal = mdg_reciprocal(&expected->box.edges);
  const double size = mdg_matrix_distance(&expected->box.edges, &(mdg_mat3){0});
  const double box = mdg_matrix_distance(&got->box.edges, &expected->box.edges);
  mdg_worst_add(&e->worst, mdg_excess(box, share * size),
                "after %" PRId64 " coupled steps the box is off by %.3g (limit %.3g)", steps, box, share * size);
  double fastest = 0;
  for (int64_t i = 0; i < expected->atom_count; i++) fastest = fmax(fastest, mdg_norm(e->system.state->velocity[i]));
  for (int64_t i = 0; i < expected->atom_count; i++) {
    const mdg_vec3 astray = mdg_sub(got->state->position[i], expected->state->position[i]);
    const double position = mdg_norm(mdg_shortest_move(&expected->box, &reciprocal, astray));
    const double velocity = mdg_norm(mdg_sub(got->state->velocity[i], expected->state->velocity[i]));
    const double velocity_limit = share * (fastest + mdg_norm(expected->state->velocity[i]));
    const double position_limit = share * (size + mdg_norm(expected->state->position[i])) +
                                  (double)steps * (fabs(expected->time_step) * velocity_limit + e->resolution.grid);
    mdg_worst_add(&e->worst, fmax(mdg_excess(velocity, velocity_limit), mdg_excess(position, position_limit)),
                  "after %" PRId64 " coupled steps atom %" PRId64
                  " is off by %.3g in velocity (limit %.3g) and %.3g in position (limit %.3g)",
                  steps, expected->id[i], velocity, velocity_limit, position, position_limit);
  }
}

mdg_status mdg_gate_coupled(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  exercise e = {0};
  MDG_SCOPED_INSTANCE(instance);
  MDG_SCOPED_INSTANCE(reference);
  MDG_TRY(make_system(&arena, trial->warm, &e.system, error));
  if (mdg_kinetic_energy(&e.system) == 0)
    return mdg_gate_cannot_tell(trial, (mdg_measurement){"energy", "coupled", NAN, NAN, NULL}, error,
                                "coupling does nothing to atoms at rest; atoms that move would let it tell");
  e.resolution = mdg_resolution_of(&e.system, trial->target->options.precision);
  MDG_TRY(mdg_system_copy(&arena, &e.system, &e.got, error));
  MDG_TRY(mdg_system_copy(&arena, &e.system, &e.expected, error));
  MDG_TRY(mdg_instance_open(trial->target, &e.system, &instance, error));
  MDG_TRY(mdg_instance_open(trial->reference, &e.system, &reference, error));
  /* Single steps, and then as many in one run, which may take another path. */
  for (int64_t taken = 0, steps; taken <= STEPS; taken += steps) {
    steps = taken < STEPS ? 1 : STEPS;
    MDG_TRY(MDG_CALL(&reference, run, error, steps));
    MDG_TRY(MDG_CALL(&reference, get_state, error, &e.expected.box, e.expected.state));
    MDG_TRY(MDG_CALL(&instance, run, error, steps));
    MDG_TRY(MDG_CALL(&instance, get_state, error, &e.got.box, e.got.state));
    compare(&e, taken + steps);
  }
  return mdg_gate_judge_worst(trial, "energy", "coupled", &e.worst, NULL, error);
}
