/* Everything that `forces` gives, in new arrays that start as NaN. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_EVALUATION_H
#define MDG_TESTS_SUPPORT_EVALUATION_H

#include "harness/backends/instance.h"
#include "mdgauge/arena.h"

mdg_outputs test_evaluate(mdg_arena *arena, const mdg_instance *instance);

/* By a reference that is opened for the purpose. */
mdg_outputs test_evaluate_reference(mdg_arena *arena, const mdg_system *system, int threads);

/* Zeroed. */
void *test_allocate(mdg_arena *arena, int64_t count, size_t item_size);

#endif
