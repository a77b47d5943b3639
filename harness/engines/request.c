/* From a request to a case: finding its input, choosing its size, and writing the arguments that repeat it. */
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "harness/engines/arrays.h"
#include "harness/engines/catalog.h"
#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/library/library.h"
#include "harness/model/model.h"

static const char *given(const mdg_case_request *request, const char *variable) {
  return mdg_setting_value(request->variables, request->variable_count, variable);
}

static bool has_sizes(const mdg_builtin *builtin) {
  return builtin && (builtin->size_variable || builtin->size_count > 1);
}

static bool has_gromacs_options(const mdg_case_request *request) {
  return request->files.conf || request->files.top || request->files.index || request->files.restraints ||
         request->override_count > 0;
}

/* The listed size that `name` stands for, if it is CASE-ATOMS as in a record; else 0. */
static int64_t size_in_name(const mdg_builtin *builtin, const char *name) {
  for (const mdg_case_size *size = builtin->sizes; size < builtin->sizes + builtin->size_count; size++) {
    char sized[256];
    (void)snprintf(sized, sizeof sized, "%s-%" PRId64, builtin->name, size->atoms);
    if (strcmp(sized, name) == 0) return size->atoms;
  }
  return 0;
}

static mdg_status find_builtin(mdg_arena *arena, const char *name, const mdg_builtin **builtin, mdg_error *error) {
  struct stat file;
  const int missing = stat(name, &file) == 0 ? 0 : errno;
  const bool is_path = strpbrk(name, "/.");
  mdg_catalog catalog = {0};
  const mdg_status status = is_path ? MDG_OK : mdg_catalog_read(arena, &catalog, error);
  /* A file of the user's own needs no catalogue. */
  if (status != MDG_OK && (missing || S_ISDIR(file.st_mode))) return status;
  for (int32_t c = 0; c < catalog.count && status == MDG_OK; c++)
    if (strcmp(catalog.cases[c].name, name) == 0 || size_in_name(&catalog.cases[c], name)) *builtin = &catalog.cases[c];
  if (*builtin) return MDG_OK;
  if (missing && !is_path)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "'%s' is neither a file nor a built-in case; `mdgauge list` shows those",
                    name);
  if (missing || S_ISDIR(file.st_mode))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: %s", name, strerror(missing ? missing : EISDIR));
  return MDG_OK;
}

mdg_status mdg_case_locate(mdg_arena *arena, const mdg_case_request *request, const mdg_builtin **builtin,
                           mdg_error *error) {
  *builtin = NULL;
  if (!request->made) MDG_TRY(find_builtin(arena, request->name, builtin, error));
  const char *size_variable = *builtin ? (*builtin)->size_variable : NULL;
  if (*builtin && size_in_name(*builtin, request->name) && (request->atoms || given(request, size_variable)))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s names a size already; say %s to choose another", request->name,
                    (*builtin)->name);
  if (request->atoms && given(request, size_variable))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--atoms and --var %s both set the size of %s; give one of them",
                    size_variable, request->name);
  if (request->atoms && request->replicate && !has_sizes(*builtin))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--atoms and --replicate both set the size of %s; give one of them",
                    request->name);
  return MDG_OK;
}

enum { CHOSEN_VALUE_SIZE = 24 };

typedef struct {
  mdg_case_size size;
  char *value; /* of a size that is not listed; the case's source points to it */
} chosen_size;

static void choose_size(const mdg_builtin *builtin, const mdg_case_request *request, chosen_size *chosen) {
  const char *value = given(request, builtin->size_variable);
  const int64_t atoms = request->atoms;
  mdg_case_size *size = &chosen->size;
  *size = value ? (mdg_case_size){.value = value, .warmup = -1} : *builtin->default_size;
  for (int32_t s = 0; s < builtin->size_count; s++) {
    const mdg_case_size *listed = &builtin->sizes[s];
    if (value ? strcmp(listed->value, value) == 0 : atoms && llabs(listed->atoms - atoms) < llabs(size->atoms - atoms))
      *size = *listed;
  }
  if (!atoms || builtin->cubic < 1) return;
  const int64_t n = mdg_nearest_edge(builtin->cubic, atoms), cube = builtin->cubic * n * n * n;
  if (llabs(cube - atoms) >= llabs(size->atoms - atoms)) return;
  (void)snprintf(chosen->value, CHOSEN_VALUE_SIZE, "%" PRId64, n);
  *size = (mdg_case_size){.value = chosen->value, .atoms = cube, .warmup = -1};
}

/* Whether each of the request's variables has the value that the stored answers were made with. */
static bool keeps_variables(const mdg_builtin *builtin, const mdg_case_size *size, const mdg_case_request *request) {
  if (!mdg_engine_of(builtin->path)->takes_variables) return !has_gromacs_options(request);
  for (int32_t v = 0; v < request->variable_count; v++) {
    const mdg_setting *variable = &request->variables[v];
    if (builtin->size_variable && strcmp(variable->key, builtin->size_variable) == 0) continue;
    const char *stored = mdg_setting_value(size->variables, size->variable_count, variable->key);
    if (!stored) stored = mdg_setting_value(builtin->variables, builtin->variable_count, variable->key);
    if (!stored || strcmp(stored, variable->value) != 0) return false;
  }
  return true;
}

static bool counts_copies(const mdg_builtin *builtin) {
  return builtin->size_variable && strcmp(builtin->size_variable, "replicate") == 0;
}

/* Puts the settings of a built-in case after the user's: the size's own, then the case's. */
static mdg_status add_settings(mdg_arena *arena, const mdg_builtin *builtin, const mdg_case_size *size,
                               const mdg_setting **settings, int32_t *count, mdg_error *error) {
  const mdg_setting sizing = {builtin->size_variable, size->value};
  const struct {
    const mdg_setting *at;
    int32_t count;
  } lists[] = {{*settings, *count},
               {&sizing, sizing.key && !counts_copies(builtin)},
               {size->variables, size->variable_count},
               {builtin->variables, builtin->variable_count}};
  mdg_setting *all;
  MDG_NEW(arena, all, *count + 1 + size->variable_count + builtin->variable_count, error);
  *settings = all;
  *count = 0;
  for (size_t l = 0; l < sizeof lists / sizeof *lists; l++)
    for (int32_t n = 0; n < lists[l].count; n++)
      if (!mdg_setting_value(all, *count, lists[l].at[n].key)) all[(*count)++] = lists[l].at[n];
  return MDG_OK;
}

static void fill_files(mdg_gromacs_files *files, const mdg_gromacs_files *usual) {
  if (!files->conf) files->conf = usual->conf;
  if (!files->top) files->top = usual->top;
  if (!files->index) files->index = usual->index;
}

/* Gives `input` those of the request's settings that the engine takes, and notes the others. False if there are none.
 */
static bool take_settings(const mdg_engine *engine, const mdg_builtin *builtin, const mdg_case_request *request,
                          const mdg_log *log, mdg_input *input) {
  if (engine->takes_variables) {
    if (has_gromacs_options(request))
      MDG_NOTE(log, "%s: --conf, --top, --index, --restraints and --mdp are ignored, as this is no .mdp file",
               request->name);
    input->settings = request->variables;
    input->setting_count = request->variable_count;
    return request->variable_count > 0;
  }
  for (const mdg_setting *v = request->variables; v < request->variables + request->variable_count; v++)
    if (!builtin || !builtin->size_variable || strcmp(v->key, builtin->size_variable) != 0)
      MDG_NOTE(log, "%s: --var %s is ignored; a GROMACS case takes --mdp", request->name, v->key);
  input->settings = request->overrides;
  input->setting_count = request->override_count;
  input->files = request->files;
  input->gmx = request->gmx;
  return has_gromacs_options(request);
}

static mdg_status add_builtin(mdg_arena *arena, const mdg_builtin *builtin, const mdg_case_size *size, mdg_input *input,
                              mdg_error *error) {
  fill_files(&input->files, &size->files);
  fill_files(&input->files, &builtin->files);
  input->slab = builtin->slab;
  MDG_TRY(add_settings(arena, builtin, size, &input->settings, &input->setting_count, error));
  if (!has_sizes(builtin)) return MDG_OK;
  int64_t edge = 1;
  if (counts_copies(builtin) && !(mdg_text_to_integer(size->value, &edge) && edge >= 1 && edge <= MDG_MAX_ATOMS))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: '%s' is not a number of copies", builtin->name, size->value);
  input->copies = edge * (input->copies ? input->copies : 1);
  return MDG_OK;
}

/* An input that no engine claims may have any name, so the name only explains a refusal. */
static mdg_status explain_companion(const char *path, mdg_status status, mdg_error *error) {
  for (int n = 0; status == MDG_ERROR_INPUT && n < MDG_ENGINE_COUNT; n++) {
    if (fnmatch(mdg_engines[n]->companions, basename(path), FNM_EXTMATCH) != 0) continue;
    const mdg_error cause = *error;
    return MDG_FAIL(error, status, "%s. %s", cause.message, mdg_engines[n]->advice);
  }
  return status;
}

/* Settles the number of copies in `exact`, where that goes by its atoms. */
static mdg_status read_input(const mdg_builtin *builtin, const mdg_case_size *size, mdg_case_request *exact,
                             const mdg_log *log, mdg_case *result, mdg_error *error) {
  mdg_input input = {.path = builtin ? builtin->path : exact->name, .copies = exact->replicate, .atoms = exact->atoms};
  const mdg_engine *engine = mdg_engine_of(input.path);
  const bool changed = take_settings(engine, builtin, exact, log, &input);
  if (builtin) MDG_TRY(add_builtin(&result->arena, builtin, size, &input, error));
  /* Notes on a built-in input are of no use to one who has not changed it. */
  input.library = exact->library;
  mdg_input_reader *reader = engine == &mdg_lammps && input.library.is_wanted ? mdg_lammps_library.read : engine->read;
  const mdg_status status = reader(&input, !builtin || changed ? log : NULL, result, error);
  if (!has_sizes(builtin)) exact->replicate = input.copies;
  return engine->claims ? status : explain_companion(input.path, status, error);
}

mdg_status mdg_append_shell_word(mdg_arena *arena, char **line, const char *word, mdg_error *error) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
  const size_t size = (*line ? strlen(*line) : 0) + strlen("'\\''") * strlen(word) + sizeof " ''";
  const char *blank = *line ? " " : "";
  MDG_RESIZE(arena, *line, (int64_t)size, error);
  mdg_text_append(*line, size, "%s%s", blank, quote);
  for (; *word; word++) mdg_text_append(*line, size, *word == '\'' ? "'\\'%c" : "%c", *word);
  mdg_text_append(*line, size, "%s", quote);
  return MDG_OK;
}

mdg_status mdg_append_option(mdg_arena *arena, char **line, const char *option, const char *value, mdg_error *error) {
  if (!value) return MDG_OK;
  MDG_TRY(mdg_append_shell_word(arena, line, option, error));
  return mdg_append_shell_word(arena, line, value, error);
}

bool mdg_names_pipe(const mdg_case_request *request) {
  const char *const paths[] = {request->name, request->files.conf, request->files.top, request->files.index,
                               request->files.restraints};
  struct stat about;
  for (size_t p = 0; p < sizeof paths / sizeof *paths; p++)
    if (paths[p] && stat(paths[p], &about) == 0 && S_ISFIFO(about.st_mode)) return true;
  return false;
}

mdg_status mdg_add_case_options(mdg_arena *arena, mdg_argv *words, const mdg_case_request *request, mdg_error *error) {
  MDG_TRY(mdg_add_count(arena, words, "--atoms", request->atoms, error));
  if (request->replicate > 1) MDG_TRY(mdg_add_count(arena, words, "--replicate", request->replicate, error));
  for (int32_t v = 0; v < request->variable_count; v++) {
    MDG_TRY(mdg_add_option(arena, words, "--var", request->variables[v].key, error));
    MDG_TRY(mdg_add_word(arena, words, error, "%s", request->variables[v].value));
  }
  MDG_TRY(
      mdg_add_option(arena, words, "--liblammps", request->library.is_wanted ? request->library.path : NULL, error));
  MDG_TRY(mdg_add_option(arena, words, "--conf", request->files.conf, error));
  MDG_TRY(mdg_add_option(arena, words, "--top", request->files.top, error));
  MDG_TRY(mdg_add_option(arena, words, "--index", request->files.index, error));
  MDG_TRY(mdg_add_option(arena, words, "--restraints", request->files.restraints, error));
  MDG_TRY(mdg_add_option(arena, words, "--gmx", request->gmx, error));
  for (int32_t n = 0; n < request->override_count; n++) {
    MDG_TRY(mdg_add_word(arena, words, error, "--mdp"));
    MDG_TRY(mdg_add_word(arena, words, error, "%s=%s", request->overrides[n].key, request->overrides[n].value));
  }
  return MDG_OK;
}

static mdg_status write_arguments(const mdg_case_request *exact, mdg_case *result, mdg_error *error) {
  mdg_arena *arena = &result->arena;
  mdg_argv words = {0};
  char *line = NULL;
  MDG_TRY(mdg_add_word(arena, &words, error, "%s%s", exact->name[0] == '-' ? "./" : "", exact->name));
  MDG_TRY(mdg_add_case_options(arena, &words, exact, error));
  for (int64_t w = 0; w < words.count; w++) MDG_TRY(mdg_append_shell_word(arena, &line, words.at[w], error));
  result->arguments = line;
  return MDG_OK;
}

/* LAMMPS's own scripts are called in.NAME, and have no extension to take off. */
static mdg_status name_by_stem(const char *path, mdg_case *result, mdg_error *error) {
  const char *file = basename(path), *dot = strrchr(file, '.');
  const bool has_extension = dot && dot != file && strncmp(file, "in.", (size_t)(dot - file) + 1) != 0;
  const int length = (int)(has_extension ? (size_t)(dot - file) : strlen(file));
  char *stem;
  MDG_TRY(mdg_text_printf(&result->arena, &stem, error, "%.*s", length, file));
  result->name = stem;
  return MDG_OK;
}

static mdg_status check_needed_file(const mdg_builtin *builtin, const char *path, mdg_error *error) {
  if (!path || access(path, F_OK) == 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE,
                  "%s needs %s, which does not come with mdgauge; set MDGAUGE_TRUTH to a folder that has %s/%s",
                  builtin->name, basename(path), builtin->needs, basename(path));
}

static mdg_status check_needs(const mdg_builtin *builtin, const mdg_gromacs_files *named, mdg_error *error) {
  if (!builtin || !builtin->needs) return MDG_OK;
  if (builtin->files.conf) {
    MDG_TRY(check_needed_file(builtin, named->conf ? NULL : builtin->files.conf, error));
    return check_needed_file(builtin, named->top ? NULL : builtin->files.top, error);
  }
  char path[PATH_MAX];
  if (mdg_lmp_find_potential(builtin->needs, path)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE,
                  "%s needs %s, which comes with LAMMPS; install Debian's lammps-data, or set LAMMPS_POTENTIALS to the "
                  "folder that has it",
                  builtin->name, builtin->needs);
}

mdg_status mdg_case_load(const mdg_case_request *request, const mdg_log *log, mdg_case *result, mdg_error *error) {
  const mdg_builtin *builtin;
  MDG_TRY(mdg_case_locate(&result->arena, request, &builtin, error));
  if (request->made) return mdg_case_borrow(request->made, request->replicate, request->atoms, result, error);
  mdg_case_request plain = *request;
  if (builtin && size_in_name(builtin, request->name)) {
    plain.name = builtin->name;
    plain.atoms = has_sizes(builtin) ? size_in_name(builtin, request->name) : 0;
    request = &plain;
  }
  MDG_TRY(name_by_stem(request->name, result, error));
  MDG_TRY(check_needs(builtin, &request->files, error));
  chosen_size chosen = {.size.warmup = -1};
  MDG_NEW(&result->arena, chosen.value, CHOSEN_VALUE_SIZE, error);
  if (builtin) choose_size(builtin, request, &chosen);

  /* The request that leaves nothing to choose. */
  mdg_case_request exact = *request;
  MDG_TRY(read_input(builtin, &chosen.size, &exact, log, result, error));
  exact.atoms = has_sizes(builtin) && !given(request, builtin->size_variable) ? chosen.size.atoms : 0;
  if (chosen.size.warmup >= 0) {
    result->run_steps = mdg_case_steps(result);
    result->own_warmup = true;
    result->warmup_steps = chosen.size.warmup;
  }
  if (exact.replicate <= 1 && builtin && keeps_variables(builtin, &chosen.size, request)) {
    result->built_in = true;
    result->known_path = chosen.size.known_path;
  }
  return write_arguments(&exact, result, error);
}
