#include "harness/cli/watch.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "harness/files.h"
#include "harness/history/json.h"
#include "harness/history/record.h"
#include "harness/report/report.h"

static struct {
  pthread_t thread;
  sem_t wake;
  atomic_int signal;
  struct sigaction earlier[2];
  pthread_mutex_t lock; /* of the rest */
  const mdg_call *call;
  const char *record_path;
  const char *const *program;
  json_t *record; /* already marked as cut short */
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const int signals[2] = {SIGINT, SIGTERM};

static void on_signal(int number) {
  const int cause = errno;
  watch.signal = number;
  (void)sem_post(&watch.wake);
  errno = cause;
}

static void leave(int number) {
  mdg_arena scratch = {NULL, 0, 0};
  mdg_error error;
  mdg_child child;
  if (watch.program) (void)mdg_run_program(&scratch, watch.program, NULL, &child, &error);
  const bool to_save = watch.record && watch.record_path;
  const bool saved = to_save && mdg_record_save(watch.record, watch.record_path, &error) == MDG_OK;
  if (to_save && !saved) MDG_NOTE(watch.call->log, "%s", error.message);
  if (watch.record)
    (void)(watch.call->arguments.json ? mdg_record_print : mdg_report_text)(watch.record, stdout, &error);
  (void)fflush(stdout);
  (void)fprintf(stderr, "mdgauge: stopped by %s%s%s\n", number == SIGINT ? "SIGINT" : "SIGTERM",
                saved ? "; what had finished is in " : "", saved ? watch.record_path : "");
  _exit(128 + number);
}

static void *wait_for_signal(void *unused) {
  while (sem_wait(&watch.wake) != 0 && errno == EINTR) continue;
  if (!watch.signal) return unused;
  (void)pthread_mutex_lock(&watch.lock);
  leave(watch.signal);
  return unused;
}

mdg_status mdg_watch_start(const mdg_call *call, const char *record_path, mdg_error *error) {
  watch.call = call;
  watch.record_path = record_path;
  (void)sem_init(&watch.wake, 0, 0);
  const int cause = pthread_create(&watch.thread, NULL, wait_for_signal, NULL);
  if (cause) return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot start a thread: %s", strerror(cause));
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  for (int s = 0; s < 2; s++) (void)sigaction(signals[s], &action, &watch.earlier[s]);
  return MDG_OK;
}

static void keep(json_t *record) {
  (void)pthread_mutex_lock(&watch.lock);
  json_decref(watch.record);
  watch.record = json_incref(record);
  (void)pthread_mutex_unlock(&watch.lock);
}

/* A row does not change once it is in a record, so the copy shares the rows. */
mdg_status mdg_watch_update(const json_t *record, const char *under_way, mdg_error *error) {
  json_auto_t *copy = json_object();
  MDG_TRY(mdg_json_set(copy, "context", json_deep_copy(json_object_get(record, "context")), error));
  for (const char *const *list = mdg_record_lists; *list; list++)
    MDG_TRY(mdg_json_set(copy, *list, json_copy(json_object_get(record, *list)), error));
  MDG_TRY(mdg_record_cut_short(copy, under_way, "the run was stopped here", error));
  keep(copy);
  return MDG_OK;
}

mdg_status mdg_watch_save(mdg_error *error) {
  (void)pthread_mutex_lock(&watch.lock);
  const mdg_status status = mdg_record_save(watch.record, watch.record_path, error);
  (void)pthread_mutex_unlock(&watch.lock);
  return status;
}

void mdg_watch_on_signal(const char *const *program) {
  (void)pthread_mutex_lock(&watch.lock);
  watch.program = program;
  (void)pthread_mutex_unlock(&watch.lock);
}

void mdg_watch_stop(void) {
  (void)sem_post(&watch.wake);
  (void)pthread_join(watch.thread, NULL);
  for (int s = 0; s < 2; s++) (void)sigaction(signals[s], &watch.earlier[s], NULL);
  if (watch.signal) leave(watch.signal);
  (void)sem_destroy(&watch.wake);
  keep(NULL);
}
