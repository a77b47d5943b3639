/* What LAMMPS knows while it reads a script, and the parts of the reader that act on it.
 *
 * Several random commands seed their generator with the bytes of an atom's position. So positions must equal
 * LAMMPS's to the last bit, and arithmetic on them is done in the order that gives its rounding. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_READER_H
#define MDG_HARNESS_ENGINES_LAMMPS_READER_H

#include <gsl/gsl_rng.h>

#include "core/words.h"
#include "harness/engines/engine.h"

enum {
  MDG_LMP_MAX_TYPES = 1024,
  MDG_LMP_MAX_ELEMENTS = 64,
  MDG_LMP_MAX_GROUPS = 32,
  MDG_LMP_MAX_PARTS = 15,     /* of a hybrid */
  MDG_LMP_MAX_NAMES = 100000, /* each of variables, regions, fixes, scripts and the labels of one */
  MDG_LMP_MAX_DEPTH = 16,     /* of include and if */
  MDG_LMP_MAX_IMAGE = 1000000 /* box lengths between an atom and the box */
};

/* Force evaluations times atoms, over all `minimize` commands: some minutes. The fuzz build lowers it. */
#ifndef MDG_LMP_MAX_RELAXATION
#define MDG_LMP_MAX_RELAXATION 100000000
#endif

/* What a type label may stand for. */
typedef enum { MDG_LMP_ATOM_TYPE, MDG_LMP_BOND_TYPE, MDG_LMP_TYPE_KINDS } mdg_lmp_type_kind;
#define MDG_LMP_TYPE_KIND_NAMES "atom|bond"

/* A parallelepiped in LAMMPS's terms. */
typedef struct {
  mdg_vec3 lo, hi;
  mdg_vec3 tilt;       /* xy, xz, yz */
  mdg_mat3 h, inverse; /* the edges are the columns of h */
} mdg_lmp_cell;

typedef struct {
  mdg_vec3 lo, hi;
} mdg_lmp_bounds;

typedef struct {
  bool defined, triclinic;
  mdg_lmp_cell cell;
  char boundary[3][2];  /* 'p', 'f', 's' or 'm' for each face */
  mdg_vec3 margin;      /* between the atoms and a shrink-wrapped face */
  mdg_lmp_bounds least; /* where the 'm' faces stop shrinking */
} mdg_lmp_box;

typedef struct {
  double scale;
  mdg_vec3 spacing, origin;
  mdg_mat3 primitive, rotation; /* rows a1, a2, a3; rows of unit orient vectors */
  mdg_vec3 *basis;
  int64_t basis_count, basis_capacity;
} mdg_lmp_lattice;

typedef enum {
  MDG_LMP_BLOCK,
  MDG_LMP_PRISM,
  MDG_LMP_SPHERE,
  MDG_LMP_ELLIPSOID,
  MDG_LMP_CYLINDER,
  MDG_LMP_CONE,
  MDG_LMP_PLANE,
  MDG_LMP_UNION,
  MDG_LMP_INTERSECT
} mdg_lmp_shape;

typedef struct mdg_lmp_region {
  mdg_lmp_shape shape;
  bool outside, bounded;
  mdg_lmp_cell cell; /* of any but a prism, the block around it, if it is bounded */
  mdg_vec3 centre;   /* or a point on the axis or plane */
  mdg_vec3 normal, semi_axes;
  bool planar; /* an ellipsoid in two dimensions ignores z */
  int axis;
  double radius[2]; /* at the lower and upper end of the axis */
  struct mdg_lmp_region **part;
  int64_t part_count, all_parts; /* the second counts the parts of parts too */
  bool is_part, deleted;
} mdg_lmp_region;

/* What atom style ellipsoid adds to an atom. */
typedef struct {
  double mass;
  mdg_vec3 semi_axes; /* zero for a point */
  mdg_quaternion orientation;
  mdg_vec3 angular_momentum;
  int64_t flag_line; /* of its row in Atoms, while it waits for one in Ellipsoids; else 0 */
} mdg_lmp_body;

typedef struct {
  int64_t id;
  int64_t body; /* its place in the reader's `bodies`, from 1; 0 for none */
  mdg_vec3 position, velocity;
  int32_t image[3];
  int32_t type;    /* from 0 */
  uint32_t groups; /* a bit for each; bit 0 is "all" */
} mdg_lmp_atom;

typedef struct {
  int64_t id, index;
} mdg_lmp_rank;

/* In LAMMPS's storage order, which decides the ids after delete_atoms and the velocities of `loop local`. */
typedef struct {
  mdg_lmp_atom *at;
  int64_t count, capacity, largest_id;
  mdg_lmp_rank *by_id; /* made by mdg_lmp_rank_atoms */
  int64_t rank_capacity;
  bool ranked;
} mdg_lmp_atoms;

typedef struct {
  char name[16];
  /* Of the Atoms section: i id, m molecule, t type, q charge, e ellipsoid flag, d density, x three coordinates. */
  char columns[8];
  bool molecular, ellipsoid;
} mdg_lmp_atom_style;

/* Bonds have no energy here. They only choose the pairs that special_bonds scales. */
typedef struct {
  int64_t (*ids)[2];
  int64_t count, capacity, type_count;
  double special_factor[3];
  bool has_style, ignores_coefficients;
  mdg_place place; /* of the Bonds section */
} mdg_lmp_bonds;

/* Things by name, in a chained hash table. Each value is one block in the reader's arena. */
typedef struct {
  struct {
    char *name;
    void *value;
    int32_t next; /* entry in the same chain, from 1; 0 for none */
  } * entry;
  int32_t *chain; /* [capacity]: the first entry of each, likewise */
  int64_t count, capacity;
} mdg_lmp_names;

/* The command that comes next. */
typedef struct {
  struct mdg_lmp_script *script;
  int64_t next;
} mdg_lmp_cursor;

/* A pair style that is in use, alone or under `hybrid`. */
typedef struct {
  const struct mdg_lmp_style *style;
  uint16_t bit; /* that stands for it in `assigned` */
  void *state;
  /* From pair_modify. */
  enum { MDG_LMP_GEOMETRIC, MDG_LMP_ARITHMETIC, MDG_LMP_SIXTH_POWER } mixing;
  bool shifted, tail, has_special;
  double special_factor[3];
} mdg_lmp_part;

/* The first and last types, counted from 1, of the two ranges that one pair_coeff line names. */
typedef struct {
  const int64_t *first, *second;
} mdg_lmp_type_block;

typedef struct {
  mdg_arena arena;                   /* cleared when another style is named */
  const struct mdg_lmp_style *style; /* NULL before pair_style */
  char spelling[32];                 /* its name, with any suffix */
  mdg_place place;
  mdg_lmp_part parts[MDG_LMP_MAX_PARTS]; /* one, unless the style is a hybrid */
  int part_count;
  uint16_t *assigned; /* [i][j] for i <= j: the parts that pair_coeff has given to the pair */
  bool tail;          /* the last that pair_modify said of any part; without it, none has a tail */
} mdg_lmp_pair;

typedef struct {
  double largest_move;
  bool is_other, damped; /* min_style is not cg; it is one that takes steps with the velocities */
  int64_t count, work;   /* of the `minimize` commands so far; their force evaluations times atoms */
} mdg_lmp_minimizer;

/* The distinct names of commands that get one note between them. */
typedef struct {
  mdg_place first;
  char names[400];
} mdg_lmp_skipped;

typedef struct {
  mdg_arena arena; /* freed when the script has been read */
  const mdg_log *log;
  mdg_error *error;
  mdg_case *result;
  const char *script;

  mdg_lmp_cursor cursor;
  bool skip_jump;   /* `next` has used up a variable */
  bool at_label;    /* the last command was a jump to a label */
  int64_t branches; /* how many `if` and `next` commands have been obeyed */
  int depth;
  int64_t nested_count;
  int64_t script_bytes, obeyed_bytes;
  int formula_depth;
  int64_t formula_terms;
  uint32_t formula_groups; /* those that the formula has counted */
  int64_t formula_count[MDG_LMP_MAX_GROUPS];
  bool has_run, finished;
  mdg_place first_run; /* or the script's last line, where it has no run */
  int64_t step;
  mdg_lmp_skipped tuning, late;
  bool only_output;                   /* set by a command that turns out to have no part in the case */
  int64_t kept_length, kept_capacity; /* of the result's `source.commands` */
  mdg_lmp_names variables, regions, fixes, scripts;
  mdg_lmp_names temperatures; /* the group of each compute that is a plain `temp` */
  mdg_lmp_names written;      /* files that LAMMPS would have written by now */

  mdg_units units;
  double time_step, skin;
  int dimension;
  mdg_lmp_box box;
  mdg_lmp_lattice lattice;
  mdg_lmp_atom_style atom_style;
  int32_t type_count;
  double *type_mass;                        /* 0 until it is set */
  mdg_lmp_names labels[MDG_LMP_TYPE_KINDS]; /* the type of each, from 1 */
  mdg_lmp_atoms atoms;
  mdg_lmp_body *bodies;
  int64_t body_count, body_capacity;
  mdg_lmp_bonds bonds;
  char *group_name[MDG_LMP_MAX_GROUPS];
  mdg_lmp_pair pair;
  mdg_lmp_minimizer minimizer;
  mdg_place odd_run_style; /* line 0 for verlet */

  gsl_rng random;
  bool has_spare_gaussian;
  double spare_gaussian;
} mdg_lmp;

/* A command takes the words after its name. Any that it leaves are refused. */
typedef mdg_status mdg_lmp_command(mdg_lmp *lmp, mdg_words *words);

typedef enum { MDG_LMP_ANY_TIME, MDG_LMP_BEFORE_BOX, MDG_LMP_AFTER_BOX, MDG_LMP_EVEN_AFTER_RUN } mdg_lmp_time;

typedef struct {
  const char *names;
  mdg_lmp_command *act; /* NULL for a command that is ignored unread */
  mdg_lmp_time time;
} mdg_lmp_command_row;

/* Whether a variable may now name results, such as `pe`, that only LAMMPS has. */
static inline bool mdg_lmp_has_results(const mdg_lmp *lmp) { return lmp->has_run || lmp->minimizer.count > 0; }

/* lammps.c */
/* Fills an empty case with the atoms and the potential as they now stand, but no fixes. Errors name `place`. */
mdg_status mdg_lmp_export_forces(mdg_lmp *lmp, mdg_place place, mdg_case *now);

/* script.c */
/* Adds a command, which is cut at its blanks, to those that LAMMPS itself can be given. */
mdg_status mdg_lmp_keep_line(mdg_lmp *lmp, const char *line);
mdg_status mdg_lmp_execute(mdg_lmp *lmp, mdg_place place, const char *line);
void mdg_lmp_cut_comment(char *line);
/* Cuts `line` up in place. Quotes group words only where they open one, and are dropped. */
mdg_status mdg_lmp_split_command(mdg_arena *arena, mdg_words *words, char *line);
/* Fails if one of the words that are left, each a whole command, is `shell` or `python`. */
mdg_status mdg_lmp_refuse_programs(const mdg_words *commands);
void mdg_lmp_skip(mdg_lmp_skipped *skipped, mdg_place place, const char *name);

/* flow.c */
/* Obeys the main script. */
mdg_status mdg_lmp_read_script(mdg_lmp *lmp);
/* Counts text that is about to be worked through. Fails once the scripts have expanded too far. */
mdg_status mdg_lmp_spend(mdg_lmp *lmp, const mdg_words *words, size_t bytes);
mdg_lmp_command mdg_lmp_include, mdg_lmp_jump, mdg_lmp_label, mdg_lmp_if;

/* paths.c */
/* Leaves the absolute path in place of the word, for a LAMMPS that runs in another folder. */
mdg_status mdg_lmp_take_file(mdg_lmp *lmp, mdg_words *words, bool potential, const char **path);
/* Remembers the file that a command of output would write, so that no other file is read in its place. */
mdg_status mdg_lmp_note_output(mdg_lmp *lmp, mdg_place place, const char *line);

/* commands.c */
const mdg_lmp_command_row *mdg_lmp_find_command(const char *name);
void mdg_lmp_set_defaults(mdg_lmp *lmp);

/* names.c */
void *mdg_lmp_find(const mdg_lmp_names *names, const char *name);
/* Stores a copy of `value`, in place of any other of that name. */
mdg_status mdg_lmp_define(mdg_lmp *lmp, const mdg_words *words, mdg_lmp_names *names, const char *name,
                          const void *value, size_t size);
bool mdg_lmp_forget(mdg_lmp *lmp, mdg_lmp_names *names, const char *name);

/* arguments.c */
mdg_status mdg_lmp_take_switch(mdg_words *words, const char *what, bool *value);
mdg_status mdg_lmp_take_fraction(mdg_words *words, double *fraction);
/* N, *, N*, *N or M*N, as the first and last of 1 to `most`. */
mdg_status mdg_lmp_take_range(mdg_words *words, const char *what, int64_t most, int64_t range[2]);
/* The unit of length that the word after `units` names. */
mdg_status mdg_lmp_take_scale(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 *scale);
/* A style without the suffix of its accelerated variant, which computes the same thing. */
mdg_status mdg_lmp_take_style(mdg_words *words, const char **style);

static inline mdg_vec3 mdg_lmp_times(mdg_vec3 a, mdg_vec3 b) { return mdg_vec(a.x * b.x, a.y * b.y, a.z * b.z); }

/* labels.c. Types are counted from 1, except by mdg_lmp_take_type. */
/* A label, a number or a range of numbers, as the first and last type. */
mdg_status mdg_lmp_take_types(const mdg_lmp *lmp, mdg_words *words, mdg_lmp_type_kind kind, int64_t range[2]);
/* One atom type, by label or number. */
mdg_status mdg_lmp_take_type(const mdg_lmp *lmp, mdg_words *words, int32_t *type);
/* Whether the word has the form of a label. */
bool mdg_lmp_is_label(const char *word);
bool mdg_lmp_label_is_next(const mdg_lmp *lmp, const mdg_words *words, mdg_lmp_type_kind kind);
/* 0 if there is no such label. */
int64_t mdg_lmp_find_label(const mdg_lmp *lmp, mdg_lmp_type_kind kind, const char *label);
mdg_status mdg_lmp_take_label(const mdg_lmp *lmp, mdg_words *words, mdg_lmp_type_kind kind, int64_t *type);
mdg_status mdg_lmp_take_new_label(mdg_words *words, const char **label);
/* The type of a data file's label: the one that has it already, else the next. */
mdg_status mdg_lmp_merge_label(mdg_lmp *lmp, const mdg_words *words, mdg_lmp_type_kind kind, const char *label,
                               int64_t *type);
mdg_lmp_command mdg_lmp_labelmap;

/* variables.c and formula.c */
#define MDG_LMP_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" MDG_DIGITS
mdg_status mdg_lmp_preset_variable(mdg_lmp *lmp, const mdg_setting *setting);
/* Marks a variable whose definition cannot be worked out, so that only its use is an error. */
mdg_status mdg_lmp_spoil_variable(mdg_lmp *lmp, const mdg_words *words, const char *name);
bool mdg_lmp_variable_is_used(const mdg_lmp *lmp, const char *name);
mdg_status mdg_lmp_variable_number(mdg_lmp *lmp, const mdg_words *words, const char *name, double *value);
/* A number, or v_NAME. */
mdg_status mdg_lmp_take_value(mdg_lmp *lmp, mdg_words *words, const char *what, double *value);
/* The length of the quoted string that `text` starts with, quotes included; else 1. Unclosed, it takes the rest. */
size_t mdg_lmp_quoted_length(const char *text);
/* Replaces $x, ${name} and $(formula) outside quotes. */
mdg_status mdg_lmp_substitute(mdg_lmp *lmp, const mdg_words *words, const char *text, mdg_arena *arena, char **result);
mdg_status mdg_lmp_evaluate(mdg_lmp *lmp, const mdg_words *words, const char *formula, double *value);
mdg_lmp_command mdg_lmp_variable, mdg_lmp_next;

/* box.c */
void mdg_lmp_cell_update(mdg_lmp_cell *cell);
mdg_lmp_bounds mdg_lmp_cell_bounds(const mdg_lmp_cell *cell);
static inline mdg_vec3 mdg_lmp_to_fraction(const mdg_lmp_cell *cell, mdg_vec3 position) {
  return mdg_apply(&cell->inverse, mdg_sub(position, cell->lo));
}
static inline bool mdg_lmp_periodic(const mdg_lmp_box *box, int axis) { return box->boundary[axis][0] == 'p'; }
/* LAMMPS tests a triclinic box in fractional coordinates, and another in plain ones: the box's frame. */
static inline mdg_vec3 mdg_lmp_to_frame(const mdg_lmp_box *box, mdg_vec3 position) {
  return box->triclinic ? mdg_lmp_to_fraction(&box->cell, position) : position;
}
mdg_lmp_bounds mdg_lmp_frame_bounds(const mdg_lmp_box *box);
mdg_vec3 mdg_lmp_unwrapped(const mdg_lmp_box *box, const mdg_lmp_atom *atom);
/* Checks the cell after a change to it, and moves shrink-wrapped faces out by their margin. */
mdg_status mdg_lmp_box_changed(mdg_lmp_box *box, const mdg_words *words);
/* Makes the box, whose cell is filled in, exist. */
mdg_status mdg_lmp_open_box(mdg_lmp *lmp, const mdg_words *words, int64_t type_count);
/* Brings an atom into the box along periodic axes. Fails for one beyond a fixed face. */
mdg_status mdg_lmp_wrap(const mdg_lmp_box *box, const mdg_words *words, mdg_lmp_atom *atom);
/* Wraps every atom and fits shrink-wrapped faces, as LAMMPS does before it runs. */
mdg_status mdg_lmp_settle(mdg_lmp *lmp, const mdg_words *words);
/* The same after atoms have been moved. The result differs in rounding. */
mdg_status mdg_lmp_settle_moved(mdg_lmp *lmp, const mdg_words *words);
bool mdg_lmp_shrinks(const mdg_lmp_box *box);
mdg_lmp_command mdg_lmp_boundary, mdg_lmp_create_box, mdg_lmp_change_box;

/* lattice.c and region.c */
mdg_vec3 mdg_lmp_lattice_point(const mdg_lmp_lattice *lattice, mdg_vec3 in_cells);
/* Bounds, in lattice cells, of a block of space. */
mdg_lmp_bounds mdg_lmp_lattice_cover(const mdg_lmp_lattice *lattice, mdg_lmp_bounds block);
mdg_status mdg_lmp_take_region(const mdg_lmp *lmp, mdg_words *words, const mdg_lmp_region **region);
bool mdg_lmp_in_region(const mdg_lmp_region *region, mdg_vec3 position);
mdg_lmp_command mdg_lmp_lattice_command, mdg_lmp_region_command;

/* atoms.c, create_atoms.c, delete_atoms.c and reset_atoms.c */
/* False if there is no such style. `hybrid` has only the columns that come before those of its parts. */
bool mdg_lmp_find_atom_style(const char *name, mdg_lmp_atom_style *style);
mdg_status mdg_lmp_reserve_atoms(mdg_lmp *lmp, const mdg_words *words, double total);
/* In atom style ellipsoid, an atom without a body becomes a point of mass 1. */
mdg_status mdg_lmp_add_atom(mdg_lmp *lmp, const mdg_words *words, const mdg_lmp_atom *atom);
mdg_status mdg_lmp_rank_atoms(mdg_lmp *lmp);
/* The first rank whose id is at least `id`; the number of atoms if there is none. */
int64_t mdg_lmp_first_rank(const mdg_lmp_atoms *atoms, int64_t id);
/* The mass of a range of types, counted from 1. */
mdg_status mdg_lmp_take_mass(mdg_lmp *lmp, mdg_words *words, const int64_t types[2]);
mdg_status mdg_lmp_require_masses(const mdg_lmp *lmp, const mdg_words *words);
static inline mdg_lmp_body *mdg_lmp_body_of(const mdg_lmp *lmp, const mdg_lmp_atom *atom) {
  return &lmp->bodies[atom->body - 1];
}
static inline double mdg_lmp_mass_of(const mdg_lmp *lmp, const mdg_lmp_atom *atom) {
  return atom->body ? mdg_lmp_body_of(lmp, atom)->mass : lmp->type_mass[atom->type];
}
mdg_lmp_command mdg_lmp_atom_style_command, mdg_lmp_mass, mdg_lmp_replicate;
mdg_lmp_command mdg_lmp_create_atoms, mdg_lmp_delete_atoms, mdg_lmp_reset_atoms;

/* Runs the statement after it with `atom` at each member of the group. */
#define MDG_LMP_FOR_GROUP(lmp, group, atom)                                                              \
  for (mdg_lmp_atom * (atom) = (lmp)->atoms.at; (atom) < (lmp)->atoms.at + (lmp)->atoms.count; (atom)++) \
    if ((atom)->groups & (group))

/* group.c, set.c and velocity.c. A group is its bit. */
enum { MDG_LMP_ALL = 1 };
uint32_t mdg_lmp_find_group(const mdg_lmp *lmp, const char *name);
mdg_status mdg_lmp_take_group(const mdg_lmp *lmp, mdg_words *words, uint32_t *group);
/* Makes the group if it is new. */
mdg_status mdg_lmp_take_new_group(mdg_lmp *lmp, mdg_words *words, uint32_t *group);
int64_t mdg_lmp_group_size(const mdg_lmp *lmp, uint32_t group);
mdg_lmp_command mdg_lmp_group, mdg_lmp_set, mdg_lmp_displace_atoms, mdg_lmp_velocity;

/* random.c */
mdg_status mdg_lmp_take_seed(mdg_words *words, int32_t *seed);
void mdg_lmp_seed(mdg_lmp *lmp, int32_t seed, int discarded);
void mdg_lmp_seed_at(mdg_lmp *lmp, int32_t seed, mdg_vec3 position);
double mdg_lmp_uniform(mdg_lmp *lmp);
double mdg_lmp_gaussian(mdg_lmp *lmp);
enum { MDG_LMP_MAX_SUBSET_SEED = 900000000 };
/* Sets exactly `wanted` of `count` marks, which start false. */
mdg_status mdg_lmp_mark_subset(int32_t seed, int64_t wanted, int64_t count, bool *marked, mdg_error *error);
/* Sets each of `count` marks with a chance of `fraction`. */
mdg_status mdg_lmp_mark_fraction(int32_t seed, double fraction, int64_t count, bool *marked, mdg_error *error);

/* minimize.c */
mdg_lmp_command mdg_lmp_minimize, mdg_lmp_min_style, mdg_lmp_min_modify;

/* fix.c */
bool mdg_lmp_fix_uses_group(const mdg_lmp *lmp, uint32_t group);
/* Sets `mobile`, `inertia`, the coupling and `no_dynamics` of the result. */
mdg_status mdg_lmp_finish_fixes(mdg_lmp *lmp);
mdg_lmp_command mdg_lmp_fix, mdg_lmp_unfix;

/* temperatures.c */
mdg_status mdg_lmp_define_temperature(mdg_lmp *lmp, const mdg_words *words, const char *name, uint32_t group);
bool mdg_lmp_is_temperature_of(const mdg_lmp *lmp, const char *compute, uint32_t group);
#define MDG_LMP_TEMPERATURE_COMMANDS "compute|uncompute|compute_modify|fix_modify"
/* Notes what one of those commands, as it was typed, does to the temperatures. */
mdg_status mdg_lmp_follow_temperature(mdg_lmp *lmp, mdg_place place, const char *line);

/* pair.c */
/* The coefficients of the pairs between two ranges of types, counted from 1. */
mdg_status mdg_lmp_take_coefficients(mdg_lmp *lmp, mdg_words *words, const int64_t first[2], const int64_t second[2]);
void mdg_lmp_forget_pair(mdg_lmp *lmp);
/* Sets the potential and `cutoff` of the result. */
mdg_status mdg_lmp_finish_pair(mdg_lmp *lmp);
mdg_lmp_command mdg_lmp_pair_style, mdg_lmp_pair_coeff, mdg_lmp_pair_modify;

/* ellipsoids.c */
#define MDG_LMP_BODY_KEYWORDS "mass|density|shape|angmom|quat|quat/random"
/* One of those keywords of `set`, with its values, for the atoms at `count` indices. */
mdg_status mdg_lmp_set_bodies(mdg_lmp *lmp, mdg_words *words, const int64_t *index, int64_t count);
/* A row of Ellipsoids, after its id. */
mdg_status mdg_lmp_take_ellipsoid(mdg_words *row, mdg_lmp_body *body);
static inline bool mdg_lmp_is_extended(const mdg_lmp *lmp, const mdg_lmp_atom *atom) {
  return atom->body && mdg_lmp_body_of(lmp, atom)->semi_axes.x > 0;
}
mdg_vec3 mdg_lmp_inertia(const mdg_lmp_body *body);

/* bonds.c */
mdg_status mdg_lmp_add_bond(mdg_lmp *lmp, int64_t first_id, int64_t second_id);
/* Adds the bonds of further copies, whose ids are `id_step` apart. */
mdg_status mdg_lmp_replicate_bonds(mdg_lmp *lmp, int64_t copies, int64_t id_step);
/* Sets the special neighbours of the result. */
mdg_status mdg_lmp_finish_bonds(mdg_lmp *lmp);
mdg_lmp_command mdg_lmp_bond_style, mdg_lmp_bond_coeff, mdg_lmp_special_bonds;

/* data.c */
mdg_lmp_command mdg_lmp_read_data;

#endif
