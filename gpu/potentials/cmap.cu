/* The interpolation is the same linear map along each angle: from a periodic line of values to a cubic for each of its
 * steps. Applying it along psi, and then along phi to each coefficient, gives the bicubics. */
#include "gpu/potentials/cmap.cuh"

/* Writes the four coefficients of step k to cubic[k * step_stride + power * power_stride]. As in GROMACS, the slopes
 * are those of a natural spline through two periods. `work` has room for 6 `size` numbers. */
static void fit_line(int size, const double *value, int64_t stride, double *cubic, int64_t step_stride,
                     int power_stride, double *work) {
  const int count = 2 * size, lead = size / 2;
  double *y = work, *slope = y + count, *upper = slope + count;
  for (int k = 0; k < count; k++) y[k] = value[(k + size - lead) % size * stride];
  /* Elimination on s[k-1] + 4 s[k] + s[k+1] = 3 (y[k+1] - y[k-1]), whose end rows have 2 for 4. */
  upper[0] = 0.5, slope[0] = 1.5 * (y[1] - y[0]);
  for (int k = 1; k < count; k++) {
    const bool last = k == count - 1;
    upper[k] = 1 / ((last ? 2 : 4) - upper[k - 1]);
    slope[k] = (3 * (y[last ? k : k + 1] - y[k - 1]) - slope[k - 1]) * upper[k];
  }
  for (int k = count - 2; k >= 0; k--) slope[k] -= upper[k] * slope[k + 1];

  for (int k = 0; k < size; k++) {
    const int from = lead + k, to = lead + (k + 1) % size;
    const double rise = y[to] - y[from];
    const double c[4] = {y[from], slope[from], 3 * rise - 2 * slope[from] - slope[to],
                         slope[from] + slope[to] - 2 * rise};
    for (int power = 0; power < 4; power++) cubic[k * step_stride + power * power_stride] = c[power];
  }
}

mdg_status mdg_gpu_upload_cmap(mdg_gpu *gpu, mdg_gpu_buffer *cells, mdg_error *error) {
  const mdg_topology *topology = gpu->system->topology;
  const int size = topology->cmap_size;
  const int64_t area = (int64_t)size * size, count = 16 * area * topology->cmap_count;
  if (count == 0) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  double *work, *rows, *full;
  MDG_NEW(&scratch, work, 6 * size, error);
  MDG_NEW(&scratch, rows, 4 * area, error);
  MDG_NEW(&scratch, full, count, error);
  for (int map = 0; map < topology->cmap_count; map++) {
    for (int64_t i = 0; i < size; i++)
      fit_line(size, topology->cmap + map * area + i * size, 1, rows + 4 * i * size, 4, 1, work);
    for (int n = 0; n < 4 * size; n++)
      fit_line(size, rows + n, 4 * size, full + 16 * (map * area + n / 4) + n % 4, 16 * size, 4, work);
  }
  if (!gpu->mixed) return mdg_gpu_upload(&gpu->pool, cells, full, count * sizeof *full, gpu->stream, error);
  float *single;
  MDG_NEW(&scratch, single, count, error);
  for (int64_t n = 0; n < count; n++) single[n] = (float)full[n];
  return mdg_gpu_upload(&gpu->pool, cells, single, count * sizeof *single, gpu->stream, error);
}
