/* The rows of a text frame, one an atom, whose columns go by LAMMPS's names. */
#ifndef MDG_HARNESS_VERIFY_ROWS_H
#define MDG_HARNESS_VERIFY_ROWS_H

#include "harness/io/words.h"
#include "harness/verify/digits.h"
#include "harness/verify/frames.h"

typedef enum {
  MDG_ROW_POSITION,
  MDG_ROW_FORCE,
  MDG_ROW_TORQUE,
  MDG_ROW_ORIENTATION,
  MDG_ROW_QUANTITIES
} mdg_row_quantity;

typedef struct {
  const mdg_frame_source *source;
  mdg_frame *frame;
  mdg_vec3 *torque;
  bool *seen; /* [atom] */

  /* Columns count from 0, and -1 is one that is not there. */
  int64_t width, id, type, column[MDG_ROW_QUANTITIES][4];
  bool scaled; /* positions are fractions of the box's edges */

  int64_t count; /* of this frame's rows so far */
  mdg_digits digits[MDG_ROW_QUANTITIES];
} mdg_rows;

mdg_status mdg_rows_new(mdg_arena *arena, const mdg_frame_source *source, mdg_frame *frame, mdg_rows *rows,
                        mdg_error *error);

/* Takes the rest of `names` as those of the columns. */
mdg_status mdg_rows_name(mdg_rows *rows, const mdg_words *names);

mdg_status mdg_rows_add(mdg_rows *rows, mdg_words *row);

/* Completes the frame, whose step and box are set, visits it, and makes ready for the next. `box_rounding` is the most
 * that printing moved an edge. */
mdg_status mdg_rows_finish(mdg_rows *rows, double box_rounding, const mdg_words *at);

#endif
