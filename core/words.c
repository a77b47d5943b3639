#include "core/words.h"

#include <inttypes.h>
#include <string.h>

mdg_status mdg_words_add(mdg_arena *arena, mdg_words *words, char *word) {
  MDG_RESERVE(arena, words->word, words->capacity, words->count + 1, words->error);
  words->word[words->count++] = word;
  return MDG_OK;
}

mdg_status mdg_words_split(mdg_arena *arena, mdg_words *words, char *line) {
  words->count = words->next = 0;
  char *rest;
  for (char *word = strtok_r(line, MDG_BLANKS, &rest); word; word = strtok_r(NULL, MDG_BLANKS, &rest))
    MDG_TRY(mdg_words_add(arena, words, word));
  return MDG_OK;
}

mdg_status mdg_words_end(const mdg_words *words) {
  return mdg_words_left(words) ? MDG_BAD(words, "'%.80s' is not supported here", mdg_words_peek(words)) : MDG_OK;
}

int mdg_choice_index(const char *choices, const char *word) {
  const size_t word_length = strlen(word);
  for (int index = 0;; index++) {
    const size_t length = strcspn(choices, "|");
    if (length == word_length && memcmp(choices, word, length) == 0) return index;
    if (!choices[length]) return -1;
    choices += length + 1;
  }
}

const void *mdg_find_row(const void *rows, size_t row_count, size_t row_size, const char *word) {
  for (size_t i = 0; i < row_count; i++) {
    const void *row = (const char *)rows + i * row_size;
    if (mdg_choice_index(*(const char *const *)row, word) >= 0) return row;
  }
  return NULL;
}

bool mdg_take_if(mdg_words *words, const char *choices) {
  const bool found = mdg_words_left(words) && mdg_choice_index(choices, mdg_words_peek(words)) >= 0;
  words->next += found;
  return found;
}

mdg_status mdg_take_word(mdg_words *words, const char *what, const char **word) {
  if (!mdg_words_left(words)) return MDG_BAD(words, "%s is missing", what);
  *word = words->word[words->next++];
  return MDG_OK;
}

mdg_status mdg_take_choice(mdg_words *words, const char *what, const char *choices, int *index) {
  const char *word;
  MDG_TRY(mdg_take_word(words, what, &word));
  *index = mdg_choice_index(choices, word);
  return *index >= 0 ? MDG_OK : MDG_BAD(words, "%s '%.80s' is not supported; expected %s", what, word, choices);
}

mdg_status mdg_take_integer(mdg_words *words, const char *what, int64_t least, int64_t most, int64_t *value) {
  const char *word;
  MDG_TRY(mdg_take_word(words, what, &word));
  if (mdg_text_to_integer(word, value) && *value >= least && *value <= most) return MDG_OK;
  return MDG_BAD(words, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%.80s'", what, least, most,
                 word);
}

mdg_status mdg_take_real(mdg_words *words, const char *what, double *value) {
  const char *word;
  MDG_TRY(mdg_take_word(words, what, &word));
  return mdg_text_to_real(word, value) ? MDG_OK : MDG_BAD(words, "%s must be a finite number, not '%.80s'", what, word);
}

mdg_status mdg_take_positive(mdg_words *words, const char *what, double *value) {
  const char *word = mdg_words_peek(words);
  MDG_TRY(mdg_take_real(words, what, value));
  return *value > 0 ? MDG_OK : MDG_BAD(words, "%s must be positive, not %.80s", what, word);
}

mdg_status mdg_take_not_negative(mdg_words *words, const char *what, double *value) {
  const char *word = mdg_words_peek(words);
  MDG_TRY(mdg_take_real(words, what, value));
  return *value >= 0 ? MDG_OK : MDG_BAD(words, "%s must be zero or more, not %.80s", what, word);
}

mdg_status mdg_take_vec3(mdg_words *words, const char *what, mdg_vec3 *value) {
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_take_real(words, what, &value->at[a]));
  return MDG_OK;
}

mdg_status mdg_add_words(mdg_arena *arena, mdg_argv *words, const char *const *more, int64_t count, mdg_error *error) {
  MDG_RESERVE(arena, words->at, words->capacity, words->count + count + 1, error);
  for (int64_t n = 0; n < count; n++) words->at[words->count++] = more[n];
  return MDG_OK;
}

mdg_status mdg_add_word(mdg_arena *arena, mdg_argv *words, mdg_error *error, const char *format, ...) {
  char *word;
  va_list arguments;
  va_start(arguments, format);
  const mdg_status status = mdg_text_vprintf(arena, &word, error, format, arguments);
  va_end(arguments);
  return status == MDG_OK ? mdg_add_words(arena, words, (const char *[]){word}, 1, error) : status;
}

mdg_status mdg_add_option(mdg_arena *arena, mdg_argv *words, const char *option, const char *value, mdg_error *error) {
  if (!value) return MDG_OK;
  MDG_TRY(mdg_add_word(arena, words, error, "%s", option));
  return mdg_add_word(arena, words, error, "%s", value);
}

mdg_status mdg_add_count(mdg_arena *arena, mdg_argv *words, const char *option, int64_t value, mdg_error *error) {
  if (!value) return MDG_OK;
  MDG_TRY(mdg_add_word(arena, words, error, "%s", option));
  return mdg_add_word(arena, words, error, "%" PRId64, value);
}
