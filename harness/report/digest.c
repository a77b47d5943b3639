#include "harness/report/digest.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "harness/records/rows.h"

bool mdg_same_run(const mdg_name_parts *a, const mdg_name_parts *b) {
  return strcmp(a->system, b->system) == 0 && strcmp(a->target, b->target) == 0;
}

bool mdg_is_reference(const mdg_name_parts *name) {
  return strncmp(name->target, MDG_BASELINE, strlen(MDG_BASELINE)) == 0;
}

bool mdg_is_named(const mdg_name_parts *name, const char *wanted) {
  return strcmp(name->case_name, wanted) == 0 || strcmp(name->system, wanted) == 0;
}

bool mdg_is_scaling(const mdg_name_parts *name) { return strstr(name->target, MDG_THREADS_PART); }

bool mdg_is_stage(const mdg_timed *timed, const char *stage) {
  return !timed->is_kernel && strcmp(timed->name.part, stage) == 0;
}

bool mdg_needs_attention(const mdg_checked *check) {
  return check->verdict == MDG_FAILED || check->verdict == MDG_UNKNOWN;
}

double mdg_force_error_seen(const mdg_checked *check) {
  if (strcmp(check->name.part, "forces") != 0 || *check->name.rest) return NAN;
  return mdg_json_get_number(check->row, "smallest_error_seen");
}

const char *mdg_ceiling_letter(const mdg_timed *timed) {
  const char *ceiling = mdg_json_get_text(timed->row, "ceiling");
  return strcmp(ceiling, "bandwidth") == 0 ? "B" : *ceiling ? "A" : "";
}

const json_t *mdg_device_of(const mdg_digest *digest, const mdg_name_parts *name) {
  const size_t length = strcspn(name->target, "/");
  MDG_JSON_EACH (device, json_object_get(digest->context, "devices")) {
    const char *backend = mdg_json_get_text(device, "backend");
    if (strlen(backend) == length && strncmp(backend, name->target, length) == 0) return device;
  }
  return NULL;
}

static mdg_status gather_checks(mdg_arena *arena, mdg_digest *digest, mdg_error *error) {
  const json_t *rows = json_object_get(digest->record, "checks");
  digest->check_count = (int64_t)json_array_size(rows);
  MDG_NEW(arena, digest->checks, digest->check_count, error);
  for (int64_t i = 0; i < digest->check_count; i++) {
    mdg_checked *check = &digest->checks[i];
    check->row = json_array_get(rows, i);
    check->verdict = mdg_record_verdict(check->row);
    check->name = mdg_name_in(check->row, "name");
    digest->verdict_count[check->verdict]++;
  }
  return MDG_OK;
}

static mdg_status gather_timings(mdg_arena *arena, mdg_digest *digest, mdg_error *error) {
  json_auto_t *timings = mdg_timings_by_name(digest->record);
  MDG_NEW(arena, digest->timings, (int64_t)json_object_size(timings), error);
  MDG_JSON_MEMBERS (name, timing, timings) {
    const json_t *row = json_object_get(timing, "median");
    if (!row) continue;
    digest->timings[digest->timing_count++] =
        (mdg_timed){.name = mdg_parse_name(name),
                    .median = mdg_record_microseconds(row),
                    .lower = mdg_record_microseconds(json_object_get(timing, "q1")),
                    .upper = mdg_record_microseconds(json_object_get(timing, "q3")),
                    .is_kernel = strcmp(mdg_json_get_text(row, "kind"), "kernel") == 0,
                    .row = row};
  }
  return mdg_json_status(!timings, error);
}

/* Kernels of two back ends that share a name need not do the same work, so only stages have a baseline. */
static const mdg_timed *find_baseline(const mdg_digest *digest, const mdg_timed *timed) {
  if (timed->is_kernel || mdg_is_reference(&timed->name)) return NULL;
  for (const mdg_timed *other = digest->timings; other < digest->timings + digest->timing_count; other++)
    if (!other->is_kernel && strcmp(other->name.target, MDG_BASELINE) == 0 &&
        strcmp(other->name.system, timed->name.system) == 0 && strcmp(other->name.part, timed->name.part) == 0)
      return other;
  return NULL;
}

mdg_status mdg_digest_make(mdg_arena *arena, const json_t *record, mdg_digest *digest, mdg_error *error) {
  *digest = (mdg_digest){.record = record, .context = json_object_get(record, "context")};
  MDG_TRY(gather_checks(arena, digest, error));
  MDG_TRY(gather_timings(arena, digest, error));
  for (int64_t i = 0; i < digest->timing_count; i++)
    digest->timings[i].baseline = find_baseline(digest, &digest->timings[i]);
  return MDG_OK;
}

void mdg_describe_baseline(const mdg_digest *digest, const mdg_timed *baseline, char text[MDG_NAME_SIZE]) {
  const double threads = mdg_json_get_number(baseline->row, "threads");
  (void)snprintf(text, MDG_NAME_SIZE, "%s with %g thread%s on %s", MDG_BASELINE, threads, threads == 1 ? "" : "s",
                 mdg_json_get_text(digest->context, "cpu"));
}

static mdg_verdict gravest(const long long count[MDG_VERDICT_COUNT]) {
  if (count[MDG_FAILED]) return MDG_FAILED;
  if (count[MDG_UNKNOWN]) return MDG_UNKNOWN;
  return count[MDG_PASS] ? MDG_PASS : MDG_SKIP;
}

mdg_verdict mdg_overall_verdict(const mdg_digest *digests, int32_t count, char sentence[MDG_NAME_SIZE]) {
  static const char *const words[] = {
      [MDG_PASS] = "PASSED", [MDG_FAILED] = "FAILED", [MDG_SKIP] = "NOTHING CHECKED", [MDG_UNKNOWN] = "COULD NOT TELL"};
  long long total[MDG_VERDICT_COUNT] = {0};
  bool had_gpu = false;
  for (int32_t d = 0; d < count; d++) {
    for (int v = 0; v < MDG_VERDICT_COUNT; v++) total[v] += digests[d].verdict_count[v];
    had_gpu = had_gpu || *mdg_json_get_text(digests[d].context, "gpu");
  }
  const mdg_verdict verdict = gravest(total);
  char unknown[48] = "";
  if (total[MDG_UNKNOWN]) (void)snprintf(unknown, sizeof unknown, "%lld could not tell, ", total[MDG_UNKNOWN]);
  (void)snprintf(sentence, MDG_NAME_SIZE, "%s: %lld passed, %lld failed, %s%lld skipped.%s", words[verdict],
                 total[MDG_PASS], total[MDG_FAILED], unknown, total[MDG_SKIP], had_gpu ? "" : " No GPU was checked.");
  return verdict;
}
