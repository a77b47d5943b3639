#include "harness/model/potentials/eam.h"

#include "harness/model/model.h"
#include "ref/potentials/eam.h"

static int64_t pair_count(const mdg_system *system) { return (int64_t)system->type_count * system->type_count; }

static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  return mdg_eam_pair_of(system, atom, partner)->cutoff;
}

static double value_near(const mdg_eam_table *table, double x) {
  return table->value[(int32_t)fmax(0, fmin(x / table->spacing, table->count - 1))];
}

/* A table names no typical length. Nearest neighbours lie at a third to a half of the cut-off, and there are twelve. */
static mdg_scales scales(const mdg_system *system) {
  enum { NEIGHBOURS = 12 };
  const mdg_eam *eam = system->eam;
  mdg_scales found = {.size = INFINITY, .partners = mdg_mean_partners(system), .gpu_cost = 2};
  for (int64_t n = 0; n < pair_count(system); n++) {
    const mdg_eam_pair *pair = &eam->pair[n];
    if (pair->cutoff == 0) continue;
    const double r = 0.4 * pair->cutoff, density = NEIGHBOURS * value_near(&eam->table[pair->density], r);
    const double embedding = value_near(&eam->table[eam->type[n / system->type_count].embedding], density);
    found.energy = fmax(found.energy, fabs(value_near(&eam->table[pair->r_phi], r)) / r + fabs(embedding) / NEIGHBOURS);
    found.size = fmin(found.size, r);
  }
  found.feature = found.size / 40;
  return found;
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->eam, 1, error);
  mdg_eam *eam = system->eam;
  MDG_UNSHARE(arena, eam->type, system->type_count, error);
  MDG_UNSHARE(arena, eam->pair, pair_count(system), error);
  MDG_UNSHARE(arena, eam->table, eam->table_count, error);
  for (int32_t t = 0; t < eam->table_count; t++) MDG_UNSHARE(arena, eam->table[t].value, eam->table[t].count, error);
  return MDG_OK;
}

/* A knot's slope comes from two knots on each side, so the spline is zero from two knots past the first zero. Unless
 * the table has such zeros by the cut-off, it is brought down to them over its last fifth. True if that changed it. */
static bool taper(const mdg_eam_table *table, double cutoff) {
  const int32_t last = (int32_t)fmin(cutoff / table->spacing, table->count - 1), first_zero = last > 2 ? last - 2 : 0;
  bool vanishes = true;
  for (int32_t k = first_zero; k < table->count; k++) vanishes &= table->value[k] == 0;
  if (vanishes) return false;
  for (int32_t k = 0; k < table->count; k++) {
    const double x = k < first_zero ? fmin(5.0 * (first_zero - k) / first_zero, 1) : 0;
    table->value[k] *= x * x * x * (10 - 15 * x + 6 * x * x);
  }
  return true;
}

/* Between the end of its table and the limit, F has a slope but does not change. */
static mdg_status make_continuous(mdg_edit *edit) {
  const mdg_eam *eam = edit->system->eam;
  for (const mdg_eam_pair *pair = eam->pair; pair < eam->pair + pair_count(edit->system); pair++) {
    if (pair->cutoff == 0) continue;
    edit->changed |= taper(&eam->table[pair->density], pair->cutoff);
    edit->changed |= taper(&eam->table[pair->r_phi], pair->cutoff);
  }
  for (mdg_eam_type *type = eam->type; type < eam->type + edit->system->type_count; type++) {
    if (type->embedding < 0) continue;
    const double end = mdg_eam_table_end(&eam->table[type->embedding]);
    edit->changed |= type->density_limit != end;
    type->density_limit = end;
  }
  return MDG_OK;
}

static mdg_status zero_tables(mdg_edit *edit) {
  const mdg_eam *eam = edit->system->eam;
  for (int32_t t = 0; t < eam->table_count; t++)
    memset(eam->table[t].value, 0, (size_t)eam->table[t].count * sizeof(double));
  return MDG_OK;
}

const mdg_potential mdg_eam_kind = {
    .terms = mdg_ref_eam_terms,
    .many_body = 1u << MDG_TERM_EMBEDDING,
    .traits = MDG_PIECEWISE,
    .range = range,
    .scales = scales,
    .unshare = unshare,
    .modify = {[MDG_SHIFTED] = make_continuous, [MDG_SMOOTH] = make_continuous, [MDG_IDEAL_GAS] = zero_tables}};
