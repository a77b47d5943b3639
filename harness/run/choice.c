#include "harness/run/choice.h"

#include <string.h>
#include <unistd.h>

#include "harness/backends/lammps.h"
#include "harness/backends/plugin.h"
#include "harness/backends/split.h"
#include "harness/run/isolate.h"

const mdg_precision mdg_precisions[MDG_PRECISION_COUNT] = {MDG_MIXED, MDG_DOUBLE};

const mdg_backend *mdg_builtin_backend(int index) {
  static const mdg_backend *(*const tables[MDG_BACKEND_COUNT])(void) = {mdg_ref_backend, mdg_gpu_backend};
  return tables[index]();
}

const mdg_backend *mdg_listed_backend(int index) {
  return index < MDG_BACKEND_COUNT ? mdg_builtin_backend(index) : &mdg_lammps_adapter.table;
}

static mdg_target plain_target(const mdg_request *request, const mdg_backend *backend, mdg_precision precision) {
  return (mdg_target){
      backend, {.precision = precision, .threads = (int32_t)request->threads, .device = (int32_t)request->device}};
}

mdg_target mdg_reference_target(const mdg_request *request) {
  return plain_target(request, mdg_ref_backend(), MDG_DOUBLE);
}

static bool matches(const char *wanted, const char *name) { return !wanted || strcmp(wanted, name) == 0; }

static bool names_lammps(const mdg_request *request) {
  for (int64_t b = 0; b < request->backends.count; b++)
    if (strcmp(request->backends.at[b], mdg_lammps_adapter.table.name) == 0) return true;
  return false;
}

static mdg_status check_names(const mdg_request *request, mdg_error *error) {
  bool has_plugin = request->plugin, precision_known = false;
  for (int64_t b = 0; b < request->backends.count; b++) has_plugin |= mdg_names_plugin(request->backends.at[b]);
  for (int p = 0; p < MDG_PRECISION_COUNT; p++)
    precision_known |= matches(request->precision, mdg_precision_name(mdg_precisions[p]));
  if (mdg_named_backend_count(request) > MDG_MAX_BACKENDS)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "a run takes at most %d back ends", MDG_MAX_BACKENDS);
  if (request->rest && !has_plugin)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest goes with a plug-in: --backend PATH.so");
  if (request->liblammps && !names_lammps(request))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--liblammps goes with --backend lammps");
  if (!precision_known)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--precision: '%s' is neither mixed nor double", request->precision);
  return MDG_OK;
}

static bool has_variant(const mdg_backend *backend, const char *key) {
  for (const mdg_variant *variant = backend->variants; variant && variant->key; variant++)
    if (strcmp(variant->key, key) == 0) return true;
  return false;
}

/* Each --set goes to the targets that have its key, and there must be one. */
static mdg_status share_variants(const mdg_call *call, mdg_candidate *chosen, int32_t count, mdg_error *error) {
  const mdg_settings *variants = &call->request.variants;
  mdg_setting *shares;
  MDG_NEW(call->arena, shares, count * variants->count, error);
  for (int64_t v = 0; v < variants->count; v++) {
    bool taken = false;
    for (int32_t t = 0; t < count; t++) {
      mdg_target *target = &chosen[t].target;
      if (!has_variant(target->backend, variants->at[v].key)) continue;
      mdg_setting *own = shares + t * variants->count;
      own[target->options.setting_count++] = variants->at[v];
      target->options.settings = own;
      taken = true;
    }
    if (!taken)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "no back end of this run has a variant '%s'; `mdgauge list` shows them",
                      variants->at[v].key);
  }
  return MDG_OK;
}

static mdg_status require_gpu(const mdg_request *request, mdg_error *error) {
  const mdg_target gpu = plain_target(request, mdg_gpu_backend(), MDG_MIXED);
  const mdg_status status = mdg_target_validate(&gpu, error);
  return status == MDG_ERROR_UNAVAILABLE ? MDG_ERROR_DEVICE : status;
}

static mdg_status split_gpu_targets(const mdg_call *call, mdg_candidate *chosen, int32_t count, mdg_error *error) {
  if (!call->request.gpu_split) return MDG_OK;
  mdg_split *split;
  MDG_NEW(call->arena, split, 1, error);
  MDG_TRY(mdg_split_make(mdg_gpu_backend(), mdg_ref_backend(), call->request.gpu_split, split, error));
  bool taken = false;
  for (int32_t t = 0; t < count; t++) {
    if (chosen[t].target.backend != mdg_gpu_backend()) continue;
    chosen[t].target = mdg_adapter_target(&split->adapter, chosen[t].target.options);
    taken = true;
  }
  return taken ? MDG_OK : MDG_FAIL(error, MDG_ERROR_INPUT, "--gpu-split needs --backend gpu");
}

/* The back ends that a run names, before their precisions are chosen. */
typedef struct {
  mdg_target targets[MDG_MAX_BACKENDS];
  const mdg_error *faults[MDG_MAX_BACKENDS]; /* why a plug-in could not be loaded; NULL if it was */
  int32_t count;
  bool rest_fits;
} named_backends;

/* Beside other back ends, a plug-in that --rest does not fit is loaded without it, and one that cannot be loaded goes
 * by its file's name. A mistyped path still ends the run. */
static mdg_status load_plugin(const mdg_call *call, const char *path, bool isolated, named_backends *named,
                              const mdg_adapter **plugin, mdg_error *error) {
  const char *rest = call->request.rest;
  mdg_status status = mdg_load_named_plugin(call, path, rest, isolated, plugin, error);
  named->rest_fits |= status == MDG_OK;
  if (!mdg_has_several_backends(&call->request) || access(path, R_OK) != 0) return status;
  if (status == MDG_ERROR_INPUT && rest) status = mdg_load_named_plugin(call, path, NULL, isolated, plugin, error);
  if (status != MDG_ERROR_INPUT) return status;
  mdg_adapter *unloaded;
  mdg_error *fault;
  MDG_NEW(call->arena, unloaded, 1, error);
  MDG_NEW(call->arena, fault, 1, error);
  *unloaded =
      (mdg_adapter){.table = {.name = basename(path), .precisions = MDG_DOUBLE}, .is_foreign = true, .file = path};
  *fault = *error;
  named->faults[named->count] = fault;
  *plugin = unloaded;
  return MDG_OK;
}

static mdg_status add_named(const mdg_call *call, const char *name, bool isolated, named_backends *named,
                            mdg_error *error) {
  mdg_target *target = &named->targets[named->count];
  if (mdg_names_plugin(name)) MDG_TRY(load_plugin(call, name, isolated, named, &target->adapter, error));
  if (strcmp(name, mdg_lammps_adapter.table.name) == 0) target->adapter = &mdg_lammps_adapter;
  if (target->adapter) target->backend = &target->adapter->table;
  for (int b = 0; b < MDG_BACKEND_COUNT; b++)
    if (strcmp(name, mdg_builtin_backend(b)->name) == 0) target->backend = mdg_builtin_backend(b);
  named->count++;
  if (target->backend) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT,
                  "there is no back end '%s'; `mdgauge list` shows them, and a plug-in's path ends in .so or .py",
                  name);
}

static mdg_status add_own(const mdg_call *call, named_backends *named, mdg_error *error) {
  const mdg_adapter *own;
  MDG_TRY(mdg_load_named_plugin(call, NULL, call->request.rest, false, &own, error));
  for (int32_t b = 0; b < named->count; b++)
    if (strcmp(named->targets[b].backend->name, own->table.name) == 0)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "two back ends of this run have the name %s", own->table.name);
  named->targets[named->count++] = mdg_adapter_target(own, (mdg_options){0});
  named->rest_fits = true;
  return MDG_OK;
}

static bool fits(const mdg_backend *backend, mdg_precision precision, const char *wanted) {
  return matches(wanted, mdg_precision_name(precision)) && backend->precisions & (uint32_t)precision;
}

/* Beside other back ends, one that lacks the precision asked for runs in its own. */
static mdg_status add_precisions(const mdg_request *request, const named_backends *named, mdg_candidate *chosen,
                                 int32_t *count, mdg_error *error) {
  bool any_fits = false;
  *count = 0;
  for (int32_t b = 0; b < named->count; b++) {
    const mdg_backend *backend = named->targets[b].backend;
    const bool has_it = fits(backend, MDG_MIXED, request->precision) || fits(backend, MDG_DOUBLE, request->precision);
    const char *wanted = !has_it && mdg_has_several_backends(request) ? NULL : request->precision;
    any_fits |= has_it;
    for (int p = 0; p < MDG_PRECISION_COUNT; p++) {
      if (!fits(backend, mdg_precisions[p], wanted)) continue;
      mdg_candidate *next = &chosen[(*count)++];
      *next = (mdg_candidate){.target = named->targets[b], .is_broken = named->faults[b]};
      next->target.options = plain_target(request, backend, mdg_precisions[p]).options;
      if (next->is_broken) next->reason = *named->faults[b];
    }
  }
  if (any_fits) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end %s does not provide %s precision%s",
                  named->targets[0].backend->name, request->precision ? request->precision : "any",
                  named->count > 1 ? ", nor does another of this run" : "");
}

/* Without --backend it takes the first `default_count` built-in ones. `isolated` keeps a plug-in's code from running in
 * this process. */
static mdg_status choose(const mdg_call *call, int default_count, bool isolated, mdg_candidate *chosen, int32_t *count,
                         mdg_error *error) {
  const mdg_request *request = &call->request;
  named_backends named = {0};
  MDG_TRY(check_names(request, error));
  for (int64_t b = 0; b < request->backends.count; b++)
    MDG_TRY(add_named(call, request->backends.at[b], isolated, &named, error));
  if (request->plugin) MDG_TRY(add_own(call, &named, error));
  for (int b = 0; !mdg_named_backend_count(request) && b < default_count; b++)
    named.targets[named.count++].backend = mdg_builtin_backend(b);
  if (request->rest && !named.rest_fits)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest %s fits no plug-in of this run", request->rest);
  MDG_TRY(mdg_tell_apart(call->arena, named.targets, named.count, error));
  MDG_TRY(add_precisions(request, &named, chosen, count, error));
  MDG_TRY(share_variants(call, chosen, *count, error));
  MDG_TRY(split_gpu_targets(call, chosen, *count, error));
  for (int32_t t = 0; t < *count; t++) {
    if (chosen[t].is_broken) continue;
    const mdg_status status = mdg_target_validate(&chosen[t].target, error);
    if (status != MDG_OK && status != MDG_ERROR_UNAVAILABLE) return status;
    chosen[t].available = status == MDG_OK;
    if (!chosen[t].available) chosen[t].reason = *error;
  }
  return request->require_gpu ? require_gpu(request, error) : MDG_OK;
}

mdg_status mdg_choose_targets(const mdg_call *call, mdg_candidate chosen[MDG_MAX_TARGETS], int32_t *count,
                              mdg_error *error) {
  MDG_TRY(choose(call, MDG_BACKEND_COUNT, true, chosen, count, error));
  /* An engine's accelerated form is timed beside its plain one. */
  for (int32_t t = 0, named = *count; t < named && call->request.task != MDG_CHECK; t++) {
    if (!mdg_is_variant(&chosen[t].target)) continue;
    chosen[*count] = chosen[t];
    chosen[(*count)++].target.options.setting_count = 0;
  }
  return MDG_OK;
}

mdg_status mdg_require_one_backend(const mdg_request *request, const char *what, mdg_error *error) {
  if (!mdg_has_several_backends(request)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s takes one --backend; check, bench, suite and nightly take several", what);
}

mdg_library_choice mdg_library_of(const mdg_request *request) {
  return (mdg_library_choice){names_lammps(request), request->liblammps, request->plugin_timeout};
}

mdg_case_request mdg_request_case(const mdg_request *request, const char *name, int64_t atoms) {
  return (mdg_case_request){.name = name,
                            .atoms = atoms,
                            .library = mdg_library_of(request),
                            .replicate = request->replicate,
                            .variables = request->variables.at,
                            .variable_count = (int32_t)request->variables.count,
                            .files = {request->conf, request->top, request->index, request->restraints},
                            .gmx = request->gmx,
                            .overrides = request->overrides.at,
                            .override_count = (int32_t)request->overrides.count};
}

mdg_status mdg_load_one_case(const mdg_request *request, const char *name, const mdg_log *log, mdg_case *input,
                             mdg_error *error) {
  const mdg_case_request wanted = mdg_request_case(request, name, request->sizes.count ? request->sizes.at[0] : 0);
  return mdg_case_load(&wanted, log, input, error);
}

mdg_status mdg_choose_one_target(const mdg_call *call, mdg_target *target, mdg_error *error) {
  mdg_candidate chosen[MDG_MAX_TARGETS];
  int32_t count;
  MDG_TRY(mdg_require_one_backend(&call->request, "this command", error));
  MDG_TRY(choose(call, 1, false, chosen, &count, error));
  if (!chosen[0].available) return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "%s", chosen[0].reason.message);
  *target = chosen[0].target;
  return MDG_OK;
}
