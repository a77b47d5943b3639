/* One engine at work on one case: what the files of this folder share. MDG_ERROR_UNSTABLE stands here for any failure
 * of the engine, and comes with its own words. */
#ifndef MDG_HARNESS_PEERS_PEER_H
#define MDG_HARNESS_PEERS_PEER_H

#include "core/files.h"
#include "harness/peers/peers.h"

enum { MDG_MAX_SETUPS = 8, MDG_PEER_TEXT_SIZE = 256 };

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
  const char *command;              /* without absolute paths */
} mdg_peer_result;

typedef struct {
  mdg_arena arena;
  const mdg_bench *bench;
  const mdg_case *input;
  int32_t threads;
  char program[PATH_MAX], folder[PATH_MAX];
  mdg_stop_task removal; /* of the folder */

  /* An engine's `prepare` fills the rest. */
  char version[MDG_PEER_TEXT_SIZE];
  const mdg_system *start; /* the state that the engine starts from */
  int64_t least_warm_up;   /* the steps that make that state thermal */
  int32_t setup_count;
  mdg_peer_setup setups[MDG_MAX_SETUPS]; /* by rising tier */
} mdg_peer;

typedef struct {
  const char *name, *usual_precision;
  const char *option;          /* that names the program */
  const char *const *programs; /* its usual names; ends with NULL */
  const char *about_option;    /* makes it describe its build */
  /* Writes the input into the folder. `about` is what `about_option` printed. */
  mdg_status (*prepare)(mdg_peer *peer, const char *about, mdg_error *error);
  /* Takes `warm_up` steps from the start, then times `steps` more. */
  mdg_status (*run)(mdg_peer *peer, const mdg_peer_setup *setup, int64_t warm_up, int64_t steps,
                    mdg_peer_result *result, mdg_error *error);
} mdg_peer_engine;

extern const mdg_peer_engine mdg_gromacs_peer, mdg_lammps_peer;

/* process.c */

/* Finds the program, which is `named` unless that is NULL, and makes the folder. MDG_ERROR_UNAVAILABLE if there is no
 * such program. */
mdg_status mdg_peer_open(mdg_peer *peer, const mdg_peer_engine *engine, const char *named, const char **about,
                         mdg_error *error);
/* Removes the folder. Harmless on a peer that was never opened. */
void mdg_peer_close(mdg_peer *peer);
mdg_status mdg_peer_write(const mdg_peer *peer, const char *name, mdg_file_writer writer, const void *context,
                          mdg_error *error);
/* A setup's variables. An engine that is `confined` sees no GPU but the back end's. `others` ends with a blank. */
mdg_status mdg_peer_environment(mdg_peer *peer, bool confined, const char *others, int32_t threads,
                                const char **environment, mdg_error *error);
/* Runs the program in the folder. `command` may be NULL. */
mdg_status mdg_peer_call(mdg_peer *peer, const char *environment, const char *arguments, const char **output,
                         const char **command, mdg_error *error);
/* What follows the first `label` in `text`, without leading spaces; "" if there is none. */
const char *mdg_peer_after(const char *text, const char *label);
/* Whether the rest of the first line with `label` has `word` in it. */
bool mdg_peer_says(const char *text, const char *label, const char *word);
/* The number at the start of `text`, which moves past it; NaN if there is none. */
double mdg_peer_number(const char **text);

/* gromacs_input.c: writes grompp.mdp, topol.top, conf.gro and, if the case has one, index.ndx. */
mdg_status mdg_peer_write_gromacs_input(const mdg_peer *peer, mdg_error *error);

#endif
