/* A plug-in's kernels among the back end's own. */
#pragma once

#include "gpu/handle.cuh"

/* What a sort writes for a plug-in. All NULL without one. */
struct slot_labels {
  const int *type_of_atom;
  int *atom, *type;
  int padding_type;
};

slot_labels mdg_gpu_labels(const mdg_gpu *gpu);

/* `atom` is -1 in padding. */
MDG_INLINE void label_slot(const slot_labels &labels, int slot, int atom) {
  if (!labels.atom) return;
  labels.atom[slot] = atom;
  labels.type[slot] = atom < 0 ? labels.padding_type : labels.type_of_atom[atom];
}

/* After the scheme's `reframe`. It does nothing without a plug-in, like the next. */
mdg_status mdg_gpu_plugin_reframe(mdg_gpu *gpu, mdg_error *error);

/* Only under capture. */
void mdg_gpu_launch_plugin(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies);

/* After a capture that ended with `code`: reports a launch that failed, and waits for any work that the plug-in started
 * outside the graph. */
mdg_status mdg_gpu_plugin_captured(const mdg_gpu *gpu, cudaError_t code, mdg_error *error);
