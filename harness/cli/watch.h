/* Keeping what a run has finished when SIGINT or SIGTERM ends it.
 *
 * A gate or a timing can hold the main thread for minutes, so a second thread waits for the signal. It saves the last
 * copy of the record that it was given, and ends the program with status 128 plus the signal. There is one watch. */
#ifndef MDG_HARNESS_CLI_WATCH_H
#define MDG_HARNESS_CLI_WATCH_H

#include <jansson.h>

#include "harness/cli/command.h"

/* `record_path`, which may be NULL, must last until the watch is stopped. */
mdg_status mdg_watch_start(const mdg_call *call, const char *record_path, mdg_error *error);
/* What has finished, and the name of the check that is under way. */
mdg_status mdg_watch_update(const json_t *record, const char *under_way, mdg_error *error);
/* Saves that now, as the signal would: for a run that may be killed without warning. */
mdg_status mdg_watch_save(mdg_error *error);
/* A program to run when the signal comes; NULL for none. It ends with NULL, and must last until it is replaced. */
void mdg_watch_on_signal(const char *const *program);
/* Gives the signals back their usual effect. It does not return if one has come. */
void mdg_watch_stop(void);

#endif
