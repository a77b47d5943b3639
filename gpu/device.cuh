/* The GPU itself: whether it is there, what it is, and how fast it can go. */
#pragma once

#include "gpu/handle.cuh"

/* Gives a zeroed handle its device, precision and stream. MDG_ERROR_UNAVAILABLE, with the reason, where there is no
 * GPU. */
mdg_status mdg_gpu_attach(mdg_gpu *gpu, const mdg_options *options, mdg_error *error);
/* Frees all that the handle has on the device. */
void mdg_gpu_detach(mdg_gpu *gpu);

mdg_status mdg_gpu_describe_device(const mdg_options *options, mdg_device *device, mdg_error *error);
mdg_status mdg_gpu_measure_ceilings(const mdg_options *options, mdg_ceilings *ceilings, mdg_error *error);
