/* The parts of the forces that an error in one parameter or one routine would scale. */
#ifndef MDG_HARNESS_ORACLE_PARTS_H
#define MDG_HARNESS_ORACLE_PARTS_H

#include "mdgauge/system.h"

typedef enum {
  MDG_PART_FORCES,
  MDG_PART_TORQUES,
  MDG_PART_TWO_BODY,
  MDG_PART_THREE_BODY,
  MDG_PART_LJ,
  MDG_PART_COULOMB,
  MDG_PART_BONDED,
  MDG_PART_EMBEDDING,
  MDG_PART_EAM_PAIR,
  MDG_PART_REPULSIVE,
  MDG_PART_BOND_ORDER,
  MDG_PART_COUNT
} mdg_part;

typedef struct {
  const char *key;    /* in JSON */
  const char *phrase; /* in a message */
  /* Whether a pass needs an error in it to show. In a molecule one term may be far smaller than the others' rounding,
   * whatever the file's digits. */
  bool essential;
  uint32_t terms;  /* as bits; 0 for the whole */
  uint32_t beside; /* it counts as a part only in a system that also has parameters for one of these terms */
} mdg_part_kind;

extern const mdg_part_kind mdg_parts[MDG_PART_COUNT];

bool mdg_has_part(const mdg_system *system, mdg_part part);

/* `system` with only that part, for a back end that honours `omitted_terms`. */
mdg_system mdg_isolate_part(const mdg_system *system, mdg_part part);

#endif
