/* mdgauge complete: what may follow on a command line, for contrib/mdgauge.bash. It prints a word a line, and
 * ":files" or ":folders" where the shell should add those. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"
#include "harness/cli/command.h"
#include "harness/gates/gates.h"
#include "harness/run/choice.h"

/* The word being typed, and in --NAME=VALUE how much of it comes before the value. */
typedef struct {
  const char *word;
  int lead;
} stub;

/* Prints the candidate, which is made printf-style, if it begins with what was typed. */
__attribute__((format(printf, 2, 3))) static void offer(stub typed, const char *format, ...) {
  char candidate[256];
  MDG_PRINT_ARGUMENTS(candidate, sizeof candidate, format);
  const char *start = typed.word + typed.lead;
  if (strncmp(candidate, start, strlen(start)) == 0) printf("%.*s%s\n", typed.lead, typed.word, candidate);
}

/* Each of the choices in a|b|c, after `key` and `sign`. One in capitals is a placeholder. */
static void offer_choices(stub typed, const char *key, const char *sign, const char *choices) {
  for (; *choices; choices += *choices == '|') {
    const int length = (int)strcspn(choices, "|");
    if (!isupper((unsigned char)*choices)) offer(typed, "%s%s%.*s", key, sign, length, choices);
    choices += length;
  }
}

static void offer_variants(stub typed) {
  const bool has_key = strchr(typed.word + typed.lead, '=');
  for (int b = 0; b < MDG_LISTED_BACKEND_COUNT; b++)
    for (const mdg_variant *variant = mdg_listed_backend(b)->variants; variant && variant->key; variant++)
      if (has_key) {
        offer_choices(typed, variant->key, "=", variant->values);
      } else {
        offer(typed, "%s=", variant->key);
      }
}

/* `placeholder` is how --help shows the word, as in "[CASE...]" or "ref|gpu|PATH.so". */
static mdg_status offer_for(mdg_arena *arena, stub typed, const char *placeholder, mdg_error *error) {
  offer_choices(typed, "", "", placeholder + strspn(placeholder, "["));
  if (strstr(placeholder, "DIR")) puts(":folders");
  if (strstr(placeholder, "FILE") || strstr(placeholder, "PATH") || strstr(placeholder, "RECORD")) puts(":files");
  if (!strstr(placeholder, "CASE")) return MDG_OK;
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(arena, &catalog, error));
  for (int32_t c = 0; c < catalog.count; c++) offer(typed, "%s", catalog.cases[c].name);
  return MDG_OK;
}

static mdg_status offer_value(mdg_arena *arena, stub typed, const mdg_option_text *option, mdg_error *error) {
  if (option->id == MDG_OPTION_SET) offer_variants(typed);
  if (option->id == MDG_OPTION_GATE)
    for (const mdg_gate *gate = mdg_gates; gate->name; gate++) offer(typed, "%s", gate->name);
  return offer_for(arena, typed, option->value, error);
}

/* Where the words so far leave a command. */
typedef struct {
  mdg_option_text option; /* the last one */
  int values_due;         /* to that option */
  int64_t operands;
  bool options_ended;
} position;

static void pass_word(const mdg_command *command, const char *word, position *at) {
  if (at->values_due) {
    at->values_due--;
  } else if (at->options_ended || *word != '-') {
    at->operands++;
  } else if (strcmp(word, "--") == 0) {
    at->options_ended = true;
  } else if (mdg_options_find(command->options, word, &at->option) && at->option.value_count) {
    at->values_due = at->option.value_count - (strchr(word, '=') != NULL);
  }
}

static mdg_status offer_argument(mdg_arena *arena, const mdg_command *command, position at, const char *word,
                                 mdg_error *error) {
  const stub typed = {word};
  if (at.values_due) return offer_value(arena, typed, &at.option, error);
  if (at.operands < command->most_operands && (at.options_ended || *word != '-')) {
    /* Any operand but a folder may be a file. */
    if (!strstr(command->operands, "DIR")) puts(":files");
    return offer_for(arena, typed, command->operands, error);
  }
  if (at.options_ended) return MDG_OK;
  mdg_option_text option;
  const char *sign = strchr(word, '=');
  if (sign && mdg_options_find(command->options, word, &option))
    return offer_value(arena, (stub){word, (int)(sign + 1 - word)}, &option, error);
  for (int next = 0; mdg_options_next(command->options, &next, &option);) offer(typed, "--%s", option.name);
  return MDG_OK;
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  const mdg_names *words = &arguments->operands;
  const char *last = words->at[words->count - 1];
  if (words->count == 1 && *last == '-') offer_choices((stub){last}, "", "", "--help|--version");
  for (const mdg_command *const *command = mdg_commands; *command; command++) {
    if (!(*command)->summary) continue;
    if (words->count == 1) {
      offer((stub){last}, "%s", (*command)->name);
    } else if (strcmp(words->at[0], (*command)->name) == 0) {
      position at = {0};
      for (int64_t w = 1; w < words->count - 1; w++) pass_word(*command, words->at[w], &at);
      return offer_argument(call->arena, *command, at, last, error);
    }
  }
  return MDG_OK;
}

const mdg_command mdg_complete_command = {
    .name = "complete",
    .operands = "WORD...",
    .details = "Prints what the last word may become, for the shell's completion. It is not for use by hand.",
    .least_operands = 1,
    .most_operands = INT64_MAX,
    .run = run};
