/* A grid of cells for finding the atoms near one. Any box works: triclinic, open, or narrower than the range. */
#ifndef MDG_REF_LISTS_CELLS_H
#define MDG_REF_LISTS_CELLS_H

#include "ref/frame.h"
#include "ref/threads.h"

/* All zeros before the first use. A slot is a place in the order of the atoms by cell, and then by number. */
typedef struct {
  double radius;
  double density; /* atoms over the volume that the grid covers */
  mdg_box box;
  mdg_mat3 reciprocal, cell_edges;
  double low[3], span[3]; /* the fractional range that the grid covers */
  int64_t cells[3], reach[3];
  mdg_ref_buffer first; /* int64_t [cell + 1] slots; x runs fastest */
  int32_t *atom;        /* [slot] */
  mdg_vec3 *position;   /* [slot] */
  int64_t *cell_of;     /* [atom] */
  int64_t *thread_sum;
} mdg_ref_cells;

/* Wraps the frame's positions into its box and sorts them into cells, for searches out to `radius`. */
mdg_status mdg_ref_cells_fill(mdg_arena *arena, const mdg_ref_frame *frame, double radius, mdg_ref_cells *grid,
                              mdg_error *error);

/* Takes the slots from `begin` up to `end`, at one image. */
typedef mdg_status (*mdg_ref_slot_visitor)(void *context, int64_t begin, int64_t end, const int8_t image[3],
                                           mdg_error *error);

/* Offers every image of an atom within the radius of `position` once, among others that lie further off.
 * With `own_slot` not -1, `position` is that slot's, and a pair is offered from only one of its ends. */
mdg_status mdg_ref_cells_search(const mdg_ref_cells *grid, mdg_vec3 position, int64_t own_slot,
                                mdg_ref_slot_visitor visit, void *context, mdg_error *error);

#endif
