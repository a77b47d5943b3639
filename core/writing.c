/* Writing files and folders of files, whole or not at all. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"

enum { MOST_LINKS = 40, OPEN_FOLDERS = 8 };

static mdg_status cannot_write(const char *path, int cause, mdg_error *error) {
  return MDG_FAIL(error, cause == ENOMEM ? MDG_ERROR_MEMORY : MDG_ERROR_FILE, "%s: cannot write: %s", path,
                  strerror(cause));
}

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool mdg_is_open_as(const char *path, int descriptor) {
  struct stat named, opened;
  return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && is_same(&named, &opened) &&
         (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* Inputs */

static struct {
  struct stat file;
  bool exists, is_input;
} guarded;

void mdg_guard_output(const char *path) {
  guarded.exists = stat(path, &guarded.file) == 0 && S_ISREG(guarded.file.st_mode);
  guarded.is_input = false;
}

static bool is_guarded(const char *path) {
  struct stat about;
  return guarded.exists && stat(path, &about) == 0 && is_same(&about, &guarded.file);
}

static mdg_status refuse_input(const char *path, mdg_error *error) {
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s is an input of this command, so it cannot be the output too", path);
}

mdg_status mdg_guard_input(const char *path, mdg_error *error) {
  if (!is_guarded(path)) return MDG_OK;
  guarded.is_input = true;
  return refuse_input(path, error);
}

/* One file */

static mdg_status fill(FILE *stream, const char *path, mdg_file_writer writer, const void *context, mdg_error *error) {
  MDG_TRY(writer(stream, context, error));
  /* EINVAL is from a pipe or a device, which has nothing to synchronise. */
  if (fflush(stream) == 0 && !ferror(stream) && (fsync(fileno(stream)) == 0 || errno == EINVAL)) return MDG_OK;
  return cannot_write(path, errno, error);
}

/* Takes `descriptor` straight from the call that made it, and closes it. */
static mdg_status write_to(int descriptor, const char *path, mdg_file_writer writer, const void *context,
                           mdg_error *error) {
  FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!stream) {
    const int cause = errno;
    if (descriptor >= 0) (void)close(descriptor);
    return cannot_write(path, cause, error);
  }
  const mdg_status status = fill(stream, path, writer, context, error);
  return fclose(stream) != 0 && status == MDG_OK ? cannot_write(path, errno, error) : status;
}

/* Our own outputs may be files that a shell appends to. */
bool mdg_is_stream(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && (!S_ISREG(about.st_mode) || about.st_nlink == 0 ||
                                     mdg_is_open_as(path, STDOUT_FILENO) || mdg_is_open_as(path, STDERR_FILENO));
}

static int open_stream(const char *path) {
  for (int own = STDOUT_FILENO; own <= STDERR_FILENO; own++)
    if (mdg_is_open_as(path, own)) return fcntl(own, F_DUPFD_CLOEXEC, 0);
  /* A program that is told to stop does not wait for a named pipe to get a reader. */
  const int descriptor = open(path, O_WRONLY | O_CLOEXEC | (mdg_stop_requested() ? O_NONBLOCK : 0));
  if (descriptor >= 0) (void)fcntl(descriptor, F_SETFL, 0);
  return descriptor;
}

typedef struct {
  char target[PATH_MAX], folder[PATH_MAX]; /* after symbolic links, even those that lead to no file yet */
  char name[PATH_MAX];                     /* of the draft */
  int descriptor;
} draft;

/* The same path with a folder before each of its parts. */
static mdg_status anchor(const char *path, char anchored[PATH_MAX], mdg_error *error) {
  return mdg_path(anchored, error, "%s%s", path[0] == '/' ? "/." : "./", path);
}

static mdg_status aim(const char *path, draft *to, mdg_error *error) {
  if (!*path) return MDG_FAIL(error, MDG_ERROR_INPUT, "a file's name cannot be empty");
  if (guarded.is_input && is_guarded(path)) return refuse_input(path, error);
  MDG_TRY(anchor(path, to->target, error));
  for (int links = 0; links < MOST_LINKS; links++) {
    char link[PATH_MAX];
    const char *slash = strrchr(to->target, '/');
    if (!slash || !slash[1]) return cannot_write(path, EISDIR, error);
    MDG_TRY(mdg_path(to->folder, error, "%.*s", (int)(slash - to->target), to->target));
    const int length = (int)readlink(to->target, link, sizeof link);
    /* Renaming would get past a file's own protection. */
    if (length < 0)
      return access(to->target, W_OK) == 0 || errno == ENOENT || errno == ENOTDIR ? MDG_OK
                                                                                  : cannot_write(path, errno, error);
    MDG_TRY(mdg_path(to->target, error, "%s/%.*s", link[0] == '/' ? "/." : to->folder, length, link));
  }
  return cannot_write(path, ELOOP, error);
}

/* Where the file system allows, the draft has no name until it is whole, so that even SIGKILL leaves none. */
static mdg_status open_draft(const char *path, draft *to, mdg_error *error) {
  /* A process id would not be unique among the nodes that share a file system. */
  unsigned long long token = 0;
  if (getrandom(&token, sizeof token, 0) < 0) token = (unsigned long long)getpid();
  MDG_TRY(mdg_path(to->name, error, "%s/.mdgauge-%llx.part", to->folder, token));
  const bool can_link = access("/proc/self/fd", X_OK) == 0;
  to->descriptor = can_link ? open(to->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
  if (to->descriptor < 0) to->descriptor = open(to->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return to->descriptor < 0 ? cannot_write(path, errno, error) : MDG_OK;
}

static bool put_in_place(const draft *to) {
  struct stat about;
  char nameless[32];
  if (stat(to->target, &about) == 0) (void)fchmod(to->descriptor, about.st_mode & 0777);
  (void)snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", to->descriptor);
  const bool named =
      access(to->name, F_OK) == 0 || linkat(AT_FDCWD, nameless, AT_FDCWD, to->name, AT_SYMLINK_FOLLOW) == 0;
  return named && rename(to->name, to->target) == 0;
}

static mdg_status write_draft(const char *path, draft *to, bool keep, mdg_file_writer writer, const void *context,
                              mdg_error *error) {
  MDG_UNINTERRUPTED;
  MDG_TRY(open_draft(path, to, error));
  mdg_status status = write_to(fcntl(to->descriptor, F_DUPFD_CLOEXEC, 0), path, writer, context, error);
  if (status == MDG_OK && keep && !put_in_place(to)) status = cannot_write(path, errno, error);
  (void)close(to->descriptor);
  if (status != MDG_OK || !keep) (void)unlink(to->name);
  return status;
}

mdg_status mdg_write_file(const char *path, mdg_file_writer writer, const void *context, mdg_error *error) {
  if (mdg_is_stream(path)) return write_to(open_stream(path), path, writer, context, error);
  draft to;
  MDG_TRY(aim(path, &to, error));
  MDG_TRY(mdg_make_folders(to.folder, error));
  return write_draft(path, &to, true, writer, context, error);
}

/* Folders that are missing would be made in the nearest that is there. */
static mdg_status try_draft(const char *path, draft *to, mdg_error *error) {
  struct stat about;
  for (char *slash; lstat(to->folder, &about) != 0 && errno == ENOENT && (slash = strrchr(to->folder, '/'));)
    *slash = '\0';
  return write_draft(path, to, false, mdg_write_string, "\n", error);
}

mdg_status mdg_check_writable(const char *path, mdg_error *error) {
  if (mdg_is_folder(path)) return cannot_write(path, EISDIR, error);
  if (mdg_is_open_as(path, STDOUT_FILENO) || mdg_is_open_as(path, STDERR_FILENO)) return MDG_OK;
  if (mdg_is_stream(path)) return access(path, W_OK) == 0 ? MDG_OK : cannot_write(path, errno, error);
  draft to;
  MDG_TRY(aim(path, &to, error));
  return try_draft(path, &to, error);
}

mdg_status mdg_check_folder(const char *folder, mdg_error *error) {
  if (!*folder) return mdg_make_folders(folder, error);
  draft to;
  MDG_TRY(anchor(folder, to.folder, error));
  return try_draft(folder, &to, error);
}

mdg_status mdg_write_string(FILE *stream, const void *text, mdg_error *error) {
  (void)error;
  (void)fputs(text, stream);
  return MDG_OK;
}

mdg_status mdg_write_bytes(FILE *stream, const void *bytes, mdg_error *error) {
  (void)error;
  const mdg_bytes *all = bytes;
  (void)fwrite(all->at, 1, (size_t)all->size, stream);
  return MDG_OK;
}

/* Folders */

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

static void remove_folder(const void *path) { (void)nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS); }

const char *mdg_temporary_parent(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

mdg_status mdg_make_temporary_folder(const char *parent, char path[PATH_MAX], mdg_stop_task *removal,
                                     mdg_error *error) {
  MDG_UNINTERRUPTED;
  if (parent) MDG_TRY(mdg_make_folders(parent, error));
  const char *where = parent ? parent : mdg_temporary_parent();
  MDG_TRY(mdg_path(path, error, "%s/%smdgauge-XXXXXX", where, parent ? "." : ""));
  if (!mkdtemp(path))
    return parent ? cannot_write(parent, errno, error)
                  : MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot make a temporary folder: %s; TMPDIR names another",
                             where, strerror(errno));
  *removal = (mdg_stop_task){remove_folder, path, NULL};
  mdg_stop_add(removal);
  return MDG_OK;
}

mdg_status mdg_move_file(const char *from, const char *to, mdg_error *error) {
  draft place;
  struct stat about;
  MDG_TRY(aim(to, &place, error));
  MDG_TRY(mdg_make_folders(place.folder, error));
  if (stat(to, &about) == 0) (void)chmod(from, about.st_mode & 0777);
  if (rename(from, place.target) == 0) return MDG_OK;
  if (errno != EXDEV) return cannot_write(to, errno, error);
  MDG_SCOPED_ARENA(scratch);
  mdg_bytes bytes;
  MDG_TRY(mdg_read_file(&scratch, from, &bytes.at, &bytes.size, error));
  return mdg_write_file(to, mdg_write_bytes, &bytes, error);
}

void mdg_close_folder(DIR **folder) {
  if (*folder) (void)closedir(*folder);
}
