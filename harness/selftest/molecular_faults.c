/* Faults in the formulas and parameters of a molecular force field. */
#include <gsl/gsl_math.h>

#include "harness/oracle/search.h"
#include "harness/selftest/faulty.h"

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

const mdg_fault mdg_molecular_faults[] = {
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
    {NULL}};
