/* The `forces` gate: every output, in every combination and twice over, against the reference. */
#include "harness/gates/each.h"

enum { SERIES_POINTS = 24 };

/* The kernel that takes steps, the full one, and each total without the other. */
static const unsigned large_system_requests[] = {MDG_WANT_FORCE | MDG_WANT_TORQUE, MDG_WANT_ALL,
                                                 MDG_WANT_FORCE | MDG_WANT_VIRIAL, MDG_WANT_ENERGY};

/* The RMS of forces or of torques, over the atoms with no term at a jump. */
typedef struct {
  const char *name;
  const mdg_vec3 *expected;
  double size, limit; /* the limit is 0 where there is nothing to divide by */
  double error;       /* the worst of any call, over `size` */
} spread;

typedef struct {
  const mdg_system *system;
  const mdg_limits *limits;
  mdg_outputs expected, got;
  spread force, torque;
  int64_t smooth_count;
  double x[SERIES_POINTS], y[SERIES_POINTS];
  int64_t point_count;
  mdg_worst worst;
} survey;

static mdg_outputs select_outputs(const mdg_outputs *all, unsigned wanted) {
  return (mdg_outputs){.force = wanted & MDG_WANT_FORCE ? all->force : NULL,
                       .energy = wanted & MDG_WANT_ENERGY ? all->energy : NULL,
                       .virial = wanted & MDG_WANT_VIRIAL ? all->virial : NULL,
                       .atom_energy = wanted & MDG_WANT_ATOM_ENERGY ? all->atom_energy : NULL,
                       .atom_virial = wanted & MDG_WANT_ATOM_VIRIAL ? all->atom_virial : NULL,
                       .torque = wanted & MDG_WANT_TORQUE ? all->torque : NULL};
}

static void describe_call(char *text, size_t size, unsigned wanted, int call) {
  static const char *const names[] = {"force", "energy", "virial", "atom_energy", "atom_virial", "torque"};
  int used = snprintf(text, size, "on the %s call for", call ? "second" : "first");
  for (unsigned bit = 0; bit < sizeof names / sizeof *names; bit++)
    if (wanted >> bit & 1)
      used += snprintf(text + used, size - (size_t)used, "%s %s", wanted & ((1U << bit) - 1) ? " +" : "", names[bit]);
}

/* The RMS of `expected` less `other`, which may be NULL. */
static double rms_difference(const survey *s, const mdg_vec3 *expected, const mdg_vec3 *other) {
  double squares = 0;
  for (int64_t i = 0; i < s->system->atom_count; i++) {
    const mdg_vec3 d = other ? mdg_sub(expected[i], other[i]) : expected[i];
    if (!s->limits->atom[i].at_jump) squares += mdg_dot(d, d);
  }
  return sqrt(squares / (double)s->smooth_count);
}

static void compare_rms(survey *s, spread *rms, const mdg_vec3 *got, const char *occasion) {
  if (!got || rms->limit == 0) return;
  const double ratio = rms_difference(s, rms->expected, got) / rms->size;
  if (!isnan(rms->error) && !(ratio <= rms->error)) rms->error = ratio;
  /* An atom over its own limit says more about the fault than a mean does. */
  const double excess = mdg_excess(ratio, rms->limit);
  if (s->worst.excess > 1)
    s->worst.excess = fmax(s->worst.excess, excess);
  else
    mdg_worst_add(&s->worst, excess, "%s, the RMS %s error is %.3g of the RMS %s, %.3g (limit %.3g)", occasion,
                  rms->name, ratio, rms->name, rms->size, rms->limit);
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

static mdg_status request(survey *s, const mdg_engine *engine, unsigned wanted, mdg_error *error) {
  const mdg_outputs outputs = select_outputs(&s->got, wanted);
  for (int call = 0; call < 2; call++) {
    char occasion[128];
    describe_call(occasion, sizeof occasion, wanted, call);
    MDG_TRY(mdg_evaluate(engine, &outputs, error));
    const mdg_comparison comparison = {s->system, &outputs, &s->expected, s->limits, 1, occasion};
    MDG_TRY(mdg_compare_outputs(&comparison, &s->worst, error));
    compare_rms(s, &s->force, outputs.force, occasion);
    compare_rms(s, &s->torque, outputs.torque, occasion);
  }
  if (outputs.force && !s->point_count && s->force.limit > 0) tabulate_errors(s);
  return MDG_OK;
}

/* `rounding` is the RMS of the atoms' limits, and `fit` that of what fits and tables add. */
static spread spread_of(const survey *s, const char *name, const mdg_vec3 *expected, double share, double rounding,
                        double fit) {
  const double size = rms_difference(s, expected, NULL);
  return (spread){name, expected, size, size > rounding ? share + fit / size : 0, 0};
}

static mdg_status prepare(mdg_arena *arena, const mdg_trial *trial, survey *s, mdg_error *error) {
  const int64_t count = s->system->atom_count;
  const bool is_reference = trial->target->backend == trial->reference->backend;
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, false, &subject, error));
  s->limits = &subject->direct.limits;
  s->expected = subject->direct.exact;
  if (!is_reference) MDG_TRY(mdg_cached_reference(trial->cache, trial->reference, s->system, &s->expected, error));
  double force = 0, torque = 0, fit = 0;
  for (const mdg_atom_limits *limits = s->limits->atom; limits < s->limits->atom + count; limits++) {
    if (limits->at_jump) continue;
    s->smooth_count++;
    force += limits->force * limits->force;
    torque += limits->torque * limits->torque;
    fit += limits->fit * limits->fit;
  }
  const double share = mdg_rms_share(trial->target->options.precision), n = (double)s->smooth_count;
  s->force = spread_of(s, "force", s->expected.force, share, sqrt(force / n), sqrt(fit / n));
  if (s->system->state->orientation) s->torque = spread_of(s, "torque", s->expected.torque, share, sqrt(torque / n), 0);
  return mdg_outputs_new(arena, count, MDG_WANT_ALL, &s->got, error);
}

static mdg_status report(const mdg_trial *trial, const survey *s, mdg_error *error) {
  const bool is_reference = trial->target->backend == trial->reference->backend;
  json_t *details = json_pack("{s:s, s:I}", "against", is_reference ? "direct sum" : trial->reference->backend->name,
                              "atoms_at_jumps", (json_int_t)(s->system->atom_count - s->smooth_count));
  if (s->force.limit > 0) {
    (void)json_object_set_new(details, "rms_error", json_real(s->force.error));
    (void)json_object_set_new(details, "rms_limit", json_real(s->force.limit));
  }
  if (s->torque.limit > 0) (void)json_object_set_new(details, "rms_torque_error", json_real(s->torque.error));
  MDG_TRY(mdg_gate_judge_worst(trial, "forces", NULL, &s->worst, details, error));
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
  MDG_SCOPED_ENGINE(engine);
  survey s = {.system = trial->warm};
  MDG_TRY(mdg_engine_open(trial->target, s.system, &engine, error));
  MDG_TRY(prepare(&arena, trial, &s, error));
  const bool large = mdg_is_large(s.system);
  const unsigned combinations = s.system->state->orientation ? MDG_WANT_ALL + 1 : MDG_WANT_TORQUE;
  const unsigned count = large ? sizeof large_system_requests / sizeof *large_system_requests : combinations;
  for (unsigned n = 0; n < count; n++) MDG_TRY(request(&s, &engine, large ? large_system_requests[n] : n, error));
  return report(trial, &s, error);
}
