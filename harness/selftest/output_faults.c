/* Faults in what `forces` gives back, which a kernel for any potential can have. */
#include "harness/oracle/search.h"
#include "harness/selftest/faulty.h"

enum { WARP = 32, CLUSTER = 8 };

/* The first from the middle on that feels a force. */
static mdg_vec3 *some_force(const mdg_faulty *f, const mdg_outputs *outputs) {
  for (int64_t i = f->now.atom_count / 2; outputs->force && i < f->now.atom_count; i++)
    if (mdg_norm(outputs->force[i]) > 0) return &outputs->force[i];
  return NULL;
}

static void one_force_off(mdg_faulty *f, const mdg_outputs *outputs) {
  mdg_scale_vectors(some_force(f, outputs), 1, 1.001);
}

static void nan_force(mdg_faulty *f, const mdg_outputs *outputs) { mdg_scale_vectors(some_force(f, outputs), 1, NAN); }

static void forces_slightly_off(mdg_faulty *f, const mdg_outputs *outputs) {
  mdg_scale_vectors(outputs->force, f->now.atom_count, 1 + 6e-5);
}

static void not_the_gradient(mdg_faulty *f, const mdg_outputs *outputs) {
  mdg_scale_vectors(outputs->force, f->now.atom_count, 1.01);
}

static void origin_dependence(mdg_faulty *f, const mdg_outputs *outputs) {
  mdg_scale_vectors(outputs->force, f->now.atom_count, 1 + 1e-3 * f->now.state->position[0].x / f->now.cutoff);
}

static void drag(mdg_faulty *f, const mdg_outputs *outputs) {
  for (int64_t i = 0; outputs->force && i < f->now.atom_count; i++)
    outputs->force[i] = mdg_add_scaled(outputs->force[i], -1e-6, f->now.state->velocity[i]);
}

static void unwritten_output(mdg_outputs *outputs) {
  if (!outputs->force) outputs->atom_virial = NULL;
}

static void partial_block(mdg_faulty *f, const mdg_outputs *outputs) {
  const int64_t count = f->now.atom_count;
  if (outputs->force && count % WARP) outputs->force[count - 1] = mdg_vec(0, 0, 0);
}

/* Eight bits stand for 32, so that the copies which `invariance` makes of a tiny case pass the limit. */
static void index_overflow(mdg_faulty *f, const mdg_outputs *outputs) {
  for (int64_t i = 0; outputs->force && i < f->now.atom_count; i++) outputs->force[i] = outputs->force[(uint8_t)i];
}

static void masked_pair_overflow(mdg_faulty *f, const mdg_outputs *outputs) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&f->now.box.edges);
  const mdg_vec3 *position = f->now.state->position;
  for (int64_t i = 0; outputs->force && i < f->now.atom_count; i++) {
    const mdg_vec3 apart = mdg_shortest_move(&f->now.box, &reciprocal, mdg_sub(position[i], position[i - i % CLUSTER]));
    if (mdg_norm(apart) > 1.5 * f->now.cutoff) outputs->force[i].x = NAN;
  }
}

static void coincident_atoms(mdg_faulty *f, const mdg_outputs *outputs) {
  const mdg_vec3 *position = f->now.state->position;
  for (int64_t i = 0; outputs->force && i < f->now.atom_count; i++)
    for (int64_t j = 0; j < i; j++)
      if (mdg_norm(mdg_sub(position[i], position[j])) == 0) outputs->force[i].x = outputs->force[j].x = NAN;
}

static void energy_not_cleared(mdg_faulty *f, const mdg_outputs *outputs) {
  for (int64_t i = 0; i < f->now.atom_count; i++)
    if (f->now.charge[i] != 0) return;
  if (outputs->energy) f->memory = outputs->energy[MDG_TERM_LJ] += f->memory;
}

static void second_call_wrong(mdg_faulty *f, const mdg_outputs *outputs) {
  if (outputs->energy && f->calls % 2 == 0) outputs->energy[MDG_TERM_THREE_BODY] *= 2;
}

static void per_atom_race(mdg_faulty *f, const mdg_outputs *outputs) {
  if (f->calls % 13) return;
  const int64_t atom = f->calls % f->now.atom_count;
  if (outputs->atom_energy) outputs->atom_energy[atom] *= 0.9;
  if (outputs->atom_virial) mdg_scale_vectors(outputs->atom_virial[atom].row, 3, 0.9);
}

static void atom_energy_misplaced(mdg_faulty *f, const mdg_outputs *outputs) {
  if (!outputs->atom_energy) return;
  outputs->atom_energy[0] += 1e-3;
  outputs->atom_energy[f->now.atom_count - 1] -= 1e-3;
}

static void virial_needs_energy(mdg_faulty *f, const mdg_outputs *outputs) {
  (void)f;
  if (outputs->virial && !outputs->energy) outputs->virial->at[2][2] *= 0.9;
}

static void shear_sign(mdg_faulty *f, const mdg_outputs *outputs) {
  (void)f;
  if (outputs->virial) outputs->virial->at[0][1] = outputs->virial->at[1][0] *= -1;
}

static void virial_symmetrised(mdg_faulty *f, const mdg_outputs *outputs) {
  (void)f;
  for (int a = 0; a < 3 && outputs->virial; a++) {
    double *upper = &outputs->virial->at[a][(a + 1) % 3], *lower = &outputs->virial->at[(a + 1) % 3][a];
    *upper = *lower = (*upper + *lower) / 2;
  }
}

static void torques_slightly_off(mdg_faulty *f, const mdg_outputs *outputs) {
  mdg_scale_vectors(outputs->torque, f->now.atom_count, 1 + 6e-5);
}

static void torque_about_x(mdg_faulty *f, const mdg_outputs *outputs) {
  for (int64_t i = 0; outputs->torque && i < f->now.atom_count; i++) outputs->torque[i].x *= 1.01;
}

const mdg_fault mdg_output_faults[] = {
    {"one-force-off", "one atom's force is 0.1% too large", "crystal", "forces", .outputs = one_force_off},
    {"forces-slightly-off", "every force is 0.006% too large", "crystal", "forces", .outputs = forces_slightly_off},
    {"nan-force", "one atom's force is NaN", "crystal", "forces", .outputs = nan_force},
    {"unwritten-output", "per-atom virials are not written unless forces are asked for too", "crystal", "forces",
     .request = unwritten_output},
    {"partial-block", "the last atom of a block that is not full gets no force", "crystal", "forces",
     .outputs = partial_block},
    {"index-overflow", "an index wraps round in a larger system", "crystal", "invariance", .outputs = index_overflow},
    {"masked-pair-overflow", "a masked pair far outside the cut-off overflows", "gas", "forces",
     .outputs = masked_pair_overflow},
    {"coincident-atoms", "two atoms that coincide and do not interact give NaN", "molecules", "forces",
     .outputs = coincident_atoms},
    {"energy-not-cleared", "without charges, the energy adds to that of the last call", "gas", "forces",
     .outputs = energy_not_cleared},
    {"second-call-wrong", "every second call counts the three-body energy twice", "crystal", "forces",
     .outputs = second_call_wrong},
    {"per-atom-race", "one call in 13 loses a tenth of one atom's energy and virial", "crystal", "forces",
     .outputs = per_atom_race},
    {"atom-energy-misplaced", "1 meV goes to the wrong atom, and the total is right", "crystal", "forces",
     .outputs = atom_energy_misplaced},
    {"virial-needs-energy", "the virial is wrong unless the energy is asked for too", "crystal", "forces",
     .outputs = virial_needs_energy},
    {"not-the-gradient", "forces are 1% larger than the energy's gradient", "crystal", "gradient",
     .outputs = not_the_gradient},
    {"shear-sign", "the virial's xy part has the wrong sign", "crystal", "gradient", .outputs = shear_sign},
    {"origin-dependence", "forces depend on where the origin is", "crystal", "invariance",
     .outputs = origin_dependence},
    {"net-force", "a faint drag, which no move, turn or copy changes", "crystal", "invariance", .in_double = true,
     .outputs = drag},
    {"torques-slightly-off", "every torque is 0.006% too large", "ellipsoids", "forces",
     .outputs = torques_slightly_off},
    {"torque-about-x", "torques about x are 1% too large", "ellipsoids", "invariance", .outputs = torque_about_x},
    {"virial-symmetrised", "the virial of ellipsoids is made symmetric", "ellipsoids", "gradient",
     .outputs = virial_symmetrised},
    {NULL}};
