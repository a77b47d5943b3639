/* Whether the gates fail what is wrong, and pass what is right. */
#include "harness/selftest/selftest.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/records/record.h"
#include "harness/selftest/faulty.h"

/* Less the command at its end, which knows neither the fault nor the seed's own state. */
static json_t *reason_of(const json_t *check) {
  const char *reason = mdg_json_get_text(check, "reason");
  return json_stringn(reason, (size_t)mdg_length_before(reason, ". To repeat: "));
}

static bool meets(const mdg_self_test *test, const mdg_fault *fault, const char *gate) {
  if (!mdg_self_case_has_gate(mdg_self_case_named(fault->subject), gate)) return false;
  return test->every_gate || strcmp(gate, fault->gate) == 0 || !strstr("pairs energy ensemble", gate);
}

static mdg_status try_fault(const mdg_self_test *test, int64_t index, json_t *rows, mdg_error *error) {
  const mdg_fault *fault = mdg_fault_at(index);
  if (!mdg_self_test_covers(test, fault->subject)) return MDG_OK;
  MDG_PROGRESS(test->log, "seeding %s", fault->name);
  MDG_SCOPED_SPECIMEN(specimen);
  MDG_TRY(mdg_specimen_make(mdg_self_case_named(fault->subject), test->first_seed, &specimen, error));
  mdg_seeded seeded = {.fault = fault, .sound = mdg_self_reference()};
  const mdg_target target = mdg_seed_fault(&seeded, fault->in_double ? MDG_DOUBLE : MDG_MIXED);
  json_t *row = json_pack("{s:s, s:[], s:s, s:s, s:s, s:s, s:{}}", "name", fault->name, "caught_by", "description",
                          fault->description, "case", fault->subject, "gate", fault->gate, "limits",
                          mdg_precision_name(target.options.precision), "reasons");
  MDG_TRY(mdg_json_append(rows, row, error));
  for (const mdg_gate *gate = mdg_gates; gate->name; gate++) {
    if (!meets(test, fault, gate->name)) continue;
    json_auto_t *checks = json_array();
    MDG_TRY(mdg_specimen_check(&specimen, gate, &target, checks, error));
    const json_t *failure = mdg_first_failure(checks, 0);
    if (!failure) continue;
    MDG_TRY(mdg_json_append(json_object_get(row, "caught_by"), json_string(gate->name), error));
    MDG_TRY(mdg_json_set(json_object_get(row, "reasons"), gate->name, reason_of(failure), error));
  }
  return MDG_OK;
}

mdg_status mdg_self_test_faults(const mdg_self_test *test, json_t *result, mdg_error *error) {
  int64_t count = 0;
  while (mdg_fault_at(count)) count++;
  json_t *faults = json_array();
  MDG_TRY(mdg_json_set(result, "faults", faults, error));
  return mdg_self_test_jobs(test, count, try_fault, faults, error);
}

static int64_t count_cases(void) {
  int64_t count = 0;
  while (mdg_self_cases[count].name) count++;
  return count;
}

/* A row of the counts of passes and skips, and the checks that failed or could not tell. */
static mdg_status check_sound(const mdg_self_case *subject, mdg_specimen *specimen, const mdg_target *target,
                              json_t *rows, mdg_error *error) {
  json_auto_t *checks = json_array(), *alarms = json_array();
  for (const mdg_gate *gate = mdg_gates; gate->name; gate++)
    if (mdg_self_case_has_gate(subject, gate->name)) MDG_TRY(mdg_specimen_check(specimen, gate, target, checks, error));
  json_int_t counts[MDG_VERDICT_COUNT] = {0};
  MDG_JSON_EACH (check, checks) {
    counts[mdg_record_verdict(check)]++;
    if (mdg_record_verdict(check) != MDG_FAILED && mdg_record_verdict(check) != MDG_UNKNOWN) continue;
    json_t *alarm = json_pack("{s:s, s:s, s:I, s:o}", "name", mdg_json_get_text(check, "name"), "case", subject->name,
                              "seed", (json_int_t)specimen->seed, "reason", reason_of(check));
    MDG_TRY(mdg_json_append(alarms, alarm, error));
  }
  return mdg_json_append(rows, json_pack("[I, I, O]", counts[MDG_PASS], counts[MDG_SKIP], alarms), error);
}

static mdg_status try_seed(const mdg_self_test *test, int64_t index, json_t *rows, mdg_error *error) {
  const mdg_self_case *subject = &mdg_self_cases[index % count_cases()];
  const uint64_t seed = test->first_seed + (uint64_t)(index / count_cases());
  if (subject == mdg_self_cases) MDG_PROGRESS(test->log, "checking seed %" PRIu64 " with no fault", seed);
  if (!mdg_self_test_covers(test, subject->name)) return MDG_OK;
  MDG_SCOPED_SPECIMEN(specimen);
  MDG_TRY(mdg_specimen_make(subject, seed, &specimen, error));
  const size_t first = json_array_size(rows);
  for (int32_t t = 0; t < test->target_count; t++)
    MDG_TRY(check_sound(subject, &specimen, &test->targets[t], rows, error));
  /* A long run may be cut off before it prints its result. */
  for (size_t n = first; n < json_array_size(rows); n++) {
    const json_t *alarm = json_array_get(json_array_get(json_array_get(rows, n), 2), 0);
    if (alarm)
      MDG_NOTE(test->log, "%s does not pass at seed %" PRIu64 ": %s", mdg_json_get_text(alarm, "name"), seed,
               mdg_json_get_text(alarm, "reason"));
  }
  return MDG_OK;
}

/* If the wrapper alone failed a gate, that gate would seem to catch every fault. */
static mdg_status try_control(const mdg_self_test *test, int64_t index, json_t *rows, mdg_error *error) {
  const mdg_self_case *subject = &mdg_self_cases[index];
  if (!mdg_self_test_covers(test, subject->name)) return MDG_OK;
  MDG_SCOPED_SPECIMEN(specimen);
  MDG_TRY(mdg_specimen_make(subject, test->first_seed, &specimen, error));
  mdg_seeded seeded = {.fault = &(const mdg_fault){.name = "none"}, .sound = mdg_self_reference()};
  const mdg_target target = mdg_seed_fault(&seeded, MDG_MIXED);
  return check_sound(subject, &specimen, &target, rows, error);
}

mdg_status mdg_self_test_alarms(const mdg_self_test *test, bool with_control, json_t *result, mdg_error *error) {
  const int64_t seeds = (int64_t)(test->last_seed - test->first_seed) + 1;
  json_auto_t *rows = json_array(), *alarms = json_array(), *targets = json_array();
  if (with_control) MDG_TRY(mdg_self_test_jobs(test, count_cases(), try_control, rows, error));
  MDG_TRY(mdg_self_test_jobs(test, seeds * count_cases(), try_seed, rows, error));
  json_int_t passed = 0, skipped = 0;
  MDG_JSON_EACH (row, rows) {
    passed += json_integer_value(json_array_get(row, 0));
    skipped += json_integer_value(json_array_get(row, 1));
    MDG_TRY(mdg_json_status(json_array_extend(alarms, json_array_get(row, 2)), error));
  }
  for (const mdg_target *target = test->targets; target < test->targets + test->target_count; target++)
    MDG_TRY(mdg_json_append(
        targets, json_sprintf("%s/%s", target->backend->name, mdg_precision_name(target->options.precision)), error));
  MDG_TRY(mdg_json_set(result, "false_alarms", json_integer((json_int_t)json_array_size(alarms)), error));
  MDG_TRY(mdg_json_set(result, "alarms", json_incref(alarms), error));
  MDG_TRY(mdg_json_set(result, "passed", json_integer(passed), error));
  MDG_TRY(mdg_json_set(result, "skipped", json_integer(skipped), error));
  MDG_TRY(mdg_json_set(result, "seeds", json_pack("[I, I]", (json_int_t)test->first_seed, (json_int_t)test->last_seed),
                       error));
  return mdg_json_set(result, "backends", json_incref(targets), error);
}
