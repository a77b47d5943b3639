/* Two results against each other, atom by atom and total by total. */
#include <inttypes.h>

#include "core/text.h"
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"

static bool is_worse(const mdg_worst *worst, double excess) { return !worst->comparisons || excess > worst->excess; }

void mdg_worst_add(mdg_worst *worst, double excess, const char *format, ...) {
  if (is_worse(worst, excess)) {
    worst->excess = excess;
    MDG_PRINT_ARGUMENTS(worst->text, sizeof worst->text, format);
  }
  worst->comparisons++;
}

typedef enum { FORCE, TORQUE, ATOM_ENERGY, ATOM_VIRIAL, QUANTITY_COUNT } quantity;

typedef struct {
  double error, limit;
} deviation;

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

/* Enough digits to show where a value that is off by this share differs. */
static int digits_to_show(double error, double size) { return (int)fmin(fmax(ceil(log10(size / error)) + 3, 4), 16); }

static void append_values(char *text, size_t size, const double *got, const double *expected, int count, double error) {
  double largest = 0;
  for (int n = 0; n < count; n++) largest = fmax(largest, fabs(expected[n]));
  const int digits = digits_to_show(error, largest);
  for (int side = 0; side < 2; side++) {
    mdg_text_append(text, size, side ? ", expected " : ": it is ");
    for (int n = 0; n < count; n++)
      mdg_text_append(text, size, "%s%.*g", n ? ", " : count > 1 ? "(" : "", digits, (side ? expected : got)[n]);
    if (count > 1) mdg_text_append(text, size, ")");
  }
}

/* Of a matrix, only the element that is furthest off. */
static void append_matrices(char *text, size_t size, const mdg_mat3 *got, const mdg_mat3 *expected) {
  int row = 0, column = 0;
  double furthest = 0;
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) {
      const double distance = mdg_excess(got->at[a][b] - expected->at[a][b], 1);
      if (distance > furthest) furthest = distance, row = a, column = b;
    }
  mdg_text_append(text, size, ", most of all in %c%c", 'x' + row, 'x' + column);
  append_values(text, size, &got->at[row][column], &expected->at[row][column], 1, furthest);
}

static void append_atom(char *text, size_t size, const mdg_comparison *c, quantity q, int64_t i) {
  const mdg_outputs *got = c->got, *expected = c->expected;
  const double error = deviation_of(c, q, i).error;
  if (q == FORCE) append_values(text, size, got->force[i].at, expected->force[i].at, 3, error);
  if (q == TORQUE) append_values(text, size, got->torque[i].at, expected->torque[i].at, 3, error);
  if (q == ATOM_ENERGY) append_values(text, size, &got->atom_energy[i], &expected->atom_energy[i], 1, error);
  if (q == ATOM_VIRIAL) append_matrices(text, size, &got->atom_virial[i], &expected->atom_virial[i]);
}

static const char *fault_of(double error) { return isnan(error) ? "is NaN or was not written: off by" : "is off by"; }

static mdg_status compare_atoms(const mdg_comparison *c, quantity q, mdg_worst *worst, mdg_error *error) {
  static const char *const names[QUANTITY_COUNT] = {"force on", "torque on", "energy of", "virial of"};
  static const unsigned bits[] = {MDG_WANT_FORCE, MDG_WANT_TORQUE, MDG_WANT_ATOM_ENERGY, MDG_WANT_ATOM_VIRIAL};
  if (!(mdg_outputs_held(c->got) & mdg_outputs_held(c->expected) & bits[q]) || !c->system->atom_count) return MDG_OK;
  if (q == TORQUE && !c->system->state->orientation) return MDG_OK;
  const int64_t atom = worst_atom(c, q);
  const deviation d = deviation_of(c, q, atom);
  const double excess = mdg_excess(d.error, d.limit);
  char detail[512] = "";
  if (excess > 1 && is_worse(worst, excess)) {
    append_atom(detail, sizeof detail, c, q, atom);
    if (q == FORCE && !mdg_is_opaque(c->system)) MDG_TRY(mdg_blame_partner(c, atom, detail, sizeof detail, error));
  }
  mdg_worst_add(worst, excess, "%s, the %s atom %" PRId64 " %s %.3g (limit %.3g)%s", c->occasion, names[q],
                c->system->id[atom], fault_of(d.error), d.error, d.limit, detail);
  worst->comparisons += c->system->atom_count - 1;
  return MDG_OK;
}

static void add_total(const mdg_comparison *c, const char *name, double error, double limit, const char *values,
                      mdg_worst *worst) {
  mdg_worst_add(worst, mdg_excess(error, limit), "%s, %s %s %.3g (limit %.3g)%s", c->occasion, name, fault_of(error),
                error, limit, values);
}

static void compare_number(const mdg_comparison *c, const char *name, double got, double expected, double limit,
                           mdg_worst *worst) {
  char values[128] = "";
  const double error = fabs(got - expected);
  if (!(error <= limit)) append_values(values, sizeof values, &got, &expected, 1, error);
  add_total(c, name, error, limit, values, worst);
}

static void compare_matrix(const mdg_comparison *c, const char *name, const mdg_mat3 *got, const mdg_mat3 *expected,
                           double limit, mdg_worst *worst) {
  char values[128] = "";
  const double error = mdg_matrix_distance(got, expected);
  if (!(error <= limit)) append_matrices(values, sizeof values, got, expected);
  add_total(c, name, error, limit, values, worst);
}

static void compare_totals(const mdg_comparison *c, mdg_worst *worst) {
  for (int t = 0; t < MDG_TERM_CAPACITY && c->got->energy && c->expected->energy; t++) {
    char name[64] = "the energy";
    if (t != MDG_TERM_OPAQUE)
      (void)snprintf(name, sizeof name, "the %s energy", t < MDG_TERM_COUNT ? mdg_term_name((mdg_term)t) : "unused");
    compare_number(c, name, c->got->energy[t], c->expected->energy[t], c->widen * c->limits->energy[t], worst);
  }
  if (c->got->virial && c->expected->virial)
    compare_matrix(c, "the virial", c->got->virial, c->expected->virial, c->widen * c->limits->virial, worst);
}

static void compare_sums(const mdg_comparison *c, mdg_worst *worst) {
  const mdg_outputs *got = c->got;
  const int64_t count = c->system->atom_count;
  if (got->energy && got->atom_energy) {
    long double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += got->atom_energy[i];
    compare_number(c, "the sum of the atoms' energies", (double)sum, mdg_potential_energy(got->energy),
                   mdg_potential_energy(c->limits->energy), worst);
  }
  if (got->virial && got->atom_virial) {
    mdg_mat3 sum = {0};
    for (int64_t i = 0; i < count; i++) mdg_add_matrix(&sum, 1, &got->atom_virial[i]);
    compare_matrix(c, "the sum of the atoms' virials", &sum, got->virial, c->limits->virial, worst);
  }
}

mdg_status mdg_compare_outputs(const mdg_comparison *comparison, mdg_worst *worst, mdg_error *error) {
  for (quantity q = FORCE; q < QUANTITY_COUNT; q++) MDG_TRY(compare_atoms(comparison, q, worst, error));
  compare_totals(comparison, worst);
  compare_sums(comparison, worst);
  return MDG_OK;
}

double mdg_smallest_force_error(const mdg_vec3 *force, const mdg_limits *limits, int64_t atom_count) {
  double smallest = INFINITY;
  for (int64_t i = 0; i < atom_count; i++) smallest = fmin(smallest, limits->atom[i].force / mdg_norm(force[i]));
  return smallest;
}
