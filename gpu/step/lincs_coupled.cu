/* LINCS for any coupled group, with a thread for each constraint and a barrier after each term of the series.
 *
 * Groups that fit are packed whole into blocks, which work in shared memory. Larger ones share a cooperative grid,
 * which runs the same code in global memory. Atoms stand still until the end: a thread finds its bond from the
 * multipliers so far. Then one constraint of each atom moves it, so there are no atomics and a result repeats to the
 * bit. */
#include <cooperative_groups.h>
#include <limits.h>

#include "gpu/step/lincs_teams.cuh"

/* A constraint. Its bond runs from atom[1] to atom[0]. */
template <typename real>
struct alignas(16) row {
  int atom[2];
  int first, end; /* of its couplings */
  real length;    /* 0 in a row that only fills a block */
  real reduced_mass;
  bool moves[2]; /* this constraint writes the atom */
};

template <typename real>
struct alignas(8) coupling {
  real weight;         /* the shared atom's inverse mass; negative if one bond starts where the other ends */
  unsigned other : 30; /* its index in the team's workspace */
  unsigned side : 1;   /* of the shared atom, in this row */
  unsigned in_triangle : 1;
};

/* What a team knows of a constraint. Of each pair, one is read by the neighbours while the other is written. */
template <typename real>
struct alignas(16) bond_state {
  vec4<real> direction; /* and the old length */
  vec4<real> unsolved;
  real term[2], lambda[2];
};

template <typename real>
struct coupled_arrays {
  int count, terms;
  const row<real> *rows;
  const coupling<real> *couplings;
  bond_state<real> *state;
};

/* What the constraints that share either end do to that end, with the sign that it has in the bond. */
template <typename real>
MDG_INLINE void neighbour_pulls(const coupled_arrays<real> &team, const row<real> &r, int parity,
                                vec3<real> (&pull)[2]) {
  pull[0] = pull[1] = {};
  for (int k = r.first; k < r.end; k++) {
    const coupling<real> entry = team.couplings[k];
    const bond_state<real> &other = team.state[entry.other];
    const vec3<real> part = -entry.weight * other.lambda[parity] * xyz(other.direction);
    if (entry.side)
      pull[1] += part;
    else
      pull[0] += part;
  }
}

template <typename real>
MDG_INLINE vec3<real> bond_now(const row<real> &r, const bond_state<real> &own, int parity,
                               const vec3<real> (&pull)[2]) {
  return xyz(own.unsolved) + (pull[0] + pull[1] - own.lambda[parity] * inverse(r.reduced_mass) * xyz(own.direction));
}

template <typename real>
MDG_INLINE void begin_first(const move_arrays<real> &move, const metric<real> &space, const row<real> &r,
                            bond_state<real> &own) {
  const moving_bond<real> bond = bond_between(move, space, load_atom(move, r.atom[1]), load_atom(move, r.atom[0]));
  const vec3<real> direction = inverse_root(dot(bond.before, bond.before)) * bond.before;
  own.direction = with_w(direction, dot(direction, bond.before));
  own.unsolved = with_w(bond.unsolved, real(0));
  own.lambda[0] = own.term[0] = r.reduced_mass * first_excess(move, direction, bond.unsolved, r.length);
}

template <typename real>
MDG_INLINE void begin_later(const coupled_arrays<real> &team, const row<real> &r, int parity, bond_state<real> &own) {
  vec3<real> pull[2];
  neighbour_pulls(team, r, 1 - parity, pull);
  own.term[0] = r.reduced_mass * rotation_excess(bond_now(r, own, 1 - parity, pull), r.length);
  own.lambda[parity] = own.lambda[1 - parity] + own.term[0];
}

/* Past the order, the series goes on inside triangles only. */
template <typename real>
MDG_INLINE void add_term(const coupled_arrays<real> &team, const row<real> &r, int parity, int power, int order,
                         bond_state<real> &own) {
  vec3<real> sum = {};
  for (int k = r.first; k < r.end; k++) {
    const coupling<real> entry = team.couplings[k];
    const bond_state<real> &other = team.state[entry.other];
    if (power < order || entry.in_triangle) sum += entry.weight * other.term[power % 2] * xyz(other.direction);
  }
  const real term = -r.reduced_mass * dot(xyz(own.direction), sum);
  own.term[1 - power % 2] = term;
  own.lambda[parity] += term;
}

template <typename real>
MDG_INLINE void finish(const move_arrays<real> &move, const metric<real> &space, const coupled_arrays<real> &team,
                       const row<real> &r, const bond_state<real> &own, tensor<real> &virial) {
  const int parity = move.iterations % 2;
  const vec3<real> direction = xyz(own.direction);
  vec3<real> pull[2];
  neighbour_pulls(team, r, parity, pull);
#pragma unroll
  for (int side = 0; side < 2; side++) {
    if (!r.moves[side]) continue;
    const moving_atom<real> atom = load_atom(move, r.atom[side]);
    const vec3<real> correction = pull[side] - atom.velocity.w * own.lambda[parity] * direction;
    store_corrected(move, space, r.atom[side], atom, side ? -correction : correction);
  }
  if (turned_too_far(move, direction, bond_now(r, own, parity, pull))) report_twist(move.control, r.atom[0], r.atom[1]);
  if (move.totals) add_bond_virial(move, virial, direction, own.direction.w, own.lambda[parity]);
}

/* Calls `work` on each of this thread's constraints. The first stays in its registers. */
template <bool GRID, typename real, typename function>
MDG_INLINE void each_row(const coupled_arrays<real> &team, const row<real> &first_row, function work) {
  const int first = GRID ? (int)thread_index() : threadIdx.x;
  if (first_row.length > 0) work(first_row, team.state[first]);
  if constexpr (GRID)
    for (int64_t c = first + thread_count(); c < team.count; c += thread_count())
      work(row<real>(team.rows[c]), team.state[c]);
}

template <bool GRID>
MDG_INLINE void wait_for_team() {
  if constexpr (GRID)
    cooperative_groups::this_grid().sync();
  else
    __syncthreads();
}

template <bool GRID, typename real, bool PROJECTS>
__global__ static void __launch_bounds__(TEAM_BLOCK_SIZE, 2)
    lincs_coupled(move_arrays<real> move, coupled_arrays<real> team) {
  move.projects = PROJECTS;
  if constexpr (!GRID) {
    __shared__ bond_state<real> state[TEAM_BLOCK_SIZE];
    team.state = state;
  }
  const row<real> mine = thread_index() < team.count ? team.rows[thread_index()] : row<real>{};
  const metric<real> space = metric_in(move.geometry, real());
  if (move.control->halted) return;

  for (int projection = 0; projection <= move.iterations; projection++) {
    const int parity = projection % 2;
    each_row<GRID>(team, mine, [&](const row<real> &r, bond_state<real> &own) {
      projection == 0 ? begin_first(move, space, r, own) : begin_later(team, r, parity, own);
    });
    wait_for_team<GRID>();
    for (int power = 0; power < team.terms; power++) {
      each_row<GRID>(team, mine, [&](const row<real> &r, bond_state<real> &own) {
        add_term(team, r, parity, power, move.order, own);
      });
      wait_for_team<GRID>();
    }
  }
  tensor<real> virial = {};
  each_row<GRID>(team, mine,
                 [&](const row<real> &r, bond_state<real> &own) { finish(move, space, team, r, own, virial); });
  if (move.totals) add_total_virial(move.totals, virial);
}

/* Gives each of the team's constraints its row, and returns how many rows there are. No group spans two blocks. */
static int64_t place_rows(const mdg_gpu_lincs_plan *plan, mdg_gpu_team team, int64_t *row_of) {
  const mdg_groups *groups = &plan->groups;
  int64_t count = 0;
  for (int64_t group = 0; group < groups->count; group++) {
    const int64_t room = TEAM_BLOCK_SIZE - count % TEAM_BLOCK_SIZE;
    if (team == TEAM_BLOCK && plan->team[group] == team && mdg_group_size(groups, group) > room) count += room;
    for (int64_t k = groups->constraint_first[group]; k < groups->constraint_first[group + 1]; k++)
      row_of[groups->constraint[k]] = plan->team[group] == team ? count++ : -1;
  }
  return count;
}

static bool are_constrained(const mdg_groups *groups, const mdg_constraint *constraints, int i, int j) {
  for (int64_t k = groups->incident_first[i]; k < groups->incident_first[i + 1]; k++)
    if (mdg_other_atom(&constraints[groups->incident[k]], i) == j) return true;
  return false;
}

template <typename real>
struct host_tables {
  mdg_arena *arena;
  const mdg_system *system;
  const mdg_groups *groups;
  int64_t *row_of, team_size;
  row<real> *rows;
  coupling<real> *couplings;
  int64_t coupling_count, capacity;
  bool has_triangles;
};

template <typename real>
static mdg_status add_row(host_tables<real> *t, int c, mdg_error *error) {
  const mdg_constraint *constraints = t->system->topology->constraint;
  const int *atom = constraints[c].atom;
  row<real> *r = &t->rows[t->row_of[c]];
  double total_weight = 0;
  r->first = (int)t->coupling_count;
  for (unsigned side = 0; side < 2; side++) {
    const double weight = 1 / (t->system->mass[atom[side]] * t->system->units.mass_velocity2_to_energy);
    const int64_t first = t->groups->incident_first[atom[side]], end = t->groups->incident_first[atom[side] + 1];
    total_weight += weight;
    r->atom[side] = atom[side];
    r->moves[side] = t->groups->incident[first] == c;
    MDG_RESERVE(t->arena, t->couplings, t->capacity, t->coupling_count + end - first, error);
    for (int64_t k = first; k < end; k++) {
      const int other = t->groups->incident[k];
      if (other == c) continue;
      const bool in_triangle =
          are_constrained(t->groups, constraints, atom[!side], mdg_other_atom(&constraints[other], atom[side]));
      t->couplings[t->coupling_count++] = {(real)(constraints[other].atom[side] == atom[side] ? weight : -weight),
                                           (unsigned)(t->row_of[other] % t->team_size), side, in_triangle};
      t->has_triangles |= in_triangle;
    }
  }
  r->end = (int)t->coupling_count;
  r->length = (real)constraints[c].length;
  r->reduced_mass = (real)(1 / total_weight);
  return MDG_OK;
}

template <typename real>
static mdg_status prepare_grid(mdg_gpu *gpu, mdg_gpu_coupled *coupled, mdg_error *error) {
  int resident, projecting = INT_MAX;
  MDG_CUDA(
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, lincs_coupled<true, real, false>, TEAM_BLOCK_SIZE, 0));
  if (gpu->system->coupling->integrator == MDG_VELOCITY_VERLET)
    MDG_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&projecting, lincs_coupled<true, real, true>,
                                                           TEAM_BLOCK_SIZE, 0));
  resident = min(resident, projecting);
  if (coupled->blocks > resident * gpu->processor_count) coupled->blocks = resident * gpu->processor_count;
  return mdg_gpu_zeroed(&gpu->pool, &coupled->workspace, sizeof(bond_state<real>) * coupled->row_count, gpu->stream,
                        error);
}

template <typename real>
static mdg_status upload(mdg_gpu *gpu, const mdg_gpu_lincs_plan *plan, mdg_gpu_team team, mdg_gpu_coupled *coupled,
                         mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t constraints = gpu->system->topology->constraint_count, most = 1 << 30;
  host_tables<real> t = {&scratch, gpu->system, &plan->groups};
  MDG_NEW(&scratch, t.row_of, constraints, error);
  const int64_t count = place_rows(plan, team, t.row_of);
  if (count == 0) return MDG_OK;
  t.team_size = team == TEAM_BLOCK ? (int64_t)TEAM_BLOCK_SIZE : count;
  MDG_NEW(&scratch, t.rows, count, error);
  for (int c = 0; c < constraints; c++)
    if (t.row_of[c] >= 0) MDG_TRY(add_row(&t, c, error));
  if (count > most || t.coupling_count > most)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED,
                    "the GPU back end holds at most 2^30 constraints, and as many couplings");

  coupled->row_count = (int)count;
  coupled->blocks = (int)mdg_gpu_blocks(count, TEAM_BLOCK_SIZE);
  coupled->has_triangles = t.has_triangles;
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &coupled->rows, t.rows, sizeof *t.rows * count, gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &coupled->couplings, t.couplings, sizeof *t.couplings * t.coupling_count,
                         gpu->stream, error));
  return team == TEAM_GRID ? prepare_grid<real>(gpu, coupled, error) : MDG_OK;
}

mdg_status mdg_gpu_coupled_prepare(mdg_gpu *gpu, const mdg_gpu_lincs_plan *plan, mdg_gpu_team team,
                                   mdg_gpu_coupled *coupled, mdg_error *error) {
  return MDG_IN_PRECISION(gpu, upload, gpu, plan, team, coupled, error);
}

template <typename real>
static void launch(const mdg_gpu *gpu, const mdg_gpu_coupled *coupled, const mdg_gpu_move *move) {
  move_arrays<real> arrays = arrays_of<real>(gpu, move);
  coupled_arrays<real> team = {coupled->row_count, coupled->has_triangles ? 2 * arrays.order : arrays.order,
                               (const row<real> *)coupled->rows.data, (const coupling<real> *)coupled->couplings.data,
                               (bond_state<real> *)coupled->workspace.data};
  void *arguments[] = {&arrays, &team};
  const auto in_grid = move->projects ? lincs_coupled<true, real, true> : lincs_coupled<true, real, false>;
  const auto in_blocks = move->projects ? lincs_coupled<false, real, true> : lincs_coupled<false, real, false>;
  /* As with any launch, a failure shows at the next cudaGetLastError. */
  if (team.state)
    (void)cudaLaunchCooperativeKernel((void *)in_grid, coupled->blocks, TEAM_BLOCK_SIZE, arguments, 0, move->stream);
  else
    in_blocks<<<coupled->blocks, TEAM_BLOCK_SIZE, 0, move->stream>>>(arrays, team);
}

void mdg_gpu_launch_coupled(const mdg_gpu *gpu, const mdg_gpu_coupled *coupled, const mdg_gpu_move *move) {
  MDG_IN_PRECISION(gpu, launch, gpu, coupled, move);
}
