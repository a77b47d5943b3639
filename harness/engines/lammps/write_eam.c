/* An EAM potential as files of eam/fs. A file has one cut-off and one pair of grids, so each such set of them is a
 * part. Two types that do not interact get tables of zeros. */
#include "harness/engines/lammps/eam_file.h"

typedef struct {
  const mdg_eam_table *densities, *distances;
  double cutoff;
} grids;

/* The types of one part. */
typedef struct {
  grids grids;
  int32_t count;
  int32_t element_of_type[MDG_LMP_MAX_TYPES];
  int32_t type[MDG_LMP_MAX_TYPES]; /* the first of each element */
} elements;

static const mdg_eam_pair *pair_of(const mdg_system *system, int64_t a, int64_t b) {
  return &system->eam->pair[a * system->type_count + b];
}

/* False for a type that takes no part. */
static bool find_grids(const mdg_system *system, int32_t type, grids *found) {
  const mdg_eam *eam = system->eam;
  for (int32_t other = 0; other < system->type_count && eam->type[type].embedding >= 0; other++) {
    const mdg_eam_pair *pair = pair_of(system, type, other);
    if (pair->cutoff == 0) continue;
    *found = (grids){&eam->table[eam->type[type].embedding], &eam->table[pair->r_phi], pair->cutoff};
    return true;
  }
  return false;
}

static bool same_grid(const mdg_eam_table *a, const mdg_eam_table *b) {
  return a->count == b->count && a->spacing == b->spacing;
}

static bool same_grids(const grids *a, const grids *b) {
  return a->cutoff == b->cutoff && same_grid(a->densities, b->densities) && same_grid(a->distances, b->distances);
}

/* Gives each part's grids, in the order of their first types, and returns their number. */
static int list_grids(const mdg_system *system, grids found[MDG_LMP_MAX_TYPES]) {
  int count = 0;
  for (int32_t type = 0; type < system->type_count; type++) {
    if (!find_grids(system, type, &found[count])) continue;
    int earlier = 0;
    while (!same_grids(&found[earlier], &found[count])) earlier++;
    count += earlier == count;
  }
  return count;
}

int mdg_lmp_count_eam_parts(const mdg_system *system) {
  grids found[MDG_LMP_MAX_TYPES];
  return system->eam ? list_grids(system, found) : 0;
}

bool mdg_lmp_eam_leaves_pairs(const mdg_system *system) {
  grids found;
  for (int32_t type = 0; type < system->type_count; type++)
    if (!find_grids(system, type, &found)) return true;
  return false;
}

static bool same_pair(const mdg_eam_pair *a, const mdg_eam_pair *b) {
  return a->cutoff == b->cutoff && a->density == b->density && a->r_phi == b->r_phi;
}

static bool are_alike(const mdg_system *system, int32_t a, int32_t b) {
  if (system->eam->type[a].embedding != system->eam->type[b].embedding) return false;
  for (int32_t other = 0; other < system->type_count; other++)
    if (!same_pair(pair_of(system, a, other), pair_of(system, b, other)) ||
        !same_pair(pair_of(system, other, a), pair_of(system, other, b)))
      return false;
  return true;
}

static void find_elements(const mdg_lmp_written *part, elements *found) {
  const mdg_system *system = part->system;
  grids all[MDG_LMP_MAX_TYPES], own;
  (void)list_grids(system, all);
  *found = (elements){.grids = all[part->number]};
  for (int32_t type = 0; type < system->type_count; type++) {
    found->element_of_type[type] = -1;
    if (!find_grids(system, type, &own) || !same_grids(&own, &found->grids)) continue;
    int32_t element = 0;
    while (element < found->count && !are_alike(system, found->type[element], type)) element++;
    if (element == found->count) found->type[found->count++] = type;
    found->element_of_type[type] = element;
  }
}

void mdg_lmp_put_eam_coefficients(FILE *stream, const mdg_lmp_written *part) {
  elements found;
  find_elements(part, &found);
  mdg_lmp_put_source(stream, part, "* *", found.element_of_type);
}

/* Zeros if `values` is NULL. */
static void put_table(FILE *stream, const double *values, int32_t count) {
  enum { PER_LINE = 5 };
  for (int32_t n = 1; n <= count; n++)
    MDG_PUT(stream, "%.17g%c", values ? values[n - 1] : 0, n % PER_LINE && n < count ? ' ' : '\n');
}

mdg_status mdg_lmp_write_eam_file(FILE *stream, const void *part, mdg_error *error) {
  (void)error;
  const mdg_system *system = ((const mdg_lmp_written *)part)->system;
  const mdg_eam_table *table = system->eam->table;
  elements found;
  find_elements(part, &found);
  const mdg_eam_table *densities = found.grids.densities, *distances = found.grids.distances;
  MDG_PUT(stream, "Written by mdgauge\nThe script gives the masses\n\n%d", found.count);
  for (int32_t i = 0; i < found.count; i++) MDG_PUT(stream, " E%d", i + 1);
  MDG_PUT(stream, "\n%d %.17g %d %.17g %.17g\n", densities->count, densities->spacing, distances->count,
          distances->spacing, found.grids.cutoff);
  for (int32_t i = 0; i < found.count; i++) {
    MDG_PUT(stream, "0 1\n");
    put_table(stream, table[system->eam->type[found.type[i]].embedding].value, densities->count);
    for (int32_t j = 0; j < found.count; j++) {
      const mdg_eam_pair *pair = pair_of(system, found.type[j], found.type[i]);
      put_table(stream, pair->cutoff > 0 ? table[pair->density].value : NULL, distances->count);
    }
  }
  for (int32_t i = 0; i < found.count; i++)
    for (int32_t j = 0; j <= i; j++) {
      const mdg_eam_pair *pair = pair_of(system, found.type[i], found.type[j]);
      put_table(stream, pair->cutoff > 0 ? table[pair->r_phi].value : NULL, distances->count);
    }
  return MDG_OK;
}
