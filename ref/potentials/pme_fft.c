#include "ref/potentials/pme_fft.h"

/* Plans that are estimated rather than measured are the same in every run. Planes start at any alignment. */
static const unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;

/* The lines along x of one y. */
static fftw_plan plan_lines(const mdg_ref_fft *fft, double complex *from, double complex *to, int sign) {
  const int64_t stride = fft->points[1] * fft->half;
  const fftw_iodim64 line = {fft->points[0], stride, stride}, sheet = {fft->half, 1, 1};
  return fftw_plan_guru64_dft(1, &line, 1, &sheet, from, to, sign, flags);
}

mdg_status mdg_ref_fft_create(mdg_arena *arena, const int32_t points[3], int threads, mdg_ref_fft *fft,
                              mdg_error *error) {
  *fft = (mdg_ref_fft){.points = {points[0], points[1], points[2]}, .half = points[2] / 2 + 1, .threads = threads};
  if ((double)points[0] * points[1] * points[2] > 0x1p56)
    return MDG_FAIL(error, MDG_ERROR_MEMORY, "a mesh of %d x %d x %d points is too large for any memory", points[0],
                    points[1], points[2]);
  fft->grid_size = fft->points[0] * fft->points[1] * fft->points[2];
  fft->spectrum_size = fft->points[0] * fft->points[1] * fft->half;
  MDG_NEW(arena, fft->work, fft->spectrum_size, error);
  double complex *other; /* tells the planner that a transform is not in place; never touched */
  MDG_NEW(arena, other, fft->spectrum_size, error);
#pragma omp critical(mdg_fftw_planner)
  {
    fft->plane_forward = fftw_plan_dft_r2c_2d(points[1], points[2], (double *)other, fft->work, flags);
    fft->lines_forward = plan_lines(fft, fft->work, other, FFTW_FORWARD);
    fft->lines_backward = plan_lines(fft, other, fft->work, FFTW_BACKWARD);
    fft->plane_backward = fftw_plan_dft_c2r_2d(points[1], points[2], fft->work, (double *)other, flags);
  }
  mdg_arena_release(arena, other);
  if (fft->plane_forward && fft->lines_forward && fft->lines_backward && fft->plane_backward) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "FFTW has no plan for a mesh of %d x %d x %d points", points[0],
                  points[1], points[2]);
}

void mdg_ref_fft_destroy(const mdg_ref_fft *fft) {
  const fftw_plan plans[] = {fft->plane_forward, fft->lines_forward, fft->lines_backward, fft->plane_backward};
#pragma omp critical(mdg_fftw_planner)
  for (int p = 0; p < 4; p++)
    if (plans[p]) fftw_destroy_plan(plans[p]);
}

void mdg_ref_fft_forward(const mdg_ref_fft *fft, double *grid, double complex *spectrum) {
  const int64_t *points = fft->points, half = fft->half;
#pragma omp parallel num_threads(fft->threads)
  {
#pragma omp for
    for (int64_t x = 0; x < points[0]; x++)
      fftw_execute_dft_r2c(fft->plane_forward, grid + x * points[1] * points[2], fft->work + x * points[1] * half);
#pragma omp for nowait
    for (int64_t y = 0; y < points[1]; y++)
      fftw_execute_dft(fft->lines_forward, fft->work + y * half, spectrum + y * half);
  }
}

void mdg_ref_fft_backward(const mdg_ref_fft *fft, double complex *spectrum, double *grid) {
  const int64_t *points = fft->points, half = fft->half;
#pragma omp parallel num_threads(fft->threads)
  {
#pragma omp for
    for (int64_t y = 0; y < points[1]; y++)
      fftw_execute_dft(fft->lines_backward, spectrum + y * half, fft->work + y * half);
#pragma omp for nowait
    for (int64_t x = 0; x < points[0]; x++)
      fftw_execute_dft_c2r(fft->plane_backward, fft->work + x * points[1] * half, grid + x * points[1] * points[2]);
  }
}
