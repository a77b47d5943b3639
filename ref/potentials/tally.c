#include "ref/potentials/tally.h"

#include <string.h>

static int64_t block_count(const mdg_ref_frame *frame) {
  return (frame->system->atom_count + MDG_REF_TALLY_BLOCK - 1) / MDG_REF_TALLY_BLOCK;
}

mdg_status mdg_ref_tally_begin(mdg_arena *arena, const mdg_ref_frame *frame, const mdg_outputs *outputs,
                               mdg_ref_tally *tallies, mdg_error *error) {
  const int64_t count = frame->system->atom_count;
  for (int t = 0; t < frame->shares; t++) {
    mdg_ref_tally *tally = &tallies[t];
    memset(tally->energy, 0, sizeof tally->energy);
    memset(tally->virial, 0, sizeof tally->virial);
    tally->share = t;
    tally->arena = arena;
    tally->want_totals = outputs->energy || outputs->virial || outputs->atom_energy || outputs->atom_virial;
    if (!tally->force) MDG_NEW(arena, tally->force, count, error);
    if (!tally->torque && frame->orientation) MDG_NEW(arena, tally->torque, count, error);
    /* The spare bytes keep two threads' marks out of one cache line. */
    if (!tally->touched) MDG_NEW(arena, tally->touched, block_count(frame) + 128, error);
    if (!tally->energy_store && outputs->atom_energy) MDG_NEW(arena, tally->energy_store, count, error);
    if (!tally->virial_store && outputs->atom_virial) MDG_NEW(arena, tally->virial_store, count, error);
    tally->atom_energy = outputs->atom_energy ? tally->energy_store : NULL;
    tally->atom_virial = outputs->atom_virial ? tally->virial_store : NULL;
  }
  return MDG_OK;
}

void mdg_ref_tally_term(mdg_ref_tally *tally, mdg_term term, const int64_t *atoms, int atom_count, double energy,
                        const mdg_mat3 *virial) {
  tally->energy[term] += energy;
  mdg_ref_tally_virial(tally, virial);
  for (int n = 0; n < atom_count; n++) {
    if (tally->atom_energy) tally->atom_energy[atoms[n]] += energy / atom_count;
    if (tally->atom_virial) mdg_add_matrix(&tally->atom_virial[atoms[n]], 1.0 / atom_count, virial);
  }
}

static void sum_block(const mdg_ref_frame *frame, const mdg_ref_tally *tallies, int64_t block,
                      const mdg_outputs *outputs) {
  const int64_t begin = block * MDG_REF_TALLY_BLOCK, left = frame->system->atom_count - begin;
  const int64_t count = left < MDG_REF_TALLY_BLOCK ? left : MDG_REF_TALLY_BLOCK;
  memset(outputs->force + begin, 0, (size_t)count * sizeof(mdg_vec3));
  if (outputs->torque) memset(outputs->torque + begin, 0, (size_t)count * sizeof(mdg_vec3));
  if (outputs->atom_energy) memset(outputs->atom_energy + begin, 0, (size_t)count * sizeof(double));
  if (outputs->atom_virial) memset(outputs->atom_virial + begin, 0, (size_t)count * sizeof(mdg_mat3));
  for (const mdg_ref_tally *tally = tallies; tally < tallies + frame->shares; tally++) {
    if (!tally->touched[block]) continue;
    for (int64_t i = begin; i < begin + count; i++) {
      outputs->force[i] = mdg_add(outputs->force[i], tally->force[i]);
      if (outputs->torque) outputs->torque[i] = mdg_add(outputs->torque[i], tally->torque[i]);
      if (outputs->atom_energy) outputs->atom_energy[i] += tally->atom_energy[i];
      if (outputs->atom_virial) mdg_add_matrix(&outputs->atom_virial[i], 1, &tally->atom_virial[i]);
    }
    memset(tally->force + begin, 0, (size_t)count * sizeof(mdg_vec3));
    if (tally->torque) memset(tally->torque + begin, 0, (size_t)count * sizeof(mdg_vec3));
    if (tally->atom_energy) memset(tally->atom_energy + begin, 0, (size_t)count * sizeof(double));
    if (tally->atom_virial) memset(tally->atom_virial + begin, 0, (size_t)count * sizeof(mdg_mat3));
    tally->touched[block] = false;
  }
}

void mdg_ref_tally_end(const mdg_ref_frame *frame, const mdg_ref_tally *tallies, const mdg_outputs *outputs) {
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t block = 0; block < block_count(frame); block++) sum_block(frame, tallies, block, outputs);

  if (outputs->energy) memset(outputs->energy, 0, MDG_TERM_CAPACITY * sizeof(double));
  if (outputs->virial) *outputs->virial = (mdg_mat3){0};
  for (const mdg_ref_tally *tally = tallies; tally < tallies + frame->shares; tally++) {
    for (int term = 0; term < MDG_TERM_COUNT && outputs->energy; term++)
      outputs->energy[term] += (double)tally->energy[term];
    for (int a = 0; a < 3 && outputs->virial; a++)
      for (int b = 0; b < 3; b++) outputs->virial->at[a][b] += (double)tally->virial[a][b];
  }
}
