/* The tables of sentences: why checks failed or could not tell, and what was found about the cases. */
#ifndef MDG_HARNESS_REPORT_REASONS_H
#define MDG_HARNESS_REPORT_REASONS_H

#include "harness/report/tables.h"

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

#endif
