/* The `gradient` gate. Along a path x + t d, dE/dt = -sum F.d; under a strain x + t S x, dE/dt = -sum W_ab S_ba.
 * The derivative of the back end's own energy is taken by central differences D at steps h, 2h and 4h, extrapolated:
 *
 *   R(h) = (4 D(h) - D(2h)) / 3,   with an error of order h^4, about (R(2h) - R(h)) / 15. */
#include <inttypes.h>
#include <string.h>

#include "harness/gates/each.h"
#include "harness/gates/potential.h"
#include "harness/gates/random.h"
#include "harness/model.h"

enum { SINGLE_ATOMS = 8, RANDOM_PATHS = 3 };

typedef struct {
  mdg_system system; /* the smooth variant */
  mdg_engine engine;
  mdg_direct direct;
  mdg_outputs at_rest;
  mdg_vec3 *direction, *moved;
  double step;           /* how far a separation changes, at most twice this, in the shortest difference */
  double truncation_cap; /* of the derivative along a unit direction of one atom */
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
  const mdg_vec3 *position = p->system.state->position;
  mdg_box box = p->system.box;
  for (int a = 0; a < 3 && way->strain; a++)
    box.edges.row[a] = mdg_add_scaled(box.edges.row[a], t, mdg_apply(way->strain, box.edges.row[a]));
#pragma omp parallel for if (p->system.atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < p->system.atom_count; i++)
    p->moved[i] = mdg_add_scaled(
        position[i], t, way->strain ? mdg_apply(way->strain, mdg_sub(position[i], box.origin)) : p->direction[i]);
  MDG_TRY(MDG_CALL(&p->engine, set_state, error, way->strain ? &box : NULL, &(mdg_state){.position = p->moved}));
  double terms[MDG_TERM_CAPACITY];
  MDG_TRY(mdg_evaluate(&p->engine, &(mdg_outputs){.energy = terms}, error));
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
  const double rounding = 1.5 * p->direct.limits.energy_noise / way->step + way->slope_limit;
  const double limit = rounding + fmin(fabs(coarse - fine), rounding + way->truncation_cap);
  mdg_worst_add(&p->worst, mdg_excess(fine - way->slope, limit),
                "%s, the energy has a slope of %.10g where the %s %.10g (limit on the difference %.3g)", way->name,
                fine, way->strain ? "virial gives" : "forces give", way->slope, limit);
  return MDG_OK;
}

/* Errors add up along a direction that follows the forces, and add as a random walk along any other. */
static mdg_status move_along_direction(probe *p, const char *name, bool coherent, mdg_error *error) {
  path way = {.name = name, .step = p->step};
  double limits = 0, limit_squares = 0, lengths = 0;
  long double slope = 0;
  for (int64_t i = 0; i < p->system.atom_count; i++) {
    const double length = mdg_norm(p->direction[i]), limit = length * p->direct.limits.atom[i].force;
    slope -= mdg_dot(p->at_rest.force[i], p->direction[i]);
    limits += limit;
    limit_squares += limit * limit;
    lengths += length;
  }
  way.slope = (double)slope;
  way.slope_limit = coherent ? limits : sqrt(limit_squares);
  way.truncation_cap = p->truncation_cap * lengths;
  return differentiate(p, &way, error);
}

static mdg_status move_atoms(probe *p, const gsl_rng *random, mdg_error *error) {
  const int64_t count = p->system.atom_count;
  const bool large = mdg_is_large(&p->system);
  for (int n = 0; n < SINGLE_ATOMS && !large; n++) {
    const int64_t atom = n ? mdg_random_index(random, count) : count - 1;
    char name[64];
    (void)snprintf(name, sizeof name, "as atom %" PRId64 " moves", p->system.id[atom]);
    memset(p->direction, 0, (size_t)count * sizeof *p->direction);
    p->direction[atom] = mdg_random_direction(random);
    MDG_TRY(move_along_direction(p, name, false, error));
  }
  for (int n = 0; n < (large ? 1 : RANDOM_PATHS); n++) {
    for (int64_t i = 0; i < count; i++) p->direction[i] = mdg_random_direction(random);
    MDG_TRY(move_along_direction(p, "as every atom moves in a random direction", false, error));
  }
  for (int64_t i = 0; i < count; i++) {
    const double size = mdg_norm(p->direct.exact.force[i]) + p->direct.limits.atom[i].force;
    p->direction[i] = mdg_scale(size > 0 ? 1 / size : 0, p->direct.exact.force[i]);
  }
  return move_along_direction(p, "as every atom moves along its force", true, error);
}

/* `strain` is upper triangular, which keeps the box lower triangular, and has a norm of 1. */
static mdg_status apply_strain(probe *p, const mdg_mat3 *strain, const char *name, mdg_error *error) {
  const double reach = p->system.cutoff / 2;
  path way = {.name = name,
              .strain = strain,
              .step = p->step / reach,
              .slope_limit = p->direct.limits.virial,
              .truncation_cap = p->truncation_cap * reach * (double)p->system.atom_count};
  for (int a = 0; a < 3; a++)
    for (int b = a; b < 3; b++) way.slope -= strain->at[a][b] * p->at_rest.virial->at[b][a];
  return differentiate(p, &way, error);
}

static mdg_status strain_box(probe *p, const gsl_rng *random, mdg_error *error) {
  const mdg_mat3 *virial = p->at_rest.virial;
  mdg_mat3 mixture = {0};
  for (int a = 0; a < 3; a++) {
    for (int b = a; b < 3; b++) {
      const double asymmetry = virial->at[a][b] - virial->at[b][a];
      mdg_worst_add(&p->worst, mdg_excess(asymmetry, 2 * p->direct.limits.virial),
                    "the virial's %c%c and %c%c differ by %.3g", 'x' + a, 'x' + b, 'x' + b, 'x' + a, asymmetry);
      mixture.at[a][b] = (gsl_rng_get(random) & 1 ? 1 : -1) / sqrt(6);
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
  const mdg_precision precision = trial->target->options.precision;
  const mdg_gate_potential *potential;
  bool changed;
  MDG_TRY(mdg_gate_potential_of(&p->system, &potential, error));
  MDG_TRY(potential->smooth(arena, &p->system, &changed, error));
  MDG_TRY(mdg_direct_sum(arena, &p->system, mdg_resolution_of(&p->system, precision), &p->direct, error));
  /* Rounding grows as 1 / h and truncation as h^4. These steps leave truncation the smaller. */
  p->step = p->system.cutoff / (precision == MDG_MIXED ? 200 : 20000);
  const double feature = p->system.cutoff / 20; /* the shortest length over which the energy changes much */
  p->truncation_cap = pow(p->step / feature, 4) * potential->typical_energy(&p->system) / feature;
  MDG_NEW(arena, p->direction, p->system.atom_count, error);
  MDG_NEW(arena, p->moved, p->system.atom_count, error);
  return mdg_outputs_new(arena, p->system.atom_count, MDG_WANT_FORCE | MDG_WANT_VIRIAL, &p->at_rest, error);
}

static mdg_status explore(probe *p, const gsl_rng *random, mdg_error *error) {
  /* Two calls, so that the forces are those of the kernel that takes steps. */
  MDG_TRY(mdg_evaluate(&p->engine, &(mdg_outputs){.force = p->at_rest.force}, error));
  MDG_TRY(mdg_evaluate(&p->engine, &(mdg_outputs){.virial = p->at_rest.virial}, error));
  MDG_TRY(move_atoms(p, random, error));
  return strain_box(p, random, error);
}

mdg_status mdg_gate_gradient(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  probe p = {.system = *trial->warm};
  gsl_rng random;
  MDG_TRY(mdg_random_new(&arena, trial->seed, &random, error));
  MDG_TRY(prepare(&arena, trial, &p, error));
  MDG_TRY(mdg_engine_open(trial->target, &p.system, &p.engine, error));
  const mdg_status status = explore(&p, &random, error);
  mdg_engine_close(&p.engine);
  MDG_TRY(status);
  return mdg_gate_judge_worst(trial, "gradient", NULL, &p.worst, NULL, error);
}
