/* The check `energy`. A run within the limit passes. One that is not is held against the reference's with the same
 * settings. If the two agree, the method is the cause, and the kernel is judged on variants that take one cause after
 * another away.
 *
 * docs/limits.md argues the limit, and drift_remedies.c has the variants. The limit's interval assumes that the
 * energy scatters about a line. A random walk has a slope that varies more, so two runs are compared by their
 * `wander`. A back end that misses the limit fails if, beside a run of the reference:
 *
 *  - of the same first 134 steps, its energy drifts from the reference's by more than the limit plus the wander of
 *    their difference;
 *  - of the same steps, its energy is too unsteady, and its median change between samples is 4 times the reference's
 *    largest;
 *  - which is within half the limit, its drift is over the limit, and their intervals do not meet;
 *  - which is not, and is as long, its drift differs by more than the limit plus both wanders;
 *  - which holds the limit, its energy is too unsteady, with 10 times the interval;
 *  - whose energy never changes by 10% of the kinetic energy between samples, it blows up.
 *
 * The first is the sharp one. After the last variant, a drift that is over the limit plus its wander, and over half
 * of the case's own, fails even if the reference has it too.
 *
 * A first run has 144 to 2400 steps, by a budget of pair terms on a CPU and of atom-steps on a GPU. Where the mesh
 * costs more than the pairs it may have 36, and the variants get a coarser mesh, whose forces are still the gradient
 * of an energy. The reference may be a thousand times slower, so it has a budget of its own. Beyond that its run is
 * shorter, and the drifts must differ by the limit more.
 *
 * A reaction field that leaves over 3% of the bare force at the cut-off heats under any integrator, so it becomes a
 * conductor's. */
#include <inttypes.h>

#include "core/text.h"
#include "harness/gates/drift_run.h"
#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/potentials/mesh.h"
#include "harness/model/variants.h"

enum { SHORT_RUN = 144, LONGEST_FIRST_RUN = 2400, TEXT_SIZE = 1200 };

static const double step_drift_limit = 1e-7;      /* of the kinetic energy, per step */
static const double molecular_drift_limit = 2e-3; /* kJ/mol/ps per atom */
static const double cpu_work = 4e7;               /* pair terms of a first run: a second or so */
static const double reference_runs = 9;           /* the reference's budget, in first runs */

/* How much more noise than the reference's is the kernel's own: in the interval, and in the change between samples. */
static const double interval_ratio = 10, change_ratio = 4;
/* A reference whose energy changes by this share of the kinetic energy is about to blow up itself. */
static const double runaway = 0.1;

typedef struct {
  const mdg_trial *trial;
  bool followed; /* discontinuities are accounted for, not smoothed away */
  bool smoothed;
  double limit, energy_noise;
  const char *unit;
} inquiry;

/* The case, or a variant of it, and its runs. */
typedef struct {
  mdg_system system;
  int remedy_count;
  char changes[256]; /* what they changed, in words */
  const char *cause; /* of the last remedy */
  mdg_drift_run run;
  double first_interval;   /* of `run` before it was made longer */
  mdg_drift_run reference; /* only if `run` misses the limit */
  double value;            /* of the check */
  char fault[TEXT_SIZE];   /* why the kernel is to blame; empty if it is not */
} attempt;

/* A slope cannot be known better than the rounding of the energy over the length of the run. */
static double allowed(const inquiry *q, const mdg_drift_run *run) {
  return q->limit + q->energy_noise / (double)(run->plan.sample_count * run->plan.stride) / run->unit;
}

/* The interval must reach into the allowed range, and be no wider than it. */
static double value_of(const inquiry *q, const mdg_drift_run *run) {
  if (isnan(run->slope + run->interval)) return NAN;
  return fmax(fabs(run->slope) - run->interval, run->interval) * q->limit / allowed(q, run);
}

static bool holds(const inquiry *q, const mdg_drift_run *run) { return value_of(q, run) <= q->limit; }
static bool is_unsteady(const inquiry *q, const mdg_drift_run *run) { return run->interval > allowed(q, run); }

static mdg_drift_plan plan_of(double steps) {
  const int64_t samples = steps < 10 * MDG_MOST_DRIFT_SAMPLES ? MDG_DRIFT_BLOCKS : MDG_MOST_DRIFT_SAMPLES;
  return (mdg_drift_plan){samples, (int64_t)steps / samples};
}

static double work_of_step(const mdg_system *system) { return mdg_pair_work(system) + mdg_mesh_work(system); }

/* A few seconds of work. A GPU steps so much faster that it can afford more, unless the host has to follow it. There
 * an atom costs as much as some 30 mesh points. */
static mdg_drift_plan first_plan(const inquiry *q, const mdg_system *system) {
  const int64_t asked = q->trial->energy_steps;
  if (asked) {
    /* The samples span one stride fewer than they number, and a run that was asked for is never shorter. */
    const int64_t samples = plan_of((double)asked).sample_count;
    return (mdg_drift_plan){samples, (asked + samples - 2) / (samples - 1)};
  }
  const double atom_steps = q->followed ? 4e7 : 2e9 / fmax(1, mdg_scales_of(system).gpu_cost);
  const double on_gpu = atom_steps / fmax((double)system->atom_count, mdg_mesh_work(system) / 30);
  const double affordable = q->trial->target->backend->uses_gpu ? on_gpu : cpu_work / work_of_step(system);
  const double least = mdg_mesh_work(system) > mdg_pair_work(system) ? MDG_LEAST_ENERGY_STEPS : SHORT_RUN;
  return plan_of(fmin(fmax(affordable, least), LONGEST_FIRST_RUN));
}

/* A run too short to tell is made three times as long, twice, unless that has no hope: an interval shrinks by 3^(3/2)
 * at best. A costly mesh gets no longer run, since the variants have a cheap one. A built-in case is known to hold the
 * limit, but in a few dozen atoms the interval shrinks slowly, so one that has come close gets two more tries. */
static bool is_worth_lengthening(const inquiry *q, const attempt *a, int runs) {
  const mdg_drift_run *run = &a->run;
  const double steps = 3 * (double)mdg_drift_steps(run->plan), mesh = mdg_mesh_work(&a->system);
  const bool on_cpu = !q->trial->target->backend->uses_gpu;
  if (q->trial->energy_steps || !is_unsteady(q, run)) return false;
  if (on_cpu && mesh > mdg_pair_work(&a->system) && steps * mesh > 4 * cpu_work) return false;
  if (runs < 3) return run->interval < pow(3, 1.5 * (3 - runs)) * allowed(q, run);
  return runs < 5 && q->trial->input->built_in && a->remedy_count == 0 && run->interval < 3 * allowed(q, run);
}

static mdg_status run_target(const inquiry *q, attempt *a, mdg_error *error) {
  mdg_drift_plan plan = first_plan(q, &a->system);
  /* Longer runs did not steady the last attempt, and will not steady this one unless its remedy has. */
  const double to_beat = a->remedy_count && is_unsteady(q, &a->run) ? a->first_interval / 2 : INFINITY;
  MDG_TRY(mdg_drift_record(q->trial->target, &a->system, plan, &a->run, error));
  a->first_interval = a->run.interval;
  for (int runs = 1; a->first_interval < to_beat && is_worth_lengthening(q, a, runs); runs++) {
    plan.stride *= 3;
    MDG_TRY(mdg_drift_record(q->trial->target, &a->system, plan, &a->run, error));
  }
  a->value = value_of(q, &a->run);
  return MDG_OK;
}

/* `plan`, or a shorter one that the reference can afford. */
static mdg_drift_plan afford(const mdg_system *system, mdg_drift_plan plan) {
  const double steps = fmax(reference_runs * cpu_work / work_of_step(system), MDG_LEAST_ENERGY_STEPS);
  return (double)(plan.sample_count * plan.stride) <= steps ? plan : plan_of(steps);
}

static mdg_status run_reference(const inquiry *q, const attempt *a, mdg_drift_plan plan, mdg_drift_run *run,
                                mdg_error *error) {
  void *memo;
  MDG_TRY(mdg_reference_memo(q->trial, sizeof *run, &memo, error, "drift %d %" PRId64 " %" PRId64, a->remedy_count,
                             plan.sample_count, plan.stride));
  mdg_drift_run *kept = memo;
  if (kept->plan.sample_count == 0) {
    MDG_TRY(mdg_drift_record(q->trial->reference, &a->system, plan, run, error));
    *kept = *run;
  }
  *run = *kept;
  return MDG_OK;
}

static void describe(const inquiry *q, const mdg_drift_run *run, char text[TEXT_SIZE]) {
  if (run->blew_up)
    (void)snprintf(text, TEXT_SIZE, "the run blows up (%s)", run->blow_up.message);
  else
    (void)snprintf(text, TEXT_SIZE, "over %" PRId64 " steps the energy drifts by %.3g +/- %.3g %s; %s %g",
                   mdg_drift_steps(run->plan), run->slope, run->interval, q->unit,
                   run->interval > q->limit ? "it is too unsteady to show a drift under" : "the limit is", q->limit);
}

/* Whether the target's run misses the limit in a way that the reference's does not explain. Their trajectories may have
 * parted, so only their statistics are compared. */
static bool differs_from_reference(const inquiry *q, const attempt *a) {
  const mdg_drift_run *run = &a->run, *reference = &a->reference;
  if (reference->blew_up) return false;
  if (run->blew_up) return mdg_drift_change(reference, 1) < runaway * reference->mean_kinetic;
  if (isnan(a->value)) return true;
  const double apart = fabs(run->slope - reference->slope);
  const bool same_length = mdg_drift_steps(run->plan) == mdg_drift_steps(reference->plan);
  if (holds(q, reference) && is_unsteady(q, run) && run->interval > interval_ratio * reference->interval) return true;
  /* A reference that only just holds the limit may do so by luck. */
  if (value_of(q, reference) > q->limit / 2)
    return same_length && apart > allowed(q, run) + run->wander + reference->wander;
  const double intervals = (is_unsteady(q, run) ? run->wander : run->interval) + reference->interval;
  return apart > intervals + (same_length ? 0 : q->limit) && fabs(run->slope) > allowed(q, run) + run->interval;
}

/* Over a short run two correct kernels take the same path, so what the method does cancels in the difference of their
 * energies. Where they draw other random numbers, the difference is only less sharp. */
static mdg_status follow_reference(const inquiry *q, attempt *a, mdg_error *error) {
  const mdg_drift_plan plan = afford(&a->system, plan_of(SHORT_RUN));
  mdg_drift_run run, reference;
  MDG_TRY(run_reference(q, a, plan, &reference, error));
  MDG_TRY(mdg_drift_record(q->trial->target, &a->system, plan, &run, error));
  if (reference.blew_up || run.blew_up || mdg_drift_change(&reference, 1) > runaway * reference.mean_kinetic)
    return MDG_OK;
  const mdg_drift_run difference = mdg_drift_difference(&run, &reference);
  const double usual = mdg_drift_change(&run, 0.5), largest = mdg_drift_change(&reference, 1);
  if (fabs(difference.slope) - difference.wander > allowed(q, &difference)) {
    a->value = (fabs(difference.slope) - difference.wander) * q->limit / allowed(q, &difference);
    (void)snprintf(a->fault, sizeof a->fault,
                   "over the first %" PRId64 " steps it drifts from the reference's by %.3g +/- %.3g",
                   mdg_drift_steps(plan), difference.slope, difference.wander);
  } else if (is_unsteady(q, &run) && usual > change_ratio * (largest + q->energy_noise)) {
    (void)snprintf(a->fault, sizeof a->fault,
                   "in %" PRId64 " steps it usually changes by %.3g %s, and the reference's by %.3g at most",
                   plan.stride, usual, a->system.units.energy, largest);
  }
  return MDG_OK;
}

/* Runs the target, and the reference too if it misses the limit. */
static mdg_status try_attempt(const inquiry *q, attempt *a, mdg_error *error) {
  MDG_TRY(run_target(q, a, error));
  a->reference = a->run;
  if (holds(q, &a->run) || mdg_target_is_reference(q->trial)) return MDG_OK;
  MDG_PROGRESS(q->trial->log, "the drift misses its limit, so the reference runs with the same settings");
  MDG_TRY(run_reference(q, a, afford(&a->system, a->run.plan), &a->reference, error));
  if (!differs_from_reference(q, a)) return follow_reference(q, a, error);
  (void)snprintf(a->fault, sizeof a->fault, "the reference's drift is %.3g +/- %.3g over %" PRId64 " steps",
                 a->reference.slope, a->reference.interval, mdg_drift_steps(a->reference.plan));
  return MDG_OK;
}

static void note_change(attempt *a, const char *change) {
  mdg_text_append(a->changes, sizeof a->changes, "%s%s", *a->changes ? ", then " : "", change);
}

static mdg_status apply_remedy(mdg_arena *arena, const mdg_remedy *remedy, attempt *a, mdg_error *error) {
  const double mesh = mdg_mesh_work(&a->system);
  MDG_TRY(mdg_coarsen_mesh(arena, &a->system, error));
  if (mdg_mesh_work(&a->system) < mesh) note_change(a, "a coarser mesh");
  MDG_TRY(remedy->apply(arena, &a->system, error));
  note_change(a, remedy->change);
  a->cause = remedy->cause;
  a->remedy_count++;
  return MDG_OK;
}

static json_t *details_of(const inquiry *q, const attempt *own, const attempt *last) {
  json_t *details = json_pack("{s:I, s:b, s:s}", "steps", (json_int_t)mdg_drift_steps(own->run.plan), "smoothed",
                              q->smoothed, "drift_unit", q->unit);
  (void)json_object_set_new(details, "drift", json_real(own->run.slope));
  (void)json_object_set_new(details, "drift_interval", json_real(own->run.interval));
  (void)json_object_set_new(details, "time_step", json_real(own->system.time_step));
  (void)json_object_set_new(details, "time_step_unit", json_string(own->system.units.time));
  if (holds(q, &own->run)) return details;
  (void)json_object_set_new(details, "reference_drift", json_real(own->reference.slope));
  (void)json_object_set_new(details, "reference_drift_interval", json_real(own->reference.interval));
  if (last->remedy_count == 0) return details;
  (void)json_object_set_new(details, "variant", json_string(last->changes));
  (void)json_object_set_new(details, "variant_drift", json_real(last->run.slope));
  (void)json_object_set_new(details, "variant_drift_interval", json_real(last->run.interval));
  return details;
}

/* What a method causes shrinks with the time step. A drift that outlasts every remedy is the kernel's, even if the
 * reference has it too. */
static bool outlasts_remedies(const inquiry *q, const attempt *own, const attempt *last) {
  const mdg_drift_run *run = &last->run;
  if (!run->blew_up && isnan(last->value)) return true;
  return fabs(run->slope) - run->wander > allowed(q, run) && fabs(run->slope) > fabs(own->run.slope) / 2;
}

static mdg_status judge(const inquiry *q, const attempt *own, const attempt *last, mdg_error *error) {
  const mdg_measurement measured = {"energy", NULL, last->value, q->limit, details_of(q, own, last)};
  char method[TEXT_SIZE], outcome[TEXT_SIZE];
  describe(q, &own->reference, method);
  describe(q, &last->run, outcome);
  if (holds(q, &last->run)) {
    if (last->remedy_count)
      mdg_set_finding(measured.details,
                      "on the reference, %s. The likely cause is %s: with %s, the drift is %.3g +/- %.3g", method,
                      last->cause, last->changes, last->run.slope, last->run.interval);
    return mdg_gate_judge(q->trial, measured, error, "%s", outcome);
  }
  if (last->remedy_count == 0) return mdg_gate_judge(q->trial, measured, error, "%s; %s", outcome, last->fault);
  if (*last->fault || outlasts_remedies(q, own, last))
    return mdg_gate_judge(q->trial, measured, error, "with %s, %s; %s", last->changes, outcome,
                          *last->fault ? last->fault : "no setting of the case explains that");
  mdg_set_finding(measured.details, "on the reference, %s. A shorter time step does not cure that", method);
  return mdg_gate_cannot_tell(q->trial, measured, error,
                              "even with %s, %s, and the reference does no better; a relaxed start, more atoms or more "
                              "--energy-steps would let it tell",
                              last->changes, outcome);
}

mdg_status mdg_add_energy_series(const mdg_trial *trial, const mdg_system *system, int64_t count, const double *time,
                                 const double *change, mdg_error *error) {
  char name[MDG_NAME_SIZE], x_label[64], y_label[64];
  mdg_gate_check_name(name, trial, "energy", NULL);
  (void)snprintf(x_label, sizeof x_label, "time (%s)", system->units.time);
  (void)snprintf(y_label, sizeof y_label, "energy change (%s/atom)", system->units.energy);
  const mdg_series series = {name, "energy", x_label, y_label, count, time, change};
  return mdg_record_add_series(trial->record, &series, error);
}

static mdg_status add_series(const mdg_trial *trial, const mdg_drift_run *run, mdg_error *error) {
  const mdg_system *system = trial->warm;
  double time[MDG_MOST_DRIFT_SAMPLES], change[MDG_MOST_DRIFT_SAMPLES];
  for (int64_t n = 0; n < run->plan.sample_count; n++) {
    time[n] = (double)(n * run->plan.stride) * system->time_step;
    change[n] = (run->total[n] - run->total[0]) / (double)system->atom_count;
    if (run->blew_up || !isfinite(change[n])) return MDG_OK;
  }
  return mdg_add_energy_series(trial, system, run->plan.sample_count, time, change, error);
}

/* A pair that crosses a discontinuity changes the energy under any integrator. So energies are shifted to zero at their
 * cut-offs, and a ledger accounts for those that cannot be. */
static mdg_status prepare(mdg_arena *arena, inquiry *q, mdg_system *system, mdg_error *error) {
  const mdg_system *warm = q->trial->warm;
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(q->trial, !q->followed, &subject, error));
  q->energy_noise = subject->direct.limits.energy_noise;
  q->limit = mdg_drift_is_per_atom(warm) ? molecular_drift_limit : step_drift_limit;
  q->unit = mdg_drift_is_per_atom(warm) ? "kJ/mol/ps per atom" : "of the kinetic energy per step";
  *system = *warm;
  if (system->coupling) {
    /* A barostat's own energy is conserved only to first order in the strain, which would hide the kernels' drift. */
    MDG_UNSHARE(arena, system->coupling, 1, error);
    system->coupling->barostat = MDG_NO_BAROSTAT;
    /* Restraints set the centre of mass in motion, and stopping it would take that energy away. */
    if (mdg_is_external(system)) system->coupling->momentum_interval = 0;
  }
  return mdg_modify(arena, system, MDG_SHIFTED, &q->smoothed, error);
}

/* Whether rounding would hide an error of 2% in the kinetic energy. */
static bool is_still(const inquiry *q, const mdg_drift_run *run) {
  return holds(q, run) && MDG_LEAST_ERROR_SEEN * run->mean_kinetic <= q->energy_noise;
}

mdg_status mdg_gate_drift(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  inquiry q = {.trial = trial, .followed = mdg_has_trait(trial->warm, MDG_DISCONTINUOUS)};
  attempt own = {0};
  MDG_TRY(prepare(&arena, &q, &own.system, error));
  MDG_TRY(try_attempt(&q, &own, error));
  if (is_still(&q, &own.run))
    return mdg_gate_cannot_tell(
        trial, (mdg_measurement){"energy", NULL, NAN, q.limit, NULL}, error,
        "the kinetic energy is %.3g %s, which rounding hides; atoms that move would let it tell", own.run.mean_kinetic,
        own.system.units.energy);
  attempt last = own;
  for (const mdg_remedy *remedy = mdg_drift_remedies; remedy->cause; remedy++) {
    if (holds(&q, &last.run) || *last.fault) break;
    if (remedy->applies && !remedy->applies(&last.system)) continue;
    MDG_PROGRESS(trial->log, "the reference misses the drift's limit too; trying %s", remedy->change);
    MDG_TRY(apply_remedy(&arena, remedy, &last, error));
    MDG_TRY(try_attempt(&q, &last, error));
  }
  MDG_TRY(judge(&q, &own, &last, error));
  return add_series(trial, &own.run, error);
}
