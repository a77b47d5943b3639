/* How much memory is left. Linux grants more than it has and kills the process on first use, so malloc cannot tell. */
#ifndef MDG_CORE_MEMORY_H
#define MDG_CORE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* The bytes that the machine can still give, or that a control group allows, as under Slurm or in a container, if that
 * is less. Infinite where unknown. `root` goes before /proc and /sys, and is empty but in tests. */
double mdg_memory_available(const char *root);

/* Counts `bytes` more as held by this process's arenas, unless they would not fit. For any thread. */
bool mdg_memory_claim(int64_t bytes);
void mdg_memory_return(int64_t bytes);

#endif
