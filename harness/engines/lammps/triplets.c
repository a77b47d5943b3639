#include "harness/engines/lammps/triplets.h"

#include <inttypes.h>

/* Two printings of one number to five significant digits differ by less than this, relatively. */
static const double rounding = 1e-4;

static int64_t entry_index(const mdg_lmp_source *source, int64_t i, int64_t j, int64_t k) {
  return (i * source->element_count + j) * source->element_count + k;
}

static mdg_status store_entry(mdg_lmp_potential_file *from, const mdg_lmp_triplet_format *format,
                              mdg_lmp_triplet_file *file) {
  mdg_words *words = &from->words;
  if (words->count != 3 + format->count)
    return MDG_BAD(words,
                   "an entry is three elements and %s numbers, ending with its line; this one has %" PRId64 " words",
                   format->count_in_words, words->count);
  char **name = words->word;
  int32_t element[3];
  for (int n = 0; n < 3; n++) {
    element[n] = mdg_lmp_find_element(&file->source, name[n]);
    if (element[n] < 0) return MDG_OK;
  }
  words->next = 3;
  mdg_lmp_entry *stored = &file->entries[entry_index(&file->source, element[0], element[1], element[2])];
  if (stored->place.line)
    return MDG_BAD(words, "entry %s %s %s repeats line %" PRId64, name[0], name[1], name[2], stored->place.line);
  for (int n = 0; n < format->count; n++) {
    const bool any_sign = format->may_be_negative >> n & 1;
    MDG_TRY((any_sign ? mdg_take_real : mdg_take_not_negative)(mdg_lmp_at_number(from), format->name[n],
                                                               &stored->number[n]));
    if (format->energies >> n & 1) stored->number[n] *= from->energy_factor;
  }
  stored->place = words->place;
  return MDG_OK;
}

static mdg_status read_entries(const mdg_lmp *lmp, const mdg_lmp_triplet_format *format, mdg_lmp_triplet_file *file) {
  MDG_SCOPED_POTENTIAL_FILE(from);
  MDG_TRY(mdg_lmp_open_potential(lmp, file->source.path, 0, &from));
  for (;;) {
    MDG_TRY(mdg_lmp_gather_words(&from, 3 + format->count));
    if (from.words.count == 0) return MDG_OK;
    MDG_TRY(store_entry(&from, format, file));
  }
}

mdg_status mdg_lmp_read_triplets(mdg_lmp *lmp, const mdg_words *words, const mdg_lmp_source *source,
                                 const mdg_lmp_triplet_format *format, mdg_lmp_triplet_file **file) {
  const int64_t n = source->element_count;
  mdg_arena *arena = &lmp->pair.arena;
  mdg_arena_release(arena, *file);
  *file = mdg_arena_resize(arena, NULL, 1, sizeof **file + (size_t)(n * n * n) * sizeof(mdg_lmp_entry), lmp->error);
  if (!*file) return MDG_ERROR_MEMORY;
  (*file)->source = *source;
  MDG_TRY(read_entries(lmp, format, *file));
  for (int64_t e = 0; e < n * n * n; e++)
    if (!(*file)->entries[e].place.line)
      return MDG_BAD(words, "%s has no entry %s %s %s", source->path, source->element[e / n / n],
                     source->element[e / n % n], source->element[e % n]);
  return MDG_OK;
}

static const mdg_lmp_triplet_file *file_of(const mdg_lmp_part *part) { return *(mdg_lmp_triplet_file **)part->state; }

static bool are_alike(const mdg_lmp *lmp, unsigned parts, int32_t a, int32_t b) {
  MDG_LMP_FOR_PARTS(lmp, part) {
    if (!(parts & part->bit)) continue;
    const int32_t *element = file_of(part)->source.element_of_type;
    if (element[a] != element[b]) return false;
  }
  for (int32_t other = 0; other < lmp->type_count; other++)
    if ((mdg_lmp_parts_between(lmp, a, other) ^ mdg_lmp_parts_between(lmp, b, other)) & parts) return false;
  return true;
}

static mdg_status find_elements(const mdg_lmp *lmp, const mdg_lmp_style *style, unsigned parts, mdg_lmp_alloy *alloy) {
  for (int32_t type = 0; type < lmp->type_count; type++) {
    bool takes_part = false;
    MDG_LMP_FOR_PARTS(lmp, part) takes_part |= parts & part->bit && mdg_lmp_acts_on(lmp, part, type);
    int32_t element = 0;
    while (takes_part && element < alloy->count && !are_alike(lmp, parts, alloy->type[element], type)) element++;
    if (element == MDG_LMP_MAX_ELEMENTS)
      return MDG_BAD_AT(lmp->error, lmp->pair.place, "the hybrid gives %s more than %d kinds of atom", style->name,
                        MDG_LMP_MAX_ELEMENTS);
    if (takes_part && element == alloy->count) alloy->type[alloy->count++] = type;
    alloy->element_of_type[type] = takes_part ? element : -1;
  }
  return MDG_OK;
}

mdg_status mdg_lmp_make_alloy(const mdg_lmp *lmp, const mdg_lmp_style *style, mdg_lmp_alloy *alloy) {
  unsigned parts = 0;
  MDG_LMP_FOR_PARTS(lmp, part) parts |= part->style == style ? part->bit : 0;
  *alloy = (mdg_lmp_alloy){0};
  MDG_NEW(&lmp->result->arena, alloy->element_of_type, lmp->type_count, lmp->error);
  MDG_TRY(find_elements(lmp, style, parts, alloy));
  for (int32_t i = 0; i < alloy->count; i++)
    for (int32_t j = 0; j < alloy->count; j++) {
      const unsigned acting = mdg_lmp_parts_between(lmp, alloy->type[i], alloy->type[j]) & parts;
      if (__builtin_popcount(acting) > 1)
        return MDG_BAD_AT(lmp->error, lmp->pair.place, "types %d and %d have more than one %s, which is not supported",
                          alloy->type[i] + 1, alloy->type[j] + 1, style->name);
      if (acting) alloy->part[i][j] = &lmp->pair.parts[__builtin_ctz(acting)];
    }
  return MDG_OK;
}

const mdg_lmp_entry *mdg_lmp_entry_of(const mdg_lmp_alloy *alloy, int64_t i, int64_t j, int64_t k) {
  const mdg_lmp_part *part = alloy->part[i][j];
  if (!part || part != alloy->part[i][k]) return NULL;
  const mdg_lmp_triplet_file *file = file_of(part);
  const int32_t *element = file->source.element_of_type, *type = alloy->type;
  return &file->entries[entry_index(&file->source, element[type[i]], element[type[j]], element[type[k]])];
}

double mdg_lmp_difference(const double *left, const double *right, size_t count) {
  double largest = 0;
  for (size_t n = 0; n < count; n++)
    if (left[n] != right[n]) largest = fmax(largest, fabs(left[n] - right[n]) / fmax(fabs(left[n]), fabs(right[n])));
  return largest;
}

void mdg_lmp_compare_mirrored(mdg_lmp_asymmetry *found, double difference, const mdg_lmp_entry *one,
                              const mdg_lmp_entry *other) {
  if (difference > found->largest) *found = (mdg_lmp_asymmetry){difference, one, other};
}

mdg_status mdg_lmp_judge_asymmetry(const mdg_lmp *lmp, const mdg_lmp_asymmetry *found, const char *terms,
                                   const char *order) {
  if (!found->one) return MDG_OK;
  const mdg_place place = found->one->place;
  if (found->largest > rounding)
    return MDG_BAD_AT(lmp->error, place,
                      "the %s parameters differ from those of the mirrored entry on line %" PRId64
                      ", so LAMMPS's forces would depend on %s",
                      terms, found->other->place.line, order);
  /* Products that are equal on paper can differ in their last bits. */
  if (found->largest > 1e-15)
    MDG_NOTE(lmp->log,
             "%s:%" PRId64 ": the %s parameters differ by %.1e from the mirrored entry on line %" PRId64
             "; the two are averaged",
             place.path, place.line, terms, found->largest, found->other->place.line);
  return MDG_OK;
}
