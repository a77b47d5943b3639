/* A back-end table made of two: the GPU's owns the first atoms and integrates all, while the CPU's works out the
 * forces that the other atoms own. docs/split.md describes it. */
#ifndef MDG_HARNESS_BACKENDS_SPLIT_H
#define MDG_HARNESS_BACKENDS_SPLIT_H

#include "harness/backends/adapter.h"

/* Its table has the name, the precisions and the variants of the GPU's. */
typedef struct {
  mdg_adapter adapter;
  const mdg_backend *gpu, *cpu;
  bool automatic;
  double fraction; /* of the atoms, on the GPU */
  char arguments[128], name_part[48];
} mdg_split;

/* `value` is "auto" or a number from 0 to 1. `split` must not be moved. */
mdg_status mdg_split_make(const mdg_backend *gpu, const mdg_backend *cpu, const char *value, mdg_split *split,
                          mdg_error *error);

#endif
