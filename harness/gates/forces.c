/* The `forces` gate: every output, in every combination and twice over, against the reference. */
#include <string.h>

#include "core/text.h"
#include "harness/backends/adapter.h"
#include "harness/gates/each.h"
#include "harness/gates/evaluate.h"

enum { SERIES_POINTS = 24, FORCE_AND_TORQUE = MDG_WANT_FORCE | MDG_WANT_TORQUE };

/* The kernel that takes steps, the full one, and each total without the other. */
static const unsigned large_system_requests[] = {FORCE_AND_TORQUE, MDG_WANT_ALL, MDG_WANT_FORCE | MDG_WANT_VIRIAL,
                                                 MDG_WANT_ENERGY};

static const char *const output_names[] = {"force", "energy", "virial", "atom_energy", "atom_virial", "torque", NULL};

typedef struct {
  const mdg_system *system;
  const mdg_limits *limits;
  mdg_outputs expected, got;
  mdg_outputs at_worst; /* the forces of the worst call for them, and likewise the energies */
  unsigned asked, given;
  mdg_rms_test force, torque;
  double x[SERIES_POINTS], y[SERIES_POINTS];
  int64_t point_count;
  mdg_worst of_forces, of_others; /* apart, since a wrong force names atoms and a wrong total does not */
} survey;

static void describe_call(char *text, size_t size, unsigned wanted, int call) {
  (void)snprintf(text, size, "on the %s call for", call ? "second" : "first");
  for (unsigned bit = 0; output_names[bit]; bit++)
    if (wanted >> bit & 1)
      mdg_text_append(text, size, "%s %s", wanted & ((1U << bit) - 1) ? " +" : "", output_names[bit]);
}

static double relative_error(const survey *s, int64_t i) {
  return mdg_norm(mdg_sub(s->got.force[i], s->expected.force[i])) / s->force.size;
}

/* The share of atoms with an error of at least x, at even steps in log x over three decades up to the largest. */
static void tabulate_errors(survey *s) {
  const int64_t count = s->system->atom_count;
  double largest = 0;
  for (int64_t i = 0; i < count; i++) largest = fmax(largest, relative_error(s, i));
  if (!(largest > 0 && isfinite(largest))) return;
  s->point_count = SERIES_POINTS;
  for (int p = 0; p < SERIES_POINTS; p++) s->x[p] = largest * pow(1e-3, 1 - p / (SERIES_POINTS - 1.0));
  for (int64_t i = 0; i < count; i++) {
    const double relative = relative_error(s, i);
    for (int p = 0; p < SERIES_POINTS && relative >= s->x[p]; p++) s->y[p]++;
  }
  for (int p = 0; p < SERIES_POINTS; p++) s->y[p] /= (double)count;
}

static bool has_failed(const survey *s) { return s->of_forces.excess > 1 || s->of_others.excess > 1; }

static mdg_status compare_call(survey *s, const mdg_outputs *outputs, const char *occasion, mdg_error *error) {
  const double forces_before = s->of_forces.excess, others_before = s->of_others.excess;
  const mdg_outputs forces = mdg_outputs_select(outputs, FORCE_AND_TORQUE);
  const mdg_outputs others = mdg_outputs_select(outputs, MDG_WANT_ALL & ~FORCE_AND_TORQUE);
  mdg_comparison comparison = {s->system, &forces, &s->expected, s->limits, 1, occasion};
  MDG_TRY(mdg_compare_outputs(&comparison, &s->of_forces, error));
  mdg_compare_rms(&s->force, forces.force, occasion, &s->of_forces);
  mdg_compare_rms(&s->torque, forces.torque, occasion, &s->of_forces);
  comparison.got = &others;
  MDG_TRY(mdg_compare_outputs(&comparison, &s->of_others, error));
  if (forces.force && (s->of_forces.excess > fmax(forces_before, 1) || !(s->given & MDG_WANT_FORCE)))
    memcpy(s->at_worst.force, forces.force, (size_t)s->system->atom_count * sizeof(mdg_vec3));
  if (others.energy && (s->of_others.excess > fmax(others_before, 1) || !(s->given & MDG_WANT_ENERGY)))
    memcpy(s->at_worst.energy, others.energy, MDG_TERM_CAPACITY * sizeof(double));
  s->given |= mdg_outputs_held(outputs);
  return MDG_OK;
}

/* The ways in go from the likeliest cause to the least, so the first failure says most. */
static mdg_status compare_arrival(void *context, const mdg_outputs *outputs, const char *occasion, mdg_error *error) {
  return has_failed(context) ? MDG_OK : compare_call(context, outputs, occasion, error);
}

/* A small system meets every combination, so one that is declined need not be cut down. */
static mdg_status request(survey *s, const mdg_instance *instance, unsigned wanted, mdg_error *error) {
  mdg_outputs outputs = mdg_outputs_select(&s->got, wanted);
  s->asked |= wanted;
  for (int call = 0; call < 2; call++) {
    MDG_TRY(mdg_is_large(s->system) ? mdg_evaluate_offered(instance, &outputs, 0, error)
                                    : mdg_evaluate(instance, &outputs, error));
    char occasion[128];
    describe_call(occasion, sizeof occasion, mdg_outputs_held(&outputs), call);
    MDG_TRY(compare_call(s, &outputs, occasion, error));
  }
  if (outputs.force && !s->point_count && s->force.limit > 0) tabulate_errors(s);
  return MDG_OK;
}

/* MDG_ERROR_NOT_PROVIDED only if the back end declines every output. */
static mdg_status request_all(survey *s, const mdg_target *target, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(target, s->system, &instance, error));
  const bool large = mdg_is_large(s->system);
  const unsigned combinations = s->system->state->orientation ? MDG_WANT_ALL + 1 : MDG_WANT_TORQUE;
  const unsigned count = large ? sizeof large_system_requests / sizeof *large_system_requests : combinations;
  for (unsigned n = 0; n < count; n++) {
    const mdg_status status = request(s, &instance, large ? large_system_requests[n] : n, error);
    if (status != MDG_ERROR_NOT_PROVIDED) MDG_TRY(status);
  }
  return s->given ? MDG_OK : MDG_ERROR_NOT_PROVIDED;
}

static mdg_status prepare(mdg_arena *arena, const mdg_trial *trial, survey *s, mdg_error *error) {
  const bool is_reference = trial->target->backend == trial->reference->backend;
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, false, &subject, error));
  s->limits = &subject->direct.limits;
  s->expected = subject->direct.exact;
  if (!is_reference) MDG_TRY(mdg_cached_reference(trial->cache, trial->reference, s->system, &s->expected, error));
  const mdg_comparison comparison = {.system = s->system, .expected = &s->expected, .limits = s->limits};
  s->force = mdg_rms_test_of(&comparison, MDG_WANT_FORCE, trial->target->options.precision);
  s->torque = mdg_rms_test_of(&comparison, MDG_WANT_TORQUE, trial->target->options.precision);
  MDG_TRY(mdg_outputs_new(arena, s->system->atom_count, MDG_WANT_FORCE | MDG_WANT_ENERGY, &s->at_worst, error));
  return mdg_outputs_new(arena, s->system->atom_count, MDG_WANT_ALL, &s->got, error);
}

static json_t *details_of(const mdg_trial *trial, const survey *s) {
  const bool is_reference = trial->target->backend == trial->reference->backend;
  json_t *details = json_pack("{s:s, s:I}", "against", is_reference ? "direct sum" : trial->reference->backend->name,
                              "atoms_at_jumps", (json_int_t)(s->system->atom_count - s->force.smooth_count));
  if (s->force.limit > 0 && s->given & MDG_WANT_FORCE) {
    (void)json_object_set_new(details, "rms_error", json_real(s->force.error));
    (void)json_object_set_new(details, "rms_limit", json_real(s->force.limit));
  }
  if (s->torque.limit > 0 && s->given & MDG_WANT_TORQUE)
    (void)json_object_set_new(details, "rms_torque_error", json_real(s->torque.error));
  json_auto_t *declined = json_array();
  for (unsigned bit = 0; output_names[bit]; bit++)
    if ((s->asked & ~s->given) >> bit & 1) (void)json_array_append_new(declined, json_string(output_names[bit]));
  if (json_array_size(declined)) (void)json_object_set(details, "declined", declined);
  return details;
}

static mdg_status blame_terms(const mdg_trial *trial, survey *s, mdg_error *error) {
  const bool forces_failed = s->of_forces.excess > 1;
  mdg_worst *worst = forces_failed ? &s->of_forces : &s->of_others;
  const mdg_outputs got = mdg_outputs_select(&s->at_worst, forces_failed ? s->given : s->given & ~MDG_WANT_FORCE);
  const mdg_comparison comparison = {s->system, &got, &s->expected, s->limits, 1};
  return mdg_blame_terms(&comparison, trial->reference, worst->text, sizeof worst->text, error);
}

static mdg_status judge(const mdg_trial *trial, const survey *s, mdg_error *error) {
  mdg_worst worst = s->of_forces.excess > 1 ? s->of_forces : s->of_others;
  worst.excess = fmax(s->of_forces.excess, s->of_others.excess);
  worst.comparisons = s->of_forces.comparisons + s->of_others.comparisons;
  if (!has_failed(s) && !(s->given & MDG_WANT_FORCE))
    return mdg_gate_cannot_tell(trial, (mdg_measurement){"forces", NULL, worst.excess, 1, details_of(trial, s)}, error,
                                "the outputs that it gives are right, but it declines every call for forces");
  double seen = mdg_smallest_force_error(s->expected.force, s->limits, s->system->atom_count);
  if (s->force.limit > 0) seen = fmin(seen, s->force.limit);
  return mdg_gate_judge_forces(trial, "forces", &worst, seen, details_of(trial, s), error);
}

static mdg_status add_series(const mdg_trial *trial, const survey *s, mdg_error *error) {
  if (!s->point_count) return MDG_OK;
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, "forces", NULL);
  const mdg_series series = {
      name, "force_error", "force error / RMS force", "share of atoms with at least this error", s->point_count,
      s->x, s->y};
  return mdg_record_add_series(trial->record, &series, error);
}

mdg_status mdg_gate_forces(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  survey s = {.system = trial->warm};
  /* The answers come first, so that a back end which writes to its input cannot change them. */
  MDG_TRY(prepare(&arena, trial, &s, error));
  MDG_TRY(request_all(&s, trial->target, error));
  if (has_failed(&s)) {
    MDG_TRY(blame_terms(trial, &s, error));
  } else if (mdg_is_foreign(trial->target) && s.given & MDG_WANT_FORCE) {
    /* The built-in lists are open to `pairs`. A plug-in's own, or its copy of the harness's, need not be. */
    const mdg_outputs outputs = mdg_outputs_select(&s.got, s.given & FORCE_AND_TORQUE);
    MDG_TRY(mdg_approach_warm_state(trial, &outputs, compare_arrival, &s, error));
    if (!has_failed(&s)) MDG_TRY(mdg_approach_by_steps(trial, &outputs, &s.of_forces, error));
  }
  MDG_TRY(judge(trial, &s, error));
  MDG_TRY(add_series(trial, &s, error));
  return has_failed(&s) ? MDG_OK : mdg_gate_owned(trial, error);
}
