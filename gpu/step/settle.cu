/* SETTLE (Miyamoto and Kollman, J. Comput. Chem. 13, 952, 1992), with a thread for each molecule.
 *
 * The kernel is bound by memory. A warp reads and writes its 96 atoms side by side, so that neighbouring lanes share
 * sectors, and hands them to the molecules' threads through shared memory. Where the molecules are alike and evenly
 * spaced, as in most systems, no load depends on another.
 *
 * Rounding may leave a length off by a few units in the last place, which does no work on average. It must not leave a
 * net force or torque: scaling the rotation of water by 1 + 1e-7 at each step is a drift of 1e-4 kJ/mol/ps an atom. So
 * the kernel solves for the changes of the two O-H bonds, and takes the turn in the plane from those small vectors. */
#include "gpu/step/settle.cuh"

enum { BLOCK = 128, SITES = 3 };

template <typename real>
struct alignas(16) rigid_shape {
  real half_base, height; /* of the triangle */
  real hydrogen_share;    /* of the mass, for one hydrogen */
};

struct mdg_gpu_settle {
  int count, first_atom;
  int gap;               /* atoms between one molecule and the next, such as virtual sites */
  mdg_gpu_buffer atoms;  /* [molecule][site]; empty if they rise from `first_atom` with that gap */
  mdg_gpu_buffer shapes; /* empty if all are alike */
};

template <typename real>
struct rigid_arrays {
  int count, first_atom, gap;
  const int *atoms;
  const rigid_shape<real> *shapes;
  rigid_shape<real> shape;
};

template <typename real>
MDG_INLINE vec3<real> unit(vec3<real> v) {
  return inverse_root(dot(v, v)) * v;
}

template <typename real>
MDG_INLINE real root(real x) {
  return x * inverse_root(x);
}

template <typename real>
struct vec2 {
  real x, y;
};

/* The change of each O-H bond; NaN where there is no solution. Z is normal to the old plane, and Y lies over the new
 * bisector. The forces have no Z, which fixes the tilts phi about X and psi about Y, and no torque, which fixes the
 * turn:
 *
 *   alpha sin(theta) + beta (cos(theta) - 1) = torque */
template <typename real>
MDG_INLINE void solve(const rigid_shape<real> &shape, const moving_bond<real> (&bond)[2], vec3<real> (&change)[2]) {
  const vec3<real> z = unit(cross(bond[0].before, bond[1].before));
  const vec3<real> x = unit(cross(z, bond[0].unsolved + bond[1].unsolved)), y = cross(z, x);
  const real rise[2] = {dot(z, bond[0].unsolved), dot(z, bond[1].unsolved)};
  const real sin_phi = -(rise[0] + rise[1]) * inverse(2 * shape.height), cos_phi = root(1 - sin_phi * sin_phi);
  const real sin_psi = (rise[0] - rise[1]) * inverse(2 * shape.half_base * cos_phi);
  const real across = shape.half_base * root(1 - sin_psi * sin_psi), shear = shape.half_base * sin_psi * sin_phi;
  const vec2<real> tilted[2] = {{-across, -shape.height * cos_phi - shear}, {across, -shape.height * cos_phi + shear}};

  const vec3<real> centre = shape.hydrogen_share * (bond[0].before + bond[1].before);
  vec2<real> gap[2];
  real alpha = 0, beta = 0, torque = 0;
#pragma unroll
  for (int h = 0; h < 2; h++) {
    const vec2<real> arm = {dot(x, bond[h].before - centre), dot(y, bond[h].before - centre)};
    gap[h] = {tilted[h].x - dot(x, bond[h].unsolved), tilted[h].y - dot(y, bond[h].unsolved)};
    alpha += arm.x * tilted[h].x + arm.y * tilted[h].y;
    beta += arm.x * tilted[h].y - arm.y * tilted[h].x;
    torque += arm.y * gap[h].x - arm.x * gap[h].y;
  }
  /* The root of the quadratic, written without a difference of large terms. */
  const real spread = 2 * beta + torque, radical = root(alpha * alpha - torque * spread);
  const real sine = torque * (alpha + beta * spread * inverse(alpha + radical)) * inverse(alpha * alpha + beta * beta);
  const real versine = sine * sine * inverse(1 + root(1 - sine * sine));
#pragma unroll
  for (int h = 0; h < 2; h++)
    change[h] = (gap[h].x - sine * tilted[h].y - versine * tilted[h].x) * x +
                (gap[h].y + sine * tilted[h].x - versine * tilted[h].y) * y;
}

/* The same for velocities: three impulses, along the O-H bonds and along the base, stop all three from stretching. */
template <typename real>
MDG_INLINE void project(const rigid_shape<real> &shape, const moving_bond<real> (&bond)[2], vec3<real> (&change)[2]) {
  const vec3<real> a = bond[0].before, b = bond[1].before, base = b - a;
  const real recoil = shape.hydrogen_share * inverse(1 - 2 * shape.hydrogen_share); /* m_H / m_O */
  const vec3<real> rate = {dot(a, bond[0].unsolved), dot(b, bond[1].unsolved),
                           dot(base, bond[1].unsolved - bond[0].unsolved)};
  const vec3<real> first = {(1 + recoil) * dot(a, a), recoil * dot(a, b), -dot(a, base)};
  const vec3<real> second = {first.y, (1 + recoil) * dot(b, b), dot(b, base)};
  const vec3<real> third = {first.z, second.z, 2 * dot(base, base)};
  /* Cramer's rule. */
  const vec3<real> impulse =
      -inverse(dot(first, cross(second, third))) *
      (rate.x * cross(second, third) + rate.y * cross(third, first) + rate.z * cross(first, second));
  const vec3<real> shared = recoil * (impulse.x * a + impulse.y * b);
  change[0] = shared + impulse.x * a - impulse.z * base;
  change[1] = shared + impulse.y * b + impulse.z * base;
}

template <typename real>
MDG_INLINE int atom_at(const rigid_arrays<real> &rigid, int index) {
  return rigid.atoms ? rigid.atoms[index] : rigid.first_atom + index + rigid.gap * (int)((unsigned)index / SITES);
}

/* Reads the molecule's atoms from `position` and `velocity`, and leaves their corrections in `velocity`. */
template <typename real>
MDG_INLINE void settle_molecule(const move_arrays<real> &move, const rigid_arrays<real> &rigid,
                                const metric<real> &space, int molecule, const site<real> *position,
                                vec4<real> *velocity, tensor<real> &virial) {
  const rigid_shape<real> shape = rigid.shapes ? rigid.shapes[molecule] : rigid.shape;
  const moving_atom<real> oxygen = {position[0], velocity[0]};
  const moving_bond<real> bond[2] = {bond_between(move, space, oxygen, {position[1], velocity[1]}),
                                     bond_between(move, space, oxygen, {position[2], velocity[2]})};
  vec3<real> change[2];
  move.projects ? project(shape, bond, change) : solve(shape, bond, change);
#pragma unroll
  for (int h = 0; h < 2; h++) {
    if (!turned_too_far(move, bond[h].before, bond[h].unsolved + change[h])) continue;
    report_twist(move.control, atom_at(rigid, SITES * molecule), atom_at(rigid, SITES * molecule + 1 + h));
    change[h] = {};
  }
  const vec3<real> recoil = -shape.hydrogen_share * (change[0] + change[1]);
  velocity[0] = with_w(recoil, real(0));
#pragma unroll
  for (int h = 0; h < 2; h++) {
    const vec3<real> correction = change[h] + recoil;
    if (move.totals)
      add_outer(virial, bond[h].before,
                move.inverse_time_step * move.inverse_time_step * inverse(velocity[1 + h].w) * correction);
    velocity[1 + h] = with_w(correction, real(0));
  }
}

template <typename real, bool PROJECTS>
__global__ static void __launch_bounds__(BLOCK) settle(move_arrays<real> move, rigid_arrays<real> rigid) {
  __shared__ site<real> positions[BLOCK / WARP][SITES * WARP];
  __shared__ vec4<real> velocities[BLOCK / WARP][SITES * WARP];
  await_inputs();
  move.projects = PROJECTS;
  site<real> *position = positions[threadIdx.x / WARP];
  vec4<real> *velocity = velocities[threadIdx.x / WARP];
  const int lane = lane_index(), molecule = (int)thread_index();
  const int molecules = min(rigid.count - (molecule - lane), (int)WARP); /* of this warp */
  if (molecules <= 0) return;

  /* Lanes past the end read the last atom again, so that no load waits behind a branch. What they read is neither
   * solved nor stored, so a bound that is too high here changes no result and fails no gate. The test sanitize/memcheck
   * shows it, on cases that end with water. */
  int atom[SITES];
  moving_atom<real> unsolved[SITES];
#pragma unroll
  for (int k = 0; k < SITES; k++)
    atom[k] = atom_at(rigid, SITES * (molecule - lane) + min(lane + k * WARP, SITES * molecules - 1));
#pragma unroll
  for (int k = 0; k < SITES; k++) unsolved[k] = load_atom(move, atom[k]);
  const metric<real> space = metric_in(move.geometry, real());
  const bool halted = move.control->halted;
#pragma unroll
  for (int k = 0; k < SITES; k++)
    position[lane + k * WARP] = unsolved[k].position, velocity[lane + k * WARP] = unsolved[k].velocity;
  __syncwarp();
  if (halted) return;

  tensor<real> virial = {};
  if (lane < molecules)
    settle_molecule(move, rigid, space, molecule, position + SITES * lane, velocity + SITES * lane, virial);
  __syncwarp();
#pragma unroll
  for (int k = 0; k < SITES; k++)
    if (lane + k * WARP < SITES * molecules)
      store_corrected(move, space, atom[k], unsolved[k], xyz(velocity[lane + k * WARP]));
  if (move.totals) add_total_virial(move.totals, virial);
}

template <typename real>
static rigid_shape<real> shape_of(const mdg_system *system, int molecule) {
  const mdg_settle *rigid = &system->topology->settle[molecule];
  const double hydrogen = system->mass[rigid->atom[1]], total = system->mass[rigid->atom[0]] + 2 * hydrogen;
  return {(real)(rigid->hh / 2), (real)sqrt(rigid->oh * rigid->oh - rigid->hh * rigid->hh / 4),
          (real)(hydrogen / total)};
}

template <typename real>
static mdg_status upload(mdg_gpu *gpu, mdg_gpu_settle *self, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  int *atoms;
  rigid_shape<real> *shapes;
  MDG_NEW(&scratch, atoms, SITES * self->count, error);
  MDG_NEW(&scratch, shapes, self->count, error);
  bool in_a_row = true, alike = true;
  for (int m = 0; m < self->count; m++) {
    for (int k = 0; k < SITES; k++) {
      atoms[SITES * m + k] = gpu->system->topology->settle[m].atom[k];
      in_a_row &= atoms[SITES * m + k] - self->first_atom == (int64_t)(SITES + self->gap) * m + k;
    }
    shapes[m] = shape_of<real>(gpu->system, m);
    alike &= shapes[m].half_base == shapes->half_base && shapes[m].height == shapes->height &&
             shapes[m].hydrogen_share == shapes->hydrogen_share;
  }
  if (!in_a_row)
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &self->atoms, atoms, sizeof *atoms * SITES * self->count, gpu->stream, error));
  if (!alike)
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &self->shapes, shapes, sizeof *shapes * self->count, gpu->stream, error));
  return MDG_OK;
}

mdg_status mdg_gpu_settle_prepare(mdg_gpu *gpu, mdg_error *error) {
  const mdg_topology *topology = gpu->system->topology;
  if (topology->settle_count == 0) return MDG_OK;
  MDG_NEW(&gpu->arena, gpu->molecular->settle, 1, error);
  mdg_gpu_settle *self = gpu->molecular->settle;
  self->count = (int)topology->settle_count;
  self->first_atom = topology->settle[0].atom[0];
  if (self->count > 1) self->gap = topology->settle[1].atom[0] - self->first_atom - SITES;
  return MDG_IN_PRECISION(gpu, upload, gpu, self, error);
}

template <typename real>
static void launch(const mdg_gpu *gpu, const mdg_gpu_move *move) {
  const mdg_gpu_settle *self = gpu->molecular->settle;
  const rigid_arrays<real> rigid = {self->count,
                                    self->first_atom,
                                    self->gap,
                                    (const int *)self->atoms.data,
                                    (const rigid_shape<real> *)self->shapes.data,
                                    shape_of<real>(gpu->system, 0)};
  const auto kernel = move->projects ? settle<real, true> : settle<real, false>;
  mdg_gpu_launch_early(gpu, kernel, {mdg_gpu_blocks(self->count, BLOCK), BLOCK, move->stream},
                       arrays_of<real>(gpu, move), rigid);
}

void mdg_gpu_launch_settle(const mdg_gpu *gpu, const mdg_gpu_move *move) {
  if (gpu->molecular->settle) MDG_IN_PRECISION(gpu, launch, gpu, move);
}

void mdg_gpu_describe_settle(const mdg_gpu *gpu, mdg_kernel *kernel) {
  const double count = (double)gpu->system->topology->settle_count;
  *kernel = {"rigid", "settle", false, mdg_gpu_move_bytes(gpu, SITES * count), 330 * count};
}
