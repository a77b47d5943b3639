/* Systems with other parameters, on which the gates can tell a kernel's faults from the model's. */
#ifndef MDG_HARNESS_MODEL_VARIANTS_H
#define MDG_HARNESS_MODEL_VARIANTS_H

#include "harness/model/potential.h"

/* Applies the modifier to each potential, omitted or not, so that a term of the variant is still its share. What
 * `system` pointed to is not written. `changed` may be NULL; for MDG_SHIFTED and MDG_SMOOTH it says whether the variant
 * differs. MDG_ERROR_NOT_PROVIDED, with the reason, if there is no such variant. */
mdg_status mdg_modify(mdg_arena *arena, mdg_system *system, mdg_modifier modifier, bool *changed, mdg_error *error);

/* Not every potential of a script has an ideal gas without forces. This makes the atoms of such a system too heavy to
 * be deflected, and its thermostats as much hotter, so that they act as before. It must own its arrays and groups. */
void mdg_weigh_down(const mdg_system *system);

/* Whether some potential of the system has such a variant. */
bool mdg_can_modify(const mdg_system *system, mdg_modifier modifier);

#endif
