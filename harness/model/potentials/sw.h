/* Stillinger-Weber in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_SW_H
#define MDG_HARNESS_MODEL_POTENTIALS_SW_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_sw_kind;

static inline int32_t mdg_sw_element(const mdg_system *system, int64_t atom) {
  return system->sw->element_of_type[system->type[atom]];
}

/* NULL if either atom takes no part. */
static inline const mdg_sw_pair *mdg_sw_pair_of(const mdg_system *system, int64_t centre, int64_t end) {
  const int64_t i = mdg_sw_element(system, centre), j = mdg_sw_element(system, end);
  return i < 0 || j < 0 ? NULL : &system->sw->pair[i * system->sw->element_count + j];
}

#endif
