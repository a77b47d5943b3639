/* Faults in the integrator, the constraints, the thermostats and the barostats. */
#include "harness/model/model.h"
#include "harness/selftest/faulty.h"

static mdg_status heating(mdg_faulty *f, mdg_error *error) {
  (void)error;
  mdg_scale_vectors(f->now.state->velocity, f->now.atom_count, 1 + 5e-7);
  return MDG_OK;
}

/* About 0.006 kJ/mol/ps per atom at the case's step, and nothing at any other. */
static mdg_status heating_at_long_steps(mdg_faulty *f, mdg_error *error) {
  (void)error;
  if (f->now.time_step > 0.002) mdg_scale_vectors(f->now.state->velocity, f->now.atom_count, 1 + 3e-6);
  return MDG_OK;
}

static mdg_status blow_up(mdg_faulty *f, mdg_error *error) {
  (void)f;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the system has blown up");
}

static void time_step_off(mdg_system *system) { system->time_step *= 1.01; }

static void first_order(mdg_faulty *f, mdg_sample *sample) { sample->kinetic = mdg_kinetic_energy(&f->now); }

static void noisy_energy(mdg_faulty *f, mdg_sample *sample) {
  sample->energy[0] += sample->kinetic * sin(0.05 * (double)(f->calls - 1));
}

static void inertia_off(mdg_system *system) { mdg_scale_vectors(system->inertia, system->atom_count, 1.01); }

static void quaternions_grow(const mdg_faulty *f, const mdg_state *state) {
  const double growth = 1 + 1e-7 * (double)f->steps;
  for (mdg_quaternion *q = state->orientation; q && q < state->orientation + f->now.atom_count; q++)
    *q = (mdg_quaternion){growth * q->w, growth * q->x, growth * q->y, growth * q->z};
}

static void iteration_short(mdg_system *system) {
  system->topology->lincs_iterations -= system->topology->lincs_iterations > 0;
}

/* A triangle is due twice the order. */
static void triangles_cut_short(mdg_system *system) { system->topology->lincs_order /= 2; }

/* As if the buffers had been sized for the first molecules. */
static void buffers_not_regrown(mdg_system *system) {
  system->topology->constraint_count -= system->topology->constraint_count / 4;
}

static void constraints_mapped_wrongly(mdg_system *system) {
  if (system->topology->constraint_count < 2) return;
  mdg_constraint *last = &system->topology->constraint[system->topology->constraint_count - 1];
  const double length = last->length;
  last->length = last[-1].length;
  last[-1].length = length;
}

/* A thread reads its neighbour's correction before the last term is added to it. */
static void lincs_race(mdg_faulty *f, mdg_mat3 *virial) {
  (void)virial;
  if (f->calls % 3) return;
  const int64_t atom = f->now.atom_count - 1;
  const mdg_vec3 lost = mdg_scale(-0.1, mdg_faulty_move(f, atom));
  f->now.state->position[atom] = mdg_add(f->now.state->position[atom], lost);
  f->now.state->velocity[atom] = mdg_add_scaled(f->now.state->velocity[atom], 1 / f->now.time_step, lost);
}

static void constraint_virial(mdg_faulty *f, mdg_mat3 *virial) {
  (void)f;
  if (virial) virial->at[2][1] = 0;
}

static void velocities_uncorrected(mdg_faulty *f, mdg_mat3 *virial) {
  (void)virial;
  for (int64_t i = 0; i < f->now.atom_count; i++) f->now.state->velocity[i] = f->before.state->velocity[i];
}

static void bath_forgotten(mdg_faulty *f, mdg_sample *sample) {
  (void)f;
  sample->bath_energy = 0;
}

static void no_thermostat_noise(mdg_system *system) {
  if (system->coupling->thermostat == MDG_V_RESCALE) system->coupling->thermostat = MDG_BERENDSEN;
}

static void berendsen_too_warm(mdg_system *system) {
  if (system->coupling->thermostat == MDG_BERENDSEN) system->coupling->group->freedoms += 3;
}

static void no_baths(mdg_system *system) {
  system->coupling->thermostat = MDG_NO_THERMOSTAT;
  system->coupling->barostat = MDG_NO_BAROSTAT;
}

/* The twin gives the forces before the step, and what they do not explain is the thermostat's factor. That is taken
 * out, and the last step's is put in. */
static mdg_status thermostat_late(mdg_faulty *f, mdg_error *error) {
  const mdg_system *system = &f->now;
  const mdg_vec3 *old = f->before.state->velocity;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs outputs = {0};
  MDG_NEW(&scratch, outputs.force, system->atom_count, error);
  MDG_TRY(MDG_CALL(&f->twin, set_state, error, NULL, f->before.state));
  MDG_TRY(MDG_CALL(&f->twin, forces, error, &outputs));
  double along = 0, squares = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 impulse = mdg_scale(system->mass[i], mdg_sub(system->state->velocity[i], old[i]));
    const double response = system->time_step / system->units.mass_velocity2_to_energy;
    along += mdg_dot(mdg_add_scaled(impulse, -response, outputs.force[i]), old[i]);
    squares += system->mass[i] * mdg_dot(old[i], old[i]);
  }
  const double due = along / squares, change = f->memory - due;
  f->memory = due;
  for (int64_t i = 0; i < system->atom_count; i++) {
    system->state->velocity[i] = mdg_add_scaled(system->state->velocity[i], change, old[i]);
    system->state->position[i] = mdg_add_scaled(system->state->position[i], change * system->time_step, old[i]);
  }
  return MDG_OK;
}

static double strain_of_step(const mdg_faulty *f) {
  return f->now.box.edges.at[0][0] / f->before.box.edges.at[0][0] - 1;
}

/* Parrinello-Rahman's drag equals the strain of its step. */
static mdg_status stale_barostat_matrix(mdg_faulty *f, mdg_error *error) {
  (void)error;
  if (strain_of_step(f) != 0)
    f->memory = strain_of_step(f);
  else
    mdg_scale_vectors(f->now.state->velocity, f->now.atom_count, 1 - f->memory);
  return MDG_OK;
}

static mdg_status box_sheared(mdg_faulty *f, mdg_error *error) {
  (void)error;
  if (strain_of_step(f) != 0) f->now.box.edges.at[2][0] += 0x1p-24 * f->now.box.edges.at[2][1];
  return MDG_OK;
}

static void chain_cut_short(mdg_system *system) { system->coupling->chain.length = 2; }

static void centres_merged(mdg_system *system) { system->coupling->momentum_group_count = 0; }

static void constraint_virial_halved(mdg_faulty *f, mdg_sample *sample) {
  if (mdg_is_velocity_verlet(&f->now)) mdg_scale_vectors(sample->constraint_virial.row, 3, 0.5);
}

static void noise_too_weak(mdg_system *system) { system->coupling->group->temperature *= 0.95; }

static mdg_status friction_moves_whole_step(mdg_faulty *f, mdg_error *error) {
  (void)error;
  const mdg_system *system = &f->now;
  if (system->coupling->thermostat != MDG_LANGEVIN || mdg_has_constraints(system)) return MDG_OK;
  for (int64_t i = 0; i < system->atom_count; i++)
    system->state->position[i] =
        mdg_add_scaled(f->before.state->position[i], system->time_step, system->state->velocity[i]);
  return MDG_OK;
}

static void relaxation_too_quick(mdg_system *system) { system->coupling->pressure_time *= 0.9; }

/* Repartitioned masses differ within a type. */
static void masses_by_type(mdg_system *system) {
  for (int64_t i = 0; i < system->atom_count; i++) {
    int64_t first = 0;
    while (system->type[first] != system->type[i]) first++;
    system->mass[i] = system->mass[first];
  }
}

const mdg_fault mdg_step_faults[] = {
    {"heating", "each step adds a millionth to the kinetic energy", "crystal", "energy", .step = heating},
    {"blow-up", "the first step blows up", "crystal", "energy", .step = blow_up},
    {"time-step-off", "steps are 1% too long", "stored", "known", .model = time_step_off},
    {"first-order", "the kinetic energy is that of half a step before", "ellipsoids", "energy", .observe = first_order},
    {"noisy-energy", "the energy scatters widely, with no trend", "ellipsoids", "energy", .observe = noisy_energy},
    {"inertia-off", "moments of inertia are 1% too large", "ellipsoids", "energy", .model = inertia_off},
    {"masses-by-type", "masses are kept by type, which loses their repartition", "rings", "energy",
     .model = masses_by_type},
    {"quaternions-grow", "quaternions grow by 1e-7 per step", "ellipsoids", "energy", .get_state = quaternions_grow},
    {"lincs-iteration-short", "LINCS takes one iteration too few", "molecules", "constraints",
     .model = iteration_short},
    {"lincs-triangles", "constraint triangles get half of their terms", "molecules", "constraints",
     .model = triangles_cut_short},
    {"lincs-buffers-not-regrown", "the last molecules' constraints do not fit, and are lost", "molecules",
     "constraints", .model = buffers_not_regrown},
    {"lincs-mapped-wrongly", "two constraints that are out of order get each other's length", "molecules",
     "constraints", .model = constraints_mapped_wrongly},
    {"lincs-race", "one call in three loses a tenth of one atom's correction", "molecules", "constraints",
     .lincs = lincs_race},
    {"constraint-virial", "one entry of LINCS's virial is lost", "molecules", "constraints",
     .lincs = constraint_virial},
    {"settle-velocities", "SETTLE leaves the velocities as they were", "molecules", "constraints",
     .settle = velocities_uncorrected},
    {"bath-forgotten", "the conserved energy leaves out the thermostat's", "gas", "energy", .observe = bath_forgotten},
    {"thermostat-late", "the thermostat's factor is applied a step late", "gas", "energy", .twin = no_baths,
     .step = thermostat_late},
    {"thermostat-without-noise", "v-rescale lacks its noise, which makes it Berendsen's", "gas", "ensemble",
     .model = no_thermostat_noise},
    {"heating-at-long-steps", "long steps heat, by less than the thermostat makes the energy wander", "unsteady",
     "energy", .step = heating_at_long_steps},
    {"berendsen-too-warm", "Berendsen's thermostat counts the centre of mass's degrees of freedom", "berendsen",
     "ensemble", .model = berendsen_too_warm},
    {"stale-barostat-matrix", "the barostat's last drag acts on the steps between its own", "molecules", "energy",
     .step = stale_barostat_matrix},
    {"box-sheared", "one FP32 rounding shears a tilted box under isotropic coupling", "molecules", "energy",
     .in_double = true, .step = box_sheared},
    {"chain-cut-short", "a Nose-Hoover chain has two links, not ten", "md-vv", "energy", .model = chain_cut_short},
    {"centres-merged", "the groups' centres of mass are stopped as one", "md-vv", "energy", .model = centres_merged},
    {"constraint-virial-halved", "velocity Verlet counts only the positions' half of the constraint forces", "md-vv",
     "energy", .observe = constraint_virial_halved},
    {"noise-too-weak", "Langevin noise has 95% of its variance", "sd", "energy", .model = noise_too_weak},
    {"friction-too-early", "friction and noise move atoms for a whole step, not half", "sd", "energy",
     .step = friction_moves_whole_step},
    {"relaxation-too-quick", "Berendsen's barostat is 10% too quick", "sd", "energy", .model = relaxation_too_quick},
    {NULL}};
