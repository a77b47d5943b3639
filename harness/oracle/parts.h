/* The parts of the forces that an error in one parameter or one routine would scale. */
#ifndef MDG_HARNESS_ORACLE_PARTS_H
#define MDG_HARNESS_ORACLE_PARTS_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

typedef enum {
  MDG_PART_FORCES,
  MDG_PART_TORQUES,
  MDG_PART_TWO_BODY,
  MDG_PART_THREE_BODY,
  MDG_PART_LJ,
  MDG_PART_COULOMB,
  MDG_PART_BONDED,
  MDG_PART_COUNT
} mdg_part;

typedef struct {
  const char *key;    /* in JSON */
  const char *phrase; /* in a message */
  /* Whether a pass needs an error in it to show. In a molecule one term may be far smaller than the others' rounding,
   * whatever the file's digits. */
  bool essential;
  bool (*applies)(const mdg_system *system);
  /* Gives `system` parameters that leave only this part; what it pointed to is not written. NULL for a whole. */
  mdg_status (*isolate)(mdg_arena *arena, mdg_system *system, mdg_error *error);
} mdg_part_kind;

extern const mdg_part_kind mdg_parts[MDG_PART_COUNT];

#endif
