/* An MD engine: how its input is read and written, how its program is run, and the form of its stored answers. */
#ifndef MDG_HARNESS_ENGINES_ENGINE_H
#define MDG_HARNESS_ENGINES_ENGINE_H

#include "core/product.h"
#include "core/text.h"
#include "harness/engines/own_run.h"

/* Every file of a system that has been written is named by this and an extension. */
#define MDG_INPUT_STEM "shrunk"

typedef struct {
  const char *conf, *top; /* NULL: beside the .mdp with its stem, else conf.gro and topol.top */
  const char *index;      /* NULL: the default groups */
  const char *restraints; /* their points; NULL: STEM-restraints.gro, else the coordinates */
} mdg_gromacs_files;

/* With --backend lammps, LAMMPS's own library reads a script. */
typedef struct {
  bool is_wanted;
  const char *path; /* NULL for the loader's choice */
  double timeout;   /* s, for any one call; 0 for the default */
} mdg_library_choice;

/* Copies of a box of whole molecules, with vacuum above them. */
typedef struct {
  int64_t copies[3];
  double height; /* of the cell; 0 for no slab */
} mdg_slab;

typedef struct {
  const char *path;
  const mdg_setting *settings; /* variables of a script, or lines of an .mdp; of two with one key, the first holds */
  int32_t setting_count;
  mdg_gromacs_files files;
  mdg_slab slab;   /* of a GROMACS case: what is copied in place of the box that was read */
  int64_t copies;  /* along each edge; 0 to go by `atoms` */
  int64_t atoms;   /* about how many the copies should hold; 0 for one copy */
  const char *gmx; /* the GROMACS program; NULL for a usual name */
  mdg_library_choice library;
} mdg_input;

/* Fills the empty case `result`, but for `name`, `arguments` and `known_path`, and what `input` leaves open of `files`
 * and `copies`. The log may be NULL. The caller frees the case even on failure. */
typedef mdg_status mdg_input_reader(mdg_input *input, const mdg_log *log, mdg_case *result, mdg_error *error);
/* Writes an input from the system alone, without thermostat or barostat, whose run leaves the forces of its state. */
typedef mdg_status mdg_system_writer(const mdg_system *system, const char *folder, mdg_error *error);
/* Runs the input that was written so. */
typedef mdg_status mdg_forces_run(mdg_runner *runner, mdg_error *error);
/* Hands the case's own files to the engine, and lists the ways to run it. */
typedef mdg_status mdg_timing_preparation(mdg_peer *peer, mdg_error *error);
/* Takes `warm_up` steps from the start, then times `steps` more. */
typedef mdg_status mdg_timed_run(mdg_peer *peer, const mdg_peer_setup *setup, int64_t warm_up, int64_t steps,
                                 mdg_peer_result *result, mdg_error *error);

typedef struct mdg_engine {
  const char *name, *title; /* as in a record, and as it calls itself */

  bool (*claims)(const char *path); /* NULL: its input may have any name */
  const char *companions, *advice;  /* a pattern for its other files, and what to tell one who names them as a case */
  bool takes_variables;             /* its settings come from --var, not from --mdp */
  mdg_input_reader *read;

  const char *input_file, *forces_file;                                       /* of a written system */
  mdg_status (*list_companion_files)(mdg_product *product, mdg_error *error); /* all others that it may have */
  mdg_system_writer *write_system;

  const char *option;          /* that names the program */
  const char *const *programs; /* its usual names; ends with NULL */
  const char *double_program;  /* the usual name of a build in double precision */
  const char *about_option;    /* makes it describe its build */
  const char *version_label;   /* comes before the version there */
  const char *usual_precision;
  double least_roundoff; /* of its own arithmetic, where that is coarser than a double's */
  bool numbers_types;    /* its output gives an atom's type by the number that the system has, from 1 */
  mdg_forces_run *run_forces;
  mdg_own_runner *run_own;
  mdg_timing_preparation *prepare_timing;
  mdg_timed_run *run_timed;

  const struct mdg_answers_format *answers;
} mdg_engine;

enum { MDG_ENGINE_COUNT = 2 };
extern const mdg_engine mdg_gromacs, mdg_lammps, *const mdg_engines[MDG_ENGINE_COUNT];

/* The engine whose input a file is, by its name. */
const mdg_engine *mdg_engine_of(const char *path);

/* The programs that the user has named, each under its engine's name. A value may be NULL. */
typedef struct {
  mdg_setting of[MDG_ENGINE_COUNT];
} mdg_programs;

/* NULL if none was named. */
const char *mdg_named_program(const mdg_engine *engine, const mdg_programs *programs);

/* The value of `key` among `settings`, or NULL. A NULL key has none. */
const char *mdg_setting_value(const mdg_setting *settings, int32_t count, const char *key);

/* Fills a product that has only its arena and folder with the files of a written system and its forces. */
mdg_status mdg_list_written_files(const mdg_engine *engine, mdg_product *product, mdg_error *error);

/* For the readers and writers. */

/* mdg_text_open, which also adds the path to the case's `files`. Every file of a case is opened with it. */
mdg_status mdg_case_open_text(mdg_case *result, const char *path, mdg_text *text, mdg_error *error);

/* For a file that is no text. */
mdg_status mdg_case_add_file(mdg_case *result, const char *path, mdg_error *error);

mdg_status mdg_write_in(const char *folder, const char *name, mdg_file_writer writer, const void *context,
                        mdg_error *error);

/* fprintf for a writer, whose stream remembers a failure. */
#define MDG_PUT(stream, ...) ((void)fprintf((stream), __VA_ARGS__))

#endif
