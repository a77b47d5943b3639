/* What the gates need to know about a potential. Adding one takes a file and a line in potential.c. Every potential
 * that applies to a system adds to the same share. */
#ifndef MDG_HARNESS_ORACLE_POTENTIAL_H
#define MDG_HARNESS_ORACLE_POTENTIAL_H

#include "harness/oracle/direct.h"
#include "harness/oracle/search.h"

/* One atom's share of every term that it is in, and the limits of that share. */
typedef struct {
  mdg_vec3 force, torque;
  mdg_mat3 virial;
  double energy[MDG_TERM_COUNT];
  double force_limit, torque_limit, virial_limit, energy_limit[MDG_TERM_COUNT];
  double fit_limit;     /* what the documented error of a fit or a table adds to the limit of an RMS force error */
  double energy_steady; /* the part of the energy limits that is not noise, because many terms' errors average out */
  bool at_jump;
} mdg_share;

typedef struct {
  const mdg_system *system;
  mdg_neighbors neighbors; /* of every atom, to a little past the cut-off; empty for a potential with `prepare` */
  mdg_resolution resolution;
  const void *tables; /* from the potential's `prepare` */
} mdg_scene;

/* Only `applies` and `sum_atom` are needed of a potential that always comes with another, as bonded terms do. */
typedef struct {
  bool (*applies)(const mdg_system *system);
  /* Makes, in place of the neighbour lists, whatever `sum_atom` needs and that does not depend on the resolution. */
  mdg_status (*prepare)(mdg_arena *arena, const mdg_system *system, const void **tables, mdg_error *error);
  /* Adds to `share`, from any thread. `scratch` has `scratch_bytes` for each entry of the longest row. */
  void (*sum_atom)(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share);
  size_t scratch_bytes;
  /* The distance within which `partner` must be on the list of `atom`; 0 if they do not interact. */
  double (*range)(const mdg_system *system, int64_t atom, int64_t partner);
  /* The size of a typical term, such as the depth of the deepest well. */
  double (*typical_energy)(const mdg_system *system);
  /* Makes `system` one whose energy and forces have no jump, and says whether it differs. It may get other parameters,
   * atoms and another box, but what it pointed to is not written. MDG_ERROR_NOT_PROVIDED, with the reason, if there is
   * no such system. */
  mdg_status (*smooth)(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error);
  /* The energy that a pair has just inside its cut-off, at its present orientations and along the unit vector from
   * `atom` to `partner`. For a potential whose jumps no choice of parameters takes out of the case itself. */
  double (*jump)(const mdg_system *system, int64_t atom, int64_t partner, mdg_vec3 direction);
  /* Whether the box's extent decides which terms there are: turns and copies then differ, and the energy jumps.
   */
  bool (*feels_box)(const mdg_system *system);
} mdg_gate_potential;

extern const mdg_gate_potential mdg_gate_sw, mdg_gate_gayberne, mdg_gate_nonbonded, mdg_gate_mesh, mdg_gate_bonded;

/* Ends with NULL. */
extern const mdg_gate_potential *const mdg_gate_potentials[];

/* The system's potential that has a range and a typical energy. */
mdg_status mdg_gate_potential_of(const mdg_system *system, const mdg_gate_potential **potential, mdg_error *error);

/* `smooth` of each potential that applies. */
mdg_status mdg_gate_smooth(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error);

#endif
