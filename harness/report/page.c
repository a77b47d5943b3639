#include "harness/report/figures.h"

#include <string.h>

#include "core/json.h"
#include "harness/report/digest.h"
#include "harness/report/tables.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src "
    "'unsafe-inline'\">\n"
    "<title>mdgauge report</title>\n<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 62rem;"
    " margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }\n"
    "h2 { margin-top: 2.5rem; border-bottom: 1px solid #999 }\n"
    ".verdict { font-size: 1.3rem; font-weight: bold; padding: .7rem 1rem; border-left: .5rem solid;"
    " background: #f3f3f3 }\n"
    ".pass { color: #005a8c }\n.fail { color: #a83c00; font-weight: bold }\n"
    ".unknown { color: #8a3d73; font-weight: bold }\n"
    ".note, figcaption { color: #444; font-size: .9rem; white-space: pre-line }\n"
    "figure { margin: 0 }\nimg { width: 100% }\n.wide { overflow-x: auto }\nsummary { cursor: pointer }\n"
    "table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }\n"
    "tr { border-top: 1px solid #ccc }\ntr.continued { border-top: none }\ntr:hover { background: #f3f3f3 }\n"
    "th, td { padding: .15rem .45rem; text-align: left; vertical-align: top; white-space: pre-wrap }\n"
    ".number { text-align: right }\n.name, td.number { white-space: nowrap }\n"
    "</style>\n</head>\n<body>\n<h1>mdgauge report</h1>\n";

static void print_element(const char *opening, const char *text, const char *closing, FILE *stream) {
  (void)fputs(opening, stream);
  mdg_html_print(text, stream);
  (void)fputs(closing, stream);
}

/* Says which run or record this is. */
static void print_source(const json_t *context, FILE *stream) {
  const char *label = mdg_json_get_text(context, "label"), *gpu = mdg_json_get_text(context, "gpu");
  const char *commit = mdg_json_get_text(context, "commit"), *others = mdg_json_get_text(context, "other_commits");
  if (*label) print_element("<b>", label, "</b>, on ", stream);
  if (*gpu) print_element("", gpu, " and ", stream);
  print_element("", mdg_json_get_text(context, "cpu"), ", ", stream);
  mdg_html_print(mdg_json_get_text(context, "date"), stream);
  char brief[13];
  (void)snprintf(brief, sizeof brief, "%s", commit);
  if (*commit) print_element(", commit ", brief, "", stream);
  if (json_is_true(json_object_get(context, "dirty"))) (void)fputs(" with changes", stream);
  if (*others) print_element(" and ", others, "", stream);
}

static void print_origin(const mdg_page *page, int32_t index, FILE *stream) {
  (void)fputs("<p>", stream);
  if (page->judged_count > 1) (void)fprintf(stream, "Run %d: ", index + 1);
  print_source(page->digests[index].context, stream);
  (void)fputs("</p>\n", stream);
}

static void print_verdict(const mdg_page *page, FILE *stream) {
  char sentence[MDG_NAME_SIZE];
  const mdg_verdict verdict = mdg_overall_verdict(page->digests, page->judged_count, sentence);
  (void)fprintf(stream, "<p class=\"verdict %s\">%s</p>\n", mdg_verdict_name(verdict), sentence);
  for (int32_t r = 0; r < page->run_count; r++) print_origin(page, r, stream);
  if (!page->left_out) return;
  const bool judged = page->judged_count > page->run_count;
  (void)fprintf(stream, "<p class=\"note\">%d older records count %s in the history.</p>\n", page->left_out,
                judged ? "in the verdict, and are drawn only" : "only");
}

/* The tables of the first `count` runs, under headings that appear only if there is something to put under them. */
static mdg_status print_section(const mdg_page *page, int32_t count, const char *heading,
                                const mdg_tabulator *tabulators, FILE *stream, mdg_error *error) {
  bool started = false;
  for (int32_t r = 0; r < count; r++) {
    bool introduced = count == 1;
    for (const mdg_tabulator *tabulate = tabulators; *tabulate; tabulate++) {
      MDG_SCOPED_ARENA(scratch);
      mdg_table table = {.arena = &scratch, .error = error};
      (*tabulate)(&page->digests[r], &table);
      MDG_TRY(table.status);
      if (mdg_table_rows(&table) < 1) continue;
      if (!started) print_element("<h2>", heading, "</h2>\n", stream);
      if (!introduced) print_origin(page, r, stream);
      started = introduced = true;
      mdg_table_print_html(&table, *tabulate != mdg_tabulate_failures && *tabulate != mdg_tabulate_unknowns, stream);
    }
  }
  return MDG_OK;
}

/* Inside an img element an SVG runs no script, and its ids cannot clash with another's. */
static void print_image(const char *svg, const char *title, FILE *stream) {
  print_element("<img alt=\"", title, "\" src=\"data:image/svg+xml,", stream);
  for (const unsigned char *at = (const unsigned char *)svg; *at; at++) {
    if (*at < ' ' || *at > '~' || strchr("\"#%&<>", *at))
      (void)fprintf(stream, "%%%02X", *at);
    else
      (void)fputc(*at, stream);
  }
  (void)fputs("\">\n", stream);
}

static void print_figures(const mdg_page *page, FILE *stream) {
  bool started = false;
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) {
    if (!page->images[f] && !page->problems[f]) continue;
    if (!started) (void)fputs("<h2>Figures</h2>\n", stream);
    started = true;
    print_element("<h3>", mdg_figures[f].title, "</h3>\n", stream);
    if (!page->images[f]) {
      print_element("<p class=\"note\">Not drawn: ", page->problems[f], "</p>\n", stream);
      continue;
    }
    (void)fputs("<figure>\n", stream);
    print_image(page->images[f], mdg_figures[f].title, stream);
    print_element("<figcaption>", mdg_figures[f].caption, "</figcaption>\n</figure>\n", stream);
  }
}

static void print_methods(const mdg_page *page, FILE *stream) {
  (void)fputs("<h3>Methods</h3>\n", stream);
  for (int32_t r = 0; r < page->run_count; r++) {
    char methods[MDG_METHODS_SIZE];
    mdg_describe_methods(&page->digests[r], methods);
    print_element("<p>", methods, "</p>\n", stream);
  }
}

#define TABLES(...) ((const mdg_tabulator[]){__VA_ARGS__, NULL})

mdg_status mdg_page_write(FILE *stream, const void *context, mdg_error *error) {
  const mdg_page *page = context;
  (void)fputs(HEAD, stream);
  print_verdict(page, stream);
  MDG_TRY(print_section(page, page->judged_count, "Failures", TABLES(mdg_tabulate_failures), stream, error));
  MDG_TRY(print_section(page, page->judged_count, "Could not tell", TABLES(mdg_tabulate_unknowns), stream, error));
  MDG_TRY(print_section(page, page->run_count, "Findings", TABLES(mdg_tabulate_findings), stream, error));
  print_figures(page, stream);
  const mdg_tabulator *results = TABLES(mdg_tabulate_ranking, mdg_tabulate_steps, mdg_tabulate_gates,
                                        mdg_tabulate_skips, mdg_tabulate_timings, mdg_tabulate_memory);
  const mdg_tabulator *provenance = TABLES(mdg_tabulate_devices, mdg_tabulate_context);
  MDG_TRY(print_section(page, page->run_count, "Tables", results, stream, error));
  MDG_TRY(print_section(page, page->run_count, "Provenance", provenance, stream, error));
  print_methods(page, stream);
  (void)fputs("</body>\n</html>\n", stream);
  return MDG_OK;
}
