/* Lennard-Jones and Coulomb pairs for the gates; docs/nonbonded.md has the equations.
 *
 * One pass over each atom's partners, with no list kept, gives its exact share and a few sums of magnitudes, from which
 * the limits of any resolution follow. Only an atom with a partner next to a cut-off is searched again.
 *
 * Each part of a pair is bounded apart: repulsion, attraction, each term of a switch, 1 / r, and the smooth part
 * that a reaction field or a mesh takes from it. So the Ewald force rounds at the size of 1 / r^2 and of erf
 * together, not of erfc. The resolution has 4 u r_c more, for offsets from the centre of a cluster. That also covers
 * the 1e-10 r_c^2 that a kernel may add to r^2, for any r over r_c / 4000.
 *
 * The smooth parts may come from a fit or a table. With e = 5e-7 in mixed and 1e-14 in double, a pair adds to the
 * limits:
 *
 *                          of force                                                of energy
 *   Ewald, times f |q q|   4 e r beta^3 / (3 sqrt pi); for a table, 2e-6 beta^2    2 e beta / sqrt pi
 *   LJ-PME, times C        e r b^8 / 4                                             e b^6 / 6
 *
 * An atom's limit gets the sum over its pairs. The RMS limit gets twice their root sum of squares where that is
 * less, because pairs point every way. */
#include "harness/model/potentials/nonbonded.h"
#include "harness/oracle/potential.h"

/* Roundings in one term and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8 };
enum { LJ, COULOMB, KINDS };
static const mdg_term term_of[KINDS] = {MDG_TERM_LJ, MDG_TERM_COULOMB};

/* A function of the distance, and the magnitudes of the parts that a kernel may make it from. */
typedef struct {
  double energy, force; /* the force is -V' / r */
  double energy_size, force_size, stiffness;
} radial;

/* Sums over an atom's partners. `weight` is the factor of a fit: f q q, or the mesh's C. */
typedef struct {
  double energy, energy_size, force_size, stiffness;
  double force_moment, stiffness_moment; /* each times r */
  double weight, weight_moment;
  double energy_squares, force_squares, weight_squares;
} tally;

typedef struct {
  mdg_vec3 force;
  mdg_mat3 virial;
  tally kind[KINDS];
  double gap; /* from the nearest cut-off or switch to any partner */
} summary;

/* r^-p - A s^3 / 3 - B s^4 / 4 - C */
typedef struct {
  double A, B, C;
} power_switch;

typedef struct {
  const mdg_system *system;
  const mdg_nonbonded *form;
  mdg_sieve sieve;
  power_switch repulsion, attraction;
  double *mesh_c6; /* [type][type] */
  double mesh_shift;
  bool switched;
  summary *atom;
} tables;

static void add_part(radial *sum, double energy, double force, double stiffness, double r) {
  sum->energy += energy;
  sum->force += force;
  sum->energy_size += fabs(energy);
  sum->force_size += fabs(force) * r;
  sum->stiffness += fabs(stiffness);
}

static power_switch switch_of(const mdg_nonbonded *form, double p) {
  const double end = form->lj_cutoff, start = form->lj_switch, width = end - start;
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT) return (power_switch){.C = pow(end, -p)};
  if (form->lj_modifier != MDG_LJ_FORCE_SWITCH) return (power_switch){0};
  power_switch made = {.A = -p * ((p + 4) * end - (p + 1) * start) / (pow(end, p + 2) * pow(width, 2)),
                       .B = p * ((p + 3) * end - (p + 1) * start) / (pow(end, p + 2) * pow(width, 3))};
  made.C = pow(end, -p) - made.A * pow(width, 3) / 3 - made.B * pow(width, 4) / 4;
  return made;
}

/* Adds c times a modified power, of which `power` is r^-p; `past` is how far r is into the switch. */
static void add_power(radial *sum, double c, double p, double power, const power_switch *k, double r, double past) {
  const double force = c * p * power / (r * r), s = past;
  add_part(sum, c * power, force, (p + 1) * force, r);
  add_part(sum, -c * k->C, 0, 0, r);
  if (s <= 0) return;
  add_part(sum, -c * k->A * s * s * s / 3, c * k->A * s * s / r, 2 * c * k->A * s, r);
  add_part(sum, -c * k->B * s * s * s * s / 4, c * k->B * s * s * s / r, 3 * c * k->B * s * s, r);
}

/* Times S(t) = 1 - 10 t^3 + 15 t^4 - 6 t^5, whose terms cancel near the cut-off. */
static radial switch_potential(radial v, double r, double t, double width) {
  const double value = 1 + t * t * t * (-10 + t * (15 - 6 * t)), size = 1 + t * t * t * (10 + t * (15 + 6 * t));
  const double slope = -30 * t * t * (1 - t) * (1 - t) / width, slope_size = 30 * t * t * (1 + t) * (1 + t) / width;
  const double bend = 60 * t * (1 - t) * fabs(1 - 2 * t) / (width * width);
  return (radial){.energy = v.energy * value,
                  .force = v.force * value - v.energy * slope / r,
                  .energy_size = v.energy_size * size,
                  .force_size = v.force_size * size + v.energy_size * slope_size,
                  .stiffness = v.stiffness + 2 * v.force_size * fabs(slope) + v.energy_size * bend};
}

/* The lower incomplete gamma function over x^a, which is the integral of t^(a - 1) exp(-x t) from 0 to 1, for x < 2.
 * The closed forms of the mesh's smooth parts cancel there, and this series of positive terms does not. */
static double gamma_series(double a, double x) {
  double term = 1 / a, sum = term;
  for (int n = 1; term > 0x1p-56 * sum; n++) {
    term *= x / (a + n);
    sum += term;
  }
  return exp(-x) * sum;
}

/* Adds c h(r), where h = (1 - exp(-x) (1 + x + x^2 / 2)) / r^6 and x = (beta r)^2. */
static void add_smooth_dispersion(radial *sum, double c, double beta, double r) {
  const double beta2 = beta * beta, beta6 = beta2 * beta2 * beta2, x = beta2 * r * r;
  const double h = x < 2 ? gamma_series(3, x) / 2 : (1 - exp(-x) * (1 + x + x * x / 2)) / (x * x * x);
  const double slope = x < 2 ? gamma_series(4, x) : (6 * h - exp(-x)) / x;
  add_part(sum, c * beta6 * h, c * beta6 * beta2 * slope, 7 * c * beta6 * beta2 * slope, r);
}

/* Adds -c erf(beta r) / r. */
static void add_smooth_coulomb(radial *sum, double c, double beta, double r) {
  const double x = beta * beta * r * r, scale = c * beta * M_2_SQRTPI;
  const double value = x < 0.5 ? gamma_series(0.5, x) / 2 : erf(beta * r) / (M_2_SQRTPI * beta * r);
  const double force = -scale * beta * beta * (x < 0.5 ? gamma_series(1.5, x) : (value - exp(-x)) / x);
  add_part(sum, -scale * value, force, 2 * force, r);
}

typedef struct {
  mdg_lj lj;
  double weight[KINDS];
  bool excluded;
} pair;

static inline pair pair_of(const tables *t, int64_t atom, int64_t partner) {
  const mdg_system *system = t->system;
  const mdg_topology *topology = system->topology;
  const int64_t types = (int64_t)system->type[atom] * system->type_count + system->type[partner];
  pair p = {.lj = t->form->lj[types],
            .weight = {t->mesh_c6[types], t->form->coulomb_factor * system->charge[atom] * system->charge[partner]},
            .excluded = atom == partner};
  const int64_t begin = topology->exclusion_first[atom], end = topology->exclusion_first[atom + 1];
  if (begin == end || partner < topology->exclusion[begin] || partner > topology->exclusion[end - 1]) return p;
  for (int64_t n = begin; n < end; n++) p.excluded |= topology->exclusion[n] == partner;
  return p;
}

/* The functions below go on past their cut-offs. `start` is where the switch does. */
static radial lennard_jones(const tables *t, const pair *p, double r, double start) {
  const mdg_nonbonded *form = t->form;
  radial v = {0};
  if (!p->excluded && (p->lj.c6 != 0 || p->lj.c12 != 0)) {
    const double power = 1 / (r * r * r * r * r * r), past = form->lj_modifier == MDG_LJ_FORCE_SWITCH ? r - start : 0;
    add_power(&v, p->lj.c12, 12, power * power, &t->repulsion, r, past);
    add_power(&v, -p->lj.c6, 6, power, &t->attraction, r, past);
    const double width = form->lj_cutoff - start;
    if (form->lj_modifier == MDG_LJ_POTENTIAL_SWITCH && r > start)
      v = switch_potential(v, r, (r - start) / width, width);
  }
  if (p->weight[LJ] == 0) return v;
  add_smooth_dispersion(&v, p->weight[LJ], form->lj_beta, r);
  if (!p->excluded) add_part(&v, -p->weight[LJ] * t->mesh_shift, 0, 0, r);
  return v;
}

static radial coulomb(const tables *t, const pair *p, double r) {
  const mdg_nonbonded *form = t->form;
  const double c = p->weight[COULOMB];
  radial v = {0};
  if (c == 0) return v;
  if (!p->excluded) add_part(&v, c / r, c / (r * r * r), 2 * c / (r * r * r), r);
  if (!p->excluded || form->coulomb != MDG_EWALD) add_part(&v, -c * form->coulomb_shift, 0, 0, r);
  if (form->coulomb == MDG_EWALD)
    add_smooth_coulomb(&v, c, form->beta, r);
  else
    add_part(&v, c * form->k_rf * r * r, -2 * c * form->k_rf, 2 * c * form->k_rf, r);
  return v;
}

static radial evaluate(const tables *t, int kind, const pair *p, double r) {
  return kind == LJ ? lennard_jones(t, p, r, t->form->lj_switch) : coulomb(t, p, r);
}

static double cutoff_of(const tables *t, int kind) { return kind == LJ ? t->form->lj_cutoff : t->form->coulomb_cutoff; }

typedef struct {
  const tables *tables;
  int64_t atom;
  summary sum;
} gathering;

static void gather(void *context, mdg_neighbor partner, mdg_vec3 d) {
  gathering *g = context;
  const tables *t = g->tables;
  const pair p = pair_of(t, g->atom, partner.atom);
  const double r = mdg_norm(d);
  double force = 0, gap = t->switched ? fabs(r - t->form->lj_switch) : INFINITY;
  for (int kind = 0; kind < KINDS; kind++) {
    if (mdg_omits(t->system, term_of[kind])) continue;
    const double inside = cutoff_of(t, kind) - r;
    gap = fabs(inside) < gap ? fabs(inside) : gap;
    if (inside <= 0) continue;
    const radial v = evaluate(t, kind, &p, r);
    const double weight = fabs(p.weight[kind]);
    tally *sum = &g->sum.kind[kind];
    force += v.force;
    sum->energy += v.energy / 2;
    sum->energy_size += v.energy_size;
    sum->force_size += v.force_size;
    sum->stiffness += v.stiffness;
    sum->force_moment += v.force_size * r;
    sum->stiffness_moment += v.stiffness * r;
    sum->weight += weight;
    sum->weight_moment += weight * r;
    sum->energy_squares += v.energy_size * v.energy_size;
    sum->force_squares += v.force_size * v.force_size;
    sum->weight_squares += weight * weight;
  }
  if (gap < g->sum.gap) g->sum.gap = gap;
  g->sum.force = mdg_add_scaled(g->sum.force, -force, d);
  mdg_add_outer(&g->sum.virial, force / 2, d, d);
}

static mdg_status prepare(mdg_arena *arena, const mdg_system *system, const void **result, mdg_error *error) {
  const mdg_nonbonded *form = system->nonbonded;
  const int32_t types = system->type_count;
  tables *t;
  MDG_NEW(arena, t, 1, error);
  *t = (tables){.system = system,
                .form = form,
                .repulsion = switch_of(form, 12),
                .attraction = switch_of(form, 6),
                .switched = form->lj_modifier >= MDG_LJ_FORCE_SWITCH && !mdg_omits(system, MDG_TERM_LJ)};
  MDG_NEW(arena, t->atom, system->atom_count, error);
  MDG_NEW(arena, t->mesh_c6, (int64_t)types * types, error);
  if (form->lj_mesh != MDG_MIX_NONE) {
    for (int32_t n = 0; n < types * types; n++) t->mesh_c6[n] = mdg_mesh_c6(system, n / types, n % types);
    radial edge = {0};
    add_smooth_dispersion(&edge, 1, form->lj_beta, form->lj_cutoff);
    t->mesh_shift = form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT ? edge.energy : 0;
  }
  /* Far enough for the longest sweep of a numerical derivative. */
  MDG_TRY(mdg_sieve_new(arena, system, 1.005 * system->cutoff, &t->sieve, error));
#pragma omp parallel for schedule(dynamic, 64) if (system->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < system->atom_count; i++) {
    gathering g = {t, i, {.gap = INFINITY}};
    gather(&g, (mdg_neighbor){.atom = (int32_t)i}, mdg_vec(0, 0, 0));
    if (mdg_nonbonded_has_pairs(system)) mdg_sieve_search(&t->sieve, i, 0, gather, &g);
    t->atom[i] = g.sum;
  }
  *result = t;
  return MDG_OK;
}

/* The pairs that rounding, or a numerical derivative's sweep, may take across a cut-off or a switch. */
typedef struct {
  const tables *tables;
  int64_t atom;
  double r_error, sweep;
  mdg_share *share;
  double kink_squares;
} crossing;

static void add_crossings(void *context, mdg_neighbor partner, mdg_vec3 d) {
  crossing *c = context;
  const tables *t = c->tables;
  const double r = mdg_norm(d), start = t->form->lj_switch;
  for (int kind = 0; kind < KINDS; kind++) {
    const double cutoff = cutoff_of(t, kind), gap = fabs(r - cutoff);
    if (gap > c->r_error + c->sweep || mdg_omits(t->system, term_of[kind])) continue;
    const pair p = pair_of(t, c->atom, partner.atom);
    const radial edge = evaluate(t, kind, &p, cutoff);
    c->share->energy_limit[term_of[kind]] += fabs(edge.energy) / 2;
    if (gap > c->r_error) {
      const double inside = cutoff - (c->r_error + c->sweep - gap);
      c->kink_squares += pow(cutoff * fmax(fabs(edge.force), fabs(evaluate(t, kind, &p, inside).force)), 2);
      continue;
    }
    const double size = fabs(edge.force) * r + edge.stiffness * c->r_error;
    c->share->at_jump |= fabs(edge.force) * r > edge.stiffness * c->r_error;
    c->share->force_limit += size;
    c->share->virial_limit += size * r / 2;
  }
  if (!t->switched || fabs(r - start) >= c->sweep) return;
  const pair p = pair_of(t, c->atom, partner.atom);
  const double past = start + c->sweep - fabs(r - start);
  c->kink_squares += pow(past * (lennard_jones(t, &p, past, start).force - lennard_jones(t, &p, past, past).force), 2);
}

/* Bounds on a fit's or a table's error, for a weight of 1: a pair's force is off by `constant` + `slope` r. */
typedef struct {
  double energy, constant, slope;
} fit_error;

static fit_error fit_of(const mdg_nonbonded *form, const mdg_resolution *resolution, int kind) {
  const double share = resolution->fit, beta = form->beta;
  if (kind == LJ) return (fit_error){share * pow(form->lj_beta, 6) / 6, 0, share * pow(form->lj_beta, 8) / 4};
  if (form->coulomb != MDG_EWALD) return (fit_error){0};
  const double energy = share * beta * M_2_SQRTPI;
  return resolution->tabulated ? (fit_error){energy, 2e-6 * beta * beta, 0}
                               : (fit_error){energy, 0, energy * beta * beta * 2 / 3};
}

static void add_limits(const mdg_scene *scene, int kind, const tally *sum, double grid, mdg_share *share) {
  const mdg_resolution *resolution = &scene->resolution;
  const double rounding = ROUNDINGS * resolution->roundoff, relative = resolution->relative;
  const double cutoff = scene->system->cutoff, r_error = relative * cutoff + grid;
  const fit_error fit = fit_of(scene->system->nonbonded, resolution, kind);
  const double fitted = fit.constant * sum->weight + fit.slope * sum->weight_moment;
  const double force = rounding * sum->force_size + relative * sum->stiffness_moment + grid * sum->stiffness + fitted;
  const double moved = relative * sum->force_moment + grid * sum->force_size;
  const double energy = (rounding * sum->energy_size + moved + fit.energy * sum->weight) / 2;
  /* Pairs point every way and round apart, so their errors add at random. */
  const double fit_walk = 2 * (fit.constant + fit.slope * cutoff) * sqrt(sum->weight_squares);
  const double energy_walk = rounding * sqrt(sum->energy_squares) + r_error * sqrt(sum->force_squares) +
                             fit.energy * sqrt(sum->weight_squares);
  share->force_limit += force;
  share->fit_limit += fmin(fitted, fit_walk);
  share->energy_limit[term_of[kind]] += energy;
  share->energy_steady += fmax(0, energy - energy_walk);
  share->virial_limit += (rounding * sum->force_moment + r_error * sum->stiffness_moment + cutoff * fitted + moved) / 2;
}

static void add_dispersion(const mdg_scene *scene, mdg_share *share) {
  const mdg_nonbonded *form = scene->system->nonbonded;
  const double density = (double)scene->system->atom_count / mdg_determinant(&scene->system->box.edges);
  const double rounding = ROUNDINGS * scene->resolution.roundoff;
  share->energy[MDG_TERM_DISPERSION] += form->dispersion_energy * density + form->dispersion_constant;
  share->energy_limit[MDG_TERM_DISPERSION] +=
      rounding * (fabs(form->dispersion_energy) * density + fabs(form->dispersion_constant));
  for (int a = 0; a < 3; a++) share->virial.at[a][a] += form->dispersion_virial * density;
  share->virial_limit += 2 * rounding * fabs(form->dispersion_virial) * density;
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const tables *t = scene->tables;
  const summary *sum = &t->atom[atom];
  const mdg_resolution *resolution = &scene->resolution;
  const double cutoff = scene->system->cutoff;
  /* Both ends may be rounded as offsets from a point up to two cut-offs away. */
  const double grid = resolution->grid + 4 * resolution->roundoff * cutoff;
  share->force = mdg_add(share->force, sum->force);
  mdg_add_matrix(&share->virial, 1, &sum->virial);
  share->energy[MDG_TERM_LJ] += sum->kind[LJ].energy;
  share->energy[MDG_TERM_COULOMB] += sum->kind[COULOMB].energy;
  for (int kind = 0; kind < KINDS; kind++) add_limits(scene, kind, &sum->kind[kind], grid, share);
  if (!mdg_omits(scene->system, MDG_TERM_DISPERSION)) add_dispersion(scene, share);

  crossing c = {t, atom, resolution->relative * cutoff + grid, resolution->sweep, share, 0};
  if (sum->gap > c.r_error + c.sweep) return;
  const double first_edge = t->switched && c.sweep > 0 ? t->form->lj_switch : t->form->lj_cutoff;
  mdg_sieve_search(&t->sieve, atom, first_edge - c.r_error - c.sweep, add_crossings, &c);
  share->force_limit += sqrt(c.kink_squares);
  share->virial_limit += sqrt(c.kink_squares) * cutoff / 2;
}

const mdg_oracle mdg_nonbonded_oracle = {.kind = &mdg_nonbonded_kind, .prepare = prepare, .sum_atom = sum_atom};
