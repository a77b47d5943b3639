/* LINCS (Hess, Bekker, Berendsen and Fraaije, J. Comput. Chem. 18, 1463, 1997).
 *
 * With B the directions of the bonds at t, M the masses and S = diag(B M^-1 B^T)^-1/2, a projection takes an excess
 * e from the length of each bond along its old direction:
 *
 *   x -= M^-1 B^T lambda,   lambda = S (I - A)^-1 S e,   A = I - S B M^-1 B^T S
 *
 * (I - A)^-1 is summed as I + A + ... + A^order. The first projection has e = B x - d. That leaves a bond that has
 * turned with a length l > d, so each iteration projects again with e = d - sqrt(2 d^2 - l^2).
 *
 * Velocities need one projection, with v in place of x and e = B v.
 *
 * A has an eigenvalue near 0.7 in a triangle of constraints, against 0.4 in a chain, so the series goes on for `order`
 * more terms with only the couplings inside triangles (Hess, J. Chem. Theory Comput. 4, 116, 2008). */
#include "ref/step/lincs.h"

/* With fewer constraints, the barriers between the passes cost more than threads save. */
enum { LEAST_TO_SHARE = 2000 };

/* One end of a constraint, as its atom sees it. */
typedef struct {
  int32_t constraint, far_atom;
  double sign; /* of the atom's entry in B */
} bond_end;

/* An entry of A. */
typedef struct {
  int32_t other;
  bool in_triangle;
  double mass_factor, value; /* the value is the factor times the cosine between the two bonds */
} coupling;

struct mdg_ref_lincs {
  const mdg_system *system;
  int64_t count, constrained_atoms;
  bool has_triangles;
  int64_t *end_first; /* [atom + 1] */
  bond_end *end;
  int64_t *coupling_first; /* [constraint + 1] */
  coupling *coupled;
  double *scale; /* S */
  mdg_vec3 *direction;
  double *term[2], *sum; /* of the series */
  double *lambda;        /* over all projections */
};

static mdg_status list_ends(mdg_arena *arena, mdg_ref_lincs *lincs, mdg_error *error) {
  const int64_t atoms = lincs->system->atom_count;
  const mdg_constraint *constraint = lincs->system->topology->constraint;
  MDG_NEW(arena, lincs->end_first, atoms + 2, error);
  MDG_NEW(arena, lincs->end, 2 * lincs->count, error);
  /* Counted two places up, each atom's cursor ends where the next atom's range starts. */
  int64_t *cursor = lincs->end_first + 1;
  for (int64_t c = 0; c < lincs->count; c++)
    for (int side = 0; side < 2; side++) lincs->constrained_atoms += cursor[constraint[c].atom[side] + 1]++ == 0;
  for (int64_t i = 0; i < atoms; i++) cursor[i + 1] += cursor[i];
  for (int64_t c = 0; c < lincs->count; c++)
    for (int side = 0; side < 2; side++)
      lincs->end[cursor[constraint[c].atom[side]]++] = (bond_end){(int32_t)c, constraint[c].atom[!side], 1 - 2 * side};
  return MDG_OK;
}

static bool are_constrained(const mdg_ref_lincs *lincs, int32_t i, int32_t j) {
  for (int64_t k = lincs->end_first[i]; k < lincs->end_first[i + 1]; k++)
    if (lincs->end[k].far_atom == j) return true;
  return false;
}

static mdg_status list_couplings(mdg_arena *arena, mdg_ref_lincs *lincs, mdg_error *error) {
  const mdg_system *system = lincs->system;
  int64_t count = 0, capacity = 0;
  MDG_NEW(arena, lincs->coupling_first, lincs->count + 1, error);
  for (int64_t c = 0; c < lincs->count; c++) {
    const int32_t *atom = system->topology->constraint[c].atom;
    for (int side = 0; side < 2; side++)
      for (int64_t k = lincs->end_first[atom[side]]; k < lincs->end_first[atom[side] + 1]; k++) {
        const bond_end end = lincs->end[k];
        if (end.constraint == c) continue;
        const double scales = lincs->scale[c] * lincs->scale[end.constraint];
        const bool in_triangle = are_constrained(lincs, atom[!side], end.far_atom);
        MDG_RESERVE(arena, lincs->coupled, capacity, count + 1, error);
        lincs->coupled[count++] =
            (coupling){end.constraint, in_triangle, (2 * side - 1) * end.sign * scales / system->mass[atom[side]], 0};
        lincs->has_triangles |= in_triangle;
      }
    lincs->coupling_first[c + 1] = count;
  }
  return MDG_OK;
}

mdg_status mdg_ref_lincs_create(mdg_arena *arena, const mdg_system *system, mdg_ref_lincs **result, mdg_error *error) {
  mdg_ref_lincs *lincs;
  MDG_NEW(arena, lincs, 1, error);
  lincs->system = system;
  lincs->count = system->topology ? system->topology->constraint_count : 0;
  *result = lincs;
  if (lincs->count == 0) return MDG_OK;
  MDG_NEW(arena, lincs->scale, lincs->count, error);
  MDG_NEW(arena, lincs->direction, lincs->count, error);
  MDG_NEW(arena, lincs->term[0], lincs->count, error);
  MDG_NEW(arena, lincs->term[1], lincs->count, error);
  MDG_NEW(arena, lincs->sum, lincs->count, error);
  MDG_NEW(arena, lincs->lambda, lincs->count, error);
  for (int64_t c = 0; c < lincs->count; c++) {
    const int32_t *atom = system->topology->constraint[c].atom;
    lincs->scale[c] = 1 / sqrt(1 / system->mass[atom[0]] + 1 / system->mass[atom[1]]);
  }
  MDG_TRY(list_ends(arena, lincs, error));
  return list_couplings(arena, lincs, error);
}

static mdg_vec3 bond_at(const mdg_ref_move *move, const mdg_vec3 *position, int64_t c) {
  const int32_t *atom = move->system->topology->constraint[c].atom;
  return mdg_ref_bond(move, position, atom[0], atom[1]);
}

/* The passes below share their loops among the threads that call them. */

static void build_matrix(const mdg_ref_lincs *lincs, const mdg_ref_move *move) {
#pragma omp for
  for (int64_t c = 0; c < lincs->count; c++) {
    const mdg_vec3 bond = bond_at(move, move->before, c);
    lincs->direction[c] = mdg_scale(1 / mdg_norm(bond), bond);
    lincs->lambda[c] = 0;
  }
#pragma omp for
  for (int64_t c = 0; c < lincs->count; c++)
    for (int64_t k = lincs->coupling_first[c]; k < lincs->coupling_first[c + 1]; k++) {
      coupling *entry = &lincs->coupled[k];
      entry->value = entry->mass_factor * mdg_dot(lincs->direction[c], lincs->direction[entry->other]);
    }
}

static void measure_excess(const mdg_ref_lincs *lincs, const mdg_ref_move *move, bool first) {
#pragma omp for
  for (int64_t c = 0; c < lincs->count; c++) {
    const mdg_vec3 bond = bond_at(move, move->position, c);
    const double d = move->system->topology->constraint[c].length;
    const double excess =
        first ? mdg_dot(lincs->direction[c], bond) - d : d - sqrt(fmax(2 * d * d - mdg_dot(bond, bond), 0));
    lincs->sum[c] = lincs->term[0][c] = lincs->scale[c] * excess;
  }
}

static void sum_series(const mdg_ref_lincs *lincs) {
  const int32_t order = lincs->system->topology->lincs_order;
  for (int32_t power = 0; power < (lincs->has_triangles ? 2 * order : order); power++) {
    const double *last = lincs->term[power % 2];
    double *next = lincs->term[1 - power % 2];
#pragma omp for
    for (int64_t c = 0; c < lincs->count; c++) {
      next[c] = 0;
      for (int64_t k = lincs->coupling_first[c]; k < lincs->coupling_first[c + 1]; k++) {
        const coupling *entry = &lincs->coupled[k];
        if (power < order || entry->in_triangle) next[c] += entry->value * last[entry->other];
      }
      lincs->sum[c] += next[c];
    }
  }
}

/* Atom i's part of -M^-1 B^T lambda, for the last series. */
static mdg_vec3 correction_of(const mdg_ref_lincs *lincs, int64_t i) {
  mdg_vec3 pull = {{0}};
  for (int64_t k = lincs->end_first[i]; k < lincs->end_first[i + 1]; k++) {
    const int32_t c = lincs->end[k].constraint;
    pull = mdg_add_scaled(pull, -lincs->end[k].sign * lincs->scale[c] * lincs->sum[c], lincs->direction[c]);
  }
  return mdg_scale(1 / lincs->system->mass[i], pull);
}

static void move_atoms(const mdg_ref_lincs *lincs, const mdg_ref_move *move) {
#pragma omp for nowait
  for (int64_t c = 0; c < lincs->count; c++) lincs->lambda[c] += lincs->scale[c] * lincs->sum[c];
#pragma omp for schedule(static, 256)
  for (int64_t i = 0; i < move->system->atom_count; i++)
    if (lincs->end_first[i] < lincs->end_first[i + 1]) mdg_ref_correct(move, (int32_t)i, correction_of(lincs, i));
}

/* The force on a bond's first atom is -lambda B / dt^2. */
static mdg_mat3 sum_virial(const mdg_ref_lincs *lincs, const mdg_ref_move *move) {
  const double force_per_move = mdg_ref_force_per_move(move->system);
  mdg_mat3 virial = {{{0}}};
  for (int64_t c = 0; c < lincs->count; c++)
    mdg_add_outer(&virial, -force_per_move * lincs->lambda[c], bond_at(move, move->before, c), lincs->direction[c]);
  return virial;
}

mdg_status mdg_ref_lincs_apply(mdg_ref_lincs *lincs, const mdg_ref_move *move, mdg_mat3 *virial, mdg_error *error) {
  if (virial) *virial = (mdg_mat3){{{0}}};
  if (lincs->count == 0) return MDG_OK;
  const mdg_topology *topology = move->system->topology;
  const double least_cosine = cos(topology->max_rotation);
  int64_t turned = INT64_MAX;
#pragma omp parallel num_threads(move->threads) if (lincs->count >= LEAST_TO_SHARE)
  {
    build_matrix(lincs, move);
    for (int32_t projection = 0; projection <= topology->lincs_iterations; projection++) {
      measure_excess(lincs, move, projection == 0);
      sum_series(lincs);
      move_atoms(lincs, move);
    }
#pragma omp for reduction(min : turned)
    for (int64_t c = 0; c < lincs->count; c++)
      if (c < turned && mdg_ref_turned_too_far(lincs->direction[c], bond_at(move, move->position, c), least_cosine))
        turned = c;
  }
  if (turned != INT64_MAX)
    return mdg_ref_fail_rotation(move, topology->constraint[turned].atom[0], topology->constraint[turned].atom[1],
                                 error);
  if (virial) *virial = sum_virial(lincs, move);
  return MDG_OK;
}

void mdg_ref_lincs_project(const mdg_ref_lincs *lincs, const mdg_ref_move *move) {
  if (lincs->count == 0) return;
  mdg_vec3 *velocity = move->velocity;
#pragma omp parallel num_threads(move->threads) if (lincs->count >= LEAST_TO_SHARE)
  {
    build_matrix(lincs, move);
#pragma omp for
    for (int64_t c = 0; c < lincs->count; c++) {
      const int32_t *atom = move->system->topology->constraint[c].atom;
      const double excess = mdg_dot(lincs->direction[c], mdg_sub(velocity[atom[0]], velocity[atom[1]]));
      lincs->sum[c] = lincs->term[0][c] = lincs->scale[c] * excess;
    }
    sum_series(lincs);
#pragma omp for schedule(static, 256)
    for (int64_t i = 0; i < move->system->atom_count; i++)
      if (lincs->end_first[i] < lincs->end_first[i + 1]) velocity[i] = mdg_add(velocity[i], correction_of(lincs, i));
  }
}

void mdg_ref_lincs_cost(const mdg_ref_lincs *lincs, double *bytes, double *flops) {
  const mdg_topology *topology = lincs->system->topology;
  const double count = (double)lincs->count, atoms = (double)lincs->constrained_atoms;
  const double couplings = lincs->count ? (double)lincs->coupling_first[lincs->count] : 0;
  const double projection = 28 * count + 13 * atoms + topology->lincs_order * (2 * couplings + count);
  *bytes = 5 * atoms * sizeof(mdg_vec3) + count * sizeof(mdg_constraint);
  *flops = 13 * count + 6 * couplings + (topology->lincs_iterations + 1) * projection;
}
