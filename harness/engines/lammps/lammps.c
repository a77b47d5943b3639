/* LAMMPS's table, and its reader, which obeys a script up to its first `run` and turns what it then holds into a case.
 */
#include "harness/engines/lammps/lammps.h"

#include <inttypes.h>

#include "harness/engines/lammps/pair.h"
#include "harness/model/model.h"

static mdg_box export_box(const mdg_lmp_box *from) {
  mdg_box box = {.origin = from->cell.lo};
  for (int a = 0; a < 3; a++) {
    box.periodic[a] = mdg_lmp_periodic(from, a);
    for (int b = 0; b < 3; b++) box.edges.at[a][b] = from->cell.h.at[b][a];
  }
  return box;
}

static mdg_status export_atoms(mdg_lmp *lmp, const mdg_words *run, mdg_system *system) {
  MDG_TRY(mdg_lmp_rank_atoms(lmp));
  MDG_TRY(mdg_system_allocate(&lmp->result->arena, lmp->atoms.count, system, lmp->error));
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_lmp_atom *atom = &lmp->atoms.at[lmp->atoms.by_id[i].index];
    system->id[i] = atom->id;
    system->type[i] = atom->type;
    system->mass[i] = mdg_lmp_mass_of(lmp, atom);
    system->state->position[i] = atom->position;
    system->state->velocity[i] = atom->velocity;
    if (!isfinite(system->mass[i] * mdg_dot(atom->velocity, atom->velocity)))
      return MDG_BAD(run, "the kinetic energy of atom %" PRId64 " is not finite", atom->id);
    if (!system->state->orientation) continue;
    system->state->orientation[i] = mdg_lmp_body_of(lmp, atom)->orientation;
    system->state->angular_momentum[i] = mdg_lmp_body_of(lmp, atom)->angular_momentum;
  }
  return MDG_OK;
}

static mdg_status export_system(mdg_lmp *lmp) {
  const mdg_words run = {.place = lmp->first_run, .error = lmp->error};
  if (!lmp->box.defined) return MDG_BAD(&run, "there is no box: the script needs create_box or read_data");
  if (lmp->atoms.count == 0) return MDG_BAD(&run, "the box holds no atoms");
  MDG_TRY(mdg_lmp_require_masses(lmp, &run));
  MDG_TRY(mdg_lmp_settle(lmp, &run));

  mdg_system *system = &lmp->result->system;
  *system = (mdg_system){.units = lmp->units,
                         .box = export_box(&lmp->box),
                         .type_count = lmp->type_count,
                         .time_step = lmp->time_step,
                         .skin = lmp->skin,
                         .planar = lmp->dimension == 2};
  if (system->planar && (lmp->box.cell.tilt.y != 0 || lmp->box.cell.tilt.z != 0))
    return MDG_BAD(&run, "a box in two dimensions cannot have an xz or yz tilt");
  /* LAMMPS calls z periodic in two dimensions, but takes no images along it. */
  if (system->planar) system->box.periodic[2] = false;
  MDG_TRY(mdg_lmp_finish_pair(lmp));
  MDG_TRY(export_atoms(lmp, &run, system));
  return mdg_lmp_finish_bonds(lmp);
}

mdg_status mdg_lmp_export_forces(mdg_lmp *lmp, mdg_place place, mdg_case *now) {
  mdg_case *result = lmp->result;
  const mdg_log *log = lmp->log;
  lmp->first_run = place;
  lmp->result = now;
  lmp->log = NULL; /* the case itself gets the same notes */
  const mdg_status status = export_system(lmp);
  lmp->result = result;
  lmp->log = log;
  return status;
}

static mdg_status export_case(mdg_lmp *lmp) {
  MDG_TRY(export_system(lmp));
  MDG_TRY(mdg_lmp_finish_fixes(lmp));
  if (isfinite(mdg_kinetic_energy(&lmp->result->system))) return MDG_OK;
  return MDG_BAD_AT(lmp->error, lmp->first_run, "the kinetic energy is not finite");
}

static void note_skipped(const mdg_lmp *lmp, const mdg_lmp_skipped *skipped, const char *why) {
  if (skipped->names[0])
    MDG_NOTE(lmp->log, "%s:%" PRId64 ": %s: %s", skipped->first.path, skipped->first.line, why, skipped->names);
}

static mdg_status read_case(mdg_lmp *lmp, const mdg_setting *variables, int32_t variable_count) {
  char *generator_state;
  MDG_NEW(&lmp->arena, generator_state, (int64_t)gsl_rng_minstd->size, lmp->error);
  lmp->random = (gsl_rng){.type = gsl_rng_minstd, .state = generator_state};
  MDG_TRY(mdg_text_printf(&lmp->arena, &lmp->group_name[0], lmp->error, "all"));
  mdg_lmp_set_defaults(lmp);
  MDG_TRY(mdg_lmp_follow_temperature(lmp, (mdg_place){lmp->script, 0}, "compute thermo_temp all temp"));
  for (int32_t i = 0; i < variable_count; i++) MDG_TRY(mdg_lmp_preset_variable(lmp, &variables[i]));

  MDG_TRY(mdg_lmp_read_script(lmp));
  MDG_TRY(export_case(lmp));

  note_skipped(lmp, &lmp->tuning, "ignored, as output or tuning");
  note_skipped(lmp, &lmp->late, "ignored, as coming after the first run");
  for (int32_t i = 0; i < variable_count; i++)
    if (!mdg_lmp_variable_is_used(lmp, variables[i].key))
      MDG_NOTE(lmp->log, "%s: the case does not depend on variable %s", lmp->script, variables[i].key);
  return MDG_OK;
}

static mdg_status make_copies(mdg_input *input, mdg_case *result, mdg_error *error) {
  if (input->copies == 0) input->copies = mdg_nearest_edge(result->system.atom_count, input->atoms);
  result->source.copies = input->copies;
  if (input->copies == 1) return MDG_OK;
  const int64_t copies[3] = {input->copies, input->copies, input->copies};
  return mdg_system_replicate(&result->arena, &result->system, copies, &result->system, error);
}

static mdg_status read_input(mdg_input *input, const mdg_log *log, mdg_case *result, mdg_error *error) {
  mdg_lmp lmp = {.log = log, .error = error, .result = result, .script = input->path};
  result->engine = &mdg_lammps;
  result->warmup_steps = -1;
  result->run_steps = 0;
  result->no_dynamics = NULL;
  result->source.settings = input->settings;
  result->source.setting_count = input->setting_count;
  const mdg_status status = read_case(&lmp, input->settings, input->setting_count);
  mdg_lmp_forget_pair(&lmp);
  mdg_arena_clear(&lmp.arena);
  return status == MDG_OK ? make_copies(input, result, error) : status;
}

const mdg_engine mdg_lammps = {
    .name = "lammps",
    .title = "LAMMPS",
    .companions = "@(*.data|data.*|*.sw|*.eam|*.eam.alloy|*.eam.fs|*.tersoff)?(.gz)",
    .advice = "A LAMMPS case is named by its input script",
    .takes_variables = true,
    .read = read_input,
    .input_file = MDG_INPUT_STEM ".in",
    .forces_file = MDG_INPUT_STEM ".dump",
    .list_companion_files = mdg_lmp_list_files,
    .write_system = mdg_lmp_write_system,
    .option = "--lmp",
    .programs = (const char *const[]){"lmp", "lmp_mpi", "lmp_serial", NULL},
    .double_program = "lmp",
    .about_option = "-h",
    .version_label = "Massively Parallel Simulator -",
    .usual_precision = "double",
    .numbers_types = true,
    .run_forces = mdg_lmp_run_forces,
    .run_own = mdg_lmp_run_own,
    .prepare_timing = mdg_lmp_prepare_timing,
    .run_timed = mdg_lmp_run_timed,
    .answers = &mdg_lmp_answers,
};
