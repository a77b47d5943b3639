/* The tables of a record. Each function fills a fresh table, whose status says whether memory held out. */
#ifndef MDG_HARNESS_REPORT_TABLES_H
#define MDG_HARNESS_REPORT_TABLES_H

#include "harness/report/digest.h"
#include "harness/report/table.h"

typedef void (*mdg_tabulator)(const mdg_digest *digest, mdg_table *table);

/* A row for each system and back end, and a column for each gate. What was skipped altogether is left to the skips. */
void mdg_tabulate_gates(const mdg_digest *digest, mdg_table *table);
/* The same, with the systems on which every check passed taken together. */
void mdg_tabulate_gate_summary(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_skips(const mdg_digest *digest, mdg_table *table);
/* Whole steps only. */
void mdg_tabulate_steps(const mdg_digest *digest, mdg_table *table);
/* Every stage and kernel. */
void mdg_tabulate_timings(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_memory(const mdg_digest *digest, mdg_table *table);
/* ranking.c: the back ends that were timed by turns. */
void mdg_tabulate_ranking(const mdg_digest *digest, mdg_table *table);

void mdg_tabulate_context(const mdg_digest *digest, mdg_table *table);
void mdg_tabulate_devices(const mdg_digest *digest, mdg_table *table);

#endif
