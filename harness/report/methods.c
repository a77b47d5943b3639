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

/* Whether a check ran or a timing was made on a back end whose name starts so. */
static bool was_used(const mdg_digest *digest, const char *start) {
  MDG_EACH_CHECK (check, digest)
    if (check->verdict != MDG_SKIP && strncmp(check->name.target, start, strlen(start)) == 0) return true;
  MDG_EACH_TIMED (timed, digest)
    if (strncmp(timed->name.target, start, strlen(start)) == 0) return true;
  return false;
}

static bool ran_built_in_gpu(const mdg_digest *digest) {
  MDG_JSON_MEMBERS (name, plugin, json_object_get(digest->context, "plugins"))
    if (strcmp(mdg_rest_of(plugin), "gpu") == 0) return true;
  return was_used(digest, "gpu/");
}

static void describe_machine(const mdg_digest *digest, char *text) {
  const json_t *context = digest->context;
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
  say_if_known(text, ". mdgauge and its reference code were compiled by ", context, "compiler", "");
  say_if_known(text, " (", context, "flags", ")");
  if (ran_built_in_gpu(digest)) {
    say_if_known(text, ", and its GPU kernels by ", context, "cuda_compiler", "");
    say_if_known(text, " (", context, "cuda_flags", ")");
  }
  SAY(text, ".");
}

/* Says the members of `doers` that the plug-in did itself, and returns their number. */
static int say_own(const json_t *plugin, const char *doers, const char *before, char *text) {
  int count = 0;
  MDG_JSON_MEMBERS (part, doer, json_object_get(plugin, doers)) {
    if (!json_equal(doer, json_object_get(plugin, "name"))) continue;
    char label[MDG_NAME_SIZE];
    mdg_stage_label(part, label);
    SAY(text, "%s%s", count++ ? ", " : before, label);
  }
  return count;
}

static void describe_roles(const json_t *plugin, char *text) {
  if (!json_object_get(plugin, "stages")) return;
  const char *rest = mdg_rest_of(plugin);
  if (!*rest) {
    SAY(text, " It took whole steps by itself.");
    return;
  }
  (void)say_own(plugin, "stages", " Of the stages of a step it provides ", text);
  if (say_own(plugin, "terms", " (only the terms ", text)) SAY(text, ")");
  SAY(text, ". The rest of the step was done by mdgauge's %s.",
      strcmp(rest, "gpu") == 0 ? "GPU kernels" : "reference code");
}

static void describe_plugin_clock(const mdg_digest *digest, const json_t *plugin, char *text) {
  bool by_host = false, on_device = false, by_itself = false, has_copies = false;
  MDG_EACH_TIMED (timed, digest) {
    if (mdg_plugin_of(digest, &timed->name) != plugin) continue;
    has_copies |= timed->includes_copies;
    on_device |= strcmp(timed->name.part, "built_in") == 0;
    by_host |= mdg_is_host_timed(timed);
    by_itself |= timed->is_kernel && !mdg_is_host_timed(timed);
  }
  if (on_device)
    SAY(text, " Its launches were timed with CUDA events, on the data of the built-in GPU kernels.");
  else if (by_host || by_itself)
    SAY(text, " Its stages were timed %s%s%s.", by_itself ? "by its own clock, checked against the host's" : "",
        by_itself && by_host ? ", or " : "", by_host ? "by the host's clock around each call" : "");
  if (has_copies) SAY(text, " Its whole step includes the copies to and from it, and is in no figure.");
}

static void describe_plugins(const mdg_digest *digest, char *text) {
  MDG_JSON_MEMBERS (name, plugin, json_object_get(digest->context, "plugins")) {
    SAY(text, " The plug-in %s", name);
    if (*mdg_json_get_text(plugin, "file"))
      SAY(text, " (%s, SHA-256 %.12s)", mdg_json_get_text(plugin, "file"), mdg_json_get_text(plugin, "hash"));
    SAY(text, " was under test, and was built apart from mdgauge.");
    describe_roles(plugin, text);
    describe_plugin_clock(digest, plugin, text);
  }
}

static void describe_engines(const mdg_digest *digest, char *text) {
  MDG_EACH_TIMED (timed, digest) {
    char sentence[MDG_NAME_SIZE] = "";
    if (!mdg_is_engine(timed)) continue;
    mdg_text_append(sentence, sizeof sentence, " %s ran the same input on the %s with %g threads, by turns with %s.",
                    mdg_json_get_text(timed->row, "version"),
                    strcmp(mdg_json_get_text(timed->row, "runs_on"), "gpu") == 0 ? "GPU" : "CPU",
                    mdg_json_get_number(timed->row, "threads"), mdg_name_in(timed->row, "beside").target);
    if (!strstr(text, sentence)) SAY(text, "%s", sentence);
  }
}

/* Each case with its sizes, in the order of the timings. */
static void describe_systems(const mdg_digest *digest, char *text) {
  const mdg_name_parts *last = NULL;
  MDG_EACH_TIMED (timed, digest) {
    const mdg_name_parts *name = &timed->name;
    if (!last || strcmp(last->case_name, name->case_name) != 0)
      SAY(text, "%s%s (%lld", last ? " atoms), " : " The timed systems were ", name->case_name,
          (long long)name->atom_count);
    else if (last->atom_count != name->atom_count)
      SAY(text, ", %lld", (long long)name->atom_count);
    last = name;
  }
  if (last) SAY(text, " atoms).");
}

static void describe_checks(const mdg_digest *digest, char *text) {
  const int64_t *count = digest->verdict_count;
  SAY(text, " Of %lld checks, %lld passed, %lld failed", (long long)digest->check_count, (long long)count[MDG_PASS],
      (long long)count[MDG_FAILED]);
  if (count[MDG_UNKNOWN]) SAY(text, ", %lld could not tell", (long long)count[MDG_UNKNOWN]);
  SAY(text, " and %lld were skipped.", (long long)count[MDG_SKIP]);
}

static double force_error(const mdg_checked *check) {
  return strcmp(check->name.part, "forces") == 0 ? mdg_json_get_number(check->row, "rms_error") : NAN;
}

/* Whether it is the first check that has its back end's largest force error. */
static bool has_worst_error(const mdg_digest *digest, const mdg_checked *check) {
  const double error = force_error(check);
  if (isnan(error)) return false;
  MDG_EACH_CHECK (other, digest)
    if (strcmp(other->name.target, check->name.target) == 0 &&
        (other < check ? force_error(other) >= error : force_error(other) > error))
      return false;
  return true;
}

static void describe_force_errors(const mdg_digest *digest, char *text) {
  int said = 0;
  MDG_EACH_CHECK (check, digest)
    if (has_worst_error(digest, check))
      SAY(text, "%s %.1e on %s", said++ ? "," : " The largest RMS force error, over the RMS force, was",
          force_error(check), check->name.target);
  if (said) SAY(text, ".");
}

static void describe_error_seen(const mdg_digest *digest, char *text) {
  double largest = NAN;
  MDG_EACH_CHECK (check, digest)
    if (check->verdict == MDG_PASS) largest = fmax(largest, mdg_force_error_seen(check));
  if (!isnan(largest)) SAY(text, " Wherever the forces passed, a relative error of %.1e would have failed.", largest);
}

static void describe_timings(const mdg_digest *digest, char *text) {
  double fewest = NAN, most = NAN;
  bool throttled = false, by_turns = false, has_speedup = false;
  long long noisy = 0;
  MDG_EACH_TIMED (timed, digest) {
    fewest = fmin(fewest, mdg_json_get_number(timed->row, "repetitions"));
    most = fmax(most, mdg_json_get_number(timed->row, "repetitions"));
    throttled = throttled || json_is_true(json_object_get(timed->row, "throttled"));
    by_turns = by_turns || json_object_get(timed->row, "rivals");
    has_speedup = has_speedup || mdg_has_speedup(timed);
    noisy += timed->time.is_noisy;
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
  if (noisy)
    SAY(text,
        " Timings with an interquartile range over %g%% of the median (%lld of %lld) are marked " MDG_NOISY_MARK ".",
        100 * MDG_NOISY_SPREAD, noisy, (long long)digest->timing_count);
  if (!has_speedup) return;
  char name[MDG_NAME_SIZE];
  mdg_describe_baseline(digest, name);
  SAY(text, " Speedups are over mdgauge's own reference code, %s.", name);
}

void mdg_describe_methods(const mdg_digest *digest, char text[MDG_METHODS_SIZE]) {
  text[0] = '\0';
  describe_machine(digest, text);
  describe_plugins(digest, text);
  describe_checks(digest, text);
  describe_force_errors(digest, text);
  describe_error_seen(digest, text);
  describe_timings(digest, text);
  describe_engines(digest, text);
  describe_systems(digest, text);
}
