/* An engine as a child process: finding it, its folder, and reading what it says. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/words.h"
#include "harness/peers/peer.h"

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

mdg_status mdg_peer_environment(mdg_peer *peer, bool confined, const char *others, int32_t threads,
                                const char **environment, mdg_error *error) {
  char device[MDG_DEVICE_NAME_SIZE], card[MDG_DEVICE_NAME_SIZE + 32] = "", *text;
  (void)mdg_visible_device(peer->bench->target->options.device, device);
  if (confined) (void)snprintf(card, sizeof card, "CUDA_VISIBLE_DEVICES=%s ", device);
  MDG_TRY(mdg_text_printf(&peer->arena, &text, error, "%s%sOMP_NUM_THREADS=%d", card, others, threads));
  *environment = text;
  return MDG_OK;
}

const char *mdg_peer_after(const char *text, const char *label) {
  const char *at = strstr(text, label);
  if (!at) return "";
  at += strlen(label);
  return at + strspn(at, " ");
}

bool mdg_peer_says(const char *text, const char *label, const char *word) {
  const char *rest = mdg_peer_after(text, label);
  return memmem(rest, strcspn(rest, "\n"), word, strlen(word));
}

double mdg_peer_number(const char **text) {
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

static mdg_status judge_exit(const mdg_peer *peer, const char *arguments, const mdg_child *child, mdg_error *error) {
  if (child->exit_status == 0) return MDG_OK;
  char cause[MESSAGE_SIZE];
  find_cause(child->output, cause);
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%.100s %.*s ended with status %d: %s", basename(peer->program),
                  (int)strcspn(arguments, " "), arguments, child->exit_status, *cause ? cause : "it printed nothing");
}

/* The engine runs in another folder. Links are not resolved, since a program may go by the name it is called with. */
static mdg_status anchor(const char *program, char path[PATH_MAX], mdg_error *error) {
  char here[PATH_MAX];
  if (program[0] == '/' || !strchr(program, '/') || !getcwd(here, sizeof here))
    return mdg_path(path, error, "%s", program);
  return mdg_path(path, error, "%s/%s", here, program);
}

mdg_status mdg_peer_open(mdg_peer *peer, const mdg_peer_engine *engine, const char *named, const char **about,
                         mdg_error *error) {
  MDG_TRY(mdg_make_temporary_folder(NULL, peer->folder, &peer->removal, error));
  const char *const only[] = {named, NULL};
  for (const char *const *program = named ? only : engine->programs; *program; program++) {
    MDG_TRY(anchor(*program, peer->program, error));
    const char *const arguments[] = {peer->program, engine->about_option, NULL};
    mdg_child child;
    const mdg_status status = mdg_run_program(&peer->arena, arguments, peer->folder, &child, error);
    if (status == MDG_ERROR_UNAVAILABLE && !named) continue;
    MDG_TRY(status);
    *about = child.output;
    return judge_exit(peer, engine->about_option, &child, error);
  }
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "there is no %s on PATH; install it, or name it with %s",
                  engine->programs[0], engine->option);
}

void mdg_peer_close(mdg_peer *peer) {
  mdg_stop_finish(&peer->removal);
  mdg_arena_clear(&peer->arena);
}

mdg_status mdg_peer_write(const mdg_peer *peer, const char *name, mdg_file_writer writer, const void *context,
                          mdg_error *error) {
  char path[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s/%s", peer->folder, name));
  return mdg_write_file(path, writer, context, error);
}

mdg_status mdg_peer_call(mdg_peer *peer, const char *environment, const char *arguments, const char **output,
                         const char **command, mdg_error *error) {
  mdg_arena *arena = &peer->arena;
  char *line, *shown;
  mdg_words words = {.error = error};
  /* With these an engine would choose a GPU for itself. */
  static const char dropped[] = "-uGMX_GPU_ID -uGMX_GPUTASKS -uKOKKOS_DEVICE_ID -uKOKKOS_VISIBLE_DEVICES";
  MDG_TRY(mdg_text_printf(arena, &line, error, "env %s %s", dropped, environment));
  MDG_TRY(mdg_words_split(arena, &words, line));
  /* env would take a path with '=' in it for a variable. */
  char plain_starter[] = "nohup";
  if (strchr(peer->program, '=')) MDG_TRY(mdg_words_add(arena, &words, plain_starter));
  MDG_TRY(mdg_words_add(arena, &words, peer->program));
  MDG_TRY(mdg_text_printf(arena, &line, error, "%s", arguments));
  for (char *rest = NULL, *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    MDG_TRY(mdg_words_add(arena, &words, word));
  MDG_TRY(mdg_words_add(arena, &words, NULL));
  MDG_TRY(mdg_text_printf(arena, &shown, error, "%s %s %s", environment, basename(peer->program), arguments));
  if (command) *command = shown + strspn(shown, " ");
  mdg_child child;
  MDG_TRY(mdg_run_program(arena, (const char *const *)words.word, peer->folder, &child, error));
  *output = child.output;
  return judge_exit(peer, arguments, &child, error);
}
