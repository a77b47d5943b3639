/* Faults in the formulas and parameters of one potential. */
#include <gsl/gsl_math.h>

#include "harness/oracle/search.h"
#include "harness/selftest/faults.h"

static bool is_excluded(const mdg_topology *topology, int64_t atom, int32_t partner) {
  for (int64_t n = topology->exclusion_first[atom]; n < topology->exclusion_first[atom + 1]; n++)
    if (topology->exclusion[n] == partner) return true;
  return false;
}

/* The error in the force that pushes a pair apart. */
typedef double pair_error(const mdg_system *system, int64_t atom, int32_t partner, double r);

static mdg_status spoil_pairs(const mdg_faulty *f, pair_error *push, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->force) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_neighbors near;
  MDG_TRY(mdg_neighbors_find(&scratch, &f->now, NULL, f->now.atom_count, f->now.nonbonded->lj_cutoff, &near, error));
  for (int64_t i = 0; i < f->now.atom_count; i++)
    for (int64_t n = near.first[i]; n < near.first[i + 1]; n++) {
      const mdg_vec3 separation = mdg_neighbors_separation(&near, i, near.neighbor[n]);
      const double r = mdg_norm(separation);
      if (r > 0)
        outputs->force[i] =
            mdg_add_scaled(outputs->force[i], -push(&f->now, i, near.neighbor[n].atom, r) / r, separation);
    }
  return MDG_OK;
}

static mdg_lj lj_of(const mdg_system *system, int64_t atom, int64_t partner) {
  return system->nonbonded->lj[system->type[atom] * system->type_count + system->type[partner]];
}

/* The switch adds c12 (a s^2 + b s^3) to the repulsion, at s past its start. This turns b into -b. */
static double flipped_coefficient(const mdg_system *system, int64_t atom, int32_t partner, double r) {
  const double end = system->nonbonded->lj_cutoff, start = system->nonbonded->lj_switch;
  if (r <= start || is_excluded(system->topology, atom, partner)) return 0;
  const double b = 12 * (15 * end - 13 * start) / (pow(end, 14) * gsl_pow_3(end - start));
  return -2 * lj_of(system, atom, partner).c12 * b * gsl_pow_3(r - start);
}

static mdg_status force_switch_sign(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  return spoil_pairs(f, flipped_coefficient, outputs, error);
}

/* Takes out the force of c6 [1 - exp(-x) (1 + x + x^2 / 2)] / r^6, with x = (beta r)^2, which undoes the mesh's. */
static double missing_exclusion(const mdg_system *system, int64_t atom, int32_t partner, double r) {
  if (system->nonbonded->coulomb == MDG_EWALD || !is_excluded(system->topology, atom, partner)) return 0;
  const double x = gsl_pow_2(system->nonbonded->lj_beta * r);
  return -6 * lj_of(system, atom, partner).c6 * (1 - exp(-x) * (1 + x + x * x / 2 + x * x * x / 6)) / gsl_pow_7(r);
}

static mdg_status lj_mesh_exclusion(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  return spoil_pairs(f, missing_exclusion, outputs, error);
}

static void lj_at_coulomb_cutoff(mdg_system *system) {
  system->nonbonded->lj_cutoff = system->nonbonded->coulomb_cutoff;
}
static void coulomb_factor(mdg_system *system) { system->nonbonded->coulomb_factor *= 1.001; }
static void mesh_order(mdg_system *system) { system->nonbonded->mesh_order++; }
static void mesh_follows_first_atom(mdg_system *system) { system->box.origin = system->state->position[0]; }

static void dihedral_phase(mdg_system *system) {
  for (int64_t n = 0; n < system->topology->bonded_count; n++)
    if (system->topology->bonded[n].kind == MDG_PROPER_DIHEDRAL) system->topology->bonded[n].parameter[0] *= -1;
}

static void null_types_take_part(mdg_system *system) {
  for (int32_t type = 0; type < system->type_count; type++)
    if (system->sw->element_of_type[type] < 0) system->sw->element_of_type[type] = 0;
}

static void triplets_mixed_up(mdg_system *system) {
  const int64_t n = system->sw->element_count;
  for (mdg_sw_triplet *centred = system->sw->triplet; centred < system->sw->triplet + n * n * n; centred += n * n)
    for (int64_t j = 0; j < n; j++)
      for (int64_t k = j + 1; k < n; k++) centred[j * n + k] = centred[k * n + j] = centred[j * n + j];
}

static void last_type_not_loaded(mdg_system *system) {
  system->sw->pair[system->sw->element_count * system->sw->element_count - 1].epsilon = system->sw->pair[0].epsilon;
}

static mdg_status type_parameter_race(mdg_faulty *f, const mdg_outputs *outputs, mdg_error *error) {
  if (!outputs->force || f->calls % 11) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs early;
  MDG_TRY(mdg_faulty_twin(&scratch, f, &early, error));
  for (int64_t i = f->now.atom_count / 2; i < f->now.atom_count; i++) outputs->force[i] = early.force[i];
  return MDG_OK;
}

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

const mdg_fault mdg_potential_faults[] = {
    {"force-switch-sign", "one coefficient of the repulsion's force switch has the wrong sign", "molecules", "forces",
     .forces = force_switch_sign},
    {"lj-at-coulomb-cutoff", "Lennard-Jones is cut at Coulomb's cut-off", "mesh", "forces",
     .model = lj_at_coulomb_cutoff},
    {"lj-mesh-exclusion", "without Ewald, excluded pairs keep LJ-PME's mesh force", "lj-mesh", "forces",
     .forces = lj_mesh_exclusion},
    {"coulomb-factor", "Coulomb's constant is 0.1% too large", "mesh", "forces", .model = coulomb_factor},
    {"mesh-order", "the splines are of one order more than was asked for", "mesh", "forces", .model = mesh_order},
    {"mesh-follows-first-atom", "the mesh is laid from the first atom, not from the box", "mesh", "invariance",
     .model = mesh_follows_first_atom},
    {"dihedral-phase", "a dihedral's phase has the wrong sign", "molecules", "forces", .model = dihedral_phase},
    {"null-types-take-part", "atoms mapped to NULL are taken for the first element", "crystal", "forces",
     .model = null_types_take_part},
    {"triplets-mixed-up", "the triplet i-j-k gets the parameters of i-j-j", "crystal", "forces",
     .model = triplets_mixed_up},
    {"type-parameter-race", "one call in 11 reads the last type's parameters before they are loaded", "crystal",
     "forces", .twin = last_type_not_loaded, .forces = type_parameter_race},
    {"torque-needs-unit-mu", "Gay-Berne torques are right only for mu = 1", "ellipsoids", "gradient", .twin = unit_mu,
     .forces = torques_of_twin},
    {"special-factors-ignored", "bonded neighbours interact in full", "ellipsoids", "forces",
     .model = special_factors_ignored},
    {"force-needs-unit-sigma", "Gay-Berne forces are right only for sigma = 1", "ellipsoids", "gradient",
     .outputs = force_lacks_sigma},
    {NULL}};
