/* Two builds of one plug-in have one name in their tables, and need two in the record. */
#ifndef MDG_HARNESS_RUN_NAMESAKES_H
#define MDG_HARNESS_RUN_NAMESAKES_H

#include "harness/backends/adapter.h"

/* Gives a target that has an adapter a copy of that under another name, which must outlive it. */
mdg_status mdg_rename_target(mdg_arena *arena, mdg_target *target, const char *name, mdg_error *error);

/* Renames the plug-ins that share a name to NAME@PART, by the last part of their paths that tells all of them apart,
 * or else by their order. Fails if two targets are the same back end or file. */
mdg_status mdg_tell_apart(mdg_arena *arena, mdg_target *targets, int32_t count, mdg_error *error);

#endif
