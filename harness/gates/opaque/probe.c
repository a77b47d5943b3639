/* Noise is what is left of a result's changes along a short line once a smooth curve is taken out. The line must be
 * long enough for the result to change at all, so longer ones are tried until the change stands clear of the noise. */
#include "harness/gates/opaque/probe.h"

#include <gsl/gsl_sort.h>
#include <inttypes.h>

#include "harness/backends/feed.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"

/* In spacings of the atoms. */
static const double NOISE_STEPS[] = {1e-8, 1e-6, 1e-4, 1e-3};
enum { NOISE_RUNGS = sizeof NOISE_STEPS / sizeof *NOISE_STEPS, NOISE_LINES = 2 };
/* A change stands clear of noise that is less than this share of it. */
static const double RESOLVED = 0.05;

static mdg_status require_finite(const mdg_system *system, const char *quantity, const void *values, int64_t width,
                                 bool per_atom, mdg_error *error) {
  const double *value = values;
  for (int64_t n = 0; value && n < width * (per_atom ? system->atom_count : 1); n++) {
    if (isfinite(value[n])) continue;
    const char *fault = isnan(value[n]) ? "is NaN or was not written" : "is infinite";
    if (!per_atom) return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the %s %s", quantity, fault);
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "the %s atom %" PRId64 " %s", quantity, system->id[n / width], fault);
  }
  return MDG_OK;
}

static mdg_status tidy(const mdg_system *system, const mdg_outputs *outputs, mdg_error *error) {
  if (outputs->energy) {
    const double total = mdg_potential_energy(outputs->energy);
    memset(outputs->energy, 0, MDG_TERM_CAPACITY * sizeof *outputs->energy);
    outputs->energy[MDG_TERM_OPAQUE] = total;
  }
  MDG_TRY(require_finite(system, "force on", outputs->force, 3, true, error));
  MDG_TRY(require_finite(system, "energy", outputs->energy, MDG_TERM_CAPACITY, false, error));
  MDG_TRY(require_finite(system, "virial", outputs->virial, 9, false, error));
  MDG_TRY(require_finite(system, "energy of", outputs->atom_energy, 1, true, error));
  MDG_TRY(require_finite(system, "virial of", outputs->atom_virial, 9, true, error));
  return require_finite(system, "torque on", system->state->orientation ? outputs->torque : NULL, 3, true, error);
}

mdg_status mdg_evaluate_whole(const mdg_instance *instance, const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(mdg_evaluate(instance, outputs, error));
  return tidy(instance->system, outputs, error);
}

mdg_status mdg_probe_evaluate(mdg_probe *probe, const mdg_system *there, const mdg_outputs *outputs, mdg_error *error) {
  const mdg_box *box = mdg_same_box(&there->box, &probe->box) ? NULL : &there->box;
  const mdg_state state = {.position = there->state->position, .orientation = there->state->orientation};
  probe->box = there->box;
  probe->evaluations++;
  MDG_TRY(MDG_CALL(&probe->instance, set_state, error, box, &state));
  return mdg_evaluate_whole(&probe->instance, outputs, error);
}

mdg_vec3 mdg_probe_direction(const mdg_probe *probe, bool turning) {
  mdg_vec3 direction = {0};
  if (!probe->system.planar) return mdg_random_direction(&probe->random);
  if (turning) return mdg_vec(0, 0, gsl_rng_get(&probe->random) & 1 ? 1 : -1);
  gsl_ran_dir_2d(&probe->random, &direction.x, &direction.y);
  return direction;
}

/* The strains have one element each, for which dx/dt = S x(t) / (1 + t tr S). */
static double slope_of(const mdg_probe *probe, const mdg_deformation *path, double t) {
  long double slope = 0;
  if (path->strain) {
    const double(*strain)[3] = path->strain->at;
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++) slope -= strain[a][b] * probe->now.virial->at[b][a];
    return (double)slope / (1 + t * (strain[0][0] + strain[1][1] + strain[2][2]));
  }
  const mdg_vec3 *drive = path->turning ? probe->now.torque : probe->now.force;
  for (int64_t i = 0; i < probe->system.atom_count; i++) slope -= mdg_dot(drive[i], path->direction[i]);
  return (double)slope;
}

mdg_status mdg_probe_point(mdg_probe *probe, const mdg_probe_path *path, double t, mdg_point *point, mdg_error *error) {
  if (t == 0 && path->start == &probe->system) {
    mdg_forces_copy(&probe->now, &probe->rest, probe->system.atom_count);
    probe->now.energy[MDG_TERM_OPAQUE] = probe->rest.energy[MDG_TERM_OPAQUE];
    if (probe->now.virial) *probe->now.virial = *probe->rest.virial;
  } else {
    mdg_system there = *path->start;
    there.state = &probe->moved;
    (void)mdg_deform(path->start, &path->deformation, t, &there.box, &probe->moved);
    MDG_TRY(mdg_probe_evaluate(probe, &there, &probe->now, error));
  }
  *point = (mdg_point){probe->now.energy[MDG_TERM_OPAQUE], slope_of(probe, &path->deformation, t)};
  return MDG_OK;
}

/* The slope is integrated as the polynomial through all seven points. */
double mdg_segment_residual(const mdg_point points[MDG_STENCIL_POINTS], int segment, double step) {
  static const double weights[3][MDG_STENCIL_POINTS] = {{19087, 65112, -46461, 37504, -20211, 6312, -863},
                                                        {-863, 25128, 46989, -16256, 7299, -2088, 271},
                                                        {271, -2760, 30819, 37504, -6771, 1608, -191}};
  const bool mirrored = segment >= 3;
  const double *weight = weights[mirrored ? MDG_STENCIL_SEGMENTS - 1 - segment : segment];
  double sum = 0;
  for (int k = 0; k < MDG_STENCIL_POINTS; k++) sum += weight[mirrored ? MDG_STENCIL_SEGMENTS - k : k] * points[k].slope;
  return points[segment + 1].energy - points[segment].energy - step * sum / 60480;
}

static const double SIXTH_DIFFERENCE[MDG_STENCIL_POINTS] = {1, -6, 15, -20, 15, -6, 1};
static const double SIXTH_DIFFERENCE_VARIANCE = 924; /* the sum of those weights' squares */

/* An eighth of the sixth difference covers a slope that is smooth, and one with a discontinuity. */
double mdg_quadrature_error(const mdg_point points[MDG_STENCIL_POINTS]) {
  double difference = 0;
  for (int k = 0; k < MDG_STENCIL_POINTS; k++) difference += SIXTH_DIFFERENCE[k] * points[k].slope;
  return fabs(difference) / 8;
}

/* What the lines of one length show. */
typedef struct {
  double step;
  mdg_vec3 *direction, *force_difference, *torque_difference;
  double *force_variance; /* [atom] */
  double virial_variance, torque_variance;
  double force_change;  /* the mean square, over an atom's line */
  double energy_change; /* the mean, over a step */
  double scatter[NOISE_LINES * MDG_STENCIL_SEGMENTS];
  int still_segments; /* over which the energy did not change at all */
} rung;

/* Half along the forces, so that the energy changes in a large system too. */
static void aim_line(mdg_probe *probe, rung *r) {
  for (int64_t i = 0; i < probe->system.atom_count; i++) {
    const double size = mdg_norm(probe->rest.force[i]);
    const mdg_vec3 random = mdg_scale(0.5, mdg_probe_direction(probe, false));
    r->direction[i] = mdg_add_scaled(random, size > 0 ? 1 / size : 0, probe->rest.force[i]);
    if (probe->system.planar) r->direction[i].z = 0;
    r->force_difference[i] = r->torque_difference[i] = mdg_vec(0, 0, 0);
  }
}

static void add_differences(const mdg_probe *probe, double weight, rung *r, mdg_mat3 *virial) {
  const mdg_outputs *now = &probe->now;
  if (now->virial) mdg_add_matrix(virial, weight, now->virial);
  for (int64_t i = 0; i < probe->system.atom_count; i++) {
    r->force_difference[i] = mdg_add_scaled(r->force_difference[i], weight, now->force[i]);
    if (now->torque) r->torque_difference[i] = mdg_add_scaled(r->torque_difference[i], weight, now->torque[i]);
  }
}

static void add_variances(const mdg_probe *probe, const mdg_mat3 *virial, rung *r) {
  const int64_t count = probe->system.atom_count;
  const double share = 1 / (NOISE_LINES * SIXTH_DIFFERENCE_VARIANCE);
  r->virial_variance += share * pow(mdg_matrix_distance(virial, &(mdg_mat3){0}), 2);
  for (int64_t i = 0; i < count; i++) {
    const mdg_vec3 change = mdg_sub(probe->now.force[i], probe->rest.force[i]);
    r->force_change += mdg_dot(change, change) / (double)(NOISE_LINES * count);
    r->force_variance[i] += share * mdg_dot(r->force_difference[i], r->force_difference[i]);
    r->torque_variance += share * mdg_dot(r->torque_difference[i], r->torque_difference[i]) / (double)count;
  }
}

/* A wrong force adds the same to each residual, which is no noise. So their median is taken out. */
static void add_scatter(const mdg_point points[MDG_STENCIL_POINTS], double *scatter, rung *r) {
  for (int k = 0; k < MDG_STENCIL_SEGMENTS; k++) {
    scatter[k] = mdg_segment_residual(points, k, r->step);
    r->energy_change += fabs(points[k + 1].energy - points[k].energy) / (NOISE_LINES * MDG_STENCIL_SEGMENTS);
    r->still_segments += points[k + 1].energy == points[k].energy;
  }
  gsl_sort(scatter, 1, MDG_STENCIL_SEGMENTS);
  const double median = (scatter[2] + scatter[3]) / 2;
  for (int k = 0; k < MDG_STENCIL_SEGMENTS; k++) scatter[k] = fabs(scatter[k] - median);
}

static mdg_status follow_line(mdg_probe *probe, size_t line, rung *r, mdg_error *error) {
  aim_line(probe, r);
  const mdg_probe_path path = {&probe->system, {.direction = r->direction}};
  mdg_point points[MDG_STENCIL_POINTS];
  mdg_mat3 virial = {0};
  for (int k = 0; k < MDG_STENCIL_POINTS; k++) {
    MDG_TRY(mdg_probe_point(probe, &path, k * r->step, &points[k], error));
    add_differences(probe, SIXTH_DIFFERENCE[k], r, &virial);
  }
  add_variances(probe, &virial, r);
  add_scatter(points, r->scatter + line * MDG_STENCIL_SEGMENTS, r);
  return MDG_OK;
}

/* The two largest are left out, as a pair that crosses its cut-off makes one. What that takes from the RMS of normal
 * noise is about the factor of sqrt(2) that a difference adds. */
static double energy_noise_of(rung *r) {
  enum { COUNT = NOISE_LINES * MDG_STENCIL_SEGMENTS, KEPT = COUNT - 2 };
  gsl_sort(r->scatter, 1, COUNT);
  double squares = 0;
  for (int k = 0; k < KEPT; k++) squares += r->scatter[k] * r->scatter[k];
  return sqrt(squares / KEPT);
}

/* True if the forces changed by much more than that. */
static bool take_force_noise(mdg_probe *probe, const rung *r) {
  const int64_t count = probe->system.atom_count;
  double mean = 0;
  for (int64_t i = 0; i < count; i++) mean += r->force_variance[i] / (double)count;
  for (int64_t i = 0; i < count; i++) probe->force_noise[i] = sqrt(fmax(r->force_variance[i], mean));
  probe->virial_noise = sqrt(r->virial_variance);
  probe->torque_noise = sqrt(r->torque_variance);
  return sqrt(mean) < RESOLVED * sqrt(r->force_change) / MDG_STENCIL_SEGMENTS;
}

static mdg_status measure_noise(mdg_probe *probe, mdg_error *error) {
  const int64_t count = probe->system.atom_count;
  const bool is_mixed = probe->target->options.precision == MDG_MIXED;
  bool has_forces = false, has_energy = false;
  for (int n = is_mixed ? 2 : 0; n < NOISE_RUNGS && !(has_forces && has_energy); n++) {
    MDG_SCOPED_ARENA(scratch);
    rung r = {.step = NOISE_STEPS[n] * probe->spacing};
    MDG_NEW(&scratch, r.direction, count, error);
    MDG_NEW(&scratch, r.force_difference, count, error);
    MDG_NEW(&scratch, r.torque_difference, count, error);
    MDG_NEW(&scratch, r.force_variance, count, error);
    for (size_t line = 0; line < NOISE_LINES; line++) MDG_TRY(follow_line(probe, line, &r, error));
    if (!has_forces) has_forces = take_force_noise(probe, &r);
    if (has_energy) continue;
    probe->energy_noise = energy_noise_of(&r);
    has_energy = !r.still_segments && probe->energy_noise < RESOLVED * r.energy_change;
    /* An energy that never changed may be rounded to single precision, whatever the back end says. */
    if (r.energy_change == 0) probe->energy_noise = 0x1p-24 * fabs(probe->rest.energy[MDG_TERM_OPAQUE]);
  }
  const double roundoff = is_mixed ? 0x1p-25 : 0x1p-54;
  probe->energy_noise = fmax(probe->energy_noise, roundoff * fabs(probe->rest.energy[MDG_TERM_OPAQUE]));
  return MDG_OK;
}

static double rms_of(const mdg_vec3 *vectors, int64_t count) {
  double squares = 0;
  for (int64_t i = 0; vectors && i < count; i++) squares += mdg_dot(vectors[i], vectors[i]);
  return sqrt(squares / (double)count);
}

mdg_status mdg_probe_open(mdg_probe *probe, const mdg_target *target, const mdg_system *system, uint64_t seed,
                          mdg_error *error) {
  mdg_arena *arena = &probe->arena;
  const int64_t count = system->atom_count;
  probe->target = target;
  probe->system = *system;
  probe->box = system->box;
  probe->seed = seed;
  probe->widen = 1;
  probe->is_last = true;
  probe->spacing = mdg_atom_spacing(system);
  MDG_TRY(mdg_random_new(arena, seed, &probe->random, error));
  MDG_TRY(mdg_state_new(arena, system, false, &probe->moved, error));
  MDG_NEW(arena, probe->force_noise, count, error);
  const unsigned needed = MDG_WANT_FORCE | MDG_WANT_ENERGY;
  MDG_TRY(
      mdg_outputs_new(arena, count, needed | mdg_forces_and_torques(system) | MDG_WANT_VIRIAL, &probe->rest, error));
  MDG_TRY(mdg_instance_open(target, &probe->system, &probe->instance, error));
  MDG_TRY(mdg_evaluate_offered(&probe->instance, &probe->rest, needed, error));
  MDG_TRY(tidy(system, &probe->rest, error));
  probe->evaluations++;
  MDG_TRY(mdg_outputs_new(arena, count, mdg_outputs_held(&probe->rest), &probe->now, error));
  probe->typical_force = rms_of(probe->rest.force, count);
  probe->typical_torque = rms_of(probe->rest.torque, count);
  return measure_noise(probe, error);
}

void mdg_probe_close(mdg_probe *probe) {
  mdg_instance_close(&probe->instance);
  mdg_arena_clear(&probe->arena);
  *probe = (mdg_probe){0};
}
