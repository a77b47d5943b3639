/* Position restraints. With d the shortest vector from an image of the restraint's point to its atom:
 *
 *   harmonic        V = sum over the axes of k_a d_a^2 / 2
 *   flat-bottomed   V = k (r - radius)^2 / 2 on the wrong side of the radius, with r^2 = sum of weight_a d_a^2
 *
 * A strain of the box leaves the point's offset as it is, so the force acts on the lever d + offset. */
#include "ref/potentials/restraints.h"

/* Rounding along each edge finds the nearest image in a rectangular box. In a skewed one it may be an edge further. */
static mdg_vec3 shortest_image(const mdg_mat3 *edges, mdg_vec3 d) {
  for (int axis = 2; axis >= 0; axis--)
    d = mdg_add_scaled(d, -rint(d.at[axis] / edges->at[axis][axis]), edges->row[axis]);
  if (2 * mdg_norm(d) < fmin(edges->at[1][1], edges->at[2][2])) return d;
  mdg_vec3 best = d;
  for (int c = -1; c <= 1; c++)
    for (int b = -1; b <= 1; b++) {
      mdg_vec3 image = mdg_add(d, mdg_combine_rows(edges, mdg_vec(0, b, c)));
      image = mdg_add_scaled(image, -rint(image.x / edges->at[0][0]), edges->row[0]);
      if (mdg_dot(image, image) < mdg_dot(best, best)) best = image;
    }
  return best;
}

static double energy_of(const mdg_position_restraint *restraint, mdg_vec3 d, mdg_vec3 *force) {
  const mdg_vec3 w = restraint->weight, weighted = mdg_vec(w.x * d.x, w.y * d.y, w.z * d.z);
  if (restraint->shape == MDG_HARMONIC_WELL) {
    *force = mdg_scale(-1, weighted);
    return mdg_dot(weighted, d) / 2;
  }
  const double r = mdg_norm(weighted), outside = r - restraint->radius;
  const double excess = restraint->shape == MDG_KEEP_WITHIN ? fmax(outside, 0) : fmin(outside, 0);
  *force = mdg_scale(r == 0 ? 0 : -restraint->k * excess / r, weighted);
  return restraint->k * excess * excess / 2;
}

/* A box stays lower triangular, so only the elements on and below the diagonal do work. The others mirror them. */
static mdg_mat3 virial_of(mdg_vec3 lever, mdg_vec3 force) {
  mdg_mat3 virial;
  for (int a = 0; a < 3; a++)
    for (int b = 0; b <= a; b++) virial.at[a][b] = virial.at[b][a] = lever.at[a] * force.at[b];
  return virial;
}

static void add_restraint(const mdg_ref_frame *frame, const mdg_position_restraint *restraint, mdg_ref_tally *tally) {
  const int64_t atom = restraint->atom[0];
  const mdg_vec3 scaled = mdg_add(frame->box.origin, mdg_combine_rows(&frame->box.edges, restraint->fraction));
  const mdg_vec3 point = mdg_add(scaled, restraint->offset);
  const mdg_vec3 d = shortest_image(&frame->box.edges, mdg_sub(frame->position[atom], point));
  mdg_vec3 force;
  const double energy = energy_of(restraint, d, &force);
  mdg_ref_tally_force(tally, atom, force);
  if (!tally->want_totals) return;
  const mdg_mat3 virial = virial_of(mdg_add(d, restraint->offset), force);
  mdg_ref_tally_term(tally, MDG_TERM_POSITION_RESTRAINT, &atom, 1, energy, &virial);
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  (void)data, (void)error;
  const mdg_topology *topology = frame->system->topology;
  for (int64_t n = 0; n < topology->restraint_count; n++) {
    const mdg_position_restraint *restraint = &topology->restraint[n];
    if (restraint->atom[0] >= begin && restraint->atom[0] < end) add_restraint(frame, restraint, tally);
  }
  return MDG_OK;
}

static double count_flops(const mdg_ref_frame *frame) { return 60 * (double)frame->system->topology->restraint_count; }

static double count_bytes(const mdg_ref_frame *frame) {
  return (double)frame->system->topology->restraint_count * (sizeof(mdg_position_restraint) + 2 * sizeof(mdg_vec3));
}

uint32_t mdg_ref_restraints_terms(const mdg_system *system) {
  return system->topology && system->topology->restraint_count ? 1u << MDG_TERM_POSITION_RESTRAINT : 0;
}

const mdg_ref_potential mdg_ref_restraints = {.kernel = "restraints",
                                              .stage = "restraints",
                                              .terms = mdg_ref_restraints_terms,
                                              .evaluate = evaluate,
                                              .flops = count_flops,
                                              .bytes = count_bytes};
