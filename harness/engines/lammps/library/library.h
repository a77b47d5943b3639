/* A case that the user's own liblammps reads and evaluates, in processes of its own. docs/potentials.md describes it.
 */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_LIBRARY_H
#define MDG_HARNESS_ENGINES_LAMMPS_LIBRARY_LIBRARY_H

#include "harness/engines/engine.h"
#include "harness/engines/lammps/library/protocol.h"
#include "mdgauge/mdgauge.h"

/* The command of the mdgauge program that such a process runs. */
#define MDG_LAMMPS_COMMAND "lammps-process"

/* It reads and writes inputs, and is not among mdg_engines. */
extern const mdg_engine mdg_lammps_library;

/* serve.c. What the process does. `operands` are the number of its socket, its temporary folder, the library or "", the
 * script, and then names and values of variables. */
mdg_status mdg_lmp_serve(mdg_names operands, mdg_error *error);

/* remote.c */

/* Each process holds one LAMMPS at a time, as some packages keep their state in static variables. */
typedef struct mdg_lmp_remote mdg_lmp_remote;

/* A script, and the processes that serve it. It is the `script` of the case's mdg_opaque_source. */
typedef struct {
  mdg_arena arena;
  const char *path, *library; /* absolute; the second is "" for the loader's choice */
  const mdg_setting *variables;
  int32_t variable_count;
  double timeout; /* s, for one request */
  mdg_lmp_survey survey;
  mdg_lmp_remote *remotes;
} mdg_lmp_script;

/* Takes a process that is free, or starts one, and has it read the script. The caller releases `*remote`, which may be
 * NULL, even on failure. */
mdg_status mdg_lmp_acquire(mdg_lmp_script *script, const char *suffix, int32_t threads, mdg_lmp_remote **remote,
                           mdg_lmp_facts *facts, mdg_error *error);
/* The same with the atoms, box and state of a system that was made from the case. */
mdg_status mdg_lmp_open_system(const mdg_system *system, const char *suffix, int32_t threads, mdg_lmp_remote **remote,
                               mdg_error *error);
void mdg_lmp_release(mdg_lmp_remote *const *remote);
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration */
#define MDG_SCOPED_REMOTE(name) __attribute__((cleanup(mdg_lmp_release))) mdg_lmp_remote *name = NULL
/* Ends the processes, and removes their folders. */
void mdg_lmp_script_close(mdg_lmp_script *script);

/* An array of a request or an answer. One at NULL is left out. */
typedef struct {
  void *at;
  size_t size;
} mdg_lmp_part;

enum { MDG_LMP_MOST_PARTS = 6 };
typedef struct {
  mdg_lmp_part sent[MDG_LMP_MOST_PARTS], received[MDG_LMP_MOST_PARTS];
} mdg_lmp_parts;

/* A crash or a hang is MDG_ERROR_UNSTABLE, and so is each later request to that process. */
mdg_status mdg_lmp_ask(mdg_lmp_remote *remote, const mdg_lmp_request *request, const mdg_lmp_parts *parts,
                       mdg_error *error);
mdg_status mdg_lmp_set_state(mdg_lmp_remote *remote, int64_t count, const mdg_box *box, const mdg_state *state,
                             mdg_error *error);

/* The arrays of `outputs`, in the order that they travel. */
void mdg_lmp_output_parts(const mdg_outputs *outputs, int64_t count, mdg_lmp_part parts[MDG_LMP_MOST_PARTS]);

#endif
