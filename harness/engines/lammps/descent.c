/* Polak and Ribière's conjugate gradients. With forces F, the search direction is
 *
 *   h' = F' + max(0, F'·(F' - F) / F·F) h.
 *
 * Along h the step is halved until the energy falls enough (Armijo's rule). Where the energy is nearly quadratic, the
 * secant's zero of F·h is tried first. The constants and the tests for stopping are those of LAMMPS's `min_style cg`,
 * so that the two take the same path until rounding parts them. */
#include "harness/engines/lammps/descent.h"

#include <string.h>

#include "harness/model/model.h"

static const double armijo_slope = 0.4, quadratic_tolerance = 0.1;
static const double energy_noise = 1e-8, slope_noise = 1e-28;

typedef struct {
  const mdg_descent_limits *limits;
  mdg_descent_result *result;
  mdg_error *error;
  void *reference;
  int64_t count;
  mdg_vec3 *position, *force;
  mdg_vec3 *origin, *old_force; /* at the start of the line */
  mdg_vec3 *direction;
  double energy; /* in the limits' unit */
} descent;

static double dot(const descent *d, const mdg_vec3 *a, const mdg_vec3 *b) {
  double sum = 0;
  for (int64_t i = 0; i < d->count; i++) sum += mdg_dot(a[i], b[i]);
  return sum;
}

static mdg_status evaluate(descent *d) {
  const mdg_backend *ref = mdg_ref_backend();
  double terms[MDG_TERM_CAPACITY];
  MDG_TRY(ref->set_state(d->reference, NULL, &(mdg_state){.position = d->position}, d->error));
  MDG_TRY(ref->forces(d->reference, &(mdg_outputs){.force = d->force, .energy = terms}, d->error));
  d->result->last_energy = mdg_potential_energy(terms);
  d->energy = d->result->last_energy / d->limits->energy_unit;
  if (isfinite(d->energy + dot(d, d->force, d->force))) return MDG_OK;
  return MDG_FAIL(d->error, MDG_ERROR_UNSTABLE, "the energy or a force is not finite");
}

static mdg_status move_to(descent *d, double step) {
  for (int64_t i = 0; i < d->count; i++) d->position[i] = mdg_add_scaled(d->origin[i], step, d->direction[i]);
  d->result->evaluations++;
  return evaluate(d);
}

static double longest_step(const descent *d) {
  double largest = 0;
  for (int64_t i = 0; i < d->count; i++)
    for (int a = 0; a < 3; a++) largest = fmax(largest, fabs(d->direction[i].at[a]));
  return fmin(1, d->limits->largest_move / largest);
}

typedef struct {
  double step, energy;
  double fall; /* of the energy, per unit of step */
} line_point;

static line_point point_here(const descent *d, double step) {
  return (line_point){step, d->energy, dot(d, d->force, d->direction) / d->limits->energy_unit};
}

/* Where the secant puts the minimum; 0 if the energy is too far from quadratic between the two points. */
static double secant_step(line_point last, line_point now) {
  const double span = now.step - last.step;
  const double predicted = now.energy + 0.5 * span * (now.fall + last.fall);
  if (!(fabs(1 - predicted / last.energy) <= quadratic_tolerance)) return 0;
  return now.step - span * now.fall / (now.fall - last.fall);
}

/* Where it finds no lower point, `found` is false and the atoms are where they were. */
static mdg_status search_line(descent *d, bool *found) {
  const line_point start = point_here(d, 0);
  *found = start.fall > 0;
  if (!*found) return MDG_OK;
  memcpy(d->origin, d->position, (size_t)d->count * sizeof *d->origin);
  const double longest = longest_step(d);
  line_point last = start;
  for (int halvings = 0;; halvings++) {
    const double step = ldexp(longest, -halvings);
    MDG_TRY(move_to(d, step));
    line_point now = point_here(d, step);
    if (fabs(now.fall) < slope_noise || fabs(now.fall - last.fall) < slope_noise) break;
    const double secant = secant_step(last, now);
    if (secant > 0 && secant < longest) {
      MDG_TRY(move_to(d, secant));
      if (d->energy - start.energy < energy_noise) return MDG_OK;
      now.energy = d->energy;
    }
    const double least_gain = armijo_slope * step * start.fall;
    if (start.energy - d->energy >= least_gain) return MDG_OK;
    if (least_gain <= energy_noise) break;
    last = now;
  }
  *found = false;
  return move_to(d, 0);
}

static bool has_converged(const descent *d, double old_energy) {
  const mdg_descent_limits *limits = d->limits;
  const double size = 0.5 * (fabs(d->energy) + fabs(old_energy) + energy_noise);
  if (fabs(d->energy - old_energy) < limits->energy_tolerance * size) return true;
  return dot(d, d->force, d->force) < limits->force_tolerance * limits->force_tolerance;
}

/* Starts afresh from the forces once in 3 N iterations, and whenever the direction would lead uphill. */
static void turn(descent *d) {
  const double gain = dot(d, d->force, d->force) - dot(d, d->force, d->old_force);
  const bool restarts = (d->result->iterations + 1) % (3 * d->count) == 0;
  const double beta = restarts ? 0 : fmax(0, gain / dot(d, d->old_force, d->old_force));
  for (int64_t i = 0; i < d->count; i++) d->direction[i] = mdg_add_scaled(d->force[i], beta, d->direction[i]);
  if (dot(d, d->force, d->direction) <= 0) memcpy(d->direction, d->force, (size_t)d->count * sizeof *d->force);
}

static mdg_status iterate(descent *d) {
  const size_t bytes = (size_t)d->count * sizeof *d->force;
  mdg_descent_result *result = d->result;
  MDG_TRY(evaluate(d));
  result->first_energy = result->last_energy;
  memcpy(d->direction, d->force, bytes);
  while (result->iterations < d->limits->iterations) {
    result->iterations++;
    const double old_energy = d->energy;
    memcpy(d->old_force, d->force, bytes);
    bool found;
    MDG_TRY(search_line(d, &found));
    if (!found || result->evaluations >= d->limits->evaluations || has_converged(d, old_energy)) break;
    turn(d);
  }
  return MDG_OK;
}

mdg_status mdg_descend(const mdg_system *system, const mdg_descent_limits *limits, mdg_descent_result *result,
                       mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  *result = (mdg_descent_result){0};
  descent d = {limits, result, error, .count = system->atom_count, .position = system->state->position};
  MDG_NEW(&scratch, d.force, d.count, error);
  MDG_NEW(&scratch, d.origin, d.count, error);
  MDG_NEW(&scratch, d.old_force, d.count, error);
  MDG_NEW(&scratch, d.direction, d.count, error);
  /* One thread sums in one order, so the case does not depend on --threads or on the machine's cores. */
  const mdg_options options = {.precision = MDG_DOUBLE, .threads = 1};
  MDG_TRY(mdg_ref_backend()->create(system, &options, &d.reference, error));
  const mdg_status status = iterate(&d);
  mdg_ref_backend()->destroy(d.reference);
  return status;
}
