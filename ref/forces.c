#include "ref/forces.h"

#include <string.h>

#include "ref/bonded.h"
#include "ref/gayberne.h"
#include "ref/sw.h"

static const mdg_ref_potential *const potentials[] = {
    &mdg_ref_sw,
    &mdg_ref_gayberne,
    &mdg_ref_bonded,
    NULL,
};

mdg_status mdg_ref_create_potentials(mdg_ref *ref, mdg_error *error) {
  for (const mdg_ref_potential *const *potential = potentials; *potential; potential++) {
    if (!(*potential)->applies(ref->frame.system)) continue;
    if ((*potential)->create)
      MDG_TRY((*potential)->create(&ref->arena, &ref->frame, &ref->potential_data[ref->potential_count], error));
    ref->potential[ref->potential_count++] = *potential;
  }
  if (ref->potential_count) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that back end ref provides");
}

void mdg_ref_destroy_potentials(const mdg_ref *ref) {
  for (int p = 0; p < ref->potential_count; p++)
    if (ref->potential[p]->destroy) ref->potential[p]->destroy(ref->potential_data[p]);
}

mdg_status mdg_ref_build_list(mdg_ref *ref, mdg_error *error) {
  const mdg_status status = mdg_ref_list_build(&ref->arena, &ref->frame, &ref->own_list, error);
  ref->own_list_valid = status == MDG_OK;
  if (!ref->own_list_valid) ref->frame.list = (mdg_list){0};
  return status;
}

mdg_status mdg_ref_update_list(mdg_ref *ref, mdg_error *error) {
  if (ref->outside_list || (ref->own_list_valid && mdg_ref_list_is_exact(&ref->frame, &ref->own_list))) return MDG_OK;
  ref->list_builds++;
  return mdg_ref_build_list(ref, error);
}

static mdg_status evaluate_share(const mdg_ref *ref, uint64_t chosen, int thread, mdg_error *error) {
  const mdg_ref_frame *frame = &ref->frame;
  const int64_t begin = frame->owned_first + frame->owned_count * thread / frame->threads;
  const int64_t end = frame->owned_first + frame->owned_count * (thread + 1) / frame->threads;
  /* A copy on the stack keeps the threads' totals out of each other's cache lines. */
  mdg_ref_tally tally = ref->tallies[thread];
  for (int p = 0; p < ref->potential_count; p++)
    if (chosen >> p & 1) MDG_TRY(ref->potential[p]->evaluate(frame, ref->potential_data[p], begin, end, &tally, error));
  if (tally.want_totals) ref->tallies[thread] = tally;
  return MDG_OK;
}

mdg_status mdg_ref_evaluate(mdg_ref *ref, uint64_t chosen, const mdg_outputs *outputs, mdg_error *error) {
  const mdg_ref_frame *frame = &ref->frame;
  for (int p = 0; p < ref->potential_count; p++)
    if (chosen >> p & 1 && ref->potential[p]->prepare)
      MDG_TRY(ref->potential[p]->prepare(frame, ref->potential_data[p], outputs, error));
  MDG_TRY(mdg_ref_tally_begin(&ref->arena, frame, outputs, ref->tallies, error));
  mdg_status status = MDG_OK;
#pragma omp parallel for num_threads(frame->threads)
  for (int thread = 0; thread < frame->threads; thread++) {
    mdg_error own_error;
    const mdg_status own_status = evaluate_share(ref, chosen, thread, &own_error);
    if (own_status != MDG_OK) {
#pragma omp critical
      status = own_status, *error = own_error;
    }
  }
  mdg_outputs sums = *outputs;
  sums.force = ref->force;
  sums.torque = ref->torque;
  mdg_ref_tally_end(frame, ref->tallies, &sums);
  return status;
}

mdg_status mdg_ref_forces(mdg_ref *ref, const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(mdg_ref_update_list(ref, error));
  MDG_TRY(mdg_ref_evaluate(ref, UINT64_MAX, outputs, error));
  const size_t bytes = (size_t)ref->frame.system->atom_count * sizeof(mdg_vec3);
  if (outputs->force) memcpy(outputs->force, ref->force, bytes);
  if (outputs->torque && ref->torque) memcpy(outputs->torque, ref->torque, bytes);
  return MDG_OK;
}
