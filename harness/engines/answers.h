/* An engine's stored answers for one system. docs/cases.md gives the format. */
#ifndef MDG_HARNESS_ENGINES_ANSWERS_H
#define MDG_HARNESS_ENGINES_ANSWERS_H

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

typedef struct {
  int64_t index; /* in the system */
  mdg_vec3 position, velocity, force;
  double energy;
  mdg_mat3 virial;
  mdg_vec3 torque, angular_momentum; /* these three only in a system with orientations */
  mdg_quaternion orientation;
} mdg_stored_atom;

typedef struct {
  int64_t step;
  double energy;
  mdg_mat3 virial;
  int64_t atom_count;
  mdg_stored_atom *atom;
  double term[MDG_TERM_COUNT]; /* of a molecular system */
} mdg_stored_frame;

/* A frame of the same molecular case with some lines of its .mdp changed. */
typedef struct {
  char *name;
  mdg_setting *variables;
  int32_t variable_count;
  mdg_stored_frame frame;
} mdg_stored_variant;

/* Of the diamond crystal of the case's one element. */
typedef struct {
  double lattice_constant; /* angstrom */
  double cohesive_energy;  /* eV an atom */
  double c11, c12, c44;    /* GPa; c44 with the sublattices relaxed */
} mdg_published;

typedef struct {
  char engine[128]; /* with its version */
  /* A molecular system has variants in place of an end. Its atoms have only forces at step 0; its later frames have
   * only positions. */
  mdg_stored_frame start, end;
  mdg_stored_variant *variant;
  int64_t variant_count;
  bool has_published;
  mdg_published published;
} mdg_answers;

/* A file that is damaged, or is for another system, is MDG_ERROR_INPUT. */
mdg_status mdg_answers_read(mdg_arena *arena, const char *path, const mdg_system *system, mdg_answers *answers,
                            mdg_error *error);

#endif
