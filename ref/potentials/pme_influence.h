/* The influence functions of PME and LJ-PME: what each wave of a spectrum is multiplied by. */
#ifndef MDG_REF_POTENTIALS_PME_INFLUENCE_H
#define MDG_REF_POTENTIALS_PME_INFLUENCE_H

#include "mdgauge/system.h"
#include "ref/potentials/pme_fft.h"

/* Both are divided by the splines' moduli. */
typedef struct {
  double value; /* G */
  double slope; /* 2 dG / d(m^2) */
} mdg_ref_influence;

/* Fills a table that is laid out as a spectrum, for MDG_TERM_COULOMB_MESH or MDG_TERM_LJ_MESH. */
void mdg_ref_influence_fill(const mdg_nonbonded *form, mdg_term term, const mdg_mat3 *edges, const mdg_ref_fft *fft,
                            double *const moduli[3], mdg_ref_influence *table);

/* The wave vector at z of a spectrum's row, which is x points[1] + y. */
static inline mdg_vec3 mdg_ref_wave_vector(const mdg_ref_fft *fft, const mdg_mat3 *reciprocal, int64_t row, int64_t z) {
  const int64_t *points = fft->points, x = row / points[1], y = row % points[1];
  return mdg_combine_rows(reciprocal, mdg_vec((double)(2 * x < points[0] ? x : x - points[0]),
                                              (double)(2 * y < points[1] ? y : y - points[1]), (double)z));
}

/* What stands for G in an element of the virial. */
static inline double mdg_ref_virial_influence(mdg_ref_influence g, mdg_vec3 m, int a, int b) {
  return (a == b ? g.value : 0) + g.slope * m.at[a] * m.at[b];
}

#endif
