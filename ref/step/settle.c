/* SETTLE (Miyamoto and Kollman, J. Comput. Chem. 13, 952, 1992): the closed solution for a rigid triangle.
 *
 * Atoms are a (oxygen), b and c; 0 marks them at t and 1 after the free move. The axes have their origin at the new
 * centre of mass, Z normal to the old plane, and a1 in the YZ plane. The molecule at rest has a = (0, ra, 0) and
 * b, c = (-+rc, -rb, 0). It is turned by psi about Y, phi about X and theta about Z.
 *
 * Constraint forces lie in the old plane, so each atom keeps its Z, which gives phi and psi. They have no torque
 * about the old positions, which gives theta from  alpha sin(theta) + beta cos(theta) = gamma. */
#include "ref/step/settle.h"

enum { LEAST_TO_SHARE = 200 };

typedef struct {
  mdg_vec3 at[3];
} triangle;

/* With the oxygen at the origin. */
static triangle gather(const mdg_ref_move *move, const mdg_vec3 *position, const int32_t *atom) {
  return (triangle){
      {{{0}}, mdg_ref_bond(move, position, atom[1], atom[0]), mdg_ref_bond(move, position, atom[2], atom[0])}};
}

static mdg_vec3 unit(mdg_vec3 v) { return mdg_scale(1 / mdg_norm(v), v); }

/* The rigid molecule, tilted by psi and phi to the heights of `moved`. */
static triangle tilt(const mdg_settle *settle, double hydrogen_share, const triangle *moved) {
  const double rc = settle->hh / 2, height = sqrt(settle->oh * settle->oh - rc * rc);
  const double ra = 2 * hydrogen_share * height, rb = height - ra;
  const double sin_phi = moved->at[0].z / ra, cos_phi = sqrt(1 - sin_phi * sin_phi);
  const double sin_psi = (moved->at[1].z - moved->at[2].z) / (2 * rc * cos_phi), cos_psi = sqrt(1 - sin_psi * sin_psi);
  return (triangle){{mdg_vec(0, ra * cos_phi, moved->at[0].z),
                     mdg_vec(-rc * cos_psi, -rb * cos_phi - rc * sin_psi * sin_phi, moved->at[1].z),
                     mdg_vec(rc * cos_psi, -rb * cos_phi + rc * sin_psi * sin_phi, moved->at[2].z)}};
}

/* Turns `rigid` by theta. The oxygen, at the origin of `old`, has no torque, and the hydrogens have one mass. */
static void spin(const triangle *old, const triangle *moved, triangle *rigid) {
  double alpha = 0, beta = 0, gamma = 0;
  for (int h = 1; h < 3; h++) {
    alpha += mdg_dot(old->at[h], rigid->at[h]);
    beta += mdg_cross(old->at[h], rigid->at[h]).z;
    gamma += mdg_cross(old->at[h], moved->at[h]).z;
  }
  const double norm2 = alpha * alpha + beta * beta;
  const double sin_theta = (alpha * gamma - beta * sqrt(norm2 - gamma * gamma)) / norm2;
  const double cos_theta = sqrt(1 - sin_theta * sin_theta);
  for (int k = 0; k < 3; k++) {
    const mdg_vec3 p = rigid->at[k];
    rigid->at[k] = mdg_vec(p.x * cos_theta - p.y * sin_theta, p.x * sin_theta + p.y * cos_theta, p.z);
  }
}

/* Each atom's correction; NaN where there is no solution. */
static triangle solve(const mdg_settle *settle, double hydrogen_share, triangle old, triangle moved) {
  const mdg_vec3 centre = mdg_scale(hydrogen_share, mdg_add(moved.at[1], moved.at[2]));
  mdg_mat3 axes;
  axes.row[2] = unit(mdg_cross(old.at[1], old.at[2]));
  axes.row[0] = unit(mdg_cross(axes.row[2], centre));
  axes.row[1] = mdg_cross(axes.row[2], axes.row[0]);
  for (int k = 0; k < 3; k++) {
    old.at[k] = mdg_apply(&axes, old.at[k]);
    moved.at[k] = mdg_apply(&axes, mdg_sub(moved.at[k], centre));
  }
  triangle rigid = tilt(settle, hydrogen_share, &moved), correction;
  spin(&old, &moved, &rigid);
  for (int k = 0; k < 3; k++) correction.at[k] = mdg_combine_rows(&axes, mdg_sub(rigid.at[k], moved.at[k]));
  return correction;
}

/* Returns the hydrogen whose bond turned too far, or 0. Adds the sum of r_a m dx_b to `moment`. */
static int constrain(const mdg_ref_move *move, const mdg_settle *settle, double least_cosine, mdg_mat3 *moment) {
  const double hydrogen = move->system->mass[settle->atom[1]], oxygen = move->system->mass[settle->atom[0]];
  const triangle old = gather(move, move->before, settle->atom), moved = gather(move, move->position, settle->atom);
  const triangle correction = solve(settle, hydrogen / (oxygen + 2 * hydrogen), old, moved);
  for (int h = 1; h < 3; h++) {
    const mdg_vec3 bond = mdg_add(moved.at[h], mdg_sub(correction.at[h], correction.at[0]));
    if (mdg_ref_turned_too_far(old.at[h], bond, least_cosine)) return h;
    mdg_add_outer(moment, hydrogen, old.at[h], correction.at[h]);
  }
  for (int k = 0; k < 3; k++) mdg_ref_correct(move, settle->atom[k], correction.at[k]);
  return 0;
}

mdg_status mdg_ref_settle_apply(const mdg_ref_move *move, mdg_mat3 *virial, mdg_error *error) {
  /* Fixed shares, summed in order, give the same virial with any number of threads. */
  enum { SHARES = 64 };
  const mdg_topology *topology = move->system->topology;
  const int64_t count = topology->settle_count;
  const double least_cosine = cos(topology->max_rotation);
  mdg_mat3 moments[SHARES];
  int64_t turned = INT64_MAX; /* three times the molecule, plus the hydrogen */
#pragma omp parallel for num_threads(move->threads) reduction(min : turned) if (count >= LEAST_TO_SHARE)
  for (int share = 0; share < SHARES; share++) {
    mdg_mat3 moment = {{{0}}};
    for (int64_t m = count * share / SHARES; m < count * (share + 1) / SHARES; m++) {
      const int hydrogen = constrain(move, &topology->settle[m], least_cosine, &moment);
      if (hydrogen && 3 * m < turned) turned = 3 * m + hydrogen;
    }
    moments[share] = moment;
  }
  if (turned != INT64_MAX) {
    const int32_t *atom = topology->settle[turned / 3].atom;
    return mdg_ref_fail_rotation(move, atom[0], atom[turned % 3], error);
  }
  if (!virial) return MDG_OK;
  *virial = (mdg_mat3){{{0}}};
  for (int share = 0; share < SHARES; share++)
    mdg_add_matrix(virial, mdg_ref_force_per_move(move->system), &moments[share]);
  return MDG_OK;
}

/* Side k runs from atom k + 1 to atom k. An impulse along it changes its own rate of stretching, and that of the two
 * sides that share its ends. The three impulses that stop all stretching solve a symmetric system. */
static void project(const mdg_ref_move *move, const int32_t *atom) {
  mdg_vec3 side[3], rate;
  double weight[3];
  for (int k = 0; k < 3; k++) {
    const int32_t i = atom[k], j = atom[(k + 1) % 3];
    side[k] = mdg_ref_bond(move, move->before, i, j);
    rate.at[k] = mdg_dot(side[k], mdg_sub(move->velocity[i], move->velocity[j]));
    weight[k] = 1 / move->system->mass[i];
  }
  mdg_mat3 response;
  for (int k = 0; k < 3; k++) {
    const int next = (k + 1) % 3;
    response.at[k][k] = (weight[k] + weight[next]) * mdg_dot(side[k], side[k]);
    response.at[k][next] = response.at[next][k] = -weight[next] * mdg_dot(side[k], side[next]);
  }
  const mdg_mat3 inverse = mdg_reciprocal(&response);
  const mdg_vec3 impulse = mdg_apply(&inverse, rate);
  for (int k = 0; k < 3; k++) {
    const int last = (k + 2) % 3;
    const mdg_vec3 pull = mdg_sub(mdg_scale(impulse.at[last], side[last]), mdg_scale(impulse.at[k], side[k]));
    move->velocity[atom[k]] = mdg_add_scaled(move->velocity[atom[k]], weight[k], pull);
  }
}

void mdg_ref_settle_project(const mdg_ref_move *move) {
  const mdg_topology *topology = move->system->topology;
#pragma omp parallel for num_threads(move->threads) if (topology->settle_count >= LEAST_TO_SHARE)
  for (int64_t m = 0; m < topology->settle_count; m++) project(move, topology->settle[m].atom);
}

void mdg_ref_settle_cost(const mdg_system *system, double *bytes, double *flops) {
  const double count = (double)system->topology->settle_count;
  *bytes = count * (15 * sizeof(mdg_vec3) + sizeof(mdg_settle));
  *flops = 330 * count;
}
