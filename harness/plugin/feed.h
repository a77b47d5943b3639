/* Bringing a plug-in a state that is kept elsewhere, and with it the harness's list if it asks for that. */
#ifndef MDG_HARNESS_PLUGIN_FEED_H
#define MDG_HARNESS_PLUGIN_FEED_H

#include "harness/gates/search.h"
#include "harness/plugin/plugin.h"

typedef struct {
  const mdg_plugin *entry;
  mdg_engine engine; /* the plug-in's own */
  mdg_box box;       /* the last that it was given */
  mdg_arena arena;   /* of `found` and `position` */
  mdg_neighbors found;
  mdg_vec3 *position; /* the images that the list counts from; NULL while there is no valid list */
  mdg_list list;
  void *on_device[2];
  int64_t builds;
} mdg_feed;

mdg_status mdg_feed_open(const mdg_loaded_plugin *plugin, const mdg_system *system, const mdg_options *options,
                         mdg_feed *feed, mdg_error *error);

/* `state` has positions. */
mdg_status mdg_feed_state(mdg_feed *feed, const mdg_box *box, const mdg_state *state, mdg_error *error);

/* Harmless on all zeros. */
void mdg_feed_close(mdg_feed *feed);

#endif
