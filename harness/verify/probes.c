#include "harness/verify/probes.h"

#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/model/random.h"
#include "harness/oracle/rotation.h"

mdg_status mdg_probe(const mdg_probes *p, const mdg_system *system, mdg_outputs *outputs, mdg_error *error) {
  return mdg_evaluate_once(p->arena, p->test->reference, system, MDG_WANT_FORCE | MDG_WANT_TORQUE, outputs, error);
}

void mdg_turn_body(const mdg_system *system, int64_t atom, mdg_vec3 angle) {
  mdg_quaternion *q = &system->state->orientation[atom];
  *q = mdg_quaternion_times(mdg_quaternion_from_angle(angle), *q);
}

static mdg_status shake(mdg_probes *p, mdg_error *error) {
  const mdg_frame *frame = p->test->frame;
  mdg_system opposite;
  gsl_rng random;
  MDG_TRY(mdg_system_copy(p->arena, p->system, &p->shaken, error));
  MDG_TRY(mdg_system_copy(p->arena, p->system, &opposite, error));
  MDG_TRY(mdg_random_new(p->arena, 1, &random, error));
  for (int64_t i = 0; i < p->system->atom_count; i++)
    for (int a = 0; a < 3; a++) {
      const double length = frame->rounding.position[i].at[a] * (mdg_random_index(&random, 2) ? 1 : -1);
      const mdg_vec3 move = mdg_scale(length, mdg_frame_axis(frame, a));
      p->shaken.state->position[i] = mdg_add(p->shaken.state->position[i], move);
      opposite.state->position[i] = mdg_sub(opposite.state->position[i], move);
    }
  for (int64_t i = 0; i < p->system->atom_count && frame->rounding.turn > 0; i++) {
    const mdg_vec3 angle = mdg_scale(frame->rounding.turn, mdg_random_direction(&random));
    mdg_turn_body(&p->shaken, i, angle);
    mdg_turn_body(&opposite, i, mdg_scale(-1, angle));
  }
  MDG_TRY(mdg_probe(p, &p->shaken, &p->forth, error));
  return mdg_probe(p, &opposite, &p->back, error);
}

static mdg_status stretch(mdg_probes *p, int edge, int axis, mdg_error *error) {
  const mdg_rounding *rounding = &p->test->frame->rounding;
  const double length = rounding->edges.at[edge][axis];
  if (length == 0 || !(p->system->box.periodic[edge] || rounding->scaled)) return MDG_OK;
  mdg_system stretched;
  MDG_TRY(mdg_system_copy(p->arena, p->system, &stretched, error));
  const mdg_mat3 reciprocal = mdg_reciprocal(&stretched.box.edges);
  stretched.box.edges.at[edge][axis] += length;
  for (int64_t i = 0; i < stretched.atom_count && rounding->scaled; i++) {
    mdg_vec3 *x = &stretched.state->position[i];
    x->at[axis] += length * mdg_dot(reciprocal.row[edge], mdg_sub(*x, stretched.box.origin));
  }
  return mdg_probe(p, &stretched, &p->stretched[p->stretched_count++], error);
}

/* How much a force changes with the positions, among the atoms that count most. */
static double typical_stiffness(const mdg_probes *p) {
  const mdg_together *test = p->test;
  double forces = 0, moves = 0;
  for (int64_t i = 0; i < p->system->atom_count && p->is_rounded; i++) {
    if (!mdg_is_smooth(test->allowance, i)) continue;
    const double weight = mdg_norm(test->expected->force[i]) / test->allowance->all.atom[i].force;
    forces = hypot(forces, weight * mdg_norm(mdg_sub(p->forth.force[i], test->expected->force[i])));
    moves = hypot(moves, weight * mdg_frame_displacement(test->frame, i));
  }
  return moves > 0 ? forces / moves : 0;
}

/* Atoms round alike only where their surroundings agree to within the rounding, and then so do their forces. */
static mdg_status find_twins(mdg_probes *p, mdg_error *error) {
  const mdg_frame *frame = p->test->frame;
  const int64_t count = p->system->atom_count;
  const double stiffness = typical_stiffness(p);
  double *width;
  MDG_NEW(p->arena, width, count, error);
  for (int a = 0; a <= MDG_FORCE_DIGITS; a++) {
    for (int64_t i = 0; i < count; i++)
      width[i] = 2 * (a == MDG_FORCE_DIGITS
                          ? mdg_norm(frame->rounding.force[i])
                          : stiffness * frame->rounding.position[i].at[a] * mdg_norm(mdg_frame_axis(frame, a)));
    MDG_NEW(p->arena, p->twins[a], count, error);
    MDG_TRY(mdg_count_twins(frame->force, width, count, p->twins[a], error));
  }
  return MDG_OK;
}

/* Quaternions round alike where they are alike. */
static mdg_status find_turned_twins(mdg_probes *p, mdg_error *error) {
  const int64_t count = p->system->atom_count;
  mdg_vec3 *axis;
  double *width;
  MDG_NEW(p->arena, axis, count, error);
  MDG_NEW(p->arena, width, count, error);
  MDG_NEW(p->arena, p->twins[MDG_TURN_DIGITS], count, error);
  for (int64_t i = 0; i < count; i++) {
    axis[i] = mdg_vector_part(p->system->state->orientation[i]);
    width[i] = p->test->frame->rounding.turn;
  }
  return mdg_count_twins(axis, width, count, p->twins[MDG_TURN_DIGITS], error);
}

mdg_status mdg_probes_make(mdg_probes *p, mdg_error *error) {
  p->is_rounded = p->test->frame->rounding.turn > 0;
  if (p->is_rounded) MDG_TRY(find_turned_twins(p, error));
  for (int64_t i = 0; i < p->system->atom_count; i++) p->is_rounded |= mdg_frame_displacement(p->test->frame, i) > 0;
  if (p->is_rounded) MDG_TRY(shake(p, error));
  for (int edge = 0; edge < 3; edge++)
    for (int axis = 0; axis <= edge; axis++) MDG_TRY(stretch(p, edge, axis, error));
  return find_twins(p, error);
}
