/* What this program was built from, and how. cmake/provenance.cmake writes the definition at every build. */
#ifndef MDG_CORE_BUILD_H
#define MDG_CORE_BUILD_H

#include <stdbool.h>

/* A string is empty where it is unknown or does not apply. */
typedef struct {
  const char *version;
  const char *commit;
  bool dirty;              /* the sources differ from the commit */
  const char *kernel_hash; /* of the sources in gpu/ */
  const char *build_type;
  const char *compiler, *flags;
  const char *cuda_compiler, *cuda_flags;
  const char *source_folder; /* an absolute path: never for a record */
} mdg_build_info;

extern const mdg_build_info mdg_build;

#endif
