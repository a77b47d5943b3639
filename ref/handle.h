/* What the reference back end keeps, and the two kinds of part that it is made of. */
#ifndef MDG_REF_HANDLE_H
#define MDG_REF_HANDLE_H

#include "ref/outside.h"
#include "ref/potentials/tally.h"

typedef struct mdg_ref mdg_ref;

/* Some terms of the energy. Adding one takes a line in the table in ref/forces.c. */
typedef struct {
  const char *kernel, *stage;
  /* Those of its terms that the system has parameters for, as bits. It runs unless the system omits them all. */
  uint32_t (*terms)(const mdg_system *system);
  /* These four may be NULL. Without `create`, a kernel shares the data of the one before it in its stage.
   * `prepare` runs before each evaluation, outside the threads. */
  mdg_status (*create)(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error);
  void (*destroy)(void *data);
  mdg_status (*prepare)(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted, mdg_error *error);
  /* Adds the terms that the atoms from `begin` up to `end` own to one thread's tally. */
  mdg_status (*evaluate)(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end, mdg_ref_tally *tally,
                         mdg_error *error);
  /* The arithmetic of one evaluation, counting a root, a division or an exponential as one operation. */
  double (*flops)(const mdg_ref_frame *frame);
  /* The least that it reads and writes; NULL for the positions, the forces and a full list. */
  double (*bytes)(const mdg_ref_frame *frame);
  mdg_ref_list_kind reads; /* 0 if it needs no list */
} mdg_ref_potential;

/* How a system moves. The stages are those of the back-end table, and are NULL where there is nothing to do. */
typedef struct {
  mdg_status (*create)(mdg_ref *ref, mdg_error *error);
  void (*destroy)(mdg_ref *ref);
  void (*restart)(mdg_ref *ref); /* the velocities were just set */
  mdg_status (*leapfrog)(mdg_ref *ref, mdg_error *error);
  mdg_status (*lincs)(mdg_ref *ref, mdg_mat3 *virial, mdg_error *error);
  mdg_status (*settle)(mdg_ref *ref, mdg_mat3 *virial, mdg_error *error);
  mdg_status (*couple)(mdg_ref *ref, mdg_error *error);
  /* One whole step, forces included. */
  mdg_status (*step)(mdg_ref *ref, mdg_error *error);
  mdg_status (*observe)(mdg_ref *ref, mdg_sample *sample, mdg_error *error);
  mdg_status (*get_level_velocities)(mdg_ref *ref, mdg_vec3 *velocity, mdg_error *error);
  /* Returns how many kernels it described. */
  int32_t (*list_kernels)(const mdg_ref *ref, mdg_kernel *kernels);
  /* The seconds of `repeats` runs of the chosen kernels, which leave the state as it was. */
  mdg_status (*time_kernels)(mdg_ref *ref, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error);
} mdg_ref_integrator;

enum { MDG_REF_MAX_POTENTIALS = 16 };

struct mdg_ref {
  mdg_arena arena;
  mdg_ref_frame frame;
  mdg_state state; /* its positions and orientations are the frame's */
  mdg_vec3 *force, *torque;
  mdg_ref_tally *tallies;
  mdg_ref_list own_list;
  bool own_list_valid, outside_list;
  int64_t steps, list_builds;

  int potential_count;
  const mdg_ref_potential *potential[MDG_REF_MAX_POTENTIALS];
  void *potential_data[MDG_REF_MAX_POTENTIALS];
  const mdg_ref_integrator *integrator;
  void *integrator_data;
  mdg_force_source outside; /* all zeros unless it stands in for the potentials */
};

/* Copies the arrays that both states have. */
void mdg_ref_copy_state(const mdg_state *to, const mdg_state *from, int64_t count);
mdg_status mdg_ref_clone_state(mdg_arena *arena, const mdg_state *from, int64_t count, mdg_state *to, mdg_error *error);

#endif
