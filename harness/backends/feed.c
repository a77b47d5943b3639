#include "harness/backends/feed.h"

#include "core/clock.h"

mdg_status mdg_feed_open(const mdg_loaded_plugin *plugin, const mdg_system *system, const mdg_options *options,
                         mdg_feed *feed, mdg_error *error) {
  void *handle = NULL;
  if (plugin->entry.list != MDG_OWN_LIST && system->opaque && system->opaque->cutoff == 0)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the harness's list needs a cut-off, and the case gives none");
  MDG_TRY(mdg_plugin_knows_terms(plugin, system, error));
  MDG_TRY(plugin->own.create(system, options, &handle, error));
  *feed = (mdg_feed){.entry = &plugin->entry, .instance = {&plugin->own, system, handle}, .box = system->box};
  return MDG_OK;
}

static void drop_list(mdg_feed *feed) {
  for (int n = 0; n < 2; n++) {
    if (feed->on_device[n]) feed->entry->free_on_device(feed->instance.handle, feed->on_device[n]);
    feed->on_device[n] = NULL;
  }
  feed->position = NULL;
  mdg_arena_clear(&feed->arena);
}

void mdg_feed_close(mdg_feed *feed) {
  drop_list(feed);
  mdg_instance_close(&feed->instance);
}

bool mdg_same_box(const mdg_box *a, const mdg_box *b) {
  bool same = true;
  for (int n = 0; n < 9; n++) same &= a->edges.at[n / 3][n % 3] == b->edges.at[n / 3][n % 3];
  for (int n = 0; n < 3; n++) same &= a->origin.at[n] == b->origin.at[n] && a->periodic[n] == b->periodic[n];
  return same;
}

bool mdg_list_holds(const mdg_system *now, const mdg_neighbors *found, mdg_vec3 *images) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&now->box.edges);
  for (int64_t i = 0; i < now->atom_count; i++) {
    const mdg_vec3 move =
        mdg_shortest_move(&now->box, &reciprocal, mdg_sub(now->state->position[i], found->position[i]));
    if (!(mdg_dot(move, move) <= now->skin * now->skin / 4)) return false;
    if (images) images[i] = mdg_add(found->position[i], move);
  }
  return true;
}

static mdg_status copy_list_to_device(mdg_feed *feed, mdg_error *error) {
  const int64_t atoms = feed->instance.system->atom_count;
  const void *host[2] = {feed->found.first, feed->found.neighbor};
  const int64_t bytes[2] = {(atoms + 1) * (int64_t)sizeof(int64_t),
                            feed->found.first[atoms] * (int64_t)sizeof(mdg_neighbor)};
  for (int n = 0; n < 2; n++)
    MDG_TRY(feed->entry->copy_to_device(feed->instance.handle, host[n], bytes[n], &feed->on_device[n], error));
  feed->list = (mdg_list){feed->on_device[0], feed->on_device[1]};
  return MDG_OK;
}

static mdg_status build_list(mdg_feed *feed, const mdg_system *now, mdg_error *error) {
  drop_list(feed);
  feed->builds++;
  /* The margin covers a plug-in that rounds positions and distances to FP32. */
  const double radius = (now->cutoff + now->skin) * (1 + 1e-5);
  MDG_TRY(mdg_neighbors_find(&feed->arena, now, NULL, now->atom_count, radius, &feed->found, error));
  feed->list = (mdg_list){feed->found.first, feed->found.neighbor};
  if (feed->entry->list == MDG_DEVICE_LIST) MDG_TRY(copy_list_to_device(feed, error));
  feed->position = mdg_duplicate(&feed->arena, feed->found.position, now->atom_count, sizeof(mdg_vec3), error);
  return feed->position ? MDG_OK : MDG_ERROR_MEMORY;
}

mdg_status mdg_feed_state(mdg_feed *feed, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  const mdg_box *new_box = mdg_same_box(box, &feed->box) ? NULL : box;
  feed->box = *box;
  if (feed->entry->list == MDG_OWN_LIST) return MDG_CALL(&feed->instance, set_state, error, new_box, state);
  const double begun = mdg_wall_seconds();
  mdg_system now = *feed->instance.system;
  now.box = *box;
  now.state = state;
  const bool is_kept = !new_box && feed->position && mdg_list_holds(&now, &feed->found, feed->position);
  if (!is_kept) MDG_TRY(build_list(feed, &now, error));
  feed->aside_seconds += mdg_wall_seconds() - begun;
  mdg_state listed = *state;
  listed.position = feed->position;
  MDG_TRY(MDG_CALL(&feed->instance, set_state, error, new_box, &listed));
  if (is_kept) return MDG_OK;
  const double listing = mdg_wall_seconds();
  MDG_TRY(MDG_CALL(&feed->instance, set_list, error, &feed->list));
  feed->aside_seconds += mdg_wall_seconds() - listing;
  return MDG_OK;
}

mdg_status mdg_feed_update_list(const mdg_feed *feed, mdg_error *error) {
  return feed->instance.backend->update_list ? MDG_STAGE(&feed->instance, update_list, error) : MDG_OK;
}

mdg_status mdg_feed_stage(mdg_feed *feed, mdg_stage stage, const mdg_stage_input *input, mdg_error *error) {
  const mdg_plugin *entry = feed->entry;
  void *handle = feed->instance.handle;
  MDG_TRY(mdg_feed_state(feed, input->box, input->state, error));
  if (stage == MDG_STAGE_FORCES) return MDG_OK;
  if (stage != MDG_STAGE_LEAPFROG) return entry->set_step_start(handle, input->step_start, error);
  if (entry->set_forces) return entry->set_forces(handle, input->acting->force, input->acting->torque, error);
  return MDG_CALL(&feed->instance, forces, error, &(mdg_outputs){0});
}

mdg_status mdg_call_stage(const mdg_instance *instance, mdg_stage stage, const mdg_outputs *outputs, mdg_mat3 *virial,
                          mdg_error *error) {
  if (stage == MDG_STAGE_FORCES) return MDG_CALL(instance, forces, error, outputs);
  if (stage == MDG_STAGE_LEAPFROG) return MDG_STAGE(instance, leapfrog, error);
  return stage == MDG_STAGE_LINCS ? MDG_CALL(instance, lincs, error, virial)
                                  : MDG_CALL(instance, settle, error, virial);
}
