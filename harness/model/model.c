#include "harness/model/model.h"

#include "harness/model/connections.h"
#include "harness/model/potentials/opaque.h"
#include "harness/model/rotation.h"

mdg_status mdg_state_new(mdg_arena *arena, const mdg_system *system, bool with_motion, mdg_state *state,
                         mdg_error *error) {
  *state = (mdg_state){0};
  MDG_NEW(arena, state->position, system->atom_count, error);
  if (with_motion) MDG_NEW(arena, state->velocity, system->atom_count, error);
  if (!mdg_has_trait(system, MDG_ORIENTATIONS) && !mdg_opaque_source_of(system)->has_orientations) return MDG_OK;
  MDG_NEW(arena, state->orientation, system->atom_count, error);
  if (with_motion) MDG_NEW(arena, state->angular_momentum, system->atom_count, error);
  return MDG_OK;
}

mdg_status mdg_system_allocate(mdg_arena *arena, int64_t atom_count, mdg_system *system, mdg_error *error) {
  mdg_state *state;
  MDG_NEW(arena, state, 1, error);
  system->atom_count = atom_count;
  MDG_TRY(mdg_state_new(arena, system, true, state, error));
  MDG_NEW(arena, system->id, atom_count, error);
  MDG_NEW(arena, system->type, atom_count, error);
  MDG_NEW(arena, system->mass, atom_count, error);
  MDG_NEW(arena, system->mobile, atom_count, error);
  system->inertia = NULL;
  system->charge = NULL;
  system->group = system->momentum_group = NULL;
  if (state->orientation) MDG_NEW(arena, system->inertia, atom_count, error);
  if (mdg_has_trait(system, MDG_CHARGES) || (system->opaque && system->opaque->has_charges))
    MDG_NEW(arena, system->charge, atom_count, error);
  if (system->opaque) MDG_NEW(arena, system->original, atom_count, error);
  if (system->coupling) MDG_NEW(arena, system->group, atom_count, error);
  if (system->coupling && system->coupling->momentum_group_count)
    MDG_NEW(arena, system->momentum_group, atom_count, error);
  system->size = sizeof *system;
  system->state = state;
  return MDG_OK;
}

static void copy_atom(const mdg_system *source, int64_t from, const mdg_system *target, int64_t to) {
  target->id[to] = source->id[from];
  target->type[to] = source->type[from];
  target->mass[to] = source->mass[from];
  target->mobile[to] = source->mobile[from];
  target->state->position[to] = source->state->position[from];
  target->state->velocity[to] = source->state->velocity[from];
  if (target->state->orientation) {
    target->state->orientation[to] = source->state->orientation[from];
    target->state->angular_momentum[to] = source->state->angular_momentum[from];
    target->inertia[to] = source->inertia[from];
  }
  if (target->opaque) target->original[to] = source->original[from];
  if (target->charge) target->charge[to] = source->charge[from];
  if (target->group) target->group[to] = source->group[from];
  if (target->momentum_group) target->momentum_group[to] = source->momentum_group[from];
}

mdg_status mdg_system_select(mdg_arena *arena, const mdg_system *source, const int64_t *order, int64_t count,
                             mdg_system *result, mdg_error *error) {
  mdg_system made = *source;
  MDG_TRY(mdg_system_allocate(arena, count, &made, error));
  for (int64_t i = 0; i < count; i++) copy_atom(source, order ? order[i] : i, &made, i);
  if (order || count < source->atom_count) MDG_TRY(mdg_connect_selection(arena, source, order, &made, error));
  *result = made;
  return MDG_OK;
}

mdg_status mdg_system_copy(mdg_arena *arena, const mdg_system *source, mdg_system *result, mdg_error *error) {
  return mdg_system_select(arena, source, NULL, source->atom_count, result, error);
}

void *mdg_duplicate(mdg_arena *arena, const void *items, int64_t count, size_t item_size, mdg_error *error) {
  void *copy = mdg_arena_resize(arena, NULL, count, item_size, error);
  return copy && count > 0 ? memcpy(copy, items, (size_t)count * item_size) : copy;
}

mdg_status mdg_system_unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++)
    if ((*kind)->unshare && (*kind)->terms(system)) MDG_TRY((*kind)->unshare(arena, system, error));
  if (system->topology) {
    MDG_UNSHARE(arena, system->topology, 1, error);
    MDG_UNSHARE(arena, system->topology->constraint, system->topology->constraint_count, error);
    MDG_UNSHARE(arena, system->topology->site, system->topology->site_count, error);
    MDG_UNSHARE(arena, system->topology->site_parent, system->topology->site_parent_count, error);
  }
  if (system->coupling) {
    MDG_UNSHARE(arena, system->coupling, 1, error);
    MDG_UNSHARE(arena, system->coupling->group, system->coupling->group_count, error);
  }
  return MDG_OK;
}

static void copy_array(void *to, const void *from, size_t bytes) {
  if (to && from) memcpy(to, from, bytes);
}

void mdg_state_copy(const mdg_state *to, const mdg_state *from, int64_t atom_count) {
  const size_t count = (size_t)atom_count;
  copy_array(to->position, from->position, count * sizeof(mdg_vec3));
  copy_array(to->velocity, from->velocity, count * sizeof(mdg_vec3));
  copy_array(to->orientation, from->orientation, count * sizeof(mdg_quaternion));
  copy_array(to->angular_momentum, from->angular_momentum, count * sizeof(mdg_vec3));
}

void mdg_state_spoil(const mdg_state *state, int64_t atom_count) {
  const mdg_vec3 none = mdg_vec(NAN, NAN, NAN);
  for (int64_t i = 0; i < atom_count; i++) {
    if (state->position) state->position[i] = none;
    if (state->velocity) state->velocity[i] = none;
    if (state->orientation) state->orientation[i] = (mdg_quaternion){NAN, NAN, NAN, NAN};
    if (state->angular_momentum) state->angular_momentum[i] = none;
  }
}

double mdg_state_bytes(const mdg_state *state, int64_t atom_count) {
  const size_t vectors = (state->position != NULL) + (state->velocity != NULL) + (state->angular_momentum != NULL);
  return (double)atom_count * (double)(vectors * sizeof(mdg_vec3) + (state->orientation ? sizeof(mdg_quaternion) : 0));
}

mdg_system mdg_uncoupled(const mdg_system *system, mdg_coupling *coupling) {
  mdg_system result = *system;
  if (!system->coupling) return result;
  *coupling = *system->coupling;
  coupling->thermostat = MDG_NO_THERMOSTAT;
  coupling->barostat = MDG_NO_BAROSTAT;
  coupling->momentum_interval = 0;
  coupling->integrator = MDG_LEAP_FROG;
  result.coupling = coupling;
  return result;
}

mdg_status mdg_system_replicate(mdg_arena *arena, const mdg_system *source, const int64_t copies[3], mdg_system *result,
                                mdg_error *error) {
  const int64_t count = source->atom_count;
  const double total = (double)count * (double)copies[0] * (double)copies[1] * (double)copies[2];
  if (total > MDG_MAX_ATOMS)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the copies would hold %.0f atoms; the limit is %d", total, MDG_MAX_ATOMS);
  int64_t largest_id = 0, last_id;
  for (int64_t i = 0; i < count; i++) largest_id = source->id[i] > largest_id ? source->id[i] : largest_id;
  if (count > 0 && __builtin_mul_overflow(largest_id, (int64_t)total / count, &last_id))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the ids of the copies would not fit in 64 bits");

  mdg_system made = *source;
  MDG_TRY(mdg_system_allocate(arena, (int64_t)total, &made, error));
  for (int64_t to = 0; to < made.atom_count; to++) {
    const int64_t copy = to / count, row = copy / copies[0], layer = row / copies[1];
    const mdg_vec3 cell = mdg_vec((double)(copy % copies[0]), (double)(row % copies[1]), (double)layer);
    copy_atom(source, to % count, &made, to);
    made.id[to] += copy * largest_id;
    made.state->position[to] = mdg_add(made.state->position[to], mdg_combine_rows(&source->box.edges, cell));
  }
  for (int a = 0; a < 3; a++) made.box.edges.row[a] = mdg_scale((double)copies[a], made.box.edges.row[a]);
  MDG_TRY(mdg_connect_copies(arena, source, copies, &made, error));
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++) {
    if (!(*kind)->replicate || !(*kind)->terms(&made)) continue;
    MDG_TRY((*kind)->unshare(arena, &made, error));
    (*kind)->replicate(&made, copies);
  }
  *result = made;
  return MDG_OK;
}

mdg_status mdg_translate_anchors(mdg_arena *arena, mdg_system *system, mdg_vec3 edges, mdg_error *error) {
  for (const mdg_potential *const *kind = mdg_potentials; *kind; kind++) {
    if (!(*kind)->translate || !(*kind)->terms(system)) continue;
    MDG_TRY((*kind)->unshare(arena, system, error));
    (*kind)->translate(system, edges);
  }
  return MDG_OK;
}

int64_t mdg_nearest_edge(int64_t unit, int64_t atoms) {
  int64_t n = 1;
  while (unit * n * n * n < atoms) n++;
  const int64_t above = unit * n * n * n, below = unit * (n - 1) * (n - 1) * (n - 1);
  return n > 1 && (atoms - below <= above - atoms || above > MDG_MAX_ATOMS) ? n - 1 : n;
}

double mdg_potential_energy(const double energy[MDG_TERM_CAPACITY]) {
  double sum = 0;
  for (int term = 0; term < MDG_TERM_CAPACITY; term++) sum += energy[term];
  return sum;
}

/* Half the sum of L^2 / I about the body's axes. */
double mdg_spin_energy(mdg_quaternion q, mdg_vec3 inertia, mdg_vec3 momentum) {
  const mdg_vec3 body = mdg_turn_back_by(q, momentum);
  double sum = 0;
  for (int a = 0; a < 3; a++) sum += inertia.at[a] > 0 ? body.at[a] * body.at[a] / inertia.at[a] : 0;
  return sum / 2;
}

double mdg_kinetic_energy(const mdg_system *system) {
  const mdg_state *state = system->state;
  long double sum = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    sum += system->mass[i] * mdg_dot(state->velocity[i], state->velocity[i]);
    if (system->inertia)
      sum += 2 * mdg_spin_energy(state->orientation[i], system->inertia[i], state->angular_momentum[i]);
  }
  return system->units.mass_velocity2_to_energy * (double)sum / 2;
}

/* Without a topology these are LAMMPS's: the centre of mass does not count, and a body that turns does. */
double mdg_freedoms(const mdg_system *system) {
  double freedoms = 0;
  if (system->coupling && system->topology) {
    for (int32_t g = 0; g < system->coupling->group_count; g++) freedoms += system->coupling->group[g].freedoms;
    return freedoms;
  }
  const int ways_to_move = system->planar ? 2 : 3, ways_to_turn = system->planar ? 1 : 3;
  for (int64_t i = 0; system->inertia && i < system->atom_count; i++)
    freedoms += system->inertia[i].z > 0 ? ways_to_turn : 0;
  return freedoms + ways_to_move * (double)(system->atom_count - 1);
}

double mdg_temperature(const mdg_system *system, double kinetic) {
  const double freedoms = mdg_freedoms(system);
  return freedoms > 0 ? 2 * kinetic / (freedoms * system->units.boltzmann) : 0;
}

double mdg_pressure(const mdg_system *system, double kinetic, const mdg_mat3 *virial) {
  const mdg_mat3 *edges = &system->box.edges;
  const double trace = virial->at[0][0] + virial->at[1][1] + (system->planar ? 0 : virial->at[2][2]);
  const double extent = system->planar ? 2 * edges->at[0][0] * edges->at[1][1] : 3 * mdg_determinant(edges);
  return system->units.energy_density_to_pressure * (2 * kinetic + trace) / extent;
}
