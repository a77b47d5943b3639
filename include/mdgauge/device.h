/* Plug-ins that stay on the device. Their `launch` (mdgauge/plugin.h) queues kernels that read the GPU back end's own
 * arrays and add to its forces, inside its step. docs/device-plugins.md walks through one.
 *
 * `launch` is always called under stream capture, and its graph is replayed at later steps without another call. So it
 * may not allocate or wait, and the host learns nothing of a step: whatever changes is read on the device. It may fork
 * other streams from the job's with events, and must join them again. Work on any other stream is no part of the graph.
 *
 * `real` stands for float in MDG_MIXED and for double in MDG_DOUBLE. The CUDA functions at the end read and write every
 * array, so a kernel that uses them need not know the bit fields. They assume blocks of whole warps along x. */
#ifndef MDGAUGE_DEVICE_H
#define MDGAUGE_DEVICE_H

#include "mdgauge/plugin.h"

enum { MDG_CLUSTER_SIZE = 8 };

/* A neighbour list, in one of two layouts. Each holds every pair within the cut-off, and some beyond it. A layout never
 * changes: another one would get another name, and a plug-in gets the one that its table names, or is not run.
 *
 * MDG_CLUSTER_LIST, of molecular systems. Row c belongs to the cluster of slots 8 c to 8 c + 7. An entry pairs one
 * partner with all eight. Its low 24 bits are the partner's slot, and bit 24 + k says that the pair with slot 8 c + k
 * is excluded. Each pair is there once, except that a cluster also lists its own atoms: those pairs are there twice,
 * and each atom is excluded from itself. An image is a uint8_t, with 2 bits per axis.
 *
 * MDG_VERLET_LIST, of all other systems. Row i belongs to slot i, and an entry is a partner's slot. Each pair is there
 * from both of its ends, bonded or not. Atoms of a type that takes no part are left out. An image is a uint32_t, with
 * 10 bits per axis. */
typedef struct {
  mdg_list_source layout;
  int32_t row_count, row_capacity;
  /* So many rows lie together, and take turns in runs of four entries. With 1, entry n of row r is at r capacity + n.
   * A cluster list always has 1. */
  int32_t interleave;
  const int32_t *length; /* [row] */
  const uint32_t *entry;
  /* Beside each entry, how many box edges to add to the partner, x in the lowest bits. NULL if none ever are. */
  const void *image;
  int32_t image_shift[3]; /* one box edge is 1 << image_shift in a position */
} mdg_device_list;

/* All pointers are to device memory. The struct is meant to be a kernel's argument. It only grows at its end, so
 * `size` tells whether a later member is there. */
typedef struct mdg_device_job {
  uint32_t size; /* sizeof(mdg_device_job) in the program that made it */
  mdg_precision precision;
  void *stream; /* a cudaStream_t */

  /* Atoms lie in slots, sorted by place, and change slots whenever the list is rebuilt. A slot that only fills up a
   * cluster has the atom -1, the type `type_count`, no charge, and the position of some atom. */
  int32_t slot_count;
  const int32_t *atom, *type; /* [slot]; the atom is an index into the system's arrays */
  /* [slot] of three unsigned integers as wide as `real`, then in a molecular system the charge as a `real`. The range
   * of an integer spans one period, so the signed difference of two is the shortest. */
  const void *position;
  const void *orientation; /* [slot] of four `real`: x, y, z, w. NULL in a system without orientations */
  const double *box;       /* its edges a.x, b.x, b.y, c.x, c.y, c.z, which a barostat changes between steps */
  double period[3];        /* in box edges: 1, or more on an axis that is narrow or open */

  /* Outputs. Other kernels add to them at the same time, so every write must be an atomic addition. */
  void *force, *torque; /* [slot] of four `real`, the last unused. No torques in a system without orientations */
  /* The rest are NULL unless they are wanted; the first two come together. They mean what mdg_outputs says. */
  double *energy, *virial; /* [term] and [3][3] */
  /* There are so many copies of those two, so many doubles apart, which are summed later. Add to any one. */
  int32_t copy_count, copy_stride;
  double *atom_energy, *atom_virial; /* [atom] and [atom][3][3]; not by slot */

  mdg_device_list list; /* all zeros for a plug-in with MDG_OWN_LIST */
} mdg_device_job;

static inline bool mdg_wants_tallies(const mdg_device_job *job) {
  return job->energy || job->atom_energy || job->atom_virial;
}

#ifdef __CUDACC__
#include <type_traits>

#define MDG_ON_DEVICE static __device__ __forceinline__

template <typename real>
struct mdg_real3 {
  real x, y, z;
};

template <typename real>
MDG_ON_DEVICE mdg_real3<real> operator*(real s, mdg_real3<real> a) {
  return {s * a.x, s * a.y, s * a.z};
}
template <typename real>
MDG_ON_DEVICE void operator+=(mdg_real3<real> &a, mdg_real3<real> b) {
  a = {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <typename real>
MDG_ON_DEVICE real mdg_dot(mdg_real3<real> a, mdg_real3<real> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* All 32 lanes of the warp must call these two, and each gets the sum. */
template <typename real>
MDG_ON_DEVICE real mdg_warp_sum(real value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(0xffffffff, value, distance);
  return value;
}
template <typename real>
MDG_ON_DEVICE mdg_real3<real> mdg_warp_sum(mdg_real3<real> v) {
  return {mdg_warp_sum(v.x), mdg_warp_sum(v.y), mdg_warp_sum(v.z)};
}

/* ---- Positions. */

template <typename real>
struct alignas(16) mdg_site {
  typedef typename std::conditional<sizeof(real) == 4, uint32_t, uint64_t>::type fixed;
  fixed x, y, z;
  real charge;
};

template <typename real>
MDG_ON_DEVICE mdg_site<real> mdg_site_of(const mdg_device_job &job, int slot) {
  return ((const mdg_site<real> *)job.position)[slot];
}

/* The length of one unit of a position along each edge, in the order of `box`. */
template <typename real>
struct mdg_metric {
  real ax, bx, by, cx, cy, cz;
};

template <typename real>
MDG_ON_DEVICE mdg_metric<real> mdg_metric_of(const mdg_device_job &job) {
  const double unit = sizeof(real) == 4 ? 0x1p-32 : 0x1p-64;
  const double a = unit * job.period[0], b = unit * job.period[1], c = unit * job.period[2];
  const double *edge = job.box;
  return {real(a * edge[0]), real(b * edge[1]), real(b * edge[2]),
          real(c * edge[3]), real(c * edge[4]), real(c * edge[5])};
}

template <typename real>
MDG_ON_DEVICE mdg_real3<real> mdg_separation(const mdg_metric<real> &m, mdg_site<real> from, mdg_site<real> to) {
  typedef typename std::make_signed<typename mdg_site<real>::fixed>::type difference;
  const real a = (real)(difference)(to.x - from.x);
  const real b = (real)(difference)(to.y - from.y);
  const real c = (real)(difference)(to.z - from.z);
  return {a * m.ax + b * m.bx + c * m.cx, b * m.by + c * m.cy, c * m.cz};
}

/* ---- The list. */

template <typename real>
struct mdg_partner {
  int slot;
  mdg_site<real> site; /* of the image that the entry stands for */
  uint32_t excluded;   /* bit k is for slot k of the cluster; 0 in a Verlet list */
  real weight;         /* 1/2 for a pair that is listed twice, else 1 */
};

template <int BITS, typename real>
MDG_ON_DEVICE mdg_site<real> mdg_image_of(const mdg_device_list &list, mdg_site<real> site, uint32_t image) {
  const typename mdg_site<real>::fixed mask = (1 << BITS) - 1;
  site.x += (image & mask) << list.image_shift[0];
  site.y += (image >> BITS & mask) << list.image_shift[1];
  site.z += (image >> 2 * BITS & mask) << list.image_shift[2];
  return site;
}

/* Entry n of a row, for n below `job.list.length[row]`. */
template <typename real>
MDG_ON_DEVICE mdg_partner<real> mdg_cluster_partner(const mdg_device_job &job, int row, int n) {
  const mdg_device_list &list = job.list;
  const int64_t index = (int64_t)row * list.row_capacity + n;
  const uint32_t entry = list.entry[index];
  const uint32_t image = list.image ? ((const uint8_t *)list.image)[index] : 0;
  const int slot = (int)(entry & 0xffffff);
  const bool twice = slot / MDG_CLUSTER_SIZE == row && image == 0;
  return {slot, mdg_image_of<2>(list, mdg_site_of<real>(job, slot), image), entry >> 24, real(twice ? 0.5 : 1)};
}

template <typename real>
MDG_ON_DEVICE mdg_partner<real> mdg_verlet_partner(const mdg_device_job &job, int row, int n) {
  const mdg_device_list &list = job.list;
  const int place = row % list.interleave;
  const int64_t first = (int64_t)(row - place) * list.row_capacity;
  const int64_t index = first + (n / 4 * list.interleave + place) * 4 + n % 4;
  const uint32_t image = list.image ? ((const uint32_t *)list.image)[index] : 0;
  const int slot = (int)list.entry[index];
  return {slot, mdg_image_of<10>(list, mdg_site_of<real>(job, slot), image), 0, real(0.5)};
}

/* ---- Outputs. */

/* `sums` is `job.force` or `job.torque`. */
template <typename real>
MDG_ON_DEVICE void mdg_add_to_slot(void *sums, int slot, mdg_real3<real> v) {
  real *sum = (real *)sums + 4 * (int64_t)slot;
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
  if (sizeof(real) == 4) {
    atomicAdd((float4 *)sum, make_float4((float)v.x, (float)v.y, (float)v.z, 0));
    return;
  }
#endif
  atomicAdd(sum, v.x);
  atomicAdd(sum + 1, v.y);
  atomicAdd(sum + 2, v.z);
}

/* One thread's sums of one term. */
struct mdg_tally {
  double energy, virial[9];
};

/* Counts a pair with `force` on the partner, which lies at `d` from `slot`. Each of the two atoms gets half. */
template <typename real>
MDG_ON_DEVICE void mdg_tally_pair(const mdg_device_job &job, mdg_tally *tally, int slot, int partner, real energy,
                                  mdg_real3<real> d, mdg_real3<real> force) {
  const real virial[9] = {d.x * force.x, d.x * force.y, d.x * force.z, d.y * force.x, d.y * force.y,
                          d.y * force.z, d.z * force.x, d.z * force.y, d.z * force.z};
  tally->energy += energy;
  for (int n = 0; n < 9; n++) tally->virial[n] += virial[n];
  if (!job.atom_energy && !job.atom_virial) return;
  for (int end = 0; end < 2; end++) {
    const int64_t atom = job.atom[end ? partner : slot];
    if (atom < 0) continue;
    if (job.atom_energy) atomicAdd(&job.atom_energy[atom], 0.5 * energy);
    if (!job.atom_virial) continue;
    for (int n = 0; n < 9; n++) atomicAdd(&job.atom_virial[9 * atom + n], 0.5 * virial[n]);
  }
}

/* Adds the warp's tallies to the totals. All 32 lanes must call it. */
MDG_ON_DEVICE void mdg_add_tally(const mdg_device_job &job, mdg_term term, const mdg_tally &tally) {
  if (!job.energy) return;
  const int copy = (int)(blockIdx.x % job.copy_count) * job.copy_stride;
  const bool adds = threadIdx.x % 32 == 0;
  const double energy = mdg_warp_sum(tally.energy);
  if (adds) atomicAdd(&job.energy[copy + term], energy);
  for (int n = 0; n < 9; n++) {
    const double virial = mdg_warp_sum(tally.virial[n]);
    if (adds) atomicAdd(&job.virial[copy + n], virial);
  }
}

#endif
#endif
