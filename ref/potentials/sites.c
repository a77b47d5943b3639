/* With r1, r2 and r3 the arms from a site's first parent to its others, and ^ for a unit vector, the site is at d from
 * the first:
 *
 *   1     0                        3fad  b (cos a r1^ + sin a p^),  p = r2 - (r1 . r2 / r1 . r1) r1
 *   2     a r1                     3out  a r1 + b r2 + c r1 x r2
 *   2fd   a r1^                    4fd   c ((1 - a - b) r1 + a r2 + b r3)^
 *   3     a r1 + b r2              4fdn  c ((a r2 - r1) x (b r3 - r1))^
 *   3fd   b ((1 - a) r1 + a r2)^   n     sum w_k r_k
 *
 * Of a force F on the site, parent k gets f_k = d(F . d) / dr_k, and the first parent the rest. The terms' virial has
 * F acting at the site, so it gains sum r_k f_k - d F. */
#include "ref/potentials/sites.h"

/* The whole edges to add to a short vector's far image that bring it back. Rounding each axis from the last to the
 * first finds them, as the edges are lower triangular. */
static mdg_vec3 way_back(const mdg_box *box, mdg_vec3 d) {
  mdg_vec3 edges = {{0}};
  for (int axis = 2; axis >= 0; axis--) {
    const double count = rint((d.at[axis] + edges.at[axis]) / box->edges.at[axis][axis]);
    edges = mdg_add_scaled(edges, -count, box->edges.row[axis]);
  }
  return edges;
}

static const mdg_site_parent *parents_of(const mdg_ref_frame *frame, const mdg_virtual_site *site) {
  return frame->system->topology->site_parent + site->first_parent;
}

/* 0 for a parent that the site does not have. */
static mdg_vec3 arm_to(const mdg_ref_frame *frame, const mdg_virtual_site *site, int32_t k) {
  if (k >= site->parent_count) return mdg_vec(0, 0, 0);
  const mdg_site_parent *parent = parents_of(frame, site);
  const mdg_vec3 d = mdg_sub(frame->position[parent[k].atom], frame->position[parent[0].atom]);
  return mdg_add(d, way_back(&frame->box, d));
}

static mdg_vec3 sum_of(double a, mdg_vec3 u, double b, mdg_vec3 v) { return mdg_add_scaled(mdg_scale(a, u), b, v); }

/* `length` along t, and the derivative by t of F dotted with that. */
typedef struct {
  mdg_vec3 offset, pull;
} rod;

static rod rod_along(mdg_vec3 t, double length, mdg_vec3 F) {
  const double scale = length / mdg_norm(t);
  const mdg_vec3 across = mdg_add_scaled(F, -mdg_dot(F, t) / mdg_dot(t, t), t);
  return (rod){mdg_scale(scale, t), mdg_scale(scale, across)};
}

/* d, and f_1 to f_3. */
typedef struct {
  mdg_vec3 offset, share[3];
} construction;

static construction at_fixed_angle(double angle, double distance, mdg_vec3 r1, mdg_vec3 r2, mdg_vec3 F) {
  const double foot = mdg_dot(r1, r2) / mdg_dot(r1, r1);
  const mdg_vec3 p = mdg_add_scaled(r2, -foot, r1);
  const rod along = rod_along(r1, distance * cos(angle), F), across = rod_along(p, distance * sin(angle), F);
  const double lean = mdg_dot(across.pull, r1) / mdg_dot(r1, r1);
  const mdg_vec3 f2 = mdg_add_scaled(across.pull, -lean, r1);
  const mdg_vec3 f1 = mdg_sub(along.pull, sum_of(foot, f2, lean, p));
  return (construction){mdg_add(along.offset, across.offset), {f1, f2}};
}

static construction construct(const mdg_ref_frame *frame, const mdg_virtual_site *site, mdg_vec3 F) {
  const double a = site->parameter[0], b = site->parameter[1], c = site->parameter[2];
  const mdg_vec3 r1 = arm_to(frame, site, 1), r2 = arm_to(frame, site, 2), r3 = arm_to(frame, site, 3);
  switch (site->kind) {
    case MDG_SITE_2:
      return (construction){mdg_scale(a, r1), {mdg_scale(a, F)}};
    case MDG_SITE_2FD: {
      const rod t = rod_along(r1, a, F);
      return (construction){t.offset, {t.pull}};
    }
    case MDG_SITE_3:
      return (construction){sum_of(a, r1, b, r2), {mdg_scale(a, F), mdg_scale(b, F)}};
    case MDG_SITE_3FD: {
      const rod t = rod_along(sum_of(1 - a, r1, a, r2), b, F);
      return (construction){t.offset, {mdg_scale(1 - a, t.pull), mdg_scale(a, t.pull)}};
    }
    case MDG_SITE_3FAD:
      return at_fixed_angle(a, b, r1, r2, F);
    case MDG_SITE_3OUT:
      return (construction){mdg_add_scaled(sum_of(a, r1, b, r2), c, mdg_cross(r1, r2)),
                            {sum_of(a, F, c, mdg_cross(r2, F)), sum_of(b, F, c, mdg_cross(F, r1))}};
    case MDG_SITE_4FD: {
      const rod t = rod_along(mdg_add_scaled(sum_of(a, r2, b, r3), 1 - a - b, r1), c, F);
      return (construction){t.offset, {mdg_scale(1 - a - b, t.pull), mdg_scale(a, t.pull), mdg_scale(b, t.pull)}};
    }
    case MDG_SITE_4FDN: {
      const mdg_vec3 u = sum_of(a, r2, -1, r1), v = sum_of(b, r3, -1, r1);
      const rod normal = rod_along(mdg_cross(u, v), c, F);
      const mdg_vec3 by_u = mdg_cross(v, normal.pull), by_v = mdg_cross(normal.pull, u);
      return (construction){normal.offset, {sum_of(-1, by_u, -1, by_v), mdg_scale(a, by_u), mdg_scale(b, by_v)}};
    }
    default: {
      construction mean = {0};
      for (int32_t k = 1; k < site->parent_count; k++)
        mean.offset = mdg_add_scaled(mean.offset, parents_of(frame, site)[k].weight, arm_to(frame, site, k));
      return mean;
    }
  }
}

void mdg_ref_place_sites(const mdg_ref_frame *frame) {
  const mdg_topology *topology = frame->system->topology;
  const mdg_vec3 *edge = frame->box.edges.row;
  const double span = mdg_norm(edge[0]) + mdg_norm(edge[1]) + mdg_norm(edge[2]);
  for (int64_t n = 0; topology && !topology->sites_as_given && n < topology->site_count; n++) {
    const mdg_virtual_site *site = &topology->site[n];
    const mdg_vec3 offset = construct(frame, site, mdg_vec(0, 0, 0)).offset;
    const mdg_vec3 place = mdg_add(frame->position[parents_of(frame, site)->atom], offset);
    const mdg_vec3 edges = way_back(&frame->box, mdg_sub(place, frame->position[site->atom]));
    /* What the site was given need not be a position at all. */
    frame->position[site->atom] = mdg_norm(edges) <= 4 * span ? mdg_add(place, edges) : place;
  }
}

static void spread(const mdg_ref_frame *frame, const mdg_virtual_site *site, mdg_vec3 *force, mdg_mat3 *virial) {
  const mdg_site_parent *parent = parents_of(frame, site);
  const mdg_vec3 F = force[site->atom];
  const construction made = construct(frame, site, F);
  force[site->atom] = mdg_vec(0, 0, 0);
  force[parent[0].atom] = mdg_add(force[parent[0].atom], F);
  mdg_add_outer(virial, -1, made.offset, F);
  for (int32_t k = 1; k < site->parent_count; k++) {
    const mdg_vec3 share = site->kind == MDG_SITE_N ? mdg_scale(parent[k].weight, F) : made.share[k - 1];
    force[parent[k].atom] = mdg_add(force[parent[k].atom], share);
    force[parent[0].atom] = mdg_sub(force[parent[0].atom], share);
    mdg_add_outer(virial, 1, arm_to(frame, site, k), share);
  }
}

void mdg_ref_spread_sites(const mdg_ref_frame *frame, mdg_vec3 *force, const mdg_outputs *outputs) {
  const mdg_topology *topology = frame->system->topology;
  if (!topology || !topology->site_count) return;
  mdg_mat3 total = {0};
  for (int64_t n = topology->site_count - 1; n >= 0; n--) {
    const mdg_virtual_site *site = &topology->site[n];
    mdg_mat3 virial = {0};
    spread(frame, site, force, &virial);
    mdg_add_matrix(&total, 1, &virial);
    if (outputs->atom_virial) mdg_add_matrix(&outputs->atom_virial[site->atom], 1, &virial);
  }
  if (outputs->virial) mdg_add_matrix(outputs->virial, 1, &total);
}
