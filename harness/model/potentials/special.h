/* Pairs that are one to three bonds apart, which a pair potential may scale at their nearest image. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_SPECIAL_H
#define MDG_HARNESS_MODEL_POTENTIALS_SPECIAL_H

#include "mdgauge/system.h"

/* 0 for a pair that is not special. */
int mdg_bonds_between(const mdg_system *system, int64_t atom, int64_t partner);

/* How far d reaches beyond the block that holds the nearest images. */
double mdg_beyond_nearest(const mdg_box *box, mdg_vec3 d);

/* Whether a scaled pair is in range at an image other than its nearest, or its nearest does not count as bonded. */
bool mdg_specials_feel_box(const mdg_system *system, const double factor[4],
                           double (*cutoff_of)(const mdg_system *system, int64_t atom, int64_t partner));

#endif
