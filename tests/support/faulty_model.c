#include "tests/support/faulty_model.h"

#include "harness/gates/rotation.h"
#include "harness/model.h"

static test_model_fault fault;

typedef struct {
  mdg_arena arena;
  mdg_system system, now;
  mdg_nonbonded nonbonded;
  mdg_engine engine;
  int64_t steps;
} wrapper;

static void destroy(void *handle) {
  wrapper *w = handle;
  mdg_engine_close(&w->engine);
  mdg_arena arena = w->arena;
  mdg_arena_clear(&arena);
}

static void spoil_model(wrapper *w) {
  mdg_system *system = &w->system;
  if (system->nonbonded) {
    w->nonbonded = *system->nonbonded;
    system->nonbonded = &w->nonbonded;
  }
  if (fault == TEST_LJ_AT_COULOMB_CUTOFF) w->nonbonded.lj_cutoff = w->nonbonded.coulomb_cutoff;
  if (fault == TEST_MESH_OF_OTHER_ORDER) w->nonbonded.mesh_order++;
  if (fault == TEST_MESH_FOLLOWS_FIRST_ATOM) system->box.origin = system->state->position[0];
  if (fault == TEST_CHARGES_SLIGHTLY_OFF) w->nonbonded.coulomb_factor *= 1.001;
  if (fault == TEST_LEAVES_PLANE) system->planar = false;
  for (int64_t i = 0; fault == TEST_INERTIA_OFF && i < system->atom_count; i++)
    system->inertia[i] = mdg_scale(1.01, system->inertia[i]);
}

static mdg_status fill(wrapper *w, const mdg_system *system, mdg_error *error) {
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}};
  MDG_TRY(mdg_system_copy(&w->arena, system, &w->system, error));
  MDG_TRY(mdg_system_copy(&w->arena, system, &w->now, error));
  spoil_model(w);
  return mdg_engine_open(&reference, &w->system, &w->engine, error);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  (void)options;
  mdg_arena arena = {0};
  wrapper *w;
  MDG_NEW(&arena, w, 1, error);
  w->arena = arena;
  const mdg_status status = fill(w, system, error);
  if (status != MDG_OK) destroy(w);
  *handle = status == MDG_OK ? w : NULL;
  return status;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((const wrapper *)handle)->engine, set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  const wrapper *w = handle;
  MDG_TRY(MDG_CALL(&w->engine, get_state, error, box, state));
  for (int64_t i = 0; fault == TEST_QUATERNIONS_GROW && state->orientation && i < w->system.atom_count; i++)
    state->orientation[i] = mdg_quaternion_add(state->orientation[i], 1e-7 * (double)w->steps, state->orientation[i]);
  return MDG_OK;
}

static mdg_status update_list(void *handle, mdg_error *error) {
  return MDG_STAGE(&((const wrapper *)handle)->engine, update_list, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  const wrapper *w = handle;
  MDG_TRY(MDG_CALL(&w->engine, forces, error, outputs));
  for (int64_t i = 0; i < w->system.atom_count; i++) {
    if (outputs->force && fault == TEST_FORCES_TOO_LARGE) outputs->force[i] = mdg_scale(1.01, outputs->force[i]);
    if (!outputs->torque) continue;
    if (fault == TEST_TORQUES_TOO_LARGE) outputs->torque[i] = mdg_scale(1.01, outputs->torque[i]);
    if (fault == TEST_TORQUES_SLIGHTLY_OFF) outputs->torque[i] = mdg_scale(1 + 6e-5, outputs->torque[i]);
    if (fault == TEST_TORQUE_ABOUT_X_OFF) outputs->torque[i].x *= 1.01;
  }
  for (int a = 0; a < 3 && outputs->virial && fault == TEST_VIRIAL_SYMMETRISED; a++) {
    double *upper = &outputs->virial->at[a][(a + 1) % 3], *lower = &outputs->virial->at[(a + 1) % 3][a];
    *upper = *lower = (*upper + *lower) / 2;
  }
  return MDG_OK;
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  wrapper *w = handle;
  w->steps += steps;
  MDG_TRY(MDG_CALL(&w->engine, run, error, steps));
  if (fault != TEST_SLOW_HEATING) return MDG_OK;
  const mdg_state motion = {.velocity = w->now.state->velocity};
  MDG_TRY(get_state(w, NULL, &motion, error));
  for (int64_t i = 0; i < w->system.atom_count; i++)
    motion.velocity[i] = mdg_scale(1 + 5e-6 * (double)steps, motion.velocity[i]);
  return set_state(w, NULL, &motion, error);
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  MDG_TRY(MDG_CALL(&((const wrapper *)handle)->engine, observe, error, sample));
  if (fault == TEST_BATH_FORGOTTEN) sample->bath_energy = 0;
  return MDG_OK;
}

typedef struct {
  mdg_pair_visitor visit;
  void *context;
} filter;

static void filter_pair(void *context, int64_t atom, int64_t partner, mdg_vec3 separation) {
  const filter *f = context;
  if (fault != TEST_CLOSE_PAIRS_UNLISTED || mdg_norm(separation) > 0.12)
    f->visit(f->context, atom, partner, separation);
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  filter f = {visit, context};
  if (fault == TEST_SELF_LISTED) visit(context, atoms[0], atoms[0], mdg_vec(0, 0, 0));
  return MDG_CALL(&((const wrapper *)handle)->engine, visit_pairs, error, atoms, count, filter_pair, &f);
}

mdg_target test_faulty_model(test_model_fault chosen, mdg_precision precision) {
  static const mdg_backend table = {.size = sizeof table,
                                    .version = MDG_BACKEND_VERSION,
                                    .name = "faulty",
                                    .precisions = MDG_DOUBLE | MDG_MIXED,
                                    .create = create,
                                    .destroy = destroy,
                                    .set_state = set_state,
                                    .get_state = get_state,
                                    .update_list = update_list,
                                    .forces = forces,
                                    .run = run,
                                    .observe = observe,
                                    .visit_pairs = visit_pairs};
  fault = chosen;
  return (mdg_target){&table, {.precision = precision}};
}
