/* Virtual sites in an engine's file. A run has them where their parents put them. `mdrun -rerun` leaves them where its
 * input had them, unless it is given -rerunvsite, and its forces are right for those positions. */
#ifndef MDG_HARNESS_VERIFY_SITES_H
#define MDG_HARNESS_VERIFY_SITES_H

#include "harness/verify/frames.h"

/* The sites that are further from where they belong than the file's and the engine's rounding explain. */
typedef struct {
  int64_t count;
  int64_t id; /* of the furthest, which the next two are of */
  double miss, limit;
  bool are_read; /* their digits show that they come from a coordinate file, not from a construction */
} mdg_stray_sites;

/* Readies a copy of a frame, in which what this changes is made anew. Its sites are taken as given where the file has
 * the very positions that the engine used. Otherwise they are constructed, and inherit their parents' rounding. */
mdg_status mdg_frame_take_sites(mdg_arena *arena, const mdg_engine *engine, mdg_precision precision, mdg_frame *frame,
                                mdg_stray_sites *strays, mdg_error *error);

#endif
