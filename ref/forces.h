/* Keeping the list up to date, and summing the case's potentials. */
#ifndef MDG_REF_FORCES_H
#define MDG_REF_FORCES_H

#include "ref/handle.h"

mdg_status mdg_ref_create_potentials(mdg_ref *ref, mdg_error *error);
void mdg_ref_destroy_potentials(const mdg_ref *ref);

/* For the potentials, the owned atoms and the outside list as they now are. */
void mdg_ref_choose_lists(mdg_ref *ref);
mdg_status mdg_ref_build_list(mdg_ref *ref, mdg_error *error);
mdg_status mdg_ref_update_list(mdg_ref *ref, mdg_error *error);

/* Sums the potentials whose bits are set in `chosen`, on the list as it is. Forces and torques go to the handle. */
mdg_status mdg_ref_evaluate(mdg_ref *ref, uint64_t chosen, const mdg_outputs *outputs, mdg_error *error);

/* The table's `forces`. */
mdg_status mdg_ref_forces(mdg_ref *ref, const mdg_outputs *outputs, mdg_error *error);

#endif
