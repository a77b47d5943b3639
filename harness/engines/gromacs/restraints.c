/* Position restraints: their lines, their points, and how those follow the box. */
#include "harness/engines/gromacs/coordinates.h"

enum { FIXED, SCALED, WITH_CENTRE }; /* the values of `refcoord-scaling` */
enum { GEOMETRIES = 8, MAX_PER_ATOM = 1024 };

/* The axes that count in each geometry, from 1: a sphere, a cylinder along z, three layers, and three cylinders. */
static const double geometries[GEOMETRIES][3] = {{1, 1, 1}, {1, 1, 0}, {1, 0, 0}, {0, 1, 0},
                                                 {0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}};

mdg_position_restraint mdg_gmx_flat_bottom(int geometry, double radius, double k) {
  const double *axis = geometries[geometry - 1];
  return (mdg_position_restraint){.shape = radius < 0 ? MDG_KEEP_BEYOND : MDG_KEEP_WITHIN,
                                  .weight = mdg_vec(axis[0], axis[1], axis[2]),
                                  .k = k,
                                  .radius = fabs(radius)};
}

int mdg_gmx_geometry_of(const mdg_position_restraint *restraint) {
  int geometry = GEOMETRIES;
  while (geometry > 1 && mdg_norm(mdg_sub(mdg_gmx_flat_bottom(geometry, 0, 0).weight, restraint->weight)) > 0)
    geometry--;
  return geometry;
}

mdg_status mdg_gmx_read_position_restraint(mdg_gmx *gmx, mdg_words *line) {
  static const mdg_gmx_function functions[] = {{.number = 1, .count = 3, .count_with_b = 6, .kind = MDG_BONDED_KINDS},
                                               {.number = 2, .count = 3, .count_with_b = 3, .kind = MDG_BONDED_KINDS}};
  mdg_gmx_molecule *molecule = &gmx->molecules.at[gmx->molecules.count - 1];
  int64_t atom, number;
  double p[6];
  MDG_TRY(mdg_take_integer(line, "an atom of the molecule type above", 1, molecule->atoms.count, &atom));
  MDG_TRY(mdg_take_integer(line, "the function", 1, 2, &number));
  MDG_TRY(mdg_gmx_take_parameters(line, &functions[number - 1], p));
  if (number == 2 && (p[0] != rint(p[0]) || p[0] < 1 || p[0] > GEOMETRIES))
    return MDG_BAD(line, "the geometry must be a whole number from 1 to %d", GEOMETRIES);
  if (molecule->restraints.count >= MAX_PER_ATOM * molecule->atoms.count)
    return MDG_BAD(line, "the molecule has over %d position restraints per atom", MAX_PER_ATOM);
  mdg_position_restraint restraint = {.shape = MDG_HARMONIC_WELL, .weight = mdg_vec(p[0], p[1], p[2])};
  if (number == 2) restraint = mdg_gmx_flat_bottom((int)p[0], p[1], p[2]);
  restraint.atom[0] = (int32_t)(atom - 1);
  MDG_GMX_PUSH(gmx, molecule->restraints, restraint);
  return MDG_OK;
}

/* The point of each atom, in the box of the coordinates. */
static mdg_status read_points(mdg_gmx *gmx, const mdg_system *system, const mdg_vec3 **points) {
  const char *path = gmx->input->files.restraints;
  *points = system->state->position;
  if (!path && !gmx->tpr) {
    MDG_NOTE(gmx->log,
             "the points of the position restraints are the coordinates in %s; --restraints names grompp's -r file",
             gmx->input->files.conf);
    return MDG_OK;
  }
  mdg_gmx_frame frame;
  MDG_TRY(path ? mdg_gmx_read_frame(gmx, path, &frame) : mdg_gmx_read_tpr_references(gmx, &frame));
  if (!path) path = gmx->input->path;
  if (gmx->scaling == SCALED && !frame.box.periodic[0])
    return MDG_BAD_AT(gmx->error, ((mdg_place){path, 0}), "there is no box, which refcoord-scaling = all needs");
  const mdg_mat3 reciprocal = mdg_reciprocal(gmx->scaling == SCALED ? &frame.box.edges : &system->box.edges);
  mdg_vec3 *made;
  MDG_NEW(&gmx->arena, made, gmx->atom_count, gmx->error);
  for (int64_t i = 0; i < gmx->atom_count; i++) {
    const mdg_vec3 position = frame.atoms.at[i].position, fraction = mdg_apply(&reciprocal, position);
    if (!(mdg_norm(fraction) <= MDG_GMX_MAX_BOXES_AWAY))
      return MDG_BAD_AT(gmx->error, ((mdg_place){path, frame.atoms.at[i].line}),
                        "the point is over %d box lengths from the box", MDG_GMX_MAX_BOXES_AWAY);
    made[i] = gmx->scaling == SCALED ? mdg_combine_rows(&system->box.edges, fraction) : position;
  }
  *points = made;
  return MDG_OK;
}

/* Of the points of one group of `comm-grps`. */
typedef struct {
  mdg_vec3 moment;
  double mass;
} centre;

/* Every atom of a molecule with a position restraint counts, restrained or not. The atoms of no group have a centre of
 * their own. `centre_of` gets each atom's. */
static mdg_status find_centres(mdg_gmx *gmx, const mdg_system *system, const mdg_vec3 *point, mdg_vec3 *centre_of) {
  const mdg_words names = mdg_gmx_option(gmx, "comm-grps");
  int32_t *group;
  centre *centres;
  MDG_NEW(&gmx->arena, group, gmx->atom_count, gmx->error);
  MDG_NEW(&gmx->arena, centres, names.count + 1, gmx->error);
  MDG_TRY(mdg_gmx_assign_groups(gmx, &names, group));
  int64_t i = 0;
  for (const mdg_gmx_block *block = gmx->blocks.at; block < gmx->blocks.at + gmx->blocks.count; block++) {
    const mdg_gmx_molecule *molecule = &gmx->molecules.at[block->molecule];
    for (const int64_t end = i + block->count * molecule->atoms.count; i < end; i++) {
      if (molecule->restraints.count == 0) continue;
      centre *own = &centres[group[i] + 1];
      own->moment = mdg_add_scaled(own->moment, system->mass[i], point[i]);
      own->mass += system->mass[i];
    }
  }
  for (i = 0; i < gmx->atom_count; i++) {
    const centre *own = &centres[group[i] + 1];
    if (own->mass > 0) centre_of[i] = mdg_scale(1 / own->mass, own->moment);
  }
  return MDG_OK;
}

static bool has_energy(const mdg_position_restraint *restraint) {
  return restraint->shape == MDG_HARMONIC_WELL ? mdg_norm(restraint->weight) != 0 : restraint->k != 0;
}

/* `scaled` is the part of each point that follows the box. */
static void tie_atoms(const mdg_gmx *gmx, const mdg_system *system, const mdg_vec3 *point, const mdg_vec3 *scaled) {
  mdg_topology *topology = system->topology;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  int32_t first = 0;
  for (const mdg_gmx_block *block = gmx->blocks.at; block < gmx->blocks.at + gmx->blocks.count; block++) {
    const mdg_gmx_molecule *molecule = &gmx->molecules.at[block->molecule];
    for (int64_t copy = 0; copy < block->count; copy++, first += (int32_t)molecule->atoms.count)
      for (int64_t n = 0; n < molecule->restraints.count; n++) {
        mdg_position_restraint restraint = molecule->restraints.at[n];
        const int32_t atom = restraint.atom[0] += first;
        restraint.fraction = mdg_apply(&reciprocal, scaled[atom]);
        restraint.offset = mdg_sub(point[atom], scaled[atom]);
        if (has_energy(&restraint)) topology->restraint[topology->restraint_count++] = restraint;
      }
  }
}

mdg_status mdg_gmx_place_restraints(mdg_gmx *gmx, mdg_system *system) {
  const char *path = gmx->input->files.restraints;
  int64_t count = 0;
  for (const mdg_gmx_block *block = gmx->blocks.at; block < gmx->blocks.at + gmx->blocks.count; block++)
    count += block->count * gmx->molecules.at[block->molecule].restraints.count;
  if (count == 0 && path) {
    MDG_SCOPED_TEXT(file);
    MDG_TRY(mdg_case_open_text(gmx->result, path, &file, gmx->error));
    MDG_NOTE(gmx->log, "%s is ignored, as the system has no position restraints; is -DPOSRES missing?", path);
  }
  if (count == 0) return MDG_OK;
  MDG_TRY(mdg_gmx_choice(gmx, "refcoord-scaling", "No|All|COM", &gmx->scaling));
  const mdg_vec3 *point;
  mdg_vec3 *centres;
  MDG_TRY(read_points(gmx, system, &point));
  MDG_NEW(&gmx->arena, centres, gmx->atom_count, gmx->error);
  if (gmx->scaling == WITH_CENTRE) MDG_TRY(find_centres(gmx, system, point, centres));
  MDG_NEW(&gmx->result->arena, system->topology->restraint, count, gmx->error);
  tie_atoms(gmx, system, point, gmx->scaling == SCALED ? point : centres);
  return MDG_OK;
}

/* Replication makes each copy's points follow its own corner of the box. With one file for the whole they would not
 * move at all, or would follow the mean of their copies' centres. */
void mdg_gmx_rescale_restraints(const mdg_gmx *gmx, const mdg_system *system) {
  const int64_t copies = system->atom_count / gmx->atom_count;
  if (gmx->scaling == SCALED || copies == 1) return;
  const int64_t each = system->topology->restraint_count / copies;
  for (int64_t n = 0; n < each; n++) {
    mdg_position_restraint *first = system->topology->restraint + n;
    mdg_vec3 shared = {{0}};
    for (int64_t copy = 0; copy < copies && gmx->scaling == WITH_CENTRE; copy++)
      shared = mdg_add_scaled(shared, 1 / (double)copies, first[copy * each].fraction);
    for (int64_t copy = 0; copy < copies; copy++) {
      mdg_position_restraint *own = &first[copy * each];
      own->offset = mdg_add(own->offset, mdg_combine_rows(&system->box.edges, mdg_sub(own->fraction, shared)));
      own->fraction = shared;
    }
  }
}
