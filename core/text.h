/* Text files as people save them, for any input format: plain or gzip, with or without a byte-order mark, carriage
 * returns or a last newline. Nothing here depends on the locale. */
#ifndef MDG_CORE_TEXT_H
#define MDG_CORE_TEXT_H

#include <stdbool.h>

#include "mdgauge/arena.h"

enum { MDG_MAX_LINE_BYTES = 1 << 20, MDG_REAL_TEXT_BYTES = 512 };

#define MDG_BLANKS " \t\n\v\f\r"
#define MDG_DIGITS "0123456789"

typedef struct {
  const char *path;
  int64_t line; /* from 1; 0 for the file as a whole */
} mdg_place;

/* Writes "FILE:LINE: subject: message". The subject may be NULL. Control characters are shown as "?". */
__attribute__((format(printf, 4, 5))) void mdg_error_at(mdg_error *error, mdg_place place, const char *subject,
                                                        const char *format, ...);

#define MDG_BAD_AT(error, place, ...) (mdg_error_at((error), (place), NULL, __VA_ARGS__), MDG_ERROR_INPUT)

/* A line under construction. All zeros is empty; `text` is terminated after the first append. */
typedef struct {
  char *text;
  int64_t length, capacity;
} mdg_line;

/* Fails, naming `place`, when the line would pass MDG_MAX_LINE_BYTES. */
mdg_status mdg_line_append(mdg_arena *arena, mdg_line *line, const char *text, size_t length, mdg_place place,
                           mdg_error *error);

typedef struct {
  mdg_place place; /* of the line last read */
  struct gzFile_s *stream;
  mdg_arena arena;
  mdg_line line;
  char *chunk;
  size_t begin, end; /* the unread part of the chunk */
  bool is_string;
} mdg_text;

/* `path` must outlive the reader and every place taken from it. */
mdg_status mdg_text_open(const char *path, mdg_text *text, mdg_error *error);

/* A reader of text that was made from the file `path`, so that its lines have no numbers. The text must outlive it. */
void mdg_text_open_string(const char *path, const char *string, mdg_text *text);

/* Gives the next line without its ending, or NULL after the last. The caller may change it; it lasts until the next
 * call. */
mdg_status mdg_text_next(mdg_text *text, char **line, mdg_error *error);

/* Harmless on a reader that is closed or was never opened. */
void mdg_text_close(mdg_text *text);

/* Declares a reader that is closed when it goes out of scope. */
#define MDG_SCOPED_TEXT(name) __attribute__((cleanup(mdg_text_close))) mdg_text name = {0}

/* Turns the Unicode blanks, quotes and signs that come with text pasted from a page into ASCII, in place. */
void mdg_text_make_plain(char *line);

/* A formatted string in the arena. */
__attribute__((format(printf, 4, 5))) mdg_status mdg_text_printf(mdg_arena *arena, char **result, mdg_error *error,
                                                                 const char *format, ...);

__attribute__((format(printf, 4, 0))) mdg_status mdg_text_vprintf(mdg_arena *arena, char **result, mdg_error *error,
                                                                  const char *format, va_list arguments);

/* In a function that is like printf: prints its arguments, which follow `format`, into `size` bytes at `text`. */
#define MDG_PRINT_ARGUMENTS(text, size, format)        \
  do {                                                 \
    va_list mdg_rest;                                  \
    va_start(mdg_rest, format);                        \
    (void)vsnprintf((text), (size), format, mdg_rest); \
    va_end(mdg_rest);                                  \
  } while (0)

/* Adds to the string in a buffer of `size` bytes as much as fits. */
__attribute__((format(printf, 3, 4))) void mdg_text_append(char *text, size_t size, const char *format, ...);

/* Where `mark` first starts in `text`; its end if it is not there. */
int mdg_length_before(const char *text, const char *mark);

/* The length of the unsigned decimal number that `text` starts with; 0 if there is none. */
size_t mdg_decimal_length(const char *text);

/* True if the whole word is a finite decimal number: no hexadecimal, "nan", "inf" or trailing letters. */
bool mdg_text_to_real(const char *word, double *value);
bool mdg_text_to_integer(const char *word, int64_t *value);

/* `format` is "%", an optional precision below 100, and one of "efgEFG". */
void mdg_text_from_real(char text[MDG_REAL_TEXT_BYTES], const char *format, double value);

#endif
