#include "harness/verify/rows.h"

#include <inttypes.h>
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

/* Takes out such as " (kJ/(mol nm))" and "[eV]", and leaves the index in c_q[1]. */
static void drop_units(char *line) {
  char *kept = line;
  int64_t depth = 0;
  for (const char *at = line; *at; at++) {
    const bool opens = *at == '(' || *at == '[';
    if (opens && (depth > 0 || !strchr(MDG_DIGITS "+-. ", at[1]))) depth++;
    if (depth == 0) *kept++ = *at;
    while (depth > 0 && kept > line && kept[-1] == ' ') kept--;
    if (depth > 0 && (*at == ')' || *at == ']')) depth--;
  }
  *kept = '\0';
}

static void drop_comment(char *line) {
  for (char *at = line; (at = strpbrk(at, "#!")); at++)
    if (at > line && strchr(MDG_BLANKS, at[-1])) {
      *at = '\0';
      return;
    }
}

mdg_status mdg_fields_split(mdg_arena *arena, mdg_words *fields, char *line) {
  drop_comment(line);
  drop_units(line);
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

static bool is_force(const char *name) { return mdg_choice_index("fx|fy|fz", name) >= 0; }

static bool is_known(const char *name) {
  return is_force(name) ||
         mdg_choice_index("id|type|x|y|z|xu|yu|zu|xs|ys|zs|xsu|ysu|zsu|tqx|tqy|tqz|quatw|quati|quatj|quatk", name) >= 0;
}

/* Lower case, and a name without what clings to it, as in "Fx/eV/A" and "fx,". */
static void make_plain(char *word) {
  for (char *at = word; *at; at++)
    if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
  char *end = word + strcspn(word, "/,;.\"");
  const char ending = *end;
  *end = '\0';
  if (!is_known(word)) *end = ending;
}

/* Prose that mentions one component does not have another right after it. */
static bool has_force_names(const mdg_words *words, bool in_comment) {
  bool named = false;
  for (int64_t n = 0; n < words->count; n++) {
    if (strcmp(words->word[n], "and") == 0) return false;
    named |= is_force(words->word[n]) && (!in_comment || (n > 0 && is_force(words->word[n - 1])));
  }
  return named;
}

/* Drops the label in "columns: fx fy fz", and the units in "fx fy fz in eV/A". */
static void drop_label_and_units(mdg_words *names) {
  int64_t first = 0, end = names->count;
  for (int64_t n = 0; !is_known(names->word[n]); n++)
    if (strchr(names->word[n], ':')) first = n + 1;
  for (int64_t n = names->count - 1; !is_known(names->word[n]); n--)
    if (strchr(names->word[n], '/') || mdg_choice_index("in|units|units:", names->word[n]) >= 0) end = n;
  names->count = end - first;
  memmove((void *)names->word, (void *)(names->word + first), (size_t)names->count * sizeof *names->word);
}

mdg_status mdg_fields_take_names(mdg_arena *arena, const mdg_words *fields, bool in_comment, mdg_words *names,
                                 bool *named) {
  for (int64_t n = 0; n < fields->count; n++) make_plain(fields->word[n]);
  *named = has_force_names(fields, in_comment);
  if (!*named) return MDG_OK;
  if (fields->count > MDG_MOST_COLUMNS) return MDG_BAD(fields, "there are over %d columns", MDG_MOST_COLUMNS);
  names->place = fields->place;
  names->count = 0;
  for (int64_t n = 0; n < fields->count; n++) {
    char *copy;
    MDG_TRY(mdg_text_printf(arena, &copy, fields->error, "%s", fields->word[n]));
    MDG_TRY(mdg_words_add(arena, names, copy));
  }
  drop_label_and_units(names);
  return MDG_OK;
}

static void keep_known(mdg_words *names) {
  int64_t kept = 0;
  for (int64_t n = 0; n < names->count; n++)
    if (is_known(names->word[n])) names->word[kept++] = names->word[n];
  names->count = kept;
}

static bool ends_with(const mdg_words *whole, const mdg_words *end) {
  bool same = whole->count >= end->count;
  for (int64_t n = 1; same && n <= end->count; n++)
    same = strcmp(whole->word[whole->count - n], end->word[end->count - n]) == 0;
  return same;
}

mdg_status mdg_fields_fit_names(mdg_arena *arena, mdg_words *names, const mdg_words *row) {
  static const char *const layouts[] = {
      [3] = "fx fy fz", [4] = "id fx fy fz", [6] = "x y z fx fy fz", [7] = "id x y z fx fy fz"};
  const int64_t given = names->count, width = row->count;
  if (given != width) keep_known(names);
  if (names->count == width) return MDG_OK;

  mdg_words usual = {.place = row->place, .error = row->error};
  char *text;
  const bool has_layout = width < (int64_t)MDG_LENGTH_OF(layouts) && layouts[width];
  MDG_TRY(mdg_text_printf(arena, &text, row->error, "%s", has_layout ? layouts[width] : ""));
  MDG_TRY(mdg_words_split(arena, &usual, text));
  if (has_layout && ends_with(&usual, names)) {
    *names = usual;
    return MDG_OK;
  }
  if (given > 0)
    return MDG_BAD(row, "this row has %" PRId64 " columns, but the names before it are %" PRId64, width, given);
  return MDG_BAD(row,
                 "this is no LAMMPS dump or .trr file, and plain columns without a line of names must be "
                 "[id] [x y z] fx fy fz");
}
