/* The Nose-Hoover chain of one group. */
#ifndef MDG_REF_STEP_CHAIN_H
#define MDG_REF_STEP_CHAIN_H

#include "mdgauge/system.h"

typedef struct {
  double position, rate; /* xi and d xi / dt */
} mdg_ref_link;

/* Moves the links of group `g` on by `time`, beside atoms of this kinetic energy. Returns the velocities' factor. */
double mdg_ref_chain_advance(const mdg_system *system, int32_t g, double time, double kinetic, mdg_ref_link *link);

double mdg_ref_chain_energy(const mdg_system *system, int32_t g, const mdg_ref_link *link);

#endif
