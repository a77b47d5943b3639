/* The `gradient` gate. Along a path x + t d, dE/dt = -sum F.d, and likewise with torques along a
 * rotation; under a strain x + t S x, dE/dt = -sum W_ab S_ba.
 * The derivative of the back end's own energy is taken by central differences D at steps h, 2h and 4h, extrapolated:
 *
 *   R(h) = (4 D(h) - D(2h)) / 3,   with an error of order h^4, about (R(2h) - R(h)) / 15.
 *
 * h is l / 10 in mixed and l / 1000 in double, where l is the shortest length over which the energy changes much:
 * 1/20 of the cut-off, 1/100 of it for molecules, and sigma / 40 for ellipsoids.
 *
 * The paths are eight single atoms, three random directions of all atoms, all atoms along their forces, the six
 * strains that keep the box lower triangular (nine for an open cluster), and a random mixture of those. Ellipsoids
 * are also turned. A large system gets one random direction, the forces' direction and the mixture.
 *
 * The limit is rounding plus truncation:
 *
 *  - Rounding is 1.5 / h times the root sum of squares of the atoms' energy limits, plus the limit of the forces or
 *    virial along the path.
 *  - For molecules, a pair within 4h of a cut-off or a switch adds the force by which the two sides differ over its
 *    overshoot, as a root sum of squares. A mesh of order n adds (h / spacing)^(n - 2) of its force scale.
 *  - Truncation is R(2h) - R(h). It is capped at the rounding plus (h / l)^4 epsilon / l for each atom moved. */
#include <inttypes.h>
#include <string.h>

#include "harness/gates/deform.h"
#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/random.h"

enum { SINGLE_ATOMS = 8, RANDOM_PATHS = 3 };

typedef struct {
  mdg_system system; /* the smooth variant */
  mdg_instance instance;
  const mdg_direct *direct;
  mdg_outputs at_rest;
  mdg_vec3 *direction, *moved;
  mdg_quaternion *turned;
  bool turning;          /* `direction` holds axes of rotation */
  double reach;          /* the lever of a strain or a rotation */
  double step;           /* how far a separation changes, at most twice this, in the shortest difference */
  double truncation_cap; /* of the derivative along a unit direction of one atom */
  double seen;           /* the least relative error of the forces that some path would show */
  mdg_worst worst;
} probe;

typedef struct {
  const char *name;
  const mdg_mat3 *strain; /* NULL for a path along the probe's `direction` */
  double step;
  double slope, slope_limit; /* dE/dt from the forces or the virial */
  double truncation_cap;
} path;

static mdg_status energy_at(const probe *p, const path *way, double t, double *energy, mdg_error *error) {
  const mdg_state moved = {.position = p->moved, .orientation = p->turned};
  mdg_box box;
  const bool new_box =
      mdg_deform(&p->system, &(mdg_deformation){way->strain, p->direction, p->turning}, t, &box, &moved);
  MDG_TRY(MDG_CALL(&p->instance, set_state, error, new_box ? &box : NULL, &moved));
  double terms[MDG_TERM_CAPACITY];
  MDG_TRY(mdg_evaluate(&p->instance, &(mdg_outputs){.energy = terms}, error));
  *energy = mdg_potential_energy(terms);
  return MDG_OK;
}

static mdg_status differentiate(probe *p, const path *way, mdg_error *error) {
  double difference[3];
  for (int n = 0; n < 3; n++) {
    const double t = ldexp(way->step, n);
    double ahead, behind;
    MDG_TRY(energy_at(p, way, t, &ahead, error));
    MDG_TRY(energy_at(p, way, -t, &behind, error));
    difference[n] = (ahead - behind) / (2 * t);
  }
  const double fine = (4 * difference[0] - difference[1]) / 3, coarse = (4 * difference[1] - difference[2]) / 3;
  /* The weights of the four energies in R(h) add up to 3 / (2h). */
  const double rounding = 1.5 * p->direct->limits.energy_noise / way->step + way->slope_limit;
  const double limit = rounding + fmin(fabs(coarse - fine), rounding + way->truncation_cap);
  if (!way->strain && !p->turning) p->seen = fmin(p->seen, limit / fabs(way->slope));
  mdg_worst_add(&p->worst, mdg_excess(fine - way->slope, limit),
                "%s, the energy has a slope of %.10g where the %s %.10g (limit on the difference %.3g)", way->name,
                fine,
                way->strain  ? "virial gives"
                : p->turning ? "torques give"
                             : "forces give",
                way->slope, limit);
  return MDG_OK;
}

static double limit_of(const probe *p, int64_t atom) {
  return p->turning ? p->direct->limits.atom[atom].torque : p->direct->limits.atom[atom].force;
}

/* Errors add up along a direction that follows the forces, and add as a random walk along any other. */
static mdg_status move_along_direction(probe *p, const char *name, bool coherent, mdg_error *error) {
  const double lever = p->turning ? p->reach : 1;
  const mdg_vec3 *drive = p->turning ? p->at_rest.torque : p->at_rest.force;
  path way = {.name = name, .step = p->step / lever};
  double limits = 0, limit_squares = 0, lengths = 0;
  long double slope = 0;
  for (int64_t i = 0; i < p->system.atom_count; i++) {
    const double length = mdg_norm(p->direction[i]), limit = length * limit_of(p, i);
    slope -= mdg_dot(drive[i], p->direction[i]);
    limits += limit;
    limit_squares += limit * limit;
    lengths += length;
  }
  way.slope = (double)slope;
  way.slope_limit = coherent ? limits : sqrt(limit_squares);
  way.truncation_cap = p->truncation_cap * lever * lengths;
  return differentiate(p, &way, error);
}

static mdg_status move_atoms(probe *p, const gsl_rng *random, mdg_error *error) {
  const int64_t count = p->system.atom_count;
  const bool large = mdg_is_large(&p->system);
  for (int n = 0; n < SINGLE_ATOMS && !large; n++) {
    const int64_t atom = n ? mdg_random_index(random, count) : count - 1;
    char name[64];
    (void)snprintf(name, sizeof name, "as atom %" PRId64 " %s", p->system.id[atom], p->turning ? "turns" : "moves");
    memset(p->direction, 0, (size_t)count * sizeof *p->direction);
    p->direction[atom] = mdg_random_direction(random);
    MDG_TRY(move_along_direction(p, name, false, error));
  }
  for (int n = 0; n < (large ? 1 : RANDOM_PATHS); n++) {
    for (int64_t i = 0; i < count; i++) p->direction[i] = mdg_random_direction(random);
    MDG_TRY(move_along_direction(
        p, p->turning ? "as every atom turns at random" : "as every atom moves in a random direction", false, error));
  }
  const mdg_vec3 *drive = p->turning ? p->direct->exact.torque : p->direct->exact.force;
  for (int64_t i = 0; i < count; i++) {
    const double size = mdg_norm(drive[i]) + limit_of(p, i);
    p->direction[i] = mdg_scale(size > 0 ? 1 / size : 0, drive[i]);
  }
  return move_along_direction(
      p, p->turning ? "as every atom turns with its torque" : "as every atom moves along its force", true, error);
}

/* `strain` has a norm of 1. In a periodic system it is upper triangular, which keeps the box lower triangular. */
static mdg_status apply_strain(probe *p, const mdg_mat3 *strain, const char *name, mdg_error *error) {
  path way = {.name = name,
              .strain = strain,
              .step = p->step / p->reach,
              .slope_limit = p->direct->limits.virial,
              .truncation_cap = p->truncation_cap * p->reach * (double)p->system.atom_count};
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) way.slope -= strain->at[a][b] * p->at_rest.virial->at[b][a];
  return differentiate(p, &way, error);
}

/* Turning everything changes nothing, so the virial's antisymmetric part balances the sum of the torques. What
 * holds atoms to the box's axes adds a torque of its own, which the direct sum's virial shows. */
static void balance_torques(probe *p) {
  mdg_vec3 torque = {0};
  double limit = 2 * p->direct->limits.virial;
  for (int64_t i = 0; p->turned && i < p->system.atom_count; i++) {
    torque = mdg_add(torque, p->at_rest.torque[i]);
    limit += p->direct->limits.atom[i].torque;
  }
  for (int c = 0; c < 3; c++) {
    const int a = (c + 1) % 3, b = (c + 2) % 3;
    if (mdg_is_external(&p->system))
      torque.at[c] += p->direct->exact.virial->at[b][a] - p->direct->exact.virial->at[a][b];
    const double asymmetry = p->at_rest.virial->at[b][a] - p->at_rest.virial->at[a][b];
    mdg_worst_add(&p->worst, mdg_excess(asymmetry - torque.at[c], limit),
                  "the virial's %c%c and %c%c differ by %.6g, and the torques about %c add up to %.6g", 'x' + b,
                  'x' + a, 'x' + a, 'x' + b, asymmetry, 'x' + c, torque.at[c]);
  }
}

static mdg_status strain_box(probe *p, const gsl_rng *random, mdg_error *error) {
  const bool *periodic = p->system.box.periodic, open = !periodic[0] && !periodic[1] && !periodic[2];
  mdg_mat3 mixture = {0};
  for (int a = 0; a < 3; a++) {
    for (int b = open ? 0 : a; b < 3; b++) {
      if (b >= a) mixture.at[a][b] = (gsl_rng_get(random) & 1 ? 1 : -1) / sqrt(6);
      if (mdg_is_large(&p->system)) continue;
      char name[32];
      (void)snprintf(name, sizeof name, "under the strain %c%c", 'x' + a, 'x' + b);
      mdg_mat3 strain = {0};
      strain.at[a][b] = 1;
      MDG_TRY(apply_strain(p, &strain, name, error));
    }
  }
  return apply_strain(p, &mixture, "under a random strain", error);
}

static mdg_status prepare(mdg_arena *arena, const mdg_trial *trial, probe *p, mdg_error *error) {
  mdg_subject *subject;
  MDG_TRY(mdg_cached_subject(trial->cache, trial->warm, true, &subject, error));
  p->system = *subject->system;
  const mdg_scales scales = mdg_scales_of(&p->system);
  /* Rounding grows as 1 / h and truncation as h^4. These steps leave truncation the smaller. */
  p->step = scales.feature / (trial->target->options.precision == MDG_MIXED ? 10 : 1000);
  p->truncation_cap = pow(p->step / scales.feature, 4) * scales.energy / scales.feature;
  /* The smooth variant of a discontinuous potential has a cut-off far outside its atoms. */
  p->reach = (mdg_has_trait(&p->system, MDG_DISCONTINUOUS) ? trial->warm : &p->system)->cutoff / 2;

  mdg_resolution resolution = mdg_target_resolution(trial->target, &p->system);
  if (mdg_has_trait(&p->system, MDG_PIECEWISE)) resolution.sweep = 4 * p->step;
  MDG_TRY(mdg_cached_sum(trial->cache, subject, resolution, error));
  p->direct = &subject->direct;
  const int64_t count = p->system.atom_count;
  MDG_NEW(arena, p->direction, count, error);
  MDG_NEW(arena, p->moved, count, error);
  if (p->system.state->orientation) MDG_NEW(arena, p->turned, count, error);
  return mdg_outputs_new(arena, count, MDG_WANT_FORCE | MDG_WANT_TORQUE | MDG_WANT_VIRIAL, &p->at_rest, error);
}

static mdg_status explore(probe *p, const gsl_rng *random, mdg_error *error) {
  /* Two calls, so that the forces are those of the kernel that takes steps. */
  mdg_outputs moving = {.force = p->at_rest.force, .torque = p->at_rest.torque};
  MDG_TRY(mdg_evaluate_offered(&p->instance, &moving, MDG_WANT_FORCE, error));
  const mdg_status virial = mdg_evaluate(&p->instance, &(mdg_outputs){.virial = p->at_rest.virial}, error);
  if (virial != MDG_ERROR_NOT_PROVIDED) MDG_TRY(virial);
  MDG_TRY(move_atoms(p, random, error));
  p->turning = p->turned && moving.torque;
  if (p->turning) MDG_TRY(move_atoms(p, random, error));
  p->turning = false;
  if (virial != MDG_OK) return MDG_OK;
  if (moving.torque || !p->turned) balance_torques(p);
  return strain_box(p, random, error);
}

mdg_status mdg_gate_gradient(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  probe p = {.seen = INFINITY};
  gsl_rng random;
  MDG_TRY(mdg_random_new(&arena, trial->seed, &random, error));
  MDG_TRY(prepare(&arena, trial, &p, error));
  MDG_TRY(mdg_instance_open(trial->target, &p.system, &p.instance, error));
  const mdg_status status = explore(&p, &random, error);
  mdg_instance_close(&p.instance);
  MDG_TRY(status);
  return mdg_gate_judge_forces(trial, "gradient", &p.worst, p.seen, NULL, error);
}
