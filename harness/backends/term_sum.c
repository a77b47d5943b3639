#include "harness/backends/feed.h"

#include "harness/model/outputs.h"

mdg_status mdg_term_sum_open(mdg_arena *arena, mdg_feed *plugin, const mdg_target *reference, const mdg_system *system,
                             mdg_term_sum *sum, mdg_error *error) {
  const uint32_t terms = plugin->entry->terms;
  *sum = (mdg_term_sum){.plugin = plugin, .system = *system, .box = system->box};
  sum->system.omitted_terms |= terms ? terms : MDG_ALL_TERMS;
  if (!mdg_system_terms(&sum->system)) return MDG_OK;
  MDG_NEW(arena, sum->images, system->atom_count, error);
  MDG_TRY(mdg_outputs_new(arena, system->atom_count, MDG_WANT_ALL, &sum->part, error));
  return mdg_instance_open(reference, &sum->system, &sum->others, error);
}

/* The plug-in may leave the energies of other terms alone, or write 0. */
static mdg_status evaluate_own_terms(const mdg_feed *plugin, const mdg_outputs *outputs, mdg_error *error) {
  const uint32_t terms = plugin->entry->terms;
  const uint32_t others = terms && outputs->energy ? ~terms : 0;
  for (mdg_term term = 0; term < MDG_TERM_CAPACITY; term++)
    if (others & 1U << term) outputs->energy[term] = 0;
  MDG_TRY(MDG_CALL(&plugin->instance, forces, error, outputs));
  for (mdg_term term = 0; term < MDG_TERM_CAPACITY; term++) {
    if (!(others & 1U << term) || outputs->energy[term] == 0) continue;
    const char *name = term < MDG_TERM_COUNT ? mdg_term_name(term) : "unused";
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                    "plug-in %s wrote %.10g as the %s energy, which is not among its `terms`",
                    plugin->instance.backend->name, outputs->energy[term], name);
  }
  return MDG_OK;
}

static mdg_status add_other_terms(mdg_term_sum *sum, const mdg_box *box, const mdg_state *state,
                                  const mdg_outputs *outputs, mdg_error *error) {
  MDG_TRY(mdg_same_box(box, &sum->box) ? mdg_instance_follow(&sum->others, state, sum->images, error)
                                       : MDG_CALL(&sum->others, set_state, error, box, state));
  sum->box = *box;
  const mdg_outputs part = mdg_outputs_select(&sum->part, mdg_outputs_held(outputs));
  MDG_TRY(MDG_CALL(&sum->others, forces, error, &part));
  mdg_outputs_add(&sum->system, outputs, &part);
  return MDG_OK;
}

mdg_status mdg_term_sum_evaluate(void *context, const mdg_box *box, const mdg_state *state, const mdg_outputs *outputs,
                                 mdg_error *error) {
  mdg_term_sum *sum = context;
  MDG_TRY(mdg_feed_state(sum->plugin, box, state, error));
  MDG_TRY(mdg_feed_update_list(sum->plugin, error));
  MDG_TRY(evaluate_own_terms(sum->plugin, outputs, error));
  return sum->others.backend ? add_other_terms(sum, box, state, outputs, error) : MDG_OK;
}
