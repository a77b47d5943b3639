/* The reader's atoms in bins along the box's edges, for `create_atoms overlap`. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_OVERLAP_H
#define MDG_HARNESS_ENGINES_LAMMPS_OVERLAP_H

#include "harness/engines/lammps/reader.h"

typedef struct {
  const mdg_lmp *lmp;
  double distance;
  int64_t count[3];
  int32_t *first, *next; /* [bin] and [atom]: chains of atoms, counted from 1, that end with 0 */
} mdg_lmp_bins;

/* Bins the atoms that there are. `room` is how many there may be in the end. */
mdg_status mdg_lmp_bin_atoms(const mdg_lmp *lmp, mdg_arena *arena, double distance, int64_t room, mdg_lmp_bins *bins);
void mdg_lmp_bins_add(mdg_lmp_bins *bins, int64_t index);
/* Whether an atom is closer to the point than the distance. */
bool mdg_lmp_overlaps(const mdg_lmp_bins *bins, mdg_vec3 position);

#endif
