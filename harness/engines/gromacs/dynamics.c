/* What the .mdp says about motion: the integrator, constraints, coupling and the first velocities. */
#include <gsl/gsl_randist.h>
#include <inttypes.h>

#include "harness/engines/gromacs/reader.h"

enum { LONGEST_DEFAULT_INTERVAL = 100, UNCOUPLED_INTERVAL = 10, LONGEST_CHAIN = 1000 };

/* The default is the largest divisor of 100 that fits `samples` times into the coupling time. */
static mdg_status read_interval(const mdg_gmx *gmx, const char *key, double steps_in_time, int samples,
                                int32_t *interval) {
  int64_t value = -1;
  MDG_TRY(mdg_gmx_integer(gmx, key, -1, INT32_MAX, &value));
  if (value == 0) return MDG_GMX_BAD(gmx, key, "the value must be positive, or -1 for the default");
  if (value < 0) {
    const double longest = steps_in_time / samples + 0.001; /* with grompp's allowance for rounding */
    value = LONGEST_DEFAULT_INTERVAL;
    while (value > 1 && ((double)value > longest || LONGEST_DEFAULT_INTERVAL % value != 0)) value--;
  }
  *interval = (int32_t)value;
  return MDG_OK;
}

/* GROMACS draws a seed of -1 at random. Here a case is the same in every run. */
static mdg_status read_seed(const mdg_gmx *gmx, const char *key, uint64_t *seed) {
  int64_t value = -1;
  MDG_TRY(mdg_gmx_integer(gmx, key, INT64_MIN, INT64_MAX, &value));
  *seed = value == -1 ? 1 : (uint64_t)value;
  return MDG_OK;
}

static int64_t first_outside(const mdg_gmx *gmx, const int32_t *group) {
  for (int64_t i = 0; i < gmx->atom_count; i++)
    if (group[i] < 0) return i;
  return -1;
}

static mdg_status read_baths(mdg_gmx *gmx, const mdg_system *system) {
  mdg_coupling *coupling = system->coupling;
  const mdg_words names = mdg_gmx_option(gmx, "tc-grps");
  mdg_words times = mdg_gmx_option(gmx, "tau-t"), temperatures = mdg_gmx_option(gmx, "ref-t");
  if (names.count == 0 || times.count != names.count || temperatures.count != names.count)
    return MDG_BAD(&names,
                   "each group needs a tau-t and a ref-t; there are %" PRId64 " groups, %" PRId64 " and %" PRId64,
                   names.count, times.count, temperatures.count);
  MDG_TRY(mdg_gmx_assign_groups(gmx, &names, system->group));
  const int64_t outside = first_outside(gmx, system->group);
  if (outside >= 0) return MDG_BAD(&names, "atom %" PRId64 " is in none of the groups", outside + 1);
  coupling->group_count = (int32_t)names.count;
  MDG_RESIZE(&gmx->result->arena, coupling->group, names.count, gmx->error);
  double shortest = INFINITY;
  for (mdg_bath *bath = coupling->group; bath < coupling->group + names.count; bath++) {
    MDG_TRY(mdg_take_real(&times, "a time", &bath->time));
    MDG_TRY(mdg_take_not_negative(&temperatures, "a temperature", &bath->temperature));
    if (bath->time == 0 && coupling->thermostat != MDG_V_RESCALE) bath->time = -1;
    if (bath->time > 0) shortest = fmin(shortest, bath->time);
    if (bath->time > 0 && bath->temperature == 0 && coupling->thermostat == MDG_NOSE_HOOVER)
      return MDG_BAD(&temperatures, "Nose-Hoover needs a temperature above 0");
  }
  if (coupling->thermostat == MDG_LANGEVIN) return MDG_OK;
  const int samples = coupling->thermostat == MDG_NOSE_HOOVER ? 20 : 5;
  return read_interval(gmx, "nsttcouple", shortest / system->time_step, samples, &coupling->temperature_interval);
}

/* grompp makes a shorter chain 1 long, and leap-frog has none. */
static mdg_status read_chain(const mdg_gmx *gmx, mdg_coupling *coupling) {
  if (coupling->thermostat != MDG_NOSE_HOOVER || coupling->integrator != MDG_VELOCITY_VERLET) return MDG_OK;
  int64_t length = 10;
  MDG_TRY(mdg_gmx_integer(gmx, "nh-chain-length", INT32_MIN, LONGEST_CHAIN, &length));
  coupling->chain = (mdg_chain){.length = length < 1 ? 1 : (int32_t)length, .loops = 5, .weighted = true};
  return MDG_OK;
}

static mdg_status read_thermostat(mdg_gmx *gmx, const mdg_system *system) {
  enum { OLD_BERENDSEN = MDG_NOSE_HOOVER + 1 };
  int kind = MDG_NO_THERMOSTAT;
  MDG_TRY(mdg_gmx_choice(gmx, "tcoupl", "No|V-rescale|Berendsen|Nose-Hoover|yes|Andersen|Andersen-massive", &kind));
  mdg_coupling *coupling = system->coupling;
  if (coupling->thermostat == MDG_LANGEVIN) {
    if (mdg_gmx_option(gmx, "tc-grps").count == 0) return mdg_gmx_forbid_steps(gmx, "integrator", " without tc-grps");
    const mdg_words line = mdg_gmx_option(gmx, "tcoupl");
    if (kind != MDG_NO_THERMOSTAT) mdg_gmx_note(gmx, &line, "ignored, as sd is its own thermostat");
  } else {
    if (kind > OLD_BERENDSEN) return mdg_gmx_forbid_steps(gmx, "tcoupl", "");
    coupling->thermostat = kind == OLD_BERENDSEN ? MDG_BERENDSEN : (mdg_thermostat)kind;
  }
  MDG_TRY(read_chain(gmx, coupling));
  const mdg_words annealing = mdg_gmx_option(gmx, "annealing");
  for (int64_t n = 0; n < annealing.count; n++)
    if (!mdg_gmx_same(annealing.word[n], "no")) MDG_TRY(mdg_gmx_forbid_steps(gmx, "annealing", ""));
  return coupling->thermostat == MDG_NO_THERMOSTAT ? MDG_OK : read_baths(gmx, system);
}

/* One number, two (xy and z), or six (xx, yy, zz, xy, xz, yz). GROMACS ignores any more. */
static mdg_status read_tensor(const mdg_gmx *gmx, const char *key, mdg_box_freedom freedom, mdg_gmx_taker take,
                              mdg_mat3 *tensor) {
  static const int counts[] = {[MDG_ISOTROPIC] = 1, [MDG_SEMI_ISOTROPIC] = 2, [MDG_ANISOTROPIC] = 6};
  mdg_words line = mdg_gmx_option(gmx, key);
  if (line.count < counts[freedom]) return MDG_BAD(&line, "this pcoupltype needs %d of these", counts[freedom]);
  double v[6] = {0};
  for (int n = 0; n < counts[freedom]; n++) MDG_TRY(take(&line, "a value", &v[n]));
  if (mdg_words_left(&line)) mdg_gmx_note(gmx, &line, "this pcoupltype uses only the first %d", counts[freedom]);
  if (freedom != MDG_ANISOTROPIC) {
    v[2] = v[counts[freedom] - 1];
    v[1] = v[0];
  }
  *tensor = (mdg_mat3){{{v[0], v[3], v[4]}, {v[3], v[1], v[5]}, {v[4], v[5], v[2]}}};
  return MDG_OK;
}

/* Of what is supported, only C-rescale uses it. Here that takes the first group's ref-t. */
static mdg_status read_ensemble_temperature(mdg_gmx *gmx, const mdg_coupling *coupling) {
  static const char key[] = "ensemble-temperature-setting";
  enum { AUTO, CONSTANT };
  int setting = AUTO;
  double temperature = -1;
  MDG_TRY(mdg_gmx_choice(gmx, key, "auto|constant|variable|not-available", &setting));
  MDG_TRY(mdg_gmx_real(gmx, "ensemble-temperature", mdg_take_real, &temperature));
  if (coupling->barostat != MDG_C_RESCALE || setting == AUTO) return MDG_OK;
  if (setting == CONSTANT && temperature == coupling->group[0].temperature) return MDG_OK;
  return mdg_gmx_forbid_steps(gmx, key, " with C-rescale, unless it is constant at the first group's ref-t");
}

static mdg_status read_barostat(mdg_gmx *gmx, const mdg_system *system) {
  mdg_coupling *coupling = system->coupling;
  enum { OLD_BERENDSEN = MDG_BERENDSEN_BAROSTAT + 1 };
  int kind = MDG_NO_BAROSTAT, freedom = MDG_ISOTROPIC;
  MDG_TRY(mdg_gmx_choice(gmx, "pcoupl", "No|Parrinello-Rahman|C-rescale|Berendsen|Isotropic|MTTK", &kind));
  MDG_TRY(mdg_gmx_choice(gmx, "pcoupltype", "Isotropic|Semiisotropic|Anisotropic|Surface-Tension", &freedom));
  if (kind == MDG_NO_BAROSTAT) return MDG_OK;
  if (kind > OLD_BERENDSEN) return mdg_gmx_forbid_steps(gmx, "pcoupl", "");
  if (kind == OLD_BERENDSEN) kind = MDG_BERENDSEN_BAROSTAT;
  if (kind == MDG_PARRINELLO_RAHMAN && coupling->integrator == MDG_VELOCITY_VERLET)
    return mdg_gmx_forbid_steps(gmx, "pcoupl", " with md-vv");
  if (kind == MDG_BERENDSEN_BAROSTAT && coupling->chain.length)
    return mdg_gmx_forbid_steps(gmx, "pcoupl", " with md-vv and Nose-Hoover");
  if (freedom > MDG_ANISOTROPIC) return mdg_gmx_forbid_steps(gmx, "pcoupltype", "");
  if (kind == MDG_C_RESCALE && freedom == MDG_ANISOTROPIC)
    return mdg_gmx_forbid_steps(gmx, "pcoupltype", " with C-rescale");
  if (kind == MDG_C_RESCALE && coupling->thermostat == MDG_NO_THERMOSTAT)
    return mdg_gmx_forbid_steps(gmx, "pcoupl", " without a thermostat, which gives it its temperature");
  coupling->barostat = kind;
  coupling->box_freedom = freedom;
  coupling->pressure_time = 5;
  MDG_TRY(mdg_gmx_real(gmx, "tau-p", mdg_take_positive, &coupling->pressure_time));
  MDG_TRY(read_tensor(gmx, "ref-p", freedom, mdg_take_real, &coupling->pressure));
  MDG_TRY(read_tensor(gmx, "compressibility", freedom, mdg_take_not_negative, &coupling->compressibility));
  double sum = 0;
  for (int a = 0; a < 3; a++) sum += mdg_norm(coupling->compressibility.row[a]);
  if (sum == 0) return MDG_GMX_BAD(gmx, "compressibility", "a barostat needs a value above 0");
  const int samples = kind == MDG_PARRINELLO_RAHMAN ? 200 : 25;
  return read_interval(gmx, "nstpcouple", coupling->pressure_time / system->time_step, samples,
                       &coupling->pressure_interval);
}

static mdg_status read_momentum_removal(mdg_gmx *gmx, mdg_system *system) {
  mdg_coupling *coupling = system->coupling;
  enum { LINEAR, NONE };
  int mode = LINEAR;
  int64_t interval = 100;
  MDG_TRY(mdg_gmx_choice(gmx, "comm-mode", "Linear|None|Angular|Linear-acceleration-correction", &mode));
  MDG_TRY(mdg_gmx_integer(gmx, "nstcomm", 0, INT32_MAX, &interval));
  if (mode == NONE || interval == 0) return MDG_OK;
  coupling->momentum_interval = (int32_t)interval;
  if (mode != LINEAR) return mdg_gmx_forbid_steps(gmx, "comm-mode", "");
  const mdg_words names = mdg_gmx_option(gmx, "comm-grps");
  if (names.count == 0) return MDG_OK;
  int32_t *group;
  MDG_NEW(&gmx->result->arena, group, gmx->atom_count, gmx->error);
  MDG_TRY(mdg_gmx_assign_groups(gmx, &names, group));
  if (names.count == 1 && first_outside(gmx, group) < 0) return MDG_OK;
  coupling->momentum_group_count = (int32_t)names.count;
  system->momentum_group = group;
  return MDG_OK;
}

static mdg_status read_lincs(mdg_gmx *gmx, mdg_topology *topology) {
  int shake = 0;
  int64_t order = 4, iterations = 1;
  double angle = 30;
  MDG_TRY(mdg_gmx_choice(gmx, "constraint-algorithm", "Lincs|Shake", &shake));
  MDG_TRY(mdg_gmx_integer(gmx, "lincs-order", 0, 1000, &order));
  MDG_TRY(mdg_gmx_integer(gmx, "lincs-iter", 0, 1000, &iterations));
  MDG_TRY(mdg_gmx_real(gmx, "lincs-warnangle", mdg_take_positive, &angle));
  topology->lincs_order = (int32_t)order;
  topology->lincs_iterations = (int32_t)iterations;
  topology->max_rotation = fmin(angle, 90) * MDG_GMX_DEGREE;
  return shake && topology->constraint_count > 0 ? mdg_gmx_forbid_steps(gmx, "constraint-algorithm", "") : MDG_OK;
}

static mdg_status read_integrator(mdg_gmx *gmx, mdg_system *system) {
  enum { MD, MD_VV, SD };
  int integrator = MD, multiple_steps = 0, continues = 0;
  MDG_TRY(mdg_gmx_choice(gmx, "integrator", "md|md-vv|sd|md-vv-avek|bd|steep|cg|l-bfgs|nm", &integrator));
  MDG_TRY(mdg_gmx_choice(gmx, "mts", "no|yes", &multiple_steps));
  MDG_TRY(mdg_gmx_choice(gmx, "continuation", "no|yes", &continues));
  if (integrator > SD) MDG_TRY(mdg_gmx_forbid_steps(gmx, "integrator", ""));
  if (multiple_steps) MDG_TRY(mdg_gmx_forbid_steps(gmx, "mts", ""));
  if (integrator == MD_VV) system->coupling->integrator = MDG_VELOCITY_VERLET;
  if (integrator == SD) system->coupling->thermostat = MDG_LANGEVIN;
  /* mdrun takes md-vv's velocities to be level with the positions only in a new run. */
  system->staggered = integrator != MD_VV || continues;
  system->unconstrained = !continues;
  system->time_step = 0.001;
  MDG_TRY(mdg_gmx_real(gmx, "dt", mdg_take_positive, &system->time_step));
  return mdg_gmx_integer(gmx, "nsteps", -1, INT64_C(1) << 53, &gmx->result->run_steps);
}

mdg_status mdg_gmx_read_dynamics(mdg_gmx *gmx, mdg_system *system) {
  mdg_coupling *coupling = system->coupling;
  *coupling = (mdg_coupling){.group_count = 1,
                             .temperature_interval = UNCOUPLED_INTERVAL,
                             .pressure_interval = UNCOUPLED_INTERVAL,
                             .pressure_time = 1};
  MDG_NEW(&gmx->result->arena, coupling->group, 1, gmx->error);
  coupling->group->time = -1;
  MDG_TRY(read_integrator(gmx, system));
  MDG_TRY(read_lincs(gmx, system->topology));
  MDG_TRY(read_thermostat(gmx, system));
  MDG_TRY(read_barostat(gmx, system));
  MDG_TRY(read_ensemble_temperature(gmx, coupling));
  MDG_TRY(read_momentum_removal(gmx, system));
  return read_seed(gmx, "ld-seed", &coupling->seed);
}

/* As grompp does: Maxwell's distribution, scaled to the temperature over 3 N freedoms, less the centre of mass. */
static void draw_velocities(const mdg_system *system, const gsl_rng *random, double temperature) {
  mdg_vec3 *velocity = system->state->velocity, momentum = {{0}};
  double mass = 0, twice_kinetic = 0, freedoms = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!system->mobile[i]) continue;
    freedoms += 3;
    for (int a = 0; a < 3; a++) velocity[i].at[a] = gsl_ran_gaussian_ziggurat(random, 1 / sqrt(system->mass[i]));
    mass += system->mass[i];
    momentum = mdg_add_scaled(momentum, system->mass[i], velocity[i]);
    twice_kinetic += system->mass[i] * mdg_dot(velocity[i], velocity[i]);
  }
  const double scale = sqrt(freedoms * system->units.boltzmann * temperature / twice_kinetic);
  for (int64_t i = 0; i < system->atom_count; i++)
    if (system->mobile[i]) velocity[i] = mdg_scale(scale, mdg_add_scaled(velocity[i], -1 / mass, momentum));
}

mdg_status mdg_gmx_start_motion(mdg_gmx *gmx, mdg_system *system) {
  int generates = 0;
  MDG_TRY(mdg_gmx_choice(gmx, "gen-vel", "no|yes", &generates));
  if (!generates) return MDG_OK;
  if (!system->unconstrained) return MDG_GMX_BAD(gmx, "gen-vel", "new velocities are not a continuation");
  double temperature = 300;
  uint64_t seed;
  MDG_TRY(mdg_gmx_real(gmx, "gen-temp", mdg_take_not_negative, &temperature));
  MDG_TRY(read_seed(gmx, "gen-seed", &seed));
  char *state;
  MDG_NEW(&gmx->arena, state, (int64_t)gsl_rng_mt19937->size, gmx->error);
  const gsl_rng random = {.type = gsl_rng_mt19937, .state = state};
  gsl_rng_set(&random, seed);
  draw_velocities(system, &random, temperature);
  return MDG_OK;
}
