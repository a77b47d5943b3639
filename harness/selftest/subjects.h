/* The self-test's cases: the smallest that show the seeded faults. */
#ifndef MDG_HARNESS_SELFTEST_SUBJECTS_H
#define MDG_HARNESS_SELFTEST_SUBJECTS_H

#include "harness/gates/gates.h"

typedef struct {
  const char *name;
  const char *input; /* a built-in case, or a path under datasets/ */
  const char *gates; /* those that it is there for, joined by spaces */
  int64_t atoms;     /* the built-in case's size; 0 for its default */
  int64_t warmup_steps;
  mdg_setting settings[4]; /* script variables or lines of the .mdp */
} mdg_self_case;

/* Ends with a NULL name. */
extern const mdg_self_case mdg_self_cases[];

/* NULL if there is none. */
const mdg_self_case *mdg_self_case_named(const char *name);

bool mdg_self_case_has_gate(const mdg_self_case *subject, const char *gate);

/* A case that is ready for the gates. It must stay where it is once they have run. */
typedef struct {
  mdg_case input;
  mdg_system warm;
  mdg_gate_cache cache;
  uint64_t seed;
} mdg_specimen;

/* Each seed points the velocities other ways before the warm-up, and so has a state of its own. */
mdg_status mdg_specimen_make(const mdg_self_case *subject, uint64_t seed, mdg_specimen *specimen, mdg_error *error);

void mdg_specimen_free(mdg_specimen *specimen);

#define MDG_SCOPED_SPECIMEN(name) __attribute__((cleanup(mdg_specimen_free))) mdg_specimen name = {0}

/* Runs the gate, and appends its checks to the array `checks`. */
mdg_status mdg_specimen_check(mdg_specimen *specimen, const mdg_gate *gate, const mdg_target *target, json_t *checks,
                              mdg_error *error);

/* The reference on one thread. */
mdg_target mdg_self_reference(void);

#endif
