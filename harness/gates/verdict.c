#include "harness/gates/verdict.h"

#include <inttypes.h>

#include "core/text.h"
#include "harness/backends/adapter.h"

enum { REASON_SIZE = 8192 };

void mdg_gate_check_name(char name[MDG_NAME_SIZE], const mdg_trial *trial, const char *gate, const char *part) {
  mdg_record_name(name, trial->input->name, trial->input->system.atom_count, gate, trial->target);
  if (part) mdg_text_append(name, MDG_NAME_SIZE, "/%s", part);
}

static void append_command(char reason[REASON_SIZE], const char *purpose, const mdg_trial *trial, const char *gate) {
  const mdg_options *options = &trial->target->options;
  const bool is_gate = mdg_gate_named(gate)->name; /* or else the check is of the timing */
  mdg_text_append(reason, REASON_SIZE, ". To %s: mdgauge %s %s", purpose, is_gate ? "check" : "bench",
                  trial->input->arguments ? trial->input->arguments : trial->input->name);
  if (is_gate) mdg_text_append(reason, REASON_SIZE, " --gate %s", gate);
  mdg_text_append(reason, REASON_SIZE, " --backend %s --precision %s --seed %" PRIu64,
                  mdg_target_arguments(trial->target), mdg_precision_name(options->precision), trial->seed);
  if (trial->energy_steps) mdg_text_append(reason, REASON_SIZE, " --energy-steps %" PRId64, trial->energy_steps);
  if (options->threads) mdg_text_append(reason, REASON_SIZE, " --threads %d", options->threads);
  if (options->device) mdg_text_append(reason, REASON_SIZE, " --device %d", options->device);
  for (int32_t i = 0; i < options->setting_count; i++)
    mdg_text_append(reason, REASON_SIZE, " --set %s=%s", options->settings[i].key, options->settings[i].value);
}

static mdg_status add_check(const mdg_trial *trial, mdg_measurement measured, mdg_verdict verdict, const char *reason,
                            mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, measured.gate, measured.part);
  const mdg_check check = {name, verdict, measured.value, measured.limit, reason, measured.details};
  const mdg_status status = mdg_record_add_check(trial->record, &check, error);
  json_decref(measured.details);
  return status;
}

mdg_status mdg_gate_judge(const mdg_trial *trial, mdg_measurement measured, mdg_error *error, const char *format, ...) {
  if (measured.value <= measured.limit && isfinite(measured.limit))
    return add_check(trial, measured, MDG_PASS, NULL, error);
  char reason[REASON_SIZE];
  MDG_PRINT_ARGUMENTS(reason, sizeof reason, format);
  /* No command can name code that the calling program holds. */
  if (mdg_is_foreign(trial->target) && !mdg_adapter_of(trial->target)->file)
    return add_check(trial, measured, MDG_FAILED, reason, error);
  append_command(reason, "repeat", trial, measured.gate);
  if (mdg_gate_named(measured.gate)->shrinks) {
    append_command(reason, "shrink", trial, measured.gate);
    mdg_text_append(reason, sizeof reason, " --shrink");
  }
  return add_check(trial, measured, MDG_FAILED, reason, error);
}

mdg_status mdg_gate_cannot_tell(const mdg_trial *trial, mdg_measurement measured, mdg_error *error, const char *format,
                                ...) {
  char reason[REASON_SIZE];
  MDG_PRINT_ARGUMENTS(reason, sizeof reason, format);
  /* The built-in size of one atom is there to fail a kernel that writes too much or too little. The case's other
   * sizes are what can pass it. */
  const bool lone_atom = trial->input->built_in && trial->warm->atom_count == 1;
  if (!lone_atom) return add_check(trial, measured, MDG_UNKNOWN, reason, error);
  return add_check(trial, measured, MDG_SKIP, "a lone atom has no force: nothing was wrong, but that is no evidence",
                   error);
}

mdg_status mdg_gate_skip(const mdg_trial *trial, const char *gate, const char *part, const char *reason,
                         mdg_error *error) {
  return add_check(trial, (mdg_measurement){gate, part, NAN, NAN, NULL}, MDG_SKIP, reason, error);
}

mdg_status mdg_gate_settle(const mdg_trial *trial, const char *gate, const char *part, mdg_status status,
                           mdg_error *error) {
  if (status != MDG_ERROR_NOT_PROVIDED && status != MDG_ERROR_UNSTABLE) return status;
  const mdg_error cause = *error;
  if (status == MDG_ERROR_NOT_PROVIDED) return mdg_gate_skip(trial, gate, part, cause.message, error);
  return mdg_gate_judge(trial, (mdg_measurement){gate, part, NAN, NAN, NULL}, error, "%s", cause.message);
}
