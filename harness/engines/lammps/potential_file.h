/* What the styles with a potential file share: the file's name and elements in pair_coeff, its units and its words. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_POTENTIAL_FILE_H
#define MDG_HARNESS_ENGINES_LAMMPS_POTENTIAL_FILE_H

#include "harness/engines/lammps/pair.h"

/* What follows `pair_coeff * *`. Elements are numbered in the order in which it names them. */
typedef struct {
  const char *path;
  int32_t element_count;
  char element[MDG_LMP_MAX_ELEMENTS][32];
  int32_t element_of_type[MDG_LMP_MAX_TYPES]; /* -1 for NULL */
} mdg_lmp_source;

mdg_status mdg_lmp_take_file_and_elements(mdg_lmp *lmp, mdg_words *words, mdg_lmp_source *source);
/* Gives the part those pairs of the block of which neither type is NULL. */
void mdg_lmp_assign_mapped(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_lmp_type_block types,
                           const mdg_lmp_source *source);
/* Both, for a style that has one pair_coeff. It also takes from the part the pairs of an earlier one. */
mdg_status mdg_lmp_take_source(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words, mdg_lmp_type_block types,
                               mdg_lmp_source *source);
bool mdg_lmp_same_source(const mdg_lmp_source *a, const mdg_lmp_source *b);
/* -1 if no type is of that element. */
int32_t mdg_lmp_find_element(const mdg_lmp_source *source, const char *name);

/* The pair_coeff of a written file whose elements are named E1, E2 and so on. `types` is such as "* *". */
void mdg_lmp_put_source(FILE *stream, const mdg_lmp_written *part, const char *types, const int32_t *element_of_type);
bool mdg_lmp_has_null(const mdg_system *system, const int32_t *element_of_type);

typedef struct {
  const mdg_lmp *lmp;
  mdg_text text;
  mdg_line joined;
  mdg_words words;
  double energy_factor; /* from the file's units to the script's; known once a line has been read */
  char mended[64];      /* the last number that had a Fortran exponent */
} mdg_lmp_potential_file;

static inline void mdg_lmp_close_potential(mdg_lmp_potential_file *file) { mdg_text_close(&file->text); }
#define MDG_SCOPED_POTENTIAL_FILE(name) \
  __attribute__((cleanup(mdg_lmp_close_potential))) mdg_lmp_potential_file name = {0}

/* Skips the first `titles` lines, whatever they hold. */
mdg_status mdg_lmp_open_potential(const mdg_lmp *lmp, const char *path, int titles, mdg_lmp_potential_file *file);

/* Replaces `words` with those of as many whole lines as it takes to have `least`, without their comments. There are
 * fewer only at the file's end. Their place is the first of those lines. */
mdg_status mdg_lmp_gather_words(mdg_lmp_potential_file *file, int64_t least);

/* The file's words, with a Fortran exponent in the next one, as in 1.5D-3 or 0.15-102, put in C's form. */
mdg_words *mdg_lmp_at_number(mdg_lmp_potential_file *file);

#endif
