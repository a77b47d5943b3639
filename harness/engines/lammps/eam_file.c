#include "harness/engines/lammps/eam_file.h"

#include <inttypes.h>
#include <string.h>

/* The cubic that resamples a file of style eam needs four points, and gives one fewer than it has. */
enum { LEAST_FUNCFL_KNOTS = MDG_LMP_LEAST_KNOTS + 1 };

/* Beyond this, the products of two tables' slopes could overflow. */
static const double largest_value = 1e100;

/* The counts and spacings of a file's two grids. */
typedef struct {
  mdg_eam_table densities, distances;
  double cutoff;
} grids;

static mdg_status gather(mdg_lmp_potential_file *file, int64_t least, const char *what) {
  MDG_TRY(mdg_lmp_gather_words(file, least));
  return file->words.count >= least ? MDG_OK : MDG_BAD(&file->words, "the file ends before %s", what);
}

static mdg_status take_grid(mdg_lmp_potential_file *file, const char *count_name, const char *spacing_name, int least,
                            mdg_eam_table *grid) {
  int64_t count;
  MDG_TRY(mdg_take_integer(&file->words, count_name, least, MDG_LMP_MOST_KNOTS, &count));
  MDG_TRY(mdg_take_positive(mdg_lmp_at_number(file), spacing_name, &grid->spacing));
  grid->count = (int32_t)count;
  if (grid->spacing > 1e-30 && grid->spacing < 1e30) return MDG_OK;
  return MDG_BAD(&file->words, "%s is too small or too large to compute with", spacing_name);
}

static mdg_status read_grids(mdg_lmp_potential_file *file, int least, grids *found) {
  MDG_TRY(gather(file, 5, "Nrho, drho, Nr, dr and the cut-off"));
  MDG_TRY(take_grid(file, "Nrho", "drho", least, &found->densities));
  MDG_TRY(take_grid(file, "Nr", "dr", least, &found->distances));
  MDG_TRY(mdg_take_positive(mdg_lmp_at_number(file), "the cut-off", &found->cutoff));
  return found->cutoff < 1e30 ? MDG_OK : MDG_BAD(&file->words, "the cut-off is too large to compute with");
}

/* The lattice constant and the lattice's name may follow. */
static mdg_status read_mass(mdg_lmp_potential_file *file, bool used, double *mass) {
  double atomic_number;
  MDG_TRY(gather(file, 2, "an element's atomic number and mass"));
  MDG_TRY(mdg_take_real(&file->words, "the atomic number", &atomic_number));
  MDG_TRY((used ? mdg_take_positive : mdg_take_real)(mdg_lmp_at_number(file), "the mass", mass));
  return !used || isnormal(*mass) ? MDG_OK : MDG_BAD(&file->words, "the mass is too small to compute with");
}

/* A table starts on a line of its own. As in LAMMPS, what is left of its last line is ignored. */
static mdg_status read_table(mdg_lmp_potential_file *file, mdg_arena *arena, const char *what, mdg_eam_table grid,
                             double factor, mdg_eam_table *table) {
  mdg_words *words = &file->words;
  *table = grid;
  MDG_NEW(arena, table->value, grid.count, words->error);
  mdg_words_skip_rest(words);
  for (int32_t n = 0; n < grid.count; n++) {
    if (!mdg_words_left(words)) MDG_TRY(mdg_lmp_gather_words(file, 1));
    if (!mdg_words_left(words))
      return MDG_BAD(words, "the file ends after %d of the %d values of %s", n, grid.count, what);
    MDG_TRY(mdg_take_real(mdg_lmp_at_number(file), what, &table->value[n]));
    if (fabs(table->value[n]) > largest_value) return MDG_BAD(words, "%s is too large to compute with", what);
    table->value[n] *= factor;
  }
  if (mdg_words_left(words))
    MDG_NOTE(file->lmp->log, "%s:%" PRId64 ": %s ends within this line, and the rest of it is ignored",
             words->place.path, words->place.line, what);
  return MDG_OK;
}

typedef struct {
  mdg_lmp_potential_file *file;
  mdg_arena *arena;
  grids grids;
  int64_t count;                         /* of the file's elements */
  int32_t element[MDG_LMP_MAX_ELEMENTS]; /* each one's number in the source; -1 if no type has it */
} setfl;

/* Leaves `kept` NULL unless the table is wanted. */
static mdg_status read_shared(const setfl *s, const char *what, mdg_eam_table grid, double factor, bool wanted,
                              mdg_lmp_table **kept) {
  mdg_eam_table table;
  *kept = NULL;
  MDG_TRY(read_table(s->file, s->arena, what, grid, factor, &table));
  if (!wanted) {
    mdg_arena_release(s->arena, table.value);
    return MDG_OK;
  }
  MDG_NEW(s->arena, *kept, 1, s->file->words.error);
  (*kept)->table = table;
  return MDG_OK;
}

/* Of two elements with one name, LAMMPS takes the first. */
static mdg_status read_names(setfl *s, const mdg_lmp_source *source) {
  mdg_words *words = &s->file->words;
  MDG_TRY(gather(s->file, 1, "its fourth line, which names the elements"));
  MDG_TRY(mdg_take_integer(words, "the number of elements", 1, MDG_LMP_MAX_ELEMENTS, &s->count));
  if (mdg_words_left(words) != s->count)
    return MDG_BAD(words, "%" PRId64 " elements need as many names, not %" PRId64, s->count, mdg_words_left(words));
  bool found[MDG_LMP_MAX_ELEMENTS] = {false};
  for (int64_t e = 0; e < s->count; e++) {
    const int32_t element = mdg_lmp_find_element(source, words->word[words->next++]);
    s->element[e] = element >= 0 && !found[element] ? element : -1;
    if (element >= 0) found[element] = true;
  }
  for (int32_t element = 0; element < source->element_count; element++)
    if (!found[element]) return MDG_BAD(words, "there is no element %s", source->element[element]);
  return MDG_OK;
}

/* In eam/fs, an element's section has the density that it gives at each element in turn. */
static mdg_status read_element(const setfl *s, int32_t own, bool by_pair, mdg_lmp_eam_set *set) {
  double mass;
  mdg_lmp_table *table;
  MDG_TRY(read_mass(s->file, own >= 0, &mass));
  MDG_TRY(read_shared(s, "F(rho)", s->grids.densities, s->file->energy_factor, own >= 0, &table));
  if (own >= 0) {
    set->mass[own] = mass;
    set->embedding[own] = table;
  }
  for (int64_t e = 0; e < s->count; e++) {
    const bool wanted = own >= 0 && s->element[e] >= 0;
    if (by_pair || e == 0)
      MDG_TRY(read_shared(s, "rho(r)", s->grids.distances, 1, by_pair ? wanted : own >= 0, &table));
    if (wanted) set->density[s->element[e]][own] = table;
  }
  return MDG_OK;
}

/* Most often it is a file of eam/fs that is read as one of eam/alloy. */
static mdg_status note_rest(mdg_lmp_potential_file *file) {
  MDG_TRY(mdg_lmp_gather_words(file, 1));
  if (file->words.count)
    MDG_NOTE(file->lmp->log, "%s:%" PRId64 ": the file goes on after its last table, and the rest is ignored",
             file->words.place.path, file->words.place.line);
  return MDG_OK;
}

mdg_status mdg_lmp_read_setfl(const mdg_lmp *lmp, mdg_arena *arena, const mdg_lmp_source *source, bool by_pair,
                              mdg_lmp_eam_set *set) {
  MDG_SCOPED_POTENTIAL_FILE(file);
  setfl s = {.file = &file, .arena = arena};
  MDG_TRY(mdg_lmp_open_potential(lmp, source->path, 3, &file));
  MDG_TRY(read_names(&s, source));
  MDG_TRY(read_grids(&file, MDG_LMP_LEAST_KNOTS, &s.grids));
  set->cutoff = s.grids.cutoff;
  set->density_limit = (s.grids.densities.count - 1) * s.grids.densities.spacing;
  for (int64_t e = 0; e < s.count; e++) MDG_TRY(read_element(&s, s.element[e], by_pair, set));
  for (int64_t e = 0; e < s.count; e++)
    for (int64_t f = 0; f <= e; f++) {
      const int32_t i = s.element[e], j = s.element[f];
      mdg_lmp_table *table;
      MDG_TRY(read_shared(&s, "r phi(r)", s.grids.distances, file.energy_factor, i >= 0 && j >= 0, &table));
      if (table) set->r_phi[i][j] = set->r_phi[j][i] = table;
    }
  return note_rest(&file);
}

mdg_status mdg_lmp_read_funcfl(const mdg_lmp *lmp, mdg_arena *arena, const char *path, mdg_lmp_funcfl *funcfl) {
  MDG_SCOPED_POTENTIAL_FILE(file);
  grids found;
  MDG_TRY(mdg_lmp_open_potential(lmp, path, 1, &file));
  MDG_TRY(read_mass(&file, true, &funcfl->mass));
  MDG_TRY(read_grids(&file, LEAST_FUNCFL_KNOTS, &found));
  funcfl->path = path;
  funcfl->cutoff = found.cutoff;
  MDG_TRY(read_table(&file, arena, "F(rho)", found.densities, file.energy_factor, &funcfl->embedding));
  MDG_TRY(read_table(&file, arena, "Z(r)", found.distances, sqrt(file.energy_factor), &funcfl->charge));
  MDG_TRY(read_table(&file, arena, "rho(r)", found.distances, 1, &funcfl->density));
  return note_rest(&file);
}

/* Lagrange's cubic through the four nearest points. Past the end, the last value. */
static double interpolate(const mdg_eam_table *table, double x) {
  const double place = x / table->spacing, knot = fmax(1, fmin(floor(place), table->count - 3));
  const double p = fmin(place - knot, 2), *y = &table->value[(int32_t)knot];
  const double outer = p * (p - 1) / 6 * ((p + 1) * y[2] - (p - 2) * y[-1]);
  return outer + (p + 1) * (p - 2) / 2 * ((p - 1) * y[0] - p * y[1]);
}

/* `factor` times one table, or times the product of two. */
static mdg_status resample(mdg_arena *arena, mdg_eam_table grid, double factor, const mdg_eam_table *one,
                           const mdg_eam_table *other, mdg_lmp_table **made, mdg_error *error) {
  MDG_NEW(arena, grid.value, grid.count, error);
  MDG_NEW(arena, *made, 1, error);
  for (int32_t n = 0; n < grid.count; n++)
    grid.value[n] = factor * interpolate(one, n * grid.spacing) * (other ? interpolate(other, n * grid.spacing) : 1);
  (*made)->table = grid;
  return MDG_OK;
}

/* The widest spacing, up to the furthest end. LAMMPS stops one point short of that end. */
static void widen_grid(const mdg_eam_table *table, mdg_eam_table *grid, double *end) {
  *end = fmax(*end, (table->count - 1) * table->spacing);
  grid->spacing = fmax(grid->spacing, table->spacing);
  grid->count = (int32_t)lround(*end / grid->spacing);
}

mdg_status mdg_lmp_join_funcfl(mdg_arena *arena, const mdg_lmp_funcfl *files, const bool *used, int32_t count,
                               mdg_lmp_eam_set *set, mdg_error *error) {
  static const double hartree_bohr = 27.2 * 0.529; /* in eV angstroms, with DYNAMO's digits */
  mdg_eam_table densities = {0}, distances = {0};
  double furthest = 0;
  memset(set, 0, sizeof *set);
  for (int32_t i = 0; i < count; i++) {
    /* The cut-off counts even of a file that a later pair_coeff has replaced. */
    set->cutoff = fmax(set->cutoff, files[i].cutoff);
    if (!used[i]) continue;
    widen_grid(&files[i].embedding, &densities, &set->density_limit);
    widen_grid(&files[i].density, &distances, &furthest);
  }
  for (int32_t i = 0; i < count; i++) {
    if (!used[i]) continue;
    mdg_lmp_table *density;
    MDG_TRY(resample(arena, densities, 1, &files[i].embedding, NULL, &set->embedding[i], error));
    MDG_TRY(resample(arena, distances, 1, &files[i].density, NULL, &density, error));
    for (int32_t j = 0; j < count; j++) set->density[j][i] = density;
    for (int32_t j = 0; j <= i; j++) {
      if (!used[j]) continue;
      MDG_TRY(resample(arena, distances, hartree_bohr, &files[i].charge, &files[j].charge, &set->r_phi[i][j], error));
      set->r_phi[j][i] = set->r_phi[i][j];
    }
  }
  return MDG_OK;
}
