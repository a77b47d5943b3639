/*   v(t + dt/2) = keep v(t - dt/2) + gain (dt F(t) / m - drag v(t - dt/2))
 *   x(t + dt)   = x(t) + dt v(t + dt/2)
 *
 * ref/step/coupling.c supplies the three factors. The constraints then correct x and v, and `couple` ends the step.
 * Velocity Verlet first makes v(t) with half of the force, and takes that in place of v(t - dt/2) with a gain of 1/2.
 */
#include "ref/step/dynamics.h"

#include <omp.h>
#include <string.h>

#include "ref/forces.h"
#include "ref/step/lincs.h"
#include "ref/step/settle.h"
#include "ref/step/velocities.h"

typedef struct {
  mdg_ref_lincs *lincs;
  mdg_ref_bath bath;
  bool measured;    /* the bath knows the kinetic energy of the present velocities */
  bool under_way;   /* between `leapfrog` and `couple` */
  mdg_vec3 *before; /* the positions at t */
  mdg_mat3 virial;  /* of this step's forces and constraints so far */
} dynamics;

static mdg_status create(mdg_ref *ref, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  dynamics *own;
  MDG_NEW(&ref->arena, own, 1, error);
  MDG_TRY(mdg_ref_bath_new(&ref->arena, system->coupling, NULL, &own->bath, error));
  MDG_NEW(&ref->arena, own->before, system->atom_count, error);
  memcpy(own->before, ref->state.position, (size_t)system->atom_count * sizeof(mdg_vec3));
  ref->integrator_data = own;
  return mdg_ref_lincs_create(&ref->arena, system, &own->lincs, error);
}

/* Velocities that are set within a step are measured by `couple`, like any that the constraints leave. */
static void restart(mdg_ref *ref) {
  dynamics *own = ref->integrator_data;
  own->measured = own->under_way;
}

static bool is_velocity_verlet(const mdg_system *system) { return system->coupling->integrator == MDG_VELOCITY_VERLET; }

/* What the force does to the velocity of a mobile atom in `time`. */
static mdg_vec3 kick(const mdg_ref *ref, int64_t i, double time) {
  const mdg_system *system = ref->frame.system;
  const mdg_vec3 force = mdg_vec(ref->force[i].x, ref->force[i].y, system->planar ? 0 : ref->force[i].z);
  return mdg_scale(time / mdg_ref_moving_mass(system, i), force);
}

/* Moves `state` on from `before`. Without `drag` the bath's matrix is not read. */
static mdg_status advance(const mdg_ref *ref, const mdg_ref_bath *bath, bool drag, const mdg_vec3 *before,
                          const mdg_state *state, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  int64_t runaway = INT64_MAX;
#pragma omp parallel for num_threads(ref->frame.threads) reduction(min : runaway)
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!system->mobile[i]) continue;
    const mdg_ref_group *group = &bath->group[system->group[i]];
    mdg_vec3 change = kick(ref, i, system->time_step);
    if (drag) change = mdg_sub(change, mdg_apply(&bath->drag, state->velocity[i]));
    state->velocity[i] = mdg_add_scaled(mdg_scale(group->keep, state->velocity[i]), group->gain, change);
    const mdg_vec3 move = mdg_scale(system->time_step, state->velocity[i]);
    if (mdg_dot(move, move) <= system->cutoff * system->cutoff)
      state->position[i] = mdg_add(before[i], move);
    else if (i < runaway)
      runaway = i;
  }
  if (runaway == INT64_MAX) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                  "step %" PRId64 ": atom %" PRId64 " moved further than the cut-off; the system has blown up",
                  ref->steps + 1, system->id[runaway]);
}

static mdg_ref_move move_of(const mdg_ref *ref, const mdg_vec3 *before, const mdg_state *state, int64_t step) {
  return (mdg_ref_move){ref->frame.system, &ref->frame.box, before, state->position, state->velocity, step,
                        ref->frame.threads};
}

/* Velocity Verlet's first part, which brings the velocities level with the positions. */
static mdg_status level(const mdg_ref *ref, mdg_ref_duties due, mdg_ref_bath *bath, const mdg_state *state,
                        mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  mdg_vec3 *velocity = state->velocity;
#pragma omp parallel for num_threads(ref->frame.threads)
  for (int64_t i = 0; i < system->atom_count; i++)
    if (system->mobile[i]) velocity[i] = mdg_add(velocity[i], kick(ref, i, system->time_step / 2));
  if (system->topology) {
    const mdg_ref_move move = move_of(ref, state->position, state, ref->steps + 1);
    mdg_ref_settle_project(&move);
    mdg_ref_lincs_project(((const dynamics *)ref->integrator_data)->lincs, &move);
  }
  if (due.kinetic) mdg_ref_measure(system, velocity, bath);
  if (due.momentum) MDG_TRY(mdg_ref_remove_momentum(system, velocity, &bath->heat, error));
  if (!due.closing) return MDG_OK;
  mdg_ref_bath_close_chains(system, bath);
  for (int64_t i = 0; i < system->atom_count; i++)
    if (system->mobile[i]) velocity[i] = mdg_scale(bath->group[system->group[i]].keep, velocity[i]);
  return MDG_OK;
}

/* What comes before the thermostat in the next step, on the handle's own state and bath or on copies of them. */
static mdg_status prepare(const mdg_ref *ref, mdg_ref_duties due, mdg_ref_bath *bath, const mdg_state *state,
                          mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  if (is_velocity_verlet(system)) return level(ref, due, bath, state, error);
  if (!((const dynamics *)ref->integrator_data)->measured) mdg_ref_measure(system, state->velocity, bath);
  return MDG_OK;
}

static mdg_ref_duties next_duties(const mdg_ref *ref) {
  return mdg_ref_duties_of(ref->frame.system->coupling, ref->steps);
}

/* The free move that follows `prepare`. */
static mdg_status update(const mdg_ref *ref, mdg_ref_bath *bath, const mdg_vec3 *before, const mdg_state *state,
                         mdg_error *error) {
  mdg_ref_bath_begin_step(ref->frame.system, &ref->frame.box, ref->steps, bath);
  return advance(ref, bath, next_duties(ref).drag, before, state, error);
}

static bool needs_virial(const mdg_ref *ref, int64_t step) {
  return mdg_ref_duties_of(ref->frame.system->coupling, step).pressure;
}

static mdg_status begin_step(mdg_ref *ref, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  memcpy(own->before, ref->state.position, (size_t)ref->frame.system->atom_count * sizeof(mdg_vec3));
  MDG_TRY(prepare(ref, next_duties(ref), &own->bath, &ref->state, error));
  const mdg_status status = update(ref, &own->bath, own->before, &ref->state, error);
  own->measured = own->under_way = true;
  ref->steps++;
  return status;
}

/* The caller's `forces` may not have asked for the virial that a barostat needs. */
static mdg_status leapfrog(mdg_ref *ref, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  if (needs_virial(ref, ref->steps)) MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){.virial = &own->virial}, error));
  return begin_step(ref, error);
}

typedef enum { SETTLE, LINCS } solver;

/* Adds to `virial`, unless it is NULL. */
static mdg_status solve(const dynamics *own, solver which, const mdg_ref_move *move, mdg_mat3 *virial,
                        mdg_error *error) {
  if (!move->system->topology) return MDG_OK;
  mdg_mat3 part = {0}, *wanted = virial ? &part : NULL;
  MDG_TRY(which == LINCS ? mdg_ref_lincs_apply(own->lincs, move, wanted, error)
                         : mdg_ref_settle_apply(move, wanted, error));
  if (virial) mdg_add_matrix(virial, 1, &part);
  return MDG_OK;
}

/* Under velocity Verlet the solvers see half of the constraint forces, since the velocities have had the other half. */
static double virial_weight(const mdg_system *system) { return is_velocity_verlet(system) ? 2 : 1; }

static mdg_status constrain(mdg_ref *ref, solver which, mdg_mat3 *virial, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  const mdg_ref_move move = move_of(ref, own->before, &ref->state, ref->steps);
  mdg_mat3 part = {0};
  MDG_TRY(solve(own, which, &move, virial || needs_virial(ref, ref->steps - 1) ? &part : NULL, error));
  mdg_add_matrix(&own->virial, virial_weight(move.system), &part);
  if (virial) *virial = part;
  return MDG_OK;
}

static mdg_status lincs(mdg_ref *ref, mdg_mat3 *virial, mdg_error *error) {
  return constrain(ref, LINCS, virial, error);
}

static mdg_status settle(mdg_ref *ref, mdg_mat3 *virial, mdg_error *error) {
  return constrain(ref, SETTLE, virial, error);
}

/* The constraints' second pass has no virial. */
static mdg_status exchange_heat(mdg_ref *ref, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  mdg_ref_move move = move_of(ref, own->before, &ref->state, ref->steps);
  move.from_halfway = true;
  const double before = mdg_ref_kinetic_energy(move.system, move.velocity);
  mdg_ref_apply_friction(&move, ref->steps - 1);
  MDG_TRY(solve(own, SETTLE, &move, NULL, error));
  MDG_TRY(solve(own, LINCS, &move, NULL, error));
  own->bath.heat += before - mdg_ref_kinetic_energy(move.system, move.velocity);
  return MDG_OK;
}

static mdg_status deform(mdg_ref *ref, const mdg_mat3 *strain, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  mdg_mat3 edges = ref->frame.box.edges;
  for (int a = 0; a < 3; a++) {
    edges.row[a] = mdg_add(edges.row[a], mdg_combine_rows(strain, edges.row[a]));
    if (!(fabs(strain->at[a][a]) < 0.5 && mdg_norm(edges.row[a]) >= 2 * system->cutoff))
      return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                      "step %" PRId64
                      ": the barostat has made the box shorter than twice the cut-off, or changed it "
                      "by half at once",
                      ref->steps);
  }
  ref->frame.box.edges = edges;
  mdg_ref_list_deform(&ref->frame, strain, ref->own_list_valid ? &ref->own_list : NULL);
  if (system->coupling->barostat != MDG_C_RESCALE) return MDG_OK;
  for (int64_t i = 0; i < system->atom_count; i++)
    for (int a = 0; a < 3 && system->mobile[i]; a++) ref->state.velocity[i].at[a] /= 1 + strain->at[a][a];
  return MDG_OK;
}

static mdg_status couple(mdg_ref *ref, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  dynamics *own = ref->integrator_data;
  if (!own->under_way) return MDG_OK;
  own->under_way = false;
  mdg_ref_bath *bath = &own->bath;
  const mdg_ref_duties due = mdg_ref_duties_of(system->coupling, ref->steps - 1);
  if (system->coupling->thermostat == MDG_LANGEVIN) MDG_TRY(exchange_heat(ref, error));
  /* Velocity Verlet has measured at t already, so the mean of the two below is that one value. */
  const mdg_mat3 earlier = bath->motion;
  if (due.kinetic && !is_velocity_verlet(system)) mdg_ref_measure(system, ref->state.velocity, bath);
  if (due.pressure) {
    const double scale = system->units.energy_density_to_pressure / mdg_determinant(&ref->frame.box.edges);
    bath->virial = own->virial;
    bath->pressure = (mdg_mat3){0};
    mdg_add_matrix(&bath->pressure, scale / 2, &earlier);
    mdg_add_matrix(&bath->pressure, scale / 2, &bath->motion);
    mdg_add_matrix(&bath->pressure, scale, &own->virial);
  }
  if (due.momentum && !is_velocity_verlet(system))
    MDG_TRY(mdg_ref_remove_momentum(system, ref->state.velocity, &bath->heat, error));
  mdg_mat3 strain;
  return mdg_ref_bath_strain(system, &ref->frame.box, ref->steps - 1, bath, &strain) ? deform(ref, &strain, error)
                                                                                     : MDG_OK;
}

static mdg_status step(mdg_ref *ref, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){.virial = needs_virial(ref, ref->steps) ? &own->virial : NULL}, error));
  MDG_TRY(begin_step(ref, error));
  MDG_TRY(settle(ref, NULL, error));
  MDG_TRY(lincs(ref, NULL, error));
  return couple(ref, error);
}

static void note_length(const mdg_ref_move *move, int32_t i, int32_t j, double length, mdg_sample *sample) {
  const double deviation = fabs(mdg_norm(mdg_ref_bond(move, move->position, i, j)) / length - 1);
  sample->constraint_rms += deviation * deviation;
  sample->constraint_worst = fmax(sample->constraint_worst, deviation);
}

static void measure_deviation(const mdg_ref_move *move, mdg_sample *sample) {
  const mdg_topology *topology = move->system->topology;
  for (int64_t n = 0; n < topology->constraint_count; n++) {
    const mdg_constraint *bond = &topology->constraint[n];
    note_length(move, bond->atom[0], bond->atom[1], bond->length, sample);
  }
  for (int64_t n = 0; n < topology->settle_count; n++) {
    const mdg_settle *water = &topology->settle[n];
    for (int a = 0; a < 3; a++)
      note_length(move, water->atom[a], water->atom[(a + 1) % 3], a == 1 ? water->hh : water->oh, sample);
  }
  const int64_t count = topology->constraint_count + 3 * topology->settle_count;
  if (count) sample->constraint_rms = sqrt(sample->constraint_rms / (double)count);
}

typedef struct {
  mdg_state state;
  mdg_ref_bath bath;
} trial;

/* Copies the state and the bath, and takes them through `prepare`. */
static mdg_status prepare_trial(mdg_arena *arena, const mdg_ref *ref, mdg_ref_duties due, trial *copy,
                                mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  const dynamics *own = ref->integrator_data;
  MDG_TRY(mdg_ref_clone_state(arena, &ref->state, system->atom_count, &copy->state, error));
  MDG_TRY(mdg_ref_bath_new(arena, system->coupling, &own->bath, &copy->bath, error));
  return prepare(ref, due, &copy->bath, &copy->state, error);
}

static mdg_status constrain_trial(const mdg_ref *ref, const trial *next, mdg_sample *sample, mdg_error *error) {
  if (!ref->frame.system->topology) return MDG_OK;
  const mdg_ref_move move = move_of(ref, ref->state.position, &next->state, ref->steps + 1);
  mdg_mat3 virial = {0};
  MDG_TRY(solve(ref->integrator_data, SETTLE, &move, &virial, error));
  MDG_TRY(solve(ref->integrator_data, LINCS, &move, &virial, error));
  mdg_add_matrix(&sample->constraint_virial, virial_weight(move.system), &virial);
  measure_deviation(&move, sample);
  return MDG_OK;
}

/* Of the atoms that keep their velocities but do not move. LAMMPS counts them. */
static double idle_kinetic_energy(const mdg_system *system, const mdg_vec3 *velocity) {
  double sum = 0;
  for (int64_t i = 0; i < system->atom_count; i++)
    if (!system->mobile[i]) sum += system->mass[i] * mdg_dot(velocity[i], velocity[i]);
  return system->units.mass_velocity2_to_energy * sum / 2;
}

static mdg_status observe(mdg_ref *ref, mdg_sample *sample, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  const mdg_box *box = &ref->frame.box;
  const dynamics *own = ref->integrator_data;
  MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){.energy = sample->energy, .virial = &sample->virial}, error));
  MDG_SCOPED_ARENA(scratch);
  trial next;
  mdg_ref_duties due = next_duties(ref);
  due.momentum = false; /* an engine logs the kinetic energy from before that */
  MDG_TRY(prepare_trial(&scratch, ref, due, &next, error));
  const double idle = idle_kinetic_energy(system, ref->state.velocity);
  sample->kinetic = sample->kinetic_half_step = idle;
  const double level_kinetic = idle + mdg_ref_kinetic_energy(system, next.state.velocity);
  const double level_energy = mdg_ref_bath_energy(system, box, &next.bath);
  MDG_TRY(update(ref, &next.bath, ref->state.position, &next.state, error));
  MDG_TRY(constrain_trial(ref, &next, sample, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 early = ref->state.velocity[i], late = next.state.velocity[i], sum = mdg_add(early, late);
    sample->kinetic += mdg_ref_moving_mass(system, i) * mdg_dot(sum, sum) / 8;
    sample->kinetic_half_step += mdg_ref_moving_mass(system, i) * (mdg_dot(early, early) + mdg_dot(late, late)) / 4;
  }
  /* That mean of two kinetic energies has seen half of what the baths do in this step. */
  sample->bath_energy =
      (mdg_ref_bath_energy(system, box, &own->bath) + mdg_ref_bath_energy(system, box, &next.bath)) / 2;
  if (!is_velocity_verlet(system)) return MDG_OK;
  sample->kinetic = level_kinetic;
  sample->kinetic_half_step += sample->bath_energy - level_energy;
  sample->bath_energy = level_energy;
  return MDG_OK;
}

static mdg_status get_level_velocities(mdg_ref *ref, mdg_vec3 *velocity, mdg_error *error) {
  MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){0}, error));
  MDG_SCOPED_ARENA(scratch);
  trial next;
  MDG_TRY(prepare_trial(&scratch, ref, next_duties(ref), &next, error));
  mdg_ref_copy_state(&(mdg_state){.velocity = velocity}, &next.state, ref->frame.system->atom_count);
  return MDG_OK;
}

static int32_t list_kernels(const mdg_ref *ref, mdg_kernel *kernels) {
  const mdg_system *system = ref->frame.system;
  const double atoms = (double)system->atom_count;
  mdg_kernel *next = kernels;
  *next++ =
      (mdg_kernel){.name = "update", .stage = "leapfrog", .bytes = 5 * atoms * sizeof(mdg_vec3), .flops = 18 * atoms};
  if (!system->topology) return 1;
  if (system->topology->settle_count) {
    *next = (mdg_kernel){.name = "rigid", .stage = "settle"};
    mdg_ref_settle_cost(system, &next->bytes, &next->flops);
    next++;
  }
  if (system->topology->constraint_count) {
    *next = (mdg_kernel){.name = "project", .stage = "lincs"};
    mdg_ref_lincs_cost(((const dynamics *)ref->integrator_data)->lincs, &next->bytes, &next->flops);
    next++;
  }
  return (int32_t)(next - kernels);
}

/* Each repeat starts from the same input, which is put back outside the clock. */
static mdg_status time_kernels(mdg_ref *ref, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  const int lincs_bit = system->topology && system->topology->settle_count ? 2 : 1;
  MDG_SCOPED_ARENA(scratch);
  trial unsolved;
  mdg_state work;
  MDG_TRY(prepare_trial(&scratch, ref, next_duties(ref), &unsolved, error));
  MDG_TRY(update(ref, &unsolved.bath, ref->state.position, &unsolved.state, error));
  MDG_TRY(mdg_ref_clone_state(&scratch, &ref->state, system->atom_count, &work, error));
  const mdg_ref_move move = move_of(ref, ref->state.position, &work, ref->steps + 1);
  for (int32_t repeat = 0; repeat < repeats; repeat++) {
    mdg_ref_copy_state(&work, chosen & 1 ? &ref->state : &unsolved.state, system->atom_count);
    const double start = omp_get_wtime();
    if (chosen & 1) MDG_TRY(advance(ref, &unsolved.bath, false, ref->state.position, &work, error));
    if (lincs_bit == 2 && chosen & 2) MDG_TRY(solve(ref->integrator_data, SETTLE, &move, NULL, error));
    if (chosen >> lincs_bit & 1) MDG_TRY(solve(ref->integrator_data, LINCS, &move, NULL, error));
    *seconds += omp_get_wtime() - start;
  }
  return MDG_OK;
}

const mdg_ref_integrator mdg_ref_dynamics = {.create = create,
                                             .restart = restart,
                                             .leapfrog = leapfrog,
                                             .lincs = lincs,
                                             .settle = settle,
                                             .couple = couple,
                                             .step = step,
                                             .observe = observe,
                                             .get_level_velocities = get_level_velocities,
                                             .list_kernels = list_kernels,
                                             .time_kernels = time_kernels};
