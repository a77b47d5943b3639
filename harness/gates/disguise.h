/* Systems that are the same but for how they are written. invariance.c makes them. */
#ifndef MDG_HARNESS_GATES_DISGUISE_H
#define MDG_HARNESS_GATES_DISGUISE_H

#include <gsl/gsl_rng.h>

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

/* Atom i of the disguise is a copy of atom source[i]; with no `source`, of atom i modulo the original count. */
typedef struct {
  const char *occasion;
  mdg_system system;
  int64_t *source;
  mdg_mat3 rotation; /* from the original's axes to these */
} mdg_disguise;

/* `result` starts as MDG_NO_DISGUISE. */
typedef mdg_status mdg_disguiser(mdg_arena *arena, const mdg_system *original, const gsl_rng *random,
                                 mdg_disguise *result, mdg_error *error);
#define MDG_NO_DISGUISE ((mdg_disguise){.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}})

mdg_disguiser mdg_disguise_move, mdg_disguise_turn, mdg_disguise_renumber, mdg_disguise_replicate;

/* The rotation that lays `first` along x, and `second` in the xy plane. */
mdg_mat3 mdg_frame_of(mdg_vec3 first, mdg_vec3 second);

/* Turns the disguise's atoms and the origin of its box by its `rotation`. */
void mdg_disguise_turn_atoms(mdg_disguise *d);

/* Writes what one copy of `count` atoms in the disguise says about the original. */
void mdg_unmask(const mdg_disguise *d, const mdg_outputs *got, int64_t copy, int64_t count, const mdg_outputs *plain);

#endif
