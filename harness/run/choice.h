/* From a request to the back ends and cases that it asks for. */
#ifndef MDG_HARNESS_RUN_CHOICE_H
#define MDG_HARNESS_RUN_CHOICE_H

#include "harness/backends/adapter.h"
#include "harness/backends/instance.h"
#include "harness/engines/catalog.h"
#include "harness/run/call.h"

enum { MDG_BACKEND_COUNT = 2, MDG_PRECISION_COUNT = 2 };
/* In one run. */
enum { MDG_MAX_BACKENDS = 16, MDG_MAX_TARGETS = MDG_MAX_BACKENDS * MDG_PRECISION_COUNT };

/* The built-in back ends, the reference first. */
const mdg_backend *mdg_builtin_backend(int index);
/* All that --backend takes by name: those, and then the user's LAMMPS. */
enum { MDG_LISTED_BACKEND_COUNT = MDG_BACKEND_COUNT + 1 };
const mdg_backend *mdg_listed_backend(int index);
/* In the order that they run. A back end's default is the first that it provides. */
extern const mdg_precision mdg_precisions[MDG_PRECISION_COUNT];

typedef struct {
  mdg_target target;
  bool available;
  mdg_error reason; /* why it is not */
  bool is_broken;   /* a plug-in that cannot be loaded, which is a failure and no skip */
} mdg_candidate;

/* Every back end and precision that the options leave, at least one. Those that cannot run here are marked. */
mdg_status mdg_choose_targets(const mdg_call *call, mdg_candidate chosen[MDG_MAX_TARGETS], int32_t *count,
                              mdg_error *error);

static inline int64_t mdg_named_backend_count(const mdg_request *request) {
  return request->backends.count + (request->plugin != NULL);
}
/* Such a run times them by turns, and goes on without one that cannot. */
static inline bool mdg_has_several_backends(const mdg_request *request) { return mdg_named_backend_count(request) > 1; }
/* `what` names the command in the message. */
mdg_status mdg_require_one_backend(const mdg_request *request, const char *what, mdg_error *error);

/* What the gates compare with: the reference with its default variants. */
mdg_target mdg_reference_target(const mdg_request *request);

mdg_library_choice mdg_library_of(const mdg_request *request);

/* The case `name` at the size nearest to `atoms` (0 for its default), as the options change it. */
mdg_case_request mdg_request_case(const mdg_request *request, const char *name, int64_t atoms);

/* For work on one case with one back end: the first size, and the reference unless another is named. */
mdg_status mdg_load_one_case(const mdg_request *request, const char *name, const mdg_log *log, mdg_case *input,
                             mdg_error *error);
mdg_status mdg_choose_one_target(const mdg_call *call, mdg_target *target, mdg_error *error);

/* namesakes.c. Two builds of one plug-in have one name in their tables, and need two in the record. */

/* Gives a target that has an adapter a copy of that under another name, which must outlive it. */
mdg_status mdg_rename_target(mdg_arena *arena, mdg_target *target, const char *name, mdg_error *error);

/* Renames the plug-ins that share a name to NAME@PART, by the last part of their paths that tells all of them apart,
 * or else by their order. Fails if two targets are the same back end or file. */
mdg_status mdg_tell_apart(mdg_arena *arena, mdg_target *targets, int32_t count, mdg_error *error);

#endif
