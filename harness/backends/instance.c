#include "harness/backends/instance.h"

#include <string.h>

#include "core/words.h"
#include "harness/backends/adapter.h"
#include "harness/model/connections.h"
#include "harness/model/model.h"
#include "harness/model/outputs.h"
#include "harness/oracle/shake.h"

const char *mdg_precision_name(mdg_precision precision) { return precision == MDG_MIXED ? "mixed" : "double"; }

const char *mdg_chosen_value(const mdg_options *options, const char *key) {
  for (int32_t n = options->setting_count - 1; n >= 0; n--)
    if (strcmp(options->settings[n].key, key) == 0) return options->settings[n].value;
  return "";
}

mdg_status mdg_target_with(mdg_arena *arena, const mdg_target *target, const mdg_setting *setting, mdg_target *result,
                           mdg_error *error) {
  const int32_t count = target->options.setting_count;
  mdg_setting *settings;
  MDG_NEW(arena, settings, count + 1, error);
  for (int32_t n = 0; n < count; n++) settings[n] = target->options.settings[n];
  settings[count] = *setting;
  *result = *target;
  result->options.settings = settings;
  result->options.setting_count = count + 1;
  return MDG_OK;
}

static mdg_status validate_setting(const mdg_backend *backend, const mdg_setting *setting, mdg_error *error) {
  for (const mdg_variant *variant = backend->variants; variant && variant->key; variant++) {
    if (strcmp(variant->key, setting->key) != 0) continue;
    if (mdg_choice_index(variant->values, setting->value) >= 0) return MDG_OK;
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s=%s: the value must be one of %s", setting->key, setting->value,
                    variant->values);
  }
  return MDG_FAIL(error, MDG_ERROR_INPUT, "back end %s has no variant '%s'; `mdgauge list` shows them", backend->name,
                  setting->key);
}

static mdg_status validate_options(const mdg_target *target, mdg_error *error) {
  const mdg_options *options = &target->options;
  if (!(target->backend->precisions & (uint32_t)options->precision))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end %s does not provide %s precision", target->backend->name,
                    mdg_precision_name(options->precision));
  for (int32_t i = 0; i < options->setting_count; i++)
    MDG_TRY(validate_setting(target->backend, &options->settings[i], error));
  return MDG_OK;
}

mdg_status mdg_target_validate(const mdg_target *target, mdg_error *error) {
  MDG_TRY(validate_options(target, error));
  mdg_device device;
  return target->backend->describe_device ? target->backend->describe_device(&target->options, &device, error) : MDG_OK;
}

static mdg_status open_table(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                             mdg_error *error) {
  void *handle = NULL;
  MDG_TRY(target->backend->create(system, &target->options, &handle, error));
  *instance = (mdg_instance){target->backend, system, handle};
  return mdg_wants_host_list(&target->options) ? mdg_host_list_wrap(instance, error) : MDG_OK;
}

mdg_status mdg_instance_open(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                             mdg_error *error) {
  MDG_TRY(validate_options(target, error));
  *instance = (mdg_instance){0};
  if (target->adapter) MDG_TRY(mdg_require_own_potential(target, system, error));
  const mdg_status status = (target->adapter ? target->adapter->open : open_table)(target, system, instance, error);
  if (status != MDG_OK) mdg_instance_close(instance);
  return status;
}

void mdg_kick(const mdg_system *system, const mdg_outputs *acting, double time, const mdg_state *state) {
  const double impulse = time / system->units.mass_velocity2_to_energy;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!system->mobile[i]) continue;
    if (system->planar) acting->force[i].z = 0;
    state->velocity[i] = mdg_add_scaled(state->velocity[i], impulse / system->mass[i], acting->force[i]);
    if (!state->angular_momentum || system->inertia[i].z == 0) continue;
    if (system->planar) acting->torque[i].x = acting->torque[i].y = 0;
    state->angular_momentum[i] = mdg_add_scaled(state->angular_momentum[i], impulse, acting->torque[i]);
  }
}

/* Adds to the velocities in `state` what the instance's present forces do in `time`. */
static mdg_status kick(const mdg_instance *instance, double time, const mdg_state *state, mdg_error *error) {
  const mdg_system *system = instance->system;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs outputs;
  MDG_TRY(mdg_outputs_new(&scratch, system->atom_count, mdg_forces_and_torques(system), &outputs, error));
  MDG_TRY(MDG_CALL(instance, forces, error, &outputs));
  mdg_kick(system, &outputs, time, state);
  return MDG_OK;
}

static void stop_centre_of_mass(const mdg_system *system, const int32_t *group_of, int32_t group) {
  mdg_vec3 *velocity = system->state->velocity, momentum = {{0}};
  double mass = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (group_of && group_of[i] != group) continue;
    momentum = mdg_add_scaled(momentum, system->mass[i], velocity[i]);
    mass += system->mass[i];
  }
  for (int64_t i = 0; i < system->atom_count && mass > 0; i++)
    if (system->mobile[i] && (!group_of || group_of[i] == group))
      velocity[i] = mdg_add_scaled(velocity[i], -1 / mass, momentum);
}

static mdg_status constrain_start(const mdg_system *system, mdg_error *error) {
  MDG_TRY(mdg_shake_start(system, error));
  const mdg_coupling *coupling = system->coupling;
  if (!coupling || !coupling->momentum_interval) return MDG_OK;
  if (coupling->momentum_group_count == 0) stop_centre_of_mass(system, NULL, 0);
  for (int32_t g = 0; g < coupling->momentum_group_count; g++) stop_centre_of_mass(system, system->momentum_group, g);
  return MDG_OK;
}

static mdg_status ready_state(const mdg_instance *instance, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system copy;
  MDG_TRY(mdg_system_copy(&scratch, instance->system, &copy, error));
  if (copy.unconstrained) {
    MDG_TRY(constrain_start(&copy, error));
    MDG_TRY(MDG_CALL(instance, set_state, error, NULL, copy.state));
  }
  if (copy.staggered) return MDG_OK;
  MDG_TRY(kick(instance, -copy.time_step / 2, copy.state, error));
  return MDG_CALL(instance, set_state, error, NULL, copy.state);
}

mdg_status mdg_instance_start(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                              mdg_error *error) {
  MDG_TRY(mdg_instance_open(target, system, instance, error));
  const mdg_status status = system->staggered && !system->unconstrained ? MDG_OK : ready_state(instance, error);
  if (status != MDG_OK) mdg_instance_close(instance);
  return status;
}

mdg_status mdg_instance_snapshot(const mdg_instance *instance, mdg_system *result, mdg_error *error) {
  MDG_TRY(MDG_CALL(instance, get_state, error, &result->box, result->state));
  result->unconstrained = false;
  if (result->staggered) return MDG_OK;
  if (mdg_is_velocity_verlet(instance->system) && instance->backend->get_level_velocities)
    return MDG_CALL(instance, get_level_velocities, error, result->state->velocity);
  return kick(instance, instance->system->time_step / 2, result->state, error);
}

mdg_status mdg_instance_follow(const mdg_instance *instance, const mdg_state *state, mdg_vec3 *images,
                               mdg_error *error) {
  mdg_box box;
  MDG_TRY(MDG_CALL(instance, get_state, error, &box, &(mdg_state){.position = images}));
  const mdg_mat3 reciprocal = mdg_reciprocal(&box.edges);
  for (int64_t i = 0; i < instance->system->atom_count; i++) {
    const mdg_vec3 move = mdg_sub(state->position[i], images[i]);
    const mdg_vec3 whole_edges = mdg_sub(move, mdg_shortest_move(&box, &reciprocal, move));
    images[i] = mdg_sub(state->position[i], whole_edges);
  }
  mdg_state near = *state;
  near.position = images;
  return MDG_CALL(instance, set_state, error, NULL, &near);
}

void mdg_instance_close(mdg_instance *instance) {
  if (instance->backend) instance->backend->destroy(instance->handle);
  *instance = (mdg_instance){NULL, NULL, NULL};
}
