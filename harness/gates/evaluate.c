#include "harness/gates/evaluate.h"

#include <inttypes.h>

#include "harness/gates/search.h"
#include "harness/model.h"

mdg_status mdg_outputs_new(mdg_arena *arena, int64_t atom_count, unsigned wanted, mdg_outputs *outputs,
                           mdg_error *error) {
  *outputs = (mdg_outputs){0};
  if (wanted & MDG_WANT_FORCE) MDG_NEW(arena, outputs->force, atom_count, error);
  if (wanted & MDG_WANT_ENERGY) MDG_NEW(arena, outputs->energy, MDG_TERM_CAPACITY, error);
  if (wanted & MDG_WANT_VIRIAL) MDG_NEW(arena, outputs->virial, 1, error);
  if (wanted & MDG_WANT_ATOM_ENERGY) MDG_NEW(arena, outputs->atom_energy, atom_count, error);
  if (wanted & MDG_WANT_ATOM_VIRIAL) MDG_NEW(arena, outputs->atom_virial, atom_count, error);
  if (wanted & MDG_WANT_TORQUE) MDG_NEW(arena, outputs->torque, atom_count, error);
  return MDG_OK;
}

mdg_status mdg_evaluate(const mdg_engine *engine, const mdg_outputs *outputs, mdg_error *error) {
  const mdg_vec3 no_vector = mdg_vec(NAN, NAN, NAN);
  const mdg_mat3 no_matrix = {.row = {no_vector, no_vector, no_vector}};
  const int64_t count = engine->system->atom_count;
  const bool turns = engine->system->state->orientation;
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < count; i++) {
    if (outputs->force) outputs->force[i] = no_vector;
    if (outputs->torque && turns) outputs->torque[i] = no_vector;
    if (outputs->atom_energy) outputs->atom_energy[i] = NAN;
    if (outputs->atom_virial) outputs->atom_virial[i] = no_matrix;
  }
  for (int t = 0; t < MDG_TERM_CAPACITY && outputs->energy; t++) outputs->energy[t] = NAN;
  if (outputs->virial) *outputs->virial = no_matrix;
  return MDG_CALL(engine, forces, error, outputs);
}

mdg_status mdg_evaluate_once(mdg_arena *arena, const mdg_target *target, const mdg_system *system, unsigned wanted,
                             mdg_outputs *outputs, mdg_error *error) {
  MDG_SCOPED_ENGINE(engine);
  MDG_TRY(mdg_outputs_new(arena, system->atom_count, wanted, outputs, error));
  MDG_TRY(mdg_engine_open(target, system, &engine, error));
  return mdg_evaluate(&engine, outputs, error);
}

static bool is_worse(const mdg_worst *worst, double excess) { return !worst->comparisons || excess > worst->excess; }

void mdg_worst_add(mdg_worst *worst, double excess, const char *format, ...) {
  if (is_worse(worst, excess)) {
    worst->excess = excess;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(worst->text, sizeof worst->text, format, arguments);
    va_end(arguments);
  }
  worst->comparisons++;
}

double mdg_matrix_distance(const mdg_mat3 *a, const mdg_mat3 *b) {
  double squares = 0;
  for (int n = 0; n < 3; n++) {
    const mdg_vec3 d = mdg_sub(a->row[n], b->row[n]);
    squares += mdg_dot(d, d);
  }
  return sqrt(squares);
}

typedef enum { FORCE, TORQUE, ATOM_ENERGY, ATOM_VIRIAL, QUANTITY_COUNT } quantity;

typedef struct {
  double error, limit;
} deviation;

static bool has_quantity(const mdg_outputs *outputs, quantity q) {
  return q == FORCE         ? outputs->force != NULL
         : q == TORQUE      ? outputs->torque != NULL
         : q == ATOM_ENERGY ? outputs->atom_energy != NULL
                            : outputs->atom_virial != NULL;
}

static deviation deviation_of(const mdg_comparison *c, quantity q, int64_t i) {
  const mdg_atom_limits *limits = &c->limits->atom[i];
  if (q == FORCE)
    return (deviation){mdg_norm(mdg_sub(c->got->force[i], c->expected->force[i])), c->widen * limits->force};
  if (q == TORQUE)
    return (deviation){mdg_norm(mdg_sub(c->got->torque[i], c->expected->torque[i])), c->widen * limits->torque};
  if (q == ATOM_ENERGY)
    return (deviation){fabs(c->got->atom_energy[i] - c->expected->atom_energy[i]), c->widen * limits->energy};
  return (deviation){mdg_matrix_distance(&c->got->atom_virial[i], &c->expected->atom_virial[i]),
                     c->widen * limits->virial};
}

static double excess_of(const mdg_comparison *c, quantity q, int64_t i) {
  const deviation d = deviation_of(c, q, i);
  return mdg_excess(d.error, d.limit);
}

static int64_t worst_atom(const mdg_comparison *c, quantity q) {
  const int64_t count = c->system->atom_count;
  double largest = 0;
#pragma omp parallel for reduction(max : largest) if (count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < count; i++) largest = fmax(largest, excess_of(c, q, i));
  int64_t first = count - 1;
#pragma omp parallel for reduction(min : first) if (count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < count; i++)
    if (i < first && excess_of(c, q, i) >= largest) first = i;
  return first;
}

/* The cosine between an atom's force error and a separation, without its sign; 0 where there is none. */
static double alignment(const mdg_comparison *c, quantity q, int64_t atom, mdg_vec3 separation) {
  if (q != FORCE) return 0;
  const mdg_vec3 wrong = mdg_sub(c->got->force[atom], c->expected->force[atom]);
  return fmax(0, fabs(mdg_dot(wrong, separation)) / (mdg_norm(wrong) * mdg_norm(separation)));
}

/* The energy term that is furthest over its limit. Failing that, an error along one bond points to a pair term. */
static const char *suspect_term(const mdg_comparison *c, double aligned) {
  const char *name = aligned > 0.999 ? "a pair term, as the error lies along their bond" : "no single pair term";
  double largest = 1;
  for (int t = 0; t < MDG_TERM_COUNT && c->got->energy && c->expected->energy; t++) {
    const double excess = mdg_excess(c->got->energy[t] - c->expected->energy[t], c->widen * c->limits->energy[t]);
    if (excess <= largest) continue;
    largest = excess;
    name = mdg_term_name((mdg_term)t);
  }
  return name;
}

/* The worst partner shares the most of the atom's error, and lies most nearly along it. */
static mdg_status name_partner(const mdg_comparison *c, quantity q, int64_t atom, char *text, size_t size,
                               mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_neighbors near;
  MDG_TRY(mdg_neighbors_find(&scratch, c->system, &atom, 1, c->system->cutoff + c->system->skin, &near, error));
  (void)snprintf(text, size, "; it has no partner in range");
  double best = -INFINITY;
  for (int64_t n = 0; n < near.first[1]; n++) {
    const int64_t partner = near.neighbor[n].atom;
    const mdg_vec3 separation = mdg_neighbors_separation(&near, atom, near.neighbor[n]);
    const double aligned = alignment(c, q, atom, separation);
    const double shared = fmin(1, deviation_of(c, q, partner).error / deviation_of(c, q, atom).error);
    const double score = aligned + (excess_of(c, q, partner) > 1 ? shared : 0);
    if (score <= best) continue;
    best = score;
    (void)snprintf(text, size, "; worst partner: atom %" PRId64 " at %.6g %s; term: %s", c->system->id[partner],
                   mdg_norm(separation), c->system->units.length,
                   q == TORQUE ? mdg_term_name(MDG_TERM_GAY_BERNE) : suspect_term(c, aligned));
  }
  return MDG_OK;
}

static const char *fault_of(double error) { return isnan(error) ? "is NaN or was not written: off by" : "is off by"; }

static mdg_status compare_atoms(const mdg_comparison *c, quantity q, mdg_worst *worst, mdg_error *error) {
  static const char *const names[QUANTITY_COUNT] = {"force on", "torque on", "energy of", "virial of"};
  if (!has_quantity(c->got, q) || !has_quantity(c->expected, q) || !c->system->atom_count) return MDG_OK;
  if (q == TORQUE && !c->system->state->orientation) return MDG_OK;
  const int64_t atom = worst_atom(c, q);
  const deviation d = deviation_of(c, q, atom);
  const double excess = mdg_excess(d.error, d.limit);
  char partner[256] = "";
  if (excess > 1 && is_worse(worst, excess)) MDG_TRY(name_partner(c, q, atom, partner, sizeof partner, error));
  mdg_worst_add(worst, excess, "%s, the %s atom %" PRId64 " %s %.3g (limit %.3g)%s", c->occasion, names[q],
                c->system->id[atom], fault_of(d.error), d.error, d.limit, partner);
  worst->comparisons += c->system->atom_count - 1;
  return MDG_OK;
}

static void compare_total(const mdg_comparison *c, const char *name, double error, double limit, mdg_worst *worst) {
  mdg_worst_add(worst, mdg_excess(error, limit), "%s, %s %s %.3g (limit %.3g)", c->occasion, name, fault_of(error),
                fabs(error), limit);
}

static void compare_totals(const mdg_comparison *c, mdg_worst *worst) {
  for (int t = 0; t < MDG_TERM_CAPACITY && c->got->energy && c->expected->energy; t++) {
    char name[64];
    (void)snprintf(name, sizeof name, "the %s energy", t < MDG_TERM_COUNT ? mdg_term_name((mdg_term)t) : "unused");
    compare_total(c, name, c->got->energy[t] - c->expected->energy[t], c->widen * c->limits->energy[t], worst);
  }
  if (c->got->virial && c->expected->virial)
    compare_total(c, "the virial", mdg_matrix_distance(c->got->virial, c->expected->virial),
                  c->widen * c->limits->virial, worst);
}

static void compare_sums(const mdg_comparison *c, mdg_worst *worst) {
  const mdg_outputs *got = c->got;
  const int64_t count = c->system->atom_count;
  if (got->energy && got->atom_energy) {
    long double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += got->atom_energy[i];
    compare_total(c, "the sum of the atoms' energies", (double)sum - mdg_potential_energy(got->energy),
                  mdg_potential_energy(c->limits->energy), worst);
  }
  if (got->virial && got->atom_virial) {
    mdg_mat3 sum = {0};
    for (int64_t i = 0; i < count; i++) mdg_add_matrix(&sum, 1, &got->atom_virial[i]);
    compare_total(c, "the sum of the atoms' virials", mdg_matrix_distance(&sum, got->virial), c->limits->virial, worst);
  }
}

mdg_status mdg_compare_outputs(const mdg_comparison *comparison, mdg_worst *worst, mdg_error *error) {
  for (quantity q = FORCE; q < QUANTITY_COUNT; q++) MDG_TRY(compare_atoms(comparison, q, worst, error));
  compare_totals(comparison, worst);
  compare_sums(comparison, worst);
  return MDG_OK;
}
