/* With r the file's forces less the reference's, p a part of the latter and L an atom's limit, the direction is
 * w = p / L^2 and the excess is (w . r) / (w . p). To first order in the rounding errors dx and df,
 *
 *   w . r = g . dx + w . df,   g = d(w . F) / dx
 *
 * Second derivatives of the energy commute, so g is also the change of the forces as atoms move along w. */
#include "harness/verify/together.h"

#include "harness/gates/evaluate.h"
#include "harness/gates/random.h"
#include "harness/gates/rotation.h"
#include "harness/model.h"
#include "harness/verify/twins.h"

/* The longest move of a numerical derivative: a share of the cut-off, or radians. */
static const double STEP = 1e-6;
/* The chance that rounding hides an error that is said to be seen. */
static const double MISS = 0.05;

/* What was rounded, after the three coordinates. */
enum { FORCE_DIGITS = 3, TURN_DIGITS, SOURCES };
enum { EDGE_ELEMENTS = 6 };

typedef struct {
  const mdg_together *test;
  const mdg_system *system;
  mdg_arena *arena;
  bool is_rounded;                      /* some position or orientation is */
  mdg_system shaken;                    /* each coordinate moved by its whole rounding, up or down at random */
  mdg_outputs forth, back;              /* there, and at the opposite moves */
  mdg_outputs stretched[EDGE_ELEMENTS]; /* with one element of the box moved by its rounding */
  int stretched_count;
  double *twins[SOURCES]; /* [atom] */
} bench;

static mdg_status evaluate(const bench *b, const mdg_system *system, mdg_outputs *outputs, mdg_error *error) {
  return mdg_evaluate_once(b->arena, b->test->reference, system, MDG_WANT_FORCE | MDG_WANT_TORQUE, outputs, error);
}

static const mdg_vec3 *values_of(const mdg_outputs *outputs, mdg_part part) {
  return part == MDG_PART_TORQUES ? outputs->torque : outputs->force;
}

static const mdg_vec3 *printed_values(const bench *b, mdg_part part) {
  return part == MDG_PART_TORQUES ? b->test->frame->torque : b->test->frame->force;
}

static const mdg_vec3 *lost_digits(const bench *b, mdg_part part) {
  return part == MDG_PART_TORQUES ? b->test->frame->rounding.torque : b->test->frame->rounding.force;
}

static double limit_of(const mdg_limits *limits, mdg_part part, int64_t atom) {
  return part == MDG_PART_TORQUES ? limits->atom[atom].torque : limits->atom[atom].force;
}

static void turn(const mdg_system *system, int64_t atom, mdg_vec3 angle) {
  mdg_quaternion *q = &system->state->orientation[atom];
  *q = mdg_quaternion_times(mdg_quaternion_from_angle(angle), *q);
}

static mdg_status shake(bench *b, mdg_error *error) {
  const mdg_frame *frame = b->test->frame;
  mdg_system opposite;
  gsl_rng random;
  MDG_TRY(mdg_system_copy(b->arena, b->system, &b->shaken, error));
  MDG_TRY(mdg_system_copy(b->arena, b->system, &opposite, error));
  MDG_TRY(mdg_random_new(b->arena, 1, &random, error));
  for (int64_t i = 0; i < b->system->atom_count; i++)
    for (int a = 0; a < 3; a++) {
      const double length = frame->rounding.position[i].at[a] * (mdg_random_index(&random, 2) ? 1 : -1);
      const mdg_vec3 move = mdg_scale(length, mdg_frame_axis(frame, a));
      b->shaken.state->position[i] = mdg_add(b->shaken.state->position[i], move);
      opposite.state->position[i] = mdg_sub(opposite.state->position[i], move);
    }
  for (int64_t i = 0; i < b->system->atom_count && frame->rounding.turn > 0; i++) {
    const mdg_vec3 angle = mdg_scale(frame->rounding.turn, mdg_random_direction(&random));
    turn(&b->shaken, i, angle);
    turn(&opposite, i, mdg_scale(-1, angle));
  }
  MDG_TRY(evaluate(b, &b->shaken, &b->forth, error));
  return evaluate(b, &opposite, &b->back, error);
}

static mdg_status stretch(bench *b, int edge, int axis, mdg_error *error) {
  const mdg_rounding *rounding = &b->test->frame->rounding;
  const double length = rounding->edges.at[edge][axis];
  if (length == 0 || !(b->system->box.periodic[edge] || rounding->scaled)) return MDG_OK;
  mdg_system stretched;
  MDG_TRY(mdg_system_copy(b->arena, b->system, &stretched, error));
  const mdg_mat3 reciprocal = mdg_reciprocal(&stretched.box.edges);
  stretched.box.edges.at[edge][axis] += length;
  for (int64_t i = 0; i < stretched.atom_count && rounding->scaled; i++) {
    mdg_vec3 *x = &stretched.state->position[i];
    x->at[axis] += length * mdg_dot(reciprocal.row[edge], mdg_sub(*x, stretched.box.origin));
  }
  return evaluate(b, &stretched, &b->stretched[b->stretched_count++], error);
}

/* How much a force changes with the positions, among the atoms that count most. */
static double typical_stiffness(const bench *b) {
  const mdg_together *test = b->test;
  double forces = 0, moves = 0;
  for (int64_t i = 0; i < b->system->atom_count && b->is_rounded; i++) {
    if (!mdg_is_smooth(test->allowance, i)) continue;
    const double weight = mdg_norm(test->expected->force[i]) / test->allowance->all.atom[i].force;
    forces = hypot(forces, weight * mdg_norm(mdg_sub(b->forth.force[i], test->expected->force[i])));
    moves = hypot(moves, weight * mdg_frame_displacement(test->frame, i));
  }
  return moves > 0 ? forces / moves : 0;
}

/* Atoms round alike only where their surroundings agree to within the rounding, and then so do their forces. */
static mdg_status find_twins(bench *b, mdg_error *error) {
  const mdg_frame *frame = b->test->frame;
  const int64_t count = b->system->atom_count;
  const double stiffness = typical_stiffness(b);
  double *width;
  MDG_NEW(b->arena, width, count, error);
  for (int a = 0; a <= FORCE_DIGITS; a++) {
    for (int64_t i = 0; i < count; i++)
      width[i] =
          2 * (a == FORCE_DIGITS ? mdg_norm(frame->rounding.force[i])
                                 : stiffness * frame->rounding.position[i].at[a] * mdg_norm(mdg_frame_axis(frame, a)));
    MDG_NEW(b->arena, b->twins[a], count, error);
    MDG_TRY(mdg_count_twins(frame->force, width, count, b->twins[a], error));
  }
  return MDG_OK;
}

/* Quaternions round alike where they are alike. */
static mdg_status find_turned_twins(bench *b, mdg_error *error) {
  const int64_t count = b->system->atom_count;
  mdg_vec3 *axis;
  double *width;
  MDG_NEW(b->arena, axis, count, error);
  MDG_NEW(b->arena, width, count, error);
  MDG_NEW(b->arena, b->twins[TURN_DIGITS], count, error);
  for (int64_t i = 0; i < count; i++) {
    axis[i] = mdg_vector_part(b->system->state->orientation[i]);
    width[i] = b->test->frame->rounding.turn;
  }
  return mdg_count_twins(axis, width, count, b->twins[TURN_DIGITS], error);
}

static mdg_status set_up(bench *b, mdg_error *error) {
  b->is_rounded = b->test->frame->rounding.turn > 0;
  if (b->is_rounded) MDG_TRY(find_turned_twins(b, error));
  for (int64_t i = 0; i < b->system->atom_count; i++) b->is_rounded |= mdg_frame_displacement(b->test->frame, i) > 0;
  if (b->is_rounded) MDG_TRY(shake(b, error));
  for (int edge = 0; edge < 3; edge++)
    for (int axis = 0; axis <= edge; axis++) MDG_TRY(stretch(b, edge, axis, error));
  return find_twins(b, error);
}

typedef struct {
  mdg_part part;
  const mdg_vec3 *value, *shaken; /* [atom]: p, and p in the shaken system */
  mdg_vec3 *along;                /* [atom]: w */
  double *weight;                 /* [atom]: 1 / L^2, or 0 for an atom that is left out */
} direction;

/* `whole` is the reference's result for `system`. */
static mdg_status evaluate_part(const bench *b, mdg_part part, mdg_system system, mdg_outputs whole,
                                const mdg_vec3 **values, mdg_error *error) {
  if (mdg_parts[part].isolate) {
    MDG_TRY(mdg_parts[part].isolate(b->arena, &system, error));
    MDG_TRY(evaluate(b, &system, &whole, error));
  }
  *values = values_of(&whole, part);
  return MDG_OK;
}

static mdg_status find_direction(const bench *b, direction *d, mdg_error *error) {
  const mdg_allowance *allowance = b->test->allowance;
  MDG_TRY(evaluate_part(b, d->part, *b->system, *b->test->expected, &d->value, error));
  if (b->is_rounded) MDG_TRY(evaluate_part(b, d->part, b->shaken, b->forth, &d->shaken, error));
  MDG_NEW(b->arena, d->along, b->system->atom_count, error);
  MDG_NEW(b->arena, d->weight, b->system->atom_count, error);
  for (int64_t i = 0; i < b->system->atom_count; i++) {
    if (!mdg_is_smooth(allowance, i) || mdg_norm(d->value[i]) == 0) continue;
    d->weight[i] = pow(limit_of(&allowance->all, d->part, i), -2);
    d->along[i] = mdg_scale(d->weight[i], d->value[i]);
    /* A file may have zeros for what a step in the plane does not use. */
    for (int a = 0; a < 3 && b->system->planar; a++)
      if ((a == 2) != (d->part == MDG_PART_TORQUES)) d->along[i].at[a] = 0;
  }
  return MDG_OK;
}

/* g, by positions in `force` and by angles in `torque`. For torques, bodies turn about w in place of moving. */
static mdg_status find_gradient(const bench *b, const direction *d, mdg_outputs *gradient, mdg_error *error) {
  const int64_t count = b->system->atom_count;
  const bool turning = d->part == MDG_PART_TORQUES;
  double longest = 0;
  for (int64_t i = 0; i < count; i++) longest = fmax(longest, mdg_norm(d->along[i]));
  const double step = STEP * (turning ? 1 : b->system->cutoff) / longest;
  mdg_system moved;
  MDG_TRY(mdg_system_copy(b->arena, b->system, &moved, error));
  const mdg_state *state = moved.state;
  for (int64_t i = 0; i < count; i++) {
    const mdg_vec3 move = mdg_scale(step, d->along[i]);
    if (turning)
      turn(&moved, i, move);
    else
      state->position[i] = mdg_add(state->position[i], move);
  }
  MDG_TRY(evaluate(b, &moved, gradient, error));
  for (int64_t i = 0; i < count; i++) {
    gradient->force[i] = mdg_scale(1 / step, mdg_sub(gradient->force[i], b->test->expected->force[i]));
    gradient->torque[i] = mdg_scale(1 / step, mdg_sub(gradient->torque[i], b->test->expected->torque[i]));
  }
  return MDG_OK;
}

/* Of terms that each lie evenly between -a and a. */
typedef struct {
  double most, variance;
} random_sum;

static void add_term(random_sum *sum, double a, double twins) {
  /* Unresolved atoms may lie on one another. Nothing that is judged depends on them. */
  if (!isfinite(a)) return;
  sum->most += fabs(a);
  sum->variance += twins * a * a / 3;
}

/* Such a sum is over t with a chance of at most exp(-t^2 / (2 variance)). */
static double passed_with_chance(const random_sum *sum, double chance) {
  return fmin(sum->most, sqrt(-2 * log(chance) * sum->variance));
}

/* The first order in the rounding of forces, positions and orientations. */
static mdg_status find_scatter(const bench *b, const direction *d, random_sum *sum, mdg_error *error) {
  const mdg_frame *frame = b->test->frame;
  const mdg_vec3 *lost = lost_digits(b, d->part);
  *sum = (random_sum){0};
  for (int64_t i = 0; i < b->system->atom_count; i++)
    for (int a = 0; a < 3; a++) add_term(sum, d->along[i].at[a] * lost[i].at[a], b->twins[FORCE_DIGITS][i]);
  if (!b->is_rounded) return MDG_OK;
  mdg_outputs gradient;
  MDG_TRY(find_gradient(b, d, &gradient, error));
  for (int64_t i = 0; i < b->system->atom_count; i++) {
    for (int a = 0; a < 3; a++) {
      const double slope = mdg_dot(gradient.force[i], mdg_frame_axis(frame, a));
      add_term(sum, slope * frame->rounding.position[i].at[a], b->twins[a][i]);
    }
    if (frame->rounding.turn > 0)
      add_term(sum, mdg_norm(gradient.torque[i]) * frame->rounding.turn, b->twins[TURN_DIGITS][i]);
  }
  return MDG_OK;
}

/* The second order: w is itself taken at the rounded positions, and forces are curved. */
static double bias_of(const bench *b, const direction *d, int64_t i) {
  const mdg_vec3 lost = lost_digits(b, d->part)[i];
  const double of_forces = d->weight[i] * mdg_dot(lost, lost);
  if (!b->is_rounded) return of_forces;
  const mdg_vec3 here = values_of(b->test->expected, d->part)[i];
  const mdg_vec3 forth = mdg_sub(values_of(&b->forth, d->part)[i], here);
  const mdg_vec3 back = mdg_sub(values_of(&b->back, d->part)[i], here);
  const double of_direction = d->weight[i] * mdg_norm(mdg_sub(d->shaken[i], d->value[i])) * mdg_norm(forth);
  return of_forces + of_direction + mdg_norm(d->along[i]) * mdg_norm(mdg_add(forth, back));
}

/* w . (values - the reference's) */
static double project(const bench *b, const direction *d, const mdg_vec3 *values) {
  const mdg_vec3 *expected = values_of(b->test->expected, d->part);
  double sum = 0;
  for (int64_t i = 0; i < b->system->atom_count; i++)
    if (d->weight[i] > 0) sum += mdg_dot(d->along[i], mdg_sub(values[i], expected[i]));
  return sum;
}

/* All that does not average out. */
static double steady_limit(const bench *b, const direction *d) {
  double sum = 0;
  for (int64_t i = 0; i < b->system->atom_count; i++)
    if (d->weight[i] > 0)
      sum += mdg_norm(d->along[i]) * limit_of(&b->test->allowance->engine, d->part, i) + bias_of(b, d, i);
  for (int n = 0; n < b->stretched_count; n++) sum += fabs(project(b, d, values_of(&b->stretched[n], d->part)));
  return sum;
}

static int64_t leading_atom(const bench *b, const direction *d, const mdg_vec3 *got, double excess) {
  const mdg_vec3 *expected = values_of(b->test->expected, d->part);
  int64_t leading = 0;
  double most = 0;
  for (int64_t i = 0; i < b->system->atom_count; i++) {
    const double share = excess * mdg_dot(d->along[i], mdg_sub(got[i], expected[i]));
    if (!(share > most)) continue;
    most = share;
    leading = i;
  }
  return leading;
}

/* With the weights and the limits of the engine's arithmetic alone. Rounded positions give the reference forces even
 * on a lattice, so the part counts for no more than the printed whole. */
static double seen_with_all_digits(const bench *b, const direction *d) {
  const mdg_vec3 *got = printed_values(b, d->part), *lost = lost_digits(b, d->part);
  double sum = 0, squares = 0;
  for (int64_t i = 0; i < b->system->atom_count; i++) {
    const double size = fmin(mdg_norm(d->value[i]), mdg_norm(got[i]) + mdg_norm(lost[i]));
    const double ratio = size / limit_of(&b->test->allowance->engine, d->part, i);
    if (!isfinite(ratio)) continue;
    sum += ratio;
    squares += ratio * ratio;
  }
  return squares > 0 ? 2 * sum / squares : INFINITY;
}

static mdg_status project_part(bench b, mdg_part part, double chance, mdg_projection *result, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  b.arena = &scratch;
  direction d = {part};
  MDG_TRY(find_direction(&b, &d, error));
  double signal = 0;
  for (int64_t i = 0; i < b.system->atom_count; i++) {
    result->present |= mdg_norm(d.value[i]) != 0;
    if (d.weight[i] > 0) signal += mdg_dot(d.along[i], d.value[i]);
  }
  result->seen_with_all_digits = seen_with_all_digits(&b, &d);
  if (!(signal > 0 && isfinite(signal))) return MDG_OK;
  random_sum scatter;
  MDG_TRY(find_scatter(&b, &d, &scatter, error));
  const double steady = steady_limit(&b, &d), limit = (passed_with_chance(&scatter, chance / 2) + steady) / signal;
  if (!isfinite(limit)) return MDG_OK;
  const mdg_vec3 *got = printed_values(&b, part);
  result->limit = limit;
  result->seen = limit + (passed_with_chance(&scatter, MISS) + steady) / signal;
  result->excess = project(&b, &d, got) / signal;
  result->atom = leading_atom(&b, &d, got, result->excess);
  return MDG_OK;
}

static bool is_tested(const mdg_frame *frame, mdg_part part) {
  return mdg_parts[part].applies(&frame->system) && (part != MDG_PART_TORQUES || frame->torque);
}

mdg_status mdg_project(const mdg_together *test, mdg_projection result[MDG_PART_COUNT], mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  bench b = {test, &test->frame->system, &scratch};
  MDG_TRY(set_up(&b, error));
  int tested = 0;
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++) tested += is_tested(test->frame, part);
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++) {
    result[part] = (mdg_projection){.limit = INFINITY, .seen = INFINITY};
    if (is_tested(test->frame, part)) MDG_TRY(project_part(b, part, test->false_alarm / tested, &result[part], error));
  }
  return MDG_OK;
}
