/* `fix nvt`: a Nose-Hoover chain on each fix's group, under velocity Verlet. */
#include "harness/engines/lammps/fix.h"
#include "harness/model/connections.h"

enum { USUAL_CHAIN = 3, MAX_CHAIN = 100, MAX_LOOPS = 1000 };

static mdg_status take_temperatures(mdg_words *words, nvt_settings *nvt) {
  double last;
  MDG_TRY(mdg_take_positive(words, "the first temperature", &nvt->temperature));
  MDG_TRY(mdg_take_positive(words, "the last temperature", &last));
  if (last != nvt->temperature) nvt->lacking = "with a ramp of temperature is not supported";
  return mdg_take_positive(words, "the damping time", &nvt->damping_time);
}

static mdg_status take_keyword(mdg_words *words, nvt_settings *nvt) {
  enum { TEMP, TCHAIN, TLOOP, DRAG };
  int keyword;
  int64_t count;
  double drag;
  const char *value;
  MDG_TRY(mdg_take_choice(words, "keyword", "temp|tchain|tloop|drag|mtk|pchain|ploop|nreset|flip", &keyword));
  switch (keyword) {
    case TEMP:
      return take_temperatures(words, nvt);
    case TCHAIN:
      MDG_TRY(mdg_take_integer(words, "tchain", 1, MAX_CHAIN, &count));
      nvt->chain.length = (int32_t)count;
      return MDG_OK;
    case TLOOP:
      MDG_TRY(mdg_take_integer(words, "tloop", 1, MAX_LOOPS, &count));
      nvt->chain.loops = (int32_t)count;
      return MDG_OK;
    case DRAG:
      MDG_TRY(mdg_take_not_negative(words, "drag", &drag));
      if (drag > 0) nvt->lacking = "with drag is not supported";
      return MDG_OK;
    default: /* of a barostat, which this fix does not have */
      return mdg_take_word(words, "the keyword's value", &value);
  }
}

mdg_status mdg_lmp_take_nvt(mdg_lmp *lmp, mdg_words *words, const char *name, fix *made) {
  nvt_settings *nvt = &made->nvt;
  nvt->chain = (mdg_chain){.length = USUAL_CHAIN, .loops = 1};
  while (mdg_words_left(words)) MDG_TRY(take_keyword(words, nvt));
  if (nvt->temperature == 0) return MDG_BAD(words, "nvt needs the keyword 'temp'");
  (void)snprintf(nvt->compute, sizeof nvt->compute, "%s_temp", name);
  return mdg_lmp_define_temperature(lmp, words, nvt->compute, made->group);
}

/* Runs the statement after it with `each` at every fix nvt. */
#define FOR_THERMOSTATS(lmp, each)                                                \
  for (int64_t n_ = 0; n_ < (lmp)->fixes.count; n_++)                             \
    for (const fix *(each) = (lmp)->fixes.entry[n_].value; (each); (each) = NULL) \
      if ((each)->role == THERMOSTATTED_INTEGRATOR)

static bool has_turning_integrator(const mdg_lmp *lmp) {
  for (int64_t n = 0; n < lmp->fixes.count; n++)
    if (((const fix *)lmp->fixes.entry[n].value)->role == TURNING_INTEGRATOR) return true;
  return false;
}

/* NULL if it is supported. `first` is the first fix nvt. */
static const char *what_it_lacks(const mdg_lmp *lmp, const fix *thermostat, const fix *first) {
  const nvt_settings *nvt = &thermostat->nvt;
  if (nvt->lacking) return nvt->lacking;
  if (!mdg_lmp_is_temperature_of(lmp, nvt->compute, thermostat->group))
    return "with another temperature than the plain one of its group is not supported";
  if (nvt->chain.length != first->nvt.chain.length || nvt->chain.loops != first->nvt.chain.loops)
    return "with another tchain or tloop than an earlier one is not supported";
  return NULL;
}

mdg_status mdg_lmp_check_thermostats(mdg_lmp *lmp) {
  const bool turns = has_turning_integrator(lmp);
  const fix *first = NULL;
  FOR_THERMOSTATS(lmp, each) {
    if (!first) first = each;
    const char *cause = turns ? "beside nve/asphere is not supported" : what_it_lacks(lmp, each, first);
    if (cause) return mdg_lmp_forbid_dynamics(lmp, each->place, each->style, cause);
  }
  return MDG_OK;
}

/* Returns whether it has any atom. */
static bool assign_group(const mdg_lmp *lmp, const fix *thermostat, int32_t group) {
  bool any = false;
  for (int64_t i = 0; i < lmp->atoms.count; i++) {
    if (!(mdg_lmp_atom_of_rank(lmp, i)->groups & thermostat->group)) continue;
    lmp->result->system.group[i] = group;
    any = true;
  }
  return any;
}

/* The atoms without a thermostat come last, in a group that is not coupled. */
static void group_the_rest(const mdg_system *system, mdg_coupling *coupling) {
  const int32_t last = coupling->group_count;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (system->group[i] >= 0) continue;
    system->group[i] = last;
    coupling->group[last] = (mdg_bath){.time = -1};
    coupling->group_count = last + 1;
  }
}

mdg_status mdg_lmp_export_thermostats(mdg_lmp *lmp) {
  mdg_arena *arena = &lmp->result->arena;
  mdg_system *system = &lmp->result->system;
  int64_t count = 0;
  FOR_THERMOSTATS(lmp, each) count += mdg_lmp_group_size(lmp, each->group) > 0;
  if (count == 0) return MDG_OK;
  mdg_coupling coupling = {.thermostat = MDG_NOSE_HOOVER, .temperature_interval = 1, .integrator = MDG_VELOCITY_VERLET};
  MDG_NEW(arena, coupling.group, count + 1, lmp->error);
  MDG_NEW(arena, system->group, system->atom_count, lmp->error);
  for (int64_t i = 0; i < system->atom_count; i++) system->group[i] = -1;
  FOR_THERMOSTATS(lmp, each) {
    if (!assign_group(lmp, each, coupling.group_count)) continue;
    /* LAMMPS's damping time is the inverse of an angular frequency, and the model's time is a period. */
    coupling.group[coupling.group_count++] = (mdg_bath){each->nvt.temperature, 2 * M_PI * each->nvt.damping_time};
    coupling.chain = each->nvt.chain;
  }
  group_the_rest(system, &coupling);
  MDG_NEW(arena, system->coupling, 1, lmp->error);
  *system->coupling = coupling;
  return mdg_count_freedoms(arena, system, lmp->error);
}
