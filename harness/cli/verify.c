/* mdgauge verify: another engine's forces against the reference. */
#include "harness/verify/verify.h"

#include <inttypes.h>
#include <string.h>

#include "harness/cli/choice.h"
#include "harness/cli/keep.h"
#include "harness/cli/provenance.h"
#include "harness/history/json.h"
#include "harness/history/record.h"
#include "harness/io/text.h"
#include "harness/verify/shrink.h"

/* Limits wider than this share of the RMS force let real faults through. */
static const double COARSE = 1e-3;

static mdg_status chosen_precision(const char *name, mdg_precision *precision, mdg_error *error) {
  for (int p = 0; p < MDG_PRECISION_COUNT && name; p++)
    if (strcmp(name, mdg_precision_name(mdg_precisions[p])) == 0) *precision = mdg_precisions[p];
  if (!name || *precision) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--precision: '%s' is neither mixed nor double", name);
}

static mdg_status add_check(const mdg_call *call, const mdg_case *input, const mdg_verified *result, json_t *record,
                            mdg_error *error) {
  char name[MDG_NAME_SIZE], *reason = NULL;
  (void)snprintf(name, sizeof name, "%s-%" PRId64 "/forces/%s/%s", input->name, input->system.atom_count,
                 result->format, mdg_precision_name(result->precision));
  if (result->failed_frames) {
    MDG_TRY(mdg_text_printf(call->arena, &reason, error, "%s. To repeat: mdgauge verify %s", result->worst.text,
                            input->arguments));
    MDG_TRY(mdg_append_option(call->arena, &reason, "--forces", call->arguments.forces, error));
    MDG_TRY(mdg_append_option(call->arena, &reason, "--precision", call->arguments.precision, error));
  }
  json_auto_t *details =
      json_pack("{s:s, s:I, s:I, s:I, s:b, s:I, s:I, s:o, s:o, s:o, s:o}", "against", "ref", "frames",
                (json_int_t)result->frames, "failed_frames", (json_int_t)result->failed_frames, "comparisons",
                (json_int_t)result->worst.comparisons, "torques", result->has_torques, "step", (json_int_t)result->step,
                "atoms_at_jumps", (json_int_t)result->atoms_at_jumps, "rms_error", mdg_json_number(result->rms_error),
                "rms_limit", mdg_json_number(result->rms_limit), "rms_torque_error",
                mdg_json_number(result->rms_torque_error), "atom_limit", mdg_json_number(result->atom_limit));
  if (!details) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the result");
  const mdg_check check = {name, reason ? MDG_FAILED : MDG_PASS, mdg_worst_value(&result->worst), 1, reason, details};
  return mdg_record_add_check(record, &check, error);
}

static void note_blind_spots(const mdg_call *call, const mdg_case *input, const mdg_verified *result) {
  if (input->system.state->orientation && !result->has_torques)
    MDG_NOTE(call->log, "the file has no columns tqx, tqy and tqz, so torques are not checked");
  if (result->atom_limit > COARSE)
    MDG_NOTE(call->log, "an atom's force may be off by %.2g%% of the RMS force and pass%s", 100 * result->atom_limit,
             result->precision == MDG_DOUBLE
                 ? "; more digits make the check sharper, as with `dump_modify ID format float %.17g`"
                 : "");
  if (isnan(result->atom_limit) && !result->failed_frames)
    MDG_NOTE(call->log, "the forces are within their limits of zero, so the file shows little");
}

static void print_result(const mdg_verified *result, const json_t *check) {
  printf("%s %s: %" PRId64 " of %" PRId64 " frames agree with the reference; the worst error is %.3g of its limit\n",
         result->failed_frames ? "FAIL" : "PASS", mdg_json_get_text(check, "name"),
         result->frames - result->failed_frames, result->frames, result->worst.excess);
  printf("  %s\n", result->failed_frames ? mdg_json_get_text(check, "reason") : result->worst.text);
}

static const char *engine_of(const mdg_arguments *arguments, const mdg_verified *result) {
  if (!result->system.nonbonded) return arguments->lmp ? arguments->lmp : "lmp";
  return arguments->gmx ? arguments->gmx : result->precision == MDG_MIXED ? "gmx" : "gmx_d";
}

static mdg_status run_verify(mdg_call *call, mdg_error *error) {
  const mdg_arguments *arguments = &call->arguments;
  if (!arguments->forces) return MDG_FAIL(error, MDG_ERROR_INPUT, "verify needs --forces FILE");
  MDG_SCOPED_CASE(input);
  const mdg_target reference = mdg_reference_target(arguments);
  mdg_verification task = {arguments->forces, &input.system, &reference, .log = call->log};
  MDG_TRY(chosen_precision(arguments->precision, &task.precision, error));
  const mdg_case_request request = mdg_request_case(arguments, arguments->operands.at[0], arguments->atoms);
  MDG_TRY(mdg_case_load(&request, call->log, &input, error));

  mdg_verified result;
  json_auto_t *record = NULL;
  MDG_TRY(mdg_verify(call->arena, &task, &result, error));
  note_blind_spots(call, &input, &result);
  MDG_TRY(mdg_record_new((uint64_t)arguments->seed, &record, error));
  MDG_TRY(mdg_note_run(arguments, record, error));
  MDG_TRY(mdg_note_inputs(&input, record, error));
  MDG_TRY(add_check(call, &input, &result, record, error));
  json_t *check = json_array_get(json_object_get(record, "checks"), 0);
  call->failed = result.failed_frames > 0;
  if (call->failed && arguments->shrink) {
    mdg_keep_start(call, NULL, false);
    MDG_TRY(mdg_keep_apart(record, NULL, error));
    MDG_TRY(mdg_shrink_engine(&task, &result, engine_of(arguments, &result), arguments->shrink_folder, check, error));
    mdg_keep_stop();
  }
  if (arguments->json) return mdg_record_print(record, stdout, error);
  print_result(&result, check);
  return MDG_OK;
}

const mdg_command mdg_verify_command = {
    .name = "verify",
    .operands = "CASE",
    .summary = "another engine's forces against the reference",
    .details =
        "Checks every frame of --forces FILE at that frame's positions, allowing for the digits that it kept.\n"
        "--precision is the engine's: by default mixed for a single-precision .trr, else double.\n"
        "--shrink runs the engine again on ever fewer atoms.",
    .least_operands = 1,
    .most_operands = 1,
    .options = MDG_TAKES(FORCES) | MDG_TAKES(SHRINK) | MDG_TAKES(SHRINK_FOLDER) | MDG_TAKES(LMP) | MDG_TAKES(GMX) |
               MDG_TAKES(ATOMS) | MDG_CASE_OPTIONS | MDG_TAKES(PRECISION) | MDG_TAKES(THREADS) | MDG_TAKES(LABEL),
    .run = run_verify};
