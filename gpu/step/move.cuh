/* What the two constraint solvers are given, and what they share.
 *
 * No old positions are kept: a bond at t is the bond at t + dt less dt times its atoms' relative velocity. The solvers
 * work on bonds and corrections, which are small, and add the corrections to the fixed-point positions. */
#pragma once

#include "gpu/molecular.cuh"
#include "gpu/potentials/tally.cuh"

/* Arrays on the device, in the system's atom order. Only constrained atoms are written. */
struct mdg_gpu_move {
  const void *position, *velocity;   /* as leap-frog left them */
  void *new_position, *new_velocity; /* may be the same two; without the second, velocities are not corrected */
  double *totals;                    /* unless NULL, its virial gains the sum of r_a F_b of the constraint forces */
  cudaStream_t stream;
  bool projects; /* only takes out of the velocities what would change a length, and writes no position */
};

/* The handle's own state, on its stream. */
static inline mdg_gpu_move mdg_gpu_move_in_place(const mdg_gpu *gpu, double *totals) {
  void *position = gpu->column[POSITION].data, *velocity = gpu->column[VELOCITY].data;
  return {position, velocity, position, velocity, totals, gpu->stream};
}

/* A move with its types, for a kernel. */
template <typename real>
struct move_arrays {
  const site<real> *position;
  const vec4<real> *velocity;
  site<real> *new_position;
  vec4<real> *new_velocity;
  double *totals;
  mdg_gpu_control *control;
  const mdg_gpu_geometry *geometry;
  real time_step, inverse_time_step;
  real least_cosine2; /* of the angle that a bond may turn, squared and with its sign */
  int order, iterations;
  bool projects; /* each kernel sets it from its template argument, so that no branch on it is left */
};

template <typename real>
static move_arrays<real> arrays_of(const mdg_gpu *gpu, const mdg_gpu_move *move) {
  const mdg_topology *topology = gpu->system->topology;
  const double dt = gpu->system->time_step, cosine = cos(topology->max_rotation);
  return {(const site<real> *)move->position,
          (const vec4<real> *)move->velocity,
          (site<real> *)move->new_position,
          (vec4<real> *)move->new_velocity,
          move->totals,
          (mdg_gpu_control *)gpu->control.data,
          (const mdg_gpu_geometry *)gpu->molecular->geometry.data,
          (real)dt,
          (real)(1 / dt),
          (real)(cosine * fabs(cosine)),
          topology->lincs_order,
          move->projects ? 0 : topology->lincs_iterations};
}

template <typename real>
struct moving_atom {
  site<real> position;
  vec4<real> velocity; /* and the inverse mass */
};

template <typename real>
MDG_INLINE moving_atom<real> load_atom(const move_arrays<real> &move, int atom) {
  return {move.position[atom], move.velocity[atom]};
}

template <typename real>
MDG_INLINE void store_corrected(const move_arrays<real> &move, const metric<real> &space, int atom,
                                const moving_atom<real> &unsolved, vec3<real> correction) {
  if (!move.projects) move.new_position[atom] = moved(space, unsolved.position, correction);
  if (move.new_velocity)
    move.new_velocity[atom] = with_w(xyz(unsolved.velocity) + move.inverse_time_step * correction, unsolved.velocity.w);
}

/* In a projection, `unsolved` is what a step would add to the bond. */
template <typename real>
struct moving_bond {
  vec3<real> before, unsolved;
};

template <typename real>
MDG_INLINE moving_bond<real> bond_between(const move_arrays<real> &move, const metric<real> &space,
                                          const moving_atom<real> &from, const moving_atom<real> &to) {
  const vec3<real> unsolved = separation(space, from.position, to.position);
  if (move.projects) return {unsolved, move.time_step * (xyz(to.velocity) - xyz(from.velocity))};
  return {unsolved - move.time_step * (xyz(to.velocity) - xyz(from.velocity)), unsolved};
}

/* True of NaN too. */
template <typename real>
MDG_INLINE bool turned_too_far(const move_arrays<real> &move, vec3<real> before, vec3<real> after) {
  const real along = dot(before, after);
  return !move.projects && !(along * fabs(along) >= move.least_cosine2 * dot(before, before) * dot(after, after));
}

/* The first thread to come names its bond. The next list kernel halts the steps. */
MDG_INLINE void report_twist(mdg_gpu_control *control, int i, int j) {
  if (atomicCAS(&control->twisted[0], 0, i + 1) == 0) control->twisted[1] = j + 1;
}

/* For mdg_kernel: each atom's position and velocity are read and written. */
static inline double mdg_gpu_move_bytes(const mdg_gpu *gpu, double atoms) {
  return 4 * atoms * (double)mdg_gpu_column_bytes(gpu) / gpu->count;
}
