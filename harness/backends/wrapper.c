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

/* Each entry with its parameters, and the arguments that follow the handle. */
#define ENTRIES(ENTRY)                                                                                                \
  ENTRY(set_state, (void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error), box, state, error)   \
  ENTRY(get_state, (void *handle, mdg_box *box, const mdg_state *state, mdg_error *error), box, state, error)         \
  ENTRY(set_owned, (void *handle, int64_t first, int64_t count, mdg_error *error), first, count, error)               \
  ENTRY(update_list, (void *handle, mdg_error *error), error)                                                         \
  ENTRY(forces, (void *handle, const mdg_outputs *outputs, mdg_error *error), outputs, error)                         \
  ENTRY(leapfrog, (void *handle, mdg_error *error), error)                                                            \
  ENTRY(lincs, (void *handle, mdg_mat3 *virial, mdg_error *error), virial, error)                                     \
  ENTRY(settle, (void *handle, mdg_mat3 *virial, mdg_error *error), virial, error)                                    \
  ENTRY(couple, (void *handle, mdg_error *error), error)                                                              \
  ENTRY(run, (void *handle, int64_t steps, mdg_error *error), steps, error)                                           \
  ENTRY(observe, (void *handle, mdg_sample *sample, mdg_error *error), sample, error)                                 \
  ENTRY(visit_pairs,                                                                                                  \
        (void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context, mdg_error *error), \
        atoms, count, visit, context, error)                                                                          \
  ENTRY(get_counters, (void *handle, mdg_counters *counters, mdg_error *error), counters, error)                      \
  ENTRY(list_kernels, (void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error), kernels, count, error)   \
  ENTRY(time_kernels, (void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error), chosen,    \
        repeats, seconds, error)                                                                                      \
  ENTRY(get_timed_forces, (void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error), force, torque, error)  \
  ENTRY(get_level_velocities, (void *handle, mdg_vec3 *velocity, mdg_error *error), velocity, error)

#define FORWARD(entry, parameters, ...)                                                          \
  static mdg_status entry parameters {                                                           \
    return MDG_CALL_WITH(inner_of(handle), entry, error, inner_of(handle)->handle, __VA_ARGS__); \
  }
ENTRIES(FORWARD)

#define INHERIT(entry, ...) MDG_WHERE_PROVIDED(table, inner, entry);

void mdg_wrapper_inherit(mdg_backend *table, const mdg_backend *inner) {
  table->create = NULL;
  table->destroy = mdg_wrapper_destroy;
  table->set_list = NULL;
  ENTRIES(INHERIT)
}
