/* A case: a system as an engine's input describes it, and what the input says about running it. */
#ifndef MDG_HARNESS_MODEL_CASE_H
#define MDG_HARNESS_MODEL_CASE_H

#include "core/log.h"
#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

/* The first version of an engine that reads a case as mdgauge does. */
typedef struct {
  double version;    /* such as 2025.2; 0 for any */
  const char *cause; /* what an older one does */
} mdg_least_version;

/* What it takes to hand the case to its own engine. */
typedef struct {
  const mdg_setting *settings; /* the variables of a script, or every line of an .mdp after its overrides */
  int32_t setting_count;
  int64_t copies;                    /* of a LAMMPS case, along each edge */
  int64_t atoms_read;                /* of a GROMACS case: those of one copy */
  const char *conf, *top, *index;    /* NULL in a LAMMPS case */
  const char *restraints;            /* NULL where their points are the coordinates, or those of a .tpr */
  const char *tpr;                   /* the .tpr that the case is just as it stands, or NULL */
  const char *top_text, *index_text; /* where those files are a .tpr: what they would hold; else NULL */
  const char *molecules;             /* the lines of the topology's last section */
  const char *labels;                /* the first 20 columns of a .gro file, for each atom of one copy */
  mdg_least_version least_version;
  const char *commands; /* of a script, as obeyed before its first `run`, with files by absolute paths */
  const struct mdg_lmp_minimum *minima; /* that those commands read, the last first; may be NULL */
} mdg_case_source;

typedef struct {
  const char **paths;
  int64_t count, capacity;
} mdg_case_files;

typedef struct mdg_case {
  mdg_arena arena; /* owns the system and the strings */
  mdg_system system;
  int64_t warmup_steps;    /* the script's first `run`; -1 where it has none */
  int64_t run_steps;       /* the sum of its later ones */
  const char *no_dynamics; /* why the case cannot take steps, as "FILE:LINE: cause"; NULL when it can */
  const char *name;        /* the built-in name or the file's stem */
  const char *arguments;   /* what names this very case on a command line, quoted for the shell */
  bool has_pairs_nb;       /* which GROMACS counts under other terms of the energy than the model does */
  const char *known_path;  /* the stored answers for this system; NULL where there are none */
  bool built_in;
  bool own_warmup;                 /* the warm-up is mdgauge's, and `run_steps` is all that the input asks for, or -1 */
  const struct mdg_engine *engine; /* whose input it is */
  mdg_case_source source;
  /* Of an input that is known only as it was printed: the most that printing moved a parameter, as a share of it, and
   * a value of a CMAP, as an energy. Else 0. */
  double parameter_rounding, map_rounding;
  mdg_case_files files; /* that the reader opened, in order; a file is there each time that it was */
  /* What it holds beside memory, such as processes, and the function that ends that. Both may be NULL. */
  void *held;
  void (*close)(void *held);
} mdg_case;

/* The steps that the input asks for; -1 where it does not say. */
static inline int64_t mdg_case_steps(const mdg_case *input) {
  return input->own_warmup ? input->run_steps : input->warmup_steps < 0 ? -1 : input->warmup_steps + input->run_steps;
}

static inline void mdg_case_free(mdg_case *input) {
  if (input->close) input->close(input->held);
  input->close = NULL;
  mdg_arena_clear(&input->arena);
}

/* Declares a case that is freed when it goes out of scope, whether or not it was read. */
#define MDG_SCOPED_CASE(name) __attribute__((cleanup(mdg_case_free))) mdg_case name = {0}

#endif
