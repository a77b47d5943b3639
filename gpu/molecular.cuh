/* The scheme for molecules. The state stays in the system's atom order, where constraints and bonded terms find it; a
 * position's fourth lane holds the bits of its charge. The pair and mesh kernels read a copy of the positions that is
 * sorted into clusters, and all forces are summed in that order: atom i's is force[slot_of[i]].
 *
 * A step is: lists, forces, then the kernels of gpu/step/dynamics.cu that move the atoms, then `commit`.
 * While control->halted is set, those kernels must change nothing. */
#pragma once

#include "gpu/launch.cuh"

/* The box, on the device, because a barostat changes it there. Each period is one box edge. */
struct mdg_gpu_geometry {
  triangle<double> edges;
  metric<float> single;
  metric<double> full;
  /* Of the outer and the pruned list: how far it reaches, and how far an atom may move before it is stale. */
  float radius[2], allowed[2];
};
enum { OUTER, INNER };

MDG_INLINE const metric<float> &metric_in(const mdg_gpu_geometry *geometry, float) { return geometry->single; }
MDG_INLINE const metric<double> &metric_in(const mdg_gpu_geometry *geometry, double) { return geometry->full; }
MDG_INLINE double volume_of(const mdg_gpu_geometry *geometry) {
  return geometry->edges.xx * geometry->edges.yy * geometry->edges.zz;
}

static __host__ __device__ inline void set_edges(mdg_gpu_geometry *geometry, const triangle<double> &edges) {
  geometry->edges = edges;
  geometry->single = {scaled<float>(edges, 0x1p-32), scaled<float>(inverted(edges), 0x1p32)};
  geometry->full = {scaled<double>(edges, 0x1p-64), scaled<double>(inverted(edges), 0x1p64)};
}

/* Gives the box new edges, which carries the atoms along. For one thread, before `commit`.
 * A strain s can bring a pair closer by s times its distance, which is taken off what the atoms may move. */
MDG_INLINE void deform_box(mdg_gpu_geometry *geometry, const triangle<double> &edges) {
  const triangle<double> undo = inverted(geometry->edges);
  const vec3<double> x = vec3<double>{undo.xx, 0, 0} * edges - vec3<double>{1, 0, 0};
  const vec3<double> y = vec3<double>{undo.yx, undo.yy, 0} * edges - vec3<double>{0, 1, 0};
  const vec3<double> z = vec3<double>{undo.zx, undo.zy, undo.zz} * edges - vec3<double>{0, 0, 1};
  const float strain = (float)sqrt(dot(x, x) + dot(y, y) + dot(z, z));
  for (int list = OUTER; list <= INNER; list++) geometry->allowed[list] -= strain * geometry->radius[list] / 2;
  set_edges(geometry, edges);
}

enum { PAIR_STREAM, MESH_STREAM, BONDED_STREAM, SIDE_STREAMS };

/* A kernel that adds the forces of a fixed list of terms. These run one after another, on the bonded stream. */
struct mdg_gpu_listed {
  mdg_kernel kernel;
  const void *own;
  void (*launch)(const mdg_gpu *gpu, const void *own, const mdg_gpu_tallies *tallies, cudaStream_t stream);
};
enum { MOST_LISTED = 3 };

struct mdg_gpu_molecular {
  mdg_gpu_buffer geometry;
  mdg_gpu_buffer slot_of; /* by atom */
  cudaStream_t side[SIDE_STREAMS];
  cudaEvent_t forked[SIDE_STREAMS], joined[SIDE_STREAMS];
  mdg_gpu_listed listed[MOST_LISTED];
  int listed_count;

  /* Each part keeps its own struct, in the handle's arena. NULL where the case has no need of it. */
  struct mdg_gpu_clusters *clusters;
  struct mdg_gpu_pair *pair;
  struct mdg_gpu_pme *pme[2]; /* Coulomb and Lennard-Jones */
  struct mdg_gpu_sites *sites;
  struct mdg_gpu_lincs *lincs;
  struct mdg_gpu_settle *settle;
  struct mdg_gpu_dynamics *dynamics;
};

static inline mdg_gpu_listed *mdg_gpu_add_listed(const mdg_gpu *gpu, mdg_gpu_listed listed) {
  mdg_gpu_listed *added = &gpu->molecular->listed[gpu->molecular->listed_count++];
  *added = listed;
  return added;
}

/* The handle's arrays with their types, for a kernel. */
template <typename real>
struct molecule_arrays {
  int count;
  site<real> *position;
  vec4<real> *velocity;
  vec4<real> *force; /* by slot */
  int *slot_of;
  mdg_gpu_control *control;
  mdg_gpu_geometry *geometry;
};

template <typename real>
static molecule_arrays<real> molecules_of(const mdg_gpu *gpu) {
  return {gpu->count,
          (site<real> *)gpu->column[POSITION].data,
          (vec4<real> *)gpu->column[VELOCITY].data,
          (vec4<real> *)gpu->force.data,
          (int *)gpu->molecular->slot_of.data,
          (mdg_gpu_control *)gpu->control.data,
          (mdg_gpu_geometry *)gpu->molecular->geometry.data};
}

const mdg_gpu_scheme *mdg_gpu_molecular_scheme(void);

/* A small system's step waits for the mesh's chain of kernels, and any other for the pair kernel. Only the side that it
 * waits for is launched early. */
static inline bool mdg_gpu_waits_for_mesh(const mdg_gpu *gpu) {
  constexpr int SMALL = 32768;
  return gpu->count < SMALL && (gpu->molecular->pme[0] || gpu->molecular->pme[1]);
}

static inline launch_shape mdg_gpu_pair_shape(const mdg_gpu *gpu, unsigned blocks, unsigned threads,
                                              cudaStream_t stream) {
  return {blocks, threads, stream, 0, false, mdg_gpu_waits_for_mesh(gpu)};
}

static inline launch_shape mdg_gpu_mesh_shape(const mdg_gpu *gpu, dim3 blocks, unsigned threads, cudaStream_t stream,
                                              size_t shared_bytes = 0) {
  return {blocks, threads, stream, shared_bytes, false, !mdg_gpu_waits_for_mesh(gpu)};
}

/* A side stream that starts after what the handle's stream has so far, and the wait for it. Both work in a graph. */
cudaStream_t mdg_gpu_fork(const mdg_gpu *gpu, int side);
void mdg_gpu_join(const mdg_gpu *gpu, int side);

/* Rebuilds and prunes what is stale, and halts the steps after a runaway atom or a twisted constraint. */
void mdg_gpu_launch_cluster_lists(const mdg_gpu *gpu);

/* Adds every term to the forces. Only the pair kernel needs the lists, so in a step the search and the pruning that
 * follow the sort run here, beside the mesh. */
void mdg_gpu_launch_molecular_forces(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, bool renews_lists);

/* Ends a step: places the virtual sites, copies the positions to their slots, clears the forces, and notes which lists
 * have gone stale. */
void mdg_gpu_launch_commit(const mdg_gpu *gpu);
