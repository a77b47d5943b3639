/* Child processes. They stay in our process group, so that a terminal suspends them with us. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"

enum { MOST_RELATIVES = 1024 };
static const double TIDYING_SECONDS = 0.5, POLL_SECONDS = 0.005;

/* 0 if the process has ended. Its stat file reads "ID (NAME) STATE PARENT ...", and NAME may hold anything. */
static pid_t parent_of(pid_t process) {
  char path[32], line[256] = "";
  (void)snprintf(path, sizeof path, "/proc/%d/stat", process);
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const char *end = read(descriptor, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
  (void)close(descriptor);
  return end && !strchr("ZX", end[strlen(") ")]) ? (pid_t)strtol(end + strlen(") S "), NULL, 10) : 0;
}

/* A process and its descendants: an engine may run under a script or mpirun. */
typedef struct {
  pid_t ids[MOST_RELATIVES];
  int count;
} family;

/* Each process is suspended first, so that it starts no more. */
static void gather(pid_t id, family *found) {
  if (found->count == MOST_RELATIVES) return;
  (void)kill(id, SIGSTOP);
  found->ids[found->count++] = id;
  __attribute__((cleanup(mdg_close_folder))) DIR *all = opendir("/proc");
  for (const struct dirent *entry; all && (entry = readdir(all));) {
    const pid_t other = (pid_t)strtol(entry->d_name, NULL, 10);
    if (other > 0 && parent_of(other) == id) gather(other, found);
  }
}

/* They are asked first, so that MPI can remove its own temporary files. */
static void end_family(pid_t head) {
  family all = {0};
  gather(head, &all);
  for (int n = 0; n < all.count; n++) (void)kill(all.ids[n], SIGTERM), (void)kill(all.ids[n], SIGCONT);
  const double deadline = mdg_wall_seconds() + TIDYING_SECONDS;
  for (int n = 0; n < all.count; n++) {
    while (parent_of(all.ids[n]) && mdg_wall_seconds() < deadline) mdg_sleep(POLL_SECONDS);
    if (n == 0 || parent_of(all.ids[n])) (void)kill(all.ids[n], SIGKILL);
  }
}

static void end_process(const void *context) {
  const pid_t id = ((const mdg_process *)context)->id;
  /* Once a child has been waited for, its number may be another's. */
  if (waitpid(id, NULL, WNOHANG) != 0) return;
  end_family(id);
  (void)waitpid(id, NULL, 0);
}

static void release_process(mdg_process *child) { mdg_stop_remove(&child->killing); }

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define SCOPED_PROCESS(name) __attribute__((cleanup(release_process))) mdg_process name = {0}

/* Where a child runs, and what it reads there. Each may be NULL. */
typedef struct {
  const char *folder, *input;
} surroundings;

/* These three return 0 or an errno value. */

static int arrange(posix_spawn_file_actions_t *actions, surroundings where, int output, int messages) {
  int cause = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
  if (!cause) cause = posix_spawn_file_actions_adddup2(actions, messages, STDERR_FILENO);
  if (!cause && where.folder) cause = posix_spawn_file_actions_addchdir_np(actions, where.folder);
  const char *input = where.input ? where.input : "/dev/null";
  return cause ? cause : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, input, O_RDONLY, 0);
}

/* We ignore these signals and check our writes. A child that does not check would carry on with its output lost. */
static int restore_signals(posix_spawnattr_t *attributes) {
  sigset_t signals;
  (void)sigemptyset(&signals);
  (void)sigaddset(&signals, SIGPIPE);
  (void)sigaddset(&signals, SIGXFSZ);
  const int cause = posix_spawnattr_setsigdefault(attributes, &signals);
  return cause ? cause : posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF);
}

static int spawn(const char *const *arguments, surroundings where, int output, int messages, pid_t *id) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  /* Neither can fail in glibc or musl. */
  (void)posix_spawn_file_actions_init(&actions);
  (void)posix_spawnattr_init(&attributes);
  int cause = arrange(&actions, where, output, messages);
  if (!cause) cause = restore_signals(&attributes);
  if (!cause) cause = posix_spawnp(id, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
  (void)posix_spawnattr_destroy(&attributes);
  (void)posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static mdg_status cannot(const char *action, const char *name, int cause, mdg_error *error) {
  const bool exhausted = cause == ENOMEM || cause == EAGAIN || cause == EMFILE || cause == ENFILE;
  return MDG_FAIL(error, exhausted ? MDG_ERROR_MEMORY : MDG_ERROR_UNAVAILABLE, "cannot %s %s: %s", action, name,
                  strerror(cause));
}

static mdg_status start(const char *const *arguments, surroundings where, int output, int messages, mdg_process *child,
                        mdg_error *error) {
  MDG_UNINTERRUPTED;
  const int cause = spawn(arguments, where, output, messages, &child->id);
  if (cause) return cannot("start", arguments[0], cause, error);
  child->killing = (mdg_stop_task){end_process, child, NULL};
  mdg_stop_add(&child->killing);
  return MDG_OK;
}

/* Reads the child's standard output, and its standard error too if `messages` is -1. */
static mdg_status run(mdg_arena *arena, const char *const *arguments, surroundings where, int messages,
                      mdg_bytes *output, int *exit_status, mdg_error *error) {
  SCOPED_PROCESS(child);
  int channel[2], ending = 0;
  if (pipe2(channel, O_CLOEXEC) != 0) return cannot("start", arguments[0], errno, error);
  mdg_status status = start(arguments, where, channel[1], messages < 0 ? channel[1] : messages, &child, error);
  (void)close(channel[1]);
  if (status == MDG_OK) status = mdg_read_to_end(arena, channel[0], arguments[0], &output->at, &output->size, error);
  (void)close(channel[0]);
  if (status != MDG_OK) return mdg_stop_finish(&child.killing), status;
  while (waitpid(child.id, &ending, 0) < 0)
    if (errno != EINTR) return cannot("wait for", arguments[0], errno, error);
  *exit_status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
  return MDG_OK;
}

mdg_status mdg_run_program(mdg_arena *arena, const char *const *arguments, const char *folder, mdg_child *child,
                           mdg_error *error) {
  return mdg_run_program_on(arena, arguments, folder, NULL, child, error);
}

mdg_status mdg_run_program_on(mdg_arena *arena, const char *const *arguments, const char *folder, const char *input,
                              mdg_child *child, mdg_error *error) {
  mdg_bytes output = {0};
  const mdg_status status =
      run(arena, arguments, (surroundings){folder, input}, -1, &output, &child->exit_status, error);
  child->output = output.at;
  return status;
}

mdg_status mdg_run_program_for(mdg_arena *arena, const char *const *arguments, const char *folder, mdg_bytes *product,
                               mdg_child *child, mdg_error *error) {
  int64_t size;
  const int messages = memfd_create("mdgauge", MFD_CLOEXEC);
  if (messages < 0) return cannot("start", arguments[0], errno, error);
  mdg_status status = run(arena, arguments, (surroundings){folder}, messages, product, &child->exit_status, error);
  (void)lseek(messages, 0, SEEK_SET);
  if (status == MDG_OK) status = mdg_read_to_end(arena, messages, arguments[0], &child->output, &size, error);
  (void)close(messages);
  return status;
}

static mdg_status wait_within(pid_t id, const char *name, double seconds, mdg_ending *ending, mdg_error *error) {
  const double deadline = mdg_wall_seconds() + seconds;
  int how = 0;
  pid_t ended;
  *ending = (mdg_ending){0};
  while ((ended = waitpid(id, &how, WNOHANG)) == 0) {
    if (!ending->timed_out && mdg_wall_seconds() > deadline) {
      end_family(id);
      ending->timed_out = true;
    }
    mdg_sleep(POLL_SECONDS);
  }
  if (ended < 0) return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot wait for %s: %s", name, strerror(errno));
  if (WIFSIGNALED(how)) ending->signal = WTERMSIG(how);
  if (WIFEXITED(how)) ending->exit_status = WEXITSTATUS(how);
  return MDG_OK;
}

mdg_status mdg_run_program_within(const char *const *arguments, double seconds, mdg_ending *ending, mdg_error *error) {
  SCOPED_PROCESS(child);
  if (start(arguments, (surroundings){0}, STDERR_FILENO, STDERR_FILENO, &child, error) != MDG_OK)
    return MDG_ERROR_MEMORY;
  return wait_within(child.id, arguments[0], seconds, ending, error);
}

mdg_status mdg_start_process(const char *const *arguments, int output, mdg_process *child, mdg_error *error) {
  return start(arguments, (surroundings){0}, output, output, child, error) == MDG_OK ? MDG_OK : MDG_ERROR_MEMORY;
}

void mdg_end_process(mdg_process *child, double seconds, mdg_ending *ending) {
  mdg_error ignored;
  (void)wait_within(child->id, "", seconds, ending, &ignored);
  release_process(child);
}
