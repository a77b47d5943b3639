/* Which back ends a figure draws, under what names and in what styles. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/report/figures.h"

static const char *label_of(const mdg_digest *run) { return mdg_json_get_text(run->context, "label"); }

static const char *device_of(const mdg_digest *run, const mdg_name_parts *name) {
  return mdg_json_get_text(mdg_device_of(run, name), "name");
}

static void backend_of(const mdg_name_parts *name, char backend[MDG_NAME_SIZE]) {
  (void)snprintf(backend, MDG_NAME_SIZE, "%.*s", (int)strcspn(name->target, "/"), name->target);
}

bool mdg_selects(const char *word, const mdg_digest *run, const mdg_name_parts *name) {
  char backend[MDG_NAME_SIZE];
  backend_of(name, backend);
  return strcmp(word, name->target) == 0 || fnmatch(word, name->target, 0) == 0 || strcmp(word, backend) == 0 ||
         (*word && strcmp(word, label_of(run)) == 0);
}

bool mdg_is_selected(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name) {
  for (int64_t s = 0; s < source->selected.count; s++)
    if (mdg_selects(source->selected.at[s], run, name)) return true;
  return source->selected.count == 0;
}

static bool same_in(const mdg_digest *run, const mdg_digest *other, const char *key) {
  return strcmp(mdg_json_get_text(run->context, key), mdg_json_get_text(other->context, key)) == 0;
}

/* A small record of newer kernels is there to be compared, and so is any record of a plug-in. */
bool mdg_gives_way_to(const mdg_figure_source *source, const mdg_digest *run, const mdg_digest *other,
                      const mdg_name_parts *name) {
  if (source->all_records || mdg_plugin_of(run, name) || 2 * run->timing_count >= other->timing_count) return false;
  if (!same_in(run, other, "label") || !mdg_same_machine(run->record, other->record)) return false;
  const bool is_older = strcmp(mdg_json_get_text(run->context, "date"), mdg_json_get_text(other->context, "date")) < 0;
  const bool is_there_for_a_plugin = json_object_get(run->context, "plugins") && same_in(run, other, "kernel_hash");
  return (is_older && !same_in(run, other, "kernel_hash")) || is_there_for_a_plugin;
}

bool mdg_gives_way(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name) {
  MDG_EACH_RUN (other, source)
    if (mdg_gives_way_to(source, run, other, name) && !isnan(mdg_threads_of(other, name->target))) return true;
  return false;
}

/* The NEW of a --rename OLD=NEW, or NULL. Either side may hold an equals sign, so the option is never split. */
static const char *new_name(const mdg_figure_source *source, const char *old) {
  const size_t length = strlen(old);
  for (int64_t r = 0; r < source->renames.count && length > 0; r++) {
    const char *rename = source->renames.at[r];
    if (strncmp(rename, old, length) != 0 || rename[length] != '=') continue;
    (void)json_object_set_new_nocheck(source->renamed, rename, json_true());
    return rename + length + 1;
  }
  return NULL;
}

static void rename_text(const mdg_figure_source *source, char text[MDG_NAME_SIZE]) {
  const char *fresh = new_name(source, text);
  if (fresh) (void)snprintf(text, MDG_NAME_SIZE, "%s", fresh);
}

static bool has_rival_device(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name) {
  MDG_EACH_RUN (other, source)
    if (*device_of(other, name) && strcmp(device_of(other, name), device_of(run, name)) != 0) return true;
  return false;
}

/* As in "GROMACS 2026.3", without the packager's suffix. NULL unless the back end is an engine. */
static const char *engine_version(const mdg_digest *run, const mdg_name_parts *name, int *length) {
  MDG_EACH_TIMED (timed, run) {
    if (!mdg_is_engine(timed) || strcmp(timed->name.target, name->target) != 0) continue;
    const char *version = mdg_json_get_text(timed->row, "version");
    *length = (int)fmin(mdg_length_before(version, "-"), mdg_length_before(version, " -"));
    return *version ? version : NULL;
  }
  return NULL;
}

static void name_back_end(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                          char text[MDG_NAME_SIZE]) {
  char backend[MDG_NAME_SIZE], device[MDG_NAME_SIZE] = "";
  backend_of(name, backend);
  if (source->figure->names_devices || has_rival_device(source, run, name))
    mdg_short_device_name(device_of(run, name), device);
  int length;
  const char *fresh = new_name(source, backend), *version = engine_version(run, name, &length);
  const bool has_plugins = json_object_get(run->context, "plugins");
  if (fresh)
    (void)snprintf(text, MDG_NAME_SIZE, "%s", fresh);
  else if (version)
    (void)snprintf(text, MDG_NAME_SIZE, "%.*s", length, version);
  else if (strcmp(backend, "gpu") == 0)
    (void)snprintf(text, MDG_NAME_SIZE, "%s%.400s", has_plugins ? "built-in " : "", *device ? device : "GPU");
  else if (mdg_is_reference(name))
    (void)snprintf(text, MDG_NAME_SIZE, "%s%.400s", *device ? "reference on " : "CPU reference", device);
  else
    (void)snprintf(text, MDG_NAME_SIZE, "%.255s%s%.200s", backend, *device ? " on " : "", device);
}

/* The reference has one precision, and is known by its threads. */
static void add_settings(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                         char text[MDG_NAME_SIZE]) {
  char parts[MDG_NAME_SIZE], *rest = parts;
  memcpy(parts, name->target, MDG_NAME_SIZE);
  (void)strsep(&rest, "/");
  if (mdg_is_reference(name)) {
    (void)strsep(&rest, "/");
    const double threads = mdg_threads_of(run, name->target);
    const bool matters = source->figure->topic != MDG_ACCURACY && source->figure->gather != mdg_gather_scaling;
    if (matters && threads > 0 && !mdg_is_scaling(name))
      mdg_text_append(text, MDG_NAME_SIZE, ", %g thread%s", threads, threads == 1 ? "" : "s");
  }
  for (const char *part; (part = strsep(&rest, "/"));) mdg_text_append(text, MDG_NAME_SIZE, ", %s", part);
}

void mdg_label_back_end(const mdg_figure_source *source, const mdg_digest *run, const mdg_name_parts *name,
                        char label[MDG_NAME_SIZE]) {
  char own[MDG_NAME_SIZE], run_label[MDG_NAME_SIZE];
  const char *fresh = new_name(source, name->target);
  if (fresh) {
    (void)snprintf(own, sizeof own, "%s", fresh);
  } else {
    name_back_end(source, run, name, own);
    add_settings(source, run, name, own);
  }
  (void)snprintf(run_label, sizeof run_label, "%s", source->run_count > 1 ? label_of(run) : "");
  rename_text(source, run_label);
  label[0] = '\0';
  mdg_text_append(label, MDG_NAME_SIZE, "%s%s%s", run_label, *run_label ? ": " : "", own);
}

/* The built-in back ends look the same in every report. In a further run they get styles of their own. */
static mdg_status find_style(const mdg_figure_source *source, const mdg_plot *plot, mdg_curve_key *key,
                             mdg_error *error) {
  static const char *const usual[] = {"0 gpu/mixed", "0 gpu/double", "0 ref/double"};
  int32_t target, part;
  for (size_t u = 0; u < sizeof usual / sizeof *usual; u++)
    MDG_TRY(mdg_number_key(source->targets, usual[u], &target, error));
  bool is_first = true;
  for (const mdg_curve *other = plot->curves; other < plot->curves + plot->count; other++)
    is_first &= other->key.run >= key->run || strcmp(other->key.name.target, key->name.target) != 0;
  char text[2 * MDG_NAME_SIZE];
  (void)snprintf(text, sizeof text, "%d %s", is_first ? 0 : key->run, key->name.target);
  MDG_TRY(mdg_number_key(source->targets, text, &target, error));
  MDG_TRY(mdg_number_key(source->parts, "", &part, error));
  MDG_TRY(mdg_number_key(source->parts, key->name.rest, &part, error));
  key->style = 1 + target + MDG_STYLES_A_PART * part;
  return MDG_OK;
}

static mdg_status label_curve(const mdg_figure_source *source, const mdg_plot *plot, mdg_curve_key *key,
                              mdg_error *error) {
  char label[MDG_NAME_SIZE];
  mdg_label_back_end(source, &source->runs[key->run - 1], &key->name, label);
  mdg_text_append(label, sizeof label, "%s%s%s", *key->name.rest ? ", " : "", key->name.rest, key->label);
  memcpy(key->label, label, sizeof label);
  return find_style(source, plot, key, error);
}

/* Curves of two runs that have come out under one label are told apart by their runs' numbers. */
static mdg_status number_namesakes(mdg_plot *plot, mdg_error *error) {
  bool *has_namesake;
  MDG_NEW(plot->arena, has_namesake, plot->count, error);
  for (int64_t c = 0; c < plot->count; c++)
    for (const mdg_curve *other = plot->curves; other < plot->curves + plot->count; other++)
      has_namesake[c] |= other->key.run != plot->curves[c].key.run && other->key.run &&
                         strcmp(other->key.label, plot->curves[c].key.label) == 0;
  for (int64_t c = 0; c < plot->count; c++) {
    mdg_curve_key *key = &plot->curves[c].key;
    if (!has_namesake[c] || !key->run) continue;
    char label[MDG_NAME_SIZE] = "";
    mdg_text_append(label, sizeof label, "run %d: %s", key->run, key->label);
    memcpy(key->label, label, sizeof label);
  }
  return MDG_OK;
}

/* Renames the whole text, or else the case that it starts with, as in "CASE, 512 atoms". */
static void rename_case(const mdg_figure_source *source, char text[MDG_NAME_SIZE]) {
  char start[MDG_NAME_SIZE], rest[MDG_NAME_SIZE];
  const int length = new_name(source, text) ? (int)strlen(text) : mdg_length_before(text, ", ");
  (void)snprintf(start, sizeof start, "%.*s", length, text);
  (void)snprintf(rest, sizeof rest, "%s", text + length);
  rename_text(source, start);
  text[0] = '\0';
  mdg_text_append(text, MDG_NAME_SIZE, "%s%s", start, rest);
}

static mdg_status rename_in_arena(const mdg_figure_source *source, mdg_arena *arena, const char **text,
                                  mdg_error *error) {
  if (!*text || source->renames.count == 0) return MDG_OK;
  char *copy;
  MDG_NEW(arena, copy, MDG_NAME_SIZE, error);
  (void)snprintf(copy, MDG_NAME_SIZE, "%s", *text);
  rename_case(source, copy);
  *text = copy;
  return MDG_OK;
}

mdg_status mdg_finish_legend(const mdg_figure_source *source, mdg_plot *plot, mdg_error *error) {
  mdg_curve *end = plot->curves + plot->count;
  for (mdg_curve *curve = plot->curves; curve < end; curve++)
    if (curve->key.run) MDG_TRY(label_curve(source, plot, &curve->key, error));
  MDG_TRY(number_namesakes(plot, error));
  for (mdg_curve *curve = plot->curves; curve < end; curve++) {
    rename_text(source, curve->key.label);
    rename_case(source, curve->key.title);
    rename_case(source, curve->key.note);
    for (mdg_plot_point *point = curve->points; point < curve->points + curve->count; point++) {
      MDG_TRY(rename_in_arena(source, plot->arena, &point->name, error));
      MDG_TRY(rename_in_arena(source, plot->arena, &point->note, error));
    }
  }
  return MDG_OK;
}
