/* The check energy/.../order: halving the step must take the total energy's fluctuation down fourfold. That holds only
 * where the step is short and the forces are continuous, so where the reference misses it too, the step is shortened
 * and a mesh, whose force does not vanish at the cut-off, is taken out. A wrong order is wrong with any step.
 *
 * The fluctuation is the RMS change of U + K over the time of 24 steps, or 8 in a large system. An order of 0 that
 * the reference has too means that the energy is discontinuous, as when an excluded pair crosses a reaction field's
 * cut-off, and the check could not tell. Rigid water at 4 fs has a finding here: its smooth variant has no
 * constraints, and a free hydrogen falls into an oxygen. */
#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/potentials/mesh.h"
#include "harness/model/variants.h"

enum { SAMPLES = 8, STEP_DIVISOR = 4, MOST_CHANGES = 3, TEXT_SIZE = 1200 };

static const double order_limit = 0.25;

typedef struct {
  bool done, blew_up;
  mdg_error blow_up;
  double coarse, fine; /* the fluctuation at the step and at half of it */
} halving;

typedef struct {
  const mdg_trial *trial;
  mdg_system system;
  int changes;  /* made to the smooth variant */
  double floor; /* of a fluctuation that has an order: 100 times the energy's rounding */
  halving target;
} attempt;

static double order_of(const halving *h) { return h->blew_up ? NAN : log2(h->coarse / h->fine); }
static bool holds(const halving *h) { return fabs(order_of(h) - 2) <= order_limit; }
/* A jump is the same at any step. A force that is not the energy's gradient looks alike, and has a gate of its own. */
static bool has_jumps(const halving *h) { return fabs(order_of(h)) <= order_limit; }

static bool is_constant(const attempt *a, const halving *h) {
  return !h->blew_up && h->coarse <= a->floor && h->fine <= a->floor;
}

/* The RMS change of the total energy over the same span of time, whatever the step is divided by. */
static mdg_status measure_fluctuation(const mdg_target *target, mdg_system system, int64_t span, int64_t divisor,
                                      double *fluctuation, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  system.time_step /= (double)divisor;
  system.staggered = false; /* or the two runs would start from different velocities at time 0 */
  MDG_TRY(mdg_instance_start(target, &system, &instance, error));
  const int64_t stride = divisor * span;
  double start = 0, squares = 0;
  for (int n = 0; n <= SAMPLES; n++) {
    mdg_sample sample = {.energy = {NAN}, .kinetic = NAN};
    if (n) MDG_TRY(MDG_CALL(&instance, run, error, stride));
    MDG_TRY(MDG_CALL(&instance, observe, error, &sample));
    const double total = mdg_potential_energy(sample.energy) + sample.kinetic;
    if (!n) start = total;
    squares += (total - start) * (total - start);
  }
  *fluctuation = sqrt(squares / SAMPLES);
  return MDG_OK;
}

/* A force has a kink at its cut-off. The error of crossing it depends on where in a step that falls, and in a few
 * atoms one crossing can outweigh a short run's fluctuation. A wrong order is wrong over any span, so that is tripled.
 */
static mdg_status halve_step(const attempt *a, const mdg_target *target, halving *h, mdg_error *error) {
  *h = (halving){0};
  for (int64_t span = mdg_is_large(&a->system) ? 1 : 3, runs = 0; runs < 3; runs++, span *= 3) {
    mdg_status status = measure_fluctuation(target, a->system, span, 1, &h->coarse, error);
    if (status == MDG_OK) status = measure_fluctuation(target, a->system, span, 2, &h->fine, error);
    h->blew_up = status == MDG_ERROR_UNSTABLE;
    if (h->blew_up) h->blow_up = *error;
    if (!h->blew_up) MDG_TRY(status);
    if (isnan(order_of(h)) || holds(h) || h->coarse <= a->floor) break;
  }
  h->done = true;
  return MDG_OK;
}

static mdg_status ask_reference(const attempt *a, halving *reference, mdg_error *error) {
  *reference = a->target;
  if (mdg_target_is_reference(a->trial)) return MDG_OK;
  void *memo;
  MDG_TRY(mdg_reference_memo(a->trial, sizeof *reference, &memo, error, "order %d", a->changes));
  halving *kept = memo;
  if (!kept->done) MDG_TRY(halve_step(a, a->trial->reference, kept, error));
  *reference = *kept;
  return MDG_OK;
}

static void describe(const attempt *a, const halving *h, char text[TEXT_SIZE]) {
  const mdg_units *units = &a->system.units;
  if (h->blew_up)
    (void)snprintf(text, TEXT_SIZE, "the smooth variant blows up at a step of %.3g %s (%s)", a->system.time_step,
                   units->time, h->blow_up.message);
  else
    (void)snprintf(text, TEXT_SIZE,
                   "halving a step of %.3g %s takes the energy's fluctuation from %.3g to %.3g %s: order %.3g, not 2",
                   a->system.time_step, units->time, h->coarse, h->fine, units->energy, order_of(h));
}

static mdg_status add_series(const attempt *a, mdg_error *error) {
  const mdg_system *system = &a->system;
  const double atoms = (double)system->atom_count;
  const double steps[] = {1 / system->time_step, 2 / system->time_step};
  const double errors[] = {a->target.coarse / atoms, a->target.fine / atoms};
  if (!isfinite(order_of(&a->target))) return MDG_OK;
  char name[MDG_NAME_SIZE], x_label[64], y_label[64];
  mdg_gate_check_name(name, a->trial, "energy", NULL);
  (void)snprintf(x_label, sizeof x_label, "cost (steps/%s)", system->units.time);
  (void)snprintf(y_label, sizeof y_label, "RMS energy error (%s/atom)", system->units.energy);
  const mdg_series series = {name, "time_step", x_label, y_label, 2, steps, errors};
  return mdg_record_add_series(a->trial->record, &series, error);
}

/* `method` is what the reference did before any change, and `shared` says that it misses the order after all of them.
 */
static mdg_status judge(const attempt *a, const char *method, const char *cause, bool shared, mdg_error *error) {
  const double order = order_of(&a->target);
  const mdg_measurement measured = {"energy", "order", fabs(order - 2), order_limit, json_object()};
  (void)json_object_set_new(measured.details, "order", json_real(order));
  char outcome[TEXT_SIZE];
  describe(a, &a->target, outcome);
  if (is_constant(a, &a->target) || (shared && (a->target.blew_up || has_jumps(&a->target)))) {
    mdg_set_finding(measured.details, "on the reference, %s", method);
    return mdg_gate_cannot_tell(a->trial, measured, error,
                                "no time step shows the order on the reference; a relaxed start, and an energy "
                                "without discontinuities, would let it tell");
  }
  if (a->changes && holds(&a->target))
    mdg_set_finding(measured.details,
                    "on the reference, %s. The likely cause is %s; the order is %.3g at a step of %.3g %s", method,
                    cause, order, a->system.time_step, a->system.units.time);
  return mdg_gate_judge(a->trial, measured, error, "%s", outcome);
}

/* Beside a mesh's force at the cut-off, a shorter step only makes the error of order 2 harder to see. */
static mdg_status change(mdg_arena *arena, attempt *a, const char **cause, mdg_error *error) {
  a->changes++;
  if (mdg_has_mesh(&a->system) && !a->target.blew_up && order_of(&a->target) < 2 && a->changes > 1) {
    *cause = "the force that the mesh leaves at the cut-off, which was taken out";
    return mdg_modify(arena, &a->system, MDG_UNMESHED, NULL, error);
  }
  *cause = "the length of the step";
  a->system.time_step /= STEP_DIVISOR;
  return MDG_OK;
}

mdg_status mdg_gate_order(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  mdg_subject *subject;
  MDG_TRY(mdg_gate_subject(trial, true, &subject, error));
  attempt a = {.trial = trial, .system = *subject->system};
  a.floor = 100 * (subject->direct.limits.energy_noise + 0x1p-48 * mdg_kinetic_energy(&a.system));
  MDG_TRY(mdg_coarsen_mesh(&arena, &a.system, error));
  MDG_TRY(halve_step(&a, trial->target, &a.target, error));
  if (is_constant(&a, &a.target))
    return mdg_gate_skip(trial, "energy", "order", "the energy is constant to within rounding, so it has no order",
                         error);
  char method[TEXT_SIZE] = "";
  const char *cause = NULL;
  bool shared = false;
  while (!holds(&a.target) && !is_constant(&a, &a.target)) {
    halving reference;
    MDG_TRY(ask_reference(&a, &reference, error));
    shared = !holds(&reference);
    if (!shared || a.changes == MOST_CHANGES) break;
    if (a.changes == 0) describe(&a, &reference, method);
    MDG_TRY(change(&arena, &a, &cause, error));
    MDG_TRY(halve_step(&a, trial->target, &a.target, error));
  }
  MDG_TRY(add_series(&a, error));
  return judge(&a, method, cause, shared, error);
}
