/* A list is a JSON object that gives, for each file, an object whose keys are the fingerprints that it may have. */
#include "core/product.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "core/json.h"
#include "core/text.h"

enum { FINGERPRINT_SIZE = 48 };

typedef enum { ABSENT, OWN, UNLISTED, CHANGED, NOT_PLAIN } ownership;

mdg_status mdg_product_add(mdg_product *product, mdg_error *error, const char *format, ...) {
  char name[PATH_MAX], *kept;
  MDG_PRINT_ARGUMENTS(name, sizeof name, format);
  MDG_TRY(mdg_text_printf(product->arena, &kept, error, "%s", name));
  MDG_RESERVE(product->arena, product->files, product->capacity, product->count + 1, error);
  product->files[product->count++] = kept;
  return MDG_OK;
}

/* The list */

static mdg_status locate_list(const mdg_product *product, char path[PATH_MAX], mdg_error *error) {
  return mdg_path(path, error, "%s/.%s.mdgauge", product->folder, product->name);
}

static bool is_list(json_t *list) {
  MDG_JSON_MEMBERS (file, fingerprints, list)
    if (strstr(file, "..") || !json_is_object(fingerprints)) return false;
  return json_is_object(list);
}

/* The caller releases `*list`, even on failure. */
static mdg_status read_list(const mdg_product *product, json_t **list, mdg_error *error) {
  char path[PATH_MAX];
  struct stat about;
  MDG_TRY(locate_list(product, path, error));
  if (lstat(path, &about) != 0) {
    *list = json_object();
    return mdg_json_status(!*list, error);
  }
  if (S_ISREG(about.st_mode)) MDG_TRY(mdg_json_load(path, list, error));
  if (is_list(*list)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: this is not mdgauge's list of the files that it wrote there", path);
}

static mdg_status print_list(FILE *stream, const void *list, mdg_error *error) {
  MDG_TRY(mdg_json_status(json_dumpf(list, stream, JSON_INDENT(1)) != 0 && !ferror(stream), error));
  (void)fputc('\n', stream);
  return MDG_OK;
}

static mdg_status write_list(const mdg_product *product, const json_t *list, mdg_error *error) {
  char path[PATH_MAX];
  MDG_TRY(locate_list(product, path, error));
  if (json_object_size(list) > 0) return mdg_write_file(path, print_list, list, error);
  (void)unlink(path);
  return MDG_OK;
}

/* Whose a file is */

static mdg_status take_fingerprint(const char *path, char fingerprint[FINGERPRINT_SIZE], mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_bytes bytes;
  MDG_TRY(mdg_read_file(&scratch, path, &bytes.at, &bytes.size, error));
  const unsigned long checksum = crc32_z(0, (const Bytef *)bytes.at, (size_t)bytes.size);
  (void)snprintf(fingerprint, FINGERPRINT_SIZE, "%" PRId64 " bytes, CRC-32 %08lx", bytes.size, checksum);
  return MDG_OK;
}

/* `fingerprints` is the file's entry in the list, or NULL. */
static mdg_status find_owner(const char *path, const json_t *fingerprints, ownership *owner, mdg_error *error) {
  struct stat about;
  if (lstat(path, &about) != 0) {
    *owner = ABSENT;
    if (errno == ENOENT) return MDG_OK;
    return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot write: %s", path, strerror(errno));
  }
  *owner = S_ISREG(about.st_mode) ? UNLISTED : NOT_PLAIN;
  if (*owner == NOT_PLAIN || !fingerprints) return MDG_OK;
  char fingerprint[FINGERPRINT_SIZE];
  MDG_TRY(take_fingerprint(path, fingerprint, error));
  *owner = json_object_get(fingerprints, fingerprint) ? OWN : CHANGED;
  return MDG_OK;
}

static mdg_status check_file(const mdg_product *product, const json_t *list, const char *file, mdg_error *error) {
  static const char *const causes[] = {[UNLISTED] = "it is not among the files that mdgauge noted as its own",
                                       [CHANGED] = "it was changed after mdgauge wrote it",
                                       [NOT_PLAIN] = "it is a symbolic link, a folder or a special file"};
  char path[PATH_MAX];
  ownership owner;
  MDG_TRY(mdg_path(path, error, "%s/%s", product->folder, file));
  MDG_TRY(find_owner(path, json_object_get(list, file), &owner, error));
  if (owner == ABSENT) return MDG_OK;
  if (owner == OWN)
    return access(path, W_OK) == 0 ? MDG_OK
                                   : MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot write: %s", path, strerror(errno));
  const bool may_be_old = owner == UNLISTED && json_object_size(list) == 0;
  return MDG_FAIL(error, MDG_ERROR_FILE, "%.700s: not replaced, since %s; move it, or name another folder%s", path,
                  causes[owner],
                  may_be_old ? ". If an earlier version wrote this folder, move the folder away once" : "");
}

mdg_status mdg_product_check(const mdg_product *product, mdg_error *error) {
  json_auto_t *list = NULL;
  MDG_TRY(read_list(product, &list, error));
  for (int64_t f = 0; f < product->count; f++) MDG_TRY(check_file(product, list, product->files[f], error));
  return MDG_OK;
}

/* Replacing */

static mdg_status list_draft(const mdg_product *product, const char *draft, json_t *list, mdg_error *error) {
  for (int64_t f = 0; f < product->count; f++) {
    char path[PATH_MAX], fingerprint[FINGERPRINT_SIZE];
    MDG_TRY(mdg_path(path, error, "%s/%s", draft, product->files[f]));
    if (access(path, F_OK) != 0) continue;
    MDG_TRY(take_fingerprint(path, fingerprint, error));
    MDG_TRY(mdg_json_set(list, product->files[f], json_pack("{s:b}", fingerprint, true), error));
  }
  return MDG_OK;
}

/* What an earlier run left must not be taken for part of this one. */
static mdg_status remove_unless_in(const mdg_product *product, json_t *earlier, const json_t *fresh, mdg_error *error) {
  MDG_JSON_MEMBERS (file, fingerprints, earlier) {
    char path[PATH_MAX];
    ownership owner;
    if (json_object_get(fresh, file)) continue;
    MDG_TRY(mdg_path(path, error, "%s/%s", product->folder, file));
    MDG_TRY(find_owner(path, fingerprints, &owner, error));
    if (owner == OWN && access(path, W_OK) == 0) (void)unlink(path);
  }
  return MDG_OK;
}

static mdg_status move_in(const mdg_product *product, const char *draft, const char *file, mdg_error *error) {
  char from[PATH_MAX], to[PATH_MAX];
  MDG_TRY(mdg_path(from, error, "%s/%s", draft, file));
  MDG_TRY(mdg_path(to, error, "%s/%s", product->folder, file));
  return mdg_move_file(from, to, error);
}

mdg_status mdg_product_replace(const mdg_product *product, const char *draft, mdg_error *error) {
  MDG_UNINTERRUPTED;
  json_auto_t *fresh = json_object();
  json_auto_t *both = NULL;
  MDG_TRY(read_list(product, &both, error));
  MDG_TRY(list_draft(product, draft, fresh, error));
  MDG_JSON_MEMBERS (file, unused, fresh) MDG_TRY(check_file(product, both, file, error));
  MDG_TRY(mdg_json_status(json_object_update_recursive(both, fresh), error));
  MDG_TRY(write_list(product, both, error));
  MDG_TRY(remove_unless_in(product, both, fresh, error));
  MDG_JSON_MEMBERS (file, unused, fresh) MDG_TRY(move_in(product, draft, file, error));
  return write_list(product, fresh, error);
}

/* One file */

mdg_status mdg_product_check_file(const char *folder, const char *name, mdg_error *error) {
  MDG_TRY(mdg_check_folder(folder, error));
  return mdg_product_check(&(mdg_product){.folder = folder, .name = name, .files = &name, .count = 1}, error);
}

mdg_status mdg_product_write_file(const char *folder, const char *name, mdg_file_writer writer, const void *context,
                                  mdg_error *error) {
  char draft[PATH_MAX], path[PATH_MAX];
  __attribute__((cleanup(mdg_stop_finish))) mdg_stop_task removal = {0};
  MDG_TRY(mdg_make_temporary_folder(folder, draft, &removal, error));
  MDG_TRY(mdg_path(path, error, "%s/%s", draft, name));
  MDG_TRY(mdg_write_file(path, writer, context, error));
  return mdg_product_replace(&(mdg_product){.folder = folder, .name = name, .files = &name, .count = 1}, draft, error);
}

mdg_status mdg_product_remove_file(const char *folder, const char *name, mdg_error *error) {
  return mdg_product_replace(&(mdg_product){.folder = folder, .name = name}, folder, error);
}
