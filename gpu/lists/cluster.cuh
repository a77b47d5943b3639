/* Cluster lists. The box is cut into columns along its third edge, and each column into clusters of eight atoms.
 * A cluster's list holds single partner atoms, each pair of atoms once, and the pair kernel gives a lane to each
 * partner. With partners listed one by one, 63% of the pairs computed in water are within the list's radius; with
 * partners in fours it would be under half.
 *
 * A search lasts some tens of steps. It puts the partners that are within the cut-off at the head of the inner
 * list, its core, where they stay. The shell round them goes to the outer list, from which the inner one's tail is
 * pruned every few steps. No pair is missed. */
#pragma once

#include "gpu/molecular.cuh"

enum { CLUSTER = 8, LAYERS = 8, SLOT_BITS = 24, SLOT_MASK = (1 << SLOT_BITS) - 1 };

/* In a regular system the nearest image of a partner is the only one in range of a cluster, and positions in slots are
 * those of the state. In an irregular one, with a narrow box or a very long cluster, their period is four box edges,
 * they do not wrap during the life of a list, and each entry has an image: two bits for each axis. */
enum { HEADROOM_BITS = 2 };

template <typename real>
MDG_INLINE site<real> shifted(site<real> s, uint32_t image) {
  constexpr int shift = 8 * sizeof(real) - HEADROOM_BITS;
  return {s.x + ((fixed<real>)image << shift), s.y + ((fixed<real>)(image >> 2) << shift),
          s.z + ((fixed<real>)(image >> 4) << shift), s.kind};
}

template <typename real>
MDG_INLINE triangle<real> times(const triangle<real> &m, real s) {
  return {s * m.xx, s * m.yx, s * m.yy, s * m.zx, s * m.zy, s * m.zz};
}

MDG_INLINE float charge_of(site<float> s) { return __int_as_float(s.kind); }
MDG_INLINE double charge_of(site<double> s) { return __longlong_as_double(s.kind); }

/* An atom's Lennard-Jones parameters, in the form that gpu/potentials/nonbonded.cu chose. All zeros is an atom with
 * none. */
template <typename real>
struct alignas(2 * sizeof(real)) lj_atom {
  real a, b;
};

/* A cluster's bounding box when it was made, in the top 32 bits of its coordinates. */
struct alignas(16) cluster_shape {
  uint32_t centre[3];
  int lj_count; /* its atoms with Lennard-Jones terms come first; -1 past the last cluster */
  uint32_t half[3], unused;
};

/* As a position, whose period is 2^drop boxes. */
template <typename real>
MDG_INLINE site<real> centre_in(const cluster_shape &shape, int drop) {
  constexpr int widen = 8 * sizeof(real) - 32;
  return {(fixed<real>)shape.centre[0] << widen >> drop, (fixed<real>)shape.centre[1] << widen >> drop,
          (fixed<real>)shape.centre[2] << widen >> drop};
}

/* Each entry is a slot, and above it a bit for each of the cluster's atoms from which that one is excluded. */
struct cluster_list {
  uint32_t *entries;
  uint8_t *images; /* NULL in a regular system */
  int *lengths;
};

/* The columns of one class of atoms, and where they start among all columns and bins. */
struct column_grid {
  int3 bins; /* columns along the first two edges, and bins along each */
  int first_column, first_bin, bins_per_storey;
};

/* Where no atom has both a charge and Lennard-Jones terms, as in four-site and five-site water, the two classes never
 * interact. Each then has columns, clusters and lists of its own, which leaves 10 of TIP4P's 16 pairs. */
struct column_layout {
  column_grid grid[2]; /* of the atoms without such terms, and of those with; the same unless they are apart */
  int column_count, bin_count;
  int storeys; /* equal parts of each column, of whole bins. No cluster spans more than two, so none crosses a vacuum */
  bool apart;
};

struct mdg_gpu_clusters {
  double skin[2];
  column_layout layout;
  int lj_only_count; /* of the atoms in the second class; 0 unless the system has two */
  int count;         /* there is room for this many clusters; the last is always empty */
  int spare;         /* of those, the ones for columns that are cut at a gap */
  int capacity;      /* of each list */
  int sort_blocks;
  bool irregular;
  mdg_gpu_buffer exclusion_first, exclusions, lj_of_atom, has_lj; /* by atom */
  mdg_gpu_buffer placed, home, lj; /* by slot; the handle's `built_at` has the positions at the last pruning */
  mdg_gpu_buffer shapes, entries[2], images[2], lengths[2], core_lengths, layer_ends, moved;
  mdg_gpu_buffer bin_count, bin_first, column_count, column_first, padding, block_sum, rank, member, unordered;
};

template <typename real>
struct cluster_arrays {
  int count, capacity;
  column_layout layout;
  bool irregular;
  site<real> *placed; /* a slot that pads a cluster repeats one of its atoms, without charge */
  site<real> *home;   /* the position at the last sort, and as its kind the atom, or in padding its complement */
  site<real> *pruned_at;
  lj_atom<real> *lj;
  cluster_shape *shapes;
  cluster_list list[2];
  int *core_lengths;
  int *layer_ends;   /* [cluster][layer], in the inner list: gpu/lists/cluster_prune.cuh */
  float *moved;      /* by cluster: the furthest that one of its atoms is from where it was at the last pruning */
  int *bin_first;    /* counts atoms */
  int *padding;      /* [column][storey]: the empty slots in the column below that storey's atoms */
  int *column_first; /* counts clusters */
};

template <typename real>
static cluster_arrays<real> clusters_of(const mdg_gpu *gpu) {
  const mdg_gpu_clusters *c = gpu->molecular->clusters;
  cluster_arrays<real> arrays = {c->count,
                                 c->capacity,
                                 c->layout,
                                 c->irregular,
                                 (site<real> *)c->placed.data,
                                 (site<real> *)c->home.data,
                                 (site<real> *)gpu->built_at.data,
                                 (lj_atom<real> *)c->lj.data,
                                 (cluster_shape *)c->shapes.data};
  for (int n = OUTER; n <= INNER; n++)
    arrays.list[n] = {(uint32_t *)c->entries[n].data, c->irregular ? (uint8_t *)c->images[n].data : NULL,
                      (int *)c->lengths[n].data};
  arrays.core_lengths = (int *)c->core_lengths.data;
  arrays.layer_ends = (int *)c->layer_ends.data;
  arrays.moved = (float *)c->moved.data;
  arrays.padding = (int *)c->padding.data;
  arrays.bin_first = (int *)c->bin_first.data;
  arrays.column_first = (int *)c->column_first.data;
  return arrays;
}

/* The slots of a column that come before the atoms of one of its bins, or of the next bin if `past` is 1. */
template <typename real>
MDG_INLINE int slots_below(const cluster_arrays<real> &clusters, const column_grid &grid, int column, int bin,
                           int past) {
  const int *below = clusters.bin_first + grid.first_bin + column * grid.bins.z;
  const int storey = bin / grid.bins_per_storey;
  return below[bin + past] - below[0] +
         clusters.padding[(grid.first_column + column) * clusters.layout.storeys + storey];
}

/* What a slot holds for an atom that was at `home` and is now at `now`. */
template <typename real>
MDG_INLINE site<real> placement(site<real> home, site<real> now, bool irregular) {
  if (home.kind < 0) now.kind = 0;
  if (!irregular) return now;
  return {(home.x >> HEADROOM_BITS) + (fixed<real>)((difference<real>)(now.x - home.x) >> HEADROOM_BITS),
          (home.y >> HEADROOM_BITS) + (fixed<real>)((difference<real>)(now.y - home.y) >> HEADROOM_BITS),
          (home.z >> HEADROOM_BITS) + (fixed<real>)((difference<real>)(now.z - home.z) >> HEADROOM_BITS), now.kind};
}

/* The metric of the positions in slots. */
template <typename real>
MDG_INLINE metric<real> slot_metric(const mdg_gpu_geometry *geometry, bool irregular) {
  return {times(metric_in(geometry, real()).to_length, real(irregular ? 1 << HEADROOM_BITS : 1))};
}

/* One over the width of the box along each edge. */
MDG_INLINE vec3<float> inverse_widths(const mdg_gpu_geometry *geometry) {
  const triangle<float> r = times(geometry->single.to_fixed, 0x1p-32f);
  return {sqrtf(r.xx * r.xx + r.yx * r.yx + r.zx * r.zx), sqrtf(r.yy * r.yy + r.zy * r.zy), r.zz};
}

/* gpu/lists/cluster.cu */
bool mdg_gpu_type_has_lj(const mdg_system *system, int type);
mdg_status mdg_gpu_clusters_create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error);
/* Lays out the columns for the frame's box and these positions, and puts that box on the device. */
mdg_status mdg_gpu_clusters_reframe(mdg_gpu *gpu, const mdg_vec3 *position, mdg_error *error);
/* Makes empty lists, each with room for at least `length` entries. */
mdg_status mdg_gpu_clusters_size_lists(mdg_gpu *gpu, int length, mdg_error *error);

/* gpu/lists/cluster_sort.cu */
mdg_status mdg_gpu_cluster_sort_prepare(mdg_gpu *gpu, mdg_error *error);
void mdg_gpu_launch_cluster_sort(const mdg_gpu *gpu, bool always);

/* gpu/lists/cluster_search.cu */
enum list_work { WHAT_IS_DUE, SEARCH_ONLY, PRUNE_ONLY };
void mdg_gpu_launch_cluster_search(const mdg_gpu *gpu, list_work work, cudaStream_t stream);

/* gpu/lists/cluster_export.cu */
mdg_status mdg_gpu_count_cluster_entries(mdg_gpu *gpu, const mdg_gpu_buffer *lengths, int64_t *entries,
                                         mdg_error *error);
mdg_status mdg_gpu_visit_cluster_pairs(mdg_gpu *gpu, const int64_t *atoms, int64_t count, mdg_pair_visitor visit,
                                       void *context, mdg_error *error);
