/* An entry of datasets/index.json has these members. catalog.h says what they mean.
 *
 *   name, description   what `mdgauge list` shows
 *   input               the script or .mdp, relative to datasets/
 *   sizes               for each: `value`, `atoms`, `suites` (quick, full, speedup), `known` (the file of stored
 *                       answers), and the flags `default`, `timed` and `gpu_only`
 *
 * These are optional:
 *
 *   variables           set as by LAMMPS's -var, or lines that replace those of an .mdp
 *   conf, top, index    the other files of an .mdp
 *   size_variable       the variable that a size's `value` sets; "replicate" counts copies along each edge
 *   slab                `copies` along each edge, and the `height` of the cell
 *   cubic, needs
 *
 * A size may have its own `warmup`, `variables`, `conf`, `top` and `index`, by which a case may have several sizes
 * without a `size_variable`. */
#include "harness/engines/catalog.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "core/json.h"

typedef struct {
  mdg_arena *arena;
  char folder[PATH_MAX], path[PATH_MAX];
  size_t position; /* of the case being read */
  mdg_error *error;
} reader;

const char *mdg_suite_name(mdg_suite suite) {
  static const char *const names[MDG_SUITE_COUNT] = {"quick", "full", "speedup"};
  return names[suite];
}

static mdg_status refuse(const reader *in, const char *cause) {
  return MDG_FAIL(in->error, MDG_ERROR_INPUT, "%s: case %zu: %s", in->path, in->position + 1, cause);
}

/* Replaces `*text`, unless it is NULL, by a copy in the arena. */
static mdg_status keep(const reader *in, const char **text) {
  if (!*text) return MDG_OK;
  char *copy;
  MDG_TRY(mdg_text_printf(in->arena, &copy, in->error, "%s", *text));
  *text = copy;
  return MDG_OK;
}

/* The same for a path from the index's folder. */
static mdg_status keep_path(const reader *in, const char **path) {
  if (!*path) return MDG_OK;
  char joined[PATH_MAX];
  const char *kept = joined;
  MDG_TRY(mdg_path(joined, in->error, "%s/%s", in->folder, *path));
  MDG_TRY(keep(in, &kept));
  *path = kept;
  return MDG_OK;
}

static mdg_status read_variables(const reader *in, json_t *variables, mdg_setting **kept, int32_t *count) {
  if (variables && !json_is_object(variables)) return refuse(in, "variables is not an object");
  MDG_NEW(in->arena, *kept, (int64_t)json_object_size(variables), in->error);
  for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at)) {
    mdg_setting *variable = &(*kept)[(*count)++];
    *variable = (mdg_setting){json_object_iter_key(at), json_string_value(json_object_iter_value(at))};
    if (!variable->value) return refuse(in, "a variable's value is not a string");
    MDG_TRY(keep(in, &variable->key));
    MDG_TRY(keep(in, &variable->value));
  }
  return MDG_OK;
}

static mdg_status keep_files(const reader *in, mdg_gromacs_files *files) {
  MDG_TRY(keep_path(in, &files->conf));
  MDG_TRY(keep_path(in, &files->top));
  return keep_path(in, &files->index);
}

static mdg_status keep_needed_files(const reader *in, const char *needs, mdg_gromacs_files *files) {
  const char *truth = getenv("MDGAUGE_TRUTH");
  reader outside = *in;
  MDG_TRY(mdg_path(outside.folder, in->error, "%s/%s", truth && *truth ? truth : "$MDGAUGE_TRUTH", needs));
  return keep_files(&outside, files);
}

static mdg_status read_slab(const reader *in, json_t *object, mdg_slab *slab) {
  json_error_t cause;
  json_int_t x, y, z;
  if (json_unpack_ex(object, &cause, JSON_STRICT, "{s:[III], s:F}", "copies", &x, &y, &z, "height", &slab->height) != 0)
    return refuse(in, cause.text);
  if (x < 1 || y < 1 || z < 1 || slab->height <= 0) return refuse(in, "a slab's copies and height must be positive");
  *slab = (mdg_slab){{x, y, z}, slab->height};
  return MDG_OK;
}

static mdg_status read_suites(const reader *in, const json_t *names, mdg_case_size *size) {
  if (names && !json_is_array(names)) return refuse(in, "suites is not a list");
  for (size_t n = 0; n < json_array_size(names); n++) {
    const char *name = json_string_value(json_array_get(names, n));
    mdg_suite suite = 0;
    while (name && suite < MDG_SUITE_COUNT && strcmp(name, mdg_suite_name(suite)) != 0) suite++;
    if (!name || suite == MDG_SUITE_COUNT) return refuse(in, "a suite is not quick, full or speedup");
    size->in_suite[suite] = true;
  }
  return MDG_OK;
}

static mdg_status read_size(const reader *in, json_t *entry, mdg_builtin *builtin, mdg_case_size *size) {
  json_error_t cause;
  json_int_t atoms, warmup = -1;
  json_t *suites = NULL, *variables = NULL;
  int is_default = 0, timed = 0, gpu_only = 0;
  if (json_unpack_ex(entry, &cause, JSON_STRICT, "{s?s, s:I, s?o, s?b, s?b, s?b, s?s, s?I, s?o, s?s, s?s, s?s}",
                     "value", &size->value, "atoms", &atoms, "suites", &suites, "default", &is_default, "timed", &timed,
                     "gpu_only", &gpu_only, "known", &size->known_path, "warmup", &warmup, "variables", &variables,
                     "conf", &size->files.conf, "top", &size->files.top, "index", &size->files.index) != 0)
    return refuse(in, cause.text);
  if (atoms < 1) return refuse(in, "a size has no atoms");
  if (!size->value != !builtin->size_variable) return refuse(in, "sizes have values only with a size_variable");
  size->atoms = atoms;
  size->warmup = warmup;
  size->timed = timed;
  size->gpu_only = gpu_only;
  if (is_default || !builtin->default_size) builtin->default_size = size;
  MDG_TRY(keep(in, &size->value));
  MDG_TRY(keep_path(in, &size->known_path));
  MDG_TRY(keep_files(in, &size->files));
  MDG_TRY(read_variables(in, variables, &size->variables, &size->variable_count));
  return read_suites(in, suites, size);
}

static mdg_status read_case(const reader *in, json_t *entry, mdg_builtin *builtin) {
  json_error_t cause;
  json_t *variables = NULL, *slab = NULL, *sizes;
  json_int_t cubic = 0;
  if (json_unpack_ex(entry, &cause, JSON_STRICT, "{s:s, s:s, s:s, s?o, s?s, s:o, s?I, s?s, s?s, s?s, s?s, s?o}", "name",
                     &builtin->name, "description", &builtin->description, "input", &builtin->path, "variables",
                     &variables, "size_variable", &builtin->size_variable, "sizes", &sizes, "cubic", &cubic, "conf",
                     &builtin->files.conf, "top", &builtin->files.top, "index", &builtin->files.index, "needs",
                     &builtin->needs, "slab", &slab) != 0)
    return refuse(in, cause.text);
  builtin->cubic = cubic;
  builtin->size_count = (int32_t)json_array_size(sizes);
  if (builtin->size_count == 0) return refuse(in, "it has no sizes");
  if (!builtin->size_variable && cubic) return refuse(in, "cubic needs a size_variable");
  MDG_TRY(keep(in, &builtin->name));
  MDG_TRY(keep(in, &builtin->description));
  MDG_TRY(keep(in, &builtin->needs));
  MDG_TRY(keep(in, &builtin->size_variable));
  MDG_TRY(keep_path(in, &builtin->path));
  MDG_TRY(builtin->needs ? keep_needed_files(in, builtin->needs, &builtin->files) : keep_files(in, &builtin->files));
  if (slab) MDG_TRY(read_slab(in, slab, &builtin->slab));
  MDG_NEW(in->arena, builtin->sizes, builtin->size_count, in->error);
  for (int32_t s = 0; s < builtin->size_count; s++)
    MDG_TRY(read_size(in, json_array_get(sizes, (size_t)s), builtin, &builtin->sizes[s]));
  return read_variables(in, variables, &builtin->variables, &builtin->variable_count);
}

mdg_status mdg_catalog_read(mdg_arena *arena, mdg_catalog *catalog, mdg_error *error) {
  reader in = {.arena = arena, .error = error};
  MDG_TRY(mdg_data_folder("datasets", in.folder, error));
  MDG_TRY(mdg_path(in.path, error, "%s/index.json", in.folder));
  json_auto_t *index = NULL;
  MDG_TRY(mdg_json_load(in.path, &index, error));
  const json_t *cases = json_object_get(index, "cases");
  if (!json_is_array(cases)) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: there is no list of cases", in.path);
  catalog->count = (int32_t)json_array_size(cases);
  MDG_NEW(arena, catalog->cases, catalog->count, error);
  for (; in.position < json_array_size(cases); in.position++)
    MDG_TRY(read_case(&in, json_array_get(cases, in.position), &catalog->cases[in.position]));
  return MDG_OK;
}
