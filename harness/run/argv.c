#include "harness/run/argv.h"

mdg_status mdg_add_word(mdg_arena *arena, mdg_argv *words, mdg_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *word;
  MDG_NEW(arena, word, length + 1, error);
  va_start(arguments, format);
  (void)vsnprintf(word, (size_t)length + 1, format, arguments);
  va_end(arguments);
  MDG_RESERVE(arena, words->at, words->capacity, words->count + 2, error);
  words->at[words->count++] = word;
  return MDG_OK;
}
