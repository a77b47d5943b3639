/* The search: a thread for each atom. Cells that are neighbours along x hold consecutive slots, so the 27 cells round
 * an atom are nine runs of slots, and the threads of one cell read the same addresses together.
 * Lists in rows are long, so there a warp takes each atom and its lanes share the runs. */
#include <initializer_list>

#include "gpu/launch.cuh"
#include "gpu/lists/neighbor.cuh"
#include "gpu/lists/sort.cuh"
#include "mdgauge/arena.h"

enum { BLOCK = 128, BLOCKS_PER_PROCESSOR = 8, MAX_CAPACITY = 1 << 20 };

template <typename real>
struct search_setup {
  const int *cell_first;
  int3 cells, images;
  real radius2;
  int slices, classes;
  const uint32_t *codes;
  int code_limit; /* on the sum of the squares of a difference's bytes */
};

/* The distinct cells round `home` on an axis with `cells` of them: `count` cells from `first`, which may be negative.
 */
struct span {
  int first, count;
};
MDG_INLINE span span_round(int home, int cells, int reach = 1) {
  return cells <= 2 * reach + 1 ? span{0, cells} : span{home - reach, 2 * reach + 1};
}
MDG_INLINE int wrapped(int cell, int cells) { return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell; }

/* A list that is being made. An interleaved one is stored a whole group at a time. */
struct list_end {
  int length;
  int4 group; /* the last four entries */
  int4 *next; /* where those go */
};

MDG_INLINE list_end begin_list(const list_arrays &list, int slot) {
  return {0, {}, (int4 *)&list.entries[entry_index(list, slot, 0)]};
}

/* Counts on where the list is full. */
template <bool PLAIN>
MDG_INLINE list_end append(const list_arrays &list, int slot, int other, uint32_t image, list_end end) {
  const int4 group = {end.group.y, end.group.z, end.group.w, other};
  const bool has_room = end.length < list.capacity, whole = (end.length & (GROUP - 1)) == GROUP - 1;
  if (has_room & whole) *end.next = group;
  if (!PLAIN && has_room && list.images) list.images[entry_index(list, slot, end.length)] = image;
  return {end.length + 1, group, whole ? end.next + WARP : end.next};
}

/* Appends the slots from `begin` up to `end` that are in range. Few are, but nearly each is for some lane of the warp.
 * So the tests come first, without a branch, and leave a bit for each slot. */
template <typename real>
MDG_INLINE list_end search_run(const atom_arrays<real> &atoms, const list_arrays &list, real radius2, int slot,
                               site<real> centre, uint32_t image, int begin, int end, list_end made) {
  constexpr int BITS = 32;
  for (int first = begin; first < end; first += BITS) {
    const int count = min(BITS, end - first);
    uint32_t found = 0;
#pragma unroll 4
    for (int n = count - 1; n >= 0; n--) {
      const site<real> s = atoms.position[first + n];
      const vec3<real> d = separation(atoms.space, centre, image_of(atoms.space, s, image));
      found = 2 * found + ((dot(d, d) <= radius2) & (s.kind >= 0));
    }
    if (image == 0 && (unsigned)(slot - first) < BITS) found &= ~(1U << (slot - first));
    for (; found; found &= found - 1) made = append<false>(list, slot, first + __ffs((int)found) - 1, image, made);
  }
  return made;
}

/* The same by a whole warp, into a row. */
template <bool PLAIN, typename real>
MDG_INLINE int search_run_together(const atom_arrays<real> &atoms, const list_arrays &list, real radius2, int slot,
                                   site<real> centre, uint32_t image, int begin, int end, int length) {
  const int lane = lane_index();
  const int64_t row = row_index(list, slot, 0);
#pragma unroll 1
  for (int first = begin; first < end; first += WARP) {
    const int other = first + lane;
    const site<real> s = atoms.position[min(other, end - 1)];
    const vec3<real> d = separation<PLAIN>(atoms.space, centre, PLAIN ? s : image_of(atoms.space, s, image));
    const bool found = (other < end) & (dot(d, d) <= radius2) & (other != slot || image != 0);
    const unsigned votes = __ballot_sync(WHOLE_WARP, found);
    const int place = length + __popc(votes & ((1u << lane) - 1));
    if (found && place < list.capacity) {
      list.entries[row + place] = other;
      if (!PLAIN && list.images) list.images[row + place] = image;
    }
    length += __popc(votes);
  }
  return length;
}

/* Calls `visit` with the ends of each run of slots round an atom. Along x the runs reach so many cells each way. */
template <typename real, typename visitor>
MDG_INLINE void visit_runs(const search_setup<real> &setup, site<real> centre, int reach, visitor visit) {
  const int3 cells = setup.cells, home = cell_of(centre, cells);
  const span xs = span_round(home.x, cells.x, reach), ys = span_round(home.y, cells.y),
             zs = span_round(home.z, cells.z);
  for (int z = zs.first; z < zs.first + zs.count; z++) {
    for (int y = ys.first; y < ys.first + ys.count; y++) {
      const int *row = setup.cell_first + (wrapped(z, cells.z) * cells.y + wrapped(y, cells.y)) * cells.x;
      /* A span that passes an end of the row is two runs. */
      for (int x = xs.first, left = xs.count; left > 0;) {
        const int first = wrapped(x, cells.x), count = min(left, cells.x - first);
        visit(row[first], row[first + count]);
        x += count, left -= count;
      }
    }
  }
}

template <bool PLAIN, bool ROWS, typename real>
MDG_INLINE list_end search_cells(const atom_arrays<real> &atoms, const list_arrays &list,
                                 const search_setup<real> &setup, int slot, site<real> centre, uint32_t image,
                                 list_end made) {
  visit_runs(setup, centre, ROWS ? setup.slices : 1, [&](int begin, int end) {
    if (ROWS)
      made.length =
          search_run_together<PLAIN>(atoms, list, setup.radius2, slot, centre, image, begin, end, made.length);
    else
      made = search_run(atoms, list, setup.radius2, slot, centre, image, begin, end, made);
  });
  return made;
}

template <bool PLAIN, bool ROWS, typename real>
MDG_INLINE list_end search_images(const atom_arrays<real> &atoms, const list_arrays &list,
                                  const search_setup<real> &setup, int slot, site<real> centre, list_end made) {
  const int3 images = PLAIN ? make_int3(1, 1, 1) : setup.images;
  for (int z = 0; z < images.z; z++)
    for (int y = 0; y < images.y; y++)
      for (int x = 0; x < images.x; x++)
        made =
            search_cells<PLAIN, ROWS>(atoms, list, setup, slot, centre, (z << IMAGE_BITS | y) << IMAGE_BITS | x, made);
  return made;
}

/* Halts the steps if it does not. */
MDG_INLINE bool fits(mdg_gpu_control *control, const list_arrays &list, int length) {
  if (length <= list.capacity) return true;
  atomicMax(&control->longest_list, length);
  control->halted = 1;
  return false;
}

template <bool PLAIN>
MDG_INLINE void end_list(mdg_gpu_control *control, const list_arrays &list, int slot, list_end made) {
  list.lengths[slot] = fits(control, list, made.length) ? made.length : 0;
  while (made.length % GROUP) made = append<PLAIN>(list, slot, slot, 0, made);
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK, 4)
    search(atom_arrays<real> atoms, list_arrays list, search_setup<real> setup, bool always) {
  await_inputs();
  if (!always && !atoms.control->search_due) return;
  for (int64_t index = thread_index(); index < atoms.count; index += thread_count()) {
    const int slot = (int)index;
    const site<real> centre = atoms.position[slot];
    const bool listed = centre.kind >= 0 && is_owned(list, atoms.atom_of[slot]);
    list_end made = begin_list(list, slot);
    if (listed) made = search_images<false, false>(atoms, list, setup, slot, centre, made);
    end_list<false>(atoms.control, list, slot, made);
  }
}

/* ---- A wide orthogonal box. The codes of gpu/lists/sort.cuh rule out most candidates in three instructions each, and
 * leave a word of bits for each 32 slots. The others are then tested exactly in one loop over all those words, in which
 * the lanes have about equal work. */

enum { WORD_SLOTS = 32, MOST_WORDS = 24 };

struct candidate_word {
  int first; /* the slot of the top bit */
  uint32_t bits;
};

/* A bit for each slot from `first`, a multiple of four, up to `end` or a whole word. */
MDG_INLINE uint32_t sift_codes(const uint32_t *codes, int limit, uint32_t own, int first, int end) {
  const int count = min(end - first, (int)WORD_SLOTS);
  uint32_t bits = 0;
  int done = 0;
#pragma unroll 4
  for (; done < count; done += 4) {
    const uint4 four = *(const uint4 *)(codes + first + done);
    for (const uint32_t code : {four.x, four.y, four.z, four.w}) {
      const int difference = (int)(code - own);
      bits = __funnelshift_l(__dp4a(difference, difference, -limit), bits, 1); /* takes in the sign */
    }
  }
  return bits >> (done - count) << (WORD_SLOTS - count);
}

/* `words` has the block as its stride. */
template <typename real>
MDG_INLINE list_end test_words(const atom_arrays<real> &atoms, const list_arrays &list, real radius2, int slot,
                               site<real> centre, const candidate_word *words, int count, list_end made) {
  candidate_word word = {};
  for (int next = 0; word.bits || next < count;) {
    int other[GROUP];
    site<real> there[GROUP];
#pragma unroll
    for (int n = 0; n < GROUP; n++) {
      if (!word.bits && next < count) word = words[next++ * BLOCK];
      const int skipped = __clz((int)word.bits);
      other[n] = word.bits ? word.first + skipped : slot;
      word.bits &= ~__funnelshift_rc(1u << 31, 0, skipped);
      there[n] = atoms.position[other[n]];
    }
#pragma unroll
    for (int n = 0; n < GROUP; n++) {
      const vec3<real> d = separation<true>(atoms.space, centre, there[n]);
      if ((dot(d, d) <= radius2) & (there[n].kind >= 0) & (other[n] != slot))
        made = append<true>(list, slot, other[n], 0, made);
    }
  }
  return made;
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK, 6)
    search_coded(atom_arrays<real> atoms, list_arrays list, search_setup<real> setup, bool always) {
  __shared__ candidate_word shared[MOST_WORDS * BLOCK];
  await_inputs();
  if (!always && !atoms.control->search_due) return;
  candidate_word *words = shared + threadIdx.x;
  for (int64_t index = thread_index(); index < atoms.count; index += thread_count()) {
    const int slot = (int)index;
    const site<real> centre = atoms.position[slot];
    const uint32_t own = setup.codes[slot];
    list_end made = begin_list(list, slot);
    int count = 0;
    const auto sift_run = [&](int begin, int end) {
      for (int first = begin & -4; first < end; first += WORD_SLOTS) {
        const uint32_t bits = sift_codes(setup.codes, setup.code_limit, own, first, end) & ~0u >> max(begin - first, 0);
        if (bits) words[count++ * BLOCK] = {first, bits};
        if (count == MOST_WORDS)
          made = test_words(atoms, list, setup.radius2, slot, centre, words, count, made), count = 0;
      }
    };
    if (centre.kind >= 0 && is_owned(list, atoms.atom_of[slot])) visit_runs(setup, centre, 1, sift_run);
    end_list<true>(atoms.control, list, slot, test_words(atoms, list, setup.radius2, slot, centre, words, count, made));
  }
}

/* A byte of a difference may be off by a unit, and by a borrow from the byte below. */
static int code_limit(const mdg_gpu_frame *frame) {
  const int3 units = code_units(frame);
  const mdg_mat3 *periods = &frame->periods;
  const double per_length =
      fmax(units.x / periods->at[0][0], fmax(units.y / periods->at[1][1], units.z / periods->at[2][2]));
  const double reach = frame->radius * per_length + sqrt(1 + 4 + 4);
  return (int)(reach * reach) + 2;
}

/* ---- Rows. PLAIN is an orthogonal box with no narrow axis. */

/* Atoms that are not owned get rows too: a pair is computed from both ends. */
template <typename real, bool PLAIN>
__global__ static void __launch_bounds__(BLOCK, BLOCKS_PER_PROCESSOR)
    search_rows(atom_arrays<real> atoms, list_arrays list, search_setup<real> setup, bool always) {
  await_inputs();
  if (!always && !atoms.control->search_due) return;
  for (int64_t index = thread_index() / WARP; index < atoms.count; index += thread_count() / WARP) {
    const int slot = (int)index;
    const site<real> centre = atoms.position[slot];
    search_setup<real> among = setup;
    int leading = 0, length = 0;
    for (int c = 0; c < setup.classes; c++, among.cell_first += setup.cells.x * setup.cells.y * setup.cells.z) {
      length = search_images<PLAIN, true>(atoms, list, among, slot, centre, {length}).length;
      if (c == 0) leading = length;
    }
    if (lane_index() != 0) continue;
    if (!fits(atoms.control, list, length)) leading = length = 0;
    list.leading_lengths[slot] = leading;
    list.lengths[slot] = length;
  }
}

template <typename real>
static void launch(const mdg_gpu *gpu, bool always) {
  const mdg_gpu_frame *frame = &gpu->frame;
  const search_setup<real> setup = {
      (const int *)gpu->sort.cell_first.data,
      sort_grid(gpu),
      make_int3(1 << frame->image_bits[0], 1 << frame->image_bits[1], 1 << frame->image_bits[2]),
      (real)(frame->radius * frame->radius),
      gpu->sort.slices,
      1 + gpu->sort.two_classes,
      (const uint32_t *)gpu->sort.codes.data,
      code_limit(frame)};
  /* The grid is capped because most launches return at once, and then each block is pure cost. */
  const int64_t threads = (int64_t)gpu->count * (gpu->list.in_rows ? WARP : 1);
  const int most = gpu->processor_count * BLOCKS_PER_PROCESSOR;
  const int blocks = min((int)mdg_gpu_blocks(threads, BLOCK), most);
  const bool plain = frame->orthogonal && !frame->has_images;
  auto kernel = has_codes(gpu) ? search_coded<real> : search<real>;
  if (gpu->list.in_rows) kernel = plain ? search_rows<real, true> : search_rows<real, false>;
  mdg_gpu_launch_early(gpu, kernel, {(unsigned)blocks, BLOCK, gpu->stream}, atoms_of<real>(gpu), list_of(gpu), setup,
                       always);
}

void mdg_gpu_launch_search(const mdg_gpu *gpu, bool always) {
  if (!gpu->list.is_outside) MDG_IN_PRECISION(gpu, launch, gpu, always);
}

mdg_status mdg_gpu_list_prepare(mdg_gpu *gpu, int length, mdg_error *error) {
  if (length > MAX_CAPACITY)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "an atom needs a list of %d neighbours; the GPU's limit is %d", length,
                    MAX_CAPACITY);
  gpu->list.capacity = (length + GROUP - 1) / GROUP * GROUP;
  const size_t bytes = (size_t)mdg_gpu_blocks(gpu->count, WARP) * WARP * gpu->list.capacity * sizeof(int);
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &gpu->list.lengths, gpu->count * sizeof(int), gpu->stream, error));
  if (gpu->list.in_rows)
    MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &gpu->list.leading_lengths, gpu->count * sizeof(int), gpu->stream, error));
  if (gpu->frame.has_images) MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->list.images, bytes, error));
  return mdg_gpu_reserve(&gpu->pool, &gpu->list.entries, bytes, error);
}

template <typename real>
__global__ static void count_entries(atom_arrays<real> atoms, list_arrays list, real cutoff2,
                                     unsigned long long *counts) {
  const int64_t slot = thread_index();
  const int length = slot < atoms.count ? list.lengths[slot] : 0;
  int in_range = 0;
  for (int n = 0; n < length; n++) {
    const vec3<real> d =
        separation(atoms.space, atoms.position[slot], partner_site(atoms, list, index_in_either(list, (int)slot, n)));
    in_range += dot(d, d) < cutoff2;
  }
  const int sums[2] = {warp_sum(length), warp_sum(in_range)};
  for (int c = 0; c < 2 && lane_index() == 0; c++) atomicAdd(&counts[c], sums[c]);
}

template <typename real>
static void launch_count(const mdg_gpu *gpu) {
  count_entries<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(
      atoms_of<real>(gpu), list_of(gpu), (real)(gpu->system->cutoff * gpu->system->cutoff),
      (unsigned long long *)gpu->totals.data);
}

mdg_status mdg_gpu_count_entries(mdg_gpu *gpu, int64_t *entries, int64_t *entries_in_range, mdg_error *error) {
  int64_t counts[2];
  MDG_TRY(mdg_gpu_zeroed(&gpu->pool, &gpu->totals, sizeof counts, gpu->stream, error));
  MDG_IN_PRECISION(gpu, launch_count, gpu);
  MDG_TRY(mdg_gpu_download(counts, &gpu->totals, sizeof counts, gpu->stream, error));
  *entries = counts[0], *entries_in_range = counts[1];
  return MDG_OK;
}

struct exported_entry {
  vec3<double> separation;
  int64_t partner; /* -1 past the end of the list */
};

__global__ static void invert_order(int count, const int *atom_of, int *slot_of) {
  const int64_t slot = thread_index();
  if (slot < count) slot_of[atom_of[slot]] = (int)slot;
}

/* A thread for each place in the lists of the chosen atoms. */
template <typename real>
__global__ static void export_entries(atom_arrays<real> atoms, list_arrays list, const int *slot_of,
                                      const int64_t *chosen, int64_t places, exported_entry *exported) {
  const int64_t place = thread_index();
  if (place >= places) return;
  const int slot = slot_of[chosen[place / list.capacity]], n = (int)(place % list.capacity);
  exported[place] = {{0, 0, 0}, -1};
  if (n >= list.lengths[slot]) return;
  const int64_t index = index_in_either(list, slot, n);
  const vec3<real> d = separation(atoms.space, atoms.position[slot], partner_site(atoms, list, index));
  exported[place] = {{d.x, d.y, d.z}, atoms.atom_of[list.entries[index]]};
}

template <typename real>
static void launch_export(const mdg_gpu *gpu, int64_t places) {
  export_entries<<<mdg_gpu_blocks(places, BLOCK), BLOCK, 0, gpu->stream>>>(
      atoms_of<real>(gpu), list_of(gpu), (const int *)gpu->sort.rank.data, (const int64_t *)gpu->totals.data, places,
      (exported_entry *)gpu->staging.data);
}

mdg_status mdg_gpu_visit_pairs(mdg_gpu *gpu, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                               mdg_error *error) {
  const int64_t capacity = gpu->list.capacity, batch = min(count, (int64_t)MAX_CAPACITY / capacity);
  MDG_SCOPED_ARENA(scratch);
  exported_entry *exported;
  MDG_NEW(&scratch, exported, batch * capacity, error);
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &gpu->staging, batch * capacity * sizeof *exported, error));
  /* The sort's ranks are free between sorts, as are the totals between evaluations. */
  invert_order<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(gpu->count, (const int *)gpu->atom_of.data,
                                                                             (int *)gpu->sort.rank.data);
  for (int64_t first = 0; first < count; first += batch) {
    const int64_t chosen = min(batch, count - first), places = chosen * capacity;
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->totals, atoms + first, chosen * sizeof *atoms, gpu->stream, error));
    MDG_IN_PRECISION(gpu, launch_export, gpu, places);
    MDG_TRY(mdg_gpu_download(exported, &gpu->staging, places * sizeof *exported, gpu->stream, error));
    for (int64_t place = 0; place < places; place++) {
      const vec3<double> d = exported[place].separation;
      if (exported[place].partner >= 0)
        visit(context, atoms[first + place / capacity], exported[place].partner, mdg_vec(d.x, d.y, d.z));
    }
  }
  return MDG_OK;
}
