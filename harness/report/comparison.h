/* A comparison of records, as text, Markdown, JSON or checks. */
#ifndef MDG_HARNESS_REPORT_COMPARISON_H
#define MDG_HARNESS_REPORT_COMPARISON_H

#include "harness/records/compare.h"

/* NULL if memory runs out. */
json_t *mdg_comparison_json(const mdg_comparison *comparison);
/* Adds a check, SYSTEM/compare/TARGET/PART, for each regression or unknown row that is not one already. For a report.
 */
mdg_status mdg_comparison_add_checks(const mdg_comparison *comparison, json_t *record, mdg_error *error);
/* Without `all_rows` it leaves out those that stayed the same. The verdict comes last. */
mdg_status mdg_comparison_print(const mdg_comparison *comparison, bool markdown, bool all_rows, FILE *stream,
                                mdg_error *error);

#endif
