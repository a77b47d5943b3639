/* pair_modify, and what pair styles make of it: mixing rules and the factors of bonded pairs. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/pair.h"

enum { MIX, SHIFT, TAIL, COMPUTE };

static bool reads(const mdg_lmp_part *part, int keyword) {
  if (keyword == TAIL) return part->style->has_tail;
  return keyword < TAIL && part->style->mixes;
}

/* Applies one keyword to the parts from `first` up to `last`. */
static mdg_status take_keyword(mdg_lmp *lmp, mdg_words *words, mdg_lmp_part *first, const mdg_lmp_part *last) {
  int keyword, mixing = 0;
  bool on = false, is_read = false;
  const char *value;
  MDG_TRY(mdg_take_choice(
      words, "keyword",
      "mix|shift|tail|compute|table|table/disp|tabinner|tabinner/disp|neigh/trim|compute/tally|nofdotr", &keyword));
  const char *name = words->word[words->next - 1];
  if (keyword == MIX)
    MDG_TRY(mdg_take_choice(words, "mix", "geometric|arithmetic|sixthpower", &mixing));
  else if (keyword <= COMPUTE)
    MDG_TRY(mdg_lmp_take_switch(words, name, &on));
  else if (strcmp(name, "nofdotr") != 0)
    MDG_TRY(mdg_take_word(words, "the keyword's value", &value));
  if (keyword == COMPUTE && !on) return MDG_BAD(words, "keyword 'compute' is not supported, as it takes pairs away");
  if (keyword == TAIL) lmp->pair.tail = on;
  for (mdg_lmp_part *part = first; part < last; part++) {
    is_read |= reads(part, keyword);
    if (keyword == MIX) part->mixing = mixing;
    if (keyword == SHIFT) part->shifted = on;
    if (keyword == TAIL) part->tail = on;
  }
  if (!is_read) mdg_lmp_skip(&lmp->tuning, words->place, words->subject);
  return MDG_OK;
}

static mdg_status take_special(mdg_words *words, mdg_lmp_part *part) {
  int which;
  mdg_vec3 factor;
  MDG_TRY(mdg_take_choice(words, "special", "coul|lj|lj/coul", &which));
  MDG_TRY(mdg_take_vec3(words, "a factor", &factor));
  if (which == 0) return MDG_OK;
  for (int n = 0; n < 3; n++)
    if (factor.at[n] < 0 || factor.at[n] > 1) return MDG_BAD(words, "a factor must be from 0 to 1");
  memcpy(part->special_factor, factor.at, sizeof factor.at);
  part->has_special = true;
  return MDG_OK;
}

mdg_status mdg_lmp_pair_modify(mdg_lmp *lmp, mdg_words *words) {
  mdg_lmp_part *first = lmp->pair.parts, *last = first + lmp->pair.part_count;
  if (mdg_lmp_is_hybrid(lmp) && mdg_take_if(words, "pair")) {
    MDG_TRY(mdg_lmp_take_part(lmp, words, &first));
    last = first + 1;
    while (mdg_take_if(words, "special")) MDG_TRY(take_special(words, first));
    if (!mdg_words_left(words)) return MDG_OK;
  }
  do {
    MDG_TRY(take_keyword(lmp, words, first, last));
  } while (mdg_words_left(words));
  return MDG_OK;
}

double mdg_lmp_mix_lengths(const mdg_lmp_part *part, double a, double b) {
  if (part->mixing == MDG_LMP_GEOMETRIC) return sqrt(a * b);
  return part->mixing == MDG_LMP_ARITHMETIC ? (a + b) / 2 : pow((pow(a, 6) + pow(b, 6)) / 2, 1.0 / 6);
}

double mdg_lmp_mix_energies(const mdg_lmp_part *part, double a, double b, double sigma_a, double sigma_b) {
  if (part->mixing != MDG_LMP_SIXTH_POWER || sigma_a + sigma_b == 0) return sqrt(a * b);
  return 2 * sqrt(a * b) * pow(sigma_a * sigma_b, 3) / (pow(sigma_a, 6) + pow(sigma_b, 6));
}

mdg_status mdg_lmp_join_special_factors(const mdg_lmp *lmp, const mdg_lmp_part *part, double factor[4]) {
  const double *global = lmp->bonds.special_factor, *own = part->has_special ? part->special_factor : global;
  const bool is_first = factor[0] == 0;
  factor[0] = 1;
  for (int n = 0; n < 3; n++) {
    /* LAMMPS's lists do not mark the pairs whose factor is 0 or 1. */
    if ((global[n] == 0 || global[n] == 1) && own[n] != global[n])
      return MDG_BAD_AT(lmp->error, lmp->pair.place,
                        "pair_modify special cannot change a special_bonds factor of %g for %s", global[n],
                        part->style->name);
    if (!is_first && factor[n + 1] != own[n] && lmp->bonds.count)
      return MDG_BAD_AT(lmp->error, lmp->pair.place,
                        "more than one %s, with different special factors, is not supported", part->style->name);
    factor[n + 1] = own[n];
  }
  return MDG_OK;
}

/* A many-body style ignores the factors, but LAMMPS leaves a pair whose factor is 0 out of its list. */
static mdg_status check_exclusions(const mdg_lmp *lmp, const mdg_lmp_part *part) {
  const mdg_system *system = &lmp->result->system;
  for (int64_t i = 0; i < system->atom_count; i++)
    for (int64_t s = system->special_first[i]; s < system->special_first[i + 1]; s++) {
      const mdg_special other = system->special[s];
      if (lmp->bonds.special_factor[other.bonds - 1] == 0 &&
          mdg_lmp_acts_between(lmp, part, system->type[i], system->type[other.atom]))
        return MDG_BAD_AT(lmp->error, lmp->bonds.place,
                          "bonds with a special_bonds factor of 0, as between atoms %" PRId64 " and %" PRId64
                          ", are not supported with pair style %s",
                          system->id[i], system->id[other.atom], part->style->name);
    }
  return MDG_OK;
}

mdg_status mdg_lmp_finish_specials(mdg_lmp *lmp) {
  bool are_read = false;
  MDG_LMP_FOR_PARTS(lmp, part) {
    if (part->style->special_factors)
      are_read = true;
    else if (part->style != &mdg_lmp_zero)
      MDG_TRY(check_exclusions(lmp, part));
  }
  if (are_read) return MDG_OK;
  mdg_system *system = &lmp->result->system;
  mdg_arena_release(&lmp->result->arena, system->special_first);
  mdg_arena_release(&lmp->result->arena, system->special);
  system->special_first = NULL;
  system->special = NULL;
  return MDG_OK;
}
