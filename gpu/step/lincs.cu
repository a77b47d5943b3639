#include "gpu/step/lincs.cuh"
#include "gpu/step/lincs_teams.cuh"

struct mdg_gpu_lincs {
  mdg_gpu_stars stars;
  mdg_gpu_coupled in_blocks, in_grid;
  double atoms, couplings; /* for the count of work */
};

static mdg_gpu_team team_for(const mdg_groups *groups, int64_t group, mdg_gpu_team least) {
  if (least == TEAM_THREAD && mdg_gpu_star_centre(groups, group) >= 0) return TEAM_THREAD;
  return least != TEAM_GRID && mdg_group_size(groups, group) <= TEAM_BLOCK_SIZE ? TEAM_BLOCK : TEAM_GRID;
}

mdg_status mdg_gpu_lincs_prepare(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  const mdg_topology *topology = gpu->system->topology;
  if (topology->constraint_count == 0) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_gpu_lincs_plan plan;
  const mdg_groups *groups = &plan.groups;
  MDG_TRY(mdg_groups_find(&scratch, gpu->count, topology->constraint, topology->constraint_count, &plan.groups, error));
  MDG_NEW(&scratch, plan.team, groups->count, error);
  const mdg_gpu_team least = mdg_gpu_is_set(options, "lincs", "grid")    ? TEAM_GRID
                             : mdg_gpu_is_set(options, "lincs", "block") ? TEAM_BLOCK
                                                                         : TEAM_THREAD;
  for (int64_t group = 0; group < groups->count; group++) plan.team[group] = team_for(groups, group, least);

  MDG_NEW(&gpu->arena, gpu->molecular->lincs, 1, error);
  mdg_gpu_lincs *self = gpu->molecular->lincs;
  self->atoms = (double)groups->atom_first[groups->count];
  for (int atom = 0; atom < gpu->count; atom++) {
    const double bonds = (double)(groups->incident_first[atom + 1] - groups->incident_first[atom]);
    self->couplings += bonds * (bonds - 1);
  }
  MDG_TRY(mdg_gpu_stars_prepare(gpu, &plan, &self->stars, error));
  MDG_TRY(mdg_gpu_coupled_prepare(gpu, &plan, TEAM_BLOCK, &self->in_blocks, error));
  return mdg_gpu_coupled_prepare(gpu, &plan, TEAM_GRID, &self->in_grid, error);
}

void mdg_gpu_launch_lincs(const mdg_gpu *gpu, const mdg_gpu_move *move) {
  const mdg_gpu_lincs *self = gpu->molecular->lincs;
  if (!self) return;
  if (self->stars.count) mdg_gpu_launch_stars(gpu, &self->stars, move);
  if (self->in_blocks.row_count) mdg_gpu_launch_coupled(gpu, &self->in_blocks, move);
  if (self->in_grid.row_count) mdg_gpu_launch_coupled(gpu, &self->in_grid, move);
}

void mdg_gpu_describe_lincs(const mdg_gpu *gpu, mdg_kernel *kernel) {
  const mdg_topology *topology = gpu->system->topology;
  const mdg_gpu_lincs *self = gpu->molecular->lincs;
  const double count = (double)topology->constraint_count;
  const double atoms = self ? self->atoms : 0, couplings = self ? self->couplings : 0;
  const double projection = 25 * count + topology->lincs_order * (2 * couplings + count);
  *kernel = {"project", "lincs", false, mdg_gpu_move_bytes(gpu, atoms) + count * sizeof(int[3]),
             30 * count + 6 * couplings + 18 * atoms + (topology->lincs_iterations + 1) * projection};
}
