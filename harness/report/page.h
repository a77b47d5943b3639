/* The report as one HTML file that needs no other. */
#ifndef MDG_HARNESS_REPORT_PAGE_H
#define MDG_HARNESS_REPORT_PAGE_H

#include "harness/report/figures.h"

typedef struct {
  const mdg_digest *digests;
  int32_t run_count;                      /* the first digests, which are shown in full */
  int32_t judged_count;                   /* all of them; the rest are of older records that count in the verdict */
  int32_t left_out;                       /* older records, which are in no figure but the history */
  const char *images[MDG_FIGURE_COUNT];   /* SVG text; NULL where there is none */
  const char *problems[MDG_FIGURE_COUNT]; /* why a figure that has data was not drawn */
} mdg_page;

/* An mdg_file_writer whose context is an mdg_page. */
mdg_status mdg_page_write(FILE *stream, const void *context, mdg_error *error);

#endif
