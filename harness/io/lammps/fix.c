/* Fixes: which atoms move, and whether the case can take steps at all. A style that is not in the table is refused. */
#include <inttypes.h>

#include "harness/io/lammps/reader.h"

typedef enum {
  INTEGRATOR,
  OTHER_DYNAMICS, /* an integrator, thermostat or barostat that leaves the potential alone */
  OUTPUT
} fix_role;

typedef struct {
  const char *names;
  fix_role role;
} fix_style;

static const fix_style styles[] = {
    {"nve", INTEGRATOR},
    {"nvt|npt|nph|nvk|nphug|msst|npt/cauchy|nvt/sllod|nve/limit|nve/noforce|brownian|gld|gle|move", OTHER_DYNAMICS},
    {"nve/sphere|nvt/sphere|npt/sphere|nph/sphere|nve/asphere|nvt/asphere|npt/asphere|nph/asphere", OTHER_DYNAMICS},
    {"langevin|temp/berendsen|temp/rescale|temp/csvr|temp/csld|press/berendsen|press/langevin", OTHER_DYNAMICS},
    {"ave/time|ave/atom|ave/chunk|ave/histo|ave/histo/weight|ave/correlate|ave/correlate/long|ave/grid|print|vector|"
     "store/force|store/state|balance|halt",
     OUTPUT},
};

typedef struct {
  fix_role role;
  char style[32];
  uint32_t group;
  mdg_place place;
} fix;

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
  if (made.role == OUTPUT) mdg_lmp_skip(&lmp->tuning, words->place, made.style);
  if (made.role != INTEGRATOR) mdg_words_skip_rest(words);
  return mdg_lmp_define(lmp, words, &lmp->fixes, name, &made, sizeof made);
}

mdg_status mdg_lmp_unfix(mdg_lmp *lmp, mdg_words *words) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the name", &name));
  return mdg_lmp_forget(lmp, &lmp->fixes, name) ? MDG_OK : MDG_BAD(words, "there is no fix '%.80s'", name);
}

bool mdg_lmp_fix_uses_group(const mdg_lmp *lmp, uint32_t group) {
  for (int64_t i = 0; i < lmp->fixes.count; i++)
    if (((const fix *)lmp->fixes.entry[i].value)->group == group) return true;
  return false;
}

/* Keeps the first cause. */
static mdg_status forbid_dynamics(mdg_lmp *lmp, mdg_place place, const char *subject, const char *cause) {
  if (lmp->result->no_dynamics) return MDG_OK;
  char *text;
  MDG_TRY(mdg_text_printf(&lmp->result->arena, &text, lmp->error, "%s:%" PRId64 ": %s %s", place.path, place.line,
                          subject, cause));
  lmp->result->no_dynamics = text;
  return MDG_OK;
}

static mdg_status apply_integrator(mdg_lmp *lmp, const fix *integrator) {
  bool *mobile = lmp->result->system.mobile;
  for (int64_t i = 0; i < lmp->atoms.count; i++) {
    if (!(lmp->atoms.at[lmp->atoms.by_id[i].index].groups & integrator->group)) continue;
    if (mobile[i])
      return forbid_dynamics(lmp, integrator->place, integrator->style, "moves atoms that another fix moves too");
    mobile[i] = true;
  }
  return MDG_OK;
}

mdg_status mdg_lmp_finish_fixes(mdg_lmp *lmp) {
  mdg_case *result = lmp->result;
  if (lmp->odd_run_style.line)
    MDG_TRY(forbid_dynamics(lmp, lmp->odd_run_style, "run_style", "is supported only as verlet"));
  for (int64_t i = 0; i < lmp->fixes.count; i++) {
    const fix *each = lmp->fixes.entry[i].value;
    if (each->role == INTEGRATOR) MDG_TRY(apply_integrator(lmp, each));
    if (each->role == OTHER_DYNAMICS) MDG_TRY(forbid_dynamics(lmp, each->place, each->style, "is not supported"));
  }
  if (result->no_dynamics) MDG_NOTE(lmp->log, "%s, so the case gives forces but takes no steps", result->no_dynamics);

  bool any_mobile = false;
  for (int64_t i = 0; i < lmp->atoms.count; i++) any_mobile |= result->system.mobile[i];
  if (!any_mobile) MDG_TRY(forbid_dynamics(lmp, lmp->first_run, "no fix nve", "moves any atom"));
  for (int64_t i = 0; i < lmp->atoms.count && result->no_dynamics; i++) result->system.mobile[i] = true;
  return MDG_OK;
}
