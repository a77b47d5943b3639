/* --shard I/N: jobs are dealt out in turn, so that the sizes of one case fall to different shards. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "harness/records/merge.h"
#include "harness/run/argv.h"
#include "harness/run/campaign.h"

mdg_status mdg_shard_read(const mdg_request *request, mdg_shard *shard, mdg_error *error) {
  const char *text = request->shard ? request->shard : "1/1", *slash = text + strspn(text, "0123456789");
  const bool shaped = *slash == '/' && !slash[1 + strspn(slash + 1, "0123456789")];
  *shard = (mdg_shard){strtoll(text, NULL, 10), shaped ? strtoll(slash + 1, NULL, 10) : 0};
  if (shard->index >= 1 && shard->index <= shard->count && shard->count <= MDG_MAX_SHARDS) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "--shard: '%s' is not I/N, with I from 1 to N and N at most %d", text,
                  MDG_MAX_SHARDS);
}

enum { CHECKSUM_SIZE = 9 };

static void sum_words(const mdg_argv *words, char checksum[CHECKSUM_SIZE]) {
  uLong sum = 0;
  for (int64_t w = 0; w < words->count; w++) sum = crc32_z(sum, (const Bytef *)words->at[w], strlen(words->at[w]) + 1);
  (void)snprintf(checksum, CHECKSUM_SIZE, "%08lx", sum);
}

/* A file may lie in another folder on each node. */
mdg_status mdg_shard_mark(json_t *record, mdg_shard shard, const mdg_plan *plan, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_argv jobs = {0};
  char checksum[CHECKSUM_SIZE];
  for (int64_t j = 0; j < plan->count; j++) {
    const mdg_job *job = &plan->jobs[j];
    MDG_TRY(mdg_add_word(&scratch, &jobs, error, "%s %" PRId64 " %d", basename(job->request.name), job->request.atoms,
                         job->timed));
  }
  sum_words(&jobs, checksum);
  return mdg_record_mark_shard(record, shard.index, shard.count, checksum, error);
}
