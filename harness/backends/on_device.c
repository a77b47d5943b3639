/* A plug-in that stays on the device. The GPU back end omits the plug-in's terms and calls its `launch` in their place,
 * so nearly every entry is inherited. A second instance has only those terms, to time the built-in kernels for them. */
#include <string.h>

#include "gpu/plugin.h"
#include "harness/backends/plugin.h"
#include "harness/model/model.h"

typedef struct {
  mdg_wrapper rest;
  mdg_system other_terms, own_terms;
  mdg_instance own;
  mdg_target gpu;
  mdg_instance built_in;    /* opened when it is first timed */
  mdg_system built_in_case; /* `own_terms`, with a state that follows the steps */
  bool takes_list;
  char stage[MDG_ROW_NAME_SIZE];
  uint64_t pruning; /* the bit of that kernel of `rest`, where it counts under the plug-in's stage */
} on_device;

static void destroy(void *handle) {
  on_device *d = handle;
  mdg_instance_close(&d->built_in);
  /* This waits for the plug-in's kernels, which may still use its memory. */
  mdg_instance_close(&d->rest.inner);
  mdg_instance_close(&d->own);
  mdg_wrapper_destroy(handle);
}

static mdg_status open_on_device(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                                 mdg_error *error) {
  const mdg_loaded_plugin *plugin = target->adapter->state;
  if (!mdg_target_does(target, system, MDG_STAGE_FORCES))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "plug-in %s provides no term that this case has", plugin->own.name);
  MDG_TRY(mdg_plugin_knows_terms(plugin, system, error));
  MDG_TRY(mdg_wrapper_new(target->backend, system, sizeof(on_device), instance, error));
  on_device *d = instance->handle;
  d->own_terms = mdg_isolate_terms(target, system);
  d->other_terms = *system;
  d->other_terms.omitted_terms |= ~d->own_terms.omitted_terms;
  d->takes_list = plugin->entry.list != MDG_OWN_LIST;
  mdg_stage_row_name(target, system, MDG_STAGE_FORCES, d->stage);
  d->gpu = (mdg_target){.backend = target->adapter->rest,
                        .options = {.precision = target->options.precision, .device = target->options.device}};
  /* This comes first: it finds out whether there is a GPU, and makes that the thread's device. */
  MDG_TRY(mdg_instance_open(&d->gpu, &d->other_terms, &d->rest.inner, error));
  void *own = NULL;
  MDG_TRY(plugin->own.create(&d->own_terms, &target->options, &own, error));
  d->own = (mdg_instance){&plugin->own, &d->own_terms, own};
  return mdg_gpu_attach_plugin(d->rest.inner.handle, &plugin->entry, own, error);
}

enum { LAUNCH, BUILT_IN, PRUNE };

/* The stage is compared with the built-in one of its name, so it too holds the pruning of the list that it reads. The
 * built-in kernels are no part of any stage. */
static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  on_device *d = handle;
  mdg_kernel others[MDG_MAX_KERNELS];
  int32_t other_count = 0;
  MDG_TRY(MDG_CALL(&d->rest.inner, list_kernels, error, others, &other_count));
  for (int32_t n = 0; n < other_count && d->takes_list; n++) {
    if (!others[n].per_prune || strcmp(others[n].stage, d->stage) != 0) continue;
    kernels[PRUNE] = others[n];
    kernels[PRUNE].bytes = kernels[PRUNE].flops = 0; /* or they would pass for the work of the stage and the step */
    d->pruning = UINT64_C(1) << n;
  }
  kernels[LAUNCH] = (mdg_kernel){.name = "launch"};
  memcpy(kernels[LAUNCH].stage, d->stage, sizeof d->stage);
  kernels[BUILT_IN] = (mdg_kernel){.name = "built_in"};
  *count = d->pruning ? PRUNE + 1 : PRUNE;
  return MDG_OK;
}

static mdg_status time_built_in(on_device *d, int32_t repeats, double *seconds, mdg_error *error) {
  mdg_system *now = &d->built_in_case;
  if (!d->built_in.handle) {
    MDG_TRY(mdg_system_copy(&d->rest.arena, &d->own_terms, now, error));
    MDG_TRY(mdg_instance_open(&d->gpu, now, &d->built_in, error));
  }
  mdg_box box;
  MDG_TRY(MDG_CALL(&d->rest.inner, get_state, error, &box, now->state));
  MDG_TRY(MDG_CALL(&d->built_in, set_state, error, &box, now->state));
  return mdg_gpu_time_forces(d->built_in.handle, repeats, seconds, error);
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  on_device *d = handle;
  double own = 0, built_in = 0, pruning = 0;
  if (chosen & 1U << LAUNCH) MDG_TRY(mdg_gpu_time_forces(d->rest.inner.handle, repeats, &own, error));
  if (chosen & 1U << BUILT_IN) MDG_TRY(time_built_in(d, repeats, &built_in, error));
  if (chosen & 1U << PRUNE) MDG_TRY(MDG_CALL(&d->rest.inner, time_kernels, error, d->pruning, repeats, &pruning));
  *seconds = own + built_in + pruning;
  return MDG_OK;
}

static mdg_status get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  return mdg_gpu_get_timed_forces(((on_device *)handle)->rest.inner.handle, force, torque, error);
}

void mdg_keep_on_device(mdg_loaded_plugin *plugin) {
  const mdg_backend *gpu = mdg_gpu_backend();
  mdg_adapter *adapter = &plugin->adapter;
  mdg_backend *table = &adapter->table;
  mdg_wrapper_inherit(table, gpu);
  table->uses_gpu = true;
  table->describe_device = gpu->describe_device;
  table->measure_ceilings = gpu->measure_ceilings;
  table->destroy = destroy;
  table->set_owned = NULL;
  table->visit_pairs = NULL; /* that list is not the plug-in's work */
  table->list_kernels = list_kernels;
  table->time_kernels = time_kernels;
  table->get_timed_forces = get_timed_forces;
  adapter->open = open_on_device;
  adapter->name_part = "rest=gpu";
  adapter->rest = gpu;
  adapter->stages = 1U << MDG_STAGE_FORCES;
  adapter->terms = plugin->entry.terms;
  adapter->list_maker = plugin->entry.list == MDG_OWN_LIST ? NULL : gpu->name;
  adapter->has_trusted_clock = true;
}
