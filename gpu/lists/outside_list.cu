/* A list from outside is by atom and in no order. The host turns it into what a search would have made, so the device
 * needs no room for the original. */
#include "gpu/lists/neighbor.cuh"
#include "gpu/steps.cuh"

/* The device's list, on the host. */
struct list_copy {
  list_arrays list;
  int *slot_of, *kind; /* by atom */
  int *last_centre;    /* by atom: 1 + the last atom that listed it */
};

static uint32_t image_code(const mdg_gpu_frame *frame, const int8_t image[3]) {
  uint32_t code = 0;
  for (int a = 0; a < 3; a++) code |= (uint32_t)(image[a] & ((1 << frame->image_bits[a]) - 1)) << (a * IMAGE_BITS);
  return code;
}

/* Images a whole period apart are one entry here, which stands for the nearest. */
static bool is_listed(const list_copy *copy, int slot, int length, int partner_slot, uint32_t image) {
  for (int n = 0; n < length; n++) {
    const int64_t index = index_in_either(copy->list, slot, n);
    if (copy->list.entries[index] == partner_slot && (!copy->list.images || copy->list.images[index] == image))
      return true;
  }
  return false;
}

/* Appends the atom's partners of one class, and returns the new length. */
static int append_class(const mdg_gpu *gpu, const list_copy *copy, int atom, int particle_class, int length) {
  const mdg_list *outside = &gpu->list.outside;
  const int slot = copy->slot_of[atom];
  for (int64_t n = outside->first[atom]; n < outside->first[atom + 1]; n++) {
    const int partner = outside->neighbor[n].atom, kind = copy->kind[partner];
    const uint32_t image = image_code(&gpu->frame, outside->neighbor[n].image);
    if (kind < 0 || (gpu->sort.two_classes && class_of_kind(kind) != particle_class) || (partner == atom && !image))
      continue;
    if (copy->last_centre[partner] == atom + 1 && is_listed(copy, slot, length, copy->slot_of[partner], image))
      continue;
    copy->last_centre[partner] = atom + 1;
    const int64_t index = index_in_either(copy->list, slot, length++);
    copy->list.entries[index] = copy->slot_of[partner];
    if (copy->list.images) copy->list.images[index] = image;
  }
  return length;
}

static void copy_atom(const mdg_gpu *gpu, const list_copy *copy, int atom) {
  const list_arrays &list = copy->list;
  const int slot = copy->slot_of[atom];
  const bool owned = (unsigned)(atom - gpu->owned_first) < (unsigned)gpu->owned_count;
  if (copy->kind[atom] < 0 || !(owned || gpu->list.in_rows)) return;
  int length = append_class(gpu, copy, atom, 0, 0);
  if (list.leading_lengths) list.leading_lengths[slot] = length;
  if (gpu->sort.two_classes) length = append_class(gpu, copy, atom, 1, length);
  list.lengths[slot] = length;
  for (; length % GROUP; length++) list.entries[index_in_either(list, slot, length)] = slot;
}

static mdg_status make_room(mdg_gpu *gpu, mdg_error *error) {
  const int64_t *first = gpu->list.outside.first;
  int64_t longest = 0;
  for (int atom = 0; atom < gpu->count; atom++) longest = max(longest, first[atom + 1] - first[atom]);
  if (longest <= gpu->list.capacity) return MDG_OK;
  mdg_gpu_drop_graphs(gpu);
  return mdg_gpu_list_prepare(gpu, (int)min(longest + longest / 8, (int64_t)INT32_MAX), error);
}

static mdg_status number_atoms(const mdg_gpu *gpu, mdg_arena *arena, list_copy *copy, mdg_error *error) {
  int *atom_of;
  MDG_NEW(arena, atom_of, gpu->count, error);
  MDG_NEW(arena, copy->slot_of, gpu->count, error);
  MDG_NEW(arena, copy->kind, gpu->count, error);
  MDG_NEW(arena, copy->last_centre, gpu->count, error);
  MDG_TRY(mdg_gpu_download(atom_of, &gpu->atom_of, gpu->count * sizeof(int), gpu->stream, error));
  for (int n = 0; n < gpu->count; n++) {
    copy->slot_of[atom_of[n]] = n;
    copy->kind[n] = gpu->kinds.of_type[gpu->system->type[n]];
  }
  return MDG_OK;
}

mdg_status mdg_gpu_import_list(mdg_gpu *gpu, mdg_error *error) {
  MDG_TRY(make_room(gpu, error));
  MDG_SCOPED_ARENA(scratch);
  list_copy copy = {};
  list_arrays &list = copy.list;
  list.capacity = gpu->list.capacity;
  const int64_t places = (int64_t)mdg_gpu_blocks(gpu->count, WARP) * WARP * list.capacity;
  MDG_NEW(&scratch, list.entries, places, error);
  MDG_NEW(&scratch, list.lengths, gpu->count, error);
  if (gpu->frame.has_images) MDG_NEW(&scratch, list.images, places, error);
  if (gpu->list.in_rows) MDG_NEW(&scratch, list.leading_lengths, gpu->count, error);
  MDG_TRY(number_atoms(gpu, &scratch, &copy, error));
  for (int atom = 0; atom < gpu->count; atom++) copy_atom(gpu, &copy, atom);

  gpu->seen.search_due = 0;
  const struct {
    mdg_gpu_buffer *target;
    const void *source;
    size_t bytes;
  } uploads[] = {{&gpu->list.entries, list.entries, places * sizeof(int)},
                 {&gpu->list.images, list.images, places * sizeof(uint32_t)},
                 {&gpu->list.lengths, list.lengths, gpu->count * sizeof(int)},
                 {&gpu->list.leading_lengths, list.leading_lengths, gpu->count * sizeof(int)},
                 {&gpu->control, &gpu->seen, sizeof gpu->seen}};
  for (const auto &upload : uploads)
    if (upload.source)
      MDG_TRY(mdg_gpu_upload(&gpu->pool, upload.target, upload.source, upload.bytes, gpu->stream, error));
  return MDG_OK;
}
