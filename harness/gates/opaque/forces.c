/* The `forces` gate without a reference: the same input gives the same outputs, and those per atom add up to the
 * totals. A variant is held to the plain form of its back end, and a case that has a reference after all, to that. */
#include "core/json.h"
#include "harness/backends/adapter.h"
#include "harness/gates/opaque/gates.h"
#include "harness/gates/opaque/inquiry.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"
#include "harness/records/record.h"

enum { PER_ATOM = MDG_WANT_ATOM_ENERGY | MDG_WANT_ATOM_VIRIAL };

/* Two programs in double precision differ in the last digits of their constants and in the order of their sums. */
static const double REFERENCE_TOLERANCE = 1e-8;

static mdg_status evaluate_again(const void *context, const mdg_system *system, const mdg_outputs *expected,
                                 const mdg_outputs *got, mdg_error *error) {
  (void)expected;
  return mdg_probe_evaluate(*(mdg_probe *const *)context, system, got, error);
}

static mdg_status evaluate_afresh(const void *target, const mdg_system *system, const mdg_outputs *expected,
                                  const mdg_outputs *got, mdg_error *error) {
  (void)expected;
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(target, system, &instance, error));
  return mdg_evaluate_whole(&instance, got, error);
}

/* A wave of shear takes many pairs across the cut-off, and brings no atom close to another. */
static void shear_by_wave(const mdg_system *system, double spacing) {
  static const double SHEAR = 0.25, OPEN_WAVELENGTH = 8;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  const mdg_vec3 per_length =
      system->box.periodic[0] ? reciprocal.row[0] : mdg_vec(1 / (OPEN_WAVELENGTH * spacing), 0, 0);
  const mdg_vec3 wave = mdg_scale(2 * M_PI, per_length), across = mdg_vec(-wave.y, wave.x, 0);
  const mdg_vec3 amplitude = mdg_scale(SHEAR / (mdg_norm(across) * mdg_norm(wave)), across);
  mdg_vec3 *position = system->state->position;
  for (int64_t i = 0; i < system->atom_count; i++)
    position[i] = mdg_add_scaled(position[i], sin(mdg_dot(wave, position[i])), amplitude);
}

/* Whatever an instance keeps from its first call, such as a list, is wrong for the second. */
static mdg_status evaluate_after_another(const void *context, const mdg_system *system, const mdg_outputs *expected,
                                         const mdg_outputs *got, mdg_error *error) {
  (void)expected;
  const mdg_probe *probe = context;
  MDG_SCOPED_ARENA(scratch);
  mdg_system elsewhere;
  MDG_TRY(mdg_system_copy(&scratch, system, &elsewhere, error));
  shear_by_wave(&elsewhere, probe->spacing);
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_open(probe->target, &elsewhere, &instance, error));
  MDG_TRY(mdg_evaluate(&instance, got, error));
  const mdg_state state = {.position = system->state->position, .orientation = system->state->orientation};
  MDG_TRY(MDG_CALL(&instance, set_state, error, NULL, &state));
  return mdg_evaluate_whole(&instance, got, error);
}

/* A result that changes from call to call is its own noise, and would pass within it. So that has a limit too. */
static mdg_status limit_randomness(mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  const int64_t count = probe->system.atom_count;
  double squares = 0;
  MDG_TRY(mdg_probe_evaluate(probe, &probe->system, &probe->now, error));
  for (int64_t i = 0; i < count; i++) squares += pow(mdg_norm(mdg_sub(probe->now.force[i], probe->rest.force[i])), 2);
  const double change = sqrt(squares / (double)count);
  mdg_worst_add(&evidence->worst, mdg_excess(change, MDG_LEAST_ERROR_SEEN * probe->typical_force),
                "at the same positions, the forces change at random by an RMS of %.3g, where their own is %.3g", change,
                probe->typical_force);
  return MDG_OK;
}

static mdg_status examine_repeats(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  (void)trial;
  const unsigned all = mdg_outputs_held(&probe->rest), for_steps = all & (MDG_WANT_FORCE | MDG_WANT_TORQUE);
  const mdg_agreement tests[] = {
      {"on a later call at the same positions", evaluate_again, &probe, all},
      {"on a call without energy and virial", evaluate_again, &probe, for_steps},
      {"in a new instance, after a call at other positions", evaluate_after_another, probe, all}};
  for (size_t n = 0; n < sizeof tests / sizeof *tests && !mdg_shows_fault(evidence); n++)
    MDG_TRY(mdg_test_agreement(probe, &tests[n], evidence, error));
  return evidence->seen > MDG_LEAST_ERROR_SEEN ? limit_randomness(probe, evidence, error) : MDG_OK;
}

/* The probe's outputs, and those per atom that it provides. */
static mdg_status evaluate_per_atom(mdg_arena *arena, mdg_probe *probe, mdg_outputs *outputs, mdg_error *error) {
  const unsigned totals = mdg_outputs_held(&probe->rest);
  const unsigned wanted = totals | (totals & MDG_WANT_VIRIAL ? PER_ATOM : MDG_WANT_ATOM_ENERGY);
  MDG_TRY(mdg_outputs_new(arena, probe->system.atom_count, wanted, outputs, error));
  const mdg_status status = mdg_probe_evaluate(probe, &probe->system, outputs, error);
  if (status != MDG_ERROR_NOT_PROVIDED) return status;
  MDG_TRY(mdg_evaluate_offered(&probe->instance, outputs, totals, error));
  return mdg_evaluate_whole(&probe->instance, outputs, error);
}

static mdg_status examine_sums(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  (void)trial;
  MDG_SCOPED_ARENA(scratch);
  mdg_outputs outputs;
  mdg_limits limits;
  MDG_TRY(evaluate_per_atom(&scratch, probe, &outputs, error));
  if (!(mdg_outputs_held(&outputs) & PER_ATOM))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the back end gives no energy or virial per atom");
  MDG_TRY(mdg_measured_limits(&scratch, probe, &(mdg_agreement){0}, &outputs, &limits, error));
  const mdg_comparison comparison = {&probe->system, &outputs, &probe->rest,
                                     &limits,        1,        "on a call for values per atom"};
  MDG_TRY(mdg_compare_outputs(&comparison, &evidence->worst, error));
  double energies = 0, virials = 0;
  for (int64_t i = 0; i < probe->system.atom_count; i++) {
    if (outputs.atom_energy) energies += fabs(outputs.atom_energy[i]);
    if (outputs.atom_virial) virials += mdg_matrix_distance(&outputs.atom_virial[i], &(mdg_mat3){0});
  }
  evidence->seen = fmin(limits.energy[MDG_TERM_OPAQUE] / energies, limits.virial / virials);
  evidence->mismatch = evidence->worst.excess * evidence->seen;
  return MDG_OK;
}

static mdg_status examine_variant(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_target plain = *trial->target;
  plain.options.setting_count = 0;
  mdg_outputs offered;
  MDG_TRY(evaluate_per_atom(&scratch, probe, &offered, error));
  MDG_TRY(mdg_json_set(evidence->details, "against", json_string("plain"), error));
  const mdg_agreement test = {"against the plain form", evaluate_afresh, &plain, mdg_outputs_held(&offered),
                              .is_standard = true};
  return mdg_test_agreement(probe, &test, evidence, error);
}

static mdg_status examine_reference(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence,
                                    mdg_error *error) {
  const bool is_variant = mdg_is_variant(trial->target);
  MDG_TRY(mdg_json_set(evidence->details, "against", json_string(trial->reference->backend->name), error));
  const mdg_agreement test = {"against the reference",
                              evaluate_afresh,
                              trial->reference,
                              mdg_outputs_held(&probe->rest),
                              .tolerance = is_variant ? 0 : REFERENCE_TOLERANCE,
                              .is_standard = true};
  return mdg_test_agreement(probe, &test, evidence, error);
}

mdg_status mdg_opaque_forces(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_INQUIRY(inquiry, trial, "forces");
  MDG_TRY(mdg_examine(&inquiry, NULL, examine_repeats, error));
  if (mdg_inquiry_is_void(&inquiry)) return MDG_OK;
  if (mdg_is_variant(trial->target)) MDG_TRY(mdg_examine(&inquiry, "plain", examine_variant, error));
  if (!mdg_is_opaque(trial->warm)) MDG_TRY(mdg_examine(&inquiry, "reference", examine_reference, error));
  return mdg_examine(&inquiry, "sums", examine_sums, error);
}
