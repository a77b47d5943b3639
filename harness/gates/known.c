/* An error is measured against the larger of the stored values and a size that the potential sets, since the terms of
 * a force or virial may cancel: on a perfect lattice they do exactly.
 *
 * With epsilon the largest and sigma the smallest of the potential's, those sizes are epsilon / sigma for a force,
 * epsilon per atom for an energy or virial, sqrt(epsilon / m) for a velocity, and sigma / 10 for a position. The
 * steps last 30 fs at most, half a bond's period, which is too short for trajectories to part. docs/limits.md argues
 * the limits. */
#include "harness/gates/known.h"

#include <inttypes.h>

#include "harness/engines/answers.h"
#include "harness/gates/evaluate.h"
#include "harness/gates/verdict.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"

/* What two programs in double precision owe each other. */
static const double DOUBLE_ACCURACY = 1e-9;
/* In epsilon / sigma^2: an atom's four bonds, of 21 each, and their angles. */
static const double ATOM_STIFFNESS = 100;

typedef struct {
  double position, velocity, force, energy, virial;
} atom_limits;

typedef struct {
  const mdg_system *system; /* at the frame's step */
  const mdg_stored_frame *stored;
  mdg_outputs got;
  mdg_worst worst;
} comparison;

/* The relative error allowed after `steps` steps, each of which rounds the positions anew. */
static double accuracy(const mdg_system *system, mdg_precision precision, int64_t steps) {
  if (precision == MDG_DOUBLE) return DOUBLE_ACCURACY;
  const mdg_resolution resolution = mdg_resolution_of(system, precision);
  const double strain = mdg_resolution_at(&resolution, system->cutoff) / mdg_scales_of(system).size;
  return ATOM_STIFFNESS * strain * sqrt(1 + (double)steps);
}

static double matrix_norm(const mdg_mat3 *matrix) { return mdg_matrix_distance(matrix, &(mdg_mat3){0}); }

static atom_limits limits_of_atoms(const comparison *c, double relative) {
  const mdg_scales terms = mdg_scales_of(c->system);
  /* Atoms fluctuate by about a tenth of sigma around their sites. */
  atom_limits scale = {terms.size / 10, 0, terms.energy / terms.size, terms.energy, terms.energy};
  for (int64_t k = 0; k < c->stored->atom_count; k++) {
    const mdg_stored_atom *atom = &c->stored->atom[k];
    const double inertia = c->system->mass[atom->index] * c->system->units.mass_velocity2_to_energy;
    scale.velocity = fmax(scale.velocity, fmax(sqrt(terms.energy / inertia), mdg_norm(atom->velocity)));
    scale.force = fmax(scale.force, mdg_norm(atom->force));
    scale.energy = fmax(scale.energy, fabs(atom->energy));
    scale.virial = fmax(scale.virial, matrix_norm(&atom->virial));
  }
  return (atom_limits){relative * scale.position, relative * scale.velocity, relative * scale.force,
                       relative * scale.energy, relative * scale.virial};
}

/* LAMMPS gives the upper triangle. That of ellipsoids does not mirror the lower, which then goes unchecked here. */
static double virial_miss(const mdg_system *system, const mdg_mat3 *got, const mdg_mat3 *stored) {
  mdg_mat3 known = *got;
  for (int a = 1; a < 3 && system->state->orientation; a++)
    for (int b = 0; b < a; b++) known.at[a][b] = got->at[b][a];
  return mdg_matrix_distance(&known, stored);
}

/* In radians, for a small angle. A quaternion and its negative are one orientation. */
static double angle_between(mdg_quaternion p, mdg_quaternion q) {
  const double sign = copysign(1, p.w * q.w + p.x * q.x + p.y * q.y + p.z * q.z);
  return 2 * hypot(p.w - sign * q.w, mdg_norm(mdg_vec(p.x - sign * q.x, p.y - sign * q.y, p.z - sign * q.z)));
}

static void compare(comparison *c, const char *name, int64_t atom, double error, double limit) {
  mdg_worst_add(&c->worst, mdg_excess(error, limit),
                "the %s of atom %" PRId64 " is off by %.3g, where the limit is %.3g", name, c->system->id[atom], error,
                limit);
}

/* Rotation is held to the limits of translation, at the end of the longest semi-axis. */
static void compare_rotation(comparison *c, const mdg_stored_atom *atom, const atom_limits *limits) {
  const int64_t i = atom->index;
  const mdg_state *state = c->system->state;
  const double arm = mdg_body_of(c->system, i).radius;
  const double momentum = mdg_norm(mdg_sub(state->angular_momentum[i], atom->angular_momentum));
  compare(c, "orientation", i, angle_between(state->orientation[i], atom->orientation), limits->position / arm);
  compare(c, "angular momentum", i, momentum, c->system->mass[i] * arm * limits->velocity);
  compare(c, "torque", i, mdg_norm(mdg_sub(c->got.torque[i], atom->torque)), arm * limits->force);
}

static void compare_atom(comparison *c, const mdg_stored_atom *atom, const atom_limits *limits) {
  const int64_t i = atom->index;
  const mdg_state *state = c->system->state;
  /* Each program wraps atoms into the box when it likes. */
  const mdg_mat3 reciprocal = mdg_reciprocal(&c->system->box.edges);
  const mdg_vec3 miss = mdg_shortest_move(&c->system->box, &reciprocal, mdg_sub(state->position[i], atom->position));
  const double virial = c->got.atom_virial ? virial_miss(c->system, &c->got.atom_virial[i], &atom->virial) : 0;
  compare(c, "position", i, mdg_norm(miss), limits->position);
  compare(c, "velocity", i, mdg_norm(mdg_sub(state->velocity[i], atom->velocity)), limits->velocity);
  compare(c, "force", i, mdg_norm(mdg_sub(c->got.force[i], atom->force)), limits->force);
  compare(c, "energy", i, c->got.atom_energy ? fabs(c->got.atom_energy[i] - atom->energy) : 0, limits->energy);
  compare(c, "virial", i, virial, limits->virial);
  if (state->orientation) compare_rotation(c, atom, limits);
}

static void compare_totals(comparison *c, double relative) {
  const double least = mdg_scales_of(c->system).energy * (double)c->system->atom_count;
  const double energy = mdg_potential_energy(c->got.energy);
  const double energy_limit = relative * fmax(least, fabs(c->stored->energy));
  mdg_worst_add(&c->worst, mdg_excess(energy - c->stored->energy, energy_limit),
                "the potential energy is %.14g instead of %.14g, where the limit is %.3g", energy, c->stored->energy,
                energy_limit);
  if (!c->got.virial) return;
  const double virial_error = virial_miss(c->system, c->got.virial, &c->stored->virial);
  const double virial_limit = relative * fmax(least, matrix_norm(&c->stored->virial));
  mdg_worst_add(&c->worst, mdg_excess(virial_error, virial_limit),
                "the total virial is off by %.3g, where the limit is %.3g", virial_error, virial_limit);
}

/* `instance` is at the stored frame's step, and `system` holds its state. */
static mdg_status judge_frame(const mdg_trial *trial, const mdg_instance *instance, const mdg_system *system,
                              const mdg_answers *answers, const mdg_stored_frame *stored, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  comparison c = {.system = system, .stored = stored};
  MDG_TRY(mdg_outputs_new(&scratch, system->atom_count, MDG_WANT_ALL, &c.got, error));
  /* On a perfect lattice the forces alone would show nothing. */
  const unsigned needed = MDG_WANT_FORCE | MDG_WANT_ENERGY | (system->state->orientation ? MDG_WANT_TORQUE : 0);
  MDG_TRY(mdg_evaluate_offered(instance, &c.got, needed, error));

  const double relative = accuracy(&trial->input->system, trial->target->options.precision, stored->step);
  const atom_limits limits = limits_of_atoms(&c, relative);
  for (int64_t k = 0; k < stored->atom_count; k++) compare_atom(&c, &stored->atom[k], &limits);
  compare_totals(&c, relative);

  json_t *details = json_pack("{s:s, s:I}", "engine", answers->engine, "step", (json_int_t)stored->step);
  const mdg_measurement measured = {"known", stored->step ? "steps" : NULL, relative * mdg_worst_value(&c.worst),
                                    relative, details};
  return mdg_gate_judge(trial, measured, error, "at step %" PRId64 ", against %s, %s", stored->step, answers->engine,
                        c.worst.text);
}

static mdg_status judge_start(const mdg_trial *trial, const mdg_answers *answers, mdg_error *error) {
  const mdg_system *system = &trial->input->system;
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(trial->target, system, &instance, error));
  return judge_frame(trial, &instance, system, answers, &answers->start, error);
}

static mdg_status judge_steps(const mdg_trial *trial, const mdg_answers *answers, mdg_error *error) {
  if (trial->input->no_dynamics) return mdg_gate_skip(trial, "known", "steps", trial->input->no_dynamics, error);
  MDG_SCOPED_ARENA(scratch);
  mdg_system moved;
  MDG_TRY(mdg_system_copy(&scratch, &trial->input->system, &moved, error));
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_start(trial->target, &trial->input->system, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, answers->end.step));
  MDG_TRY(mdg_instance_snapshot(&instance, &moved, error));
  return judge_frame(trial, &instance, &moved, answers, &answers->end, error);
}

static mdg_status judge_published(const mdg_trial *trial, const mdg_published *published, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system crystal;
  MDG_TRY(mdg_published_crystal(&scratch, &trial->input->system, published->lattice_constant, &crystal, error));
  const double rounding = accuracy(&crystal, trial->target->options.precision, 0) * mdg_scales_of(&crystal).energy;
  return mdg_published_judge(trial, &crystal, published, rounding, error);
}

mdg_status mdg_gate_known(const mdg_trial *trial, mdg_error *error) {
  const mdg_case *input = trial->input;
  if (!mdg_system_terms(&input->system))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: the case has no potential to compare", input->known_path);
  MDG_SCOPED_ARENA(scratch);
  mdg_answers answers;
  MDG_TRY(mdg_answers_read(&scratch, input, &answers, error));
  if (answers.by_term) return mdg_known_molecular(trial, &answers, error);
  MDG_TRY(mdg_gate_settle(trial, "known", NULL, judge_start(trial, &answers, error), error));
  MDG_TRY(mdg_gate_settle(trial, "known", "steps", judge_steps(trial, &answers, error), error));
  return answers.has_published ? judge_published(trial, &answers.published, error) : MDG_OK;
}
