#include "ref/potentials/pme_influence.h"

/* The wave m = 0 sees the net charge, and carries the energy of the background that neutralises it. */
static mdg_ref_influence coulomb(const mdg_nonbonded *form, double m2) {
  const double decay = M_PI * M_PI / (form->beta * form->beta);
  if (m2 == 0) return (mdg_ref_influence){-form->coulomb_factor * decay / M_PI, 0};
  const double value = form->coulomb_factor * exp(-decay * m2) / (M_PI * m2);
  return (mdg_ref_influence){value, -2 * value * (1 / m2 + decay)};
}

static mdg_ref_influence dispersion(const mdg_nonbonded *form, double m2) {
  const double beta = form->lj_beta, decay = M_PI * M_PI / (beta * beta), y2 = decay * m2, y = sqrt(y2);
  const double scale = -M_PI * sqrt(M_PI) * beta * beta * beta / 3;
  const double gaussian = exp(-y2), tail = sqrt(M_PI) * y * erfc(y);
  return (mdg_ref_influence){scale * ((1 - 2 * y2) * gaussian + 2 * y2 * tail), scale * 6 * decay * (tail - gaussian)};
}

void mdg_ref_influence_fill(const mdg_nonbonded *form, mdg_term term, const mdg_mat3 *edges, const mdg_ref_fft *fft,
                            double *const moduli[3], mdg_ref_influence *table) {
  const mdg_mat3 reciprocal = mdg_reciprocal(edges);
  const double volume = mdg_determinant(edges);
#pragma omp parallel for num_threads(fft->threads)
  for (int64_t row = 0; row < fft->points[0] * fft->points[1]; row++) {
    for (int64_t z = 0; z < fft->half; z++) {
      const mdg_vec3 m = mdg_ref_wave_vector(fft, &reciprocal, row, z);
      const mdg_ref_influence g = (term == MDG_TERM_COULOMB_MESH ? coulomb : dispersion)(form, mdg_dot(m, m));
      const double divisor = volume * moduli[0][row / fft->points[1]] * moduli[1][row % fft->points[1]] * moduli[2][z];
      table[row * fft->half + z] = (mdg_ref_influence){g.value / divisor, g.slope / divisor};
    }
  }
}
