/* SHAKE (Ryckaert, Ciccotti and Berendsen, J. Comput. Phys. 23, 327, 1977). Each constraint in turn takes a Newton step
 * along its old bond r, for its present bond s:
 *
 *   g = (d^2 - s^2) / (2 (1/m_i + 1/m_j) r.s),   x_i += g r / m_i,   x_j -= g r / m_j
 *
 * Only bonds and corrections are added to, so the accuracy does not depend on the size of the box. */
#include "harness/oracle/shake.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "harness/oracle/search.h"

enum { MAX_SWEEPS = 20000 };
static const double tolerance = 16 * DBL_EPSILON; /* of s^2 / d^2 - 1 */

mdg_status mdg_shake_prepare(mdg_arena *arena, const mdg_system *system, mdg_shake *shake, mdg_error *error) {
  const mdg_topology *topology = system->topology;
  *shake = (mdg_shake){.system = system, .reciprocal = mdg_reciprocal(&system->box.edges)};
  MDG_NEW(arena, shake->constraint, topology->constraint_count + 3 * topology->settle_count, error);
  for (int64_t c = 0; c < topology->constraint_count; c++) shake->constraint[shake->count++] = topology->constraint[c];
  for (int64_t m = 0; m < topology->settle_count; m++) {
    const mdg_settle *rigid = &topology->settle[m];
    for (int k = 0; k < 3; k++)
      shake->constraint[shake->count++] =
          (mdg_constraint){{rigid->atom[k], rigid->atom[(k + 1) % 3]}, k == 1 ? rigid->hh : rigid->oh};
  }
  return mdg_groups_find(arena, system->atom_count, shake->constraint, shake->count, &shake->groups, error);
}

mdg_vec3 mdg_shake_bond(const mdg_shake *shake, const mdg_vec3 *position, int64_t constraint) {
  const int32_t *atom = shake->constraint[constraint].atom;
  return mdg_shortest_move(&shake->system->box, &shake->reciprocal, mdg_sub(position[atom[0]], position[atom[1]]));
}

typedef struct {
  mdg_vec3 before, unsolved;
} bond_pair;

/* Returns a constraint that cannot be met, or -1. */
static int64_t solve_group(const mdg_shake *shake, int64_t group, const bond_pair *bonds, mdg_vec3 *correction) {
  const mdg_groups *groups = &shake->groups;
  int64_t unmet = 0;
  for (int sweep = 0; sweep < MAX_SWEEPS && unmet >= 0; sweep++) {
    unmet = -1;
    for (int64_t k = groups->constraint_first[group]; k < groups->constraint_first[group + 1]; k++) {
      const int32_t c = groups->constraint[k], i = shake->constraint[c].atom[0], j = shake->constraint[c].atom[1];
      const mdg_vec3 r = bonds[c].before, s = mdg_add(bonds[c].unsolved, mdg_sub(correction[i], correction[j]));
      const double d2 = shake->constraint[c].length * shake->constraint[c].length, shortfall = d2 - mdg_dot(s, s);
      if (fabs(shortfall) <= tolerance * d2) continue;
      if (!(mdg_dot(r, s) > 0)) return c;
      const double wi = 1 / shake->system->mass[i], wj = 1 / shake->system->mass[j];
      const double g = shortfall / (2 * (wi + wj) * mdg_dot(r, s));
      correction[i] = mdg_add_scaled(correction[i], g * wi, r);
      correction[j] = mdg_add_scaled(correction[j], -g * wj, r);
      unmet = c;
    }
  }
  return unmet;
}

mdg_status mdg_shake_solve(const mdg_shake *shake, const mdg_vec3 *before, const mdg_vec3 *position,
                           mdg_vec3 *correction, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = shake->system;
  bond_pair *bonds;
  MDG_NEW(&scratch, bonds, shake->count, error);
  memset(correction, 0, (size_t)system->atom_count * sizeof *correction);
  int64_t unmet = -1;
#pragma omp parallel if (shake->count > MDG_PARALLEL_ATOMS)
  {
#pragma omp for
    for (int64_t c = 0; c < shake->count; c++)
      bonds[c] = (bond_pair){mdg_shake_bond(shake, before, c), mdg_shake_bond(shake, position, c)};
#pragma omp for schedule(dynamic, 64) reduction(max : unmet)
    for (int64_t group = 0; group < shake->groups.count; group++) {
      const int64_t c = solve_group(shake, group, bonds, correction);
      if (c > unmet) unmet = c;
    }
  }
  if (unmet < 0) return MDG_OK;
  const mdg_constraint *constraint = &shake->constraint[unmet];
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                  "atoms %" PRId64 " and %" PRId64 " are %.6g %s apart and cannot be constrained to %.6g",
                  system->id[constraint->atom[0]], system->id[constraint->atom[1]], mdg_norm(bonds[unmet].unsolved),
                  system->units.length, constraint->length);
}

/* Each bond in turn stops stretching, until none does by more than the rounding of the fastest atom's velocity. */
static void project_group(const mdg_shake *shake, int64_t group, const mdg_vec3 *bonds, mdg_vec3 *velocity) {
  const mdg_groups *groups = &shake->groups;
  double fastest = 0, worst = INFINITY;
  for (int64_t k = groups->atom_first[group]; k < groups->atom_first[group + 1]; k++)
    fastest = fmax(fastest, mdg_norm(velocity[groups->atom[k]]));
  for (int sweep = 0; sweep < MAX_SWEEPS && worst > tolerance * fastest; sweep++) {
    worst = 0;
    for (int64_t k = groups->constraint_first[group]; k < groups->constraint_first[group + 1]; k++) {
      const int32_t c = groups->constraint[k], i = shake->constraint[c].atom[0], j = shake->constraint[c].atom[1];
      const mdg_vec3 along = mdg_scale(1 / mdg_norm(bonds[c]), bonds[c]);
      const double rate = mdg_dot(along, mdg_sub(velocity[i], velocity[j]));
      const double wi = 1 / shake->system->mass[i], wj = 1 / shake->system->mass[j];
      velocity[i] = mdg_add_scaled(velocity[i], -rate * wi / (wi + wj), along);
      velocity[j] = mdg_add_scaled(velocity[j], rate * wj / (wi + wj), along);
      worst = fmax(worst, fabs(rate));
    }
  }
}

mdg_status mdg_shake_project(const mdg_shake *shake, const mdg_vec3 *position, mdg_vec3 *velocity, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_vec3 *bonds;
  MDG_NEW(&scratch, bonds, shake->count, error);
  for (int64_t c = 0; c < shake->count; c++) bonds[c] = mdg_shake_bond(shake, position, c);
#pragma omp parallel for schedule(dynamic, 64) if (shake->count > MDG_PARALLEL_ATOMS)
  for (int64_t group = 0; group < shake->groups.count; group++) project_group(shake, group, bonds, velocity);
  return MDG_OK;
}

mdg_status mdg_shake_start(const mdg_system *system, mdg_error *error) {
  if (!mdg_has_constraints(system)) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_vec3 *position = system->state->position, *velocity = system->state->velocity, *earlier, *correction;
  mdg_shake shake;
  MDG_TRY(mdg_shake_prepare(&scratch, system, &shake, error));
  MDG_NEW(&scratch, earlier, system->atom_count, error);
  MDG_NEW(&scratch, correction, system->atom_count, error);

  MDG_TRY(mdg_shake_solve(&shake, position, position, correction, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    position[i] = mdg_add(position[i], correction[i]);
    earlier[i] = mdg_add_scaled(position[i], -system->time_step, velocity[i]);
  }
  if (!system->staggered) return mdg_shake_project(&shake, position, velocity, error);
  if (system->time_step == 0) return MDG_OK;
  MDG_TRY(mdg_shake_solve(&shake, position, earlier, correction, error));
  for (int64_t i = 0; i < system->atom_count; i++)
    velocity[i] = mdg_add_scaled(velocity[i], -1 / system->time_step, correction[i]);
  return MDG_OK;
}
