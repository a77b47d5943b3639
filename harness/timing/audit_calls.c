/* Single calls of a plug-in's stages. Each gets the stage's real input, disturbed anew by about one step's worth. */
#include "core/clock.h"
#include "harness/model/model.h"
#include "harness/model/sites.h"
#include "harness/timing/audit.h"

static const double POSITION_NOISE = 1e-3; /* of the cut-off, along each axis */
static const double VELOCITY_NOISE = 0.02; /* of the atom's speed */

static mdg_status new_call(mdg_arena *arena, const mdg_system *warm, mdg_timed_call *made, mdg_error *error) {
  made->seconds = INFINITY;
  MDG_TRY(mdg_system_copy(arena, warm, &made->input, error));
  MDG_TRY(mdg_system_copy(arena, warm, &made->result, error));
  MDG_NEW(arena, made->step_start, warm->atom_count, error);
  return mdg_outputs_new(arena, warm->atom_count, mdg_forces_and_torques(warm), &made->forces, error);
}

static mdg_status calls_of(mdg_audit *audit, mdg_stage stage, mdg_stage_calls **calls, mdg_error *error) {
  *calls = audit->calls[stage];
  if (*calls) return MDG_OK;
  /* A stage that is called alone takes virtual sites for ordinary atoms. */
  mdg_system seen = *audit->bench->warm;
  const mdg_system *warm = &seen;
  if (audit->bench->target->adapter->stage_input) MDG_TRY(mdg_release_sites(&audit->arena, &seen, error));
  MDG_NEW(&audit->arena, *calls, 1, error);
  (*calls)->stage = stage;
  MDG_TRY(new_call(&audit->arena, warm, &(*calls)->latest, error));
  MDG_TRY(new_call(&audit->arena, warm, &(*calls)->fastest, error));
  MDG_TRY(mdg_outputs_new(&audit->arena, warm->atom_count, mdg_forces_and_torques(warm), &(*calls)->outputs, error));
  /* Only once: later calls find the forces of another input, which are as wrong. Filling them anew would slow a copy
   * from a GPU. */
  mdg_outputs_spoil(warm, &(*calls)->outputs);
  audit->calls[stage] = *calls;
  return MDG_OK;
}

/* A whole back end has no way to be given the input of a stage that moves atoms. */
static bool is_called(const mdg_session *session, mdg_stage stage) {
  const mdg_bench *bench = session->bench;
  return mdg_target_does(bench->target, bench->warm, stage) &&
         (bench->target->adapter->stage_input || stage == MDG_STAGE_FORCES);
}

void mdg_audit_use_host_clock(mdg_session *session) {
  session->by_host = true;
  session->kernel_count = 0;
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++) {
    if (!is_called(session, stage)) continue;
    mdg_kernel *kernel = &session->kernels[session->kernel_count++];
    *kernel = (mdg_kernel){0};
    char name[MDG_ROW_NAME_SIZE];
    mdg_stage_row_name(session->bench->target, session->bench->warm, stage, name);
    (void)snprintf(kernel->name, sizeof kernel->name, "%s_call", name);
    (void)snprintf(kernel->stage, sizeof kernel->stage, "%s", name);
  }
}

/* New inputs */

static mdg_vec3 disturbed(const mdg_audit *audit, mdg_vec3 v, double size) {
  for (int a = 0; a < (audit->bench->warm->planar ? 2 : 3); a++)
    v.at[a] += size * (2 * gsl_rng_uniform(&audit->random) - 1);
  return v;
}

/* Positions stay as they are for `leapfrog`, so its forces do too. A solver gets a free move at the new velocities. */
static void disturb(const mdg_audit *audit, mdg_stage stage, const mdg_stage_input *real, mdg_timed_call *next) {
  const mdg_system *system = &next->input;
  const mdg_state *state = system->state;
  next->input.box = *real->box;
  mdg_state_copy(state, real->state, system->atom_count);
  if (stage == MDG_STAGE_LEAPFROG) mdg_forces_copy(&next->forces, real->acting, system->atom_count);
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (stage == MDG_STAGE_FORCES) {
      state->position[i] = disturbed(audit, state->position[i], POSITION_NOISE * system->cutoff);
      continue;
    }
    state->velocity[i] = disturbed(audit, state->velocity[i], VELOCITY_NOISE * mdg_norm(state->velocity[i]));
    if (stage == MDG_STAGE_LEAPFROG) continue;
    next->step_start[i] = real->step_start[i];
    state->position[i] =
        mdg_add_scaled(real->step_start[i], system->mobile[i] ? system->time_step : 0, state->velocity[i]);
  }
}

/* One call under way. */
typedef struct {
  mdg_audit *audit;
  const mdg_adapter *adapter;
  mdg_stage_calls *calls;
  mdg_feed *feed, of_whole;
  double give_seconds; /* what giving the input took beyond a copy: work that was done ahead of the call */
} exchange;

/* A whole back end's real input is its own state, which waits in `before` until it is put back. */
static mdg_status find_real_input(exchange *x, const mdg_instance *instance, mdg_stage_input *real, mdg_error *error) {
  static const mdg_plugin with_own_list = {.list = MDG_OWN_LIST};
  if (x->adapter->stage_input) return x->adapter->stage_input(instance, x->calls->stage, &x->feed, real, error);
  mdg_system *now = &x->audit->before;
  MDG_TRY(MDG_CALL(instance, get_state, error, &now->box, now->state));
  x->of_whole = (mdg_feed){.entry = &with_own_list, .instance = *instance, .box = now->box};
  x->feed = &x->of_whole;
  *real = (mdg_stage_input){&now->box, now->state};
  return MDG_OK;
}

static mdg_status give(exchange *x, mdg_error *error) {
  const mdg_stage stage = x->calls->stage;
  const mdg_timed_call *next = &x->calls->latest;
  const int64_t count = next->input.atom_count;
  mdg_state state = *next->input.state;
  if (stage == MDG_STAGE_FORCES) state.velocity = state.angular_momentum = NULL;
  const mdg_stage_input input = {&next->input.box, &state, next->step_start, &next->forces};
  const mdg_instance *own = &x->feed->instance;
  const bool searches = stage == MDG_STAGE_FORCES && own->backend->update_list;
  /* With a clock of its own, a plug-in times its search apart. */
  const bool search_counts = !own->backend->time_kernels;

  const double aside = x->feed->aside_seconds, begun = mdg_wall_seconds();
  MDG_TRY(mdg_feed_stage(x->feed, stage, &input, error));
  if (searches && search_counts) MDG_TRY(MDG_STAGE(own, update_list, error));
  double seconds = mdg_wall_seconds() - begun - (x->feed->aside_seconds - aside);
  MDG_TRY(mdg_audit_wait(x->audit, &seconds, error));
  const double bytes = mdg_state_bytes(&state, count) * (stage == MDG_STAGE_FORCES ? 1 : 2);
  /* Without `set_forces`, giving `leapfrog` its input is an evaluation of the forces. */
  const bool evaluated = stage == MDG_STAGE_LEAPFROG && !x->feed->entry->set_forces;
  x->give_seconds = evaluated ? 0 : mdg_audit_beyond_copy(x->audit, seconds, bytes);
  if (!searches || search_counts) return MDG_OK;
  MDG_TRY(MDG_STAGE(own, update_list, error));
  return mdg_audit_wait(x->audit, &seconds, error);
}

static mdg_status begin_call(const mdg_session *session, mdg_stage stage, exchange *x, mdg_error *error) {
  *x = (exchange){.audit = session->bench->audit, .adapter = session->bench->target->adapter};
  mdg_stage_input real;
  MDG_TRY(calls_of(x->audit, stage, &x->calls, error));
  MDG_TRY(find_real_input(x, session->instance, &real, error));
  mdg_timed_call *next = &x->calls->latest;
  next->seconds = INFINITY;
  disturb(x->audit, stage, &real, next);
  if (stage != MDG_STAGE_FORCES) mdg_state_spoil(next->result.state, next->input.atom_count);
  return give(x, error);
}

/* The outputs are copied at once, so that what a thread of the plug-in's writes later does not count. */
static void keep_call(const exchange *x, double seconds) {
  mdg_stage_calls *calls = x->calls;
  if (calls->stage == MDG_STAGE_FORCES)
    mdg_forces_copy(&calls->latest.forces, &calls->outputs, calls->latest.input.atom_count);
  calls->latest.seconds = seconds;
  if (seconds >= calls->fastest.seconds) return;
  const mdg_timed_call slower = calls->fastest;
  calls->fastest = calls->latest;
  calls->latest = slower;
}

static mdg_status end_call(const exchange *x, mdg_error *error) {
  if (x->adapter->stage_input) return MDG_OK;
  return MDG_CALL(&x->feed->instance, set_state, error, NULL,
                  &(mdg_state){.position = x->audit->before.state->position});
}

/* Forces are asked for, or a plug-in could rightly do nothing. */
static mdg_status time_call(const mdg_session *session, mdg_stage stage, double *seconds, mdg_error *error) {
  exchange x;
  MDG_TRY(begin_call(session, stage, &x, error));
  const mdg_instance *own = &x.feed->instance;
  const double begun = mdg_wall_seconds();
  MDG_TRY(mdg_call_stage(own, stage, &x.calls->outputs, NULL, error));
  *seconds = mdg_wall_seconds() - begun + x.give_seconds;
  MDG_TRY(mdg_audit_wait(x.audit, seconds, error));
  if (stage != MDG_STAGE_FORCES) {
    const mdg_system *result = &x.calls->latest.result;
    const double asked = mdg_wall_seconds();
    MDG_TRY(MDG_CALL(own, get_state, error, NULL, result->state));
    *seconds +=
        mdg_audit_beyond_copy(x.audit, mdg_wall_seconds() - asked, mdg_state_bytes(result->state, result->atom_count));
  }
  keep_call(&x, *seconds);
  return end_call(&x, error);
}

mdg_status mdg_audit_time_calls(const mdg_session *session, uint64_t chosen, int32_t repeats, double *seconds,
                                mdg_error *error) {
  *seconds = 0;
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++) {
    if (!is_called(session, stage)) continue;
    for (int32_t repeat = 0; repeat < repeats && chosen & 1; repeat++) {
      double one;
      MDG_TRY(time_call(session, stage, &one, error));
      *seconds += one / repeats;
    }
    chosen >>= 1;
  }
  return MDG_OK;
}

bool mdg_audit_gets_timed_forces(const mdg_session *session) {
  return is_called(session, MDG_STAGE_FORCES) && session->instance->backend->get_timed_forces;
}

mdg_status mdg_audit_time_new_input(const mdg_session *session, uint64_t chosen, int32_t repeats,
                                    mdg_new_input_times *times, mdg_error *error) {
  mdg_stage first = 0;
  while (first < MDG_STAGE_COUNT && !is_called(session, first)) first++;
  if (first == MDG_STAGE_COUNT) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "it has no stage to hold its clock to");
  exchange x;
  MDG_TRY(begin_call(session, first, &x, error));
  const mdg_instance *own = &x.feed->instance;
  MDG_TRY(mdg_audit_time_kernels(x.audit, own, chosen, 1, &times->first_repeat, &times->one_repeat, error));
  times->first_repeat += x.give_seconds;
  if (mdg_audit_gets_timed_forces(session)) {
    const mdg_outputs *outputs = &x.calls->outputs;
    MDG_TRY(MDG_CALL(own, get_timed_forces, error, outputs->force, outputs->torque));
    keep_call(&x, times->first_repeat);
  }
  double unused;
  MDG_TRY(mdg_audit_time_kernels(x.audit, own, chosen, repeats, &unused, &times->batch, error));
  return end_call(&x, error);
}

mdg_status mdg_audit_batches(const mdg_session *session, uint64_t chosen, int32_t repeats, mdg_error *error) {
  for (int round = 0; round < MDG_AUDIT_ROUNDS; round++) {
    exchange x;
    double seconds;
    MDG_TRY(begin_call(session, MDG_STAGE_FORCES, &x, error));
    const mdg_outputs *outputs = &x.calls->outputs;
    MDG_TRY(MDG_CALL(session->instance, time_kernels, error, chosen, repeats, &seconds));
    MDG_TRY(MDG_CALL(session->instance, get_timed_forces, error, outputs->force, outputs->torque));
    keep_call(&x, seconds);
    MDG_TRY(end_call(&x, error));
  }
  return mdg_audit_calls(session->bench->audit, error);
}
