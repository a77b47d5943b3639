#include "tests/support/faulty.h"

#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/selftest/faulty.h"
#include "harness/selftest/subjects.h"
#include "tests/support/check.h"

mdg_target test_faulty_target(const mdg_fault *fault, mdg_precision precision) {
  static const mdg_fault none = {.name = "none"};
  static mdg_seeded seeded;
  seeded = (mdg_seeded){.fault = fault ? fault : &none, .sound = mdg_self_reference()};
  return mdg_seed_fault(&seeded, precision);
}

const mdg_fault *test_fault_named(const char *name) {
  int64_t index = 0;
  while (mdg_fault_at(index) && strcmp(mdg_fault_at(index)->name, name) != 0) index++;
  assert_that(mdg_fault_at(index));
  return mdg_fault_at(index);
}

typedef struct {
  mdg_arena arena;
  mdg_instance instance;
  mdg_system now;
  mdg_outputs result;
} wrapper;

static void destroy(void *handle) {
  wrapper *w = handle;
  mdg_instance_close(&w->instance);
  mdg_arena arena = w->arena;
  mdg_arena_clear(&arena);
}

static mdg_status fill(wrapper *w, const mdg_system *system, mdg_error *error) {
  const mdg_target reference = mdg_self_reference();
  MDG_TRY(mdg_system_copy(&w->arena, system, &w->now, error));
  MDG_TRY(mdg_outputs_new(&w->arena, system->atom_count, MDG_WANT_ALL, &w->result, error));
  return mdg_instance_open(&reference, system, &w->instance, error);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  mdg_arena arena = {0};
  wrapper *w;
  MDG_NEW(&arena, w, 1, error);
  (void)options;
  w->arena = arena;
  const mdg_status status = fill(w, system, error);
  if (status != MDG_OK) destroy(w);
  *handle = status == MDG_OK ? w : NULL;
  return status;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  const wrapper *w = handle;
  return MDG_CALL(&w->instance, set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((const wrapper *)handle)->instance, get_state, error, box, state);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  return MDG_STAGE(&((const wrapper *)handle)->instance, update_list, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  wrapper *w = handle;
  const mdg_outputs *result = &w->result;
  const size_t count = (size_t)w->now.atom_count;
  MDG_TRY(test_rounded_forces(&w->instance, result, error));
  MDG_TRY(get_state(w, NULL, w->now.state, error));
  if (outputs->force) memcpy(outputs->force, result->force, count * sizeof(mdg_vec3));
  if (outputs->energy) memcpy(outputs->energy, result->energy, MDG_TERM_CAPACITY * sizeof(double));
  if (outputs->virial) *outputs->virial = *result->virial;
  if (outputs->atom_energy) memcpy(outputs->atom_energy, result->atom_energy, count * sizeof(double));
  if (outputs->atom_virial) memcpy(outputs->atom_virial, result->atom_virial, count * sizeof(mdg_mat3));
  return MDG_OK;
}

static mdg_vec3 next_velocity(const wrapper *w, int64_t i) {
  const mdg_system *now = &w->now;
  if (!now->mobile[i]) return now->state->velocity[i];
  const double response = now->time_step / (now->mass[i] * now->units.mass_velocity2_to_energy);
  mdg_vec3 velocity;
  for (int a = 0; a < 3; a++)
    velocity.at[a] = (float)now->state->velocity[i].at[a] + (float)response * (float)w->result.force[i].at[a];
  return velocity;
}

static mdg_status leapfrog(void *handle, mdg_error *error) {
  const wrapper *w = handle;
  const mdg_state *state = w->now.state;
  for (int64_t i = 0; i < w->now.atom_count; i++) {
    if (!w->now.mobile[i]) continue;
    state->velocity[i] = next_velocity(w, i);
    state->position[i] = mdg_add_scaled(state->position[i], w->now.time_step, state->velocity[i]);
  }
  return set_state(handle, NULL, state, error);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  wrapper *w = handle;
  for (int64_t step = 0; step < steps; step++) {
    MDG_TRY(forces(w, &(mdg_outputs){0}, error));
    MDG_TRY(leapfrog(w, error));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  wrapper *w = handle;
  *sample = (mdg_sample){0};
  MDG_TRY(forces(w, &(mdg_outputs){.energy = sample->energy, .virial = &sample->virial}, error));
  for (int64_t i = 0; i < w->now.atom_count; i++) {
    const mdg_vec3 before = w->now.state->velocity[i], after = next_velocity(w, i);
    const mdg_vec3 now = mdg_scale(0.5, mdg_add(before, after));
    const double mass = w->now.mass[i] * w->now.units.mass_velocity2_to_energy;
    sample->kinetic += mass * mdg_dot(now, now) / 2;
    sample->kinetic_half_step += mass * (mdg_dot(before, before) + mdg_dot(after, after)) / 4;
  }
  return MDG_OK;
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  return MDG_CALL(&((const wrapper *)handle)->instance, visit_pairs, error, atoms, count, visit, context);
}

mdg_target test_rounded_target(void) {
  static const mdg_backend table = {.size = sizeof table,
                                    .version = MDG_BACKEND_VERSION,
                                    .name = "rounded",
                                    .precisions = MDG_MIXED,
                                    .create = create,
                                    .destroy = destroy,
                                    .set_state = set_state,
                                    .get_state = get_state,
                                    .update_list = update_list,
                                    .forces = forces,
                                    .leapfrog = leapfrog,
                                    .run = run,
                                    .observe = observe,
                                    .visit_pairs = visit_pairs};
  return (mdg_target){&table, {.precision = MDG_MIXED}};
}
