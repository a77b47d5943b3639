/* Making the command line of another program. */
#ifndef MDG_HARNESS_RUN_ARGV_H
#define MDG_HARNESS_RUN_ARGV_H

#include "mdgauge/arena.h"

/* All zeros is an empty one. A NULL follows the last word. */
typedef struct {
  const char **at;
  int64_t count, capacity;
} mdg_argv;

/* Adds a word that is made printf-style. */
__attribute__((format(printf, 4, 5))) mdg_status mdg_add_word(mdg_arena *arena, mdg_argv *words, mdg_error *error,
                                                              const char *format, ...);

#endif
