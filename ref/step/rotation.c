/*   L(t + dt/2) = L(t - dt/2) + dt torque(t)
 *   dq/dt       = (0, omega) q / 2,   omega = sum over the body's axes e of e (e . L) / I_e
 *
 * With L held at t + dt/2, q takes one Euler step of dt and, apart from that, two of dt/2. Twice the second result
 * less the first cancels their leading errors (Richardson extrapolation). This is LAMMPS's fix nve/asphere. */
#include "ref/step/rotation.h"

mdg_mat3 mdg_ref_body_axes(mdg_quaternion q) {
  const double ww = q.w * q.w, xx = q.x * q.x, yy = q.y * q.y, zz = q.z * q.z;
  return (mdg_mat3){{{ww + xx - yy - zz, 2 * (q.x * q.y + q.w * q.z), 2 * (q.x * q.z - q.w * q.y)},
                     {2 * (q.x * q.y - q.w * q.z), ww - xx + yy - zz, 2 * (q.y * q.z + q.w * q.x)},
                     {2 * (q.x * q.z + q.w * q.y), 2 * (q.y * q.z - q.w * q.x), ww - xx - yy + zz}}};
}

static mdg_vec3 angular_velocity(mdg_quaternion q, mdg_vec3 inertia, mdg_vec3 momentum) {
  const mdg_mat3 axes = mdg_ref_body_axes(q);
  const mdg_vec3 in_body = mdg_apply(&axes, momentum);
  return mdg_combine_rows(&axes, mdg_vec(in_body.x / inertia.x, in_body.y / inertia.y, in_body.z / inertia.z));
}

static mdg_quaternion normalised(mdg_quaternion q) {
  const double scale = 1 / sqrt(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
  return (mdg_quaternion){scale * q.w, scale * q.x, scale * q.y, scale * q.z};
}

static mdg_quaternion euler_step(mdg_quaternion q, mdg_vec3 omega, double dt) {
  const mdg_vec3 turn = mdg_scale(dt / 2, omega), vector = mdg_vec(q.x, q.y, q.z);
  const mdg_vec3 next = mdg_add(mdg_add_scaled(vector, q.w, turn), mdg_cross(turn, vector));
  return normalised((mdg_quaternion){q.w - mdg_dot(turn, vector), next.x, next.y, next.z});
}

static mdg_quaternion richardson_step(mdg_quaternion q, mdg_vec3 inertia, mdg_vec3 momentum, double dt) {
  const mdg_vec3 omega = angular_velocity(q, inertia, momentum);
  const mdg_quaternion coarse = euler_step(q, omega, dt), midway = euler_step(q, omega, dt / 2);
  const mdg_quaternion fine = euler_step(midway, angular_velocity(midway, inertia, momentum), dt / 2);
  return normalised(
      (mdg_quaternion){2 * fine.w - coarse.w, 2 * fine.x - coarse.x, 2 * fine.y - coarse.y, 2 * fine.z - coarse.z});
}

static bool turns(const mdg_system *system, int64_t i) { return system->mobile[i] && system->inertia[i].x > 0; }

static mdg_vec3 next_momentum(const mdg_system *system, mdg_vec3 momentum, mdg_vec3 torque) {
  const mdg_vec3 acting = system->planar ? mdg_vec(0, 0, torque.z) : torque;
  return mdg_add_scaled(momentum, system->time_step / system->units.mass_velocity2_to_energy, acting);
}

void mdg_ref_rotate(const mdg_ref_frame *frame, const mdg_vec3 *torque, const mdg_state *state) {
  const mdg_system *system = frame->system;
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!turns(system, i)) continue;
    state->angular_momentum[i] = next_momentum(system, state->angular_momentum[i], torque[i]);
    state->orientation[i] =
        richardson_step(state->orientation[i], system->inertia[i], state->angular_momentum[i], system->time_step);
  }
}

static double rotational_energy(mdg_quaternion q, mdg_vec3 inertia, mdg_vec3 momentum) {
  return mdg_dot(momentum, angular_velocity(q, inertia, momentum)) / 2;
}

void mdg_ref_add_rotational_energy(const mdg_ref_frame *frame, const mdg_vec3 *torque, const mdg_state *state,
                                   mdg_sample *sample) {
  const mdg_system *system = frame->system;
  long double on_step = 0, half_step = 0;
#pragma omp parallel for num_threads(frame->threads) reduction(+ : on_step, half_step)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_vec3 inertia = system->inertia[i], before = state->angular_momentum[i];
    if (!(inertia.x > 0)) continue;
    const mdg_quaternion q = state->orientation[i];
    const mdg_vec3 after = turns(system, i) ? next_momentum(system, before, torque[i]) : before;
    on_step += rotational_energy(q, inertia, mdg_scale(0.5, mdg_add(before, after)));
    half_step += (rotational_energy(q, inertia, before) + rotational_energy(q, inertia, after)) / 2;
  }
  sample->rotational = system->units.mass_velocity2_to_energy * (double)on_step;
  sample->kinetic += sample->rotational;
  sample->kinetic_half_step += system->units.mass_velocity2_to_energy * (double)half_step;
}
