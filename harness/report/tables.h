/* The tables of a record. Each function fills a fresh table, whose status says whether memory held out. */
#ifndef MDG_HARNESS_REPORT_TABLES_H
#define MDG_HARNESS_REPORT_TABLES_H

#include "harness/report/digest.h"
#include "harness/report/table.h"

typedef void (*mdg_tabulator)(const mdg_digest *digest, mdg_table *table);

/* Gates, skips, timings and memory, in the order that they are shown; ends with NULL. */
extern const mdg_tabulator mdg_result_tables[];

enum { MDG_FAILURE_NAME, MDG_FAILURE_REASON, MDG_FAILURE_VALUE, MDG_FAILURE_LIMIT };
void mdg_tabulate_failures(const mdg_digest *digest, mdg_table *table);

void mdg_tabulate_context(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_devices(const mdg_digest *digest, mdg_table *table);

#endif
