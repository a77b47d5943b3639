/* The atoms that are near one atom, with the vectors to them. */
#ifndef MDG_REF_LISTS_PARTNERS_H
#define MDG_REF_LISTS_PARTNERS_H

#include "ref/frame.h"

typedef struct {
  mdg_vec3 d;
  double r2;
  int64_t atom;
} mdg_ref_partner;

static inline int64_t mdg_ref_row_length(const mdg_ref_frame *frame, int64_t i) {
  return frame->list.first[i + 1] - frame->list.first[i];
}

/* Adds the atom at `next` if it is within reach, and returns the new end. It is written always and kept sometimes,
 * because a branch here cannot be predicted. */
static inline mdg_ref_partner *mdg_ref_keep_partner(mdg_ref_partner *next, int64_t atom, mdg_vec3 d, double reach2) {
  const double r2 = mdg_dot(d, d);
  *next = (mdg_ref_partner){d, r2, atom};
  return next + (r2 < reach2);
}

/* From the full list, and returns their number. `partners` has room for the whole row. */
static inline int64_t mdg_ref_find_partners(const mdg_ref_frame *frame, int64_t i, double reach,
                                            mdg_ref_partner *restrict partners) {
  mdg_ref_partner *next = partners;
  for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++) {
    const mdg_neighbor neighbor = frame->list.neighbor[n];
    next = mdg_ref_keep_partner(next, neighbor.atom, mdg_ref_separation(frame, i, neighbor), reach * reach);
  }
  return next - partners;
}

/* One to three for a special pair, and else 0. Only the nearest image of a bonded partner is bonded. */
static inline int mdg_ref_bonds_between(const mdg_ref_frame *frame, int64_t i, int64_t j, mdg_vec3 d) {
  const mdg_system *system = frame->system;
  if (!system->special_first) return 0;
  for (int64_t s = system->special_first[i]; s < system->special_first[i + 1]; s++) {
    if (system->special[s].atom != j) continue;
    for (int a = 0; a < 3; a++)
      if (frame->box.periodic[a] && fabs(d.at[a]) > frame->box.edges.at[a][a] / 2) return 0;
    return system->special[s].bonds;
  }
  return 0;
}

#endif
