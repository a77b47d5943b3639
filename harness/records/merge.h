/* Several records of the same kernels on the same kind of device as one. */
#ifndef MDG_HARNESS_RECORDS_MERGE_H
#define MDG_HARNESS_RECORDS_MERGE_H

#include "core/log.h"
#include "harness/records/record.h"

enum { MDG_MAX_SHARDS = 10000 };

/* Joins at least one record; messages call them by `names`. Each shard that is missing becomes a failed check. */
mdg_status mdg_merge(json_t *const *records, const char *const *names, int64_t count, const mdg_log *log,
                     json_t **merged, mdg_error *error);

#endif
