/* Figures, tables and a page from records. */
#ifndef MDG_HARNESS_REPORT_REPORT_H
#define MDG_HARNESS_REPORT_REPORT_H

#include <jansson.h>

#include "core/log.h"
#include "harness/report/plot.h"

typedef enum { MDG_SVG, MDG_PDF, MDG_PNG, MDG_IMAGE_KIND_COUNT } mdg_image_kind;

/* All zeros asks for what the page needs: SVG, two columns wide. */
typedef struct {
  bool image[MDG_IMAGE_KIND_COUNT]; /* further kinds */
  bool one_column;                  /* also draw each at the width of one column */
  bool all_records;                 /* show in full even those that newer ones repeat */
  bool newest_decides;              /* leave those out of the verdict, as a machine's past */
  mdg_names cases;                  /* by their names, or at one size as CASE-ATOMS */
  mdg_names selected;               /* the back ends or runs that figures draw; all, if there are none */
  mdg_names renames;                /* OLD=NEW, for the text of figures */
  int32_t gnuplot_seconds;          /* the time limit for one image; 0 for a minute */
} mdg_report_options;

/* The extension of its files. */
const char *mdg_image_name(mdg_image_kind kind);

/* Tries whether a report could be written there in place of nothing that is the user's, and leaves nothing. */
mdg_status mdg_report_check_folder(const char *folder, mdg_error *error);

/* Writes `folder`/index.html and what goes with it, or leaves the report that was there. It leaves out, with a note,
 * any image that gnuplot cannot draw. */
mdg_status mdg_report_write(const mdg_report_options *options, json_t *const *records, int32_t record_count,
                            const char *folder, const mdg_log *log, mdg_error *error);

/* Prints a check's reason as mdg_report_text does. */
mdg_status mdg_report_reason(const char *reason, FILE *stream, mdg_error *error);
/* The record's checks and timings as tables for a terminal, reasons and findings in full, the verdict last. */
mdg_status mdg_report_text(const json_t *record, FILE *stream, mdg_error *error);

#endif
