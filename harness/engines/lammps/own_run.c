/* LAMMPS on a case's own commands up to its first `run`, with other commands for output and lists. */
#include <inttypes.h>
#include <string.h>

#include "core/words.h"
#include "harness/engines/lammps/lammps.h"

#define TOTALS_LABEL "Totals for mdgauge:"
#define START_LABEL "Set up for mdgauge"

static bool starts_with(const char *line, const char *start) { return strncmp(line, start, strlen(start)) == 0; }

/* Where the case takes no steps, a fix such as `langevin` may add to the forces. */
static void put_commands(FILE *stream, const mdg_case *input) {
  for (const char *line = input->source.commands; *line; line = strchr(line, '\n') + 1) {
    if (input->no_dynamics && (starts_with(line, "fix ") || starts_with(line, "unfix "))) continue;
    if (starts_with(line, MDG_LMP_TUNING_MARK)) line += strlen(MDG_LMP_TUNING_MARK);
    MDG_PUT(stream, "%.*s\n", (int)strcspn(line, "\n"), line);
  }
  if (!input->no_dynamics) return;
  MDG_PUT(stream, "run_style verlet\nfix mdgauge_steps all nve\n");
  if (input->system.planar) MDG_PUT(stream, "fix mdgauge_plane all enforce2d\n");
}

static void put_output(FILE *stream, const mdg_system *system) {
  const bool turns = system->state->orientation;
  if (turns) MDG_PUT(stream, "compute mdgauge_q all property/atom quatw quati quatj quatk\n");
  MDG_PUT(stream, "dump mdgauge all custom %d own.dump id type x y z fx fy fz%s\n", MDG_OWN_FRAME_STEPS,
          turns ? " c_mdgauge_q[*] tqx tqy tqz" : "");
  MDG_PUT(stream, "dump_modify mdgauge format float %%.17g\ncompute mdgauge_p all pressure NULL virial\n");
  MDG_PUT(stream, "thermo_style custom step pe c_mdgauge_p[*]\nthermo_modify norm no\n");
}

static void put_run(FILE *stream, int steps) {
  MDG_PUT(stream, "run %d post no\nprint \"" TOTALS_LABEL " $(pe:%%.17g)", steps);
  for (int n = 1; n <= 6; n++) MDG_PUT(stream, " $(c_mdgauge_p[%d]*vol:%%.17g)", n);
  MDG_PUT(stream, "\"\n");
}

static mdg_status write_script(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_own_run *run = context;
  mdg_lmp_put_variables(stream, &run->input->source);
  put_commands(stream, run->input);
  mdg_lmp_put_copies(stream, &run->input->source);
  MDG_PUT(stream, "neigh_modify every 1 delay 0 check yes once no\nreset_timestep 0\ntimestep %.17g\n", run->time_step);
  put_output(stream, &run->input->system);
  MDG_PUT(stream, "print \"" START_LABEL "\"\n");
  put_run(stream, 0);
  put_run(stream, MDG_OWN_STEPS);
  return MDG_OK;
}

/* The pressure's elements are xx, yy, zz, xy, xz and yz. In two dimensions LAMMPS gives only those in the plane. */
static mdg_totals read_totals(const char **output, const mdg_system *system, int64_t step) {
  *output = mdg_output_after(*output, "\n" TOTALS_LABEL);
  mdg_totals totals = {.step = step, .potential = mdg_output_number(output), .has_virial = true, .is_mirrored = true};
  double w[6];
  for (int n = 0; n < 6; n++) w[n] = mdg_output_number(output) / system->units.energy_density_to_pressure;
  totals.virial = (mdg_mat3){{{w[0], w[3], w[4]}, {w[3], w[1], w[5]}, {w[4], w[5], w[2]}}};
  return totals;
}

static bool uses_suffix(const mdg_runner *runner, const mdg_case *input, const char *suffix) {
  for (int64_t n = 0; n < runner->options.count; n++)
    if (strcmp(runner->options.at[n], suffix) == 0) return true;
  char in_style[16], in_command[16];
  (void)snprintf(in_style, sizeof in_style, "/%s ", suffix);
  (void)snprintf(in_command, sizeof in_command, "suffix %s", suffix);
  char at_end[16];
  (void)snprintf(at_end, sizeof at_end, "/%s\n", suffix);
  const char *commands = input->source.commands;
  return strstr(commands, in_style) || strstr(commands, at_end) || strstr(commands, in_command);
}

static mdg_precision precision_of(const mdg_runner *runner, const mdg_case *input) {
  static const struct {
    const char *suffix, *label;
  } packages[] = {
      {"gpu", "GPU package precision:"}, {"kk", "KOKKOS package precision:"}, {"intel", "INTEL package precision:"}};
  for (size_t n = 0; n < MDG_LENGTH_OF(packages); n++) {
    const char *label = packages[n].label;
    const bool is_narrow =
        mdg_output_says(runner->about, label, "mixed") || mdg_output_says(runner->about, label, "single");
    if (is_narrow && uses_suffix(runner, input, packages[n].suffix)) return MDG_MIXED;
  }
  return MDG_DOUBLE;
}

mdg_status mdg_lmp_run_own(mdg_runner *runner, mdg_own_run *run, mdg_error *error) {
  MDG_TRY(mdg_lmp_prepare_commands(&run->input->source, runner->folder, error));
  MDG_TRY(mdg_write_in(runner->folder, "own.in", write_script, run, error));
  mdg_engine_call call = {.output = ""};
  const mdg_engine_command command = {.arguments = "-in own.in -nocite", .with_options = true};
  const mdg_status status = mdg_runner_run(runner, &command, &call, error);
  if (status == MDG_ERROR_UNSTABLE && !call.crashed && !strstr(call.output, "\n" START_LABEL)) return MDG_ERROR_INPUT;
  MDG_TRY(status);
  const char *output = call.output;
  if (!strstr(output, "\n" TOTALS_LABEL))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s printed no energy; its options must leave its output on the screen",
                    call.command);
  run->command = call.command;
  run->precision = precision_of(runner, run->input);
  /* Each MPI task numbers the atoms that it makes. */
  run->numbers_freely = !strstr(output, " on 1 procs ");
  run->totals[run->totals_count++] = read_totals(&output, &run->input->system, 0);
  run->totals[run->totals_count++] = read_totals(&output, &run->input->system, MDG_OWN_STEPS);
  return mdg_path(run->forces, error, "%s/own.dump", runner->folder);
}
