/* Faults in restraints, and in the bonded terms that few force fields have. */
#include "harness/model/potentials/restraints.h"
#include "harness/selftest/faulty.h"

/* The first term of this kind from `term` on, or NULL. */
static mdg_bonded *find(const mdg_system *system, mdg_bonded_kind kind, mdg_bonded *term) {
  const mdg_bonded *end = system->topology->bonded + system->topology->bonded_count;
  while (term < end && term->kind != kind) term++;
  return term < end ? term : NULL;
}

static void points_stay_fixed(mdg_system *system) {
  for (int64_t n = 0; n < system->topology->restraint_count; n++) {
    mdg_position_restraint *restraint = &system->topology->restraint[n];
    restraint->offset = mdg_restraint_point(&system->box, restraint);
    restraint->fraction = mdg_vec(0, 0, 0);
  }
}

static void nothing_kept_out(mdg_system *system) {
  mdg_position_restraint *restraint = system->topology->restraint;
  for (int64_t n = 0; n < system->topology->restraint_count; n++)
    if (restraint[n].shape == MDG_KEEP_BEYOND) restraint[n].shape = MDG_KEEP_WITHIN;
}

static void every_bottom_a_sphere(mdg_system *system) {
  mdg_position_restraint *restraint = system->topology->restraint;
  for (int64_t n = 0; n < system->topology->restraint_count; n++)
    if (restraint[n].shape != MDG_HARMONIC_WELL) restraint[n].weight = mdg_vec(1, 1, 1);
}

/* As if the box were a brick, whose edges are along the axes. */
static void points_ignore_tilt(mdg_system *system) {
  const mdg_mat3 *edges = &system->box.edges;
  for (int64_t n = 0; n < system->topology->restraint_count; n++) {
    mdg_position_restraint *restraint = &system->topology->restraint[n];
    for (int a = 1; a < 3; a++)
      for (int b = 0; b < a; b++) restraint->offset.at[b] -= restraint->fraction.at[a] * edges->at[a][b];
  }
}

static void flat_bottom_halved(mdg_system *system) {
  for (mdg_bonded *term = system->topology->bonded; (term = find(system, MDG_DIHEDRAL_RESTRAINT, term)); term++)
    term->parameter[1] /= 2;
}

static void bending_unrestricted(mdg_system *system) {
  for (mdg_bonded *term = system->topology->bonded; (term = find(system, MDG_RESTRICTED_ANGLE, term)); term++)
    term->kind = MDG_COSINE_ANGLE;
}

static void torsion_from_trans(mdg_system *system) {
  for (mdg_bonded *term = system->topology->bonded; (term = find(system, MDG_BENDING_TORSION, term)); term++) {
    term->parameter[2] *= -1;
    term->parameter[4] *= -1;
  }
}

static void cross_lengths_swapped(mdg_system *system) {
  for (mdg_bonded *term = system->topology->bonded; (term = find(system, MDG_CROSS_BOND_BOND, term)); term++) {
    const double first = term->parameter[0];
    term->parameter[0] = term->parameter[1];
    term->parameter[1] = first;
  }
}

static void pairs_take_atoms_charges(mdg_system *system) {
  const double fudge = 0.8; /* the subject's */
  for (mdg_bonded *term = system->topology->bonded; (term = find(system, MDG_PAIR_14, term)); term++) {
    const double charges = system->charge[term->atom[0]] * system->charge[term->atom[1]];
    term->parameter[2] = fudge * system->nonbonded->coulomb_factor * charges;
  }
}

static void one_correction_map(mdg_system *system) {
  for (mdg_bonded *term = system->topology->bonded; (term = find(system, MDG_CMAP, term)); term++)
    term->parameter[0] = 0;
}

const mdg_fault mdg_restraint_faults[] = {
    {"restraint-unscaled", "a restraint's point does not follow the box", "tethers", "forces",
     .model = points_stay_fixed},
    {"restraint-tilt", "a restraint's point is scaled as in a rectangular box", "tethers", "invariance",
     .model = points_ignore_tilt},
    {"restraint-uninverted", "an inverted flat bottom keeps its atom in", "tethers", "forces",
     .model = nothing_kept_out},
    {"restraint-geometry", "cylinders and layers are taken for spheres", "tethers", "forces",
     .model = every_bottom_a_sphere},
    {"dihedral-restraint-width", "a dihedral's flat bottom is half as wide", "tethers", "forces",
     .model = flat_bottom_halved},
    {"bending-unrestricted", "restricted bending is not divided by the squared sine", "tethers", "forces",
     .model = bending_unrestricted},
    {"bending-torsion-phase", "combined bending-torsion takes its dihedral from trans", "tethers", "forces",
     .model = torsion_from_trans},
    {"cross-term-order", "a bond-bond term has its two lengths swapped", "tethers", "forces",
     .model = cross_lengths_swapped},
    {"pair-charges", "a pair with charges of its own takes those of its atoms", "tethers", "forces",
     .model = pairs_take_atoms_charges},
    {"cmap-shared", "every residue gets the first correction map", "rings", "forces", .model = one_correction_map},
    {NULL}};
