/* What the parts of the GROMACS reader share. */
#ifndef MDG_HARNESS_ENGINES_GROMACS_READER_H
#define MDG_HARNESS_ENGINES_GROMACS_READER_H

#include <jansson.h>

#include "core/words.h"
#include "harness/engines/gromacs/gromacs.h"

#define MDG_GMX_LIST(type)   \
  struct {                   \
    __typeof__(type) *at;    \
    int64_t count, capacity; \
  }

#define MDG_GMX_PUSH(gmx, list, ...)                                                        \
  do {                                                                                      \
    MDG_RESERVE(&(gmx)->arena, (list).at, (list).capacity, (list).count + 1, (gmx)->error); \
    (list).at[(list).count++] = __VA_ARGS__;                                                \
  } while (0)

#define MDG_GMX_DEGREE (M_PI / 180)

/* Lennard-Jones parameters as the combination rule has them: c6 and c12, or sigma and epsilon. */
typedef struct {
  double v, w;
} mdg_gmx_lj;

typedef struct {
  const char *name, *bonded_name;
  double mass, charge;
  bool is_site, is_shell; /* by its particle type */
  mdg_gmx_lj lj;
} mdg_gmx_atom_type;

/* The sections that list atoms or types, a function number and parameters. */
typedef enum {
  MDG_GMX_BONDS,
  MDG_GMX_CONSTRAINTS,
  MDG_GMX_PAIRS,
  MDG_GMX_NONBONDED,
  MDG_GMX_ANGLES,
  MDG_GMX_DIHEDRALS,
  MDG_GMX_CMAPS,
  MDG_GMX_PAIRS_NB,
  MDG_GMX_ANGLE_RESTRAINTS,
  MDG_GMX_Z_ANGLE_RESTRAINTS,
  MDG_GMX_DIHEDRAL_RESTRAINTS
} mdg_gmx_family;

/* A row of the table in functions.c. */
typedef struct {
  mdg_gmx_family family;
  int number;
  const char *type;        /* GROMACS's name for it, as `gmx dump` prints it. Rows with one name share their types */
  int count, count_with_b; /* of parameters, without and with those of free energy's state B */
  mdg_bonded_kind kind;    /* MDG_BONDED_KINDS where it has no energy */
  int angles;              /* how many of the first parameters are in degrees */
  bool connects;           /* it counts as a bond for `nrexcl` */
  bool constrainable;      /* the key `constraints` may make a constraint of it */
} mdg_gmx_function;

/* The parameters of one line of a section of types. */
typedef struct {
  double parameter[6];
  const char *name[4]; /* a dihedral's types, in the direction of the line */
  int64_t next;        /* the following term of a dihedral of several, or -1 */
  bool is_repeated;    /* an earlier term of that dihedral is equal */
} mdg_gmx_parameters;

typedef struct {
  const char *name, *residue;
  int32_t type;
  double mass, charge;
  mdg_place place;
} mdg_gmx_atom;

typedef struct {
  int32_t from, to;
} mdg_gmx_link;

typedef MDG_GMX_LIST(mdg_gmx_link) mdg_gmx_links;

typedef struct {
  mdg_virtual_site site;
  mdg_place place;
  bool is_derived, is_mirrored; /* its line has no parameters; a negative function */
} mdg_gmx_site;

typedef struct {
  const char *name;
  mdg_place place;
  int64_t excluded_bonds;
  bool has_pairs_nb;
  mdg_least_version least_version;
  const char *refusal; /* why it cannot be used, which matters only if it is */
  MDG_GMX_LIST(mdg_gmx_atom) atoms;
  MDG_GMX_LIST(mdg_bonded) bonded;
  MDG_GMX_LIST(mdg_constraint) constraints;
  MDG_GMX_LIST(mdg_settle) settles;
  MDG_GMX_LIST(mdg_position_restraint) restraints; /* as yet without their points */
  MDG_GMX_LIST(mdg_gmx_site) sites;
  MDG_GMX_LIST(mdg_site_parent) site_parents;
  MDG_GMX_LIST(int64_t) chemical_bonds; /* those of `bonded` that are `constrainable`, until the sites are finished */
  mdg_gmx_links bonds, exclusions;      /* from both ends */
  bool finished;                        /* `exclusions` is complete and sorted */
} mdg_gmx_molecule;

typedef struct {
  int64_t molecule, count;
} mdg_gmx_block;

typedef enum { MDG_GMX_NO_BONDS, MDG_GMX_H_BONDS, MDG_GMX_ALL_BONDS } mdg_gmx_constrained;

typedef struct {
  mdg_arena arena; /* of everything that does not outlive the reading */
  const mdg_input *input;
  const mdg_log *log;
  mdg_error *error;
  mdg_case *result;
  json_t *names; /* the hash table behind mdg_gmx_find */

  struct mdg_tpr *tpr;                /* NULL unless the case is one */
  MDG_GMX_LIST(mdg_words) mdp;        /* each line's value, with its key as the subject */
  MDG_GMX_LIST(const char *) folders; /* where includes are looked for */
  MDG_GMX_LIST(const char *) macros;  /* their texts */
  int64_t include_count;
  int64_t added_bytes; /* by macros and repeated includes, less what the files' own text allows */
  const struct mdg_gmx_section *section;
  const char *section_name;

  int64_t rule; /* of combination; 0 before [ defaults ] */
  bool generates_pairs;
  double fudge_lj, fudge_qq;
  MDG_GMX_LIST(mdg_gmx_atom_type) types;
  int64_t bonded_name_count;
  MDG_GMX_LIST(mdg_gmx_parameters) parameters;
  int64_t last_proper; /* the newest of `parameters` that is a proper dihedral's */
  MDG_GMX_LIST(double) cmap;
  int64_t cmap_size;
  int scaling; /* of the restraints' points */

  mdg_gmx_constrained constrained;
  MDG_GMX_LIST(mdg_gmx_molecule) molecules;
  MDG_GMX_LIST(mdg_gmx_block) blocks;
  int64_t atom_count;        /* before copies are made */
  const mdg_gmx_atom **atom; /* [atom_count] */
  int64_t *atom_line;        /* [atom_count]: of the file of coordinates */
} mdg_gmx;

static inline void mdg_gmx_need_version(mdg_least_version *least, mdg_least_version needed) {
  if (needed.version > least->version) *least = needed;
}

/* names.c */

mdg_status mdg_gmx_keep(mdg_gmx *gmx, const char *text, const char **copy);
/* The number entered under `count` names in a table, or -1. */
int64_t mdg_gmx_find(const mdg_gmx *gmx, const char *table, const char *const *names, int count);
mdg_status mdg_gmx_enter(mdg_gmx *gmx, const mdg_words *line, const char *table, const char *const *names, int count,
                         int64_t number);
/* The same for one name in either letter case. */
int64_t mdg_gmx_find_folded(const mdg_gmx *gmx, const char *table, const char *name);
mdg_status mdg_gmx_enter_folded(mdg_gmx *gmx, const mdg_words *line, const char *table, const char *name,
                                int64_t number);
/* Where an ending such as ".mdp" starts, if the path has it in either letter case, or it and ".gz"; else NULL. */
const char *mdg_gmx_ending(const char *path, const char *ending);
/* Equality in either letter case. */
bool mdg_gmx_same(const char *a, const char *b);
/* mdg_choice_index in either case and without dashes and underscores. A choice such as "pull*" takes any ending. */
int mdg_gmx_choice_index(const char *choices, const char *word);
/* Refuses a blank that looks like a space and is not one, which no other message would show. */
mdg_status mdg_gmx_check_spaces(const mdg_words *line, const char *text);
__attribute__((format(printf, 3, 4))) void mdg_gmx_note(const mdg_gmx *gmx, const mdg_words *line, const char *format,
                                                        ...);

/* mdp.c. A call that fetches a value leaves it as it was where the key has none. */

mdg_status mdg_gmx_read_mdp(mdg_gmx *gmx);
/* For settings from another source. The overrides come first, and of two lines without a number the first holds. */
mdg_status mdg_gmx_add_overrides(mdg_gmx *gmx);
mdg_status mdg_gmx_add_line(mdg_gmx *gmx, mdg_place place, const char *key, const char *value);
/* The words of a key's value, with its line; the file as a whole where it has none. */
mdg_words mdg_gmx_option(const mdg_gmx *gmx, const char *key);
mdg_status mdg_gmx_choice(const mdg_gmx *gmx, const char *key, const char *choices, int *index);
mdg_status mdg_gmx_integer(const mdg_gmx *gmx, const char *key, int64_t least, int64_t most, int64_t *value);
typedef mdg_status (*mdg_gmx_taker)(mdg_words *words, const char *what, double *value);
mdg_status mdg_gmx_real(const mdg_gmx *gmx, const char *key, mdg_gmx_taker take, double *value);
__attribute__((format(printf, 3, 4))) void mdg_gmx_blame(const mdg_gmx *gmx, const char *key, const char *format, ...);
#define MDG_GMX_BAD(gmx, key, ...) (mdg_gmx_blame((gmx), (key), __VA_ARGS__), MDG_ERROR_INPUT)
/* Lets the case give forces but take no steps, because of a key's value. */
mdg_status mdg_gmx_forbid_steps(mdg_gmx *gmx, const char *key, const char *why);

/* keys.c: refuses the keys that are unknown or switch on what is not supported. */

mdg_status mdg_gmx_screen_keys(const mdg_gmx *gmx);
/* A key that does nothing in an accepted case, and that some version of grompp would warn of. */
bool mdg_gmx_is_needless_key(const char *key);
/* A key that is neither read nor a switch, and belongs to a method that is off or refused. */
bool mdg_gmx_is_idle_key(const char *key);

/* tpr/tpr.c */

/* Takes the place of mdg_gmx_read_mdp, and points `input` at the .tpr for each file that it does not name. */
mdg_status mdg_gmx_read_tpr(mdg_gmx *gmx, mdg_input *input);
/* A file of the case, or `text` in its place unless that is NULL. */
mdg_status mdg_gmx_open(mdg_gmx *gmx, const char *path, const char *text, mdg_text *file);

/* preprocess.c */

/* Hands each line of the topology to mdg_gmx_topology_line, without comments and with its macros expanded. */
mdg_status mdg_gmx_preprocess(mdg_gmx *gmx);
bool mdg_gmx_is_defined(const mdg_gmx *gmx, const char *macro);

/* includes.c */

mdg_status mdg_gmx_list_folders(mdg_gmx *gmx);
/* Finds a file beside that of `beside` or among the folders. `path` is NULL where there is none. */
mdg_status mdg_gmx_search(mdg_gmx *gmx, mdg_place beside, const char *name, const char **path);
/* Says whether the file has been visited before, under any name. */
mdg_status mdg_gmx_visit(mdg_gmx *gmx, const char *path, bool *again);
/* Text that is read for the first time earns an allowance, which macros and repeated includes spend. */
void mdg_gmx_earn(mdg_gmx *gmx, size_t bytes);
mdg_status mdg_gmx_spend(mdg_gmx *gmx, mdg_place place, size_t bytes);

/* sections.c */

mdg_status mdg_gmx_topology_line(mdg_gmx *gmx, mdg_words *line, char *text);

/* functions.c */

int mdg_gmx_family_size(mdg_gmx_family family);
/* The name of the section of a molecule that has the family's terms. */
const char *mdg_gmx_family_section(mdg_gmx_family family);
/* NULL for one that is not supported. */
const mdg_gmx_function *mdg_gmx_function_of(mdg_gmx_family family, int64_t number);
/* The function that a kind of term is written as. */
const mdg_gmx_function *mdg_gmx_function_for(mdg_bonded_kind kind);
/* How many of the remaining words grompp would scan as numbers. It ignores the text after them. */
int64_t mdg_gmx_numbers_left(const mdg_words *line);
/* Takes the rest of the line. */
mdg_status mdg_gmx_take_parameters(mdg_words *line, const mdg_gmx_function *function, double parameter[6]);
/* Why a kind of term has no continuous energy with these parameters, or NULL. */
const char *mdg_gmx_parameter_fault(mdg_bonded_kind kind, const double parameter[6]);

/* cmap.c */

mdg_status mdg_gmx_read_map(mdg_gmx *gmx, mdg_words *line);
/* The map that the rest of a term's line names by number, or else the first that fits its atoms; -1 if there is none.
 */
mdg_status mdg_gmx_choose_map(const mdg_gmx *gmx, mdg_words *line, const mdg_gmx_atom *const atom[5], int64_t *map);
/* Gives the topology the maps that its terms use. */
mdg_status mdg_gmx_export_maps(mdg_gmx *gmx, mdg_topology *topology);

/* restraints.c */

mdg_status mdg_gmx_read_position_restraint(mdg_gmx *gmx, mdg_words *line);
/* Sets the shape and the weights of a flat-bottomed restraint from GROMACS's geometry and signed radius. */
mdg_position_restraint mdg_gmx_flat_bottom(int geometry, double radius, double k);
/* The geometry that a flat-bottomed restraint is written with. */
int mdg_gmx_geometry_of(const mdg_position_restraint *restraint);
/* Gives the system, of one copy, its position restraints and their points. */
mdg_status mdg_gmx_place_restraints(mdg_gmx *gmx, mdg_system *system);
/* Once the copies are made, makes the points follow the whole box as `refcoord-scaling` says. */
void mdg_gmx_rescale_restraints(const mdg_gmx *gmx, const mdg_system *system);

/* force_field.c */

mdg_status mdg_gmx_read_defaults(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_read_atom_type(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_read_parameters(mdg_gmx *gmx, mdg_words *line, mdg_gmx_family family);
/* The first of the `parameters` for these atom types, or -1. */
int64_t mdg_gmx_find_parameters(const mdg_gmx *gmx, const mdg_gmx_function *function, const int32_t *type);
mdg_gmx_lj mdg_gmx_mix(const mdg_gmx *gmx, int32_t first, int32_t second);
mdg_lj mdg_gmx_coefficients(const mdg_gmx *gmx, mdg_gmx_lj lj);

/* leap.c */

/* Puts the atoms of an improper, which have these types, in LEaP's order, if the force field asks for that. */
mdg_status mdg_gmx_order_as_leap(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function,
                                 const int32_t *type, int32_t *atom);

/* molecule.c: the readers of all sections but [ moleculetype ] add to the newest molecule. */

mdg_status mdg_gmx_take_molecule(const mdg_gmx *gmx, mdg_words *line, int64_t *molecule);
mdg_status mdg_gmx_take_atom(const mdg_gmx *gmx, mdg_words *line, int32_t *atom);
mdg_status mdg_gmx_read_molecule(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_read_atom(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_read_term(mdg_gmx *gmx, mdg_words *line, mdg_gmx_family family);
mdg_status mdg_gmx_read_settle(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_read_exclusions(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_refuse_molecule(mdg_gmx *gmx, mdg_words *line);

/* sites.c and masses.c */

mdg_status mdg_gmx_read_site(mdg_gmx *gmx, mdg_words *line);
/* Checks a molecule's masses and sites, derives the parameters left out, and removes the terms that sites fix. */
mdg_status mdg_gmx_finish_sites(mdg_gmx *gmx, mdg_gmx_molecule *molecule);
/* Gives a system with positions and a box its sites, placed and at rest. */
mdg_status mdg_gmx_make_sites(mdg_gmx *gmx, const mdg_system *system);
mdg_status mdg_gmx_repartition_masses(mdg_gmx *gmx);

/* topology.c */

mdg_status mdg_gmx_read_block(mdg_gmx *gmx, mdg_words *line);
mdg_status mdg_gmx_read_topology(mdg_gmx *gmx);
/* Makes the atoms and the topology of the system. Its types are still the force field's. */
mdg_status mdg_gmx_make_atoms(mdg_gmx *gmx, mdg_system *system);

/* coordinates.c */

/* Makes the system's atoms, once the file agrees on their number, and places them. */
mdg_status mdg_gmx_read_coordinates(mdg_gmx *gmx, mdg_system *system);
/* ".gro", ".pdb" or ".g96": the format that a file is read in. */
const char *mdg_gmx_coordinates_ending(const char *path);
/* Where the coordinates of an atom of the first copy were read. */
mdg_place mdg_gmx_place_of(const mdg_gmx *gmx, int64_t atom);

/* links.c */

/* Refuses a term whose neighbouring atoms are half the box's least width apart or more, and a broken FENE bond. */
mdg_status mdg_gmx_check_links(const mdg_gmx *gmx, const mdg_system *system);

/* groups.c */

/* Numbers each atom by the group of `names` that it is in, or -1. */
mdg_status mdg_gmx_assign_groups(mdg_gmx *gmx, const mdg_words *names, int32_t *group);

/* nonbonded.c, dispersion.c, dynamics.c */

mdg_status mdg_gmx_make_type_table(mdg_gmx *gmx, mdg_system *system);
/* The c6 and c12 that a rule gives an unlike pair. */
mdg_lj mdg_gmx_combine(mdg_mixing rule, mdg_lj first, mdg_lj second);
/* The points that grompp gives an edge of the box; 0 if they are more than a mesh may have. */
int32_t mdg_gmx_mesh_size(double length, double spacing, int32_t order);
mdg_status mdg_gmx_read_nonbonded(mdg_gmx *gmx, mdg_system *system);
mdg_status mdg_gmx_correct_dispersion(mdg_gmx *gmx, mdg_system *system);
mdg_status mdg_gmx_read_dynamics(mdg_gmx *gmx, mdg_system *system);
mdg_status mdg_gmx_start_motion(mdg_gmx *gmx, mdg_system *system);

#endif
