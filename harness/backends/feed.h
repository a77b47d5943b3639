/* Bringing a plug-in a state that is kept elsewhere, and with it the harness's list if it asks for that. */
#ifndef MDG_HARNESS_BACKENDS_FEED_H
#define MDG_HARNESS_BACKENDS_FEED_H

#include "harness/backends/plugin.h"
#include "harness/oracle/search.h"

struct mdg_feed {
  const mdg_plugin *entry;
  mdg_instance instance; /* the plug-in's own */
  mdg_box box;           /* the last that it was given */
  mdg_arena arena;       /* of `found` and `position` */
  mdg_neighbors found;
  mdg_vec3 *position; /* the images that the list counts from; NULL while there is no valid list */
  mdg_list list;
  void *on_device[2];
  int64_t builds;
  double aside_seconds; /* spent so far on the harness's list, which is no work of a stage */
};

mdg_status mdg_feed_open(const mdg_loaded_plugin *plugin, const mdg_system *system, const mdg_options *options,
                         mdg_feed *feed, mdg_error *error);

bool mdg_same_box(const mdg_box *a, const mdg_box *b);

/* False if an atom is more than half the skin from where the list was made. `images`, unless NULL, gets each atom's
 * image nearest to there. */
bool mdg_list_holds(const mdg_system *now, const mdg_neighbors *found, mdg_vec3 *images);

/* `state` has positions. */
mdg_status mdg_feed_state(mdg_feed *feed, const mdg_box *box, const mdg_state *state, mdg_error *error);

/* The plug-in's `update_list`, if it has that. */
mdg_status mdg_feed_update_list(const mdg_feed *feed, mdg_error *error);

/* What a stage works on. */
struct mdg_stage_input {
  const mdg_box *box;
  const mdg_state *state;
  const mdg_vec3 *step_start; /* of a constraint solver */
  const mdg_outputs *acting;  /* the forces and torques of `leapfrog` */
};

mdg_status mdg_feed_stage(mdg_feed *feed, mdg_stage stage, const mdg_stage_input *input, mdg_error *error);

/* `forces` is asked for `outputs`. A constraint solver is asked for `virial`, which may be NULL. */
mdg_status mdg_call_stage(const mdg_instance *instance, mdg_stage stage, const mdg_outputs *outputs, mdg_mat3 *virial,
                          mdg_error *error);

/* Harmless on all zeros. */
void mdg_feed_close(mdg_feed *feed);

/* term_sum.c. The forces of a system as the sum of a plug-in's terms and the reference's others. */

/* All zeros is closed. Once open, it must not be moved. */
typedef struct {
  mdg_feed *plugin;
  mdg_system system;   /* with the plug-in's terms omitted */
  mdg_instance others; /* on `system`; closed if that has no terms left */
  mdg_box box;         /* the last that `others` was given */
  mdg_vec3 *images;
  mdg_outputs part;
} mdg_term_sum;

mdg_status mdg_term_sum_open(mdg_arena *arena, mdg_feed *plugin, const mdg_target *reference, const mdg_system *system,
                             mdg_term_sum *sum, mdg_error *error);

/* The `evaluate` of an mdg_force_source whose context is an mdg_term_sum. The plug-in is asked for just `outputs`.
 * MDG_ERROR_UNSTABLE if it gives an energy of a term that is not its own. */
mdg_status mdg_term_sum_evaluate(void *context, const mdg_box *box, const mdg_state *state, const mdg_outputs *outputs,
                                 mdg_error *error);

#endif
