/* What the GPU back end offers besides its table, for a plug-in that stays on the device. Each `handle` is one of that
 * table's. */
#ifndef MDG_GPU_PLUGIN_H
#define MDG_GPU_PLUGIN_H

#include "mdgauge/plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* From now on every evaluation and step also has the kernels of `entry->launch`, which is called with `own`. The
 * handle's system should omit their terms. MDG_ERROR_NOT_PROVIDED if its list has another layout than `entry->list`. */
mdg_status mdg_gpu_attach_plugin(void *handle, const mdg_plugin *entry, void *own, mdg_error *error);

/* The seconds of one launch of the plug-in's kernels, or without a plug-in of all force kernels, by CUDA events. Each
 * repeat has other positions, and only the last has the handle's own. */
mdg_status mdg_gpu_time_forces(void *handle, int32_t repeats, double *seconds, mdg_error *error);

/* The forces of that last repeat, and its torques unless `torque` is NULL. */
mdg_status mdg_gpu_get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error);

#ifdef __cplusplus
}
#endif

#endif
