/* Potential files whose entries are three elements, the first central, and some numbers. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_TRIPLETS_H
#define MDG_HARNESS_ENGINES_LAMMPS_TRIPLETS_H

#include "harness/engines/lammps/potential_file.h"

enum { MDG_LMP_MAX_NUMBERS = 14 };

typedef struct {
  int count; /* of an entry's numbers */
  const char *count_in_words, *name[MDG_LMP_MAX_NUMBERS];
  uint32_t may_be_negative, energies; /* a bit for each number */
} mdg_lmp_triplet_format;

typedef struct {
  double number[MDG_LMP_MAX_NUMBERS]; /* in the script's units */
  mdg_place place;                    /* line 0 until it is read */
} mdg_lmp_entry;

/* The state of such a style starts with a pointer to one of these, which is NULL before pair_coeff. */
typedef struct {
  mdg_lmp_source source;
  mdg_lmp_entry entries[]; /* [i][j][k] */
} mdg_lmp_triplet_file;

/* Reads the entries of the source's elements, in place of any that `file` points to. */
mdg_status mdg_lmp_read_triplets(mdg_lmp *lmp, const mdg_words *words, const mdg_lmp_source *source,
                                 const mdg_lmp_triplet_format *format, mdg_lmp_triplet_file **file);

/* All sub-styles of one name as one potential. Two types are one of its elements if every sub-style treats them alike.
 */
typedef struct {
  int32_t count;
  int32_t *element_of_type;           /* in the result's arena; -1 for a type that takes no part */
  int32_t type[MDG_LMP_MAX_ELEMENTS]; /* the first of each element */
  const mdg_lmp_part *part[MDG_LMP_MAX_ELEMENTS][MDG_LMP_MAX_ELEMENTS]; /* that acts on two; NULL if none does */
} mdg_lmp_alloy;

mdg_status mdg_lmp_make_alloy(const mdg_lmp *lmp, const mdg_lmp_style *style, mdg_lmp_alloy *alloy);

/* NULL unless one sub-style has both of the bonds i-j and i-k. */
const mdg_lmp_entry *mdg_lmp_entry_of(const mdg_lmp_alloy *alloy, int64_t i, int64_t j, int64_t k);

/* LAMMPS uses one or the other of two mirrored entries, by the order in which it meets the atoms. */
typedef struct {
  double largest;
  const mdg_lmp_entry *one, *other;
} mdg_lmp_asymmetry;

/* The largest relative one. */
double mdg_lmp_difference(const double *left, const double *right, size_t count);
void mdg_lmp_compare_mirrored(mdg_lmp_asymmetry *found, double difference, const mdg_lmp_entry *one,
                              const mdg_lmp_entry *other);
/* Fails if the two differ by more than the rounding of their digits. */
mdg_status mdg_lmp_judge_asymmetry(const mdg_lmp *lmp, const mdg_lmp_asymmetry *found, const char *terms,
                                   const char *order);

#endif
