/* The GPU back end at its limits: lists of more than 2^32 entries, and more than fits. Needs a GPU of 80 GB. */
#include <inttypes.h>

#include "harness/engines/catalog.h"
#include "harness/gates/evaluate.h"
#include "harness/gates/gates.h"
#include "harness/model/model.h"
#include "tests/support/backend.h"
#include "tests/support/check.h"

enum { STEPS = 4, WANTED = MDG_WANT_FORCE | MDG_WANT_TORQUE };

static mdg_case input;

static int release(void **state) {
  mdg_case_free(&input);
  input = (mdg_case){0};
  return test_clear_arena(state);
}

static mdg_system warm_cell(mdg_case_request request) {
  mdg_system cell;
  assert_ok(mdg_case_load(&request, NULL, &input, &test_error));
  assert_ok(mdg_warm_up(&test_arena, &input, &test_target, 1, NULL, &cell, &test_error));
  return cell;
}

static mdg_system copies_of(const mdg_system *cell, int64_t edge) {
  mdg_system whole;
  assert_ok(mdg_system_replicate(&test_arena, cell, (const int64_t[]){edge, edge, edge}, &whole, &test_error));
  return whole;
}

/* The largest of the copies' RMS errors, over the RMS value. */
static double worst_copy(const mdg_vec3 *got, int64_t count, const mdg_vec3 *expected, int64_t cell_count) {
  double worst = 0;
  for (const mdg_vec3 *copy = got; copy < got + count; copy += cell_count) {
    double errors = 0, values = 0;
    for (int64_t i = 0; i < cell_count; i++) {
      const mdg_vec3 off = mdg_sub(copy[i], expected[i]);
      errors += mdg_dot(off, off);
      values += mdg_dot(expected[i], expected[i]);
    }
    worst = fmax(worst, mdg_excess(sqrt(errors), sqrt(values)));
  }
  return worst;
}

static double potential_after_steps(const mdg_instance *instance) {
  mdg_sample sample;
  assert_ok(MDG_CALL(instance, run, &test_error, STEPS));
  assert_ok(MDG_CALL(instance, observe, &test_error, &sample));
  return mdg_potential_energy(sample.energy) / (double)instance->system->atom_count;
}

/* Every copy must have the forces that the reference gives the one cell, and the whole must step as the cell does. */
static void expect_copies_agree(const mdg_system *cell, const mdg_system *whole) {
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE}};
  MDG_SCOPED_INSTANCE(small);
  MDG_SCOPED_INSTANCE(large);
  mdg_outputs expected, got;
  mdg_counters counters;
  assert_ok(mdg_outputs_new(&test_arena, cell->atom_count, WANTED, &expected, &test_error));
  assert_ok(mdg_outputs_new(&test_arena, whole->atom_count, WANTED, &got, &test_error));
  assert_ok(mdg_instance_start(&reference, cell, &small, &test_error));
  assert_ok(mdg_instance_start(&test_target, whole, &large, &test_error));
  assert_ok(mdg_evaluate(&small, &expected, &test_error));
  assert_ok(mdg_evaluate(&large, &got, &test_error));
  assert_ok(MDG_CALL(&large, get_counters, &test_error, &counters));

  double worst = worst_copy(got.force, whole->atom_count, expected.force, cell->atom_count);
  if (cell->state->orientation)
    worst = fmax(worst, worst_copy(got.torque, whole->atom_count, expected.torque, cell->atom_count));
  const double energy = potential_after_steps(&small), energy_error = potential_after_steps(&large) / energy - 1;
  print_message("%s: %" PRId64 " atoms, %" PRId64 " entries, %.1f GB; worst copy %.2g, energy %.2g\n", input.name,
                whole->atom_count, counters.list_entries, 1e-9 * (double)counters.device_bytes, worst, energy_error);
  assert_that(counters.list_entries > UINT32_MAX);
  assert_close(worst, 0, mdg_rms_share(MDG_MIXED));
  assert_close(energy_error, 0, mdg_rms_share(MDG_MIXED));
}

/* A wide skin makes the lists long, so that the host needs only millions of atoms. */
static void interleaved_lists_past_32_bits(void **state) {
  (void)state;
  const mdg_system cell = warm_cell((mdg_case_request){.name = "silicon", .atoms = 4096});
  mdg_system whole = copies_of(&cell, 10);
  whole.skin = 14;
  expect_copies_agree(&cell, &whole);
}

static void rows_past_32_bits(void **state) {
  (void)state;
  const mdg_system cell = warm_cell((mdg_case_request){.name = "biaxial", .atoms = 4096});
  mdg_system whole = copies_of(&cell, 10);
  whole.skin = 5.7;
  expect_copies_agree(&cell, &whole);
}

/* Only pairs near the cut-off are on a pruned list, so here the cut-off is long. */
static void cluster_lists_past_32_bits(void **state) {
  (void)state;
  const mdg_setting lines[] = {{"rcoulomb", "2.5"}, {"rvdw", "2.5"}, {"tcoupl", "no"}};
  const mdg_system cell =
      warm_cell((mdg_case_request){.name = "water-rf", .atoms = 17496, .overrides = lines, .override_count = 3});
  const mdg_system whole = copies_of(&cell, 8);
  expect_copies_agree(&cell, &whole);
}

static void more_molecules_than_slots_are_refused(void **state) {
  (void)state;
  const mdg_system cell = warm_cell((mdg_case_request){.name = "argon", .atoms = 256});
  const mdg_system whole = copies_of(&cell, 41);
  MDG_SCOPED_INSTANCE(instance);
  assert_fails(mdg_instance_open(&test_target, &whole, &instance, &test_error), MDG_ERROR_NOT_PROVIDED, "16 million");
}

/* The lists would take half a terabyte. */
static void the_device_works_after_running_out_of_memory(void **state) {
  (void)state;
  const mdg_system cell = warm_cell((mdg_case_request){.name = "silicon", .atoms = 4096});
  mdg_system whole = copies_of(&cell, 8);
  whole.skin = 65;
  mdg_outputs before, after;
  assert_ok(mdg_evaluate_once(&test_arena, &test_target, &cell, WANTED, &before, &test_error));
  assert_fails(mdg_evaluate_once(&test_arena, &test_target, &whole, WANTED, &after, &test_error), MDG_ERROR_MEMORY,
               "out of device memory");
  assert_ok(mdg_evaluate_once(&test_arena, &test_target, &cell, WANTED, &after, &test_error));
  assert_close(worst_copy(after.force, cell.atom_count, before.force, cell.atom_count), 0, 1e-6);
}

int main(void) {
  test_target = (mdg_target){mdg_gpu_backend(), {.precision = MDG_MIXED}};
  mdg_device device;
  if (test_target.backend->describe_device(&test_target.options, &device, &test_error) != MDG_OK ||
      device.memory_bytes < 80000000000) {
    print_message("there is no GPU with 80 GB\n");
    return TEST_SKIPPED;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test_teardown(interleaved_lists_past_32_bits, release),
                                     cmocka_unit_test_teardown(rows_past_32_bits, release),
                                     cmocka_unit_test_teardown(cluster_lists_past_32_bits, release),
                                     cmocka_unit_test_teardown(more_molecules_than_slots_are_refused, release),
                                     cmocka_unit_test_teardown(the_device_works_after_running_out_of_memory, release)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
