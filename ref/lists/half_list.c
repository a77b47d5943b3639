#include "ref/lists/half_list.h"

#include <string.h>

/* Enough for shares of whole parts to be even. */
enum { PARTS_PER_THREAD = 16 };

typedef struct {
  mdg_arena *arena;
  const mdg_ref_frame *frame;
  const mdg_ref_cells *grid;
  const mdg_ref_half_list *list;
  mdg_ref_half_part found;
  int64_t slot;
} search;

static mdg_status add_to_runs(search *s, int32_t count, const int8_t image[3], mdg_error *error) {
  mdg_ref_half_part *found = &s->found;
  MDG_TRY(mdg_ref_reserve(s->arena, &found->runs, found->run_count + 1, sizeof(mdg_ref_run), error));
  mdg_ref_run *next = (mdg_ref_run *)found->runs.items + found->run_count;
  const int32_t atom = s->grid->atom[s->slot];
  if (found->run_count && next[-1].atom == atom && memcmp(next[-1].image, image, sizeof next->image) == 0) {
    next[-1].count += count;
  } else {
    *next = (mdg_ref_run){atom, count, {image[0], image[1], image[2]}};
    found->run_count++;
  }
  found->partner_count += count;
  return MDG_OK;
}

static mdg_status try_slots(void *context, int64_t begin, int64_t end, const int8_t image[3], mdg_error *error) {
  search *s = context;
  const mdg_ref_cells *grid = s->grid;
  MDG_TRY(mdg_ref_reserve(s->arena, &s->found.partners, s->found.partner_count + end - begin, sizeof(int32_t), error));
  const mdg_vec3 centre = mdg_sub(grid->position[s->slot], mdg_ref_image_shift(s->frame, image));
  const double radius2 = grid->radius * grid->radius;
  int32_t *partner = (int32_t *)s->found.partners.items + s->found.partner_count, count = 0;
  for (int64_t slot = begin; slot < end; slot++) {
    const mdg_vec3 d = mdg_sub(grid->position[slot], centre);
    /* Written always and kept sometimes, because a branch here cannot be predicted. */
    partner[count] = grid->atom[slot];
    count += mdg_dot(d, d) <= radius2;
  }
  return count ? add_to_runs(s, count, image, error) : MDG_OK;
}

/* Only the nearest image of an excluded atom can be within the cut-off, so all its images are marked alike. */
static void mark_exclusions(const mdg_topology *topology, int32_t atom, int32_t *partner, int64_t count) {
  const int64_t begin = topology->exclusion_first[atom], end = topology->exclusion_first[atom + 1];
  if (begin == end) return;
  const int32_t lowest = topology->exclusion[begin];
  const uint32_t range = (uint32_t)(topology->exclusion[end - 1] - lowest);
  for (int64_t n = 0; n < count; n++) {
    if ((uint32_t)(partner[n] - lowest) > range) continue;
    int64_t e = begin;
    while (topology->exclusion[e] < partner[n]) e++;
    if (topology->exclusion[e] == partner[n]) partner[n] = ~partner[n];
  }
}

static mdg_status search_slots(search *s, int64_t begin, int64_t end, mdg_error *error) {
  /* Starting at the likely size saves copying the part as it grows. */
  const double partners = 2 * M_PI / 3 * pow(s->grid->radius, 3) * s->grid->density;
  if (!s->found.partners.items)
    MDG_TRY(mdg_ref_reserve(s->arena, &s->found.partners, (int64_t)partners * (end - begin), sizeof(int32_t), error));
  for (s->slot = begin; s->slot < end; s->slot++) {
    const int64_t before = s->found.partner_count;
    MDG_TRY(mdg_ref_cells_search(s->grid, s->grid->position[s->slot], s->slot, try_slots, s, error));
    if (!s->frame->system->topology) continue;
    mark_exclusions(s->frame->system->topology, s->grid->atom[s->slot], (int32_t *)s->found.partners.items + before,
                    s->found.partner_count - before);
  }
  return MDG_OK;
}

static mdg_status search_part(void *context, int p, mdg_error *error) {
  search s = *(const search *)context;
  const int64_t slots = s.frame->system->atom_count, parts = s.list->part_count;
  s.found = (mdg_ref_half_part){.runs = s.list->part[p].runs, .partners = s.list->part[p].partners};
  const mdg_status status = search_slots(&s, slots * p / parts, slots * (p + 1) / parts, error);
  s.list->part[p] = s.found;
  return status;
}

/* A part goes to the thread in whose share its middle lies. */
static void share_parts(mdg_ref_half_list *list, int threads) {
  list->entries = 0;
  for (int p = 0; p < list->part_count; p++) list->entries += list->part[p].partner_count;
  int64_t before = 0;
  for (int thread = 1, p = 0; thread < threads; thread++) {
    for (; p < list->part_count && before + list->part[p].partner_count / 2 < list->entries * thread / threads; p++)
      before += list->part[p].partner_count;
    list->first_part[thread] = p;
  }
  list->first_part[threads] = list->part_count;
}

mdg_status mdg_ref_half_list_build(mdg_arena *arena, const mdg_ref_frame *frame, const mdg_ref_cells *grid,
                                   mdg_ref_half_list *list, mdg_error *error) {
  list->part_count = PARTS_PER_THREAD * frame->threads;
  if (!list->part) MDG_NEW(arena, list->part, list->part_count, error);
  if (!list->first_part) MDG_NEW(arena, list->first_part, frame->threads + 1, error);
  search shared = {.arena = arena, .frame = frame, .grid = grid, .list = list};
  MDG_TRY(mdg_ref_run_tasks(frame->threads, list->part_count, search_part, &shared, error));
  share_parts(list, frame->threads);
  return MDG_OK;
}

mdg_status mdg_ref_half_list_visit(const mdg_ref_frame *frame, const int64_t *atoms, int64_t count,
                                   mdg_pair_visitor visit, void *context, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  bool *wanted;
  MDG_NEW(&scratch, wanted, frame->system->atom_count, error);
  for (int64_t a = 0; a < count; a++) wanted[atoms[a]] = true;
  for (int p = 0; p < frame->half_list->part_count; p++) {
    const mdg_ref_half_part *part = &frame->half_list->part[p];
    const int32_t *partner = part->partners.items;
    for (int64_t r = 0; r < part->run_count; r++) {
      const mdg_ref_run run = ((const mdg_ref_run *)part->runs.items)[r];
      for (int32_t n = 0; n < run.count; n++) {
        const int32_t j = mdg_ref_partner_atom(*partner++);
        if (!wanted[run.atom] && !wanted[j]) continue;
        const mdg_neighbor neighbor = {j, {run.image[0], run.image[1], run.image[2]}};
        const mdg_vec3 d = mdg_ref_separation(frame, run.atom, neighbor);
        if (wanted[run.atom]) visit(context, run.atom, j, d);
        if (wanted[j]) visit(context, j, run.atom, mdg_scale(-1, d));
      }
    }
  }
  return MDG_OK;
}
