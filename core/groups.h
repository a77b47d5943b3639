/* Coupled groups: the sets of constraints that are joined through shared atoms. */
#ifndef MDG_CORE_GROUPS_H
#define MDG_CORE_GROUPS_H

#include "mdgauge/arena.h"
#include "mdgauge/molecular.h"

/* Groups are in the order of their first atoms. Within one, atoms and constraints are listed breadth first, so each
 * constraint has an atom that is the group's first or is in an earlier constraint. */
typedef struct {
  int64_t count;
  int64_t *constraint_first, *atom_first; /* [count + 1] */
  int32_t *constraint, *atom;
  /* The constraints of each of the system's atoms. */
  int64_t *incident_first; /* [atom_count + 1] */
  int32_t *incident;
} mdg_groups;

#ifdef __cplusplus
extern "C" {
#endif

mdg_status mdg_groups_find(mdg_arena *arena, int64_t atom_count, const mdg_constraint *constraint, int64_t count,
                           mdg_groups *groups, mdg_error *error);

#ifdef __cplusplus
}
#endif

static inline int64_t mdg_group_size(const mdg_groups *groups, int64_t group) {
  return groups->constraint_first[group + 1] - groups->constraint_first[group];
}

static inline int32_t mdg_other_atom(const mdg_constraint *constraint, int32_t atom) {
  return constraint->atom[constraint->atom[0] == atom];
}

#endif
