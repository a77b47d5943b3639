/* A dump's settings as the lines of an .mdp, and its groups as an index file. Most keys are printed as an .mdp has
 * them. One that is not known here is handed on, so that the reader of an .mdp refuses it by name. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/tpr/dump.h"

enum { MOST_ORDER = 12 }; /* of GROMACS's splines */

const char *mdg_tpr_setting(const mdg_tpr *tpr, const char *key) {
  const char *value = mdg_setting_value(tpr->settings.at, (int32_t)tpr->settings.count, key);
  return value ? value : "";
}

static mdg_status give(const mdg_tpr *tpr, const char *key, const char *value) {
  return mdg_gmx_add_line(tpr->gmx, (mdg_place){tpr->path, 0}, key, value);
}

static bool is_all(const char *values, const char *letters) { return !values[strspn(values, letters)]; }

/* grompp makes this group of the atoms that no named group has. */
static bool has_groups(const mdg_tpr_groups *groups) {
  return groups->names.count > 1 || (groups->names.count == 1 && strcmp(groups->names.word[0], "rest") != 0);
}

/* grompp turns `auto` into a constant where all groups have one temperature, and else into no constant. */
static bool is_automatic(const mdg_tpr *tpr) {
  const char *temperatures = mdg_tpr_setting(tpr, "ref-t"), *ensemble = mdg_tpr_setting(tpr, "ensemble-temperature");
  const size_t length = strcspn(temperatures, " ");
  return !*ensemble || (strlen(ensemble) == length && strncmp(ensemble, temperatures, length) == 0);
}

/* Those that are switched on under another name than an .mdp's. `off` has the letters of a value that is off. */
static const struct {
  const char *printed, *key, *off;
} switches[] = {{"acc", "accelerate", "0 \t"},
                {"nfreeze", "freezegrps", "N "},
                {"energygrp-flags*", "energygrp-excl", "0 "},
                {"electric-field-x-E0", "electric-field-x", "0"},
                {"electric-field-y-E0", "electric-field-y", "0"},
                {"electric-field-z-E0", "electric-field-z", "0"},
                {"fmm-backend", "fmm-backend", "inactive"}};

static bool is_module_switch(const char *key) {
  const char *last = strrchr(key, '-');
  return last && strcmp(last, "-active") == 0;
}

/* A size that the spacing gave is chosen again, so that it follows copies, another box or another spacing. */
static bool follows_spacing(const mdg_tpr *tpr, int axis, const char *printed) {
  double spacing;
  int64_t size, order;
  if (!mdg_text_to_real(mdg_tpr_setting(tpr, "fourierspacing"), &spacing) || spacing <= 0) return false;
  if (!mdg_text_to_integer(mdg_tpr_setting(tpr, "pme-order"), &order) || order < 1 || order > MOST_ORDER) return false;
  return mdg_text_to_integer(printed, &size) &&
         size == mdg_gmx_mesh_size(mdg_norm(tpr->box.at[axis]), spacing, (int32_t)order);
}

static bool is_left_out(const mdg_tpr *tpr, const mdg_setting *setting) {
  /* The masses have been repartitioned already. The others are results, or belong to a method that is off or refused.
   */
  static const char spent[] =
      "mass-repartition-factor|posres-com*|nrdf|ngQM|dr-fc|dr-tau|electric-field-*|nstxout*|"
      "nstvout|nstfout|compressed-x-precision|interactiveMD|IMD-atoms";
  const char *key = setting->key;
  if (is_module_switch(key)) return strcmp(setting->value, "false") == 0;
  if (mdg_gmx_choice_index("ensemble-temperature*", key) >= 0) return is_automatic(tpr);
  if (mdg_gmx_choice_index("ref-t|tau-t|annealing", key) >= 0) return !has_groups(&tpr->groups[MDG_TPR_THERMOSTAT]);
  const int axis = mdg_choice_index("fourier-nx|fourier-ny|fourier-nz", key);
  if (axis >= 0) return follows_spacing(tpr, axis, setting->value);
  if (strcmp(key, "nh-chain-length") == 0 && strcmp(setting->value, "0") == 0) return true;
  return mdg_gmx_choice_index(spent, key) >= 0 || mdg_gmx_is_idle_key(key);
}

static mdg_status give_setting(const mdg_tpr *tpr, const mdg_setting *setting) {
  const char *value = setting->value;
  for (size_t n = 0; n < MDG_LENGTH_OF(switches); n++)
    if (mdg_gmx_choice_index(switches[n].printed, setting->key) >= 0)
      return is_all(value, switches[n].off) ? MDG_OK : give(tpr, switches[n].key, value);
  if (is_left_out(tpr, setting)) return MDG_OK;
  const int word = mdg_choice_index("true|false|inf", value);
  return give(tpr, setting->key, word < 0 ? value : (const char *const[]){"yes", "no", "0"}[word]);
}

/* The first `count` of xx, yy, zz, xy, xz and yz; of two, the second is zz. */
static mdg_status give_tensor(const mdg_tpr *tpr, const char *key, const mdg_tpr_vectors *rows, int count) {
  static const int row[6] = {0, 1, 2, 1, 2, 2}, column[6] = {0, 1, 2, 0, 0, 1};
  if (rows->count != 3) return MDG_OK;
  char values[6 * 32] = "", number[MDG_REAL_TEXT_BYTES];
  for (int n = 0; n < count; n++) {
    const int element = count == 2 ? 2 * n : n;
    mdg_text_from_real(number, "%.9g", rows->at[row[element]].at[column[element]]);
    mdg_text_append(values, sizeof values, " %s", number);
  }
  return give(tpr, key, values);
}

static mdg_status give_tensors(const mdg_tpr *tpr) {
  const int form = mdg_gmx_choice_index("Isotropic|Anisotropic", mdg_tpr_setting(tpr, "pcoupltype"));
  const int count = form == 0 ? 1 : form == 1 ? 6 : 2;
  MDG_TRY(give_tensor(tpr, "ref-p", &tpr->pressure, count));
  MDG_TRY(give_tensor(tpr, "compressibility", &tpr->compressibility, count));
  return give_tensor(tpr, "deform", &tpr->deformation, 6);
}

static mdg_status give_groups(const mdg_tpr *tpr, const char *key, const mdg_tpr_groups *groups) {
  if (!has_groups(groups)) return MDG_OK;
  char *names;
  MDG_TRY(mdg_text_printf(&tpr->gmx->arena, &names, tpr->gmx->error, "%s", groups->names.word[0]));
  for (int64_t n = 1; n < groups->names.count; n++)
    MDG_TRY(mdg_text_printf(&tpr->gmx->arena, &names, tpr->gmx->error, "%s %s", names, groups->names.word[n]));
  return give(tpr, key, names);
}

mdg_status mdg_tpr_give_settings(const mdg_tpr *tpr) {
  for (int64_t n = 0; n < tpr->settings.count; n++) MDG_TRY(give_setting(tpr, &tpr->settings.at[n]));
  MDG_TRY(give_tensors(tpr));
  MDG_TRY(give_groups(tpr, "tc-grps", &tpr->groups[MDG_TPR_THERMOSTAT]));
  return give_groups(tpr, "comm-grps", &tpr->groups[MDG_TPR_MOMENTUM]);
}

/* A NULL `groups` has every atom in its first. */
static void put_group(FILE *stream, const mdg_tpr *tpr, const char *name, const mdg_tpr_groups *groups, int number) {
  MDG_PUT(stream, "[ %s ]\n", name);
  for (int64_t i = 0; i < tpr->positions.count; i++)
    if ((groups && groups->of_atom.count ? groups->of_atom.at[i] : 0) == number)
      MDG_PUT(stream, "%" PRId64 "\n", i + 1);
}

/* A group that both keys name is written once. `System` is there for keys that --mdp sets. */
mdg_status mdg_tpr_write_index(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_tpr *tpr = context;
  bool has_system = false;
  for (const mdg_tpr_groups *groups = tpr->groups; groups < tpr->groups + MDG_TPR_GROUPINGS; groups++)
    for (int n = 0; n < groups->names.count && has_groups(groups); n++) {
      const char *name = groups->names.word[n];
      bool is_repeated = false;
      for (int64_t m = 0; groups > tpr->groups && m < tpr->groups->names.count; m++)
        is_repeated |= mdg_gmx_same(name, tpr->groups->names.word[m]);
      if (!is_repeated) put_group(stream, tpr, name, groups, n);
      has_system |= mdg_gmx_same(name, "System");
    }
  if (!has_system) put_group(stream, tpr, "System", NULL, 0);
  return MDG_OK;
}
