#include "harness/selftest/faulty.h"

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"

static mdg_status open_spoiled(mdg_faulty *f, void (*spoil)(mdg_system *), mdg_system *model, mdg_instance *instance,
                               const mdg_options *options, mdg_error *error) {
  mdg_target sound = {f->seeded->sound.backend, *options, f->seeded->sound.adapter};
  sound.options.precision = f->seeded->sound.options.precision;
  MDG_TRY(mdg_system_copy(&f->sound.arena, &f->now, model, error));
  MDG_TRY(mdg_system_unshare(&f->sound.arena, model, error));
  if (spoil) spoil(model);
  return mdg_instance_open(&sound, model, instance, error);
}

static mdg_status open_faulty(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                              mdg_error *error) {
  MDG_TRY(mdg_wrapper_new(target->backend, system, sizeof(mdg_faulty), instance, error));
  mdg_faulty *f = instance->handle;
  f->seeded = target->adapter->state;
  const mdg_options *options = &target->options;
  const mdg_fault *fault = f->seeded->fault;
  MDG_TRY(mdg_system_copy(&f->sound.arena, system, &f->before, error));
  MDG_TRY(mdg_system_copy(&f->sound.arena, system, &f->now, error));
  MDG_TRY(open_spoiled(f, fault->model, &f->model, &f->sound.inner, options, error));
  return fault->twin ? open_spoiled(f, fault->twin, &f->twin_model, &f->twin, options, error) : MDG_OK;
}

static void destroy(void *handle) {
  mdg_instance_close(&((mdg_faulty *)handle)->twin);
  mdg_wrapper_destroy(handle);
}

static mdg_status read_into(const mdg_faulty *f, mdg_system *copy, mdg_error *error) {
  return MDG_CALL(&f->sound.inner, get_state, error, &copy->box, copy->state);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  const mdg_faulty *f = handle;
  MDG_TRY(MDG_CALL(&f->sound.inner, get_state, error, box, state));
  if (f->seeded->fault->get_state) f->seeded->fault->get_state(f, state);
  return MDG_OK;
}

static mdg_status update_list(void *handle, mdg_error *error) {
  mdg_faulty *f = handle;
  f->run_length = 0;
  return MDG_STAGE(&f->sound.inner, update_list, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  mdg_faulty *f = handle;
  const mdg_fault *fault = f->seeded->fault;
  mdg_outputs asked = *outputs;
  if (fault->request) fault->request(&asked);
  MDG_TRY(MDG_CALL(&f->sound.inner, forces, error, &asked));
  if (!fault->outputs && !fault->forces) return MDG_OK;
  if (f->sound.inner.backend->get_state) MDG_TRY(read_into(f, &f->now, error));
  f->calls++;
  if (fault->outputs) fault->outputs(f, &asked);
  return fault->forces ? fault->forces(f, &asked, error) : MDG_OK;
}

static mdg_status constrain(mdg_faulty *f, mdg_status (*solve)(void *, mdg_mat3 *, mdg_error *),
                            void (*spoil)(mdg_faulty *, mdg_mat3 *), mdg_mat3 *virial, mdg_error *error) {
  if (spoil) MDG_TRY(read_into(f, &f->before, error));
  MDG_TRY(solve(f->sound.inner.handle, virial, error));
  if (!spoil) return MDG_OK;
  MDG_TRY(read_into(f, &f->now, error));
  f->calls++;
  spoil(f, virial);
  return MDG_CALL(&f->sound.inner, set_state, error, NULL, f->now.state);
}

static mdg_status lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  mdg_faulty *f = handle;
  return constrain(f, f->sound.inner.backend->lincs, f->seeded->fault->lincs, virial, error);
}

static mdg_status settle(void *handle, mdg_mat3 *virial, mdg_error *error) {
  mdg_faulty *f = handle;
  return constrain(f, f->sound.inner.backend->settle, f->seeded->fault->settle, virial, error);
}

static mdg_status advance(mdg_faulty *f, int64_t steps, mdg_error *error) {
  MDG_TRY(read_into(f, &f->before, error));
  MDG_TRY(MDG_CALL(&f->sound.inner, run, error, steps));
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
    MDG_TRY(MDG_CALL(&f->sound.inner, set_state, error, deformed ? &f->now.box : NULL, f->now.state));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  mdg_faulty *f = handle;
  MDG_TRY(MDG_CALL(&f->sound.inner, observe, error, sample));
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
  if (!f->seeded->fault->listings) return MDG_CALL(&f->sound.inner, visit_pairs, error, atoms, count, visit, context);
  filter through = {f, visit, context};
  MDG_TRY(read_into(f, &f->now, error));
  return MDG_CALL(&f->sound.inner, visit_pairs, error, atoms, count, filter_pair, &through);
}

static void fill_table(mdg_backend *table, const mdg_backend *sound) {
  *table = (mdg_backend){.size = sizeof *table,
                         .version = MDG_BACKEND_VERSION,
                         .name = "faulty",
                         .precisions = MDG_DOUBLE | MDG_MIXED,
                         .uses_gpu = sound->uses_gpu,
                         .variants = sound->variants};
  mdg_wrapper_inherit(table, sound);
  table->destroy = destroy;
  /* No fault is written for a range of atoms, or for timed kernels. */
  table->set_owned = NULL;
  table->list_kernels = NULL;
  table->time_kernels = NULL;
  MDG_WHERE_PROVIDED(table, sound, get_state);
  MDG_WHERE_PROVIDED(table, sound, update_list);
  MDG_WHERE_PROVIDED(table, sound, forces);
  MDG_WHERE_PROVIDED(table, sound, lincs);
  MDG_WHERE_PROVIDED(table, sound, settle);
  MDG_WHERE_PROVIDED(table, sound, run);
  MDG_WHERE_PROVIDED(table, sound, observe);
  MDG_WHERE_PROVIDED(table, sound, visit_pairs);
}

mdg_target mdg_seed_fault(mdg_seeded *seeded, mdg_precision precision) {
  seeded->adapter = (mdg_adapter){.state = seeded, .open = open_faulty, .terms = mdg_adapter_of(&seeded->sound)->terms};
  fill_table(&seeded->adapter.table, seeded->sound.backend);
  mdg_target target = mdg_adapter_target(&seeded->adapter, seeded->sound.options);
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
