/* The positions come to the host before every evaluation, and the list is made anew once an atom has moved half the
 * skin. The entries that need a list first see to that; then all go to the inner back end. */
#include "harness/backends/host_list.h"

#include <string.h>

#include "core/clock.h"
#include "harness/oracle/search.h"

typedef struct {
  mdg_backend table;
  mdg_instance inner;
  mdg_arena arena, list_arena;
  mdg_state state;
  mdg_system now; /* the inner instance's system, in `state` and in the present box */
  mdg_neighbors found;
  mdg_list list;
  bool is_current;        /* the list is for positions that have changed since only by steps */
  uint64_t search_kernel; /* the bit of the inner kernel that the host's search stands in for */
  int64_t builds, peak_list_bytes;
} keeper;

bool mdg_wants_host_list(const mdg_options *options) {
  for (int32_t n = options->setting_count - 1; n >= 0; n--)
    if (strcmp(options->settings[n].key, "neighbor") == 0) return strcmp(options->settings[n].value, "cpu") == 0;
  return false;
}

static bool has_expired(const keeper *k) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&k->now.box.edges);
  for (int64_t i = 0; i < k->now.atom_count; i++) {
    const mdg_vec3 move =
        mdg_shortest_move(&k->now.box, &reciprocal, mdg_sub(k->state.position[i], k->found.position[i]));
    if (!(mdg_dot(move, move) <= k->now.skin * k->now.skin / 4)) return true;
  }
  return false;
}

/* The list's images count from the search's wrapped positions, so the back end gets those too. */
static mdg_status build(keeper *k, mdg_error *error) {
  /* The margin covers a back end that rounds positions and distances to FP32. */
  const double radius = (k->now.cutoff + k->now.skin) * (1 + 1e-5);
  MDG_SCOPED_ARENA(fresh);
  mdg_neighbors found;
  MDG_TRY(mdg_neighbors_find(&fresh, &k->now, NULL, k->now.atom_count, radius, &found, error));
  k->peak_list_bytes = (int64_t)fmax((double)k->peak_list_bytes, (double)(k->list_arena.bytes + fresh.bytes));
  const mdg_arena old = k->list_arena;
  k->list_arena = fresh;
  fresh = old;
  k->found = found;
  k->list = (mdg_list){found.first, found.neighbor};
  MDG_TRY(MDG_CALL(&k->inner, set_list, error, &k->list));
  MDG_TRY(MDG_CALL(&k->inner, set_state, error, NULL, &(mdg_state){.position = found.position}));
  k->is_current = true;
  return MDG_STAGE(&k->inner, update_list, error);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  keeper *k = handle;
  MDG_TRY(MDG_CALL(&k->inner, get_state, error, &k->now.box, &k->state));
  if (k->is_current && !has_expired(k)) return MDG_STAGE(&k->inner, update_list, error);
  k->builds++;
  return build(k, error);
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  keeper *k = handle;
  if (state->position) k->is_current = false;
  return MDG_CALL(&k->inner, set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((keeper *)handle)->inner, get_state, error, box, state);
}

static mdg_status set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  return MDG_CALL(&((keeper *)handle)->inner, set_owned, error, first, count);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(update_list(handle, error));
  return MDG_CALL(&((keeper *)handle)->inner, forces, error, outputs);
}

static mdg_status leapfrog(void *handle, mdg_error *error) {
  return MDG_STAGE(&((keeper *)handle)->inner, leapfrog, error);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  for (int64_t step = 0; step < steps; step++) {
    MDG_TRY(update_list(handle, error));
    MDG_TRY(MDG_CALL(&((keeper *)handle)->inner, run, error, 1));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  MDG_TRY(update_list(handle, error));
  return MDG_CALL(&((keeper *)handle)->inner, observe, error, sample);
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  return MDG_CALL(&((keeper *)handle)->inner, visit_pairs, error, atoms, count, visit, context);
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  const keeper *k = handle;
  MDG_TRY(MDG_CALL(&k->inner, get_counters, error, counters));
  counters->list_builds = k->builds;
  counters->host_bytes += k->arena.bytes + k->list_arena.bytes;
  counters->peak_host_bytes += k->arena.bytes + k->peak_list_bytes;
  return MDG_OK;
}

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  keeper *k = handle;
  MDG_TRY(update_list(k, error));
  MDG_TRY(MDG_CALL(&k->inner, list_kernels, error, kernels, count));
  for (int32_t n = 0; n < *count; n++) {
    if (strcmp(kernels[n].name, "search") != 0) continue;
    k->search_kernel = UINT64_C(1) << n;
    kernels[n] = (mdg_kernel){.name = "host_search", .stage = "list", .per_list_build = true};
  }
  return MDG_OK;
}

/* The host's search is timed with the copy of its list. */
static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  keeper *k = handle;
  const uint64_t on_device = chosen & ~k->search_kernel;
  const int64_t builds = k->builds;
  MDG_TRY(update_list(k, error));
  k->builds = builds;
  *seconds = 0;
  if (on_device) MDG_TRY(MDG_CALL(&k->inner, time_kernels, error, on_device, repeats, seconds));
  if (on_device == chosen) return MDG_OK;
  const double start = mdg_wall_seconds();
  for (int32_t repeat = 0; repeat < repeats; repeat++) MDG_TRY(build(k, error));
  *seconds += (mdg_wall_seconds() - start) / repeats;
  return MDG_OK;
}

static mdg_status get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  return MDG_CALL(&((keeper *)handle)->inner, get_timed_forces, error, force, torque);
}

static void destroy(void *handle) {
  keeper *k = handle;
  mdg_instance_close(&k->inner);
  mdg_arena_clear(&k->list_arena);
  mdg_arena arena = k->arena;
  mdg_arena_clear(&arena);
}

static mdg_backend table_around(const mdg_backend *inner) {
  return (mdg_backend){.size = sizeof(mdg_backend),
                       .version = MDG_BACKEND_VERSION,
                       .name = inner->name,
                       .precisions = inner->precisions,
                       .uses_gpu = inner->uses_gpu,
                       .destroy = destroy,
                       .set_state = set_state,
                       .get_state = get_state,
                       .set_owned = inner->set_owned ? set_owned : NULL,
                       .update_list = update_list,
                       .forces = forces,
                       .leapfrog = inner->leapfrog ? leapfrog : NULL,
                       .run = inner->run ? run : NULL,
                       .observe = inner->observe ? observe : NULL,
                       .visit_pairs = inner->visit_pairs ? visit_pairs : NULL,
                       .get_counters = inner->get_counters ? get_counters : NULL,
                       .list_kernels = inner->list_kernels ? list_kernels : NULL,
                       .time_kernels = inner->time_kernels ? time_kernels : NULL,
                       .get_timed_forces = inner->get_timed_forces ? get_timed_forces : NULL};
}

static mdg_status wrap(mdg_instance *instance, mdg_error *error) {
  if (instance->system->nonbonded)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "neighbor=cpu makes lists of atoms, and a molecular case has none");
  MDG_SCOPED_ARENA(arena);
  keeper *k;
  MDG_NEW(&arena, k, 1, error);
  *k = (keeper){.table = table_around(instance->backend), .inner = *instance, .now = *instance->system};
  MDG_NEW(&arena, k->state.position, k->now.atom_count, error);
  k->now.state = &k->state;
  k->arena = arena;
  arena = (mdg_arena){0};
  *instance = (mdg_instance){&k->table, instance->system, k};
  return MDG_OK;
}

mdg_status mdg_host_list_wrap(mdg_instance *instance, mdg_error *error) {
  const mdg_status status = wrap(instance, error);
  if (status != MDG_OK) mdg_instance_close(instance);
  return status;
}
