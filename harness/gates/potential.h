/* What the gates need to know about a potential. Adding one takes a file and a line in potential.c. */
#ifndef MDG_HARNESS_GATES_POTENTIAL_H
#define MDG_HARNESS_GATES_POTENTIAL_H

#include "harness/gates/direct.h"
#include "harness/gates/search.h"

/* One atom's share of every term that it is in, and the limits of that share. */
typedef struct {
  mdg_vec3 force;
  mdg_mat3 virial;
  double energy[MDG_TERM_COUNT];
  double force_limit, virial_limit, energy_limit[MDG_TERM_COUNT];
  bool at_jump;
} mdg_share;

typedef struct {
  const mdg_system *system;
  mdg_neighbors neighbors; /* of every atom, to a little past the cut-off */
  mdg_resolution resolution;
} mdg_scene;

typedef struct {
  bool (*applies)(const mdg_system *system);
  /* Adds to `share`. `scratch` has `scratch_bytes` for each entry of the longest row. */
  void (*sum_atom)(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share);
  size_t scratch_bytes;
  /* The distance within which `partner` must be on the list of `atom`; 0 if they do not interact. */
  double (*range)(const mdg_system *system, int64_t atom, int64_t partner);
  /* The size of a typical term, such as the depth of the deepest well. */
  double (*typical_energy)(const mdg_system *system);
  /* Gives `system` parameters of its own with which energy and force vanish at the cut-off, and says whether they
   * differ. MDG_ERROR_NOT_PROVIDED, with the reason, if there are none. */
  mdg_status (*smooth)(mdg_arena *arena, mdg_system *system, bool *changed, mdg_error *error);
} mdg_gate_potential;

extern const mdg_gate_potential mdg_gate_sw;

mdg_status mdg_gate_potential_of(const mdg_system *system, const mdg_gate_potential **potential, mdg_error *error);

#endif
