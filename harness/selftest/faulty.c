#include "harness/selftest/faulty.h"

#include <string.h>

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"

static _Thread_local mdg_seeded *latest;

/* Points `pointer`, unless it is NULL, at a copy of its `count` items. */
#define OWN(arena, pointer, count, error)                                        \
  do {                                                                           \
    const void *shared = (pointer);                                              \
    if (!shared) break;                                                          \
    MDG_NEW(arena, pointer, count, error);                                       \
    memcpy((pointer), shared, (size_t)(count) * sizeof(__typeof__(*(pointer)))); \
  } while (0)

static mdg_status own_sw(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const int64_t elements = system->sw->element_count;
  OWN(arena, system->sw, 1, error);
  OWN(arena, system->sw->element_of_type, system->type_count, error);
  OWN(arena, system->sw->pair, elements * elements, error);
  OWN(arena, system->sw->triplet, elements * elements * elements, error);
  return MDG_OK;
}

static mdg_status own_molecules(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  OWN(arena, system->topology, 1, error);
  OWN(arena, system->topology->constraint, system->topology->constraint_count, error);
  OWN(arena, system->topology->bonded, system->topology->bonded_count, error);
  OWN(arena, system->nonbonded, 1, error);
  OWN(arena, system->coupling, 1, error);
  OWN(arena, system->coupling->group, system->coupling->group_count, error);
  return MDG_OK;
}

static mdg_status open_spoiled(mdg_faulty *f, void (*spoil)(mdg_system *), mdg_system *model, mdg_instance *instance,
                               const mdg_options *options, mdg_error *error) {
  mdg_target sound = {f->seeded->sound.backend, *options};
  sound.options.precision = f->seeded->sound.options.precision;
  MDG_TRY(mdg_system_copy(&f->arena, &f->now, model, error));
  if (model->sw) MDG_TRY(own_sw(&f->arena, model, error));
  if (model->topology) MDG_TRY(own_molecules(&f->arena, model, error));
  OWN(&f->arena, model->gayberne, 1, error);
  if (spoil) spoil(model);
  return mdg_instance_open(&sound, model, instance, error);
}

static mdg_status fill(mdg_faulty *f, const mdg_system *system, const mdg_options *options, mdg_error *error) {
  const mdg_fault *fault = f->seeded->fault;
  MDG_TRY(mdg_system_copy(&f->arena, system, &f->before, error));
  MDG_TRY(mdg_system_copy(&f->arena, system, &f->now, error));
  MDG_TRY(open_spoiled(f, fault->model, &f->model, &f->instance, options, error));
  return fault->twin ? open_spoiled(f, fault->twin, &f->twin_model, &f->twin, options, error) : MDG_OK;
}

static void destroy(void *handle) {
  mdg_faulty *f = handle;
  mdg_instance_close(&f->instance);
  mdg_instance_close(&f->twin);
  mdg_arena arena = f->arena;
  mdg_arena_clear(&arena);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  mdg_arena arena = {0};
  mdg_faulty *f;
  MDG_NEW(&arena, f, 1, error);
  *f = (mdg_faulty){.arena = arena, .seeded = latest};
  const mdg_status status = fill(f, system, options, error);
  if (status != MDG_OK) destroy(f);
  *handle = status == MDG_OK ? f : NULL;
  return status;
}

static mdg_status read_into(const mdg_faulty *f, mdg_system *copy, mdg_error *error) {
  return MDG_CALL(&f->instance, get_state, error, &copy->box, copy->state);
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  return MDG_CALL(&((const mdg_faulty *)handle)->instance, set_state, error, box, state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  const mdg_faulty *f = handle;
  MDG_TRY(MDG_CALL(&f->instance, get_state, error, box, state));
  if (f->seeded->fault->get_state) f->seeded->fault->get_state(f, state);
  return MDG_OK;
}

static mdg_status update_list(void *handle, mdg_error *error) {
  mdg_faulty *f = handle;
  f->run_length = 0;
  return MDG_STAGE(&f->instance, update_list, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  mdg_faulty *f = handle;
  const mdg_fault *fault = f->seeded->fault;
  mdg_outputs asked = *outputs;
  if (fault->request) fault->request(&asked);
  MDG_TRY(MDG_CALL(&f->instance, forces, error, &asked));
  if (!fault->outputs && !fault->forces) return MDG_OK;
  if (f->instance.backend->get_state) MDG_TRY(read_into(f, &f->now, error));
  f->calls++;
  if (fault->outputs) fault->outputs(f, &asked);
  return fault->forces ? fault->forces(f, &asked, error) : MDG_OK;
}

static mdg_status leapfrog(void *handle, mdg_error *error) {
  return MDG_STAGE(&((const mdg_faulty *)handle)->instance, leapfrog, error);
}

static mdg_status constrain(mdg_faulty *f, mdg_status (*solve)(void *, mdg_mat3 *, mdg_error *),
                            void (*spoil)(mdg_faulty *, mdg_mat3 *), mdg_mat3 *virial, mdg_error *error) {
  if (spoil) MDG_TRY(read_into(f, &f->before, error));
  MDG_TRY(solve(f->instance.handle, virial, error));
  if (!spoil) return MDG_OK;
  MDG_TRY(read_into(f, &f->now, error));
  f->calls++;
  spoil(f, virial);
  return set_state(f, NULL, f->now.state, error);
}

static mdg_status lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  mdg_faulty *f = handle;
  return constrain(f, f->instance.backend->lincs, f->seeded->fault->lincs, virial, error);
}

static mdg_status settle(void *handle, mdg_mat3 *virial, mdg_error *error) {
  mdg_faulty *f = handle;
  return constrain(f, f->instance.backend->settle, f->seeded->fault->settle, virial, error);
}

static mdg_status couple(void *handle, mdg_error *error) {
  return MDG_STAGE(&((const mdg_faulty *)handle)->instance, couple, error);
}

static mdg_status advance(mdg_faulty *f, int64_t steps, mdg_error *error) {
  MDG_TRY(read_into(f, &f->before, error));
  MDG_TRY(MDG_CALL(&f->instance, run, error, steps));
  f->steps += steps;
  return read_into(f, &f->now, error);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  mdg_faulty *f = handle;
  const mdg_fault *fault = f->seeded->fault;
  f->run_length = steps;
  if (!fault->step) return advance(f, steps, error);
  for (int64_t step = 0; step < steps; step++) {
    MDG_TRY(advance(f, 1, error));
    MDG_TRY(fault->step(f, error));
    /* A new box would cost a new list. */
    const bool deformed = f->model.coupling && f->model.coupling->barostat != MDG_NO_BAROSTAT;
    MDG_TRY(set_state(f, deformed ? &f->now.box : NULL, f->now.state, error));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  mdg_faulty *f = handle;
  MDG_TRY(MDG_CALL(&f->instance, observe, error, sample));
  if (!f->seeded->fault->observe) return MDG_OK;
  MDG_TRY(read_into(f, &f->now, error));
  f->calls++;
  f->seeded->fault->observe(f, sample);
  return MDG_OK;
}

typedef struct {
  mdg_faulty *faulty;
  mdg_pair_visitor visit;
  void *context;
} filter;

static void filter_pair(void *context, int64_t atom, int64_t partner, mdg_vec3 separation) {
  const filter *through = context;
  for (int n = through->faulty->seeded->fault->listings(through->faulty, atom, partner, separation); n > 0; n--)
    through->visit(through->context, atom, partner, separation);
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  mdg_faulty *f = handle;
  if (!f->seeded->fault->listings) return MDG_CALL(&f->instance, visit_pairs, error, atoms, count, visit, context);
  filter through = {f, visit, context};
  MDG_TRY(read_into(f, &f->now, error));
  return MDG_CALL(&f->instance, visit_pairs, error, atoms, count, filter_pair, &through);
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  return MDG_CALL(&((const mdg_faulty *)handle)->instance, get_counters, error, counters);
}

#define WHERE_PROVIDED(entry) .entry = sound->entry ? (entry) : NULL

mdg_target mdg_seed_fault(mdg_seeded *seeded, mdg_precision precision) {
  const mdg_backend *sound = seeded->sound.backend;
  seeded->table = (mdg_backend){.size = sizeof(mdg_backend),
                                .version = MDG_BACKEND_VERSION,
                                .name = "faulty",
                                .precisions = MDG_DOUBLE | MDG_MIXED,
                                .uses_gpu = sound->uses_gpu,
                                .variants = sound->variants,
                                .create = create,
                                .destroy = destroy,
                                WHERE_PROVIDED(set_state),
                                WHERE_PROVIDED(get_state),
                                WHERE_PROVIDED(update_list),
                                WHERE_PROVIDED(forces),
                                WHERE_PROVIDED(leapfrog),
                                WHERE_PROVIDED(lincs),
                                WHERE_PROVIDED(settle),
                                WHERE_PROVIDED(couple),
                                WHERE_PROVIDED(run),
                                WHERE_PROVIDED(observe),
                                WHERE_PROVIDED(visit_pairs),
                                WHERE_PROVIDED(get_counters)};
  latest = seeded;
  mdg_target target = {&seeded->table, seeded->sound.options};
  target.options.precision = precision;
  return target;
}

mdg_status mdg_faulty_twin(mdg_arena *arena, const mdg_faulty *faulty, mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(mdg_outputs_new(arena, faulty->now.atom_count, MDG_WANT_FORCE | MDG_WANT_TORQUE, outputs, error));
  MDG_TRY(MDG_CALL(&faulty->twin, set_state, error, &faulty->now.box, faulty->now.state));
  return MDG_CALL(&faulty->twin, forces, error, outputs);
}

mdg_vec3 mdg_faulty_move(const mdg_faulty *faulty, int64_t atom) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&faulty->now.box.edges);
  return mdg_shortest_move(&faulty->now.box, &reciprocal,
                           mdg_sub(faulty->now.state->position[atom], faulty->before.state->position[atom]));
}
