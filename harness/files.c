#include "harness/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness/history/build.h"
#include "harness/timing/samples.h"

mdg_status mdg_path(char path[PATH_MAX], mdg_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  if (length < 0 || length >= PATH_MAX) return MDG_FAIL(error, MDG_ERROR_INPUT, "%.200s...: path too long", path);
  return MDG_OK;
}

static bool is_folder(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

/* Drops the last part of a path; false if it has only one. The root becomes the empty string. */
static bool go_up(char *path) {
  char *slash = strrchr(path, '/');
  if (slash) *slash = '\0';
  return slash != NULL;
}

mdg_status mdg_make_folders(const char *path, mdg_error *error) {
  if (!*path) return MDG_FAIL(error, MDG_ERROR_INPUT, "a folder's name cannot be empty");
  char part[PATH_MAX];
  for (const char *end = path; *end;) {
    end = strchrnul(end + 1, '/');
    MDG_TRY(mdg_path(part, error, "%.*s", (int)(end - path), path));
    const int cause = mkdir(part, 0777) == 0 ? 0 : errno;
    if (cause && !is_folder(part))
      return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot make this folder: %s", part, strerror(cause));
  }
  return MDG_OK;
}

static mdg_status cannot_write(const char *path, mdg_error *error) {
  return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot write: %s", path, strerror(errno));
}

/* Takes `stream` straight from fopen, and closes it. */
static mdg_status fill(FILE *stream, const char *path, mdg_file_writer writer, const void *context, mdg_error *error) {
  if (!stream) return cannot_write(path, error);
  mdg_status status = writer(stream, context, error);
  /* EINVAL is from a pipe or a device, which has nothing to synchronise. */
  if (status == MDG_OK && (fflush(stream) != 0 || ferror(stream) || (fsync(fileno(stream)) != 0 && errno != EINVAL)))
    status = cannot_write(path, error);
  if (fclose(stream) != 0 && status == MDG_OK) status = cannot_write(path, error);
  return status;
}

mdg_status mdg_write_file(const char *path, mdg_file_writer writer, const void *context, mdg_error *error) {
  if (!*path) return MDG_FAIL(error, MDG_ERROR_INPUT, "a file's name cannot be empty");
  struct stat about;
  if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) return fill(fopen(path, "we"), path, writer, context, error);

  char target[PATH_MAX], folder[PATH_MAX], draft[PATH_MAX];
  if (!realpath(path, target)) MDG_TRY(mdg_path(target, error, "%s%s", path[0] == '/' ? "" : "./", path));
  MDG_TRY(mdg_path(folder, error, "%s", target));
  if (go_up(folder) && *folder) MDG_TRY(mdg_make_folders(folder, error));

  /* A process id would not be unique among the nodes that share a file system. */
  unsigned long long token = 0;
  if (getrandom(&token, sizeof token, 0) < 0) token = (unsigned long long)getpid();
  MDG_TRY(mdg_path(draft, error, "%s/.mdgauge-%llx.part", folder, token));
  mdg_status status = fill(fopen(draft, "wxe"), path, writer, context, error);
  if (status == MDG_OK && rename(draft, target) != 0) status = cannot_write(path, error);
  if (status != MDG_OK) (void)unlink(draft);
  return status;
}

mdg_status mdg_write_string(FILE *stream, const void *text, mdg_error *error) {
  (void)error;
  (void)fputs(text, stream);
  return MDG_OK;
}

static mdg_status read_to_end(mdg_arena *arena, int descriptor, const char *name, char **bytes, int64_t *size,
                              mdg_error *error) {
  enum { CHUNK = 1 << 14 };
  int64_t capacity = 0;
  *bytes = NULL;
  *size = 0;
  for (;;) {
    MDG_RESERVE(arena, *bytes, capacity, *size + CHUNK + 1, error);
    const ssize_t count = read(descriptor, *bytes + *size, (size_t)(capacity - *size - 1));
    if (count == 0) return MDG_OK;
    if (count > 0)
      *size += count;
    else if (errno != EINTR)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", name, strerror(errno));
  }
}

mdg_status mdg_read_file(mdg_arena *arena, const char *path, char **bytes, int64_t *size, mdg_error *error) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", path, strerror(errno));
  const mdg_status status = read_to_end(arena, descriptor, path, bytes, size, error);
  (void)close(descriptor);
  return status;
}

/* Returns 0 or an errno value. */
static int spawn(const char *const *arguments, const char *folder, int output, pid_t *process) {
  posix_spawn_file_actions_t actions;
  int cause = posix_spawn_file_actions_init(&actions);
  if (cause) return cause;
  cause = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!cause) cause = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  if (!cause) cause = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!cause && folder) cause = posix_spawn_file_actions_addchdir_np(&actions, folder);
  if (!cause) cause = posix_spawnp(process, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  (void)posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static mdg_status wait_for(pid_t process, const char *name, int *exit_status, mdg_error *error) {
  int ending = 0;
  while (waitpid(process, &ending, 0) < 0)
    if (errno != EINTR) return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "cannot wait for %s: %s", name, strerror(errno));
  *exit_status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
  return MDG_OK;
}

mdg_status mdg_run_program(mdg_arena *arena, const char *const *arguments, const char *folder, mdg_child *child,
                           mdg_error *error) {
  int channel[2];
  if (pipe2(channel, O_CLOEXEC) != 0)
    return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "cannot start %s: %s", arguments[0], strerror(errno));
  pid_t process = 0;
  const int cause = spawn(arguments, folder, channel[1], &process);
  (void)close(channel[1]);
  int64_t size = 0;
  const mdg_status status =
      cause ? MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "cannot start %s: %s", arguments[0], strerror(cause))
            : read_to_end(arena, channel[0], arguments[0], &child->output, &size, error);
  (void)close(channel[0]);
  if (!cause) MDG_TRY(wait_for(process, arguments[0], &child->exit_status, error));
  return status;
}

mdg_status mdg_run_program_within(const char *const *arguments, double seconds, mdg_ending *ending, mdg_error *error) {
  pid_t process = 0, ended;
  const int cause = spawn(arguments, NULL, STDERR_FILENO, &process);
  if (cause) return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot start %s: %s", arguments[0], strerror(cause));
  const double deadline = mdg_wall_seconds() + seconds;
  int how = 0;
  *ending = (mdg_ending){0};
  while ((ended = waitpid(process, &how, WNOHANG)) == 0) {
    if (mdg_wall_seconds() > deadline) ending->timed_out = kill(process, SIGKILL) == 0;
    (void)nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
  }
  if (ended < 0) return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot wait for %s: %s", arguments[0], strerror(errno));
  if (WIFSIGNALED(how)) ending->signal = WTERMSIG(how);
  if (WIFEXITED(how)) ending->exit_status = WEXITSTATUS(how);
  return MDG_OK;
}

static bool find_in(const char *parent, const char *between, const char *name, char path[PATH_MAX]) {
  char joined[PATH_MAX];
  mdg_error unused;
  return mdg_path(joined, &unused, "%s/%s%s", parent, between, name) == MDG_OK && is_folder(joined) &&
         realpath(joined, path);
}

static bool find_from_executable(const char *name, char path[PATH_MAX]) {
  char folder[PATH_MAX];
  if (!realpath("/proc/self/exe", folder) || !go_up(folder)) return false;
  if (find_in(folder, "../share/mdgauge/", name, path)) return true;
  /* Asking for both keeps a user's own "plots" or "datasets" from being taken for ours. */
  do {
    if (find_in(folder, "", "datasets", path) && find_in(folder, "", "plots", path))
      return find_in(folder, "", name, path);
  } while (go_up(folder));
  return false;
}

mdg_status mdg_data_folder(const char *name, char path[PATH_MAX], mdg_error *error) {
  const char *chosen = getenv("MDGAUGE_DATA");
  if (chosen && *chosen) {
    if (find_in(chosen, "", name, path)) return MDG_OK;
    return MDG_FAIL(error, MDG_ERROR_INPUT, "MDGAUGE_DATA is %s, which has no folder '%s'", chosen, name);
  }
  if (find_from_executable(name, path) || find_in(mdg_build.source_folder, "", name, path)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "cannot find mdgauge's '%s' folder; set MDGAUGE_DATA to its parent", name);
}
