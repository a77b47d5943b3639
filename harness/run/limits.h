/* The least and the most that each number of a request may be, if it is given. */
#ifndef MDG_HARNESS_RUN_LIMITS_H
#define MDG_HARNESS_RUN_LIMITS_H

#include "harness/gates/gates.h"

/* Whole numbers up to here are exact as doubles, which is how most readers of JSON hold them. */
#define MDG_LARGEST_COUNT 9007199254740991.0

#define MDG_ATOMS_RANGE 1, MDG_MAX_ATOMS
#define MDG_DEVICE_RANGE 0, INT32_MAX
#define MDG_ENERGY_STEPS_RANGE MDG_LEAST_ENERGY_STEPS, MDG_LARGEST_COUNT
#define MDG_JOBS_RANGE 1, 256
#define MDG_PLUGIN_TIMEOUT_RANGE 0.001, 1e7
#define MDG_PROCESSES_RANGE 1, 1000
#define MDG_SEED_RANGE 0, MDG_LARGEST_COUNT
#define MDG_THREADS_RANGE 1, 1024
#define MDG_THRESHOLD_RANGE 0, 10000
#define MDG_TIME_LIMIT_RANGE 0.001, 86400

#endif
