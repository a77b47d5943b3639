/* One line of plain columns, as programs and spreadsheets write them. */
#ifndef MDG_HARNESS_VERIFY_FIELDS_H
#define MDG_HARNESS_VERIFY_FIELDS_H

#include "harness/io/words.h"

/* mdg_words_split, but at semicolons or commas if those are all that part the fields. Such a field may be empty. Quotes
 * round a field are dropped. */
mdg_status mdg_fields_split(mdg_arena *arena, mdg_words *fields, char *line);

/* Whether the fields name the columns, in which case they are left in lower case. */
bool mdg_fields_are_names(const mdg_words *fields, bool in_comment);

#endif
