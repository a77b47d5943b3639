/* Ending the program at any moment, from any thread, with nothing half done or left behind.
 *
 * Code that has something to save or to remove adds a task for as long as it has. The thread that ends the program runs
 * the tasks, newest first. Once a stop is asked for, any other thread that comes here waits for that end, so a task's
 * context stays valid and still. */
#ifndef MDG_CORE_STOP_H
#define MDG_CORE_STOP_H

#include <stdbool.h>

typedef struct mdg_stop_task {
  void (*run)(const void *context);
  const void *context;
  struct mdg_stop_task *older;
} mdg_stop_task;

void mdg_stop_add(mdg_stop_task *task);
/* These two do nothing with a task that is not added. The second runs it first. */
void mdg_stop_remove(mdg_stop_task *task);
void mdg_stop_finish(mdg_stop_task *task);

/* Adds a task for the rest of the scope. */
#define MDG_ON_STOP(name, run, context)                                                    \
  __attribute__((cleanup(mdg_stop_remove))) mdg_stop_task name = {(run), (context), NULL}; \
  mdg_stop_add(&(name))

bool mdg_stop_defer(void);
void mdg_stop_allow(const bool *unused);
/* A stop comes before the rest of the scope or after it. These may be nested. */
#define MDG_UNINTERRUPTED __attribute__((cleanup(mdg_stop_allow), unused)) const bool mdg_deferred = mdg_stop_defer()

/* These two may be called in a signal handler. The first says whether this is the first request. */
bool mdg_stop_request(void);
bool mdg_stop_requested(void);

/* Asks for the stop and runs the tasks. The caller must then end the program. */
void mdg_stop_run_tasks(void);

#endif
