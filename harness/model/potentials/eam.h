/* The embedded-atom method in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_EAM_H
#define MDG_HARNESS_MODEL_POTENTIALS_EAM_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_eam_kind;

static inline const mdg_eam_pair *mdg_eam_pair_of(const mdg_system *system, int64_t atom, int64_t partner) {
  return &system->eam->pair[(int64_t)system->type[atom] * system->type_count + system->type[partner]];
}

static inline double mdg_eam_table_end(const mdg_eam_table *table) { return (table->count - 1) * table->spacing; }

#endif
