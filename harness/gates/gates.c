#include "harness/gates/gates.h"

#include "harness/gates/each.h"
#include "harness/gates/known.h"

const mdg_gate mdg_gates[] = {
    {"forces", "forces, energies and virials agree with the reference, whatever is asked for", mdg_gate_forces},
    {"pairs", "the list holds each pair within the cut-off once, all through its life", mdg_gate_pairs},
    {"gradient", "forces and virial are the derivatives of the energy", mdg_gate_gradient},
    {"invariance", "moving, turning, renumbering or replicating changes nothing", mdg_gate_invariance},
    {"energy", "steps are leap-frog's, and conserve energy", mdg_gate_energy},
    {"constraints", "lengths, velocities, momentum and virial are right after LINCS and SETTLE", mdg_gate_constraints},
    {"ensemble", "with coupling on, kinetic energy and volume have the promised distribution", mdg_gate_ensemble},
    {"known", "stored engine answers and published values are reproduced", mdg_gate_known},
    {NULL, NULL, NULL}};

mdg_status mdg_gate_run(const mdg_gate *gate, const mdg_trial *trial, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, gate->name, NULL);
  MDG_PROGRESS(trial->log, "checking %s", name);
  MDG_SCOPED_GATE_CACHE(cache);
  mdg_trial cached = *trial;
  if (!cached.cache) cached.cache = &cache;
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
  return mdg_gate_judge(trial, (mdg_measurement){gate, part, mdg_worst_value(worst), 1, details}, error, "%s",
                        worst->comparisons ? worst->text : "nothing was compared");
}
