/* Faults in the parameters of lj/cut. */
#include "harness/selftest/faulty.h"

static void one_cutoff(mdg_system *system) {
  for (int64_t n = 0; n < (int64_t)system->type_count * system->type_count; n++)
    system->lj_cut->pair[n].cutoff = system->cutoff;
}

static void factors_swapped(mdg_system *system) {
  double *factor = system->lj_cut->special_factor;
  const double two_bonds = factor[2];
  factor[2] = factor[3];
  factor[3] = two_bonds;
}

static void tail_without_virial(mdg_faulty *f, const mdg_outputs *outputs) {
  (void)f;
  if (!outputs->virial || !outputs->energy) return;
  /* The attraction alone has a virial of twice its energy. */
  for (int a = 0; a < 3; a++) outputs->virial->at[a][a] -= 2 * outputs->energy[MDG_TERM_DISPERSION];
}

const mdg_fault mdg_lj_cut_faults[] = {
    {"lj-one-cutoff", "every pair of types has the longest cut-off", "lj-cut", "forces", .model = one_cutoff},
    {"lj-special-factors-swapped", "pairs two and three bonds apart get each other's factor", "lj-cut", "forces",
     .model = factors_swapped},
    {"lj-tail-virial", "the tail's attraction is left out of the virial", "lj-cut", "forces",
     .outputs = tail_without_virial},
    {NULL}};
