#include "harness/timing/timing.h"

#include <string.h>

#include "harness/backends/adapter.h"
#include "harness/model/potentials/opaque.h"
#include "harness/records/record.h"

/* The check that shows each stage to be right. */
static const struct {
  const char *gate, *part;
} checks_of_stages[MDG_STAGE_COUNT] = {[MDG_STAGE_FORCES] = {"forces", ""},
                                       [MDG_STAGE_LEAPFROG] = {"energy", "leapfrog"},
                                       [MDG_STAGE_SETTLE] = {"constraints", ""},
                                       [MDG_STAGE_LINCS] = {"constraints", ""}};

static mdg_status require_check(const json_t *checks, size_t first, const char *gate, const char *part,
                                mdg_error *error) {
  const char *outcome = "was not run; add it with --gate";
  for (size_t n = first; n < json_array_size(checks); n++) {
    const json_t *check = json_array_get(checks, n);
    const mdg_name_parts name = mdg_name_in(check, "name");
    if (strcmp(name.part, gate) != 0) continue;
    const bool is_it = strcmp(name.rest, part) == 0;
    if (is_it && mdg_record_verdict(check) == MDG_PASS) return MDG_OK;
    if (is_it || !*name.rest) outcome = mdg_record_verdict(check) == MDG_UNKNOWN ? "could not tell" : "was skipped";
  }
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "a time needs a passed `%s` gate, and that %s", gate, outcome);
}

static mdg_status require(const json_t *checks, size_t first, mdg_stage stage, mdg_error *error) {
  return require_check(checks, first, checks_of_stages[stage].gate, checks_of_stages[stage].part, error);
}

mdg_status mdg_permit_timing(const mdg_trial *trial, size_t first, mdg_error *error) {
  if (mdg_first_failure(json_object_get(trial->record, "checks"), first))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "only what has passed its gates is timed");
  const json_t *checks = json_object_get(trial->record, "checks");
  /* Without a reference, `forces` shows only that they repeat. */
  if (mdg_is_opaque(trial->warm)) MDG_TRY(require_check(checks, first, "gradient", "", error));
  if (mdg_target_does(trial->target, trial->warm, MDG_STAGE_FORCES))
    return require(checks, first, MDG_STAGE_FORCES, error);
  mdg_status status = MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the plug-in provides no stage that this case has");
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++) {
    if (!mdg_target_does(trial->target, trial->warm, stage)) continue;
    MDG_TRY(require(checks, first, stage, error));
    status = MDG_OK;
  }
  return status;
}
