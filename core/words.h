/* The words of one line of input, taken from left to right. Each call names what it expects, for the message. */
#ifndef MDG_CORE_WORDS_H
#define MDG_CORE_WORDS_H

#include "core/text.h"
#include "mdgauge/vector.h"

typedef struct {
  mdg_place place;
  const char *subject; /* the command or section that messages name; may be NULL */
  mdg_error *error;
  char **word;
  int64_t count, capacity, next;
} mdg_words;

/* Writes "FILE:LINE: subject: message" and yields MDG_ERROR_INPUT. */
#define MDG_BAD(words, ...) \
  (mdg_error_at((words)->error, (words)->place, (words)->subject, __VA_ARGS__), MDG_ERROR_INPUT)

mdg_status mdg_words_add(mdg_arena *arena, mdg_words *words, char *word);

/* Replaces the words with those of `line`, which is cut up in place. */
mdg_status mdg_words_split(mdg_arena *arena, mdg_words *words, char *line);

static inline int64_t mdg_words_left(const mdg_words *words) { return words->count - words->next; }
/* The next word, not taken; "" after the last. */
static inline const char *mdg_words_peek(const mdg_words *words) {
  return words->next < words->count ? words->word[words->next] : "";
}
static inline void mdg_words_skip_rest(mdg_words *words) { words->next = words->count; }

/* Fails if a word is left. */
mdg_status mdg_words_end(const mdg_words *words);

/* The position of `word` in a list such as "box|lattice"; -1 if it is not there. */
int mdg_choice_index(const char *choices, const char *word);

/* Takes the next word only if it is one of `choices`. */
bool mdg_take_if(mdg_words *words, const char *choices);

mdg_status mdg_take_word(mdg_words *words, const char *what, const char **word);
mdg_status mdg_take_choice(mdg_words *words, const char *what, const char *choices, int *index);
mdg_status mdg_take_integer(mdg_words *words, const char *what, int64_t least, int64_t most, int64_t *value);
mdg_status mdg_take_real(mdg_words *words, const char *what, double *value);
mdg_status mdg_take_positive(mdg_words *words, const char *what, double *value);
mdg_status mdg_take_not_negative(mdg_words *words, const char *what, double *value);
mdg_status mdg_take_vec3(mdg_words *words, const char *what, mdg_vec3 *value);

#define MDG_LENGTH_OF(array) (sizeof(array) / sizeof *(array))

/* The row of a table whose first field, a list of choices, has `word`; NULL if there is none. */
const void *mdg_find_row(const void *rows, size_t row_count, size_t row_size, const char *word);
#define MDG_FIND_ROW(table, word) mdg_find_row((table), MDG_LENGTH_OF(table), sizeof *(table), (word))

/* The command line of another program. All zeros is an empty one. A NULL follows the last word. */
typedef struct {
  const char **at;
  int64_t count, capacity;
} mdg_argv;

/* Adds a word that is made printf-style. */
__attribute__((format(printf, 4, 5))) mdg_status mdg_add_word(mdg_arena *arena, mdg_argv *words, mdg_error *error,
                                                              const char *format, ...);

/* Adds words that outlive the command line. */
mdg_status mdg_add_words(mdg_arena *arena, mdg_argv *words, const char *const *more, int64_t count, mdg_error *error);

/* Each adds an option and its value as two words; for NULL or 0, nothing. */
mdg_status mdg_add_option(mdg_arena *arena, mdg_argv *words, const char *option, const char *value, mdg_error *error);
mdg_status mdg_add_count(mdg_arena *arena, mdg_argv *words, const char *option, int64_t value, mdg_error *error);

#endif
