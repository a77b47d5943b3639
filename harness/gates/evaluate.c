/* Asking a back end for its outputs. */
#include "harness/gates/evaluate.h"

#include "harness/model/model.h"

mdg_status mdg_evaluate(const mdg_instance *instance, const mdg_outputs *outputs, mdg_error *error) {
  mdg_outputs_spoil(instance->system, outputs);
  return MDG_CALL(instance, forces, error, outputs);
}

mdg_status mdg_evaluate_offered(const mdg_instance *instance, mdg_outputs *outputs, unsigned needed, mdg_error *error) {
  mdg_status status = mdg_evaluate(instance, outputs, error);
  if (status != MDG_ERROR_NOT_PROVIDED) return status;
  unsigned offered = needed;
  for (unsigned output = 1; output < MDG_WANT_ALL; output <<= 1) {
    if (!(mdg_outputs_held(outputs) & ~offered & output)) continue;
    const mdg_outputs more = mdg_outputs_select(outputs, offered | output);
    status = mdg_evaluate(instance, &more, error);
    if (status == MDG_ERROR_NOT_PROVIDED) continue;
    MDG_TRY(status);
    offered |= output;
  }
  if (!offered) return MDG_ERROR_NOT_PROVIDED;
  *outputs = mdg_outputs_select(outputs, offered);
  return mdg_evaluate(instance, outputs, error);
}

mdg_status mdg_evaluate_offered_once(mdg_arena *arena, const mdg_target *target, const mdg_system *system,
                                     unsigned wanted, unsigned needed, mdg_outputs *outputs, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_outputs_new(arena, system->atom_count, wanted, outputs, error));
  MDG_TRY(mdg_instance_open(target, system, &instance, error));
  return mdg_evaluate_offered(&instance, outputs, needed, error);
}

mdg_status mdg_evaluate_once(mdg_arena *arena, const mdg_target *target, const mdg_system *system, unsigned wanted,
                             mdg_outputs *outputs, mdg_error *error) {
  return mdg_evaluate_offered_once(arena, target, system, wanted, wanted, outputs, error);
}

mdg_status mdg_read_state(const mdg_instance *instance, const mdg_state *state, mdg_error *error) {
  mdg_state_spoil(state, instance->system->atom_count);
  return MDG_CALL(instance, get_state, error, NULL, state);
}
