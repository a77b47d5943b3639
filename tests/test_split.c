/* The split's table, with the reference standing in for both sides. */
#include <stdatomic.h>

#include "core/clock.h"
#include "harness/backends/split.h"
#include "harness/records/record.h"
#include "tests/support/check.h"
#include "tests/support/ellipsoids.h"
#include "tests/support/likeness.h"
#include "tests/support/systems.h"

static mdg_target target_of(const mdg_backend *backend) {
  return (mdg_target){backend, {.precision = MDG_DOUBLE, .threads = 1}};
}

static mdg_target split_target(const mdg_split *split) {
  return mdg_adapter_target(&split->adapter, target_of(NULL).options);
}

/* Stand-ins that sleep, for so long that a busy machine does not change the balance. */
enum { GPU, CPU };
static struct {
  double launch_seconds, whole_seconds; /* of any evaluation, and of all the atoms */
  int64_t owned;
} pace[2];
static double copy_seconds;
static void *cpu_handle;
static atomic_int sleepers, overlaps;
enum { PACED_ATOMS = 64 };

static void sleep_for(double seconds) {
  if (atomic_fetch_add(&sleepers, 1) > 0) overlaps++;
  mdg_sleep(seconds);
  sleepers--;
}

static mdg_status paced_forces(int side, void *handle, const mdg_outputs *outputs, mdg_error *error) {
  sleep_for(pace[side].launch_seconds + pace[side].whole_seconds * (double)pace[side].owned / PACED_ATOMS);
  return mdg_ref_backend()->forces(handle, outputs, error);
}
static mdg_status gpu_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  return paced_forces(GPU, handle, outputs, error);
}
static mdg_status cpu_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  return paced_forces(CPU, handle, outputs, error);
}
static mdg_status gpu_set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  pace[GPU].owned = count;
  return mdg_ref_backend()->set_owned(handle, first, count, error);
}
static mdg_status cpu_set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  pace[CPU].owned = count;
  cpu_handle = handle;
  return mdg_ref_backend()->set_owned(handle, first, count, error);
}
static mdg_status gpu_get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  if (copy_seconds > 0) sleep_for(copy_seconds);
  return mdg_ref_backend()->get_state(handle, box, state, error);
}

typedef struct {
  mdg_backend gpu, cpu;
  mdg_split split;
  mdg_system system;
  mdg_instance instance;
} paced_run;

static void open_paced(paced_run *run, const char *value, double gpu_seconds, double cpu_seconds) {
  run->gpu = run->cpu = *mdg_ref_backend();
  run->gpu.forces = gpu_forces, run->gpu.set_owned = gpu_set_owned, run->gpu.get_state = gpu_get_state;
  run->cpu.forces = cpu_forces, run->cpu.set_owned = cpu_set_owned;
  pace[GPU].whole_seconds = gpu_seconds, pace[CPU].whole_seconds = cpu_seconds;
  pace[GPU].launch_seconds = pace[CPU].launch_seconds = copy_seconds = 0;
  overlaps = 0;
  run->system = test_make_crystal(&test_arena, (test_crystal){.cells = {2, 2, 2}});
  assert_ok(mdg_split_make(&run->gpu, &run->cpu, value, &run->split, &test_error));
  const mdg_target target = split_target(&run->split);
  assert_ok(mdg_instance_open(&target, &run->system, &run->instance, &test_error));
}

static double counter_after(const paced_run *run, int64_t steps, const char *key) {
  json_auto_t *counters = json_object();
  assert_ok(MDG_CALL(&run->instance, run, &test_error, steps));
  assert_that(run->split.adapter.add_counters(&run->instance, counters) &&
              json_is_real(json_object_get(counters, key)));
  return json_real_value(json_object_get(counters, key));
}

static void test_any_split_gives_the_answers_of_one_back_end(void **unused) {
  (void)unused;
  const mdg_system systems[] = {
      test_make_crystal(&test_arena,
                        (test_crystal){.cells = {2, 2, 3}, .elements = 2, .idle_type = true, .triclinic = true}),
      test_make_ellipsoids(&test_arena,
                           (test_ellipsoids){.cells = {3, 4, 5}, .types = 4, .bonds = true, .frozen = true}),
      test_make_ellipsoids(&test_arena, (test_ellipsoids){.cells = {6, 5, 1}, .types = 2, .planar = true})};
  const char *const values[] = {"0", "0.5", "0.83", "1", "auto"};
  const mdg_target reference = target_of(mdg_ref_backend());
  for (size_t v = 0; v < sizeof values / sizeof *values; v++) {
    mdg_split split;
    assert_ok(mdg_split_make(mdg_ref_backend(), mdg_ref_backend(), values[v], &split, &test_error));
    const mdg_target target = split_target(&split);
    for (size_t s = 0; s < sizeof systems / sizeof *systems; s++)
      test_assert_alike(&target, &reference, &systems[s], 20);
  }
}

static void test_the_sides_work_at_once_and_are_timed_apart(void **unused) {
  (void)unused;
  paced_run run;
  open_paced(&run, "0.75", 0.02, 0.2);
  copy_seconds = 0.002;
  assert_close(counter_after(&run, 3, "gpu_split"), 0.75, 0);
  assert_that(pace[GPU].owned == 48 && pace[CPU].owned == 16 && overlaps > 0);
  assert_that(counter_after(&run, 0, "gpu_seconds") >= 0.015 && counter_after(&run, 0, "cpu_seconds") >= 0.05);
  assert_that(counter_after(&run, 0, "copy_seconds") >= 0.002);
  mdg_instance_close(&run.instance);
}

static void test_the_cpu_keeps_its_list_for_atoms_outside_the_box(void **unused) {
  (void)unused;
  paced_run run;
  open_paced(&run, "0.5", 0, 0);
  mdg_vec3 *position = run.system.state->position;
  position[5] = mdg_add(position[5], run.system.box.edges.row[1]);
  assert_ok(MDG_CALL(&run.instance, set_state, &test_error, NULL, run.system.state));
  assert_ok(MDG_CALL(&run.instance, run, &test_error, 4));
  mdg_counters counters;
  assert_ok(run.cpu.get_counters(cpu_handle, &counters, &test_error));
  assert_int_equal(counters.list_builds, 1);
  mdg_instance_close(&run.instance);
}

/* 40 + 80 f = 160 (1 - f) at a half; without the launch it would be two thirds. */
static void test_auto_evens_the_sides_out_allowing_for_the_launch(void **unused) {
  (void)unused;
  paced_run run;
  open_paced(&run, "auto", 0.04, 0.16);
  assert_close(counter_after(&run, 0, "gpu_split"), 0.8, 0.05);
  mdg_instance_close(&run.instance);
  open_paced(&run, "auto", 0.08, 0.16);
  pace[GPU].launch_seconds = 0.04;
  assert_close(counter_after(&run, 0, "gpu_split"), 0.5, 0.06);
  mdg_instance_close(&run.instance);
}

static void test_auto_leaves_the_gpu_alone_where_that_is_fastest(void **unused) {
  (void)unused;
  paced_run run;
  open_paced(&run, "auto", 0.01, 0.01);
  copy_seconds = 0.01;
  assert_close(counter_after(&run, 2, "gpu_split"), 1, 0);
  assert_that(overlaps == 0 && counter_after(&run, 0, "cpu_seconds") == 0 &&
              counter_after(&run, 0, "copy_seconds") == 0);
  mdg_instance_close(&run.instance);
  open_paced(&run, "auto", 0.01, 0);
  pace[CPU].launch_seconds = 0.02;
  assert_close(counter_after(&run, 2, "gpu_split"), 1, 0);
  mdg_instance_close(&run.instance);
}

static void test_auto_gives_up_when_the_cpu_slows_down(void **unused) {
  (void)unused;
  paced_run run;
  open_paced(&run, "auto", 0.016, 0.016);
  assert_that(counter_after(&run, 0, "gpu_split") < 0.8);
  pace[CPU].launch_seconds = 0.024;
  assert_close(counter_after(&run, 101, "gpu_split"), 1, 0);
  mdg_instance_close(&run.instance);
}

static void test_the_value_is_checked_and_ends_the_name(void **unused) {
  (void)unused;
  mdg_split split;
  const char *const bad[] = {"", "-0.1", "1.5", "nan", "half", "0.5x", "0,5", "Auto"};
  for (size_t b = 0; b < sizeof bad / sizeof *bad; b++)
    assert_fails(mdg_split_make(mdg_gpu_backend(), mdg_ref_backend(), bad[b], &split, &test_error), MDG_ERROR_INPUT,
                 "neither a number from 0 to 1 nor auto");
  assert_ok(mdg_split_make(mdg_gpu_backend(), mdg_ref_backend(), ".50", &split, &test_error));
  const mdg_setting setting = {"neighbor", "cpu"};
  const mdg_target target = mdg_adapter_target(
      &split.adapter, (mdg_options){.precision = MDG_MIXED, .setting_count = 1, .settings = &setting});
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, "biaxial", 512, "step", &target);
  assert_string_equal(name, "biaxial-512/step/gpu/mixed/neighbor=cpu/gpu-split=0.5");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_any_split_gives_the_answers_of_one_back_end),
      cmocka_unit_test(test_the_sides_work_at_once_and_are_timed_apart),
      cmocka_unit_test(test_the_cpu_keeps_its_list_for_atoms_outside_the_box),
      cmocka_unit_test(test_auto_evens_the_sides_out_allowing_for_the_launch),
      cmocka_unit_test(test_auto_leaves_the_gpu_alone_where_that_is_fastest),
      cmocka_unit_test(test_auto_gives_up_when_the_cpu_slows_down),
      cmocka_unit_test(test_the_value_is_checked_and_ends_the_name),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
