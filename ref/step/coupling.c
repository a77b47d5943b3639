/* With h the interval in time, K a group's kinetic energy, N its degrees of freedom and K0 = N k T0 / 2:
 *
 *   Berendsen           K' = K + (h / tau) (K0 - K)
 *   v-rescale           K' = (sqrt(c K) + R sqrt((1 - c) K0 / N))^2 + (1 - c) (K0 / N) chi^2(N - 1), c = exp(-h / tau)
 *   Nose-Hoover         d xi / dt = (2 pi / tau)^2 (K / K0 - 1), dv / dt = F / m - xi v
 *   Parrinello-Rahman   d^2 B / dt^2 = w V B^-T (P - P0), dv / dt = F / m - B^-1 (dB / dt) v
 *   C-rescale           d ln V = beta (P - P0) h / tau + R sqrt(2 k T0 beta h / (V tau))
 *   Berendsen barostat  strain = beta (P - P0) h / (3 tau), element by element
 *
 * R is a unit normal, and B has the box's edges in its rows. The forms and their order are those of GROMACS. */
#include "ref/step/coupling.h"

#include <gsl/gsl_math.h>

#include "ref/step/random.h"

static bool has_chains(const mdg_coupling *coupling) {
  return coupling->thermostat == MDG_NOSE_HOOVER && coupling->integrator == MDG_VELOCITY_VERLET;
}

mdg_status mdg_ref_bath_new(mdg_arena *arena, const mdg_coupling *coupling, const mdg_ref_bath *original,
                            mdg_ref_bath *bath, mdg_error *error) {
  const int64_t links = has_chains(coupling) ? (int64_t)coupling->group_count * coupling->chain.length : 0;
  *bath = original ? *original : (mdg_ref_bath){0};
  MDG_NEW(arena, bath->group, coupling->group_count, error);
  if (links) MDG_NEW(arena, bath->link, links, error);
  for (int32_t g = 0; original && g < coupling->group_count; g++) bath->group[g] = original->group[g];
  for (int64_t n = 0; original && n < links; n++) bath->link[n] = original->link[n];
  return MDG_OK;
}

/* Twice a gamma variate, by Marsaglia and Tsang's rejection. GSL's own draws on tables that a GPU would have to copy.
 */
static double chi_squared(mdg_ref_stream *random, double freedoms) {
  if (freedoms <= 0) return 0;
  const double boost = freedoms < 2 ? pow(mdg_ref_uniform(random), 2 / freedoms) : 1;
  const double d = freedoms / 2 + (freedoms < 2) - 1.0 / 3;
  for (;;) {
    const double x = mdg_ref_normal(random), v = gsl_pow_3(1 + x / sqrt(9 * d));
    if (v > 0 && log(mdg_ref_uniform(random)) < x * x / 2 + d * (1 - v + log(v))) return 2 * d * v * boost;
  }
}

static bool is_due(int64_t step, int32_t interval) { return interval > 0 && step % interval == 0; }

/* Under leap-frog, thermostats and Parrinello-Rahman act one step after the measurement that they use. */
mdg_ref_duties mdg_ref_duties_of(const mdg_coupling *coupling, int64_t step) {
  const bool scales = coupling->thermostat != MDG_NO_THERMOSTAT && coupling->thermostat != MDG_LANGEVIN;
  const int32_t heat = scales ? coupling->temperature_interval : 0;
  const int32_t press = coupling->barostat == MDG_NO_BAROSTAT ? 0 : coupling->pressure_interval;
  if (coupling->integrator == MDG_VELOCITY_VERLET) {
    const bool closing = has_chains(coupling) && step > 0 && is_due(step - 1, heat);
    return (mdg_ref_duties){.thermostat = is_due(step, heat),
                            .kinetic = closing || is_due(step, heat) || is_due(step, press),
                            .pressure = is_due(step, press),
                            .momentum = is_due(step, coupling->momentum_interval),
                            .closing = closing};
  }
  return (mdg_ref_duties){.thermostat = is_due(step - 1, heat),
                          .drag = coupling->barostat == MDG_PARRINELLO_RAHMAN && step > 0 && is_due(step - 1, press),
                          .kinetic = is_due(step, heat) || is_due(step, press) || is_due(step + 1, press),
                          .pressure = is_due(step, press),
                          .momentum = is_due(step, coupling->momentum_interval)};
}

static double target_kinetic(const mdg_system *system, const mdg_bath *wanted) {
  return wanted->freedoms * system->units.boltzmann * fmax(wanted->temperature, 0) / 2;
}

/* `ratio` is the interval over tau. A tau under a tenth of the interval forgets the old energy wholly. */
static double resampled_kinetic(double kinetic, double target, double freedoms, double ratio, mdg_ref_stream random) {
  const double memory = ratio < 10 ? exp(-ratio) : 0, share = (1 - memory) * target / freedoms;
  const double along = sqrt(memory * kinetic) + mdg_ref_normal(&random) * sqrt(share);
  return along * along + share * chi_squared(&random, freedoms - 1);
}

/* Half an interval of one group's chain. Returns the velocities' factor. */
static double advance_chain(const mdg_system *system, int32_t g, mdg_ref_bath *bath) {
  const mdg_coupling *coupling = system->coupling;
  if (coupling->group[g].time <= 0 || target_kinetic(system, &coupling->group[g]) <= 0) return 1;
  const double time = coupling->temperature_interval * system->time_step / 2;
  mdg_ref_link *first = bath->link + (int64_t)g * coupling->chain.length;
  return mdg_ref_chain_advance(system, g, time, bath->group[g].kinetic, first);
}

void mdg_ref_bath_close_chains(const mdg_system *system, mdg_ref_bath *bath) {
  double before = 0, after = 0;
  for (int32_t g = 0; g < system->coupling->group_count; g++) {
    mdg_ref_group *group = &bath->group[g];
    before += group->kinetic;
    group->keep = advance_chain(system, g, bath);
    group->kinetic *= gsl_pow_2(group->keep);
    after += group->kinetic;
  }
  for (int a = 0; a < 3 && before > 0; a++) bath->motion.row[a] = mdg_scale(after / before, bath->motion.row[a]);
}

static void thermostat(const mdg_system *system, int64_t step, int32_t g, mdg_ref_bath *bath) {
  const mdg_coupling *coupling = system->coupling;
  const mdg_bath *wanted = &coupling->group[g];
  mdg_ref_group *group = &bath->group[g];
  const double span = coupling->temperature_interval * system->time_step, target = target_kinetic(system, wanted);
  if (wanted->freedoms <= 0 || wanted->time < 0 || (wanted->time == 0 && coupling->thermostat != MDG_V_RESCALE)) return;

  if (has_chains(coupling)) {
    group->keep = advance_chain(system, g, bath);
  } else if (coupling->thermostat == MDG_NOSE_HOOVER) {
    if (target == 0) return;
    group->friction += span * gsl_pow_2(2 * M_PI / wanted->time) * (group->kinetic / target - 1);
    /* The new friction does a whole interval's braking at once, so its integral takes that value for all of it. */
    bath->heat += 2 * target * span * group->friction;
    /* The friction acts on the mean of the old and the new velocity. */
    group->gain = 1 / (1 + span * group->friction / 2);
    group->keep = (1 - span * group->friction / 2) * group->gain;
  } else if (group->kinetic > 0) {
    const double ratio = span / wanted->time;
    if (coupling->thermostat == MDG_BERENDSEN)
      group->keep = fmin(fmax(sqrt(1 + ratio * (target / group->kinetic - 1)), 0.8), 1.25);
    else
      group->keep = sqrt(resampled_kinetic(group->kinetic, target, wanted->freedoms, ratio,
                                           mdg_ref_open_stream(coupling->seed, step, 1 + g)) /
                         group->kinetic);
    bath->heat += (1 - gsl_pow_2(group->keep)) * group->kinetic;
  }
}

static double inverse_box_mass(const mdg_coupling *coupling, const mdg_box *box, int a, int b) {
  const double longest = fmax(box->edges.at[0][0], fmax(box->edges.at[1][1], box->edges.at[2][2]));
  return gsl_pow_2(2 * M_PI / coupling->pressure_time) * coupling->compressibility.at[a][b] / (3 * longest);
}

/* How many axes, from x, are scaled alike. */
static int tied_axes(const mdg_coupling *coupling) { return coupling->box_freedom == MDG_ISOTROPIC ? 3 : 2; }

/* B^-T (P - P0), with the upper triangle folded into the lower so that the box stays lower triangular. */
static mdg_mat3 box_force(const mdg_coupling *coupling, const mdg_box *box, const mdg_mat3 *pressure) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&box->edges);
  mdg_mat3 excess = *pressure, force;
  mdg_add_matrix(&excess, -1, &coupling->pressure);
  for (int a = 0; a < 3; a++) {
    force.row[a] = mdg_combine_rows(&excess, reciprocal.row[a]);
    for (int b = 0; b < a; b++) force.at[a][b] += force.at[b][a], force.at[b][a] = 0;
  }
  return force;
}

static void accelerate_box(const mdg_system *system, const mdg_box *box, mdg_ref_bath *bath) {
  const mdg_coupling *coupling = system->coupling;
  const mdg_mat3 force = box_force(coupling, box, &bath->pressure), *edges = &box->edges;
  const double span = coupling->pressure_interval * system->time_step, impulse = span * mdg_determinant(edges);
  mdg_mat3 *velocity = &bath->box_velocity;
  bath->drag = (mdg_mat3){0};
  if (coupling->box_freedom == MDG_ANISOTROPIC) {
    const mdg_mat3 reciprocal = mdg_reciprocal(edges);
    for (int a = 0; a < 3; a++) {
      for (int b = 0; b <= a; b++)
        velocity->at[a][b] += impulse * inverse_box_mass(coupling, box, a, b) * force.at[a][b];
      mdg_add_outer(&bath->drag, span, reciprocal.row[a], velocity->row[a]);
    }
    return;
  }
  /* Built from one rate for each axis, so that rounding cannot shear a triclinic box. */
  const int tied = tied_axes(coupling);
  double mean = 0;
  for (int a = 0; a < tied; a++) mean += force.at[a][a] / edges->at[a][a] / tied;
  const double shared = velocity->at[0][0] / edges->at[0][0] + impulse * inverse_box_mass(coupling, box, 0, 0) * mean;
  const double own = (velocity->at[2][2] + impulse * inverse_box_mass(coupling, box, 2, 2) * force.at[2][2]);
  for (int b = 0; b < 3; b++) {
    const double rate = b < tied ? shared : own / edges->at[2][2];
    bath->drag.at[b][b] = span * rate;
    for (int a = b; a < 3; a++) velocity->at[a][b] = rate * edges->at[a][b];
  }
}

void mdg_ref_bath_begin_step(const mdg_system *system, const mdg_box *box, int64_t step, mdg_ref_bath *bath) {
  const mdg_ref_duties due = mdg_ref_duties_of(system->coupling, step);
  for (int32_t g = 0; g < system->coupling->group_count; g++) {
    bath->group[g].keep = 1;
    bath->group[g].gain = system->coupling->integrator == MDG_VELOCITY_VERLET ? 0.5 : 1;
    if (due.thermostat) thermostat(system, step, g, bath);
  }
  for (int a = 0; a < 3; a++) bath->drag.row[a] = mdg_vec(NAN, NAN, NAN);
  if (due.drag) accelerate_box(system, box, bath);
}

/* The strain of each of `count` axes from `first`, which share one random number. */
static void rescale_axes(const mdg_system *system, double volume, const mdg_mat3 *pressure, int first, int count,
                         mdg_ref_stream *random, mdg_mat3 *strain) {
  const mdg_coupling *coupling = system->coupling;
  const double thermal = system->units.boltzmann * fmax(coupling->group[0].temperature, 0) *
                         system->units.energy_density_to_pressure / volume;
  const double mobility = coupling->compressibility.at[first][first] * coupling->pressure_interval * system->time_step /
                          (3 * coupling->pressure_time);
  double excess = 0;
  for (int a = first; a < first + count; a++) excess += (pressure->at[a][a] - coupling->pressure.at[a][a]) / count;
  const double stretch = expm1(mobility * excess + mdg_ref_normal(random) * sqrt(2 * thermal * mobility / count));
  for (int a = first; a < first + count; a++) strain->at[a][a] = stretch;
}

/* The upper triangle is folded into the lower. Velocities are not scaled, so only the virial does work. */
static void relax_box(const mdg_system *system, mdg_ref_bath *bath, mdg_mat3 *strain) {
  const mdg_coupling *coupling = system->coupling;
  const double response = coupling->pressure_interval * system->time_step / (3 * coupling->pressure_time);
  mdg_mat3 pressure = bath->pressure;
  const bool sheared = coupling->box_freedom == MDG_ANISOTROPIC;
  const int tied = sheared ? 0 : tied_axes(coupling);
  double mean = 0;
  for (int a = 0; a < tied; a++) mean += pressure.at[a][a] / tied;
  for (int a = 0; a < tied; a++) pressure.at[a][a] = mean;
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) {
      if (a != b && !sheared) continue;
      const double part =
          response * coupling->compressibility.at[a][b] * (pressure.at[a][b] - coupling->pressure.at[a][b]);
      strain->at[GSL_MAX(a, b)][GSL_MIN(a, b)] += part;
      bath->work += part * bath->virial.at[a][b];
    }
}

bool mdg_ref_bath_strain(const mdg_system *system, const mdg_box *box, int64_t step, mdg_ref_bath *bath,
                         mdg_mat3 *strain) {
  const mdg_coupling *coupling = system->coupling;
  const mdg_ref_duties due = mdg_ref_duties_of(coupling, step);
  *strain = due.drag ? bath->drag : (mdg_mat3){0};
  if (coupling->barostat == MDG_PARRINELLO_RAHMAN || !due.pressure) return due.drag;
  if (coupling->barostat == MDG_BERENDSEN_BAROSTAT) {
    relax_box(system, bath, strain);
    return true;
  }
  const double volume = mdg_determinant(&box->edges);
  const int tied = tied_axes(coupling);
  mdg_ref_stream random = mdg_ref_open_stream(coupling->seed, step, 0);
  rescale_axes(system, volume, &bath->pressure, 0, tied, &random, strain);
  if (tied < 3) rescale_axes(system, volume, &bath->pressure, 2, 1, &random, strain);
  for (int a = 0; a < 3; a++)
    bath->work += log1p(strain->at[a][a]) * bath->pressure.at[a][a] * volume / system->units.energy_density_to_pressure;
  return true;
}

double mdg_ref_bath_energy(const mdg_system *system, const mdg_box *box, const mdg_ref_bath *bath) {
  const mdg_coupling *coupling = system->coupling;
  double energy = bath->heat + bath->work, of_box = 0;
  for (int32_t g = 0; g < coupling->group_count; g++)
    energy += target_kinetic(system, &coupling->group[g]) *
              gsl_pow_2(bath->group[g].friction * coupling->group[g].time / (2 * M_PI));
  for (int32_t g = 0; bath->link && g < coupling->group_count; g++)
    energy += mdg_ref_chain_energy(system, g, bath->link + (int64_t)g * coupling->chain.length);
  if (coupling->barostat != MDG_PARRINELLO_RAHMAN) return energy;
  for (int a = 0; a < 3; a++) {
    of_box += coupling->pressure.at[a][a] * mdg_determinant(&box->edges) / 3;
    for (int b = 0; b <= a; b++) {
      const double inverse_mass = inverse_box_mass(coupling, box, a, b);
      if (inverse_mass > 0) of_box += gsl_pow_2(bath->box_velocity.at[a][b]) / (2 * inverse_mass);
    }
  }
  return energy + of_box / system->units.energy_density_to_pressure;
}
