/* What a record says of the user's side of a run: the label, the plug-in and the input files. */
#ifndef MDG_HARNESS_RUN_PROVENANCE_H
#define MDG_HARNESS_RUN_PROVENANCE_H

#include <jansson.h>

#include "harness/run/choice.h"

/* Sets `label`, `plugins` and `plugin_hash` in the context, where the run has them. */
mdg_status mdg_note_run(const mdg_request *request, const mdg_candidate *candidates, int32_t count, json_t *record,
                        mdg_error *error);
/* The target's entry in `plugins`; NULL if it has none. */
json_t *mdg_noted_plugin(const json_t *record, const mdg_target *target);
/* Adds the case's files to `inputs` in the context. */
mdg_status mdg_note_inputs(const mdg_case *input, json_t *record, mdg_error *error);

/* Fails unless the plug-ins and the case's files still have the hashes that were noted. Each process of a run reads
 * them anew, so after a change one build might have been checked and another timed. */
mdg_status mdg_require_unchanged(const mdg_candidate *candidates, int32_t count, const mdg_case *input,
                                 const json_t *record, mdg_error *error);

#endif
