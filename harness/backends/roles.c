/* Who does what. A plug-in must get no pass for the work of the built-in back end. */
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/backends/adapter.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"
#include "ref/outside.h"

const char *const mdg_stage_names[MDG_STAGE_COUNT] = {"forces", "leapfrog", "settle", "lincs"};

const mdg_adapter *mdg_adapter_of(const mdg_target *target) {
  static const mdg_adapter none;
  return target->adapter ? target->adapter : &none;
}

bool mdg_is_variant(const mdg_target *target) {
  const mdg_options *options = &target->options;
  return mdg_adapter_of(target)->reads_input && options->setting_count &&
         strcmp(options->settings[options->setting_count - 1].value, "none") != 0;
}

const char *mdg_target_arguments(const mdg_target *target) {
  const char *arguments = mdg_adapter_of(target)->arguments;
  return arguments ? arguments : target->backend->name;
}

mdg_status mdg_require_own_potential(const mdg_target *target, const mdg_system *system, mdg_error *error) {
  if (!mdg_is_opaque(system) || mdg_adapter_of(target)->takes_opaque) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that back end %s knows%s",
                  target->backend->name, mdg_is_foreign(target) ? ", as its `features` lack MDG_FEATURE_OPAQUE" : "");
}

static bool is_own(const mdg_target *target, mdg_stage stage) {
  const mdg_adapter *adapter = mdg_adapter_of(target);
  return !adapter->rest || adapter->stages & 1U << stage;
}

bool mdg_target_does(const mdg_target *target, const mdg_system *system, mdg_stage stage) {
  if (stage == MDG_STAGE_LINCS && !(system->topology && system->topology->constraint_count)) return false;
  if (stage == MDG_STAGE_SETTLE && !(system->topology && system->topology->settle_count)) return false;
  const uint32_t terms = mdg_adapter_of(target)->terms;
  if (stage == MDG_STAGE_FORCES && terms && !(terms & mdg_system_terms(system))) return false;
  return is_own(target, stage);
}

mdg_system mdg_isolate_terms(const mdg_target *target, const mdg_system *system) {
  const uint32_t terms = mdg_adapter_of(target)->terms;
  mdg_system isolated = *system;
  if (terms) isolated.omitted_terms |= MDG_ALL_TERMS & ~terms;
  return isolated;
}

static void name_terms(const mdg_system *system, uint32_t terms, char *text, size_t size) {
  const uint32_t present = mdg_system_terms(system);
  uint32_t left = terms;
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++) {
    if (!(left & 1U << term)) continue;
    uint32_t of_stage;
    const char *stage = mdg_ref_stage_of(system, term, &of_stage);
    const bool is_whole_stage = stage && !(of_stage & present & ~terms);
    mdg_text_append(text, size, "%s%s", *text ? "+" : "", is_whole_stage ? stage : mdg_term_name(term));
    if (is_whole_stage) left &= ~of_stage;
  }
}

void mdg_stage_row_name(const mdg_target *target, const mdg_system *system, mdg_stage stage,
                        char name[MDG_ROW_NAME_SIZE]) {
  /* The dispersion correction has no force, so a timed call has no work for it. */
  const uint32_t own = stage == MDG_STAGE_FORCES ? mdg_adapter_of(target)->terms : 0;
  const uint32_t terms = own & mdg_system_terms(system) & ~(1U << MDG_TERM_DISPERSION);
  char text[256] = "";
  name_terms(system, terms, text, sizeof text);
  if (strlen(text) < MDG_ROW_NAME_SIZE)
    (void)snprintf(name, MDG_ROW_NAME_SIZE, "%s", terms ? text : mdg_stage_names[stage]);
  else
    (void)snprintf(name, MDG_ROW_NAME_SIZE, "terms_%#x", terms);
}

static const char *doer(const mdg_target *target, mdg_stage stage) {
  return is_own(target, stage) ? target->backend->name : target->adapter->rest->name;
}

static json_t *doers_of_terms(const mdg_target *target) {
  json_auto_t *doers = json_object();
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++) {
    const mdg_backend *backend = target->adapter->terms & 1U << term ? target->backend : target->adapter->rest;
    if (json_object_set_new(doers, mdg_term_name(term), json_string(backend->name))) return NULL;
  }
  return json_incref(doers);
}

json_t *mdg_target_roles(const mdg_target *target) {
  const mdg_adapter *adapter = target->adapter;
  const char *name = target->backend->name;
  const char *list = adapter->list_maker ? adapter->list_maker : doer(target, MDG_STAGE_FORCES);
  json_auto_t *stages = json_pack("{ss}", "list", list);
  for (mdg_stage stage = 0; stage < MDG_STAGE_COUNT; stage++)
    if (json_object_set_new(stages, mdg_stage_names[stage], json_string(doer(target, stage)))) return NULL;
  if (json_object_set_new(stages, "couple", json_string(adapter->rest ? adapter->rest->name : name))) return NULL;
  json_auto_t *roles = json_pack("{ss so sO}", "name", name, "file",
                                 mdg_json_text(adapter->file ? basename(adapter->file) : ""), "stages", stages);
  if (adapter->terms && json_object_set_new(roles, "terms", doers_of_terms(target))) return NULL;
  return json_incref(roles);
}
