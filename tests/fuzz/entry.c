/* The table of targets, and what holds for all of them. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/words.h"
#include "tests/fuzz/fuzz.h"

static const struct target {
  const char *name, *path;
  fuzz_target *run;
} targets[] = {
    {"script", "input.in", fuzz_script},  {"drive", "input.in", fuzz_drive}, {"data", "input.data", fuzz_data},
    {"sw", "input.sw", fuzz_sw},          {"eam", "input.eam", fuzz_eam},    {"tersoff", "input.tersoff", fuzz_tersoff},
    {"mdp", "input.mdp", fuzz_mdp},       {"gro", "input.gro", fuzz_conf},   {"top", "input.top", fuzz_top},
    {"ndx", "input.ndx", fuzz_ndx},       {"dump", "input.dump", fuzz_dump}, {"trr", "input.trr", fuzz_trr},
    {"pdb", "input.pdb", fuzz_conf},      {"g96", "input.g96", fuzz_conf},   {"tpr", "input.tpr", fuzz_tpr},
    {"record", "input.json", fuzz_record}};

static const struct target *chosen;
static char folder[PATH_MAX];
mdg_error fuzz_error;

void fuzz_fail(const char *promise) {
  (void)fprintf(stderr, "BROKEN PROMISE: %s; the last message was '%s'\n", promise, fuzz_error.message);
  abort();
}

bool fuzz_accepted(mdg_status status) {
  if (status == MDG_OK) return true;
  if (status != MDG_ERROR_INPUT) fuzz_fail("a refusal has the status of bad input");
  char name[sizeof fuzz_error.message];
  const size_t length = strcspn(fuzz_error.message, ":");
  (void)snprintf(name, sizeof name, "%.*s", (int)length, fuzz_error.message);
  if (access(name, F_OK) != 0 || strlen(fuzz_error.message) <= length + 2)
    fuzz_fail("a refusal names a file and a cause");
  fuzz_error.message[0] = '\0';
  return false;
}

/* The linker sends here every file that an input names, so that none can wait on a terminal or read the machine. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(mdg_text_open) __real_mdg_text_open, __wrap_mdg_text_open;

mdg_status __wrap_mdg_text_open(const char *path, mdg_text *text, mdg_error *error) {
  char absolute[PATH_MAX];
  const size_t length = strlen(folder);
  if (realpath(path, absolute) && strncmp(absolute, folder, length) == 0 && absolute[length] == '/')
    return __real_mdg_text_open(path, text, error);
  *text = (mdg_text){0};
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: it names a file that is not in the scratch folder", chosen->path);
}
/* NOLINTEND(bugprone-reserved-identifier) */

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  const char *name = getenv("MDGAUGE_FUZZ_TARGET");
  for (size_t t = 0; name && t < MDG_LENGTH_OF(targets); t++)
    if (strcmp(name, targets[t].name) == 0) chosen = &targets[t];
  if (chosen && getcwd(folder, sizeof folder)) return 0;
  (void)fputs("Run this through tests/fuzz/fuzz.py.\n", stderr);
  exit(2);
}

bool fuzz_one(const void *bytes, size_t size) {
  FILE *file = fopen(chosen->path, "wbe");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) fuzz_fail("the input can be saved");
  fuzz_error.message[0] = '\0';
  return chosen->run(chosen->path);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  (void)fuzz_one(bytes, size);
  return 0;
}
