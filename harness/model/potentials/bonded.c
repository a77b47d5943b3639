#include "harness/model/potentials/bonded.h"

#include "harness/model/model.h"

static uint32_t terms(const mdg_system *system) {
  uint32_t found = 0;
  for (int64_t n = 0; system->topology && n < system->topology->bonded_count; n++)
    found |= 1u << mdg_bonded_term(system->topology->bonded[n].kind);
  return found & 1u << MDG_TERM_LJ_14 ? found | 1u << MDG_TERM_COULOMB_14 : found;
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->topology, 1, error);
  MDG_UNSHARE(arena, system->topology->bonded, system->topology->bonded_count, error);
  return MDG_OK;
}

static mdg_status drop_all(mdg_edit *edit) {
  edit->system->topology->bonded_count = 0;
  return MDG_OK;
}

const mdg_potential mdg_bonded_terms_kind = {
    .terms = terms, .unshare = unshare, .modify = {[MDG_IDEAL_GAS] = drop_all}};
