#include "harness/model/potentials/mesh.h"

#include "harness/model/model.h"
#include "ref/potentials/pme.h"

/* A mesh of up to CHEAP_MESH points is left as it is, and no edge is made coarser than LEAST_MESH_EDGE. */
enum { CHEAP_MESH = 24 * 24 * 24, LEAST_MESH_EDGE = 16 };

const mdg_potential mdg_mesh_kind = {.terms = mdg_ref_pme_terms, .traits = MDG_CHARGES | MDG_PIECEWISE};

double mdg_mesh_work(const mdg_system *system) {
  if (!system->nonbonded) return 0;
  const double meshes = __builtin_popcount(mdg_ref_pme_terms(system) & ~system->omitted_terms);
  const int32_t *points = system->nonbonded->mesh;
  return meshes * points[0] * points[1] * points[2];
}

mdg_status mdg_coarsen_mesh(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const double pair_work = mdg_pair_work(system);
  if (mdg_mesh_work(system) <= fmax(CHEAP_MESH, pair_work)) return MDG_OK;
  MDG_UNSHARE(arena, system->nonbonded, 1, error);
  int32_t *mesh = system->nonbonded->mesh;
  while (mdg_mesh_work(system) > pair_work) {
    int32_t *longest = &mesh[mesh[1] > mesh[0]];
    if (mesh[2] > *longest) longest = &mesh[2];
    if (*longest <= LEAST_MESH_EDGE) break;
    *longest = 1 << ilogb(*longest - 1); /* the next power of two down */
  }
  return MDG_OK;
}

mdg_vec3 mdg_mesh_whole_cells(const mdg_system *system, mdg_vec3 fraction) {
  const int32_t *points = system->nonbonded->mesh;
  for (int a = 0; a < 3; a++) fraction.at[a] = rint(fraction.at[a] * points[a]) / points[a];
  return fraction;
}

mdg_status mdg_mesh_swap_axes(mdg_arena *arena, mdg_system *system, mdg_error *error) {
  const int32_t *old = system->nonbonded->mesh;
  MDG_UNSHARE(arena, system->nonbonded, 1, error);
  for (int a = 0; a < 2; a++) system->nonbonded->mesh[a] = old[1 - a];
  return MDG_OK;
}

/* Splines of odd order cannot hold the shortest wave of an even mesh. It takes its weight from the waves beside it,
 * which are others in a longer box. */
bool mdg_mesh_repeats(const mdg_system *system, int64_t axis) {
  return system->nonbonded->mesh_order % 2 == 0 || system->nonbonded->mesh[axis] % 2;
}
