/* LAMMPS cannot be told to stop within a file. So the commands that choose the next line (include, jump, label, next
 * and if) are followed here, and LAMMPS evaluates their variables and conditions. It obeys all others itself. */
#include "harness/engines/lammps/library/drive.h"

#include <fnmatch.h>
#include <string.h>

#include "core/files.h"
#include "harness/engines/lammps/lammps.h"

enum { DEEPEST = 32 }; /* of include and if */

static const char MOVES_ATOMS[] =
    "run|minimize|minimize/kk|neb|neb/spin|prd|tad|temper|temper/*|hyper|rerun|"
    "dynamical_matrix*|third_order*|server|mdi";
/* Output, and how the work is shared out, which --set chooses. */
static const char IGNORED[] =
    "label|log|echo|thermo|thermo_style|thermo_modify|dump|dump_modify|undump|write_dump|"
    "restart|info|timer|processors|suffix|run_style";
static const char ONLY_READS[] = "include|jump|read_data|read_restart|read_dump|molecule|!(write)_coeff|*_style";
static const char NAMES_NO_FILE[] = "if|next|group|region|set|mass|units|lattice|velocity|boundary|unfix|uncompute";

/* Where LAMMPS leaves what it is asked to evaluate. */
#define ANSWER "mdgauge_answer"

typedef struct {
  mdg_arena *arena;
  const mdg_liblammps *library;
  const mdg_mirror *mirror;
  mdg_lmp_transcript *transcript;
  bool has_ended, skips_jump;
  int depth;
  int64_t nested_count; /* of included files, jumps and commands of `if` */
  mdg_error *error;
} driver;

/* A file that is being read. */
typedef struct {
  const char *path, *name; /* for opening it, and for messages */
  mdg_text text;
  const char *label;                 /* that a jump is looking for; NULL while commands are obeyed */
  const char *next_path, *next_name; /* where a jump goes once this line is done; NULL without one */
} source;

bool mdg_lmp_word_is(const mdg_lmp_command *command, int64_t index, const char *patterns) {
  char alternatives[512];
  (void)snprintf(alternatives, sizeof alternatives, "@(%s)", patterns);
  return index < command->count && fnmatch(alternatives, command->word[index], FNM_EXTMATCH) == 0;
}

const mdg_lmp_command *mdg_lmp_last(const mdg_lmp_transcript *transcript, const char *patterns) {
  for (int64_t n = transcript->count - 1; n >= 0; n--)
    if (mdg_lmp_is(&transcript->at[n], patterns)) return &transcript->at[n];
  return NULL;
}

mdg_status mdg_lmp_spell(mdg_arena *arena, const mdg_lmp_command *command, char **line, mdg_error *error) {
  size_t size = 1;
  for (int64_t w = 0; w < command->count; w++) size += strlen(command->word[w]) + 2 * strlen(command->quote[w]) + 1;
  MDG_NEW(arena, *line, (int64_t)size, error);
  char *end = *line;
  for (int64_t w = 0; w < command->count; w++)
    end += snprintf(end, size - (size_t)(end - *line), "%s%s%s%s", w ? " " : "", command->quote[w], command->word[w],
                    command->quote[w]);
  return MDG_OK;
}

/* The quotation marks that start here; "" if none do. */
static const char *quote_at(const char *text) {
  if (strncmp(text, "\"\"\"", 3) == 0) return "\"\"\"";
  return *text == '"' ? "\"" : *text == '\'' ? "'" : "";
}

/* Of the quoted text that starts here, with its marks; of all the rest if they are not closed. */
static size_t quoted_length(const char *text) {
  const char *quote = quote_at(text), *end = strstr(text + strlen(quote), quote);
  return end ? (size_t)(end - text) + strlen(quote) : strlen(text);
}

/* Of $x, ${name} or $(formula). */
static size_t reference_length(const char *text) {
  if (text[1] == '{') return strcspn(text, "}") + (strchr(text, '}') != NULL);
  if (text[1] != '(') return text[1] ? 2 : 1;
  size_t length = 2;
  for (int depth = 1; depth && text[length]; length++) depth += (text[length] == '(') - (text[length] == ')');
  return length;
}

static mdg_status answer(const driver *d, const char **value) {
  *value = d->library->extract_variable(d->library->handle, ANSWER, NULL);
  return *value ? MDG_OK : MDG_FAIL(d->error, MDG_ERROR_INPUT, "this liblammps does not give a variable's text");
}

/* Takes out the comment, and replaces the variables that are not in quotes. */
static mdg_status expand(const driver *d, mdg_arena *arena, const char *text, mdg_line *line) {
  const mdg_place place = d->transcript->end;
  MDG_TRY(mdg_line_append(arena, line, "", 0, place, d->error));
  while (*text && *text != '#') {
    const size_t length = *quote_at(text) ? quoted_length(text)
                          : *text == '$'  ? reference_length(text)
                                          : strcspn(text, "#$'\"");
    const char *value = text;
    if (*text == '$') {
      MDG_TRY(mdg_liblammps_say(d->library, d->error, "variable " ANSWER " string \"%.*s\"", (int)length, text));
      MDG_TRY(answer(d, &value));
    }
    MDG_TRY(mdg_line_append(arena, line, value, value == text ? length : strlen(value), place, d->error));
    text += length;
  }
  return MDG_OK;
}

static mdg_status split(const driver *d, const char *text, mdg_lmp_command *command) {
  int64_t room = 0, quote_room = 0;
  *command = (mdg_lmp_command){.before_box = !mdg_liblammps_setting(d->library, "box_exist")};
  while (*(text += strspn(text, MDG_BLANKS))) {
    const char *quote = quote_at(text);
    const size_t marks = strlen(quote), length = marks ? quoted_length(text) : strcspn(text, MDG_BLANKS);
    if (marks && !strstr(text + marks, quote)) return MDG_FAIL(d->error, MDG_ERROR_INPUT, "a quotation does not end");
    MDG_RESERVE(d->arena, command->word, room, command->count + 1, d->error);
    MDG_RESERVE(d->arena, command->quote, quote_room, command->count + 1, d->error);
    MDG_TRY(mdg_text_printf(d->arena, &command->word[command->count], d->error, "%.*s", (int)(length - 2 * marks),
                            text + marks));
    /* A # outside quotes came in a variable's value, and starts no comment. */
    command->quote[command->count++] = !marks && memchr(text, '#', length) ? "\"" : quote;
    text += length;
  }
  return MDG_OK;
}

static mdg_status bring_files(const driver *d, const mdg_lmp_command *command, mdg_lmp_command *given) {
  *given = *command;
  if (mdg_lmp_is(command, NAMES_NO_FILE)) return MDG_OK;
  /* A name in a variable counts where it is used. */
  if (mdg_lmp_is(command, "variable") && !mdg_lmp_word_is(command, 2, "file|atomfile")) return MDG_OK;
  if (mdg_lmp_is(command, "read_restart") && command->count > 1)
    MDG_TRY(mdg_mirror_bring_latest(d->mirror, command->word[1], d->error));
  MDG_NEW(d->arena, given->word, command->count, d->error);
  MDG_NEW(d->arena, given->quote, command->count, d->error);
  for (int64_t w = 0; w < command->count; w++) {
    char replacement[PATH_MAX] = "";
    /* What `print` prints is no name. */
    if (w > (mdg_lmp_is(command, "print") ? 1 : 0))
      MDG_TRY(mdg_mirror_bring(d->mirror, command->word[w], mdg_lmp_is(command, ONLY_READS), replacement, d->error));
    const bool is_replaced = *replacement;
    given->word[w] = command->word[w];
    given->quote[w] = is_replaced && !*command->quote[w] && strpbrk(replacement, " #$") ? "\"" : command->quote[w];
    if (is_replaced) MDG_TRY(mdg_text_printf(d->arena, &given->word[w], d->error, "%s", replacement));
  }
  return MDG_OK;
}

/* The random force of dissipative particle dynamics has no energy. It goes with the temperature, and the friction with
 * the velocities. */
static void stop_thermostats(const driver *d, const mdg_lmp_command *command) {
  static char zero[] = "0";
  for (int64_t w = 1; w + 2 < command->count; w++) {
    if (!mdg_lmp_word_is(command, w, MDG_LMP_DPD_STYLES)) continue;
    const bool ramps = mdg_lmp_word_is(command, w, "*/tstat*");
    command->word[w + 1] = zero;
    if (ramps) command->word[w + 2] = zero;
    (void)snprintf(d->transcript->thermostat, sizeof d->transcript->thermostat, "%s", command->word[w]);
  }
}

static mdg_status pass_on(driver *d, mdg_lmp_command command) {
  static char stand_in[] = "store/force";
  mdg_lmp_transcript *transcript = d->transcript;
  if (mdg_lmp_is(&command, "pair_style")) stop_thermostats(d, &command);
  /* These would wait for another program. Later commands may name them, so a fix that does nothing takes their place.
   */
  if (mdg_lmp_is(&command, "fix") && mdg_lmp_word_is(&command, 3, "imd|ipi|client/md|mdi/*")) {
    command.word[3] = stand_in;
    command.count = 4;
  }
  mdg_lmp_command given;
  char *line;
  MDG_TRY(bring_files(d, &command, &given));
  MDG_TRY(mdg_lmp_spell(d->arena, &given, &line, d->error));
  MDG_TRY(mdg_liblammps_obey(d->library, line, d->error));
  if (mdg_lmp_is(&command, "clear")) *transcript = (mdg_lmp_transcript){.end = transcript->end};
  if (mdg_lmp_is(&command, "next") && command.count > 1)
    d->skips_jump |= !d->library->has_id(d->library->handle, "variable", command.word[1]);
  if (mdg_lmp_is(&command, "variable|print|next|clear")) return MDG_OK;
  MDG_RESERVE(d->arena, transcript->at, transcript->capacity, transcript->count + 1, d->error);
  transcript->at[transcript->count++] = command;
  return MDG_OK;
}

static mdg_status read_file(driver *d, source *file);
static mdg_status obey(driver *d, source *file, const char *text);

/* Counts one more step of a kind that may go on for ever. */
static mdg_status count_nested(driver *d) {
  if (d->depth >= DEEPEST) return MDG_FAIL(d->error, MDG_ERROR_INPUT, "include and if are nested %d deep", DEEPEST);
  if (++d->nested_count <= MDG_LMP_MAX_NESTED) return MDG_OK;
  return MDG_FAIL(d->error, MDG_ERROR_INPUT, "more than %d included files, jumps and conditional commands",
                  MDG_LMP_MAX_NESTED);
}

static mdg_status holds(const driver *d, const char *condition, bool *result) {
  const char *value;
  MDG_TRY(mdg_liblammps_obey(d->library, "variable " ANSWER " string no", d->error));
  MDG_TRY(
      mdg_liblammps_say(d->library, d->error, "if \"\"\"%s \"\"\" then \"variable " ANSWER " string yes\"", condition));
  MDG_TRY(answer(d, &value));
  *result = strcmp(value, "yes") == 0;
  return MDG_OK;
}

/* if C then A ... elif C A ... else A ... */
static mdg_status branch(driver *d, source *file, const mdg_lmp_command *command) {
  if (!mdg_lmp_word_is(command, 2, "then")) return MDG_FAIL(d->error, MDG_ERROR_INPUT, "if: `then` is missing");
  bool is_taken;
  MDG_TRY(holds(d, command->word[1], &is_taken));
  for (int64_t w = 3; w < command->count && !d->has_ended; w++) {
    const bool is_else = mdg_lmp_word_is(command, w, "else");
    if (!is_else && !mdg_lmp_word_is(command, w, "elif")) {
      if (is_taken) MDG_TRY(obey(d, file, command->word[w]));
      continue;
    }
    if (is_taken) break;
    is_taken = is_else;
    if (!is_else && ++w < command->count) MDG_TRY(holds(d, command->word[w], &is_taken));
  }
  return MDG_OK;
}

static mdg_status go_to_file(driver *d, source *file, const mdg_lmp_command *command) {
  if (command->count < 2)
    return MDG_FAIL(d->error, MDG_ERROR_INPUT, "%s: the file's name is missing", command->word[0]);
  const bool is_jump = mdg_lmp_is(command, "jump"), is_self = is_jump && mdg_lmp_word_is(command, 1, "SELF");
  if (is_jump && d->skips_jump) return d->skips_jump = false, MDG_OK;
  mdg_lmp_command given;
  MDG_TRY(bring_files(d, command, &given));
  const char *original = mdg_mirror_original(d->mirror, command->word[1]);
  const char *path = is_self ? file->path : original ? original : given.word[1];
  if (!is_jump) return read_file(d, &(source){path, command->word[1]});
  file->next_path = path;
  file->next_name = is_self ? file->name : command->word[1];
  file->label = command->count > 2 ? command->word[2] : NULL;
  return MDG_OK;
}

/* A run before there are atoms or a potential has nothing to gate, and is left out. */
static bool has_case(const driver *d) {
  return mdg_liblammps_setting(d->library, "nlocal") > 0 &&
         mdg_lmp_last(d->transcript, "pair_style|bond_style|angle_style|read_restart|kim|kim_interactions");
}

static mdg_status obey(driver *d, source *file, const char *text) {
  MDG_SCOPED_ARENA(scratch);
  mdg_line line = {0};
  mdg_lmp_command command;
  MDG_TRY(expand(d, &scratch, text, &line));
  MDG_TRY(split(d, line.text, &command));
  if (!command.count || mdg_lmp_is(&command, IGNORED)) return MDG_OK;
  if (mdg_lmp_is(&command, "quit")) return d->has_ended = true, MDG_OK;
  if (mdg_lmp_is(&command, MOVES_ATOMS)) {
    d->has_ended = has_case(d);
    d->transcript->is_cut_short = d->has_ended && !mdg_lmp_is(&command, "run");
    return MDG_OK;
  }
  if (!mdg_lmp_is(&command, "if|include|jump")) return pass_on(d, command);
  MDG_TRY(count_nested(d));
  d->depth++;
  const mdg_status status = mdg_lmp_is(&command, "if") ? branch(d, file, &command) : go_to_file(d, file, &command);
  d->depth--;
  return status;
}

static bool is_within_triple_quotes(const char *text) {
  bool within = false;
  for (; (text = strstr(text, "\"\"\"")); text += 3) within = !within;
  return within;
}

/* Joins the lines that end in & or lie within triple quotes. `command->text` stays NULL at the end of the file. */
static mdg_status next_command(const driver *d, mdg_arena *arena, source *file, mdg_line *command) {
  for (char *text;;) {
    MDG_TRY(mdg_text_next(&file->text, &text, d->error));
    if (!text) return MDG_OK;
    if (!command->text) d->transcript->end = (mdg_place){file->name, file->text.place.line};
    mdg_text_make_plain(text);
    size_t length = strlen(text);
    while (length && strchr(MDG_BLANKS, text[length - 1])) length--;
    const bool goes_on = length && text[length - 1] == '&';
    MDG_TRY(mdg_line_append(arena, command, text, length - goes_on, d->transcript->end, d->error));
    if (goes_on) continue;
    if (!is_within_triple_quotes(command->text)) return MDG_OK;
    MDG_TRY(mdg_line_append(arena, command, "\n", 1, d->transcript->end, d->error));
  }
}

static mdg_status look_for_label(driver *d, source *file, const char *text) {
  text += strspn(text, MDG_BLANKS);
  if (strncmp(text, "label", strlen("label")) != 0) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_line line = {0};
  mdg_lmp_command command;
  MDG_TRY(expand(d, &scratch, text, &line));
  MDG_TRY(split(d, line.text, &command));
  if (mdg_lmp_is(&command, "label") && command.count > 1 && strcmp(command.word[1], file->label) == 0)
    file->label = NULL;
  return MDG_OK;
}

static mdg_status read_lines(driver *d, source *file) {
  while (!d->has_ended && !file->next_path) {
    MDG_SCOPED_ARENA(scratch);
    mdg_line command = {0};
    MDG_TRY(next_command(d, &scratch, file, &command));
    if (!command.text) break;
    MDG_TRY(file->label ? look_for_label(d, file, command.text) : obey(d, file, command.text));
  }
  if (!file->label || file->next_path) return MDG_OK;
  return MDG_FAIL(d->error, MDG_ERROR_INPUT, "there is no label %s to jump to", file->label);
}

static mdg_status read_file(driver *d, source *file) {
  for (;;) {
    mdg_status status = mdg_text_open(file->path, &file->text, d->error);
    if (status == MDG_OK) status = read_lines(d, file);
    mdg_text_close(&file->text);
    if (status != MDG_OK || d->has_ended || !file->next_path) return status;
    *file = (source){file->next_path, file->next_name, .label = file->label};
  }
}

mdg_status mdg_lmp_drive(mdg_arena *arena, const mdg_liblammps *library, const mdg_mirror *mirror, const char *script,
                         mdg_lmp_transcript *transcript, mdg_error *error) {
  mdg_error cause;
  driver d = {arena, library, mirror, transcript, .error = &cause};
  *transcript = (mdg_lmp_transcript){.end = {basename(script)}};
  const mdg_status status = read_file(&d, &(source){script, basename(script)});
  if (status != MDG_OK) mdg_error_at(error, transcript->end, NULL, "%s", cause.message);
  return status;
}
