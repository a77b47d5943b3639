/* Pair style sw and its potential files. An entry is three elements, the first central, and eleven numbers. The bond
 * from i to j takes its parameters from entry i-j-j; the angle takes lambda, epsilon and cos theta0 from entry i-j-k.
 */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/pair.h"

#define WRITTEN_FILE MDG_INPUT_STEM ".sw"

enum { EPSILON, SIGMA, LITTLE_A, LAMBDA, GAMMA, COS_THETA0, BIG_A, BIG_B, P, Q, TOL, NUMBER_COUNT };
enum { ENTRY_WORDS = 3 + NUMBER_COUNT };

/* Two printings of one number to five significant digits differ by less than this, relatively. */
static const double rounding = 1e-4;
static const double kcal_per_mol_in_ev = 23.060549;

typedef struct {
  double number[NUMBER_COUNT];
  int64_t line; /* 0 until it is read */
} entry;

typedef char element_name[32];

typedef struct {
  const char *path;
  bool two_body_only; /* when it was read: LAMMPS then drops lambda for good */
  int32_t element_count;
  element_name element[MDG_LMP_MAX_ELEMENTS];
  int32_t element_of_type[MDG_LMP_MAX_TYPES];
  entry entries[]; /* [i][j][k] */
} sw_file;

typedef struct {
  bool two_body_only;
  sw_file *file; /* NULL before pair_coeff */
} sw_style;

static int64_t entry_index(const sw_file *file, int64_t i, int64_t j, int64_t k) {
  return (i * file->element_count + j) * file->element_count + k;
}

static int32_t find_element(const sw_file *file, const char *name) {
  for (int32_t i = 0; i < file->element_count; i++)
    if (strcmp(file->element[i], name) == 0) return i;
  return -1;
}

static mdg_status take_elements(const mdg_lmp *lmp, mdg_words *words, sw_file *file) {
  if (mdg_words_left(words) != lmp->type_count)
    return MDG_BAD(words, "%d atom types need as many element names, not %" PRId64, lmp->type_count,
                   mdg_words_left(words));
  for (int32_t type = 0; type < lmp->type_count; type++) {
    const char *name = words->word[words->next++];
    int32_t element = find_element(file, name);
    if (element < 0 && strcmp(name, "NULL") != 0) {
      if (file->element_count == MDG_LMP_MAX_ELEMENTS)
        return MDG_BAD(words, "there are more than %d elements", MDG_LMP_MAX_ELEMENTS);
      element = file->element_count++;
      if (snprintf(file->element[element], sizeof(element_name), "%s", name) >= (int)sizeof(element_name))
        return MDG_BAD(words, "the element name '%.80s' is too long", name);
    }
    file->element_of_type[type] = element;
  }
  return file->element_count ? MDG_OK : MDG_BAD(words, "every type is NULL");
}

/* The factor that turns the file's energies into the script's, from a "UNITS:" tag on the first line. */
static mdg_status energy_factor(const mdg_lmp *lmp, mdg_place place, const char *first_line, double *factor) {
  const char *tag = strstr(first_line, "UNITS:");
  char units[32];
  if (!tag || sscanf(tag, "UNITS:%*[ \t]%31s", units) != 1 || strcmp(units, lmp->units.name) == 0) return MDG_OK;
  const int from = mdg_choice_index("metal|real", units), to = mdg_choice_index("metal|real", lmp->units.name);
  if (from < 0 || to < 0)
    return MDG_BAD_AT(lmp->error, place, "the file is in %s units, which do not convert to %s", units, lmp->units.name);
  *factor = from == 0 ? kcal_per_mol_in_ev : 1 / kcal_per_mol_in_ev;
  MDG_NOTE(lmp->log, "%s:1: energies converted from %s to %s units", place.path, units, lmp->units.name);
  return MDG_OK;
}

static mdg_status store_entry(sw_file *file, mdg_words *words, double factor) {
  static const char *const names[NUMBER_COUNT] = {"epsilon", "sigma", "a", "lambda", "gamma", "costheta0",
                                                  "A",       "B",     "p", "q",      "tol"};
  if (words->count != ENTRY_WORDS)
    return MDG_BAD(
        words, "an entry is three elements and eleven numbers, ending with its line; this one has %" PRId64 " words",
        words->count);
  char **name = words->word;
  const int32_t i = find_element(file, name[0]), j = find_element(file, name[1]), k = find_element(file, name[2]);
  if (i < 0 || j < 0 || k < 0) return MDG_OK;
  entry *stored = &file->entries[entry_index(file, i, j, k)];
  if (stored->line)
    return MDG_BAD(words, "entry %s %s %s repeats line %" PRId64, name[0], name[1], name[2], stored->line);
  words->next = 3;
  for (int n = 0; n < NUMBER_COUNT; n++)
    MDG_TRY((n == COS_THETA0 ? mdg_take_real : mdg_take_not_negative)(words, names[n], &stored->number[n]));
  stored->number[EPSILON] *= factor;
  stored->line = words->place.line;
  return MDG_OK;
}

static mdg_status read_entries(const mdg_lmp *lmp, sw_file *file) {
  MDG_SCOPED_TEXT(text);
  MDG_TRY(mdg_case_open_text(lmp->result, file->path, &text, lmp->error));
  mdg_words words = {.error = lmp->error}, gathered = words;
  double factor = 1;
  for (;;) {
    char *line, *copy;
    MDG_TRY(mdg_text_next(&text, &line, lmp->error));
    if (!line) return gathered.count ? store_entry(file, &gathered, factor) : MDG_OK;
    mdg_text_make_plain(line);
    if (text.place.line == 1) MDG_TRY(energy_factor(lmp, text.place, line, &factor));
    line[strcspn(line, "#")] = '\0';
    MDG_TRY(mdg_words_split(&text.arena, &words, line));
    if (gathered.count == 0) gathered.place = text.place;
    for (int64_t n = 0; n < words.count; n++) {
      MDG_TRY(mdg_text_printf(&text.arena, &copy, lmp->error, "%s", words.word[n]));
      MDG_TRY(mdg_words_add(&text.arena, &gathered, copy));
    }
    if (gathered.count < ENTRY_WORDS) continue;
    MDG_TRY(store_entry(file, &gathered, factor));
    while (gathered.count > 0) mdg_arena_release(&text.arena, gathered.word[--gathered.count]);
  }
}

static bool same_source(const sw_file *a, const sw_file *b) {
  return strcmp(a->path, b->path) == 0 && memcmp(a->element, b->element, sizeof a->element) == 0 &&
         memcmp(a->element_of_type, b->element_of_type, sizeof a->element_of_type) == 0;
}

/* Takes the file's name and an element for each type, and reads the file. */
static mdg_status take_file(mdg_lmp *lmp, sw_style *style, mdg_words *words) {
  sw_file head = {.two_body_only = style->two_body_only};
  MDG_TRY(mdg_lmp_take_file(lmp, words, true, &head.path));
  MDG_TRY(take_elements(lmp, words, &head));
  if (style->two_body_only && style->file) {
    if (same_source(&head, style->file)) return MDG_OK;
    return MDG_BAD(words, "with 'threebody off', LAMMPS keeps the file and elements of the earlier pair_coeff");
  }
  const int64_t n = head.element_count;
  mdg_arena *arena = &lmp->pair.arena;
  sw_file *file = mdg_arena_resize(arena, NULL, 1, sizeof head + (size_t)(n * n * n) * sizeof(entry), lmp->error);
  if (!file) return MDG_ERROR_MEMORY;
  *file = head;
  mdg_arena_release(arena, style->file);
  style->file = file;
  MDG_TRY(read_entries(lmp, file));
  for (int64_t e = 0; e < n * n * n; e++)
    if (!file->entries[e].line)
      return MDG_BAD(words, "%s has no entry %s %s %s", file->path, file->element[e / n / n], file->element[e / n % n],
                     file->element[e % n]);
  return MDG_OK;
}

/* A style that is named again without the keyword keeps its value. */
static mdg_status take_settings(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words) {
  (void)lmp;
  sw_style *style = part->state;
  bool three_body = !style->two_body_only;
  while (mdg_take_if(words, "threebody")) MDG_TRY(mdg_lmp_take_switch(words, "threebody", &three_body));
  style->two_body_only = !three_body;
  return MDG_OK;
}

static bool maps_both(const sw_file *file, int64_t i, int64_t j) {
  return file->element_of_type[i] >= 0 && file->element_of_type[j] >= 0;
}

static mdg_status take_coefficients(mdg_lmp *lmp, const mdg_lmp_part *part, mdg_words *words,
                                    mdg_lmp_type_block types) {
  sw_style *style = part->state;
  if (types.first[0] != 1 || types.second[0] != 1 || types.first[1] != lmp->type_count ||
      types.second[1] != lmp->type_count)
    return MDG_BAD(words, "pair style sw takes its parameters from one line, 'pair_coeff * * FILE ELEMENT...'");
  MDG_TRY(take_file(lmp, style, words));
  MDG_LMP_FOR_PAIRS(types, i, j) {
    lmp->pair.assigned[mdg_lmp_pair_index(lmp, i, j)] &= (uint16_t)~part->bit;
    if (maps_both(style->file, i, j)) mdg_lmp_assign(lmp, part, mdg_lmp_pair_index(lmp, i, j));
  }
  return MDG_OK;
}

static mdg_place place_of(const sw_file *file, const entry *from) { return (mdg_place){file->path, from->line}; }

/* With a tolerance, the cut-off is where the slower of the two exponentials has fallen to it. */
static mdg_status make_pair(const sw_file *file, const entry *from, mdg_sw_pair *pair, mdg_error *error) {
  const double *n = from->number;
  *pair = (mdg_sw_pair){n[EPSILON], n[SIGMA], n[LITTLE_A],           n[GAMMA], n[BIG_A], n[BIG_B],
                        n[P],       n[Q],     n[SIGMA] * n[LITTLE_A]};
  if (n[TOL] > 0) pair->cutoff += fmin(n[GAMMA], 1) * n[SIGMA] / log(fmin(n[TOL], 0.01));
  if (pair->cutoff < 0) return MDG_BAD_AT(error, place_of(file, from), "tol makes the cut-off negative");
  if (isfinite(pair->cutoff * pair->cutoff + n[EPSILON] * n[BIG_A] * n[BIG_B])) return MDG_OK;
  return MDG_BAD_AT(error, place_of(file, from), "the parameters are too large to compute with");
}

static double relative_difference(double a, double b) { return a == b ? 0 : fabs(a - b) / fmax(fabs(a), fabs(b)); }

static double two_body_difference(const mdg_sw_pair *a, const mdg_sw_pair *b) {
  const double left[] = {a->A * a->epsilon, a->B, a->p, a->q, a->sigma, a->a, a->cutoff};
  const double right[] = {b->A * b->epsilon, b->B, b->p, b->q, b->sigma, b->a, b->cutoff};
  if (left[0] * a->cutoff == 0 && right[0] * b->cutoff == 0) return 0;
  double difference = 0;
  for (size_t n = 0; n < MDG_LENGTH_OF(left); n++)
    difference = fmax(difference, relative_difference(left[n], right[n]));
  return difference;
}

/* LAMMPS uses one or the other of two mirrored entries, by the order in which it meets the atoms. */
typedef struct {
  double largest;
  const entry *one, *other;
} asymmetry;

static void compare_mirrored(asymmetry *found, double difference, const entry *one, const entry *other) {
  if (difference > found->largest) *found = (asymmetry){difference, one, other};
}

static mdg_status judge(const mdg_lmp *lmp, const sw_file *file, const asymmetry *found, const char *terms,
                        const char *order) {
  if (!found->one) return MDG_OK;
  if (found->largest > rounding)
    return MDG_BAD_AT(lmp->error, place_of(file, found->one),
                      "the %s parameters differ from those of the mirrored entry on line %" PRId64
                      ", so LAMMPS's forces would depend on %s",
                      terms, found->other->line, order);
  /* Products that are equal on paper can differ in their last bits. */
  if (found->largest > 1e-15)
    MDG_NOTE(lmp->log,
             "%s:%" PRId64 ": the %s parameters differ by %.1e from the mirrored entry on line %" PRId64
             "; the two are averaged",
             file->path, found->one->line, terms, found->largest, found->other->line);
  return MDG_OK;
}

static mdg_status make_pairs(const mdg_lmp *lmp, const sw_file *file, mdg_sw *sw) {
  const int64_t n = file->element_count;
  asymmetry found = {0};
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) {
      const entry *from = &file->entries[entry_index(file, i, j, j)];
      MDG_TRY(make_pair(file, from, &sw->pair[i * n + j], lmp->error));
      lmp->result->system.cutoff = fmax(lmp->result->system.cutoff, sw->pair[i * n + j].cutoff);
      if (j < i)
        compare_mirrored(&found, two_body_difference(&sw->pair[i * n + j], &sw->pair[j * n + i]), from,
                         &file->entries[entry_index(file, j, i, i)]);
    }
  return judge(lmp, file, &found, "two-body", "how the atoms are numbered");
}

static mdg_status make_triplets(const mdg_lmp *lmp, const sw_file *file, mdg_sw *sw) {
  const int64_t n = file->element_count;
  asymmetry found = {0};
  for (int64_t e = 0; e < n * n * n; e++) {
    const int64_t i = e / n / n, j = e / n % n, k = e % n;
    const entry *one = &file->entries[e], *other = &file->entries[entry_index(file, i, k, j)];
    const double *a = one->number, *b = other->number;
    const double strength = a[LAMBDA] * a[EPSILON], mirrored = b[LAMBDA] * b[EPSILON];
    sw->triplet[e] = (mdg_sw_triplet){(strength + mirrored) / 2, (a[COS_THETA0] + b[COS_THETA0]) / 2};
    if (!isfinite(sw->triplet[e].lambda_epsilon + sw->triplet[e].cos_theta0))
      return MDG_BAD_AT(lmp->error, place_of(file, one), "the parameters are too large to compute with");
    if (sw->three_body && strength + mirrored > 0 && sw->pair[i * n + j].cutoff > 0 && sw->pair[i * n + k].cutoff > 0)
      compare_mirrored(&found, fmax(relative_difference(strength, mirrored), fabs(a[COS_THETA0] - b[COS_THETA0])), one,
                       other);
  }
  return judge(lmp, file, &found, "three-body", "the order of neighbours");
}

static mdg_status check_assignment(const mdg_lmp *lmp, const mdg_lmp_part *part, const sw_file *file) {
  for (int32_t i = 0; i < lmp->type_count; i++)
    for (int32_t j = i; j < lmp->type_count; j++)
      if (maps_both(file, i, j) && !(lmp->pair.assigned[mdg_lmp_pair_index(lmp, i, j)] & part->bit))
        return MDG_BAD_AT(lmp->error, lmp->pair.place,
                          "a later pair_coeff takes types %d and %d away from sw, which is not supported", i + 1,
                          j + 1);
  return MDG_OK;
}

static mdg_status finish(mdg_lmp *lmp, const mdg_lmp_part *part) {
  const sw_style *style = part->state;
  const sw_file *file = style->file;
  if (!file) return MDG_BAD_AT(lmp->error, lmp->pair.place, "pair style sw has no pair_coeff");
  MDG_TRY(check_assignment(lmp, part, file));
  const int64_t n = file->element_count;
  mdg_arena *arena = &lmp->result->arena;
  mdg_sw *sw;
  MDG_NEW(arena, sw, 1, lmp->error);
  MDG_NEW(arena, sw->element_of_type, lmp->type_count, lmp->error);
  MDG_NEW(arena, sw->pair, n * n, lmp->error);
  MDG_NEW(arena, sw->triplet, n * n * n, lmp->error);
  memcpy(sw->element_of_type, file->element_of_type, (size_t)lmp->type_count * sizeof *sw->element_of_type);
  sw->element_count = file->element_count;
  sw->three_body = !style->two_body_only && !file->two_body_only;
  lmp->result->system.sw = sw;
  MDG_TRY(make_pairs(lmp, file, sw));
  return make_triplets(lmp, file, sw);
}

static bool is_in(const mdg_system *system) { return system->sw; }

/* The tolerance that gives the pair's cut-off. */
static double tolerance_of(const mdg_sw_pair *pair) {
  const double short_by = pair->a * pair->sigma - pair->cutoff;
  return short_by > 0 ? exp(-fmin(pair->gamma, 1) * pair->sigma / short_by) : 0;
}

static mdg_status write_file(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_sw *sw = ((const mdg_system *)context)->sw;
  const int32_t n = sw->element_count;
  MDG_PUT(stream, "# i j k epsilon sigma a lambda gamma cos(theta0) A B p q tol\n");
  for (int32_t e = 0; e < n * n * n; e++) {
    const int32_t i = e / n / n, j = e / n % n, k = e % n;
    /* Of an entry with two different partners, only lambda epsilon and the angle count. */
    const mdg_sw_pair p = j == k ? sw->pair[i * n + j] : (mdg_sw_pair){.epsilon = 1};
    const double lambda = p.epsilon > 0 ? sw->triplet[e].lambda_epsilon / p.epsilon : 0;
    MDG_PUT(stream, "E%d E%d E%d %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g\n", i + 1, j + 1,
            k + 1, p.epsilon, p.sigma, p.a, lambda, p.gamma, sw->triplet[e].cos_theta0, p.A, p.B, p.p, p.q,
            tolerance_of(&p));
  }
  return MDG_OK;
}

/* LAMMPS takes a type that is mapped to NULL only under `hybrid`. */
static void put_commands(FILE *stream, const mdg_system *system) {
  const int32_t *element = system->sw->element_of_type;
  bool hybrid = false;
  for (int32_t t = 0; t < system->type_count; t++) hybrid |= element[t] < 0;
  MDG_PUT(stream, "pair_style %ssw%s", hybrid ? "hybrid " : "", system->sw->three_body ? "" : " threebody off");
  if (hybrid) MDG_PUT(stream, " zero %.17g", system->cutoff);
  MDG_PUT(stream, "\npair_coeff * * %s" WRITTEN_FILE, hybrid ? "sw " : "");
  for (int32_t t = 0; t < system->type_count; t++) {
    if (element[t] < 0) MDG_PUT(stream, " NULL");
    if (element[t] >= 0) MDG_PUT(stream, " E%d", element[t] + 1);
  }
  MDG_PUT(stream, "\n");
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++)
      if (element[a] < 0 || element[b] < 0) MDG_PUT(stream, "pair_coeff %d %d zero\n", a + 1, b + 1);
}

const mdg_lmp_style mdg_lmp_sw = {
    .name = "sw",
    .state_size = sizeof(sw_style),
    .settings = take_settings,
    .coefficients = take_coefficients,
    .finish = finish,
    .maps_elements = true,
    .is_in = is_in,
    .put_commands = put_commands,
    .file = WRITTEN_FILE,
    .write_file = write_file,
};
