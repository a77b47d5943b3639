/* The commands `variable` and `next`, and substitution of variables into a line. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/reader.h"

/* An opaque variable has a value only in a running LAMMPS. It may feed output, which is ignored. */
typedef enum { INDEX, STRING, EQUAL, LOOP, OPAQUE } variable_style;

enum { COUNTER_BYTES = 24 };

typedef struct {
  variable_style style;
  bool used;
  int64_t number, last; /* of a loop, or of the values of an index */
  int width;            /* of a loop's number */
  size_t offset;        /* of the present value in `text` */
  char text[];          /* the formula, or the values one after another */
} variable;

static bool counts(variable_style style) { return style == INDEX || style == LOOP; }

/* `head` is followed by `size` bytes of `text`. */
static mdg_status store(mdg_lmp *lmp, const mdg_words *words, const char *name, const variable *head, const char *text,
                        size_t size) {
  if (!name[0] || name[strspn(name, MDG_LMP_NAME_CHARACTERS)])
    return MDG_BAD(words, "the name '%.80s' may hold only letters, digits and underscores", name);
  const variable *old = mdg_lmp_find(&lmp->variables, name);
  const variable_style style = head->style;
  if (old && (counts(style) || (style == OPAQUE && counts(old->style)))) return MDG_OK;
  if (old && old->style != style && old->style != OPAQUE && style != OPAQUE)
    return MDG_BAD(words, "%.80s exists already with another style", name);
  MDG_SCOPED_ARENA(scratch);
  variable *made = mdg_arena_resize(&scratch, NULL, 1, sizeof *made + size, lmp->error);
  if (!made) return MDG_ERROR_MEMORY;
  *made = *head;
  made->used = old && old->used;
  memcpy(made->text, text, size);
  return mdg_lmp_define(lmp, words, &lmp->variables, name, made, sizeof *made + size);
}

static mdg_status define(mdg_lmp *lmp, const mdg_words *words, const char *name, variable_style style,
                         const char *text) {
  return store(lmp, words, name, &(variable){.style = style}, text, strlen(text) + 1);
}

mdg_status mdg_lmp_preset_variable(mdg_lmp *lmp, const mdg_setting *setting) {
  const mdg_words words = {.place = {lmp->script, 0}, .subject = "--var", .error = lmp->error};
  return define(lmp, &words, setting->key, INDEX, setting->value);
}

mdg_status mdg_lmp_spoil_variable(mdg_lmp *lmp, const mdg_words *words, const char *name) {
  return strchr(name, '$') ? MDG_OK : define(lmp, words, name, OPAQUE, "");
}

bool mdg_lmp_variable_is_used(const mdg_lmp *lmp, const char *name) {
  const variable *found = mdg_lmp_find(&lmp->variables, name);
  return !found || found->used;
}

static void write_counter(const variable *loop, char text[COUNTER_BYTES]) {
  (void)snprintf(text, COUNTER_BYTES, "%0*" PRId64, loop->width, loop->number);
}

static mdg_status define_loop(mdg_lmp *lmp, mdg_words *words, const char *name) {
  variable loop = {.style = LOOP, .number = 1};
  MDG_TRY(mdg_take_integer(words, "the loop's bound", 0, INT32_MAX, &loop.last));
  if (mdg_decimal_length(mdg_words_peek(words))) {
    loop.number = loop.last;
    MDG_TRY(mdg_take_integer(words, "the loop's end", loop.number, INT32_MAX, &loop.last));
  }
  if (mdg_take_if(words, "pad")) loop.width = snprintf(NULL, 0, "%" PRId64, loop.last);
  char text[COUNTER_BYTES] = "";
  write_counter(&loop, text);
  return store(lmp, words, name, &loop, text, sizeof text);
}

static mdg_status define_index(mdg_lmp *lmp, mdg_words *words, const char *name) {
  MDG_SCOPED_ARENA(scratch);
  const variable index = {.style = INDEX, .number = 1, .last = mdg_words_left(words)};
  mdg_line values = {0};
  do {
    const char *value;
    MDG_TRY(mdg_take_word(words, "the value", &value));
    MDG_TRY(mdg_line_append(&scratch, &values, value, strlen(value) + 1, words->place, lmp->error));
  } while (mdg_words_left(words));
  return store(lmp, words, name, &index, values.text, (size_t)values.length);
}

/* A variable that runs out of values is deleted, and the next jump is skipped. */
mdg_status mdg_lmp_next(mdg_lmp *lmp, mdg_words *words) {
  lmp->branches++;
  do {
    const char *name;
    MDG_TRY(mdg_take_word(words, "the variable", &name));
    variable *found = mdg_lmp_find(&lmp->variables, name);
    if (!found || !counts(found->style)) return MDG_BAD(words, "'%.80s' is no variable of style index or loop", name);
    if (found->number++ >= found->last)
      lmp->skip_jump |= mdg_lmp_forget(lmp, &lmp->variables, name);
    else if (found->style == LOOP)
      write_counter(found, found->text);
    else
      found->offset += strlen(found->text + found->offset) + 1;
  } while (mdg_words_left(words));
  return MDG_OK;
}

mdg_status mdg_lmp_variable(mdg_lmp *lmp, mdg_words *words) {
  const char *name, *text;
  MDG_TRY(mdg_take_word(words, "the name", &name));
  if (mdg_take_if(words, "delete")) {
    (void)mdg_lmp_forget(lmp, &lmp->variables, name);
    return MDG_OK;
  }
  if (mdg_take_if(words, "loop")) return define_loop(lmp, words, name);
  if (mdg_take_if(words, "atom|vector|format|internal|getenv|file|atomfile|world|universe|uloop|timer")) {
    mdg_words_skip_rest(words);
    return define(lmp, words, name, OPAQUE, "");
  }
  int style;
  MDG_TRY(mdg_take_choice(words, "style", "index|string|equal", &style));
  if (style == INDEX) return define_index(lmp, words, name);
  MDG_TRY(mdg_take_word(words, "the value", &text));
  if (mdg_words_left(words)) return MDG_BAD(words, "a value with spaces needs quotes");
  if (style != STRING) return define(lmp, words, name, (variable_style)style, text);

  MDG_SCOPED_ARENA(scratch);
  char *expanded;
  const mdg_status status = mdg_lmp_substitute(lmp, words, text, &scratch, &expanded);
  if (status == MDG_ERROR_INPUT && mdg_lmp_has_results(lmp)) {
    lmp->only_output = true;
    return mdg_lmp_spoil_variable(lmp, words, name);
  }
  MDG_TRY(status);
  return define(lmp, words, name, STRING, expanded);
}

static mdg_status use(mdg_lmp *lmp, const mdg_words *words, const char *name, const variable **result) {
  variable *found = mdg_lmp_find(&lmp->variables, name);
  if (!found) return MDG_BAD(words, "variable '%.80s' is not defined", name);
  if (found->style == OPAQUE)
    return MDG_BAD(words, "variable '%.80s' has a style that is not supported, or needs the results of a run", name);
  found->used = true;
  *result = found;
  return mdg_lmp_spend(lmp, words, strlen(found->text + found->offset));
}

/* A formula's value has 15 digits here, as in LAMMPS, even where another formula uses it. */
static mdg_status retrieve(mdg_lmp *lmp, const mdg_words *words, const char *name, char number[MDG_REAL_TEXT_BYTES],
                           const char **text) {
  const variable *found;
  MDG_TRY(use(lmp, words, name, &found));
  *text = found->text + found->offset;
  if (found->style != EQUAL) return MDG_OK;
  double value;
  MDG_TRY(mdg_lmp_evaluate(lmp, words, found->text, &value));
  mdg_text_from_real(number, "%.15g", value);
  *text = number;
  return MDG_OK;
}

mdg_status mdg_lmp_variable_number(mdg_lmp *lmp, const mdg_words *words, const char *name, double *value) {
  char number[MDG_REAL_TEXT_BYTES];
  const char *text;
  MDG_TRY(retrieve(lmp, words, name, number, &text));
  return mdg_text_to_real(text, value) ? MDG_OK : MDG_BAD(words, "variable %.80s is '%.80s', not a number", name, text);
}

mdg_status mdg_lmp_take_value(mdg_lmp *lmp, mdg_words *words, const char *what, double *value) {
  if (strncmp(mdg_words_peek(words), "v_", 2) != 0) return mdg_take_real(words, what, value);
  const char *name = words->word[words->next++] + 2;
  const variable *found;
  MDG_TRY(use(lmp, words, name, &found));
  if (found->style != EQUAL) return MDG_BAD(words, "variable %.80s must be of style equal", name);
  return mdg_lmp_evaluate(lmp, words, found->text, value);
}

size_t mdg_lmp_quoted_length(const char *text) {
  if (*text != '"' && *text != '\'') return 1;
  const char *quote = *text == '\'' ? "'" : strncmp(text, "\"\"\"", 3) == 0 ? "\"\"\"" : "\"";
  const char *closing = strstr(text + strlen(quote), quote);
  return closing ? (size_t)(closing - text) + strlen(quote) : strlen(text);
}

/* `formula` may end in a format such as ":%.3f". */
static mdg_status format_formula(mdg_lmp *lmp, const mdg_words *words, char *formula,
                                 char number[MDG_REAL_TEXT_BYTES]) {
  char format[8] = "%.20g", *colon = strstr(formula, ":%");
  if (colon) {
    /* A width only adds blanks, unless it starts with a zero. */
    const char *point = colon + 2 + (colon[2] == '0' ? 0 : strspn(colon + 2, MDG_DIGITS));
    const size_t digits = *point == '.' ? strspn(point + 1, MDG_DIGITS) : 0;
    if (digits < 1 || digits > 2 || mdg_choice_index("e|f|g|E|F|G", point + 1 + digits) < 0)
      return MDG_BAD(words, "the format '%.80s' is not supported", colon + 1);
    (void)snprintf(format, sizeof format, "%%%s", point);
    *colon = '\0';
  }
  double value;
  MDG_TRY(mdg_lmp_evaluate(lmp, words, formula, &value));
  mdg_text_from_real(number, format, value);
  return MDG_OK;
}

/* The length of the reference that starts at "$"; 0 if it is cut short. */
static size_t reference_length(const char *text) {
  if (text[1] == '{') {
    const char *closing = strchr(text, '}');
    return closing ? (size_t)(closing - text) + 1 : 0;
  }
  if (text[1] != '(') return text[1] ? 2 : 0;
  for (size_t i = 1, depth = 0; text[i]; i++) {
    depth += text[i] == '(';
    if (text[i] == ')' && --depth == 0) return i + 1;
  }
  return 0;
}

static mdg_status append_reference(mdg_lmp *lmp, const mdg_words *words, const char *text, size_t length,
                                   mdg_arena *arena, mdg_line *line) {
  const int bracketed = length > 2;
  char *inner, number[MDG_REAL_TEXT_BYTES];
  const char *value = number;
  MDG_TRY(mdg_text_printf(arena, &inner, lmp->error, "%.*s", (int)length - 1 - 2 * bracketed, text + 1 + bracketed));
  MDG_TRY(text[1] == '(' ? format_formula(lmp, words, inner, number) : retrieve(lmp, words, inner, number, &value));
  mdg_arena_release(arena, inner);
  return mdg_line_append(arena, line, value, strlen(value), words->place, lmp->error);
}

mdg_status mdg_lmp_substitute(mdg_lmp *lmp, const mdg_words *words, const char *text, mdg_arena *arena, char **result) {
  mdg_line line = {0};
  MDG_TRY(mdg_line_append(arena, &line, "", 0, words->place, lmp->error));
  for (size_t length; *text; text += length) {
    length = *text == '$' ? reference_length(text) : mdg_lmp_quoted_length(text);
    if (length == 0) return MDG_BAD(words, "'%.80s' is not a complete reference to a variable", text);
    MDG_TRY(*text == '$' ? append_reference(lmp, words, text, length, arena, &line)
                         : mdg_line_append(arena, &line, text, length, words->place, lmp->error));
  }
  *result = line.text;
  return MDG_OK;
}
