/* The report as one HTML file that needs no other. */
#ifndef MDG_HARNESS_REPORT_PAGE_H
#define MDG_HARNESS_REPORT_PAGE_H

#include "harness/report/figures.h"

typedef struct {
  const mdg_digest *digests;
  int32_t run_count;    /* the first digests, which are shown in full */
  int32_t judged_count; /* all of them; the rest are of older records that count in the verdict */
  int32_t left_out;     /* older records, which are in no figure but the history */
  const char *images[MDG_FIGURE_COUNT], *narrow_images[MDG_FIGURE_COUNT]; /* SVG text; NULL where there is none */
  const char *problems[MDG_FIGURE_COUNT];                                 /* why a figure that has data was not drawn */
  const bool *is_aside; /* for each run, whether it gives way to another in the figures; may be NULL */
  json_t *evidence;     /* an object: the figures that have a series of a gate that needs attention; may be NULL */
} mdg_page;

/* An mdg_file_writer whose context is an mdg_page. */
mdg_status mdg_page_write(FILE *stream, const void *context, mdg_error *error);

/* evidence.c. The checks that failed or could not tell. */

/* Notes those for which a figure is evidence. */
mdg_status mdg_page_note_evidence(const mdg_page *page, int figure, const mdg_plot *plot, mdg_error *error);
/* A short list of links to them. */
void mdg_print_check_links(const mdg_page *page, FILE *stream);
/* All that is known of those of one run and verdict. */
mdg_status mdg_print_evidence(const mdg_page *page, int32_t run, mdg_verdict verdict, FILE *stream, mdg_error *error);

#endif
