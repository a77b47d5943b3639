/* The `invariance` gate: the back end against itself, on systems that are the same but for how they are written.
 *
 * It is moved, turned, renumbered and replicated, except that:
 *
 *  - Where a bonded pair of ellipsoids has a second image in range, another box makes another system, so it is only
 *    moved and renumbered. Its energy is discontinuous as the pair crosses half the box, so `energy` skips its
 *    drift.
 *  - A system with restraints to points or axes of the box is moved twice, with its points, in place of being
 *    turned.
 *  - A mesh is moved by whole cells. With splines of odd order it is not replicated along an axis with an even
 *    number of points, where the shortest wave borrows its weight from its neighbours. */
#include "harness/gates/disguise.h"
#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/potentials/mesh.h"
#include "harness/model/random.h"
#include "harness/oracle/rotation.h"

/* All atoms by one vector, which is of whole cells if there is a mesh, and each by a few box edges of its own. */
mdg_status mdg_disguise_move(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, mdg_disguise *result,
                             mdg_error *error) {
  result->occasion = "after a move";
  MDG_TRY(mdg_system_copy(arena, original, &result->system, error));
  mdg_vec3 common;
  for (int a = 0; a < 3; a++) common.at[a] = gsl_ran_flat(random, -2, 2);
  if (mdg_has_mesh(original)) common = mdg_mesh_whole_cells(original, common);
  for (int64_t i = 0; i < original->atom_count; i++) {
    mdg_vec3 shift = common, *position = &result->system.state->position[i];
    for (int a = 0; a < 3; a++)
      if (original->box.periodic[a]) shift.at[a] += (double)mdg_random_index(random, 5) - 2;
    *position = mdg_add(*position, mdg_combine_rows(&original->box.edges, shift));
  }
  return mdg_translate_anchors(arena, &result->system, common, error);
}

mdg_mat3 mdg_frame_of(mdg_vec3 first, mdg_vec3 second) {
  const mdg_vec3 x = mdg_scale(1 / mdg_norm(first), first), normal = mdg_cross(first, second);
  const mdg_vec3 across = mdg_add_scaled(normal, -mdg_dot(normal, x), x);
  const mdg_vec3 z = mdg_scale(1 / mdg_norm(across), across);
  return (mdg_mat3){.row = {x, mdg_cross(z, x), z}};
}

/* A box must stay lower triangular, so its edges b, c, a become a, b, c. A mesh treats its last axis apart from the
 * others, so there the edges -b, -a, -c do. */
static mdg_mat3 turn_box(const mdg_system *original, mdg_box *box) {
  static const int cycled[3] = {1, 2, 0}, swapped[3] = {1, 0, 2};
  const int *source = mdg_has_mesh(original) ? swapped : cycled;
  for (int a = 0; a < 3; a++) {
    box->periodic[a] = original->box.periodic[source[a]];
    box->edges.row[a] = mdg_scale(source == swapped ? -1 : 1, original->box.edges.row[source[a]]);
  }
  const mdg_mat3 rotation = mdg_frame_of(box->edges.row[0], box->edges.row[1]);
  for (int a = 0; a < 3; a++) {
    box->edges.row[a] = mdg_apply(&rotation, box->edges.row[a]);
    for (int b = a + 1; b < 3; b++) box->edges.at[a][b] = 0;
  }
  return rotation;
}

void mdg_disguise_turn_atoms(mdg_disguise *d) {
  d->system.box.origin = mdg_apply(&d->rotation, d->system.box.origin);
  const mdg_state *state = d->system.state;
  const mdg_quaternion rotation = mdg_quaternion_from_matrix(&d->rotation);
  for (int64_t i = 0; i < d->system.atom_count; i++) {
    state->position[i] = mdg_apply(&d->rotation, state->position[i]);
    state->velocity[i] = mdg_apply(&d->rotation, state->velocity[i]);
    if (!state->orientation) continue;
    state->orientation[i] = mdg_quaternion_times(rotation, state->orientation[i]);
    state->angular_momentum[i] = mdg_apply(&d->rotation, state->angular_momentum[i]);
  }
}

/* An open cluster may turn any way. */
mdg_status mdg_disguise_turn(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, mdg_disguise *result,
                             mdg_error *error) {
  result->occasion = "after a turn";
  MDG_TRY(mdg_system_copy(arena, original, &result->system, error));
  const mdg_box *old = &original->box;
  mdg_box *box = &result->system.box;
  if (old->periodic[0] || old->periodic[1] || old->periodic[2]) {
    result->rotation = turn_box(original, box);
  } else {
    const mdg_vec3 first = mdg_random_direction(random);
    result->rotation = mdg_frame_of(first, mdg_random_direction(random));
  }
  result->system.planar = false;
  if (mdg_has_mesh(original)) MDG_TRY(mdg_mesh_swap_axes(arena, &result->system, error));
  mdg_disguise_turn_atoms(result);
  return MDG_OK;
}

mdg_status mdg_disguise_renumber(mdg_arena *arena, const mdg_system *original, const gsl_rng *random,
                                 mdg_disguise *result, mdg_error *error) {
  const int64_t count = original->atom_count;
  result->occasion = "after renumbering";
  MDG_NEW(arena, result->source, count, error);
  for (int64_t i = 0; i < count; i++) result->source[i] = i;
  gsl_ran_shuffle(random, result->source, (size_t)count, sizeof *result->source);
  MDG_TRY(mdg_system_select(arena, original, result->source, count, &result->system, error));
  result->system.id = original->id;
  return MDG_OK;
}

static bool can_repeat(const mdg_system *system, int64_t axis) {
  return system->box.periodic[axis] && (!mdg_has_mesh(system) || mdg_mesh_repeats(system, axis));
}

/* Two copies along each periodic axis, or in a large system along one. An open cluster is left as it is. */
mdg_status mdg_disguise_replicate(mdg_arena *arena, const mdg_system *original, const gsl_rng *random,
                                  mdg_disguise *result, mdg_error *error) {
  result->occasion = "after replicating";
  int64_t copies[3] = {1, 1, 1};
  const int64_t first = mdg_random_index(random, 3);
  for (int64_t n = first; n < first + 3; n++) {
    if (!can_repeat(original, n % 3)) continue;
    copies[n % 3] = 2;
    if (mdg_is_large(original)) break;
  }
  return mdg_system_replicate(arena, original, copies, &result->system, error);
}

enum { DISGUISE_COUNT = 4 };
static mdg_disguiser *const in_any_box[DISGUISE_COUNT] = {mdg_disguise_move, mdg_disguise_turn, mdg_disguise_renumber,
                                                          mdg_disguise_replicate};
static mdg_disguiser *const with_same_axes[DISGUISE_COUNT] = {mdg_disguise_move, mdg_disguise_move,
                                                              mdg_disguise_renumber, mdg_disguise_replicate};
static mdg_disguiser *const in_same_box[DISGUISE_COUNT] = {mdg_disguise_move, mdg_disguise_move, mdg_disguise_renumber,
                                                           mdg_disguise_renumber};

/* R^T M R */
static mdg_mat3 turn_back(const mdg_mat3 *rotation, const mdg_mat3 *m) {
  mdg_mat3 result = {0};
  for (int a = 0; a < 3; a++) mdg_add_outer(&result, 1, rotation->row[a], mdg_combine_rows(rotation, m->row[a]));
  return result;
}

void mdg_unmask(const mdg_disguise *d, const mdg_outputs *got, int64_t copy, int64_t count, const mdg_outputs *plain) {
  const double share = (double)count / (double)d->system.atom_count;
  for (int t = 0; t < MDG_TERM_CAPACITY && got->energy; t++) plain->energy[t] = share * got->energy[t];
  if (got->virial) {
    const mdg_mat3 virial = turn_back(&d->rotation, got->virial);
    *plain->virial = (mdg_mat3){0};
    mdg_add_matrix(plain->virial, share, &virial);
  }
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < count; n++) {
    const int64_t from = copy * count + n, to = d->source ? d->source[from] : n;
    plain->force[to] = mdg_combine_rows(&d->rotation, got->force[from]);
    if (got->torque && d->system.state->orientation)
      plain->torque[to] = mdg_combine_rows(&d->rotation, got->torque[from]);
    if (got->atom_energy) plain->atom_energy[to] = got->atom_energy[from];
    if (got->atom_virial) plain->atom_virial[to] = turn_back(&d->rotation, &got->atom_virial[from]);
  }
}

static mdg_status compare_disguise(const mdg_target *target, const mdg_disguise *d, unsigned wanted,
                                   mdg_comparison comparison, mdg_worst *worst, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = comparison.system->atom_count;
  mdg_outputs got, plain;
  const mdg_status status = mdg_evaluate_once(&scratch, target, &d->system, wanted, &got, error);
  /* A back end may decline a box or a size. What it did with the others still counts. */
  if (status != MDG_OK) return status == MDG_ERROR_NOT_PROVIDED ? MDG_OK : status;
  MDG_TRY(mdg_outputs_new(&scratch, count, wanted, &plain, error));
  comparison.got = &plain;
  comparison.occasion = d->occasion;
  for (int64_t copy = 0; copy * count < d->system.atom_count; copy++) {
    mdg_unmask(d, &got, copy, count, &plain);
    MDG_TRY(mdg_compare_outputs(&comparison, worst, error));
  }
  return MDG_OK;
}

/* Each term's forces cancel, whatever its parameters round to, so what is left adds as a random walk. A mesh's and
 * a position restraint's do not, and leave the direct sum's net force. */
static void compare_net_force(const mdg_system *system, const mdg_vec3 *force, const mdg_direct *direct,
                              mdg_worst *worst) {
  const mdg_limits *limits = &direct->limits;
  const int64_t count = system->atom_count;
  long double sum[3] = {0};
  double squares = 0;
  const bool has_net_force = mdg_has_mesh(system) || mdg_is_external(system);
  for (int64_t i = 0; i < count; i++) {
    for (int a = 0; a < 3; a++) sum[a] += force[i].at[a] - (has_net_force ? direct->exact.force[i].at[a] : 0);
    squares += limits->atom[i].force * limits->atom[i].force;
  }
  const double net = mdg_norm(mdg_vec((double)sum[0], (double)sum[1], (double)sum[2]));
  mdg_worst_add(worst, mdg_excess(net, sqrt(squares)), "the net force is off by %.3g (limit %.3g)", net, sqrt(squares));
}

mdg_status mdg_gate_invariance(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  const mdg_system *system = trial->warm;
  const mdg_precision precision = trial->target->options.precision;
  const unsigned wanted =
      mdg_is_large(system) ? MDG_WANT_ALL & ~(MDG_WANT_ATOM_ENERGY | MDG_WANT_ATOM_VIRIAL) : MDG_WANT_ALL;
  mdg_outputs original;
  gsl_rng random;
  MDG_TRY(mdg_evaluate_offered_once(&arena, trial->target, system, wanted, MDG_WANT_FORCE, &original, error));
  MDG_TRY(mdg_random_new(&arena, trial->seed, &random, error));

  mdg_disguiser *const *disguisers = mdg_feels_box(system)     ? in_same_box
                                     : mdg_is_external(system) ? with_same_axes
                                                               : in_any_box;

  /* A larger box or larger coordinates resolve less, so the limits are those of the coarsest disguise. */
  mdg_disguise disguises[DISGUISE_COUNT];
  mdg_resolution resolution = mdg_target_resolution(trial->target, system);
  for (int n = 0; n < DISGUISE_COUNT; n++) {
    disguises[n] = MDG_NO_DISGUISE;
    MDG_TRY(disguisers[n](&arena, system, &random, &disguises[n], error));
    resolution.grid = fmax(resolution.grid, mdg_resolution_of(&disguises[n].system, precision).grid);
  }
  mdg_subject *subject;
  MDG_TRY(mdg_cached_subject(trial->cache, system, false, &subject, error));
  MDG_TRY(mdg_cached_sum(trial->cache, subject, resolution, error));

  mdg_worst worst = {0};
  const mdg_comparison comparison = {
      .system = system, .expected = &original, .limits = &subject->direct.limits, .widen = 2};
  for (int n = 0; n < DISGUISE_COUNT; n++)
    MDG_TRY(compare_disguise(trial->target, &disguises[n], mdg_outputs_held(&original), comparison, &worst, error));
  if (!worst.comparisons) return MDG_ERROR_NOT_PROVIDED;
  compare_net_force(system, original.force, &subject->direct, &worst);
  const double seen =
      comparison.widen * mdg_smallest_force_error(subject->direct.exact.force, comparison.limits, system->atom_count);
  return mdg_gate_judge_forces(trial, "invariance", &worst, seen, NULL, error);
}
