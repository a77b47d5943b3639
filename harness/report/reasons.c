#include "harness/report/tables.h"

#include <string.h>

#include "core/json.h"

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

/* As in "To repeat: mdgauge check". */
static bool is_command(const char *sentence) {
  const char *colon = sentence + strcspn(sentence, ":.");
  return starts_with(sentence, "To ") && starts_with(colon, ": mdgauge ");
}

static bool starts_line(const char *sentence) {
  return is_command(sentence) || starts_with(sentence, "Shrunk to ") || starts_with(sentence, "Not shrunk: ");
}

void mdg_break_reason(char *reason) {
  const char *line = reason;
  for (char *stop = reason; (stop = strstr(stop, ". ")); stop++) {
    if (!starts_line(stop + 2)) continue;
    char *end = is_command(line) ? stop : stop + 1;
    *end = '\n';
    memmove(end + 1, stop + 2, strlen(stop + 2) + 1);
    line = end + 1;
  }
}

static void add_reason(const mdg_checked *check, mdg_table *table) {
  mdg_table_add(table, "%s", mdg_json_get_text(check->row, "name"));
  mdg_table_add(table, "%s", mdg_json_get_text(check->row, "reason"));
  if (table->status == MDG_OK) mdg_break_reason(table->cell[table->cell_count - 1].text);
}

void mdg_tabulate_failures(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Failed checks", 2, MDG_HEADINGS("check", "reason", "value", "limit"));
  MDG_EACH_CHECK (check, digest) {
    if (check->verdict != MDG_FAILED) continue;
    add_reason(check, table);
    mdg_table_add_number(table, mdg_json_get_number(check->row, "value"), 4);
    mdg_table_add_number(table, mdg_json_get_number(check->row, "limit"), 4);
  }
  mdg_table_sort(table);
}

void mdg_tabulate_unknowns(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Checks that could not tell", 2, MDG_HEADINGS("check", "reason"));
  MDG_EACH_CHECK (check, digest)
    if (check->verdict == MDG_UNKNOWN) add_reason(check, table);
  mdg_table_sort(table);
}

static const char *finding_of(const mdg_checked *check) { return mdg_json_get_text(check->row, "finding"); }

static bool repeats_finding(const mdg_digest *digest, const mdg_checked *check) {
  for (const mdg_checked *other = digest->checks; other < check; other++)
    if (strcmp(other->name.system, check->name.system) == 0 && strcmp(finding_of(other), finding_of(check)) == 0)
      return true;
  return false;
}

void mdg_tabulate_findings(const mdg_digest *digest, mdg_table *table) {
  mdg_table_start(table, "Findings about the case", 3, MDG_HEADINGS("case", "gate", "finding"));
  MDG_EACH_CHECK (check, digest) {
    if (!*finding_of(check) || repeats_finding(digest, check)) continue;
    mdg_table_add(table, "%s", check->name.system);
    mdg_table_add(table, "%s", check->name.part);
    mdg_table_add(table, "%s", finding_of(check));
  }
  mdg_table_sort(table);
  mdg_table_add_note(table, "The case's method or settings do this to any correct kernel. It is not a failure.");
}
