#include "harness/model/outputs.h"

#include <string.h>

#include "harness/model/model.h"

mdg_status mdg_outputs_new(mdg_arena *arena, int64_t atom_count, unsigned wanted, mdg_outputs *outputs,
                           mdg_error *error) {
  *outputs = (mdg_outputs){0};
  if (wanted & MDG_WANT_FORCE) MDG_NEW(arena, outputs->force, atom_count, error);
  if (wanted & MDG_WANT_ENERGY) MDG_NEW(arena, outputs->energy, MDG_TERM_CAPACITY, error);
  if (wanted & MDG_WANT_VIRIAL) MDG_NEW(arena, outputs->virial, 1, error);
  if (wanted & MDG_WANT_ATOM_ENERGY) MDG_NEW(arena, outputs->atom_energy, atom_count, error);
  if (wanted & MDG_WANT_ATOM_VIRIAL) MDG_NEW(arena, outputs->atom_virial, atom_count, error);
  if (wanted & MDG_WANT_TORQUE) MDG_NEW(arena, outputs->torque, atom_count, error);
  return MDG_OK;
}

void mdg_forces_copy(const mdg_outputs *to, const mdg_outputs *from, int64_t atom_count) {
  memcpy(to->force, from->force, (size_t)atom_count * sizeof(mdg_vec3));
  if (to->torque) memcpy(to->torque, from->torque, (size_t)atom_count * sizeof(mdg_vec3));
}

void mdg_outputs_add(const mdg_system *system, const mdg_outputs *sum, const mdg_outputs *part) {
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (sum->force) sum->force[i] = mdg_add(sum->force[i], part->force[i]);
    if (sum->torque && system->state->orientation) sum->torque[i] = mdg_add(sum->torque[i], part->torque[i]);
    if (sum->atom_energy) sum->atom_energy[i] += part->atom_energy[i];
    if (sum->atom_virial) mdg_add_matrix(&sum->atom_virial[i], 1, &part->atom_virial[i]);
  }
  for (int term = 0; term < MDG_TERM_CAPACITY && sum->energy; term++) sum->energy[term] += part->energy[term];
  if (sum->virial) mdg_add_matrix(sum->virial, 1, part->virial);
}

void mdg_outputs_spoil(const mdg_system *system, const mdg_outputs *outputs) {
  const mdg_vec3 no_vector = mdg_vec(NAN, NAN, NAN);
  const mdg_mat3 no_matrix = {.row = {no_vector, no_vector, no_vector}};
  const bool turns = system->state->orientation;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (outputs->force) outputs->force[i] = no_vector;
    if (outputs->torque && turns) outputs->torque[i] = no_vector;
    if (outputs->atom_energy) outputs->atom_energy[i] = NAN;
    if (outputs->atom_virial) outputs->atom_virial[i] = no_matrix;
  }
  for (int t = 0; t < MDG_TERM_CAPACITY && outputs->energy; t++) outputs->energy[t] = NAN;
  if (outputs->virial) *outputs->virial = no_matrix;
}

mdg_outputs mdg_outputs_select(const mdg_outputs *outputs, unsigned wanted) {
  return (mdg_outputs){.force = wanted & MDG_WANT_FORCE ? outputs->force : NULL,
                       .energy = wanted & MDG_WANT_ENERGY ? outputs->energy : NULL,
                       .virial = wanted & MDG_WANT_VIRIAL ? outputs->virial : NULL,
                       .atom_energy = wanted & MDG_WANT_ATOM_ENERGY ? outputs->atom_energy : NULL,
                       .atom_virial = wanted & MDG_WANT_ATOM_VIRIAL ? outputs->atom_virial : NULL,
                       .torque = wanted & MDG_WANT_TORQUE ? outputs->torque : NULL};
}

unsigned mdg_outputs_held(const mdg_outputs *outputs) {
  return (outputs->force ? MDG_WANT_FORCE : 0) | (outputs->energy ? MDG_WANT_ENERGY : 0) |
         (outputs->virial ? MDG_WANT_VIRIAL : 0) | (outputs->atom_energy ? MDG_WANT_ATOM_ENERGY : 0) |
         (outputs->atom_virial ? MDG_WANT_ATOM_VIRIAL : 0) | (outputs->torque ? MDG_WANT_TORQUE : 0);
}

double mdg_matrix_distance(const mdg_mat3 *a, const mdg_mat3 *b) {
  double squares = 0;
  for (int n = 0; n < 3; n++) {
    const mdg_vec3 d = mdg_sub(a->row[n], b->row[n]);
    squares += mdg_dot(d, d);
  }
  return sqrt(squares);
}
