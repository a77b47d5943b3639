/* A back-end table made of two: the GPU's owns the first atoms and integrates all, while the CPU's works out the
 * forces that the other atoms own. docs/split.md describes it. */
#ifndef MDG_HARNESS_BACKENDS_SPLIT_H
#define MDG_HARNESS_BACKENDS_SPLIT_H

#include <jansson.h>

#include "harness/backends/instance.h"

/* `table` is the back end to put in a target. It has the name, the precisions and the variants of the GPU's. */
typedef struct {
  mdg_backend table;
  const mdg_backend *gpu, *cpu;
  bool automatic;
  double fraction; /* of the atoms, on the GPU */
  char value[32];  /* "auto", or the fraction in its shortest spelling */
} mdg_split;

/* `value` is "auto" or a number from 0 to 1. */
mdg_status mdg_split_make(const mdg_backend *gpu, const mdg_backend *cpu, const char *value, mdg_split *split,
                          mdg_error *error);

/* NULL for any other table. */
const mdg_split *mdg_split_of(const mdg_backend *backend);

/* The table's `create`, which needs to know the two tables. mdg_instance_open calls it. */
mdg_status mdg_split_create(const mdg_split *split, const mdg_system *system, const mdg_options *options, void **handle,
                            mdg_error *error);

/* Adds to a row's counters the present split, and the mean seconds a step of each side and of the copies. Adds nothing
 * for an instance that is not split. False if memory ran out. */
bool mdg_split_add_counters(const mdg_instance *instance, json_t *counters);

#endif
