/* Keeping a run's record, whatever ends the run and whatever stands in the way of saving it. One run is kept at once.
 */
#ifndef MDG_HARNESS_RUN_KEEP_H
#define MDG_HARNESS_RUN_KEEP_H

#include <jansson.h>
#include <limits.h>

#include "harness/run/call.h"

/* Until mdg_keep_stop, a stop saves the last update and shows it. `path` may be NULL.
 * A `draft` is the file from which a run is resumed. */
void mdg_keep_start(mdg_call *call, const char *path, bool draft);
/* What has finished, and the name of the check that is under way; NULL when the run is over. */
mdg_status mdg_keep_update(const json_t *record, const char *under_way, mdg_error *error);
/* The same where a row is going to change, as in shrinking. */
mdg_status mdg_keep_apart(const json_t *record, const char *under_way, mdg_error *error);
/* Saves the draft now: for a run that may be killed without warning. */
mdg_status mdg_keep_draft(mdg_error *error);
void mdg_keep_stop(void);

/* The final save. If it fails, the record goes to a temporary file that the error names, or else the result is marked
 * as unsaved. */
mdg_status mdg_keep_record(mdg_call *call, const json_t *record, const char *path, mdg_error *error);

/* Where the record of a run that was stopped goes: to `path`, or beside it if that holds the record of a whole run. */
const char *mdg_keep_beside(const mdg_call *call, const char *path, char beside[PATH_MAX]);

/* Whether `record` must not be saved, since all its checks were skipped and `path` holds more than that. It says so. */
bool mdg_keep_spares(const mdg_call *call, const json_t *record, const char *path);

/* Work goes on after an error, to save what can be saved. The first error decides the exit status, and is kept in
 * `*first` and `error`; the others become notes. */
void mdg_keep_first_error(const mdg_call *call, mdg_status next, const mdg_error *cause, mdg_status *first,
                          mdg_error *error);

#endif
