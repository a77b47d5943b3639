/* Figures, tables and a page from records. */
#ifndef MDG_HARNESS_REPORT_REPORT_H
#define MDG_HARNESS_REPORT_REPORT_H

#include <jansson.h>

#include "harness/log.h"
#include "mdgauge/error.h"

/* Writes `folder`/index.html and what goes with it. Without gnuplot it leaves out the figures, with a note. */
mdg_status mdg_report_write(json_t *const *records, int32_t record_count, const char *folder, const mdg_log *log,
                            mdg_error *error);

/* The record's checks and timings as tables for a terminal, failures in full, the verdict last. */
mdg_status mdg_report_text(const json_t *record, FILE *stream, mdg_error *error);

#endif
