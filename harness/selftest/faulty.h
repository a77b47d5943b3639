/* A back end with a fault: another back end, wrapped so that what goes into it or comes out of it is spoiled. */
#ifndef MDG_HARNESS_SELFTEST_FAULTY_H
#define MDG_HARNESS_SELFTEST_FAULTY_H

#include "harness/backends/adapter.h"

typedef struct mdg_seeded mdg_seeded;

/* The handle of a faulty back end. */
typedef struct {
  mdg_wrapper sound;
  mdg_seeded *seeded;
  mdg_system model; /* what the sound back end computes on */
  mdg_system twin_model;
  mdg_instance twin;
  mdg_system before, now; /* the state before and after the call that a hook follows */
  int64_t calls;          /* of the entry that the fault spoils, this one included */
  int64_t steps;
  int64_t run_length; /* of the last `run`; 0 once the list has been brought up to date */
  double memory;      /* the fault's own, from one call to the next */
} mdg_faulty;

/* Each hook may be NULL. Those named after an entry of the table run after it. */
typedef struct {
  const char *name, *description;
  const char *subject, *gate; /* the case that shows it, and the gate that is there for it */
  bool in_double;             /* it is as small as FP32's rounding, which the limits of `mixed` allow */

  /* Changes a copy of the system before the back end sees it. Parameters and constraints are copies too. */
  void (*model)(mdg_system *system);
  /* The same for a second instance, which mdg_faulty_twin evaluates. */
  void (*twin)(mdg_system *system);
  void (*request)(mdg_outputs *outputs);
  void (*outputs)(mdg_faulty *faulty, const mdg_outputs *outputs);
  /* For a fault that needs memory or the twin. */
  mdg_status (*forces)(mdg_faulty *faulty, const mdg_outputs *outputs, mdg_error *error);
  /* How many times an entry of the list is reported. */
  int (*listings)(mdg_faulty *faulty, int64_t atom, int64_t partner, mdg_vec3 separation);
  /* These three may change `now`, which the sound back end then takes. `virial` may be NULL. */
  void (*lincs)(mdg_faulty *faulty, mdg_mat3 *virial);
  void (*settle)(mdg_faulty *faulty, mdg_mat3 *virial);
  mdg_status (*step)(mdg_faulty *faulty, mdg_error *error);
  void (*observe)(mdg_faulty *faulty, mdg_sample *sample);
  void (*get_state)(const mdg_faulty *faulty, const mdg_state *state);
} mdg_fault;

struct mdg_seeded {
  const mdg_fault *fault;
  mdg_target sound;
  double size;    /* of a fault that has no size of its own */
  bool one_atom;  /* such a fault spares the other atoms */
  int64_t events; /* the fault's own count, over all handles */
  mdg_adapter adapter;
};

/* `seeded->sound` with the fault, held to the limits of `precision`. `seeded` must outlive the target. */
mdg_target mdg_seed_fault(mdg_seeded *seeded, mdg_precision precision);

/* The twin's forces and torques in the present state. */
mdg_status mdg_faulty_twin(mdg_arena *arena, const mdg_faulty *faulty, mdg_outputs *outputs, mdg_error *error);

/* How far an atom has moved from `before` to `now`. */
mdg_vec3 mdg_faulty_move(const mdg_faulty *faulty, int64_t atom);

/* faults.c. The seeded faults. Adding one takes a hook and a line in the table of its kind. */

/* Counts through all the tables; NULL past the last. */
const mdg_fault *mdg_fault_at(int64_t index);

/* Multiplies `count` vectors, unless they are NULL. */
void mdg_scale_vectors(mdg_vec3 *vectors, int64_t count, double factor);

#endif
