/* The SHA-256 of the files that a run depends on, as `sha256sum` prints it. */
#ifndef MDG_HARNESS_RECORDS_HASHES_H
#define MDG_HARNESS_RECORDS_HASHES_H

#include <jansson.h>

#include "harness/model/case.h"

enum { MDG_HASH_SIZE = 65 };

void mdg_hash_text(const char *text, char hash[MDG_HASH_SIZE]);
/* Empty for a pipe or a device, which cannot be read a second time. */
mdg_status mdg_hash_file(const char *path, char hash[MDG_HASH_SIZE], mdg_error *error);

/* Appends {"file": its name without folders, "hash": ...} to `list` for each of the case's files, once. */
mdg_status mdg_hash_case(const mdg_case *input, json_t *list, mdg_error *error);

#endif
