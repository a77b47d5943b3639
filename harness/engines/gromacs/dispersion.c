/* The dispersion correction. With D(r) the part of r^-p that the modifier and the cut-off leave out, and c the mean
 * coefficient of the pairs that are not excluded, N atoms in a uniform fluid of density rho lack the energy
 *
 *   c N / 2 (rho integral(4 pi r^2 D dr) - D(0)).
 *
 * The last term takes away each atom's shift with itself. */
#include <gsl/gsl_integration.h>

#include "harness/engines/gromacs/reader.h"

typedef struct {
  const mdg_nonbonded *nonbonded;
  double power;
} term;

/* What the force switch takes from the potential between its start and `r`. */
static double switched_off(const term *of, double r) {
  const double p = of->power, start = of->nonbonded->lj_switch, end = of->nonbonded->lj_cutoff;
  const double width = end - start, t = (r - start) / width;
  const double square = (p + 1) * start - (p + 4) * end, cube = (p + 3) * end - (p + 1) * start;
  return p * width * pow(end, -p - 2) * t * t * t * (square / 3 + cube * t / 4);
}

/* D within the switch. */
static double left_out(const term *of, double r) {
  const double start = of->nonbonded->lj_switch, end = of->nonbonded->lj_cutoff, t = (r - start) / (end - start);
  if (of->nonbonded->lj_modifier == MDG_LJ_POTENTIAL_SWITCH)
    return pow(r, -of->power) * t * t * t * (10 - t * (15 - 6 * t));
  return pow(end, -of->power) + switched_off(of, r) - switched_off(of, end);
}

static double shell(double r, void *of) { return 4 * M_PI * r * r * left_out(of, r); }

/* Adds c times the term to the correction. */
static void add_term(mdg_nonbonded *nonbonded, const gsl_integration_glfixed_table *rule, double power, double c) {
  term of = {nonbonded, power};
  const bool switched = nonbonded->lj_modifier >= MDG_LJ_FORCE_SWITCH, plain = nonbonded->lj_modifier == MDG_LJ_PLAIN;
  const double end = nonbonded->lj_cutoff, start = switched ? nonbonded->lj_switch : end;
  const double shift = switched ? left_out(&of, start) : pow(end, -power);
  const double tail = 4 * M_PI * pow(end, 3 - power) / (power - 3);
  double whole = tail + 4 * M_PI / 3 * start * start * start * shift;
  if (switched) whole += gsl_integration_glfixed(&(gsl_function){shell, &of}, start, end, rule);
  nonbonded->dispersion_energy += c / 2 * (plain ? tail : whole);
  nonbonded->dispersion_constant -= plain ? 0 : c / 2 * shift;
  /* By parts, a third of the integral of -r D' is that of a continuous D. A plain cut-off has a shift's forces. */
  nonbonded->dispersion_virial += c / 2 * whole;
}

/* With LJ-PME, only the c6 that the mesh does not carry is corrected for. */
static mdg_status find_mean(mdg_gmx *gmx, const mdg_system *system, mdg_lj *mean) {
  const int64_t types = system->type_count;
  double *atoms, *pairs; /* ordered pairs */
  MDG_NEW(&gmx->arena, atoms, types, gmx->error);
  MDG_NEW(&gmx->arena, pairs, types * types, gmx->error);
  const mdg_topology *topology = system->topology;
  for (int64_t i = 0; i < system->atom_count; i++) {
    double *row = pairs + system->type[i] * types;
    atoms[system->type[i]]++;
    row[system->type[i]]--;
    for (int64_t n = topology->exclusion_first[i]; n < topology->exclusion_first[i + 1]; n++)
      row[system->type[topology->exclusion[n]]]--;
  }
  const mdg_nonbonded *nonbonded = system->nonbonded;
  const mdg_lj *lj = nonbonded->lj;
  mdg_lj sum = {0, 0};
  double total = 0;
  for (int64_t a = 0; a < types; a++)
    for (int64_t b = 0; b < types; b++) {
      const double count = pairs[a * types + b] + atoms[a] * atoms[b];
      double c6 = lj[a * types + b].c6;
      if (nonbonded->lj_mesh != MDG_MIX_NONE)
        c6 -= nonbonded->lj_mesh == nonbonded->mixing
                  ? c6
                  : mdg_gmx_combine(nonbonded->lj_mesh, lj[a * types + a], lj[b * types + b]).c6;
      sum.c6 += count * c6;
      sum.c12 += count * lj[a * types + b].c12;
      total += count;
    }
  *mean = total > 0 ? (mdg_lj){sum.c6 / total, sum.c12 / total} : sum;
  return MDG_OK;
}

mdg_status mdg_gmx_correct_dispersion(mdg_gmx *gmx, mdg_system *system) {
  enum { NO, ENERGY, ENERGY_AND_PRESSURE, ALL_ENERGY, ALL_ENERGY_AND_PRESSURE };
  int kind = NO;
  MDG_TRY(mdg_gmx_choice(gmx, "DispCorr", "No|Ener|EnerPres|AllEner|AllEnerPres", &kind));
  if (kind == NO) return MDG_OK;
  mdg_nonbonded *nonbonded = system->nonbonded;
  if (nonbonded->lj_modifier >= MDG_LJ_FORCE_SWITCH && nonbonded->lj_switch == 0)
    return MDG_GMX_BAD(gmx, "DispCorr", "with a switch, it needs an rvdw-switch above 0");
  mdg_lj mean;
  MDG_TRY(find_mean(gmx, system, &mean));
  gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(64);
  if (!rule) return MDG_FAIL(gmx->error, MDG_ERROR_MEMORY, "out of host memory for a quadrature rule");
  add_term(nonbonded, rule, 6, -mean.c6);
  if (kind >= ALL_ENERGY) add_term(nonbonded, rule, 12, mean.c12);
  gsl_integration_glfixed_table_free(rule);
  if (kind == ENERGY || kind == ALL_ENERGY) nonbonded->dispersion_virial = 0;
  return MDG_OK;
}
