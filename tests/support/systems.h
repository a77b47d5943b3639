/* Small Stillinger-Weber systems made in code, in metal units. A failure ends the test. */
#ifndef MDG_TESTS_SUPPORT_SYSTEMS_H
#define MDG_TESTS_SUPPORT_SYSTEMS_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

typedef struct {
  int cells[3];   /* of the diamond lattice, eight atoms each */
  int elements;   /* 1 (or 0) for silicon; 2 for an alloy whose pairs and triplets all differ */
  int64_t atoms;  /* keep only the first so many; 0 for all */
  bool idle_type; /* every fifth atom is of a type that takes no part */
  bool triclinic;
  bool open[3];
  unsigned long seed;
} test_crystal;

/* A disordered crystal with thermal velocities. */
mdg_system test_make_crystal(mdg_arena *arena, test_crystal shape);

#endif
