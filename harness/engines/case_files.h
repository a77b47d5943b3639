/* The readers open every file through this, so that a case knows what it was read from. */
#ifndef MDG_HARNESS_ENGINES_CASE_FILES_H
#define MDG_HARNESS_ENGINES_CASE_FILES_H

#include "core/text.h"
#include "harness/model/case.h"

/* mdg_text_open, which also adds the path to the case's `files`. */
mdg_status mdg_case_open_text(mdg_case *result, const char *path, mdg_text *text, mdg_error *error);

#endif
