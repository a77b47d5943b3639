/* The `known` gate against GROMACS. The RMS error of the stored forces is relative to their RMS. An energy term's
 * error is relative to itself, or to 1 kJ/mol per atom if that is more. The potential energy and the virial are
 * relative to the largest term, or the virial to its own norm if that is more. docs/limits.md argues the limits. */
#include "harness/gates/known.h"

#include <inttypes.h>

#include "harness/engines/catalog.h"
#include "harness/gates/evaluate.h"
#include "harness/gates/verdict.h"
#include "harness/model/model.h"
#include "harness/oracle/search.h"

/* GROMACS takes some terms from tables, even in double precision. */
static const double ENGINE_ACCURACY = 2e-5;
/* What the `forces` gate allows mixed precision on top. */
static const double MIXED_ACCURACY = 5e-5;
static const double POSITION_ACCURACY = 1e-6, BOND_LENGTH = 0.15; /* nm */
static const double WELL_DEPTH = 1;                               /* kJ/mol, of a typical Lennard-Jones pair */

typedef struct {
  const mdg_trial *trial;
  const char *engine, *part;
  const mdg_stored_frame *stored;
  mdg_worst worst;
} comparison;

static mdg_status judge(const comparison *c, double limit, mdg_error *error) {
  json_t *details = json_pack("{s:s, s:I}", "engine", c->engine, "step", (json_int_t)c->stored->step);
  const mdg_measurement measured = {"known", c->part, limit * mdg_worst_value(&c->worst), limit, details};
  return mdg_gate_judge(c->trial, measured, error, "at step %" PRId64 ", against %s, %s", c->stored->step, c->engine,
                        c->worst.text);
}

static void compare_energy(comparison *c, const char *name, double got, double stored, double limit) {
  mdg_worst_add(&c->worst, mdg_excess(got - stored, limit),
                "the %s energy is %.10g instead of %.10g, where the limit is %.3g", name, got, stored, limit);
}

/* `least` is the size below which a term counts as having cancelled. */
static void compare_totals(comparison *c, const mdg_outputs *got, double least, double relative) {
  const mdg_stored_frame *stored = c->stored;
  double largest = least;
  for (int t = 0; t < MDG_TERM_COUNT; t++) {
    const double size = fmax(least, fabs(stored->term[t]));
    compare_energy(c, mdg_term_name((mdg_term)t), got->energy[t], stored->term[t], relative * size);
    largest = fmax(largest, size);
  }
  compare_energy(c, "potential", mdg_potential_energy(got->energy), stored->energy, relative * largest);
  if (!got->virial) return;
  mdg_mat3 virial = *got->virial;
  /* GROMACS leaves position restraints out of all but the diagonal, and only one half of the rest is stored. */
  for (int n = 0; n < 9 && mdg_is_external(&c->trial->input->system); n++)
    if (n / 3 != n % 3) virial.at[n / 3][n % 3] = stored->virial.at[n / 3][n % 3];
  const double miss = mdg_matrix_distance(&virial, &stored->virial);
  const double limit = relative * fmax(largest, mdg_matrix_distance(&stored->virial, &(mdg_mat3){0}));
  mdg_worst_add(&c->worst, mdg_excess(miss, limit), "the virial is off by %.3g, where the limit is %.3g", miss, limit);
}

static void compare_forces(comparison *c, const mdg_system *system, const mdg_vec3 *force, double relative) {
  double size = 0, miss = 0, furthest = -1;
  int64_t worst_id = 0;
  for (const mdg_stored_atom *atom = c->stored->atom; atom < c->stored->atom + c->stored->atom_count; atom++) {
    const double distance = mdg_norm(mdg_sub(force[atom->index], atom->force));
    size = hypot(size, mdg_norm(atom->force));
    miss = hypot(miss, distance);
    if (!(distance <= furthest)) furthest = distance, worst_id = system->id[atom->index];
  }
  mdg_worst_add(&c->worst, mdg_excess(miss, relative * size),
                "the stored atoms' forces are off by %.3g of their RMS, most of all that of atom %" PRId64, miss / size,
                worst_id);
}

static mdg_status judge_forces(comparison *c, const mdg_system *system, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_target *target = c->trial->target;
  mdg_outputs got;
  const unsigned needed = MDG_WANT_FORCE | MDG_WANT_ENERGY;
  MDG_TRY(mdg_evaluate_offered_once(&scratch, target, system, needed | MDG_WANT_VIRIAL, needed, &got, error));
  const double relative = ENGINE_ACCURACY + (target->options.precision == MDG_MIXED ? MIXED_ACCURACY : 0);
  compare_totals(c, &got, WELL_DEPTH * (double)system->atom_count, relative);
  compare_forces(c, system, got.force, relative);
  return judge(c, relative, error);
}

static mdg_status judge_positions(comparison *c, const mdg_case *input, mdg_error *error) {
  if (input->no_dynamics) return mdg_gate_skip(c->trial, "known", c->part, input->no_dynamics, error);
  MDG_SCOPED_ARENA(scratch);
  mdg_system moved;
  MDG_TRY(mdg_system_copy(&scratch, &input->system, &moved, error));
  MDG_TRY(mdg_take_steps(c->trial->target, c->stored->step, &moved, error));

  /* A constraint passes each step's rounding on to the velocity, so n of them add up like n^(3/2). */
  const mdg_resolution resolution = mdg_resolution_of(&moved, c->trial->target->options.precision);
  const double limit =
      POSITION_ACCURACY + mdg_resolution_at(&resolution, BOND_LENGTH) * pow((double)c->stored->step, 1.5);
  const mdg_mat3 reciprocal = mdg_reciprocal(&moved.box.edges);
  for (const mdg_stored_atom *atom = c->stored->atom; atom < c->stored->atom + c->stored->atom_count; atom++) {
    const double miss = mdg_norm(
        mdg_shortest_move(&moved.box, &reciprocal, mdg_sub(moved.state->position[atom->index], atom->position)));
    mdg_worst_add(&c->worst, mdg_excess(miss, limit), "the position of atom %" PRId64 " is off by %.3g nm",
                  moved.id[atom->index], miss);
  }
  return judge(c, limit, error);
}

static mdg_status judge_frame(comparison c, const mdg_case *input, mdg_error *error) {
  const mdg_status status =
      c.stored->step ? judge_positions(&c, input, error) : judge_forces(&c, &input->system, error);
  return mdg_gate_settle(c.trial, "known", c.part, status, error);
}

mdg_status mdg_known_molecular(const mdg_trial *trial, const mdg_answers *answers, mdg_error *error) {
  MDG_TRY(judge_frame((comparison){trial, answers->engine, NULL, &answers->start}, trial->input, error));
  for (int64_t k = 0; k < answers->variant_count; k++) {
    const mdg_stored_variant *variant = &answers->variant[k];
    const mdg_case_request request = {trial->input->name, trial->input->system.atom_count,
                                      .overrides = variant->variables, .override_count = variant->variable_count};
    MDG_SCOPED_CASE(changed);
    MDG_TRY(mdg_case_load(&request, NULL, &changed, error));
    MDG_TRY(judge_frame((comparison){trial, answers->engine, variant->name, &variant->frame}, &changed, error));
  }
  return MDG_OK;
}
