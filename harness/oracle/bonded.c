/* Bonded terms for the gates: each atom gathers those that it is in. Correction maps are here, and the other kinds in
 * bonded_forms.c.
 *
 * A term is a function f of a coordinate q with the gradient g, and adds to an atom's limit
 *
 *   |g| (|f''| dq + 8 u |f'| + |f'| dg)
 *
 * where each part of a sum counts apart, u is the roundoff and delta(r) the resolution of a separation:
 *
 *             dq                                         dg, the relative error of the gradient
 *   distance  delta(r) of each link                      2 dq / r
 *   angle     8 u + sum of delta(r) / r over two links   dq + dq / sin theta
 *   dihedral  sum of dq / sin theta over two angles      2 dq
 *
 * dq / sin theta is the tilt of an angle's plane, and counts as pi at most. In a product of functions, each also
 * carries the others' errors. */
#include <gsl/gsl_spline.h>

#include "harness/model/potentials/bonded.h"
#include "harness/oracle/bonded_term.h"

/* Roundings in one term and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8 };

typedef struct {
  int64_t *first, *place; /* those of each atom in the terms: MAX_ATOMS times the term, plus the place in it */
  double *slope_weight;   /* [i][j]: a map's slope at grid point i, a step, for a unit value at point j */
} tables;

/* The weight of grid point j in a map's value at an angle, and the weight's first two derivatives. */
static void weigh(const term *t, double at, int64_t j, double weight[3]) {
  const int64_t size = t->scene->system->topology->cmap_size;
  const double rate = (double)size / (2 * M_PI), x = (at + M_PI) * rate, s = x - floor(x);
  const int64_t from = isfinite(x) ? (int64_t)x % size : 0, to = (from + 1) % size;
  const double *slope = ((const tables *)t->scene->tables)->slope_weight + j;
  const double start = slope[from * size], rise = (to == j) - (from == j), cubic = start + slope[to * size] - 2 * rise;
  const double quadratic = rise - start - cubic;
  weight[0] = (from == j) + s * (start + s * (quadratic + s * cubic));
  weight[1] = rate * (start + s * (2 * quadratic + 3 * s * cubic));
  weight[2] = rate * rate * (2 * quadratic + 6 * s * cubic);
}

static void add_map(const term *t, int64_t map) {
  const mdg_topology *topology = t->scene->system->topology;
  const int64_t size = topology->cmap_size;
  const coordinate q[2] = {dihedral(t, 0), dihedral(t, 1)};
  double derivative[3][3] = {0}, largest = 0, by_phi[3], by_psi[3];
  for (int64_t i = 0; i < size; i++) {
    weigh(t, q[0].value, i, by_phi);
    for (int64_t j = 0; j < size; j++) {
      const double value = topology->cmap[(map * size + i) * size + j];
      weigh(t, q[1].value, j, by_psi);
      largest = fmax(largest, fabs(value));
      for (int n = 0; n < 9; n++) derivative[n / 3][n % 3] += value * by_phi[n / 3] * by_psi[n % 3];
    }
  }
  const double steepest = largest * (double)size / (2 * M_PI), mixed = fabs(derivative[1][1]);
  add(t, q[0],
      (function){derivative[0][0], derivative[1][0], largest, steepest,
                 fabs(derivative[2][0]) + mixed * q[1].error / q[0].error});
  add(t, q[1], (function){0, derivative[0][1], 0, steepest, fabs(derivative[0][2]) + mixed * q[0].error / q[1].error});
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const tables *index = scene->tables;
  const mdg_system *system = scene->system;
  const mdg_vec3 *position = system->state->position;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  for (int64_t n = index->first[atom]; n < index->first[atom + 1]; n++) {
    const mdg_bonded *bonded = &system->topology->bonded[index->place[n] / MAX_ATOMS];
    if (bonded->kind != MDG_PAIR_14 && mdg_omits(system, mdg_bonded_term(bonded->kind))) continue;
    term t = {scene, share, mdg_bonded_term(bonded->kind), .own = (int)(index->place[n] % MAX_ATOMS),
              .rounding = ROUNDINGS * scene->resolution.roundoff};
    for (int k = 0; k < MAX_ATOMS && bonded->atom[k] >= 0; k++, t.count++) {
      if (k == 0) continue;
      const mdg_vec3 link = mdg_sub(position[bonded->atom[k]], position[bonded->atom[k - 1]]);
      t.at[k] = mdg_add(t.at[k - 1], mdg_shortest_move(&system->box, &reciprocal, link));
    }
    if (bonded->kind == MDG_CMAP)
      add_map(&t, (int64_t)bonded->parameter[0]);
    else
      mdg_oracle_bonded_forms[bonded->kind](&t, bonded->parameter);
  }
}

/* GROMACS takes the slopes from a natural spline through two periods, half of one before the map and half after. */
static mdg_status weigh_slopes(mdg_arena *arena, int64_t size, tables *made, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  double *x, *y;
  MDG_NEW(&scratch, x, 2 * size, error);
  MDG_NEW(&scratch, y, 2 * size, error);
  MDG_NEW(arena, made->slope_weight, size * size, error);
  if (size < 2) return MDG_OK;
  gsl_spline *spline = gsl_spline_alloc(gsl_interp_cspline, 2 * (size_t)size);
  if (!spline) return MDG_FAIL(error, MDG_ERROR_MEMORY, "no memory for a spline");
  for (int64_t j = 0; j < size; j++) {
    for (int64_t k = 0, point = -(size / 2); k < 2 * size; k++, point++)
      x[k] = (double)point, y[k] = (point - j) % size == 0;
    gsl_spline_init(spline, x, y, 2 * (size_t)size);
    for (int64_t i = 0; i < size; i++)
      made->slope_weight[i * size + j] = gsl_spline_eval_deriv(spline, (double)i, NULL);
  }
  gsl_spline_free(spline);
  return MDG_OK;
}

static mdg_status prepare(mdg_arena *arena, const mdg_system *system, const void **result, mdg_error *error) {
  const mdg_topology *topology = system->topology;
  tables *made;
  MDG_NEW(arena, made, 1, error);
  MDG_NEW(arena, made->first, system->atom_count + 1, error);
  for (int64_t n = 0; n < topology->bonded_count; n++)
    for (int k = 0; k < MAX_ATOMS && topology->bonded[n].atom[k] >= 0; k++) made->first[topology->bonded[n].atom[k]]++;
  for (int64_t i = 0; i < system->atom_count; i++) made->first[i + 1] += made->first[i];
  MDG_NEW(arena, made->place, made->first[system->atom_count], error);
  for (int64_t n = 0; n < topology->bonded_count; n++)
    for (int k = 0; k < MAX_ATOMS && topology->bonded[n].atom[k] >= 0; k++)
      made->place[--made->first[topology->bonded[n].atom[k]]] = MAX_ATOMS * n + k;
  *result = made;
  return weigh_slopes(arena, topology->cmap_size, made, error);
}

const mdg_oracle mdg_bonded_oracle = {.kind = &mdg_bonded_terms_kind, .prepare = prepare, .sum_atom = sum_atom};
