/* The `gradient` gate without a reference: forces, torques and the virial against the back end's own energy. */
#include "harness/gates/opaque/gates.h"
#include "harness/gates/opaque/inquiry.h"
#include "harness/model/potentials/opaque.h"

enum { RANDOM_PATHS = 2, MOST_TYPE_PATHS = 8, NAME_SIZE = 128 };

/* Where one more form of the potential is to be tried, the size of the worst mismatch is needed. */
static bool is_settled(const mdg_probe *probe, const mdg_evidence *evidence) {
  return probe->is_last && mdg_shows_fault(evidence);
}

static const mdg_vec3 *drive_of(const mdg_probe *probe, bool turning) {
  return turning ? probe->rest.torque : probe->rest.force;
}

/* With more types than paths, a path takes every eighth. */
static void name_type_path(const mdg_system *system, int32_t first, bool turning, char name[NAME_SIZE]) {
  char type[NAME_SIZE / 2];
  mdg_name_type(system, first, type, sizeof type);
  (void)snprintf(name, NAME_SIZE, "as the atoms of type %s%s %s", type,
                 first + MOST_TYPE_PATHS < system->type_count ? " and of every eighth after it" : "",
                 turning ? "turn with their torques" : "move along their forces");
}

/* An error in proportion to the forces adds up along this path. */
static mdg_status follow_type(mdg_probe *probe, mdg_probe_path path, mdg_vec3 *direction, int32_t first,
                              mdg_evidence *evidence, mdg_error *error) {
  const mdg_system *system = &probe->system;
  const bool turning = path.deformation.turning;
  double moving = 0, along = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    mdg_vec3 drive = drive_of(probe, turning)[i];
    if (system->planar) drive = turning ? mdg_vec(0, 0, drive.z) : mdg_vec(drive.x, drive.y, 0);
    const double size = system->type[i] % MOST_TYPE_PATHS == first ? mdg_norm(drive) : 0;
    direction[i] = mdg_scale(size > 0 ? 1 / size : 0, drive);
    along += size;
    moving += size > 0;
  }
  if (moving == 0) return MDG_OK;
  char name[NAME_SIZE];
  name_type_path(system, first, turning, name);
  path.name = name;
  /* A force that is far below the others may be what is left of large terms, and has their errors. */
  path.scale = fmax(along, moving * (turning ? probe->typical_torque : probe->typical_force) / 10);
  return mdg_test_slope(probe, &path, evidence, error);
}

static mdg_status move_atoms(mdg_probe *probe, bool turning, mdg_evidence *evidence, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = &probe->system;
  mdg_vec3 *direction;
  MDG_NEW(&scratch, direction, system->atom_count, error);
  const double typical = turning ? probe->typical_torque : probe->typical_force;
  const mdg_probe_path path = {
      .start = system,
      .deformation = {.direction = direction, .turning = turning},
      .name = turning ? "as every atom turns at random" : "as every atom moves in a random direction",
      .lever = turning ? probe->spacing : 1,
      .scale = typical * sqrt((double)system->atom_count)};
  for (int32_t t = 0; t < system->type_count && t < MOST_TYPE_PATHS && !is_settled(probe, evidence); t++)
    MDG_TRY(follow_type(probe, path, direction, t, evidence, error));
  for (int n = 0; n < RANDOM_PATHS && !is_settled(probe, evidence); n++) {
    for (int64_t i = 0; i < system->atom_count; i++) direction[i] = mdg_probe_direction(probe, turning);
    MDG_TRY(mdg_test_slope(probe, &path, evidence, error));
  }
  return MDG_OK;
}

static mdg_status examine_forces(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  (void)trial;
  return move_atoms(probe, false, evidence, error);
}

static mdg_status examine_torques(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  (void)trial;
  if (!probe->rest.torque) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the back end gives no torques");
  MDG_TRY(move_atoms(probe, true, evidence, error));
  if (probe->typical_torque > 0 || mdg_shows_fault(evidence)) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "there are no torques, and turning the atoms changes nothing");
}

/* A slab is strained in its plane, and a cluster in every way. */
static bool is_strained(const mdg_system *system, int axis) {
  const bool *periodic = system->box.periodic;
  if (system->planar && axis == 2) return false;
  return periodic[axis] || !(periodic[0] || periodic[1] || periodic[2]);
}

static mdg_status strain_box(mdg_probe *probe, int a, int b, mdg_evidence *evidence, mdg_error *error) {
  const double count = (double)probe->system.atom_count;
  char name[NAME_SIZE];
  (void)snprintf(name, sizeof name, "under the strain %c%c", 'x' + a, 'x' + b);
  mdg_mat3 strain = {0};
  strain.at[a][b] = 1;
  /* The virial of a relaxed solid is near zero, but the terms of its sum are not. */
  const double of_terms = count * probe->typical_force * probe->spacing / 6;
  const double scale = fmax(mdg_matrix_distance(probe->rest.virial, &(mdg_mat3){0}), of_terms);
  const mdg_probe_path path = {&probe->system, {.strain = &strain}, name, 2 * probe->spacing, scale};
  const mdg_status status = mdg_test_slope(probe, &path, evidence, error);
  /* A back end may decline a tilted box. What it did with the others still counts. */
  return status == MDG_ERROR_NOT_PROVIDED && evidence->worst.comparisons ? MDG_OK : status;
}

static mdg_status examine_virial(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  static const int elements[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
  (void)trial;
  if (!probe->rest.virial) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the back end gives no virial");
  for (int n = 0; n < 6 && !is_settled(probe, evidence); n++)
    if (is_strained(&probe->system, elements[n][0]) && is_strained(&probe->system, elements[n][1]))
      MDG_TRY(strain_box(probe, elements[n][0], elements[n][1], evidence, error));
  return MDG_OK;
}

mdg_status mdg_opaque_gradient(const mdg_trial *trial, mdg_error *error) {
  bool settled;
  MDG_TRY(mdg_settle_without_energy(trial, "gradient", &settled, error));
  if (settled) return MDG_OK;
  MDG_SCOPED_INQUIRY(inquiry, trial, "gradient");
  inquiry.explains_noise = true;
  MDG_TRY(mdg_examine(&inquiry, NULL, examine_forces, error));
  if (mdg_inquiry_is_void(&inquiry)) return MDG_OK;
  if (trial->warm->state->orientation) MDG_TRY(mdg_examine(&inquiry, "torques", examine_torques, error));
  return mdg_examine(&inquiry, "virial", examine_virial, error);
}
