/* What ends a command from outside: SIGINT, SIGTERM or SIGHUP, a reader that has gone, or a library that gives up.
 *
 * A gate or a timing can hold the main thread for minutes, so a second thread waits for these. It runs the tasks of
 * core/stop.h, says what happened, and ends the program. There is one watch. */
#ifndef MDG_HARNESS_CLI_WATCH_H
#define MDG_HARNESS_CLI_WATCH_H

#include <stdbool.h>

#include "mdgauge/error.h"

/* Readies the standard streams and the signals that come from writing. It comes before anything is opened. */
void mdg_watch_prepare(void);

/* `exit_status` gives the program's status for an error. */
mdg_status mdg_watch_start(int (*exit_status)(mdg_status status), mdg_error *error);
/* Says whether the work now under way is for standard output alone, and so is in vain once that has no reader. */
void mdg_watch_reader(bool needed);
/* The command is over. It does not return if something has ended it. */
void mdg_watch_stop(void);

#endif
