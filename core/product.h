/* Files whose names mdgauge chooses, in a folder that may hold the user's too.
 *
 * A product is a set of files that are replaced together, such as a report. Its list, FOLDER/.NAME.mdgauge, has the
 * size and checksum of each as it was written. Only a plain file that agrees with the list is replaced or removed. */
#ifndef MDG_CORE_PRODUCT_H
#define MDG_CORE_PRODUCT_H

#include "core/files.h"

/* Start one with the first three members, and zeros for the rest. */
typedef struct {
  mdg_arena *arena;
  const char *folder, *name;
  const char **files; /* all that it may have this time, as paths within the folder */
  int64_t count, capacity;
} mdg_product;

__attribute__((format(printf, 3, 4))) mdg_status mdg_product_add(mdg_product *product, mdg_error *error,
                                                                 const char *format, ...);

/* Fails, naming the file, if one of the user's is in the way. Changes nothing. */
mdg_status mdg_product_check(const mdg_product *product, mdg_error *error);

/* Moves in, in order, those of its files that the folder `draft` has, and removes the rest of the earlier product.
 * If a file of the user's is in the way it fails with nothing changed. A run that is killed in here leaves a list that
 * covers both the old files and the new. */
mdg_status mdg_product_replace(const mdg_product *product, const char *draft, mdg_error *error);

/* For a product of one file, whose name it has. The first also tries whether the file can be written. */
mdg_status mdg_product_check_file(const char *folder, const char *name, mdg_error *error);
mdg_status mdg_product_write_file(const char *folder, const char *name, mdg_file_writer writer, const void *context,
                                  mdg_error *error);
/* Leaves a file of the user's where it is. */
mdg_status mdg_product_remove_file(const char *folder, const char *name, mdg_error *error);

#endif
