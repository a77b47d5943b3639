/* The system model: what an input file describes and a back end computes on. Every quantity is in the case's own
 * units. A system owns nothing; its arrays outlive the back ends made from it. New fields go at the end. */
#ifndef MDGAUGE_SYSTEM_H
#define MDGAUGE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

#include "mdgauge/molecular.h"
#include "mdgauge/vector.h"

/* Atoms are numbered with 32 bits; list entries, steps and bytes are counted with 64. */
#ifndef MDG_MAX_ATOMS /* the fuzz build lowers it */
#define MDG_MAX_ATOMS INT32_MAX
#endif

typedef struct {
  const char *name;                   /* "metal", "real", "lj", "gromacs" */
  const char *length, *energy, *time; /* labels in UTF-8, such as "eV" */
  const char *temperature, *pressure;
  double boltzmann;                /* energy per temperature */
  double mass_velocity2_to_energy; /* kinetic energy is this times m v^2 / 2 */
  double energy_density_to_pressure;
} mdg_units;

typedef struct {
  mdg_vec3 origin;
  mdg_mat3 edges;   /* rows a, b, c; lower triangular with a positive diagonal; any tilt */
  bool periodic[3]; /* an axis that is not periodic does not confine the atoms */
} mdg_box;

/* A unit quaternion that turns the body's axes into the laboratory's. */
typedef struct {
  double w, x, y, z;
} mdg_quaternion;

/* What moves. A NULL array in a call means "leave this alone". */
typedef struct {
  mdg_vec3 *position; /* may lie outside the box */
  mdg_vec3 *velocity;
  /* Of ellipsoids; NULL in a system without them. Angular momenta keep time with the velocities. */
  mdg_quaternion *orientation;
  mdg_vec3 *angular_momentum; /* in the laboratory's axes */
} mdg_state;

/* Stillinger-Weber parameters of the bond from a central element i to an element j. Half of a pair's two-body energy
 * is taken with the parameters of each end. ref/potentials/sw.c has the equations. */
typedef struct {
  double epsilon; /* energy */
  double sigma;   /* length */
  double a, gamma, A, B, p, q;
  double cutoff; /* length; a sigma, or less where the file gives a tolerance */
} mdg_sw_pair;

typedef struct {
  double lambda_epsilon; /* energy */
  double cos_theta0;
} mdg_sw_triplet;

typedef struct {
  int32_t element_count;
  int32_t *element_of_type; /* [type]; -1 for a type that takes no part */
  mdg_sw_pair *pair;        /* [i][j] */
  mdg_sw_triplet *triplet;  /* [i][j][k] with i central; equal to [i][k][j] */
  bool three_body;
} mdg_sw;

/* docs/gayberne.md has the equations. */
typedef struct {
  mdg_vec3 semi_axes; /* length; a point is given as a sphere of radius 1, which is how LAMMPS treats it */
  mdg_vec3 well;      /* relative depths, side to side, face to face and end to end */
  bool spherical;     /* equal axes and equal wells: two of these meet as Lennard-Jones particles */
} mdg_gayberne_type;

typedef struct {
  double epsilon, sigma, cutoff;
  double offset; /* taken from the energy of two spherical types within the cut-off */
} mdg_gayberne_pair;

/* An atom one, two or three bonds away. */
typedef struct {
  int32_t atom, bonds;
} mdg_special;

typedef struct {
  double gamma, upsilon, mu;
  mdg_gayberne_type *type;  /* [type] */
  mdg_gayberne_pair *pair;  /* [type][type], symmetric */
  double special_factor[4]; /* by the number of bonds between the pair, at its nearest image; [0] is 1 */
} mdg_gayberne;

/* V = 4 epsilon [(sigma / r)^12 - (sigma / r)^6] - offset, within the cut-off. */
typedef struct {
  double epsilon, sigma, offset;
  double cutoff; /* 0 for two types that do not interact in this way */
} mdg_lj_cut_pair;

/* docs/lj-cut.md has the equations. */
typedef struct {
  mdg_lj_cut_pair *pair;    /* [type][type], symmetric */
  double special_factor[4]; /* as in mdg_gayberne */
  bool tail;                /* the correction for pairs past their cut-offs, shared equally among the atoms */
} mdg_lj_cut;

/* A function at 0, spacing, 2 spacing and so on. docs/eam.md has the spline, and what holds past the ends. */
typedef struct {
  int32_t count;
  double spacing;
  double *value;
} mdg_eam_table;

typedef struct {
  int32_t embedding;    /* the table of F(rho); -1 for a type that takes no part */
  double density_limit; /* above it, F goes on in a straight line */
} mdg_eam_type;

/* The tables of two types have one count and one spacing. */
typedef struct {
  double cutoff;   /* 0 for two types that do not interact in this way; they then have no tables */
  int32_t density; /* the table of the density that the second type gives at the first */
  int32_t r_phi;   /* that of the pair energy times r */
} mdg_eam_pair;

typedef struct {
  int32_t table_count;
  mdg_eam_table *table;
  mdg_eam_type *type; /* [type] */
  mdg_eam_pair *pair; /* [type][type]; `cutoff` and `r_phi` are symmetric */
} mdg_eam;

/* An entry of a Tersoff file, for a central element i, its partner j and a third element k. The bond from i to j has
 * half of a pair's energy, with the second and third lines of [i][j][j]. docs/tersoff.md has the equations. */
typedef struct {
  double m, gamma, lambda3, c, d, cos_theta0; /* m is 1 or 3 */
  double n, beta, lambda2, B, lambda1, A;
  double R, D; /* of the cut-off between i and k; both 0 where these do not interact in this way */
} mdg_tersoff_entry;

typedef struct {
  int32_t element_count;
  int32_t *element_of_type; /* [type]; -1 for a type that takes no part */
  mdg_tersoff_entry *entry; /* [i][j][k] */
  double shift;             /* length; added to every distance */
} mdg_tersoff;

/* A potential that only its back end knows. Its whole energy is the term MDG_TERM_OPAQUE. docs/potentials.md says how
 * it is gated. */
typedef struct {
  double cutoff;                          /* 0 where it is not known; the system's own is then a guess */
  bool has_charges;                       /* the system has the array `charge` */
  const char *const *type_name;           /* [type], for messages; may be NULL */
  const struct mdg_opaque_source *source; /* mdgauge's own; NULL in a case that was made from arrays */
} mdg_opaque;

typedef struct {
  uint64_t size; /* sizeof(mdg_system) in the program that made it */
  mdg_units units;
  mdg_box box;
  int64_t atom_count;
  int32_t type_count;
  int64_t *id;   /* the input's ids, rising */
  int32_t *type; /* from 0 */
  double *mass;
  bool *mobile; /* an atom that is not mobile keeps its position and its velocity */
  double time_step;
  double cutoff;          /* the longest range of any term */
  double skin;            /* lists reach this far past the cut-off */
  mdg_sw *sw;             /* NULL when the case has no such terms */
  const mdg_state *state; /* as read */
  bool staggered;         /* its velocities are half a step behind its positions, not level with them */
  bool unconstrained;     /* it must be constrained before the first step */

  /* Each of the rest is NULL in a case that has no such thing. */

  mdg_gayberne *gayberne;
  mdg_vec3 *inertia;      /* principal moments; zero for a particle that does not turn */
  int64_t *special_first; /* [atom_count + 1] */
  mdg_special *special;   /* from both ends, by rising atom */

  /* A molecular system has all five. */
  mdg_nonbonded *nonbonded;
  mdg_topology *topology;
  mdg_coupling *coupling;
  double *charge;
  int32_t *group; /* of the thermostat */

  bool planar; /* a step leaves out the force along z and the torques about x and y; `forces` does not */

  /* Bits 1u << MDG_TERM_...: terms that a back end must leave out of every output and every step, though their
   * parameters are here. Each term is then exactly its share of the whole. */
  uint32_t omitted_terms;

  /* Each is NULL in a case that has no such terms. */
  mdg_lj_cut *lj_cut;
  mdg_eam *eam;
  mdg_tersoff *tersoff;

  int32_t *momentum_group; /* from 0, or -1 for an atom in none. Read it only if the coupling counts such groups */

  /* Both are NULL in a case without an opaque potential. The gates renumber, repeat and leave out atoms, so a back end
   * that keeps data of its own for each atom finds those of atom i at original[i]. */
  const mdg_opaque *opaque;
  int64_t *original;
} mdg_system;

/* The terms of the potential energy. New ones go before MDG_TERM_COUNT. */
typedef enum {
  MDG_TERM_TWO_BODY,
  MDG_TERM_THREE_BODY,
  MDG_TERM_GAY_BERNE,
  MDG_TERM_LJ, /* with LJ-PME's self and exclusion terms; also of two spherical Gay-Berne types */
  MDG_TERM_LJ_MESH,
  MDG_TERM_DISPERSION,
  MDG_TERM_COULOMB,      /* with its self and exclusion terms */
  MDG_TERM_COULOMB_MESH, /* with the background that neutralises a net charge */
  MDG_TERM_BOND,
  MDG_TERM_ANGLE,  /* with Urey-Bradley's 1-3 spring */
  MDG_TERM_PROPER, /* with Ryckaert-Bellemans */
  MDG_TERM_IMPROPER,
  MDG_TERM_CMAP,
  MDG_TERM_LJ_14,
  MDG_TERM_COULOMB_14,
  MDG_TERM_EMBEDDING,
  MDG_TERM_EAM_PAIR,
  MDG_TERM_REPULSIVE,  /* of Tersoff's potential */
  MDG_TERM_BOND_ORDER, /* its attraction, which the bond order weakens */
  MDG_TERM_OPAQUE,
  MDG_TERM_RESTRAINT, /* of distances, angles and dihedrals */
  MDG_TERM_POSITION_RESTRAINT,
  MDG_TERM_COUNT,
  MDG_TERM_CAPACITY = 32
} mdg_term;

static inline bool mdg_omits(const mdg_system *system, mdg_term term) { return system->omitted_terms & 1u << term; }

/* The term that a kind of bonded interaction counts under. A 1-4 pair has MDG_TERM_COULOMB_14 too. */
static inline mdg_term mdg_bonded_term(mdg_bonded_kind kind) {
  if (kind <= MDG_QUARTIC_BOND) return MDG_TERM_BOND;
  if (kind <= MDG_UREY_BRADLEY) return MDG_TERM_ANGLE;
  if (kind == MDG_PROPER_DIHEDRAL || kind == MDG_RYCKAERT_BELLEMANS) return MDG_TERM_PROPER;
  if (kind == MDG_PAIR_14) return MDG_TERM_LJ_14;
  if (kind <= MDG_HARMONIC_IMPROPER) return MDG_TERM_IMPROPER;
  if (kind == MDG_CMAP) return MDG_TERM_CMAP;
  if (kind <= MDG_FENE_BOND) return MDG_TERM_BOND;
  if (kind <= MDG_RESTRICTED_ANGLE) return MDG_TERM_ANGLE;
  return kind <= MDG_BENDING_TORSION ? MDG_TERM_PROPER : MDG_TERM_RESTRAINT;
}

#endif
