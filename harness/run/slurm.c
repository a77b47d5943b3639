/* A nightly run as a Slurm job array. The nodes must see the program and the working folder at the same paths. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/home.h"
#include "core/words.h"
#include "harness/records/merge.h"
#include "harness/records/shelf.h"
#include "harness/run/nightly.h"

/* The user's words reach it as arguments, so none is ever read as shell. */
static const char JOB_SCRIPT[] =
    "#!/bin/sh\n"
    "# Arguments: the run's folder, the number of shards, the program, its command, and the command's arguments.\n"
    "folder=$1 shards=$2 program=$3 command=$4\n"
    "shift 4\n"
    "exec >\"$folder/shard-$SLURM_ARRAY_TASK_ID.log\" 2>&1\n"
    "exec \"$program\" \"$command\" --shard=\"$SLURM_ARRAY_TASK_ID/$shards\" --out=\"$folder\" \"$@\"\n";

enum { LONGEST_PAUSE = 30 /* seconds */, MOST_FAILED_QUERIES = 30, JOB_ID_SIZE = 24, CLUSTER_SIZE = 256 };

typedef struct {
  char id[JOB_ID_SIZE];
  char cluster[CLUSTER_SIZE]; /* empty for this one */
} job;

typedef struct {
  const mdg_call *call;
  int64_t shards;
  char folder[PATH_MAX], job_file[PATH_MAX]; /* the file names the job while it may be in the queue */
} array;

mdg_status mdg_shard_path(const char *folder, int64_t index, bool finished, char path[PATH_MAX], mdg_error *error) {
  return mdg_path(path, error, "%s/%sshard-%" PRId64 ".json", folder, finished ? "" : ".unfinished-", index);
}

/* Such as "1,3": the shards that have not ended. Empty if all have. */
static mdg_status list_remaining(mdg_arena *arena, const array *run, char **list, mdg_error *error) {
  const size_t size = 8 * (size_t)run->shards + 1;
  MDG_NEW(arena, *list, (int64_t)size, error);
  for (int64_t index = 1; index <= run->shards; index++) {
    char path[PATH_MAX];
    MDG_TRY(mdg_shard_path(run->folder, index, true, path, error));
    if (access(path, F_OK) != 0) mdg_text_append(*list, size, "%s%" PRId64, **list ? "," : "", index);
  }
  return MDG_OK;
}

/* Starts a command line that runs without the variables whose "NAME=VALUE" starts with one of `prefixes`. */
static mdg_status start_without(mdg_arena *arena, const char *const *prefixes, mdg_argv *words, mdg_error *error) {
  for (char **variable = environ; *variable; variable++)
    for (const char *const *prefix = prefixes; *prefix; prefix++) {
      if (strncmp(*variable, *prefix, strlen(*prefix)) != 0) continue;
      if (words->count == 0) MDG_TRY(mdg_add_word(arena, words, error, "env"));
      MDG_TRY(mdg_add_word(arena, words, error, "-u%.*s", (int)strcspn(*variable, "="), *variable));
    }
  return MDG_OK;
}

/* An option on the command line would override these. */
static bool environment_asks_for_gpus(void) {
  const char *resources = getenv("SBATCH_GRES");
  return (resources && strstr(resources, "gpu")) || getenv("SBATCH_GPUS") || getenv("SBATCH_GPUS_PER_NODE") ||
         getenv("SBATCH_GPUS_PER_TASK");
}

static bool needs_gpu_request(const mdg_request *request, const mdg_night_request *night) {
  if (environment_asks_for_gpus()) return false;
  for (int64_t i = 0; i < night->sbatch.count; i++)
    if (strcmp(night->sbatch.at[i].key, "gres") == 0 || strncmp(night->sbatch.at[i].key, "gpus", 4) == 0) return false;
  for (int64_t b = 0; b < request->backends.count; b++)
    if (strcmp(request->backends.at[b], mdg_gpu_backend()->name) == 0) return true;
  return request->require_gpu;
}

static mdg_status make_submission(mdg_arena *arena, const array *run, const char *tasks, mdg_argv *words,
                                  mdg_error *error) {
  const mdg_request *request = &run->call->request;
  const mdg_night_request *night = &run->call->night;
  char link[PATH_MAX], program[PATH_MAX], script[PATH_MAX];
  MDG_TRY(mdg_own_program(link, error));
  if (!realpath(link, program)) return MDG_FAIL(error, MDG_ERROR_INPUT, "cannot find this program's file");
  MDG_TRY(mdg_path(script, error, "%s/job.sh", run->folder));
  MDG_TRY(mdg_write_file(script, mdg_write_string, JOB_SCRIPT, error));
  /* With the first, sbatch would not give the job's number until the end. The second would keep our environment from
   * the shards. */
  static const char *const dropped[] = {"SBATCH_WAIT=", "SBATCH_EXPORT=", NULL};
  MDG_TRY(start_without(arena, dropped, words, error));
  static const char *const fixed[] = {"sbatch", "--parsable", "--job-name=mdgauge", "--output=/dev/null"};
  MDG_TRY(mdg_add_words(arena, words, fixed, MDG_LENGTH_OF(fixed), error));
  if (needs_gpu_request(request, night)) MDG_TRY(mdg_add_word(arena, words, error, "--gres=gpu:1"));
  if (request->threads) MDG_TRY(mdg_add_word(arena, words, error, "--cpus-per-task=%" PRId64, request->threads));
  for (int64_t i = 0; i < night->sbatch.count; i++) {
    const mdg_setting *option = &night->sbatch.at[i];
    MDG_TRY(mdg_add_word(arena, words, error, "--%s%s%s", option->key, *option->value ? "=" : "", option->value));
  }
  MDG_TRY(mdg_add_word(arena, words, error, "--array=%s", tasks));
  MDG_TRY(mdg_add_word(arena, words, error, "%s", script));
  MDG_TRY(mdg_add_word(arena, words, error, "%s", run->folder));
  MDG_TRY(mdg_add_word(arena, words, error, "%" PRId64, run->shards));
  MDG_TRY(mdg_add_word(arena, words, error, "%s", program));
  MDG_TRY(mdg_add_word(arena, words, error, "nightly"));
  return mdg_add_words(arena, words, night->words.at, night->words.count, error);
}

/* The first line that is a number, or a number, a semicolon and a cluster. Warnings may come before it. */
static bool find_job(const char *text, job *found) {
  for (const char *line = text; *line; line += *line == '\n') {
    const int digits = (int)strspn(line, "0123456789"), length = (int)strcspn(line, "\n");
    const int name = length > digits ? length - digits - 1 : 0;
    if (digits > 0 && digits < JOB_ID_SIZE && strchr(";\n", line[digits]) && name < CLUSTER_SIZE) {
      (void)snprintf(found->id, sizeof found->id, "%.*s", digits, line);
      (void)snprintf(found->cluster, sizeof found->cluster, "%.*s", name, line + length - name);
      return true;
    }
    line += length;
  }
  return false;
}

/* Runs a command that ends with the job's number, on the job's cluster. Another may have a job of the same number. */
static mdg_status address(mdg_arena *arena, const job *submitted, const char *const *command, mdg_child *child,
                          mdg_error *error) {
  /* These stand for options that filter the jobs, ask a question or choose a cluster. */
  static const char *const dropped[] = {"SQUEUE_", "SCANCEL_", "SLURM_CLUSTERS=", NULL};
  mdg_argv words = {0};
  MDG_TRY(start_without(arena, dropped, &words, error));
  MDG_TRY(mdg_add_word(arena, &words, error, "%s", *command));
  if (*submitted->cluster) MDG_TRY(mdg_add_word(arena, &words, error, "--clusters=%s", submitted->cluster));
  while (*++command) MDG_TRY(mdg_add_word(arena, &words, error, "%s", *command));
  MDG_TRY(mdg_add_word(arena, &words, error, "%s", submitted->id));
  return mdg_run_program(arena, words.at, NULL, child, error);
}

/* Slurm forgets a job some minutes after its end. */
static mdg_status ask_queue(const job *submitted, bool *queued, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_child squeue;
  /* --all takes in hidden partitions. */
  static const char *const query[] = {"squeue", "--all", "--noheader", "--format=task %i", "--jobs", NULL};
  *queued = true;
  MDG_TRY(address(&scratch, submitted, query, &squeue, error));
  if (squeue.exit_status != 0 && !strstr(squeue.output, "Invalid job id"))
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "lost sight of job %s; run this again to pick it up: %s", submitted->id,
                    squeue.output);
  *queued = strstr(squeue.output, "task ") != NULL;
  return MDG_OK;
}

/* The queue is asked ever less often, to spare the controller, which may also be away for a while. */
static mdg_status poll_queue(const job *submitted, mdg_error *error) {
  for (unsigned queries = 0, failures = 0; failures < MOST_FAILED_QUERIES; queries++) {
    bool queued;
    failures = ask_queue(submitted, &queued, error) == MDG_OK ? 0 : failures + 1;
    if (!queued) return MDG_OK;
    (void)sleep(queries / 10 < LONGEST_PAUSE ? 1 + queries / 10 : LONGEST_PAUSE);
  }
  return MDG_ERROR_DEVICE;
}

static void cancel(const void *submitted) {
  MDG_SCOPED_ARENA(scratch);
  mdg_child scancel;
  mdg_error unused;
  (void)address(&scratch, submitted, (const char *const[]){"scancel", NULL}, &scancel, &unused);
}

static mdg_status await(const array *run, const job *submitted, mdg_error *error) {
  MDG_PROGRESS(run->call->log, "waiting for Slurm job %s%s%s; the shards' logs are in %s", submitted->id,
               *submitted->cluster ? " on cluster " : "", submitted->cluster, run->folder);
  const mdg_status status = poll_queue(submitted, error);
  if (status == MDG_OK) (void)unlink(run->job_file);
  return status;
}

/* The job of a run that was killed may still be going. */
static mdg_status await_earlier_job(const array *run, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char *text;
  job earlier;
  int64_t size;
  if (access(run->job_file, F_OK) != 0) return MDG_OK;
  MDG_TRY(mdg_read_file(&scratch, run->job_file, &text, &size, error));
  bool queued = false;
  if (find_job(text, &earlier)) (void)ask_queue(&earlier, &queued, error);
  if (!queued) return MDG_OK;
  MDG_ON_STOP(cancelling, cancel, &earlier);
  return await(run, &earlier, error);
}

/* A stop in between would leave a job that no later run knows of. */
static mdg_status submit(const array *run, const mdg_argv *words, job *submitted, mdg_stop_task *cancelling,
                         mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  MDG_UNINTERRUPTED;
  mdg_child sbatch;
  /* A night without Slurm is a fault, not a skip. */
  if (mdg_run_program(&scratch, words->at, NULL, &sbatch, error) != MDG_OK) return MDG_ERROR_INPUT;
  if (sbatch.exit_status != 0 || !find_job(sbatch.output, submitted))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "sbatch did not take the job: %s", sbatch.output);
  mdg_stop_add(cancelling);
  char text[JOB_ID_SIZE + CLUSTER_SIZE];
  (void)snprintf(text, sizeof text, "%s%s%s", submitted->id, *submitted->cluster ? ";" : "", submitted->cluster);
  const mdg_status status = mdg_write_file(run->job_file, mdg_write_string, text, error);
  if (status != MDG_OK) mdg_stop_finish(cancelling);
  return status;
}

static mdg_status run_remaining(const array *run, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  char *tasks;
  job submitted;
  mdg_argv words = {0};
  MDG_TRY(list_remaining(&scratch, run, &tasks, error));
  if (!*tasks) return MDG_OK;
  MDG_TRY(make_submission(&scratch, run, tasks, &words, error));
  __attribute__((cleanup(mdg_stop_remove))) mdg_stop_task cancelling = {cancel, &submitted, NULL};
  MDG_TRY(submit(run, &words, &submitted, &cancelling, error));
  return await(run, &submitted, error);
}

/* A shard that did not end may have left a part of its work, which is marked as cut short. */
static mdg_status collect(const array *run, json_t **record, mdg_error *error) {
  MDG_SCOPED_SHELF(parts);
  for (int64_t index = 1; index <= run->shards; index++) {
    char whole[PATH_MAX], part[PATH_MAX];
    MDG_TRY(mdg_shard_path(run->folder, index, true, whole, error));
    MDG_TRY(mdg_shard_path(run->folder, index, false, part, error));
    if (mdg_shelf_add(&parts, whole, error) == MDG_OK) continue;
    MDG_NOTE(run->call->log, "shard %" PRId64 " did not finish; see %s/shard-%" PRId64 ".log", index, run->folder,
             index);
    if (mdg_shelf_add(&parts, part, error) == MDG_ERROR_MEMORY) return MDG_ERROR_MEMORY;
  }
  if (parts.count == 0)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "every shard is missing; their logs are in %s", run->folder);
  return mdg_merge(parts.records, parts.paths, parts.count, run->call->log, record, error);
}

mdg_status mdg_slurm_run(const mdg_call *call, int64_t shards, const char *folder, json_t **record, mdg_error *error) {
  array run = {.call = call, .shards = shards};
  if (!realpath(folder, run.folder)) return MDG_FAIL(error, MDG_ERROR_FILE, "%s: cannot find this folder", folder);
  MDG_TRY(mdg_path(run.job_file, error, "%s/job.id", run.folder));
  MDG_TRY(await_earlier_job(&run, error));
  MDG_TRY(run_remaining(&run, error));
  const mdg_status status = collect(&run, record, error);
  /* Shards that cannot be merged would otherwise be taken up again every night. */
  mdg_error ignored;
  if (status == MDG_ERROR_INPUT) (void)mdg_slurm_clear(shards, folder, &ignored);
  return status;
}

mdg_status mdg_slurm_clear(int64_t shards, const char *folder, mdg_error *error) {
  for (int64_t index = 1; index <= shards; index++)
    for (int finished = 0; finished < 2; finished++) {
      char path[PATH_MAX];
      MDG_TRY(mdg_shard_path(folder, index, finished, path, error));
      (void)unlink(path);
    }
  return MDG_OK;
}
