/* A few steps of an engine on the case's own files, which leave what `verify` compares. */
#ifndef MDG_HARNESS_ENGINES_OWN_RUN_H
#define MDG_HARNESS_ENGINES_OWN_RUN_H

#include "harness/engines/runner.h"

/* The first and the last frame have energies. The one between has none, which engines give to other kernels. */
enum { MDG_OWN_STEPS = 10, MDG_OWN_FRAME_STEPS = 5, MDG_MOST_TOTALS = 4 };

/* What an engine reports of a frame besides its forces. */
typedef struct {
  int64_t step;
  const char *origin; /* for messages, where they are not from the run that wrote the frame; else NULL */
  double potential;
  bool by_term, has_virial;
  bool is_mirrored;      /* the engine gives only the virial's upper triangle */
  bool has_other_digits; /* they are of a file whose parameters the case has only as they were printed */
  double energy[MDG_TERM_CAPACITY];
  mdg_mat3 virial;
  double rounding; /* the most that printing moved one of these numbers */
} mdg_totals;

typedef struct {
  const mdg_case *input;
  double time_step;
  const mdg_log *log;

  /* The engine's `run_own` fills the rest. */
  char forces[PATH_MAX];
  const char *command; /* that wrote them */
  mdg_precision precision;
  const int64_t *order; /* the atom of each place in that file; NULL where they are in order */
  mdg_totals totals[MDG_MOST_TOTALS];
  int totals_count;

  bool numbers_freely;   /* the engine may number the atoms that it makes otherwise than the reader does */
  bool constrains_start; /* it moves constrained atoms before the first frame */
  /* The virial includes that of the constraints. The file then has every step of a plain leap-frog with LINCS. */
  bool with_constraints;
  uint32_t diagonal_terms; /* as bits: those that it counts only in the virial's diagonal */
  double dispersion_share; /* by which the engine's own way of finding the dispersion correction may change it */
  double background_error; /* what it is known to add wrongly to each diagonal element of the virial */
} mdg_own_run;

/* Runs the runner's program, with its options. MDG_ERROR_INPUT if that refuses to start. */
typedef mdg_status mdg_own_runner(mdg_runner *runner, mdg_own_run *run, mdg_error *error);

#endif
