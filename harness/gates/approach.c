/* A plug-in's list need not be open to `pairs`. So it is also opened at another state and brought to the warm one,
 * where its forces must meet the same limits. Each way in fails one kind of list:
 *
 *  - Up to 16 pairs close head-on from just outside the list: one that is never rebuilt, is rebuilt late, or looks
 *    only at the move since the last call.
 *  - One atom comes from beyond the list's radius, slowly and then in one call: one that watches only some atoms, or
 *    is rebuilt every so many calls.
 *  - Every eighth atom moves by a box edge: one that keeps the images of its entries.
 *  - With a barostat, the box shrinks by more than the skin covers: one that watches only fractions of the box.
 *  - For a whole back end, one atom flies in during `run`: one that is rebuilt only after `set_state`.
 *
 * Few atoms move on each way in, so the density stays what a kernel's buffers were sized for. */
#include "harness/gates/each.h"

#include <inttypes.h>

#include "core/text.h"
#include "harness/backends/adapter.h"
#include "harness/model/model.h"
#include "harness/model/random.h"
#include "harness/model/sites.h"
#include "harness/oracle/search.h"

enum {
  PARTED_PAIRS = 16,
  CALLS_PER_SKIN = 4, /* so that no one call moves an atom by half the skin */
  MOST_CALLS = 24
};

typedef struct {
  const mdg_system *warm;
  gsl_rng random;
  mdg_system start; /* a copy of the warm state until a way changes it */
  int calls;        /* after the first, at `start`; the last is at the warm state */
  char occasion[192];
} journey;

static double list_radius(const mdg_system *system) { return system->cutoff + system->skin; }

static int calls_to_cover(const mdg_system *system, double distance) {
  return (int)fmin(ceil(CALLS_PER_SKIN * distance / system->skin), MOST_CALLS);
}

typedef struct {
  int64_t atom, partner;
  mdg_vec3 separation;
  double distance; /* 0 if there is no such pair */
} pair;

/* The partner of `atom` that is furthest away, but at least `depth` inside its range. */
static pair pair_at_depth(const journey *way, const mdg_neighbors *near, int64_t row, int64_t atom, double depth) {
  pair found = {0};
  for (int64_t n = near->first[row]; n < near->first[row + 1]; n++) {
    const mdg_neighbor other = near->neighbor[n];
    const mdg_vec3 separation = mdg_neighbors_separation(near, atom, other);
    const double distance = mdg_norm(separation);
    const bool is_deep = distance <= mdg_pair_range(way->warm, atom, other.atom) - depth;
    if (is_deep && other.atom != atom && distance > found.distance)
      found = (pair){atom, other.atom, separation, distance};
  }
  return found;
}

/* Pairs start just outside the list and close head-on, each atom by a little over half the skin. A list that is
 * rebuilt later than that lacks them. The shallower the pair, the less lateness shows, and the smaller its force.
 * A deeper pair would have further to go, and would set off the rebuild for all. */
static mdg_status part_pairs(journey *way, double depth, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *warm = way->warm;
  const int64_t count = (int64_t)fmin(PARTED_PAIRS, ceil((double)warm->atom_count / 16));
  int64_t atoms[PARTED_PAIRS];
  for (int64_t n = 0; n < PARTED_PAIRS; n++) atoms[n] = mdg_random_index(&way->random, warm->atom_count);
  mdg_neighbors near;
  MDG_TRY(mdg_neighbors_find(&scratch, warm, atoms, count, warm->cutoff, &near, error));
  pair pairs[PARTED_PAIRS];
  double furthest = 0;
  for (int64_t n = 0; n < count; n++) {
    pairs[n] = pair_at_depth(way, &near, n, atoms[n], depth);
    furthest = fmax(furthest, pairs[n].distance);
  }
  mdg_vec3 *start = way->start.state->position;
  for (const pair *p = pairs; p < pairs + count; p++) {
    if (p->distance == 0 || p->distance < furthest - 0.1 * warm->skin) continue;
    const double retreat = (1.01 * list_radius(warm) - p->distance) / 2;
    start[p->atom] = mdg_add_scaled(warm->state->position[p->atom], -retreat / p->distance, p->separation);
    start[p->partner] = mdg_add_scaled(warm->state->position[p->partner], retreat / p->distance, p->separation);
    way->calls = calls_to_cover(warm, retreat);
  }
  mdg_text_append(way->occasion, sizeof way->occasion, "pairs from just outside the list have closed in");
  return MDG_OK;
}

static mdg_status close_to_the_cutoff(journey *way, mdg_error *error) {
  return part_pairs(way, 0.05 * way->warm->skin, error);
}

static mdg_status close_further(journey *way, mdg_error *error) {
  return part_pairs(way, 0.5 * way->warm->skin, error);
}

/* One atom, so that neither a mean displacement nor a sample of the atoms sees it. The list's radius and a third is
 * beyond most of its partners, whichever way they lie. */
static void send_away(journey *way, int64_t atom) {
  mdg_vec3 direction = mdg_random_direction(&way->random);
  if (way->warm->planar) direction.z = 0;
  const double distance = 4 * list_radius(way->warm) / 3;
  mdg_vec3 *position = &way->start.state->position[atom];
  *position = mdg_add_scaled(*position, distance / mdg_norm(direction), direction);
  way->calls = calls_to_cover(way->warm, distance);
  mdg_text_append(way->occasion, sizeof way->occasion, "atom %" PRId64 " has come from %.3g %s away",
                  way->warm->id[atom], distance, way->warm->units.length);
}

/* A virtual site would stay with its parents, so the atom before it goes. */
static int64_t with_mass(const mdg_system *system, int64_t atom) {
  while (mdg_is_site(system, atom)) atom = (atom ? atom : system->atom_count) - 1;
  return atom;
}

static mdg_status creep_in(journey *way, mdg_error *error) {
  (void)error;
  send_away(way, with_mass(way->warm, mdg_random_index(&way->random, way->warm->atom_count)));
  return MDG_OK;
}

/* A list that is rebuilt every so many calls is not rebuilt for this. */
static mdg_status jump_in(journey *way, mdg_error *error) {
  (void)error;
  send_away(way, with_mass(way->warm, way->warm->atom_count - 1));
  way->calls = 1;
  return MDG_OK;
}

/* No atom has moved, but the images that a list counts from have. */
static mdg_status wrap_round(journey *way, mdg_error *error) {
  (void)error;
  const mdg_box *box = &way->warm->box;
  for (int64_t i = 0; i < way->warm->atom_count; i++) {
    const int64_t axis = mdg_random_index(&way->random, 3);
    mdg_vec3 *position = &way->start.state->position[i];
    if (i % 8 == 0 && box->periodic[axis]) *position = mdg_add(*position, box->edges.row[axis]);
  }
  way->calls = 1;
  mdg_text_append(way->occasion, sizeof way->occasion, "some atoms have moved by a whole box edge");
  return MDG_OK;
}

/* Only a barostat changes the box between steps. No atom moves in fractions of the box. */
static mdg_status compress(journey *way, mdg_error *error) {
  (void)error;
  if (!way->warm->coupling || way->warm->coupling->barostat == MDG_NO_BAROSTAT) return MDG_OK;
  const double scale = 1.1 * list_radius(way->warm) / way->warm->cutoff;
  mdg_box *box = &way->start.box;
  for (int a = 0; a < 3; a++) box->edges.row[a] = mdg_scale(scale, box->edges.row[a]);
  for (int64_t i = 0; i < way->warm->atom_count; i++) {
    mdg_vec3 *position = &way->start.state->position[i];
    *position = mdg_add_scaled(box->origin, scale, mdg_sub(*position, box->origin));
  }
  way->calls = 1;
  mdg_text_append(way->occasion, sizeof way->occasion, "the box has shrunk by a factor of %.3g", scale);
  return MDG_OK;
}

/* Evaluates at the start, along the straight line from there, and at the warm state. A way that is not taken, or on
 * which the back end gives up because two atoms overlap, is MDG_ERROR_NOT_PROVIDED. */
static mdg_status travel(mdg_arena *arena, const journey *way, const mdg_target *target, const mdg_outputs *outputs,
                         mdg_error *error) {
  if (way->calls == 0) return MDG_ERROR_NOT_PROVIDED;
  const mdg_vec3 *from = way->start.state->position, *to = way->warm->state->position;
  mdg_state between = {.orientation = way->warm->state->orientation};
  MDG_NEW(arena, between.position, way->warm->atom_count, error);
  MDG_SCOPED_INSTANCE(instance);
  mdg_status status = mdg_instance_open(target, &way->start, &instance, error);
  for (int call = 0; call < way->calls && status == MDG_OK; call++) {
    for (int64_t i = 0; i < way->warm->atom_count; i++)
      between.position[i] = mdg_add_scaled(from[i], (double)call / way->calls, mdg_sub(to[i], from[i]));
    status = MDG_CALL(&instance, set_state, error, NULL, &between);
    if (status == MDG_OK) status = mdg_evaluate(&instance, outputs, error);
  }
  if (status != MDG_OK) return status == MDG_ERROR_UNSTABLE ? MDG_ERROR_NOT_PROVIDED : status;
  const bool new_box = mdg_matrix_distance(&way->start.box.edges, &way->warm->box.edges) > 0;
  between.position = way->warm->state->position;
  MDG_TRY(MDG_CALL(&instance, set_state, error, new_box ? &way->warm->box : NULL, &between));
  return mdg_evaluate(&instance, outputs, error);
}

mdg_status mdg_approach_warm_state(const mdg_trial *trial, const mdg_outputs *outputs, mdg_arrival *arrived,
                                   void *context, mdg_error *error) {
  static mdg_status (*const ways[])(journey *, mdg_error *) = {close_to_the_cutoff, close_further, creep_in, jump_in,
                                                               wrap_round,          compress};
  for (size_t n = 0; n < sizeof ways / sizeof *ways; n++) {
    MDG_SCOPED_ARENA(scratch);
    journey way = {.warm = trial->warm, .occasion = "it is right on a new handle, but as with a stale list, once "};
    MDG_TRY(mdg_random_new(&scratch, trial->seed + n, &way.random, error));
    MDG_TRY(mdg_system_copy(&scratch, way.warm, &way.start, error));
    MDG_TRY(ways[n](&way, error));
    mdg_text_append(way.occasion, sizeof way.occasion, " in %d call%s", way.calls, way.calls == 1 ? "" : "s");
    const mdg_status status = travel(&scratch, &way, trial->target, outputs, error);
    if (status == MDG_ERROR_NOT_PROVIDED) continue;
    MDG_TRY(status);
    MDG_TRY(arrived(context, outputs, way.occasion, error));
  }
  return MDG_OK;
}

/* Atoms too heavy to be deflected, each at the speed that takes it to its place in the warm state. */
static mdg_status set_flying(mdg_arena *arena, journey *way, mdg_error *error) {
  const double heavier = 1e22, time = way->calls * way->warm->time_step;
  mdg_system *system = &way->start;
  mdg_coupling *room;
  MDG_NEW(arena, room, 1, error);
  *system = mdg_uncoupled(system, room);
  if (mdg_has_constraints(system)) {
    MDG_UNSHARE(arena, system->topology, 1, error);
    system->topology->constraint_count = system->topology->settle_count = 0;
  }
  system->unconstrained = false;
  for (int64_t i = 0; i < system->atom_count; i++) {
    system->mass[i] *= heavier;
    if (system->inertia) system->inertia[i] = mdg_scale(heavier, system->inertia[i]);
    if (mdg_is_site(system, i)) {
      system->state->velocity[i] = mdg_vec(0, 0, 0);
      continue;
    }
    system->mobile[i] = true;
    system->state->velocity[i] =
        mdg_scale(1 / time, mdg_sub(way->warm->state->position[i], system->state->position[i]));
  }
  return MDG_OK;
}

/* Whether steps go where they should is for `energy` to say. */
static bool has_arrived(const mdg_system *now, const mdg_system *warm) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&warm->box.edges);
  for (int64_t i = 0; i < warm->atom_count; i++) {
    const mdg_vec3 miss = mdg_sub(now->state->position[i], warm->state->position[i]);
    if (!(mdg_norm(mdg_shortest_move(&warm->box, &reciprocal, miss)) < 1e-3 * warm->cutoff)) return false;
  }
  return true;
}

/* Leaves `now` where the steps end, and `outputs` as the same handle gives them there. */
static mdg_status fly(const journey *way, const mdg_target *target, mdg_system *now, const mdg_outputs *outputs,
                      mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(target, &way->start, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, way->calls));
  MDG_TRY(MDG_CALL(&instance, get_state, error, NULL, now->state));
  if (!has_arrived(now, way->warm)) return MDG_ERROR_NOT_PROVIDED;
  if (instance.backend->update_list) MDG_TRY(MDG_STAGE(&instance, update_list, error));
  return mdg_evaluate(&instance, outputs, error);
}

mdg_status mdg_approach_by_steps(const mdg_trial *trial, const mdg_outputs *outputs, mdg_worst *worst,
                                 mdg_error *error) {
  if (mdg_adapter_of(trial->target)->rest || trial->input->no_dynamics) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  journey way = {.warm = trial->warm, .occasion = "it is right on a new handle, but as with a stale list, once "};
  mdg_system now;
  MDG_TRY(mdg_random_new(&scratch, trial->seed, &way.random, error));
  MDG_TRY(mdg_system_copy(&scratch, way.warm, &way.start, error));
  MDG_TRY(mdg_system_copy(&scratch, way.warm, &now, error));
  MDG_TRY(creep_in(&way, error));
  mdg_text_append(way.occasion, sizeof way.occasion, " in a `run` of %d steps", way.calls);
  MDG_TRY(set_flying(&scratch, &way, error));
  const mdg_status status = fly(&way, trial->target, &now, outputs, error);
  if (status == MDG_ERROR_NOT_PROVIDED || status == MDG_ERROR_UNSTABLE) return MDG_OK;
  MDG_TRY(status);
  mdg_direct direct;
  MDG_TRY(mdg_direct_sum(&scratch, &now, mdg_target_resolution(trial->target, &now), &direct, error));
  return mdg_compare_outputs(&(mdg_comparison){&now, outputs, &direct.exact, &direct.limits, 1, way.occasion}, worst,
                             error);
}
