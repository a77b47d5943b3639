/* The system model: what an input file describes and a back end computes on. Every quantity is in the case's own
 * units. A system owns nothing; its arrays outlive the back ends made from it. New fields go at the end. */
#ifndef MDGAUGE_SYSTEM_H
#define MDGAUGE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

#include "mdgauge/vector.h"

/* Atoms are numbered with 32 bits; list entries, steps and bytes are counted with 64. */
#define MDG_MAX_ATOMS INT32_MAX

typedef struct {
  const char *name;                   /* "metal", "real", "lj" */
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

/* What moves. A NULL array in a call means "leave this alone". */
typedef struct {
  mdg_vec3 *position; /* may lie outside the box */
  mdg_vec3 *velocity;
} mdg_state;

/* Stillinger-Weber parameters of the bond from a central element i to an element j. Half of a pair's two-body energy
 * is taken with the parameters of each end. ref/sw.c has the equations. */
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
  const mdg_state *state; /* as read; velocities are at the time of the positions */
} mdg_system;

/* The terms of the potential energy. New ones go before MDG_TERM_COUNT. */
typedef enum { MDG_TERM_TWO_BODY, MDG_TERM_THREE_BODY, MDG_TERM_COUNT, MDG_TERM_CAPACITY = 32 } mdg_term;

#endif
