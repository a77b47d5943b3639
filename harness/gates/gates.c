#include "harness/gates/gates.h"

#include <string.h>

#include "core/json.h"
#include "harness/backends/adapter.h"
#include "harness/gates/each.h"
#include "harness/gates/known.h"
#include "harness/model/model.h"

const mdg_gate mdg_gates[] = {
    {"forces", "forces, energies and virials agree with the reference, whatever is asked for", mdg_gate_forces, true,
     .isolates = true},
    {"pairs", "the list holds each pair within the cut-off once, all through its life", mdg_gate_pairs, true},
    {"gradient", "forces and virial are the derivatives of the energy", mdg_gate_gradient, true, .isolates = true},
    {"invariance", "moving, turning, renumbering or replicating changes nothing", mdg_gate_invariance, true,
     .isolates = true},
    {"energy", "steps are leap-frog's, and conserve energy", mdg_gate_energy, true},
    {"constraints", "lengths, velocities, momentum and virial are right after LINCS and SETTLE", mdg_gate_constraints,
     true},
    {"ensemble", "with coupling on, kinetic energy and volume have the promised distribution", mdg_gate_ensemble},
    {"known", "stored engine answers and published values are reproduced", mdg_gate_known},
    {NULL, NULL, NULL}};

const mdg_gate *mdg_gate_named(const char *name) {
  const mdg_gate *gate = mdg_gates;
  while (gate->name && strcmp(gate->name, name) != 0) gate++;
  return gate;
}

mdg_status mdg_gate_run(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, gate->name, NULL);
  MDG_PROGRESS(trial->log, "checking %s", name);
  MDG_SCOPED_GATE_CACHE(cache);
  mdg_trial cached = *trial;
  if (!cached.cache) cached.cache = &cache;
  const mdg_system isolated = mdg_isolate_terms(trial->target, trial->warm);
  if (gate->isolates && isolated.omitted_terms != trial->warm->omitted_terms) {
    cached.warm = &isolated;
    cached.cache = &cache;
  }
  return mdg_gate_settle(trial, gate->name, NULL, gate->run(&cached, error), error);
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
  if (worst->comparisons) return mdg_gate_judge(trial, measured, error, "%s", worst->text);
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
  if (seen >= 1)
    return mdg_gate_cannot_tell(trial, measured, error,
                                "every force is zero to within rounding, as no pair is in range or they cancel by "
                                "symmetry, so no error in one could show. Use a denser system, or one whose atoms are "
                                "off their lattice sites");
  return mdg_gate_cannot_tell(trial, measured, error,
                              "the forces are so near their rounding limits that an error under %.2g%% could not show. "
                              "Use a warmer system, a smaller box, or double precision",
                              100 * seen);
}
