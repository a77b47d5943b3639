#include "tests/support/evaluation.h"

#include <string.h>

#include "tests/support/check.h"

void *test_allocate(mdg_arena *arena, int64_t count, size_t item_size) {
  void *block = mdg_arena_resize(arena, NULL, count, item_size, &test_error);
  assert_that(block);
  return block;
}

static void *poisoned(mdg_arena *arena, int64_t count, size_t item_size) {
  return memset(test_allocate(arena, count, item_size), 0xff, (size_t)count * item_size);
}

mdg_outputs test_evaluate(mdg_arena *arena, const mdg_instance *instance) {
  const int64_t count = instance->system->atom_count;
  const mdg_outputs outputs = {.force = poisoned(arena, count, sizeof(mdg_vec3)),
                               .energy = poisoned(arena, MDG_TERM_CAPACITY, sizeof(double)),
                               .virial = poisoned(arena, 1, sizeof(mdg_mat3)),
                               .atom_energy = poisoned(arena, count, sizeof(double)),
                               .atom_virial = poisoned(arena, count, sizeof(mdg_mat3))};
  assert_ok(MDG_CALL(instance, forces, &test_error, &outputs));
  return outputs;
}

mdg_outputs test_evaluate_reference(mdg_arena *arena, const mdg_system *system, int threads) {
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = threads}};
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(mdg_instance_open(&reference, system, &instance, &test_error));
  return test_evaluate(arena, &instance);
}
