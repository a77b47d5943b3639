/* A .tpr file as `gmx dump` prints it. The dump is turned into the lines of an .mdp, a topology and an index file,
 * which the readers of those then take, and which grompp can be given. */
#ifndef MDG_HARNESS_ENGINES_GROMACS_TPR_DUMP_H
#define MDG_HARNESS_ENGINES_GROMACS_TPR_DUMP_H

#include "harness/engines/gromacs/coordinates.h"

enum { MDG_TPR_MOST_NUMBERS = 12, MDG_TPR_MOST_ATOMS = 5, MDG_TPR_MOST_GROUPS = 256 };

typedef MDG_GMX_LIST(mdg_vec3) mdg_tpr_vectors;

/* One set of parameters. */
typedef struct {
  const char *name; /* of its function, such as "BONDS" */
  double number[MDG_TPR_MOST_NUMBERS];
  int count;
} mdg_tpr_function;

typedef struct {
  int32_t function;
  int atom_count;
  int32_t atom[MDG_TPR_MOST_ATOMS];
} mdg_tpr_term;

typedef struct {
  const char *name;
  int32_t type, residue;
  char particle; /* as in [ atomtypes ] */
  double mass, charge;
} mdg_tpr_atom;

typedef struct {
  const char *name;
  MDG_GMX_LIST(mdg_tpr_atom) atoms;
  int64_t named_atoms;
  MDG_GMX_LIST(const char *) residues;
  mdg_gmx_links exclusions; /* from the lower end */
  MDG_GMX_LIST(mdg_tpr_term) terms;
} mdg_tpr_molecule;

typedef struct {
  int64_t molecule, count;
  mdg_tpr_vectors references; /* of position restraints, in the form that `refcoord-scaling` gives them */
} mdg_tpr_block;

typedef enum { MDG_TPR_THERMOSTAT, MDG_TPR_MOMENTUM, MDG_TPR_GROUPINGS } mdg_tpr_grouping;

typedef struct {
  mdg_words names;
  int column;                    /* among the groupings that are printed */
  MDG_GMX_LIST(uint8_t) of_atom; /* empty where all are in the first */
} mdg_tpr_groups;

typedef struct mdg_tpr {
  mdg_gmx *gmx;
  const char *path;
  bool is_single; /* its numbers are floats */

  MDG_GMX_LIST(mdg_setting) settings; /* as printed; a module's key has the module's name before it */
  mdg_tpr_vectors pressure, compressibility, deformation, centres;

  MDG_GMX_LIST(mdg_tpr_block) blocks;
  bool has_intermolecular;
  int64_t type_count;
  MDG_GMX_LIST(mdg_tpr_function) functions; /* the first type_count^2 are those of the pairs of types */
  double power, fudge_qq;
  MDG_GMX_LIST(double) maps;
  int64_t map_count;
  MDG_GMX_LIST(mdg_tpr_molecule) molecules;
  mdg_tpr_groups groups[MDG_TPR_GROUPINGS];

  mdg_tpr_vectors box, positions, velocities;
} mdg_tpr;

#define MDG_TPR_BAD(tpr, ...) MDG_BAD_AT((tpr)->gmx->error, ((mdg_place){(tpr)->path, 0}), __VA_ARGS__)

/* program.c */

/* Runs `gmx dump` on the file, and says whether its numbers are floats. The text is in the reader's arena. */
mdg_status mdg_tpr_run_dump(mdg_gmx *gmx, const char *path, mdg_bytes *text, bool *is_single);

/* parse.c */

/* Fills a `tpr` that has its first three members. Every index that it then holds is in range. */
mdg_status mdg_tpr_parse(mdg_tpr *tpr, const char *text);

/* settings.c */

/* The value of a key as it was printed; "" if there is none. */
const char *mdg_tpr_setting(const mdg_tpr *tpr, const char *key);
/* Gives the reader the lines of an .mdp. */
mdg_status mdg_tpr_give_settings(const mdg_tpr *tpr);

/* These two are mdg_file_writers, whose context is the mdg_tpr. */
mdg_status mdg_tpr_write_index(FILE *stream, const void *context, mdg_error *error);    /* settings.c */
mdg_status mdg_tpr_write_topology(FILE *stream, const void *context, mdg_error *error); /* topology.c */

/* digits.c */

/* The number with the fewest significant digits between the two; else their mean. */
double mdg_tpr_simplest(double low, double high);
/* The most that printing with six digits has moved a number. */
double mdg_tpr_rounding(double printed);
/* A float that was printed with nine digits, as the short decimal that it was most likely made from. */
double mdg_tpr_restore(double printed);

#endif
