/* Faults in the formulas and parameters of Gay-Berne. */
#include "harness/selftest/faulty.h"

static void unit_mu(mdg_system *system) { system->gayberne->mu = 1; }

static mdg_status torques_of_twin(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->torque) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs other;
  MDG_TRY(mdg_faulty_twin(&scratch, f, &other, error));
  for (int64_t i = 0; i < f->now.atom_count; i++) outputs->torque[i] = other.torque[i];
  return MDG_OK;
}

/* A factor of 0 is left alone, as lists leave those pairs out. */
static void special_factors_ignored(mdg_system *system) {
  for (int bonds = 1; bonds <= 3; bonds++)
    if (system->gayberne->special_factor[bonds] != 0) system->gayberne->special_factor[bonds] = 1;
}

static void force_lacks_sigma(mdg_faulty *f, const mdg_outputs *outputs) {
  for (int64_t i = 0; outputs->force && i < f->now.atom_count; i++) {
    const double sigma = f->now.gayberne->pair[(int64_t)f->now.type[i] * (f->now.type_count + 1)].sigma;
    outputs->force[i] = mdg_scale(sigma, outputs->force[i]);
  }
}

const mdg_fault mdg_gayberne_faults[] = {{"torque-needs-unit-mu", "Gay-Berne torques are right only for mu = 1",
                                          "ellipsoids", "gradient", .twin = unit_mu, .forces = torques_of_twin},
                                         {"special-factors-ignored", "bonded neighbours interact in full", "ellipsoids",
                                          "forces", .model = special_factors_ignored},
                                         {"force-needs-unit-sigma", "Gay-Berne forces are right only for sigma = 1",
                                          "ellipsoids", "gradient", .outputs = force_lacks_sigma},
                                         {NULL}};
