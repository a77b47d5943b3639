#include "harness/oracle/parts.h"

#include <string.h>

static mdg_status own_sw(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const mdg_sw *shared = system->sw;
  MDG_NEW(arena, system->sw, 1, error);
  *system->sw = *shared;
  return MDG_OK;
}

static mdg_status keep_two_body(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_TRY(own_sw(arena, system, error));
  system->sw->three_body = false;
  return MDG_OK;
}

static mdg_status keep_three_body(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const mdg_sw_pair *shared = system->sw->pair;
  const int64_t count = (int64_t)system->sw->element_count * system->sw->element_count;
  MDG_TRY(own_sw(arena, system, error));
  MDG_NEW(arena, system->sw->pair, count, error);
  memcpy(system->sw->pair, shared, (size_t)count * sizeof *shared);
  for (int64_t n = 0; n < count; n++) system->sw->pair[n].A = 0;
  return MDG_OK;
}

/* Takes out of a molecular system every part but `kept`, and the mesh of what is gone. */
static mdg_status keep_molecular(mdg_arena *arena, mdg_system *system, mdg_part kept, mdg_error *error) {
  const mdg_system shared = *system;
  MDG_NEW(arena, system->nonbonded, 1, error);
  MDG_NEW(arena, system->topology, 1, error);
  *system->nonbonded = *shared.nonbonded;
  *system->topology = *shared.topology;
  if (kept != MDG_PART_LJ) {
    MDG_NEW(arena, system->nonbonded->lj, (int64_t)system->type_count * system->type_count, error);
    system->nonbonded->lj_mesh = MDG_MIX_NONE;
  }
  if (kept != MDG_PART_COULOMB) {
    MDG_NEW(arena, system->charge, system->atom_count, error);
    system->nonbonded->coulomb = MDG_REACTION_FIELD;
  }
  if (kept != MDG_PART_BONDED) system->topology->bonded_count = 0;
  return MDG_OK;
}

static mdg_status keep_lj(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  return keep_molecular(arena, system, MDG_PART_LJ, error);
}

static mdg_status keep_coulomb(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  return keep_molecular(arena, system, MDG_PART_COULOMB, error);
}

static mdg_status keep_bonded(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  return keep_molecular(arena, system, MDG_PART_BONDED, error);
}

static bool always(const mdg_system *system) { return system != NULL; }
static bool turns(const mdg_system *system) { return system->state->orientation; }
static bool has_three_body(const mdg_system *system) { return system->sw && system->sw->three_body; }
static bool is_molecular(const mdg_system *system) { return system->nonbonded; }
static bool has_bonded(const mdg_system *system) { return system->topology && system->topology->bonded_count > 0; }

const mdg_part_kind mdg_parts[MDG_PART_COUNT] = {
    [MDG_PART_FORCES] = {"forces", "forces", true, always},
    [MDG_PART_TORQUES] = {"torques", "torques", true, turns},
    [MDG_PART_TWO_BODY] = {"two_body", "two-body forces", true, has_three_body, keep_two_body},
    [MDG_PART_THREE_BODY] = {"three_body", "three-body forces", true, has_three_body, keep_three_body},
    [MDG_PART_LJ] = {"lj", "Lennard-Jones forces", false, is_molecular, keep_lj},
    [MDG_PART_COULOMB] = {"coulomb", "Coulomb forces", false, is_molecular, keep_coulomb},
    [MDG_PART_BONDED] = {"bonded", "bonded forces", false, has_bonded, keep_bonded}};
