/* The gates' rounding limits for Gay-Berne hold, and are not idle, for a model of an FP32 kernel: quaternions and
 * matrices in FP32, and reciprocals, roots, logarithms and exponentials as far off as a GPU's fast ones may be. */
#include <string.h>

#include "harness/backends/instance.h"
#include "harness/model/model.h"
#include "harness/oracle/direct.h"
#include "harness/oracle/search.h"
#include "tests/support/check.h"
#include "tests/support/scripts.h"

typedef float vector __attribute__((vector_size(4 * sizeof(float))));

typedef struct {
  vector row[3];
} matrix;

static float dot(vector a, vector b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
static vector cross(vector a, vector b) {
  return (vector){a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
static vector apply(const matrix *m, vector v) {
  return (vector){dot(m->row[0], v), dot(m->row[1], v), dot(m->row[2], v)};
}
static mdg_vec3 widened(vector v) { return mdg_vec(v[0], v[1], v[2]); }

/* A number from -1 to 1 that depends on the bits of x. */
static double scatter(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return ldexp(bits * 2654435761U, -31) - 1;
}

static float reciprocal(float x) { return (float)((1 + ldexp(scatter(x), -23)) / x); }
static float inverse_root(float x) { return (float)((1 + ldexp(scatter(x), -22)) / sqrt((double)x)); }
static float logarithm(float x) {
  return (float)(log2((double)x) + ldexp(scatter(x), -22) * fmax(1, fabs(log2((double)x))));
}
static float exponential(float x) { return (float)((1 + ldexp(scatter(x), -22)) * exp2((double)x)); }

typedef struct {
  matrix shape, well;
  float size;
} particle;

static particle particle_of(const mdg_system *system, int64_t i) {
  const mdg_quaternion q = system->state->orientation[i];
  const mdg_gayberne_type *type = &system->gayberne->type[system->type[i]];
  const vector u = {(float)q.x, (float)q.y, (float)q.z};
  const mdg_vec3 s = type->semi_axes;
  particle p = {.size = (float)((s.x * s.y + s.z * s.z) * sqrt(s.x * s.y))};
  for (int a = 0; a < 3; a++) {
    vector axis = {0};
    axis[a] = 1;
    const vector twist = 2 * cross(u, axis);
    axis += (float)q.w * twist + cross(u, twist);
    for (int b = 0; b < 3; b++) {
      p.shape.row[b] += (float)(s.at[a] * s.at[a]) * axis[b] * axis;
      p.well.row[b] += (float)pow(type->well.at[a], -1 / system->gayberne->mu) * axis[b] * axis;
    }
  }
  return p;
}

/* Returns the determinant's reciprocal. */
static float invert_sum(const matrix *a, const matrix *b, matrix *inverse) {
  const matrix m = {{a->row[0] + b->row[0], a->row[1] + b->row[1], a->row[2] + b->row[2]}};
  const float scale = reciprocal(dot(m.row[0], cross(m.row[1], m.row[2])));
  for (int k = 0; k < 3; k++) inverse->row[k] = scale * cross(m.row[(k + 1) % 3], m.row[(k + 2) % 3]);
  return scale;
}

typedef struct {
  vector force, torque;
  float energy;
} sums;

static void add_pair(const mdg_gayberne *model, const particle *i, const particle *j, vector d, sums *sum) {
  const float mu = (float)model->mu, upsilon = (float)model->upsilon, sigma = (float)model->pair->sigma;
  matrix shape, well;
  const float inverse_determinant = invert_sum(&i->shape, &j->shape, &shape);
  (void)invert_sum(&i->well, &j->well, &well);
  const vector kappa = apply(&shape, d), iota = apply(&well, d);
  const float r2 = dot(d, d), inverse_r = inverse_root(r2), r = r2 * inverse_r, inverse_r2 = inverse_r * inverse_r;
  const float contact = r * inverse_root(dot(d, kappa) / 2), h = r - contact;
  const float inverse_gap = reciprocal(h + (float)model->gamma * sigma), rho = sigma * inverse_gap;
  const float rho6 = rho * rho * rho * rho * rho * rho;
  const float strength = 4 * (float)model->pair->epsilon * rho6 *
                         exponential(upsilon / 2 * logarithm(2 * i->size * j->size * inverse_determinant) +
                                     mu * logarithm(2 * dot(d, iota) * inverse_r2));
  const float energy = strength * (rho6 - 1), by_h = -6 * strength * (2 * rho6 - 1) * inverse_gap;
  const float p = by_h * contact * reciprocal(dot(d, kappa)), q = 2 * mu * energy * reciprocal(dot(d, iota));
  sum->energy += energy / 2;
  sum->force += (by_h * h - 2 * mu * energy) * inverse_r2 * d + p * kappa + q * iota;
  sum->torque += p * cross(apply(&i->shape, kappa), kappa) + q * cross(apply(&i->well, iota), iota);
  for (int k = 0; k < 3; k++) sum->torque += upsilon * energy * cross(i->shape.row[k], shape.row[k]);
}

static sums sum_atom(const mdg_system *system, const mdg_neighbors *neighbors, int64_t i) {
  const particle own = particle_of(system, i);
  sums sum = {0};
  for (int64_t n = neighbors->first[i]; n < neighbors->first[i + 1]; n++) {
    const mdg_vec3 d = mdg_neighbors_separation(neighbors, i, neighbors->neighbor[n]);
    const particle other = particle_of(system, neighbors->neighbor[n].atom);
    add_pair(system->gayberne, &own, &other, (vector){(float)d.x, (float)d.y, (float)d.z}, &sum);
  }
  return sum;
}

/* Of a fluid of one type, once its lattice has melted a little. */
static void assert_limits_fit(const char *script) {
  MDG_SCOPED_CASE(input);
  MDG_SCOPED_INSTANCE(instance);
  assert_ok(test_read_path(script, &(mdg_setting){"n", "1"}, &input));
  mdg_system system;
  assert_ok(mdg_system_copy(&input.arena, &input.system, &system, &test_error));
  const mdg_target reference = {mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}};
  assert_ok(mdg_instance_start(&reference, &input.system, &instance, &test_error));
  assert_ok(MDG_CALL(&instance, run, &test_error, 60));
  assert_ok(mdg_instance_snapshot(&instance, &system, &test_error));

  mdg_direct direct;
  mdg_neighbors neighbors;
  assert_ok(mdg_direct_sum(&input.arena, &system, mdg_resolution_of(&system, MDG_MIXED), &direct, &test_error));
  assert_ok(mdg_neighbors_find(&input.arena, &system, NULL, system.atom_count, system.cutoff, &neighbors, &test_error));
  double worst[3] = {0}, misses = 0, forces = 0;
  for (int64_t i = 0; i < system.atom_count; i++) {
    const sums got = sum_atom(&system, &neighbors, i);
    const mdg_atom_limits *limit = &direct.limits.atom[i];
    const double miss = mdg_norm(mdg_sub(widened(got.force), direct.exact.force[i]));
    worst[0] = fmax(worst[0], miss / limit->force);
    worst[1] = fmax(worst[1], mdg_norm(mdg_sub(widened(got.torque), direct.exact.torque[i])) / limit->torque);
    worst[2] = fmax(worst[2], fabs(got.energy - direct.exact.atom_energy[i]) / limit->energy);
    misses += miss * miss;
    forces += mdg_dot(direct.exact.force[i], direct.exact.force[i]);
  }
  print_message("worst error over limit: force %.3f, torque %.3f, energy %.3f; RMS force error %.2g\n", worst[0],
                worst[1], worst[2], sqrt(misses / forces));
  for (int k = 0; k < 3; k++) assert_that(worst[k] > 0.02 && worst[k] < 0.5);
  assert_close(sqrt(misses / forces), 0, 5e-5);
}

static void test_biaxial(void **unused) {
  (void)unused;
  assert_limits_fit(MDG_SOURCE_FOLDER "/datasets/ellipsoids/biaxial.in");
}

static void test_uniaxial(void **unused) {
  (void)unused;
  assert_limits_fit(MDG_SOURCE_FOLDER "/datasets/ellipsoids/uniaxial.in");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_biaxial), cmocka_unit_test(test_uniaxial)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
