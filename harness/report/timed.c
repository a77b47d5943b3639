/* A record's timings, in order, each with its label and what it is compared with. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/rows.h"
#include "harness/report/digest.h"

static const mdg_time NO_TIME = {NAN, NAN, NAN, false};

mdg_time mdg_time_of_timing(const json_t *timing) {
  mdg_time time = {.median = mdg_record_microseconds(json_object_get(timing, "median")),
                   .lower = mdg_record_microseconds(json_object_get(timing, "q1")),
                   .upper = mdg_record_microseconds(json_object_get(timing, "q3"))};
  time.is_noisy = time.upper - time.lower > MDG_NOISY_SPREAD * time.median;
  return time;
}

mdg_time mdg_time_ratio(mdg_time above, mdg_time below) {
  return (mdg_time){above.median / below.median, above.lower / below.upper, above.upper / below.lower,
                    above.is_noisy || below.is_noisy};
}

const mdg_timed *mdg_find_timed(const mdg_digest *digest, const char *system, const char *target, const char *part) {
  MDG_EACH_TIMED (timed, digest)
    if (strcmp(timed->name.system, system) == 0 && strcmp(timed->name.target, target) == 0 &&
        strcmp(timed->name.part, part) == 0)
      return timed;
  return NULL;
}

mdg_time mdg_time_of_stage(const mdg_digest *digest, const char *system, const char *target, const char *stage) {
  const mdg_timed *whole = mdg_find_timed(digest, system, target, stage);
  if (whole) return whole->is_kernel ? NO_TIME : whole->time;
  const bool is_all_forces = strcmp(stage, "forces") == 0;
  char parts[MDG_NAME_SIZE];
  (void)snprintf(parts, sizeof parts, "%s", is_all_forces ? MDG_FORCE_STAGES : stage);
  mdg_time sum = {0};
  for (char *rest = parts, *part; (part = strsep(&rest, "+"));) {
    const mdg_timed *timed = mdg_find_timed(digest, system, target, part);
    if (!timed && is_all_forces) continue;
    if (!timed || timed->is_kernel) return NO_TIME;
    sum.median += timed->time.median;
    sum.lower += timed->time.lower;
    sum.upper += timed->time.upper;
    sum.is_noisy |= timed->time.is_noisy;
  }
  return sum.median > 0 ? sum : NO_TIME;
}

/* Records from before `time_step_fs` have the time step only where the energy gate ran. */
static double find_time_step(const mdg_digest *digest, const mdg_timed *step) {
  const double recorded = mdg_json_get_number(step->row, "time_step_fs");
  if (recorded > 0) return recorded;
  MDG_EACH_CHECK (check, digest) {
    const double time_step = mdg_json_get_number(check->row, "time_step");
    if (time_step > 0 && strcmp(check->name.system, step->name.system) == 0)
      return mdg_femtoseconds(time_step, mdg_json_get_text(check->row, "time_step_unit"));
  }
  return NAN;
}

/* A plug-in that stays on the device is timed beside `built_in`. */
static bool is_fed_through_host(const mdg_digest *digest, const mdg_name_parts *name) {
  return *mdg_rest_of(mdg_plugin_of(digest, name)) && !mdg_find_timed(digest, name->system, name->target, "built_in");
}

static void name_potentials(const mdg_digest *digest, char text[MDG_NAME_SIZE]) {
  text[0] = '\0';
  MDG_EACH_TIMED (timed, digest) {
    const bool is_built_in = timed->is_kernel && !mdg_plugin_of(digest, &timed->name);
    const char *potential = is_built_in ? mdg_potential_of_kernel(timed->name.part) : NULL;
    if (potential && !strstr(text, potential))
      mdg_text_append(text, MDG_NAME_SIZE, "%s%s", *text ? " + " : "", potential);
  }
}

static const mdg_timed *find_engine(const mdg_digest *digest, const mdg_timed *step) {
  MDG_EACH_TIMED (timed, digest)
    if (strcmp(mdg_json_get_text(timed->row, "beside"), mdg_json_get_text(step->row, "run_name")) == 0 &&
        mdg_is_engine(timed))
      return timed;
  return NULL;
}

/* `system` is the digest with the timings of one system. */
static void complete(const mdg_digest *system, mdg_timed *timed) {
  const mdg_name_parts *name = &timed->name;
  name_potentials(system, timed->potentials);
  mdg_stage_label(mdg_stage_of(timed), timed->stage_label);
  if (*timed->potentials && strcmp(mdg_stage_of(timed), "forces") == 0)
    memcpy(timed->stage_label, timed->potentials, MDG_NAME_SIZE);
  if (mdg_is_stage(timed, "step")) {
    timed->time_step_fs = find_time_step(system, timed);
    timed->includes_copies = is_fed_through_host(system, name);
    timed->engine = find_engine(system, timed);
  }
  /* Kernels of two back ends that share a name need not do the same work, so only stages have a baseline. */
  if (!timed->is_kernel && !mdg_is_reference(name) && !timed->includes_copies)
    timed->baseline = mdg_time_of_stage(system, name->system, MDG_BASELINE, name->part);
}

int mdg_compare_systems(const mdg_name_parts *a, const mdg_name_parts *b) {
  const int by_case = strcmp(a->case_name, b->case_name);
  return by_case ? by_case : (a->atom_count > b->atom_count) - (a->atom_count < b->atom_count);
}

static int by_system_and_place(const void *first, const void *second) {
  const mdg_timed *a = first, *b = second;
  const int by_system = mdg_compare_systems(&a->name, &b->name);
  return by_system ? by_system : (a->place > b->place) - (a->place < b->place);
}

/* The back ends are in the order in which they first come, and each has its step first. */
static mdg_status add_timed(mdg_digest *digest, const char *name, const json_t *timing, int64_t total, json_t *targets,
                            mdg_error *error) {
  const json_t *row = json_object_get(timing, "median");
  if (!row) return MDG_OK;
  mdg_timed *timed = &digest->timings[digest->timing_count++];
  *timed = (mdg_timed){.name = mdg_parse_name(name),
                       .time = mdg_time_of_timing(timing),
                       .baseline = NO_TIME,
                       .time_step_fs = NAN,
                       .is_kernel = strcmp(mdg_json_get_text(row, "kind"), "kernel") == 0,
                       .row = row};
  int32_t target;
  MDG_TRY(mdg_number_key(targets, timed->name.target, &target, error));
  timed->place = target * (total + 1) + (mdg_is_stage(timed, "step") ? 0 : digest->timing_count);
  return MDG_OK;
}

mdg_status mdg_digest_timings(mdg_arena *arena, mdg_digest *digest, mdg_error *error) {
  json_auto_t *timings = mdg_timings_by_name(digest->record), *targets = json_object();
  MDG_TRY(mdg_json_status(!timings, error));
  const int64_t total = (int64_t)json_object_size(timings);
  MDG_NEW(arena, digest->timings, total, error);
  MDG_JSON_MEMBERS (name, timing, timings) MDG_TRY(add_timed(digest, name, timing, total, targets, error));
  qsort(digest->timings, (size_t)digest->timing_count, sizeof *digest->timings, by_system_and_place);

  const mdg_timed *end = digest->timings + digest->timing_count;
  for (mdg_digest system = *digest; system.timings < end; system.timings += system.timing_count) {
    const mdg_timed *last = system.timings;
    while (last < end && mdg_compare_systems(&last->name, &system.timings->name) == 0) last++;
    system.timing_count = last - system.timings;
    for (mdg_timed *timed = system.timings; timed < last; timed++) complete(&system, timed);
  }
  return MDG_OK;
}

mdg_time mdg_speedup_over_engine(const mdg_timed *step) {
  if (!step->engine) return NO_TIME;
  /* The engine's row has the ratio of the turns that the two took. The step's row may be from a later record. */
  const mdg_time ratio = mdg_time_ratio(step->engine->time, step->time);
  const double factor = mdg_json_get_number(step->engine->row, "time_ratio") / ratio.median;
  return (mdg_time){factor * ratio.median, factor * ratio.lower, factor * ratio.upper, ratio.is_noisy};
}

bool mdg_has_speedup(const mdg_timed *timed) {
  const double speedup = mdg_speedup(timed).median;
  return speedup > 0 && isfinite(speedup) && !mdg_is_engine(timed) && !mdg_is_scaling(&timed->name);
}

bool mdg_shows_more(const mdg_timed *timed, const mdg_timed *other) {
  if (timed->name.atom_count != other->name.atom_count) return timed->name.atom_count > other->name.atom_count;
  return mdg_speedup(other).is_noisy && !mdg_speedup(timed).is_noisy;
}
