/* LAMMPS's special bonds: a pair that is one, two or three bonds apart counts with a factor, at its nearest image. */
#pragma once

#include "gpu/handle.cuh"

struct mdg_gpu_specials {
  mdg_gpu_buffer first, special; /* empty if every pair counts in full */
  const double *factor;          /* by the number of bonds */
};

mdg_status mdg_gpu_upload_specials(mdg_gpu *gpu, const double factor[4], mdg_gpu_specials *specials, mdg_error *error);

template <typename real>
struct special_arrays {
  const int64_t *first; /* by atom; NULL if every pair counts in full */
  const mdg_special *special;
  vec3<real> factor;   /* for one, two and three bonds */
  vec3<real> half_box; /* infinite along an open axis */
};

template <typename real>
static special_arrays<real> specials_of(const mdg_gpu *gpu, const mdg_gpu_specials *specials) {
  const mdg_box *box = &gpu->frame.box;
  real half[3];
  for (int a = 0; a < 3; a++) half[a] = real(box->periodic[a] ? box->edges.at[a][a] / 2 : INFINITY);
  const double *factor = specials->factor;
  return {(const int64_t *)specials->first.data,
          (const mdg_special *)specials->special.data,
          {real(factor[1]), real(factor[2]), real(factor[3])},
          {half[0], half[1], half[2]}};
}

/* `d` is the separation of the two atoms. */
template <typename real>
MDG_INLINE real special_factor(const special_arrays<real> &specials, int atom, int partner, vec3<real> d) {
  if (!specials.first) return 1;
  const vec3<real> &half = specials.half_box, &factor = specials.factor;
  if (fabs(d.x) > half.x || fabs(d.y) > half.y || fabs(d.z) > half.z) return 1;
  for (int64_t s = specials.first[atom]; s < specials.first[atom + 1]; s++) {
    const mdg_special special = specials.special[s];
    if (special.atom > partner) break;
    if (special.atom != partner) continue;
    if (special.bonds == 1) return factor.x;
    return special.bonds == 2 ? factor.y : factor.z;
  }
  return 1;
}
