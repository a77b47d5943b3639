/* The forces of a system as the sum of a plug-in's terms and the reference's others. */
#ifndef MDG_HARNESS_BACKENDS_TERM_SUM_H
#define MDG_HARNESS_BACKENDS_TERM_SUM_H

#include "harness/backends/feed.h"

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
