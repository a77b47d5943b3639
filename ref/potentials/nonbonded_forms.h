/* Each form of the Lennard-Jones and Coulomb terms for one pair. docs/nonbonded.md has the equations. */
#ifndef MDG_REF_POTENTIALS_NONBONDED_FORMS_H
#define MDG_REF_POTENTIALS_NONBONDED_FORMS_H

#include "mdgauge/molecular.h"
#include "ref/potentials/erfc.h"

typedef struct {
  double energy;
  double push; /* -V'(r) / r: times the separation, the force on the far atom */
} mdg_ref_radial;

/* r^-p becomes r^-p - a s^3 / 3 - b s^4 / 4 - c, where s is the distance past the start of the switch. */
typedef struct {
  double a, b, c;
} mdg_ref_modified_power;

static inline mdg_ref_modified_power mdg_ref_modify_power(const mdg_nonbonded *form, double p) {
  const double rc = form->lj_cutoff, r1 = form->lj_switch, width = rc - r1;
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT) return (mdg_ref_modified_power){0, 0, pow(rc, -p)};
  if (form->lj_modifier != MDG_LJ_FORCE_SWITCH) return (mdg_ref_modified_power){0, 0, 0};
  const double a = -p * ((p + 4) * rc - (p + 1) * r1) / (pow(rc, p + 2) * pow(width, 2));
  const double b = p * ((p + 3) * rc - (p + 1) * r1) / (pow(rc, p + 2) * pow(width, 3));
  return (mdg_ref_modified_power){a, b, pow(rc, -p) - a * pow(width, 3) / 3 - b * pow(width, 4) / 4};
}

/* Of a pair that is not excluded, without LJ-PME's part. */
static inline mdg_ref_radial mdg_ref_lj(const mdg_nonbonded *form, const mdg_ref_modified_power *six,
                                        const mdg_ref_modified_power *twelve, mdg_lj lj, double r2) {
  const double inverse_r2 = 1 / r2, inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
  const double repulsion = lj.c12 * inverse_r6 * inverse_r6, attraction = lj.c6 * inverse_r6;
  const mdg_ref_radial v = {repulsion - attraction - (lj.c12 * twelve->c - lj.c6 * six->c),
                            (12 * repulsion - 6 * attraction) * inverse_r2};
  if (form->lj_modifier < MDG_LJ_FORCE_SWITCH || r2 <= form->lj_switch * form->lj_switch) return v;

  const double r = sqrt(r2), s = r - form->lj_switch;
  if (form->lj_modifier == MDG_LJ_FORCE_SWITCH) {
    const double a = lj.c12 * twelve->a - lj.c6 * six->a, b = lj.c12 * twelve->b - lj.c6 * six->b;
    return (mdg_ref_radial){v.energy - (a / 3 + b / 4 * s) * s * s * s, v.push + (a + b * s) * s * s / r};
  }
  const double width = form->lj_cutoff - form->lj_switch, t = s / width;
  const double factor = 1 + t * t * t * (-10 + t * (15 - 6 * t)), slope = -30 * t * t * (1 - t) * (1 - t) / width;
  return (mdg_ref_radial){v.energy * factor, v.push * factor - v.energy * slope / r};
}

/* Below x = 1 the closed forms of the two smooth functions cancel, and this many terms of their series are exact. */
enum { MDG_REF_SERIES_TERMS = 20 };

/* h(r) = [1 - exp(-x) (1 + x + x^2 / 2)] / r^6, with x = (beta r)^2 */
static inline mdg_ref_radial mdg_ref_smooth_dispersion(double beta, double r2) {
  const double beta2 = beta * beta, beta6 = beta2 * beta2 * beta2, x = beta2 * r2, gaussian = exp(-x);
  if (x >= 1) {
    const double h = (1 - gaussian * (1 + x + x * x / 2)) / (r2 * r2 * r2);
    return (mdg_ref_radial){h, (6 * h - beta6 * gaussian) / r2};
  }
  double series = 1; /* 4! times the sum of x^k / (k + 4)! */
  for (int k = MDG_REF_SERIES_TERMS; k > 0; k--) series = 1 + series * x / (k + 4);
  return (mdg_ref_radial){beta6 * gaussian * (4 + x * series) / 24, beta6 * beta2 * gaussian * series / 4};
}

/* erf(beta r) / r */
static inline mdg_ref_radial mdg_ref_smooth_coulomb(double beta, double r2) {
  const double x = beta * beta * r2, gaussian = M_2_SQRTPI * beta * exp(-x);
  if (x >= 1) {
    const double r = sqrt(r2), v = erf(beta * r) / r;
    return (mdg_ref_radial){v, (v - gaussian) / r2};
  }
  double series = 1; /* 3 times the sum of (2 x)^k / (2 k + 3)!! */
  for (int k = MDG_REF_SERIES_TERMS; k > 0; k--) series = 1 + series * 2 * x / (2 * k + 3);
  return (mdg_ref_radial){gaussian * (1 + 2 * x * series / 3), gaussian * 2 * beta * beta * series / 3};
}

/* This and the next are for unit charges, without the Coulomb factor. */
static inline mdg_ref_radial mdg_ref_coulomb(const mdg_nonbonded *form, const mdg_ref_erfc_series *series, double r2) {
  const double r = sqrt(r2), inverse_r = 1 / r, inverse_r2 = inverse_r * inverse_r;
  if (form->coulomb == MDG_REACTION_FIELD)
    return (mdg_ref_radial){inverse_r + form->k_rf * r2 - form->coulomb_shift, inverse_r * inverse_r2 - 2 * form->k_rf};
  const mdg_ref_erfc_result screening = mdg_ref_erfc(series, form->beta * r);
  const double screened = screening.value * inverse_r;
  return (mdg_ref_radial){screened - form->coulomb_shift, (screened - form->beta * screening.slope) * inverse_r2};
}

static inline mdg_ref_radial mdg_ref_excluded_coulomb(const mdg_nonbonded *form, double r2) {
  if (form->coulomb == MDG_REACTION_FIELD)
    return (mdg_ref_radial){form->k_rf * r2 - form->coulomb_shift, -2 * form->k_rf};
  const mdg_ref_radial smooth = mdg_ref_smooth_coulomb(form->beta, r2);
  return (mdg_ref_radial){-smooth.energy, -smooth.push};
}

/* A type's part in LJ-PME's coefficient, which for two types is weight weight (sigma + sigma)^6. */
typedef struct {
  double weight, sigma;
} mdg_ref_mesh_type;

static inline mdg_ref_mesh_type mdg_ref_mesh_type_of(mdg_mixing rule, mdg_lj like) {
  if (rule == MDG_MIX_GEOMETRIC) return (mdg_ref_mesh_type){sqrt(like.c6), 0.5};
  if (!(like.c6 > 0 && like.c12 > 0)) return (mdg_ref_mesh_type){0, 0};
  const double sigma3 = sqrt(like.c12 / like.c6);
  return (mdg_ref_mesh_type){sqrt(like.c6) / (8 * sigma3), cbrt(sigma3)};
}

#endif
