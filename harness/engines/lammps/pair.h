/* A pair style: how it is read from a script, and written as one. Each is a file, and a row in pair.c. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_PAIR_H
#define MDG_HARNESS_ENGINES_LAMMPS_PAIR_H

#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/reader.h"

/* A style in a script that is being written, alone or under hybrid/overlay. */
typedef struct {
  const mdg_system *system;
  int number, count; /* among those of its name, from 0 */
  char label[32];    /* what follows the types in its pair_coeff, such as " lj/cut 2"; empty if it is alone */
  char modify[64];   /* the start of its pair_modify */
  char file[32];
} mdg_lmp_written;

typedef struct mdg_lmp_style {
  const char *name;

  size_t state_size; /* of a part's state, which starts as zeros. What it points to goes in the pair's arena */
  mdg_status (*settings)(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words); /* NULL if it has none */
  /* Also assigns the pairs that it takes. */
  mdg_status (*coefficients)(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words, mdg_lmp_type_block types);
  /* Adds its potential to the result, or joins it to that of an earlier part, and raises the result's `cutoff` to its
   * range. Pairs that are left to mixing have been assigned by then. */
  mdg_status (*finish)(mdg_lmp *lmp, const mdg_lmp_part *part);
  bool mixes;         /* it reads pair_modify's `mix` and `shift` */
  bool has_tail;      /* and `tail` */
  bool maps_elements; /* a type that it maps to NULL is left without a style */

  /* How many times a script must name it for the system's potential. NULL for a style that is only read. */
  int (*count_parts)(const mdg_system *system);
  void (*put_coefficients)(FILE *stream, const mdg_lmp_written *part);

  /* Each of the rest is NULL for a style that has no such thing. */
  void (*put_settings)(FILE *stream, const mdg_lmp_written *part);
  bool (*leaves_pairs)(const mdg_system *system); /* whether its coefficients leave some pair of types out */
  const char *extension;                          /* of the file of its parameters */
  mdg_file_writer write_file;                     /* whose context is the mdg_lmp_written */
  /* What special_bonds scales a pair by, from [1] for one bond to [3]. */
  const double *(*special_factors)(const mdg_system *system);
  /* Gives a type's semi-axes. False if a point would have the same forces. */
  bool (*shape)(const mdg_system *system, int32_t type, mdg_vec3 *semi_axes);
} mdg_lmp_style;

extern const mdg_lmp_style *const mdg_lmp_styles[]; /* ends with NULL */
extern const mdg_lmp_style mdg_lmp_zero;

/* pair.c */

/* Of the types i <= j, counted from 0. */
static inline int64_t mdg_lmp_pair_index(const mdg_lmp *lmp, int64_t i, int64_t j) { return i * lmp->type_count + j; }
void mdg_lmp_assign(mdg_lmp *lmp, const mdg_lmp_part *part, int64_t index);

/* The bits of the parts that act on two types, in either order. */
static inline unsigned mdg_lmp_parts_between(const mdg_lmp *lmp, int64_t i, int64_t j) {
  return lmp->pair.assigned[i < j ? mdg_lmp_pair_index(lmp, i, j) : mdg_lmp_pair_index(lmp, j, i)];
}
static inline bool mdg_lmp_acts_between(const mdg_lmp *lmp, const mdg_lmp_part *part, int64_t i, int64_t j) {
  return mdg_lmp_parts_between(lmp, i, j) & part->bit;
}
/* Between that type and any. */
bool mdg_lmp_acts_on(const mdg_lmp *lmp, const mdg_lmp_part *part, int64_t type);

/* Fails with "types I and J ...", of types that are counted from 0. */
#define MDG_LMP_BAD_PAIR(lmp, i, j, cause) \
  MDG_BAD_AT((lmp)->error, (lmp)->pair.place, "types %d and %d %s", (int)(i) + 1, (int)(j) + 1, (cause))

/* Runs the statement after it for each pair of types i <= j of a block, counted from 0. */
#define MDG_LMP_FOR_PAIRS(types, i, j)                                   \
  for (int64_t(i) = (types).first[0] - 1; (i) < (types).first[1]; (i)++) \
    for (int64_t(j) = (types).second[0] > (i) ? (types).second[0] - 1 : (i); (j) < (types).second[1]; (j)++)

#define MDG_LMP_FOR_PARTS(lmp, part) \
  for (const mdg_lmp_part *(part) = (lmp)->pair.parts; (part) < (lmp)->pair.parts + (lmp)->pair.part_count; (part)++)

/* Takes the name of a hybrid's sub-style, and its number if there are several of that name. */
mdg_status mdg_lmp_take_part(mdg_lmp *lmp, mdg_words *words, mdg_lmp_part **part);
bool mdg_lmp_is_hybrid(const mdg_lmp *lmp);

/* pair_modify.c */

double mdg_lmp_mix_lengths(const mdg_lmp_part *part, double a, double b);
double mdg_lmp_mix_energies(const mdg_lmp_part *part, double a, double b, double sigma_a, double sigma_b);
/* Sets a potential's factors, which start as zeros. Fails if an earlier part has set others. */
mdg_status mdg_lmp_join_special_factors(const mdg_lmp *lmp, const mdg_lmp_part *part, double factor[4]);
/* Fails if the result's special neighbours take pairs from a many-body style. Drops them if no style reads them. */
mdg_status mdg_lmp_finish_specials(mdg_lmp *lmp);

/* write_pair.c */

/* Adds the data file, and every style's own. */
mdg_status mdg_lmp_list_files(mdg_product *product, mdg_error *error);
mdg_status mdg_lmp_write_potentials(const mdg_system *system, const char *folder, mdg_error *error);
void mdg_lmp_put_bond_styles(FILE *stream, const mdg_system *system);
void mdg_lmp_put_pair_styles(FILE *stream, const mdg_system *system, bool bonded);

/* A style shifts all of its pairs or none, so a potential that has both kinds is written as two. */
typedef enum { MDG_LMP_EITHER, MDG_LMP_UNSHIFTED, MDG_LMP_SHIFTED } mdg_lmp_shift;
typedef mdg_lmp_shift mdg_lmp_pair_shift(const mdg_system *system, int32_t a, int32_t b);
int mdg_lmp_count_shifts(const mdg_system *system, mdg_lmp_pair_shift *shift_of);
mdg_lmp_shift mdg_lmp_shift_of_part(const mdg_lmp_written *part, mdg_lmp_pair_shift *shift_of);
static inline bool mdg_lmp_goes_in_part(const mdg_lmp_written *part, mdg_lmp_shift of_part, mdg_lmp_shift of_pair) {
  return of_pair == MDG_LMP_EITHER ? part->number == 0 : of_pair == of_part;
}

#endif
