/* A site at offset d from its first parent, with arms r_k to the others, and J_k = dd / dr_k:
 *
 *   f_k = J_k^T F,   f_0 = F - sum f_k,   W += sum r_k f_k^T - d F^T
 *
 * An error e in F reaches parent k as |J_k| e. An error in the arms reaches it through the curvature of F . d.
 *
 * The site's position is known to delta(d) + sum |J_k| delta(r_k), plus what a parent that is a site hands on. The
 * largest of these widens every separation. */
#include "harness/oracle/sites.h"

/* Roundings in one parent's force and in the sum that it joins, in units of the roundoff. */
enum { ROUNDINGS = 8 };

static bool is_linear(const mdg_virtual_site *site) {
  return site->kind == MDG_SITE_1 || site->kind == MDG_SITE_2 || site->kind == MDG_SITE_3 || site->kind == MDG_SITE_N;
}

static void find_arms(const mdg_system *system, const mdg_virtual_site *site, mdg_moving arm[MDG_MOST_ARMS]) {
  for (int32_t k = 1; k <= MDG_MOST_ARMS; k++)
    arm[k - 1] = (mdg_moving){k < site->parent_count ? mdg_site_arm(system, site, k) : mdg_vec(0, 0, 0)};
}

/* J_k^T: row a is the site's velocity as arm k grows along axis a. */
static mdg_mat3 jacobian_at(const mdg_virtual_site *site, mdg_moving arm[MDG_MOST_ARMS], int32_t k) {
  mdg_mat3 rows;
  for (int a = 0; a < 3; a++) {
    arm[k - 1].rate.at[a] = 1;
    rows.row[a] = mdg_construct_site(site, arm).rate;
    arm[k - 1].rate.at[a] = 0;
  }
  return rows;
}

static mdg_mat3 diagonal(double value) { return (mdg_mat3){{{value, 0, 0}, {0, value, 0}, {0, 0, value}}}; }

/* For any parent. The first has what the others leave of a move of them all. */
static mdg_mat3 jacobian(const mdg_system *system, const mdg_virtual_site *site, int32_t k) {
  if (site->kind == MDG_SITE_N) return diagonal(mdg_parents_of(system, site)[k].weight);
  mdg_moving arm[MDG_MOST_ARMS];
  find_arms(system, site, arm);
  if (k > 0) return jacobian_at(site, arm, k);
  mdg_mat3 rest = diagonal(1);
  for (int32_t other = 1; other < site->parent_count; other++) {
    const mdg_mat3 part = jacobian_at(site, arm, other);
    mdg_add_matrix(&rest, -1, &part);
  }
  return rest;
}

/* A bound on the largest singular value, by Gershgorin's circles of M M^T. It is exact for a multiple of 1. */
static double norm_of(const mdg_mat3 *m) {
  double largest = 0;
  for (int a = 0; a < 3; a++) {
    const mdg_vec3 products = mdg_apply(m, m->row[a]);
    largest = fmax(largest, fabs(products.x) + fabs(products.y) + fabs(products.z));
  }
  return sqrt(largest);
}

static double gain_of(const mdg_system *system, const mdg_virtual_site *site, int32_t k) {
  const mdg_mat3 rows = jacobian(system, site, k);
  return norm_of(&rows);
}

double mdg_site_gain(const mdg_system *system, const mdg_virtual_site *site) {
  double sum = 0;
  for (int32_t k = 0; k < site->parent_count; k++) sum += gain_of(system, site, k);
  return sum;
}

double mdg_site_rounding(const mdg_system *system, const mdg_virtual_site *site, const mdg_resolution *resolution) {
  double sum = mdg_resolution_at(resolution, mdg_norm(mdg_site_offset(system, site)));
  for (int32_t k = 1; k < site->parent_count; k++)
    sum += gain_of(system, site, k) * mdg_resolution_at(resolution, mdg_norm(mdg_site_arm(system, site, k)));
  return sum;
}

mdg_status mdg_allow_for_sites(const mdg_system *system, mdg_resolution *resolution, mdg_error *error) {
  if (!mdg_site_count(system) || system->topology->sites_as_given) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  double *astray, furthest = 0;
  MDG_NEW(&scratch, astray, system->atom_count, error);
  for (int64_t n = 0; n < mdg_site_count(system); n++) {
    const mdg_virtual_site *site = &system->topology->site[n];
    astray[site->atom] = mdg_site_rounding(system, site, resolution);
    for (int32_t k = 0; k < site->parent_count; k++) {
      const double inherited = astray[mdg_parents_of(system, site)[k].atom];
      if (inherited > 0) astray[site->atom] += gain_of(system, site, k) * inherited;
    }
    furthest = fmax(furthest, astray[site->atom]);
  }
  /* Either end of a separation may be a site, where an atom at each end made up one grid together. */
  resolution->grid = 2 * furthest - resolution->grid;
  return MDG_OK;
}

/* The Frobenius norm of the second derivatives of F . d by the arms, from differences of the first. */
static double curvature(const mdg_system *system, const mdg_virtual_site *site, mdg_vec3 force) {
  if (is_linear(site)) return 0;
  mdg_moving arm[MDG_MOST_ARMS], moved[MDG_MOST_ARMS];
  find_arms(system, site, arm);
  const double step = 1e-8 * system->cutoff;
  double squares = 0;
  for (int32_t k = 1; k < site->parent_count; k++) {
    const mdg_mat3 here = jacobian_at(site, arm, k);
    for (int n = 0; n < 3 * (site->parent_count - 1); n++) {
      for (int m = 0; m < MDG_MOST_ARMS; m++) moved[m] = arm[m];
      moved[n / 3].at.at[n % 3] += step;
      mdg_mat3 change = jacobian_at(site, moved, k);
      mdg_add_matrix(&change, -1, &here);
      squares += pow(mdg_norm(mdg_apply(&change, force)) / step, 2);
    }
  }
  return sqrt(squares);
}

/* The length of the vector of all the arms' errors. */
static double arm_error(const mdg_system *system, const mdg_virtual_site *site, const mdg_resolution *resolution) {
  double squares = 0;
  for (int32_t k = 1; k < site->parent_count; k++) {
    const double own = resolution->atom_grid ? resolution->atom_grid[mdg_parents_of(system, site)[k].atom] : 0;
    squares += pow(mdg_resolution_at(resolution, mdg_norm(mdg_site_arm(system, site, k))) + own, 2);
  }
  return sqrt(squares);
}

static void add_virial(const mdg_direct *direct, int32_t atom, mdg_vec3 arm, mdg_vec3 force) {
  mdg_add_outer(direct->exact.virial, 1, arm, force);
  mdg_add_outer(&direct->exact.atom_virial[atom], 1, arm, force);
}

static void spread_site(const mdg_system *system, const mdg_virtual_site *site, const mdg_resolution *resolution,
                        mdg_direct *direct) {
  mdg_atom_limits *own = &direct->limits.atom[site->atom];
  const mdg_vec3 force = direct->exact.force[site->atom], offset = mdg_site_offset(system, site);
  const double size = mdg_norm(force), r_error = arm_error(system, site, resolution);
  const double rounding = ROUNDINGS * resolution->roundoff * size, bent = curvature(system, site, force) * r_error;
  const double all_gains = mdg_site_gain(system, site);
  /* A linear site adds nothing to the virial, whatever the force on it. */
  const double doubt = rounding + (is_linear(site) ? 0 : own->force);
  double virial_limit = mdg_norm(offset) * doubt + 2 * all_gains * r_error * size;
  add_virial(direct, site->atom, mdg_scale(-1, offset), force);
  for (int32_t k = 0; k < site->parent_count; k++) {
    const int32_t atom = mdg_parents_of(system, site)[k].atom;
    const mdg_mat3 rows = jacobian(system, site, k);
    const mdg_vec3 share = mdg_apply(&rows, force), arm = mdg_site_arm(system, site, k);
    const double gain = norm_of(&rows);
    direct->exact.force[atom] = mdg_add(direct->exact.force[atom], share);
    add_virial(direct, site->atom, arm, share);
    virial_limit += mdg_norm(arm) * (gain * doubt + bent);

    /* The first parent's force may be what is left of F by all the others'. */
    mdg_atom_limits *limits = &direct->limits.atom[atom];
    limits->force += gain * own->force + (k ? gain * rounding + bent : all_gains * rounding + 2 * bent);
    limits->fit += gain * own->fit;
    limits->at_jump |= own->at_jump;
  }
  own->virial += virial_limit;
  direct->limits.virial += virial_limit;
  direct->exact.force[site->atom] = mdg_vec(0, 0, 0);
  own->force = resolution->underflow;
  own->fit = 0;
}

void mdg_direct_spread(const mdg_system *system, const mdg_resolution *resolution, mdg_direct *direct) {
  for (int64_t n = mdg_site_count(system) - 1; n >= 0; n--)
    spread_site(system, &system->topology->site[n], resolution, direct);
}

void mdg_spread_limits(const mdg_system *system, double *limit) {
  for (int64_t n = mdg_site_count(system) - 1; n >= 0; n--) {
    const mdg_virtual_site *site = &system->topology->site[n];
    for (int32_t k = 0; k < site->parent_count; k++)
      limit[mdg_parents_of(system, site)[k].atom] += gain_of(system, site, k) * limit[site->atom];
    limit[site->atom] = 0;
  }
}
