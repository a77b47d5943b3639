/* A Verlet list that has each pair once, and knows which a molecular system excludes. At hundreds of entries per
 * atom its size matters: an entry has four bytes, and the list stays in the parts that the threads made. */
#ifndef MDG_REF_LISTS_HALF_LIST_H
#define MDG_REF_LISTS_HALF_LIST_H

#include "ref/lists/cells.h"

/* Consecutive entries with one central atom and one image of the partners. */
typedef struct {
  int32_t atom, count;
  int8_t image[3];
} mdg_ref_run;

typedef struct {
  mdg_ref_buffer runs;     /* mdg_ref_run */
  mdg_ref_buffer partners; /* int32_t: an atom, or its complement ~atom if the pair is excluded */
  int64_t run_count, partner_count;
} mdg_ref_half_part;

/* All zeros before the first use. */
typedef struct mdg_ref_half_list {
  mdg_ref_half_part *part;
  int part_count;
  int *first_part; /* [thread + 1]: shares of about as many entries each */
  int64_t entries;
} mdg_ref_half_list;

static inline int32_t mdg_ref_partner_atom(int32_t partner) { return partner < 0 ? ~partner : partner; }

mdg_status mdg_ref_half_list_build(mdg_arena *arena, const mdg_ref_frame *frame, const mdg_ref_cells *grid,
                                   mdg_ref_half_list *list, mdg_error *error);

/* The table's `visit_pairs` for the frame's half list: a pair is reported from each end that is among `atoms`. */
mdg_status mdg_ref_half_list_visit(const mdg_ref_frame *frame, const int64_t *atoms, int64_t count,
                                   mdg_pair_visitor visit, void *context, mdg_error *error);

#endif
