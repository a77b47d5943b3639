#include "harness/engines/lammps/potential_file.h"

#include <inttypes.h>
#include <string.h>

static const double kcal_per_mol_in_ev = 23.060549;

int32_t mdg_lmp_find_element(const mdg_lmp_source *source, const char *name) {
  for (int32_t i = 0; i < source->element_count; i++)
    if (strcmp(source->element[i], name) == 0) return i;
  return -1;
}

static mdg_status take_elements(const mdg_lmp *lmp, mdg_words *words, mdg_lmp_source *source) {
  if (mdg_words_left(words) != lmp->type_count)
    return MDG_BAD(words, "%d atom types need as many element names, not %" PRId64, lmp->type_count,
                   mdg_words_left(words));
  for (int32_t type = 0; type < lmp->type_count; type++) {
    const char *name = words->word[words->next++];
    int32_t element = mdg_lmp_find_element(source, name);
    if (element < 0 && strcmp(name, "NULL") != 0) {
      if (source->element_count == MDG_LMP_MAX_ELEMENTS)
        return MDG_BAD(words, "there are more than %d elements", MDG_LMP_MAX_ELEMENTS);
      element = source->element_count++;
      if (snprintf(source->element[element], sizeof *source->element, "%s", name) >= (int)sizeof *source->element)
        return MDG_BAD(words, "the element name '%.80s' is too long", name);
    }
    source->element_of_type[type] = element;
  }
  return source->element_count ? MDG_OK : MDG_BAD(words, "every type is NULL");
}

mdg_status mdg_lmp_take_file_and_elements(mdg_lmp *lmp, mdg_words *words, mdg_lmp_source *source) {
  *source = (mdg_lmp_source){0};
  MDG_TRY(mdg_lmp_take_file(lmp, words, true, &source->path));
  return take_elements(lmp, words, source);
}

void mdg_lmp_assign_mapped(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_lmp_type_block types,
                           const mdg_lmp_source *source) {
  MDG_LMP_FOR_PAIRS(types, i, j) {
    if (source->element_of_type[i] >= 0 && source->element_of_type[j] >= 0)
      mdg_lmp_assign(lmp, part, mdg_lmp_pair_index(lmp, i, j));
  }
}

mdg_status mdg_lmp_take_source(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words, mdg_lmp_type_block types,
                               mdg_lmp_source *source) {
  if (types.first[0] != 1 || types.second[0] != 1 || types.first[1] != lmp->type_count ||
      types.second[1] != lmp->type_count)
    return MDG_BAD(words, "pair style %s takes its parameters from one line, 'pair_coeff * * FILE ELEMENT...'",
                   part->style->name);
  MDG_TRY(mdg_lmp_take_file_and_elements(lmp, words, source));
  MDG_LMP_FOR_PAIRS(types, i, j) lmp->pair.assigned[mdg_lmp_pair_index(lmp, i, j)] &= (uint16_t)~part->bit;
  mdg_lmp_assign_mapped(lmp, part, types, source);
  return MDG_OK;
}

bool mdg_lmp_same_source(const mdg_lmp_source *a, const mdg_lmp_source *b) {
  return strcmp(a->path, b->path) == 0 && memcmp(a->element, b->element, sizeof a->element) == 0 &&
         memcmp(a->element_of_type, b->element_of_type, sizeof a->element_of_type) == 0;
}

void mdg_lmp_put_source(FILE *stream, const mdg_lmp_written *part, const char *types, const int32_t *element_of_type) {
  MDG_PUT(stream, "pair_coeff %s%s %s", types, part->label, part->file);
  for (int32_t type = 0; type < part->system->type_count; type++) {
    if (element_of_type[type] < 0)
      MDG_PUT(stream, " NULL");
    else
      MDG_PUT(stream, " E%d", element_of_type[type] + 1);
  }
  MDG_PUT(stream, "\n");
}

bool mdg_lmp_has_null(const mdg_system *system, const int32_t *element_of_type) {
  for (int32_t type = 0; type < system->type_count; type++)
    if (element_of_type[type] < 0) return true;
  return false;
}

static mdg_status read_units(mdg_lmp_potential_file *file, const char *first_line) {
  const mdg_lmp *lmp = file->lmp;
  const char *tag = strstr(first_line, "UNITS:");
  char units[32];
  if (!tag || sscanf(tag, "UNITS:%*[ \t]%31s", units) != 1 || strcmp(units, lmp->units.name) == 0) return MDG_OK;
  const int from = mdg_choice_index("metal|real", units), to = mdg_choice_index("metal|real", lmp->units.name);
  if (from < 0 || to < 0)
    return MDG_BAD_AT(lmp->error, file->text.place, "the file is in %s units, which do not convert to %s", units,
                      lmp->units.name);
  file->energy_factor = from == 0 ? kcal_per_mol_in_ev : 1 / kcal_per_mol_in_ev;
  MDG_NOTE(lmp->log, "%s:1: energies converted from %s to %s units", file->text.place.path, units, lmp->units.name);
  return MDG_OK;
}

static mdg_status next_line(mdg_lmp_potential_file *file, char **line) {
  MDG_TRY(mdg_text_next(&file->text, line, file->lmp->error));
  if (!*line) return MDG_OK;
  mdg_text_make_plain(*line);
  return file->text.place.line == 1 ? read_units(file, *line) : MDG_OK;
}

mdg_status mdg_lmp_open_potential(const mdg_lmp *lmp, const char *path, int titles, mdg_lmp_potential_file *file) {
  *file = (mdg_lmp_potential_file){.lmp = lmp, .words = {.error = lmp->error}, .energy_factor = 1};
  MDG_TRY(mdg_case_open_text(lmp->result, path, &file->text, lmp->error));
  char *title;
  for (int n = 0; n < titles; n++) MDG_TRY(next_line(file, &title));
  return MDG_OK;
}

static int64_t count_words(const char *line) {
  int64_t count = 0;
  for (; *(line += strspn(line, MDG_BLANKS)); line += strcspn(line, MDG_BLANKS)) count++;
  return count;
}

mdg_status mdg_lmp_gather_words(mdg_lmp_potential_file *file, int64_t least) {
  mdg_arena *arena = &file->text.arena;
  mdg_words *words = &file->words;
  words->count = words->next = file->joined.length = 0;
  for (int64_t count = 0; count < least;) {
    char *line;
    MDG_TRY(next_line(file, &line));
    if (count == 0) words->place = file->text.place;
    if (!line) break;
    line[strcspn(line, "#")] = '\0';
    const int64_t more = count_words(line);
    if (more == 0) continue;
    if (count) MDG_TRY(mdg_line_append(arena, &file->joined, " ", 1, words->place, words->error));
    MDG_TRY(mdg_line_append(arena, &file->joined, line, strlen(line), words->place, words->error));
    count += more;
  }
  return file->joined.length ? mdg_words_split(arena, words, file->joined.text) : MDG_OK;
}

mdg_words *mdg_lmp_at_number(mdg_lmp_potential_file *file) {
  mdg_words *words = &file->words;
  const char *word = mdg_words_peek(words);
  const size_t sign = *word == '-' || *word == '+', length = sign + strspn(word + sign, MDG_DIGITS ".");
  const bool has_letter = word[length] == 'D' || word[length] == 'd';
  /* Fortran drops the letter to make room for a third digit. */
  const bool lacks_letter = (word[length] == '-' || word[length] == '+') && strlen(word + length) == strlen("-100");
  if (!has_letter && !lacks_letter) return words;
  char mended[sizeof file->mended];
  double value;
  if (snprintf(mended, sizeof mended, "%.*se%s", (int)length, word, word + length + has_letter) >= (int)sizeof mended ||
      !mdg_text_to_real(mended, &value))
    return words;
  if (!*file->mended)
    MDG_NOTE(file->lmp->log, "%s:%" PRId64 ": %s is read as %s; LAMMPS takes only exponents with an E",
             words->place.path, words->place.line, word, mended);
  words->word[words->next] = memcpy(file->mended, mended, sizeof mended);
  return words;
}
