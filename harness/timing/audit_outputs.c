/* The outputs of timed calls against the reference's on the same inputs. */
#include "harness/gates/cache.h"
#include "harness/gates/evaluate.h"
#include "harness/gates/opaque/gates.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"
#include "harness/oracle/rotation.h"
#include "harness/records/record.h"
#include "harness/timing/audit.h"
#include "ref/outside.h"

/* Of a stage's change to the state. Rounding in `double` stays under 1e-8, in the worst-conditioned constraints. */
static const double DOUBLE_SHARE = 1e-6;

static mdg_status conclude(mdg_audit *audit, mdg_error *error) {
  audit->checked_calls++;
  return audit->worst.excess <= 1 ? MDG_OK : MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%s", audit->worst.text);
}

/* The RMS of a - b, or of a where b is NULL. With a box, of the shortest such move. */
static double rms_distance(const mdg_vec3 *a, const mdg_vec3 *b, int64_t count, const mdg_box *box) {
  const mdg_mat3 reciprocal = box ? mdg_reciprocal(&box->edges) : (mdg_mat3){0};
  double squares = 0;
  for (int64_t i = 0; i < count; i++) {
    const mdg_vec3 whole = b ? mdg_sub(a[i], b[i]) : a[i];
    const mdg_vec3 d = box ? mdg_shortest_move(box, &reciprocal, whole) : whole;
    squares += mdg_dot(d, d);
  }
  return sqrt(squares / (double)count);
}

static double rms_turn(const mdg_quaternion *a, const mdg_quaternion *b, int64_t count) {
  double squares = 0;
  for (int64_t i = 0; i < count; i++) squares += pow(mdg_turn_distance(a[i], b[i]), 2);
  return sqrt(squares / (double)count);
}

typedef struct {
  const char *name;
  double error, change, rounding; /* RMS values; the rounding is that of one step */
} quantity;

mdg_status mdg_audit_motion(mdg_audit *audit, const mdg_system *start, int64_t steps, const mdg_state *got,
                            const mdg_state *expected, double share, const char *occasion, mdg_error *error) {
  const int64_t n = start->atom_count;
  const mdg_state *from = start->state;
  const mdg_resolution resolution = mdg_resolution_of(start, audit->bench->target->options.precision);
  const double rounding = 8 * resolution.roundoff;
  /* A solver rounds a bond four times, and divides by the time step for the velocity. */
  const bool constrained = mdg_has_constraints(start);
  const double bond = constrained ? 4 * mdg_resolution_at(&resolution, start->cutoff / 4) : 0;
  quantity quantities[4] = {
      {"velocities", rms_distance(got->velocity, expected->velocity, n, NULL),
       rms_distance(from->velocity, expected->velocity, n, NULL),
       rounding * rms_distance(expected->velocity, NULL, n, NULL) + bond / start->time_step},
      {"positions", rms_distance(got->position, expected->position, n, &start->box),
       rms_distance(from->position, expected->position, n, &start->box), bond + 2 * resolution.grid}};
  if (from->orientation) {
    quantities[2] =
        (quantity){"angular momenta", rms_distance(got->angular_momentum, expected->angular_momentum, n, NULL),
                   rms_distance(from->angular_momentum, expected->angular_momentum, n, NULL),
                   rounding * rms_distance(expected->angular_momentum, NULL, n, NULL)};
    quantities[3] = (quantity){"orientations", rms_turn(got->orientation, expected->orientation, n),
                               rms_turn(from->orientation, expected->orientation, n), 3 * rounding};
  }
  for (const quantity *q = quantities; q < quantities + 4 && q->name; q++) {
    const double limit = share * q->change + (double)steps * q->rounding;
    mdg_worst_add(&audit->worst, mdg_excess(q->error, limit),
                  "%s, the %s are off by an RMS of %.3g (limit %.3g), where they should change by %.3g", occasion,
                  q->name, q->error, limit, q->change);
  }
  return conclude(audit, error);
}

/* With the limits of the `forces` gate, and like it for the target's own terms. */
static mdg_status check_forces(mdg_audit *audit, const mdg_timed_call *call, const char *occasion, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_target *target = audit->bench->target;
  const mdg_system system = mdg_isolate_terms(target, &call->input);
  if (mdg_is_opaque(&system)) {
    MDG_TRY(mdg_compare_with_untimed(target, &system, &call->forces, occasion, &audit->worst, error));
    return conclude(audit, error);
  }
  mdg_direct direct;
  MDG_TRY(mdg_direct_sum(&scratch, &system, mdg_target_resolution(target, &system), &direct, error));
  const mdg_comparison comparison = {&system, &call->forces, &direct.exact, &direct.limits, 1, occasion};
  mdg_rms_test force = mdg_rms_test_of(&comparison, MDG_WANT_FORCE, target->options.precision);
  mdg_rms_test torque = mdg_rms_test_of(&comparison, MDG_WANT_TORQUE, target->options.precision);
  mdg_worst *worst = &audit->worst;
  MDG_TRY(mdg_compare_outputs(&comparison, worst, error));
  mdg_compare_rms(&force, call->forces.force, occasion, worst);
  mdg_compare_rms(&torque, call->forces.torque, occasion, worst);
  if (worst->excess > 1)
    MDG_TRY(mdg_blame_terms(&comparison, audit->reference, worst->text, sizeof worst->text, error));
  return conclude(audit, error);
}

/* A constraint solver's call holds zeros. */
static mdg_status supply_forces(void *context, const mdg_box *box, const mdg_state *state, const mdg_outputs *outputs,
                                mdg_error *error) {
  (void)box, (void)state, (void)error;
  const mdg_timed_call *call = context;
  mdg_forces_copy(outputs, &call->forces, call->input.atom_count);
  return MDG_OK;
}

/* The reference comes to a solver's input by the same free move that made it. */
static mdg_status check_move(mdg_audit *audit, mdg_stage stage, mdg_timed_call *call, const char *occasion,
                             mdg_error *error) {
  mdg_coupling coupling;
  mdg_system system = mdg_uncoupled(&call->input, &coupling);
  if (mdg_is_opaque(&system)) system.omitted_terms = MDG_ALL_TERMS;
  const mdg_state before_move = {call->step_start, call->input.state->velocity};
  if (stage != MDG_STAGE_LEAPFROG) system.state = &before_move;
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(audit->reference, &system, &instance, error));
  mdg_ref_take_forces_from(instance.handle, (mdg_force_source){supply_forces, call});
  MDG_TRY(MDG_CALL(&instance, forces, error, &(mdg_outputs){0}));
  MDG_TRY(MDG_STAGE(&instance, leapfrog, error));
  if (stage != MDG_STAGE_LEAPFROG) MDG_TRY(mdg_call_stage(&instance, stage, NULL, NULL, error));
  MDG_TRY(MDG_CALL(&instance, get_state, error, NULL, audit->after.state));
  const double share = audit->bench->target->options.precision == MDG_DOUBLE ? DOUBLE_SHARE : MDG_LEAST_ERROR_SEEN;
  return mdg_audit_motion(audit, &call->input, 1, call->result.state, audit->after.state, share, occasion, error);
}

static mdg_status check_call(mdg_audit *audit, mdg_stage stage, mdg_timed_call *call, const char *which,
                             mdg_error *error) {
  if (isinf(call->seconds)) return MDG_OK;
  char occasion[128];
  (void)snprintf(occasion, sizeof occasion, "it passed its gates, but in %s timed call of %s, which took %.3g us",
                 which, mdg_stage_names[stage], 1e6 * call->seconds);
  call->seconds = INFINITY;
  return stage == MDG_STAGE_FORCES ? check_forces(audit, call, occasion, error)
                                   : check_move(audit, stage, call, occasion, error);
}

mdg_status mdg_audit_calls(mdg_audit *audit, mdg_error *error) {
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++) {
    if (!audit->calls[stage]) continue;
    MDG_TRY(check_call(audit, stage, &audit->calls[stage]->fastest, "the fastest", error));
    MDG_TRY(check_call(audit, stage, &audit->calls[stage]->latest, "a late", error));
  }
  return MDG_OK;
}
