/* Computes are output, unless `velocity` or a thermostat takes its temperature from one. So the reader keeps the group
 * of each that is a plain `temp` with its usual degrees of freedom. */
#include "harness/engines/lammps/fix.h"

bool mdg_lmp_is_temperature_of(const mdg_lmp *lmp, const char *compute, uint32_t group) {
  const uint32_t *measured = mdg_lmp_find(&lmp->temperatures, compute);
  return measured && *measured == group;
}

mdg_status mdg_lmp_define_temperature(mdg_lmp *lmp, const mdg_words *words, const char *name, uint32_t group) {
  return mdg_lmp_define(lmp, words, &lmp->temperatures, name, &group, sizeof group);
}

static void follow_fix_modify(const mdg_lmp *lmp, mdg_words *words, const char *name) {
  fix *known = mdg_lmp_find(&lmp->fixes, name);
  for (; known && words->next < words->count; words->next++)
    if (mdg_take_if(words, "temp"))
      (void)snprintf(known->nvt.compute, sizeof known->nvt.compute, "%s", mdg_words_peek(words));
}

static void follow_compute_modify(mdg_lmp *lmp, mdg_words *words, const char *name) {
  const char *usual = lmp->dimension == 2 ? "2" : "3";
  while (words->next < words->count)
    if (!mdg_take_if(words, "extra|extra/dof"))
      words->next++;
    else if (!mdg_take_if(words, usual))
      (void)mdg_lmp_forget(lmp, &lmp->temperatures, name);
}

static mdg_status follow_words(mdg_lmp *lmp, mdg_words *words) {
  enum { COMPUTE, UNCOMPUTE, COMPUTE_MODIFY, FIX_MODIFY };
  int command;
  const char *name;
  uint32_t group;
  MDG_TRY(mdg_take_choice(words, "command", MDG_LMP_TEMPERATURE_COMMANDS, &command));
  MDG_TRY(mdg_take_word(words, "the name", &name));
  if (command == FIX_MODIFY) follow_fix_modify(lmp, words, name);
  if (command == COMPUTE_MODIFY) follow_compute_modify(lmp, words, name);
  if (command == UNCOMPUTE) (void)mdg_lmp_forget(lmp, &lmp->temperatures, name);
  if (command != COMPUTE) return MDG_OK;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &group));
  return mdg_take_if(words, "temp|temp/kk") ? mdg_lmp_define_temperature(lmp, words, name, group) : MDG_OK;
}

mdg_status mdg_lmp_follow_temperature(mdg_lmp *lmp, mdg_place place, const char *line) {
  MDG_SCOPED_ARENA(scratch);
  mdg_words words = {.place = place, .error = lmp->error};
  char *text;
  /* Output may name what only a running LAMMPS knows. As it was typed, such a word matches no compute or number. */
  mdg_status status = mdg_lmp_substitute(lmp, &words, line, &scratch, &text);
  if (status == MDG_ERROR_INPUT) status = mdg_text_printf(&scratch, &text, lmp->error, "%s", line);
  if (status == MDG_OK) status = mdg_lmp_split_command(&scratch, &words, text);
  if (status == MDG_OK) status = follow_words(lmp, &words);
  return status == MDG_ERROR_INPUT ? MDG_OK : status;
}
