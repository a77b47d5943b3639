/* The readers open every file through this, so that a case knows what it was read from. */
#ifndef MDG_HARNESS_IO_CASE_FILES_H
#define MDG_HARNESS_IO_CASE_FILES_H

#include "harness/case.h"
#include "harness/io/text.h"

/* mdg_text_open, which also adds the path to the case's `files`. */
mdg_status mdg_case_open_text(mdg_case *result, const char *path, mdg_text *text, mdg_error *error);

#endif
