/* The check energy/.../noise. On an atom that feels no force, a Langevin step leaves
 *
 *   R = (v' - c v) / sqrt((1 - c^2) k T / m),   c = exp(-dt / tau)
 *
 * which must be a unit normal number of its own for each atom, axis and step, whatever generator a back end has. The
 * conserved energy cannot show that, since it counts whatever the noise brings. */
#include "harness/gates/each.h"
#include "harness/model/model.h"
#include "harness/model/variants.h"

/* So many numbers show an amplitude that is 1.3% off. */
enum { NUMBERS = 120000, MOST_ATOMS = 4096, MOST_STEPS = 1000, FRICTION_STEPS = 2 };
/* In standard deviations. The chance of more is 2e-9 for each score, and there are at most 261. */
static const double score_limit = 6;

typedef enum { MEAN, SIZE, ACROSS_AXES, ACROSS_ATOMS, ACROSS_STEPS, SCORES } score;
static const char *const score_names[SCORES] = {"mean", "mean size", "correlation between axes",
                                                "correlation between atoms", "correlation between steps"};

typedef struct {
  double sum, count;
} tally;

typedef struct {
  mdg_system gas, got;
  mdg_vec3 *last;       /* each atom's numbers of the step before */
  tally scores[SCORES]; /* of terms with mean 0 and variance 1 */
  tally *squares;       /* by group */
} study;

static void add(tally *to, double term) {
  to->sum += term;
  to->count++;
}

/* Groups get unequal times, so that an atom with another's factors shows. */
static mdg_status prepare(mdg_arena *arena, const mdg_system *warm, study *s, mdg_error *error) {
  const int64_t count = warm->atom_count < MOST_ATOMS ? warm->atom_count : MOST_ATOMS;
  MDG_TRY(mdg_system_select(arena, warm, NULL, count, &s->gas, error));
  MDG_TRY(mdg_modify(arena, &s->gas, MDG_IDEAL_GAS, NULL, error));
  mdg_coupling *coupling = s->gas.coupling;
  coupling->thermostat = MDG_LANGEVIN;
  MDG_UNSHARE(arena, coupling->group, coupling->group_count, error);
  for (int32_t g = 0; g < coupling->group_count; g++)
    if (coupling->group[g].time > 0) coupling->group[g].time = (FRICTION_STEPS + g) * s->gas.time_step;
  for (int64_t i = 0; i < count; i++) s->gas.group[i] = (int32_t)(i % coupling->group_count);
  MDG_NEW(arena, s->last, count, error);
  MDG_NEW(arena, s->squares, coupling->group_count, error);
  return mdg_system_copy(arena, &s->gas, &s->got, error);
}

static void score_step(study *s, const mdg_vec3 *before, bool is_first) {
  const mdg_system *gas = &s->gas;
  const mdg_vec3 *neighbor = NULL;
  for (int64_t i = 0; i < gas->atom_count; i++) {
    const mdg_bath *bath = &gas->coupling->group[gas->group[i]];
    if (!gas->mobile[i] || bath->time <= 0 || bath->temperature <= 0) continue;
    const double kept = exp(-gas->time_step / bath->time), mass = gas->mass[i] * gas->units.mass_velocity2_to_energy;
    const double spread = sqrt((1 - kept * kept) * gas->units.boltzmann * bath->temperature / mass);
    const mdg_vec3 r = mdg_scale(1 / spread, mdg_add_scaled(s->got.state->velocity[i], -kept, before[i]));
    for (int a = 0; a < 3; a++) {
      add(&s->squares[gas->group[i]], r.at[a] * r.at[a]);
      add(&s->scores[MEAN], r.at[a]);
      add(&s->scores[SIZE], (fabs(r.at[a]) - sqrt(M_2_PI)) / sqrt(1 - M_2_PI));
      add(&s->scores[ACROSS_AXES], r.at[a] * r.at[(a + 1) % 3]);
      if (neighbor) add(&s->scores[ACROSS_ATOMS], r.at[a] * neighbor->at[a]);
      if (!is_first) add(&s->scores[ACROSS_STEPS], r.at[a] * s->last[i].at[a]);
    }
    s->last[i] = r;
    neighbor = &s->last[i];
  }
}

static mdg_status sample(const mdg_target *target, study *s, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  MDG_SCOPED_INSTANCE(instance);
  mdg_vec3 *before = s->gas.state->velocity;
  MDG_UNSHARE(&scratch, before, s->gas.atom_count, error);
  MDG_TRY(mdg_instance_open(target, &s->gas, &instance, error));
  for (int step = 0; step < MOST_STEPS && s->scores[MEAN].count < NUMBERS; step++) {
    MDG_TRY(MDG_CALL(&instance, run, error, 1));
    MDG_TRY(mdg_read_state(&instance, &(mdg_state){.velocity = s->got.state->velocity}, error));
    score_step(s, before, step == 0);
    if (s->scores[MEAN].count == 0) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "no atom has friction above 0 K");
    mdg_state_copy(&(mdg_state){.velocity = before}, s->got.state, s->gas.atom_count);
  }
  return MDG_OK;
}

mdg_status mdg_gate_noise(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  study s = {0};
  MDG_TRY(prepare(&arena, trial->warm, &s, error));
  s.gas.coupling->seed += trial->seed;
  MDG_TRY(sample(trial->target, &s, error));
  mdg_worst worst = {0};
  for (int32_t g = 0; g < s.gas.coupling->group_count; g++) {
    const tally *squares = &s.squares[g];
    if (squares->count == 0) continue;
    /* The cube root of a mean of squares is very nearly normal (Wilson and Hilferty). */
    const double variance = 2 / (9 * squares->count), mean = squares->sum / squares->count;
    mdg_worst_add(&worst, mdg_excess(cbrt(mean) - (1 - variance), score_limit * sqrt(variance)),
                  "the noise of group %d has %.4g times the variance that it should have", g + 1, mean);
  }
  for (score n = 0; n < SCORES; n++) {
    if (s.scores[n].count == 0) continue;
    const double deviations = s.scores[n].sum / sqrt(s.scores[n].count);
    mdg_worst_add(&worst, mdg_excess(deviations, score_limit),
                  "the noise's %s is off by %.3g standard deviations (limit %g)", score_names[n], deviations,
                  score_limit);
  }
  return mdg_gate_judge_worst(trial, "energy", "noise", &worst, NULL, error);
}
