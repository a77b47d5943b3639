/* Cases, and forces on them. */
#include <stdlib.h>

#include "harness/api/entry.h"
#include "harness/engines/arrays.h"
#include "harness/records/record.h"
#include "harness/run/choice.h"
#include "harness/run/outputs.h"

mdg_status mdg_case_open(const char *name, const mdg_request *request, mdg_case **input, mdg_error *error) {
  mdg_request own;
  *input = NULL;
  MDG_TRY(mdg_take_request(request, &own, error));
  if (!name) return MDG_FAIL(error, MDG_ERROR_INPUT, "a case needs a name");
  MDG_ENTER(own.threads);
  mdg_case *made = calloc(1, sizeof *made);
  if (!made) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for a case");
  const mdg_status status = mdg_load_one_case(&own, name, own.log, made, error);
  if (status == MDG_OK)
    *input = made;
  else
    mdg_case_close(made);
  return status;
}

mdg_status mdg_case_make(const mdg_atoms *atoms, mdg_case **input, mdg_error *error) {
  *input = NULL;
  if (!atoms || atoms->size != sizeof *atoms)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the atoms' `size` must be sizeof(mdg_atoms) of mdgauge %s", mdg_version());
  MDG_ENTER(0);
  mdg_case *made = calloc(1, sizeof *made);
  if (!made) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for a case");
  const mdg_status status = mdg_case_from_atoms(atoms, made, error);
  if (status == MDG_OK)
    *input = made;
  else
    mdg_case_close(made);
  return status;
}

const mdg_system *mdg_case_system(const mdg_case *input) { return &input->system; }

void mdg_case_close(mdg_case *input) {
  if (input) mdg_case_free(input);
  free(input);
}

struct mdg_evaluator {
  mdg_result owner; /* of the target's adapter */
  mdg_target target;
  mdg_instance instance;
  char name[MDG_NAME_SIZE];
  mdg_arena arrays; /* of `outputs` */
  mdg_outputs outputs;
};

static mdg_status open_target(const mdg_system *system, const mdg_request *request, mdg_evaluator *evaluator,
                              mdg_error *error) {
  const mdg_call call = mdg_new_call(request, &evaluator->owner);
  const mdg_target *target = &evaluator->target;
  MDG_TRY(mdg_choose_one_target(&call, &evaluator->target, error));
  (void)snprintf(evaluator->name, sizeof evaluator->name, "%s/%s", target->backend->name,
                 mdg_precision_name(target->options.precision));
  return mdg_instance_open(target, system, &evaluator->instance, error);
}

mdg_status mdg_evaluator_open(const mdg_system *system, const mdg_request *request, mdg_evaluator **evaluator,
                              mdg_error *error) {
  mdg_request own;
  *evaluator = NULL;
  MDG_TRY(mdg_take_request(request, &own, error));
  MDG_ENTER(own.threads);
  mdg_evaluator *made = calloc(1, sizeof *made);
  if (!made) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for an evaluator");
  const mdg_status status = open_target(system, &own, made, error);
  if (status == MDG_OK)
    *evaluator = made;
  else
    mdg_evaluator_close(made);
  return status;
}

const char *mdg_evaluator_name(const mdg_evaluator *evaluator) { return evaluator->name; }

mdg_status mdg_evaluator_move(mdg_evaluator *evaluator, const mdg_box *box, const mdg_vec3 *position,
                              const mdg_quaternion *orientation, mdg_error *error) {
  const mdg_system *system = evaluator->instance.system;
  if (!position) return MDG_FAIL(error, MDG_ERROR_INPUT, "a move needs positions");
  if (orientation && !system->state->orientation)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the system has no orientations");
  MDG_ENTER(evaluator->target.options.threads);
  MDG_TRY(mdg_require_finite(system, "position", position, 3, error));
  MDG_TRY(mdg_require_finite(system, "orientation", orientation, 4, error));
  /* `set_state` only reads them. */
  const mdg_state state = {.position = (mdg_vec3 *)position, .orientation = (mdg_quaternion *)orientation};
  return MDG_CALL(&evaluator->instance, set_state, error, box, &state);
}

mdg_status mdg_evaluator_forces(mdg_evaluator *evaluator, bool per_atom, const mdg_outputs **outputs,
                                mdg_error *error) {
  MDG_ENTER(evaluator->target.options.threads);
  *outputs = NULL;
  mdg_arena_clear(&evaluator->arrays);
  MDG_TRY(mdg_finite_outputs(&evaluator->arrays, &evaluator->instance, per_atom, &evaluator->outputs, error));
  *outputs = &evaluator->outputs;
  return MDG_OK;
}

void mdg_evaluator_close(mdg_evaluator *evaluator) {
  if (!evaluator) return;
  mdg_instance_close(&evaluator->instance);
  mdg_arena_clear(&evaluator->arrays);
  mdg_result_clear(&evaluator->owner);
  free(evaluator);
}
