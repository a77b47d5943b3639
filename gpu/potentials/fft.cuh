/* Real 3-D transforms by cuFFT. It is loaded when first needed, so the program starts, and runs its other cases,
 * without it. */
#pragma once

#include "gpu/handle.cuh"

struct mdg_gpu_fft {
  int plan[2], plan_count; /* forward, then backward */
  bool mixed;
};

/* For `grids` grids one after another, the last axis fastest. */
mdg_status mdg_gpu_fft_create(mdg_gpu *gpu, const int32_t size[3], int grids, mdg_gpu_fft *fft, mdg_error *error);
void mdg_gpu_fft_destroy(const mdg_gpu_fft *fft);

/* Neither is normalised, and the backward one destroys the spectrum. A failure is kept for mdg_gpu_fft_status. */
void mdg_gpu_launch_fft(const mdg_gpu_fft *fft, bool forward, void *grid, void *spectrum, cudaStream_t stream);
mdg_status mdg_gpu_fft_status(mdg_error *error);
