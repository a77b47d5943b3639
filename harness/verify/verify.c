#include "harness/verify/verify.h"

#include <inttypes.h>
#include <string.h>

#include "harness/connections.h"
#include "harness/model.h"
#include "harness/verify/frames.h"

/* GROMACS's SIMD functions are good to 44 bits in double precision. */
static const double GROMACS_DOUBLE_ROUNDOFF = 0x1p-44;

/* The gates' resolution, for an engine that keeps plain floating-point coordinates. */
static mdg_resolution engine_resolution(const mdg_system *system, mdg_resolution resolution) {
  if (system->nonbonded) {
    const double coarser = fmax(1, GROMACS_DOUBLE_ROUNDOFF / resolution.roundoff);
    resolution.roundoff *= coarser;
    resolution.relative *= coarser;
  }
  double extent = 0;
  for (int a = 0; a < 3; a++) extent = fmax(extent, mdg_norm(system->box.edges.row[a]));
  for (int64_t i = 0; i < system->atom_count; i++) extent = fmax(extent, mdg_norm(system->state->position[i]));
  resolution.grid += 4 * resolution.roundoff * extent;
  return resolution;
}

/* GROMACS takes 1-4 pairs from cubic splines. The slope of one with spacing h is off by at most h^3 |V''''| / 24. */
static void allow_pair_tables(const mdg_system *system, mdg_precision precision, mdg_atom_limits *limits) {
  const double h = precision == MDG_MIXED ? 0.002 : 0.0005; /* nm */
  const mdg_topology *topology = system->topology;
  const mdg_vec3 *position = system->state->position;
  for (int64_t n = 0; topology && n < topology->bonded_count; n++) {
    const mdg_bonded *pair = &topology->bonded[n];
    if (pair->kind != MDG_PAIR_14) continue;
    const mdg_vec3 d = mdg_sub(position[pair->atom[1]], position[pair->atom[0]]);
    const double r = mdg_norm(mdg_nearest_image(&system->box, d));
    const double *c = pair->parameter;
    const double fourth =
        3024 * fabs(c[0]) / pow(r, 10) + 32760 * fabs(c[1]) / pow(r, 16) + 24 * fabs(c[2]) / pow(r, 5);
    for (int end = 0; end < 2; end++) limits[pair->atom[end]].force += h * h * h * fourth / 24;
  }
}

/* `own` gets the limits of the gates, and `all` those with what the engine's ways and the file's digits add. */
static mdg_status find_limits(mdg_arena *arena, const mdg_frame *frame, mdg_precision precision, mdg_limits *own,
                              mdg_limits *all, mdg_error *error) {
  const mdg_system *system = &frame->system;
  const mdg_groundwork *groundwork;
  mdg_direct direct;
  MDG_TRY(mdg_direct_prepare(arena, system, &groundwork, error));
  mdg_resolution resolution = mdg_resolution_of(system, precision);
  /* A file does not say whether the Ewald correction came from a fit or from a table, which is the coarser. */
  resolution.tabulated = true;
  MDG_TRY(mdg_direct_finish(arena, groundwork, resolution, &direct, error));
  *own = direct.limits;

  resolution = engine_resolution(system, resolution);
  resolution.grid += frame->separation_rounding;
  resolution.roundoff += frame->turn_rounding / 2;
  MDG_TRY(mdg_direct_finish(arena, groundwork, resolution, &direct, error));
  *all = direct.limits;
  allow_pair_tables(system, precision, all->atom);
  for (int64_t i = 0; i < system->atom_count; i++) {
    all->atom[i].force += frame->force_rounding[i];
    if (frame->torque) all->atom[i].torque += frame->torque_rounding[i];
  }
  return MDG_OK;
}

/* Root mean squares over the atoms with no term at a jump. All but `size` are over `size`. */
typedef struct {
  double size, error, limit, atom_limit;
} spread;

static spread spread_of(const mdg_comparison *c, const mdg_limits *own, mdg_precision precision, bool torques) {
  const mdg_vec3 *got = torques ? c->got->torque : c->got->force;
  const mdg_vec3 *expected = torques ? c->expected->torque : c->expected->force;
  double size = 0, miss = 0, limits = 0, added = 0, count = 0;
  for (int64_t i = 0; i < c->system->atom_count && got; i++) {
    const mdg_atom_limits *wide = &c->limits->atom[i], *narrow = &own->atom[i];
    if (wide->at_jump) continue;
    const mdg_vec3 d = mdg_sub(got[i], expected[i]);
    const double limit = torques ? wide->torque : wide->force;
    const double more = limit - (torques ? narrow->torque : narrow->force - narrow->fit);
    size += mdg_dot(expected[i], expected[i]);
    miss += mdg_dot(d, d);
    limits += limit * limit;
    added += more * more;
    count++;
  }
  if (!(size > limits)) return (spread){NAN, NAN, NAN, NAN};
  return (spread){sqrt(size / count), sqrt(miss / size), mdg_rms_share(precision) + sqrt(added / size),
                  sqrt(limits / size)};
}

/* An atom over its own limit says more about the fault than a mean does. */
static void compare_spread(const spread *rms, const char *name, const char *occasion, mdg_worst *worst) {
  if (isnan(rms->size) || worst->excess > 1) return;
  mdg_worst_add(worst, mdg_excess(rms->error, rms->limit),
                "%s, the RMS %s error is %.3g of the RMS %s, %.3g (limit %.3g)", occasion, name, rms->error, name,
                rms->size, rms->limit);
}

/* `fix enforce2d` zeroes what a step does not use before LAMMPS dumps it. */
static void flatten(const mdg_frame *frame, const mdg_outputs *expected) {
  for (int64_t i = 0; i < frame->system.atom_count; i++) {
    if (frame->force[i].z == 0) expected->force[i].z = 0;
    for (int a = 0; a < 2 && frame->torque; a++)
      if (frame->torque[i].at[a] == 0) expected->torque[i].at[a] = 0;
  }
}

/* Fills what `one` says of a single frame. */
static mdg_status compare_frame(const mdg_verification *task, const mdg_frame *frame, mdg_verified *one,
                                mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = &frame->system;
  const mdg_outputs got = {.force = frame->force, .torque = frame->torque};
  mdg_outputs expected;
  mdg_limits own, limits;
  MDG_TRY(mdg_evaluate_once(&scratch, task->reference, system, MDG_WANT_FORCE | MDG_WANT_TORQUE, &expected, error));
  if (system->planar) flatten(frame, &expected);
  MDG_TRY(find_limits(&scratch, frame, one->precision, &own, &limits, error));

  char occasion[64];
  const bool has_steps = strcmp(frame->format, "columns") != 0;
  (void)snprintf(occasion, sizeof occasion, "%s %" PRId64, has_steps ? "at step" : "in frame",
                 frame->step + !has_steps);
  const mdg_comparison comparison = {system, &got, &expected, &limits, 1, occasion};
  MDG_TRY(mdg_compare_outputs(&comparison, &one->worst, error));
  const spread force = spread_of(&comparison, &own, one->precision, false);
  const spread torque = spread_of(&comparison, &own, one->precision, true);
  compare_spread(&force, "force", occasion, &one->worst);
  compare_spread(&torque, "torque", occasion, &one->worst);
  one->rms_error = force.error;
  one->rms_limit = force.limit;
  one->atom_limit = force.atom_limit;
  one->rms_torque_error = torque.error;
  for (int64_t i = 0; i < system->atom_count; i++) one->atoms_at_jumps += limits.atom[i].at_jump;
  return MDG_OK;
}

typedef struct {
  const mdg_verification *task;
  mdg_verified *result;
  mdg_arena kept; /* of the worst frame so far */
} survey;

static mdg_status visit(void *context, const mdg_frame *frame, mdg_error *error) {
  survey *s = context;
  const mdg_verified before = *s->result;
  mdg_verified one = {.format = frame->format,
                      .precision = s->task->precision ? s->task->precision : frame->precision,
                      .step = frame->step};
  MDG_TRY(compare_frame(s->task, frame, &one, error));
  const bool failed = one.worst.excess > 1, worst = !before.frames || one.worst.excess > before.worst.excess;
  if (worst && failed) {
    mdg_arena_clear(&s->kept);
    MDG_TRY(mdg_system_copy(&s->kept, &frame->system, &one.system, error));
  }
  if (worst) *s->result = one;
  s->result->frames = before.frames + 1;
  s->result->failed_frames = before.failed_frames + failed;
  s->result->atom_limit = before.frames ? fmax(before.atom_limit, one.atom_limit) : one.atom_limit;
  s->result->has_torques = before.has_torques || frame->torque;
  s->result->worst.comparisons = before.worst.comparisons + one.worst.comparisons;
  return MDG_OK;
}

mdg_status mdg_verify(mdg_arena *arena, const mdg_verification *task, mdg_verified *result, mdg_error *error) {
  *result = (mdg_verified){0};
  survey s = {task, result};
  mdg_status status = mdg_frames_read(&(mdg_frame_source){task->path, task->system, task->log, visit, &s}, error);
  if (status == MDG_OK && result->failed_frames)
    status = mdg_system_copy(arena, &result->system, &result->system, error);
  mdg_arena_clear(&s.kept);
  return status;
}
