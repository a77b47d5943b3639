/* Full Verlet lists of slots. Each warp's 32 lists are interleaved in groups of four entries, so that a warp reads
 * 512 bytes in a row and each thread has four partners to fetch at once. A list's last group is padded with its own
 * slot. Where several threads share an atom, each list is instead one plain row. */
#pragma once

#include "gpu/handle.cuh"

enum { GROUP = 4 };

struct list_arrays {
  int *entries;
  uint32_t *images; /* laid out like `entries`; NULL unless the box is narrow */
  int *lengths;
  int capacity;
  int *leading_lengths; /* NULL unless the lists are rows */
  int owned_first, owned_count;
};

static inline list_arrays list_of(const mdg_gpu *gpu) {
  return {(int *)gpu->list.entries.data,
          gpu->frame.has_images ? (uint32_t *)gpu->list.images.data : NULL,
          (int *)gpu->list.lengths.data,
          gpu->list.capacity,
          (int *)gpu->list.leading_lengths.data,
          gpu->owned_first,
          gpu->owned_count};
}

MDG_INLINE bool is_owned(const list_arrays &list, int atom) {
  return (unsigned)(atom - list.owned_first) < (unsigned)list.owned_count;
}

/* Atoms that are not owned have rows, but no interleaved lists. */
template <typename real>
MDG_INLINE int owned_length(const atom_arrays<real> &atoms, const list_arrays &list, int slot) {
  return list.leading_lengths && !is_owned(list, atoms.atom_of[slot]) ? 0 : list.lengths[slot];
}

/* Where entry n of a slot's list lies. */
static __host__ __device__ __forceinline__ int64_t entry_index(const list_arrays &list, int slot, int n) {
  const unsigned s = slot, e = n;
  return (int64_t)(s / WARP) * list.capacity * WARP + ((e / GROUP * WARP + s % WARP) * GROUP + e % GROUP);
}

static __host__ __device__ __forceinline__ int64_t row_index(const list_arrays &list, int slot, int n) {
  return (int64_t)slot * list.capacity + n;
}
static __host__ __device__ __forceinline__ int64_t index_in_either(const list_arrays &list, int slot, int n) {
  return list.leading_lengths ? row_index(list, slot, n) : entry_index(list, slot, n);
}

/* The image of the partner that the entry at `index` stands for. */
template <typename real>
MDG_INLINE site<real> partner_site(const atom_arrays<real> &atoms, const list_arrays &list, int64_t index) {
  const site<real> s = atoms.position[list.entries[index]];
  return list.images ? image_of(atoms.space, s, list.images[index]) : s;
}

/* Makes empty lists, each with room for at least `length` entries. */
mdg_status mdg_gpu_list_prepare(mdg_gpu *gpu, int length, mdg_error *error);

/* Does nothing unless the atoms were just sorted or `always` is set. Halts the steps if a list does not fit. */
void mdg_gpu_launch_search(const mdg_gpu *gpu, bool always);

/* In place of the search: lays the caller's list out for the slots as they were just sorted. */
mdg_status mdg_gpu_import_list(mdg_gpu *gpu, mdg_error *error);

mdg_status mdg_gpu_count_entries(mdg_gpu *gpu, int64_t *entries, int64_t *entries_in_range, mdg_error *error);

/* The least traffic of a kernel that reads the lists and the positions, and writes the forces. */
static inline double mdg_gpu_list_pass_bytes(const mdg_gpu *gpu, int64_t entries) {
  return 2.0 * mdg_gpu_column_bytes(gpu) + sizeof(int) * ((double)entries + gpu->count);
}

mdg_status mdg_gpu_visit_pairs(mdg_gpu *gpu, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                               mdg_error *error);
