#include "gpu/frame.cuh"

/* The least and greatest fractional coordinate of the atoms along one axis. */
static void extent(const mdg_system *system, const mdg_box *box, const mdg_vec3 *position, mdg_vec3 reciprocal,
                   double *low, double *high) {
  *low = *high = system->atom_count ? mdg_dot(reciprocal, mdg_sub(position[0], box->origin)) : 0;
  for (int64_t i = 1; i < system->atom_count; i++) {
    const double s = mdg_dot(reciprocal, mdg_sub(position[i], box->origin));
    *low = fmin(*low, s);
    *high = fmax(*high, s);
  }
}

/* A sparse system gets larger cells, so that the grid is never much larger than the system. */
static void choose_cells(const double width[3], int64_t atom_count, mdg_gpu_frame *frame) {
  double cells[3];
  for (int a = 0; a < 3; a++) cells[a] = frame->image_bits[a] ? 1 : fmin(floor(width[a] / frame->radius), 1e6);
  while (cells[0] * cells[1] * cells[2] > fmin(8.0 * (double)atom_count + 64, 1 << 29)) {
    double *most = &cells[0];
    for (int a = 1; a < 3; a++) most = cells[a] > *most ? &cells[a] : most;
    *most = floor(*most * 0.8);
  }
  for (int a = 0; a < 3; a++) frame->cells[a] = (int)fmax(cells[a], 1);
}

mdg_status mdg_gpu_make_frame(const mdg_system *system, const mdg_box *box, const mdg_vec3 *position,
                              mdg_gpu_frame *frame, mdg_error *error) {
  mdg_gpu_frame made = {};
  made.box = *box;
  made.origin = box->origin;
  const mdg_mat3 reciprocal = mdg_reciprocal(&box->edges);
  const double range = system->cutoff + system->skin;
  /* The margin covers the FP32 rounding of a distance, and of the displacements that decide a rebuild. */
  made.radius = range * (1 + 1e-5);
  double width[3], coarsest = 0;
  for (int a = 0; a < 3; a++) {
    const double edge_width = 1 / mdg_norm(reciprocal.row[a]);
    double edges = 1;
    if (box->periodic[a]) {
      for (; edges * edge_width < 2.001 * range && made.image_bits[a] <= IMAGE_BITS; edges *= 2) made.image_bits[a]++;
      if (made.image_bits[a] > IMAGE_BITS)
        return MDG_FAIL(error, MDG_ERROR_INPUT, "the box is %g wide, too narrow for the list's range %g", edge_width,
                        range);
    } else {
      double low, high;
      extent(system, box, position, reciprocal.row[a], &low, &high);
      edges = 4 * (high - low + range / edge_width);
      made.origin = mdg_add_scaled(made.origin, (low + high - edges) / 2, box->edges.row[a]);
    }
    made.periods.row[a] = mdg_scale(edges, box->edges.row[a]);
    width[a] = edges * edge_width;
    coarsest += ldexp(mdg_norm(made.periods.row[a]), -32);
    made.has_images |= made.image_bits[a] > 0;
  }
  if (!(coarsest < 1e-4 * range))
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                    "the system spans %g x %g x %g, too much for fixed-point positions with a list range of %g",
                    width[0], width[1], width[2], range);
  made.radius += 2 * coarsest;
  made.orthogonal = box->edges.at[1][0] == 0 && box->edges.at[2][0] == 0 && box->edges.at[2][1] == 0;
  choose_cells(width, system->atom_count, &made);
  *frame = made;
  return MDG_OK;
}
