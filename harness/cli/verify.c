/* mdgauge verify: another engine's forces against the reference. */
#include "harness/verify/verify.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/cli/command.h"
#include "harness/records/record.h"
#include "harness/report/report.h"
#include "harness/run/choice.h"
#include "harness/run/destination.h"
#include "harness/run/keep.h"
#include "harness/run/provenance.h"
#include "harness/verify/shrink.h"

/* Limits wider than this share of the RMS force let real faults through. */
static const double COARSE = 1e-3;

static mdg_status chosen_precision(const char *name, mdg_precision *precision, mdg_error *error) {
  for (int p = 0; p < MDG_PRECISION_COUNT && name; p++)
    if (strcmp(name, mdg_precision_name(mdg_precisions[p])) == 0) *precision = mdg_precisions[p];
  if (!name || *precision) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--precision: '%s' is neither mixed nor double", name);
}

static double smallest_error_seen(const mdg_verified *result) {
  return result->sight[mdg_dimmest_part(result)].smallest_error;
}

static mdg_verdict verdict_of(const mdg_verified *result) {
  if (result->failed_frames) return MDG_FAILED;
  return smallest_error_seen(result) <= MDG_LEAST_ERROR_SEEN ? MDG_PASS : MDG_UNKNOWN;
}

/* What is asked, and what comes of it. */
typedef struct {
  const mdg_call *call;
  const mdg_case *input;
  mdg_names options; /* the engine's */
  mdg_runner runner; /* these two only if the engine is run */
  mdg_own_run run;
  mdg_verified result;
} inquiry;

static mdg_status explain_failure(const inquiry *asked, char **reason, mdg_error *error) {
  const mdg_call *call = asked->call;
  char *command, *options = NULL;
  MDG_TRY(mdg_text_printf(call->arena, &command, error, "mdgauge verify %s", asked->input->arguments));
  MDG_TRY(mdg_append_option(call->arena, &command, "--forces", call->engine.forces, error));
  MDG_TRY(mdg_append_option(call->arena, &command, "--lmp", call->engine.lmp, error));
  MDG_TRY(mdg_append_option(call->arena, &command, "--precision", call->request.precision, error));
  MDG_TRY(mdg_text_printf(call->arena, &options, error, "%s", asked->options.count ? " --" : ""));
  for (int64_t n = 0; n < asked->options.count; n++)
    MDG_TRY(mdg_append_shell_word(call->arena, &options, asked->options.at[n], error));
  return mdg_text_printf(call->arena, reason, error, "%s. To repeat: %s%s. To shrink: %s --shrink%s",
                         asked->result.worst.text, command, options, command, options);
}

static const char *advice_on_digits(const mdg_verified *result) {
  return strcmp(result->format, "dump") == 0 ? "add `dump_modify ID format float %.17g`"
                                             : "print the positions and forces with %.17g";
}

static mdg_status explain_doubt(const inquiry *asked, char **reason, mdg_error *error) {
  mdg_arena *arena = asked->call->arena;
  const mdg_verified *result = &asked->result;
  const mdg_part part = mdg_dimmest_part(result);
  const mdg_sight *sight = &result->sight[part];
  if (sight->obstacle == MDG_ABSENT)
    return mdg_text_printf(arena, reason, error,
                           "no atom has a force in any frame: no pair is in range, or they cancel by symmetry. To "
                           "tell, it needs a frame with displaced atoms within the cut-off of each other");
  char size[64] = "no error";
  if (sight->smallest_error < 1)
    (void)snprintf(size, sizeof size, "no error under %.2g%%", 100 * sight->smallest_error);
  if (sight->obstacle == MDG_FEW_DIGITS)
    return mdg_text_printf(arena, reason, error, "the file has too few digits: %s in the %s would show. To tell, %s",
                           size, mdg_parts[part].phrase, advice_on_digits(result));
  if (asked->input->parameter_rounding > 0 && !asked->run.command)
    return mdg_text_printf(arena, reason, error,
                           "`gmx dump` prints too few digits of the parameters for %s this small: %s in them would "
                           "show. To tell, name the .mdp with its topology, or use a frame with displaced atoms",
                           mdg_parts[part].phrase, size);
  return mdg_text_printf(
      arena, reason, error,
      "the %s are too near zero for %s precision, as on a perfect lattice: %s in them would show. To "
      "tell, it needs a frame with displaced atoms, as after some steps at a finite temperature%s",
      mdg_parts[part].phrase, mdg_precision_name(result->precision), size,
      result->precision == MDG_MIXED ? ", and near the origin, where coordinates are finest" : "");
}

static mdg_status add_sights(const mdg_verified *result, json_t *details, mdg_error *error) {
  MDG_TRY(mdg_json_set(details, "unresolved_atoms", json_integer(result->unresolved_atoms), error));
  MDG_TRY(mdg_json_set(details, "smallest_error_seen", mdg_json_number(smallest_error_seen(result)), error));
  json_t *by_part = json_object();
  MDG_TRY(mdg_json_set(details, "smallest_error_seen_in", by_part, error));
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++)
    if (result->sight[part].obstacle != MDG_ABSENT)
      MDG_TRY(mdg_json_set(by_part, mdg_parts[part].key, mdg_json_number(result->sight[part].smallest_error), error));
  return MDG_OK;
}

static mdg_status add_run(const inquiry *asked, json_t *details, mdg_error *error) {
  const mdg_totals_seen *seen = &asked->result.totals;
  MDG_TRY(mdg_json_set(details, "engine", mdg_json_text(asked->runner.version), error));
  MDG_TRY(mdg_json_set(details, "command", mdg_json_text(asked->run.command), error));
  MDG_TRY(mdg_json_set(details, "smallest_energy_error_seen", mdg_json_number(seen->energy), error));
  return mdg_json_set(details, "smallest_virial_error_seen", mdg_json_number(seen->virial), error);
}

static mdg_status add_check(const inquiry *asked, json_t *record, mdg_error *error) {
  const mdg_case *input = asked->input;
  const mdg_verified *result = &asked->result;
  char name[MDG_NAME_SIZE], *reason = NULL;
  (void)snprintf(name, sizeof name, "%s-%" PRId64 "/forces/%s/%s", input->name, input->system.atom_count,
                 result->format, mdg_precision_name(result->precision));
  const mdg_verdict verdict = verdict_of(result);
  if (verdict == MDG_FAILED) MDG_TRY(explain_failure(asked, &reason, error));
  if (verdict == MDG_UNKNOWN) MDG_TRY(explain_doubt(asked, &reason, error));
  json_auto_t *details =
      json_pack("{s:s, s:I, s:I, s:I, s:b, s:I, s:I, s:o, s:o, s:o, s:o}", "against", "ref", "frames",
                (json_int_t)result->frames, "failed_frames", (json_int_t)result->failed_frames, "comparisons",
                (json_int_t)result->worst.comparisons, "torques", result->has_torques, "step", (json_int_t)result->step,
                "atoms_at_jumps", (json_int_t)result->atoms_at_jumps, "rms_error", mdg_json_number(result->rms_error),
                "rms_limit", mdg_json_number(result->rms_limit), "rms_torque_error",
                mdg_json_number(result->rms_torque_error), "atom_limit", mdg_json_number(result->atom_limit));
  if (!details) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory for the result");
  MDG_TRY(add_sights(result, details, error));
  if (asked->run.command) MDG_TRY(add_run(asked, details, error));
  const mdg_check check = {name, verdict, mdg_worst_value(&result->worst), 1, reason, details};
  return mdg_record_add_check(record, &check, error);
}

static void note_blind_spots(const mdg_call *call, const mdg_case *input, const mdg_verified *result) {
  if (input->system.state->orientation && !result->has_torques)
    MDG_NOTE(call->log, "the file has no columns tqx, tqy and tqz, so torques are not checked");
  if (result->totals.has_known_error)
    MDG_NOTE(call->log,
             "the cell is charged, and the virial of its background has GROMACS's known error, which is allowed for");
  if (verdict_of(result) != MDG_PASS) return;
  if (input->parameter_rounding > 0 && call->engine.forces)
    MDG_NOTE(call->log, "the limits allow for the six digits that `gmx dump` prints; the .mdp gives a sharper check");
  if (result->unresolved_atoms)
    MDG_NOTE(call->log, "up to %" PRId64 " atoms per frame have positions too coarse for their forces to be checked",
             result->unresolved_atoms);
  const bool is_text = call->engine.forces && strcmp(result->format, "trr") != 0;
  if (result->atom_limit > COARSE)
    MDG_NOTE(call->log, "one atom's force may be off by %.2g%% of the RMS force and pass%s%s", 100 * result->atom_limit,
             is_text ? "; for a sharper check, " : "", is_text ? advice_on_digits(result) : "");
  for (mdg_part part = 0; part < MDG_PART_COUNT; part++)
    if (result->sight[part].obstacle != MDG_ABSENT && result->sight[part].smallest_error > MDG_LEAST_ERROR_SEEN)
      MDG_NOTE(call->log, "the %s are so small here that an error of %g%% in them alone may not show",
               mdg_parts[part].phrase, 100 * MDG_LEAST_ERROR_SEEN);
}

static mdg_status print_result(const inquiry *asked, const json_t *check, mdg_error *error) {
  const mdg_verified *result = &asked->result;
  if (asked->run.command) printf("%s: %s\n", asked->runner.version, asked->run.command);
  const char *name = mdg_json_get_text(check, "name"), *reason = mdg_json_get_text(check, "reason");
  const mdg_verdict verdict = verdict_of(result);
  if (verdict == MDG_UNKNOWN) {
    printf("UNKNOWN %s: could not tell\n  %s\n", name, reason);
    return MDG_OK;
  }
  printf("%s %s: %" PRId64 " of %" PRId64 " frames agree with the reference; the worst error is %.3g of its limit\n",
         verdict == MDG_FAILED ? "FAIL" : "PASS", name, result->frames - result->failed_frames, result->frames,
         result->worst.excess);
  if (verdict == MDG_FAILED) return mdg_report_reason(reason, stdout, error);
  printf("  an error of %.2g%% would have shown", 100 * smallest_error_seen(result));
  if (asked->run.command)
    printf(" in the forces, of %.2g%% in the energy, and of %.2g%% in the virial", 100 * result->totals.energy,
           100 * result->totals.virial);
  printf("\n");
  return MDG_OK;
}

/* The words after `--` are the engine's, but for the first if no case comes before. */
static mdg_status take_engine_options(const mdg_arguments *arguments, mdg_call *call, mdg_names *options,
                                      mdg_error *error) {
  const mdg_names *operands = &arguments->operands;
  *options = (mdg_names){operands->at + 1, operands->count - 1};
  call->request.cases.count = 1;
  const bool runs_engine = !call->engine.forces || call->request.shrink;
  if (arguments->operands_before_dashes <= 1 && (runs_engine || !options->count)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "'%s' is one argument too many; see `mdgauge verify --help`", options->at[0]);
}

static mdg_status run_engine(inquiry *asked, const mdg_programs *programs, mdg_verification *task, mdg_error *error) {
  const mdg_engine *engine = asked->input->engine;
  const char *program = mdg_named_program(engine, programs);
  if (!program)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "verify needs --forces FILE, or %s PATH to run %s", engine->option,
                    engine->title);
  MDG_TRY(mdg_check_program(engine, program, error));
  asked->runner.options = asked->options;
  /* A program that is absent, or is not this engine, is a mistake of usage. */
  const mdg_status status = mdg_runner_open(&asked->runner, engine, program, error);
  if (status == MDG_ERROR_UNAVAILABLE || status == MDG_ERROR_UNSTABLE) return MDG_ERROR_INPUT;
  MDG_TRY(status);
  MDG_TRY(mdg_run_engine(task, &asked->runner, &asked->run, error));
  task->path = asked->run.forces;
  task->run = &asked->run;
  if (!task->precision) task->precision = asked->run.precision;
  return MDG_OK;
}

static void close_inquiry(inquiry *asked) { mdg_runner_close(&asked->runner); }

static mdg_status run_verify(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  MDG_SCOPED_CASE(input);
  __attribute__((cleanup(close_inquiry))) inquiry asked = {call, &input};
  const mdg_programs programs = {{{"gromacs", call->request.gmx}, {"lammps", call->engine.lmp}}};
  const mdg_target reference = mdg_reference_target(&call->request);
  mdg_verification task = {call->engine.forces, &input, &reference, .log = call->log};
  MDG_TRY(take_engine_options(arguments, call, &asked.options, error));
  MDG_TRY(chosen_precision(arguments->request.precision, &task.precision, error));
  MDG_TRY(mdg_check_destinations(call, error));
  MDG_TRY(mdg_load_one_case(&call->request, arguments->operands.at[0], call->log, &input, error));
  if (!task.path) MDG_TRY(run_engine(&asked, &programs, &task, error));

  const mdg_verified *result = &asked.result;
  json_auto_t *record = NULL;
  MDG_TRY(mdg_verify(call->arena, &task, &asked.result, error));
  note_blind_spots(call, &input, result);
  MDG_TRY(mdg_record_new((uint64_t)arguments->request.seed, &record, error));
  MDG_TRY(mdg_note_run(&call->request, NULL, 0, record, error));
  MDG_TRY(mdg_note_inputs(&input, record, error));
  MDG_TRY(add_check(&asked, record, error));
  json_t *check = json_array_get(json_object_get(record, "checks"), 0);
  call->failed = verdict_of(result) == MDG_FAILED;
  call->unsure = verdict_of(result) == MDG_UNKNOWN;
  if (call->failed && arguments->request.shrink) {
    mdg_keep_start(call, NULL, false);
    MDG_TRY(mdg_keep_apart(record, NULL, error));
    MDG_TRY(mdg_shrink_engine(&task, result, &programs, asked.options, arguments->request.shrink_folder, check, error));
    mdg_keep_stop();
  }
  if (arguments->json) return mdg_record_print(record, stdout, error);
  return print_result(&asked, check, error);
}

const mdg_command mdg_verify_command = {
    .name = "verify",
    .operands = "CASE",
    .summary = "another engine's forces against the reference",
    .details =
        "With --gmx or --lmp, runs that program for 10 steps of the case, and checks its forces, energies and virial.\n"
        "Options for mdrun or lmp follow `--`, as in: mdgauge verify run.mdp --gmx gmx -- -nb gpu\n"
        "With --forces FILE, checks every frame of that at its own positions, allowing for the digits that it kept.\n"
        "The status is 4, could not tell, if an error of 2% would not have shown.\n"
        "--precision is the engine's: by default the program's, or mixed for a single-precision .trr, else double.\n"
        "--shrink runs the engine again on ever fewer atoms.",
    .least_operands = 1,
    .most_operands = INT64_MAX,
    .options = MDG_TAKES(FORCES) | MDG_TAKES(SHRINK) | MDG_TAKES(SHRINK_FOLDER) | MDG_TAKES(LMP) | MDG_TAKES(ATOMS) |
               MDG_CASE_OPTIONS | MDG_TAKES(PRECISION) | MDG_TAKES(THREADS) | MDG_TAKES(LABEL),
    .run = run_verify};
