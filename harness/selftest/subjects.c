#include "harness/selftest/subjects.h"

#include <string.h>

#include "core/files.h"
#include "harness/engines/catalog.h"
#include "harness/model/model.h"
#include "harness/model/random.h"

#define VAPOUR "self-test/molecules.mdp"

const mdg_self_case mdg_self_cases[] = {
    {"crystal", "null-types", "forces pairs gradient invariance energy", 0, 60, .settings = {{"cells", "332"}}},
    {"ellipsoids", "ellipsoid-pairs", "forces pairs gradient invariance energy", .warmup_steps = 20},
    {"lj-cut", "lj-bonded", "forces gradient invariance", 0, 20, .settings = {{"copies", "2 3 2"}}},
    {"eam", "eam-alloy", "forces gradient invariance", 12, .warmup_steps = 20},
    {"tersoff", "tersoff-alloy", "forces gradient invariance", 16, .warmup_steps = 20},
    {"molecules", VAPOUR, "forces pairs gradient invariance energy constraints", .warmup_steps = 100},
    {"mesh", VAPOUR, "forces gradient invariance", 0, 30, .settings = {{"coulombtype", "PME"}, {"rvdw", "0.55"}}},
    {"lj-mesh", VAPOUR, "forces gradient invariance", 0, 30,
     .settings = {{"vdwtype", "PME"}, {"vdw-modifier", "potential-shift"}, {"rvdw-switch", "0"}}},
    {"sites", "sites/sites.mdp", "forces gradient invariance energy", 0, 30,
     .settings = {{"coulombtype", "reaction-field"}, {"epsilon-rf", "0"}}},
    {"tethers", "tethers", "forces gradient invariance", .warmup_steps = 20},
    {"rings", "rings/rings.mdp", "forces energy", 0, 20, .settings = {{"mass-repartition-factor", "1.5"}}},
    {"gas", "ensemble-nvt", "forces energy ensemble", .warmup_steps = 200},
    {"unsteady", VAPOUR, "energy", 0, 100, .settings = {{"tau-t", "0.05"}, {"dt", "0.003"}, {"lincs-iter", "1"}}},
    {"berendsen", "ensemble/nvt.mdp", "ensemble", 0, 200, .settings = {{"tcoupl", "Berendsen"}}},
    {"md-vv", VAPOUR, "energy", 0, 100,
     .settings = {{"integrator", "md-vv"}, {"tcoupl", "Nose-Hoover"}, {"pcoupl", "no"}, {"comm-grps", "BRA BNT"}}},
    {"sd", VAPOUR, "energy", 0, 100, .settings = {{"integrator", "sd"}, {"pcoupl", "Berendsen"}}},
    {"liquid", "argon", "pairs", 256, .warmup_steps = 10},
    {"stored", "narrow", "known", 16, .warmup_steps = 0},
    {NULL}};

const mdg_self_case *mdg_self_case_named(const char *name) {
  for (const mdg_self_case *subject = mdg_self_cases; subject->name; subject++)
    if (strcmp(subject->name, name) == 0) return subject;
  return NULL;
}

/* No gate's name is part of another's. */
bool mdg_self_case_has_gate(const mdg_self_case *subject, const char *gate) { return strstr(subject->gates, gate); }

mdg_target mdg_self_reference(void) { return (mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}}; }

static mdg_status load(const mdg_self_case *subject, mdg_case *input, mdg_error *error) {
  char folder[PATH_MAX], path[PATH_MAX];
  int32_t count = 0;
  while (count < (int32_t)(sizeof subject->settings / sizeof *subject->settings) && subject->settings[count].key)
    count++;
  mdg_case_request request = {subject->input, subject->atoms, .variables = subject->settings, .variable_count = count};
  if (strchr(subject->input, '/')) {
    MDG_TRY(mdg_data_folder("datasets", folder, error));
    MDG_TRY(mdg_path(path, error, "%s/%s", folder, subject->input));
    request.name = path;
    if (!mdg_engine_of(path)->takes_variables)
      request = (mdg_case_request){path, .overrides = subject->settings, .override_count = count};
  }
  MDG_TRY(mdg_case_load(&request, NULL, input, error));
  input->name = subject->name;
  return MDG_OK;
}

mdg_status mdg_specimen_make(const mdg_self_case *subject, uint64_t seed, mdg_specimen *specimen, mdg_error *error) {
  mdg_arena *arena = &specimen->input.arena;
  specimen->seed = seed;
  MDG_TRY(load(subject, &specimen->input, error));
  mdg_case stirred = {.warmup_steps = subject->warmup_steps, .name = subject->name};
  gsl_rng random;
  MDG_TRY(mdg_system_copy(arena, &specimen->input.system, &stirred.system, error));
  MDG_TRY(mdg_random_new(arena, seed, &random, error));
  mdg_vec3 *velocity = stirred.system.state->velocity;
  for (int64_t i = 0; i < stirred.system.atom_count; i++)
    velocity[i] = mdg_scale(mdg_norm(velocity[i]), mdg_random_direction(&random));
  const mdg_target reference = mdg_self_reference();
  return mdg_warm_up(arena, &stirred, &reference, seed, NULL, &specimen->warm, error);
}

void mdg_specimen_free(mdg_specimen *specimen) {
  mdg_gate_cache_clear(&specimen->cache);
  mdg_case_free(&specimen->input);
}

mdg_status mdg_specimen_check(mdg_specimen *specimen, const mdg_gate *gate, const mdg_target *target, json_t *checks,
                              mdg_error *error) {
  json_auto_t *record = json_pack("{s:O, s:[]}", "checks", checks, "series");
  if (!record) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the checks");
  const mdg_target reference = mdg_self_reference();
  const mdg_trial trial = {.input = &specimen->input,
                           .warm = &specimen->warm,
                           .target = target,
                           .reference = &reference,
                           .seed = specimen->seed,
                           .record = record,
                           .cache = &specimen->cache};
  return mdg_gate_run(gate, &trial, error);
}
