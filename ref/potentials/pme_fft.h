/* Real three-dimensional transforms, without normalisation. Threads take whole planes and then whole sheets of lines
 * through FFTW's serial plans, so the result does not depend on their number. */
#ifndef MDG_REF_POTENTIALS_PME_FFT_H
#define MDG_REF_POTENTIALS_PME_FFT_H

#include <complex.h>
#include <stdint.h>

#include <fftw3.h>

#include "mdgauge/arena.h"

/* A grid is [x][y][z]; a spectrum is the same with z from 0 to points[2] / 2. */
typedef struct {
  int64_t points[3], half; /* `half` is a spectrum's length along z */
  int64_t grid_size, spectrum_size;
  int threads;
  fftw_plan plane_forward, lines_forward, lines_backward, plane_backward;
  double complex *work;
} mdg_ref_fft;

/* `fft` must be destroyed even after a failure. */
mdg_status mdg_ref_fft_create(mdg_arena *arena, const int32_t points[3], int threads, mdg_ref_fft *fft,
                              mdg_error *error);
void mdg_ref_fft_destroy(const mdg_ref_fft *fft);

/* Both leave their input as it was. */
void mdg_ref_fft_forward(const mdg_ref_fft *fft, double *grid, double complex *spectrum);
void mdg_ref_fft_backward(const mdg_ref_fft *fft, double complex *spectrum, double *grid);

#endif
