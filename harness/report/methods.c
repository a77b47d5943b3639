#include "harness/report/digest.h"

#include <math.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"

#define SAY(text, ...) mdg_text_append(text, MDG_METHODS_SIZE, __VA_ARGS__)

static void say_if_known(char *text, const char *before, const json_t *object, const char *key, const char *after) {
  const char *value = mdg_json_get_text(object, key);
  if (*value) SAY(text, "%s%s%s", before, value, after);
}

static void describe_machine(const json_t *context, char *text) {
  const char *commit = mdg_json_get_text(context, "commit"), *date = mdg_json_get_text(context, "date");
  SAY(text, "Measurements");
  say_if_known(text, " labelled ", context, "label", "");
  SAY(text, " were made with mdgauge");
  say_if_known(text, " ", context, "version", "");
  if (*commit)
    SAY(text, " (commit %.12s%s)", commit, json_is_true(json_object_get(context, "dirty")) ? ", with changes" : "");
  say_if_known(text, " and, with the same GPU kernels, at ", context, "other_commits", ",");
  if (*date) SAY(text, " on %.*s", (int)strcspn(date, "T"), date);
  say_if_known(text, ". The GPU was ", context, "gpu", "");
  if (*mdg_json_get_text(context, "gpu")) say_if_known(text, ", with driver ", context, "driver", "");
  say_if_known(text, ". The CPU was ", context, "cpu", "");
  if (mdg_json_get_number(context, "num_cpus") > 0)
    SAY(text, " (%g logical cores)", mdg_json_get_number(context, "num_cpus"));
  say_if_known(text, ", under ", context, "os", "");
  say_if_known(text, ". Host code was compiled by ", context, "compiler", "");
  say_if_known(text, " (", context, "flags", ")");
  say_if_known(text, ", and device code by ", context, "cuda_compiler", "");
  say_if_known(text, " (", context, "cuda_flags", ")");
  SAY(text, ".");
}

static void describe_checks(const mdg_digest *digest, char *text) {
  const int64_t *count = digest->verdict_count;
  SAY(text, " Of %lld checks, %lld passed, %lld failed", (long long)digest->check_count, (long long)count[MDG_PASS],
      (long long)count[MDG_FAILED]);
  if (count[MDG_UNKNOWN]) SAY(text, ", %lld could not tell", (long long)count[MDG_UNKNOWN]);
  SAY(text, " and %lld were skipped.", (long long)count[MDG_SKIP]);
  int said = 0;
  MDG_JSON_EACH (device, json_object_get(digest->context, "devices")) {
    char target[MDG_NAME_SIZE];
    (void)snprintf(target, sizeof target, "%s/%s", mdg_json_get_text(device, "backend"),
                   mdg_json_get_text(device, "precision"));
    double worst = NAN;
    for (const mdg_checked *check = digest->checks; check < digest->checks + digest->check_count; check++)
      if (strcmp(check->name.part, "forces") == 0 && strncmp(check->name.target, target, strlen(target)) == 0)
        worst = fmax(worst, mdg_json_get_number(check->row, "rms_error"));
    if (isnan(worst)) continue;
    SAY(text, "%s %.1e on %s", said++ ? "," : " The largest RMS force error, over the RMS force, was", worst, target);
  }
  if (said) SAY(text, ".");
}

static void describe_error_seen(const mdg_digest *digest, char *text) {
  double largest = NAN;
  for (const mdg_checked *check = digest->checks; check < digest->checks + digest->check_count; check++)
    if (check->verdict == MDG_PASS) largest = fmax(largest, mdg_force_error_seen(check));
  if (!isnan(largest)) SAY(text, " Wherever the forces passed, a relative error of %.1e would have failed.", largest);
}

static void describe_timings(const mdg_digest *digest, char *text) {
  double fewest = NAN, most = NAN;
  bool throttled = false, by_turns = false;
  const mdg_timed *baseline = NULL;
  for (const mdg_timed *timed = digest->timings; timed < digest->timings + digest->timing_count; timed++) {
    fewest = fmin(fewest, mdg_json_get_number(timed->row, "repetitions"));
    most = fmax(most, mdg_json_get_number(timed->row, "repetitions"));
    throttled = throttled || json_is_true(json_object_get(timed->row, "throttled"));
    by_turns = by_turns || json_object_get(timed->row, "rivals");
    if (timed->baseline) baseline = timed->baseline;
  }
  if (isnan(most)) return;
  SAY(text, " Each system was warmed up before it was timed. Times are for one MD step, and are medians of %g", fewest);
  if (most > fewest) SAY(text, " to %g", most);
  SAY(text, " repetitions; error bars span the quartiles.");
  if (by_turns)
    SAY(text,
        " Ranked back ends were timed by turns, in fresh processes and in an order that changed between rounds. Their "
        "ratios are paired by round, and have 99%% intervals from Student's t.");
  if (throttled) SAY(text, " The device was throttled during some of them.");
  if (!baseline) return;
  char name[MDG_NAME_SIZE];
  mdg_describe_baseline(digest, baseline, name);
  SAY(text, " Speedups are over mdgauge's own reference code, %s.", name);
}

void mdg_describe_methods(const mdg_digest *digest, char text[MDG_METHODS_SIZE]) {
  text[0] = '\0';
  describe_machine(digest->context, text);
  describe_checks(digest, text);
  describe_error_seen(digest, text);
  describe_timings(digest, text);
}
