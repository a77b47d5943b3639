/* The built-in cases, which datasets/index.json lists, and the loading of any case. */
#ifndef MDG_HARNESS_ENGINES_CATALOG_H
#define MDG_HARNESS_ENGINES_CATALOG_H

#include "core/words.h"
#include "harness/engines/engine.h"

/* The sizes for speedups are those large enough to fill a GPU. The quick suite adds them where there is one. */
typedef enum { MDG_SUITE_QUICK, MDG_SUITE_FULL, MDG_SUITE_SPEEDUP, MDG_SUITE_COUNT } mdg_suite;

typedef struct {
  const char *value; /* of the case's size variable; NULL where it has none */
  int64_t atoms;
  bool in_suite[MDG_SUITE_COUNT];
  bool timed;             /* by `suite` */
  bool gpu_only;          /* a run that names no case leaves the CPU out, whose gates would take long */
  const char *known_path; /* NULL where no answers are stored */
  int64_t warmup;         /* steps; -1 for the case's own */
  /* These come before the case's. */
  mdg_gromacs_files files;
  mdg_setting *variables;
  int32_t variable_count;
} mdg_case_size;

typedef struct {
  const char *name, *description, *path;
  /* What the project does not have, or NULL: a potential file of LAMMPS's, or the folder of $MDGAUGE_TRUTH that holds
   * the `files` of a GROMACS case. */
  const char *needs;
  const char *size_variable; /* may be NULL; "replicate", or the key of a setting */
  int64_t cubic;             /* any whole value n of the size variable gives this many times n^3 atoms; 0 if not so */
  mdg_gromacs_files files;
  mdg_slab slab;
  mdg_setting *variables; /* of a GROMACS case, lines of its .mdp */
  mdg_case_size *sizes;
  const mdg_case_size *default_size;
  int32_t variable_count, size_count;
} mdg_builtin;

typedef struct {
  mdg_builtin *cases;
  int32_t count;
} mdg_catalog;

const char *mdg_suite_name(mdg_suite suite);

mdg_status mdg_catalog_read(mdg_arena *arena, mdg_catalog *catalog, mdg_error *error);

typedef struct {
  const char *name;  /* of a built-in case; else the path of an input file */
  int64_t atoms;     /* picks the nearest size; 0 for the default */
  int64_t replicate; /* copies along each edge; 0 for one */
  const mdg_setting *variables;
  int32_t variable_count;
  mdg_gromacs_files files;
  const mdg_setting *overrides; /* of lines of an .mdp */
  int32_t override_count;
  mdg_library_choice library;
  const mdg_case *made; /* stands for the input; NULL if `name` does */
  const char *gmx;      /* the program, if the user has named one */
} mdg_case_request;

/* Finds the case without reading it, and checks the request against it. `builtin` is NULL for a file. */
mdg_status mdg_case_locate(mdg_arena *arena, const mdg_case_request *request, const mdg_builtin **builtin,
                           mdg_error *error);

/* Fills the empty case `result`. The caller frees it even on failure, when it has its name if it was found.
 * MDG_ERROR_UNAVAILABLE for a built-in case that needs a file which this machine lacks. */
mdg_status mdg_case_load(const mdg_case_request *request, const mdg_log *log, mdg_case *result, mdg_error *error);

/* Adds the options that ask for this case again, but for its name. */
mdg_status mdg_add_case_options(mdg_arena *arena, mdg_argv *words, const mdg_case_request *request, mdg_error *error);

/* Whether one of its files can be read only once. */
bool mdg_names_pipe(const mdg_case_request *request);

/* Adds an option and its value, quoted for the shell, to a command line in the arena. A NULL value adds nothing. */
mdg_status mdg_append_option(mdg_arena *arena, char **line, const char *option, const char *value, mdg_error *error);

/* Adds a word to a command line, which may be NULL, in single quotes if a shell would not take it as it is. */
mdg_status mdg_append_shell_word(mdg_arena *arena, char **line, const char *word, mdg_error *error);

#endif
