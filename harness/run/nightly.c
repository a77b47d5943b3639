/* `nightly`: run, file the record, compare it with earlier nights, report. */
#include "harness/run/nightly.h"

#include <inttypes.h>
#include <unistd.h>

#include "core/product.h"
#include "harness/records/shelf.h"
#include "harness/report/report.h"
#include "harness/run/destination.h"

enum { DEFAULT_SHARDS = 4 };

/* The GPU if the run is to use one that is there, else the CPU. */
static mdg_status find_device(const mdg_call *call, mdg_device *device, mdg_error *error) {
  mdg_candidate chosen[MDG_MAX_TARGETS];
  int32_t count;
  MDG_TRY(mdg_choose_targets(call, chosen, &count, error));
  mdg_target target = mdg_reference_target(&call->request);
  for (int32_t t = 0; t < count; t++)
    if (chosen[t].available && chosen[t].target.backend->uses_gpu && chosen[t].target.backend->describe_device)
      target = chosen[t].target;
  return target.backend->describe_device(&target.options, device, error);
}

static mdg_status hold_folder(const mdg_call *call, const char *folder, int *lock, mdg_error *error) {
  char path[PATH_MAX];
  MDG_TRY(mdg_check_folder(folder, error));
  MDG_TRY(mdg_make_folders(folder, error));
  MDG_TRY(mdg_path(path, error, "%s/.lock", folder));
  return mdg_lock(path, call->log, lock, error);
}

static mdg_status machine_folder(const mdg_night_request *request, const char *device, char folder[PATH_MAX],
                                 mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_machine_name(device, name);
  return mdg_path(folder, error, "%s/%s", request->results, request->machine ? request->machine : name);
}

static mdg_status hold_machine(const mdg_call *call, const char *device, char folder[PATH_MAX], int *lock,
                               mdg_error *error) {
  MDG_TRY(machine_folder(&call->night, device, folder, error));
  return hold_folder(call, folder, lock, error);
}

/* One failed check of a draft only says where the run was stopped. */
static bool has_finished_check(const json_t *draft) {
  return mdg_record_count_checks(draft, "", MDG_PASS) > 0 || mdg_record_count_checks(draft, "", MDG_UNKNOWN) > 0 ||
         mdg_record_count_checks(draft, "", MDG_FAILED) > 1;
}

/* Sets `*record` to what this very run left at `path`, if anything. What another left is filed in `folder`, if given.
 */
static mdg_status take_up(mdg_call *call, const mdg_plan *plan, const char *path, const char *folder, json_t **record,
                          mdg_error *error) {
  json_auto_t *left = NULL;
  if (access(path, F_OK) != 0) return MDG_OK;
  const mdg_status status = mdg_record_load(path, &left, error);
  if (status == MDG_ERROR_MEMORY) return status;
  if (status != MDG_OK) {
    MDG_NOTE(call->log, "ignored: %s", error->message);
  } else if (mdg_resume_rewind(left, plan->run_id)) {
    MDG_NOTE(call->log, "resuming a run that was cut short, after %" PRId64 " of its %" PRId64 " cases",
             mdg_resume_jobs(left), plan->count);
    *record = json_incref(left);
    return MDG_OK;
  } else if (folder && has_finished_check(left)) {
    MDG_NOTE(call->log, "a run with another build, plug-in, input, device or options was cut short");
    MDG_TRY(mdg_night_file_part(call, folder, left, path, error));
  }
  (void)unlink(path);
  return MDG_OK;
}

static mdg_status run_resumably(mdg_call *call, mdg_plan plan, const mdg_device *device, const char *path,
                                const char *folder, json_t **record, mdg_error *error) {
  char id[MDG_RUN_ID_SIZE], identity[sizeof device->name + sizeof device->driver + 1];
  (void)snprintf(identity, sizeof identity, "%s %s", device->name, device->driver);
  MDG_TRY(mdg_run_id(call, &plan, identity, id, error));
  plan.run_id = id;
  MDG_TRY(take_up(call, &plan, path, folder, record, error));
  return mdg_campaign_run(call, &plan, path, record, error);
}

static mdg_status run_here(mdg_call *call, const mdg_plan *plan, mdg_error *error) {
  MDG_SCOPED_LOCK(lock);
  mdg_device device;
  char folder[PATH_MAX], draft[PATH_MAX];
  MDG_TRY(find_device(call, &device, error));
  MDG_TRY(hold_machine(call, device.name, folder, &lock, error));
  MDG_TRY(mdg_path(draft, error, "%s/.unfinished.json", folder));
  json_auto_t *record = NULL;
  const mdg_status status = run_resumably(call, *plan, &device, draft, folder, &record, error);
  bool filed;
  return record ? mdg_night_conclude(call, folder, record, status, draft, &filed, error) : status;
}

static mdg_status run_shard(mdg_call *call, const mdg_plan *plan, mdg_error *error) {
  mdg_device device;
  mdg_shard shard;
  char path[PATH_MAX], draft[PATH_MAX];
  MDG_TRY(mdg_shard_read(&call->request, &shard, error));
  MDG_TRY(find_device(call, &device, error));
  MDG_TRY(mdg_shard_path(call->request.out_folder, shard.index, true, path, error));
  MDG_TRY(mdg_shard_path(call->request.out_folder, shard.index, false, draft, error));
  MDG_TRY(mdg_check_record_path(call, path, error));
  json_auto_t *record = NULL;
  mdg_status status = run_resumably(call, *plan, &device, draft, NULL, &record, error);
  /* An earlier night's shard must not be merged in the place of this one. */
  status = mdg_campaign_conclude(call, record, status, (mdg_destination){.record_path = path, .replaces = true}, error);
  if (record && access(path, F_OK) == 0) (void)unlink(draft);
  return status;
}

/* The node that submits may have no GPU, so the machine is known only from the merged record. */
static mdg_status run_on_slurm(mdg_call *call, const mdg_plan *plan, mdg_error *error) {
  const mdg_night_request *request = &call->night;
  const int64_t asked = request->shards ? request->shards : DEFAULT_SHARDS;
  const int64_t shards = asked < plan->count ? asked : plan->count;
  MDG_SCOPED_LOCK(work_lock);
  MDG_SCOPED_LOCK(machine_lock);
  char id[MDG_RUN_ID_SIZE], work[PATH_MAX], folder[PATH_MAX];
  MDG_TRY(mdg_run_id(call, plan, "", id, error));
  MDG_TRY(mdg_path(work, error, "%s/.slurm-%s", request->results, id));
  MDG_TRY(hold_folder(call, work, &work_lock, error));
  json_auto_t *record = NULL;
  MDG_TRY(mdg_slurm_run(call, shards, work, &record, error));
  const char *device = mdg_context_text(record, *mdg_context_text(record, "gpu") ? "gpu" : "cpu");
  MDG_TRY(hold_machine(call, device, folder, &machine_lock, error));
  bool filed = true;
  const mdg_status status = mdg_night_conclude(call, folder, record, MDG_OK, NULL, &filed, error);
  mdg_error ignored;
  if (filed) (void)mdg_slurm_clear(shards, work, &ignored);
  return status;
}

static mdg_status check_report(const mdg_call *call, mdg_error *error) {
  MDG_TRY(mdg_report_check_folder(call->request.out_folder, error));
  return mdg_product_check_file(call->request.out_folder, "comparison.md", error);
}

mdg_status mdg_accept_nightly(mdg_call *call, mdg_error *error) {
  MDG_TRY(check_report(call, error));
  MDG_SCOPED_LOCK(lock);
  mdg_device device = {0};
  char folder[PATH_MAX];
  if (!call->night.machine) MDG_TRY(find_device(call, &device, error));
  MDG_TRY(machine_folder(&call->night, device.name, folder, error));
  if (mdg_is_folder(folder)) MDG_TRY(hold_folder(call, folder, &lock, error));
  return mdg_night_accept_latest(call, folder, error);
}

mdg_status mdg_perform_nightly(mdg_call *call, mdg_error *error) {
  mdg_plan plan = {0};
  MDG_TRY(mdg_plan_task(call, &plan, error));
  if (call->request.shard) return run_shard(call, &plan, error);
  MDG_TRY(check_report(call, error));
  return call->night.slurm ? run_on_slurm(call, &plan, error) : run_here(call, &plan, error);
}
