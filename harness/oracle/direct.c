/* The oracle's sum over all potentials, and the resolution that its limits are made from. A force's limit is
 *
 *   8 u sum |f|  +  sum |df/dr| delta(r)  +  the whole of any term within delta of a cut-off  +  underflow
 *
 * with u the roundoff. docs/limits.md argues that form. A separation r is resolved to
 *
 *   delta(r) = (4 + 2 kappa) u r + grid
 *
 * for making it from fractions of the box, squaring it, and an approximate root.
 *
 *  - kappa is the mean of edge length over box width, since tilted edges make a separation from longer parts.
 *  - grid is 2^-32 (mixed) or 2^-64 of the three periods, for fixed-point positions, plus 2^-53 kappa (4 times the
 *    largest coordinate + the periods), for coordinates in double.
 *  - A period is the most that a back end may spread its grid over: the box edge; 4 (edge + list radius) in a box
 *    under two list radii wide; 4 (extent + list radius) on an open axis; 4 edges for molecules.
 *  - Underflow is 1e-30 of a typical energy in mixed and 1e-140 in double, since denormals may be flushed.
 *
 * A total gets the sum of its atoms' limits, plus sqrt(N) 2^-53 of its size for the summing. */
#include "harness/oracle/direct.h"

#include <float.h>
#include <omp.h>

#include "harness/model/outputs.h"
#include "harness/oracle/potential.h"
#include "harness/oracle/sites.h"

static const double double_roundoff = DBL_EPSILON / 2;

/* The longest period over which a back end may spread fixed-point positions along an axis. */
static double period(const mdg_system *system, const mdg_mat3 *reciprocal, int axis) {
  const double edge = mdg_norm(system->box.edges.row[axis]);
  const double reach = (system->cutoff + system->skin) * mdg_norm(reciprocal->row[axis]);
  if (mdg_has_trait(system, MDG_MINIMUM_IMAGE)) return 4 * edge;
  if (system->box.periodic[axis]) return reach < 0.5 ? edge : 4 * edge * (1 + reach);
  double low = INFINITY, high = -INFINITY;
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double fraction = mdg_dot(reciprocal->row[axis], system->state->position[i]);
    low = fmin(low, fraction);
    high = fmax(high, fraction);
  }
  return 4 * edge * (fmax(high - low, 0) + reach);
}

mdg_resolution mdg_resolution_of(const mdg_system *system, mdg_precision precision) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  double periods = 0, skew = 0, furthest = mdg_dot(system->box.origin, system->box.origin);
  for (int a = 0; a < 3; a++) {
    periods += period(system, &reciprocal, a);
    /* 1 for right angles. A separation that is summed from tilted edges has parts this much longer than itself. */
    skew += mdg_norm(system->box.edges.row[a]) * mdg_norm(reciprocal.row[a]) / 3;
  }
#pragma omp parallel for reduction(max : furthest) if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++)
    furthest = fmax(furthest, mdg_dot(system->state->position[i], system->state->position[i]));

  const bool mixed = precision == MDG_MIXED;
  const double roundoff = mixed ? FLT_EPSILON / 2 : double_roundoff;
  const double coordinates = double_roundoff * skew * (4 * sqrt(furthest) + periods);
  return (mdg_resolution){.roundoff = roundoff,
                          .relative = (4 + 2 * skew) * roundoff,
                          .grid = coordinates + ldexp(periods, mixed ? -32 : -64),
                          .underflow = mixed ? 1e-30 : 1e-140,
                          .fit = mixed ? 5e-7 : 1e-14};
}

/* Extended precision keeps the rounding of these sums far below the limits at any size. */
typedef struct {
  long double energy[MDG_TERM_COUNT], virial[3][3];
  double energy_limit[MDG_TERM_COUNT], virial_limit, energy_limit_squared;
  double energy_size[MDG_TERM_COUNT], virial_size;
  double energy_squares[MDG_TERM_COUNT], virial_squares; /* of the limits */
} totals;

static void store_share(const mdg_share *share, int64_t atom, const mdg_direct *direct, totals *sum) {
  mdg_atom_limits *limits = &direct->limits.atom[atom];
  *limits = (mdg_atom_limits){.force = share->force_limit,
                              .torque = share->torque_limit,
                              .virial = share->virial_limit,
                              .fit = share->fit_limit,
                              .at_jump = share->at_jump};
  direct->exact.force[atom] = share->force;
  direct->exact.torque[atom] = share->torque;
  direct->exact.atom_virial[atom] = share->virial;
  for (int t = 0; t < MDG_TERM_COUNT; t++) {
    direct->exact.atom_energy[atom] += share->energy[t];
    limits->energy += share->energy_limit[t];
    sum->energy[t] += share->energy[t];
    sum->energy_limit[t] += share->energy_limit[t];
    sum->energy_size[t] += fabs(share->energy[t]);
    sum->energy_squares[t] += share->energy_limit[t] * share->energy_limit[t];
  }
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) sum->virial[a][b] += share->virial.at[a][b];
  sum->virial_limit += share->virial_limit;
  sum->virial_squares += share->virial_limit * share->virial_limit;
  sum->virial_size += mdg_matrix_distance(&share->virial, &(mdg_mat3){0});
  sum->energy_limit_squared += pow(limits->energy - share->energy_steady, 2);
}

static void store_totals(const totals *blocks, int64_t block_count, int64_t atom_count, mdg_direct *direct) {
  /* A back end may add N values one after another in double precision, whose roundings add as a random walk. */
  const double summing = sqrt((double)atom_count) * double_roundoff;
  mdg_limits *limits = &direct->limits;
  long double energy[MDG_TERM_COUNT] = {0}, virial[3][3] = {0};
  double squares = 0;
  for (const totals *block = blocks; block < blocks + block_count; block++) {
    for (int t = 0; t < MDG_TERM_COUNT; t++) {
      energy[t] += block->energy[t];
      limits->energy[t] += block->energy_limit[t] + summing * block->energy_size[t];
      limits->energy_noise += summing * block->energy_size[t];
      limits->energy_size[t] += block->energy_size[t];
      limits->energy_scatter[t] = hypot(limits->energy_scatter[t], sqrt(block->energy_squares[t]));
    }
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++) virial[a][b] += block->virial[a][b];
    limits->virial += block->virial_limit + summing * block->virial_size;
    limits->virial_size += block->virial_size;
    limits->virial_scatter = hypot(limits->virial_scatter, sqrt(block->virial_squares));
    squares += block->energy_limit_squared;
  }
  limits->energy_noise += sqrt(squares);
  for (int t = 0; t < MDG_TERM_COUNT; t++) direct->exact.energy[t] = (double)energy[t];
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) direct->exact.virial->at[a][b] = (double)virial[a][b];
}

struct mdg_groundwork {
  const mdg_system *system;
  const mdg_oracle *oracle[MDG_MOST_ORACLES + 1];
  mdg_scene scene[MDG_MOST_ORACLES];
  int64_t scratch_bytes; /* of one thread */
  double typical_energy;
};

/* Points `system` at a copy whose sites are where they belong. */
static mdg_status place_sites(mdg_arena *arena, const mdg_system **system, mdg_error *error) {
  if (!mdg_site_count(*system)) return MDG_OK;
  mdg_system *placed;
  MDG_NEW(arena, placed, 1, error);
  MDG_TRY(mdg_system_copy(arena, *system, placed, error));
  mdg_place_sites(placed);
  *system = placed;
  return MDG_OK;
}

mdg_status mdg_direct_prepare(mdg_arena *arena, const mdg_system *system, const mdg_groundwork **groundwork,
                              mdg_error *error) {
  mdg_groundwork *made;
  MDG_TRY(mdg_require_potential(system, error));
  MDG_TRY(place_sites(arena, &system, error));
  MDG_NEW(arena, made, 1, error);
  *made = (mdg_groundwork){.system = system, .typical_energy = mdg_scales_of(system).energy};
  mdg_oracles_of(system, made->oracle);
  /* Far enough for the resolution of a copy that is many times larger. */
  const mdg_resolution coarse = mdg_resolution_of(system, MDG_MIXED);
  /* And for the longest sweep of a numerical derivative. */
  const double sweep = mdg_has_trait(system, MDG_PIECEWISE) ? 0.005 * system->cutoff : 0;
  const double radius = system->cutoff + sweep + 32 * mdg_resolution_at(&coarse, system->cutoff);
  for (int p = 0; made->oracle[p]; p++) {
    const mdg_oracle *oracle = made->oracle[p];
    mdg_scene *scene = &made->scene[p];
    scene->system = system;
    MDG_TRY(oracle->prepare
                ? oracle->prepare(arena, system, &scene->tables, error)
                : mdg_neighbors_find(arena, system, NULL, system->atom_count, radius, &scene->neighbors, error));
    if (oracle->tabulate) MDG_TRY(oracle->tabulate(arena, scene, error));
    const int64_t bytes = (scene->neighbors.longest_row + 1) * (int64_t)oracle->scratch_bytes;
    if (bytes > made->scratch_bytes) made->scratch_bytes = bytes;
  }
  *groundwork = made;
  return MDG_OK;
}

mdg_status mdg_direct_finish(mdg_arena *arena, const mdg_groundwork *groundwork, mdg_resolution resolution,
                             mdg_direct *direct, mdg_error *error) {
  enum { BLOCK = 256 };
  mdg_groundwork work = *groundwork;
  const int64_t count = work.system->atom_count, block_count = (count + BLOCK - 1) / BLOCK;
  MDG_TRY(mdg_allow_for_sites(work.system, &resolution, error));
  for (int p = 0; work.oracle[p]; p++) work.scene[p].resolution = resolution;
  *direct = (mdg_direct){0};
  MDG_TRY(mdg_outputs_new(arena, count, MDG_WANT_ALL, &direct->exact, error));
  MDG_NEW(arena, direct->limits.atom, count, error);

  MDG_SCOPED_ARENA(scratch);
  char *rooms;
  totals *blocks;
  MDG_NEW(&scratch, rooms, work.scratch_bytes * omp_get_max_threads(), error);
  MDG_NEW(&scratch, blocks, block_count, error);

  const double flushed = resolution.underflow * work.typical_energy;
  mdg_share empty = {.force_limit = flushed / work.system->cutoff, .torque_limit = flushed, .virial_limit = flushed};
  for (int t = 0; t < MDG_TERM_COUNT; t++) empty.energy_limit[t] = flushed;
#pragma omp parallel for schedule(dynamic) if (count > MDG_PARALLEL_ATOMS)
  for (int64_t block = 0; block < block_count; block++) {
    totals sum = {0};
    char *room = rooms + work.scratch_bytes * omp_get_thread_num();
    for (int64_t i = block * BLOCK; i < count && i < (block + 1) * BLOCK; i++) {
      mdg_share share = empty;
      for (int p = 0; work.oracle[p]; p++) {
        mdg_scene scene = work.scene[p];
        if (resolution.atom_grid) scene.resolution.grid += resolution.atom_grid[i];
        work.oracle[p]->sum_atom(&scene, i, room, &share);
      }
      store_share(&share, i, direct, &sum);
    }
    blocks[block] = sum;
  }
  store_totals(blocks, block_count, count, direct);
  mdg_direct_spread(work.system, &resolution, direct);
  return MDG_OK;
}

mdg_status mdg_direct_sum(mdg_arena *arena, const mdg_system *system, mdg_resolution resolution, mdg_direct *direct,
                          mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_groundwork *groundwork;
  MDG_TRY(mdg_direct_prepare(&scratch, system, &groundwork, error));
  return mdg_direct_finish(arena, groundwork, resolution, direct, error);
}

double mdg_direct_force_signal(const mdg_direct *direct, int64_t atom_count) {
  double forces = 0, limits = 0;
  for (int64_t i = 0; i < atom_count; i++) {
    if (direct->limits.atom[i].at_jump) continue;
    forces += mdg_dot(direct->exact.force[i], direct->exact.force[i]);
    limits += direct->limits.atom[i].force * direct->limits.atom[i].force;
  }
  return forces > 0 ? sqrt(forces / limits) : 0;
}
