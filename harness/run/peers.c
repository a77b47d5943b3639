/* `peers`: a campaign on one target, whose timings take turns with an engine's. */
#include "harness/run/campaign.h"

#include "core/files.h"
#include "harness/run/destination.h"

static mdg_status check_device(int32_t device, mdg_error *error) {
  char name[MDG_DEVICE_NAME_SIZE];
  if (device == 0 || mdg_visible_device(device, name)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--device %d: CUDA_VISIBLE_DEVICES lists no such GPU; its first is 0",
                  device);
}

static mdg_status check_temporary_folder(mdg_error *error) {
  char folder[PATH_MAX];
  __attribute__((cleanup(mdg_stop_finish))) mdg_stop_task removal = {0};
  MDG_TRY(mdg_make_temporary_folder(NULL, folder, &removal, error));
  return mdg_check_folder(folder, error);
}

/* The first that can run on a GPU, else the first of all. */
static mdg_status narrow_to_one_target(mdg_call *call, mdg_error *error) {
  mdg_candidate candidates[MDG_MAX_TARGETS];
  int32_t count;
  MDG_TRY(mdg_require_one_backend(&call->request, "peers", error));
  MDG_TRY(mdg_choose_targets(call, candidates, &count, error));
  const mdg_target *target = &candidates[0].target;
  for (int32_t t = count - 1; t >= 0; t--)
    if (candidates[t].available && candidates[t].target.backend->uses_gpu) target = &candidates[t].target;
  if (!call->request.backends.count) call->request.backends = (mdg_names){&target->backend->name, 1};
  call->request.precision = mdg_precision_name(target->options.precision);
  return MDG_OK;
}

mdg_status mdg_perform_peers(mdg_call *call, mdg_error *error) {
  const mdg_engine_request *engine = &call->engine;
  mdg_peers peers = {.programs.of = {{"gromacs", call->request.gmx}, {"lammps", engine->lmp}}};
  mdg_plan plan = {.peers = &peers};
  call->request.task = MDG_BENCH;
  MDG_TRY(mdg_check_destinations(call, error));
  MDG_TRY(mdg_check_program(&mdg_gromacs, call->request.gmx, error));
  MDG_TRY(mdg_check_program(&mdg_lammps, engine->lmp, error));
  MDG_TRY(check_device((int32_t)call->request.device, error));
  MDG_TRY(check_temporary_folder(error));
  MDG_TRY(narrow_to_one_target(call, error));
  MDG_TRY(mdg_plan_task(call, &plan, error));
  MDG_TRY(mdg_campaign_deliver(call, &plan, (mdg_destination){.record_path = call->request.out_file}, error));
  if (call->failed || peers.found > 0 || !*peers.missing.message) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "%s", peers.missing.message);
}
