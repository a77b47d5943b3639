/* The driver that gives a script to liblammps. A stand-in takes LAMMPS's place: it keeps a few variables, and aborts at
 * a command that the driver should have kept from it. */
#include "harness/engines/lammps/library/drive.h"

#include <string.h>

#include "core/words.h"
#include "tests/fuzz/fuzz.h"

enum { VALUE_SIZE = 256 };

typedef struct {
  char value[UCHAR_MAX + 1][VALUE_SIZE]; /* by the first letter of a name; empty if there is no such variable */
  char answer[VALUE_SIZE];
  bool has_box, has_error;
} stand_in;

static char *variable(stand_in *lammps, const char *name) { return lammps->value[(unsigned char)*name]; }

/* `reference` is $x, ${name} or $(formula), and each formula is 1. */
static void evaluate(stand_in *lammps, const char *reference) {
  const char *value = reference[1] == '(' ? "1" : variable(lammps, reference + 1 + (reference[1] == '{'));
  lammps->has_error = !*value;
  memmove(lammps->answer, value, strlen(value) + 1);
}

static void define(stand_in *lammps, const char *name, const char *value) {
  const int marks = *value == '"' || *value == '\'';
  const int length = (int)strlen(value) - 2 * marks;
  (void)snprintf(variable(lammps, name), VALUE_SIZE, "%.*s", length, value + marks);
}

/* A condition holds unless it starts with 0, and a loop has one turn. */
static char *obey(void *handle, const char *line) {
  static const char question[] = "variable mdgauge_answer string \"", condition[] = "if \"\"\"";
  stand_in *lammps = handle;
  char command[32] = "", name[32] = "";
  int rest = 0;
  (void)sscanf(line, "%31s %31s %*s %n", command, name, &rest);
  if (mdg_choice_index("run|minimize|rerun|include|jump|label|quit", command) >= 0)
    fuzz_fail("LAMMPS gets no command that moves atoms or chooses the next line");
  lammps->has_error = strcmp(command, "wrong") == 0;
  lammps->has_box |= mdg_choice_index("create_box|read_data", command) >= 0;
  if (strncmp(line, question, strlen(question)) == 0 && line[strlen(question)] == '$' && line[strlen(question) + 1])
    evaluate(lammps, line + strlen(question));
  else if (strncmp(line, condition, strlen(condition)) == 0)
    (void)snprintf(lammps->answer, VALUE_SIZE, "%s", line[strlen(condition)] == '0' ? "no" : "yes");
  else if (strcmp(command, "variable") == 0 && rest)
    define(lammps, name, line + rest);
  else if (strcmp(command, "next") == 0)
    *variable(lammps, name) = '\0';
  return NULL;
}

static int has_error(void *handle) { return ((stand_in *)handle)->has_error; }

static int get_message(void *handle, char *text, int size) {
  (void)handle;
  return snprintf(text, (size_t)size, "ERROR: the stand-in refuses this\n");
}

/* Of `box_exist` and `nlocal`. */
static int get_setting(void *handle, const char *name) {
  (void)name;
  return ((stand_in *)handle)->has_box;
}

static void *get_answer(void *handle, const char *name, const char *group) {
  (void)name, (void)group;
  return ((stand_in *)handle)->answer;
}

static int has_id(void *handle, const char *category, const char *id) {
  (void)category;
  return *variable(handle, id) != '\0';
}

/* The linker sends here what would copy the machine's files. An absolute name gets one that needs quotes. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(mdg_mirror_bring) __wrap_mdg_mirror_bring;
__typeof__(mdg_mirror_bring_latest) __wrap_mdg_mirror_bring_latest;

mdg_status __wrap_mdg_mirror_bring(const mdg_mirror *mirror, const char *word, bool only_read,
                                   char replacement[PATH_MAX], mdg_error *error) {
  (void)only_read, (void)error;
  *replacement = '\0';
  if (*word == '/') (void)snprintf(replacement, PATH_MAX, "%s%s", mirror->root, word);
  return MDG_OK;
}

mdg_status __wrap_mdg_mirror_bring_latest(const mdg_mirror *mirror, const char *word, mdg_error *error) {
  (void)mirror, (void)word, (void)error;
  return MDG_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */

bool fuzz_drive(const char *path) {
  MDG_SCOPED_ARENA(arena);
  stand_in lammps = {0};
  const mdg_liblammps library = {.command = obey,
                                 .has_error = has_error,
                                 .get_last_error_message = get_message,
                                 .extract_setting = get_setting,
                                 .extract_variable = get_answer,
                                 .has_id = has_id,
                                 .handle = &lammps};
  mdg_lmp_transcript transcript;
  if (!fuzz_accepted(mdg_lmp_drive(&arena, &library, &(mdg_mirror){"no such folder"}, path, &transcript, &fuzz_error)))
    return false;
  for (int64_t n = 0; n < transcript.count; n++) {
    const mdg_lmp_command *command = &transcript.at[n];
    char *line;
    if (command->count < 1 || mdg_lmp_spell(&arena, command, &line, &fuzz_error) != MDG_OK)
      fuzz_fail("each command that was kept can be given again");
  }
  return true;
}
