/* A pair style: how it is read from a script, and written as one. Each is a file, and a row in pair.c. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_PAIR_H
#define MDG_HARNESS_ENGINES_LAMMPS_PAIR_H

#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/reader.h"

typedef struct mdg_lmp_style {
  const char *name;

  size_t state_size; /* of a part's state, which starts as zeros. What it points to goes in the pair's arena */
  mdg_status (*settings)(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words);
  /* Also assigns the pairs that it takes. */
  mdg_status (*coefficients)(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words, mdg_lmp_type_block types);
  /* Adds its potential to the result, and raises the result's `cutoff` to its range. */
  mdg_status (*finish)(mdg_lmp *lmp, const mdg_lmp_part *part);
  bool mixes;         /* it reads pair_modify's `mix` and `shift` */
  bool maps_elements; /* a type that it maps to NULL is left without a style */
  bool lacks_kokkos;  /* Kokkos would run it on the host */

  bool (*is_in)(const mdg_system *system); /* NULL for a style that is no potential */
  void (*put_commands)(FILE *stream, const mdg_system *system);

  /* Each of the rest is NULL for a style that has no such thing. */
  const char *file;           /* of its parameters */
  mdg_file_writer write_file; /* whose context is the system */
  /* What special_bonds scales a pair by, from [1] for one bond to [3]. */
  const double *(*special_factors)(const mdg_system *system);
  /* Gives a type's semi-axes. False if a point would have the same forces. */
  bool (*shape)(const mdg_system *system, int32_t type, mdg_vec3 *semi_axes);
} mdg_lmp_style;

/* The style that writes the system's potential; `zero` if it has none. */
const mdg_lmp_style *mdg_lmp_style_of(const mdg_system *system);
/* Adds the data file, and every style's own. */
mdg_status mdg_lmp_list_files(mdg_product *product, mdg_error *error);

/* Of the types i <= j, counted from 0. */
static inline int64_t mdg_lmp_pair_index(const mdg_lmp *lmp, int64_t i, int64_t j) { return i * lmp->type_count + j; }
void mdg_lmp_assign(mdg_lmp *lmp, const mdg_lmp_part *part, int64_t index);

/* Runs the statement after it for each pair of types i <= j of a block, counted from 0. */
#define MDG_LMP_FOR_PAIRS(types, i, j)                                   \
  for (int64_t(i) = (types).first[0] - 1; (i) < (types).first[1]; (i)++) \
    for (int64_t(j) = (types).second[0] > (i) ? (types).second[0] - 1 : (i); (j) < (types).second[1]; (j)++)

#endif
