/* The order in which commands are obeyed: `include`, `jump`, `label` and `if`. Each script is read once and kept, so
 * a turn of a loop costs only its own commands. */
#include <string.h>

#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/reader.h"

/* Loops, includes and variables may expand the scripts to FREE_MIB and GROWTH times their size. A command or a use of
 * a variable counts as OVERHEAD bytes more than its text, which bounds the number of short ones. */
enum { FREE_MIB = 32, GROWTH = 32, OVERHEAD = 32 };

typedef struct {
  const char *text;
  int64_t line;
  int64_t landed_at; /* 1 + the reader's `branches` when a jump last came here */
} command;

typedef struct mdg_lmp_script {
  mdg_place end;
  command *commands; /* the last is empty */
  int64_t count, capacity;
  mdg_lmp_names labels; /* the index of each */
} script;

mdg_status mdg_lmp_spend(mdg_lmp *lmp, const mdg_words *words, size_t bytes) {
  lmp->obeyed_bytes += (int64_t)bytes + OVERHEAD;
  if (lmp->obeyed_bytes <= ((int64_t)FREE_MIB << 20) + GROWTH * lmp->script_bytes) return MDG_OK;
  return MDG_BAD(words, "loops, includes and variables expand the script past %d MiB and %d times its size", FREE_MIB,
                 GROWTH);
}

/* Joins lines that end in "&" or lie within triple quotes. `place->line` is 0 at the end of the file. */
static mdg_status next_command(mdg_text *text, mdg_line *joined, mdg_place *place, mdg_error *error) {
  static const char triple_quote[] = "\"\"\"";
  joined->length = 0;
  *place = (mdg_place){text->place.path, 0};
  for (bool quoted = false, continued = true; quoted || continued;) {
    char *line;
    MDG_TRY(mdg_text_next(text, &line, error));
    if (!line) return quoted ? MDG_BAD_AT(error, *place, "a triple quote is not closed") : MDG_OK;
    if (place->line == 0) *place = text->place;
    mdg_text_make_plain(line);
    for (const char *at = strstr(line, triple_quote); at; at = strstr(at + 3, triple_quote)) quoted = !quoted;
    size_t length = strlen(line);
    while (length > 0 && strchr(MDG_BLANKS, line[length - 1])) length--;
    continued = length > 0 && line[length - 1] == '&';
    MDG_TRY(mdg_line_append(&text->arena, joined, line, length - continued, *place, error));
    if (quoted && !continued) MDG_TRY(mdg_line_append(&text->arena, joined, "\n", 1, *place, error));
  }
  return MDG_OK;
}

/* As in LAMMPS, the first label of a name counts, and no variable is substituted into it. */
static mdg_status note_label(mdg_lmp *lmp, script *loaded, mdg_place place, char *line) {
  if (!strstr(line, "label")) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_words words = {.place = place, .subject = "label", .error = lmp->error};
  const mdg_status status = mdg_lmp_split_command(&scratch, &words, line);
  if (status != MDG_OK) return status == MDG_ERROR_INPUT ? MDG_OK : status;
  if (!mdg_take_if(&words, "label") || mdg_lmp_find(&loaded->labels, mdg_words_peek(&words))) return MDG_OK;
  return mdg_lmp_define(lmp, &words, &loaded->labels, mdg_words_peek(&words), &(int64_t){loaded->count - 1},
                        sizeof(int64_t));
}

static mdg_status add_command(mdg_lmp *lmp, script *loaded, int64_t line, const char *text) {
  char *copy;
  MDG_TRY(mdg_text_printf(&lmp->arena, &copy, lmp->error, "%s", text));
  MDG_RESERVE(&lmp->arena, loaded->commands, loaded->capacity, loaded->count + 1, lmp->error);
  loaded->commands[loaded->count++] = (command){.text = copy, .line = line};
  lmp->script_bytes += (int64_t)strlen(text) + 1;
  return MDG_OK;
}

static mdg_status load(mdg_lmp *lmp, const char *path, script *loaded) {
  MDG_SCOPED_TEXT(text);
  MDG_TRY(mdg_case_open_text(lmp->result, path, &text, lmp->error));
  for (mdg_line joined = {0};;) {
    mdg_place place;
    MDG_TRY(next_command(&text, &joined, &place, lmp->error));
    if (place.line == 0) break;
    mdg_lmp_cut_comment(joined.text);
    if (!joined.text[strspn(joined.text, MDG_BLANKS)]) continue;
    MDG_TRY(add_command(lmp, loaded, place.line, joined.text));
    MDG_TRY(note_label(lmp, loaded, place, joined.text));
  }
  loaded->end = text.place;
  return add_command(lmp, loaded, text.place.line, "");
}

static mdg_status take_script(mdg_lmp *lmp, mdg_words *words, script **found) {
  const char *path;
  MDG_TRY(mdg_lmp_take_file(lmp, words, false, &path));
  const char *absolute = words->word[words->next - 1];
  if (!mdg_lmp_find(&lmp->scripts, absolute)) {
    script loaded = {0};
    MDG_TRY(load(lmp, path, &loaded));
    MDG_TRY(mdg_lmp_define(lmp, words, &lmp->scripts, absolute, &loaded, sizeof loaded));
  }
  *found = mdg_lmp_find(&lmp->scripts, absolute);
  return MDG_OK;
}

/* Ends with the script, or with the one that it jumps to. */
static mdg_status obey(mdg_lmp *lmp, script *first) {
  const mdg_lmp_cursor caller = lmp->cursor;
  mdg_lmp_cursor *at = &lmp->cursor;
  mdg_place place = first->end;
  for (*at = (mdg_lmp_cursor){first, 0}; !lmp->finished && at->next < at->script->count;) {
    const command *next = &at->script->commands[at->next++];
    place = (mdg_place){at->script->end.path, next->line};
    lmp->at_label = false;
    MDG_TRY(mdg_lmp_execute(lmp, place, next->text));
  }
  if (!lmp->has_run) lmp->first_run = place;
  *at = caller;
  return MDG_OK;
}

mdg_status mdg_lmp_read_script(mdg_lmp *lmp) {
  script *loaded;
  MDG_NEW(&lmp->arena, loaded, 1, lmp->error);
  MDG_TRY(load(lmp, lmp->script, loaded));
  return obey(lmp, loaded);
}

static mdg_status count_detour(mdg_lmp *lmp, const mdg_words *words) {
  if (++lmp->nested_count <= MDG_LMP_MAX_NESTED) return MDG_OK;
  return MDG_BAD(words, "more than %d included files, jumps and conditional commands", MDG_LMP_MAX_NESTED);
}

static mdg_status descend(mdg_lmp *lmp, const mdg_words *words) {
  if (++lmp->depth > MDG_LMP_MAX_DEPTH) return MDG_BAD(words, "nested more than %d deep", MDG_LMP_MAX_DEPTH);
  return count_detour(lmp, words);
}

mdg_status mdg_lmp_include(mdg_lmp *lmp, mdg_words *words) {
  script *included;
  MDG_TRY(take_script(lmp, words, &included));
  MDG_TRY(mdg_words_end(words));
  MDG_TRY(descend(lmp, words));
  MDG_TRY(obey(lmp, included));
  lmp->depth--;
  return MDG_OK;
}

mdg_status mdg_lmp_label(mdg_lmp *lmp, mdg_words *words) {
  (void)lmp;
  const char *name;
  return mdg_take_word(words, "the name", &name);
}

mdg_status mdg_lmp_jump(mdg_lmp *lmp, mdg_words *words) {
  if (lmp->skip_jump) {
    lmp->skip_jump = false;
    mdg_words_skip_rest(words);
    return MDG_OK;
  }
  mdg_lmp_cursor target = {lmp->cursor.script, 0};
  if (!mdg_take_if(words, "SELF")) MDG_TRY(take_script(lmp, words, &target.script));
  if (mdg_words_left(words)) {
    const char *name = words->word[words->next++];
    const int64_t *label = mdg_lmp_find(&target.script->labels, name);
    if (!label) return MDG_BAD(words, "there is no label '%.80s' in %s", name, target.script->end.path);
    target.next = *label + 1;
    lmp->at_label = true;
  }
  int64_t *landed_at = &target.script->commands[target.next].landed_at;
  if (*landed_at == lmp->branches + 1) return MDG_BAD(words, "the loop has no 'next' or 'if' to end it");
  *landed_at = lmp->branches + 1;
  lmp->cursor = target;
  return count_detour(lmp, words);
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
    char *line = words->word[words->next++];
    /* While LAMMPS looks for a label it obeys nothing else. */
    if (!chosen || lmp->finished || lmp->at_label) continue;
    mdg_lmp_cut_comment(line);
    MDG_TRY(descend(lmp, words));
    MDG_TRY(mdg_lmp_execute(lmp, words->place, line));
    lmp->depth--;
  }
  if (chosen) mdg_words_skip_rest(words);
  return MDG_OK;
}

mdg_status mdg_lmp_if(mdg_lmp *lmp, mdg_words *words) {
  mdg_words branches = *words;
  branches.next++;
  MDG_TRY(mdg_lmp_refuse_programs(&branches));
  lmp->branches++;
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
