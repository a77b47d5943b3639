/* One command of a script: its comment, quotes and words, and whether it is obeyed, ignored or refused. */
#include <string.h>

#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/reader.h"

static const char triple_quote[] = "\"\"\"";

void mdg_lmp_skip(mdg_lmp_skipped *skipped, mdg_place place, const char *name) {
  static const char more[] = ", ...";
  char *names = skipped->names;
  const size_t used = strlen(names), length = strlen(name), room = sizeof skipped->names - used;
  if (length == 0 || strstr(names, more)) return;
  for (const char *at = strstr(names, name); at; at = strstr(at + 1, name))
    if ((at == names || (at > names + 1 && at[-2] == ',')) && (at[length] == ',' || !at[length])) return;
  if (used == 0) skipped->first = place;
  if (length + 2 + sizeof more <= room)
    (void)snprintf(names + used, room, "%s%s", used ? ", " : "", name);
  else
    (void)snprintf(names + used, room, "%s", more);
}

void mdg_lmp_cut_comment(char *line) {
  while (*line && *line != '#') line += mdg_lmp_quoted_length(line);
  *line = '\0';
}

mdg_status mdg_lmp_split_command(mdg_arena *arena, mdg_words *words, char *line) {
  words->count = words->next = 0;
  for (line += strspn(line, MDG_BLANKS); *line; line += strspn(line, MDG_BLANKS)) {
    const size_t quotes = strncmp(line, triple_quote, 3) == 0 ? 3 : *line == '"' || *line == '\'';
    const size_t length = quotes ? mdg_lmp_quoted_length(line) : strcspn(line, MDG_BLANKS);
    if (length < 2 * quotes || strncmp(line, line + length - quotes, quotes) != 0)
      return MDG_BAD(words, "a quote is not closed");
    if (line[length] && !strchr(MDG_BLANKS, line[length])) return MDG_BAD(words, "a space must follow a closing quote");
    MDG_TRY(mdg_words_add(arena, words, line + quotes));
    char *next = line + length + (line[length] != '\0');
    line[length - quotes] = '\0';
    line = next;
  }
  return MDG_OK;
}

/* Notes a command that has no part in the case. */
static bool passes_over(mdg_lmp *lmp, mdg_place place, const char *name) {
  const mdg_lmp_command_row *command = mdg_lmp_find_command(name);
  if (command && !command->act)
    mdg_lmp_skip(&lmp->tuning, place, name);
  else if (lmp->has_run && !(command && command->time == MDG_LMP_EVEN_AFTER_RUN))
    mdg_lmp_skip(&lmp->late, place, name);
  else
    return false;
  return true;
}

mdg_status mdg_lmp_refuse_programs(const mdg_words *commands) {
  for (int64_t n = commands->next; n < commands->count; n++) {
    char name[8];
    const char *start = commands->word[n] + strspn(commands->word[n], MDG_BLANKS "\"'");
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(start, MDG_BLANKS "\"'#"), start);
    if (mdg_choice_index("shell|python", name) >= 0)
      return MDG_BAD(commands, "command '%s' is refused: an input never runs a program", name);
  }
  return MDG_OK;
}

static mdg_status refuse_program(const mdg_words *words) {
  mdg_words name = *words;
  name.count = 1;
  return mdg_lmp_refuse_programs(&name);
}

/* Adds a command to those that LAMMPS itself can be given. It stays on one line, so that no word can pass for one. */
static mdg_status keep_command(mdg_lmp *lmp, const mdg_words *words, bool substituted) {
  char *text = (char *)lmp->result->source.commands;
  for (int64_t n = 0; n < words->count; n++) {
    char *word = words->word[n];
    for (char *end = strchr(word, '\n'); end; end = strchr(end, '\n')) *end = ' ';
    const char *quote = "";
    if (substituted && (!*word || strpbrk(word, MDG_BLANKS "#$&\"'")))
      quote = !strchr(word, '"') ? "\"" : !strchr(word, '\'') ? "'" : triple_quote;
    const int64_t needed = lmp->kept_length + (int64_t)(strlen(word) + 2 * strlen(quote)) + 2;
    MDG_RESERVE(&lmp->result->arena, text, lmp->kept_capacity, needed, lmp->error);
    lmp->kept_length += snprintf(text + lmp->kept_length, (size_t)(needed - lmp->kept_length), "%s%s%s%c", quote, word,
                                 quote, n + 1 < words->count ? ' ' : '\n');
  }
  lmp->result->source.commands = text;
  return MDG_OK;
}

mdg_status mdg_lmp_keep_line(mdg_lmp *lmp, const char *line) {
  MDG_SCOPED_ARENA(scratch);
  mdg_words words = {.error = lmp->error};
  char *copy;
  MDG_TRY(mdg_text_printf(&scratch, &copy, lmp->error, "%s", line));
  MDG_TRY(mdg_words_split(&scratch, &words, copy));
  return keep_command(lmp, &words, false);
}

static mdg_status keep_tuning(mdg_lmp *lmp, const char *line) {
  MDG_SCOPED_ARENA(scratch);
  char *marked;
  MDG_TRY(mdg_text_printf(&scratch, &marked, lmp->error, MDG_LMP_TUNING_MARK "%s", line));
  return mdg_lmp_keep_line(lmp, marked);
}

static mdg_status dispatch(mdg_lmp *lmp, mdg_words *words) {
  MDG_TRY(refuse_program(words));
  const char *name = words->word[words->next++];
  if (passes_over(lmp, words->place, name)) return MDG_OK;
  const mdg_lmp_command_row *command = mdg_lmp_find_command(name);
  if (!command) return MDG_BAD(words, "command '%.80s' is not supported", name);
  words->subject = name;
  if (command->time == MDG_LMP_BEFORE_BOX && lmp->box.defined) return MDG_BAD(words, "the box exists already");
  if (command->time == MDG_LMP_AFTER_BOX && !lmp->box.defined)
    return MDG_BAD(words, "there is no box yet: create_box or read_data must come first");
  lmp->only_output = false;
  const mdg_words whole = *words; /* a command may cut off its last words */
  MDG_TRY(command->act(lmp, words));
  if (!lmp->has_run && !lmp->only_output &&
      mdg_choice_index("include|if|jump|label|quit|write_data|write_restart", name) < 0)
    MDG_TRY(keep_command(lmp, &whole, true));
  return mdg_words_end(words);
}

mdg_status mdg_lmp_execute(mdg_lmp *lmp, mdg_place place, const char *line) {
  MDG_SCOPED_ARENA(scratch);
  mdg_words words = {.place = place, .error = lmp->error};
  MDG_TRY(mdg_lmp_spend(lmp, &words, strlen(line)));

  /* What is ignored may name results that only a running LAMMPS has, so look before substituting. */
  char *raw, *expanded;
  MDG_TRY(mdg_text_printf(&scratch, &raw, lmp->error, "%s", line));
  MDG_TRY(mdg_words_split(&scratch, &words, raw));
  if (words.count == 0) return MDG_OK;
  MDG_TRY(refuse_program(&words));
  if (!lmp->has_run && mdg_choice_index("print|write_data|write_coeff", words.word[0]) >= 0)
    MDG_TRY(mdg_lmp_note_output(lmp, place, line));
  if (!lmp->has_run && mdg_choice_index(MDG_LMP_TEMPERATURE_COMMANDS, words.word[0]) >= 0)
    MDG_TRY(mdg_lmp_follow_temperature(lmp, place, line));
  if (!lmp->has_run && mdg_choice_index("atom_modify|comm_modify|box", words.word[0]) >= 0)
    MDG_TRY(keep_command(lmp, &words, false));
  if (!lmp->has_run && mdg_choice_index("package|suffix|newton|processors|comm_style", words.word[0]) >= 0)
    MDG_TRY(keep_tuning(lmp, line));
  if (!strpbrk(words.word[0], "$\"'") && passes_over(lmp, place, words.word[0])) return MDG_OK;

  const mdg_status status = mdg_lmp_substitute(lmp, &words, line, &scratch, &expanded);
  if (status == MDG_ERROR_INPUT && mdg_lmp_has_results(lmp) && mdg_take_if(&words, "variable"))
    return mdg_lmp_spoil_variable(lmp, &words, mdg_words_peek(&words));
  MDG_TRY(status);
  MDG_TRY(mdg_lmp_split_command(&scratch, &words, expanded));
  return words.count ? dispatch(lmp, &words) : MDG_OK;
}
