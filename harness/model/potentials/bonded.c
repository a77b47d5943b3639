#include "harness/model/potentials/bonded.h"

#include "harness/model/model.h"
#include "ref/potentials/bonded.h"

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->topology, 1, error);
  MDG_UNSHARE(arena, system->topology->bonded, system->topology->bonded_count, error);
  return MDG_OK;
}

static mdg_status drop_all(mdg_edit *edit) {
  edit->system->topology->bonded_count = 0;
  return MDG_OK;
}

static bool is_external(const mdg_system *system) {
  for (int64_t n = 0; n < system->topology->bonded_count; n++)
    if (system->topology->bonded[n].kind == MDG_Z_ANGLE_RESTRAINT) return true;
  return false;
}

const mdg_potential mdg_bonded_terms_kind = {.terms = mdg_ref_bonded_terms,
                                             .is_external = is_external,
                                             .unshare = unshare,
                                             .modify = {[MDG_IDEAL_GAS] = drop_all}};
