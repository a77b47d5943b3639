#include "tests/support/likeness.h"

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"
#include "tests/support/check.h"

/* To within `tolerance` of the largest of them. */
static void assert_numbers(const double *got, const double *expected, int64_t count, double tolerance) {
  double largest = 0;
  for (int64_t n = 0; n < count; n++) largest = fmax(largest, fabs(expected[n]));
  for (int64_t n = 0; n < count; n++) assert_close(got[n], expected[n], tolerance * largest);
}

#define ASSERT_ARRAYS(got, expected, count, tolerance)              \
  assert_numbers((const double *)(got), (const double *)(expected), \
                 (count) * (int64_t)(sizeof *(got) / _Alignof(double)), tolerance)

static void assert_outputs(const mdg_instance engines[2], double tolerance) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = engines->system->atom_count;
  mdg_outputs all[2], few;
  for (int e = 0; e < 2; e++) {
    assert_ok(mdg_outputs_new(&scratch, count, MDG_WANT_ALL, &all[e], &test_error));
    assert_ok(mdg_evaluate(&engines[e], &all[e], &test_error));
  }
  assert_ok(mdg_outputs_new(&scratch, count, MDG_WANT_ALL, &few, &test_error));
  few = (mdg_outputs){.force = few.force, .torque = few.torque};
  assert_ok(mdg_evaluate(&engines[0], &few, &test_error));
  ASSERT_ARRAYS(all[0].force, all[1].force, count, tolerance);
  ASSERT_ARRAYS(few.force, all[1].force, count, tolerance);
  ASSERT_ARRAYS(all[0].energy, all[1].energy, MDG_TERM_CAPACITY, tolerance);
  ASSERT_ARRAYS(all[0].virial, all[1].virial, 1, tolerance);
  ASSERT_ARRAYS(all[0].atom_energy, all[1].atom_energy, count, tolerance);
  ASSERT_ARRAYS(all[0].atom_virial, all[1].atom_virial, count, tolerance);
  if (!engines->system->state->orientation) return;
  ASSERT_ARRAYS(all[0].torque, all[1].torque, count, tolerance);
  ASSERT_ARRAYS(few.torque, all[1].torque, count, tolerance);
}

static void assert_motion(const mdg_instance engines[2], int64_t steps, double tolerance) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = engines->system;
  mdg_system moved[2];
  mdg_sample samples[2];
  for (int e = 0; e < 2; e++) {
    assert_ok(mdg_system_copy(&scratch, system, &moved[e], &test_error));
    assert_ok(MDG_CALL(&engines[e], run, &test_error, steps));
    assert_ok(MDG_CALL(&engines[e], observe, &test_error, &samples[e]));
    assert_ok(MDG_CALL(&engines[e], get_state, &test_error, NULL, moved[e].state));
  }
  assert_close(samples[0].kinetic, samples[1].kinetic, tolerance * samples[1].kinetic);
  assert_close(samples[0].kinetic_half_step, samples[1].kinetic_half_step, tolerance * samples[1].kinetic);
  assert_close(samples[0].rotational, samples[1].rotational, tolerance * samples[1].kinetic);
  const mdg_state *got = moved[0].state, *expected = moved[1].state;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 apart = mdg_sub(got->position[i], expected->position[i]);
    assert_close(mdg_norm(mdg_shortest_move(&system->box, &reciprocal, apart)), 0, tolerance * system->cutoff);
  }
  ASSERT_ARRAYS(got->velocity, expected->velocity, system->atom_count, tolerance);
  if (!got->orientation) return;
  ASSERT_ARRAYS(got->orientation, expected->orientation, system->atom_count, tolerance);
  ASSERT_ARRAYS(got->angular_momentum, expected->angular_momentum, system->atom_count, tolerance);
}

void test_assert_alike(const mdg_target *target, const mdg_target *reference, const mdg_system *system, int64_t steps) {
  const double tolerance = target->options.precision == MDG_MIXED ? 1e-4 : 1e-11;
  mdg_instance engines[2];
  assert_ok(mdg_instance_start(target, system, &engines[0], &test_error));
  assert_ok(mdg_instance_start(reference, system, &engines[1], &test_error));
  assert_outputs(engines, tolerance);
  assert_motion(engines, steps, tolerance);
  mdg_instance_close(&engines[0]);
  mdg_instance_close(&engines[1]);
}
