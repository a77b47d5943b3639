/* A report's tables and methods paragraph as files for a paper. */
#ifndef MDG_HARNESS_REPORT_EXPORT_H
#define MDG_HARNESS_REPORT_EXPORT_H

#include "core/product.h"
#include "harness/report/digest.h"

/* Writes each run's tables as LaTeX, CSV and Markdown, its methods, and all.tex, a document of them all, in an empty
 * folder. Of the runs from `shown` on it writes only what failed or could not tell, with its methods. */
mdg_status mdg_export_tables(const mdg_digest *runs, int32_t shown, int32_t count, const char *folder,
                             mdg_error *error);
/* Adds the name of each file that this may write, in a `subfolder` of the product. */
mdg_status mdg_name_tables(int32_t count, const char *subfolder, mdg_product *product, mdg_error *error);

#endif
