/* libmdgauge: what the mdgauge command does, from a program of your own. docs/library.md is the manual.
 *
 * Call it from one thread at a time. It neither prints nor exits, and installs no signal handler. A function that takes
 * an mdg_error fills it when it does not return MDG_OK. Structs only grow at their ends. */
#ifndef MDGAUGE_MDGAUGE_H
#define MDGAUGE_MDGAUGE_H

#include "mdgauge/log.h"
#include "mdgauge/plugin.h"
#include "mdgauge/verdict.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mdg_case mdg_case;
typedef struct mdg_evaluator mdg_evaluator;
typedef struct mdg_result mdg_result;

typedef struct {
  const char *const *at;
  int64_t count;
} mdg_names;

typedef struct {
  const int64_t *at;
  int64_t count;
} mdg_counts;

typedef struct {
  const mdg_setting *at;
  int64_t count;
} mdg_settings;

/* The commands `check`, `bench`, `suite --quick` and `suite --full`. A suite has its own cases and sizes. */
typedef enum { MDG_CHECK, MDG_BENCH, MDG_QUICK_SUITE, MDG_FULL_SUITE } mdg_task;

/* Start one from mdg_default_request. A member is the command's option of that name, unless its comment names another.
 * Zero, NULL or an empty list stands for an option that is not given. */
typedef struct {
  uint32_t size; /* sizeof(mdg_request) */
  mdg_task task;

  mdg_names cases;  /* built-in names, or paths of input files */
  mdg_counts sizes; /* --atoms */
  int64_t replicate;
  mdg_settings variables, overrides; /* --var, --mdp */
  const char *conf, *top, *index;

  mdg_names backends;       /* "ref", "gpu", or paths of plug-ins */
  const mdg_plugin *plugin; /* one more: the caller's own tables, which are called in this process */
  const char *rest, *precision, *gpu_split;
  mdg_settings variants; /* --set */
  int64_t threads, device;
  bool require_gpu;
  double plugin_timeout; /* s */

  mdg_names gates;
  int64_t energy_steps, seed;
  double time_limit; /* s */
  int64_t processes;
  bool scaling, tune, shrink, bisect;
  const char *shrink_folder; /* --shrink-out */
  const char *shard, *against, *label;
  double threshold;       /* per cent */
  const char *out_file;   /* --out FILE: where the record is saved */
  const char *out_folder; /* --out DIR: gets the report, and the record unless `out_file` is given */

  const mdg_log *log;
  /* Is given the result once: before mdg_run returns, or from mdg_stop. Its error becomes that of the run. */
  mdg_status (*show)(void *context, mdg_result *result, mdg_error *error);
  void *show_context;

  const mdg_case *own_case; /* one more case, such as one from mdg_case_make. It is for `plugin`, in this process */
  const char *liblammps;
  const char *gmx; /* the GROMACS program, which reads a .tpr */
  const char *restraints;
  int64_t jobs; /* above 1, `log` is called from other threads too, one at a time */
} mdg_request;

#define MDG_DEFAULT_PLUGIN_TIMEOUT 600
#define MDG_DEFAULT_SEED 1
#define MDG_DEFAULT_TIME_LIMIT 4
#define MDG_DEFAULT_SHRINK_FOLDER "mdgauge-shrunk"
#define MDG_DEFAULT_THRESHOLD_PERCENT 1.5

/* Such as "0.1.0". */
const char *mdg_version(void);

/* [out] request: gets the defaults. [in] size: sizeof(mdg_request), as the caller was compiled. */
void mdg_default_request(mdg_request *request, size_t size);

/* Gates and timings */

/* MDG_OK if the run came to a verdict, whichever that is; MDG_ERROR_UNAVAILABLE if every check was skipped.
 * [in]  request: needed only until the call returns
 * [out] result:  the caller frees it. After an error it holds what had finished, or is NULL if nothing had
 * [out] error */
mdg_status mdg_run(const mdg_request *request, mdg_result **result, mdg_error *error);

/* For a program that is about to exit while another of its threads is in mdg_run, which then never returns. It ends the
 * run's child processes, and saves and shows what has finished. Not for a signal handler. */
void mdg_stop(void);

/* MDG_PASS only if the run ended, a check passed, and none failed or could not tell. [in] result: may be NULL. */
mdg_verdict mdg_result_verdict(const mdg_result *result);

/* The record as JSON, and the tables that the command prints. */
typedef enum { MDG_AS_JSON, MDG_AS_TABLES } mdg_format;

/* [in] result, format. [out] stream, error. */
mdg_status mdg_result_print(const mdg_result *result, mdg_format format, FILE *stream, mdg_error *error);
/* [in, out] result. [in] format. [out] text: lasts as long as the result. [out] error. */
mdg_status mdg_result_text(mdg_result *result, mdg_format format, const char **text, mdg_error *error);
/* [in] result: may be NULL. */
void mdg_result_free(mdg_result *result);

/* Cases */

/* [in]  name:    a built-in case, or the path of an input file
 * [in]  request: its first size, the other members down to `index`, and `log` count. May be NULL
 * [out] input:   the caller closes it; NULL after an error
 * [out] error */
mdg_status mdg_case_open(const char *name, const mdg_request *request, mdg_case **input, mdg_error *error);

enum { MDG_MAX_TYPES = 1 << 16 };

/* Atoms whose potential only their back end knows. The arrays have an item for each atom. Any member after `position`
 * may be zero or NULL. */
typedef struct {
  uint32_t size; /* sizeof(mdg_atoms) */
  int64_t count;
  const mdg_vec3 *position;
  mdg_box box;         /* an axis that is not periodic needs no edge */
  const int32_t *type; /* from 0; all 0 by default */
  const double *mass;  /* 1 by default */
  const double *charge;
  const mdg_vec3 *velocity;
  mdg_names type_names; /* by type, for messages */
  double cutoff;        /* the longest distance at which two lone atoms interact; 0 if it is not known */
  double time_step;     /* of timed steps; 1 fs by default, or 0.005 in lj units */
  const char *units;    /* "metal" (the default: Å, eV, ps, g/mol), "real", "gromacs" or "lj" */
  const char *name;     /* of the case; "atoms" by default */
} mdg_atoms;

/* Makes a case for the request's `own_case`. Its back end is a plug-in with MDG_FEATURE_OPAQUE.
 * [in]  atoms: copied
 * [out] input: the caller closes it; NULL after an error
 * [out] error */
mdg_status mdg_case_make(const mdg_atoms *atoms, mdg_case **input, mdg_error *error);

/* The atoms, box and potentials as read. They last until the case is closed. [in] input. */
const mdg_system *mdg_case_system(const mdg_case *input);
/* [in] input: may be NULL. */
void mdg_case_close(mdg_case *input);

/* Forces */

/* Opens one back end, the reference unless another is named, at the system's positions. A plug-in runs in this process.
 * [in]  system:    must outlive the evaluator
 * [in]  request:   its members from `backends` to `require_gpu` count, and what they point to must outlive the
 *                  evaluator. May be NULL
 * [out] evaluator: the caller closes it; NULL after an error
 * [out] error */
mdg_status mdg_evaluator_open(const mdg_system *system, const mdg_request *request, mdg_evaluator **evaluator,
                              mdg_error *error);
/* BACKEND/PRECISION. [in] evaluator. */
const char *mdg_evaluator_name(const mdg_evaluator *evaluator);
/* [in, out] evaluator. [in] box, orientation: NULL to keep them. [in] position: one per atom. [out] error. */
mdg_status mdg_evaluator_move(mdg_evaluator *evaluator, const mdg_box *box, const mdg_vec3 *position,
                              const mdg_quaternion *orientation, mdg_error *error);
/* A result that is not finite is MDG_ERROR_UNSTABLE.
 * [in, out] evaluator
 * [in]      per_atom: also each atom's energy and virial
 * [out]     outputs:  forces, energies, virial and any torques, which last until the next such call
 * [out]     error */
mdg_status mdg_evaluator_forces(mdg_evaluator *evaluator, bool per_atom, const mdg_outputs **outputs, mdg_error *error);
/* [in] evaluator: may be NULL. */
void mdg_evaluator_close(mdg_evaluator *evaluator);

#ifdef __cplusplus
}
#endif

#endif
