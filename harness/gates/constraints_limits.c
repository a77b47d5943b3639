/* How far from the exact solution LINCS may end, for each coupled group. With l the final lengths and d
 * the wanted ones:
 *
 *   |S (l - d)| <= 2 (t |S e| + |S h|) (2 t + (gamma G + theta) theta)^iterations,   t = rho^(order + 1)
 *
 * S is the root of each bond's reduced mass, e its excess along the old direction, h what its turn takes off that
 * direction, and theta the largest turn. rho is the norm of the coupling matrix A, gamma bounds that norm without the
 * cosines, and G = 1 + rho + ... is the most that the series multiplies by.
 *
 * A series that is cut after A^n leaves A^(n + 1) of what it should remove, or A^(2n + 1) in a lone triangle. The
 * first projection also ignores the turn, so it leaves at most t |S e| + |S h|. An iteration is exact for a lone
 * bond. In a group it leaves three shares of the error before it: t from the series, gamma G theta from neighbours
 * that move a turned bond sideways, and theta^2 from correcting along the old direction. The factors 2 allow for
 * terms of higher order, for an estimate of rho that is a little low, and for triangles within a larger group.
 *
 * Rounding adds delta, four times the resolution of the group's longest bond. The coupling can magnify that by
 * g = 1 / (1 - rho), taken as 100 at most. The checks' limits follow:
 *
 *   a length                        the bound over S, plus delta
 *   speed along the mid-step bond   twice that and the deviation before the step, over dt
 *   an atom's change of momentum    its mass and the relative resolution, times 2 d / dt plus its two speeds
 *   a group's momentum              the sum of those
 *   the virial, by the velocities   each of those times the atom's arm, over dt, plus delta times its force
 *   a correction, by the reference  g delta, in position and in velocity times dt
 *   a correction, by SHAKE          that, plus the bound times sqrt(g / mass)
 *   the virial, by the reference    the sum of S^2 d g delta / dt^2 */
#include "harness/gates/constraints.h"

enum {
  POWER_ITERATIONS = 24,
  ROUNDINGS = 4,  /* of a bond: as read, in two projections or rotations, and as stored */
  MOST_GAIN = 100 /* where constraints are redundant, and the series has no limit */
};

typedef struct {
  mdg_vec3 direction;
  double scale; /* S */
  double probe; /* the vector of the power iteration */
} bond_data;

/* Groups share no atom and no constraint, so threads can share this. */
typedef struct {
  const mdg_shake *shake;
  bond_data *bond;
  mdg_vec3 *pull; /* by atom */
} workspace;

/* probe = A probe / norm, with A = I - S B M^-1 B^T S. Returns the result's norm. */
static double apply_coupling(const workspace *w, const int32_t *member, int64_t count, double norm) {
  const mdg_constraint *constraint = w->shake->constraint;
  const double *mass = w->shake->system->mass;
  for (int64_t k = 0; k < 2 * count; k++) w->pull[constraint[member[k / 2]].atom[k % 2]] = mdg_vec(0, 0, 0);
  for (int64_t k = 0; k < count; k++) {
    const bond_data *bond = &w->bond[member[k]];
    const int32_t i = constraint[member[k]].atom[0], j = constraint[member[k]].atom[1];
    w->pull[i] = mdg_add_scaled(w->pull[i], bond->scale * bond->probe / mass[i], bond->direction);
    w->pull[j] = mdg_add_scaled(w->pull[j], -bond->scale * bond->probe / mass[j], bond->direction);
  }
  double squares = 0;
  for (int64_t k = 0; k < count; k++) {
    bond_data *bond = &w->bond[member[k]];
    const int32_t *atom = constraint[member[k]].atom;
    bond->probe -= bond->scale * mdg_dot(bond->direction, mdg_sub(w->pull[atom[0]], w->pull[atom[1]]));
    bond->probe /= norm;
    squares += bond->probe * bond->probe;
  }
  return sqrt(squares);
}

/* rho */
static double coupling_norm(const workspace *w, const int32_t *member, int64_t count) {
  if (count == 1) return 0;
  /* Any start will do that shares no symmetry with a molecule. */
  for (int64_t k = 0; k < count; k++) w->bond[member[k]].probe = cos(0.4 + 1.7 * (double)(k * k % 1009));
  double norm = 1;
  for (int n = 0; n < POWER_ITERATIONS && norm > 0; n++) norm = apply_coupling(w, member, count, norm);
  return norm;
}

/* One row's sum of S S / m over the constraints that it shares an atom with. The largest is gamma. */
static double sideways_coupling(const workspace *w, int32_t c) {
  const mdg_groups *groups = &w->shake->groups;
  double sum = 0;
  for (int side = 0; side < 2; side++) {
    const int32_t atom = w->shake->constraint[c].atom[side];
    for (int64_t k = groups->incident_first[atom]; k < groups->incident_first[atom + 1]; k++)
      if (groups->incident[k] != c) sum += w->bond[groups->incident[k]].scale / w->shake->system->mass[atom];
  }
  return w->bond[c].scale * sum;
}

/* What the step asks of a group. */
typedef struct {
  double excess, sag; /* |S e| and |S h| */
  double turn, sideways;
  double shortest; /* the least S d */
} demand;

static demand measure_demand(const mdg_examined_step *examined, const workspace *w, const int32_t *member,
                             int64_t count) {
  demand result = {.shortest = INFINITY};
  for (int64_t k = 0; k < count; k++) {
    const mdg_constraint *constraint = &w->shake->constraint[member[k]];
    const bond_data *bond = &w->bond[member[k]];
    const mdg_vec3 unsolved = mdg_shake_bond(w->shake, examined->step.unsolved.position, member[k]);
    const mdg_vec3 exact =
        mdg_add(unsolved, mdg_sub(examined->exact[constraint->atom[0]], examined->exact[constraint->atom[1]]));
    const double d = constraint->length;
    result.excess = hypot(result.excess, bond->scale * (mdg_dot(bond->direction, unsolved) - d));
    result.sag = hypot(result.sag, bond->scale * (d - mdg_dot(bond->direction, exact)));
    result.turn = fmax(result.turn, mdg_norm(mdg_cross(bond->direction, exact)) / d);
    result.sideways = fmax(result.sideways, sideways_coupling(w, member[k]));
    result.shortest = fmin(result.shortest, bond->scale * d);
  }
  return result;
}

static double truncation(const mdg_topology *topology, demand asked, double rho, bool lone_triangle) {
  const int32_t order = topology->lincs_order;
  const double tail = pow(rho, (lone_triangle ? 2 * order : order) + 1);
  double series = 0;
  for (int32_t power = 0; power <= 2 * order; power++) series += pow(rho, power);
  /* The first projection's error turns bonds too, and so does the solution of a neighbour's. */
  const double first = tail * asked.excess + asked.sag, sideways = asked.sideways * series;
  const double turn = asked.turn + (1 + sideways) * first / asked.shortest;
  const double contraction = asked.sideways > 0 ? 2 * tail + (sideways + turn) * turn : 0;
  return 2 * first * pow(contraction, topology->lincs_iterations);
}

static mdg_group_limits bound_group(const mdg_examined_step *examined, const workspace *w, int64_t group) {
  const mdg_shake *shake = w->shake;
  const int32_t *member = shake->groups.constraint + shake->groups.constraint_first[group];
  const int64_t count = mdg_group_size(&shake->groups, group);
  double longest = 0;
  for (int64_t k = 0; k < count; k++) {
    const mdg_vec3 before = mdg_shake_bond(shake, examined->system->state->position, member[k]);
    w->bond[member[k]] =
        (bond_data){mdg_scale(1 / mdg_norm(before), before), sqrt(mdg_reduced_mass(shake, member[k])), 0};
    longest = fmax(longest, shake->constraint[member[k]].length);
  }
  const double rho = coupling_norm(w, member, count);
  mdg_group_limits limits = {.rounding = ROUNDINGS * mdg_resolution_at(&examined->resolution, longest),
                             .gain = 1 / fmax(1 - rho, 1.0 / MOST_GAIN)};
  const bool lone_triangle = count == 3 && shake->groups.atom_first[group + 1] - shake->groups.atom_first[group] == 3;
  if (mdg_solver_of(shake, group) == MDG_LINCS)
    limits.truncation =
        truncation(examined->system->topology, measure_demand(examined, w, member, count), rho, lone_triangle);
  return limits;
}

mdg_status mdg_bound_step(const mdg_examined_step *examined, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_shake *shake = examined->shake;
  MDG_TRY(mdg_shake_solve(shake, examined->system->state->position, examined->step.unsolved.position, examined->exact,
                          error));
  workspace w = {.shake = shake};
  MDG_NEW(&scratch, w.bond, shake->count, error);
  MDG_NEW(&scratch, w.pull, examined->system->atom_count, error);
#pragma omp parallel for schedule(dynamic, 64) if (shake->count > MDG_PARALLEL_ATOMS)
  for (int64_t group = 0; group < shake->groups.count; group++)
    examined->limits[group] = bound_group(examined, &w, group);
  return MDG_OK;
}
