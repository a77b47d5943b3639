/* A system as a LAMMPS script with its data and potential files. */
#include <inttypes.h>

#include "harness/engines/lammps/pair.h"

static bool turns(const mdg_system *system, int64_t atom) { return system->inertia && system->inertia[atom].z > 0; }

/* The semi-axes of each type; zero for a point. Particles of one type must be written alike. */
static mdg_status find_shapes(mdg_arena *arena, const mdg_system *system, mdg_vec3 **semi_axes, mdg_error *error) {
  MDG_NEW(arena, *semi_axes, system->type_count, error);
  for (const mdg_lmp_style *const *style = mdg_lmp_styles; *style; style++) {
    if (!(*style)->shape || !(*style)->count_parts(system)) continue;
    for (int64_t i = 0; i < system->atom_count; i++) {
      mdg_vec3 axes;
      if ((*style)->shape(system, system->type[i], &axes) || turns(system, i)) (*semi_axes)[system->type[i]] = axes;
    }
  }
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

/* Along an axis that is not periodic, LAMMPS needs a box that holds the atoms, and in a plane z = 0. */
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
    if (system->planar && a == 2) {
      low = fmin(low, -origin.z);
      high = fmax(high, -origin.z);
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

static void put_atoms(FILE *stream, const mdg_system *system, const mdg_vec3 *semi_axes, bool bonded) {
  MDG_PUT(stream, "\nAtoms\n\n");
  for (int64_t i = 0; i < system->atom_count; i++) {
    MDG_PUT(stream, "%" PRId64 " %d", system->id[i], system->type[i] + 1);
    mdg_vec3 position = system->state->position[i];
    if (system->planar) position.z = 0;
    if (bonded) mdg_put_vector(stream, position);
    if (system->state->orientation) {
      const mdg_vec3 axes = semi_axes[system->type[i]];
      const bool extended = axes.x > 0;
      MDG_PUT(stream, " %d %.17g", extended,
              system->mass[i] / (extended ? 4 * M_PI / 3 * axes.x * axes.y * axes.z : 1));
    }
    if (!bonded) mdg_put_vector(stream, position);
    MDG_PUT(stream, bonded ? " 1\n" : "\n");
  }
  MDG_PUT(stream, "\nVelocities\n\n");
  for (int64_t i = 0; i < system->atom_count; i++) {
    MDG_PUT(stream, "%" PRId64, system->id[i]);
    mdg_put_vector(stream, system->state->velocity[i]);
    if (system->state->orientation) mdg_put_vector(stream, system->state->angular_momentum[i]);
    MDG_PUT(stream, "\n");
  }
}

static void put_ellipsoids(FILE *stream, const mdg_system *system, const mdg_vec3 *semi_axes) {
  MDG_PUT(stream, "\nEllipsoids\n\n");
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (semi_axes[system->type[i]].x == 0) continue;
    const mdg_quaternion q = system->state->orientation[i];
    MDG_PUT(stream, "%" PRId64, system->id[i]);
    mdg_put_vector(stream, mdg_scale(2, semi_axes[system->type[i]]));
    MDG_PUT(stream, " %.17g %.17g %.17g %.17g\n", q.w, q.x, q.y, q.z);
  }
}

static mdg_status write_data(FILE *stream, const void *context, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = context;
  mdg_vec3 *semi_axes;
  MDG_TRY(find_shapes(&scratch, system, &semi_axes, error));
  int64_t ellipsoids = 0;
  for (int64_t i = 0; i < system->atom_count; i++) ellipsoids += semi_axes[system->type[i]].x > 0;
  const int64_t bonds = put_bonds(NULL, system);
  MDG_PUT(stream, "Written by mdgauge\n\n%" PRId64 " atoms\n%d atom types\n", system->atom_count, system->type_count);
  if (ellipsoids) MDG_PUT(stream, "%" PRId64 " ellipsoids\n", ellipsoids);
  if (bonds) MDG_PUT(stream, "%" PRId64 " bonds\n1 bond types\n", bonds);
  const mdg_box box = enclosing_box(system);
  put_box(stream, &box);
  put_atoms(stream, system, semi_axes, bonds > 0);
  if (ellipsoids) put_ellipsoids(stream, system, semi_axes);
  if (bonds) MDG_PUT(stream, "\nBonds\n\n");
  (void)put_bonds(stream, system);
  return MDG_OK;
}

static void put_masses(FILE *stream, const mdg_system *system) {
  for (int32_t t = 0; t < system->type_count; t++) {
    int64_t i = 0;
    while (i < system->atom_count && system->type[i] != t) i++;
    MDG_PUT(stream, "mass %d %.17g\n", t + 1, i < system->atom_count ? system->mass[i] : 1);
  }
}

/* In two dimensions a data file has only z = 0. */
static void put_heights(FILE *stream, const mdg_system *system) {
  for (int64_t i = 0; i < system->atom_count; i++) {
    const double z = system->state->position[i].z;
    if (z != 0) MDG_PUT(stream, "set atom %" PRId64 " z %.17g\n", system->id[i], z);
  }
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

static mdg_status write_script(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_system *system = context;
  const mdg_box box = enclosing_box(system);
  const bool bonded = put_bonds(NULL, system) > 0, ellipsoid = system->state->orientation;
  MDG_PUT(stream, "# Written by mdgauge. In this folder: lmp -in " MDG_INPUT_STEM ".in\n");
  MDG_PUT(stream, "units %s\ndimension %d\nboundary", system->units.name, system->planar ? 2 : 3);
  for (int a = 0; a < 3; a++) MDG_PUT(stream, box.periodic[a] || (a == 2 && system->planar) ? " p" : " f");
  MDG_PUT(stream, bonded ? "\natom_style hybrid %s bond\n" : "\natom_style %s\n", ellipsoid ? "ellipsoid" : "atomic");
  if (is_tilted(&box, 0.499)) MDG_PUT(stream, "box tilt large\n");
  if (bonded) mdg_lmp_put_bond_styles(stream, system);
  MDG_PUT(stream, "read_data " MDG_INPUT_STEM ".data\n%s", bonded ? "bond_coeff 1\n" : "");
  if (system->planar) put_heights(stream, system);
  mdg_lmp_put_pair_styles(stream, system, bonded);
  /* After the pair styles, since an EAM file sets masses too. */
  if (bonded || !ellipsoid) put_masses(stream, system);
  MDG_PUT(stream, "neighbor %.17g bin\nneigh_modify every 1 delay 0 check yes\ntimestep %.17g\n", system->skin,
          system->time_step);
  put_integrator(stream, system, false);
  put_integrator(stream, system, true);
  if (system->planar) MDG_PUT(stream, "fix plane all enforce2d\n");
  if (ellipsoid) MDG_PUT(stream, "compute q all property/atom quatw quati quatj quatk\n");
  MDG_PUT(stream, "dump forces all custom 1 " MDG_INPUT_STEM ".dump id type x y z fx fy fz%s\n",
          ellipsoid ? " c_q[1] c_q[2] c_q[3] c_q[4] tqx tqy tqz" : "");
  MDG_PUT(stream, "dump_modify forces format float %%.17g\nrun 0\n");
  return MDG_OK;
}

mdg_status mdg_lmp_write_system(const mdg_system *system, const char *folder, mdg_error *error) {
  MDG_TRY(mdg_lmp_write_potentials(system, folder, error));
  MDG_TRY(mdg_write_in(folder, MDG_INPUT_STEM ".data", write_data, system, error));
  return mdg_write_in(folder, mdg_lammps.input_file, write_script, system, error);
}
