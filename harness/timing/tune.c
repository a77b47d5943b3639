/* Coordinate descent on the time of a step. */
#include "harness/timing/timing.h"

#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/engines/catalog.h"
#include "harness/records/record.h"
#include "harness/timing/session.h"

enum { MOST_SWEEPS = 3 };

static const double TRIAL_SHARE = 0.1; /* of the time limit, for one setting */
/* Two medians that are sampled to 0.5% each differ by this much, three standard errors, only if the times do. */
static const double MARGIN = 1.02;

typedef struct {
  const char *values; /* as in the table */
  mdg_setting *setting;
  bool has_effect;
} coordinate;

typedef struct {
  mdg_arena *arena;
  mdg_bench bench; /* its target has the settings being tried */
  coordinate *open;
  int32_t open_count;
} search;

static mdg_status time_step(const mdg_bench *bench, double *seconds, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  mdg_session session;
  MDG_TRY(mdg_session_start(bench, TRIAL_SHARE * bench->time_limit, &instance, &session, error));
  *seconds = mdg_samples_median(&session.step);
  return MDG_OK;
}

/* A value that the back end refuses for this case, or that blows it up, takes for ever. */
static mdg_status try_value(const search *at, mdg_setting *setting, const char *value, double *seconds,
                            mdg_error *error) {
  setting->value = value;
  const mdg_status status = time_step(&at->bench, seconds, error);
  if (status == MDG_OK) MDG_PROGRESS(at->bench.log, "%s=%s: %.4g us per step", setting->key, value, 1e6 * *seconds);
  if (status != MDG_ERROR_NOT_PROVIDED && status != MDG_ERROR_INPUT && status != MDG_ERROR_UNSTABLE) return status;
  MDG_NOTE(at->bench.log, "%s=%s is left out: %s", setting->key, value, error->message);
  *seconds = INFINITY;
  return MDG_OK;
}

static mdg_status first_value(mdg_arena *arena, const char *values, char **value, mdg_error *error) {
  return mdg_text_printf(arena, value, error, "%.*s", (int)strcspn(values, "|"), values);
}

/* The value that holds is timed anew, since clocks drift. A winner is timed twice, since the least of many noisy times
 * is too low. */
static mdg_status search_along(const search *at, coordinate *line, bool *moved, mdg_error *error) {
  const char *held = line->setting->value, *best = held;
  double held_seconds, seconds;
  MDG_TRY(try_value(at, line->setting, held, &held_seconds, error));
  double least = held_seconds / MARGIN;
  for (const char *rest = line->values; *rest; rest += *rest == '|') {
    char *value;
    MDG_TRY(first_value(at->arena, rest, &value, error));
    rest += strlen(value);
    if (strcmp(value, held) == 0) continue;
    MDG_TRY(try_value(at, line->setting, value, &seconds, error));
    line->has_effect |= isfinite(seconds) && seconds > MARGIN * held_seconds;
    if (seconds < least) least = seconds, best = value;
  }
  if (best != held) {
    MDG_TRY(try_value(at, line->setting, held, &held_seconds, error));
    MDG_TRY(try_value(at, line->setting, best, &seconds, error));
    if (!(MARGIN * seconds < held_seconds)) best = held;
  }
  line->setting->value = best;
  *moved = best != held;
  line->has_effect |= *moved;
  return MDG_OK;
}

/* Ends when every key has been searched since the last move. */
static mdg_status descend(const search *at, mdg_error *error) {
  for (int32_t n = 0, settled = 0; settled < at->open_count && n < MOST_SWEEPS * at->open_count; n++) {
    bool moved;
    MDG_TRY(search_along(at, &at->open[n % at->open_count], &moved, error));
    settled = moved ? 1 : settled + 1;
  }
  return MDG_OK;
}

/* Gives `options` a setting for every key, in the table's order. */
static mdg_status open_coordinates(search *at, const mdg_variant *variants, mdg_options *options, mdg_error *error) {
  int32_t count = 0;
  while (variants && variants[count].key) count++;
  mdg_setting *settings;
  MDG_NEW(at->arena, settings, count, error);
  MDG_NEW(at->arena, at->open, count, error);
  for (int32_t v = 0; v < count; v++) {
    char *usual;
    MDG_TRY(first_value(at->arena, variants[v].values, &usual, error));
    const char *fixed = mdg_setting_value(options->settings, options->setting_count, variants[v].key);
    settings[v] = (mdg_setting){variants[v].key, fixed ? fixed : usual};
    if (!fixed) at->open[at->open_count++] = (coordinate){variants[v].values, &settings[v], false};
  }
  options->settings = settings;
  options->setting_count = count;
  return MDG_OK;
}

static mdg_status describe(const search *at, mdg_tuning *tuning, mdg_error *error) {
  const mdg_options *options = &tuning->target.options;
  char *text;
  for (int32_t v = 0; v < options->setting_count; v++) {
    const mdg_setting *setting = &options->settings[v];
    MDG_TRY(first_value(at->arena, tuning->target.backend->variants[v].values, &text, error));
    if (strcmp(text, setting->value) == 0) continue;
    MDG_TRY(mdg_text_printf(at->arena, &text, error, "%s --set %s=%s", tuning->set_line, setting->key, setting->value));
    tuning->set_line = text + (*text == ' ');
  }
  for (const coordinate *line = at->open; line < at->open + at->open_count; line++) {
    if (line->has_effect) continue;
    MDG_TRY(mdg_text_printf(at->arena, &text, error, "%s %s", tuning->no_effect, line->setting->key));
    tuning->no_effect = text + (*text == ' ');
  }
  return MDG_OK;
}

mdg_status mdg_tune(mdg_arena *arena, const mdg_bench *bench, mdg_tuning *tuning, mdg_error *error) {
  *tuning = (mdg_tuning){*bench->target, "", "", 1};
  search at = {.arena = arena, .bench = *bench};
  at.bench.target = &tuning->target;
  MDG_TRY(open_coordinates(&at, bench->target->backend->variants, &tuning->target.options, error));
  MDG_TRY(descend(&at, error));
  MDG_TRY(describe(&at, tuning, error));
  if (!*tuning->set_line) return MDG_OK;
  double before, after;
  MDG_TRY(time_step(bench, &before, error));
  MDG_TRY(time_step(&at.bench, &after, error));
  tuning->speedup = before / after;
  return MDG_OK;
}

mdg_status mdg_record_tuning(const mdg_bench *bench, const mdg_tuning *tuning, mdg_error *error) {
  char name[MDG_NAME_SIZE];
  mdg_record_name(name, bench->case_name, bench->warm->atom_count, "step", bench->target);
  json_t *context = json_object_get(bench->record, "context");
  if (!json_object_get(context, "tuned")) MDG_TRY(mdg_json_set(context, "tuned", json_array(), error));
  return mdg_json_append(json_object_get(context, "tuned"),
                         json_pack("{so ss ss so}", "name", mdg_json_text(name), "set", tuning->set_line, "no_effect",
                                   tuning->no_effect, "speedup", mdg_json_rounded(tuning->speedup, 3)),
                         error);
}
