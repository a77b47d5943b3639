#include "ref/handle.h"

#include <string.h>

static void copy_array(void *to, const void *from, int64_t count, size_t item_size) {
  if (to && from) memcpy(to, from, (size_t)count * item_size);
}

void mdg_ref_copy_state(const mdg_state *to, const mdg_state *from, int64_t count) {
  copy_array(to->position, from->position, count, sizeof(mdg_vec3));
  copy_array(to->velocity, from->velocity, count, sizeof(mdg_vec3));
  copy_array(to->orientation, from->orientation, count, sizeof(mdg_quaternion));
  copy_array(to->angular_momentum, from->angular_momentum, count, sizeof(mdg_vec3));
}

mdg_status mdg_ref_clone_state(mdg_arena *arena, const mdg_state *from, int64_t count, mdg_state *to,
                               mdg_error *error) {
  *to = (mdg_state){0};
  MDG_NEW(arena, to->position, count, error);
  MDG_NEW(arena, to->velocity, count, error);
  if (from->orientation) {
    MDG_NEW(arena, to->orientation, count, error);
    MDG_NEW(arena, to->angular_momentum, count, error);
  }
  mdg_ref_copy_state(to, from, count);
  return MDG_OK;
}
