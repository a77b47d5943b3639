/* From a request to a case: finding its input, choosing its size, and writing the arguments that repeat it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/catalog.h"
#include "harness/io/lammps.h"
#include "harness/model.h"

const char *mdg_setting_value(const mdg_setting *settings, int32_t count, const char *key) {
  for (int32_t i = 0; i < count && key; i++)
    if (strcmp(settings[i].key, key) == 0) return settings[i].value;
  return NULL;
}

static const char *given(const mdg_case_request *request, const char *variable) {
  return mdg_setting_value(request->variables, request->variable_count, variable);
}

static mdg_status find_builtin(mdg_arena *arena, const char *name, const mdg_builtin **builtin, mdg_error *error) {
  *builtin = NULL;
  struct stat file;
  const int missing = stat(name, &file) == 0 ? 0 : errno;
  const bool is_path = strpbrk(name, "/.");
  mdg_catalog catalog = {0};
  const mdg_status status = is_path ? MDG_OK : mdg_catalog_read(arena, &catalog, error);
  /* A file of the user's own needs no catalogue. */
  if (status != MDG_OK && (missing || S_ISDIR(file.st_mode))) return status;
  for (int32_t c = 0; c < catalog.count && status == MDG_OK; c++)
    if (strcmp(catalog.cases[c].name, name) == 0) *builtin = &catalog.cases[c];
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
  MDG_TRY(find_builtin(arena, request->name, builtin, error));
  const char *size_variable = *builtin ? (*builtin)->size_variable : NULL;
  if (request->atoms && given(request, size_variable))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--atoms and --var %s both set the size of %s; give one of them",
                    size_variable, request->name);
  if (request->atoms && request->replicate && !size_variable)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--atoms and --replicate both set the size of %s; give one of them",
                    request->name);
  return MDG_OK;
}

/* The n, at least 1, for which unit n^3 is nearest to `atoms` and is not too many. */
static int64_t nearest_edge(int64_t unit, int64_t atoms) {
  int64_t n = 1;
  while (unit * n * n * n < atoms) n++;
  const int64_t above = unit * n * n * n, below = unit * (n - 1) * (n - 1) * (n - 1);
  return n > 1 && (atoms - below <= above - atoms || above > MDG_MAX_ATOMS) ? n - 1 : n;
}

typedef struct {
  mdg_case_size size;
  char value[24]; /* of a size that is not listed */
} chosen_size;

static void choose_size(const mdg_builtin *builtin, const mdg_case_request *request, chosen_size *chosen) {
  const char *value = given(request, builtin->size_variable);
  const int64_t atoms = request->atoms;
  mdg_case_size *size = &chosen->size;
  *size = value ? (mdg_case_size){.value = value} : *builtin->default_size;
  for (int32_t s = 0; s < builtin->size_count; s++) {
    const mdg_case_size *listed = &builtin->sizes[s];
    if (value ? strcmp(listed->value, value) == 0 : atoms && llabs(listed->atoms - atoms) < llabs(size->atoms - atoms))
      *size = *listed;
  }
  if (!atoms || builtin->cubic < 1) return;
  const int64_t n = nearest_edge(builtin->cubic, atoms), cube = builtin->cubic * n * n * n;
  if (llabs(cube - atoms) >= llabs(size->atoms - atoms)) return;
  (void)snprintf(chosen->value, sizeof chosen->value, "%" PRId64, n);
  *size = (mdg_case_size){.value = chosen->value, .atoms = cube};
}

/* Whether each of the request's variables has the value that the stored answers were made with. */
static bool keeps_variables(const mdg_builtin *builtin, const mdg_case_request *request) {
  for (int32_t v = 0; v < request->variable_count; v++) {
    const mdg_setting *variable = &request->variables[v];
    if (builtin->size_variable && strcmp(variable->key, builtin->size_variable) == 0) continue;
    const char *stored = mdg_setting_value(builtin->variables, builtin->variable_count, variable->key);
    if (!stored || strcmp(stored, variable->value) != 0) return false;
  }
  return true;
}

static mdg_status read_builtin(const mdg_builtin *builtin, const mdg_case_request *request, const mdg_case_size *size,
                               const mdg_log *log, mdg_case *result, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_setting *variables;
  int32_t count = 0;
  MDG_NEW(&scratch, variables, request->variable_count + builtin->variable_count + 1, error);
  for (int32_t v = 0; v < request->variable_count; v++) variables[count++] = request->variables[v];
  for (int32_t v = 0; v < builtin->variable_count; v++)
    if (!given(request, builtin->variables[v].key)) variables[count++] = builtin->variables[v];
  if (builtin->size_variable && !given(request, builtin->size_variable))
    variables[count++] = (mdg_setting){builtin->size_variable, size->value};
  /* Notes on a built-in input are of no use to one who has not changed it. */
  return mdg_lammps_read(builtin->path, variables, count, request->variable_count ? log : NULL, result, error);
}

static mdg_status append(mdg_arena *arena, char **text, const char *more, size_t length, mdg_error *error) {
  const size_t used = *text ? strlen(*text) : 0;
  MDG_RESIZE(arena, *text, (int64_t)(used + length + 1), error);
  memcpy(*text + used, more, length);
  return MDG_OK;
}

/* Adds a word to a command line, in single quotes if a shell would not take it as it is. */
static mdg_status append_word(mdg_arena *arena, char **line, const char *word, mdg_error *error) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (*line) MDG_TRY(append(arena, line, " ", 1, error));
  if (*word && !word[strspn(word, plain)]) return append(arena, line, word, strlen(word), error);
  MDG_TRY(append(arena, line, "'", 1, error));
  for (; *word; word++) MDG_TRY(append(arena, line, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1, error));
  return append(arena, line, "'", 1, error);
}

static mdg_status append_count(mdg_arena *arena, char **line, const char *option, int64_t count, mdg_error *error) {
  char text[64];
  const int length = snprintf(text, sizeof text, " %s %" PRId64, option, count);
  return append(arena, line, text, (size_t)length, error);
}

static mdg_status write_arguments(const mdg_case_request *exact, mdg_case *result, mdg_error *error) {
  mdg_arena *arena = &result->arena;
  char *name = NULL, *line = NULL;
  if (exact->name[0] == '-') MDG_TRY(append(arena, &name, "./", 2, error));
  MDG_TRY(append(arena, &name, exact->name, strlen(exact->name), error));
  MDG_TRY(append_word(arena, &line, name, error));
  if (exact->atoms) MDG_TRY(append_count(arena, &line, "--atoms", exact->atoms, error));
  if (exact->replicate > 1) MDG_TRY(append_count(arena, &line, "--replicate", exact->replicate, error));
  for (int32_t v = 0; v < exact->variable_count; v++) {
    MDG_TRY(append_word(arena, &line, "--var", error));
    MDG_TRY(append_word(arena, &line, exact->variables[v].key, error));
    MDG_TRY(append_word(arena, &line, exact->variables[v].value, error));
  }
  result->arguments = line;
  return MDG_OK;
}

static mdg_status name_by_stem(const char *path, mdg_case *result, mdg_error *error) {
  const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *dot = strrchr(file, '.');
  char *stem = NULL;
  MDG_TRY(append(&result->arena, &stem, file, dot && dot != file ? (size_t)(dot - file) : strlen(file), error));
  result->name = stem;
  return MDG_OK;
}

mdg_status mdg_case_load(const mdg_case_request *request, const mdg_log *log, mdg_case *result, mdg_error *error) {
  const mdg_builtin *builtin;
  MDG_TRY(mdg_case_locate(&result->arena, request, &builtin, error));
  MDG_TRY(name_by_stem(request->name, result, error));
  chosen_size chosen = {0};
  if (builtin) {
    choose_size(builtin, request, &chosen);
    MDG_TRY(read_builtin(builtin, request, &chosen.size, log, result, error));
  } else {
    MDG_TRY(mdg_lammps_read(request->name, request->variables, request->variable_count, log, result, error));
  }

  /* The request that leaves nothing to choose. */
  mdg_case_request exact = *request;
  const bool sized = builtin && builtin->size_variable;
  exact.atoms = sized && !given(request, builtin->size_variable) ? chosen.size.atoms : 0;
  if (request->atoms && !sized && result->system.atom_count > 0)
    exact.replicate = nearest_edge(result->system.atom_count, request->atoms);
  if (exact.replicate > 1) {
    const int64_t copies[3] = {exact.replicate, exact.replicate, exact.replicate};
    MDG_TRY(mdg_system_replicate(&result->arena, &result->system, copies, &result->system, error));
  } else if (builtin && keeps_variables(builtin, request)) {
    result->known_path = chosen.size.known_path;
  }
  return write_arguments(&exact, result, error);
}
