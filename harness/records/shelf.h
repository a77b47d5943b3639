/* The records of one machine: a folder of NAME.json. */
#ifndef MDG_HARNESS_RECORDS_SHELF_H
#define MDG_HARNESS_RECORDS_SHELF_H

#include "core/files.h"
#include "core/log.h"
#include "harness/records/record.h"

/* Records, with the paths that they came from. All zeros is an empty shelf. */
typedef struct {
  mdg_arena arena;
  int64_t count, capacity;
  json_t **records;
  const char **paths;
  json_t *passed_over; /* NULL, or a list: why each damaged file was */
} mdg_shelf;

void mdg_shelf_clear(mdg_shelf *shelf);
#define MDG_SCOPED_SHELF(name) __attribute__((cleanup(mdg_shelf_clear))) mdg_shelf name = {0}

mdg_status mdg_shelf_add(mdg_shelf *shelf, const char *path, mdg_error *error);
/* Fills an empty shelf, the oldest record first. One that is damaged or has no date is ignored with a note. */
mdg_status mdg_shelf_read(mdg_shelf *shelf, const char *folder, const mdg_log *log, mdg_error *error);

/* The sorted paths of a folder's subfolders, or of its other entries that end in .json. Hidden ones are left out. */
mdg_status mdg_list_folder(mdg_arena *arena, const char *folder, bool subfolders, char ***paths, int64_t *count,
                           mdg_error *error);

/* A path in `folder` that is named after the record's date and not yet taken. The caller holds the folder's lock. */
mdg_status mdg_shelf_new_path(const char *folder, const json_t *record, char path[PATH_MAX], mdg_error *error);

/* A night is accepted while a file NAME.json.accepted lies beside its record, which is never rewritten. */
bool mdg_is_accepted(const char *record_path);
mdg_status mdg_accept(const char *record_path, mdg_error *error);

/* A folder's name from a device's: "nvidia-h100-80gb-hbm3". */
void mdg_machine_name(const char *device, char name[MDG_NAME_SIZE]);

/* Waits until no other process holds `path`, a file that is made if need be. The lock ends with the process, or when
 * `*lock`, which starts as -1, is given to mdg_unlock. */
mdg_status mdg_lock(const char *path, const mdg_log *log, int *lock, mdg_error *error);
void mdg_unlock(int *lock);
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define MDG_SCOPED_LOCK(name) __attribute__((cleanup(mdg_unlock))) int name = -1

#endif
