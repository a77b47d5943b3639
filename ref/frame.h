/* The part of the system that lists and force routines read. */
#ifndef MDG_REF_FRAME_H
#define MDG_REF_FRAME_H

#include "mdgauge/backend.h"

/* A full list has each pair from both ends. A half list has it once, and marks the exclusions. A potential that
 * can read either gets the full one if there is any need for that. */
typedef enum { MDG_REF_FULL_LIST = 1, MDG_REF_HALF_LIST = 2, MDG_REF_EITHER_LIST = 4 } mdg_ref_list_kind;

typedef struct {
  const mdg_system *system;
  mdg_box box;
  mdg_vec3 *position;
  const mdg_quaternion *orientation;
  unsigned lists; /* the kinds that its potentials read */
  mdg_list list;
  const struct mdg_ref_half_list *half_list;
  int64_t owned_first, owned_count;
  int threads;
  int shares; /* that an evaluation is cut into, each with its own tally; with a half list, one per thread */
} mdg_ref_frame;

static inline mdg_vec3 mdg_ref_image_shift(const mdg_ref_frame *frame, const int8_t image[3]) {
  return mdg_combine_rows(&frame->box.edges, mdg_vec(image[0], image[1], image[2]));
}

/* The vector from atom i to one of its neighbours. */
static inline mdg_vec3 mdg_ref_separation(const mdg_ref_frame *frame, int64_t i, mdg_neighbor neighbor) {
  const mdg_vec3 direct = mdg_sub(frame->position[neighbor.atom], frame->position[i]);
  const int8_t *image = neighbor.image;
  return image[0] | image[1] | image[2] ? mdg_add(direct, mdg_ref_image_shift(frame, image)) : direct;
}

#endif
