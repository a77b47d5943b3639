#include "harness/verify/fields.h"

#include <string.h>

/* Blanks that part two words show prose, or numbers with a decimal comma. */
static bool is_parted_by(const char *line, char separator) {
  if (!strchr(line, separator)) return false;
  for (const char *at = line + strspn(line, MDG_BLANKS); *(at += strcspn(at, MDG_BLANKS));) {
    const char before = at[-1];
    at += strspn(at, MDG_BLANKS);
    if (*at && *at != separator && before != separator) return false;
  }
  return true;
}

mdg_status mdg_fields_split(mdg_arena *arena, mdg_words *fields, char *line) {
  const char *separator = is_parted_by(line, ';') ? ";" : is_parted_by(line, ',') ? "," : NULL;
  fields->count = fields->next = 0;
  if (!separator) MDG_TRY(mdg_words_split(arena, fields, line));
  for (char *field; separator && (field = strsep(&line, separator));) {
    field += strspn(field, MDG_BLANKS);
    field[strcspn(field, MDG_BLANKS)] = '\0';
    MDG_TRY(mdg_words_add(arena, fields, field));
  }
  bool empty = true;
  for (int64_t n = 0; n < fields->count; n++) {
    char *field = fields->word[n];
    const size_t length = strlen(field);
    if (length >= 2 && field[0] == '"' && field[length - 1] == '"') field[length - 1] = '\0', fields->word[n]++;
    empty &= !*fields->word[n];
  }
  if (empty) fields->count = 0;
  return MDG_OK;
}

static bool is_force(const char *name) { return mdg_choice_index("fx|fy|fz|Fx|Fy|Fz|FX|FY|FZ", name) >= 0; }

/* Prose that mentions one component does not have another right after it. */
bool mdg_fields_are_names(const mdg_words *fields, bool in_comment) {
  bool named = false;
  for (int64_t n = 0; n < fields->count; n++)
    named |= is_force(fields->word[n]) && (!in_comment || (n > 0 && is_force(fields->word[n - 1])));
  for (int64_t n = 0; named && n < fields->count; n++)
    for (char *at = fields->word[n]; *at; at++)
      if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
  return named;
}
