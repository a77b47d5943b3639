#include "core/groups.h"

static mdg_status list_incident(mdg_arena *arena, int64_t atom_count, const mdg_constraint *constraint, int64_t count,
                                mdg_groups *groups, mdg_error *error) {
  MDG_NEW(arena, groups->incident_first, atom_count + 1, error);
  MDG_NEW(arena, groups->incident, 2 * count, error);
  int64_t *first = groups->incident_first;
  for (int64_t end = 0; end < 2 * count; end++) first[constraint[end / 2].atom[end % 2]]++;
  for (int64_t i = 0; i < atom_count; i++) first[i + 1] += first[i];
  for (int64_t end = 2 * count - 1; end >= 0; end--)
    groups->incident[--first[constraint[end / 2].atom[end % 2]]] = (int32_t)(end / 2);
  return MDG_OK;
}

typedef enum { UNSEEN, QUEUED, VISITED } progress;

/* The list of atoms is the queue. */
static void add_group(mdg_groups *groups, const mdg_constraint *constraint, int32_t root, progress *state) {
  int64_t atoms = groups->atom_first[groups->count], constraints = groups->constraint_first[groups->count];
  groups->atom[atoms++] = root;
  for (int64_t next = atoms - 1; next < atoms; next++) {
    const int32_t atom = groups->atom[next];
    state[atom] = VISITED;
    for (int64_t k = groups->incident_first[atom]; k < groups->incident_first[atom + 1]; k++) {
      const int32_t other = mdg_other_atom(&constraint[groups->incident[k]], atom);
      if (state[other] == VISITED) continue;
      groups->constraint[constraints++] = groups->incident[k];
      if (state[other] == UNSEEN) groups->atom[atoms++] = other;
      state[other] = QUEUED;
    }
  }
  groups->count++;
  groups->atom_first[groups->count] = atoms;
  groups->constraint_first[groups->count] = constraints;
}

mdg_status mdg_groups_find(mdg_arena *arena, int64_t atom_count, const mdg_constraint *constraint, int64_t count,
                           mdg_groups *groups, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  progress *state;
  *groups = (mdg_groups){0};
  MDG_TRY(list_incident(arena, atom_count, constraint, count, groups, error));
  MDG_NEW(&scratch, state, atom_count, error);
  MDG_NEW(arena, groups->constraint_first, atom_count / 2 + 1, error);
  MDG_NEW(arena, groups->atom_first, atom_count / 2 + 1, error);
  MDG_NEW(arena, groups->constraint, count, error);
  MDG_NEW(arena, groups->atom, atom_count, error);
  for (int32_t i = 0; i < atom_count; i++)
    if (state[i] == UNSEEN && groups->incident_first[i] < groups->incident_first[i + 1])
      add_group(groups, constraint, i, state);
  return MDG_OK;
}
