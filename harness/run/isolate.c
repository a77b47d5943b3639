#include "harness/run/isolate.h"

#include <signal.h>
#include <string.h>

#include "core/files.h"
#include "core/home.h"
#include "core/json.h"
#include "core/text.h"
#include "harness/backends/plugin.h"
#include "harness/gates/verdict.h"
#include "harness/run/provenance.h"
#include "harness/timing/audit.h"

mdg_status mdg_run_isolated(const mdg_call *call, const char *const *command, mdg_error *error) {
  const double limit = call->request.plugin_timeout;
  mdg_ending ending;
  MDG_TRY(mdg_run_program_within(command, limit, &ending, error));
  if (ending.timed_out)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "the plug-in timed out: it was stopped after %g s (--plugin-timeout)",
                    limit);
  if (ending.signal == SIGKILL)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "the plug-in was killed by signal 9, as happens when memory runs out");
  if (ending.signal)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "the plug-in crashed with signal %d (%s)", ending.signal,
                    strsignal(ending.signal));
  if (!ending.exit_status) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "the plug-in's process exited with status %d", ending.exit_status);
}

/* Loading */

static mdg_status probe(const mdg_call *call, const char *path, mdg_error *error) {
  char program[PATH_MAX];
  MDG_TRY(mdg_own_program(program, error));
  const char *const command[] = {program, MDG_PROBE_COMMAND, "--", path, NULL};
  mdg_error cause;
  const mdg_status status = mdg_run_isolated(call, command, &cause);
  if (status == MDG_OK) return MDG_OK;
  return MDG_FAIL(error, status == MDG_ERROR_MEMORY ? status : MDG_ERROR_INPUT, "%s cannot be loaded: %s", path,
                  cause.message);
}

static mdg_status check_rest(const char *name, const mdg_loaded_plugin *plugin, mdg_error *error) {
  const char *label = plugin->adapter.file ? plugin->adapter.file : plugin->own.name;
  if (name && !plugin->adapter.rest)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest: %s has `run`, so it leaves nothing to another back end", label);
  if (name && strcmp(name, plugin->adapter.rest->name) != 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest %s: %s has `launch`, so it runs only inside gpu", name, label);
  if (plugin->own.forces && plugin->adapter.rest == mdg_gpu_backend())
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest gpu: only ref integrates a plug-in's forces, and %s has `forces`",
                    label);
  return MDG_OK;
}

mdg_status mdg_load_named_plugin(const mdg_call *call, const char *path, const char *name, bool isolated,
                                 const mdg_adapter **adapter, mdg_error *error) {
  const mdg_backend *rest = name ? NULL : mdg_ref_backend();
  for (int b = 0; name && b < MDG_BACKEND_COUNT; b++)
    if (strcmp(name, mdg_builtin_backend(b)->name) == 0) rest = mdg_builtin_backend(b);
  if (!rest) return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest: '%s' is neither ref nor gpu", name);
  if (isolated) MDG_TRY(probe(call, path, error));
  mdg_loaded_plugin *plugin;
  MDG_NEW(call->arena, plugin, 1, error);
  MDG_TRY(path ? mdg_plugin_load(path, rest, plugin, error)
               : mdg_plugin_adopt(call->request.plugin, NULL, rest, plugin, error));
  MDG_TRY(check_rest(name, plugin, error));
  char *words = NULL;
  MDG_TRY(mdg_append_shell_word(call->arena, &words, path ? path : plugin->own.name, error));
  MDG_TRY(mdg_append_option(call->arena, &words, "--rest", name, error));
  plugin->adapter.arguments = words;
  if (isolated) plugin->adapter.table.describe_device = NULL, plugin->adapter.table.measure_ceilings = NULL;
  *adapter = &plugin->adapter;
  return MDG_OK;
}

/* The child */

mdg_status mdg_do_isolated_part(const mdg_call *call, const mdg_case *input, const mdg_bench *bench, const char *gate,
                                bool scaling, mdg_error *error) {
  mdg_bench own = *bench;
  mdg_device device = {0};
  MDG_TRY(mdg_record_measure_device(own.record, own.target, &device, *gate ? NULL : &own.ceilings, error));
  const mdg_target reference = mdg_reference_target(&call->request);
  const mdg_trial trial = {.input = input,
                           .warm = own.warm,
                           .target = own.target,
                           .reference = &reference,
                           .seed = own.seed,
                           .log = own.log,
                           .record = own.record,
                           .energy_steps = call->request.energy_steps};
  if (*gate) return mdg_gate_run(mdg_gate_named(gate), &trial, error);
  MDG_SCOPED_AUDIT(audit);
  MDG_TRY(mdg_audit_open(&own, &reference, &audit, error));
  MDG_TRY(mdg_time_target(&own, error));
  if (scaling && device.processor_count > 0) MDG_TRY(mdg_time_scaling(&own, device.processor_count, error));
  return mdg_audit_record(&audit, error);
}

/* The parent */

static mdg_status take_device(json_t *context, const json_t *child_context, mdg_error *error) {
  json_t *devices = json_object_get(context, "devices");
  json_t *device = json_array_get(json_object_get(child_context, "devices"), 0);
  if (!device) return MDG_OK;
  for (const char *const *key = (const char *const[]){"gpu", "driver", "toolkit", NULL}; *key; key++)
    if (json_is_string(json_object_get(child_context, *key)))
      MDG_TRY(mdg_json_set(context, *key, json_incref(json_object_get(child_context, *key)), error));
  json_t *known = mdg_find_device(devices, device, false);
  if (known) return mdg_json_status(json_object_update(known, device), error);
  return mdg_json_append(devices, json_incref(device), error);
}

/* Each timing process of a plug-in has one check, and none of these has failed. */
static json_t *worst_timing_check(const json_t *children) {
  json_t *worst = NULL;
  MDG_JSON_EACH (child, children) {
    json_t *check = json_array_get(json_object_get(child, "checks"), 0);
    if (!worst || mdg_record_verdict(check) == MDG_UNKNOWN) worst = check;
  }
  return worst;
}

static mdg_status take_records(json_t *record, const json_t *children, mdg_error *error) {
  const json_t *first = json_array_get(children, 0);
  MDG_TRY(take_device(json_object_get(record, "context"), json_object_get(first, "context"), error));
  if (json_array_size(children) > 1) {
    json_t *check = worst_timing_check(children);
    if (check) MDG_TRY(mdg_json_append(json_object_get(record, "checks"), json_incref(check), error));
    return mdg_record_add_processes(record, children, error);
  }
  for (const char *const *list = mdg_record_lists; *list; list++)
    MDG_TRY(mdg_json_status(json_array_extend(json_object_get(record, *list), json_object_get(first, *list)), error));
  return MDG_OK;
}

static mdg_status note_roles(const mdg_trial *trial, mdg_error *error) {
  json_t *context = json_object_get(trial->record, "context");
  json_t *entry = mdg_noted_plugin(trial->record, trial->target);
  /* The record of a candidate of --shrink notes no plug-in. */
  if (!entry || json_object_get(entry, "stages")) return MDG_OK;
  json_auto_t *roles = mdg_target_roles(trial->target);
  if (json_object_update(entry, roles) != 0) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of host memory");
  if (json_object_get(context, "plugin_hash")) MDG_TRY(mdg_json_set(context, "plugin", json_incref(roles), error));
  char text[768] = "";
  MDG_JSON_MEMBERS (stage, doer, json_object_get(roles, "stages"))
    mdg_text_append(text, sizeof text, "%s%s by %s", *text ? ", " : "", stage, json_string_value(doer));
  const char *separator = "; the plug-in's terms are ";
  MDG_JSON_MEMBERS (term, doer, json_object_get(roles, "terms")) {
    if (!json_equal(doer, json_object_get(roles, "name"))) continue;
    mdg_text_append(text, sizeof text, "%s%s", separator, term);
    separator = ", ";
  }
  MDG_NOTE(trial->log, "%s", text);
  return MDG_OK;
}

mdg_status mdg_take_outcome(const mdg_call *call, const mdg_trial *trial, const char *part, mdg_status status,
                            const mdg_error *cause, const json_t *children, mdg_error *error) {
  if (status == MDG_OK) return take_records(trial->record, children, error);
  if (status == MDG_ERROR_NOT_PROVIDED || status == MDG_ERROR_UNAVAILABLE)
    return mdg_gate_skip(trial, part, NULL, cause->message, error);
  bool settled = false;
  if (status == MDG_ERROR_UNSTABLE && !mdg_gate_named(part)->name)
    MDG_TRY(mdg_settle_unstable_timing(trial, cause->message, &settled, error));
  if (settled) return MDG_OK;
  if (status != MDG_ERROR_MEMORY)
    return mdg_gate_judge(trial, (mdg_measurement){part, NULL, NAN, NAN, NULL}, error, "%s", cause->message);
  if (!mdg_has_several_backends(&call->request)) return *error = *cause, status;
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, part, NULL);
  return mdg_record_add_check(trial->record, &(mdg_check){name, MDG_UNKNOWN, NAN, NAN, cause->message, NULL}, error);
}

/* Runs the gate that `part` names, or else the timing, and gives its trouble as the check of that name. */
mdg_status mdg_isolated_part(const mdg_call *call, const mdg_job *job, const char *part, const mdg_trial *trial,
                             mdg_error *error) {
  const bool is_gate = mdg_gate_named(part)->name;
  char name[MDG_NAME_SIZE];
  mdg_gate_check_name(name, trial, part, NULL);
  MDG_PROGRESS(trial->log, "%s %s", is_gate ? "checking" : "running", name);
  json_auto_t *children = json_array();
  const mdg_bench bench = {
      .warm = trial->warm, .target = trial->target, .log = trial->log, .no_dynamics = trial->input->no_dynamics};
  const bool scaling = !is_gate && job->scaling && !trial->target->backend->uses_gpu;
  mdg_error cause;
  const mdg_status status = mdg_run_processes(call, job, &bench, is_gate ? part : "", scaling, children, &cause);
  return mdg_take_outcome(call, trial, part, status, &cause, children, error);
}

mdg_status mdg_isolated_gate(const mdg_call *call, const mdg_job *job, const mdg_gate *gate, const mdg_trial *trial,
                             mdg_error *error) {
  MDG_TRY(note_roles(trial, error));
  mdg_error cause;
  if (mdg_gate_applies(gate, trial, &cause) == MDG_ERROR_NOT_PROVIDED)
    return mdg_gate_skip(trial, gate->name, NULL, cause.message, error);
  return mdg_isolated_part(call, job, gate->name, trial, error);
}
