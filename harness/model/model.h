/* Making and copying systems. Everything is allocated in the caller's arena. */
#ifndef MDG_HARNESS_MODEL_MODEL_H
#define MDG_HARNESS_MODEL_MODEL_H

#include <string.h>

#include "harness/model/potential.h"

/* Waking threads costs more than a loop over fewer atoms than this. */
enum { MDG_PARALLEL_ATOMS = 512 };

/* Gives `system` new zeroed per-atom arrays and a new state for `atom_count` atoms. Its potentials and its coupling,
 * which decide what arrays it has, must be set. */
mdg_status mdg_system_allocate(mdg_arena *arena, int64_t atom_count, mdg_system *system, mdg_error *error);

/* Makes `result` of the `count` atoms order[0], order[1], ... of `source`; a NULL order takes the first `count`.
 * The atoms keep their ids. Per-atom arrays and the state are copied; the potential's parameters are shared.
 * No atom may be taken twice. A term that loses an atom is dropped, a site that loses a parent becomes an ordinary
 * atom, and the groups' freedoms are counted again. */
mdg_status mdg_system_select(mdg_arena *arena, const mdg_system *source, const int64_t *order, int64_t count,
                             mdg_system *result, mdg_error *error);

/* mdg_system_select of every atom. The topology and the coupling are shared too. */
mdg_status mdg_system_copy(mdg_arena *arena, const mdg_system *source, mdg_system *result, mdg_error *error);

static inline bool mdg_has_constraints(const mdg_system *system) {
  return system->topology && system->topology->constraint_count + system->topology->settle_count > 0;
}

/* NULL if memory ran out. */
void *mdg_duplicate(mdg_arena *arena, const void *items, int64_t count, size_t item_size, mdg_error *error);

/* Points `pointer` at a copy of its `count` items, or returns from the caller as MDG_NEW does. */
#define MDG_UNSHARE(arena, pointer, count, error)                                            \
  do {                                                                                       \
    (pointer) = mdg_duplicate(arena, pointer, count, sizeof(__typeof__(*(pointer))), error); \
    if (!(pointer)) return MDG_ERROR_MEMORY;                                                 \
  } while (0)

/* Gives `system` its own copy of every potential's parameters, of the constraints, the sites and the coupling. */
mdg_status mdg_system_unshare(mdg_arena *arena, mdg_system *system, mdg_error *error);

static inline bool mdg_is_velocity_verlet(const mdg_system *system) {
  return system->coupling && system->coupling->integrator == MDG_VELOCITY_VERLET;
}

/* `system` under plain leap-frog: no thermostat, barostat or removal of momentum. `coupling` is room for the rest. */
mdg_system mdg_uncoupled(const mdg_system *system, mdg_coupling *coupling);

/* Zeroed arrays for the system's atoms: positions and any orientations, and `with_motion` their rates of change. */
mdg_status mdg_state_new(mdg_arena *arena, const mdg_system *system, bool with_motion, mdg_state *state,
                         mdg_error *error);

/* Copies the arrays that both states have. */
void mdg_state_copy(const mdg_state *to, const mdg_state *from, int64_t atom_count);
/* Fills the arrays with NaN, so that what a back end leaves unwritten shows. */
void mdg_state_spoil(const mdg_state *state, int64_t atom_count);
double mdg_state_bytes(const mdg_state *state, int64_t atom_count);

/* Copies along each box edge, the first edge fastest: atom i of copy c is atom c * atom_count + i. Each
 * atom is joined to the copy of its partner that is nearest. The mesh keeps its spacing. */
mdg_status mdg_system_replicate(mdg_arena *arena, const mdg_system *source, const int64_t copies[3], mdg_system *result,
                                mdg_error *error);

/* Moves what the atoms are tied to by so many box edges, in parameters of the system's own. The atoms stay. */
mdg_status mdg_translate_anchors(mdg_arena *arena, mdg_system *system, mdg_vec3 edges, mdg_error *error);

/* The n, at least 1, for which unit n^3 is nearest to `atoms` and is not too many. */
int64_t mdg_nearest_edge(int64_t unit, int64_t atoms);

double mdg_potential_energy(const double energy[MDG_TERM_CAPACITY]);

double mdg_freedoms(const mdg_system *system);

/* Of one body, over mass_velocity2_to_energy. */
double mdg_spin_energy(mdg_quaternion q, mdg_vec3 inertia, mdg_vec3 momentum);

/* Of `system->state`, with rotation. */
double mdg_kinetic_energy(const mdg_system *system);
double mdg_temperature(const mdg_system *system, double kinetic);
double mdg_pressure(const mdg_system *system, double kinetic, const mdg_mat3 *virial);

#endif
