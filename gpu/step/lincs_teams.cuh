/* Each coupled group of constraints is solved by the smallest team that holds it: a thread, a block or the grid.
 *
 * With r the bonds' old directions, w the inverse masses and mu the bonds' reduced masses, a projection that takes an
 * excess e off each bond moves the bond's ends by -+ w lambda r, where
 *
 *   lambda = (I + N + ... + N^order) mu e,   N_ck = -+ mu_c w r_c . r_k  for bonds c and k that share an atom
 *
 * This is the series of Hess et al., J. Comput. Chem. 18, 1463 (1997), with its square roots multiplied out. */
#pragma once

#include "core/groups.h"
#include "gpu/step/move.cuh"

enum mdg_gpu_team { TEAM_THREAD, TEAM_BLOCK, TEAM_GRID };
enum { STAR_RAYS = 3, TEAM_BLOCK_SIZE = 256 };

/* The groups of a system, and who solves each. */
struct mdg_gpu_lincs_plan {
  mdg_groups groups;
  mdg_gpu_team *team;
};

struct mdg_gpu_stars {
  int count;
  mdg_gpu_buffer atoms, lengths;
};

struct mdg_gpu_coupled {
  int row_count, blocks;
  bool has_triangles;
  mdg_gpu_buffer rows, couplings;
  mdg_gpu_buffer workspace; /* empty unless the team is the grid */
};

/* The atom that all of a group's constraints share, if there are at most STAR_RAYS; else -1. */
int mdg_gpu_star_centre(const mdg_groups *groups, int64_t group);

mdg_status mdg_gpu_stars_prepare(mdg_gpu *gpu, const mdg_gpu_lincs_plan *plan, mdg_gpu_stars *stars, mdg_error *error);
void mdg_gpu_launch_stars(const mdg_gpu *gpu, const mdg_gpu_stars *stars, const mdg_gpu_move *move);

mdg_status mdg_gpu_coupled_prepare(mdg_gpu *gpu, const mdg_gpu_lincs_plan *plan, mdg_gpu_team team,
                                   mdg_gpu_coupled *coupled, mdg_error *error);
void mdg_gpu_launch_coupled(const mdg_gpu *gpu, const mdg_gpu_coupled *coupled, const mdg_gpu_move *move);

/* What the first projection takes off a bond. */
template <typename real>
MDG_INLINE real first_excess(const move_arrays<real> &move, vec3<real> direction, vec3<real> bond, real length) {
  return move.projects ? dot(direction, bond) : dot(direction, bond) - length;
}

/* What a later one does: d - sqrt(2 d^2 - l^2), without the difference of two nearly equal roots. */
template <typename real>
MDG_INLINE real rotation_excess(vec3<real> bond, real length) {
  const real surplus = fma(-length, length, dot(bond, bond)), along2 = fma(length, length, -surplus);
  const real excess = surplus * inverse(length + along2 * inverse_root(along2));
  return along2 > 0 ? excess : length;
}

template <typename real>
MDG_INLINE void add_bond_virial(const move_arrays<real> &move, tensor<real> &virial, vec3<real> direction,
                                real old_length, real lambda) {
  add_outer(virial, old_length * direction, -lambda * move.inverse_time_step * move.inverse_time_step * direction);
}
