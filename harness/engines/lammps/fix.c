/* Fixes: which atoms move, and whether the case can take steps at all. A style that is not in the table is refused. */
#include "harness/engines/lammps/fix.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  const char *names;
  fix_role role;
} fix_style;

static const fix_style styles[] = {
    {"nve", INTEGRATOR},
    {"nvt", THERMOSTATTED_INTEGRATOR},
    {"nve/asphere", TURNING_INTEGRATOR},
    {"enforce2d", PLANE},
    {"npt|nph|nvk|nphug|msst|npt/cauchy|nvt/sllod|nve/limit|nve/noforce|brownian|gld|gle|move|dt/reset",
     OTHER_DYNAMICS},
    {"nve/sphere|nvt/sphere|npt/sphere|nph/sphere|nvt/asphere|npt/asphere|nph/asphere", OTHER_DYNAMICS},
    {"langevin|temp/berendsen|temp/rescale|temp/csvr|temp/csld|press/berendsen|press/langevin", OTHER_DYNAMICS},
    {"ave/time|ave/atom|ave/chunk|ave/histo|ave/histo/weight|ave/correlate|ave/correlate/long|ave/grid|print|vector|"
     "store/force|store/state|balance|halt|property/atom",
     OUTPUT},
};

mdg_status mdg_lmp_fix(mdg_lmp *lmp, mdg_words *words) {
  const char *name, *style_name;
  fix made = {.place = words->place};
  MDG_TRY(mdg_take_word(words, "the name", &name));
  MDG_TRY(mdg_lmp_take_group(lmp, words, &made.group));
  MDG_TRY(mdg_lmp_take_style(words, &style_name));
  const fix_style *style = MDG_FIND_ROW(styles, style_name);
  if (!style) return MDG_BAD(words, "style '%.80s' may change forces or motion and is not supported", style_name);
  made.role = style->role;
  (void)snprintf(made.style, sizeof made.style, "fix %s", style_name);
  lmp->only_output = made.role == OUTPUT;
  if (made.role == OUTPUT) mdg_lmp_skip(&lmp->tuning, words->place, made.style);
  if (made.role == PLANE && lmp->dimension != 2) return MDG_BAD(words, "enforce2d needs dimension 2");
  if (made.role == THERMOSTATTED_INTEGRATOR) MDG_TRY(mdg_lmp_take_nvt(lmp, words, name, &made));
  for (int64_t n = words->next; strcmp(style_name, "property/atom") == 0 && n < words->count; n++)
    if (strcmp(words->word[n], "rmass") == 0) return MDG_BAD(words, "property/atom with 'rmass' is not supported");
  if (made.role >= OTHER_DYNAMICS) mdg_words_skip_rest(words);
  return mdg_lmp_define(lmp, words, &lmp->fixes, name, &made, sizeof made);
}

mdg_status mdg_lmp_unfix(mdg_lmp *lmp, mdg_words *words) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the name", &name));
  const fix *known = mdg_lmp_find(&lmp->fixes, name);
  lmp->only_output = known && known->role == OUTPUT;
  return mdg_lmp_forget(lmp, &lmp->fixes, name) ? MDG_OK : MDG_BAD(words, "there is no fix '%.80s'", name);
}

bool mdg_lmp_fix_uses_group(const mdg_lmp *lmp, uint32_t group) {
  for (int64_t i = 0; i < lmp->fixes.count; i++)
    if (((const fix *)lmp->fixes.entry[i].value)->group == group) return true;
  return false;
}

mdg_status mdg_lmp_forbid_dynamics(mdg_lmp *lmp, mdg_place place, const char *subject, const char *cause) {
  if (lmp->result->no_dynamics) return MDG_OK;
  char *text;
  MDG_TRY(mdg_text_printf(&lmp->result->arena, &text, lmp->error, "%s:%" PRId64 ": %s %s", place.path, place.line,
                          subject, cause));
  lmp->result->no_dynamics = text;
  return MDG_OK;
}

static mdg_status apply_integrator(mdg_lmp *lmp, const fix *integrator) {
  const mdg_system *system = &lmp->result->system;
  for (int64_t i = 0; i < lmp->atoms.count; i++) {
    const mdg_lmp_atom *atom = mdg_lmp_atom_of_rank(lmp, i);
    if (!(atom->groups & integrator->group)) continue;
    if (system->mobile[i])
      return mdg_lmp_forbid_dynamics(lmp, integrator->place, integrator->style,
                                     "moves atoms that another fix moves too");
    system->mobile[i] = true;
    if (integrator->role != TURNING_INTEGRATOR) continue;
    if (!mdg_lmp_is_extended(lmp, atom))
      return MDG_BAD_AT(lmp->error, integrator->place, "%s needs ellipsoids, and atom %" PRId64 " is a point",
                        integrator->style, atom->id);
    if (system->inertia) system->inertia[i] = mdg_lmp_inertia(mdg_lmp_body_of(lmp, atom));
  }
  return MDG_OK;
}

/* A planar system holds all of its atoms in the plane, so `fix enforce2d` must too. */
static mdg_status apply_plane(mdg_lmp *lmp, uint32_t groups) {
  const mdg_system *system = &lmp->result->system;
  for (int64_t i = 0; i < lmp->atoms.count; i++) {
    if (mdg_lmp_atom_of_rank(lmp, i)->groups & groups) {
      system->state->velocity[i].z = 0;
      mdg_vec3 *momentum = system->state->angular_momentum;
      if (momentum) momentum[i] = mdg_vec(0, 0, momentum[i].z);
    } else if (system->mobile[i]) {
      MDG_TRY(
          mdg_lmp_forbid_dynamics(lmp, lmp->first_run, "dimension 2", "needs fix enforce2d on every atom that moves"));
    }
  }
  return MDG_OK;
}

mdg_status mdg_lmp_finish_fixes(mdg_lmp *lmp) {
  mdg_case *result = lmp->result;
  if (lmp->odd_run_style.line)
    MDG_TRY(mdg_lmp_forbid_dynamics(lmp, lmp->odd_run_style, "run_style", "is supported only as verlet"));
  uint32_t held_in_plane = 0;
  for (int64_t i = 0; i < lmp->fixes.count; i++) {
    const fix *each = lmp->fixes.entry[i].value;
    if (each->role == PLANE) held_in_plane |= each->group;
    if (each->role <= TURNING_INTEGRATOR) MDG_TRY(apply_integrator(lmp, each));
    if (each->role == OTHER_DYNAMICS)
      MDG_TRY(mdg_lmp_forbid_dynamics(lmp, each->place, each->style, "is not supported"));
  }
  MDG_TRY(mdg_lmp_check_thermostats(lmp));
  if (lmp->dimension == 2) MDG_TRY(apply_plane(lmp, held_in_plane));
  if (result->no_dynamics) MDG_NOTE(lmp->log, "%s, so the case gives forces but takes no steps", result->no_dynamics);

  bool any_mobile = false;
  for (int64_t i = 0; i < lmp->atoms.count; i++) any_mobile |= result->system.mobile[i];
  if (!any_mobile) MDG_TRY(mdg_lmp_forbid_dynamics(lmp, lmp->first_run, "no fix nve", "moves any atom"));
  for (int64_t i = 0; i < lmp->atoms.count && result->no_dynamics; i++) result->system.mobile[i] = true;
  return result->no_dynamics ? MDG_OK : mdg_lmp_export_thermostats(lmp);
}
