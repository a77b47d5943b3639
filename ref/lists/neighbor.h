/* Verlet lists: a full one, a half one or both, as the potentials need. */
#ifndef MDG_REF_LISTS_NEIGHBOR_H
#define MDG_REF_LISTS_NEIGHBOR_H

#include "ref/lists/half_list.h"

/* A stretch of atoms' entries, until all parts are joined. */
typedef struct {
  mdg_ref_buffer neighbors;
  int64_t count, offset;
} mdg_ref_list_part;

/* All zeros before the first use. */
typedef struct {
  mdg_ref_cells grid;
  mdg_vec3 *built_at; /* the positions that the list was made for */
  double shrinkage;   /* how much of the skin a barostat may have used up since */
  int64_t *first;
  mdg_ref_buffer neighbors;
  mdg_ref_list_part *part;
  mdg_ref_half_list half;
} mdg_ref_list;

/* Wraps the frame's positions into its box, and lists every pair of images within the cut-off plus the skin.
 * On failure the frame has no list. */
mdg_status mdg_ref_list_build(mdg_arena *arena, mdg_ref_frame *frame, mdg_ref_list *list, mdg_error *error);

/* True until an atom has moved half the skin: until then no pair can have come from outside the list into range. */
bool mdg_ref_list_is_exact(const mdg_ref_frame *frame, const mdg_ref_list *list);

/* Takes each position x, a row from the box's origin, to x + x `strain`, and keeps `list`, unless NULL, in step. */
void mdg_ref_list_deform(const mdg_ref_frame *frame, const mdg_mat3 *strain, mdg_ref_list *list);

/* Of the lists that the frame has, if any. */
int64_t mdg_ref_list_entries(const mdg_ref_frame *frame);

#endif
