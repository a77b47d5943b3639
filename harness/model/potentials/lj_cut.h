/* Lennard-Jones with a cut-off for each pair of types, in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_LJ_CUT_H
#define MDG_HARNESS_MODEL_POTENTIALS_LJ_CUT_H

#include "harness/model/potential.h"
#include "harness/model/potentials/special.h"

extern const mdg_potential mdg_lj_cut_kind;

static inline const mdg_lj_cut_pair *mdg_lj_cut_pair_of(const mdg_system *system, int64_t atom, int64_t partner) {
  return &system->lj_cut->pair[(int64_t)system->type[atom] * system->type_count + system->type[partner]];
}

static inline double mdg_lj_cut_factor(const mdg_system *system, int64_t atom, int64_t partner) {
  return system->lj_cut->special_factor[mdg_bonds_between(system, atom, partner)];
}

#endif
