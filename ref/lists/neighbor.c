#include "ref/lists/neighbor.h"

#include <string.h>

/* More parts than threads even out the search. The list does not depend on which thread takes which. */
enum { PARTS_PER_THREAD = 8 };

typedef struct {
  mdg_arena *arena;
  const mdg_ref_frame *frame;
  const mdg_ref_list *list;
  mdg_ref_list_part found;
  int64_t atom;
} search;

static int part_count(const mdg_ref_frame *frame) { return PARTS_PER_THREAD * frame->threads; }

/* Part p takes the atoms from this one to that of part p + 1. */
static int64_t first_atom(const mdg_ref_frame *frame, int p) {
  return frame->system->atom_count * p / part_count(frame);
}

static mdg_status try_slots(void *context, int64_t begin, int64_t end, const int8_t image[3], mdg_error *error) {
  search *s = context;
  MDG_TRY(mdg_ref_reserve(s->arena, &s->found.neighbors, s->found.count + end - begin, sizeof(mdg_neighbor), error));
  const mdg_vec3 centre = mdg_sub(s->frame->position[s->atom], mdg_ref_image_shift(s->frame, image));
  const mdg_vec3 *position = s->list->grid.position;
  const int32_t *atom = s->list->grid.atom;
  const double radius2 = s->list->grid.radius * s->list->grid.radius;
  const int64_t itself = image[0] | image[1] | image[2] ? -1 : s->atom;
  const mdg_neighbor entry = {0, {image[0], image[1], image[2]}};
  mdg_neighbor *neighbors = s->found.neighbors.items, *next = neighbors + s->found.count;
  for (int64_t slot = begin; slot < end; slot++) {
    const mdg_vec3 d = mdg_sub(position[slot], centre);
    /* Written always and kept sometimes, because a branch here cannot be predicted. */
    *next = entry;
    next->atom = atom[slot];
    next += (mdg_dot(d, d) <= radius2) & (atom[slot] != itself);
  }
  s->found.count = next - neighbors;
  return MDG_OK;
}

/* Leaves the offsets in `first` counted from the start of the part. */
static mdg_status search_part(void *context, int p, mdg_error *error) {
  search s = *(const search *)context;
  s.found = (mdg_ref_list_part){.neighbors = s.list->part[p].neighbors};
  mdg_status status = MDG_OK;
  const int64_t end = first_atom(s.frame, p + 1);
  for (s.atom = first_atom(s.frame, p); s.atom < end && status == MDG_OK; s.atom++) {
    s.list->first[s.atom] = s.found.count;
    status = mdg_ref_cells_search(&s.list->grid, s.frame->position[s.atom], -1, try_slots, &s, error);
  }
  s.list->part[p] = s.found;
  return status;
}

static mdg_status join_parts(mdg_arena *arena, const mdg_ref_frame *frame, mdg_ref_list *list, mdg_error *error) {
  int64_t total = 0;
  for (int p = 0; p < part_count(frame); p++) {
    list->part[p].offset = total;
    total += list->part[p].count;
  }
  if (total > list->neighbors.capacity) {
    mdg_arena_release(arena, list->neighbors.items);
    list->neighbors = (mdg_ref_buffer){0};
  }
  MDG_TRY(mdg_ref_reserve(arena, &list->neighbors, total, sizeof(mdg_neighbor), error));
  mdg_neighbor *neighbors = list->neighbors.items;
  list->first[frame->system->atom_count] = total;
#pragma omp parallel for num_threads(frame->threads)
  for (int p = 0; p < part_count(frame); p++) {
    const mdg_ref_list_part part = list->part[p];
    if (part.count) memcpy(neighbors + part.offset, part.neighbors.items, (size_t)part.count * sizeof(mdg_neighbor));
    for (int64_t i = first_atom(frame, p), end = first_atom(frame, p + 1); i < end; i++) list->first[i] += part.offset;
  }
  return MDG_OK;
}

static mdg_status build_full_list(mdg_arena *arena, mdg_ref_frame *frame, mdg_ref_list *list, mdg_error *error) {
  if (!list->first) MDG_NEW(arena, list->first, frame->system->atom_count + 1, error);
  if (!list->part) MDG_NEW(arena, list->part, part_count(frame), error);
  search shared = {.arena = arena, .frame = frame, .list = list};
  MDG_TRY(mdg_ref_run_tasks(frame->threads, part_count(frame), search_part, &shared, error));
  MDG_TRY(join_parts(arena, frame, list, error));
  frame->list = (mdg_list){list->first, list->neighbors.items};
  return MDG_OK;
}

mdg_status mdg_ref_list_build(mdg_arena *arena, mdg_ref_frame *frame, mdg_ref_list *list, mdg_error *error) {
  const mdg_system *system = frame->system;
  frame->list = (mdg_list){0};
  frame->half_list = NULL;
  list->shrinkage = 0;
  if (!list->built_at) MDG_NEW(arena, list->built_at, system->atom_count, error);
  MDG_TRY(mdg_ref_cells_fill(arena, frame, system->cutoff + system->skin, &list->grid, error));
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t i = 0; i < system->atom_count; i++) list->built_at[i] = frame->position[i];
  if (frame->lists & MDG_REF_FULL_LIST) MDG_TRY(build_full_list(arena, frame, list, error));
  if (!(frame->lists & MDG_REF_HALF_LIST)) return MDG_OK;
  MDG_TRY(mdg_ref_half_list_build(arena, frame, &list->grid, &list->half, error));
  frame->half_list = &list->half;
  return MDG_OK;
}

bool mdg_ref_list_is_exact(const mdg_ref_frame *frame, const mdg_ref_list *list) {
  const double allowed = (frame->system->skin - list->shrinkage) / 2;
  int moved = allowed < 0;
#pragma omp parallel for num_threads(frame->threads) reduction(| : moved)
  for (int64_t i = 0; i < frame->system->atom_count; i++) {
    const mdg_vec3 d = mdg_sub(frame->position[i], list->built_at[i]);
    moved |= mdg_dot(d, d) > allowed * allowed;
  }
  return !moved;
}

/* A strain brings no pair closer by more than its norm times their distance. */
void mdg_ref_list_deform(const mdg_ref_frame *frame, const mdg_mat3 *strain, mdg_ref_list *list) {
  const mdg_system *system = frame->system;
  for (int64_t i = 0; i < system->atom_count; i++) {
    mdg_vec3 *copies[] = {&frame->position[i], list ? &list->built_at[i] : NULL};
    for (int n = 0; n < 2 && copies[n]; n++)
      *copies[n] = mdg_add(*copies[n], mdg_combine_rows(strain, mdg_sub(*copies[n], frame->box.origin)));
  }
  const mdg_vec3 norms = mdg_vec(mdg_norm(strain->row[0]), mdg_norm(strain->row[1]), mdg_norm(strain->row[2]));
  if (list) list->shrinkage += mdg_norm(norms) * (system->cutoff + system->skin);
}

int64_t mdg_ref_list_entries(const mdg_ref_frame *frame) {
  const int64_t full = frame->list.first ? frame->list.first[frame->system->atom_count] : 0;
  return full + (frame->half_list ? frame->half_list->entries : 0);
}
