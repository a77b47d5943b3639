#include "tests/support/faulty.h"

#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model.h"

static test_fault fault;

typedef struct {
  mdg_arena arena;
  mdg_engine engine;
  mdg_engine lister; /* keeps the list that `visit_pairs` shows, so that a fault in it spoils no force */
  mdg_system list_system, now;
  mdg_outputs result;
  bool mixed, running;
  int64_t calls, samples;
} wrapper;

static void destroy(void *handle) {
  wrapper *w = handle;
  mdg_engine_close(&w->engine);
  mdg_engine_close(&w->lister);
  mdg_arena arena = w->arena;
  mdg_arena_clear(&arena);
}

static mdg_status fill(wrapper *w, const mdg_system *system, mdg_error *error) {
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}};
  w->list_system = *system;
  if (fault == TEST_LATE_REBUILD) {
    w->list_system.cutoff -= 0.2 * system->skin;
    w->list_system.skin *= 1.2;
  }
  MDG_TRY(mdg_system_copy(&w->arena, system, &w->now, error));
  MDG_TRY(mdg_outputs_new(&w->arena, system->atom_count, MDG_WANT_ALL, &w->result, error));
  MDG_TRY(mdg_engine_open(&reference, system, &w->engine, error));
  return mdg_engine_open(&reference, &w->list_system, &w->lister, error);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  mdg_arena arena = {0};
  wrapper *w;
  MDG_NEW(&arena, w, 1, error);
  *w = (wrapper){.arena = arena, .mixed = options->precision == MDG_MIXED};
  const mdg_status status = fill(w, system, error);
  if (status != MDG_OK) destroy(w);
  *handle = status == MDG_OK ? w : NULL;
  return status;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  const wrapper *w = handle;
  MDG_TRY(MDG_CALL(&w->engine, set_state, error, box, state));
  return MDG_CALL(&w->lister, set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((const wrapper *)handle)->lister, get_state, error, box, state);
}

static mdg_status update_list(void *handle, mdg_error *error) {
  return MDG_STAGE(&((const wrapper *)handle)->lister, update_list, error);
}

static void spoil_forces(const wrapper *w, const mdg_system *system) {
  mdg_vec3 *force = w->result.force;
  const int64_t middle = system->atom_count / 2;
  if (fault == TEST_ONE_FORCE_OFF) force[middle] = mdg_scale(1.001, force[middle]);
  if (fault == TEST_NAN_FORCE) force[middle].y = NAN;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (fault == TEST_FORCES_SLIGHTLY_OFF) force[i] = mdg_scale(1 + 6e-5, force[i]);
    if (fault == TEST_NOT_THE_GRADIENT) force[i] = mdg_scale(1.01, force[i]);
    if (fault == TEST_NET_FORCE) force[i] = mdg_add_scaled(force[i], 1e-4, w->now.state->velocity[i]);
    if (fault == TEST_ORIGIN_DEPENDENCE) force[i] = mdg_scale(1 + 1e-4 * system->state->position[0].x, force[i]);
  }
}

static void spoil_totals(const wrapper *w, const mdg_outputs *asked) {
  const mdg_outputs *result = &w->result;
  if (fault == TEST_VIRIAL_NEEDS_ENERGY && !asked->energy) result->virial->at[2][2] *= 0.9;
  if (fault == TEST_SECOND_CALL_WRONG && w->calls % 2 == 0) result->energy[MDG_TERM_THREE_BODY] *= 2;
  if (fault == TEST_SHEAR_WRONG) result->virial->at[0][1] = result->virial->at[1][0] *= -1;
  if (fault == TEST_ATOM_ENERGY_MISPLACED) {
    result->atom_energy[0] += 1e-3;
    result->atom_energy[1] -= 1e-3;
  }
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  wrapper *w = handle;
  const mdg_outputs *result = &w->result;
  const size_t count = (size_t)w->now.atom_count;
  w->calls++;
  if (!(w->running && fault == TEST_NO_REBUILD_IN_RUN)) MDG_TRY(update_list(w, error));
  MDG_TRY(w->mixed ? test_rounded_forces(&w->engine, result, error) : MDG_CALL(&w->engine, forces, error, result));
  MDG_TRY(get_state(w, NULL, w->now.state, error));
  spoil_forces(w, w->engine.system);
  spoil_totals(w, outputs);
  if (outputs->force) memcpy(outputs->force, result->force, count * sizeof(mdg_vec3));
  if (outputs->energy) memcpy(outputs->energy, result->energy, MDG_TERM_CAPACITY * sizeof(double));
  if (outputs->virial) *outputs->virial = *result->virial;
  if (outputs->atom_energy) memcpy(outputs->atom_energy, result->atom_energy, count * sizeof(double));
  if (outputs->atom_virial && (outputs->force || fault != TEST_OUTPUT_UNWRITTEN))
    memcpy(outputs->atom_virial, result->atom_virial, count * sizeof(mdg_mat3));
  return MDG_OK;
}

static mdg_vec3 next_velocity(const wrapper *w, int64_t i) {
  const mdg_system *now = &w->now;
  if (!now->mobile[i]) return now->state->velocity[i];
  const double response = now->time_step / (now->mass[i] * now->units.mass_velocity2_to_energy);
  mdg_vec3 velocity = mdg_add_scaled(now->state->velocity[i], response, w->result.force[i]);
  for (int a = 0; a < 3 && w->mixed; a++)
    velocity.at[a] = (float)now->state->velocity[i].at[a] + (float)response * (float)w->result.force[i].at[a];
  return velocity;
}

static mdg_status leapfrog(void *handle, mdg_error *error) {
  const wrapper *w = handle;
  const mdg_state *state = w->now.state;
  if (fault == TEST_BLOW_UP) return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the system has blown up");
  for (int64_t i = 0; i < w->now.atom_count; i++) {
    if (!w->now.mobile[i]) continue;
    state->velocity[i] = mdg_scale(fault == TEST_HEATING ? 1 + 5e-7 : 1, next_velocity(w, i));
    state->position[i] = mdg_add_scaled(state->position[i], w->now.time_step, state->velocity[i]);
  }
  return set_state(handle, NULL, state, error);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  wrapper *w = handle;
  w->running = true;
  for (int64_t step = 0; step < steps; step++) {
    MDG_TRY(forces(w, &(mdg_outputs){0}, error));
    MDG_TRY(leapfrog(w, error));
  }
  w->running = false;
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  wrapper *w = handle;
  *sample = (mdg_sample){0};
  MDG_TRY(forces(w, &(mdg_outputs){.energy = sample->energy, .virial = &sample->virial}, error));
  for (int64_t i = 0; i < w->now.atom_count; i++) {
    const mdg_vec3 before = w->now.state->velocity[i], after = next_velocity(w, i);
    const mdg_vec3 now = fault == TEST_FIRST_ORDER ? before : mdg_scale(0.5, mdg_add(before, after));
    const double mass = w->now.mass[i] * w->now.units.mass_velocity2_to_energy;
    sample->kinetic += mass * mdg_dot(now, now) / 2;
    sample->kinetic_half_step += mass * (mdg_dot(before, before) + mdg_dot(after, after)) / 4;
  }
  if (fault == TEST_NOISY_ENERGY) sample->energy[0] += sample->kinetic * sin(0.05 * (double)w->samples++);
  return MDG_OK;
}

typedef struct {
  mdg_pair_visitor visit;
  void *context;
  bool struck;
} filter;

static void filter_pair(void *context, int64_t atom, int64_t partner, mdg_vec3 separation) {
  filter *f = context;
  const bool strikes = !f->struck && mdg_norm(separation) < (fault == TEST_PAIR_RARELY_DROPPED ? 0.2 : 3);
  f->struck |= strikes;
  if (fault == TEST_LIST_EMPTY || (strikes && (fault == TEST_PAIR_DROPPED || fault == TEST_PAIR_RARELY_DROPPED)))
    return;
  f->visit(f->context, atom, partner, separation);
  if (strikes && fault == TEST_PAIR_DOUBLED) f->visit(f->context, atom, partner, separation);
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  filter f = {visit, context, false};
  return MDG_CALL(&((const wrapper *)handle)->lister, visit_pairs, error, atoms, count, filter_pair, &f);
}

mdg_target test_faulty_target(test_fault chosen, mdg_precision precision) {
  static mdg_backend table;
  fault = chosen;
  table = (mdg_backend){.size = sizeof table,
                        .version = MDG_BACKEND_VERSION,
                        .name = "faulty",
                        .precisions = MDG_DOUBLE | MDG_MIXED,
                        .create = create,
                        .destroy = destroy,
                        .forces = forces};
  if (fault != TEST_FORCES_ONLY) {
    table.set_state = set_state;
    table.get_state = get_state;
    table.update_list = update_list;
    table.leapfrog = leapfrog;
    table.run = run;
    table.observe = observe;
    table.visit_pairs = visit_pairs;
  }
  return (mdg_target){&table, {.precision = precision}};
}
