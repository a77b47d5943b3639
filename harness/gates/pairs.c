/* The `pairs` gate: the back end's list against a brute-force search, while atoms move and after they are scattered.
 *
 * An entry is matched by partner and separation. None inside the cut-off may be of an image that does not exist, and
 * no atom of a molecule is listed with itself. Types mapped to NULL need not be listed. Of a pruned list, the pruned
 * one is checked. It is inspected:
 *
 *  - before and after each step of the case's own motion, until it has been rebuilt twice, for 50 steps at most, or
 *    2 in a large system;
 *  - after each of 11 steps of free flight at 1/9 of the skin per step, which rebuilds even a solid's list twice;
 *  - after runs of 7 to 13 such steps, before and after `update_list`, which shows the lists made inside `run`;
 *  - in `placed`, after each of 30 to 300 scatterings of the first 256 atoms. A large system is sampled, and not
 *    scattered.
 *
 * In flight and in scatterings atoms pass through each other. Molecules then have no forces, constraints or
 * coupling, and ellipsoids a vanishing epsilon and sigma. */
#include <inttypes.h>

#include "harness/backends/adapter.h"
#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/random.h"
#include "harness/model/variants.h"
#include "harness/oracle/search.h"

enum {
  SAMPLE_BLOCKS = 2048,  /* a large system is sampled in at most this many runs of atoms, three from each */
  SAMPLE_PAIRS = 300000, /* and in fewer if they would have more partners than this */
  STEPS_PER_SKIN = 9,    /* in free flight; an exact list then lasts five steps */
  FLIGHT_STEPS = 11,
  HEAD_ON_PAIRS = 16,
  SCATTER_ATOMS = 256, /* larger systems are scattered as their first so many atoms */
  SCATTERINGS = 300,
  LEAST_SCATTERINGS = 30,
  SCATTERED_PAIRS = 1000000,
  PARALLEL_ENTRIES = 2048,  /* fewer are matched sooner than threads are woken */
  PENDING_ENTRIES = 1 << 15 /* that are gathered from the back end, then matched by all threads */
};

typedef struct {
  int64_t atom, partner;
  mdg_vec3 separation;
} entry;

/* What the list is held against, for the atoms in hand. */
typedef struct {
  mdg_arena arena;
  mdg_precision precision;
  mdg_system start, now; /* `start` is the instance's system, and `now` follows its state */
  mdg_instance instance;
  gsl_rng random;
  int64_t *atoms, count;
  int32_t *row_of; /* [atom]: its place in `atoms`, plus one; 0 outside the sample */
  mdg_neighbors truth;
  int32_t *listings; /* how often each entry of `truth` is listed */
  int32_t *slots;    /* for each row of `truth` a hash table by partner, of places in the row plus one */
  double r_error;    /* the resolution of a separation at the cut-off */
  entry *pending;
  int64_t pending_count;
  bool visited;
  char occasion[96];
  int64_t faults, comparisons, builds;
  bool met_pair; /* in range, so that a list could have lacked it */
  char first_fault[512];
} audit;

static void close_audit(audit *a) {
  mdg_instance_close(&a->instance);
  mdg_arena_clear(&a->arena);
}

static void add_fault(audit *a, int64_t atom, int64_t partner, double distance, const char *what) {
  if (a->faults++) return;
  (void)snprintf(a->first_fault, sizeof a->first_fault,
                 "%s, the list of atom %" PRId64 " %s atom %" PRId64 " at %.6g %s", a->occasion, a->now.id[atom], what,
                 a->now.id[partner], distance, a->now.units.length);
}

/* Near enough to tell one image from another. How well a separation is resolved is for `forces` to say. */
static double match_distance(const audit *a) { return 1e-3 * a->now.cutoff + a->r_error; }

/* A row's table is one more than twice as long as the row, so a search always ends at an empty slot. */
typedef struct {
  int32_t *slot;
  int64_t size, at;
} bucket;

static bucket bucket_of(const audit *a, int64_t row, int64_t partner) {
  const int64_t *first = &a->truth.first[row], size = 2 * (first[1] - first[0]) + 1;
  const uint32_t hash = (uint32_t)partner * 0x9e3779b9U;
  return (bucket){a->slots + 2 * first[0] + row, size, (int64_t)((uint64_t)size * hash >> 32)};
}

static void next_slot(bucket *b) { b->at = b->at + 1 < b->size ? b->at + 1 : 0; }

static mdg_status index_truth(mdg_arena *arena, audit *a, mdg_error *error) {
  const int64_t *first = a->truth.first;
  MDG_NEW(arena, a->slots, 2 * first[a->count] + a->count, error);
#pragma omp parallel for if (a->count > MDG_PARALLEL_ATOMS)
  for (int64_t row = 0; row < a->count; row++) {
    for (int64_t n = first[row]; n < first[row + 1]; n++) {
      bucket b = bucket_of(a, row, a->truth.neighbor[n].atom);
      while (b.slot[b.at]) next_slot(&b);
      b.slot[b.at] = (int32_t)(n - first[row] + 1);
    }
  }
  return MDG_OK;
}

/* Counts an entry as a listing of the pair that it stands for. False if it is in range and there is no such pair. */
static bool match(const audit *a, int64_t atom, int64_t partner, mdg_vec3 separation) {
  const double distance = mdg_norm(separation), range = mdg_pair_range(&a->now, atom, partner);
  if (distance > range + 2 * match_distance(a)) return true;
  const int64_t row = a->row_of[atom] - 1;
  for (bucket b = bucket_of(a, row, partner); b.slot[b.at]; next_slot(&b)) {
    const int64_t n = a->truth.first[row] + b.slot[b.at] - 1;
    if (a->truth.neighbor[n].atom != partner) continue;
    const mdg_vec3 actual = mdg_neighbors_separation(&a->truth, atom, a->truth.neighbor[n]);
    if (!(mdg_norm(mdg_sub(actual, separation)) <= match_distance(a))) continue;
#pragma omp atomic
    a->listings[n]++;
    return true;
  }
  return distance >= range;
}

static void match_pending(audit *a) {
  int64_t first = a->pending_count, faults = 0;
#pragma omp parallel for reduction(min : first) reduction(+ : faults) if (a->pending_count > PARALLEL_ENTRIES)
  for (int64_t n = 0; n < a->pending_count; n++) {
    if (match(a, a->pending[n].atom, a->pending[n].partner, a->pending[n].separation)) continue;
    first = n < first ? n : first;
    faults++;
  }
  a->pending_count = 0;
  if (!faults) return;
  const entry *wrong = &a->pending[first];
  add_fault(a, wrong->atom, wrong->partner, mdg_norm(wrong->separation), "has an image that does not exist, of");
  a->faults += faults - 1;
}

static void visit(void *context, int64_t atom, int64_t partner, mdg_vec3 separation) {
  audit *a = context;
  a->visited = true;
  if (atom < 0 || atom >= a->now.atom_count || partner < 0 || partner >= a->now.atom_count || !a->row_of[atom]) {
    if (!a->faults++)
      (void)snprintf(a->first_fault, sizeof a->first_fault,
                     "%s, the list has an entry from index %" PRId64 " to index %" PRId64 ", which was not asked for",
                     a->occasion, atom, partner);
    return;
  }
  const double reach = a->now.cutoff + 2 * match_distance(a);
  if (mdg_dot(separation, separation) > reach * reach) return;
  a->pending[a->pending_count++] = (entry){atom, partner, separation};
  if (a->pending_count == PENDING_ENTRIES) match_pending(a);
}

/* Pairs within `slack` of the cut-off need not be there. An atom whose list is rightly empty counts as a comparison. */
static void count_listings(audit *a, double slack) {
  for (int64_t row = 0; row < a->count; row++) {
    const int64_t atom = a->atoms[row];
    a->comparisons += 1 + a->truth.first[row + 1] - a->truth.first[row];
    for (int64_t n = a->truth.first[row]; n < a->truth.first[row + 1]; n++) {
      if (a->listings[n] == 1 && a->met_pair) continue;
      const mdg_neighbor partner = a->truth.neighbor[n];
      const double distance = mdg_norm(mdg_neighbors_separation(&a->truth, atom, partner));
      const double range = mdg_pair_range(&a->now, atom, partner.atom);
      a->met_pair |= distance < range - slack;
      if (a->listings[n] > 1 && distance < range) add_fault(a, atom, partner.atom, distance, "repeats");
      if (!a->listings[n] && distance < range - slack) add_fault(a, atom, partner.atom, distance, "lacks");
    }
  }
}

static int64_t furthest_moved(const audit *a, int64_t begin, int64_t end) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&a->now.box.edges);
  int64_t furthest = begin;
  double largest = 0;
  for (int64_t i = begin; i < end; i++) {
    const mdg_vec3 move = mdg_sub(a->now.state->position[i], a->start.state->position[i]);
    const double distance = mdg_norm(mdg_shortest_move(&a->now.box, &reciprocal, move));
    if (!(distance > largest)) continue;
    largest = distance;
    furthest = i;
  }
  return furthest;
}

static void choose_atom(audit *a, int64_t atom) {
  if (a->row_of[atom]) return;
  a->atoms[a->count++] = atom;
  a->row_of[atom] = (int32_t)a->count;
}

/* Every atom; or from each run of a large system its last, one at random, and the one that has moved furthest. */
static void choose_atoms(audit *a) {
  const int64_t total = a->now.atom_count;
  while (a->count > 0) a->row_of[a->atoms[--a->count]] = 0;
  if (!mdg_is_large(&a->now)) {
    for (int64_t i = 0; i < total; i++) choose_atom(a, i);
    return;
  }
  const int64_t blocks = (int64_t)fmax(1, fmin(SAMPLE_PAIRS / (3 * mdg_mean_partners(&a->now)), SAMPLE_BLOCKS));
  int64_t furthest[SAMPLE_BLOCKS];
#pragma omp parallel for
  for (int64_t b = 0; b < blocks; b++) furthest[b] = furthest_moved(a, total * b / blocks, total * (b + 1) / blocks);
  for (int64_t b = 0; b < blocks; b++) {
    const int64_t begin = total * b / blocks, end = total * (b + 1) / blocks;
    choose_atom(a, furthest[b]);
    choose_atom(a, begin + mdg_random_index(&a->random, end - begin));
    choose_atom(a, end - 1);
  }
}

/* Holds the list against the positions in `now`. If `lag` is positive, the list is first looked at before it is
 * brought up to date, when it need only suit positions up to that far from these. */
static mdg_status inspect(audit *a, double lag, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_resolution resolution = mdg_resolution_of(&a->now, a->precision);
  a->r_error = mdg_resolution_at(&resolution, a->now.cutoff);
  choose_atoms(a);
  MDG_TRY(
      mdg_neighbors_find(&scratch, &a->now, a->atoms, a->count, a->now.cutoff + match_distance(a), &a->truth, error));
  MDG_TRY(index_truth(&scratch, a, error));
  for (int updated = lag > 0 ? 0 : 1; updated < 2; updated++) {
    MDG_NEW(&scratch, a->listings, a->truth.first[a->count], error);
    if (updated) MDG_TRY(MDG_STAGE(&a->instance, update_list, error));
    a->visited = false;
    MDG_TRY(MDG_CALL(&a->instance, visit_pairs, error, a->atoms, a->count, visit, a));
    match_pending(a);
    /* A back end may throw away a list that has expired. */
    if (updated || a->visited) count_listings(a, a->r_error + (updated ? 0 : 2 * lag));
  }
  return MDG_OK;
}

/* Takes `steps` in one call of `run`, and inspects the list. */
static mdg_status advance(audit *a, int64_t steps, double lag, mdg_error *error) {
  MDG_TRY(MDG_CALL(&a->instance, run, error, steps));
  MDG_TRY(MDG_CALL(&a->instance, get_state, error, &a->now.box, &(mdg_state){.position = a->now.state->position}));
  return inspect(a, lag, error);
}

static mdg_status count_builds(const audit *a, int64_t *builds, mdg_error *error) {
  mdg_counters counters = {0};
  if (a->instance.backend->get_counters) MDG_TRY(MDG_CALL(&a->instance, get_counters, error, &counters));
  *builds = counters.list_builds;
  return MDG_OK;
}

/* Starts over with the first `count` atoms of the warm state, and no instance. */
static mdg_status take_atoms(audit *a, const mdg_trial *trial, int64_t count, mdg_error *error) {
  close_audit(a);
  a->precision = trial->target->options.precision;
  a->count = 0;
  MDG_TRY(mdg_system_select(&a->arena, trial->warm, NULL, count, &a->start, error));
  MDG_TRY(mdg_system_copy(&a->arena, &a->start, &a->now, error));
  a->now = mdg_isolate_terms(trial->target, &a->now); /* all terms move the atoms, but the list serves only its own */
  MDG_NEW(&a->arena, a->atoms, count, error);
  MDG_NEW(&a->arena, a->row_of, count, error);
  MDG_NEW(&a->arena, a->pending, PENDING_ENTRIES, error);
  return mdg_random_new(&a->arena, trial->seed, &a->random, error);
}

static mdg_status inspect_warm_state(audit *a, const mdg_trial *trial, mdg_error *error) {
  MDG_TRY(take_atoms(a, trial, trial->warm->atom_count, error));
  MDG_TRY(mdg_instance_open(trial->target, &a->start, &a->instance, error));
  (void)snprintf(a->occasion, sizeof a->occasion, "before any step");
  return inspect(a, 0, error);
}

/* The case's own motion, until the list has been replaced twice or the steps run out, as they may in a solid. */
static mdg_status follow_dynamics(audit *a, const mdg_trial *trial, mdg_error *error) {
  MDG_TRY(inspect_warm_state(a, trial, error));
  const int steps = mdg_is_large(&a->now) ? 2 : 50;
  for (int step = 1; step <= steps && a->builds < 3; step++) {
    (void)snprintf(a->occasion, sizeof a->occasion, "after step %d", step);
    MDG_TRY(advance(a, 1, 0, error));
    MDG_TRY(count_builds(a, &a->builds, error));
  }
  return MDG_OK;
}

/* Chance seldom gives the pair that a late rebuild loses: one just outside the list, which closes head-on. */
static void aim_pairs(const mdg_system *system) {
  const mdg_state *state = system->state;
  for (int64_t pair = 0; pair < HEAD_ON_PAIRS && pair < (system->atom_count + 2) / 4; pair++) {
    const int64_t atom = 2 * pair, partner = atom + 1;
    const double time = (system->cutoff + 1.01 * system->skin) / mdg_norm(state->velocity[atom]);
    state->position[partner] = mdg_add_scaled(state->position[atom], time, state->velocity[atom]);
    state->velocity[partner] = mdg_scale(-1, state->velocity[atom]);
  }
}

/* The hardest motion for a list: atoms too heavy to be deflected fly straight at one speed, so that some pairs close
 * as fast as any can. Single steps go through two rebuilds; then longer runs must rebuild on their own. */
static mdg_status follow_flight(audit *a, const mdg_trial *trial, mdg_error *error) {
  MDG_TRY(take_atoms(a, trial, trial->warm->atom_count, error));
  MDG_TRY(mdg_modify(&a->arena, &a->start, MDG_IDEAL_GAS, NULL, error));
  const double cutoff = a->start.cutoff, stride = fmin(fmax(a->start.skin, cutoff / 20), cutoff) / STEPS_PER_SKIN;
  for (int64_t i = 0; i < a->start.atom_count; i++) {
    a->start.mass[i] *= 1e15;
    a->start.mobile[i] = true;
    mdg_vec3 direction = mdg_random_direction(&a->random);
    if (a->start.planar) direction.z = 0;
    a->start.state->velocity[i] = mdg_scale(stride / a->start.time_step / mdg_norm(direction), direction);
  }
  aim_pairs(&a->start);
  MDG_TRY(mdg_instance_open(trial->target, &a->start, &a->instance, error));
  for (int step = 1; step <= FLIGHT_STEPS; step++) {
    (void)snprintf(a->occasion, sizeof a->occasion, "after step %d of free flight", step);
    MDG_TRY(advance(a, 1, 0, error));
  }
  for (int steps = mdg_is_large(&a->now) ? 13 : 7; steps <= 13; steps += 3) {
    (void)snprintf(a->occasion, sizeof a->occasion, "after a run of %d steps of free flight", steps);
    MDG_TRY(advance(a, steps, 1.01 * stride, error));
  }
  int64_t builds;
  MDG_TRY(count_builds(a, &builds, error));
  a->builds += builds;
  return MDG_OK;
}

/* Most scatterings fill the box and its next images. Every tenth packs the atoms into a ball, so that the list has to
 * grow. Two in ten creep on from the last by less than the skin, so that a kept list must still be right. */
static void scatter(audit *a, int round) {
  const mdg_box *box = &a->now.box;
  mdg_vec3 *position = a->now.state->position;
  const mdg_vec3 centre = a->start.state->position[mdg_random_index(&a->random, a->now.atom_count)];
  for (int64_t i = 0; i < a->now.atom_count; i++) {
    mdg_vec3 fraction;
    for (int n = 0; n < 3; n++) fraction.at[n] = gsl_ran_flat(&a->random, box->periodic[n] ? -1 : 0, 1);
    const mdg_vec3 direction = mdg_random_direction(&a->random);
    if (round % 10 == 9)
      position[i] = mdg_add_scaled(centre, 2 * a->now.cutoff * cbrt(gsl_rng_uniform(&a->random)), direction);
    else if (round % 10 >= 7)
      position[i] = mdg_add_scaled(position[i], 0.4 * a->now.skin, direction);
    else
      position[i] = mdg_add(box->origin, mdg_combine_rows(&box->edges, fraction));
  }
}

static mdg_status follow_scatterings(audit *a, const mdg_trial *trial, mdg_error *error) {
  /* Without dynamics, no other check looks at the whole system's list. */
  if (trial->input->no_dynamics || !trial->target->backend->run) MDG_TRY(inspect_warm_state(a, trial, error));
  if (mdg_is_large(trial->warm)) return MDG_OK;
  const int64_t total = trial->warm->atom_count;
  MDG_TRY(take_atoms(a, trial, total < SCATTER_ATOMS ? total : SCATTER_ATOMS, error));
  MDG_TRY(mdg_modify(&a->arena, &a->start, MDG_IDEAL_GAS, NULL, error));
  /* Crowded rows meet as many rare placements in fewer rounds. */
  const double pairs = (double)a->now.atom_count * mdg_mean_partners(&a->now);
  const int rounds = (int)fmax(LEAST_SCATTERINGS, fmin(SCATTERED_PAIRS / pairs, SCATTERINGS));
  MDG_TRY(mdg_instance_open(trial->target, &a->start, &a->instance, error));
  for (int round = 0; round < rounds; round++) {
    (void)snprintf(a->occasion, sizeof a->occasion, "after scattering %d", round + 1);
    scatter(a, round);
    MDG_TRY(MDG_CALL(&a->instance, set_state, error, NULL, a->now.state));
    MDG_TRY(inspect(a, 0, error));
  }
  return count_builds(a, &a->builds, error);
}

static mdg_status judge(const audit *a, const mdg_trial *trial, const char *part, mdg_error *error) {
  json_t *details =
      json_pack("{s:I, s:I}", "comparisons", (json_int_t)a->comparisons, "list_builds", (json_int_t)a->builds);
  const mdg_measurement measured = {"pairs", part, (double)a->faults, 0, details};
  if (!a->faults && !a->met_pair)
    return mdg_gate_cannot_tell(trial, measured, error,
                                "no two atoms that interact came within the cut-off, so no list could lack a pair. Use "
                                "a denser system, or more atoms that interact");
  return mdg_gate_judge(trial, measured, error, "%s; %" PRId64 " faults in all", a->first_fault, a->faults);
}

static mdg_status check_motion(const mdg_trial *trial, mdg_error *error) {
  if (trial->input->no_dynamics) return mdg_gate_skip(trial, "pairs", NULL, trial->input->no_dynamics, error);
  __attribute__((cleanup(close_audit))) audit a = {0};
  MDG_TRY(follow_dynamics(&a, trial, error));
  MDG_TRY(follow_flight(&a, trial, error));
  return judge(&a, trial, NULL, error);
}

static mdg_status check_placements(const mdg_trial *trial, mdg_error *error) {
  __attribute__((cleanup(close_audit))) audit a = {0};
  MDG_TRY(follow_scatterings(&a, trial, error));
  return judge(&a, trial, "placed", error);
}

mdg_status mdg_gate_pairs(const mdg_trial *trial, mdg_error *error) {
  MDG_TRY(mdg_gate_attempt(trial, "pairs", NULL, check_motion, error));
  if (mdg_is_large(trial->warm) && !trial->input->no_dynamics && trial->target->backend->run) return MDG_OK;
  return mdg_gate_settle(trial, "pairs", "placed", check_placements(trial, error), error);
}
