/* The files of a case, and another engine's forces for one. */
#include "core/words.h"
#include "harness/engines/engine.h"
#include "harness/engines/gromacs/tpr/dump.h"
#include "harness/gates/evaluate.h"
#include "harness/model/model.h"
#include "harness/verify/verify.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_ATOMS = 150, MOST_IMAGES = 1500, MOST_MESH_POINTS = 32 * 32 * 32 };

static mdg_target reference(void) { return (mdg_target){mdg_ref_backend(), {.precision = MDG_DOUBLE, .threads = 1}}; }

/* A valid case may take hours, with a range of a hundred boxes or a mesh of 10^9 points. */
static bool is_cheap(const mdg_system *system) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  double images = (double)system->atom_count, points = 1;
  for (int a = 0; a < 3; a++) {
    if (system->box.periodic[a]) images *= 1 + 2 * (system->cutoff + system->skin) * mdg_norm(reciprocal.row[a]);
    if (system->nonbonded) points *= system->nonbonded->mesh[a];
  }
  return system->atom_count <= MOST_ATOMS && images <= MOST_IMAGES && points <= MOST_MESH_POINTS;
}

/* What mdgauge/system.h promises a back end. */
static void check_system(const mdg_system *system) {
  if (system->atom_count < 1 || system->atom_count > MDG_MAX_ATOMS) fuzz_fail("the count of atoms is in range");
  if (!(system->cutoff >= 0 && system->skin >= 0 && isfinite(system->cutoff + system->skin)))
    fuzz_fail("the range is finite");
  for (int a = 0; a < 3; a++) {
    const mdg_vec3 edge = system->box.edges.row[a];
    if (!(edge.at[a] > 0) || !isfinite(edge.x + edge.y + edge.z)) fuzz_fail("the box has a volume");
  }
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (system->type[i] < 0 || system->type[i] >= system->type_count) fuzz_fail("each type is in range");
    if (i > 0 && system->id[i] <= system->id[i - 1]) fuzz_fail("ids rise");
    for (int a = 0; a < 3; a++)
      if (!isfinite(system->state->position[i].at[a])) fuzz_fail("each position is finite");
  }
}

static bool evaluate(mdg_status status, mdg_case *input) {
  if (!fuzz_accepted(status)) return false;
  check_system(&input->system);
  if (!is_cheap(&input->system) || !mdg_system_terms(&input->system)) return true;
  const mdg_target target = reference();
  mdg_outputs outputs;
  status = mdg_evaluate_once(&input->arena, &target, &input->system, MDG_WANT_ALL, &outputs, &fuzz_error);
  if (status == MDG_OK) return true;
  if ((status != MDG_ERROR_INPUT && status != MDG_ERROR_UNSTABLE) || !fuzz_error.message[0])
    fuzz_fail("a case that loads is evaluated, or refused with a cause");
  return true;
}

static mdg_status read_lammps(const char *script, const char *file, mdg_case *input) {
  return mdg_lammps.read(&(mdg_input){script, &(mdg_setting){"file", file}, file != NULL}, NULL, input, &fuzz_error);
}

static bool try_lammps(const char *script, const char *file) {
  MDG_SCOPED_CASE(input);
  return evaluate(read_lammps(script, file, &input), &input);
}

bool fuzz_script(const char *path) { return try_lammps(path, NULL); }

bool fuzz_data(const char *path) {
  return try_lammps("data-atomic.in", path) || try_lammps("data-ellipsoid.in", path) ||
         try_lammps("data-hybrid.in", path) || try_lammps("data-hybrid-bond.in", path);
}

bool fuzz_sw(const char *path) { return try_lammps("sw-alloy.in", path) || try_lammps("sw-real.in", path); }

bool fuzz_eam(const char *path) {
  return try_lammps("eam-funcfl.in", path) || try_lammps("eam-fs.in", path) || try_lammps("eam-alloy.in", path);
}

bool fuzz_tersoff(const char *path) { return try_lammps("tersoff-alloy.in", path); }

static mdg_status read_gromacs(const char *mdp, mdg_gromacs_files files, mdg_case *input) {
  return mdg_gromacs.read(&(mdg_input){.path = mdp, .files = files}, NULL, input, &fuzz_error);
}

static bool try_gromacs(const char *mdp, mdg_gromacs_files files) {
  MDG_SCOPED_CASE(input);
  return evaluate(read_gromacs(mdp, files, &input), &input);
}

/* Each of these finds conf.gro and topol.top where it names no other. */
bool fuzz_mdp(const char *path) { return try_gromacs(path, (mdg_gromacs_files){0}); }
bool fuzz_conf(const char *path) { return try_gromacs("molecules.mdp", (mdg_gromacs_files){.conf = path}); }
bool fuzz_top(const char *path) { return try_gromacs("terms.mdp", (mdg_gromacs_files){.top = path}); }
bool fuzz_ndx(const char *path) { return try_gromacs("groups.mdp", (mdg_gromacs_files){.index = path}); }

/* The input is a .tpr's dump. The linker sends here the call that would run GROMACS for it. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name */
__typeof__(mdg_tpr_run_dump) __wrap_mdg_tpr_run_dump;

mdg_status __wrap_mdg_tpr_run_dump(mdg_gmx *gmx, const char *path, mdg_bytes *text, bool *is_single) {
  MDG_TRY(mdg_read_file(&gmx->arena, path, &text->at, &text->size, gmx->error));
  *is_single = text->size % 2;
  return MDG_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */

bool fuzz_tpr(const char *path) { return try_gromacs(path, (mdg_gromacs_files){0}); }

/* `input` is read by the first call and kept. */
static bool verify(const char *path, const char *name, mdg_case *input) {
  if (!input->system.state &&
      !fuzz_accepted(mdg_engine_of(name)->read(&(mdg_input){.path = name}, NULL, input, &fuzz_error)))
    fuzz_fail("the companion case loads");
  MDG_SCOPED_ARENA(arena);
  const mdg_target target = reference();
  const mdg_verification task = {.path = path, .input = input, .reference = &target};
  mdg_verified result;
  return fuzz_accepted(mdg_verify(&arena, &task, &result, &fuzz_error));
}

bool fuzz_dump(const char *path) {
  static const char *const names[] = {"sw-alloy.in", "pairs.in", "planar.in"};
  static mdg_case inputs[MDG_LENGTH_OF(names)];
  for (size_t n = 0; n < MDG_LENGTH_OF(names); n++)
    if (verify(path, names[n], &inputs[n])) return true;
  return false;
}

bool fuzz_trr(const char *path) {
  static mdg_case input;
  return verify(path, "molecules.mdp", &input);
}
