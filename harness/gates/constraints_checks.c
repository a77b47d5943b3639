/* What a constrained step must have done, measured on the host from the states before and after the constraints. */
#include <inttypes.h>

#include "harness/gates/constraints.h"
#include "harness/model/sites.h"
#include "harness/oracle/search.h"

static const char *const solver_names[MDG_SOLVERS] = {"LINCS", "SETTLE"};

static double length_limit(const mdg_examined_step *e, int64_t group, int64_t c) {
  return e->limits[group].truncation / sqrt(mdg_reduced_mass(e->shake, c)) + e->limits[group].rounding;
}

static int64_t id_at(const mdg_examined_step *e, int64_t c, int side) {
  return e->system->id[e->shake->constraint[c].atom[side]];
}

double mdg_rms_limit(const mdg_examined_step *examined) {
  const mdg_shake *shake = examined->shake;
  double truncation = 0, rounding = 0;
  for (int64_t group = 0; group < shake->groups.count; group++) {
    const mdg_group_limits *limits = &examined->limits[group];
    double largest = 0; /* the bound is on the whole group's norm, so it counts once */
    for (int64_t k = shake->groups.constraint_first[group]; k < shake->groups.constraint_first[group + 1]; k++) {
      const int32_t c = shake->groups.constraint[k];
      const double d2 = shake->constraint[c].length * shake->constraint[c].length;
      largest = fmax(largest, limits->truncation * limits->truncation / (mdg_reduced_mass(shake, c) * d2));
      rounding += limits->rounding * limits->rounding / d2;
    }
    truncation += largest;
  }
  return (sqrt(truncation) + sqrt(rounding)) / sqrt((double)shake->count);
}

void mdg_check_lengths(const mdg_examined_step *examined, const mdg_state *solved, const char *how, mdg_worst *worst) {
  const mdg_shake *shake = examined->shake;
  for (int64_t group = 0; group < shake->groups.count; group++)
    for (int64_t k = shake->groups.constraint_first[group]; k < shake->groups.constraint_first[group + 1]; k++) {
      const int32_t c = shake->groups.constraint[k];
      const double d = shake->constraint[c].length, limit = length_limit(examined, group, c);
      const double length = mdg_norm(mdg_shake_bond(shake, solved->position, c));
      mdg_worst_add(worst, mdg_excess(length - d, limit),
                    "%s, atoms %" PRId64 " and %" PRId64 " are %.9g apart, off %.9g by %.3g of it (limit %.3g)", how,
                    id_at(examined, c, 0), id_at(examined, c, 1), length, d, length / d - 1, limit / d);
    }
}

/* With r the mean of a bond before and after, dt r.v = (l_after^2 - l_before^2) / 2. The factor 2 allows for r being
 * shorter than l, and for the rounding of v. */
void mdg_check_bond_velocities(const mdg_examined_step *examined, const mdg_state *solved, const char *how,
                               mdg_worst *worst) {
  const mdg_shake *shake = examined->shake;
  const double dt = fabs(examined->system->time_step);
  for (int64_t group = 0; group < shake->groups.count; group++)
    for (int64_t k = shake->groups.constraint_first[group]; k < shake->groups.constraint_first[group + 1]; k++) {
      const int32_t c = shake->groups.constraint[k], *atom = shake->constraint[c].atom;
      const mdg_vec3 before = mdg_shake_bond(shake, examined->system->state->position, c);
      const mdg_vec3 middle = mdg_add(before, mdg_shake_bond(shake, solved->position, c));
      const double speed =
          mdg_dot(middle, mdg_sub(solved->velocity[atom[0]], solved->velocity[atom[1]])) / mdg_norm(middle);
      const double inherited = fabs(mdg_norm(before) - shake->constraint[c].length);
      const double limit = 2 * (inherited + length_limit(examined, group, c)) / dt;
      mdg_worst_add(worst, mdg_excess(speed, limit),
                    "%s, atoms %" PRId64 " and %" PRId64 " move at %.3g along their mid-step bond (limit %.3g)", how,
                    id_at(examined, c, 0), id_at(examined, c, 1), speed, limit);
    }
}

static mdg_vec3 impulse_on(const mdg_examined_step *e, int32_t atom) {
  return mdg_scale(e->system->mass[atom], mdg_sub(e->step.solved.velocity[atom], e->step.unsolved.velocity[atom]));
}

static double first_length(const mdg_examined_step *e, int64_t group) {
  return e->shake->constraint[e->shake->groups.constraint[e->shake->groups.constraint_first[group]]].length;
}

/* A correction may be the difference of two bonds, and is added to a velocity. */
static double impulse_limit(const mdg_examined_step *e, int64_t group, int32_t atom) {
  const double speeds = mdg_norm(e->step.solved.velocity[atom]) + mdg_norm(e->step.unsolved.velocity[atom]);
  return e->system->mass[atom] * e->resolution.relative *
         (2 * first_length(e, group) / fabs(e->system->time_step) + speeds);
}

void mdg_check_momentum(const mdg_examined_step *examined, mdg_worst *worst) {
  const mdg_groups *groups = &examined->shake->groups;
  for (int64_t group = 0; group < groups->count; group++) {
    mdg_vec3 gained = {{0}};
    double limit = 0;
    for (int64_t k = groups->atom_first[group]; k < groups->atom_first[group + 1]; k++) {
      gained = mdg_add(gained, impulse_on(examined, groups->atom[k]));
      limit += impulse_limit(examined, group, groups->atom[k]);
    }
    mdg_worst_add(worst, mdg_excess(mdg_norm(gained), limit),
                  "%s changes the momentum of the group of atom %" PRId64 " by %.3g (limit %.3g)",
                  solver_names[mdg_solver_of(examined->shake, group)],
                  examined->system->id[groups->atom[groups->atom_first[group]]], mdg_norm(gained), limit);
  }
}

/* Follows the bonds to find each atom's place, before the step, from the group's first atom. `arm` starts as NaN.
 * False for a group that joins its own image. */
static bool unwrap(const mdg_examined_step *e, int64_t group, mdg_vec3 *arm) {
  const mdg_groups *groups = &e->shake->groups;
  arm[groups->atom[groups->atom_first[group]]] = mdg_vec(0, 0, 0);
  for (int64_t k = groups->constraint_first[group]; k < groups->constraint_first[group + 1]; k++) {
    const int32_t c = groups->constraint[k], *atom = e->shake->constraint[c].atom;
    const mdg_vec3 bond = mdg_shake_bond(e->shake, e->system->state->position, c);
    if (isnan(arm[atom[0]].x)) arm[atom[0]] = mdg_add(arm[atom[1]], bond);
    if (isnan(arm[atom[1]].x)) arm[atom[1]] = mdg_sub(arm[atom[0]], bond);
    if (mdg_norm(mdg_sub(mdg_sub(arm[atom[0]], arm[atom[1]]), bond)) > mdg_norm(bond)) return false;
  }
  return true;
}

/* The virial of the forces that the velocities show. A solver with a group that joins its own image has no such sum. */
mdg_status mdg_check_virial(const mdg_examined_step *examined, mdg_worst *worst, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = examined->system;
  const mdg_groups *groups = &examined->shake->groups;
  const double force_per_impulse = system->units.mass_velocity2_to_energy / system->time_step;
  mdg_vec3 *arm;
  MDG_NEW(&scratch, arm, system->atom_count, error);
  for (int64_t i = 0; i < system->atom_count; i++) arm[i].x = NAN;
  mdg_mat3 sum[MDG_SOLVERS] = {0};
  double limit[MDG_SOLVERS] = {0};
  bool endless[MDG_SOLVERS] = {false};
  for (int64_t group = 0; group < groups->count; group++) {
    const mdg_solver solver = mdg_solver_of(examined->shake, group);
    endless[solver] |= !unwrap(examined, group, arm);
    for (int64_t k = groups->atom_first[group]; k < groups->atom_first[group + 1]; k++) {
      const int32_t atom = groups->atom[k];
      const mdg_vec3 impulse = impulse_on(examined, atom);
      mdg_add_outer(&sum[solver], force_per_impulse, arm[atom], impulse);
      limit[solver] += fabs(force_per_impulse) * (mdg_norm(arm[atom]) * impulse_limit(examined, group, atom) +
                                                  examined->limits[group].rounding * mdg_norm(impulse));
    }
  }
  for (int solver = 0; solver < MDG_SOLVERS; solver++) {
    if (endless[solver] || limit[solver] == 0) continue;
    const double distance = mdg_matrix_distance(&examined->step.virial[solver], &sum[solver]);
    mdg_worst_add(worst, mdg_excess(distance, limit[solver]),
                  "the virial of %s is %.3g from that of the forces that it applied (limit %.3g)", solver_names[solver],
                  distance, limit[solver]);
  }
  return MDG_OK;
}

/* Between two correct results: an error x in a length changes the bond's force by its reduced mass times x / dt^2. */
static double virial_limit(const mdg_examined_step *e, mdg_solver solver) {
  const mdg_groups *groups = &e->shake->groups;
  double sum = 0;
  for (int64_t group = 0; group < groups->count; group++) {
    if (mdg_solver_of(e->shake, group) != solver) continue;
    for (int64_t k = groups->constraint_first[group]; k < groups->constraint_first[group + 1]; k++)
      sum += mdg_reduced_mass(e->shake, groups->constraint[k]) * e->shake->constraint[groups->constraint[k]].length *
             e->limits[group].gain * e->limits[group].rounding;
  }
  return sum * e->system->units.mass_velocity2_to_energy / (e->system->time_step * e->system->time_step);
}

void mdg_check_sample(const mdg_examined_step *examined, const mdg_sample *sample, mdg_worst *worst) {
  mdg_mat3 virial = examined->step.virial[MDG_LINCS];
  mdg_add_matrix(&virial, 1, &examined->step.virial[MDG_SETTLE]);
  const double distance = mdg_matrix_distance(&sample->constraint_virial, &virial);
  const double limit = virial_limit(examined, MDG_LINCS) + virial_limit(examined, MDG_SETTLE);
  mdg_worst_add(worst, mdg_excess(distance, limit),
                "a sample's constraint virial is %.3g from the stages' (limit %.3g)", distance, limit);

  const mdg_deviation measured = mdg_measure_deviation(examined->shake, examined->step.solved.position);
  double rounding = 0;
  for (int64_t group = 0; group < examined->shake->groups.count; group++)
    rounding = fmax(rounding, 2 * examined->limits[group].rounding / first_length(examined, group));
  mdg_worst_add(worst, mdg_excess(sample->constraint_rms - measured.rms, rounding),
                "a sample's RMS deviation is %.6g, not %.6g", sample->constraint_rms, measured.rms);
  mdg_worst_add(worst, mdg_excess(sample->constraint_worst - measured.worst, rounding),
                "a sample's worst deviation is %.6g, not %.6g", sample->constraint_worst, measured.worst);
}

/* What the constraints did to an atom's position, and to its velocity times dt. */
typedef struct {
  mdg_vec3 position, velocity;
} correction;

static correction correction_of(const mdg_examined_step *e, const mdg_staged_step *step, int64_t atom) {
  const mdg_vec3 move = mdg_sub(step->solved.position[atom], step->unsolved.position[atom]);
  return (correction){
      mdg_shortest_move(&e->system->box, &e->shake->reciprocal, move),
      mdg_scale(e->system->time_step, mdg_sub(step->solved.velocity[atom], step->unsolved.velocity[atom]))};
}

static void compare_atom(const mdg_examined_step *e, int64_t atom, correction expected, double limit, const char *how,
                         const char *whose, mdg_worst *worst) {
  const correction got = correction_of(e, &e->step, atom);
  const double position = mdg_norm(mdg_sub(got.position, expected.position));
  const double velocity = mdg_norm(mdg_sub(got.velocity, expected.velocity));
  mdg_worst_add(worst, fmax(mdg_excess(position, limit), mdg_excess(velocity, limit)),
                "%s, atom %" PRId64 " is off %s by %.3g in position and %.3g in velocity times dt (limit %.3g)", how,
                e->system->id[atom], whose, position, velocity, limit);
}

void mdg_check_solver(const mdg_examined_step *examined, mdg_solver solver, const mdg_staged_step *reference,
                      const char *how, mdg_worst *worst) {
  const mdg_groups *groups = &examined->shake->groups;
  for (int64_t group = 0; group < groups->count; group++) {
    if (mdg_solver_of(examined->shake, group) != solver) continue;
    const mdg_group_limits *limits = &examined->limits[group];
    const double rounding = limits->gain * limits->rounding;
    for (int64_t k = groups->atom_first[group]; k < groups->atom_first[group + 1]; k++) {
      const int32_t atom = groups->atom[k];
      const double truncation = limits->truncation * sqrt(limits->gain / examined->system->mass[atom]);
      const correction exact = {examined->exact[atom], examined->exact[atom]};
      compare_atom(examined, atom, correction_of(examined, reference, atom), rounding, how, "the reference", worst);
      compare_atom(examined, atom, exact, rounding + truncation, how, "the exact solution", worst);
    }
  }
  for (int64_t atom = 0; atom < examined->system->atom_count; atom++)
    if (groups->incident_first[atom] == groups->incident_first[atom + 1] && !mdg_is_site(examined->system, atom))
      compare_atom(examined, atom, (correction){0}, examined->resolution.grid, how, "its free flight", worst);
}

void mdg_check_solver_virial(const mdg_examined_step *examined, mdg_solver solver, const mdg_staged_step *reference,
                             mdg_worst *worst) {
  const double distance = mdg_matrix_distance(&examined->step.virial[solver], &reference->virial[solver]);
  const double limit = virial_limit(examined, solver);
  mdg_worst_add(worst, mdg_excess(distance, limit), "the virial of %s is %.3g from the reference's (limit %.3g)",
                solver_names[solver], distance, limit);
}
