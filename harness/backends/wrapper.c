/* The entries that an adapter inherits from the instance that it wraps. */
#include "harness/backends/adapter.h"

mdg_status mdg_wrapper_new(const mdg_backend *table, const mdg_system *system, size_t size, mdg_instance *instance,
                           mdg_error *error) {
  mdg_arena arena = {0};
  mdg_wrapper *wrapper = mdg_arena_resize(&arena, NULL, 1, size, error);
  if (!wrapper) return MDG_ERROR_MEMORY;
  wrapper->arena = arena;
  *instance = (mdg_instance){table, system, wrapper};
  return MDG_OK;
}

void mdg_wrapper_destroy(void *handle) {
  mdg_wrapper *wrapper = handle;
  mdg_instance_close(&wrapper->inner);
  mdg_arena arena = wrapper->arena;
  mdg_arena_clear(&arena);
}

static const mdg_instance *inner_of(const void *handle) { return &((const mdg_wrapper *)handle)->inner; }

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(inner_of(handle), set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(inner_of(handle), get_state, error, box, state);
}

static mdg_status set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  return MDG_CALL(inner_of(handle), set_owned, error, first, count);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  return MDG_STAGE(inner_of(handle), update_list, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  return MDG_CALL(inner_of(handle), forces, error, outputs);
}

static mdg_status leapfrog(void *handle, mdg_error *error) { return MDG_STAGE(inner_of(handle), leapfrog, error); }

static mdg_status lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  return MDG_CALL(inner_of(handle), lincs, error, virial);
}

static mdg_status settle(void *handle, mdg_mat3 *virial, mdg_error *error) {
  return MDG_CALL(inner_of(handle), settle, error, virial);
}

static mdg_status couple(void *handle, mdg_error *error) { return MDG_STAGE(inner_of(handle), couple, error); }

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  return MDG_CALL(inner_of(handle), run, error, steps);
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  return MDG_CALL(inner_of(handle), observe, error, sample);
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  return MDG_CALL(inner_of(handle), visit_pairs, error, atoms, count, visit, context);
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  return MDG_CALL(inner_of(handle), get_counters, error, counters);
}

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  return MDG_CALL(inner_of(handle), list_kernels, error, kernels, count);
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  return MDG_CALL(inner_of(handle), time_kernels, error, chosen, repeats, seconds);
}

static mdg_status get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  return MDG_CALL(inner_of(handle), get_timed_forces, error, force, torque);
}

static mdg_status get_level_velocities(void *handle, mdg_vec3 *velocity, mdg_error *error) {
  return MDG_CALL(inner_of(handle), get_level_velocities, error, velocity);
}

void mdg_wrapper_inherit(mdg_backend *table, const mdg_backend *inner) {
  table->create = NULL;
  table->destroy = mdg_wrapper_destroy;
  table->set_list = NULL;
  MDG_WHERE_PROVIDED(table, inner, set_state);
  MDG_WHERE_PROVIDED(table, inner, get_state);
  MDG_WHERE_PROVIDED(table, inner, set_owned);
  MDG_WHERE_PROVIDED(table, inner, update_list);
  MDG_WHERE_PROVIDED(table, inner, forces);
  MDG_WHERE_PROVIDED(table, inner, leapfrog);
  MDG_WHERE_PROVIDED(table, inner, lincs);
  MDG_WHERE_PROVIDED(table, inner, settle);
  MDG_WHERE_PROVIDED(table, inner, couple);
  MDG_WHERE_PROVIDED(table, inner, run);
  MDG_WHERE_PROVIDED(table, inner, observe);
  MDG_WHERE_PROVIDED(table, inner, visit_pairs);
  MDG_WHERE_PROVIDED(table, inner, get_counters);
  MDG_WHERE_PROVIDED(table, inner, list_kernels);
  MDG_WHERE_PROVIDED(table, inner, time_kernels);
  MDG_WHERE_PROVIDED(table, inner, get_timed_forces);
  MDG_WHERE_PROVIDED(table, inner, get_level_velocities);
}
