/* The `invariance` gate without a reference. A search that misses an image misses other pairs once the atoms are
 * shifted, the box is repeated, or the same lattice has another cell. */
#include "core/json.h"
#include "harness/gates/disguise.h"
#include "harness/gates/each.h"
#include "harness/gates/opaque/gates.h"
#include "harness/gates/opaque/inquiry.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"

/* Coordinates of up to five edges round that much more coarsely. */
static const double COARSENESS = 5;

static int periodic_axes(const mdg_system *system) {
  return system->box.periodic[0] + system->box.periodic[1] + system->box.periodic[2];
}

static bool keeps_z(const mdg_system *system) { return system->planar || mdg_opaque_source_of(system)->has_z_axis; }

static mdg_status shift(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, mdg_disguise *result,
                        mdg_error *error) {
  MDG_TRY(mdg_disguise_move(arena, original, random, result, error));
  result->occasion = "after a shift of all atoms, and of each by whole box edges";
  for (int64_t i = 0; original->planar && i < original->atom_count; i++)
    result->system.state->position[i].z = original->state->position[i].z;
  return MDG_OK;
}

static mdg_status require_turnable(const mdg_system *system, mdg_error *error) {
  if (!mdg_opaque_source_of(system)->has_fixed_bodies) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "its particles cannot be turned");
}

/* Where the axes are not all alike, half a turn about z keeps each as it is. */
static mdg_status turn(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, mdg_disguise *result,
                       mdg_error *error) {
  MDG_TRY(require_turnable(original, error));
  if (!keeps_z(original) && periodic_axes(original) % 3 == 0)
    return mdg_disguise_turn(arena, original, random, result, error);
  result->occasion = "after half a turn about z";
  result->rotation.at[0][0] = result->rotation.at[1][1] = -1;
  MDG_TRY(mdg_system_copy(arena, original, &result->system, error));
  mdg_vec3 *c = &result->system.box.edges.row[2];
  *c = mdg_apply(&result->rotation, *c);
  mdg_disguise_turn_atoms(result);
  return MDG_OK;
}

static mdg_status replicate(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, mdg_disguise *result,
                            mdg_error *error) {
  if (!periodic_axes(original)) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "no axis is periodic");
  return mdg_disguise_replicate(arena, original, random, result, error);
}

/* `turn` only exchanges the axes of a periodic box. The cell a + b, b + c, c of the same lattice is lower triangular
 * only after a general rotation. It is narrower, so it is taken of the replicated system. */
static mdg_status recell(mdg_arena *arena, const mdg_system *original, const gsl_rng *random, mdg_disguise *result,
                         mdg_error *error) {
  MDG_TRY(require_turnable(original, error));
  if (periodic_axes(original) < 3 || keeps_z(original) || mdg_is_large(original))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "it is for small systems that are periodic along each axis");
  MDG_TRY(mdg_disguise_replicate(arena, original, random, result, error));
  result->occasion = "after replicating, in a turned and tilted cell of the same lattice";
  mdg_vec3 *edge = result->system.box.edges.row;
  edge[0] = mdg_add(edge[0], edge[1]);
  edge[1] = mdg_add(edge[1], edge[2]);
  result->rotation = mdg_frame_of(edge[0], edge[1]);
  for (int a = 0; a < 3; a++) {
    edge[a] = mdg_apply(&result->rotation, edge[a]);
    for (int b = a + 1; b < 3; b++) edge[a].at[b] = 0;
    for (int b = a - 1; b >= 0; b--) edge[a] = mdg_add_scaled(edge[a], -round(edge[a].at[b] / edge[b].at[b]), edge[b]);
  }
  mdg_disguise_turn_atoms(result);
  return MDG_OK;
}

static const struct {
  const char *name;
  mdg_disguiser *make;
} disguises[] = {{"shift", shift},
                 {"rotation", turn},
                 {"renumbering", mdg_disguise_renumber},
                 {"replication", replicate},
                 {"cell", recell}};

typedef struct {
  const mdg_probe *probe;
  mdg_disguiser *make;
  const char **occasion;
} masquerade;

/* Of an atom's copies, the one that is furthest from `expected` stands for all. */
static void keep_worse(const mdg_vec3 *copy, const mdg_vec3 *expected, int64_t count, mdg_vec3 *kept) {
  for (int64_t i = 0; kept && i < count; i++)
    if (mdg_norm(mdg_sub(copy[i], expected[i])) > mdg_norm(mdg_sub(kept[i], expected[i]))) kept[i] = copy[i];
}

static mdg_status evaluate_disguised(const void *context, const mdg_system *system, const mdg_outputs *expected,
                                     const mdg_outputs *got, mdg_error *error) {
  const masquerade *m = context;
  const int64_t count = system->atom_count;
  MDG_SCOPED_ARENA(scratch);
  gsl_rng random;
  mdg_disguise disguise = MDG_NO_DISGUISE;
  mdg_outputs disguised, of_copy;
  MDG_TRY(mdg_random_new(&scratch, m->probe->seed, &random, error));
  MDG_TRY(m->make(&scratch, system, &random, &disguise, error));
  *m->occasion = disguise.occasion;
  MDG_TRY(mdg_outputs_new(&scratch, disguise.system.atom_count, mdg_outputs_held(got), &disguised, error));
  MDG_TRY(mdg_outputs_new(&scratch, count, mdg_outputs_held(got), &of_copy, error));
  MDG_SCOPED_INSTANCE(instance);
  mdg_status status = mdg_instance_open(m->probe->target, &disguise.system, &instance, error);
  if (status == MDG_OK) status = mdg_evaluate_whole(&instance, &disguised, error);
  if (status != MDG_OK) {
    const mdg_error cause = *error;
    return MDG_FAIL(error, status, "%s, %.900s", disguise.occasion, cause.message);
  }
  mdg_unmask(&disguise, &disguised, 0, count, got);
  for (int64_t copy = 1; copy * count < disguise.system.atom_count; copy++) {
    mdg_unmask(&disguise, &disguised, copy, count, &of_copy);
    keep_worse(of_copy.force, expected->force, count, got->force);
    keep_worse(of_copy.torque, expected->torque, count, got->torque);
  }
  return MDG_OK;
}

/* How an energy or a virial is shared among the atoms is a convention, which may go by their order. */
static mdg_status examine(const mdg_trial *trial, mdg_probe *probe, mdg_evidence *evidence, mdg_error *error) {
  (void)trial;
  json_t *tried = json_array();
  MDG_TRY(mdg_json_set(evidence->details, "tried", tried, error));
  for (size_t n = 0; n < sizeof disguises / sizeof *disguises; n++) {
    mdg_agreement test = {.evaluate = evaluate_disguised,
                          .outputs = mdg_outputs_held(&probe->rest),
                          .coarseness = COARSENESS,
                          .mixes_copies = true};
    const masquerade m = {probe, disguises[n].make, &test.occasion};
    test.context = &m;
    const mdg_status status = mdg_test_agreement(probe, &test, evidence, error);
    /* A back end may decline a box or a size. What it did with the others still counts. */
    if (status == MDG_ERROR_NOT_PROVIDED) continue;
    MDG_TRY(status);
    MDG_TRY(mdg_json_append(tried, json_string(disguises[n].name), error));
    if (probe->is_last && mdg_shows_fault(evidence)) break;
  }
  return json_array_size(tried) ? MDG_OK : MDG_ERROR_NOT_PROVIDED;
}

mdg_status mdg_opaque_invariance(const mdg_trial *trial, mdg_error *error) {
  MDG_SCOPED_INQUIRY(inquiry, trial, "invariance");
  return mdg_examine(&inquiry, NULL, examine, error);
}
