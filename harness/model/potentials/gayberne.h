/* Gay-Berne in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_GAYBERNE_H
#define MDG_HARNESS_MODEL_POTENTIALS_GAYBERNE_H

#include "harness/model/potential.h"
#include "harness/model/potentials/special.h"

extern const mdg_potential mdg_gayberne_kind;

static inline const mdg_gayberne_type *mdg_gayberne_type_of(const mdg_system *system, int64_t atom) {
  return &system->gayberne->type[system->type[atom]];
}

static inline const mdg_gayberne_pair *mdg_gayberne_pair_of(const mdg_system *system, int64_t atom, int64_t partner) {
  return &system->gayberne->pair[(int64_t)system->type[atom] * system->type_count + system->type[partner]];
}

/* Two spherical types meet as Lennard-Jones particles. */
static inline mdg_term mdg_gayberne_term(const mdg_system *system, int64_t atom, int64_t partner) {
  const bool spheres =
      mdg_gayberne_type_of(system, atom)->spherical && mdg_gayberne_type_of(system, partner)->spherical;
  return spheres ? MDG_TERM_LJ : MDG_TERM_GAY_BERNE;
}

static inline double mdg_gayberne_factor(const mdg_system *system, int64_t atom, int64_t partner) {
  return system->gayberne->special_factor[mdg_bonds_between(system, atom, partner)];
}

#endif
