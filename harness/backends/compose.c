/* A back end made of a plug-in's stages and a built-in's. The built-in keeps the state. A stage of the plug-in's gets
 * its input from there, and its result replaces what is there. The plug-in's forces replace the reference's potential,
 * so that samples and the barostat see them too. */
#include "harness/backends/feed.h"
#include "harness/model/model.h"
#include "ref/outside.h"

typedef struct {
  mdg_arena arena;
  const mdg_loaded_plugin *plugin;
  const mdg_system *system;
  mdg_feed own;
  mdg_instance rest;
  bool does[MDG_STAGE_COUNT];
  /* What each of the plug-in's stages was last given. */
  mdg_box box;
  mdg_state input[MDG_STAGE_COUNT], step_start;
  mdg_outputs acting; /* forces and torques */
  mdg_state result;
  bool has_stepped;
} composite;

static void destroy(void *handle) {
  composite *c = handle;
  mdg_instance_close(&c->rest);
  mdg_feed_close(&c->own);
  mdg_arena arena = c->arena;
  mdg_arena_clear(&arena);
}

static mdg_status new_state(composite *c, bool with_motion, mdg_state *state, mdg_error *error) {
  const int64_t count = c->system->atom_count;
  MDG_NEW(&c->arena, state->position, count, error);
  if (with_motion) MDG_NEW(&c->arena, state->velocity, count, error);
  if (!c->system->state->orientation) return MDG_OK;
  MDG_NEW(&c->arena, state->orientation, count, error);
  if (with_motion) MDG_NEW(&c->arena, state->angular_momentum, count, error);
  return MDG_OK;
}

static mdg_status make_arrays(composite *c, mdg_error *error) {
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++)
    if (c->does[stage]) MDG_TRY(new_state(c, stage != MDG_STAGE_FORCES, &c->input[stage], error));
  MDG_TRY(new_state(c, false, &c->step_start, error));
  MDG_TRY(new_state(c, true, &c->result, error));
  MDG_NEW(&c->arena, c->acting.force, c->system->atom_count, error);
  if (c->system->state->orientation) MDG_NEW(&c->arena, c->acting.torque, c->system->atom_count, error);
  return MDG_OK;
}

static mdg_status update_own_list(const composite *c, mdg_error *error) {
  return c->plugin->own.update_list ? MDG_STAGE(&c->own.instance, update_list, error) : MDG_OK;
}

static mdg_status supply_forces(void *context, const mdg_box *box, const mdg_state *state, const mdg_outputs *outputs,
                                mdg_error *error) {
  composite *c = context;
  MDG_TRY(mdg_feed_state(&c->own, box, state, error));
  MDG_TRY(update_own_list(c, error));
  return MDG_CALL(&c->own.instance, forces, error, outputs);
}

static mdg_status start(composite *c, const mdg_options *options, mdg_error *error) {
  const mdg_backend *rest = c->plugin->rest;
  bool has_work = false;
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++)
    has_work |= c->does[stage] = mdg_plugin_does(c->plugin, c->system, stage);
  if (!has_work)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "plug-in %s provides no stage that this case has",
                    c->plugin->own.name);
  const mdg_precision precision = rest->precisions & (uint32_t)options->precision ? options->precision : MDG_DOUBLE;
  const mdg_target target = {rest, {.precision = precision, .threads = options->threads, .device = options->device}};
  MDG_TRY(mdg_feed_open(c->plugin, c->system, options, &c->own, error));
  MDG_TRY(mdg_instance_open(&target, c->system, &c->rest, error));
  if (c->does[MDG_STAGE_FORCES]) mdg_ref_take_forces_from(c->rest.handle, (mdg_force_source){supply_forces, c});
  return make_arrays(c, error);
}

mdg_status mdg_composite_create(const mdg_loaded_plugin *plugin, const mdg_system *system, const mdg_options *options,
                                void **handle, mdg_error *error) {
  mdg_arena arena = {0};
  composite *c;
  MDG_NEW(&arena, c, 1, error);
  *c = (composite){.arena = arena, .plugin = plugin, .system = system};
  const mdg_status status = start(c, options, error);
  if (status == MDG_OK)
    *handle = c;
  else
    destroy(c);
  return status;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((composite *)handle)->rest, set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((composite *)handle)->rest, get_state, error, box, state);
}

static mdg_status fetch_input(composite *c, mdg_stage stage, mdg_error *error) {
  return get_state(c, &c->box, &c->input[stage], error);
}

static mdg_stage_input input_of(const composite *c, mdg_stage stage) {
  return (mdg_stage_input){&c->box, &c->input[stage], c->step_start.position, &c->acting};
}

static mdg_status give_input(composite *c, mdg_stage stage, mdg_error *error) {
  const mdg_stage_input input = input_of(c, stage);
  return mdg_feed_stage(&c->own, stage, &input, error);
}

/* What the plug-in leaves unwritten must not pass for the last step's values. */
static mdg_status take_result(composite *c, mdg_error *error) {
  const mdg_state *result = &c->result;
  mdg_state_spoil(result, c->system->atom_count);
  MDG_TRY(MDG_CALL(&c->own.instance, get_state, error, NULL, result));
  return set_state(c, NULL, result, error);
}

static bool has_barostat(const mdg_system *system) {
  return system->coupling && system->coupling->barostat != MDG_NO_BAROSTAT;
}

/* A stage that moves atoms. The built-in runs it too, for its side effects: it counts steps in `leapfrog`, and its
 * barostat needs a constraint virial of its own. */
static mdg_status move(composite *c, mdg_stage stage, mdg_mat3 *virial, mdg_error *error) {
  if (!c->does[stage]) return mdg_call_stage(&c->rest, stage, NULL, virial, error);
  MDG_TRY(fetch_input(c, stage, error));
  if (stage == MDG_STAGE_LEAPFROG || has_barostat(c->system))
    MDG_TRY(mdg_call_stage(&c->rest, stage, NULL, NULL, error));
  MDG_TRY(give_input(c, stage, error));
  MDG_TRY(mdg_call_stage(&c->own.instance, stage, NULL, virial, error));
  return take_result(c, error);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  composite *c = handle;
  if (!c->does[MDG_STAGE_FORCES]) return MDG_STAGE(&c->rest, update_list, error);
  MDG_TRY(fetch_input(c, MDG_STAGE_FORCES, error));
  MDG_TRY(give_input(c, MDG_STAGE_FORCES, error));
  return update_own_list(c, error);
}

/* The plug-in is asked for just what the caller asks for. */
static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  composite *c = handle;
  if (!c->does[MDG_STAGE_FORCES]) return MDG_CALL(&c->rest, forces, error, outputs);
  MDG_TRY(update_list(c, error));
  return MDG_CALL(&c->own.instance, forces, error, outputs);
}

/* Forces that cross between the two are evaluated here, as the last `forces` need not have brought them to the host. */
static mdg_status leapfrog(void *handle, mdg_error *error) {
  composite *c = handle;
  const mdg_coupling *coupling = c->system->coupling;
  if (c->does[MDG_STAGE_LEAPFROG] && coupling && (coupling->thermostat != MDG_NO_THERMOSTAT || has_barostat(c->system)))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED,
                    "a plug-in's `leapfrog` cannot be coupled to baths without its `run`");
  if (c->does[MDG_STAGE_FORCES] || c->does[MDG_STAGE_LEAPFROG]) MDG_TRY(MDG_CALL(&c->rest, forces, error, &c->acting));
  if (c->does[MDG_STAGE_LINCS] || c->does[MDG_STAGE_SETTLE]) MDG_TRY(get_state(c, NULL, &c->step_start, error));
  c->has_stepped = true;
  return move(c, MDG_STAGE_LEAPFROG, NULL, error);
}

static mdg_status lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  return move(handle, MDG_STAGE_LINCS, virial, error);
}

static mdg_status settle(void *handle, mdg_mat3 *virial, mdg_error *error) {
  return move(handle, MDG_STAGE_SETTLE, virial, error);
}

static mdg_status couple(void *handle, mdg_error *error) {
  const composite *c = handle;
  return c->rest.backend->couple ? MDG_STAGE(&c->rest, couple, error) : MDG_OK;
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  composite *c = handle;
  const mdg_topology *topology = c->system->topology;
  for (int64_t step = 0; step < steps; step++) {
    if (!c->does[MDG_STAGE_FORCES] && !c->does[MDG_STAGE_LEAPFROG]) MDG_TRY(forces(c, &(mdg_outputs){0}, error));
    MDG_TRY(leapfrog(c, error));
    if (topology && topology->settle_count) MDG_TRY(settle(c, NULL, error));
    if (topology && topology->constraint_count) MDG_TRY(lincs(c, NULL, error));
    MDG_TRY(couple(c, error));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  return MDG_CALL(&((composite *)handle)->rest, observe, error, sample);
}

/* After a step the plug-in still holds the positions from before it, and new ones may need a new list. */
static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  MDG_TRY(update_list(handle, error));
  return MDG_CALL(&((composite *)handle)->own.instance, visit_pairs, error, atoms, count, visit, context);
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  const composite *c = handle;
  mdg_counters own = {0};
  MDG_TRY(MDG_CALL(&c->rest, get_counters, error, counters));
  if (c->plugin->own.get_counters) MDG_TRY(MDG_CALL(&c->own.instance, get_counters, error, &own));
  if (c->does[MDG_STAGE_FORCES]) {
    counters->list_builds = c->own.position ? c->own.builds : own.list_builds;
    counters->list_entries = c->own.position ? c->own.found.first[c->system->atom_count] : own.list_entries;
    counters->prunes = own.prunes;
  }
  counters->host_bytes += own.host_bytes + c->arena.bytes + c->own.arena.bytes;
  counters->peak_host_bytes += own.peak_host_bytes + c->arena.peak_bytes + c->own.arena.peak_bytes;
  counters->device_bytes += own.device_bytes;
  counters->peak_device_bytes += own.peak_device_bytes;
  return MDG_OK;
}

mdg_feed *mdg_composite_feed(const mdg_instance *instance) { return &((composite *)instance->handle)->own; }

mdg_status mdg_composite_input(const mdg_instance *instance, mdg_stage stage, mdg_stage_input *input,
                               mdg_error *error) {
  composite *c = instance->handle;
  *input = input_of(c, stage);
  return stage == MDG_STAGE_FORCES ? fetch_input(c, stage, error) : MDG_OK;
}

/* For a plug-in with a clock of its own. The earliest stage goes last, so that its state is the one that stays. */
static mdg_status give_all_inputs(composite *c, mdg_error *error) {
  for (int stage = MDG_STAGE_COUNT - 1; stage > MDG_STAGE_FORCES; stage--) {
    if (!c->does[stage]) continue;
    if (!c->has_stepped) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "a plug-in's stage is timed only after a step");
    MDG_TRY(give_input(c, (mdg_stage)stage, error));
  }
  return c->does[MDG_STAGE_FORCES] ? update_list(c, error) : MDG_OK;
}

/* Only the plug-in's. */
static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  MDG_TRY(give_all_inputs(handle, error));
  return MDG_CALL(&((composite *)handle)->own.instance, list_kernels, error, kernels, count);
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  MDG_TRY(give_all_inputs(handle, error));
  return MDG_CALL(&((composite *)handle)->own.instance, time_kernels, error, chosen, repeats, seconds);
}

void mdg_composite_fill_table(mdg_loaded_plugin *plugin) {
  mdg_backend *table = &plugin->table;
  table->destroy = destroy;
  table->set_state = set_state;
  table->get_state = get_state;
  table->set_owned = NULL;
  table->set_list = NULL;
  table->get_timed_forces = NULL;
  table->update_list = update_list;
  table->forces = forces;
  table->leapfrog = leapfrog;
  table->lincs = lincs;
  table->settle = settle;
  table->couple = couple;
  table->run = run;
  table->observe = observe;
  table->visit_pairs = plugin->own.forces && plugin->own.visit_pairs ? visit_pairs : NULL;
  table->get_counters = get_counters;
  table->list_kernels = plugin->own.list_kernels ? list_kernels : NULL;
  table->time_kernels = plugin->own.time_kernels ? time_kernels : NULL;
}
