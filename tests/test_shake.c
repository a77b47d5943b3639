/* The exact solver, the reference's two solvers against it, and the constraints gate against seeded faults. */
#include "core/json.h"
#include "harness/gates/constraints.h"
#include "harness/model/model.h"
#include "ref/step/lincs.h"
#include "ref/step/settle.h"
#include "tests/support/check.h"
#include "tests/support/constrained.h"

#define MAKE(shape, ...) test_make_constrained(&test_arena, (const test_species[]){__VA_ARGS__, {0}}, (shape))

static mdg_system copy_of(const mdg_system *system) {
  mdg_system copy;
  assert_ok(mdg_system_copy(&test_arena, system, &copy, &test_error));
  return copy;
}

static mdg_system after_free_flight(const mdg_system *system, double time) {
  const mdg_system copy = copy_of(system);
  for (int64_t i = 0; i < copy.atom_count; i++)
    copy.state->position[i] = mdg_add_scaled(copy.state->position[i], time, copy.state->velocity[i]);
  return copy;
}

static double worst_deviation(const mdg_system *system) {
  mdg_shake shake;
  assert_ok(mdg_shake_prepare(&test_arena, system, &shake, &test_error));
  return mdg_measure_deviation(&shake, system->state->position).worst;
}

static void test_a_dimer_by_hand(void **unused) {
  (void)unused;
  const mdg_system system = MAKE(TEST_CUBE, {TEST_STAR, 2, 1});
  system.mass[0] = 3, system.mass[1] = 1, system.topology->constraint[0].length = 0.5;
  /* The second atom is across the boundary. The bond must end as (0.4, 0.3, 0). */
  const double edge = system.box.edges.at[0][0];
  const mdg_vec3 before[2] = {{{0, 0, 0}}, {{0.5 - edge, 0, 0}}}, position[2] = {{{0, 0, 0}}, {{0.6 - edge, 0.3, 0}}};
  mdg_vec3 correction[2];
  mdg_shake shake;
  assert_ok(mdg_shake_prepare(&test_arena, &system, &shake, &test_error));
  assert_ok(mdg_shake_solve(&shake, before, position, correction, &test_error));
  assert_close(mdg_norm(mdg_sub(correction[0], mdg_vec(0.05, 0, 0))), 0, 1e-14);
  assert_close(mdg_norm(mdg_sub(correction[1], mdg_vec(-0.15, 0, 0))), 0, 1e-14);
  const mdg_vec3 too_far[2] = {{{0, 0, 0}}, {{0.6, 0.7, 0}}};
  assert_fails(mdg_shake_solve(&shake, before, too_far, correction, &test_error), MDG_ERROR_UNSTABLE, "atoms 1 and 2");
}

static void test_a_start_constrains_positions_and_velocities_once(void **unused) {
  (void)unused;
  const mdg_system system = MAKE(TEST_TRICLINIC, {TEST_WATER, 3, 4}, {TEST_BRANCHED, 16, 2}, {TEST_TRIANGLE, 5, 2});
  for (int64_t n = 0; n < 3 * system.atom_count; n++)
    system.state->position[n / 3].at[n % 3] = round(1000 * system.state->position[n / 3].at[n % 3]) / 1000;
  assert_that(worst_deviation(&system) > 1e-3);
  system.coupling->momentum_interval = 100;
  MDG_SCOPED_INSTANCE(instance);
  mdg_system started = copy_of(&system);
  assert_ok(mdg_instance_start(&(mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}}, &system,
                               &instance, &test_error));
  assert_ok(mdg_instance_snapshot(&instance, &started, &test_error));
  const mdg_system earlier = after_free_flight(&started, -system.time_step);
  assert_close(worst_deviation(&started), 0, 1e-13);
  assert_close(worst_deviation(&earlier), 0, 1e-13);
  assert_that(system.unconstrained && !started.unconstrained);
  mdg_vec3 momentum = {{0}};
  for (int64_t i = 0; i < system.atom_count; i++)
    momentum = mdg_add_scaled(momentum, system.mass[i], started.state->velocity[i]);
  assert_close(mdg_norm(momentum), 0, 1e-12);
}

/* The furthest that the reference leaves an atom from the exact solution. It is not given the velocities. */
static double distance_from_exact(const mdg_system *system, int threads) {
  const mdg_system moved = after_free_flight(system, system->time_step), solved = copy_of(&moved);
  mdg_vec3 *correction = copy_of(system).state->position;
  mdg_shake shake;
  mdg_ref_lincs *lincs;
  assert_ok(mdg_shake_prepare(&test_arena, system, &shake, &test_error));
  assert_ok(mdg_shake_solve(&shake, system->state->position, moved.state->position, correction, &test_error));
  const mdg_ref_move move = {system, &system->box, system->state->position, solved.state->position, NULL, 1, threads};
  assert_ok(mdg_ref_lincs_create(&test_arena, system, &lincs, &test_error));
  assert_ok(mdg_ref_lincs_apply(lincs, &move, NULL, &test_error));
  assert_ok(mdg_ref_settle_apply(&move, NULL, &test_error));
  double furthest = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double distance =
        mdg_norm(mdg_sub(solved.state->position[i], mdg_add(moved.state->position[i], correction[i])));
    assert_that(isfinite(distance));
    furthest = fmax(furthest, distance);
  }
  return furthest;
}

/* With enough molecules for the solvers to use their threads. */
static void test_the_solvers_converge_on_the_exact_solution(void **unused) {
  (void)unused;
  const mdg_system system =
      MAKE(TEST_OCTAHEDRON, {TEST_WATER, 3, 210}, {TEST_BRANCHED, 100, 21}, {TEST_TRIANGLE, 5, 3});
  double last = INFINITY;
  for (int n = 0; n < 4; n++) {
    system.topology->lincs_order = 2 << n;
    system.topology->lincs_iterations = n;
    const double distance = distance_from_exact(&system, 1);
    assert_that(distance < last / 10 && distance == distance_from_exact(&system, 2));
    last = distance;
  }
  system.topology->lincs_iterations = 14;
  assert_close(distance_from_exact(&system, 1), 0, 1e-14);
}

typedef enum { SOUND, VIRIAL_ENTRY, NO_VELOCITIES, NO_ITERATION, HALF_THE_ORDER, WRONG_MASS, WRONG_SAMPLE } fault;
static fault seeded;
static mdg_state unsolved;

static mdg_status faulty_create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  mdg_system *own;
  MDG_NEW(&test_arena, own, 1, error);
  *own = copy_of(system);
  MDG_NEW(&test_arena, own->topology, 1, error);
  *own->topology = *system->topology;
  if (seeded == NO_ITERATION) own->topology->lincs_iterations = 0;
  if (seeded == HALF_THE_ORDER) own->topology->lincs_order /= 2;
  if (seeded == WRONG_MASS) own->mass[system->atom_count - 1] *= 1.1;
  return mdg_ref_backend()->create(own, options, handle, error);
}

static mdg_status faulty_lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  const mdg_backend *ref = mdg_ref_backend();
  MDG_TRY(ref->get_state(handle, NULL, &unsolved, error));
  MDG_TRY(ref->lincs(handle, virial, error));
  if (virial && seeded == VIRIAL_ENTRY) virial->at[2][1] = 0;
  return seeded == NO_VELOCITIES ? ref->set_state(handle, NULL, &unsolved, error) : MDG_OK;
}

static mdg_status faulty_observe(void *handle, mdg_sample *sample, mdg_error *error) {
  MDG_TRY(mdg_ref_backend()->observe(handle, sample, error));
  if (seeded == WRONG_SAMPLE) sample->constraint_virial.at[0][0] *= 1.01;
  return MDG_OK;
}

/* Judged with the limits of mixed precision, which are the wider. */
static int64_t failures(fault chosen, const mdg_system *system, const char *part) {
  mdg_backend backend = *mdg_ref_backend();
  backend.precisions |= MDG_MIXED;
  backend.create = faulty_create, backend.lincs = faulty_lincs, backend.observe = faulty_observe;
  seeded = chosen;
  unsolved = (mdg_state){.velocity = copy_of(system).state->velocity};
  json_t *record = test_constraints_record(&(mdg_target){&backend, {.precision = MDG_MIXED, .threads = 1}}, system);
  char name[MDG_NAME_SIZE];
  (void)snprintf(name, sizeof name, "made-%d/constraints/ref/mixed%s", (int)system->atom_count, part);
  const int64_t count = mdg_record_count_checks(record, name, MDG_FAILED);
  json_decref(record);
  return count;
}

static void test_the_gate_catches_each_fault(void **unused) {
  (void)unused;
  mdg_system stars = MAKE(TEST_BRICK, {TEST_STAR, 3, 6}), triangles = MAKE(TEST_BRICK, {TEST_TRIANGLE, 3, 6});
  triangles.time_step = 0.008; /* lifts what the series leaves well above rounding */
  assert_int_equal(failures(SOUND, &stars, ""), 0);
  assert_int_equal(failures(SOUND, &triangles, ""), 0);
  assert_int_equal(failures(VIRIAL_ENTRY, &stars, "/virial"), 1);
  assert_int_equal(failures(NO_VELOCITIES, &stars, "/velocity"), 1);
  assert_int_equal(failures(NO_ITERATION, &stars, "/worst"), 1);
  assert_int_equal(failures(HALF_THE_ORDER, &triangles, "/lincs"), 1);
  assert_int_equal(failures(WRONG_MASS, &stars, "/momentum"), 1);
  assert_int_equal(failures(WRONG_SAMPLE, &stars, "/sample"), 1);
}

static void test_the_gate_skips_a_case_without_constraints(void **unused) {
  (void)unused;
  const mdg_system system = MAKE(TEST_CUBE, {TEST_FREE_ATOMS, 1, 4});
  json_t *record = test_constraints_record(&(mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE}}, &system);
  const json_t *check = json_array_get(json_object_get(record, "checks"), 0);
  assert_string_equal(mdg_json_get_text(check, "name"), "made-4/constraints/ref/double");
  assert_int_equal(mdg_record_verdict(check), MDG_SKIP);
  json_decref(record);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_a_dimer_by_hand),
      cmocka_unit_test(test_a_start_constrains_positions_and_velocities_once),
      cmocka_unit_test(test_the_solvers_converge_on_the_exact_solution),
      cmocka_unit_test(test_the_gate_catches_each_fault),
      cmocka_unit_test(test_the_gate_skips_a_case_without_constraints),
  };
  return cmocka_run_group_tests(tests, NULL, test_clear_arena);
}
