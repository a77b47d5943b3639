/* Which cases a run covers. Each is found now, so that a mistyped name does not wait for the cases before it. */
#include <string.h>

#include "core/json.h"
#include "harness/records/record.h"
#include "harness/run/campaign.h"

/* A NULL name stands for the request's `own_case`. */
static mdg_status add_job(const mdg_call *call, const char *name, int64_t atoms, bool timed, bool scaling,
                          mdg_plan *plan, mdg_error *error) {
  mdg_job job = {mdg_request_case(&call->request, name, atoms), timed, scaling, false};
  if (!name) {
    job.request.made = call->request.own_case;
    job.request.name = job.request.made->name;
  }
  MDG_SCOPED_ARENA(scratch);
  const mdg_builtin *builtin;
  MDG_TRY(mdg_case_locate(&scratch, &job.request, &builtin, error));
  MDG_RESERVE(call->arena, plan->jobs, plan->capacity, plan->count + 1, error);
  plan->jobs[plan->count++] = job;
  return MDG_OK;
}

static mdg_status add_sizes_asked_for(const mdg_call *call, const char *name, bool timed, mdg_plan *plan,
                                      mdg_error *error) {
  const mdg_request *request = &call->request;
  if (request->sizes.count == 0) return add_job(call, name, 0, timed, request->scaling, plan, error);
  for (int64_t s = 0; s < request->sizes.count; s++)
    MDG_TRY(add_job(call, name, request->sizes.at[s], timed, request->scaling, plan, error));
  return MDG_OK;
}

/* A name as records have it, such as water-pme-81000, is a built-in case at a size of its own. */
static mdg_status add_operand(const mdg_call *call, const char *name, bool timed, mdg_plan *plan, mdg_error *error) {
  mdg_name_parts *parts;
  const mdg_builtin *builtin;
  MDG_SCOPED_ARENA(scratch);
  MDG_NEW(call->arena, parts, 1, error);
  *parts = mdg_parse_name(name);
  const bool sized =
      parts->atom_count > 0 && parts->atom_count <= MDG_MAX_ATOMS && !strpbrk(name, "/.") &&
      mdg_case_locate(&scratch, &(mdg_case_request){.name = name}, &builtin, error) != MDG_OK &&
      mdg_case_locate(&scratch, &(mdg_case_request){.name = parts->case_name}, &builtin, error) == MDG_OK && builtin;
  if (!sized) return add_sizes_asked_for(call, name, timed, plan, error);
  return add_job(call, parts->case_name, parts->atom_count, timed, call->request.scaling, plan, error);
}

static mdg_status add_builtin(const mdg_call *call, const mdg_builtin *builtin, bool timed, mdg_plan *plan,
                              mdg_error *error) {
  const mdg_request *request = &call->request;
  const mdg_settings *variables = &request->variables;
  if (request->sizes.count > 0 || (!builtin->size_variable && builtin->size_count == 1) ||
      mdg_setting_value(variables->at, (int32_t)variables->count, builtin->size_variable))
    return add_sizes_asked_for(call, builtin->name, timed, plan, error);
  for (int32_t s = 0; s < builtin->size_count; s++) {
    if (!builtin->sizes[s].in_suite[MDG_SUITE_QUICK]) continue;
    MDG_TRY(add_job(call, builtin->name, builtin->sizes[s].atoms, timed, request->scaling, plan, error));
    plan->jobs[plan->count - 1].gpu_only = builtin->sizes[s].gpu_only;
  }
  return MDG_OK;
}

static bool has_quick_size(const mdg_builtin *builtin) {
  for (int32_t s = 0; s < builtin->size_count; s++)
    if (builtin->sizes[s].in_suite[MDG_SUITE_QUICK]) return true;
  return false;
}

/* Each at each size asked for; without any, the built-in ones at their quick sizes. */
static mdg_status plan_cases(const mdg_call *call, bool timed, mdg_plan *plan, mdg_error *error) {
  const mdg_names *names = &call->request.cases;
  for (int64_t n = 0; n < names->count; n++) MDG_TRY(add_operand(call, names->at[n], timed, plan, error));
  if (call->request.own_case) return add_sizes_asked_for(call, NULL, timed, plan, error);
  if (names->count > 0) return MDG_OK;
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(call->arena, &catalog, error));
  for (int32_t c = 0; c < catalog.count; c++)
    if (has_quick_size(&catalog.cases[c])) MDG_TRY(add_builtin(call, &catalog.cases[c], timed, plan, error));
  return MDG_OK;
}

mdg_status mdg_plan_record(const mdg_call *call, const json_t *record, mdg_plan *plan, mdg_error *error) {
  const json_t *rows = json_object_get(record, "benchmarks");
  if (json_array_size(rows) == 0) rows = json_object_get(record, "checks");
  mdg_name_parts *last = NULL;
  MDG_JSON_EACH (row, rows) {
    const mdg_name_parts parts = mdg_name_in(row, "name");
    if (parts.atom_count < 1 || (last && strcmp(last->system, parts.system) == 0)) continue;
    MDG_NEW(call->arena, last, 1, error);
    *last = parts;
    if (add_job(call, last->case_name, last->atom_count, true, call->request.scaling, plan, error) != MDG_OK)
      return MDG_FAIL(error, MDG_ERROR_INPUT, "the record's %s is not a built-in case; name the cases to run",
                      last->system);
  }
  return MDG_OK;
}

static mdg_status plan_suite(const mdg_call *call, mdg_suite suite, mdg_plan *plan, mdg_error *error) {
  mdg_catalog catalog;
  MDG_TRY(mdg_catalog_read(call->arena, &catalog, error));
  for (const mdg_builtin *builtin = catalog.cases; builtin < catalog.cases + catalog.count; builtin++)
    for (const mdg_case_size *size = builtin->sizes; size < builtin->sizes + builtin->size_count; size++) {
      const bool scaling = suite == MDG_SUITE_FULL && size == builtin->default_size;
      if (!size->in_suite[suite]) continue;
      MDG_TRY(add_job(call, builtin->name, size->atoms, size->timed, scaling, plan, error));
      plan->jobs[plan->count - 1].gpu_only = size->gpu_only;
      plan->jobs[plan->count - 1].for_speedup = suite == MDG_SUITE_SPEEDUP;
    }
  return MDG_OK;
}

mdg_status mdg_plan_task(const mdg_call *call, mdg_plan *plan, mdg_error *error) {
  const mdg_task task = call->request.task;
  if (task == MDG_CHECK || task == MDG_BENCH) return plan_cases(call, task == MDG_BENCH, plan, error);
  if (call->request.cases.count || call->request.sizes.count || call->request.own_case)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "a suite has its own cases and sizes");
  if (task == MDG_FULL_SUITE) return plan_suite(call, MDG_SUITE_FULL, plan, error);
  MDG_TRY(plan_suite(call, MDG_SUITE_QUICK, plan, error));
  return plan_suite(call, MDG_SUITE_SPEEDUP, plan, error);
}
