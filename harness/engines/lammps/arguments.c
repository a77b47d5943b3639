/* Kinds of argument that many commands share. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/reader.h"

mdg_status mdg_lmp_take_switch(mdg_words *words, const char *what, bool *value) {
  int index;
  MDG_TRY(mdg_take_choice(words, what, "no|yes|off|on|false|true|0|1", &index));
  *value = index % 2;
  return MDG_OK;
}

mdg_status mdg_lmp_take_fraction(mdg_words *words, double *fraction) {
  MDG_TRY(mdg_take_not_negative(words, "the fraction", fraction));
  return *fraction <= 1 ? MDG_OK : MDG_BAD(words, "the fraction must be at most 1");
}

mdg_status mdg_lmp_take_range(mdg_words *words, const char *what, int64_t most, int64_t range[2]) {
  char *star = mdg_words_left(words) ? strchr(words->word[words->next], '*') : NULL;
  if (!star) {
    MDG_TRY(mdg_take_integer(words, what, 1, most, &range[0]));
    range[1] = range[0];
    return MDG_OK;
  }
  const char *word = words->word[words->next++];
  range[0] = 1;
  range[1] = most;
  *star = '\0';
  const bool read =
      (!word[0] || mdg_text_to_integer(word, &range[0])) && (!star[1] || mdg_text_to_integer(star + 1, &range[1]));
  *star = '*';
  if (read && range[0] >= 1 && range[0] <= range[1] && range[1] <= most) return MDG_OK;
  return MDG_BAD(words, "%s '%.80s' is not a range within 1 to %" PRId64, what, word, most);
}

mdg_status mdg_lmp_take_scale(const mdg_lmp *lmp, mdg_words *words, mdg_vec3 *scale) {
  int in_lattice;
  MDG_TRY(mdg_take_choice(words, "units", "box|lattice", &in_lattice));
  *scale = in_lattice ? lmp->lattice.spacing : mdg_vec(1, 1, 1);
  return MDG_OK;
}

mdg_status mdg_lmp_take_style(mdg_words *words, const char **style) {
  MDG_TRY(mdg_take_word(words, "the style", style));
  for (char *slash = strchr(words->word[words->next - 1], '/'); slash; slash = strchr(slash + 1, '/'))
    if (mdg_choice_index("gpu|intel|omp|opt|kk|kk/host|kk/device", slash + 1) >= 0) {
      *slash = '\0';
      break;
    }
  return MDG_OK;
}
