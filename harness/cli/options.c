#include "harness/cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "harness/run/limits.h"

/* What follows an option, and so the type of its field. The kinds from WORDS on may be repeated. */
typedef enum {
  FLAG,       /* bool */
  WORD,       /* const char * */
  COUNT,      /* int64_t */
  NUMBER,     /* double */
  WORDS,      /* mdg_names */
  COUNTS,     /* mdg_counts, from N[,N...] */
  ASSIGNMENT, /* mdg_settings, from KEY=VALUE */
  TWO_WORDS   /* mdg_settings, from NAME VALUE */
} value_kind;

typedef struct {
  const char *name, *value;
  value_kind kind;
  size_t field;
  const char *help;
  const char *preset; /* the default, as a user would write it */
  double least, most;
} option_entry;

#define INTO(member) .field = offsetof(mdg_arguments, member)

#define QUOTED(words) #words
#define TEXT_OF(number) QUOTED(number)

static const option_entry options[MDG_OPTION_COUNT] = {
#define OPTION(id, ...) {__VA_ARGS__},
#include "harness/cli/option_table.h"
#undef OPTION
};

_Static_assert(MDG_OPTION_COUNT <= 128, "a set of options is 128 bits");

static bool takes(mdg_option_set taken, int option) {
  return (taken | MDG_TAKES(JSON) | MDG_TAKES(HELP)) >> option & 1;
}

/* Reads the first `length` characters of `text`. */
static mdg_status read_count(const option_entry *option, const char *text, size_t length, int64_t *count,
                             mdg_error *error) {
  errno = 0;
  *count = strtoll(text, NULL, 10);
  const bool digits = length > 0 && strspn(text, "0123456789") == length;
  if (digits && errno == 0 && (double)*count >= option->least && (double)*count <= option->most) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s: '%.*s' is not a whole number from %.0f to %.0f", option->name,
                  (int)length, text, option->least, option->most);
}

static mdg_status read_number(const option_entry *option, const char *text, double *number, mdg_error *error) {
  char *end;
  *number = strtod(text, &end);
  if (!*end && *number >= option->least && *number <= option->most) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s: '%s' is not a number from %g to %g", option->name, text, option->least,
                  option->most);
}

/* These three grow a list whose items are the parser's own, though its readers may not change them. */

static mdg_status add_word(mdg_arena *arena, mdg_names *words, const char *word, mdg_error *error) {
  const char **items = (const char **)words->at;
  MDG_RESIZE(arena, items, words->count + 1, error);
  items[words->count++] = word;
  words->at = items;
  return MDG_OK;
}

static mdg_status add_counts(mdg_arena *arena, const option_entry *option, const char *text, mdg_counts *counts,
                             mdg_error *error) {
  for (int64_t *items = (int64_t *)counts->at;; text++) {
    const size_t length = strcspn(text, ",");
    MDG_RESIZE(arena, items, counts->count + 1, error);
    counts->at = items;
    MDG_TRY(read_count(option, text, length, &items[counts->count++], error));
    text += length;
    if (!*text) return MDG_OK;
  }
}

static mdg_status add_setting(mdg_arena *arena, const option_entry *option, mdg_setting setting, mdg_settings *settings,
                              mdg_error *error) {
  for (int64_t i = 0; i < settings->count; i++)
    if (strcmp(settings->at[i].key, setting.key) == 0)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s %s is given twice", option->name, setting.key);
  mdg_setting *items = (mdg_setting *)settings->at;
  MDG_RESIZE(arena, items, settings->count + 1, error);
  items[settings->count++] = setting;
  settings->at = items;
  return MDG_OK;
}

static mdg_status add_assignment(mdg_arena *arena, const option_entry *option, const char *text, mdg_settings *settings,
                                 mdg_error *error) {
  const char *sign = strchr(text, '=');
  if (!sign || sign == text) return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s: '%s' is not KEY=VALUE", option->name, text);
  char *key;
  MDG_TRY(mdg_text_printf(arena, &key, error, "%.*s", (int)(sign - text), text));
  return add_setting(arena, option, (mdg_setting){key, sign + 1}, settings, error);
}

/* A value that looks like an option is one: the real value was forgotten. */
static bool is_value(const char *text) { return text && *text && strncmp(text, "--", 2) != 0; }

static mdg_status store(mdg_arena *arena, const option_entry *option, const char *text, const char *second,
                        mdg_arguments *result, mdg_error *error) {
  void *field = (char *)result + option->field;
  mdg_argv *typed = &result->typed[option - options];
  if (option->kind < WORDS) *typed = (mdg_argv){0};
  MDG_TRY(mdg_add_word(arena, typed, error, "--%s%s%s", option->name, text ? "=" : "", text ? text : ""));
  if (second) MDG_TRY(mdg_add_word(arena, typed, error, "%s", second));
  if (option->kind == FLAG) {
    *(bool *)field = true;
    return MDG_OK;
  }
  if (!is_value(text) || (option->kind == TWO_WORDS && !is_value(second)))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s needs %s", option->name, option->value);
  switch (option->kind) {
    case COUNT:
      return read_count(option, text, strlen(text), field, error);
    case NUMBER:
      return read_number(option, text, field, error);
    case WORDS:
      return add_word(arena, field, text, error);
    case COUNTS:
      return add_counts(arena, option, text, field, error);
    case ASSIGNMENT:
      return add_assignment(arena, option, text, field, error);
    case TWO_WORDS:
      return add_setting(arena, option, (mdg_setting){text, second}, field, error);
    default:
      *(const char **)field = text;
      return MDG_OK;
  }
}

/* Whether `word` is --NAME or --NAME=VALUE. getopt_long also takes abbreviations, which a new option would break. */
static bool spells(const char *word, const option_entry *option) {
  const size_t length = strlen(option->name);
  return strncmp(word, "--", 2) == 0 && strncmp(word + 2, option->name, length) == 0 &&
         (!word[2 + length] || word[2 + length] == '=');
}

static mdg_status refuse(const char *command, const char *word, mdg_option_set taken, mdg_error *error) {
  mdg_option_text option;
  if (mdg_options_find(taken, word, &option)) {
    if (!option.value_count) return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s takes no value", option.name);
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s needs %s", option.name, option.value);
  }
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s does not take %.*s; see `mdgauge %s --help`", command,
                  (int)strcspn(word, "="), word, command);
}

/* What getopt_long returns for an operand and, plus its number, for an option. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

mdg_status mdg_arguments_parse(mdg_arena *arena, int count, char **words, mdg_option_set taken, mdg_arguments *result,
                               mdg_error *error) {
  *result = (mdg_arguments){.steps = -1};
  mdg_default_request(&result->request, sizeof result->request);
  struct option known[MDG_OPTION_COUNT + 1] = {{0}};
  for (int o = 0, n = 0; o < MDG_OPTION_COUNT; o++) {
    if (options[o].preset && takes(taken, o))
      MDG_TRY(store(arena, &options[o], options[o].preset, NULL, result, error));
    const int argument = options[o].kind == FLAG ? no_argument : required_argument;
    if (takes(taken, o)) known[n++] = (struct option){options[o].name, argument, NULL, FIRST_OPTION + o};
  }
  bool given[MDG_OPTION_COUNT] = {false};
  /* "-" keeps the words in order, so that the one after an option's value can be taken too; ":" silences getopt. */
  for (int at = optind, code; (code = getopt_long(count, words, "-:h", known, NULL)) != -1; at = optind) {
    const int o = code - FIRST_OPTION;
    if (code == OPERAND) {
      MDG_TRY(add_word(arena, &result->operands, optarg, error));
    } else if (code == 'h') {
      result->help = true;
    } else if (o < 0 || !spells(words[at], &options[o])) {
      return refuse(words[0], words[at], taken, error);
    } else if (given[o] && options[o].kind != FLAG && options[o].kind < WORDS) {
      return MDG_FAIL(error, MDG_ERROR_INPUT, "--%s is given twice", options[o].name);
    } else {
      given[o] = true;
      const char *second = options[o].kind == TWO_WORDS && optind < count ? words[optind++] : NULL;
      MDG_TRY(store(arena, &options[o], optarg, second, result, error));
    }
  }
  result->operands_before_dashes = result->operands.count;
  while (optind < count) MDG_TRY(add_word(arena, &result->operands, words[optind++], error));
  result->request.cases = result->operands;
  if (result->atoms) result->request.sizes = (mdg_counts){&result->atoms, 1};
  return MDG_OK;
}

mdg_status mdg_arguments_spell(mdg_arena *arena, const mdg_arguments *arguments, mdg_option_set taken, mdg_argv *words,
                               mdg_error *error) {
  for (int o = 0; o < MDG_OPTION_COUNT; o++)
    if (taken >> o & 1) MDG_TRY(mdg_add_words(arena, words, arguments->typed[o].at, arguments->typed[o].count, error));
  MDG_TRY(mdg_add_word(arena, words, error, "--"));
  return mdg_add_words(arena, words, arguments->operands.at, arguments->operands.count, error);
}

bool mdg_options_next(mdg_option_set taken, int *at, mdg_option_text *text) {
  while (*at < MDG_OPTION_COUNT && !takes(taken, *at)) ++*at;
  if (*at == MDG_OPTION_COUNT) return false;
  const option_entry *option = &options[*at];
  const int value_count = (option->kind != FLAG) + (option->kind == TWO_WORDS);
  *text =
      (mdg_option_text){(mdg_option)(*at)++, value_count, option->name, option->value, option->help, option->preset};
  return true;
}

bool mdg_options_find(mdg_option_set taken, const char *word, mdg_option_text *text) {
  for (int at = 0; mdg_options_next(taken, &at, text);)
    if (spells(word, &options[text->id])) return true;
  return false;
}
