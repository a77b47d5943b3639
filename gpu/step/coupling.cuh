/* Thermostats and barostats, wholly on the device. docs/dynamics.md has the equations and the schedule. */
#pragma once

#include "gpu/molecular.cuh"
#include "gpu/step/chain.cuh"
#include "gpu/step/momentum.cuh"

/* What a step has to do besides the plain update. The host knows this from the step's number alone. */
enum {
  DUTY_THERMOSTAT = 1, /* these two before the update */
  DUTY_DRAG = 2,
  DUTY_KINETIC = 4, /* these three after the constraints, but velocity Verlet has the first and the last at t */
  DUTY_PRESSURE = 8,
  DUTY_MOMENTUM = 16,
  DUTY_CLOSING = 32 /* a chain ends its interval, before the update */
};

unsigned mdg_gpu_duties(const mdg_coupling *coupling, int64_t step);

struct mdg_gpu_group {
  double kinetic, friction;
  double growth, gain; /* v' = v + growth v + gain (dt F / m - drag v); kept apart from 1 for the sake of FP32 */
};

enum { HEAT_ROWS = 16 };

/* On the device, followed by its groups and then by the links of their chains. */
struct mdg_gpu_bath {
  double motion[6], pressure[6]; /* xx, yx, yy, zx, zy, zz */
  triangle<double> box_velocity;
  triangle<double> drag;              /* NaN once it has been used */
  vec3<double> drift, slowing;        /* what the end of a step takes off each velocity, and then what share of it */
  double exchanged;                   /* the energy that the baths have taken from the atoms */
  double trial_energy;                /* the mean of the bath's energy before and after the last begin_step */
  double level_kinetic, level_energy; /* of a trial, between the closing of the chains and the thermostat */
  double friction_heat[HEAT_ROWS];    /* Langevin's part of `exchanged`, which blocks spread their atomics over */
};

static __host__ __device__ inline mdg_gpu_group *groups_of(mdg_gpu_bath *bath) { return (mdg_gpu_group *)(bath + 1); }

struct mdg_gpu_coupler {
  mdg_gpu_buffer bath, trial_bath;
  mdg_gpu_buffer wanted;   /* an mdg_bath for each group */
  mdg_gpu_buffer group_of; /* by atom; empty with one group */
  mdg_gpu_buffer sums;     /* zero between steps */
  mdg_gpu_centres centres;
};

mdg_status mdg_gpu_coupler_create(mdg_gpu *gpu, mdg_gpu_coupler *coupler, mdg_error *error);

/* Sets the factors of the update in `bath`, which is the coupler's own or its trial copy. */
void mdg_gpu_launch_begin_step(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, mdg_gpu_bath *bath, unsigned duties);

/* Does DUTY_KINETIC and DUTY_MOMENTUM on these velocities, with either bath. */
void mdg_gpu_launch_measure(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, mdg_gpu_bath *bath, void *velocity,
                            unsigned duties);

/* Does the duties that follow the constraints. The virial is the sum of `rows` rows of totals
 * (gpu/potentials/tally.cuh), of which the first TOTAL_ROWS are the forces' and the rest the constraints'. */
void mdg_gpu_launch_end_step(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, unsigned duties, const double *totals,
                             int rows);
