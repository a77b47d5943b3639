/* What the GPU back end keeps. Atoms lie in slots, in the order of the search grid's cells; each rebuild of the list
 * sorts them again. Kernels decide among themselves when to rebuild, so the host never waits for a step. */
#pragma once

#include <string.h>

#include "gpu/frame.cuh"
#include "gpu/runtime.cuh"
#include "mdgauge/backend.h"

/* On the device. No field is written by a kernel that also acts on it before a grid-wide barrier. */
struct mdg_gpu_control {
  int stale;        /* an atom has moved half the skin */
  int search_due;   /* the atoms were just sorted */
  int halted;       /* steps do nothing until the host has dealt with one of the next three */
  int longest_list; /* set when it exceeds the capacity */
  int escaped;      /* an atom is leaving the frame along an open axis */
  int runaway;      /* 1 + an atom that moved further than the cut-off in one step; else 0 */
  long long steps, list_builds;
};

/* The per-slot arrays that are sorted together. Each element is a vec4 or a site. */
enum mdg_gpu_column { POSITION, VELOCITY, MAX_COLUMNS };

/* What an evaluation adds to besides the forces, on the device. NULL turns an output off. */
struct mdg_gpu_tallies {
  double *totals;                    /* gpu/tally.cuh */
  double *atom_energy, *atom_virial; /* by atom, not by slot */
};

struct mdg_gpu;

/* Adding a potential takes one of these, and a line in the table in gpu/backend.cu. */
struct mdg_gpu_potential {
  bool (*applies)(const mdg_system *system);
  int (*kind_of)(const mdg_system *system, int64_t atom);
  mdg_status (*prepare)(mdg_gpu *gpu, const mdg_options *options, mdg_error *error);
  /* Adds to the forces. */
  void (*launch)(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies);
  /* Fills the name and the work of the force-only kernel. */
  void (*describe)(const mdg_gpu *gpu, double entries, double entries_in_range, mdg_kernel *kernel);
};

struct mdg_gpu {
  const mdg_system *system;
  const mdg_gpu_potential *potential;
  int device, processor_count;
  bool mixed;
  int count; /* of atoms */
  int owned_first, owned_count;
  mdg_gpu_frame frame;
  cudaStream_t stream;
  mdg_gpu_pool pool;

  mdg_gpu_buffer control;
  mdg_gpu_control seen; /* as the host last read it */

  mdg_gpu_buffer column[MAX_COLUMNS]; /* a velocity's fourth lane is 1 / mass, or 0 for an atom that does not move */
  mdg_gpu_buffer force;
  mdg_gpu_buffer atom_of;  /* by slot */
  mdg_gpu_buffer built_at; /* the positions that the list was made for */
  mdg_gpu_buffer mass;     /* by atom, in double, times the units' factor */

  struct {
    mdg_gpu_buffer spare[MAX_COLUMNS], spare_atom_of, cell_first, cell_count, block_sum, rank, member;
    int blocks;
  } sort;

  struct {
    mdg_gpu_buffer entries, images, lengths;
    int capacity; /* of each atom's list; a multiple of four */
  } list;

  struct {
    mdg_gpu_buffer bonds, angles;
    bool moments;
  } sw;

  mdg_gpu_buffer staging, totals, atom_energy, atom_virial;

  /* Of one step and of many. They hold pointers and the frame, so they are dropped when those change. */
  cudaGraphExec_t graph[2];
};

/* Calls the instance of a host template for the handle's precision. */
#define MDG_IN_PRECISION(gpu, function, ...) \
  ((gpu)->mixed ? function<float>(__VA_ARGS__) : function<double>(__VA_ARGS__))

static inline bool mdg_gpu_is_set(const mdg_options *options, const char *key, const char *value) {
  for (int n = options->setting_count - 1; n >= 0; n--)
    if (strcmp(options->settings[n].key, key) == 0) return strcmp(options->settings[n].value, value) == 0;
  return false;
}

static inline size_t mdg_gpu_column_bytes(const mdg_gpu *gpu) {
  return (size_t)gpu->count * (gpu->mixed ? sizeof(vec4<float>) : sizeof(vec4<double>));
}

/* The handle's arrays with their types, for a kernel. */
template <typename real>
struct atom_arrays {
  int count;
  site<real> *position, *built_at;
  vec4<real> *velocity, *force;
  int *atom_of;
  mdg_gpu_control *control;
  metric<real> space;
};

template <typename real>
static atom_arrays<real> atoms_of(const mdg_gpu *gpu) {
  return {gpu->count,
          (site<real> *)gpu->column[POSITION].data,
          (site<real> *)gpu->built_at.data,
          (vec4<real> *)gpu->column[VELOCITY].data,
          (vec4<real> *)gpu->force.data,
          (int *)gpu->atom_of.data,
          (mdg_gpu_control *)gpu->control.data,
          metric_of<real>(&gpu->frame)};
}

/* Tells the next sort to rebuild the list if an atom has moved half the skin. */
template <typename real>
MDG_INLINE void check_displacement(const atom_arrays<real> &atoms, site<real> built_at, site<real> now,
                                   real half_skin) {
  const vec3<real> d = separation(atoms.space, built_at, now);
  if (dot(d, d) > half_skin * half_skin) atoms.control->stale = 1;
}
