#include "harness/model/potentials/sw.h"

#include "harness/model/model.h"
#include "ref/potentials/sw.h"

static int64_t pair_count(const mdg_sw *sw) { return (int64_t)sw->element_count * sw->element_count; }

static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  const mdg_sw_pair *pair = mdg_sw_pair_of(system, atom, partner);
  return pair ? pair->cutoff : 0;
}

/* An atom has so few bonds that they cost no more than any atom does. */
static mdg_scales scales(const mdg_system *system) {
  const mdg_sw *sw = system->sw;
  mdg_scales found = {.size = INFINITY, .gpu_cost = 1};
  for (const mdg_sw_pair *pair = sw->pair; pair < sw->pair + pair_count(sw); pair++) {
    found.energy = fmax(found.energy, fabs(pair->epsilon));
    if (pair->sigma > 0) found.size = fmin(found.size, pair->sigma);
    found.feature = fmax(found.feature, pair->cutoff / 20);
  }
  return found;
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->sw, 1, error);
  mdg_sw *sw = system->sw;
  MDG_UNSHARE(arena, sw->element_of_type, system->type_count, error);
  MDG_UNSHARE(arena, sw->pair, pair_count(sw), error);
  MDG_UNSHARE(arena, sw->triplet, pair_count(sw) * sw->element_count, error);
  return MDG_OK;
}

/* At a sigma every derivative vanishes. A tolerance in the file cuts the terms off sooner. */
static mdg_status drop_tolerance(mdg_edit *edit) {
  const mdg_sw *sw = edit->system->sw;
  const int64_t elements = sw->element_count;
  for (int64_t n = 0; n < pair_count(sw); n++) {
    mdg_sw_pair *pair = &sw->pair[n];
    edit->changed |= pair->cutoff != pair->a * pair->sigma;
    pair->cutoff = pair->a * pair->sigma;
    edit->system->cutoff = fmax(edit->system->cutoff, pair->cutoff);
    for (int64_t k = 0; k < elements && sw->three_body; k++)
      if (pair->cutoff > 0 && pair->gamma <= 0 && sw->triplet[n * elements + k].lambda_epsilon != 0)
        return MDG_FAIL(edit->error, MDG_ERROR_NOT_PROVIDED,
                        "with gamma = %g the three-body energy is discontinuous at the cut-off", pair->gamma);
  }
  return MDG_OK;
}

/* It needs no ideal gas: `pairs` makes the atoms too heavy to be deflected, and a plug-in may know only one element. */
const mdg_potential mdg_sw_kind = {.terms = mdg_ref_sw_terms,
                                   .many_body = 1u << MDG_TERM_THREE_BODY,
                                   .range = range,
                                   .scales = scales,
                                   .unshare = unshare,
                                   .modify = {[MDG_SHIFTED] = drop_tolerance, [MDG_SMOOTH] = drop_tolerance}};
