#include "gpu/state.cuh"
#include "mdgauge/arena.h"

enum { BLOCK = 256 };

struct atom_constants {
  double inverse_mass;
  int kind;
};

template <typename real>
__global__ static void start_atoms(atom_arrays<real> atoms, const atom_constants *constants) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  atoms.atom_of[slot] = (int)slot;
  atoms.position[slot] = atoms.built_at[slot] = {0, 0, 0, constants[slot].kind};
  atoms.velocity[slot] = {0, 0, 0, (real)constants[slot].inverse_mass};
}

template <typename real>
static void launch_start(const mdg_gpu *gpu) {
  start_atoms<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(atoms_of<real>(gpu),
                                                                            (const atom_constants *)gpu->staging.data);
}

static mdg_status put_inverse_inertia(mdg_gpu *gpu, mdg_error *error) {
  const mdg_vec3 *inertia = gpu->system->inertia;
  MDG_SCOPED_ARENA(scratch);
  mdg_vec3 *inverses;
  MDG_NEW(&scratch, inverses, gpu->count, error);
  for (int i = 0; inertia && i < gpu->count; i++)
    if (inertia[i].x > 0) inverses[i] = mdg_vec(1 / inertia[i].x, 1 / inertia[i].y, 1 / inertia[i].z);
  return mdg_gpu_put_vectors(gpu, &gpu->column[INVERSE_INERTIA], inverses, error);
}

mdg_status mdg_gpu_state_create(mdg_gpu *gpu, mdg_error *error) {
  const mdg_system *system = gpu->system;
  const size_t count = gpu->count, bytes = mdg_gpu_column_bytes(gpu);
  const bool turns = system->state->orientation;
  gpu->column_count = turns ? MAX_COLUMNS : ORIENTATION;
  for (int c = 0; c < gpu->column_count; c++)
    MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &gpu->column[c], bytes, gpu->stream, error));
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->built_at, bytes, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &gpu->force, (1 + turns) * bytes, gpu->stream, error));
  if (turns) gpu->torque = {(char *)gpu->force.data + bytes, bytes};
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->atom_of, count * sizeof(int), error));
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->staging, count * sizeof(mdg_vec3), error));

  MDG_SCOPED_ARENA(scratch);
  double *mass;
  atom_constants *constants;
  MDG_NEW(&scratch, mass, gpu->count, error);
  MDG_NEW(&scratch, constants, gpu->count, error);
  for (size_t i = 0; i < count; i++) {
    mass[i] = system->mass[i] * system->units.mass_velocity2_to_energy;
    constants[i] = {system->mobile[i] ? 1 / mass[i] : 0, gpu->kinds.of_type ? gpu->kinds.of_type[system->type[i]] : 0};
  }
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->mass, mass, count * sizeof *mass, gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->staging, constants, count * sizeof *constants, gpu->stream, error));
  MDG_IN_PRECISION(gpu, launch_start, gpu);
  return turns ? put_inverse_inertia(gpu, error) : MDG_OK;
}

/* The frame in double, whatever the precision of the kernels. */
struct exact_frame {
  vec3<double> origin;
  metric<double> space;
};

static exact_frame exact_frame_of(const mdg_gpu *gpu) {
  const mdg_vec3 origin = gpu->frame.origin;
  return {{origin.x, origin.y, origin.z}, metric_of<double>(&gpu->frame)};
}

/* From and to units of 2^-64 periods. */
template <typename real>
MDG_INLINE fixed<real> to_fixed(double units) {
  const double turns = units * 0x1p-64;
  return (fixed<real>)__double2ll_rn(ldexp(turns - rint(turns), 8 * sizeof(real)));
}
template <typename integer>
MDG_INLINE double from_fixed(integer coordinate) {
  return ldexp((double)coordinate, 64 - 8 * (int)sizeof(integer));
}

template <typename real>
__global__ static void put_positions(atom_arrays<real> atoms, exact_frame frame, const vec3<double> *position,
                                     real half_skin) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  const vec3<double> units = (position[atoms.atom_of[slot]] - frame.origin) * frame.space.to_fixed;
  const site<real> now = {to_fixed<real>(units.x), to_fixed<real>(units.y), to_fixed<real>(units.z),
                          atoms.position[slot].kind};
  atoms.position[slot] = now;
  check_displacement(atoms, atoms.built_at[slot], now, half_skin);
}

template <typename real>
__global__ static void get_positions(atom_arrays<real> atoms, exact_frame frame, vec3<double> *position) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  const site<real> s = atoms.position[slot];
  position[atoms.atom_of[slot]] =
      frame.origin + vec3<double>{from_fixed(s.x), from_fixed(s.y), from_fixed(s.z)} * frame.space.to_length;
}

template <typename real>
__global__ static void put_vectors(atom_arrays<real> atoms, vec4<real> *by_slot, const vec3<double> *by_atom) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  const vec3<double> v = by_atom[atoms.atom_of[slot]];
  by_slot[slot] = {(real)v.x, (real)v.y, (real)v.z, by_slot[slot].w};
}

template <typename real>
__global__ static void get_vectors(atom_arrays<real> atoms, const vec4<real> *by_slot, vec3<double> *by_atom) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  const vec4<real> v = by_slot[slot];
  by_atom[atoms.atom_of[slot]] = {v.x, v.y, v.z};
}

/* Both take the positions where `buffer` is NULL. */
template <typename real>
static void launch_put(const mdg_gpu *gpu, const mdg_gpu_buffer *buffer) {
  const unsigned blocks = mdg_gpu_blocks(gpu->count, BLOCK);
  const vec3<double> *staged = (const vec3<double> *)gpu->staging.data;
  if (buffer)
    put_vectors<<<blocks, BLOCK, 0, gpu->stream>>>(atoms_of<real>(gpu), (vec4<real> *)buffer->data, staged);
  else
    put_positions<<<blocks, BLOCK, 0, gpu->stream>>>(atoms_of<real>(gpu), exact_frame_of(gpu), staged,
                                                     (real)mdg_gpu_leeway(gpu));
}

template <typename real>
static void launch_get(const mdg_gpu *gpu, const mdg_gpu_buffer *buffer) {
  const unsigned blocks = mdg_gpu_blocks(gpu->count, BLOCK);
  vec3<double> *staged = (vec3<double> *)gpu->staging.data;
  if (buffer)
    get_vectors<<<blocks, BLOCK, 0, gpu->stream>>>(atoms_of<real>(gpu), (const vec4<real> *)buffer->data, staged);
  else
    get_positions<<<blocks, BLOCK, 0, gpu->stream>>>(atoms_of<real>(gpu), exact_frame_of(gpu), staged);
}

mdg_status mdg_gpu_put_vectors(mdg_gpu *gpu, const mdg_gpu_buffer *buffer, const mdg_vec3 *vectors, mdg_error *error) {
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->staging, vectors, gpu->count * sizeof *vectors, gpu->stream, error));
  MDG_IN_PRECISION(gpu, launch_put, gpu, buffer);
  MDG_CUDA(cudaGetLastError());
  return MDG_OK;
}

mdg_status mdg_gpu_get_vectors(mdg_gpu *gpu, const mdg_gpu_buffer *buffer, mdg_vec3 *vectors, mdg_error *error) {
  MDG_IN_PRECISION(gpu, launch_get, gpu, buffer);
  return mdg_gpu_download(vectors, &gpu->staging, gpu->count * sizeof *vectors, gpu->stream, error);
}

mdg_status mdg_gpu_put_positions(mdg_gpu *gpu, const mdg_vec3 *position, mdg_error *error) {
  return mdg_gpu_put_vectors(gpu, NULL, position, error);
}

mdg_status mdg_gpu_get_positions(mdg_gpu *gpu, mdg_vec3 *position, mdg_error *error) {
  return mdg_gpu_get_vectors(gpu, NULL, position, error);
}

template <typename real>
__global__ static void copy_orientations(atom_arrays<real> atoms, vec4<real> *by_slot, mdg_quaternion *by_atom,
                                         bool to_slots) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  mdg_quaternion &q = by_atom[atoms.atom_of[slot]];
  if (to_slots)
    by_slot[slot] = {(real)q.x, (real)q.y, (real)q.z, (real)q.w};
  else
    q = {by_slot[slot].w, by_slot[slot].x, by_slot[slot].y, by_slot[slot].z};
}

template <typename real>
static void launch_orientations(const mdg_gpu *gpu, bool to_slots) {
  copy_orientations<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(
      atoms_of<real>(gpu), (vec4<real> *)gpu->column[ORIENTATION].data, (mdg_quaternion *)gpu->staging.data, to_slots);
}

mdg_status mdg_gpu_put_rotation(mdg_gpu *gpu, const mdg_state *state, mdg_error *error) {
  if (!gpu->torque.data) return MDG_OK;
  if (state->angular_momentum)
    MDG_TRY(mdg_gpu_put_vectors(gpu, &gpu->column[ANGULAR_MOMENTUM], state->angular_momentum, error));
  if (!state->orientation) return MDG_OK;
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->staging, state->orientation, gpu->count * sizeof(mdg_quaternion),
                         gpu->stream, error));
  MDG_IN_PRECISION(gpu, launch_orientations, gpu, true);
  MDG_CUDA(cudaGetLastError());
  return MDG_OK;
}

mdg_status mdg_gpu_get_rotation(mdg_gpu *gpu, const mdg_state *state, mdg_error *error) {
  if (!gpu->torque.data) return MDG_OK;
  if (state->angular_momentum)
    MDG_TRY(mdg_gpu_get_vectors(gpu, &gpu->column[ANGULAR_MOMENTUM], state->angular_momentum, error));
  if (!state->orientation) return MDG_OK;
  const size_t bytes = gpu->count * sizeof(mdg_quaternion);
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->staging, bytes, error));
  MDG_IN_PRECISION(gpu, launch_orientations, gpu, false);
  MDG_TRY(mdg_gpu_download(state->orientation, &gpu->staging, bytes, gpu->stream, error));
  /* A quaternion in FP32 is a unit one only to its rounding. */
  for (mdg_quaternion *q = state->orientation; gpu->mixed && q < state->orientation + gpu->count; q++) {
    const double scale = 1 / sqrt(q->w * q->w + q->x * q->x + q->y * q->y + q->z * q->z);
    *q = {scale * q->w, scale * q->x, scale * q->y, scale * q->z};
  }
  return MDG_OK;
}
