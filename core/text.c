#include "core/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/files.h"

enum { CHUNK_BYTES = 1 << 16 };

void mdg_error_at(mdg_error *error, mdg_place place, const char *subject, const char *format, ...) {
  char cause[sizeof error->message], line[24] = "";
  MDG_PRINT_ARGUMENTS(cause, sizeof cause, format);
  for (char *at = cause; *at; at++)
    if ((unsigned char)*at < ' ' && !strchr("\t\n", *at)) *at = '?';
  if (place.line > 0) (void)snprintf(line, sizeof line, ":%" PRId64, place.line);
  mdg_error_write(error, "%s%s: %s%s%s", place.path, line, subject ? subject : "", subject ? ": " : "", cause);
}

mdg_status mdg_line_append(mdg_arena *arena, mdg_line *line, const char *text, size_t length, mdg_place place,
                           mdg_error *error) {
  const int64_t total = line->length + (int64_t)length;
  if (total > MDG_MAX_LINE_BYTES) return MDG_BAD_AT(error, place, "the line is over %d bytes long", MDG_MAX_LINE_BYTES);
  MDG_RESERVE(arena, line->text, line->capacity, total + 1, error);
  memcpy(line->text + line->length, text, length);
  line->text[total] = '\0';
  line->length = total;
  return MDG_OK;
}

mdg_status mdg_text_open(const char *path, mdg_text *text, mdg_error *error) {
  *text = (mdg_text){.place = {path, 0}};
  MDG_NEW(&text->arena, text->chunk, CHUNK_BYTES, error);
  MDG_TRY(mdg_guard_input(path, error));
  /* zlib hands over a file that is not gzip as it is. */
  text->stream = gzopen(path, "rbe");
  return text->stream ? MDG_OK : MDG_BAD_AT(error, text->place, "cannot open: %s", strerror(errno));
}

void mdg_text_open_string(const char *path, const char *string, mdg_text *text) {
  *text = (mdg_text){.place = {path, 0}, .chunk = (char *)string, .end = strlen(string), .is_string = true};
}

void mdg_text_close(mdg_text *text) {
  if (text->stream) (void)gzclose(text->stream);
  text->stream = NULL;
  mdg_arena_clear(&text->arena);
}

/* Leaves the chunk empty at the end of the file. */
static mdg_status refill(mdg_text *text, mdg_error *error) {
  const int count = text->is_string ? 0 : gzread(text->stream, text->chunk, CHUNK_BYTES);
  text->begin = 0;
  text->end = count > 0 ? (size_t)count : 0;
  if (count > 0 || text->is_string) return MDG_OK;
  int code;
  (void)gzerror(text->stream, &code);
  if (code == Z_OK) return MDG_OK;
  return MDG_BAD_AT(error, text->place, "cannot read: %s",
                    code == Z_ERRNO ? strerror(errno) : "the gzip data are damaged or cut short");
}

static mdg_status clean_line(mdg_text *text, char **result, mdg_error *error) {
  char *line = text->line.text;
  size_t length = (size_t)text->line.length;
  if (strlen(line) != length)
    return MDG_BAD_AT(error, text->place, "a NUL byte: the file is binary or UTF-16, not plain text");
  while (length > 0 && line[length - 1] == '\r') line[--length] = '\0';
  if (strchr(line, '\r')) return MDG_BAD_AT(error, text->place, "a carriage return without a line feed");
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  if (text->place.line == 1 && strncmp(line, byte_order_mark, 3) == 0) line += 3;
  *result = line;
  return MDG_OK;
}

mdg_status mdg_text_next(mdg_text *text, char **line, mdg_error *error) {
  *line = NULL;
  text->line.length = 0;
  text->place.line += !text->is_string;
  for (const char *newline = NULL; !newline;) {
    if (text->begin == text->end) MDG_TRY(refill(text, error));
    if (text->end == 0) {
      if (text->line.length > 0) break;
      text->place.line -= !text->is_string;
      return MDG_OK;
    }
    const char *start = text->chunk + text->begin;
    newline = memchr(start, '\n', text->end - text->begin);
    const size_t length = newline ? (size_t)(newline - start) : text->end - text->begin;
    MDG_TRY(mdg_line_append(&text->arena, &text->line, start, length, text->place, error));
    text->begin += length + (newline != NULL);
  }
  return clean_line(text, line, error);
}

/* The characters are those that LAMMPS replaces. Returns how many bytes `plain` stands for. */
static size_t replace_look_alike(const char *text, char *plain) {
  static const struct {
    const char *first, *last;
    char plain;
  } ranges[] = {
      {"\u00A0", "\u00A0", ' '},  {"\u02D6", "\u02D6", '+'}, {"\u02D7", "\u02D7", '-'}, {"\u2000", "\u200B", ' '},
      {"\u2018", "\u2019", '\''}, {"\u201C", "\u201D", '"'}, {"\u202F", "\u202F", ' '}, {"\u2060", "\u2060", ' '},
      {"\u2063", "\u2063", ' '},  {"\u2064", "\u2064", '+'}, {"\u2212", "\u2212", '-'}, {"\uFEFF", "\uFEFF", ' '},
  };
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
    const size_t length = strlen(ranges[i].first);
    if (strncmp(text, ranges[i].first, length) < 0 || strncmp(text, ranges[i].last, length) > 0) continue;
    *plain = ranges[i].plain;
    return length;
  }
  *plain = *text;
  return 1;
}

void mdg_text_make_plain(char *line) {
  while (*line && isascii(*line)) line++;
  for (const char *from = line; *from; line++) from += replace_look_alike(from, line);
  *line = '\0';
}

mdg_status mdg_text_vprintf(mdg_arena *arena, char **result, mdg_error *error, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  const int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  char *text;
  MDG_NEW(arena, text, (int64_t)length + 1, error);
  (void)vsnprintf(text, (size_t)length + 1, format, arguments);
  *result = text;
  return MDG_OK;
}

mdg_status mdg_text_printf(mdg_arena *arena, char **result, mdg_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const mdg_status status = mdg_text_vprintf(arena, result, error, format, arguments);
  va_end(arguments);
  return status;
}

static size_t sign_length(const char *text) { return *text == '+' || *text == '-'; }

void mdg_text_append(char *text, size_t size, const char *format, ...) {
  const size_t used = strlen(text);
  MDG_PRINT_ARGUMENTS(text + used, size - used, format);
}

size_t mdg_decimal_length(const char *text) {
  const size_t whole = strspn(text, MDG_DIGITS), point = text[whole] == '.';
  const size_t fraction = point ? strspn(text + whole + 1, MDG_DIGITS) : 0, length = whole + point + fraction;
  if (whole + fraction == 0) return 0;
  if (text[length] != 'e' && text[length] != 'E') return length;
  const size_t exponent = length + 1 + sign_length(text + length + 1), digits = strspn(text + exponent, MDG_DIGITS);
  return digits ? exponent + digits : length;
}

/* The "C" locale is built into libc: asking for it allocates nothing and cannot fail. */
static locale_t c_locale(void) {
  static _Thread_local locale_t locale;
  if (!locale) locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return locale;
}

bool mdg_text_to_real(const char *word, double *value) {
  const char *digits = word + sign_length(word);
  const size_t length = mdg_decimal_length(digits);
  *value = strtod_l(word, NULL, c_locale());
  return length > 0 && digits[length] == '\0' && isfinite(*value);
}

bool mdg_text_to_integer(const char *word, int64_t *value) {
  const char *digits = word + sign_length(word);
  const size_t length = strspn(digits, MDG_DIGITS);
  errno = 0;
  *value = strtoll_l(word, NULL, 10, c_locale());
  return length > 0 && digits[length] == '\0' && errno == 0;
}

void mdg_text_from_real(char text[MDG_REAL_TEXT_BYTES], const char *format, double value) {
  locale_t previous = uselocale(c_locale());
  (void)strfromd(text, MDG_REAL_TEXT_BYTES, format, value);
  (void)uselocale(previous);
}

int mdg_length_before(const char *text, const char *mark) {
  const char *end = strstr(text, mark);
  return (int)(end ? (size_t)(end - text) : strlen(text));
}
