/* The virial of the constraints, which GROMACS reports only within the whole. A leap-frog step shows their forces:
 *
 *   g = m (v(t + dt/2) - v(t - dt/2)) / dt - f
 *
 * A rigid water adds the sum of (x - x_oxygen) g. LINCS adds length lambda u u for each constraint with the direction
 * u, whatever its atoms' distance, so the multipliers are needed. They solve g = B^T lambda by least squares. */
#include <float.h>

#include "harness/model/model.h"
#include "harness/oracle/search.h"
#include "harness/verify/totals.h"

enum { MOST_ITERATIONS = 2000 };
/* Of a velocity and of a force, through the update and the iterations of LINCS. */
enum { ROUNDINGS = 8 };

typedef struct {
  const mdg_system *system; /* at the step */
  mdg_mat3 reciprocal;
  const mdg_vec3 *force; /* [atom]: g */
  mdg_vec3 *direction;   /* [constraint]: from its second atom to its first */
  mdg_vec3 *spread;      /* [atom] */
} step;

static mdg_vec3 separation(const step *at, int32_t from, int32_t to) {
  const mdg_vec3 *position = at->system->state->position;
  return mdg_shortest_move(&at->system->box, &at->reciprocal, mdg_sub(position[to], position[from]));
}

/* GROMACS also counts what rounding leaves of a water's net force, at the oxygen. */
static void add_waters(const step *at, mdg_constraint_virial *result) {
  const mdg_topology *topology = at->system->topology;
  for (const mdg_settle *water = topology->settle; water < topology->settle + topology->settle_count; water++) {
    const int32_t *atom = water->atom;
    for (int n = 1; n < 3; n++) mdg_add_outer(&result->virial, 1, separation(at, atom[0], atom[n]), at->force[atom[n]]);
    const mdg_vec3 net = mdg_add(at->force[atom[0]], mdg_add(at->force[atom[1]], at->force[atom[2]]));
    mdg_add_outer(&result->virial, 1, at->system->state->position[atom[0]], net);
  }
}

/* result = B vectors */
static void gather(const step *at, const mdg_vec3 *vectors, double *result) {
  const mdg_topology *topology = at->system->topology;
  for (int64_t c = 0; c < topology->constraint_count; c++) {
    const int32_t *atom = topology->constraint[c].atom;
    result[c] = mdg_dot(at->direction[c], mdg_sub(vectors[atom[0]], vectors[atom[1]]));
  }
}

/* result = B B^T multipliers */
static void couple(const step *at, const double *multipliers, double *result) {
  const mdg_topology *topology = at->system->topology;
  memset(at->spread, 0, (size_t)at->system->atom_count * sizeof *at->spread);
  for (int64_t c = 0; c < topology->constraint_count; c++) {
    const int32_t *atom = topology->constraint[c].atom;
    at->spread[atom[0]] = mdg_add_scaled(at->spread[atom[0]], multipliers[c], at->direction[c]);
    at->spread[atom[1]] = mdg_add_scaled(at->spread[atom[1]], -multipliers[c], at->direction[c]);
  }
  gather(at, at->spread, result);
}

static double inner(const double *a, const double *b, int64_t count) {
  double sum = 0;
  for (int64_t n = 0; n < count; n++) sum += a[n] * b[n];
  return sum;
}

/* By conjugate gradients, from zeros. */
static mdg_status find_multipliers(const step *at, double *multipliers, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = at->system->topology->constraint_count;
  double *residual, *search, *coupled;
  MDG_NEW(&scratch, residual, count, error);
  MDG_NEW(&scratch, search, count, error);
  MDG_NEW(&scratch, coupled, count, error);
  gather(at, at->force, residual);
  memcpy(search, residual, (size_t)count * sizeof *search);
  double squares = inner(residual, residual, count);
  const double enough = squares * 1e-26;
  for (int iteration = 0; iteration < MOST_ITERATIONS && squares > enough; iteration++) {
    couple(at, search, coupled);
    const double length = squares / inner(search, coupled, count), before = squares;
    for (int64_t c = 0; c < count; c++) multipliers[c] += length * search[c];
    for (int64_t c = 0; c < count; c++) residual[c] -= length * coupled[c];
    squares = inner(residual, residual, count);
    for (int64_t c = 0; c < count; c++) search[c] = residual[c] + squares / before * search[c];
  }
  return MDG_OK;
}

static mdg_status add_constraints(step *at, mdg_constraint_virial *result, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_topology *topology = at->system->topology;
  double *multipliers;
  MDG_NEW(&scratch, multipliers, topology->constraint_count, error);
  MDG_NEW(&scratch, at->direction, topology->constraint_count, error);
  MDG_NEW(&scratch, at->spread, at->system->atom_count, error);
  for (int64_t c = 0; c < topology->constraint_count; c++) {
    const mdg_vec3 d = separation(at, topology->constraint[c].atom[1], topology->constraint[c].atom[0]);
    at->direction[c] = mdg_scale(1 / mdg_norm(d), d);
  }
  MDG_TRY(find_multipliers(at, multipliers, error));
  for (int64_t c = 0; c < topology->constraint_count; c++)
    mdg_add_outer(&result->virial, topology->constraint[c].length * multipliers[c], at->direction[c], at->direction[c]);
  return MDG_OK;
}

typedef struct {
  const mdg_own_run *run;
  mdg_constraint_virial *result;
  bool *is_constrained; /* [atom] */
  mdg_system before;    /* of the frame before */
  mdg_vec3 *force;      /* [atom]: likewise */
} history;

/* Turns the forces of the frame before into those of the constraints, and returns the limit of their virial. An error
 * in one acts at its atom's place, or through the multipliers over a few bonds, which is less than the cut-off. */
static double isolate_constraints(const history *past, const mdg_frame *frame) {
  const mdg_system *system = &past->before;
  const double roundoff = frame->precision == MDG_MIXED ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
  double limit = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!past->is_constrained[i]) continue;
    const mdg_vec3 before = system->state->velocity[i], after = frame->system.state->velocity[i];
    const double rate = system->mass[i] / past->run->time_step;
    const double size = rate * (mdg_norm(before) + mdg_norm(after)) + mdg_norm(past->force[i]);
    past->force[i] = mdg_sub(mdg_scale(rate, mdg_sub(after, before)), past->force[i]);
    limit += ROUNDINGS * roundoff * size * (system->cutoff + mdg_norm(system->state->position[i]));
  }
  return limit;
}

static mdg_status visit(void *context, const mdg_frame *frame, mdg_error *error) {
  history *past = context;
  for (int n = 0; n < past->run->totals_count; n++) {
    if (!past->run->totals[n].has_virial || past->run->totals[n].step != frame->step - 1) continue;
    mdg_constraint_virial *result = &past->result[n];
    step at = {&past->before, mdg_reciprocal(&past->before.box.edges), past->force};
    result->limit = isolate_constraints(past, frame);
    add_waters(&at, result);
    MDG_TRY(add_constraints(&at, result, error));
  }
  mdg_state_copy(past->before.state, frame->system.state, frame->system.atom_count);
  memcpy(past->force, frame->force, (size_t)frame->system.atom_count * sizeof *past->force);
  return MDG_OK;
}

mdg_status mdg_find_constraint_virials(const mdg_frame_source *file, const mdg_own_run *run,
                                       mdg_constraint_virial result[MDG_MOST_TOTALS], mdg_error *error) {
  const mdg_system *system = file->system;
  memset(result, 0, MDG_MOST_TOTALS * sizeof *result);
  if (!run->with_constraints || !mdg_has_constraints(system)) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  history past = {run, result};
  MDG_TRY(mdg_system_copy(&scratch, system, &past.before, error));
  MDG_NEW(&scratch, past.force, system->atom_count, error);
  MDG_NEW(&scratch, past.is_constrained, system->atom_count, error);
  const mdg_topology *topology = system->topology;
  for (int64_t c = 0; c < topology->constraint_count; c++)
    for (int n = 0; n < 2; n++) past.is_constrained[topology->constraint[c].atom[n]] = true;
  for (int64_t w = 0; w < topology->settle_count; w++)
    for (int n = 0; n < 3; n++) past.is_constrained[topology->settle[w].atom[n]] = true;
  mdg_frame_source source = *file;
  source.reads_velocities = true;
  source.visit = visit;
  source.context = &past;
  return mdg_frames_read(&source, error);
}
