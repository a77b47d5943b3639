/* The three formats of EAM files, which LAMMPS has from DYNAMO. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_EAM_FILE_H
#define MDG_HARNESS_ENGINES_LAMMPS_EAM_FILE_H

#include "harness/engines/lammps/potential_file.h"

enum { MDG_LMP_LEAST_KNOTS = 3, MDG_LMP_MOST_KNOTS = 1000000 };

typedef struct {
  mdg_eam_table table; /* its values are in the arena of the call that made it */
  int32_t number;      /* among the model's tables, from 1; 0 until it is one of them */
} mdg_lmp_table;

/* The functions of some elements, on one grid of densities and one of distances. */
typedef struct {
  double cutoff, density_limit;
  double mass[MDG_LMP_MAX_ELEMENTS];
  mdg_lmp_table *embedding[MDG_LMP_MAX_ELEMENTS];
  mdg_lmp_table *density[MDG_LMP_MAX_ELEMENTS][MDG_LMP_MAX_ELEMENTS]; /* that the second gives at the first */
  mdg_lmp_table *r_phi[MDG_LMP_MAX_ELEMENTS][MDG_LMP_MAX_ELEMENTS];
} mdg_lmp_eam_set;

/* A file of eam/alloy, or with `by_pair` one of eam/fs. The set has the source's elements, by the source's numbers. */
mdg_status mdg_lmp_read_setfl(const mdg_lmp *lmp, mdg_arena *arena, const mdg_lmp_source *source, bool by_pair,
                              mdg_lmp_eam_set *set);

/* A file of style eam: one element, with the charge Z(r) in place of a pair energy. */
typedef struct {
  const char *path;
  double mass, cutoff;
  mdg_eam_table embedding, charge, density;
} mdg_lmp_funcfl;

mdg_status mdg_lmp_read_funcfl(const mdg_lmp *lmp, mdg_arena *arena, const char *path, mdg_lmp_funcfl *funcfl);

/* Puts the files that are `used` on common grids. The set has only those, by their numbers, and no masses. */
mdg_status mdg_lmp_join_funcfl(mdg_arena *arena, const mdg_lmp_funcfl *files, const bool *used, int32_t count,
                               mdg_lmp_eam_set *set, mdg_error *error);

/* write_eam.c. Any EAM potential is written as eam/fs. */
int mdg_lmp_count_eam_parts(const mdg_system *system);
bool mdg_lmp_eam_leaves_pairs(const mdg_system *system);
void mdg_lmp_put_eam_coefficients(FILE *stream, const mdg_lmp_written *part);
mdg_status mdg_lmp_write_eam_file(FILE *stream, const void *part, mdg_error *error);

#endif
