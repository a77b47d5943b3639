/* The positions come to the host before every evaluation, and the list is made anew once an atom has moved half the
 * skin. The entries that need a list first see to that; then all go to the inner back end. */

#include <string.h>

#include "core/clock.h"
#include "harness/backends/adapter.h"
#include "harness/backends/feed.h"

typedef struct {
  mdg_wrapper base;
  mdg_backend table;
  mdg_arena list_arena;
  mdg_state state;
  mdg_system now; /* the inner instance's system, in `state` and in the present box */
  mdg_neighbors found;
  mdg_list list;
  bool is_current;        /* the list is for positions that have changed since only by steps */
  uint64_t search_kernel; /* the bit of the inner kernel that the host's search stands in for */
  int64_t builds, peak_list_bytes;
} host_list;

bool mdg_wants_host_list(const mdg_options *options) {
  return strcmp(mdg_chosen_value(options, "neighbor"), "cpu") == 0;
}

/* The list's images count from the search's wrapped positions, so the back end gets those too. */
static mdg_status build(host_list *host, mdg_error *error) {
  /* The margin covers a back end that rounds positions and distances to FP32. */
  const double radius = (host->now.cutoff + host->now.skin) * (1 + 1e-5);
  MDG_SCOPED_ARENA(fresh);
  mdg_neighbors found;
  MDG_TRY(mdg_neighbors_find(&fresh, &host->now, NULL, host->now.atom_count, radius, &found, error));
  host->peak_list_bytes = (int64_t)fmax((double)host->peak_list_bytes, (double)(host->list_arena.bytes + fresh.bytes));
  const mdg_arena old = host->list_arena;
  host->list_arena = fresh;
  fresh = old;
  host->found = found;
  host->list = (mdg_list){found.first, found.neighbor};
  MDG_TRY(MDG_CALL(&host->base.inner, set_list, error, &host->list));
  MDG_TRY(MDG_CALL(&host->base.inner, set_state, error, NULL, &(mdg_state){.position = found.position}));
  host->is_current = true;
  return MDG_STAGE(&host->base.inner, update_list, error);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  host_list *host = handle;
  MDG_TRY(MDG_CALL(&host->base.inner, get_state, error, &host->now.box, &host->state));
  if (host->is_current && mdg_list_holds(&host->now, &host->found, NULL))
    return MDG_STAGE(&host->base.inner, update_list, error);
  host->builds++;
  return build(host, error);
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  host_list *host = handle;
  if (state->position) host->is_current = false;
  return MDG_CALL(&host->base.inner, set_state, error, box, state);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(update_list(handle, error));
  return MDG_CALL(&((host_list *)handle)->base.inner, forces, error, outputs);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  for (int64_t step = 0; step < steps; step++) {
    MDG_TRY(update_list(handle, error));
    MDG_TRY(MDG_CALL(&((host_list *)handle)->base.inner, run, error, 1));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  MDG_TRY(update_list(handle, error));
  return MDG_CALL(&((host_list *)handle)->base.inner, observe, error, sample);
}

static mdg_status get_level_velocities(void *handle, mdg_vec3 *velocity, mdg_error *error) {
  MDG_TRY(update_list(handle, error));
  return MDG_CALL(&((host_list *)handle)->base.inner, get_level_velocities, error, velocity);
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  const host_list *host = handle;
  MDG_TRY(MDG_CALL(&host->base.inner, get_counters, error, counters));
  counters->list_builds = host->builds;
  counters->host_bytes += host->base.arena.bytes + host->list_arena.bytes;
  counters->peak_host_bytes += host->base.arena.bytes + host->peak_list_bytes;
  return MDG_OK;
}

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  host_list *host = handle;
  MDG_TRY(update_list(host, error));
  MDG_TRY(MDG_CALL(&host->base.inner, list_kernels, error, kernels, count));
  for (int32_t n = 0; n < *count; n++) {
    if (strcmp(kernels[n].name, "search") != 0) continue;
    host->search_kernel = UINT64_C(1) << n;
    kernels[n] = (mdg_kernel){.name = "host_search", .stage = "list", .per_list_build = true};
  }
  return MDG_OK;
}

/* The host's search is timed with the copy of its list. */
static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  host_list *host = handle;
  const uint64_t on_device = chosen & ~host->search_kernel;
  const int64_t builds = host->builds;
  MDG_TRY(update_list(host, error));
  host->builds = builds;
  *seconds = 0;
  if (on_device) MDG_TRY(MDG_CALL(&host->base.inner, time_kernels, error, on_device, repeats, seconds));
  if (on_device == chosen) return MDG_OK;
  const double start = mdg_wall_seconds();
  for (int32_t repeat = 0; repeat < repeats; repeat++) MDG_TRY(build(host, error));
  *seconds += (mdg_wall_seconds() - start) / repeats;
  return MDG_OK;
}

static void destroy(void *handle) {
  host_list *host = handle;
  mdg_instance_close(&host->base.inner); /* which may read its list to the last */
  mdg_arena_clear(&host->list_arena);
  mdg_wrapper_destroy(host);
}

static void fill_table(mdg_backend *table, const mdg_backend *inner) {
  *table = *inner;
  mdg_wrapper_inherit(table, inner);
  table->destroy = destroy;
  table->set_state = set_state;
  table->update_list = update_list;
  table->forces = forces;
  MDG_WHERE_PROVIDED(table, inner, run);
  MDG_WHERE_PROVIDED(table, inner, get_level_velocities);
  MDG_WHERE_PROVIDED(table, inner, observe);
  MDG_WHERE_PROVIDED(table, inner, get_counters);
  MDG_WHERE_PROVIDED(table, inner, list_kernels);
  MDG_WHERE_PROVIDED(table, inner, time_kernels);
}

mdg_status mdg_host_list_wrap(mdg_instance *instance, mdg_error *error) {
  const mdg_instance inner = *instance;
  if (mdg_has_trait(inner.system, MDG_EXCLUSIONS))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "neighbor=cpu makes lists of atoms, and a molecular case has none");
  MDG_TRY(mdg_wrapper_new(NULL, inner.system, sizeof(host_list), instance, error));
  host_list *host = instance->handle;
  host->base.inner = inner;
  fill_table(&host->table, inner.backend);
  instance->backend = &host->table;
  host->now = *inner.system;
  host->now.state = &host->state;
  MDG_NEW(&host->base.arena, host->state.position, host->now.atom_count, error);
  return MDG_OK;
}
