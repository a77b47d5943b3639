/*   v(t + dt/2) = keep v(t - dt/2) + gain (dt F(t) / m - drag v(t - dt/2))
 *   x(t + dt)   = x(t) + dt v(t + dt/2)
 *
 * ref/step/coupling.c supplies the three factors. The constraints then correct x and v, and `couple` ends the step. */
#include "ref/step/dynamics.h"

#include <omp.h>
#include <string.h>

#include "ref/forces.h"
#include "ref/step/coupling.h"
#include "ref/step/lincs.h"
#include "ref/step/settle.h"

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
  MDG_NEW(&ref->arena, own->bath.group, system->coupling->group_count, error);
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

/* In the units of energy; an atom that does not move counts for nothing. */
static double moving_mass(const mdg_system *system, int64_t i) {
  return system->mobile[i] ? system->mass[i] * system->units.mass_velocity2_to_energy : 0;
}

static void measure(const mdg_system *system, const mdg_vec3 *velocity, mdg_ref_bath *bath) {
  bath->motion = (mdg_mat3){0};
  for (int32_t g = 0; g < system->coupling->group_count; g++) bath->group[g].kinetic = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    mdg_add_outer(&bath->motion, moving_mass(system, i), velocity[i], velocity[i]);
    bath->group[system->group[i]].kinetic += moving_mass(system, i) * mdg_dot(velocity[i], velocity[i]) / 2;
  }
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
    mdg_vec3 change = mdg_scale(system->time_step / moving_mass(system, i), ref->force[i]);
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

/* The free move of the next step, on the handle's own state and bath or on copies of them. */
static mdg_status update(const mdg_ref *ref, mdg_ref_bath *bath, const mdg_vec3 *before, const mdg_state *state,
                         mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  if (!((const dynamics *)ref->integrator_data)->measured) measure(system, state->velocity, bath);
  mdg_ref_bath_begin_step(system, &ref->frame.box, ref->steps, bath);
  return advance(ref, bath, mdg_ref_duties_of(system->coupling, ref->steps).drag, before, state, error);
}

static mdg_ref_move move_of(const mdg_ref *ref, const mdg_vec3 *before, const mdg_state *state, int64_t step) {
  return (mdg_ref_move){ref->frame.system, &ref->frame.box, before, state->position, state->velocity, step,
                        ref->frame.threads};
}

static bool needs_virial(const mdg_ref *ref, int64_t step) {
  return mdg_ref_duties_of(ref->frame.system->coupling, step).pressure;
}

static mdg_status begin_step(mdg_ref *ref, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  memcpy(own->before, ref->state.position, (size_t)ref->frame.system->atom_count * sizeof(mdg_vec3));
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
  mdg_mat3 part = {0}, *wanted = virial ? &part : NULL;
  MDG_TRY(which == LINCS ? mdg_ref_lincs_apply(own->lincs, move, wanted, error)
                         : mdg_ref_settle_apply(move, wanted, error));
  if (virial) mdg_add_matrix(virial, 1, &part);
  return MDG_OK;
}

static mdg_status constrain(mdg_ref *ref, solver which, mdg_mat3 *virial, mdg_error *error) {
  dynamics *own = ref->integrator_data;
  const mdg_ref_move move = move_of(ref, own->before, &ref->state, ref->steps);
  mdg_mat3 part = {0};
  MDG_TRY(solve(own, which, &move, virial || needs_virial(ref, ref->steps - 1) ? &part : NULL, error));
  mdg_add_matrix(&own->virial, 1, &part);
  if (virial) *virial = part;
  return MDG_OK;
}

static mdg_status lincs(mdg_ref *ref, mdg_mat3 *virial, mdg_error *error) {
  return constrain(ref, LINCS, virial, error);
}

static mdg_status settle(mdg_ref *ref, mdg_mat3 *virial, mdg_error *error) {
  return constrain(ref, SETTLE, virial, error);
}

/* Returns the kinetic energy that it removed. */
static double remove_momentum(const mdg_system *system, mdg_vec3 *velocity) {
  mdg_vec3 momentum = {0};
  double mass = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    momentum = mdg_add_scaled(momentum, moving_mass(system, i), velocity[i]);
    mass += moving_mass(system, i);
  }
  if (mass == 0) return 0;
  for (int64_t i = 0; i < system->atom_count; i++)
    if (system->mobile[i]) velocity[i] = mdg_add_scaled(velocity[i], -1 / mass, momentum);
  return mdg_dot(momentum, momentum) / (2 * mass);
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
  const mdg_mat3 earlier = bath->motion;
  if (due.kinetic) measure(system, ref->state.velocity, bath);
  if (due.pressure) {
    const double scale = system->units.energy_density_to_pressure / mdg_determinant(&ref->frame.box.edges);
    bath->pressure = (mdg_mat3){0};
    mdg_add_matrix(&bath->pressure, scale / 2, &earlier);
    mdg_add_matrix(&bath->pressure, scale / 2, &bath->motion);
    mdg_add_matrix(&bath->pressure, scale, &own->virial);
  }
  if (due.momentum) bath->heat += remove_momentum(system, ref->state.velocity);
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

/* Copies the state and the bath, and makes the next step's free move on the copies. */
static mdg_status begin_trial(mdg_arena *arena, const mdg_ref *ref, trial *copy, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  const dynamics *own = ref->integrator_data;
  MDG_TRY(mdg_ref_clone_state(arena, &ref->state, system->atom_count, &copy->state, error));
  copy->bath = own->bath;
  MDG_NEW(arena, copy->bath.group, system->coupling->group_count, error);
  memcpy(copy->bath.group, own->bath.group, (size_t)system->coupling->group_count * sizeof(mdg_ref_group));
  return update(ref, &copy->bath, ref->state.position, &copy->state, error);
}

static mdg_status observe(mdg_ref *ref, mdg_sample *sample, mdg_error *error) {
  const mdg_system *system = ref->frame.system;
  const dynamics *own = ref->integrator_data;
  MDG_TRY(mdg_ref_forces(ref, &(mdg_outputs){.energy = sample->energy, .virial = &sample->virial}, error));
  MDG_SCOPED_ARENA(scratch);
  trial next;
  MDG_TRY(begin_trial(&scratch, ref, &next, error));
  const mdg_ref_move move = move_of(ref, ref->state.position, &next.state, ref->steps + 1);
  MDG_TRY(solve(own, SETTLE, &move, &sample->constraint_virial, error));
  MDG_TRY(solve(own, LINCS, &move, &sample->constraint_virial, error));
  measure_deviation(&move, sample);
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 early = ref->state.velocity[i], late = next.state.velocity[i], sum = mdg_add(early, late);
    sample->kinetic += moving_mass(system, i) * mdg_dot(sum, sum) / 8;
    sample->kinetic_half_step += moving_mass(system, i) * (mdg_dot(early, early) + mdg_dot(late, late)) / 4;
  }
  /* That mean of two kinetic energies has seen half of what the baths do in this step. */
  sample->bath_energy = (mdg_ref_bath_energy(system, &ref->frame.box, &own->bath) +
                         mdg_ref_bath_energy(system, &ref->frame.box, &next.bath)) /
                        2;
  return MDG_OK;
}

static int32_t list_kernels(const mdg_ref *ref, mdg_kernel *kernels) {
  const mdg_system *system = ref->frame.system;
  const double atoms = (double)system->atom_count;
  mdg_kernel *next = kernels;
  *next++ =
      (mdg_kernel){.name = "update", .stage = "leapfrog", .bytes = 5 * atoms * sizeof(mdg_vec3), .flops = 18 * atoms};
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
  const int lincs_bit = system->topology->settle_count ? 2 : 1;
  MDG_SCOPED_ARENA(scratch);
  trial unsolved;
  mdg_state work;
  MDG_TRY(begin_trial(&scratch, ref, &unsolved, error));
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
                                             .list_kernels = list_kernels,
                                             .time_kernels = time_kernels};
