/* The table of a split. While the CPU has no atoms, each entry goes straight to the GPU's. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "harness/backends/split_sides.h"
#include "harness/model/model.h"
#include "harness/model/outputs.h"
#include "harness/model/potential.h"

static void destroy(void *handle) {
  mdg_instance_close(&((mdg_sides *)handle)->cpu);
  mdg_wrapper_destroy(handle);
}

static mdg_status make_arrays(mdg_sides *sides, mdg_error *error) {
  const int64_t count = sides->system->atom_count;
  MDG_NEW(&sides->gpu.arena, sides->position, count, error);
  MDG_TRY(mdg_state_new(&sides->gpu.arena, sides->system, true, &sides->fetched, error));
  return mdg_outputs_new(&sides->gpu.arena, count, mdg_forces_and_torques(sides->system), &sides->cpu_part, error);
}

static mdg_status open_split(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                             mdg_error *error) {
  if (mdg_has_trait(system, MDG_EXCLUSIONS))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "--gpu-split cannot share a molecular case between two back ends");
  const mdg_split *split = target->adapter->state;
  MDG_TRY(mdg_wrapper_new(target->backend, system, sizeof(mdg_sides), instance, error));
  mdg_sides *sides = instance->handle;
  sides->system = system;
  sides->box = system->box;
  sides->end = system->atom_count;
  sides->balance.automatic = split->automatic;

  /* By default one core is left to the thread that waits for the GPU. */
  const mdg_options *options = &target->options;
  const int32_t threads = options->threads ? options->threads : (int32_t)fmax(omp_get_max_threads() - 1, 1);
  const mdg_target gpu = {split->gpu, *options}, cpu = {split->cpu, {.precision = MDG_DOUBLE, .threads = threads}};
  MDG_TRY(mdg_instance_open(&gpu, system, &sides->gpu.inner, error));
  MDG_TRY(mdg_instance_open(&cpu, system, &sides->cpu, error));
  MDG_TRY(make_arrays(sides, error));
  return mdg_sides_divide(sides, split->fraction, error);
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_TRY(MDG_CALL(&sides->gpu.inner, set_state, error, box, state));
  if (box) sides->box = *box;

  return MDG_CALL(&sides->cpu, set_state, error, box, state);
}

static mdg_status set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  mdg_sides *sides = handle;
  if (first < 0 || count < 0 || count > sides->system->atom_count - first)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the owned range lies outside the system");
  sides->first = first;
  sides->end = first + count;
  return mdg_sides_divide(sides, sides->fraction, error);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_TRY(mdg_sides_calibrate(sides, error));
  MDG_TRY(MDG_STAGE(&sides->gpu.inner, update_list, error));
  if (!mdg_sides_share(sides)) return MDG_OK;
  MDG_TRY(mdg_sides_catch_up(sides, &(mdg_split_times){0}, error));
  return MDG_STAGE(&sides->cpu, update_list, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_TRY(mdg_sides_calibrate(sides, error));
  if (!mdg_sides_share(sides)) return MDG_CALL(&sides->gpu.inner, forces, error, outputs);
  return mdg_sides_evaluate(sides, outputs, &(mdg_split_times){0}, error);
}

/* The CPU's forces reach the velocities outside the GPU's step, where a thermostat would measure them at a wrong time.
 */
static mdg_status require_plain_step(const mdg_sides *sides, mdg_error *error) {
  if (!mdg_is_velocity_verlet(sides->system) || !mdg_sides_share(sides)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "--gpu-split takes no steps under fix nvt");
}

static mdg_status advance(mdg_sides *sides, mdg_split_times *times, mdg_error *error) {
  MDG_TRY(require_plain_step(sides, error));
  if (mdg_sides_share(sides)) MDG_TRY(mdg_sides_kick(sides, sides->system->time_step, times, error));
  sides->cpu_is_behind = true;
  return MDG_STAGE(&sides->gpu.inner, leapfrog, error);
}

static mdg_status leapfrog(void *handle, mdg_error *error) { return advance(handle, &(mdg_split_times){0}, error); }

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_TRY(mdg_sides_calibrate(sides, error));
  for (; steps > 0 && mdg_sides_share(sides); steps--) {
    mdg_split_times step = {0};
    MDG_TRY(mdg_sides_evaluate(sides, &(mdg_outputs){0}, &step, error));
    MDG_TRY(advance(sides, &step, error));
    mdg_split_times_add(&sides->stepped, &step);
    MDG_TRY(mdg_sides_rebalance(sides, &step, error));
    if (!mdg_sides_share(sides)) sides->stepped = (mdg_split_times){0};
  }
  if (steps == 0) return MDG_OK;
  const double begun = mdg_wall_seconds();
  sides->cpu_is_behind = true;
  MDG_TRY(MDG_CALL(&sides->gpu.inner, run, error, steps));
  mdg_split_times_add(&sides->stepped, &(mdg_split_times){.gpu = mdg_wall_seconds() - begun, .count = steps});
  return MDG_OK;
}

static mdg_status get_level_velocities(void *handle, mdg_vec3 *velocity, mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_TRY(require_plain_step(sides, error));
  return MDG_CALL(&sides->gpu.inner, get_level_velocities, error, velocity);
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_TRY(mdg_sides_calibrate(sides, error));
  if (!mdg_sides_share(sides)) return MDG_CALL(&sides->gpu.inner, observe, error, sample);
  MDG_TRY(require_plain_step(sides, error));
  return mdg_sides_observe(sides, sample, error);
}

/* Each atom's list is that of the side that owns it. */
static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  mdg_sides *sides = handle;
  MDG_SCOPED_ARENA(scratch);
  int64_t *sorted, on_gpu = 0, on_cpu = 0;
  MDG_NEW(&scratch, sorted, count, error);
  for (int64_t n = 0; n < count; n++)
    sorted[atoms[n] >= sides->border && atoms[n] < sides->end ? count - ++on_cpu : on_gpu++] = atoms[n];
  if (on_gpu) MDG_TRY(MDG_CALL(&sides->gpu.inner, visit_pairs, error, sorted, on_gpu, visit, context));
  if (!on_cpu) return MDG_OK;
  MDG_TRY(mdg_sides_catch_up(sides, &(mdg_split_times){0}, error));
  return MDG_CALL(&sides->cpu, visit_pairs, error, sorted + on_gpu, on_cpu, visit, context);
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  const mdg_sides *sides = handle;
  mdg_counters cpu;
  MDG_TRY(MDG_CALL(&sides->gpu.inner, get_counters, error, counters));
  MDG_TRY(MDG_CALL(&sides->cpu, get_counters, error, &cpu));
  if (mdg_sides_share(sides)) counters->list_entries += cpu.list_entries;
  counters->host_bytes += cpu.host_bytes + sides->gpu.arena.bytes;
  counters->peak_host_bytes += cpu.peak_host_bytes + sides->gpu.arena.peak_bytes;
  return MDG_OK;
}

/* A kernel that does a part of a stage's work must not be recorded as the stage. */
static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  mdg_sides *sides = handle;
  *count = 0;
  MDG_TRY(mdg_sides_calibrate(sides, error));
  return mdg_sides_share(sides) ? MDG_OK : MDG_CALL(&sides->gpu.inner, list_kernels, error, kernels, count);
}

/* The present split, and the mean seconds per step of each side and of the copies. */
static bool add_counters(const mdg_instance *instance, json_t *counters) {
  const mdg_sides *sides = instance->handle;
  const mdg_split_times *sum = &sides->stepped;
  const double steps = fmax((double)sum->count, 1);
  json_auto_t *members = json_pack("{sf sf sf sf}", "gpu_split", sides->fraction, "gpu_seconds", sum->gpu / steps,
                                   "cpu_seconds", sum->cpu / steps, "copy_seconds", sum->copies / steps);
  return json_object_update(counters, members) == 0;
}

static mdg_status read_value(const char *value, mdg_split *split, mdg_error *error) {
  split->automatic = strcmp(value, "auto") == 0;
  char *end = NULL;
  split->fraction = split->automatic ? 1 : strtod(value, &end);
  if (end && (end == value || *end || !(split->fraction >= 0 && split->fraction <= 1)))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--gpu-split: '%s' is neither a number from 0 to 1 nor auto", value);
  char shortest[32];
  (void)snprintf(shortest, sizeof shortest, split->automatic ? "auto" : "%.15g", fabs(split->fraction));
  (void)snprintf(split->arguments, sizeof split->arguments, "%s --gpu-split %s", split->gpu->name, shortest);
  (void)snprintf(split->name_part, sizeof split->name_part, "gpu-split=%s", shortest);
  return MDG_OK;
}

static void fill_table(mdg_backend *table, const mdg_backend *gpu) {
  mdg_wrapper_inherit(table, gpu);
  table->destroy = destroy;
  table->set_state = set_state;
  table->set_owned = set_owned;
  table->update_list = update_list;
  table->forces = forces;
  table->leapfrog = leapfrog;
  table->run = run;
  table->observe = observe;
  MDG_WHERE_PROVIDED(table, gpu, get_level_velocities);
  MDG_WHERE_PROVIDED(table, gpu, visit_pairs);
  MDG_WHERE_PROVIDED(table, gpu, get_counters);
  MDG_WHERE_PROVIDED(table, gpu, list_kernels);
}

mdg_status mdg_split_make(const mdg_backend *gpu, const mdg_backend *cpu, const char *value, mdg_split *split,
                          mdg_error *error) {
  *split = (mdg_split){.gpu = gpu, .cpu = cpu};
  split->adapter = (mdg_adapter){.table = *gpu,
                                 .state = split,
                                 .open = open_split,
                                 .arguments = split->arguments,
                                 .name_part = split->name_part,
                                 .add_counters = add_counters};
  fill_table(&split->adapter.table, gpu);
  return read_value(value, split, error);
}
