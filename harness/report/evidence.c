/* The page's account of the checks that failed or could not tell. */
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "core/words.h"
#include "harness/report/page.h"
#include "harness/report/tables.h"

enum { MOST_LINKS = 8, KEY_SIZE = 4 * MDG_NAME_SIZE };

/* A series belongs to a gate on one system and back end. The run is counted from 1. */
static void make_key(char key[KEY_SIZE], int figure, int32_t run, const mdg_name_parts *name) {
  (void)snprintf(key, KEY_SIZE, "%d %d %s/%s/%s", figure, run, name->system, name->part, name->target);
}

mdg_status mdg_page_note_evidence(const mdg_page *page, int figure, const mdg_plot *plot, mdg_error *error) {
  for (const mdg_curve *curve = plot->curves; curve < plot->curves + plot->count; curve++) {
    if (!curve->key.is_evidence) continue;
    char key[KEY_SIZE];
    make_key(key, figure, curve->key.run, &curve->key.name);
    MDG_TRY(mdg_json_status(json_object_set_new_nocheck(page->evidence, key, json_true()), error));
  }
  return MDG_OK;
}

static long long number_of(const mdg_digest *digest, const mdg_checked *check) { return check - digest->checks + 1; }

static void print_links_of(const mdg_page *page, mdg_verdict verdict, const char *section, FILE *stream) {
  const char *outcome = verdict == MDG_FAILED ? "failed" : "could not tell";
  long long count = 0;
  for (int32_t r = 0; r < page->judged_count; r++)
    MDG_EACH_CHECK (check, &page->digests[r]) {
      if (check->verdict != verdict || ++count > MOST_LINKS) continue;
      (void)fprintf(stream, "%s<li><a href=\"#" MDG_CHECK_ID "\">", count == 1 ? "<ul>\n" : "", r + 1,
                    number_of(&page->digests[r], check));
      mdg_html_print(mdg_json_get_text(check->row, "name"), stream);
      (void)fprintf(stream, "</a> %s</li>\n", outcome);
    }
  if (count > MOST_LINKS)
    (void)fprintf(stream, "<li><a href=\"#%s\">%lld more</a> %s</li>\n", section, count - MOST_LINKS, outcome);
  if (count) (void)fputs("</ul>\n", stream);
}

void mdg_print_check_links(const mdg_page *page, FILE *stream) {
  print_links_of(page, MDG_FAILED, "failures", stream);
  print_links_of(page, MDG_UNKNOWN, "unknown", stream);
}

/* The value, the limit, and whatever else the gate measured, under their names in the record. */
static void print_measurements(const json_t *row, FILE *stream) {
  const char *before = "<p class=\"note\">";
  MDG_JSON_MEMBERS (key, value, row) {
    if (mdg_choice_index("name|status|reason|finding", key) >= 0) continue;
    if (!json_is_number(value) && !json_is_string(value)) continue;
    mdg_html_element(before, key, " ", stream);
    if (json_is_number(value))
      (void)fprintf(stream, "<b>%.6g</b>", json_number_value(value));
    else
      mdg_html_element("<b>", json_string_value(value), "</b>", stream);
    before = " · ";
  }
  if (*before != '<') (void)fputs("</p>\n", stream);
}

static void print_figure_links(const mdg_page *page, int32_t run, const mdg_checked *check, FILE *stream) {
  for (int f = 0; f < MDG_FIGURE_COUNT; f++) {
    char key[KEY_SIZE];
    make_key(key, f, run + 1, &check->name);
    if (!json_object_get(page->evidence, key)) continue;
    (void)fprintf(stream, "<p>It is drawn in <a href=\"#figure-%s\">%s</a>.</p>\n", mdg_figures[f].name,
                  mdg_figures[f].title);
  }
}

mdg_status mdg_print_evidence(const mdg_page *page, int32_t run, mdg_verdict verdict, FILE *stream, mdg_error *error) {
  const mdg_digest *digest = &page->digests[run];
  MDG_EACH_CHECK (check, digest) {
    if (check->verdict != verdict) continue;
    MDG_SCOPED_ARENA(scratch);
    char *reason;
    MDG_TRY(mdg_text_printf(&scratch, &reason, error, "%s", mdg_json_get_text(check->row, "reason")));
    mdg_break_reason(reason);
    (void)fprintf(stream, "<article id=\"" MDG_CHECK_ID "\">\n<h3 class=\"%s\">", run + 1, number_of(digest, check),
                  mdg_verdict_name(verdict));
    mdg_html_element("", mdg_json_get_text(check->row, "name"), "</h3>\n", stream);
    mdg_html_element("<p>", reason, "</p>\n", stream);
    print_measurements(check->row, stream);
    print_figure_links(page, run, check, stream);
    (void)fputs("</article>\n", stream);
  }
  return MDG_OK;
}
