/* The embedded-atom method for the gates. A first pass sums each atom's density. Then each atom gathers, from each
 * partner j, the slope
 *
 *   dE/dr = F'(rho_i) rho_ij'(r) + F'(rho_j) rho_ji'(r) + (r phi)' / r - (r phi) / r^2.
 *
 * A spline is evaluated straight from its table, in Hermite's basis.
 *
 * Each error is followed through the two passes. A spline's value is off by 8 u times the sizes of its parts, plus
 * its slope times the error of its argument. Its slope is off likewise, with its curvature, plus the change to the
 * next piece if rounding may reach that. A density has the sum of its parts' errors, plus any part within the
 * resolution of the cut-off. */
#include "harness/model/potentials/eam.h"

#include "harness/oracle/bounded.h"

/* Roundings in one term and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8 };

typedef struct {
  double value, slope, curvature;
  double value_size, slope_size; /* of the parts that they are summed from */
  double knot;                   /* at which the piece starts */
} sample;

/* The rise over one spacing, by the widest central difference that has room. */
static double tangent(const mdg_eam_table *table, int64_t knot) {
  const double *y = table->value + knot;
  const int64_t before = knot, after = table->count - 1 - knot;
  if (before == 0 || after == 0) return y[after > 0] - y[-(before > 0)];
  const double near = (y[1] - y[-1]) / 2;
  return before == 1 || after == 1 ? near : near + (near - (y[2] - y[-2]) / 4) / 3;
}

static sample sample_at(const mdg_eam_table *table, double x) {
  const double h = table->spacing, knot = fmin(fmax(floor(x / h), 0), table->count - 2);
  const double t = fmin(x / h - knot, 1), s = 1 - t, *y = table->value + (int64_t)knot;
  const double rise = y[1] - y[0], left = tangent(table, (int64_t)knot), right = tangent(table, (int64_t)knot + 1);
  const double stretch = 1 + fmax(-t, 0), size = (fabs(rise) + fabs(left) + fabs(right)) * stretch * stretch;
  return (sample){.value = y[0] + rise * t * t * (1 + 2 * s) + t * s * (left * s - right * t),
                  .slope = (6 * rise * t * s + left * s * (s - 2 * t) + right * t * (t - 2 * s)) / h,
                  .curvature = (6 * rise * (s - t) + left * (2 * t - 4 * s) + right * (4 * t - 2 * s)) / (h * h),
                  .value_size = fabs(y[0]) + size * stretch,
                  .slope_size = size / h,
                  .knot = knot};
}

/* A table, which goes on in a straight line above `limit`. */
typedef struct {
  const mdg_eam_table *table;
  double limit;
} function;

static double continued(function f, double x, const sample *s) { return s->value + s->slope * fmax(x - f.limit, 0); }

static double value_at(function f, double x) {
  const sample s = sample_at(f.table, x);
  return continued(f, x, &s);
}

/* A spline's curvature is discontinuous at each knot, and a table of few digits is rough. This is twice the most by
 * which `gradient`'s extrapolated difference misses the slope, over steps from half of `sweep` down. */
static double roughness(function f, double x, double slope, double sweep) {
  enum { HALVINGS = 6 };
  double coarse = 0, worst = 0;
  for (int n = 0; n <= HALVINGS && sweep > 0; n++) {
    const double step = ldexp(sweep, -n), ahead = value_at(f, x + step), behind = value_at(f, x - step);
    const double fine = (ahead - behind) / (2 * step);
    /* This sum's own rounding is no roughness. */
    const double noise = 0x1p-50 * (fabs(ahead) + fabs(behind) + fabs(slope * x)) / step;
    if (n) worst = fmax(worst, fabs((4 * fine - coarse) / 3 - slope) - noise);
    coarse = fine;
  }
  return 2 * worst;
}

typedef struct {
  mdg_bounded value, slope;
} bounded_sample;

static bounded_sample bound_at(function f, mdg_bounded x, double roundoff, double sweep) {
  const sample s = sample_at(f.table, x.value);
  const double rounding = ROUNDINGS * roundoff, x_error = x.error + 2 * roundoff * fabs(x.value);
  const bool past_end = x.value - x_error > mdg_eam_table_end(f.table);
  double slope_error = rounding * s.slope_size + (past_end ? 0 : fabs(s.curvature) * x_error);
  /* Rounding may put x on another piece, with another curvature. */
  for (int side = -1; side <= 1; side += 2) {
    const double moved = x.value + side * x_error;
    if (floor(moved / f.table->spacing) != s.knot) slope_error += fabs(sample_at(f.table, moved).slope - s.slope);
  }
  const double beyond = fmax(x.value - f.limit, 0);
  return (bounded_sample){
      {continued(f, x.value, &s), rounding * s.value_size + fabs(s.slope) * x_error + slope_error * beyond},
      {s.slope, slope_error + roughness(f, x.value, s.slope, sweep)}};
}

/* What an atom's density and its error follow from, at any resolution. */
typedef struct {
  double density, size;
  double slopes, moments; /* the sums of |rho'| and of r |rho'| */
  double gap;             /* the least distance of a partner from its cut-off */
} surroundings;

static double distance_to(const mdg_scene *scene, int64_t atom, int64_t entry) {
  return mdg_norm(mdg_neighbors_separation(&scene->neighbors, atom, scene->neighbors.neighbor[entry]));
}

static surroundings survey(const mdg_scene *scene, int64_t atom) {
  surroundings sum = {.gap = INFINITY};
  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const mdg_eam_pair *pair = mdg_eam_pair_of(scene->system, atom, scene->neighbors.neighbor[n].atom);
    if (pair->cutoff == 0) continue;
    const double r = distance_to(scene, atom, n);
    sum.gap = fmin(sum.gap, fabs(r - pair->cutoff));
    if (r >= pair->cutoff) continue;
    const sample s = sample_at(&scene->system->eam->table[pair->density], r);
    sum.density += s.value;
    sum.size += s.value_size;
    sum.slopes += fabs(s.slope);
    sum.moments += r * fabs(s.slope);
  }
  return sum;
}

static mdg_status survey_all(mdg_arena *arena, mdg_scene *scene, mdg_error *error) {
  const int64_t count = scene->system->atom_count;
  surroundings *all;
  MDG_NEW(arena, all, count, error);
#pragma omp parallel for schedule(dynamic, 64) if (count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < count; i++) all[i] = survey(scene, i);
  scene->tables = all;
  return MDG_OK;
}

/* The density of the partners that rounding may put on either side of the cut-off. */
static double doubtful_density(const mdg_scene *scene, int64_t atom) {
  double sum = 0;
  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const mdg_eam_pair *pair = mdg_eam_pair_of(scene->system, atom, scene->neighbors.neighbor[n].atom);
    const double r = distance_to(scene, atom, n);
    if (pair->cutoff > 0 && fabs(r - pair->cutoff) <= mdg_resolution_at(&scene->resolution, r))
      sum += fabs(sample_at(&scene->system->eam->table[pair->density], r).value);
  }
  return sum;
}

/* F and F'. */
static bounded_sample embedding_of(const mdg_scene *scene, int64_t atom) {
  const mdg_system *system = scene->system;
  if (mdg_omits(system, MDG_TERM_EMBEDDING)) return (bounded_sample){0};
  const mdg_resolution *resolution = &scene->resolution;
  const mdg_eam_type *type = &system->eam->type[system->type[atom]];
  const surroundings *around = (const surroundings *)scene->tables + atom;
  const double u = resolution->roundoff;
  mdg_bounded density = {around->density, ROUNDINGS * u * around->size};
  density.error += (resolution->relative + 2 * u) * around->moments + resolution->grid * around->slopes;
  if (around->gap <= 2 * mdg_resolution_at(resolution, system->cutoff)) density.error += doubtful_density(scene, atom);
  const function embedding = {&system->eam->table[type->embedding], type->density_limit};
  return bound_at(embedding, density, u, resolution->sweep * around->slopes);
}

static bounded_sample radial_at(const mdg_scene *scene, int32_t table, mdg_bounded r) {
  const function f = {&scene->system->eam->table[table], INFINITY};
  return bound_at(f, r, scene->resolution.roundoff, scene->resolution.sweep);
}

static bounded_sample pair_energy(const mdg_scene *scene, const mdg_eam_pair *pair, mdg_bounded r) {
  if (mdg_omits(scene->system, MDG_TERM_EAM_PAIR)) return (bounded_sample){0};
  const mdg_bounded inverse_r = {1 / r.value, r.error / (r.value * r.value)};
  const bounded_sample r_phi = radial_at(scene, pair->r_phi, r);
  const mdg_bounded phi = mdg_times(r_phi.value, inverse_r);
  return (bounded_sample){phi, mdg_times(mdg_plus(r_phi.slope, mdg_multiple(-1, phi)), inverse_r)};
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const mdg_system *system = scene->system;
  if (system->eam->type[system->type[atom]].embedding < 0) return;
  const bounded_sample own = embedding_of(scene, atom);
  mdg_share_energy(share, MDG_TERM_EMBEDDING, own.value);
  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const int64_t partner = scene->neighbors.neighbor[n].atom;
    const mdg_eam_pair *pair = mdg_eam_pair_of(system, atom, partner),
                       *reverse = mdg_eam_pair_of(system, partner, atom);
    const mdg_vec3 d = mdg_neighbors_separation(&scene->neighbors, atom, scene->neighbors.neighbor[n]);
    const mdg_bounded r = {mdg_norm(d), mdg_resolution_at(&scene->resolution, mdg_norm(d))};
    const double counted = r.value < pair->cutoff, doubtful = fabs(r.value - pair->cutoff) <= r.error;
    if (pair->cutoff == 0 || counted + doubtful == 0) continue;

    const bounded_sample phi = pair_energy(scene, pair, r);
    const mdg_bounded here = radial_at(scene, pair->density, r).slope;
    const mdg_bounded there = reverse->density == pair->density ? here : radial_at(scene, reverse->density, r).slope;
    const mdg_bounded embedded =
        mdg_plus(mdg_times(own.slope, here), mdg_times(embedding_of(scene, partner).slope, there));
    const mdg_bounded slope = mdg_plus(embedded, phi.slope);
    mdg_share_energy(share, MDG_TERM_EAM_PAIR, mdg_weighted(phi.value, counted / 2, doubtful / 2));
    mdg_share_central_force(share, mdg_weighted(slope, counted, doubtful), d, r.value, r.error);
    share->at_jump |= doubtful * slope.value != 0;
  }
}

const mdg_oracle mdg_eam_oracle = {.kind = &mdg_eam_kind, .tabulate = survey_all, .sum_atom = sum_atom};
