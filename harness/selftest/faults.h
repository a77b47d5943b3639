/* The seeded faults. Adding one takes a hook and a line in the table of its kind. */
#ifndef MDG_HARNESS_SELFTEST_FAULTS_H
#define MDG_HARNESS_SELFTEST_FAULTS_H

#include "harness/selftest/faulty.h"

/* Counts through all the tables; NULL past the last. */
const mdg_fault *mdg_fault_at(int64_t index);

/* Multiplies `count` vectors, unless they are NULL. */
void mdg_scale_vectors(mdg_vec3 *vectors, int64_t count, double factor);

#endif
