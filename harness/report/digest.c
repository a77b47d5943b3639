#include "harness/report/digest.h"

#include <math.h>
#include <string.h>

#include "core/json.h"

mdg_status mdg_number_key(json_t *numbers, const char *key, int32_t *number, mdg_error *error) {
  if (!json_object_get(numbers, key)) {
    json_t *next = json_integer((json_int_t)json_object_size(numbers));
    MDG_TRY(mdg_json_status(json_object_set_new_nocheck(numbers, key, next), error));
  }
  *number = (int32_t)json_integer_value(json_object_get(numbers, key));
  return MDG_OK;
}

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

const char *mdg_stage_of(const mdg_timed *timed) {
  return timed->is_kernel ? mdg_json_get_text(timed->row, "stage") : timed->name.part;
}

bool mdg_is_host_timed(const mdg_timed *timed) {
  const char *suffix = strrchr(timed->name.part, '_');
  return timed->is_kernel && suffix && strcmp(suffix, "_call") == 0;
}

/* The harness names a plug-in's call or launch, which does the work of its stage. */
const char *mdg_timed_label(const mdg_timed *timed) {
  const bool is_stage = !timed->is_kernel || mdg_is_host_timed(timed) || strcmp(timed->name.part, "launch") == 0;
  return is_stage ? timed->stage_label : mdg_kernel_label(mdg_stage_of(timed), timed->name.part);
}

bool mdg_is_engine(const mdg_timed *timed) { return *mdg_json_get_text(timed->row, "beside"); }

bool mdg_needs_attention(const mdg_checked *check) {
  return check->verdict == MDG_FAILED || check->verdict == MDG_UNKNOWN;
}

double mdg_force_error_seen(const mdg_checked *check) {
  if (strcmp(check->name.part, "forces") != 0 || *check->name.rest) return NAN;
  return mdg_json_get_number(check->row, "smallest_error_seen");
}

bool mdg_is_bound_by_bandwidth(const mdg_timed *timed) {
  return strcmp(mdg_json_get_text(timed->row, "ceiling"), "bandwidth") == 0;
}

const json_t *mdg_device_of(const mdg_digest *digest, const mdg_name_parts *name) {
  const json_t *found = NULL;
  MDG_JSON_EACH (device, json_object_get(digest->context, "devices")) {
    char start[MDG_NAME_SIZE];
    (void)snprintf(start, sizeof start, "%s/", mdg_json_get_text(device, "backend"));
    if (strncmp(name->target, start, strlen(start)) != 0) continue;
    const char *precision = mdg_json_get_text(device, "precision");
    if (!found || strncmp(name->target + strlen(start), precision, strlen(precision)) == 0) found = device;
  }
  return found;
}

const json_t *mdg_plugin_of(const mdg_digest *digest, const mdg_name_parts *name) {
  return json_object_getn(json_object_get(digest->context, "plugins"), name->target, strcspn(name->target, "/"));
}

/* The harness couples a plug-in that has no `run`. */
const char *mdg_rest_of(const json_t *plugin) {
  const char *coupler = mdg_json_get_text(json_object_get(plugin, "stages"), "couple");
  return strcmp(coupler, mdg_json_get_text(plugin, "name")) == 0 ? "" : coupler;
}

double mdg_threads_of(const mdg_digest *digest, const char *target) {
  MDG_EACH_TIMED (timed, digest)
    if (strcmp(timed->name.target, target) == 0) return mdg_json_get_number(timed->row, "threads");
  return NAN;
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

mdg_status mdg_digest_make(mdg_arena *arena, const json_t *record, mdg_digest *digest, mdg_error *error) {
  *digest = (mdg_digest){.record = record, .context = json_object_get(record, "context")};
  MDG_TRY(gather_checks(arena, digest, error));
  return mdg_digest_timings(arena, digest, error);
}

void mdg_describe_baseline(const mdg_digest *digest, char text[MDG_NAME_SIZE]) {
  const double threads = mdg_threads_of(digest, MDG_BASELINE);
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
