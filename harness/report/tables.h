/* The tables of a record. Each function fills a fresh table, whose status says whether memory held out. */
#ifndef MDG_HARNESS_REPORT_TABLES_H
#define MDG_HARNESS_REPORT_TABLES_H

#include "core/product.h"
#include "harness/report/digest.h"
#include "harness/report/table.h"

typedef void (*mdg_tabulator)(const mdg_digest *digest, mdg_table *table);

/* A row for each system and back end, and a column for each gate. What was skipped altogether is left to the skips. */
void mdg_tabulate_gates(const mdg_digest *digest, mdg_table *table);
/* The same, with the systems on which every check passed taken together. */
void mdg_tabulate_gate_summary(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_skips(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_context(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_devices(const mdg_digest *digest, mdg_table *table);

/* tables_speed.c */

/* Each algorithm on the largest system that the reference was timed on too. */
void mdg_tabulate_speedups(const mdg_digest *digest, mdg_table *table);
/* Whole steps only. */
void mdg_tabulate_steps(const mdg_digest *digest, mdg_table *table);
/* Every stage and kernel. */
void mdg_tabulate_timings(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_memory(const mdg_digest *digest, mdg_table *table);
/* Adds the median as a cell, with a mark and a note if it is noisy. */
void mdg_add_measured(mdg_table *table, mdg_time value);

/* ranking.c: the back ends that were timed by turns. */
void mdg_tabulate_ranking(const mdg_digest *digest, mdg_table *table);

/* reasons.c. The tables of sentences: why checks failed or could not tell, and what was found about the cases. */

/* Gives each command, and the outcome of shrinking, a line of its own. A command loses its full stop, so that it can be
 * pasted into a shell. The tables' reasons are broken so. */
void mdg_break_reason(char *reason);

enum { MDG_REASON_CHECK, MDG_REASON_TEXT, MDG_REASON_VALUE, MDG_REASON_LIMIT };
void mdg_tabulate_failures(const mdg_digest *digest, mdg_table *table);
/* Has only the first two columns, since its values are no evidence. */
void mdg_tabulate_unknowns(const mdg_digest *digest, mdg_table *table);

/* Each sentence once for each system, however many back ends gave it. */
enum { MDG_FINDING_SYSTEM, MDG_FINDING_GATE, MDG_FINDING_TEXT };
void mdg_tabulate_findings(const mdg_digest *digest, mdg_table *table);

/* export.c. A report's tables and methods paragraph as files for a paper. */

/* Writes each run's tables as LaTeX, CSV and Markdown, its methods, and all.tex, a document of them all, in an empty
 * folder. Of the runs from `shown` on it writes only what failed or could not tell, with its methods. */
mdg_status mdg_export_tables(const mdg_digest *runs, int32_t shown, int32_t count, const char *folder,
                             mdg_error *error);
/* Adds the name of each file that this may write, in a `subfolder` of the product. */
mdg_status mdg_name_tables(int32_t count, const char *subfolder, mdg_product *product, mdg_error *error);

#endif
