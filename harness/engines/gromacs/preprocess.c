/* The preprocessor of topologies: includes, macros, conditions and continuation lines. */
#include <string.h>

#include "harness/engines/gromacs/reader.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" MDG_DIGITS

enum { MAX_DEPTH = 64 }; /* of includes, of conditions, and of macros within macros */
enum { MAX_INCLUDES = 100000 };

typedef struct {
  mdg_place place;
  bool holds, had_else;
} condition;

typedef struct {
  mdg_gmx *gmx;
  int depth;
  mdg_arena *arena; /* of the joined line */
  mdg_words line;   /* its place is that of the first of the lines that are joined */
  mdg_line joined;
  condition open[MAX_DEPTH];
  int open_count;
} source;

static mdg_status read_file(mdg_gmx *gmx, const char *path, int depth);

/* -1 for a name that is not defined. */
static int64_t find_macro(const mdg_gmx *gmx, const char *name) { return mdg_gmx_find(gmx, "macro", &name, 1); }

bool mdg_gmx_is_defined(const mdg_gmx *gmx, const char *macro) { return find_macro(gmx, macro) >= 0; }

static mdg_status define(mdg_gmx *gmx, const mdg_words *line, const char *name, const char *text) {
  if (!*name || (*text && name[strspn(name, NAME_LETTERS)]))
    return MDG_BAD(line, "a macro's name must be letters, digits and underscores, not '%.80s'", name);
  if (find_macro(gmx, name) < 0) {
    MDG_TRY(mdg_gmx_enter(gmx, line, "macro", &name, 1, gmx->macros.count));
    MDG_GMX_PUSH(gmx, gmx->macros, NULL);
  }
  return mdg_gmx_keep(gmx, text, &gmx->macros.at[find_macro(gmx, name)]);
}

static mdg_status predefine(mdg_gmx *gmx) {
  const mdg_words line = mdg_gmx_option(gmx, "define");
  for (int64_t n = 0; n < line.count; n++) {
    if (strncmp(line.word[n], "-D", 2) != 0) return MDG_BAD(&line, "'%.80s' is not -DNAME[=TEXT]", line.word[n]);
    char *name;
    MDG_TRY(mdg_text_printf(&gmx->arena, &name, gmx->error, "%s", line.word[n] + 2));
    char *text = name + strcspn(name, "=");
    if (*text) *text++ = '\0';
    MDG_TRY(define(gmx, &line, name, text));
  }
  return MDG_OK;
}

/* GROMACS applies its macros once each, oldest first, so a macro's text is open only to those defined after it. */
static mdg_status expand(source *in, const char *text, int64_t oldest, int depth) {
  mdg_gmx *gmx = in->gmx;
  if (depth > MAX_DEPTH) return MDG_BAD(&in->line, "macros are nested over %d deep", MAX_DEPTH);
  while (*text) {
    const size_t name_length = strspn(text, NAME_LETTERS);
    const size_t length = name_length ? name_length : strcspn(text, NAME_LETTERS);
    const int64_t start = in->joined.length;
    MDG_TRY(mdg_line_append(in->arena, &in->joined, text, length, in->line.place, gmx->error));
    text += length;
    const int64_t macro = name_length ? find_macro(gmx, in->joined.text + start) : -1;
    if (macro < oldest || !*gmx->macros.at[macro]) continue;
    in->joined.length = start;
    MDG_TRY(mdg_gmx_spend(gmx, in->line.place, strlen(gmx->macros.at[macro])));
    MDG_TRY(expand(in, gmx->macros.at[macro], macro + 1, depth + 1));
  }
  return MDG_OK;
}

static bool is_active(const source *in) {
  for (int n = 0; n < in->open_count; n++)
    if (!in->open[n].holds) return false;
  return true;
}

/* Cuts the first word off `text`, and returns the rest. */
static char *cut_word(char *text) {
  char *rest = text + strcspn(text, MDG_BLANKS);
  if (*rest) *rest++ = '\0';
  return rest + strspn(rest, MDG_BLANKS);
}

static mdg_status open_condition(source *in, const mdg_words *line, char *name, bool wanted) {
  const bool more = *cut_word(name), defined = find_macro(in->gmx, name) >= 0;
  if (!*name) return MDG_BAD(line, "the condition has no name");
  if (more && defined && is_active(in))
    return MDG_BAD(line, "GROMACS would take what follows %.80s, even a comment, as part of the name", name);
  if (in->open_count == MAX_DEPTH) return MDG_BAD(line, "conditions are nested over %d deep", MAX_DEPTH);
  in->open[in->open_count++] = (condition){.place = line->place, .holds = defined == wanted};
  return MDG_OK;
}

static mdg_status include(const source *in, const mdg_words *line, char *quoted) {
  if (*quoted != '"' && *quoted != '<') return MDG_BAD(line, "#include needs a file's name in quotes");
  /* Without a closing quote, the name runs to the end of the line. */
  quoted[1 + strcspn(quoted + 1, "\"<>")] = '\0';
  if (in->depth == MAX_DEPTH)
    return MDG_BAD(line, "includes are nested over %d deep; does one include itself?", MAX_DEPTH);
  if (++in->gmx->include_count > MAX_INCLUDES) return MDG_BAD(line, "there are over %d includes", MAX_INCLUDES);
  const char *path;
  MDG_TRY(mdg_gmx_search(in->gmx, line->place, quoted + 1, &path));
  if (path) return read_file(in->gmx, path, in->depth + 1);
  return MDG_BAD(line, "cannot find %.200s beside this file, in GMXLIB or in an installed GROMACS", quoted + 1);
}

static mdg_status obey(source *in, mdg_place place, char *name) {
  const mdg_words line = {.place = place, .error = in->gmx->error};
  char *argument = cut_word(name);
  MDG_TRY(mdg_gmx_check_spaces(&line, name));
  if (mdg_choice_index("ifdef|ifndef", name) >= 0) return open_condition(in, &line, argument, name[2] == 'd');
  if (mdg_choice_index("else|endif", name) >= 0) {
    if (in->open_count == 0) return MDG_BAD(&line, "#%s without #ifdef or #ifndef", name);
    condition *last = &in->open[in->open_count - 1];
    const bool ends = strcmp(name, "endif") == 0;
    if (!ends && last->had_else) return MDG_BAD(&line, "a second #else");
    *last = (condition){last->place, !last->holds, true};
    in->open_count -= ends;
    return MDG_OK;
  }
  if (!is_active(in)) return MDG_OK;
  if (strcmp(name, "include") == 0) return include(in, &line, argument);
  if (strcmp(name, "error") == 0) return MDG_BAD(&line, "#error %.400s", argument);
  const char *text = cut_word(argument);
  if (strcmp(name, "define") == 0) return define(in->gmx, &line, argument, text);
  if (strcmp(name, "undef") == 0) return mdg_gmx_enter(in->gmx, &line, "macro", &(const char *){argument}, 1, -1);
  return MDG_BAD(&line, "#%.80s is not a directive that GROMACS knows", name);
}

static mdg_status hand_over(source *in) {
  if (in->joined.length == 0) return MDG_OK;
  in->joined.length = 0;
  in->joined.text[strcspn(in->joined.text, ";")] = '\0';
  return mdg_gmx_topology_line(in->gmx, &in->line, in->joined.text);
}

static mdg_status take_line(source *in, mdg_place place, char *text) {
  text += strspn(text, MDG_BLANKS);
  size_t length = strlen(text);
  while (length > 0 && strchr(MDG_BLANKS, text[length - 1])) text[--length] = '\0';
  if (*text == '#') return obey(in, place, text + 1 + strspn(text + 1, MDG_BLANKS));
  if (!is_active(in)) return MDG_OK;
  /* As in GROMACS, a backslash continues even a comment. */
  const bool continues = length > 0 && text[length - 1] == '\\';
  if (continues) text[length - 1] = ' ';
  if (in->joined.length == 0) in->line.place = place;
  MDG_TRY(expand(in, text, 0, 0));
  return continues ? MDG_OK : hand_over(in);
}

static mdg_status read_file(mdg_gmx *gmx, const char *path, int depth) {
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_gmx_open(gmx, path, depth == 0 ? gmx->result->source.top_text : NULL, &file));
  source in = {.gmx = gmx, .depth = depth, .arena = &file.arena, .line.error = gmx->error};
  bool again;
  MDG_TRY(mdg_gmx_visit(gmx, path, &again));
  for (;;) {
    char *text;
    MDG_TRY(mdg_text_next(&file, &text, gmx->error));
    if (!text) break;
    const size_t bytes = (size_t)file.line.length + 1;
    if (again) MDG_TRY(mdg_gmx_spend(gmx, file.place, bytes));
    if (!again) mdg_gmx_earn(gmx, bytes);
    MDG_TRY(take_line(&in, file.place, text));
  }
  if (in.open_count > 0)
    return MDG_BAD_AT(gmx->error, in.open[in.open_count - 1].place, "this condition has no #endif");
  return hand_over(&in);
}

mdg_status mdg_gmx_preprocess(mdg_gmx *gmx) {
  MDG_TRY(mdg_gmx_list_folders(gmx));
  MDG_TRY(predefine(gmx));
  return read_file(gmx, gmx->input->files.top, 0);
}
