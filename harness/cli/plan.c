/* Which cases a run covers. Each is found now, so that a mistyped name does not wait for the cases before it. */
#include "harness/cli/campaign.h"

static mdg_status add_job(const mdg_call *call, const char *name, int64_t atoms, bool timed, bool scaling,
                          mdg_plan *plan, mdg_error *error) {
  const mdg_job job = {mdg_request_case(&call->arguments, name, atoms), timed, scaling, false};
  MDG_SCOPED_ARENA(scratch);
  const mdg_builtin *builtin;
  MDG_TRY(mdg_case_locate(&scratch, &job.request, &builtin, error));
  MDG_RESERVE(call->arena, plan->jobs, plan->capacity, plan->count + 1, error);
  plan->jobs[plan->count++] = job;
  return MDG_OK;
}

static mdg_status add_sizes_asked_for(const mdg_call *call, const char *name, bool timed, mdg_plan *plan,
                                      mdg_error *error) {
  const mdg_arguments *arguments = &call->arguments;
  if (arguments->sizes.count == 0) return add_job(call, name, 0, timed, arguments->scaling, plan, error);
  for (int64_t s = 0; s < arguments->sizes.count; s++)
    MDG_TRY(add_job(call, name, arguments->sizes.at[s], timed, arguments->scaling, plan, error));
  return MDG_OK;
}

static mdg_status add_builtin(const mdg_call *call, const mdg_builtin *builtin, bool timed, mdg_plan *plan,
                              mdg_error *error) {
  const mdg_arguments *arguments = &call->arguments;
  const mdg_settings *variables = &arguments->variables;
  if (arguments->sizes.count > 0 || (!builtin->size_variable && builtin->size_count == 1) ||
      mdg_setting_value(variables->at, (int32_t)variables->count, builtin->size_variable))
    return add_sizes_asked_for(call, builtin->name, timed, plan, error);
  for (int32_t s = 0; s < builtin->size_count; s++)
    if (builtin->sizes[s].in_suite[MDG_SUITE_QUICK])
      MDG_TRY(add_job(call, builtin->name, builtin->sizes[s].atoms, timed, arguments->scaling, plan, error));
  return MDG_OK;
}

static bool has_quick_size(const mdg_builtin *builtin) {
  for (int32_t s = 0; s < builtin->size_count; s++)
    if (builtin->sizes[s].in_suite[MDG_SUITE_QUICK]) return true;
  return false;
}

mdg_status mdg_plan_cases(const mdg_call *call, bool timed, mdg_plan *plan, mdg_error *error) {
  const mdg_words *names = &call->arguments.operands;
  for (int64_t n = 0; n < names->count; n++) MDG_TRY(add_sizes_asked_for(call, names->at[n], timed, plan, error));
  if (names->count > 0) return MDG_OK;
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(call->arena, &catalog, error));
  for (int32_t c = 0; c < catalog.count; c++)
    if (has_quick_size(&catalog.cases[c])) MDG_TRY(add_builtin(call, &catalog.cases[c], timed, plan, error));
  return MDG_OK;
}

mdg_status mdg_plan_suite(const mdg_call *call, mdg_suite suite, mdg_plan *plan, mdg_error *error) {
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(call->arena, &catalog, error));
  for (const mdg_builtin *builtin = catalog.cases; builtin < catalog.cases + catalog.count; builtin++)
    for (const mdg_case_size *size = builtin->sizes; size < builtin->sizes + builtin->size_count; size++) {
      const bool scaling = suite == MDG_SUITE_FULL && size == builtin->default_size;
      if (!size->in_suite[suite]) continue;
      MDG_TRY(add_job(call, builtin->name, size->atoms, size->timed, scaling, plan, error));
      plan->jobs[plan->count - 1].gpu_only = size->gpu_only;
    }
  return MDG_OK;
}
