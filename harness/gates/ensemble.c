/* The `ensemble` gate. A score within its limit passes. One that is not is held against the reference's with the same
 * methods. If the two agree, the methods are the cause, and the kernels are judged on an ideal gas under stochastic
 * coupling, whose distribution is the promised one beyond doubt.
 *
 * Beside the reference, which takes as many samples as its budget allows, a back end fails if:
 *
 *  - their scores differ by more than both intervals, plus the allowance if the reference misses the limit too;
 *  - its interval is over the resolution, and 4 times the reference's;
 *  - it blows up and the reference does not, unless the reference's box came near to twice the cut-off too.
 *
 * If the reference can afford no samples, a miss has a finding only where theory gives the cause, and otherwise
 * could not tell. */
#include <inttypes.h>

#include "harness/gates/each.h"
#include "harness/gates/ensemble_run.h"
#include "harness/model/model.h"
#include "harness/model/potentials/mesh.h"
#include "harness/model/random.h"
#include "harness/model/variants.h"

enum { LEAST_FREEDOMS = 30, MOST_ATOMS = 3000, TEXT_SIZE = 1200 };
/* The gas fills a cube of this many cut-offs, which leaves its volume room to fall 64-fold. */
enum { GAS_ATOMS = 64, GAS_EDGE = 8 };
/* Its time constants, in steps. An Euler step widens the volume's variance by 1/80, inside its allowance. */
enum { GAS_THERMOSTAT_STEPS = 6, GAS_BAROSTAT_STEPS = 40 };
/* The chain's period is no multiple of the stride between samples. */
enum { GAS_CHAIN_STEPS = 37, GAS_CHAIN_LENGTH = 6 };

/* Pair terms per step that a CPU is given: about a second for a built-in case and some minutes for a user's own. */
static const double built_in_work = 1500, own_work = 5e5;
/* Pair terms of a whole run of the reference, beside a target that may be a thousand times faster. */
static const double reference_work = 2e10;
/* An interval this many times the reference's is the kernel's own noise. */
static const double interval_ratio = 4;

static const struct {
  const char *part, *subject;
} checks[MDG_SCORES] = {
    [MDG_WIDTH] = {NULL, "the kinetic energy's mean distance in rank from the median (too narrow if negative)"},
    [MDG_CENTRE] = {"temperature", "the kinetic energy's mean rank"},
    [MDG_VOLUME] = {"volume", "the volume's variance, as a share of what the pressure's response to it implies,"},
    [MDG_PRESSURE] = {"pressure", "the mean pressure, in units of k T over the volume's deviation,"}};

typedef struct {
  const mdg_trial *trial;
  mdg_system system;
  mdg_ensemble_run own, reference, gas; /* the last two only if the first misses a limit */
  bool has_reference;                   /* it could afford to run */
} inquiry;

static double work_of_step(const mdg_system *system) {
  const double atoms = (double)system->atom_count;
  const double bonded = system->topology ? (double)system->topology->bonded_count : 0;
  return mdg_pair_work(system) - 5 * atoms + 5 * bonded + mdg_mesh_work(system);
}

static const char *reason_to_skip(const mdg_trial *trial, const mdg_system *system) {
  if (trial->input->no_dynamics) return trial->input->no_dynamics;
  if (!system->coupling || system->coupling->thermostat == MDG_NO_THERMOSTAT) return "the case has no thermostat";
  if (mdg_common_temperature(system->coupling) == 0) return "the groups are not coupled to one temperature above zero";
  if (mdg_ranked_freedoms(system) < LEAST_FREEDOMS) return "so few atoms do not share their energy out";
  if (system->atom_count > MOST_ATOMS) return "the gate takes up to 200,000 steps, so it stops at 3,000 atoms";
  if (!trial->target->backend->uses_gpu && work_of_step(system) > (trial->input->built_in ? built_in_work : own_work))
    return "the case's steps cost too much on a CPU for the tens of thousands that the gate takes";
  return NULL;
}

mdg_status mdg_ensemble_applies(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system system = *trial->warm;
  MDG_TRY(mdg_coarsen_mesh(&scratch, &system, error));
  const char *reason = reason_to_skip(trial, &system);
  return reason ? MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "%s", reason) : MDG_OK;
}

/* Every group is under v-rescale or the case's Langevin friction, and C-rescale holds the gas at its own pressure if
 * the case has a barostat. Parrinello-Rahman acts a step after it measures, which drives a box that nothing but the
 * thermostat damps. */
static mdg_status couple_gas(mdg_arena *arena, const mdg_coupling *given, mdg_system *gas, mdg_error *error) {
  const double temperature = mdg_common_temperature(given), volume = mdg_determinant(&gas->box.edges);
  mdg_coupling *c = gas->coupling;
  *c = (mdg_coupling){.thermostat = given->thermostat == MDG_LANGEVIN ? MDG_LANGEVIN : MDG_V_RESCALE,
                      .temperature_interval = 1,
                      .group_count = given->group_count,
                      .barostat = given->barostat == MDG_NO_BAROSTAT ? MDG_NO_BAROSTAT : MDG_C_RESCALE,
                      .pressure_interval = 1,
                      .pressure_time = GAS_BAROSTAT_STEPS * gas->time_step,
                      .seed = given->seed,
                      .integrator = given->integrator};
  MDG_NEW(arena, c->group, c->group_count, error);
  for (int32_t g = 0; g < c->group_count; g++)
    c->group[g] = (mdg_bath){temperature, GAS_THERMOSTAT_STEPS * gas->time_step, 0};
  for (int64_t i = 0; i < gas->atom_count; i++) c->group[gas->group[i]].freedoms += 3;
  const double density = (double)gas->atom_count / volume;
  const double pressure = density * gas->units.boltzmann * temperature * gas->units.energy_density_to_pressure;
  for (int a = 0; a < 3; a++) {
    c->pressure.at[a][a] = pressure;
    c->compressibility.at[a][a] = 1 / pressure;
  }
  return MDG_OK;
}

/* Without a topology, back ends have no thermostat but the chain. A long one leaves no doubt either. */
static mdg_status chain_gas(mdg_arena *arena, const mdg_coupling *given, mdg_system *gas, mdg_error *error) {
  mdg_coupling *c = gas->coupling;
  *c = *given;
  c->group_count = 1;
  c->chain.length = GAS_CHAIN_LENGTH;
  MDG_NEW(arena, c->group, 1, error);
  *c->group = (mdg_bath){mdg_common_temperature(given), GAS_CHAIN_STEPS * gas->time_step, 3 * (double)gas->atom_count};
  for (int64_t i = 0; i < gas->atom_count; i++) {
    gas->group[i] = 0;
    gas->mobile[i] = true;
  }
  mdg_weigh_down(gas);
  return MDG_OK;
}

static const char *gas_coupling(const inquiry *q) {
  return q->system.topology ? "stochastic coupling" : "a long Nosé-Hoover chain";
}

/* The first atoms, without forces or constraints, scattered over a cube. */
static mdg_status make_gas(mdg_arena *arena, const inquiry *q, mdg_system *gas, mdg_error *error) {
  const mdg_system *system = &q->system;
  const double edge = GAS_EDGE * system->cutoff;
  const double thermal = system->units.boltzmann * mdg_common_temperature(system->coupling);
  gsl_rng random;
  MDG_TRY(mdg_random_new(arena, q->trial->seed, &random, error));
  MDG_TRY(mdg_system_select(arena, system, NULL, system->atom_count < GAS_ATOMS ? system->atom_count : GAS_ATOMS, gas,
                            error));
  MDG_TRY(mdg_modify(arena, gas, MDG_IDEAL_GAS, NULL, error));
  MDG_TRY(mdg_modify(arena, gas, MDG_TRUNCATED, NULL, error));
  gas->box.edges = (mdg_mat3){{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}};
  for (int64_t i = 0; i < gas->atom_count; i++)
    for (int a = 0; a < 3; a++) {
      const double speed = sqrt(thermal / (gas->mass[i] * gas->units.mass_velocity2_to_energy));
      gas->state->position[i].at[a] = edge * gsl_rng_uniform(&random);
      gas->state->velocity[i].at[a] = gsl_ran_gaussian(&random, speed);
    }
  return (system->topology ? couple_gas : chain_gas)(arena, system->coupling, gas, error);
}

static mdg_estimate last_estimate(const mdg_ensemble_run *run, mdg_score score) {
  return run->blew_up ? (mdg_estimate){NAN, NAN, NAN, NAN} : run->estimate[run->looks - 1][score];
}

static bool holds(const mdg_ensemble_run *run, mdg_score score) {
  return mdg_is_within(last_estimate(run, score)) && !mdg_is_undecided(last_estimate(run, score));
}

/* As many looks as the target took or began, or as the reference can afford. */
static mdg_status run_reference(inquiry *q, mdg_error *error) {
  q->reference = q->own;
  q->has_reference = mdg_target_is_reference(q->trial);
  if (q->has_reference) return MDG_OK;
  int looks = q->own.looks + q->own.blew_up;
  while (looks > 0 && (double)mdg_ensemble_steps(looks) * work_of_step(&q->system) > reference_work) looks--;
  if (looks == 0) return MDG_OK;
  MDG_PROGRESS(q->trial->log, "the ensemble misses a limit, so the reference runs with the same methods");
  void *memo;
  MDG_TRY(
      mdg_reference_memo(q->trial, sizeof q->reference, &memo, error, "ensemble %d %" PRIu64, looks, q->trial->seed));
  mdg_ensemble_run *kept = memo;
  if (kept->looks < looks && !kept->blew_up)
    MDG_TRY(mdg_ensemble_sample(q->trial->reference, &q->system, q->trial->seed, looks, kept, error));
  q->reference = *kept;
  q->has_reference = true;
  return MDG_OK;
}

static bool blows_up_alone(const inquiry *q) {
  return q->own.blew_up && q->has_reference && !q->reference.blew_up && !q->reference.cramped;
}

/* Compares the two at the last look that both completed. */
static bool differs_from_reference(const inquiry *q, mdg_score score) {
  if (!q->own.blew_up && isnan(last_estimate(&q->own, score).mean)) return true;
  const int looks = q->own.looks < q->reference.looks ? q->own.looks : q->reference.looks;
  if (!q->has_reference || looks == 0 || q->reference.blew_up) return false;
  const mdg_estimate own = q->own.estimate[looks - 1][score], reference = q->reference.estimate[looks - 1][score];
  if (own.interval > own.resolution && own.interval > interval_ratio * reference.interval) return true;
  const double allowance = holds(&q->reference, score) ? 0 : own.allowance;
  return fabs(own.mean - reference.mean) > allowance + own.interval + reference.interval;
}

/* A cause that theory gives for a score, or NULL. */
static const char *known_cause(const mdg_coupling *coupling, mdg_score score) {
  if (coupling->thermostat == MDG_BERENDSEN) return "Berendsen's thermostat, which is not canonical";
  if (score == MDG_VOLUME && coupling->barostat == MDG_BERENDSEN_BAROSTAT)
    return "Berendsen's barostat, which does not give the volume its fluctuations";
  const bool of_box = score >= MDG_VOLUME && coupling->barostat == MDG_C_RESCALE;
  if (of_box && coupling->group[0].temperature != mdg_common_temperature(coupling))
    return "C-rescale, which takes its temperature from the first group";
  return NULL;
}

static const char *likely_cause(const inquiry *q, mdg_score score) {
  const mdg_coupling *coupling = q->system.coupling;
  const bool has_barostat = q->own.score_count > MDG_VOLUME;
  if (q->own.blew_up) return has_barostat ? "the barostat, or a box that is too small for it" : "the time step";
  if (known_cause(coupling, score)) return known_cause(coupling, score);
  if (coupling->momentum_group_count && coupling->thermostat != MDG_LANGEVIN)
    return "stopping the centres of mass of groups that push each other";
  if (coupling->thermostat == MDG_NOSE_HOOVER) return "Nosé-Hoover, which is not ergodic in a small or stiff system";
  if (score >= MDG_VOLUME) return "the compressibility, the time step, or a box far from equilibrium";
  return "the time step, or a start far from equilibrium";
}

static void describe(const mdg_ensemble_run *run, mdg_score score, char text[TEXT_SIZE]) {
  const mdg_estimate e = last_estimate(run, score);
  if (run->blew_up)
    (void)snprintf(text, TEXT_SIZE, "the run blows up (%s)", run->blow_up.message);
  else
    (void)snprintf(text, TEXT_SIZE, "over %" PRId64 " steps %s is off by %.3g +/- %.3g; %s %.3g",
                   mdg_ensemble_steps(run->looks), checks[score].subject, e.mean, e.interval,
                   mdg_is_undecided(e) ? "a result needs an interval under" : "the limit is",
                   mdg_is_undecided(e) ? e.resolution : e.allowance);
}

/* `judged` gives the value and the limit, and the case's own run the details. */
static mdg_measurement measure(const inquiry *q, const mdg_ensemble_run *judged, mdg_score score) {
  const mdg_estimate own = last_estimate(&q->own, score), e = last_estimate(judged, score);
  json_t *details = json_pack("{s:I}", "steps", (json_int_t)mdg_ensemble_steps(q->own.looks));
  (void)json_object_set_new(details, "deviation", json_real(own.mean));
  (void)json_object_set_new(details, "interval", json_real(own.interval));
  if (q->has_reference) {
    (void)json_object_set_new(details, "reference_deviation", json_real(last_estimate(&q->reference, score).mean));
    (void)json_object_set_new(details, "reference_interval", json_real(last_estimate(&q->reference, score).interval));
  }
  if (mdg_is_undecided(e)) return (mdg_measurement){"ensemble", checks[score].part, e.interval, e.resolution, details};
  return (mdg_measurement){"ensemble", checks[score].part, fabs(e.mean), e.allowance + e.interval, details};
}

/* The score misses its limit, and the reference does not show the kernel to be the cause. */
static mdg_status judge_on_gas(const inquiry *q, mdg_score score, mdg_error *error) {
  char method[TEXT_SIZE], on_gas[TEXT_SIZE];
  describe(q->has_reference ? &q->reference : &q->own, score, method);
  describe(&q->gas, score, on_gas);
  const mdg_measurement measured = measure(q, &q->gas, score);
  if (mdg_is_undecided(last_estimate(&q->gas, score)))
    return mdg_gate_cannot_tell(q->trial, measured, error,
                                "even in an ideal gas under %s, %s; another --seed may let it tell", gas_coupling(q),
                                on_gas);
  if (!holds(&q->gas, score))
    return mdg_gate_judge(q->trial, measured, error, "even in an ideal gas under %s, %s", gas_coupling(q), on_gas);
  if (!q->has_reference && (q->own.blew_up || !known_cause(q->system.coupling, score)))
    return mdg_gate_cannot_tell(q->trial, measured, error,
                                "%s; the reference cannot afford the same run, so a smaller system would let it tell",
                                method);
  mdg_set_finding(measured.details, "%s%s. The likely cause is %s; the kernels hold the limit in an ideal gas under %s",
                  q->has_reference ? "on the reference, " : "", method, likely_cause(q, score), gas_coupling(q));
  return mdg_gate_judge(q->trial, measured, error, "%s", on_gas);
}

static mdg_status judge(const inquiry *q, mdg_score score, mdg_error *error) {
  char outcome[TEXT_SIZE];
  describe(&q->own, score, outcome);
  if (holds(&q->own, score)) return mdg_gate_judge(q->trial, measure(q, &q->own, score), error, "%s", outcome);
  if (differs_from_reference(q, score)) {
    const mdg_estimate reference = last_estimate(&q->reference, score);
    return mdg_gate_judge(q->trial, measure(q, &q->own, score), error, "%s; the reference is off by %.3g +/- %.3g",
                          outcome, reference.mean, reference.interval);
  }
  return judge_on_gas(q, score, error);
}

static mdg_status run_gas_if_needed(inquiry *q, mdg_error *error) {
  bool needed = false;
  for (mdg_score score = 0; score < q->own.score_count; score++)
    needed |= !holds(&q->own, score) && !differs_from_reference(q, score);
  if (!needed) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_system gas;
  MDG_TRY(make_gas(&scratch, q, &gas, error));
  return mdg_ensemble_sample(q->trial->target, &gas, q->trial->seed, 0, &q->gas, error);
}

mdg_status mdg_gate_ensemble(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  inquiry q = {.trial = trial, .system = *trial->warm};
  MDG_TRY(mdg_coarsen_mesh(&arena, &q.system, error));
  MDG_TRY(mdg_ensemble_sample(trial->target, &q.system, trial->seed, 0, &q.own, error));

  bool all_hold = true;
  for (mdg_score score = 0; score < q.own.score_count; score++) all_hold &= holds(&q.own, score);
  if (!all_hold) MDG_TRY(run_reference(&q, error));
  if (blows_up_alone(&q)) return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "%s", q.own.blow_up.message);
  MDG_TRY(run_gas_if_needed(&q, error));
  for (mdg_score score = 0; score < q.own.score_count; score++) MDG_TRY(judge(&q, score, error));
  return MDG_OK;
}
