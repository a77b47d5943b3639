/* From the lines of a script to commands: continuation, comments, quotes, and the commands that run other commands. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "harness/io/lammps/reader.h"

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

static void cut_comment(char *line) {
  while (*line && *line != '#') line += mdg_lmp_quoted_length(line);
  *line = '\0';
}

/* Quotes group words only where they open one, and are dropped. */
static mdg_status split_command(mdg_arena *arena, mdg_words *words, char *line) {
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

/* Adds a command to those that LAMMPS itself can be given. */
static mdg_status keep_command(mdg_lmp *lmp, const mdg_words *words, bool substituted) {
  char *text = (char *)lmp->result->source.commands;
  for (int64_t n = 0; n < words->count; n++) {
    const char *word = words->word[n], *quote = "";
    if (substituted && (!*word || strpbrk(word, MDG_BLANKS "#$&\"'")))
      quote = !strpbrk(word, "\"\n") ? "\"" : !strpbrk(word, "'\n") ? "'" : triple_quote;
    const int64_t needed = lmp->kept_length + (int64_t)(strlen(word) + 2 * strlen(quote)) + 2;
    MDG_RESERVE(&lmp->result->arena, text, lmp->kept_capacity, needed, lmp->error);
    lmp->kept_length += snprintf(text + lmp->kept_length, (size_t)(needed - lmp->kept_length), "%s%s%s%c", quote, word,
                                 quote, n + 1 < words->count ? ' ' : '\n');
  }
  lmp->result->source.commands = text;
  return MDG_OK;
}

static mdg_status dispatch(mdg_lmp *lmp, mdg_words *words) {
  const char *name = words->word[words->next++];
  if (passes_over(lmp, words->place, name)) return MDG_OK;
  const mdg_lmp_command_row *command = mdg_lmp_find_command(name);
  if (!command) return MDG_BAD(words, "command '%.80s' is not supported", name);
  words->subject = name;
  if (command->time == MDG_LMP_BEFORE_BOX && lmp->box.defined) return MDG_BAD(words, "the box exists already");
  if (command->time == MDG_LMP_AFTER_BOX && !lmp->box.defined)
    return MDG_BAD(words, "there is no box yet: create_box or read_data must come first");
  lmp->only_output = false;
  MDG_TRY(command->act(lmp, words));
  if (!lmp->has_run && !lmp->only_output && mdg_choice_index("include|if|quit|write_data|write_restart", name) < 0)
    MDG_TRY(keep_command(lmp, words, true));
  return mdg_words_end(words);
}

static mdg_status execute(mdg_lmp *lmp, mdg_place place, char *line) {
  MDG_SCOPED_ARENA(scratch);
  mdg_words words = {.place = place, .error = lmp->error};
  cut_comment(line);

  /* What is passed over may name results that only a running LAMMPS has, so look before substituting. */
  char *raw, *expanded;
  MDG_TRY(mdg_text_printf(&scratch, &raw, lmp->error, "%s", line));
  MDG_TRY(mdg_words_split(&scratch, &words, raw));
  if (words.count == 0) return MDG_OK;
  if (!lmp->has_run && mdg_choice_index("atom_modify|comm_modify|box", words.word[0]) >= 0)
    MDG_TRY(keep_command(lmp, &words, false));
  if (!strpbrk(words.word[0], "$\"'") && passes_over(lmp, place, words.word[0])) return MDG_OK;

  const mdg_status status = mdg_lmp_substitute(lmp, &words, line, &scratch, &expanded);
  if (status == MDG_ERROR_INPUT && lmp->has_run && mdg_take_if(&words, "variable"))
    return mdg_lmp_spoil_variable(lmp, &words, mdg_words_peek(&words));
  MDG_TRY(status);
  MDG_TRY(split_command(&scratch, &words, expanded));
  return words.count ? dispatch(lmp, &words) : MDG_OK;
}

/* Joins lines that end in "&" or lie within triple quotes. `place->line` is 0 at the end of the file. */
static mdg_status next_command(mdg_text *text, mdg_line *command, mdg_place *place, mdg_error *error) {
  command->length = 0;
  *place = (mdg_place){text->place.path, 0};
  for (bool quoted = false, continued = true; quoted || continued;) {
    char *line;
    MDG_TRY(mdg_text_next(text, &line, error));
    if (!line) return quoted ? MDG_BAD_AT(error, *place, "a triple quote is not closed") : MDG_OK;
    if (place->line == 0) *place = text->place;
    for (const char *at = strstr(line, triple_quote); at; at = strstr(at + 3, triple_quote)) quoted = !quoted;
    size_t length = strlen(line);
    while (length > 0 && strchr(MDG_BLANKS, line[length - 1])) length--;
    continued = length > 0 && line[length - 1] == '&';
    MDG_TRY(mdg_line_append(&text->arena, command, line, length - continued, *place, error));
    if (quoted && !continued) MDG_TRY(mdg_line_append(&text->arena, command, "\n", 1, *place, error));
  }
  return MDG_OK;
}

mdg_status mdg_lmp_read_script(mdg_lmp *lmp, const char *path) {
  MDG_SCOPED_TEXT(text);
  MDG_TRY(mdg_text_open(path, &text, lmp->error));
  mdg_line command = {0};
  while (!lmp->finished) {
    mdg_place place;
    MDG_TRY(next_command(&text, &command, &place, lmp->error));
    if (place.line == 0) break;
    MDG_TRY(execute(lmp, place, command.text));
  }
  if (!lmp->has_run) lmp->first_run = text.place;
  return MDG_OK;
}

/* Sets `path`, unless it is set already, if the first `length` bytes of `folder` name a folder with that file. */
static mdg_status look_in(mdg_lmp *lmp, const char *folder, size_t length, const char *name, const char **path) {
  if (*path) return MDG_OK;
  char *candidate;
  const char *separator = length > 0 && folder[length - 1] != '/' ? "/" : "";
  MDG_TRY(mdg_text_printf(&lmp->arena, &candidate, lmp->error, "%.*s%s%s", (int)length, folder, separator, name));
  struct stat status;
  if (stat(candidate, &status) == 0 && !S_ISDIR(status.st_mode))
    *path = candidate;
  else
    mdg_arena_release(&lmp->arena, candidate);
  return MDG_OK;
}

static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash - path) + 1 : 0;
}

static mdg_status look_for_potential(mdg_lmp *lmp, const char *name, const char **path) {
  static const char installed[] = "/usr/share/lammps/potentials";
  name += folder_length(name);
  for (const char *folders = getenv("LAMMPS_POTENTIALS"); folders && *folders;) {
    const size_t length = strcspn(folders, ":");
    MDG_TRY(look_in(lmp, folders, length, name, path));
    folders += length + (folders[length] != '\0');
  }
  return look_in(lmp, installed, strlen(installed), name, path);
}

mdg_status mdg_lmp_take_file(mdg_lmp *lmp, mdg_words *words, bool potential, const char **path) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the file's name", &name));
  *path = NULL;
  if (name[0] != '/') {
    /* LAMMPS resolves every name against one folder, so the main script's comes before an included script's. */
    MDG_TRY(look_in(lmp, lmp->script, folder_length(lmp->script), name, path));
    MDG_TRY(look_in(lmp, words->place.path, folder_length(words->place.path), name, path));
  }
  MDG_TRY(look_in(lmp, "", 0, name, path));
  if (potential) MDG_TRY(look_for_potential(lmp, name, path));
  char absolute[PATH_MAX];
  /* The command is kept for a LAMMPS that runs in another folder. */
  if (*path && realpath(*path, absolute))
    MDG_TRY(mdg_text_printf(&lmp->arena, &words->word[words->next - 1], lmp->error, "%s", absolute));
  if (*path) return MDG_OK;
  return MDG_BAD(words, "there is no file '%.300s' beside the script or in the working folder%s", name,
                 potential ? ", nor in $LAMMPS_POTENTIALS or /usr/share/lammps/potentials" : "");
}

static mdg_status descend(mdg_lmp *lmp, const mdg_words *words) {
  if (++lmp->depth > MDG_LMP_MAX_DEPTH) return MDG_BAD(words, "nested more than %d deep", MDG_LMP_MAX_DEPTH);
  if (++lmp->nested_count > MDG_LMP_MAX_NESTED)
    return MDG_BAD(words, "more than %d included files and conditional commands", MDG_LMP_MAX_NESTED);
  return MDG_OK;
}

mdg_status mdg_lmp_include(mdg_lmp *lmp, mdg_words *words) {
  const char *path;
  MDG_TRY(mdg_lmp_take_file(lmp, words, false, &path));
  MDG_TRY(mdg_words_end(words));
  MDG_TRY(descend(lmp, words));
  MDG_TRY(mdg_lmp_read_script(lmp, path));
  lmp->depth--;
  return MDG_OK;
}

/* A condition compares numbers, or is two words that start with a letter joined by == or !=. */
static mdg_status take_condition(mdg_lmp *lmp, mdg_words *words, bool *holds) {
  MDG_SCOPED_ARENA(scratch);
  const char *text;
  char *condition, left[256], relation[3], right[256], rest;
  MDG_TRY(mdg_take_word(words, "the condition", &text));
  MDG_TRY(mdg_lmp_substitute(lmp, words, text, &scratch, &condition));
  if (sscanf(condition, " %255[" MDG_LMP_NAME_CHARACTERS "] %2[=!] %255[" MDG_LMP_NAME_CHARACTERS "] %c", left,
             relation, right, &rest) == 3 &&
      relation[1] == '=' && !mdg_decimal_length(left) && !mdg_decimal_length(right)) {
    *holds = (strcmp(left, right) == 0) == (relation[0] == '=');
    return MDG_OK;
  }
  /* In a condition a word stands for itself, not for the value that it has in a formula. */
  if (condition[strspn(condition, MDG_DIGITS MDG_BLANKS ".eE+-()<>=!&|^")])
    return MDG_BAD(words, "the condition '%.80s' is neither numbers alone nor one comparison of two words", condition);
  double value;
  MDG_TRY(mdg_lmp_evaluate(lmp, words, condition, &value));
  *holds = value != 0;
  return MDG_OK;
}

static mdg_status take_branch(mdg_lmp *lmp, mdg_words *words, bool chosen) {
  while (mdg_words_left(words) && mdg_choice_index("elif|else", mdg_words_peek(words)) < 0) {
    char *command = words->word[words->next++];
    if (!chosen || lmp->finished) continue;
    MDG_TRY(descend(lmp, words));
    MDG_TRY(execute(lmp, words->place, command));
    lmp->depth--;
  }
  if (chosen) mdg_words_skip_rest(words);
  return MDG_OK;
}

mdg_status mdg_lmp_if(mdg_lmp *lmp, mdg_words *words) {
  bool holds, first = true;
  do {
    const mdg_status status = take_condition(lmp, words, &holds);
    if (status == MDG_ERROR_INPUT && lmp->has_run) {
      /* It depends on how the run went. */
      mdg_lmp_skip(&lmp->late, words->place, "if");
      mdg_words_skip_rest(words);
      return MDG_OK;
    }
    MDG_TRY(status);
    if (first && !mdg_take_if(words, "then")) return MDG_BAD(words, "'then' must follow the condition");
    first = false;
    MDG_TRY(take_branch(lmp, words, holds));
  } while (mdg_take_if(words, "elif"));
  return mdg_take_if(words, "else") ? take_branch(lmp, words, true) : MDG_OK;
}
