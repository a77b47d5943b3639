#include "harness/gates/deform.h"

#include "harness/model/model.h"
#include "harness/oracle/rotation.h"

static bool is_upper(const mdg_mat3 *m) { return m->at[1][0] == 0 && m->at[2][0] == 0 && m->at[2][1] == 0; }

bool mdg_deform(const mdg_system *rest, const mdg_deformation *path, double t, mdg_box *box, const mdg_state *moved) {
  const bool new_box = path->strain && is_upper(path->strain);
  *box = rest->box;
  for (int a = 0; a < 3 && new_box; a++)
    box->edges.row[a] = mdg_add_scaled(box->edges.row[a], t, mdg_apply(path->strain, box->edges.row[a]));
#pragma omp parallel for if (rest->atom_count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < rest->atom_count; i++) {
    const mdg_vec3 position = rest->state->position[i];
    const mdg_vec3 rate = path->strain ? mdg_apply(path->strain, mdg_sub(position, box->origin)) : path->direction[i];
    moved->position[i] = mdg_add_scaled(position, path->turning ? 0 : t, rate);
    if (!moved->orientation) continue;
    const mdg_quaternion turn = mdg_quaternion_from_angle(mdg_scale(path->turning ? t : 0, rate));
    moved->orientation[i] = mdg_quaternion_times(turn, rest->state->orientation[i]);
  }
  return new_box;
}
