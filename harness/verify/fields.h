/* One line of plain columns, as programs and spreadsheets write them. */
#ifndef MDG_HARNESS_VERIFY_FIELDS_H
#define MDG_HARNESS_VERIFY_FIELDS_H

#include "core/words.h"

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
