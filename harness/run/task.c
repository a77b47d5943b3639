/* `check`, `bench` and `suite`: all that can be refused is refused before the first gate. */
#include "core/text.h"
#include "harness/records/record.h"
#include "harness/report/report.h"
#include "harness/run/campaign.h"
#include "harness/run/destination.h"
#include "harness/run/processes.h"

static mdg_status choose_destination(const mdg_call *call, mdg_destination *to, mdg_error *error) {
  const mdg_request *request = &call->request;
  to->record_path = request->out_file;
  MDG_TRY(mdg_check_destinations(call, error));
  if (!request->out_folder) return MDG_OK;
  /* The result names it after the request has gone. */
  char *folder, *path;
  MDG_TRY(mdg_text_printf(call->arena, &folder, error, "%s", request->out_folder));
  MDG_TRY(mdg_report_check_folder(folder, error));
  to->report_folder = folder;
  if (request->out_file) return MDG_OK;
  MDG_TRY(mdg_text_printf(call->arena, &path, error, "%s/record.json", folder));
  to->record_path = path;
  return mdg_check_record_path(call, path, error);
}

mdg_status mdg_perform_task(mdg_call *call, mdg_error *error) {
  mdg_request *request = &call->request;
  mdg_destination to = {0};
  mdg_plan plan = {0};
  if (request->bisect && !request->against) return MDG_FAIL(error, MDG_ERROR_INPUT, "--bisect needs --against RECORD");
  if (request->plugin && request->processes > 1)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the request's `plugin` is in this process, so `processes` cannot time it");
  if (request->own_case && (!request->plugin || request->backends.count || request->shrink))
    return MDG_FAIL(error, MDG_ERROR_INPUT,
                    "the request's `own_case` has no file, so it takes `plugin` alone, and no `shrink`");
  MDG_TRY(choose_destination(call, &to, error));
  if (request->against) MDG_TRY(mdg_record_load(request->against, &call->result->against, error));
  to.against = call->result->against;
  if (to.against && !request->processes && !request->plugin) request->processes = MDG_TRACKING_PROCESSES;
  const bool repeats_record =
      to.against && request->task == MDG_BENCH && !request->cases.count && !request->sizes.count && !request->own_case;
  MDG_TRY(repeats_record ? mdg_plan_record(call, to.against, &plan, error) : mdg_plan_task(call, &plan, error));
  return mdg_campaign_deliver(call, &plan, to, error);
}
