/* The kinds of potential. A system has any set of them, and what follows from that is asked here. To add a kind, write
 * a file in potentials/ and a row in potential.c. */
#ifndef MDG_HARNESS_MODEL_POTENTIAL_H
#define MDG_HARNESS_MODEL_POTENTIAL_H

#include "mdgauge/arena.h"
#include "mdgauge/system.h"

/* What a kind needs of a system, and what the gates must allow for. A system has the traits of all its potentials. */
typedef enum {
  MDG_CHARGES = 1,        /* the array `charge` */
  MDG_ORIENTATIONS = 2,   /* orientations, angular momenta and moments of inertia */
  MDG_EXCLUSIONS = 4,     /* the topology's, which a plain list of neighbours does not carry */
  MDG_MINIMUM_IMAGE = 8,  /* a periodic box in which a pair has one image in range at most */
  MDG_DISCONTINUOUS = 16, /* no parameters make its energy vanish at the cut-off, so the oracle has its `jump` */
  MDG_PIECEWISE = 32      /* even its smooth variant has discontinuities in a derivative, as at the start of a switch */
} mdg_trait;

/* Each is 0 where a kind sets no such scale. */
typedef struct {
  double energy;   /* of a typical term, such as the depth of the deepest well */
  double size;     /* length: the smallest sigma */
  double feature;  /* the shortest length over which the energy changes much */
  double partners; /* the cost of an atom's step on a CPU, in pair terms, beyond the ten that any atom costs */
  double gpu_cost; /* and on a GPU, in steps of an atom of silicon */
} mdg_scales;

/* Of one particle. */
typedef struct {
  double radius;   /* the longest semi-axis */
  bool aspherical; /* its orientation changes the energy */
} mdg_body;

/* The ways to make a variant of a system, on which a gate can tell a kernel's faults from the model's. */
typedef enum {
  MDG_SHIFTED,   /* the energy is continuous at the cut-offs, unless the kind is MDG_DISCONTINUOUS */
  MDG_SWITCHED,  /* so is the force, but for what a mesh leaves */
  MDG_UNMESHED,  /* the force is continuous exactly: a short-ranged form takes the place of a mesh */
  MDG_TRUNCATED, /* no correction for what lies beyond the cut-off */
  /* These two also take out the constraints and the coupling. */
  MDG_SMOOTH,    /* fit for numerical derivatives; it may have fewer atoms and another box */
  MDG_IDEAL_GAS, /* the same cut-offs and exclusions, with ordinary atoms that may pass through each other */
  MDG_MODIFIER_COUNT
} mdg_modifier;

/* A system whose parameters of one kind are its own, and may be written. */
typedef struct {
  mdg_system *system;
  bool changed; /* set if MDG_SHIFTED or MDG_SMOOTH made a difference */
  mdg_error *error;
} mdg_edit;

typedef struct {
  /* The terms that the system has parameters for, omitted or not, as bits 1u << MDG_TERM_...; 0 if it lacks this kind.
   * It is the function of the kind's file in ref/potentials/, which runs by the same mask.
   * The other functions are called only for a system that has it, and each of them may be NULL. */
  uint32_t (*terms)(const mdg_system *system);
  uint32_t many_body; /* the terms in which an atom's force depends on its partners' partners */
  unsigned traits;
  /* The distance within which `partner` must be on the list of `atom`; 0 if they do not interact. */
  double (*range)(const mdg_system *system, int64_t atom, int64_t partner);
  mdg_scales (*scales)(const mdg_system *system);
  mdg_body (*body)(const mdg_system *system, int64_t atom);
  /* Whether the box's extent decides which terms there are: turns and copies then differ, and the energy jumps. */
  bool (*feels_box)(const mdg_system *system);
  /* Whether it ties atoms to points or axes of the box: forces or torques then do not cancel, and turns differ. */
  bool (*is_external)(const mdg_system *system);

  /* Points the system at a copy of its parameters. The functions below need it, since they write to that copy. */
  mdg_status (*unshare)(mdg_arena *arena, mdg_system *system, mdg_error *error);
  /* Fits the parameters to a box of so many copies along each edge. */
  void (*replicate)(mdg_system *system, const int64_t copies[3]);
  /* Moves the points that it ties atoms to, by so many box edges. */
  void (*translate)(mdg_system *system, mdg_vec3 edges);
  /* MDG_ERROR_NOT_PROVIDED, with the reason, if there is no such variant. */
  mdg_status (*modify[MDG_MODIFIER_COUNT])(mdg_edit *edit);
} mdg_potential;

extern const mdg_potential *const mdg_potentials[]; /* ends with NULL */

/* The term's key in JSON, such as "two_body". */
const char *mdg_term_name(mdg_term term);

/* Bits 1u << MDG_TERM_...: the terms that the system has and does not omit. */
uint32_t mdg_system_terms(const mdg_system *system);
static inline bool mdg_system_has_term(const mdg_system *system, mdg_term term) {
  return mdg_system_terms(system) & 1u << term;
}

/* Whether the system has some term of this kind that it does not omit. */
static inline bool mdg_is_active(const mdg_potential *kind, const mdg_system *system) {
  return kind->terms(system) & ~system->omitted_terms;
}

/* MDG_ERROR_NOT_PROVIDED for a system without any. */
mdg_status mdg_require_potential(const mdg_system *system, mdg_error *error);

/* Omitting terms changes neither the traits nor the scales, apart from the costs. */
bool mdg_has_trait(const mdg_system *system, mdg_trait trait);
/* The largest energy, the shortest lengths and the sum of the costs. */
mdg_scales mdg_scales_of(const mdg_system *system);
mdg_body mdg_body_of(const mdg_system *system, int64_t atom);
bool mdg_feels_box(const mdg_system *system);
bool mdg_is_external(const mdg_system *system);

/* These go by the terms that are not omitted. */
double mdg_pair_range(const mdg_system *system, int64_t atom, int64_t partner);
bool mdg_is_many_body(const mdg_system *system);

/* The work of a step without the mesh, in pair terms. */
static inline double mdg_pair_work(const mdg_system *system) {
  return (double)system->atom_count * (10 + mdg_scales_of(system).partners);
}

/* How many atoms are within the cut-off of one, if they fill the box evenly. */
double mdg_mean_partners(const mdg_system *system);

#endif
