/* Leap-frog with a thread for each atom. A plain step moves 84 bytes an atom in mixed precision and nothing else: the
 * position and the velocity both ways, the slot, and the force. Every load is issued before the first branch on one,
 * so a thread waits twice, for its slot and for its force. The branches on coupling go one way in the whole grid. */
#include "gpu/step/dynamics_update.cuh"

enum { BLOCK = 256 };

struct scaling {
  const mdg_gpu_group *groups;  /* NULL without a thermostat on this step */
  const int *group_of;          /* NULL with one group */
  const triangle<double> *drag; /* NULL without Parrinello-Rahman scaling on this step */
  bool sheared;                 /* the drag is not diagonal */
  bool kicked;                  /* the velocities have had half of the force */
};

template <typename real>
MDG_INLINE vec3<real> coupled_change(const scaling &s, int atom, vec3<real> v, vec3<real> change) {
  if (s.kicked) change = real(0.5) * change;
  if (s.drag) {
    const triangle<double> &m = *s.drag;
    change -= vec3<real>{(real)m.xx * v.x, (real)m.yy * v.y, (real)m.zz * v.z};
    if (s.sheared) change -= vec3<real>{0, (real)m.yx * v.x, (real)m.zx * v.x + (real)m.zy * v.y};
  }
  if (!s.groups) return change;
  const mdg_gpu_group &group = s.groups[s.group_of ? s.group_of[atom] : 0];
  return (real)group.growth * v + (real)group.gain * change;
}

template <typename real, bool COUPLED>
__global__ static void __launch_bounds__(BLOCK)
    update(molecule_arrays<real> atoms, site<real> *new_position, vec4<real> *new_velocity, real time_step,
           real longest_move2, scaling s) {
  await_inputs();
  const unsigned atom = blockIdx.x * BLOCK + threadIdx.x;
  if (atom >= (unsigned)atoms.count) return;
  const int slot = atoms.slot_of[atom], halted = atoms.control->halted;
  const vec4<real> old = atoms.velocity[atom];
  const site<real> position = atoms.position[atom];
  const metric<real> space = metric_in(atoms.geometry, real());
  const vec4<real> force = atoms.force[slot];

  vec3<real> change = time_step * old.w * xyz(force);
  if (COUPLED) change = coupled_change(s, atom, xyz(old), change);
  /* Halted steps write back what they read: an early return would let the compiler put the loads behind the flag. */
  const bool mobile = old.w != 0 && !halted;
  const vec3<real> velocity = mobile ? xyz(old) + change : xyz(old), move = (mobile ? time_step : 0) * velocity;
  const bool sane = dot(move, move) <= longest_move2;
  const site<real> next = moved(space, position, sane ? move : vec3<real>{0, 0, 0});
  new_velocity[atom] = with_w(velocity, old.w);
  new_position[atom] = next;
  if (halted) return;
  if (!sane) atomicMax(&atoms.control->runaway, (int)atom + 1);
  if (atom == 0 && new_position == atoms.position) atoms.control->steps++;
}

template <typename real>
static void launch_update(const mdg_gpu *gpu, const mdg_gpu_move *move, double time_step, const scaling &s) {
  const auto kernel = s.groups || s.drag || s.kicked ? update<real, true> : update<real, false>;
  const double cutoff = gpu->system->cutoff;
  molecule_arrays<real> atoms = molecules_of<real>(gpu);
  if (s.kicked) atoms.velocity = (vec4<real> *)move->new_velocity;
  mdg_gpu_launch_early(gpu, kernel, {mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, gpu->stream}, atoms,
                       (site<real> *)move->new_position, (vec4<real> *)move->new_velocity, (real)time_step,
                       (real)(cutoff * cutoff), s);
}

void mdg_gpu_launch_update(const mdg_gpu *gpu, const mdg_gpu_move *move, double time_step, unsigned duties,
                           mdg_gpu_bath *bath, const int *group_of, bool kicked) {
  const scaling s = {duties & (DUTY_THERMOSTAT | DUTY_CLOSING) ? groups_of(bath) : NULL, group_of,
                     duties & DUTY_DRAG ? &bath->drag : NULL, gpu->system->coupling->box_freedom == MDG_ANISOTROPIC,
                     kicked};
  MDG_IN_PRECISION(gpu, launch_update, gpu, move, time_step, s);
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    half_kick(molecule_arrays<real> atoms, vec4<real> *new_velocity, real half_step) {
  const int64_t atom = thread_index();
  if (atom >= atoms.count) return;
  const vec4<real> old = atoms.velocity[atom], force = atoms.force[atoms.slot_of[atom]];
  const bool mobile = old.w != 0 && !atoms.control->halted;
  new_velocity[atom] = mobile ? with_w(xyz(old) + half_step * old.w * xyz(force), old.w) : old;
}

template <typename real>
static void launch_half_kick(const mdg_gpu *gpu, const mdg_gpu_move *move) {
  half_kick<real><<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(
      molecules_of<real>(gpu), (vec4<real> *)move->new_velocity, (real)(gpu->system->time_step / 2));
}

void mdg_gpu_launch_half_kick(const mdg_gpu *gpu, const mdg_gpu_move *move) {
  MDG_IN_PRECISION(gpu, launch_half_kick, gpu, move);
}

template <typename real>
MDG_INLINE vec3<double> widened(vec4<real> v) {
  return {v.x, v.y, v.z};
}

template <typename real>
MDG_INLINE site<double> widened(site<real> s) {
  const int shift = 64 - 8 * sizeof(real);
  return {(uint64_t)s.x << shift, (uint64_t)s.y << shift, (uint64_t)s.z << shift, 0};
}

template <typename real>
__global__ static void survey(molecule_arrays<real> atoms, const double *mass, const site<real> *position,
                              const vec4<real> *velocity, const mdg_constraint *lengths, int64_t count, double *totals,
                              mdg_gpu_deviation *deviation) {
  double on_step = 0, half_step = 0, squares = 0, worst = 0;
  for (int64_t i = thread_index(); i < atoms.count; i += thread_count()) {
    if (atoms.velocity[i].w == 0) continue;
    const vec3<double> early = widened(atoms.velocity[i]), late = widened(velocity[i]);
    on_step += mass[i] * dot(early + late, early + late) / 8;
    half_step += mass[i] * (dot(early, early) + dot(late, late)) / 4;
  }
  for (int64_t n = thread_index(); n < count; n += thread_count()) {
    const mdg_constraint wanted = lengths[n];
    const vec3<double> bond =
        separation(atoms.geometry->full, widened(position[wanted.atom[0]]), widened(position[wanted.atom[1]]));
    const double relative = fabs(sqrt(dot(bond, bond)) / wanted.length - 1);
    squares += relative * relative;
    worst = fmax(worst, relative);
  }
  add_total(totals, TOTAL_KINETIC, on_step);
  add_total(totals, TOTAL_KINETIC_HALF_STEP, half_step);
  squares = warp_sum(squares);
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    worst = fmax(worst, __shfl_xor_sync(WHOLE_WARP, worst, distance));
  if (lane_index() != 0 || squares == 0) return;
  atomicAdd(&deviation->squares, squares);
  atomicMax(&deviation->worst, (unsigned long long)__double_as_longlong(worst));
}

template <typename real>
static void launch_survey(const mdg_gpu *gpu, const mdg_gpu_move *trial, const mdg_constraint *lengths, int64_t count,
                          double *totals, mdg_gpu_deviation *deviation) {
  const unsigned blocks = min(mdg_gpu_blocks(gpu->count, BLOCK), 4u * gpu->processor_count);
  survey<<<blocks, BLOCK, 0, gpu->stream>>>(molecules_of<real>(gpu), (const double *)gpu->mass.data,
                                            (const site<real> *)trial->new_position,
                                            (const vec4<real> *)trial->new_velocity, lengths, count, totals, deviation);
}

void mdg_gpu_launch_survey(const mdg_gpu *gpu, const mdg_gpu_move *trial, const mdg_constraint *lengths, int64_t count,
                           double *totals, mdg_gpu_deviation *deviation) {
  MDG_IN_PRECISION(gpu, launch_survey, gpu, trial, lengths, count, totals, deviation);
}
