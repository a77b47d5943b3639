/* The `ensemble` gate. Each sample of a coupled run gives a few scores whose mean is zero in the promised ensemble:
 *
 *   u - 1/2 and |2u - 1| - 1/2      u is the kinetic energy's rank in its gamma distribution, so both are uniform
 *   (P - P0) g(V) + k T g'(V)       by parts, for any g, from a density of V that goes as Z(V) exp(-P0 V / k T)
 *
 * docs/dynamics.md argues the limits. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <inttypes.h>

#include "harness/gates/each.h"
#include "harness/model.h"

enum { STRIDE = 10, BLOCKS = 30, FIRST_SAMPLES = 40 * BLOCKS, LOOKS = 5, MOST_SAMPLES = FIRST_SAMPLES << (LOOKS - 1) };
enum { LEAST_FREEDOMS = 30, MOST_ATOMS = 3000 };

static const double false_alarm = 1e-6; /* of a check, over all its looks */

/* Pair terms a step that a CPU is given: about a second for a built-in case and some minutes for a user's own. */
static const double built_in_work = 1500, own_work = 5e5;

enum { WIDTH, CENTRE, VOLUME, PRESSURE, CHECKS };

static const struct {
  const char *part, *subject;
  double allowance;  /* for the error of finite steps */
  double resolution; /* the widest interval that counts as a result */
} checks[CHECKS] = {
    [WIDTH] = {NULL, "the kinetic energy's mean distance in rank from the median (too narrow if negative)", 0.02, 0.08},
    [CENTRE] = {"temperature", "the kinetic energy's mean rank", 0.02, 0.12},
    [VOLUME] = {"volume", "the volume's variance, as a share of what the pressure's response to it implies,", 0.05,
                0.35},
    [PRESSURE] = {"pressure", "the mean pressure, in units of k T over the volume's deviation,", 0.05, 0.35}};

typedef struct {
  mdg_system system; /* with quicker coupling */
  mdg_coupling coupling;
  double thermal, pressure; /* k T, and P0 as an energy density */
  int check_count;
  int64_t count;
  double *rank, *volume, *excess, *score; /* by sample; `excess` is P - P0 */
} study;

typedef struct {
  double mean, interval, allowance;
} estimate;

static double common_temperature(const mdg_coupling *coupling) {
  double temperature = 0;
  for (int32_t g = 0; g < coupling->group_count; g++) {
    const mdg_bath *group = &coupling->group[g];
    if (group->time < 0 || (group->time == 0 && coupling->thermostat != MDG_V_RESCALE)) continue;
    if (!(group->temperature > 0) || (temperature > 0 && group->temperature != temperature)) return 0;
    temperature = group->temperature;
  }
  return temperature;
}

static double work_of_step(const mdg_system *system) {
  const mdg_nonbonded *nonbonded = system->nonbonded;
  const double atoms = (double)system->atom_count, density = atoms / mdg_determinant(&system->box.edges);
  const int meshes = (nonbonded->coulomb == MDG_EWALD) + (nonbonded->lj_mesh != MDG_MIX_NONE);
  return atoms * (5 + density * 4 * M_PI / 3 * pow(system->cutoff, 3)) + 5 * (double)system->topology->bonded_count +
         10.0 * meshes * nonbonded->mesh[0] * nonbonded->mesh[1] * nonbonded->mesh[2];
}

static const char *reason_to_skip(const mdg_trial *trial) {
  const mdg_system *system = trial->warm;
  if (trial->input->no_dynamics) return trial->input->no_dynamics;
  if (!system->coupling || system->coupling->thermostat == MDG_NO_THERMOSTAT) return "the case has no thermostat";
  if (common_temperature(system->coupling) == 0) return "the groups are not coupled to one temperature above zero";
  if (mdg_freedoms(system) < LEAST_FREEDOMS) return "so few atoms do not share their energy out";
  if (system->atom_count > MOST_ATOMS) return "the gate takes up to 200,000 steps, so it stops at 3,000 atoms";
  if (!trial->target->backend->uses_gpu && work_of_step(system) > (trial->input->built_in ? built_in_work : own_work))
    return "the case's steps cost too much on a CPU for the tens of thousands that the gate takes";
  return NULL;
}

/* The distribution does not depend on how fast the baths act, so slow ones are made quick. A fluid's box has no shape
 * to keep, and over a long run a small one would fold, so one that has several ways to move is made isotropic. */
static mdg_status quicken(mdg_arena *arena, const mdg_system *warm, study *s, mdg_error *error) {
  MDG_TRY(mdg_system_copy(arena, warm, &s->system, error));
  mdg_coupling *c = s->system.coupling = &s->coupling;
  *c = *warm->coupling;
  MDG_NEW(arena, c->group, c->group_count, error);
  for (int32_t g = 0; g < c->group_count; g++) {
    c->group[g] = warm->coupling->group[g];
    c->group[g].time = fmin(c->group[g].time, (c->thermostat == MDG_NOSE_HOOVER ? 100 : 20) * warm->time_step);
  }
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
  s->thermal = warm->units.boltzmann * common_temperature(c);
  s->pressure = c->pressure.at[axis][axis] / warm->units.energy_density_to_pressure;
  s->check_count = c->barostat != MDG_NO_BAROSTAT && given->at[axis][axis] > 0 ? CHECKS : VOLUME;
  return MDG_OK;
}

/* The pressure is that along the axes which move. */
static mdg_status sample_pressure(const mdg_engine *engine, study *s, mdg_error *error) {
  mdg_sample sample = {.kinetic_half_step = NAN};
  MDG_TRY(MDG_CALL(engine, observe, error, &sample));
  double virial = 0, axes = 0;
  for (int a = 0; a < 3; a++)
    if (s->coupling.compressibility.at[a][a] > 0)
      virial += sample.virial.at[a][a] + sample.constraint_virial.at[a][a], axes++;
  s->volume[s->count] = mdg_determinant(&sample.box.edges);
  s->excess[s->count] = (2 * sample.kinetic_half_step / 3 + virial / axes) / s->volume[s->count] - s->pressure;
  return MDG_OK;
}

/* The thermostats act on the velocities of the half steps, so those are the ones that are ranked. */
static mdg_status sample_until(const mdg_engine *engine, study *s, int64_t count, mdg_error *error) {
  for (; s->count < count; s->count++) {
    MDG_TRY(MDG_CALL(engine, run, error, STRIDE));
    MDG_TRY(MDG_CALL(engine, get_state, error, NULL, &(mdg_state){.velocity = s->system.state->velocity}));
    const double kinetic = mdg_kinetic_energy(&s->system);
    s->rank[s->count] = isfinite(kinetic) ? gsl_cdf_gamma_P(kinetic, mdg_freedoms(&s->system) / 2, s->thermal) : NAN;
    if (s->check_count > VOLUME) MDG_TRY(sample_pressure(engine, s, error));
  }
  return MDG_OK;
}

/* With g a constant for PRESSURE and a tanh for VOLUME. Returns the allowance for a barostat's own measure, a power of
 * V. */
static double score_volumes(const study *s, int check) {
  const double mean = gsl_stats_mean(s->volume, 1, s->count), spread = gsl_stats_sd_m(s->volume, 1, s->count, mean);
  double slope = 0;
  for (int64_t n = 0; n < s->count; n++) {
    const double g = tanh((s->volume[n] - mean) / spread), push = s->excess[n] * spread / s->thermal;
    s->score[n] = check == PRESSURE ? push : -push * g - (1 - g * g);
    slope += (1 - g * g) / (double)s->count;
  }
  for (int64_t n = 0; n < s->count && check == VOLUME; n++) s->score[n] /= slope;
  return pow(spread / mean, check == PRESSURE ? 1 : 2);
}

static estimate estimate_of(const study *s, int check) {
  estimate result = {.allowance = checks[check].allowance};
  if (check >= VOLUME) result.allowance += score_volumes(s, check);
  for (int64_t n = 0; n < s->count && check < VOLUME; n++)
    s->score[n] = (check == WIDTH ? fabs(2 * s->rank[n] - 1) : s->rank[n]) - 0.5;
  double block[BLOCKS];
  const int64_t length = s->count / BLOCKS;
  for (int b = 0; b < BLOCKS; b++) block[b] = gsl_stats_mean(s->score + b * length, 1, length);
  result.mean = gsl_stats_mean(block, 1, BLOCKS);
  result.interval =
      gsl_cdf_tdist_Qinv(false_alarm / LOOKS / 2, BLOCKS - 1) * gsl_stats_sd(block, 1, BLOCKS) / sqrt(BLOCKS);
  return result;
}

/* Not so for NaN, which fails. */
static bool is_undecided(estimate e, int check) {
  return fabs(e.mean) <= e.allowance + e.interval && e.interval > checks[check].resolution;
}

static mdg_status judge(const mdg_trial *trial, const study *s, int check, mdg_error *error) {
  const estimate e = estimate_of(s, check);
  const int64_t steps = s->count * STRIDE;
  if (is_undecided(e, check)) {
    mdg_error reason;
    mdg_error_write(&reason, "%" PRId64 " steps cannot tell: %s is off by %.3g +/- %.3g", steps, checks[check].subject,
                    e.mean, e.interval);
    return mdg_gate_skip(trial, "ensemble", checks[check].part, reason.message, error);
  }
  json_t *details = json_pack("{s:I}", "steps", (json_int_t)steps);
  (void)json_object_set_new(details, "deviation", json_real(e.mean));
  (void)json_object_set_new(details, "interval", json_real(e.interval));
  const mdg_measurement finding = {"ensemble", checks[check].part, fabs(e.mean), e.allowance + e.interval, details};
  return mdg_gate_judge(trial, finding, error, "over %" PRId64 " steps %s is off by %.3g +/- %.3g; the limit is %.3g",
                        steps, checks[check].subject, e.mean, e.interval, e.allowance);
}

mdg_status mdg_gate_ensemble(const mdg_trial *trial, mdg_error *error) {
  const char *reason = reason_to_skip(trial);
  if (reason) return mdg_gate_skip(trial, "ensemble", NULL, reason, error);
  MDG_SCOPED_ARENA(arena);
  study s = {0};
  MDG_SCOPED_ENGINE(engine);
  MDG_TRY(quicken(&arena, trial->warm, &s, error));
  s.coupling.seed += trial->seed;
  double **arrays[] = {&s.rank, &s.volume, &s.excess, &s.score};
  for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++) MDG_NEW(&arena, *arrays[n], MOST_SAMPLES, error);

  MDG_TRY(mdg_engine_start(trial->target, &s.system, &engine, error));
  MDG_TRY(MDG_CALL(&engine, run, error, FIRST_SAMPLES * STRIDE / 6));
  bool undecided = true;
  for (int look = 0; look < LOOKS && undecided; look++) {
    MDG_TRY(sample_until(&engine, &s, (int64_t)FIRST_SAMPLES << look, error));
    undecided = false;
    for (int check = 0; check < s.check_count; check++) undecided |= is_undecided(estimate_of(&s, check), check);
  }
  for (int check = 0; check < s.check_count; check++) MDG_TRY(judge(trial, &s, check, error));
  return MDG_OK;
}
