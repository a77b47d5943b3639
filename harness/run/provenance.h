/* What a record says of the user's side of a run: the label, the plug-in and the input files. */
#ifndef MDG_HARNESS_RUN_PROVENANCE_H
#define MDG_HARNESS_RUN_PROVENANCE_H

#include <jansson.h>

#include "harness/cli/options.h"
#include "harness/model/case.h"

/* Sets `label` and `plugin_hash` in the context, where the run has them. */
mdg_status mdg_note_run(const mdg_request *request, json_t *record, mdg_error *error);
/* Adds the case's files to `inputs` in the context. */
mdg_status mdg_note_inputs(const mdg_case *input, json_t *record, mdg_error *error);

/* Fails unless the plug-in and the case's files still have the hashes that were noted. Each process of a run reads them
 * anew, so after a change one build might have been checked and another timed. */
mdg_status mdg_require_unchanged(const mdg_request *request, const mdg_case *input, const json_t *record,
                                 mdg_error *error);

#endif
