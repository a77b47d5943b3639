/* What the rounding of a frame's numbers can do to its forces, measured with the reference. */
#ifndef MDG_HARNESS_VERIFY_PROBES_H
#define MDG_HARNESS_VERIFY_PROBES_H

#include "harness/verify/together.h"
#include "mdgauge/arena.h"
#include "mdgauge/vector.h"

/* What was rounded, after the three coordinates. */
enum { MDG_FORCE_DIGITS = 3, MDG_TURN_DIGITS, MDG_ROUNDED_KINDS };
enum { MDG_EDGE_ELEMENTS = 6 };

typedef struct {
  const mdg_together *test;
  const mdg_system *system; /* the frame's */
  mdg_arena *arena;

  /* mdg_probes_make fills the rest. */
  bool is_rounded;                          /* some position or orientation is; else the next three are not made */
  mdg_system shaken;                        /* each coordinate moved by its whole rounding, up or down at random */
  mdg_outputs forth, back;                  /* there, and at the opposite moves */
  mdg_outputs stretched[MDG_EDGE_ELEMENTS]; /* with one element of the box moved by its rounding */
  int stretched_count;
  double *twins[MDG_ROUNDED_KINDS]; /* [atom] */
} mdg_probes;

mdg_status mdg_probes_make(mdg_probes *p, mdg_error *error);

/* The reference's forces and torques, in the probes' arena. */
mdg_status mdg_probe(const mdg_probes *p, const mdg_system *system, mdg_outputs *outputs, mdg_error *error);

void mdg_turn_body(const mdg_system *system, int64_t atom, mdg_vec3 angle);

/* twins.c. Atoms whose numbers may have been rounded alike, as those of a lattice or of a replicated system are. */

/* Gives each atom the number of its twins, itself included: the atoms that have about its `width`, and its `vector` to
 * about that width, but for the signs and the order of the components. */
mdg_status mdg_count_twins(const mdg_vec3 *vector, const double *width, int64_t atom_count, double *twins,
                           mdg_error *error);

#endif
