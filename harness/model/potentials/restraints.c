#include "harness/model/potentials/restraints.h"

#include "harness/model/connections.h"
#include "harness/model/model.h"
#include "ref/potentials/restraints.h"

static bool is_external(const mdg_system *system) {
  (void)system;
  return true;
}

static mdg_status unshare(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  MDG_UNSHARE(arena, system->topology, 1, error);
  MDG_UNSHARE(arena, system->topology->restraint, system->topology->restraint_count, error);
  return MDG_OK;
}

/* Each copy of an atom is tied to the copy of its point that is nearest. */
static void replicate(mdg_system *system, const int64_t copies[3]) {
  mdg_box one = system->box;
  for (int a = 0; a < 3; a++) one.edges.row[a] = mdg_scale(1 / (double)copies[a], one.edges.row[a]);
  for (int64_t n = 0; n < system->topology->restraint_count; n++) {
    mdg_position_restraint *restraint = &system->topology->restraint[n];
    const mdg_vec3 position = system->state->position[restraint->atom[0]];
    const mdg_vec3 cell = mdg_nearest_cell(&one, mdg_sub(mdg_restraint_point(&one, restraint), position));
    for (int a = 0; a < 3; a++)
      restraint->fraction.at[a] = (restraint->fraction.at[a] + cell.at[a]) / (double)copies[a];
  }
}

static void translate(mdg_system *system, mdg_vec3 edges) {
  mdg_position_restraint *restraint = system->topology->restraint;
  for (int64_t n = 0; n < system->topology->restraint_count; n++)
    restraint[n].fraction = mdg_add(restraint[n].fraction, edges);
}

static mdg_status drop_all(mdg_edit *edit) {
  edit->system->topology->restraint_count = 0;
  return MDG_OK;
}

const mdg_potential mdg_restraints_kind = {.terms = mdg_ref_restraints_terms,
                                           .traits = MDG_PIECEWISE,
                                           .is_external = is_external,
                                           .unshare = unshare,
                                           .replicate = replicate,
                                           .translate = translate,
                                           .modify = {[MDG_IDEAL_GAS] = drop_all}};
