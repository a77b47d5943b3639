/* Names: keeping, comparing and looking them up. */
#include <string.h>

#include "harness/engines/gromacs/reader.h"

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
  if (!make_key(key, table, names, count))
    return MDG_BAD(line, "a name is too long: about %d bytes is the most", KEY_BYTES - 12);
  if (json_object_set_new_nocheck(gmx->names, key, json_integer(number)) == 0) return MDG_OK;
  return MDG_FAIL(gmx->error, MDG_ERROR_MEMORY, "out of host memory for the topology's names");
}

/* Not tolower, which in a Turkish locale does not take I to i. */
static int folded(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

/* A name that is cut short here is still too long for a key. */
static const char *fold(char lower[KEY_BYTES], const char *name) {
  const size_t length = strnlen(name, KEY_BYTES - 1);
  for (size_t n = 0; n < length; n++) lower[n] = (char)folded(name[n]);
  lower[length] = '\0';
  return lower;
}

int64_t mdg_gmx_find_folded(const mdg_gmx *gmx, const char *table, const char *name) {
  char lower[KEY_BYTES];
  return mdg_gmx_find(gmx, table, &(const char *){fold(lower, name)}, 1);
}

mdg_status mdg_gmx_enter_folded(mdg_gmx *gmx, const mdg_words *line, const char *table, const char *name,
                                int64_t number) {
  char lower[KEY_BYTES];
  return mdg_gmx_enter(gmx, line, table, &(const char *){fold(lower, name)}, 1, number);
}

bool mdg_gmx_same(const char *a, const char *b) {
  for (; folded(*a) == folded(*b); a++, b++)
    if (!*a) return true;
  return false;
}

const char *mdg_gmx_ending(const char *path, const char *ending) {
  const char *dot = strrchr(path, '.');
  if (dot && mdg_gmx_same(dot, ".gz")) dot = memrchr(path, '.', (size_t)(dot - path));
  if (!dot) return NULL;
  size_t n = 0;
  while (ending[n] && folded(dot[n]) == ending[n]) n++;
  return !ending[n] && (!dot[n] || dot[n] == '.') ? dot : NULL;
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

mdg_status mdg_gmx_check_spaces(const mdg_words *line, const char *text) {
  if (!strstr(text, "\xC2\xA0")) return MDG_OK;
  return MDG_BAD(line, "a no-break space, as web pages have: GROMACS needs a plain one");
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
