/* The part of the system that lists and force routines read. */
#ifndef MDG_REF_FRAME_H
#define MDG_REF_FRAME_H

#include "mdgauge/backend.h"

typedef struct {
  const mdg_system *system;
  mdg_box box;
  mdg_vec3 *position;
  const mdg_quaternion *orientation;
  mdg_list list;
  const struct mdg_ref_half_list *half_list; /* in place of `list` in a molecular system */
  int64_t owned_first, owned_count;
  int threads;
  int shares; /* that an evaluation is cut into, each with its own tally; for molecules, one a thread */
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
