/* One grid-wide kernel sums the atoms' momenta and kinetic energies, in FP64 past each thread. A single thread then
 * works out the factors and the new box, also in FP64. None of this runs on a step without duties. */
#include "gpu/potentials/tally.cuh"
#include "gpu/step/coupling.cuh"
#include "gpu/step/coupling_random.cuh"

enum { BLOCK = 256 };
enum { XX, YX, YY, ZX, ZY, ZZ, ELEMENTS };
/* A row of sums. Blocks spread their atomics over a row for each lane of the warp that adds them up. */
enum { SUM_MOMENTUM = ELEMENTS, SUM_MASS = SUM_MOMENTUM + 3, SUM_GROUPS, SUM_ROWS = WARP };

static __device__ const double TWO_PI = 6.283185307179586;

static bool has_chains(const mdg_coupling *coupling) {
  return coupling->integrator == MDG_VELOCITY_VERLET && coupling->thermostat == MDG_NOSE_HOOVER;
}

unsigned mdg_gpu_duties(const mdg_coupling *coupling, int64_t step) {
  const bool level = coupling->integrator == MDG_VELOCITY_VERLET;
  unsigned duties = 0;
  if (coupling->thermostat != MDG_NO_THERMOSTAT && coupling->thermostat != MDG_LANGEVIN &&
      coupling->temperature_interval > 0) {
    const int64_t every = coupling->temperature_interval, phase = step % every;
    if (phase == 0) duties |= DUTY_KINETIC;
    if (phase == (level ? 0 : 1 % every)) duties |= DUTY_THERMOSTAT;
    if (phase == 1 % every && step > 0 && has_chains(coupling)) duties |= DUTY_KINETIC | DUTY_CLOSING;
  }
  if (coupling->barostat != MDG_NO_BAROSTAT && coupling->pressure_interval > 0) {
    const int64_t every = coupling->pressure_interval, phase = step % every;
    if (phase == every - 1 && !level) duties |= DUTY_KINETIC;
    if (phase == 0) duties |= DUTY_KINETIC | DUTY_PRESSURE;
    if (phase == 1 % every && step > 0 && coupling->barostat == MDG_PARRINELLO_RAHMAN) duties |= DUTY_DRAG;
  }
  if (coupling->momentum_interval > 0 && step % coupling->momentum_interval == 0) duties |= DUTY_MOMENTUM;
  return duties;
}

/* The case's settings, as the kernels take them. Pressures are energy densities. */
struct settings {
  mdg_thermostat thermostat;
  mdg_barostat barostat;
  mdg_box_freedom freedom;
  int group_count;
  const mdg_bath *wanted;
  uint64_t seed;
  double boltzmann, heat_span, box_span, box_time, shortest_edge;
  double pressure[ELEMENTS], compressibility[ELEMENTS];
  bool level;      /* velocity Verlet */
  mdg_chain chain; /* of length 0 without chains */
};

static settings settings_of(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler) {
  const mdg_system *system = gpu->system;
  const mdg_coupling *c = system->coupling;
  settings s = {c->thermostat,
                c->barostat,
                c->box_freedom,
                c->group_count,
                (const mdg_bath *)coupler->wanted.data,
                c->seed,
                system->units.boltzmann,
                c->temperature_interval * system->time_step,
                c->pressure_interval * system->time_step,
                c->pressure_time,
                2 * system->cutoff};
  s.level = c->integrator == MDG_VELOCITY_VERLET;
  if (has_chains(c)) s.chain = c->chain;
  for (int a = 0, n = 0; a < 3; a++)
    for (int b = 0; b <= a; b++, n++) {
      s.pressure[n] = c->pressure.at[a][b] / system->units.energy_density_to_pressure;
      s.compressibility[n] = c->compressibility.at[a][b] * system->units.energy_density_to_pressure;
    }
  return s;
}

mdg_status mdg_gpu_coupler_create(mdg_gpu *gpu, mdg_gpu_coupler *coupler, mdg_error *error) {
  const mdg_coupling *coupling = gpu->system->coupling;
  const size_t groups = coupling->group_count, links = has_chains(coupling) ? groups * coupling->chain.length : 0;
  const size_t bytes = sizeof(mdg_gpu_bath) + groups * sizeof(mdg_gpu_group) + links * sizeof(mdg_gpu_link);
  MDG_TRY(mdg_gpu_centres_create(gpu, &coupler->centres, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &coupler->bath, bytes, gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &coupler->trial_bath, bytes, gpu->stream, error));
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &coupler->sums, SUM_ROWS * (SUM_GROUPS + groups) * sizeof(double), gpu->stream,
                         error));
  if (groups > 1)
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &coupler->group_of, gpu->system->group, gpu->count * sizeof(int), gpu->stream,
                           error));
  return mdg_gpu_upload(&gpu->pool, &coupler->wanted, coupling->group, groups * sizeof(mdg_bath), gpu->stream, error);
}

MDG_INLINE double square(double x) { return x * x; }

MDG_INLINE double thermal_energy(const settings &s, int group) {
  return s.boltzmann * fmax(s.wanted[group].temperature, 0.0);
}

MDG_INLINE chain_view chain_of(const settings &s, mdg_gpu_bath *bath, int g) {
  mdg_gpu_link *links = (mdg_gpu_link *)(groups_of(bath) + s.group_count);
  return {links + (int64_t)g * s.chain.length, s.chain, s.wanted[g].freedoms, thermal_energy(s, g),
          TWO_PI / s.wanted[g].time};
}

/* Half an interval. Each group's `growth` and `kinetic` go on from what they are, and the kinetic tensor follows. */
MDG_INLINE void advance_chains(const settings &s, mdg_gpu_bath *bath, bool closing) {
  double before = 0, after = 0;
  for (int g = 0; g < s.group_count; g++) {
    mdg_gpu_group &group = groups_of(bath)[g];
    const chain_view chain = chain_of(s, bath, g);
    const bool coupled = s.wanted[g].time > 0 && chain.freedoms > 0 && chain.thermal > 0;
    const double factor = coupled ? advance_chain(chain, s.heat_span / 2, group.kinetic) : 1;
    group.growth = (1 + group.growth) * factor - 1;
    before += group.kinetic;
    after += group.kinetic *= square(factor);
  }
  for (int n = 0; n < ELEMENTS && closing && before > 0; n++) bath->motion[n] *= after / before;
}

/* Returns the energy that the bath takes. */
MDG_INLINE double couple_group(const settings &s, int64_t step, int g, mdg_gpu_group &group) {
  const double tau = s.wanted[g].time, freedoms = s.wanted[g].freedoms, kt = thermal_energy(s, g),
               kinetic = group.kinetic;
  group.growth = 0, group.gain = 1;
  if (freedoms <= 0 || !(s.thermostat == MDG_V_RESCALE ? tau >= 0 : tau > 0)) return 0;
  if (s.thermostat == MDG_NOSE_HOOVER) {
    if (kt == 0) return 0;
    const double change = s.heat_span * square(TWO_PI / tau) * (2 * kinetic / (freedoms * kt) - 1);
    group.friction += change;
    group.gain = 2 / (2 + s.heat_span * group.friction);
    group.growth = -s.heat_span * group.friction * group.gain;
    return freedoms * kt * s.heat_span * group.friction;
  }
  if (!(kinetic > 0)) return 0;
  double next;
  if (s.thermostat == MDG_BERENDSEN) {
    next = fmin(fmax(kinetic + s.heat_span / tau * (freedoms * kt / 2 - kinetic), square(0.8) * kinetic),
                square(1.25) * kinetic);
  } else {
    random_stream random = stream_of(s.seed, step, 1 + g);
    const double kept = s.heat_span / tau < 10 ? exp(-s.heat_span / tau) : 0, fresh = (1 - kept) * kt;
    next = square(sqrt(kept * kinetic) + sqrt(fresh / 2) * draw_normal(random));
    next += fresh * draw_gamma(random, (freedoms - 1) / 2);
  }
  group.growth = sqrt(next / kinetic) - 1;
  return kinetic - next;
}

/* Times a compressibility, the inverse mass of an element of the box. */
MDG_INLINE double box_lightness(const settings &s, const triangle<double> &edges) {
  return square(TWO_PI / s.box_time) / (3 * fmax(fmax(edges.xx, edges.yy), edges.zz));
}

MDG_INLINE triangle<double> product(const triangle<double> &a, const triangle<double> &b) {
  const vec3<double> y = vec3<double>{a.yx, a.yy, 0} * b, z = vec3<double>{a.zx, a.zy, a.zz} * b;
  return {a.xx * b.xx, y.x, y.y, z.x, z.y, z.z};
}

MDG_INLINE void accelerate_box(const settings &s, const mdg_gpu_geometry *geometry, mdg_gpu_bath *bath) {
  const triangle<double> edges = geometry->edges, undo = inverted(edges);
  double p[ELEMENTS];
  for (int n = 0; n < ELEMENTS; n++) p[n] = bath->pressure[n] - s.pressure[n];
  const vec3<double> x = vec3<double>{p[XX], p[YX], p[ZX]} * undo, y = vec3<double>{p[YX], p[YY], p[ZY]} * undo,
                     z = vec3<double>{p[ZX], p[ZY], p[ZZ]} * undo;
  const double kick = s.box_span * volume_of(geometry) * box_lightness(s, edges), *beta = s.compressibility;
  triangle<double> &v = bath->box_velocity, rate;
  if (s.freedom == MDG_ANISOTROPIC) {
    v.xx += kick * beta[XX] * x.x, v.yy += kick * beta[YY] * y.y, v.zz += kick * beta[ZZ] * z.z;
    v.yx += kick * beta[YX] * (y.x + x.y), v.zx += kick * beta[ZX] * (z.x + x.z), v.zy += kick * beta[ZY] * (z.y + y.z);
    rate = product(undo, v);
  } else {
    /* The rate is diagonal by construction, in a triclinic box too. */
    const bool all = s.freedom == MDG_ISOTROPIC;
    const double lateral = x.x * undo.xx + y.y * undo.yy;
    const double across = v.xx * undo.xx + kick * beta[XX] * (all ? (lateral + z.z * undo.zz) / 3 : lateral / 2);
    rate = {across, 0, across, 0, 0, all ? across : (v.zz + kick * beta[ZZ] * z.z) * undo.zz};
    v = product(edges, rate);
  }
  bath->drag = scaled<double>(rate, s.box_span);
}

MDG_INLINE double bath_energy(const settings &s, const mdg_gpu_geometry *geometry, mdg_gpu_bath *bath) {
  double energy = bath->exchanged;
  for (int g = 0; g < s.group_count; g++)
    energy += s.wanted[g].freedoms * thermal_energy(s, g) *
              square(groups_of(bath)[g].friction * s.wanted[g].time / TWO_PI) / 2;
  for (int g = 0; g < s.group_count; g++) energy += chain_energy(chain_of(s, bath, g));
  for (const double heat : bath->friction_heat) energy += heat;
  if (s.barostat != MDG_PARRINELLO_RAHMAN) return energy;
  const triangle<double> &v = bath->box_velocity;
  const double speed[ELEMENTS] = {v.xx, v.yx, v.yy, v.zx, v.zy, v.zz}, lightness = box_lightness(s, geometry->edges);
  for (int n = 0; n < ELEMENTS; n++)
    if (s.compressibility[n] > 0) energy += square(speed[n]) / (2 * lightness * s.compressibility[n]);
  return energy + volume_of(geometry) * (s.pressure[XX] + s.pressure[YY] + s.pressure[ZZ]) / 3;
}

__global__ static void begin_step(settings s, const mdg_gpu_control *control, const mdg_gpu_geometry *geometry,
                                  mdg_gpu_bath *bath, unsigned duties, bool trial) {
  if (control->halted) return;
  const double before = trial ? bath_energy(s, geometry, bath) : 0;
  for (int g = 0; g < s.group_count && s.chain.length; g++) groups_of(bath)[g].growth = 0, groups_of(bath)[g].gain = 1;
  if (duties & DUTY_CLOSING) advance_chains(s, bath, true);
  if (trial && s.level) {
    bath->level_energy = bath_energy(s, geometry, bath);
    bath->level_kinetic = (bath->motion[XX] + bath->motion[YY] + bath->motion[ZZ]) / 2;
  }
  if (duties & DUTY_THERMOSTAT && s.chain.length) advance_chains(s, bath, false);
  for (int g = 0; g < s.group_count && duties & DUTY_THERMOSTAT && !s.chain.length; g++)
    bath->exchanged += couple_group(s, control->steps, g, groups_of(bath)[g]);
  if (duties & DUTY_DRAG) accelerate_box(s, geometry, bath);
  if (trial) bath->trial_energy = (before + bath_energy(s, geometry, bath)) / 2;
}

void mdg_gpu_launch_begin_step(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, mdg_gpu_bath *bath,
                               unsigned duties) {
  const bool trial = bath != coupler->bath.data;
  const molecule_arrays<float> atoms = molecules_of<float>(gpu);
  if (trial || duties & (DUTY_THERMOSTAT | DUTY_DRAG | DUTY_CLOSING))
    begin_step<<<1, 1, 0, gpu->stream>>>(settings_of(gpu, coupler), atoms.control, atoms.geometry, bath, duties, trial);
}

/* Every lane of the warp must call it. */
MDG_INLINE void add_sum(double *sum, double value) {
  value = warp_sum(value);
  if (lane_index() == 0 && value != 0) atomicAdd(sum, value);
}

/* A thread takes many atoms, so that the shuffles are few. Row g of the grid takes the atoms of group g. */
template <typename real>
__global__ static void measure(molecule_arrays<real> atoms, const double *mass, const int *group_of, double *sums) {
  if (atoms.control->halted) return;
  double own[SUM_GROUPS] = {};
  for (int64_t i = thread_index(); i < atoms.count; i += thread_count()) {
    if (group_of && group_of[i] != (int)blockIdx.y) continue;
    const vec4<real> stored = atoms.velocity[i];
    const double m = stored.w == 0 ? 0 : mass[i];
    const vec3<double> v = {stored.x, stored.y, stored.z}, p = m * v;
    own[XX] += p.x * v.x, own[YY] += p.y * v.y, own[ZZ] += p.z * v.z;
    own[YX] += p.y * v.x, own[ZX] += p.z * v.x, own[ZY] += p.z * v.y;
    own[SUM_MOMENTUM] += p.x, own[SUM_MOMENTUM + 1] += p.y, own[SUM_MOMENTUM + 2] += p.z;
    own[SUM_MASS] += m;
  }
  double *row = sums + blockIdx.x % SUM_ROWS * (SUM_GROUPS + gridDim.y);
#pragma unroll
  for (int n = 0; n < SUM_GROUPS; n++) add_sum(&row[n], own[n]);
  add_sum(&row[SUM_GROUPS + blockIdx.y], (own[XX] + own[YY] + own[ZZ]) / 2);
}

/* Every lane gets the total of one column, which is left zero. */
MDG_INLINE double take_sum(const settings &s, double *sums, int column) {
  double *entry = &sums[threadIdx.x * (SUM_GROUPS + s.group_count) + column];
  const double value = *entry;
  *entry = 0;
  return warp_sum(value);
}

/* The logarithm of the stretch of `axes` axes that move together, under an excess pressure. */
MDG_INLINE double random_strain(const settings &s, double volume, double compressibility, double excess, int axes,
                                random_stream &random) {
  const double response = compressibility * s.box_span / (3 * s.box_time);
  return response * excess + sqrt(2 * response * thermal_energy(s, 0) / (volume * axes)) * draw_normal(random);
}

MDG_INLINE triangle<double> rescale_cell(const settings &s, int64_t step, double volume, mdg_gpu_bath *bath) {
  const double *p = bath->pressure, lateral = p[XX] + p[YY] - s.pressure[XX] - s.pressure[YY],
               normal = p[ZZ] - s.pressure[ZZ];
  const bool all = s.freedom == MDG_ISOTROPIC;
  random_stream random = stream_of(s.seed, step, 0);
  const double across =
      random_strain(s, volume, s.compressibility[XX], all ? (lateral + normal) / 3 : lateral / 2, all ? 3 : 2, random);
  const double along = all ? across : random_strain(s, volume, s.compressibility[ZZ], normal, 1, random);
  bath->exchanged += volume * (across * (p[XX] + p[YY]) + along * p[ZZ]);
  bath->slowing = {-expm1(-across), -expm1(-across), -expm1(-along)};
  return {expm1(across), 0, expm1(across), 0, 0, expm1(along)};
}

/* Berendsen's. An element off the diagonal stands for its mirror image too. */
MDG_INLINE triangle<double> relax_cell(const settings &s, const double (&virial)[ELEMENTS], mdg_gpu_bath *bath) {
  double p[ELEMENTS], e[ELEMENTS];
#pragma unroll
  for (int n = 0; n < ELEMENTS; n++) p[n] = bath->pressure[n];
  if (s.freedom == MDG_ISOTROPIC) p[XX] = p[YY] = p[ZZ] = (p[XX] + p[YY] + p[ZZ]) / 3;
  if (s.freedom == MDG_SEMI_ISOTROPIC) p[XX] = p[YY] = (p[XX] + p[YY]) / 2;
#pragma unroll
  for (int n = 0; n < ELEMENTS; n++) {
    const double copies = n == XX || n == YY || n == ZZ ? 1 : s.freedom == MDG_ANISOTROPIC ? 2 : 0;
    e[n] = copies * s.compressibility[n] * s.box_span / (3 * s.box_time) * (p[n] - s.pressure[n]);
    bath->exchanged += e[n] * virial[n];
  }
  return {e[XX], e[YX], e[YY], e[ZX], e[ZY], e[ZZ]};
}

MDG_INLINE void strain_box(const settings &s, const triangle<double> &strain, mdg_gpu_control *control,
                           mdg_gpu_geometry *geometry) {
  const triangle<double> old = geometry->edges, d = product(old, strain);
  const triangle<double> e = {old.xx + d.xx, old.yx + d.yx, old.yy + d.yy, old.zx + d.zx, old.zy + d.zy, old.zz + d.zz};
  const double least = square(s.shortest_edge);
  if (fabs(strain.xx) < 0.5 && fabs(strain.yy) < 0.5 && fabs(strain.zz) < 0.5 && square(e.xx) >= least &&
      square(e.yx) + square(e.yy) >= least && square(e.zx) + square(e.zy) + square(e.zz) >= least)
    deform_box(geometry, e);
  else
    control->crushed = control->halted = 1;
}

/* One warp adds up the rows, and its first lane does the rest. */
__global__ static void end_step(settings s, mdg_gpu_control *control, mdg_gpu_geometry *geometry, mdg_gpu_bath *bath,
                                unsigned duties, double *sums, const double *totals, int rows) {
  if (control->halted) return;
  double sum[SUM_GROUPS], virial[ELEMENTS] = {};
#pragma unroll
  for (int n = 0; n < SUM_GROUPS; n++) sum[n] = take_sum(s, sums, n);
  for (int g = 0; g < s.group_count; g++) {
    const double kinetic = take_sum(s, sums, SUM_GROUPS + g);
    if (threadIdx.x == 0 && duties & DUTY_KINETIC) groups_of(bath)[g].kinetic = kinetic;
  }
  for (int row = threadIdx.x; row < rows && duties & DUTY_PRESSURE; row += WARP) {
    /* Under velocity Verlet the solvers make half of the constraint forces. */
    const double weight = s.level && row >= TOTAL_ROWS ? 2 : 1;
    double w[9];
#pragma unroll
    for (int n = 0; n < 9; n++) w[n] = weight * totals[row * TOTAL_COUNT + TOTAL_VIRIAL + n];
    virial[XX] += w[0], virial[YY] += w[4], virial[ZZ] += w[8];
    virial[YX] += (w[1] + w[3]) / 2, virial[ZX] += (w[2] + w[6]) / 2, virial[ZY] += (w[5] + w[7]) / 2;
  }
#pragma unroll
  for (int n = 0; n < ELEMENTS; n++) virial[n] = warp_sum(virial[n]);
  if (threadIdx.x > 0) return;

  const double volume = volume_of(geometry);
#pragma unroll
  for (int n = 0; n < ELEMENTS; n++) {
    const double motion = s.level ? bath->motion[n] : (bath->motion[n] + sum[n]) / 2;
    if (duties & DUTY_PRESSURE) bath->pressure[n] = (motion + virial[n]) / volume;
    if (duties & DUTY_KINETIC) bath->motion[n] = sum[n];
  }
  bath->drift = bath->slowing = {0, 0, 0};
  if (duties & DUTY_MOMENTUM && sum[SUM_MASS] > 0) {
    bath->drift = 1 / sum[SUM_MASS] * vec3<double>{sum[SUM_MOMENTUM], sum[SUM_MOMENTUM + 1], sum[SUM_MOMENTUM + 2]};
    bath->exchanged += sum[SUM_MASS] * dot(bath->drift, bath->drift) / 2;
  }
  if (duties & DUTY_PRESSURE && s.barostat == MDG_BERENDSEN_BAROSTAT)
    strain_box(s, relax_cell(s, virial, bath), control, geometry);
  const bool rescales = duties & DUTY_PRESSURE && s.barostat == MDG_C_RESCALE;
  if (!rescales && !(duties & DUTY_DRAG)) return;
  strain_box(s, rescales ? rescale_cell(s, control->steps - 1, volume, bath) : bath->drag, control, geometry);
  bath->drag = scaled<double>(bath->drag, NAN);
}

template <typename real>
__global__ static void adjust_velocities(molecule_arrays<real> atoms, const mdg_gpu_bath *bath) {
  const int64_t i = thread_index();
  if (i >= atoms.count || atoms.control->halted) return;
  const vec4<real> stored = atoms.velocity[i];
  if (stored.w == 0) return;
  const vec3<double> v = vec3<double>{stored.x, stored.y, stored.z} - bath->drift, slowing = bath->slowing;
  atoms.velocity[i] = {(real)(v.x - slowing.x * v.x), (real)(v.y - slowing.y * v.y), (real)(v.z - slowing.z * v.z),
                       stored.w};
}

template <typename real>
static void launch_duties(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, mdg_gpu_bath *bath, void *velocity,
                          unsigned duties, const double *totals, int rows) {
  molecule_arrays<real> atoms = molecules_of<real>(gpu);
  atoms.velocity = (vec4<real> *)velocity;
  const settings s = settings_of(gpu, coupler);
  const unsigned blocks = mdg_gpu_blocks(gpu->count, BLOCK);
  double *sums = (double *)coupler->sums.data;
  const dim3 grid(min(blocks, 2u * gpu->processor_count), s.group_count);
  const bool by_group = duties & DUTY_MOMENTUM && coupler->centres.sums.data;
  if (by_group) duties &= ~DUTY_MOMENTUM;
  if (duties & (DUTY_KINETIC | DUTY_MOMENTUM))
    measure<<<grid, BLOCK, 0, gpu->stream>>>(atoms, (const double *)gpu->mass.data, (const int *)coupler->group_of.data,
                                             sums);
  if (by_group) mdg_gpu_launch_stop_centres(gpu, &coupler->centres, velocity, &bath->exchanged);
  if (duties) end_step<<<1, WARP, 0, gpu->stream>>>(s, atoms.control, atoms.geometry, bath, duties, sums, totals, rows);
  if (duties & DUTY_MOMENTUM || (duties & DUTY_PRESSURE && s.barostat == MDG_C_RESCALE))
    adjust_velocities<<<blocks, BLOCK, 0, gpu->stream>>>(atoms, bath);
}

void mdg_gpu_launch_measure(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, mdg_gpu_bath *bath, void *velocity,
                            unsigned duties) {
  duties &= DUTY_KINETIC | DUTY_MOMENTUM;
  if (duties) MDG_IN_PRECISION(gpu, launch_duties, gpu, coupler, bath, velocity, duties, NULL, 0);
}

void mdg_gpu_launch_end_step(const mdg_gpu *gpu, const mdg_gpu_coupler *coupler, unsigned duties, const double *totals,
                             int rows) {
  duties &= gpu->system->coupling->integrator == MDG_VELOCITY_VERLET ? DUTY_PRESSURE : ~DUTY_THERMOSTAT;
  if (duties)
    MDG_IN_PRECISION(gpu, launch_duties, gpu, coupler, (mdg_gpu_bath *)coupler->bath.data, gpu->column[VELOCITY].data,
                     duties, totals, rows);
}
