/* The parts of the system model that a molecular force field adds. Such a system is periodic on every axis, and its
 * cut-off is under half the shortest distance between images. Bonded atoms are taken at their nearest images. */
#ifndef MDGAUGE_MOLECULAR_H
#define MDGAUGE_MOLECULAR_H

#include <stdbool.h>
#include <stdint.h>

#include "mdgauge/vector.h"

/* V = c12 / r^12 - c6 / r^6 */
typedef struct {
  double c6, c12;
} mdg_lj;

/* How a pair of types follows from the two like pairs. */
typedef enum { MDG_MIX_NONE, MDG_MIX_GEOMETRIC, MDG_MIX_LORENTZ_BERTHELOT } mdg_mixing;

typedef enum { MDG_LJ_PLAIN, MDG_LJ_POTENTIAL_SHIFT, MDG_LJ_FORCE_SWITCH, MDG_LJ_POTENTIAL_SWITCH } mdg_lj_modifier;

/* A plain cut-off is a reaction field with k = 0. */
typedef enum { MDG_REACTION_FIELD, MDG_EWALD } mdg_coulomb;

/* docs/nonbonded.md has the equations. Within the cut-off, an excluded pair keeps only the smooth part that makes up
 * for the reaction field or the mesh, and each atom has half of that with itself. */
typedef struct {
  mdg_lj *lj;        /* [type][type], symmetric */
  mdg_mixing mixing; /* the rule that all of `lj` obeys to rounding, if there is one */
  mdg_lj_modifier lj_modifier;
  double lj_cutoff, lj_switch; /* length; the cut-off is no longer than Coulomb's */
  mdg_mixing lj_mesh;          /* the rule for LJ-PME's c6; MDG_MIX_NONE without LJ-PME */
  double lj_beta;              /* 1 / length */

  mdg_coulomb coulomb;
  double coulomb_cutoff;
  double coulomb_factor; /* 1 / (4 pi epsilon_0 epsilon_r) */
  double k_rf;           /* reaction field: V = factor q q (1 / r + k_rf r^2 - shift) */
  double beta;           /* Ewald: V = factor q q (erfc(beta r) / r - shift) */
  double coulomb_shift;  /* 1 / length; an excluded pair has it in a reaction field, and not in Ewald */

  int32_t mesh[3], mesh_order; /* of PME and LJ-PME alike */

  /* The dispersion correction's energy, and each diagonal element of its virial, over the number density squared and
   * the volume. Both are shared equally among the atoms. */
  double dispersion_energy, dispersion_virial;
  double dispersion_constant; /* its energy an atom that does not depend on the volume, which makes up for a shift */
} mdg_nonbonded;

/* With their parameters. Angles are in radians; docs/bonded.md has the equations. */
typedef enum {
  MDG_HARMONIC_BOND,       /* length, k */
  MDG_QUARTIC_BOND,        /* length, k: k (r^2 - length^2)^2 / 4 */
  MDG_HARMONIC_ANGLE,      /* angle, k */
  MDG_COSINE_ANGLE,        /* angle, k: k (cos theta - cos angle)^2 / 2 */
  MDG_UREY_BRADLEY,        /* angle, k, 1-3 length, its k */
  MDG_PROPER_DIHEDRAL,     /* phase, k, multiplicity */
  MDG_PERIODIC_IMPROPER,   /* the same, counted as an improper */
  MDG_HARMONIC_IMPROPER,   /* angle, k */
  MDG_RYCKAERT_BELLEMANS,  /* C0 to C5 */
  MDG_PAIR_14,             /* c6, c12, and the Coulomb energy times r; all already scaled */
  MDG_CMAP,                /* the index of its map */
  MDG_MORSE_BOND,          /* length, depth, beta */
  MDG_CUBIC_BOND,          /* length, k, the cubic term's factor */
  MDG_FENE_BOND,           /* greatest length, k */
  MDG_CROSS_BOND_BOND,     /* two lengths, k */
  MDG_CROSS_BOND_ANGLE,    /* two lengths, 1-3 length, k */
  MDG_QUARTIC_ANGLE,       /* angle, C0 to C4 */
  MDG_LINEAR_ANGLE,        /* the first atom's weight in the middle one's place of rest, k */
  MDG_RESTRICTED_ANGLE,    /* angle, k */
  MDG_RESTRICTED_DIHEDRAL, /* angle, k */
  MDG_BENDING_TORSION,     /* k, a0 to a4 */
  MDG_BOND_RESTRAINT,      /* three rising lengths, k */
  MDG_ANGLE_RESTRAINT,     /* angle, k, multiplicity; between the first link and the third, which may share atoms */
  MDG_Z_ANGLE_RESTRAINT,   /* the same, between a link and the z axis */
  MDG_DIHEDRAL_RESTRAINT,  /* angle, half the width of the flat bottom, k */
  MDG_BONDED_KINDS
} mdg_bonded_kind;

typedef struct {
  mdg_bonded_kind kind;
  int32_t atom[5]; /* -1 past the kind's last */
  double parameter[6];
} mdg_bonded;

/* A flat-bottomed restraint keeps its atom within a radius, or beyond it. */
typedef enum { MDG_HARMONIC_WELL, MDG_KEEP_WITHIN, MDG_KEEP_BEYOND } mdg_restraint_shape;

/* Ties an atom to the nearest image of the point `fraction` box edges plus `offset` from the box's origin. The first
 * part follows the box, and the second does not. docs/restraints.md has the equations. */
typedef struct {
  mdg_restraint_shape shape;
  int32_t atom[1];
  mdg_vec3 weight;  /* along x, y and z: a harmonic well's k; else 1 where the axis counts in the distance, or 0 */
  double k, radius; /* of a flat-bottomed one */
  mdg_vec3 fraction, offset;
} mdg_position_restraint;

typedef struct {
  int32_t atom[2];
  double length;
} mdg_constraint;

/* A rigid three-site molecule. The two hydrogens have one mass. */
typedef struct {
  int32_t atom[3]; /* oxygen first */
  double oh, hh;   /* lengths */
} mdg_settle;

/* With their parameters. docs/sites.md has the equations. */
typedef enum {
  MDG_SITE_1,
  MDG_SITE_2,    /* a */
  MDG_SITE_2FD,  /* distance */
  MDG_SITE_3,    /* a, b */
  MDG_SITE_3FD,  /* a, distance */
  MDG_SITE_3FAD, /* angle in radians, distance */
  MDG_SITE_3OUT, /* a, b, c */
  MDG_SITE_4FD,  /* a, b, distance */
  MDG_SITE_4FDN, /* a, b, distance */
  MDG_SITE_N,    /* none: its parents have weights */
  MDG_SITE_KINDS
} mdg_site_kind;

typedef struct {
  int32_t atom;
  double weight; /* for MDG_SITE_N, where they add up to 1 */
} mdg_site_parent;

/* An atom whose position follows from those of its parents, each taken at its image nearest to the first. It has mass
 * 0, is not mobile, and is in no constraint. A back end places it, whatever position it was given, and moves the force
 * on it to its parents. What that adds to the virial counts as the site's. */
typedef struct {
  mdg_site_kind kind;
  int32_t atom;
  int32_t parent_count;
  int64_t first_parent; /* in the topology's `site_parent` */
  double parameter[3];
} mdg_virtual_site;

typedef struct {
  /* The atoms that each atom is excluded from, rising, from both ends, and without itself. */
  int64_t *exclusion_first; /* [atom_count + 1] */
  int32_t *exclusion;

  int64_t bonded_count, constraint_count, settle_count;
  mdg_bonded *bonded;
  mdg_constraint *constraint;
  mdg_settle *settle; /* no atom of these is in another constraint */

  int32_t cmap_count, cmap_size;
  double *cmap; /* [map][phi][psi] energies, each angle from -pi in `cmap_size` equal steps */

  int32_t lincs_order, lincs_iterations;
  double max_rotation; /* a constraint that turns further in one step ends the run; radians */

  int64_t site_count, site_parent_count;
  mdg_virtual_site *site; /* a parent that is itself a site comes first, and is of an earlier kind */
  mdg_site_parent *site_parent;
  bool sites_as_given; /* they stay at the positions given, as in `mdrun -rerun`. Only `ref` is ever asked for this */

  int64_t restraint_count;
  mdg_position_restraint *restraint;
} mdg_topology;

/* docs/dynamics.md has the equations. MDG_LANGEVIN is friction and noise on each atom at every step, under leap-frog.
 */
typedef enum { MDG_NO_THERMOSTAT, MDG_V_RESCALE, MDG_BERENDSEN, MDG_NOSE_HOOVER, MDG_LANGEVIN } mdg_thermostat;
typedef enum { MDG_NO_BAROSTAT, MDG_PARRINELLO_RAHMAN, MDG_C_RESCALE, MDG_BERENDSEN_BAROSTAT } mdg_barostat;
typedef enum { MDG_ISOTROPIC, MDG_SEMI_ISOTROPIC, MDG_ANISOTROPIC } mdg_box_freedom;

/* Both keep the velocities half a step behind the positions. Velocity Verlet brings them level at the start of each
 * step, and constrains, measures and couples them there. It has neither MDG_LANGEVIN nor MDG_PARRINELLO_RAHMAN. */
typedef enum { MDG_LEAP_FROG, MDG_VELOCITY_VERLET } mdg_integrator;

/* Nose-Hoover under velocity Verlet. A link's mass is k T (tau / 2 pi)^2, and the first's that times the freedoms. */
typedef struct {
  int32_t length; /* at least 1 */
  int32_t loops;  /* into which half an interval is cut; at least 1 */
  bool weighted;  /* each loop has GROMACS's five Suzuki-Yoshida parts, and not one as in LAMMPS */
} mdg_chain;

typedef struct {
  double temperature;
  double time;     /* tau; negative for a group that is not coupled */
  double freedoms; /* after constraints and the centre of mass */
} mdg_bath;

/* Intervals are in steps. */
typedef struct {
  mdg_thermostat thermostat;
  int32_t temperature_interval;
  int32_t group_count; /* at least 1, with or without a thermostat */
  mdg_bath *group;

  mdg_barostat barostat;
  mdg_box_freedom box_freedom;
  int32_t pressure_interval;
  double pressure_time;
  mdg_mat3 pressure, compressibility; /* symmetric, in the units' pressure and its inverse */

  int32_t momentum_interval; /* of removing the motion of the centre of mass; 0 for never */
  uint64_t seed;             /* of the random thermostat and barostat */

  mdg_integrator integrator;
  mdg_chain chain;
  int32_t momentum_group_count; /* each has its own centre of mass stopped; 0 for the system as a whole */
} mdg_coupling;

#endif
