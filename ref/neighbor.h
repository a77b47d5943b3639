/* Full Verlet lists, made with a cell grid. Any box works: triclinic, open, or narrower than the cut-off. */
#ifndef MDG_REF_NEIGHBOR_H
#define MDG_REF_NEIGHBOR_H

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

typedef struct {
  int64_t *first;
  mdg_neighbor *neighbor;
  int64_t capacity;   /* of `neighbor` */
  mdg_vec3 *built_at; /* the positions that the list was made for */
  double shrinkage;   /* how much of the skin a barostat may have used up since */
} mdg_ref_list;

/* The part of the system that lists and force routines read. */
typedef struct {
  const mdg_system *system;
  mdg_box box;
  mdg_vec3 *position;
  const mdg_quaternion *orientation;
  mdg_list list;
  int64_t owned_first, owned_count;
  int threads;
} mdg_ref_frame;

/* Wraps the frame's positions into its box, and lists every pair of images within the cut-off plus the skin. */
mdg_status mdg_ref_list_build(mdg_arena *arena, mdg_ref_frame *frame, mdg_ref_list *list, mdg_error *error);

/* True until an atom has moved half the skin: until then no pair can have come from outside the list into range. */
bool mdg_ref_list_is_exact(const mdg_ref_frame *frame, const mdg_ref_list *list);

/* Takes each position x, a row from the box's origin, to x + x `strain`, and keeps `list`, unless NULL, in step. */
void mdg_ref_list_deform(const mdg_ref_frame *frame, const mdg_mat3 *strain, mdg_ref_list *list);

/* The vector from atom i to one of its neighbours. */
static inline mdg_vec3 mdg_ref_separation(const mdg_ref_frame *frame, int64_t i, mdg_neighbor neighbor) {
  const mdg_vec3 direct = mdg_sub(frame->position[neighbor.atom], frame->position[i]);
  const int8_t *image = neighbor.image;
  if (!(image[0] | image[1] | image[2])) return direct;
  return mdg_add(direct, mdg_combine_rows(&frame->box.edges, mdg_vec(image[0], image[1], image[2])));
}

#endif
