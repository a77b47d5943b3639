/* A report's tables and methods paragraph as files for a paper. */
#ifndef MDG_HARNESS_REPORT_EXPORT_H
#define MDG_HARNESS_REPORT_EXPORT_H

#include "harness/report/digest.h"

/* Writes each run's tables as LaTeX, CSV and Markdown, its methods, and all.tex, a document of them all. */
mdg_status mdg_export_tables(const mdg_digest *runs, int32_t count, const char *folder, mdg_error *error);
/* Removes the tables that an earlier report left in `folder`. */
mdg_status mdg_remove_tables(const char *folder, mdg_error *error);

#endif
