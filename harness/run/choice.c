#include "harness/run/choice.h"

#include <string.h>

#include "harness/backends/plugin.h"
#include "harness/backends/split.h"
#include "harness/run/isolate.h"

const mdg_precision mdg_precisions[MDG_PRECISION_COUNT] = {MDG_MIXED, MDG_DOUBLE};

const mdg_backend *mdg_builtin_backend(int index) {
  static const mdg_backend *(*const tables[MDG_BACKEND_COUNT])(void) = {mdg_ref_backend, mdg_gpu_backend};
  return tables[index]();
}

static mdg_target plain_target(const mdg_request *request, const mdg_backend *backend, mdg_precision precision) {
  return (mdg_target){
      backend, {.precision = precision, .threads = (int32_t)request->threads, .device = (int32_t)request->device}};
}

mdg_target mdg_reference_target(const mdg_request *request) {
  return plain_target(request, mdg_ref_backend(), MDG_DOUBLE);
}

static bool matches(const char *wanted, const char *name) { return !wanted || strcmp(wanted, name) == 0; }

static mdg_status check_names(const mdg_request *request, mdg_error *error) {
  bool backend_known = mdg_names_plugin(request->backend), precision_known = false;
  for (int b = 0; b < MDG_BACKEND_COUNT; b++) backend_known |= matches(request->backend, mdg_builtin_backend(b)->name);
  for (int p = 0; p < MDG_PRECISION_COUNT; p++)
    precision_known |= matches(request->precision, mdg_precision_name(mdg_precisions[p]));
  if (!backend_known)
    return MDG_FAIL(error, MDG_ERROR_INPUT,
                    "there is no back end '%s'; `mdgauge list` shows them, and a plug-in's path ends in .so",
                    request->backend);
  if (request->rest && !mdg_names_plugin(request->backend))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "--rest goes with a plug-in: --backend PATH.so");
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

/* A NULL `backend_name` stands for all. `isolated` keeps a plug-in's code from running in this process. */
static mdg_status choose(const mdg_call *call, const char *backend_name, bool isolated, mdg_candidate *chosen,
                         int32_t *count, mdg_error *error) {
  const mdg_request *request = &call->request;
  MDG_TRY(check_names(request, error));
  const mdg_adapter *plugin = NULL;
  if (mdg_names_plugin(backend_name)) MDG_TRY(mdg_load_named_plugin(call, isolated, &plugin, error));
  if (plugin) backend_name = plugin->table.name;
  *count = 0;
  for (int b = 0; b < (plugin ? 1 : MDG_BACKEND_COUNT); b++)
    for (int p = 0; p < MDG_PRECISION_COUNT; p++) {
      const mdg_backend *backend = plugin ? &plugin->table : mdg_builtin_backend(b);
      const mdg_precision precision = mdg_precisions[p];
      if (matches(backend_name, backend->name) && matches(request->precision, mdg_precision_name(precision)) &&
          backend->precisions & (uint32_t)precision)
        chosen[(*count)++] =
            (mdg_candidate){.target = {backend, plain_target(request, backend, precision).options, plugin}};
    }
  if (*count == 0)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end %s does not provide %s precision",
                    backend_name ? backend_name : "ref", request->precision ? request->precision : "any");
  MDG_TRY(share_variants(call, chosen, *count, error));
  MDG_TRY(split_gpu_targets(call, chosen, *count, error));
  for (int32_t t = 0; t < *count; t++) {
    const mdg_status status = mdg_target_validate(&chosen[t].target, error);
    if (status != MDG_OK && status != MDG_ERROR_UNAVAILABLE) return status;
    chosen[t].available = status == MDG_OK;
    if (!chosen[t].available) chosen[t].reason = *error;
  }
  return request->require_gpu ? require_gpu(request, error) : MDG_OK;
}

mdg_status mdg_choose_targets(const mdg_call *call, mdg_candidate chosen[MDG_MAX_TARGETS], int32_t *count,
                              mdg_error *error) {
  return choose(call, call->request.backend, true, chosen, count, error);
}

mdg_case_request mdg_request_case(const mdg_request *request, const char *name, int64_t atoms) {
  return (mdg_case_request){.name = name,
                            .atoms = atoms,
                            .replicate = request->replicate,
                            .variables = request->variables.at,
                            .variable_count = (int32_t)request->variables.count,
                            .files = {request->conf, request->top, request->index},
                            .overrides = request->overrides.at,
                            .override_count = (int32_t)request->overrides.count};
}

mdg_status mdg_choose_one(const mdg_call *call, mdg_case *input, mdg_target *target, mdg_error *error) {
  const mdg_request *request = &call->request;
  mdg_candidate chosen[MDG_MAX_TARGETS];
  int32_t count;
  MDG_TRY(choose(call, request->backend ? request->backend : mdg_ref_backend()->name, false, chosen, &count, error));
  const mdg_case_request wanted = mdg_request_case(request, request->operands.at[0], request->atoms);
  MDG_TRY(mdg_case_load(&wanted, call->log, input, error));
  if (!chosen[0].available) return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "%s", chosen[0].reason.message);
  *target = chosen[0].target;
  return MDG_OK;
}
