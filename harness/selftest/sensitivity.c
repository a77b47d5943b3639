/* The smallest relative error in a force that the gates catch, by bisection of its logarithm. */

#include "core/json.h"
#include "harness/records/record.h"
#include "harness/selftest/faulty.h"
#include "harness/selftest/selftest.h"

/* Nine halvings of sixteen decades leave 7%. */
enum { HALVINGS = 9 };
static const double smallest = 1e-16, largest = 1;

/* Among the vectors that are not zero; -1 if all are. */
static int64_t of_median_length(const mdg_vec3 *vectors, int64_t count) {
  int64_t present = 0;
  for (int64_t i = 0; i < count; i++) present += mdg_norm(vectors[i]) > 0;
  for (int64_t i = 0; i < count; i++) {
    const double length = mdg_norm(vectors[i]);
    int64_t longer = 0;
    for (int64_t j = 0; j < count; j++)
      longer += mdg_norm(vectors[j]) > length || (j < i && mdg_norm(vectors[j]) == length);
    if (length > 0 && longer == present / 2) return i;
  }
  return -1;
}

static void enlarge(const mdg_faulty *f, mdg_vec3 *vectors) {
  const int64_t count = f->now.atom_count,
                atom = vectors && f->seeded->one_atom ? of_median_length(vectors, count) : -1;
  if (atom >= 0) mdg_scale_vectors(vectors + atom, 1, 1 + f->seeded->size);
  if (!f->seeded->one_atom) mdg_scale_vectors(vectors, count, 1 + f->seeded->size);
}

static void enlarge_forces(mdg_faulty *f, const mdg_outputs *outputs) { enlarge(f, outputs->force); }
static void enlarge_torques(mdg_faulty *f, const mdg_outputs *outputs) { enlarge(f, outputs->torque); }

/* A constraint's force is its change of velocity. The kicks take the place of the velocities in `before`. */
static void enlarge_kicks(mdg_faulty *f, mdg_mat3 *virial) {
  (void)virial;
  const mdg_state *now = f->now.state;
  mdg_vec3 *kick = f->before.state->velocity;
  for (int64_t i = 0; i < f->now.atom_count; i++) kick[i] = mdg_sub(now->velocity[i], kick[i]);
  const int64_t atom = of_median_length(kick, f->now.atom_count);
  for (int64_t i = 0; i < f->now.atom_count; i++) {
    if (f->seeded->one_atom && i != atom) continue;
    now->velocity[i] = mdg_add_scaled(now->velocity[i], f->seeded->size, kick[i]);
    now->position[i] = mdg_add_scaled(now->position[i], f->seeded->size * f->now.time_step, kick[i]);
  }
}

static const mdg_fault probes[] = {
    {"Stillinger-Weber", .subject = "crystal", .gate = "forces", .outputs = enlarge_forces},
    {"Gay-Berne forces", .subject = "ellipsoids", .gate = "forces", .outputs = enlarge_forces},
    {"Gay-Berne torques", .subject = "ellipsoids", .gate = "forces", .outputs = enlarge_torques},
    {"lj/cut", .subject = "lj-cut", .gate = "forces", .outputs = enlarge_forces},
    {"EAM", .subject = "eam", .gate = "forces", .outputs = enlarge_forces},
    {"Tersoff", .subject = "tersoff", .gate = "forces", .outputs = enlarge_forces},
    {"Lennard-Jones", .subject = "gas", .gate = "forces", .outputs = enlarge_forces},
    {"reaction field and bonded", .subject = "molecules", .gate = "forces", .outputs = enlarge_forces},
    {"PME", .subject = "mesh", .gate = "forces", .outputs = enlarge_forces},
    {"LJ-PME", .subject = "lj-mesh", .gate = "forces", .outputs = enlarge_forces},
    {"LINCS", .subject = "molecules", .gate = "constraints", .lincs = enlarge_kicks},
    {"SETTLE", .subject = "molecules", .gate = "constraints", .settle = enlarge_kicks}};
enum { PROBES = sizeof probes / sizeof *probes };

static mdg_status is_caught(mdg_specimen *specimen, mdg_seeded *seeded, double size, bool *caught, mdg_error *error) {
  const mdg_gate *gate = mdg_gate_named(seeded->fault->gate);
  seeded->size = size;
  const mdg_target target = mdg_seed_fault(seeded, seeded->sound.options.precision);
  json_auto_t *checks = json_array();
  MDG_TRY(mdg_specimen_check(specimen, gate, &target, checks, error));
  *caught = mdg_first_failure(checks, 0);
  return MDG_OK;
}

/* An error that was seen to be caught; NaN if none was, as where the back end lacks the stage. */
static mdg_status bisect(mdg_specimen *specimen, mdg_seeded *seeded, double *least, mdg_error *error) {
  double low = smallest, high = largest;
  for (int n = 0; n < HALVINGS; n++) {
    const double middle = sqrt(low * high);
    bool caught;
    MDG_TRY(is_caught(specimen, seeded, middle, &caught, error));
    *(caught ? &high : &low) = middle;
  }
  *least = high < largest ? high : NAN;
  return MDG_OK;
}

static mdg_status measure(const mdg_self_test *test, int64_t index, json_t *rows, mdg_error *error) {
  mdg_seeded seeded = {.fault = &probes[index % PROBES], .sound = test->targets[index / PROBES]};
  const mdg_fault *probe = seeded.fault;
  const char *backend = seeded.sound.backend->name, *precision = mdg_precision_name(seeded.sound.options.precision);
  if (!mdg_self_test_covers(test, probe->subject)) return MDG_OK;
  MDG_PROGRESS(test->log, "bisecting %s on %s/%s", probe->name, backend, precision);
  MDG_SCOPED_SPECIMEN(specimen);
  MDG_TRY(mdg_specimen_make(mdg_self_case_named(probe->subject), test->first_seed, &specimen, error));
  bool fails_anyway;
  double all = NAN, one = NAN;
  MDG_TRY(is_caught(&specimen, &seeded, 0, &fails_anyway, error));
  if (!fails_anyway) MDG_TRY(bisect(&specimen, &seeded, &all, error));
  seeded.one_atom = true;
  if (!fails_anyway) MDG_TRY(bisect(&specimen, &seeded, &one, error));
  json_t *row = json_pack("{s:s, s:s, s:s, s:s, s:s, s:b, s:o, s:o}", "algorithm", probe->name, "backend", backend,
                          "precision", precision, "case", probe->subject, "gate", probe->gate, "false_alarm",
                          fails_anyway, "one_atom", mdg_json_rounded(one, 2), "all_atoms", mdg_json_rounded(all, 2));
  return mdg_json_append(rows, row, error);
}

mdg_status mdg_self_test_sensitivity(const mdg_self_test *test, json_t *result, mdg_error *error) {
  json_t *rows = json_array();
  MDG_TRY(mdg_json_set(result, "sensitivity", rows, error));
  return mdg_self_test_jobs(test, (int64_t)test->target_count * PROBES, measure, rows, error);
}
