#include "tests/support/written.h"

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"
#include "tests/support/check.h"
#include "tests/support/gated.h"
#include "tests/support/scripts.h"

/* Numbers are written with 16 digits or more, and a reader may wrap an atom or make a mass from a density. */
static const double ROUNDING = 1e-13;

static void assert_same_vector(mdg_vec3 got, mdg_vec3 expected, double scale) {
  assert_close(mdg_norm(mdg_sub(got, expected)), 0, ROUNDING * (scale + mdg_norm(expected)));
}

static void assert_same_atoms(const mdg_system *got, const mdg_system *expected) {
  const mdg_box *box = &expected->box;
  const mdg_mat3 reciprocal = mdg_reciprocal(&box->edges);
  double extent = 0;
  for (int a = 0; a < 3; a++) {
    extent += mdg_norm(box->edges.row[a]);
    assert_int_equal(got->box.periodic[a], box->periodic[a]);
    if (box->periodic[a]) assert_same_vector(got->box.edges.row[a], box->edges.row[a], mdg_norm(box->origin));
  }
  for (int64_t i = 0; i < expected->atom_count; i++) {
    /* A GROMACS input numbers its atoms and types afresh. */
    assert_that(expected->nonbonded ? got->charge[i] == expected->charge[i]
                                    : got->id[i] == expected->id[i] && got->type[i] == expected->type[i]);
    assert_int_equal(got->mobile[i], expected->mobile[i]);
    assert_close(got->mass[i], expected->mass[i], ROUNDING * expected->mass[i]);
    const mdg_vec3 move = mdg_sub(got->state->position[i], expected->state->position[i]);
    assert_same_vector(mdg_shortest_move(box, &reciprocal, move), mdg_vec(0, 0, 0), extent);
    assert_same_vector(got->state->velocity[i], expected->state->velocity[i], 1);
    if (!expected->gayberne) continue;
    assert_same_vector(got->inertia[i], expected->inertia[i], 0);
    assert_same_vector(got->state->angular_momentum[i], expected->state->angular_momentum[i], 0);
  }
}

static void assert_same_forces(const mdg_system *got, const mdg_system *expected) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_target reference = test_reference();
  mdg_outputs outputs[2];
  mdg_direct direct;
  mdg_worst worst = {0};
  const unsigned wanted = MDG_WANT_FORCE | MDG_WANT_TORQUE;
  assert_ok(mdg_evaluate_once(&scratch, &reference, got, wanted, &outputs[0], &test_error));
  assert_ok(mdg_evaluate_once(&scratch, &reference, expected, wanted, &outputs[1], &test_error));
  assert_ok(mdg_direct_sum(&scratch, expected, mdg_resolution_of(expected, MDG_DOUBLE), &direct, &test_error));
  const mdg_comparison comparison = {expected, &outputs[0], &outputs[1], &direct.limits, 2, "as read back"};
  assert_ok(mdg_compare_outputs(&comparison, &worst, &test_error));
  if (!(mdg_worst_value(&worst) <= 1)) test_fail_at(__FILE__, __LINE__, "%s", worst.text);
}

void test_assert_reads_back(const mdg_system *system) {
  MDG_SCOPED_CASE(read);
  char path[PATH_MAX];
  const mdg_engine *engine = system->topology ? &mdg_gromacs : &mdg_lammps;
  assert_ok(engine->write_system(system, "written", &test_error));
  assert_ok(mdg_path(path, &test_error, "written/%s", engine->input_file));
  assert_ok(test_load((mdg_case_request){path}, &read));
  assert_int_equal(read.system.atom_count, system->atom_count);
  assert_null(read.no_dynamics);
  assert_that(read.system.time_step == system->time_step && read.system.planar == system->planar);
  assert_close(mdg_kinetic_energy(&read.system), mdg_kinetic_energy(system), 1e-12 * mdg_kinetic_energy(system));
  assert_same_atoms(&read.system, system);
  assert_same_forces(&read.system, system);
}
