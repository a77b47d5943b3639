/*   E = 1 / (2 V) sum over k, i, j   strength_ij transform(k) exp(i k (r_i - r_j))
 *
 * where `transform` is the Fourier transform of the smooth part of the potential. Atoms are summed by type for
 * dispersion, so no mixing rule has to factor. */
#include "tests/support/ewald.h"

#include <complex.h>

#include "mdgauge/arena.h"
#include "tests/support/check.h"

enum { MAX_TYPES = 8 };

double test_mesh_c6(const mdg_system *system, int one, int other) {
  const mdg_nonbonded *form = system->nonbonded;
  const mdg_lj a = form->lj[one * system->type_count + one], b = form->lj[other * system->type_count + other];
  if (form->lj_mesh == MDG_MIX_GEOMETRIC) return sqrt(a.c6 * b.c6);
  if (!form->lj_mesh || a.c6 * b.c6 == 0) return 0;
  const double sigma = (pow(a.c12 / a.c6, 1.0 / 6) + pow(b.c12 / b.c6, 1.0 / 6)) / 2;
  return a.c6 * b.c6 / sqrt(a.c12 * b.c12) * pow(sigma, 6);
}

static double transform(const mdg_nonbonded *form, mdg_term term, double k2) {
  if (term == MDG_TERM_COULOMB_MESH) {
    const double width = 1 / (4 * form->beta * form->beta);
    return 4 * M_PI * (k2 > 0 ? exp(-k2 * width) / k2 : -width);
  }
  const double beta = form->lj_beta, k = sqrt(k2), y = k / (2 * beta);
  return pow(M_PI, 1.5) / 12 * (sqrt(M_PI) * k2 * k * erfc(y) + (4 * beta * beta - 2 * k2) * beta * exp(-y * y));
}

typedef struct {
  const mdg_system *system;
  mdg_term term;
  double strength[MAX_TYPES][MAX_TYPES];
  double complex *phase; /* [atom] */
} sum;

static double add_wave(const sum *s, mdg_vec3 k, double weight, mdg_vec3 *force) {
  const mdg_system *system = s->system;
  double complex structure[MAX_TYPES] = {0}, felt[MAX_TYPES] = {0};
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double amount = s->term == MDG_TERM_COULOMB_MESH ? system->charge[i] : 1;
    s->phase[i] = amount * cexp(I * mdg_dot(k, system->state->position[i]));
    structure[system->type[i]] += s->phase[i];
  }
  weight *= transform(system->nonbonded, s->term, mdg_dot(k, k)) / mdg_determinant(&system->box.edges);
  double energy = 0;
  for (int a = 0; a < system->type_count; a++) {
    for (int b = 0; b < system->type_count; b++) felt[a] += weight * s->strength[a][b] * conj(structure[b]);
    energy += creal(structure[a] * felt[a]) / 2;
  }
  for (int64_t i = 0; i < system->atom_count && force; i++)
    force[i] = mdg_add_scaled(force[i], cimag(s->phase[i] * felt[system->type[i]]), k);
  return energy;
}

double test_ewald_sum(const mdg_system *system, mdg_term term, test_waves waves, mdg_vec3 *force) {
  assert_that(system->type_count <= MAX_TYPES);
  MDG_SCOPED_ARENA(scratch);
  sum s = {system, term, .phase = mdg_arena_resize(&scratch, NULL, system->atom_count, sizeof *s.phase, &test_error)};
  assert_that(s.phase);
  for (int a = 0; a < system->type_count; a++)
    for (int b = 0; b < system->type_count; b++)
      s.strength[a][b] = term == MDG_TERM_LJ_MESH ? -test_mesh_c6(system, a, b) : system->nonbonded->coulomb_factor;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  double energy = 0;
  for (int x = 0; x <= waves.index; x++) {
    for (int y = -waves.index; y <= waves.index; y++) {
      for (int z = -waves.index; z <= waves.index; z++) {
        const mdg_vec3 k = mdg_scale(2 * M_PI, mdg_combine_rows(&reciprocal, mdg_vec(x, y, z)));
        if (mdg_dot(k, k) < waves.k2) energy += add_wave(&s, k, x ? 2 : 1, force);
      }
    }
  }
  return energy;
}
