/* lj/cut for the gates, one end of one pair at a time. Each power of r is a term of its own: repulsion and attraction
 * nearly cancel in the well, and their errors do not.
 *
 * The force is discontinuous at the cut-off even with a shift. So for `gradient`, a pair at a distance a from it,
 * within the sweep w of the differences, adds (1 - a / w) of its force to the limit. The extrapolated difference
 * takes in at most half of that. */
#include "harness/model/potentials/lj_cut.h"

#include "harness/oracle/bounded.h"

/* Roundings in one term and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8 };

/* Each atom's share of the tail: of its energy, and of each diagonal element of its virial. */
typedef struct {
  double energy, virial;
  double energy_size, virial_size;
} tail;

static double power_term(const mdg_lj_cut_pair *pair, int power, double r) {
  return (power == 6 ? -4 : 4) * pair->epsilon * pow(pair->sigma / r, power);
}

typedef struct {
  mdg_bounded energy, slope;
} radial;

static radial radial_at(const mdg_lj_cut_pair *pair, double r, const mdg_resolution *resolution) {
  const double rounding = ROUNDINGS * resolution->roundoff;
  const double strain = mdg_resolution_at(resolution, r) / r + rounding / 4; /* the error of sigma / r */
  radial v = {.energy = {-pair->offset, rounding * fabs(pair->offset)}};
  for (int power = 6; power <= 12; power += 6) {
    const mdg_bounded energy = {power_term(pair, power, r), 0};
    v.energy = mdg_plus(v.energy, mdg_widened(energy, rounding + power * strain));
    v.slope = mdg_plus(v.slope, mdg_widened(mdg_multiple(-power / r, energy), rounding + (power + 1) * strain));
  }
  return v;
}

static void add_pairs(const mdg_scene *scene, int64_t atom, mdg_share *share) {
  const mdg_system *system = scene->system;
  const double sweep = scene->resolution.sweep;
  for (int64_t n = scene->neighbors.first[atom]; n < scene->neighbors.first[atom + 1]; n++) {
    const int64_t partner = scene->neighbors.neighbor[n].atom;
    const mdg_lj_cut_pair *pair = mdg_lj_cut_pair_of(system, atom, partner);
    const mdg_vec3 d = mdg_neighbors_separation(&scene->neighbors, atom, scene->neighbors.neighbor[n]);
    const double r = mdg_norm(d), r_error = mdg_resolution_at(&scene->resolution, r), outside = r - pair->cutoff;
    if (outside > r_error + sweep || pair->cutoff == 0) continue;
    const double bonded = mdg_lj_cut_factor(system, atom, partner), beyond = mdg_beyond_nearest(&system->box, d);
    const double factor = beyond > 0 ? 1 : bonded, counted = outside < 0 ? factor : 0;
    const double doubtful = fmax(fabs(outside) <= r_error ? factor : 0, fabs(beyond) <= r_error ? 1 - bonded : 0);
    /* A numerical derivative that reaches across the cut-off takes in part of the force's discontinuity. */
    const double crossed = fabs(outside) < sweep ? factor * (1 - fabs(outside) / sweep) : 0;
    if (counted + doubtful + crossed == 0) continue;

    const radial v = radial_at(pair, r, &scene->resolution);
    mdg_share_energy(share, MDG_TERM_LJ, mdg_weighted(v.energy, counted / 2, doubtful / 2));
    mdg_share_central_force(share, mdg_weighted(v.slope, counted, doubtful + crossed), d, r, r_error);
    share->at_jump |= doubtful * v.slope.value != 0;
  }
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  if (!mdg_omits(scene->system, MDG_TERM_LJ)) add_pairs(scene, atom, share);
  const tail *t = scene->tables;
  if (!t) return;
  /* A kernel may sum the pairs of types one after another. */
  const double rounding = (4 * ROUNDINGS + scene->system->type_count) * scene->resolution.roundoff;
  mdg_share_energy(share, MDG_TERM_DISPERSION, (mdg_bounded){t->energy, rounding * t->energy_size});
  for (int a = 0; a < 3; a++) share->virial.at[a][a] += t->virial;
  share->virial_limit += 2 * rounding * t->virial_size;
}

/* Beyond r_c, a term c r^-p has the integral c r_c^(3 - p) / (p - 3) over r^2 dr, and p times that as its virial. */
static mdg_status sum_tail(mdg_arena *arena, mdg_scene *scene, mdg_error *error) {
  const mdg_system *system = scene->system;
  if (!system->lj_cut->tail || mdg_omits(system, MDG_TERM_DISPERSION)) return MDG_OK;
  const int64_t types = system->type_count;
  const double atoms = (double)system->atom_count, density = atoms / mdg_determinant(&system->box.edges);
  tail *t;
  int64_t *count;
  MDG_NEW(arena, t, 1, error);
  MDG_NEW(arena, count, types, error);
  for (int64_t i = 0; i < system->atom_count; i++) count[system->type[i]]++;
  for (int64_t n = 0; n < types * types; n++) {
    const mdg_lj_cut_pair *pair = &system->lj_cut->pair[n];
    const int64_t first = count[n / types], second = count[n % types];
    const double portion = (double)first / atoms * (double)second / atoms;
    for (int power = 6; power <= 12 && pair->cutoff > 0; power += 6) {
      const double integral = power_term(pair, power, pair->cutoff) * pow(pair->cutoff, 3) / (power - 3);
      const double energy = 2 * M_PI * density * portion * integral;
      t->energy += energy;
      t->virial += energy * power / 3;
      t->energy_size += fabs(energy);
      t->virial_size += fabs(energy) * power / 3;
    }
  }
  scene->tables = t;
  return MDG_OK;
}

const mdg_oracle mdg_lj_cut_oracle = {.kind = &mdg_lj_cut_kind, .tabulate = sum_tail, .sum_atom = sum_atom};
