#include "core/stop.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int depth; /* above 0 in the thread that has the lock */
static atomic_bool requested;
static mdg_stop_task *newest;

bool mdg_stop_defer(void) {
  if (depth++ > 0) return true;
  (void)pthread_mutex_lock(&lock);
  if (!requested) return true;
  (void)pthread_mutex_unlock(&lock);
  for (;;) (void)pause();
}

void mdg_stop_allow(const bool *unused) {
  (void)unused;
  if (--depth == 0) (void)pthread_mutex_unlock(&lock);
}

void mdg_stop_add(mdg_stop_task *task) {
  MDG_UNINTERRUPTED;
  task->older = newest;
  newest = task;
}

static bool take_out(const mdg_stop_task *task) {
  mdg_stop_task **link = &newest;
  while (*link && *link != task) link = &(*link)->older;
  if (!*link) return false;
  *link = task->older;
  return true;
}

void mdg_stop_remove(mdg_stop_task *task) {
  MDG_UNINTERRUPTED;
  (void)take_out(task);
}

void mdg_stop_finish(mdg_stop_task *task) {
  MDG_UNINTERRUPTED;
  if (take_out(task)) task->run(task->context);
}

bool mdg_stop_request(void) { return !atomic_exchange(&requested, true); }

bool mdg_stop_requested(void) { return requested; }

void mdg_stop_run_tasks(void) {
  (void)mdg_stop_request();
  if (depth++ == 0) (void)pthread_mutex_lock(&lock);
  while (newest) mdg_stop_finish(newest);
}
