/* An engine's program as a child process. MDG_ERROR_UNSTABLE stands here for any failure of the engine, and comes with
 * its own words. */
#ifndef MDG_HARNESS_ENGINES_RUNNER_H
#define MDG_HARNESS_ENGINES_RUNNER_H

#include "core/files.h"
#include "harness/model/case.h"
#include "mdgauge/mdgauge.h"

typedef struct {
  mdg_arena arena;
  char program[PATH_MAX], folder[PATH_MAX];
  mdg_stop_task removal; /* of a folder of its own */
  const char *about;     /* what the program says of its build */
  char *version;
  mdg_names options; /* the user's, for the calls that compute */
} mdg_runner;

/* Refuses a mistyped path, which may be NULL. A bare name is looked for on PATH later. */
mdg_status mdg_check_program(const struct mdg_engine *engine, const char *path, mdg_error *error);

/* Makes a folder and finds the program, which is `named` unless that is NULL. MDG_ERROR_UNAVAILABLE if there is none.
 */
mdg_status mdg_runner_open(mdg_runner *runner, const struct mdg_engine *engine, const char *named, mdg_error *error);
/* The same in a folder of the caller's, without asking the program about itself. */
mdg_status mdg_runner_open_in(mdg_runner *runner, const char *program, const char *folder, mdg_error *error);
/* Removes a folder of its own. Harmless on a runner that was never opened. */
void mdg_runner_close(mdg_runner *runner);

typedef struct {
  const char *output;
  const char *command; /* without absolute paths */
  bool crashed;        /* a signal ended it */
} mdg_engine_call;

/* The first three are words with blanks between them. All but the arguments may be left out. */
typedef struct {
  const char *environment; /* replaces the variables by which an engine chooses a GPU, and is shown in the command */
  const char *variables;   /* for env, where there is no environment */
  const char *arguments;
  bool with_options;
  const char *input;  /* a file of the folder, as standard input */
  mdg_bytes *product; /* gets standard output, apart from the call's; not with `input` */
  mdg_arena *product_arena;
} mdg_engine_command;

/* Runs the program in the folder. `call` is filled if it ran, even if it failed. */
mdg_status mdg_runner_run(mdg_runner *runner, const mdg_engine_command *command, mdg_engine_call *call,
                          mdg_error *error);

static inline mdg_status mdg_runner_call(mdg_runner *runner, const char *environment, const char *arguments,
                                         mdg_engine_call *call, mdg_error *error) {
  return mdg_runner_run(runner, &(mdg_engine_command){.environment = environment, .arguments = arguments}, call, error);
}

/* What follows the first `label` in `text`, without leading spaces; "" if there is none. */
const char *mdg_output_after(const char *text, const char *label);
/* Whether the rest of the first line with `label` has `word` in it. */
bool mdg_output_says(const char *text, const char *label, const char *word);
/* The number at the start of `text`, which moves past it; NaN if there is none. */
double mdg_output_number(const char **text);

enum { MDG_MAX_SETUPS = 12 };

/* One way to run an engine. The fastest that works in the lowest tier is timed. */
typedef struct {
  int tier;
  bool uses_gpu;
  const char *precision;
  int32_t threads;
  const char *environment, *options; /* words with blanks between them */
} mdg_peer_setup;

typedef struct {
  double energy;                    /* the potential, before the first step */
  double real_seconds, cpu_seconds; /* per timed step */
  int64_t list_life;                /* steps; 1 where lists are not made at a fixed interval */
  mdg_engine_call call;
} mdg_peer_result;

/* An engine that is being timed on a case. */
typedef struct {
  mdg_runner *runner;
  const mdg_case *input;
  const mdg_system *warm;
  int32_t device, threads;

  /* The engine's `prepare_timing` fills the rest. */
  const mdg_system *start; /* the state that the engine starts from */
  int64_t least_warm_up;   /* the steps that make that state thermal */
  int32_t setup_count;
  mdg_peer_setup setups[MDG_MAX_SETUPS]; /* by rising tier */
} mdg_peer;

/* Adds the thread count to its environment, which is empty or ends with a blank. An engine that is `confined` sees no
 * GPU but the peer's. */
mdg_status mdg_peer_add_setup(mdg_peer *peer, mdg_peer_setup setup, bool confined, mdg_error *error);

/* How CUDA_VISIBLE_DEVICES names the GPU that a back end calls `device`. False, with "", if it leaves no such GPU. */
enum { MDG_DEVICE_NAME_SIZE = 128 };
bool mdg_visible_device(int32_t device, char name[MDG_DEVICE_NAME_SIZE]);

#endif
