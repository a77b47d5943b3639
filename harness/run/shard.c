/* --shard I/N: jobs are dealt out in turn, so that the sizes of one case fall to different shards. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/json.h"
#include "harness/records/merge.h"
#include "harness/run/campaign.h"

mdg_status mdg_shard_read(const mdg_request *request, mdg_shard *shard, mdg_error *error) {
  const char *text = request->shard ? request->shard : "1/1", *slash = text + strspn(text, "0123456789");
  const bool shaped = *slash == '/' && !slash[1 + strspn(slash + 1, "0123456789")];
  *shard = (mdg_shard){strtoll(text, NULL, 10), shaped ? strtoll(slash + 1, NULL, 10) : 0};
  if (shard->index >= 1 && shard->index <= shard->count && shard->count <= MDG_MAX_SHARDS) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--shard: '%s' is not I/N, with I from 1 to N and N at most %d", text,
                  MDG_MAX_SHARDS);
}

/* A file may lie in another folder on each node. */
mdg_status mdg_shard_mark(json_t *record, mdg_shard shard, const mdg_plan *plan, mdg_error *error) {
  uLong sum = 0;
  char text[PATH_MAX];
  for (const mdg_job *job = plan->jobs; job < plan->jobs + plan->count; job++) {
    MDG_TRY(mdg_path(text, error, "%s %" PRId64 " %d", basename(job->request.name), job->request.atoms, job->timed));
    sum = crc32_z(sum, (const Bytef *)text, strlen(text) + 1);
  }
  (void)snprintf(text, sizeof text, "%08lx", sum);
  json_t *mark =
      json_pack("{sI ss s[I]}", "count", (json_int_t)shard.count, "plan", text, "held", (json_int_t)shard.index);
  return mdg_json_set(json_object_get(record, "context"), "shards", mark, error);
}
