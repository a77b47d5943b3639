/* Where results go: finding out before a long run whether they can be written, with nothing made or changed, and saving
 * a record in place of nothing that is the user's. */
#ifndef MDG_HARNESS_RUN_DESTINATION_H
#define MDG_HARNESS_RUN_DESTINATION_H

#include <jansson.h>

#include "harness/run/call.h"

/* Fails if `output` is one of the inputs that the request names. */
mdg_status mdg_guard_inputs(const mdg_call *call, const char *output, mdg_error *error);

/* A record can be saved at `path`, which is none of the command's inputs. */
mdg_status mdg_check_record_path(const mdg_call *call, const char *path, mdg_error *error);
/* The file that --out FILE names may hold any record. One in --out DIR must be as mdgauge left it. */
mdg_status mdg_save_record_at(const mdg_request *request, const json_t *record, const char *path, mdg_error *error);

/* Tries --out FILE and --shrink-out, where the request has them. */
mdg_status mdg_check_destinations(const mdg_call *call, mdg_error *error);

#endif
