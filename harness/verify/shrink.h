/* Cutting a failing system down to a few atoms that still fail. Each candidate is written as an engine's input and read
 * back, so that what fails is what the files hold. */
#ifndef MDG_HARNESS_VERIFY_SHRINK_H
#define MDG_HARNESS_VERIFY_SHRINK_H

#include "harness/gates/gates.h"
#include "harness/verify/verify.h"

enum { MDG_FAILURE_SIZE = 16384 };

/* Fills `failure` with why the candidate, read from `path`, fails, or leaves it empty. */
typedef mdg_status mdg_shrink_test(const void *context, const char *path, const mdg_case *candidate,
                                   char failure[MDG_FAILURE_SIZE], mdg_error *error);

typedef struct {
  const mdg_engine *engine; /* whose input is written */
  const mdg_system *system;
  const char *folder; /* gets the input, if one is found that fails */
  mdg_shrink_test *test;
  const void *context;
  const mdg_log *log;
  mdg_library_choice library; /* that reads the candidates */
} mdg_shrinking;

/* Starts near the first atom that the reason of the failed `check` names. The check gets a member "shrunk", and its
 * reason the outcome, or why there is none. */
mdg_status mdg_shrink(const mdg_shrinking *task, json_t *check, mdg_error *error);

typedef struct {
  const mdg_gate *gate;
  const mdg_trial *trial;
  /* Stands for mdg_gate_run on the trial's target, whose case was read from `path`. May be NULL. */
  mdg_status (*run)(const void *context, const char *path, const mdg_gate *gate, const mdg_trial *trial,
                    mdg_error *error);
  const void *context;
  mdg_library_choice library; /* of the run */
} mdg_gate_test;

/* mdg_shrink of a check that the gate failed on the trial's warm state. */
mdg_status mdg_shrink_gate(const mdg_gate_test *test, const char *folder, json_t *check, mdg_error *error);

/* mdg_shrink of the worst frame, running the case's engine on each candidate. */
mdg_status mdg_shrink_engine(const mdg_verification *task, const mdg_verified *result, const mdg_programs *programs,
                             mdg_names options, const char *folder, json_t *check, mdg_error *error);

#endif
