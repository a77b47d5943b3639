/* An atom's limits are those of the `forces` gate, with a resolution of its own: that of the worst separation to its
 * partners, within its bonded terms and, with a many-body term, from its partners to theirs. A mesh takes the worst
 * of the frame. With h what printing may have moved a number by, these are added:
 *
 *  - Printed forces and torques: h of each component.
 *  - Printed positions: h of both ends joins the resolution. So does h of an edge that the separation crosses, or
 *    with scaled coordinates of every edge in proportion.
 *  - Printed quaternions: a change of d in length turns a body by at most theta = 2 d, which changes its matrices by
 *    2 theta. The roundoff grows by theta / 2, of which the gate allows 8.
 *  - Floating-point coordinates: 4 roundoffs of the longer position plus the cut-off join the resolution.
 *  - Forces that fade as exp(-1 / gap): the resolution times a typical energy over the squared cut-off.
 *  - GROMACS's double precision: a roundoff of 2^-44, the accuracy of its SIMD functions.
 *  - The Ewald correction: the gate's allowance for a table.
 *  - A .tpr's parameters, of six digits: 5e-6 joins the relative resolution, and half of that the roundoff. A map's
 *    values are off by up to 0.0005 kJ/mol.
 *  - A harmonic bond whose squared length in nm is under the machine epsilon: its whole force.
 *  - 1-4 pairs: the error of GROMACS's splines, whose spacing is 0.002 nm, or 0.0005 nm in double precision.
 *
 * The limit of the RMS error is the gate's, plus the RMS of what these add to the atoms' limits. */
#include "harness/verify/allowance.h"

#include <float.h>

#include "harness/model/connections.h"
#include "harness/model/potential.h"
#include "harness/oracle/sites.h"

/* The share of the cut-off up to which a force changes as the first power of a separation's error. */
static const double MOST_UNCERTAINTY = 0.01;

static mdg_resolution engine_resolution(const mdg_engine *engine, mdg_resolution resolution) {
  const double coarser = fmax(1, engine->least_roundoff / resolution.roundoff);
  resolution.roundoff *= coarser;
  resolution.relative *= coarser;
  return resolution;
}

/* GROMACS takes 1-4 pairs from cubic splines. The slope of one with spacing h is off by at most h^3 |V''''| / 24,
 * and its value by h^4 |V''''| / 384. */
static void allow_pair_tables(const mdg_system *system, mdg_precision precision, double *more, mdg_limits *limits) {
  const double h = precision == MDG_MIXED ? 0.002 : 0.0005; /* nm */
  const mdg_topology *topology = system->topology;
  const mdg_vec3 *position = system->state->position;
  for (int64_t n = 0; topology && n < topology->bonded_count; n++) {
    const mdg_bonded *pair = &topology->bonded[n];
    if (pair->kind != MDG_PAIR_14) continue;
    const mdg_vec3 d = mdg_sub(position[pair->atom[1]], position[pair->atom[0]]);
    const double r = mdg_norm(mdg_nearest_image(&system->box, d));
    const double *c = pair->parameter;
    const double lj = 3024 * fabs(c[0]) / pow(r, 10) + 32760 * fabs(c[1]) / pow(r, 16);
    const double coulomb = 24 * fabs(c[2]) / pow(r, 5), force = h * h * h * (lj + coulomb) / 24;
    for (int end = 0; end < 2; end++) more[pair->atom[end]] += force;
    mdg_widen_virial(limits, force * r);
    mdg_widen_energy(limits, MDG_TERM_LJ_14, pow(h, 4) * lj / 384);
    mdg_widen_energy(limits, MDG_TERM_COULOMB_14, pow(h, 4) * coulomb / 384);
  }
}

/* GROMACS's SIMD kernel takes no squared length for less than the machine epsilon, and so weakens a bond that short. */
static void allow_short_bonds(const mdg_system *system, mdg_precision precision, double *more) {
  const double shortest = sqrt(precision == MDG_MIXED ? FLT_EPSILON : DBL_EPSILON); /* nm */
  const mdg_topology *topology = system->topology;
  const mdg_vec3 *position = system->state->position;
  for (int64_t n = 0; topology && n < topology->bonded_count; n++) {
    const mdg_bonded *bond = &topology->bonded[n];
    if (bond->kind != MDG_HARMONIC_BOND) continue;
    const double r =
        mdg_norm(mdg_nearest_image(&system->box, mdg_sub(position[bond->atom[1]], position[bond->atom[0]])));
    if (r >= shortest) continue;
    for (int end = 0; end < 2; end++)
      more[bond->atom[end]] += fabs(bond->parameter[1]) * (r + fabs(bond->parameter[0]));
  }
}

/* The spline through a map moves by under 4 times as much as its points, and its slope by under 12 times as much over
 * their spacing. The gradient of an angle at any atom is under the sum, over the corners of the chain, of the two
 * links' lengths over the area between them. */
static void allow_map_digits(const mdg_system *system, double rounding, double *more, mdg_limits *limits) {
  const mdg_topology *topology = system->topology;
  const mdg_vec3 *position = system->state->position;
  for (int64_t n = 0; rounding > 0 && n < topology->bonded_count; n++) {
    const mdg_bonded *term = &topology->bonded[n];
    if (term->kind != MDG_CMAP) continue;
    mdg_vec3 link[4];
    for (int k = 0; k < 4; k++)
      link[k] = mdg_nearest_image(&system->box, mdg_sub(position[term->atom[k + 1]], position[term->atom[k]]));
    double gradient = 0, extent = mdg_norm(link[3]);
    for (int k = 0; k < 3; k++) {
      const double lengths = mdg_norm(link[k]) + mdg_norm(link[k + 1]);
      gradient += lengths / mdg_norm(mdg_cross(link[k], link[k + 1]));
      extent += mdg_norm(link[k]);
    }
    const double force = 12 * rounding * topology->cmap_size / (2 * M_PI) * gradient;
    for (int k = 0; k < 5; k++) more[term->atom[k]] += force;
    mdg_widen_energy(limits, MDG_TERM_CMAP, 4 * rounding);
    mdg_widen_virial(limits, force * extent);
  }
}

/* A mesh takes each position as a fraction of the box, and carries its error to every other atom. */
static double mesh_arithmetic(const mdg_system *system, double roundoff) {
  double extent = 0;
  for (int a = 0; a < 3; a++) extent = fmax(extent, mdg_norm(system->box.edges.row[a]));
  for (int64_t i = 0; i < system->atom_count; i++) extent = fmax(extent, mdg_norm(system->state->position[i]));
  return 4 * roundoff * extent;
}

static double mesh_printed(const mdg_frame *frame) {
  double most = 0;
  for (int64_t i = 0; i < frame->system.atom_count; i++) most = fmax(most, 2 * mdg_frame_displacement(frame, i));
  for (int a = 0; a < 3; a++) most += mdg_norm(frame->rounding.edges.row[a]);
  return most;
}

typedef struct {
  const mdg_frame *frame;
  mdg_precision precision;
  const mdg_groundwork *groundwork;
  double softest; /* a stiffness */
  double map_rounding;
} summing;

static mdg_status sum_limits(mdg_arena *arena, const summing *sum, mdg_resolution resolution, mdg_limits *limits,
                             mdg_error *error) {
  const mdg_system *system = &sum->frame->system;
  mdg_direct direct;
  MDG_TRY(mdg_direct_finish(arena, sum->groundwork, resolution, &direct, error));
  *limits = direct.limits;
  if (!resolution.atom_grid) return MDG_OK;
  double *more;
  MDG_NEW(arena, more, system->atom_count, error);
  allow_pair_tables(system, sum->precision, more, limits);
  allow_short_bonds(system, sum->precision, more);
  allow_map_digits(system, sum->map_rounding, more, limits);
  /* Where a force fades as exp(-1 / gap), rounding changes it many times over, and a first-order bound fails. */
  for (int64_t i = 0; i < system->atom_count; i++) more[i] += sum->softest * resolution.atom_grid[i];
  mdg_spread_limits(system, more);
  for (int64_t i = 0; i < system->atom_count; i++) limits->atom[i].force += more[i];
  return MDG_OK;
}

/* `wider` gets the frame's system, with room to find the pairs that rounding may have put outside the cut-off. */
static mdg_status prepare(mdg_arena *arena, const mdg_uncertainty *uncertainty, mdg_system *wider, summing *sum,
                          mdg_error *error) {
  const mdg_system *system = &sum->frame->system;
  sum->softest = mdg_scales_of(system).energy / (system->cutoff * system->cutoff);
  double most = 0;
  for (int64_t i = 0; i < system->atom_count; i++)
    most = fmax(most, uncertainty->arithmetic[i] + uncertainty->printed[i]);
  *wider = *system;
  wider->cutoff += fmin(most, MOST_UNCERTAINTY * system->cutoff);
  return mdg_direct_prepare(arena, wider, &sum->groundwork, error);
}

mdg_status mdg_allowance_find(mdg_arena *arena, const mdg_frame *frame, const mdg_case *input, bool is_exact,
                              mdg_precision precision, mdg_allowance *allowance, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = &frame->system;
  mdg_resolution gate = mdg_resolution_of(system, precision);
  /* A file does not say whether the Ewald correction came from a fit or from a table, which is the coarser. */
  gate.tabulated = true;
  mdg_resolution resolution = engine_resolution(input->engine, gate);
  mdg_uncertainty uncertainty;
  mdg_system wider;
  summing sum = {frame, precision, .map_rounding = is_exact ? 0 : input->map_rounding};
  MDG_TRY(mdg_uncertainty_find(&scratch, frame, resolution.roundoff, &uncertainty, error));
  MDG_TRY(prepare(&scratch, &uncertainty, &wider, &sum, error));
  MDG_TRY(sum_limits(arena, &sum, gate, &allowance->gate, error));

  double *grid = uncertainty.arithmetic;
  resolution.atom_grid = grid;
  resolution.mesh_grid = mesh_arithmetic(system, resolution.roundoff);
  /* A force has up to three parameters as factors, and the gate allows it 8 roundoffs or more. A length or an angle
   * that is off by a share of itself acts as separations that are. */
  const double printed = is_exact ? 0 : input->parameter_rounding;
  resolution.roundoff += printed / 2;
  resolution.relative += printed;
  MDG_TRY(sum_limits(arena, &sum, resolution, &allowance->engine, error));

  MDG_NEW(arena, allowance->unresolved, system->atom_count, error);
  for (int64_t i = 0; i < system->atom_count; i++) {
    grid[i] += uncertainty.printed[i];
    allowance->unresolved[i] = !(grid[i] <= MOST_UNCERTAINTY * system->cutoff);
    if (allowance->unresolved[i]) grid[i] = 0;
  }
  resolution.mesh_grid += mesh_printed(frame);
  resolution.roundoff += frame->rounding.turn / 2;
  MDG_TRY(sum_limits(arena, &sum, resolution, &allowance->all, error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    allowance->all.atom[i].force += mdg_norm(frame->rounding.force[i]);
    allowance->all.atom[i].torque += mdg_norm(frame->rounding.torque[i]);
  }
  return MDG_OK;
}
