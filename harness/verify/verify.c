#include "harness/verify/verify.h"

#include <inttypes.h>
#include <string.h>

#include "core/text.h"
#include "harness/model/model.h"
#include "harness/records/record.h"
#include "harness/verify/sites.h"
#include "harness/verify/together.h"

/* The chance that rounding alone fails a file, however many frames it has. */
static const double FALSE_ALARM = 1e-4;

/* Root mean squares over the atoms whose forces are smooth. All but `size` are over `size`. */
typedef struct {
  double size, error, limit, atom_limit;
} spread;

static spread spread_of(const mdg_comparison *c, const mdg_allowance *allowance, mdg_precision precision,
                        bool torques) {
  const mdg_vec3 *got = torques ? c->got->torque : c->got->force;
  const mdg_vec3 *expected = torques ? c->expected->torque : c->expected->force;
  double size = 0, miss = 0, limits = 0, added = 0, count = 0;
  for (int64_t i = 0; i < c->system->atom_count && got; i++) {
    const mdg_atom_limits *wide = &c->limits->atom[i], *narrow = &allowance->gate.atom[i];
    if (!mdg_is_smooth(allowance, i)) continue;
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

/* Any finite force on an atom that cannot be judged is taken for the right one. */
static void excuse_unresolved(const mdg_frame *frame, const mdg_allowance *allowance, const mdg_outputs *expected) {
  for (int64_t i = 0; i < frame->system.atom_count; i++) {
    if (!allowance->unresolved[i]) continue;
    expected->force[i] = frame->force[i];
    if (frame->torque) expected->torque[i] = frame->torque[i];
  }
}

static mdg_sight sight_of(const mdg_projection *fit) {
  if (!fit->present) return (mdg_sight){INFINITY, MDG_ABSENT};
  return (mdg_sight){fit->seen, fit->seen_with_all_digits > MDG_LEAST_ERROR_SEEN ? MDG_CANCELLED : MDG_FEW_DIGITS};
}

static double excess_of(const mdg_projection *fit) {
  return isinf(fit->limit) ? 0 : mdg_excess(fit->excess, fit->limit);
}

static void compare_together(const mdg_comparison *c, const mdg_projection fits[MDG_PART_COUNT], mdg_worst *worst) {
  mdg_part part = MDG_PART_FORCES;
  for (mdg_part other = 0; other < MDG_PART_COUNT; other++)
    if (excess_of(&fits[other]) > excess_of(&fits[part])) part = other;
  const mdg_projection *fit = &fits[part];
  if (isinf(fit->limit) || isnan(fit->excess)) return;
  char finding[256];
  (void)snprintf(finding, sizeof finding,
                 "over all atoms together the file has %.9g times the reference's %s (expected 1, limit %.3g)",
                 1 + fit->excess, mdg_parts[part].phrase, fit->limit);
  if (worst->excess > 1) {
    if (excess_of(fit) > 1) mdg_text_append(worst->text, sizeof worst->text, "; %s", finding);
    return;
  }
  const bool torques = part == MDG_PART_TORQUES;
  const mdg_vec3 got = (torques ? c->got->torque : c->got->force)[fit->atom];
  const mdg_vec3 expected = (torques ? c->expected->torque : c->expected->force)[fit->atom];
  mdg_worst_add(worst, excess_of(fit),
                "%s, %s; atom %" PRId64 " shows it most: expected (%.9g, %.9g, %.9g), got (%.9g, %.9g, %.9g)",
                c->occasion, finding, c->system->id[fit->atom], expected.x, expected.y, expected.z, got.x, got.y,
                got.z);
}

typedef struct {
  const mdg_verification *task;
  mdg_verified *result;
  mdg_arena kept; /* of the worst frame so far */
  mdg_constraint_virial constraints[MDG_MOST_TOTALS];
  bool told_of_sites;
} survey;

/* Fills what `one` says of a single frame. */
static mdg_status compare_frame(const survey *s, const mdg_frame *frame, double false_alarm, mdg_verified *one,
                                mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_verification *task = s->task;
  const mdg_system *system = &frame->system;
  const unsigned wanted = MDG_WANT_FORCE | MDG_WANT_TORQUE | (task->run ? MDG_WANT_ENERGY | MDG_WANT_VIRIAL : 0);
  const mdg_outputs got = {.force = frame->force, .torque = frame->torque};
  *one = (mdg_verified){.format = frame->format,
                        .precision = task->precision ? task->precision : frame->precision,
                        .step = frame->step,
                        .totals = {INFINITY, INFINITY}};
  mdg_outputs expected;
  mdg_allowance allowance;
  mdg_projection fit[MDG_PART_COUNT];
  MDG_TRY(mdg_evaluate_once(&scratch, task->reference, system, wanted, &expected, error));
  MDG_TRY(mdg_allowance_find(&scratch, frame, task->input, task->run != NULL, one->precision, &allowance, error));
  MDG_TRY(mdg_project(&(mdg_together){frame, task->reference, &expected, &allowance, false_alarm}, fit, error));
  if (system->planar) flatten(frame, &expected);
  excuse_unresolved(frame, &allowance, &expected);

  char occasion[64];
  const bool has_steps = strcmp(frame->format, "columns") != 0;
  (void)snprintf(occasion, sizeof occasion, "%s %" PRId64, has_steps ? "at step" : "in frame",
                 frame->step + !has_steps);
  const mdg_comparison comparison = {system, &got, &expected, &allowance.all, 1, occasion};
  MDG_TRY(mdg_compare_outputs(&comparison, &one->worst, error));
  compare_together(&comparison, fit, &one->worst);
  const spread force = spread_of(&comparison, &allowance, one->precision, false);
  const spread torque = spread_of(&comparison, &allowance, one->precision, true);
  compare_spread(&force, "force", occasion, &one->worst);
  compare_spread(&torque, "torque", occasion, &one->worst);
  const mdg_totals_test totals = {task->run,       s->constraints, frame,         one->precision,
                                  task->reference, &expected,      &allowance.all};
  if (task->run) MDG_TRY(mdg_compare_totals(&totals, &one->worst, &one->totals, error));
  one->has_torques = frame->torque != NULL;
  one->rms_error = force.error;
  one->rms_limit = force.limit;
  one->atom_limit = force.atom_limit;
  one->rms_torque_error = torque.error;
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++) one->sight[part] = sight_of(&fit[part]);
  for (int64_t i = 0; i < system->atom_count; i++) {
    one->atoms_at_jumps += allowance.all.atom[i].at_jump;
    one->unresolved_atoms += allowance.unresolved[i];
  }
  return MDG_OK;
}

mdg_part mdg_dimmest_part(const mdg_verified *result) {
  mdg_part dimmest = MDG_PART_FORCES;
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++) {
    const mdg_sight *sight = &result->sight[part];
    if (!mdg_parts[part].essential || sight->obstacle == MDG_ABSENT) continue;
    if (sight->smallest_error > result->sight[dimmest].smallest_error) dimmest = part;
  }
  return dimmest;
}

static bool lacks_digits(const mdg_verified *one) {
  const mdg_sight *sight = &one->sight[mdg_dimmest_part(one)];
  return sight->smallest_error > MDG_LEAST_ERROR_SEEN && sight->obstacle == MDG_FEW_DIGITS;
}

/* A round number such as 2.5 may be exact. Agreement on that assumption is evidence, and disagreement is none. */
static mdg_status try_as_exact(const survey *s, const mdg_frame *frame, double false_alarm, mdg_verified *one,
                               mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_frame exact = *frame;
  mdg_verified sharper;
  MDG_NEW(&scratch, exact.rounding.position, frame->system.atom_count, error);
  exact.rounding.edges = (mdg_mat3){0};
  exact.rounding.turn = 0;
  MDG_TRY(compare_frame(s, &exact, false_alarm, &sharper, error));
  if (sharper.worst.excess <= 1) *one = sharper;
  return MDG_OK;
}

static mdg_sight sharper_of(mdg_sight a, mdg_sight b) {
  return (mdg_sight){fmin(a.smallest_error, b.smallest_error), a.obstacle > b.obstacle ? a.obstacle : b.obstacle};
}

/* Puts into `result` what is counted over all frames. */
static void add_up(const mdg_verified *before, const mdg_verified *one, mdg_verified *result) {
  result->frames = before->frames + 1;
  result->failed_frames = before->failed_frames + (one->worst.excess > 1);
  result->worst.comparisons = before->worst.comparisons + one->worst.comparisons;
  result->has_torques = before->has_torques || one->has_torques;
  if (!before->frames) return;
  result->totals = (mdg_totals_seen){fmin(before->totals.energy, one->totals.energy),
                                     fmin(before->totals.virial, one->totals.virial),
                                     before->totals.has_known_error || one->totals.has_known_error};
  result->atom_limit = fmax(before->atom_limit, one->atom_limit);
  result->unresolved_atoms =
      before->unresolved_atoms > one->unresolved_atoms ? before->unresolved_atoms : one->unresolved_atoms;
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++)
    result->sight[part] = sharper_of(before->sight[part], one->sight[part]);
}

static void report_strays(survey *s, const mdg_stray_sites *strays, mdg_worst *worst) {
  /* A site in the wrong place is the cause of the wrong forces, so it is what the reason names. */
  if (strays->count && !strays->are_read) {
    const double excess = fmax(worst->excess, strays->miss / strays->limit);
    worst->excess = 0;
    mdg_worst_add(worst, excess,
                  "the virtual site atom %" PRId64
                  " is %.3g nm from where its parents put it (limit %.3g), and %" PRId64
                  " sites in all are off; if the file is from `mdrun -rerun`, add -rerunvsite",
                  strays->id, strays->miss, strays->limit, strays->count);
  }
  if (!strays->are_read || s->told_of_sites) return;
  s->told_of_sites = true;
  MDG_NOTE(s->task->log,
           "%s has its virtual sites as they were read, up to %.3g nm off their constructions, and the forces are "
           "checked there. With -rerunvsite, `mdrun -rerun` constructs them, and that is checked too",
           s->task->path, strays->miss);
}

static mdg_status visit(void *context, const mdg_frame *given, mdg_error *error) {
  survey *s = context;
  if (s->task->run && given->step % MDG_OWN_FRAME_STEPS != 0) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_frame copy = *given, *frame = &copy;
  mdg_stray_sites strays;
  const mdg_precision precision = s->task->precision ? s->task->precision : given->precision;
  MDG_TRY(mdg_frame_take_sites(&scratch, s->task->input->engine, precision, frame, &strays, error));
  const mdg_verified before = *s->result;
  /* 1 / (n (n + 1)) sums to 1. */
  const double number = (double)before.frames + 1, false_alarm = FALSE_ALARM / (number * (number + 1));
  mdg_verified one;
  MDG_TRY(compare_frame(s, frame, false_alarm, &one, error));
  const bool failed = one.worst.excess > 1;
  if (!failed && lacks_digits(&one)) MDG_TRY(try_as_exact(s, frame, false_alarm, &one, error));
  report_strays(s, &strays, &one.worst);
  const bool worst = !before.frames || one.worst.excess > before.worst.excess;
  if (worst && failed) {
    mdg_arena_clear(&s->kept);
    MDG_TRY(mdg_system_copy(&s->kept, &frame->system, &one.system, error));
    one.system.topology = given->system.topology; /* which outlives this frame */
  }
  if (worst) *s->result = one;
  add_up(&before, &one, s->result);
  return MDG_OK;
}

mdg_status mdg_verify(mdg_arena *arena, const mdg_verification *task, mdg_verified *result, mdg_error *error) {
  *result = (mdg_verified){0};
  survey s = {task, result};
  const mdg_own_run *run = task->run;
  const mdg_frame_source source = {task->path, task->input->engine,    &task->input->system, task->log, visit,
                                   &s,         run ? run->order : NULL};
  if (run) MDG_TRY(mdg_find_constraint_virials(&source, run, s.constraints, error));
  mdg_status status = mdg_frames_read(&source, error);
  /* The user did not write this file, so what is wrong with it is the engine's fault. */
  if (run && status == MDG_OK && result->frames != MDG_OWN_STEPS / MDG_OWN_FRAME_STEPS + 1)
    status = MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%s stopped after %" PRId64 " frames", run->command, result->frames);
  if (run && status == MDG_ERROR_INPUT) status = MDG_ERROR_UNSTABLE;
  if (status == MDG_OK && result->failed_frames)
    status = mdg_system_copy(arena, &result->system, &result->system, error);
  mdg_arena_clear(&s.kept);
  return status;
}
