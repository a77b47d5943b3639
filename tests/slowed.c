/* Linked with the program's own objects, this makes mdgauge_slowed: an mdgauge whose `forces` kernels take 3% longer.
 * Its timings go through a table that launches those kernels 34 times for every 33 that it counts. The device really
 * does the work, and its clock is read as ever. test_slow_alarms.py uses it. */
#include <string.h>

#include "harness/timing/timing.h"

enum { COUNTED = 33, LAUNCHED = 34 };

static const mdg_backend *plain;
static uint64_t slowed_kernels;

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  MDG_TRY(plain->list_kernels(handle, kernels, count, error));
  slowed_kernels = 0;
  for (int32_t k = 0; k < *count; k++)
    if (strcmp(kernels[k].stage, "forces") == 0) slowed_kernels |= UINT64_C(1) << k;
  return MDG_OK;
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  if (chosen & ~slowed_kernels) return plain->time_kernels(handle, chosen, repeats, seconds, error);
  const int32_t rounds = repeats < COUNTED ? 1 : (repeats + COUNTED / 2) / COUNTED;
  MDG_TRY(plain->time_kernels(handle, chosen, rounds * LAUNCHED, seconds, error));
  *seconds *= (double)LAUNCHED / COUNTED; /* the whole batch, over the calls that are counted */
  return MDG_OK;
}

/* The linker's --wrap gives these two their meaning. */
mdg_status plain_time_target(const mdg_bench *bench, mdg_error *error) __asm__("__real_mdg_time_target");
mdg_status slowed_time_target(const mdg_bench *bench, mdg_error *error) __asm__("__wrap_mdg_time_target");

mdg_status slowed_time_target(const mdg_bench *bench, mdg_error *error) {
  plain = bench->target->backend;
  mdg_backend table = *plain;
  table.list_kernels = list_kernels;
  table.time_kernels = time_kernels;
  const mdg_target target = {&table, bench->target->options, bench->target->adapter};
  mdg_bench slowed = *bench;
  slowed.target = &target;
  return plain_time_target(&slowed, error);
}
