/* With r the file's forces less the reference's, q a part of the latter and L an atom's limit, the direction is
 * w = q / L^2 and the excess is (w . r) / (w . q). To first order in the rounding errors dx and df,
 *
 *   w . r = g . dx + w . df,   g = d(w . F) / dx
 *
 * Second derivatives of the energy commute, so g is also the change of the forces as atoms move along w.
 *
 * The weights leave the decision to the atoms with the finest digits; unresolved atoms and those at a discontinuity
 * have none. Each term of that sum lies evenly between -a and a, where a is its rounding times its element of g or
 * w. If the terms are independent, the sum is outside +-t with a chance of at most 2 exp(-t^2 / 2V), where V = sum
 * a^2 / 3: the moment generating function of an even distribution, sinh(ax) / ax, is at most that of a normal one of
 * the same variance.
 *
 * The atoms of a lattice or of a replicated system round alike. They can do so only if their surroundings agree to
 * within the rounding, and then their forces agree too. Each of m such twins counts m times in V, which is the most
 * that any correlation among them could add.
 *
 * The limit on |w . r| is the sum of:
 *
 *  - t for the frame's chance, or sum a if that is less;
 *  - sum |w| e for the engine's arithmetic, which need not average out, where e is the atom's limit without the
 *    file's digits;
 *  - the change of w . F as each element of the box moves by its rounding;
 *  - the second order, measured with every coordinate moved by its whole rounding, which has three times the
 *    variance.
 *
 * The smallest error seen is that limit plus the same sum with t for a chance of 1 in 20 on one side. */
#include "harness/verify/together.h"

#include "harness/model/model.h"
#include "harness/verify/probes.h"

/* The longest move of a numerical derivative: a share of the cut-off, or radians. */
static const double STEP = 1e-6;
/* The chance that rounding hides an error that is said to be seen. */
static const double MISS = 0.05;

static const mdg_vec3 *values_of(const mdg_outputs *outputs, mdg_part part) {
  return part == MDG_PART_TORQUES ? outputs->torque : outputs->force;
}

static const mdg_vec3 *printed_values(const mdg_probes *p, mdg_part part) {
  return part == MDG_PART_TORQUES ? p->test->frame->torque : p->test->frame->force;
}

static const mdg_vec3 *lost_digits(const mdg_probes *p, mdg_part part) {
  return part == MDG_PART_TORQUES ? p->test->frame->rounding.torque : p->test->frame->rounding.force;
}

static double limit_of(const mdg_limits *limits, mdg_part part, int64_t atom) {
  return part == MDG_PART_TORQUES ? limits->atom[atom].torque : limits->atom[atom].force;
}

typedef struct {
  mdg_part part;
  const mdg_vec3 *value, *shaken; /* [atom]: q, and q in the shaken system */
  mdg_vec3 *along;                /* [atom]: w */
  double *weight;                 /* [atom]: 1 / L^2, or 0 for an atom that is left out */
} direction;

/* `whole` is the reference's result for `system`. */
static mdg_status evaluate_part(const mdg_probes *p, mdg_part part, const mdg_system *system, mdg_outputs whole,
                                const mdg_vec3 **values, mdg_error *error) {
  const mdg_system alone = mdg_isolate_part(system, part);
  if (mdg_parts[part].terms) MDG_TRY(mdg_probe(p, &alone, &whole, error));
  *values = values_of(&whole, part);
  return MDG_OK;
}

static mdg_status find_direction(const mdg_probes *p, direction *d, mdg_error *error) {
  const mdg_allowance *allowance = p->test->allowance;
  MDG_TRY(evaluate_part(p, d->part, p->system, *p->test->expected, &d->value, error));
  if (p->is_rounded) MDG_TRY(evaluate_part(p, d->part, &p->shaken, p->forth, &d->shaken, error));
  MDG_NEW(p->arena, d->along, p->system->atom_count, error);
  MDG_NEW(p->arena, d->weight, p->system->atom_count, error);
  for (int64_t i = 0; i < p->system->atom_count; i++) {
    if (!mdg_is_smooth(allowance, i) || mdg_norm(d->value[i]) == 0) continue;
    d->weight[i] = pow(limit_of(&allowance->all, d->part, i), -2);
    d->along[i] = mdg_scale(d->weight[i], d->value[i]);
    /* A file may have zeros for what a step in the plane does not use. */
    for (int a = 0; a < 3 && p->system->planar; a++)
      if ((a == 2) != (d->part == MDG_PART_TORQUES)) d->along[i].at[a] = 0;
  }
  return MDG_OK;
}

/* g, by positions in `force` and by angles in `torque`. For torques, bodies turn about w in place of moving. */
static mdg_status find_gradient(const mdg_probes *p, const direction *d, mdg_outputs *gradient, mdg_error *error) {
  const int64_t count = p->system->atom_count;
  const bool turning = d->part == MDG_PART_TORQUES;
  double longest = 0;
  for (int64_t i = 0; i < count; i++) longest = fmax(longest, mdg_norm(d->along[i]));
  const double step = STEP * (turning ? 1 : p->system->cutoff) / longest;
  mdg_system moved;
  MDG_TRY(mdg_system_copy(p->arena, p->system, &moved, error));
  const mdg_state *state = moved.state;
  for (int64_t i = 0; i < count; i++) {
    const mdg_vec3 move = mdg_scale(step, d->along[i]);
    if (turning)
      mdg_turn_body(&moved, i, move);
    else
      state->position[i] = mdg_add(state->position[i], move);
  }
  MDG_TRY(mdg_probe(p, &moved, gradient, error));
  for (int64_t i = 0; i < count; i++) {
    gradient->force[i] = mdg_scale(1 / step, mdg_sub(gradient->force[i], p->test->expected->force[i]));
    gradient->torque[i] = mdg_scale(1 / step, mdg_sub(gradient->torque[i], p->test->expected->torque[i]));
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
static mdg_status find_scatter(const mdg_probes *p, const direction *d, random_sum *sum, mdg_error *error) {
  const mdg_frame *frame = p->test->frame;
  const mdg_vec3 *lost = lost_digits(p, d->part);
  *sum = (random_sum){0};
  for (int64_t i = 0; i < p->system->atom_count; i++)
    for (int a = 0; a < 3; a++) add_term(sum, d->along[i].at[a] * lost[i].at[a], p->twins[MDG_FORCE_DIGITS][i]);
  if (!p->is_rounded) return MDG_OK;
  mdg_outputs gradient;
  MDG_TRY(find_gradient(p, d, &gradient, error));
  for (int64_t i = 0; i < p->system->atom_count; i++) {
    for (int a = 0; a < 3; a++) {
      const double slope = mdg_dot(gradient.force[i], mdg_frame_axis(frame, a));
      add_term(sum, slope * frame->rounding.position[i].at[a], p->twins[a][i]);
    }
    if (frame->rounding.turn > 0)
      add_term(sum, mdg_norm(gradient.torque[i]) * frame->rounding.turn, p->twins[MDG_TURN_DIGITS][i]);
  }
  return MDG_OK;
}

/* The second order: w is itself taken at the rounded positions, and forces are curved. */
static double bias_of(const mdg_probes *p, const direction *d, int64_t i) {
  const mdg_vec3 lost = lost_digits(p, d->part)[i];
  const double of_forces = d->weight[i] * mdg_dot(lost, lost);
  if (!p->is_rounded) return of_forces;
  const mdg_vec3 here = values_of(p->test->expected, d->part)[i];
  const mdg_vec3 forth = mdg_sub(values_of(&p->forth, d->part)[i], here);
  const mdg_vec3 back = mdg_sub(values_of(&p->back, d->part)[i], here);
  const double of_direction = d->weight[i] * mdg_norm(mdg_sub(d->shaken[i], d->value[i])) * mdg_norm(forth);
  return of_forces + of_direction + mdg_norm(d->along[i]) * mdg_norm(mdg_add(forth, back));
}

/* w . (values - the reference's) */
static double project(const mdg_probes *p, const direction *d, const mdg_vec3 *values) {
  const mdg_vec3 *expected = values_of(p->test->expected, d->part);
  double sum = 0;
  for (int64_t i = 0; i < p->system->atom_count; i++)
    if (d->weight[i] > 0) sum += mdg_dot(d->along[i], mdg_sub(values[i], expected[i]));
  return sum;
}

/* All that does not average out. */
static double steady_limit(const mdg_probes *p, const direction *d) {
  double sum = 0;
  for (int64_t i = 0; i < p->system->atom_count; i++)
    if (d->weight[i] > 0)
      sum += mdg_norm(d->along[i]) * limit_of(&p->test->allowance->engine, d->part, i) + bias_of(p, d, i);
  for (int n = 0; n < p->stretched_count; n++) sum += fabs(project(p, d, values_of(&p->stretched[n], d->part)));
  return sum;
}

static int64_t leading_atom(const mdg_probes *p, const direction *d, const mdg_vec3 *got, double excess) {
  const mdg_vec3 *expected = values_of(p->test->expected, d->part);
  int64_t leading = 0;
  double most = 0;
  for (int64_t i = 0; i < p->system->atom_count; i++) {
    const double share = excess * mdg_dot(d->along[i], mdg_sub(got[i], expected[i]));
    if (!(share > most)) continue;
    most = share;
    leading = i;
  }
  return leading;
}

/* With the weights and the limits of the engine's arithmetic alone. Rounded positions give the reference forces even
 * on a lattice, so the part counts for no more than the printed whole. */
static double seen_with_all_digits(const mdg_probes *p, const direction *d) {
  const mdg_vec3 *got = printed_values(p, d->part), *lost = lost_digits(p, d->part);
  double sum = 0, squares = 0;
  for (int64_t i = 0; i < p->system->atom_count; i++) {
    const double size = fmin(mdg_norm(d->value[i]), mdg_norm(got[i]) + mdg_norm(lost[i]));
    const double ratio = size / limit_of(&p->test->allowance->engine, d->part, i);
    if (!isfinite(ratio)) continue;
    sum += ratio;
    squares += ratio * ratio;
  }
  return squares > 0 ? 2 * sum / squares : INFINITY;
}

static mdg_status project_part(mdg_probes p, mdg_part part, double chance, mdg_projection *result, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  p.arena = &scratch;
  direction d = {part};
  MDG_TRY(find_direction(&p, &d, error));
  double signal = 0;
  for (int64_t i = 0; i < p.system->atom_count; i++) {
    result->present |= mdg_norm(d.value[i]) != 0;
    if (d.weight[i] > 0) signal += mdg_dot(d.along[i], d.value[i]);
  }
  result->seen_with_all_digits = seen_with_all_digits(&p, &d);
  if (!(signal > 0 && isfinite(signal))) return MDG_OK;
  random_sum scatter;
  MDG_TRY(find_scatter(&p, &d, &scatter, error));
  const double steady = steady_limit(&p, &d), limit = (passed_with_chance(&scatter, chance / 2) + steady) / signal;
  if (!isfinite(limit)) return MDG_OK;
  const mdg_vec3 *got = printed_values(&p, part);
  result->limit = limit;
  result->seen = limit + (passed_with_chance(&scatter, MISS) + steady) / signal;
  result->excess = project(&p, &d, got) / signal;
  result->atom = leading_atom(&p, &d, got, result->excess);
  return MDG_OK;
}

static bool is_tested(const mdg_frame *frame, mdg_part part) {
  return mdg_has_part(&frame->system, part) && (part != MDG_PART_TORQUES || frame->torque);
}

mdg_status mdg_project(const mdg_together *test, mdg_projection result[MDG_PART_COUNT], mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_probes p = {test, &test->frame->system, &scratch};
  MDG_TRY(mdg_probes_make(&p, error));
  int tested = 0;
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++) tested += is_tested(test->frame, part);
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++) {
    result[part] = (mdg_projection){.limit = INFINITY, .seen = INFINITY};
    if (is_tested(test->frame, part)) MDG_TRY(project_part(p, part, test->false_alarm / tested, &result[part], error));
  }
  return MDG_OK;
}
