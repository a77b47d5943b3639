/* Tersoff's potential in the model. */
#ifndef MDG_HARNESS_MODEL_POTENTIALS_TERSOFF_H
#define MDG_HARNESS_MODEL_POTENTIALS_TERSOFF_H

#include "harness/model/potential.h"

extern const mdg_potential mdg_tersoff_kind;

static inline int64_t mdg_tersoff_element(const mdg_system *system, int64_t atom) {
  return system->tersoff->element_of_type[system->type[atom]];
}

static inline mdg_tersoff_entry *mdg_tersoff_entry_of(const mdg_tersoff *model, int64_t i, int64_t j, int64_t k) {
  return &model->entry[(i * model->element_count + j) * model->element_count + k];
}

static inline int64_t mdg_tersoff_entry_count(const mdg_tersoff *model) {
  return (int64_t)model->element_count * model->element_count * model->element_count;
}

#endif
