/* Position restraints for the gates. A well's stiffness times the error of the displacement bounds that of its force.
 */
#include "harness/model/potentials/restraints.h"

#include <float.h>

#include "harness/model/connections.h"
#include "harness/model/outputs.h"
#include "harness/oracle/potential.h"

enum { ROUNDINGS = 8 };

typedef struct {
  int64_t *first, *restraint; /* those of each atom */
} tables;

/* A restraint at one displacement. */
typedef struct {
  double energy;
  mdg_vec3 force;
  mdg_mat3 virial;
  double stiffness; /* a bound on the change of the force with the displacement */
  double distance;  /* along the axes that count */
} well;

static well harmonic_well(const mdg_position_restraint *restraint, mdg_vec3 d) {
  well w = {0};
  for (int a = 0; a < 3; a++) {
    const double k = restraint->weight.at[a];
    w.force.at[a] = -k * d.at[a];
    w.energy += k * d.at[a] * d.at[a] / 2;
    w.stiffness = fmax(w.stiffness, fabs(k));
  }
  return w;
}

/* A spring from the nearest point at the radius. Inside that, the force turns faster than the atom does. */
static well flat_well(const mdg_position_restraint *restraint, mdg_vec3 d) {
  int axes = 0;
  for (int a = 0; a < 3; a++) d.at[a] *= restraint->weight.at[a], axes += restraint->weight.at[a] != 0;
  well w = {.stiffness = fabs(restraint->k), .distance = mdg_norm(d)};
  if ((w.distance > restraint->radius) != (restraint->shape == MDG_KEEP_WITHIN)) return w;
  w.energy = restraint->k * pow(w.distance - restraint->radius, 2) / 2;
  if (w.distance == 0) return w;
  w.force = mdg_scale(restraint->k, mdg_sub(mdg_scale(restraint->radius / w.distance, d), d));
  if (axes > 1) w.stiffness *= fmax(1, restraint->radius / w.distance);
  return w;
}

static well well_at(const mdg_position_restraint *restraint, mdg_vec3 d) {
  well w = restraint->shape == MDG_HARMONIC_WELL ? harmonic_well(restraint, d) : flat_well(restraint, d);
  mdg_add_outer(&w.virial, 1, mdg_add(d, restraint->offset), w.force);
  for (int a = 0; a < 3; a++)
    for (int b = a + 1; b < 3; b++) w.virial.at[a][b] = w.virial.at[b][a];
  return w;
}

/* How far the force, the virial and the energy may be from those of a well. */
typedef struct {
  double force, virial, energy;
  bool at_jump;
} limits;

/* Halfway between two images of its point, an atom may be tied to either. */
static void allow_other_images(const mdg_box *box, const mdg_position_restraint *restraint, mdg_vec3 d, double reach,
                               limits *sum) {
  const well own = well_at(restraint, d);
  for (int n = 0; n < 27; n++) {
    const int cell[3] = {n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
    const mdg_vec3 image = mdg_add(d, mdg_combine_rows(&box->edges, mdg_vec(cell[0], cell[1], cell[2])));
    if (mdg_norm(image) - mdg_norm(d) > 2 * reach) continue;
    const well other = well_at(restraint, image);
    const double jump = mdg_norm(mdg_sub(other.force, own.force));
    sum->at_jump |= jump > own.stiffness * reach;
    sum->force += jump;
    sum->virial += mdg_matrix_distance(&other.virial, &own.virial);
    sum->energy += fabs(other.energy - own.energy);
  }
}

/* The displacement is known to `error`, and a numerical derivative changes it by up to `swept`. */
static limits limits_of(const mdg_scene *scene, const mdg_position_restraint *restraint, mdg_vec3 d, double error,
                        double swept) {
  const well w = well_at(restraint, d);
  const double rounding = ROUNDINGS * scene->resolution.roundoff, k = fabs(restraint->k);
  limits sum = {.force = w.stiffness * error + rounding * mdg_norm(w.force)};
  /* The curvature changes at the radius, and a force that pushes outwards turns round at the middle. */
  if (restraint->shape != MDG_HARMONIC_WELL) sum.force += mdg_kink_limit(k, w.distance - restraint->radius, swept / 2);
  sum.at_jump = restraint->shape == MDG_KEEP_BEYOND && w.distance <= error + swept;
  if (sum.at_jump) sum.force += 2 * k * restraint->radius;
  const double pull = mdg_norm(w.force) + sum.force + w.stiffness * swept;
  sum.energy = rounding * fabs(w.energy) + pull * (error + rounding * (mdg_norm(d) + swept));
  /* Mirroring the elements below the diagonal doubles their squares. */
  sum.virial = M_SQRT2 * ((mdg_norm(d) + mdg_norm(restraint->offset)) * sum.force + error * pull);
  allow_other_images(&scene->system->box, restraint, d, error + swept, &sum);
  return sum;
}

static void add_restraint(const mdg_scene *scene, const mdg_position_restraint *restraint, mdg_share *share) {
  const mdg_system *system = scene->system;
  const mdg_vec3 point = mdg_restraint_point(&system->box, restraint);
  const mdg_vec3 d = mdg_nearest_image(&system->box, mdg_sub(system->state->position[restraint->atom[0]], point));
  const well w = well_at(restraint, d);
  share->energy[MDG_TERM_POSITION_RESTRAINT] += w.energy;
  share->force = mdg_add(share->force, w.force);
  mdg_add_matrix(&share->virial, 1, &w.virial);

  /* The point is found in double precision. */
  const double error = mdg_resolution_at(&scene->resolution, mdg_norm(d) + restraint->radius) +
                       2 * DBL_EPSILON * (mdg_norm(point) + mdg_norm(restraint->offset));
  /* A strain is sized by half the cut-off, and moves a longer lever further. */
  const double sweep = scene->resolution.sweep, lever = mdg_norm(mdg_add(d, restraint->offset));
  const limits moved = limits_of(scene, restraint, d, error, sweep);
  const limits strained = limits_of(scene, restraint, d, error, sweep * 2 * lever / system->cutoff);
  share->at_jump |= moved.at_jump;
  share->force_limit += moved.force;
  share->virial_limit += strained.virial;
  share->energy_limit[MDG_TERM_POSITION_RESTRAINT] += fmax(moved.energy, strained.energy);
}

static void sum_atom(const mdg_scene *scene, int64_t atom, void *scratch, mdg_share *share) {
  (void)scratch;
  const tables *index = scene->tables;
  for (int64_t n = index->first[atom]; n < index->first[atom + 1]; n++)
    add_restraint(scene, &scene->system->topology->restraint[index->restraint[n]], share);
}

static mdg_status prepare(mdg_arena *arena, const mdg_system *system, const void **result, mdg_error *error) {
  const mdg_topology *topology = system->topology;
  tables *made;
  MDG_NEW(arena, made, 1, error);
  MDG_NEW(arena, made->first, system->atom_count + 1, error);
  MDG_NEW(arena, made->restraint, topology->restraint_count, error);
  for (int64_t n = 0; n < topology->restraint_count; n++) made->first[topology->restraint[n].atom[0]]++;
  for (int64_t i = 0; i < system->atom_count; i++) made->first[i + 1] += made->first[i];
  for (int64_t n = 0; n < topology->restraint_count; n++)
    made->restraint[--made->first[topology->restraint[n].atom[0]]] = n;
  *result = made;
  return MDG_OK;
}

const mdg_oracle mdg_restraints_oracle = {.kind = &mdg_restraints_kind, .prepare = prepare, .sum_atom = sum_atom};
