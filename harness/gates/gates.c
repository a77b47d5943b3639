#include "harness/gates/gates.h"

#include <string.h>

#include "core/json.h"
#include "harness/backends/adapter.h"
#include "harness/gates/each.h"
#include "harness/gates/known.h"
#include "harness/gates/opaque/gates.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"

enum {
  FORCES = 1U << MDG_STAGE_FORCES,
  CONSTRAINTS = 1U << MDG_STAGE_SETTLE | 1U << MDG_STAGE_LINCS,
  WHOLE_STEP = (1U << MDG_STAGE_COUNT) - 1
};

static mdg_status needs_dynamics(const mdg_trial *trial, mdg_error *error) {
  const char *obstacle = trial->input->no_dynamics;
  return obstacle ? MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "%s", obstacle) : MDG_OK;
}

static mdg_status needs_constraints(const mdg_trial *trial, mdg_error *error) {
  if (!mdg_has_constraints(trial->warm)) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no constraints");
  return needs_dynamics(trial, error);
}

static mdg_status needs_answers(const mdg_trial *trial, mdg_error *error) {
  if (trial->input->known_path) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "this system has no stored answers");
}

const mdg_gate mdg_gates[] = {
    {"forces", "forces, energies and virials agree with the reference, whatever is asked for", mdg_gate_forces,
     .stages = FORCES, .isolates = true, .shrinks = true, .without_reference = mdg_opaque_forces},
    {"pairs", "the list holds each pair within the cut-off once, all through its life", mdg_gate_pairs,
     .stages = FORCES, .reads_list = true, .shrinks = true},
    {"gradient", "forces and virial are the derivatives of the energy", mdg_gate_gradient, .stages = FORCES,
     .isolates = true, .shrinks = true, .without_reference = mdg_opaque_gradient},
    {"invariance", "moving, turning, renumbering or replicating changes nothing", mdg_gate_invariance, .stages = FORCES,
     .isolates = true, .shrinks = true, .without_reference = mdg_opaque_invariance},
    {"energy", "steps are leap-frog's, and conserve energy", mdg_gate_energy, .applies = needs_dynamics,
     .stages = WHOLE_STEP, .shrinks = true, .without_reference = mdg_opaque_energy},
    {"constraints", "lengths, velocities, momentum and virial are right after LINCS and SETTLE", mdg_gate_constraints,
     .applies = needs_constraints, .stages = CONSTRAINTS, .shrinks = true},
    {"ensemble", "with coupling on, kinetic energy and volume have the promised distribution", mdg_gate_ensemble,
     .applies = mdg_ensemble_applies, .stages = WHOLE_STEP},
    {"known", "stored engine answers and published values are reproduced", mdg_gate_known, .applies = needs_answers,
     .stages = FORCES, .cold = true},
    {"continuity", "two atoms are drawn through each cut-off, and discontinuities are reported", .stages = FORCES,
     .isolates = true, .shrinks = true, .without_reference = mdg_opaque_continuity},
    {NULL}};

const mdg_gate *mdg_gate_named(const char *name) {
  const mdg_gate *gate = mdg_gates;
  while (gate->name && strcmp(gate->name, name) != 0) gate++;
  return gate;
}

bool mdg_lacks_reference(const mdg_target *target, const mdg_system *system) {
  return mdg_is_opaque(system) || mdg_adapter_of(target)->reads_input;
}

bool mdg_gate_is_usual(const mdg_gate *gate, const mdg_target *target, const mdg_system *system) {
  return gate->run || mdg_lacks_reference(target, system);
}

static mdg_status applies_to_case(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error) {
  const mdg_system *system = &trial->input->system;
  if (!mdg_lacks_reference(trial->target, system)) return gate->applies ? gate->applies(trial, error) : MDG_OK;
  MDG_TRY(mdg_require_own_potential(trial->target, system, error));
  return gate->without_reference ? MDG_OK : MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "this gate needs a reference");
}

static bool checks_own_work(const mdg_gate *gate, const mdg_trial *trial) {
  if (gate->reads_list && !trial->target->backend->visit_pairs) return false;
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++)
    if (gate->stages & 1U << stage && mdg_target_does(trial->target, trial->warm, stage)) return true;
  return false;
}

mdg_status mdg_gate_applies(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error) {
  if (mdg_adapter_of(trial->target)->rest && !checks_own_work(gate, trial))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "plug-in %s provides nothing that this gate checks in this case",
                    trial->target->backend->name);
  return applies_to_case(gate, trial, error);
}

mdg_status mdg_gate_run(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, gate->name, NULL);
  MDG_PROGRESS(trial->log, "checking %s", name);
  MDG_SCOPED_GATE_CACHE(cache);
  mdg_trial cached = *trial;
  if (!cached.cache) cached.cache = &cache;
  /* A cold gate may have no warm state. */
  const mdg_system isolated = gate->isolates ? mdg_isolate_terms(trial->target, trial->warm) : (mdg_system){0};
  if (gate->isolates && isolated.omitted_terms != trial->warm->omitted_terms) {
    cached.warm = &isolated;
    cached.cache = &cache;
  }
  const bool with_reference = gate->run && !mdg_lacks_reference(trial->target, &trial->input->system);
  mdg_status status = applies_to_case(gate, trial, error);
  if (status == MDG_OK) status = (with_reference ? gate->run : gate->without_reference)(&cached, error);
  return mdg_gate_settle(trial, gate->name, NULL, status, error);
}

mdg_status mdg_gate_subject(const mdg_trial *trial, bool smooth, mdg_subject **subject, mdg_error *error) {
  MDG_TRY(mdg_cached_subject(trial->cache, trial->warm, smooth, subject, error));
  return mdg_cached_sum(trial->cache, *subject, mdg_target_resolution(trial->target, (*subject)->system), error);
}

mdg_status mdg_gate_judge_worst(const mdg_trial *trial, const char *gate, const char *part, const mdg_worst *worst,
                                json_t *details, mdg_error *error) {
  if (!details) details = json_object();
  (void)json_object_set_new(details, "comparisons", json_integer(worst->comparisons));
  const mdg_measurement measured = {gate, part, mdg_worst_value(worst), 1, details};
  const char *scope = trial->warm->omitted_terms ? ". These values are of the plug-in's terms alone" : "";
  if (worst->comparisons) return mdg_gate_judge(trial, measured, error, "%s%s", worst->text, scope);
  return mdg_gate_cannot_tell(trial, measured, error, "nothing was compared; use a case with more atoms");
}

static json_t *term_names(const mdg_system *system) {
  const uint32_t terms = mdg_system_terms(system);
  json_t *names = json_array();
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++)
    if (terms & 1U << term) (void)json_array_append_new(names, json_string(mdg_term_name(term)));
  return names;
}

mdg_status mdg_gate_judge_forces(const mdg_trial *trial, const char *gate, const mdg_worst *worst, double seen,
                                 json_t *details, mdg_error *error) {
  if (!details) details = json_object();
  (void)json_object_set_new(details, "smallest_error_seen", mdg_json_number(seen));
  if (trial->warm->omitted_terms) (void)json_object_set_new(details, "terms", term_names(trial->warm));
  if (worst->excess > 1 || seen <= MDG_LEAST_ERROR_SEEN)
    return mdg_gate_judge_worst(trial, gate, NULL, worst, details, error);
  const mdg_measurement measured = {gate, NULL, mdg_worst_value(worst), 1, details};
  /* The built-in cases are made for whole potentials, and a dimer among them has no three-body force. */
  if (seen >= 1 && trial->warm->omitted_terms && trial->input->built_in) {
    json_decref(details);
    return mdg_gate_skip(trial, gate, NULL, "the plug-in's terms have no force in this case", error);
  }
  if (seen >= 1)
    return mdg_gate_cannot_tell(trial, measured, error,
                                "every force%s is zero to within rounding, as no pair is in range or they cancel by "
                                "symmetry, so no error in one could show. Use a denser system, or one whose atoms are "
                                "off their lattice sites",
                                trial->warm->omitted_terms ? " of the plug-in's terms" : "");
  return mdg_gate_cannot_tell(trial, measured, error,
                              "the forces are so near their rounding limits that an error under %.2g%% could not show. "
                              "Use a warmer system, a smaller box, or double precision",
                              100 * seen);
}
