#include "harness/engines/lammps/library/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"
#include "core/text.h"

/* A file may be named by another file and by no command, as a potential's tables or a Python module are. So a folder's
 * files are copied unasked, up to these sizes for one and for all. */
static const int64_t LARGEST_UNNAMED = 8 << 20, ALL_UNNAMED = 64 << 20;

static mdg_status cannot_copy(const char *path, mdg_error *error) {
  return MDG_FAIL(error, MDG_ERROR_FILE, "%.800s: cannot make LAMMPS a temporary copy: %s", path, strerror(errno));
}

/* An earlier reading of the script may have written over the copy. */
static bool is_copy(const char *copy, const struct stat *original) {
  struct stat about;
  return lstat(copy, &about) == 0 && S_ISREG(about.st_mode) && about.st_size == original->st_size &&
         about.st_mtim.tv_sec == original->st_mtim.tv_sec && about.st_mtim.tv_nsec == original->st_mtim.tv_nsec;
}

/* A file that cannot be read is left out, for LAMMPS to report if it needs it. */
static mdg_status copy_file(const char *from, const struct stat *about, const char *to, mdg_error *error) {
  if (is_copy(to, about)) return MDG_OK;
  (void)unlink(to);
  const int source = open(from, O_RDONLY | O_CLOEXEC);
  if (source < 0) return MDG_OK;
  const int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (about->st_mode & S_IRWXU) | S_IRUSR | S_IWUSR);
  ssize_t sent = target < 0 ? -1 : 1;
  while (sent > 0) sent = sendfile(target, source, NULL, 1 << 30);
  const bool is_whole = sent == 0 && futimens(target, (struct timespec[]){about->st_atim, about->st_mtim}) == 0;
  const mdg_status status = is_whole ? MDG_OK : cannot_copy(from, error);
  (void)close(source);
  if (target >= 0) (void)close(target);
  return status;
}

/* Its own folders are made empty, for a script that writes into them. */
static mdg_status copy_folder(const char *from, const char *to, mdg_error *error) {
  MDG_TRY(mdg_make_folders(to, error));
  __attribute__((cleanup(mdg_close_folder))) DIR *folder = opendir(from);
  int64_t room = ALL_UNNAMED;
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    char source[PATH_MAX], target[PATH_MAX];
    struct stat about;
    MDG_TRY(mdg_path(source, error, "%s/%s", from, entry->d_name));
    MDG_TRY(mdg_path(target, error, "%s/%s", to, entry->d_name));
    if (entry->d_name[0] == '.' || stat(source, &about) != 0) continue;
    if (S_ISDIR(about.st_mode)) (void)mkdir(target, S_IRWXU);
    if (!S_ISREG(about.st_mode) || about.st_size > LARGEST_UNNAMED || about.st_size > room) continue;
    room -= about.st_size;
    MDG_TRY(copy_file(source, &about, target, error));
  }
  return MDG_OK;
}

mdg_status mdg_mirror_enter(const mdg_mirror *mirror, const char *folder, mdg_error *error) {
  char copy[PATH_MAX];
  MDG_TRY(mdg_path(copy, error, "%s%s", mirror->root, folder));
  MDG_TRY(copy_folder(folder, copy, error));
  return chdir(copy) == 0 ? MDG_OK : cannot_copy(folder, error);
}

/* The absolute path that a word stands for among the user's files. False if the script has left the mirror. */
static bool users_path(const mdg_mirror *mirror, const char *word, char path[PATH_MAX]) {
  char here[PATH_MAX];
  const size_t length = strlen(mirror->root);
  if (word[0] == '/') return snprintf(path, PATH_MAX, "%s", word) < PATH_MAX;
  if (!getcwd(here, sizeof here) || strncmp(here, mirror->root, length) != 0) return false;
  return snprintf(path, PATH_MAX, "%s/%s", here + length, word) < PATH_MAX;
}

/* Whether ".." takes the path above the root, which in the mirror would be out of it. */
static bool climbs_out(const char *path) {
  int depth = 0;
  for (const char *part = path; *part && depth >= 0; part += strcspn(part, "/")) {
    part += strspn(part, "/");
    const size_t length = strcspn(part, "/");
    if (length == 2 && strncmp(part, "..", 2) == 0)
      depth--;
    else if (length > 1 || (length == 1 && *part != '.'))
      depth++;
  }
  return depth < 0;
}

/* Makes the copy of the folder that `path` lies in, if the user has that folder. */
static mdg_status make_parent(const mdg_mirror *mirror, const char *path, bool *exists, mdg_error *error) {
  char parent[PATH_MAX];
  MDG_TRY(mdg_path(parent, error, "%s%.*s/", mirror->root, (int)(strrchr(path, '/') - path), path));
  const bool is_users = mdg_is_folder(parent + strlen(mirror->root));
  *exists = is_users || mdg_is_folder(parent);
  return is_users ? mdg_make_folders(parent, error) : MDG_OK;
}

/* Never a link: LAMMPS also writes under names that no command spells, as for `write_restart state.*`. */
static mdg_status bring_file(const char *original, const char *copy, mdg_error *error) {
  struct stat about;
  if (stat(original, &about) != 0) return MDG_OK;
  if (S_ISDIR(about.st_mode)) return copy_folder(original, copy, error);
  return S_ISREG(about.st_mode) ? copy_file(original, &about, copy, error) : MDG_OK;
}

static bool is_file(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

mdg_status mdg_mirror_bring(const mdg_mirror *mirror, const char *word, bool only_read, char replacement[PATH_MAX],
                            mdg_error *error) {
  char path[PATH_MAX], copy[PATH_MAX], elsewhere[PATH_MAX];
  *replacement = '\0';
  /* A device holds no file, and a text of many lines is no name. */
  if (!*word || strncmp(word, "/dev/", strlen("/dev/")) == 0 || strchr(word, '\n') || strlen(word) > PATH_MAX / 4)
    return MDG_OK;
  if (strcmp(word, "/") == 0 || !users_path(mirror, word, path)) return MDG_OK;
  if (climbs_out(path)) return MDG_FAIL(error, MDG_ERROR_INPUT, "%.800s lies above the root folder", word);
  bool has_parent;
  MDG_TRY(make_parent(mirror, path, &has_parent, error));
  MDG_TRY(mdg_path(copy, error, "%s%s", mirror->root, path));
  MDG_TRY(mdg_path(elsewhere, error, "%s/%s", mirror->fallback, word));
  const char *original =
      word[0] != '/' && access(path, F_OK) != 0 && only_read && is_file(elsewhere) ? elsewhere : path;
  if (original == elsewhere) {
    char parent[PATH_MAX];
    MDG_TRY(mdg_path(parent, error, "%.*s", (int)(strrchr(copy, '/') - copy), copy));
    MDG_TRY(mdg_make_folders(parent, error));
  } else if (!has_parent) {
    return MDG_OK;
  }
  /* What an earlier command has written stays. */
  if (!json_object_get(mirror->brought, path)) {
    MDG_TRY(bring_file(original, copy, error));
    (void)json_object_set_new_nocheck(mirror->brought, path,
                                      only_read && is_file(original) ? json_string_nocheck(original) : json_null());
  }
  return word[0] == '/' ? mdg_path(replacement, error, "%s", copy) : MDG_OK;
}

mdg_status mdg_mirror_bring_latest(const mdg_mirror *mirror, const char *word, mdg_error *error) {
  char path[PATH_MAX], pattern[PATH_MAX], replacement[PATH_MAX];
  if (!strchr(basename(word), '*') || !users_path(mirror, word, path)) return MDG_OK;
  const int star = (int)(strrchr(path, '*') - path);
  MDG_TRY(mdg_path(pattern, error, "%.*s+([0-9])%s", star, path, path + star + 1));
  const char *name_pattern = strrchr(pattern, '/') + 1;
  path[name_pattern - pattern] = '\0';
  char latest[NAME_MAX + 1] = "";
  __attribute__((cleanup(mdg_close_folder))) DIR *folder = opendir(path);
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    if (fnmatch(name_pattern, entry->d_name, FNM_EXTMATCH) == 0 && strverscmp(entry->d_name, latest) > 0)
      (void)snprintf(latest, sizeof latest, "%s", entry->d_name);
  if (!*latest) return MDG_OK;
  mdg_text_append(path, sizeof path, "%s", latest);
  return mdg_mirror_bring(mirror, path, true, replacement, error);
}

const char *mdg_mirror_original(const mdg_mirror *mirror, const char *word) {
  char path[PATH_MAX];
  return users_path(mirror, word, path) ? json_string_value(json_object_get(mirror->brought, path)) : NULL;
}
