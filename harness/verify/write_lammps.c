/* A system as a LAMMPS script with its data and potential files. */
#include <inttypes.h>

#include "harness/verify/inputs.h"

static bool turns(const mdg_system *system, int64_t atom) { return system->inertia && system->inertia[atom].z > 0; }

static const mdg_gayberne_type *shape_of(const mdg_system *system, int64_t atom) {
  return &system->gayberne->type[system->type[atom]];
}

/* The model gives a point as a sphere of radius 1. Particles of one type must be written alike. */
static mdg_status find_points(mdg_arena *arena, const mdg_system *system, bool **point, mdg_error *error) {
  MDG_NEW(arena, *point, system->type_count, error);
  for (int32_t t = 0; t < system->type_count; t++)
    (*point)[t] =
        !system->gayberne || (system->gayberne->type[t].spherical && system->gayberne->type[t].semi_axes.x == 1);
  for (int64_t i = 0; i < system->atom_count; i++) (*point)[system->type[i]] &= !turns(system, i);
  return MDG_OK;
}

/* Writes the bonds unless `stream` is NULL, and returns their number. */
static int64_t put_bonds(FILE *stream, const mdg_system *system) {
  int64_t count = 0;
  for (int64_t i = 0; system->special_first && i < system->atom_count; i++)
    for (int64_t n = system->special_first[i]; n < system->special_first[i + 1]; n++) {
      const mdg_special *other = &system->special[n];
      if (other->bonds != 1 || other->atom < i) continue;
      count++;
      if (stream)
        MDG_PUT(stream, "%" PRId64 " 1 %" PRId64 " %" PRId64 "\n", count, system->id[i], system->id[other->atom]);
    }
  return count;
}

/* Along an axis that is not periodic, LAMMPS needs a box that holds the atoms. */
static mdg_box enclosing_box(const mdg_system *system) {
  mdg_box box = system->box;
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < a && !box.periodic[a]; b++) box.edges.at[a][b] = 0;
  const mdg_mat3 reciprocal = mdg_reciprocal(&box.edges);
  const mdg_vec3 origin = box.origin;
  for (int a = 0; a < 3; a++) {
    if (box.periodic[a]) continue;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < system->atom_count; i++) {
      const double along = box.edges.at[a][a] * mdg_dot(reciprocal.row[a], mdg_sub(system->state->position[i], origin));
      low = fmin(low, along);
      high = fmax(high, along);
    }
    const double margin = system->cutoff + system->skin + 1;
    box.origin.at[a] += low - margin;
    box.edges.at[a][a] = high - low + 2 * margin;
  }
  return box;
}

static bool is_tilted(const mdg_box *box, double share) {
  const double(*edge)[3] = box->edges.at;
  return fmax(fabs(edge[1][0]), fabs(edge[2][0])) > share * edge[0][0] || fabs(edge[2][1]) > share * edge[1][1];
}

static void put_box(FILE *stream, const mdg_box *box) {
  for (int a = 0; a < 3; a++)
    MDG_PUT(stream, "%.17g %.17g %clo %chi\n", box->origin.at[a], box->origin.at[a] + box->edges.at[a][a], "xyz"[a],
            "xyz"[a]);
  if (is_tilted(box, 0))
    MDG_PUT(stream, "%.17g %.17g %.17g xy xz yz\n", box->edges.at[1][0], box->edges.at[2][0], box->edges.at[2][1]);
}

static void put_atoms(FILE *stream, const mdg_system *system, const bool *point, bool bonded) {
  MDG_PUT(stream, "\nAtoms\n\n");
  for (int64_t i = 0; i < system->atom_count; i++) {
    MDG_PUT(stream, "%" PRId64 " %d", system->id[i], system->type[i] + 1);
    if (bonded) mdg_put_vector(stream, system->state->position[i]);
    if (system->gayberne) {
      const mdg_vec3 axes = shape_of(system, i)->semi_axes;
      const bool extended = !point[system->type[i]];
      MDG_PUT(stream, " %d %.17g", extended,
              system->mass[i] / (extended ? 4 * M_PI / 3 * axes.x * axes.y * axes.z : 1));
    }
    if (!bonded) mdg_put_vector(stream, system->state->position[i]);
    MDG_PUT(stream, bonded ? " 1\n" : "\n");
  }
  MDG_PUT(stream, "\nVelocities\n\n");
  for (int64_t i = 0; i < system->atom_count; i++) {
    MDG_PUT(stream, "%" PRId64, system->id[i]);
    mdg_put_vector(stream, system->state->velocity[i]);
    if (system->gayberne) mdg_put_vector(stream, system->state->angular_momentum[i]);
    MDG_PUT(stream, "\n");
  }
}

static void put_ellipsoids(FILE *stream, const mdg_system *system, const bool *point) {
  MDG_PUT(stream, "\nEllipsoids\n\n");
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (point[system->type[i]]) continue;
    const mdg_quaternion q = system->state->orientation[i];
    MDG_PUT(stream, "%" PRId64, system->id[i]);
    mdg_put_vector(stream, mdg_scale(2, shape_of(system, i)->semi_axes));
    MDG_PUT(stream, " %.17g %.17g %.17g %.17g\n", q.w, q.x, q.y, q.z);
  }
}

mdg_status mdg_write_lammps_data(FILE *stream, const void *context, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = context;
  bool *point;
  MDG_TRY(find_points(&scratch, system, &point, error));
  int64_t ellipsoids = 0;
  for (int64_t i = 0; i < system->atom_count; i++) ellipsoids += !point[system->type[i]];
  const int64_t bonds = put_bonds(NULL, system);
  MDG_PUT(stream, "Written by mdgauge\n\n%" PRId64 " atoms\n%d atom types\n", system->atom_count, system->type_count);
  if (ellipsoids) MDG_PUT(stream, "%" PRId64 " ellipsoids\n", ellipsoids);
  if (bonds) MDG_PUT(stream, "%" PRId64 " bonds\n1 bond types\n", bonds);
  const mdg_box box = enclosing_box(system);
  put_box(stream, &box);
  put_atoms(stream, system, point, bonds > 0);
  if (ellipsoids) put_ellipsoids(stream, system, point);
  if (bonds) MDG_PUT(stream, "\nBonds\n\n");
  (void)put_bonds(stream, system);
  return MDG_OK;
}

/* The tolerance that gives the pair's cut-off. */
static double tolerance_of(const mdg_sw_pair *pair) {
  const double short_by = pair->a * pair->sigma - pair->cutoff;
  return short_by > 0 ? exp(-fmin(pair->gamma, 1) * pair->sigma / short_by) : 0;
}

mdg_status mdg_write_sw_file(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_sw *sw = ((const mdg_system *)context)->sw;
  const int32_t n = sw->element_count;
  MDG_PUT(stream, "# i j k epsilon sigma a lambda gamma cos(theta0) A B p q tol\n");
  for (int32_t e = 0; e < n * n * n; e++) {
    const int32_t i = e / n / n, j = e / n % n, k = e % n;
    /* Of an entry with two different partners, only lambda epsilon and the angle count. */
    const mdg_sw_pair p = j == k ? sw->pair[i * n + j] : (mdg_sw_pair){.epsilon = 1};
    const double lambda = p.epsilon > 0 ? sw->triplet[e].lambda_epsilon / p.epsilon : 0;
    MDG_PUT(stream, "E%d E%d E%d %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g\n", i + 1, j + 1,
            k + 1, p.epsilon, p.sigma, p.a, lambda, p.gamma, sw->triplet[e].cos_theta0, p.A, p.B, p.p, p.q,
            tolerance_of(&p));
  }
  return MDG_OK;
}

static void put_masses(FILE *stream, const mdg_system *system) {
  for (int32_t t = 0; t < system->type_count; t++) {
    int64_t i = 0;
    while (i < system->atom_count && system->type[i] != t) i++;
    MDG_PUT(stream, "mass %d %.17g\n", t + 1, i < system->atom_count ? system->mass[i] : 1);
  }
}

/* LAMMPS takes a type that is mapped to NULL only under `hybrid`. */
static void put_sw(FILE *stream, const mdg_system *system) {
  const int32_t *element = system->sw->element_of_type;
  bool hybrid = false;
  for (int32_t t = 0; t < system->type_count; t++) hybrid |= element[t] < 0;
  MDG_PUT(stream, "pair_style %ssw%s", hybrid ? "hybrid " : "", system->sw->three_body ? "" : " threebody off");
  if (hybrid) MDG_PUT(stream, " zero %.17g", system->cutoff);
  MDG_PUT(stream, "\npair_coeff * * %s" MDG_INPUT_STEM ".sw", hybrid ? "sw " : "");
  for (int32_t t = 0; t < system->type_count; t++) {
    if (element[t] < 0) MDG_PUT(stream, " NULL");
    if (element[t] >= 0) MDG_PUT(stream, " E%d", element[t] + 1);
  }
  MDG_PUT(stream, "\n");
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++)
      if (element[a] < 0 || element[b] < 0) MDG_PUT(stream, "pair_coeff %d %d zero\n", a + 1, b + 1);
}

static void put_gayberne(FILE *stream, const mdg_system *system) {
  const mdg_gayberne *model = system->gayberne;
  MDG_PUT(stream, "pair_style gayberne %.17g %.17g %.17g %.17g\n", model->gamma, model->upsilon, model->mu,
          system->cutoff);
  bool shifted = false;
  for (int32_t a = 0; a < system->type_count; a++)
    for (int32_t b = a; b < system->type_count; b++) {
      const mdg_gayberne_pair *pair = &model->pair[a * system->type_count + b];
      shifted |= pair->offset != 0;
      MDG_PUT(stream, "pair_coeff %d %d %.17g %.17g", a + 1, b + 1, pair->epsilon, pair->sigma);
      mdg_put_vector(stream, model->type[a].well);
      mdg_put_vector(stream, model->type[b].well);
      MDG_PUT(stream, " %.17g\n", pair->cutoff);
    }
  if (shifted) MDG_PUT(stream, "pair_modify shift yes\n");
}

/* Integrates the mobile atoms that turn, or those that do not. */
static void put_integrator(FILE *stream, const mdg_system *system, bool turning) {
  enum { IDS_A_LINE = 16 };
  const char *name = turning ? "turning" : "moving";
  int64_t count = 0, listed = 0;
  for (int64_t i = 0; i < system->atom_count; i++) count += system->mobile[i] && turns(system, i) == turning;
  const bool all = count == system->atom_count;
  for (int64_t i = 0; i < system->atom_count && !all; i++) {
    if (!system->mobile[i] || turns(system, i) != turning) continue;
    if (listed++ % IDS_A_LINE == 0) MDG_PUT(stream, "group %s id", name);
    MDG_PUT(stream, " %" PRId64 "%s", system->id[i], listed % IDS_A_LINE == 0 || listed == count ? "\n" : "");
  }
  if (count) MDG_PUT(stream, "fix %s %s %s\n", name, all ? "all" : name, turning ? "nve/asphere" : "nve");
}

mdg_status mdg_write_lammps_script(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_system *system = context;
  const mdg_box box = enclosing_box(system);
  const bool bonded = put_bonds(NULL, system) > 0;
  MDG_PUT(stream, "# Written by mdgauge. In this folder: lmp -in " MDG_INPUT_STEM ".in\n");
  MDG_PUT(stream, "units %s\ndimension %d\nboundary", system->units.name, system->planar ? 2 : 3);
  for (int a = 0; a < 3; a++) MDG_PUT(stream, box.periodic[a] || (a == 2 && system->planar) ? " p" : " f");
  MDG_PUT(stream, "\natom_style %s\n", bonded ? "hybrid ellipsoid bond" : system->gayberne ? "ellipsoid" : "atomic");
  if (is_tilted(&box, 0.499)) MDG_PUT(stream, "box tilt large\n");
  if (bonded) {
    const double *factor = system->gayberne->special_factor;
    MDG_PUT(stream, "bond_style zero\nspecial_bonds lj %.17g %.17g %.17g\n", factor[1], factor[2], factor[3]);
  }
  MDG_PUT(stream, "read_data " MDG_INPUT_STEM ".data\n%s", bonded ? "bond_coeff 1\n" : "");
  if (bonded || system->sw) put_masses(stream, system);
  if (system->sw) put_sw(stream, system);
  if (system->gayberne) put_gayberne(stream, system);
  MDG_PUT(stream, "neighbor %.17g bin\nneigh_modify every 1 delay 0 check yes\ntimestep %.17g\n", system->skin,
          system->time_step);
  put_integrator(stream, system, false);
  put_integrator(stream, system, true);
  if (system->planar) MDG_PUT(stream, "fix plane all enforce2d\n");
  if (system->gayberne) MDG_PUT(stream, "compute q all property/atom quatw quati quatj quatk\n");
  MDG_PUT(stream, "dump forces all custom 1 " MDG_INPUT_STEM ".dump id type x y z fx fy fz%s\n",
          system->gayberne ? " c_q[1] c_q[2] c_q[3] c_q[4] tqx tqy tqz" : "");
  MDG_PUT(stream, "dump_modify forces format float %%.17g\nrun 0\n");
  return MDG_OK;
}
