/* Files of coordinates: .gro, .pdb and .g96. Of several frames, the first is read. */
#ifndef MDG_HARNESS_ENGINES_GROMACS_COORDINATES_H
#define MDG_HARNESS_ENGINES_GROMACS_COORDINATES_H

#include "harness/engines/gromacs/reader.h"

enum { MDG_GMX_NAME_WIDTH = 5, MDG_GMX_MAX_FIELD = 40, MDG_GMX_MAX_BOXES_AWAY = 1000000 };

typedef struct {
  mdg_vec3 position, velocity;
  int64_t line;
  char name[MDG_GMX_NAME_WIDTH + 1]; /* empty where the file has none */
} mdg_gmx_placed_atom;

typedef struct {
  MDG_GMX_LIST(mdg_gmx_placed_atom) atoms; /* grows as lines are read, so a count that is not lived up to is cheap */
  int name_width;                          /* the letters of a name that the format keeps */
  mdg_box box;                             /* all zeros where the file has none */
} mdg_gmx_frame;

/* coordinates.c */

/* The format goes by the name's ending, as in GROMACS. The file must have as many atoms as the topology. */
mdg_status mdg_gmx_read_frame(mdg_gmx *gmx, const char *path, mdg_gmx_frame *frame);

/* tpr/tpr.c */

mdg_status mdg_gmx_read_tpr_frame(mdg_gmx *gmx, const char *path, mdg_gmx_frame *frame);
/* The points of the position restraints of a case that is a .tpr, as the file that grompp was given had them. */
mdg_status mdg_gmx_read_tpr_references(mdg_gmx *gmx, mdg_gmx_frame *frame);

/* For the formats. */

typedef mdg_status mdg_gmx_frame_reader(mdg_gmx *gmx, mdg_text *file, mdg_gmx_frame *frame);
mdg_gmx_frame_reader mdg_gmx_read_gro, mdg_gmx_read_pdb, mdg_gmx_read_g96;

mdg_status mdg_gmx_add_placed_atom(mdg_gmx *gmx, mdg_place place, mdg_gmx_placed_atom atom, mdg_gmx_frame *frame);
mdg_status mdg_gmx_check_count(const mdg_gmx *gmx, mdg_place place, int64_t count);
/* Takes xx, yy and zz, then xy, xz, yx, yz, zx and zy if `count` is 9. */
mdg_status mdg_gmx_make_box(const mdg_words *line, const double *numbers, int64_t count, mdg_box *box);

/* The text of `width` columns from `column`, which counts from 0, without its blanks. */
const char *mdg_gmx_field(const char *line, size_t column, size_t width, char text[MDG_GMX_MAX_FIELD + 1]);
/* Refuses what an editor or a spreadsheet does to fixed columns, whose numbers start at `column`. */
mdg_status mdg_gmx_check_columns(const mdg_words *at, const char *line, size_t column);
/* Three numbers in adjacent fields. */
mdg_status mdg_gmx_fixed_vector(const mdg_words *at, const char *line, size_t column, size_t width, const char *what,
                                mdg_vec3 *vector);

#endif
