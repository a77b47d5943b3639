/* The lines of an .mdp file, and fetching their values. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

enum { MAX_KEYS = 4096, MAX_KEY_BYTES = 256 };

static const mdg_words *find_line(const mdg_gmx *gmx, const char *key) {
  for (int64_t n = 0; n < gmx->mdp.count; n++)
    if (mdg_gmx_choice_index(key, gmx->mdp.at[n].subject) >= 0) return &gmx->mdp.at[n];
  return NULL;
}

mdg_status mdg_gmx_add_line(mdg_gmx *gmx, mdg_place place, const char *key, const char *value) {
  mdg_words line = {.place = place, .error = gmx->error};
  char *text;
  MDG_TRY(mdg_text_printf(&gmx->arena, &text, gmx->error, "%s", key + strspn(key, MDG_BLANKS)));
  for (size_t length = strlen(text); length > 0 && strchr(MDG_BLANKS, text[length - 1]);) text[--length] = '\0';
  if (!*text) return MDG_BAD(&line, "there is no key before the '='");
  if (gmx->mdp.count == MAX_KEYS) return MDG_BAD(&line, "there are over %d keys", MAX_KEYS);
  if (strpbrk(text, "*|") || strlen(text) > MAX_KEY_BYTES) return MDG_BAD(&line, "'%.80s' is not a key", text);
  line.subject = mdg_gmx_choice_index("unconstrained-start", text) == 0 ? "continuation" : text;

  /* The overrides come first, and have no line number. */
  const mdg_words *earlier = find_line(gmx, line.subject);
  if (earlier && earlier->place.line == 0) return MDG_OK;
  if (earlier) return MDG_BAD(&line, "it is set on line %" PRId64 " too", earlier->place.line);
  MDG_TRY(mdg_text_printf(&gmx->arena, &text, gmx->error, "%s", value));
  MDG_TRY(mdg_words_split(&gmx->arena, &line, text));
  /* GROMACS takes a line without a value as one that is not there. */
  if (line.count > 0 || place.line == 0) MDG_GMX_PUSH(gmx, gmx->mdp, line);
  return MDG_OK;
}

mdg_status mdg_gmx_add_overrides(mdg_gmx *gmx) {
  const mdg_input *input = gmx->input;
  for (int32_t n = 0; n < input->setting_count; n++)
    MDG_TRY(mdg_gmx_add_line(gmx, (mdg_place){"--mdp", 0}, input->settings[n].key, input->settings[n].value));
  return MDG_OK;
}

mdg_status mdg_gmx_read_mdp(mdg_gmx *gmx) {
  MDG_TRY(mdg_gmx_add_overrides(gmx));
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_case_open_text(gmx->result, gmx->input->path, &file, gmx->error));
  for (;;) {
    char *text;
    MDG_TRY(mdg_text_next(&file, &text, gmx->error));
    if (!text) return mdg_gmx_screen_keys(gmx);
    text[strcspn(text, ";")] = '\0';
    text += strspn(text, MDG_BLANKS);
    if (!*text) continue;
    MDG_TRY(mdg_gmx_check_spaces(&(mdg_words){.place = file.place, .error = gmx->error}, text));
    char *sign = strchr(text, '=');
    if (!sign) return MDG_BAD_AT(gmx->error, file.place, "'%.80s' is not KEY = VALUE", text);
    *sign = '\0';
    MDG_TRY(mdg_gmx_add_line(gmx, file.place, text, sign + 1));
  }
}

mdg_words mdg_gmx_option(const mdg_gmx *gmx, const char *key) {
  const mdg_words *line = find_line(gmx, key);
  return line ? *line : (mdg_words){.place = {gmx->input->path, 0}, .subject = key, .error = gmx->error};
}

mdg_status mdg_gmx_choice(const mdg_gmx *gmx, const char *key, const char *choices, int *index) {
  mdg_words line = mdg_gmx_option(gmx, key);
  if (line.count == 0) return MDG_OK;
  const char *word = line.word[line.next++];
  *index = mdg_gmx_choice_index(choices, word);
  if (*index < 0) return MDG_BAD(&line, "'%.80s' is not supported; expected %s", word, choices);
  return mdg_words_end(&line);
}

mdg_status mdg_gmx_integer(const mdg_gmx *gmx, const char *key, int64_t least, int64_t most, int64_t *value) {
  mdg_words line = mdg_gmx_option(gmx, key);
  if (line.count > 0) MDG_TRY(mdg_take_integer(&line, "the value", least, most, value));
  return mdg_words_end(&line);
}

mdg_status mdg_gmx_real(const mdg_gmx *gmx, const char *key, mdg_gmx_taker take, double *value) {
  mdg_words line = mdg_gmx_option(gmx, key);
  if (line.count > 0) MDG_TRY(take(&line, "the value", value));
  return mdg_words_end(&line);
}

void mdg_gmx_blame(const mdg_gmx *gmx, const char *key, const char *format, ...) {
  char cause[sizeof gmx->error->message];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  const mdg_words line = mdg_gmx_option(gmx, key);
  mdg_error_at(gmx->error, line.place, line.subject, "%s", cause);
}

mdg_status mdg_gmx_forbid_steps(mdg_gmx *gmx, const char *key, const char *why) {
  if (gmx->result->no_dynamics) return MDG_OK;
  const mdg_words line = mdg_gmx_option(gmx, key);
  mdg_error cause;
  mdg_error_at(&cause, line.place, line.subject, "'%.80s' is not supported%s", mdg_words_peek(&line), why);
  char *text;
  MDG_TRY(mdg_text_printf(&gmx->result->arena, &text, gmx->error, "%s", cause.message));
  gmx->result->no_dynamics = text;
  return MDG_OK;
}
