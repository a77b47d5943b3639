#include "ref/forces.h"

#include <string.h>

#include "ref/potentials/bonded.h"
#include "ref/potentials/eam.h"
#include "ref/potentials/gayberne.h"
#include "ref/potentials/lj_cut.h"
#include "ref/potentials/nonbonded.h"
#include "ref/potentials/pme.h"
#include "ref/potentials/restraints.h"
#include "ref/potentials/sites.h"
#include "ref/potentials/sw.h"
#include "ref/potentials/tersoff.h"

static const mdg_ref_potential *const potentials[] = {
    &mdg_ref_sw,        &mdg_ref_gayberne,   &mdg_ref_lj_cut, &mdg_ref_eam,        &mdg_ref_tersoff,
    &mdg_ref_nonbonded, &mdg_ref_dispersion, &mdg_ref_bonded, &mdg_ref_restraints, &mdg_ref_pme[0],
    &mdg_ref_pme[1],    &mdg_ref_pme[2],     &mdg_ref_pme[3], &mdg_ref_pme[4],     NULL,
};

/* A half list has no rows to own, and an outside list is a full one. */
void mdg_ref_choose_lists(mdg_ref *ref) {
  unsigned lists = 0;
  for (int p = 0; p < ref->potential_count; p++) lists |= ref->potential[p]->reads;
  const bool owns_all = ref->frame.owned_count == ref->frame.system->atom_count;
  if (lists == MDG_REF_EITHER_LIST && owns_all && !ref->outside_list)
    lists = MDG_REF_HALF_LIST;
  else if (lists & MDG_REF_EITHER_LIST)
    lists = (lists & MDG_REF_HALF_LIST) | MDG_REF_FULL_LIST;
  if (lists != ref->frame.lists) ref->own_list_valid = false;
  ref->frame.lists = lists;
}

mdg_status mdg_ref_create_potentials(mdg_ref *ref, mdg_error *error) {
  uint32_t provided = 0;
  for (const mdg_ref_potential *const *potential = potentials; *potential; potential++) {
    const uint32_t terms = (*potential)->terms(ref->frame.system);
    provided |= terms;
    if (!(terms & ~ref->frame.system->omitted_terms)) continue;
    const int p = ref->potential_count;
    if ((*potential)->create)
      MDG_TRY((*potential)->create(&ref->arena, &ref->frame, &ref->potential_data[p], error));
    else if (p && strcmp(ref->potential[p - 1]->stage, (*potential)->stage) == 0)
      ref->potential_data[p] = ref->potential_data[p - 1];
    ref->potential[ref->potential_count++] = *potential;
  }
  mdg_ref_choose_lists(ref);
  /* Steps can be taken with the forces of an opaque potential from outside. */
  if (provided || (ref->frame.system->opaque && mdg_omits(ref->frame.system, MDG_TERM_OPAQUE))) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that back end ref provides");
}

void mdg_ref_destroy_potentials(const mdg_ref *ref) {
  for (int p = 0; p < ref->potential_count; p++)
    if (ref->potential[p]->destroy) ref->potential[p]->destroy(ref->potential_data[p]);
}

mdg_status mdg_ref_build_list(mdg_ref *ref, mdg_error *error) {
  const mdg_status status = mdg_ref_list_build(&ref->arena, &ref->frame, &ref->own_list, error);
  ref->own_list_valid = status == MDG_OK;
  return status;
}

mdg_status mdg_ref_update_list(mdg_ref *ref, mdg_error *error) {
  mdg_ref_place_sites(&ref->frame);
  if (!ref->frame.lists || ref->outside_list) return MDG_OK;
  if (ref->own_list_valid && mdg_ref_list_is_exact(&ref->frame, &ref->own_list)) return MDG_OK;
  ref->list_builds++;
  return mdg_ref_build_list(ref, error);
}

/* Where a thread's share of the owned atoms begins. With a full list, shares have as many entries each. */
static int64_t share_start(const mdg_ref_frame *frame, int share) {
  int64_t low = frame->owned_first, high = low + frame->owned_count;
  const int64_t *first = frame->list.first;
  if (!first) return low + frame->owned_count * share / frame->shares;
  /* An atom counts as an entry too, so that those without any are shared out. */
  const int64_t goal = first[low] + low + (first[high] + high - first[low] - low) * share / frame->shares;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (first[middle] + middle < goal)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

typedef struct {
  const mdg_ref *ref;
  uint64_t chosen;
} evaluation;

static mdg_status evaluate_share(void *context, int share, mdg_error *error) {
  const evaluation *e = context;
  const mdg_ref *ref = e->ref;
  const int64_t begin = share_start(&ref->frame, share), end = share_start(&ref->frame, share + 1);
  /* A copy on the stack keeps the threads' totals out of each other's cache lines. */
  mdg_ref_tally tally = ref->tallies[share];
  mdg_status status = MDG_OK;
  for (int p = 0; p < ref->potential_count && status == MDG_OK; p++)
    if (e->chosen >> p & 1)
      status = ref->potential[p]->evaluate(&ref->frame, ref->potential_data[p], begin, end, &tally, error);
  ref->tallies[share] = tally;
  return status;
}

mdg_status mdg_ref_evaluate(mdg_ref *ref, uint64_t chosen, const mdg_outputs *outputs, mdg_error *error) {
  const mdg_ref_frame *frame = &ref->frame;
  evaluation e = {ref, 0};
  for (int p = 0; p < ref->potential_count; p++) {
    if (!(chosen >> p & 1)) continue;
    if (ref->potential[p]->prepare) MDG_TRY(ref->potential[p]->prepare(frame, ref->potential_data[p], outputs, error));
    if (ref->potential[p]->evaluate) e.chosen |= UINT64_C(1) << p;
  }
  /* A mesh's first kernels have nothing to sum. With every term omitted, the sum is still made, and is zero. */
  if (!e.chosen && ref->potential_count) return MDG_OK;
  MDG_TRY(mdg_ref_tally_begin(&ref->arena, frame, outputs, ref->tallies, error));
  const mdg_status status = mdg_ref_run_tasks(frame->threads, frame->shares, evaluate_share, &e, error);
  mdg_outputs sums = *outputs;
  sums.force = ref->force;
  sums.torque = ref->torque;
  mdg_ref_tally_end(frame, ref->tallies, &sums);
  return status;
}

const char *mdg_ref_stage_of(const mdg_system *system, mdg_term term, uint32_t *terms) {
  for (const mdg_ref_potential *const *potential = potentials; *potential; potential++) {
    *terms = (*potential)->terms(system);
    if (*terms & 1U << term) return (*potential)->stage;
  }
  return NULL;
}

void mdg_ref_take_forces_from(void *handle, mdg_force_source source) { ((mdg_ref *)handle)->outside = source; }

static mdg_status evaluate_outside(const mdg_ref *ref, mdg_outputs outputs, mdg_error *error) {
  const mdg_state state = {.position = ref->state.position, .orientation = ref->state.orientation};
  mdg_ref_place_sites(&ref->frame);
  outputs.force = ref->force;
  outputs.torque = ref->torque;
  return ref->outside.evaluate(ref->outside.context, &ref->frame.box, &state, &outputs, error);
}

mdg_status mdg_ref_forces(mdg_ref *ref, const mdg_outputs *outputs, mdg_error *error) {
  if (ref->outside.evaluate) {
    MDG_TRY(evaluate_outside(ref, *outputs, error));
  } else {
    MDG_TRY(mdg_ref_update_list(ref, error));
    MDG_TRY(mdg_ref_evaluate(ref, UINT64_MAX, outputs, error));
  }
  mdg_ref_spread_sites(&ref->frame, ref->force, outputs);
  const size_t bytes = (size_t)ref->frame.system->atom_count * sizeof(mdg_vec3);
  if (outputs->force) memcpy(outputs->force, ref->force, bytes);
  if (outputs->torque && ref->torque) memcpy(outputs->torque, ref->torque, bytes);
  return MDG_OK;
}
