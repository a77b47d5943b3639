/* The `invariance` gate: the back end against itself, on systems that are the same but for how they are written. */
#include "harness/gates/each.h"
#include "harness/gates/random.h"
#include "harness/gates/search.h"
#include "harness/model.h"

/* Atom i of the disguise is a copy of atom source[i]; with no `source`, of atom i modulo the original count. */
typedef struct {
  const char *occasion;
  mdg_system system;
  int64_t *source;
  mdg_mat3 rotation; /* from the original's axes to these */
} disguise;

typedef mdg_status disguiser(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, disguise *result,
                             mdg_error *error);

/* All atoms by one vector, and each by a few box edges of its own. */
static mdg_status move(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, disguise *result,
                       mdg_error *error) {
  result->occasion = "after a move";
  MDG_TRY(mdg_system_copy(arena, original, &result->system, error));
  mdg_vec3 common;
  for (int a = 0; a < 3; a++) common.at[a] = gsl_ran_flat(random, -2, 2);
  for (int64_t i = 0; i < original->atom_count; i++) {
    mdg_vec3 shift = common, *position = &result->system.state->position[i];
    for (int a = 0; a < 3; a++)
      if (original->box.periodic[a]) shift.at[a] += (double)mdg_random_index(random, 5) - 2;
    *position = mdg_add(*position, mdg_combine_rows(&original->box.edges, shift));
  }
  return MDG_OK;
}

/* The rotation that lays `first` along x, and `second` in the xy plane. */
static mdg_mat3 frame_of(mdg_vec3 first, mdg_vec3 second) {
  const mdg_vec3 x = mdg_scale(1 / mdg_norm(first), first), normal = mdg_cross(first, second);
  const mdg_vec3 across = mdg_add_scaled(normal, -mdg_dot(normal, x), x);
  const mdg_vec3 z = mdg_scale(1 / mdg_norm(across), across);
  return (mdg_mat3){.row = {x, mdg_cross(z, x), z}};
}

/* A box must stay lower triangular, so its edges b, c, a become a, b, c. An open cluster may turn any way. */
static mdg_status turn(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, disguise *result,
                       mdg_error *error) {
  result->occasion = "after a turn";
  MDG_TRY(mdg_system_copy(arena, original, &result->system, error));
  const mdg_box *old = &original->box;
  mdg_box *box = &result->system.box;
  if (old->periodic[0] || old->periodic[1] || old->periodic[2]) {
    result->rotation = frame_of(old->edges.row[1], old->edges.row[2]);
    for (int a = 0; a < 3; a++) {
      box->periodic[a] = old->periodic[(a + 1) % 3];
      box->edges.row[a] = mdg_apply(&result->rotation, old->edges.row[(a + 1) % 3]);
      for (int b = a + 1; b < 3; b++) box->edges.at[a][b] = 0;
    }
  } else {
    const mdg_vec3 first = mdg_random_direction(random);
    result->rotation = frame_of(first, mdg_random_direction(random));
  }
  box->origin = mdg_apply(&result->rotation, old->origin);
  const mdg_state *state = result->system.state;
  for (int64_t i = 0; i < original->atom_count; i++) {
    state->position[i] = mdg_apply(&result->rotation, state->position[i]);
    state->velocity[i] = mdg_apply(&result->rotation, state->velocity[i]);
  }
  return MDG_OK;
}

static mdg_status renumber(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, disguise *result,
                           mdg_error *error) {
  const int64_t count = original->atom_count;
  result->occasion = "after renumbering";
  MDG_NEW(arena, result->source, count, error);
  for (int64_t i = 0; i < count; i++) result->source[i] = i;
  gsl_ran_shuffle(random, result->source, (size_t)count, sizeof *result->source);
  MDG_TRY(mdg_system_select(arena, original, result->source, count, &result->system, error));
  result->system.id = original->id;
  return MDG_OK;
}

/* Two copies along each periodic axis, or in a large system along one. An open cluster is left as it is. */
static mdg_status replicate(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, disguise *result,
                            mdg_error *error) {
  result->occasion = "after replicating";
  int64_t copies[3] = {1, 1, 1};
  const int64_t first = mdg_random_index(random, 3);
  for (int64_t n = first; n < first + 3; n++) {
    if (!original->box.periodic[n % 3]) continue;
    copies[n % 3] = 2;
    if (mdg_is_large(original)) break;
  }
  return mdg_system_replicate(arena, original, copies, &result->system, error);
}

static disguiser *const disguisers[] = {move, turn, renumber, replicate};
enum { DISGUISE_COUNT = sizeof disguisers / sizeof *disguisers };

/* R^T M R */
static mdg_mat3 turn_back(const mdg_mat3 *rotation, const mdg_mat3 *m) {
  mdg_mat3 result = {0};
  for (int a = 0; a < 3; a++) mdg_add_outer(&result, 1, rotation->row[a], mdg_combine_rows(rotation, m->row[a]));
  return result;
}

/* Writes what one copy of `count` atoms in the disguise says about the original. */
static void unmask(const disguise *d, const mdg_outputs *got, int64_t copy, int64_t count, const mdg_outputs *plain) {
  const double share = (double)count / (double)d->system.atom_count;
  for (int t = 0; t < MDG_TERM_CAPACITY; t++) plain->energy[t] = share * got->energy[t];
  const mdg_mat3 virial = turn_back(&d->rotation, got->virial);
  *plain->virial = (mdg_mat3){0};
  mdg_add_matrix(plain->virial, share, &virial);
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t n = 0; n < count; n++) {
    const int64_t from = copy * count + n, to = d->source ? d->source[from] : n;
    plain->force[to] = mdg_combine_rows(&d->rotation, got->force[from]);
    if (got->atom_energy) plain->atom_energy[to] = got->atom_energy[from];
    if (got->atom_virial) plain->atom_virial[to] = turn_back(&d->rotation, &got->atom_virial[from]);
  }
}

static mdg_status compare_disguise(const mdg_target *target, const disguise *d, unsigned wanted,
                                   mdg_comparison comparison, mdg_worst *worst, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = comparison.system->atom_count;
  mdg_outputs got, plain;
  MDG_TRY(mdg_evaluate_once(&scratch, target, &d->system, wanted, &got, error));
  MDG_TRY(mdg_outputs_new(&scratch, count, wanted, &plain, error));
  comparison.got = &plain;
  comparison.occasion = d->occasion;
  for (int64_t copy = 0; copy * count < d->system.atom_count; copy++) {
    unmask(d, &got, copy, count, &plain);
    MDG_TRY(mdg_compare_outputs(&comparison, worst, error));
  }
  return MDG_OK;
}

/* Each term's forces cancel, whatever its parameters round to, so what is left adds as a random walk. */
static void compare_net_force(const mdg_vec3 *force, const mdg_limits *limits, int64_t count, mdg_worst *worst) {
  long double sum[3] = {0};
  double squares = 0;
  for (int64_t i = 0; i < count; i++) {
    for (int a = 0; a < 3; a++) sum[a] += force[i].at[a];
    squares += limits->atom[i].force * limits->atom[i].force;
  }
  const double net = mdg_norm(mdg_vec((double)sum[0], (double)sum[1], (double)sum[2]));
  mdg_worst_add(worst, mdg_excess(net, sqrt(squares)), "the net force is %.3g (limit %.3g)", net, sqrt(squares));
}

mdg_status mdg_gate_invariance(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  const mdg_system *system = trial->warm;
  const mdg_precision precision = trial->target->options.precision;
  const unsigned wanted = mdg_is_large(system) ? MDG_WANT_FORCE | MDG_WANT_ENERGY | MDG_WANT_VIRIAL : MDG_WANT_ALL;
  mdg_outputs original;
  gsl_rng random;
  MDG_TRY(mdg_evaluate_once(&arena, trial->target, system, wanted, &original, error));
  MDG_TRY(mdg_random_new(&arena, trial->seed, &random, error));

  /* A larger box or larger coordinates resolve less, so the limits are those of the coarsest disguise. */
  disguise disguises[DISGUISE_COUNT];
  mdg_resolution resolution = mdg_resolution_of(system, precision);
  for (int n = 0; n < DISGUISE_COUNT; n++) {
    disguises[n] = (disguise){.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    MDG_TRY(disguisers[n](&arena, system, &random, &disguises[n], error));
    resolution.grid = fmax(resolution.grid, mdg_resolution_of(&disguises[n].system, precision).grid);
  }
  mdg_direct direct;
  MDG_TRY(mdg_direct_sum(&arena, system, resolution, &direct, error));

  mdg_worst worst = {0};
  const mdg_comparison comparison = {.system = system, .expected = &original, .limits = &direct.limits, .widen = 2};
  for (int n = 0; n < DISGUISE_COUNT; n++)
    MDG_TRY(compare_disguise(trial->target, &disguises[n], wanted, comparison, &worst, error));
  if (worst.comparisons) compare_net_force(original.force, &direct.limits, system->atom_count, &worst);
  return mdg_gate_judge_worst(trial, "invariance", NULL, &worst, NULL, error);
}
