/* The rows of a text frame, one per atom, whose columns go by LAMMPS's names. */
#ifndef MDG_HARNESS_VERIFY_ROWS_H
#define MDG_HARNESS_VERIFY_ROWS_H

#include "core/words.h"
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
  bool scaled, unwrapped; /* positions are fractions of the box's edges; they count the times it was crossed */

  int64_t count; /* of this frame's rows so far */
  mdg_digits digits[MDG_ROW_QUANTITIES][4];
  mdg_printed (*printed[MDG_ROW_QUANTITIES])[4]; /* [atom] */
} mdg_rows;

mdg_status mdg_rows_new(mdg_arena *arena, const mdg_frame_source *source, mdg_frame *frame, mdg_rows *rows,
                        mdg_error *error);

/* Takes the rest of `names` as those of the columns. */
mdg_status mdg_rows_name(mdg_rows *rows, const mdg_words *names);

mdg_status mdg_rows_add(mdg_rows *rows, mdg_words *row);

/* Completes the frame, whose step, box and box's rounding are set, visits it, and makes ready for the next. */
mdg_status mdg_rows_finish(mdg_rows *rows, const mdg_words *at);

/* mdg_take_real for a number whose digits count. It joins `column`. */
mdg_status mdg_take_printed(mdg_words *words, const char *what, mdg_digits *column, mdg_printed *number);

/* fields.c. One line of plain columns, as programs and spreadsheets write them. */

enum { MDG_MOST_COLUMNS = 4096 };

/* Signs that start a comment: those of the shell, Fortran, Octave and Grace. */
#define MDG_COMMENT_SIGNS "#!%@"

/* mdg_words_split, but at semicolons or commas if those are all that part the fields. Such a field may be empty.
 * Quotes round a field, units in brackets and a comment after the fields are dropped. */
mdg_status mdg_fields_split(mdg_arena *arena, mdg_words *fields, char *line);

/* Whether the fields name the columns. If so `names` gets copies in lower case, without units or a leading label. */
mdg_status mdg_fields_take_names(mdg_arena *arena, const mdg_words *fields, bool in_comment, mdg_words *names,
                                 bool *named);

/* Makes `names`, which may be empty or have prose among them, those of the columns of `row`. */
mdg_status mdg_fields_fit_names(mdg_arena *arena, mdg_words *names, const mdg_words *row);

#endif
