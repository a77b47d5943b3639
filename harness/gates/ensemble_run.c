/* Each sample of a coupled run gives a few scores whose mean is zero in the promised ensemble:
 *
 *   u - 1/2 and |2u - 1| - 1/2      u is the kinetic energy's rank in its gamma distribution, so both are uniform
 *   (P - P0) g(V) + k T g'(V)       by parts, for any g, from a density of V that goes as Z(V) exp(-P0 V / k T)
 *
 * A distribution of the kinetic energy that is r times as wide gives (2 / pi) arctan r - 1/2. With
 * g = tanh((V - <V>) / sigma), the volume's score over the mean of g' is the relative error of its variance, with no
 * need to know the compressibility.
 *
 * Every tenth step after 2000 is a sample. The interval is Student's, from 30 block means, at 2e-7 for each of at
 * most five looks. The scores are bounded or nearly so, which keeps block means close to normal. docs/limits.md
 * argues the allowances. */
#include "harness/gates/ensemble_run.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>

#include "harness/model/connections.h"
#include "harness/model/model.h"

enum { BLOCKS = 30, SETTLING_STEPS = 2000, MOST_SAMPLES = MDG_FIRST_SAMPLES << (MDG_ENSEMBLE_LOOKS - 1) };

static const double false_alarm = 1e-6; /* of a check, over all its looks */

static const mdg_estimate limits[MDG_SCORES] = {[MDG_WIDTH] = {.allowance = 0.02, .resolution = 0.08},
                                                [MDG_CENTRE] = {.allowance = 0.02, .resolution = 0.12},
                                                [MDG_VOLUME] = {.allowance = 0.05, .resolution = 0.35},
                                                [MDG_PRESSURE] = {.allowance = 0.05, .resolution = 0.35}};

typedef struct {
  mdg_system system; /* with quicker coupling */
  mdg_coupling coupling;
  double thermal, pressure; /* k T, and P0 as an energy density */
  unsigned score_count;
  int64_t count;
  double *rank, *volume, *excess, *score; /* by sample; `excess` is P - P0 */
  double narrowest, widest;               /* that the shortest edge has been */
} study;

double mdg_common_temperature(const mdg_coupling *coupling) {
  double temperature = 0;
  for (int32_t g = 0; g < coupling->group_count; g++) {
    const mdg_bath *group = &coupling->group[g];
    if (group->time < 0 || (group->time == 0 && coupling->thermostat != MDG_V_RESCALE)) continue;
    if (!(group->temperature > 0) || (temperature > 0 && group->temperature != temperature)) return 0;
    temperature = group->temperature;
  }
  return temperature;
}

/* The distribution does not depend on how fast the coupling acts, so a slow one is made quick. A fluid's box has no
 * shape to keep, and over a long run a small one would fold, so one that has several ways to move is made isotropic. */
static mdg_status quicken(mdg_arena *arena, const mdg_system *warm, study *s, mdg_error *error) {
  MDG_TRY(mdg_system_copy(arena, warm, &s->system, error));
  mdg_coupling *c = s->system.coupling = &s->coupling;
  *c = *warm->coupling;
  MDG_UNSHARE(arena, c->group, c->group_count, error);
  for (int32_t g = 0; g < c->group_count; g++)
    c->group[g].time = fmin(c->group[g].time, (c->thermostat == MDG_NOSE_HOOVER ? 100 : 20) * warm->time_step);
  c->temperature_interval = c->temperature_interval < 5 ? c->temperature_interval : 5;
  c->pressure_interval = 1; /* the error of a finite strain grows with the interval */
  c->pressure_time = fmin(c->pressure_time, (c->barostat == MDG_PARRINELLO_RAHMAN ? 250 : 100) * warm->time_step);

  const mdg_mat3 *given = &warm->coupling->compressibility;
  const int axis = given->at[0][0] > 0 ? 0 : given->at[2][2] > 0 ? 2 : 1;
  if (c->box_freedom != MDG_SEMI_ISOTROPIC || (given->at[0][0] > 0 && given->at[2][2] > 0)) {
    c->box_freedom = MDG_ISOTROPIC;
    c->pressure = c->compressibility = (mdg_mat3){0};
    for (int a = 0; a < 3; a++) {
      c->pressure.at[a][a] = warm->coupling->pressure.at[axis][axis];
      c->compressibility.at[a][a] = given->at[axis][axis];
    }
  }
  /* Noise heats a centre of mass that was stopped, and with a quick thermostat it does so at once. */
  if (c->thermostat == MDG_LANGEVIN && c->momentum_interval) {
    c->momentum_interval = 0;
    MDG_TRY(mdg_count_freedoms(arena, &s->system, error));
    *c = *s->system.coupling;
    s->system.coupling = c;
  }
  s->thermal = warm->units.boltzmann * mdg_common_temperature(c);
  s->pressure = c->pressure.at[axis][axis] / warm->units.energy_density_to_pressure;
  s->score_count = c->barostat != MDG_NO_BAROSTAT && given->at[axis][axis] > 0 ? MDG_SCORES : MDG_VOLUME;
  return MDG_OK;
}

/* The pressure is that along the axes which move. */
static void note_pressure(study *s, const mdg_sample *sample) {
  double virial = 0, axes = 0;
  for (int a = 0; a < 3; a++)
    if (s->coupling.compressibility.at[a][a] > 0)
      virial += sample->virial.at[a][a] + sample->constraint_virial.at[a][a], axes++;
  s->volume[s->count] = mdg_determinant(&sample->box.edges);
  const mdg_vec3 *edge = sample->box.edges.row;
  const double shortest = fmin(mdg_norm(edge[0]), fmin(mdg_norm(edge[1]), mdg_norm(edge[2])));
  s->narrowest = fmin(s->narrowest, shortest);
  s->widest = fmax(s->widest, shortest);
  const double kinetic = mdg_is_velocity_verlet(&s->system) ? sample->kinetic : sample->kinetic_half_step;
  s->excess[s->count] = (2 * kinetic / 3 + virial / axes) / s->volume[s->count] - s->pressure;
}

/* A script's atoms without a thermostat may be frozen, or take long to reach the temperature. */
static bool is_ranked(const mdg_system *system, int32_t group) {
  return system->topology || system->coupling->group[group].time >= 0;
}

static bool ranks_all(const mdg_system *system) {
  for (int32_t g = 0; g < system->coupling->group_count; g++)
    if (!is_ranked(system, g)) return false;
  return true;
}

double mdg_ranked_freedoms(const mdg_system *system) {
  double freedoms = 0;
  for (int32_t g = 0; g < system->coupling->group_count; g++)
    if (is_ranked(system, g)) freedoms += system->coupling->group[g].freedoms;
  return freedoms;
}

static mdg_status measure_ranked_atoms(const mdg_instance *instance, const mdg_system *system, double *kinetic,
                                       mdg_error *error) {
  mdg_vec3 *velocity = system->state->velocity;
  if (mdg_is_velocity_verlet(system))
    MDG_TRY(MDG_CALL(instance, get_level_velocities, error, velocity));
  else
    MDG_TRY(MDG_CALL(instance, get_state, error, NULL, &(mdg_state){.velocity = velocity}));
  for (int64_t i = 0; i < system->atom_count; i++)
    if (!is_ranked(system, system->group[i])) velocity[i] = mdg_vec(0, 0, 0);
  *kinetic = mdg_kinetic_energy(system);
  return MDG_OK;
}

/* What is ranked is what the thermostat acts on: under leap-frog, the velocities of the half steps. */
static mdg_status sample_until(const mdg_instance *instance, study *s, int64_t count, mdg_error *error) {
  const mdg_system *system = &s->system;
  const bool has_barostat = s->score_count > MDG_VOLUME;
  const bool from_sample = mdg_is_velocity_verlet(system) && ranks_all(system);
  for (; s->count < count; s->count++) {
    mdg_sample sample = {.kinetic = NAN, .kinetic_half_step = NAN};
    MDG_TRY(MDG_CALL(instance, run, error, MDG_ENSEMBLE_STRIDE));
    if (from_sample || has_barostat) MDG_TRY(MDG_CALL(instance, observe, error, &sample));
    double kinetic = sample.kinetic;
    if (!from_sample) MDG_TRY(measure_ranked_atoms(instance, system, &kinetic, error));
    s->rank[s->count] = isfinite(kinetic) ? gsl_cdf_gamma_P(kinetic, mdg_ranked_freedoms(system) / 2, s->thermal) : NAN;
    if (has_barostat) note_pressure(s, &sample);
  }
  return MDG_OK;
}

/* With g a constant for MDG_PRESSURE and a tanh for MDG_VOLUME. Returns the allowance for a barostat's own measure, a
 * power of V. */
static double score_volumes(const study *s, mdg_score check) {
  const double mean = gsl_stats_mean(s->volume, 1, s->count), spread = gsl_stats_sd_m(s->volume, 1, s->count, mean);
  double slope = 0;
  for (int64_t n = 0; n < s->count; n++) {
    const double g = tanh((s->volume[n] - mean) / spread), push = s->excess[n] * spread / s->thermal;
    s->score[n] = check == MDG_PRESSURE ? push : -push * g - (1 - g * g);
    slope += (1 - g * g) / (double)s->count;
  }
  for (int64_t n = 0; n < s->count && check == MDG_VOLUME; n++) s->score[n] /= slope;
  return pow(spread / mean, check == MDG_PRESSURE ? 1 : 2);
}

static mdg_estimate estimate_of(const study *s, mdg_score check) {
  mdg_estimate result = limits[check];
  if (check >= MDG_VOLUME) result.allowance += score_volumes(s, check);
  for (int64_t n = 0; n < s->count && check < MDG_VOLUME; n++)
    s->score[n] = (check == MDG_WIDTH ? fabs(2 * s->rank[n] - 1) : s->rank[n]) - 0.5;
  double block[BLOCKS];
  const int64_t length = s->count / BLOCKS;
  for (int b = 0; b < BLOCKS; b++) block[b] = gsl_stats_mean(s->score + b * length, 1, length);
  result.mean = gsl_stats_mean(block, 1, BLOCKS);
  result.interval = gsl_cdf_tdist_Qinv(false_alarm / MDG_ENSEMBLE_LOOKS / 2, BLOCKS - 1) *
                    gsl_stats_sd(block, 1, BLOCKS) / sqrt(BLOCKS);
  return result;
}

static mdg_status take_looks(const mdg_target *target, study *s, int looks, mdg_ensemble_run *run, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_start(target, &s->system, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, SETTLING_STEPS));
  for (bool undecided = true; looks ? run->looks < looks : undecided && run->looks < MDG_ENSEMBLE_LOOKS; run->looks++) {
    MDG_TRY(sample_until(&instance, s, (int64_t)MDG_FIRST_SAMPLES << run->looks, error));
    undecided = false;
    for (mdg_score check = 0; check < s->score_count; check++) {
      run->estimate[run->looks][check] = estimate_of(s, check);
      undecided |= mdg_is_undecided(run->estimate[run->looks][check]);
    }
  }
  return MDG_OK;
}

mdg_status mdg_ensemble_sample(const mdg_target *target, const mdg_system *system, uint64_t seed, int looks,
                               mdg_ensemble_run *run, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  study s = {.narrowest = INFINITY};
  MDG_TRY(quicken(&arena, system, &s, error));
  s.coupling.seed += seed;
  double **arrays[] = {&s.rank, &s.volume, &s.excess, &s.score};
  for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++) MDG_NEW(&arena, *arrays[n], MOST_SAMPLES, error);

  *run = (mdg_ensemble_run){.score_count = s.score_count};
  const mdg_status status = take_looks(target, &s, looks, run, error);
  run->cramped = s.narrowest - 2 * system->cutoff < (s.widest - s.narrowest) / 2;
  if (status != MDG_ERROR_UNSTABLE) return status;
  run->blew_up = true;
  run->blow_up = *error;
  return MDG_OK;
}
