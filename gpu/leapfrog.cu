/* A thread for each atom, with every load issued before the first use. The kernel is bound by bandwidth, so the two
 * other jobs that touch every atom at every step ride on it. */
#include "gpu/leapfrog.cuh"
#include "gpu/tally.cuh"

enum { BLOCK = 256 };

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    leapfrog(atom_arrays<real> atoms, real time_step, real half_skin, real cutoff) {
  const int64_t slot = thread_index();
  if (slot >= atoms.count) return;
  const vec4<real> force = atoms.force[slot], old = atoms.velocity[slot];
  const site<real> position = atoms.position[slot], built_at = atoms.built_at[slot];
  if (atoms.control->halted) return;
  if (slot == 0) atoms.control->steps++;
  atoms.force[slot] = {};
  if (old.w == 0) return;

  const vec3<real> velocity = xyz(old) + time_step * old.w * xyz(force), move = time_step * velocity;
  atoms.velocity[slot] = with_w(velocity, old.w);
  if (!(dot(move, move) <= cutoff * cutoff)) {
    atomicMax(&atoms.control->runaway, atoms.atom_of[slot] + 1);
    return;
  }
  const site<real> now = moved(atoms.space, position, move);
  atoms.position[slot] = now;
  check_displacement(atoms, built_at, now, half_skin);
}

template <typename real>
static void launch(const mdg_gpu *gpu, double time_step) {
  leapfrog<real><<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(
      atoms_of<real>(gpu), (real)time_step, (real)(gpu->system->skin / 2), (real)gpu->system->cutoff);
}

void mdg_gpu_launch_leapfrog(const mdg_gpu *gpu, double time_step) { MDG_IN_PRECISION(gpu, launch, gpu, time_step); }

/* With h = F dt / 2m, the velocity at t is v + h, and the mean square of v and v + 2h is |v + h|^2 + |h|^2. */
template <typename real>
__global__ static void kinetic(atom_arrays<real> atoms, const double *mass, double time_step, double *totals) {
  const int64_t slot = thread_index();
  double on_step = 0, excess = 0;
  if (slot < atoms.count) {
    const vec4<real> v = atoms.velocity[slot], f = atoms.force[slot];
    const double m = mass[atoms.atom_of[slot]];
    const vec3<double> half_kick = (v.w == 0 ? 0 : time_step / (2 * m)) * vec3<double>{f.x, f.y, f.z};
    const vec3<double> now = vec3<double>{v.x, v.y, v.z} + half_kick;
    on_step = m * dot(now, now) / 2;
    excess = m * dot(half_kick, half_kick) / 2;
  }
  add_total(totals, TOTAL_KINETIC, on_step);
  add_total(totals, TOTAL_KINETIC_HALF_STEP, on_step + excess);
}

template <typename real>
static void launch_kinetic(const mdg_gpu *gpu, double *totals) {
  kinetic<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(
      atoms_of<real>(gpu), (const double *)gpu->mass.data, gpu->system->time_step, totals);
}

void mdg_gpu_launch_kinetic(const mdg_gpu *gpu, double *totals) { MDG_IN_PRECISION(gpu, launch_kinetic, gpu, totals); }
