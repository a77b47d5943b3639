/* Names: keeping, comparing and looking them up. */
#include <string.h>

#include "harness/io/gromacs/reader.h"

enum { KEY_BYTES = 512 };

mdg_status mdg_gmx_keep(mdg_gmx *gmx, const char *text, const char **copy) {
  const size_t size = strlen(text) + 1;
  char *kept;
  MDG_NEW(&gmx->arena, kept, (int64_t)size, gmx->error);
  *copy = memcpy(kept, text, size);
  return MDG_OK;
}

static bool make_key(char key[KEY_BYTES], const char *table, const char *const *names, int count) {
  char *end = stpcpy(key, table);
  for (int n = 0; n < count; n++) {
    if (strlen(names[n]) + 2 > (size_t)(key + KEY_BYTES - end)) return false;
    *end++ = ' ';
    end = stpcpy(end, names[n]);
  }
  return true;
}

int64_t mdg_gmx_find(const mdg_gmx *gmx, const char *table, const char *const *names, int count) {
  char key[KEY_BYTES];
  const json_t *number = make_key(key, table, names, count) ? json_object_get(gmx->names, key) : NULL;
  return number ? json_integer_value(number) : -1;
}

mdg_status mdg_gmx_enter(mdg_gmx *gmx, const mdg_words *line, const char *table, const char *const *names, int count,
                         int64_t number) {
  char key[KEY_BYTES];
  if (!make_key(key, table, names, count)) return MDG_BAD(line, "a name is too long");
  if (json_object_set_new_nocheck(gmx->names, key, json_integer(number)) == 0) return MDG_OK;
  return MDG_FAIL(gmx->error, MDG_ERROR_MEMORY, "out of host memory for the topology's names");
}

/* Not tolower, which in a Turkish locale does not take I to i. */
static int folded(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

bool mdg_gmx_same(const char *a, const char *b) {
  for (; folded(*a) == folded(*b); a++, b++)
    if (!*a) return true;
  return false;
}

static bool same_loosely(const char *a, const char *b, size_t b_length) {
  for (const char *end = b + b_length;; a++, b++) {
    a += strspn(a, "-_");
    while (b < end && (*b == '-' || *b == '_')) b++;
    if (b == end) return !*a;
    if (*b == '*' && b + 1 == end) return true;
    if (folded(*a) != folded(*b)) return false;
  }
}

int mdg_gmx_choice_index(const char *choices, const char *word) {
  for (int index = 0;; index++) {
    const size_t length = strcspn(choices, "|");
    if (same_loosely(word, choices, length)) return index;
    if (!choices[length]) return -1;
    choices += length + 1;
  }
}

void mdg_gmx_note(const mdg_gmx *gmx, const mdg_words *line, const char *format, ...) {
  mdg_error note;
  char cause[sizeof note.message];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  mdg_error_at(&note, line->place, line->subject, "%s", cause);
  MDG_NOTE(gmx->log, "%s", note.message);
}
