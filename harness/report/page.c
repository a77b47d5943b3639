#include "harness/report/page.h"

#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "harness/report/tables.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src "
    "'unsafe-inline'\">\n"
    "<title>mdgauge report</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 58rem;"
    " margin: 1rem auto; padding: 0 1rem; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.5rem; margin: .6rem 0 }\nh2 { margin-top: 2rem; border-bottom: 1px solid #999 }\n"
    "a { color: #005a8c }\ntd a { color: inherit }\nnav { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem }\n"
    ".verdict { font-size: 1.3rem; font-weight: bold; margin: .6rem 0; padding: .7rem 1rem; border-left: .5rem solid;"
    " background: #f3f3f3 }\n"
    ".pass { color: #005a8c }\n.fail { color: #a83c00; font-weight: bold }\n"
    ".unknown { color: #8a3d73; font-weight: bold }\n"
    ".note, figcaption { color: #444; font-size: .9rem; white-space: pre-line }\n"
    "article { margin: 1rem 0; padding: .1rem .9rem; border-left: .25rem solid #bbb }\n"
    "article h3 { font-size: 1rem; margin: .4rem 0 }\narticle p { white-space: pre-wrap; margin: .4rem 0 }\n"
    "article:target { background: #fff6dd }\n"
    "figure { margin: 0 }\nimg { width: 100%; min-width: 34rem }\nimg.narrow { min-width: 0 }\n"
    "@media (max-width: 36rem) { img.narrow { display: block } img.narrow + img { display: none } }\n"
    ".wide { overflow-x: auto }\nsummary { cursor: pointer }\n"
    "table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }\n"
    "tr { border-top: 1px solid #ccc }\ntr.continued { border-top: none }\ntr:hover { background: #f3f3f3 }\n"
    "th, td { padding: .15rem .45rem; text-align: left; vertical-align: top; white-space: pre-wrap }\n"
    ".number { text-align: right }\n.name, td.number, td.fail, td.unknown { white-space: nowrap }\n"
    "</style>\n</head>\n<body>\n<h1>mdgauge report</h1>\n";

/* Says which run or record this is. */
static void print_source(const json_t *context, FILE *stream) {
  const char *label = mdg_json_get_text(context, "label"), *gpu = mdg_json_get_text(context, "gpu");
  const char *commit = mdg_json_get_text(context, "commit"), *others = mdg_json_get_text(context, "other_commits");
  if (*label) mdg_html_element("<b>", label, "</b>, on ", stream);
  if (*gpu) mdg_html_element("", gpu, " and ", stream);
  mdg_html_element("", mdg_json_get_text(context, "cpu"), ", ", stream);
  mdg_html_print(mdg_json_get_text(context, "date"), stream);
  char brief[13];
  (void)snprintf(brief, sizeof brief, "%s", commit);
  if (*commit) mdg_html_element(", commit ", brief, "", stream);
  if (json_is_true(json_object_get(context, "dirty"))) (void)fputs(" with changes", stream);
  if (*others) mdg_html_element(" and ", others, "", stream);
}

static void print_origin(const mdg_page *page, int32_t index, FILE *stream) {
  (void)fputs("<p class=\"note\">", stream);
  if (page->judged_count > 1) (void)fprintf(stream, "Run %d: ", index + 1);
  print_source(page->digests[index].context, stream);
  (void)fputs("</p>\n", stream);
}

/* Says what of the records the figures leave out. */
static void print_omissions(const mdg_page *page, FILE *stream) {
  for (int32_t r = 0; r < page->run_count; r++) {
    const double repeated = mdg_json_get_number(page->digests[r].context, "repeated_timings");
    if (repeated > 0)
      (void)fprintf(stream, "<p class=\"note\">Run %d has %g timings more than once, and shows the newest.</p>\n",
                    r + 1, repeated);
    if (page->is_aside && page->is_aside[r])
      (void)fprintf(stream,
                    "<p class=\"note\">The figures leave out a built-in back end of run %d where a larger run has it. "
                    "--all-records draws both.</p>\n",
                    r + 1);
  }
}

/* The tables of each run that is shown in full. */
static mdg_status print_tables(const mdg_page *page, const mdg_tabulator *tabulators, FILE *stream, mdg_error *error) {
  for (int32_t r = 0; r < page->run_count; r++) {
    bool introduced = page->run_count == 1;
    for (const mdg_tabulator *tabulate = tabulators; *tabulate; tabulate++) {
      MDG_SCOPED_ARENA(scratch);
      mdg_table table = {.arena = &scratch, .error = error};
      (*tabulate)(&page->digests[r], &table);
      MDG_TRY(table.status);
      if (mdg_table_rows(&table) < 1) continue;
      if (!introduced) print_origin(page, r, stream);
      introduced = true;
      mdg_table_print_html(&table, r + 1, stream);
    }
  }
  return MDG_OK;
}

#define TABLES(...) ((const mdg_tabulator[]){__VA_ARGS__, NULL})

/* Inside an img element an SVG runs no script, and its ids cannot clash with another's. */
static void print_image(const char *opening, const char *svg, const char *title, FILE *stream) {
  mdg_html_element(opening, title, "\" src=\"data:image/svg+xml,", stream);
  for (const unsigned char *at = (const unsigned char *)svg; *at; at++) {
    if (*at < ' ' || *at > '~' || strchr("\"#%&<>", *at))
      (void)fprintf(stream, "%%%02X", *at);
    else
      (void)fputc(*at, stream);
  }
  (void)fputs("\">", stream);
}

static void print_figures(const mdg_page *page, mdg_topic topic, FILE *stream) {
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) {
    const mdg_figure *figure = &mdg_figures[f];
    if (figure->topic != topic || (!page->images[f] && !page->problems[f])) continue;
    (void)fprintf(stream, "<h3 id=\"figure-%s\">%s</h3>\n", figure->name, figure->title);
    if (!page->images[f]) {
      mdg_html_element("<p class=\"note\">Not drawn: ", page->problems[f], "</p>\n", stream);
      continue;
    }
    (void)fputs("<figure><div class=\"wide\">", stream);
    if (page->narrow_images[f])
      print_image("<img hidden class=\"narrow\" alt=\"", page->narrow_images[f], figure->title, stream);
    print_image("<img alt=\"", page->images[f], figure->title, stream);
    mdg_html_element("</div>\n<figcaption>", figure->caption, "</figcaption></figure>\n", stream);
  }
}

/* The sections */

static mdg_status print_speedups(const mdg_page *page, FILE *stream, mdg_error *error) {
  print_figures(page, MDG_SPEEDUPS, stream);
  return print_tables(page, TABLES(mdg_tabulate_speedups, mdg_tabulate_ranking), stream, error);
}

static mdg_status print_checks(const mdg_page *page, mdg_verdict verdict, FILE *stream, mdg_error *error) {
  for (int32_t r = 0; r < page->judged_count; r++) {
    if (page->judged_count > 1 && page->digests[r].verdict_count[verdict]) print_origin(page, r, stream);
    MDG_TRY(mdg_print_evidence(page, r, verdict, stream, error));
  }
  return MDG_OK;
}

static mdg_status print_failures(const mdg_page *page, FILE *stream, mdg_error *error) {
  return print_checks(page, MDG_FAILED, stream, error);
}

static mdg_status print_unknowns(const mdg_page *page, FILE *stream, mdg_error *error) {
  return print_checks(page, MDG_UNKNOWN, stream, error);
}

static mdg_status print_performance(const mdg_page *page, FILE *stream, mdg_error *error) {
  print_figures(page, MDG_PERFORMANCE, stream);
  return print_tables(page, TABLES(mdg_tabulate_steps, mdg_tabulate_timings, mdg_tabulate_memory), stream, error);
}

static mdg_status print_accuracy(const mdg_page *page, FILE *stream, mdg_error *error) {
  print_figures(page, MDG_ACCURACY, stream);
  return print_tables(page, TABLES(mdg_tabulate_findings, mdg_tabulate_gates, mdg_tabulate_skips), stream, error);
}

static mdg_status print_history(const mdg_page *page, FILE *stream, mdg_error *error) {
  (void)error;
  print_figures(page, MDG_HISTORY, stream);
  return MDG_OK;
}

static mdg_status print_provenance(const mdg_page *page, FILE *stream, mdg_error *error) {
  print_omissions(page, stream);
  (void)fputs("<h3>Methods</h3>\n", stream);
  for (int32_t r = 0; r < page->run_count; r++) {
    char methods[MDG_METHODS_SIZE];
    mdg_describe_methods(&page->digests[r], methods);
    if (page->run_count > 1) print_origin(page, r, stream);
    mdg_html_element("<p>", methods, "</p>\n", stream);
  }
  return print_tables(page, TABLES(mdg_tabulate_devices, mdg_tabulate_context), stream, error);
}

static const struct {
  const char *id, *heading;
  mdg_status (*print)(const mdg_page *page, FILE *stream, mdg_error *error);
} sections[] = {{"speedups", "Speedups", print_speedups},      {"failures", "Failures", print_failures},
                {"unknown", "Could not tell", print_unknowns}, {"performance", "Performance", print_performance},
                {"accuracy", "Accuracy", print_accuracy},      {"history", "History", print_history},
                {"provenance", "Provenance", print_provenance}};
enum { SECTION_COUNT = sizeof sections / sizeof *sections };

/* A section is printed apart first, since one that turns out empty gets no heading and no link. */
typedef struct {
  char *text[SECTION_COUNT];
} drafts;

static void free_drafts(drafts *all) {
  for (int s = 0; s < SECTION_COUNT; s++) free(all->text[s]);
}

static mdg_status draft_section(const mdg_page *page, int index, char **text, mdg_error *error) {
  size_t size;
  FILE *stream = open_memstream(text, &size);
  if (!stream) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for the page");
  const mdg_status status = sections[index].print(page, stream, error);
  const bool is_cut = ferror(stream);
  if (fclose(stream) != 0 || is_cut) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for the page");
  return status;
}

static void print_verdict(const mdg_page *page, FILE *stream) {
  char sentence[MDG_NAME_SIZE];
  const mdg_verdict verdict = mdg_overall_verdict(page->digests, page->judged_count, sentence);
  (void)fprintf(stream, "<p class=\"verdict %s\">%s</p>\n", mdg_verdict_name(verdict), sentence);
  mdg_print_check_links(page, stream);
  for (int32_t r = 0; r < page->run_count; r++) print_origin(page, r, stream);
  if (!page->left_out) return;
  const bool judged = page->judged_count > page->run_count;
  (void)fprintf(stream, "<p class=\"note\">%d older records count %s in the history.</p>\n", page->left_out,
                judged ? "in the verdict, and are drawn only" : "only");
}

mdg_status mdg_page_write(FILE *stream, const void *context, mdg_error *error) {
  const mdg_page *page = context;
  __attribute__((cleanup(free_drafts))) drafts all = {0};
  for (int s = 0; s < SECTION_COUNT; s++) MDG_TRY(draft_section(page, s, &all.text[s], error));
  (void)fputs(HEAD, stream);
  print_verdict(page, stream);
  (void)fputs("<nav>\n", stream);
  for (int s = 0; s < SECTION_COUNT; s++)
    if (*all.text[s]) (void)fprintf(stream, "<a href=\"#%s\">%s</a>\n", sections[s].id, sections[s].heading);
  (void)fputs("</nav>\n", stream);
  for (int s = 0; s < SECTION_COUNT; s++)
    if (*all.text[s])
      (void)fprintf(stream, "<h2 id=\"%s\">%s</h2>\n%s", sections[s].id, sections[s].heading, all.text[s]);
  (void)fputs("</body>\n</html>\n", stream);
  return MDG_OK;
}
