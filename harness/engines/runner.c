#include "harness/engines/runner.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/words.h"
#include "harness/engines/engine.h"

enum { MESSAGE_SIZE = 600 };

/* CUDA numbers the entries of the list from 0, and stops at one that is not valid. An entry is an index or a UUID. */
bool mdg_visible_device(int32_t device, char name[MDG_DEVICE_NAME_SIZE]) {
  const char *entry = getenv("CUDA_VISIBLE_DEVICES");
  *name = '\0';
  if (!entry) return snprintf(name, MDG_DEVICE_NAME_SIZE, "%d", device) > 0;
  for (int32_t n = 0;; n++) {
    entry += strspn(entry, MDG_BLANKS);
    const bool is_uuid = strncmp(entry, "GPU-", 4) == 0 || strncmp(entry, "MIG-", 4) == 0;
    if (!is_uuid && !isdigit((unsigned char)*entry)) return false;
    if (n == device)
      return snprintf(name, MDG_DEVICE_NAME_SIZE, "%.*s", (int)strcspn(entry, "," MDG_BLANKS), entry) > 0;
    entry += strcspn(entry, ",");
    entry += *entry == ',';
  }
}

mdg_status mdg_peer_add_setup(mdg_peer *peer, mdg_peer_setup setup, bool confined, mdg_error *error) {
  char device[MDG_DEVICE_NAME_SIZE], card[MDG_DEVICE_NAME_SIZE + 32] = "", *text;
  (void)mdg_visible_device(peer->device, device);
  if (confined) (void)snprintf(card, sizeof card, "CUDA_VISIBLE_DEVICES=%s ", device);
  MDG_TRY(mdg_text_printf(&peer->runner->arena, &text, error, "%s%sOMP_NUM_THREADS=%d", card, setup.environment,
                          setup.threads));
  setup.environment = text;
  peer->setups[peer->setup_count++] = setup;
  return MDG_OK;
}

const char *mdg_output_after(const char *text, const char *label) {
  const char *at = strstr(text, label);
  if (!at) return "";
  at += strlen(label);
  return at + strspn(at, " ");
}

bool mdg_output_says(const char *text, const char *label, const char *word) {
  const char *rest = mdg_output_after(text, label);
  return memmem(rest, strcspn(rest, "\n"), word, strlen(word));
}

double mdg_output_number(const char **text) {
  char *end;
  const double number = strtod(*text, &end);
  if (end == *text) return NAN;
  *text = end;
  return number;
}

/* LAMMPS and grompp mark a cause with ERROR, and GROMACS puts any other after a heading that names its source file.
 * Of other output the end says most. */
static void find_cause(const char *output, char cause[MESSAGE_SIZE]) {
  const char *start = strstr(output, "ERROR"), *end = NULL, *heading = strstr(output, "\nSource file:");
  if (start) {
    end = strstr(start, "\n\n");
  } else if (heading && (start = strstr(heading, "\n\n"))) {
    end = strstr(start, "For more information");
  } else {
    start = output + (strlen(output) < MESSAGE_SIZE ? 0 : strlen(output) - MESSAGE_SIZE + 1);
  }
  size_t length = 0;
  for (; *start && start != end && length < MESSAGE_SIZE - 1; start++) {
    const bool blank = isspace((unsigned char)*start);
    if (!blank || (length > 0 && cause[length - 1] != ' ')) cause[length++] = (char)(blank ? ' ' : *start);
  }
  cause[length - (length > 0 && cause[length - 1] == ' ')] = '\0';
}

static mdg_status judge_exit(const mdg_runner *runner, const char *arguments, const mdg_child *child,
                             mdg_error *error) {
  if (child->exit_status == 0) return MDG_OK;
  char cause[MESSAGE_SIZE];
  find_cause(child->output, cause);
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%.100s %.*s ended with status %d: %s", basename(runner->program),
                  (int)strcspn(arguments, " "), arguments, child->exit_status, *cause ? cause : "it printed nothing");
}

/* The engine runs in another folder. Links are not resolved, since a program may go by the name it is called with. */
static mdg_status anchor(const char *program, char path[PATH_MAX], mdg_error *error) {
  char here[PATH_MAX];
  if (program[0] == '/' || !strchr(program, '/') || !getcwd(here, sizeof here))
    return mdg_path(path, error, "%s", program);
  return mdg_path(path, error, "%s/%s", here, program);
}

static mdg_status take_version(mdg_runner *runner, const mdg_engine *engine, mdg_error *error) {
  const char *version = mdg_output_after(runner->about, engine->version_label);
  if (!*version)
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%.100s %s does not say that it is %s", basename(runner->program),
                    engine->about_option, engine->title);
  return mdg_text_printf(&runner->arena, &runner->version, error, "%s %.*s", engine->title, (int)strcspn(version, "\n"),
                         version);
}

mdg_status mdg_check_program(const mdg_engine *engine, const char *path, mdg_error *error) {
  if (!path || !strchr(path, '/') || access(path, X_OK) == 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s %s: %s", engine->option, path, strerror(errno));
}

mdg_status mdg_runner_open(mdg_runner *runner, const mdg_engine *engine, const char *named, mdg_error *error) {
  MDG_TRY(mdg_make_temporary_folder(NULL, runner->folder, &runner->removal, error));
  const char *const only[] = {named, NULL};
  for (const char *const *program = named ? only : engine->programs; *program; program++) {
    MDG_TRY(anchor(*program, runner->program, error));
    const char *const arguments[] = {runner->program, engine->about_option, NULL};
    mdg_child child;
    const mdg_status status = mdg_run_program(&runner->arena, arguments, runner->folder, &child, error);
    if (status == MDG_ERROR_UNAVAILABLE && !named) continue;
    MDG_TRY(status);
    MDG_TRY(judge_exit(runner, engine->about_option, &child, error));
    runner->about = child.output;
    return take_version(runner, engine, error);
  }
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "there is no %s on PATH; install it, or name it with %s",
                  engine->programs[0], engine->option);
}

mdg_status mdg_runner_open_in(mdg_runner *runner, const char *program, const char *folder, mdg_error *error) {
  MDG_TRY(anchor(program, runner->program, error));
  return mdg_path(runner->folder, error, "%s", folder);
}

void mdg_runner_close(mdg_runner *runner) {
  mdg_stop_finish(&runner->removal);
  mdg_arena_clear(&runner->arena);
}

/* The words before the program's name that set its environment. */
static mdg_status start_with_env(mdg_runner *runner, const mdg_engine_command *command, mdg_words *words) {
  const char *environment = command->environment;
  /* With these an engine would choose a GPU for itself. */
  static const char dropped[] = "-uGMX_GPU_ID -uGMX_GPUTASKS -uKOKKOS_DEVICE_ID -uKOKKOS_VISIBLE_DEVICES";
  /* env would take a path with '=' in it for a variable. */
  const char *plain_starter = strchr(runner->program, '=') ? "nohup" : "";
  char *line;
  MDG_TRY(mdg_text_printf(&runner->arena, &line, words->error, "env %s %s %s", environment ? dropped : "",
                          environment ? environment : command->variables, plain_starter));
  return mdg_words_split(&runner->arena, words, line);
}

/* Adds the user's options to both the words and the command that is shown. */
static mdg_status add_options(mdg_runner *runner, mdg_words *words, char **shown) {
  for (int64_t n = 0; n < runner->options.count; n++) {
    MDG_TRY(mdg_words_add(&runner->arena, words, (char *)runner->options.at[n]));
    MDG_TRY(mdg_text_printf(&runner->arena, shown, words->error, "%s %s", *shown, runner->options.at[n]));
  }
  return MDG_OK;
}

mdg_status mdg_runner_run(mdg_runner *runner, const mdg_engine_command *command, mdg_engine_call *call,
                          mdg_error *error) {
  mdg_arena *arena = &runner->arena;
  char *line, *shown;
  mdg_words words = {.error = error};
  if (command->environment || command->variables) MDG_TRY(start_with_env(runner, command, &words));
  MDG_TRY(mdg_words_add(arena, &words, runner->program));
  MDG_TRY(mdg_text_printf(arena, &line, error, "%s", command->arguments));
  for (char *rest = NULL, *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    MDG_TRY(mdg_words_add(arena, &words, word));
  MDG_TRY(mdg_text_printf(arena, &shown, error, "%s %s %s", command->environment ? command->environment : "",
                          basename(runner->program), command->arguments));
  if (command->with_options) MDG_TRY(add_options(runner, &words, &shown));
  MDG_TRY(mdg_words_add(arena, &words, NULL));
  mdg_child child;
  const char *const *all = (const char *const *)words.word;
  MDG_TRY(command->product
              ? mdg_run_program_for(command->product_arena, all, runner->folder, command->product, &child, error)
              : mdg_run_program_on(arena, all, runner->folder, command->input, &child, error));
  *call = (mdg_engine_call){child.output, shown + strspn(shown, " "), .crashed = child.exit_status > 128};
  return judge_exit(runner, command->arguments, &child, error);
}
