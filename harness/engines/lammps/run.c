/* Running LAMMPS: for the forces of a written system, or timed, on the case's commands up to its first `run`. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/lammps.h"

enum { USUAL_WARM_UP = 100 };

mdg_status mdg_lmp_run_forces(mdg_runner *runner, mdg_error *error) {
  mdg_engine_call call;
  const mdg_engine_command command = {.arguments = "-in " MDG_INPUT_STEM ".in -log none -nocite", .with_options = true};
  return mdg_runner_run(runner, &command, &call, error);
}

void mdg_lmp_put_variables(FILE *stream, const mdg_case_source *source) {
  for (const mdg_setting *variable = source->settings; variable < source->settings + source->setting_count; variable++)
    MDG_PUT(stream, "variable %s index \"%s\"\n", variable->key, variable->value);
}

void mdg_lmp_put_copies(FILE *stream, const mdg_case_source *source) {
  if (source->copies > 1)
    MDG_PUT(stream, "replicate %" PRId64 " %" PRId64 " %" PRId64 "\n", source->copies, source->copies, source->copies);
}

static mdg_status write_script(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_case_source *source = context;
  mdg_lmp_put_variables(stream, source);
  (void)fputs(source->commands, stream);
  mdg_lmp_put_copies(stream, source);
  (void)fputs(
      "thermo_style custom step pe\nthermo_modify norm no\n"
      "run 0 post no\nprint \"Potential energy: $(pe:%.15g)\"\n"
      "run ${mdgauge_warm_up} post no\nprint \"Timed run:\"\nrun ${mdgauge_steps}\n",
      stream);
  return MDG_OK;
}

/* The box is not read, but LAMMPS wants one of the right kind. */
static mdg_status write_minimum(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_lmp_minimum *minimum = context;
  MDG_PUT(stream, "ITEM: TIMESTEP\n%" PRId64 "\nITEM: NUMBER OF ATOMS\n%" PRId64 "\n", minimum->step,
          minimum->atom_count);
  MDG_PUT(stream, "ITEM: BOX BOUNDS %spp pp pp\n", minimum->tilted ? "xy xz yz " : "");
  for (int a = 0; a < 3; a++) MDG_PUT(stream, "0 1%s\n", minimum->tilted ? " 0" : "");
  MDG_PUT(stream, "ITEM: ATOMS id x y z\n");
  for (int64_t i = 0; i < minimum->atom_count; i++) {
    MDG_PUT(stream, "%" PRId64, minimum->id[i]);
    mdg_put_vector(stream, minimum->position[i]);
    MDG_PUT(stream, "\n");
  }
  return MDG_OK;
}

static bool names_compressed_file(const char *line, size_t length) {
  static const char *const endings[] = {".gz", ".bz2", ".xz", ".lzma", ".lz4", ".zst"};
  for (size_t n = 0; n < sizeof endings / sizeof *endings; n++)
    if (memmem(line, length, endings[n], strlen(endings[n]))) return true;
  return false;
}

/* LAMMPS unpacks a data file by putting its path in a shell command as it is. A path with a blank is in quotes here. */
static mdg_status check_data_paths(const char *commands, mdg_error *error) {
  static const char command[] = "read_data ", special[] = "\"'`$;&|<>()[]{}*?!#~\\";
  for (const char *line = commands; *line; line = strchr(line, '\n') + 1) {
    if (strncmp(line, command, strlen(command)) != 0) continue;
    const char *path = line + strlen(command);
    if (names_compressed_file(path, strcspn(path, "\n")) && strcspn(path, special) < strcspn(path, " \n"))
      return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED,
                      "LAMMPS would give a compressed data file's path to a shell, and it has a blank or one of %s",
                      special);
  }
  return MDG_OK;
}

mdg_status mdg_lmp_prepare_commands(const mdg_case_source *source, const char *folder, mdg_error *error) {
  for (const mdg_lmp_minimum *minimum = source->minima; minimum; minimum = minimum->earlier)
    MDG_TRY(mdg_write_in(folder, minimum->file, write_minimum, minimum, error));
  return check_data_paths(source->commands, error);
}

mdg_status mdg_lmp_prepare_timing(mdg_peer *peer, mdg_error *error) {
  peer->start = &peer->input->system;
  peer->least_warm_up = peer->input->warmup_steps < 0 ? USUAL_WARM_UP : peer->input->warmup_steps;
  MDG_TRY(mdg_lmp_prepare_commands(&peer->input->source, peer->runner->folder, error));
  MDG_TRY(mdg_lmp_add_setups(peer, error));
  return mdg_write_in(peer->runner->folder, "case.in", write_script, &peer->input->source, error);
}

mdg_status mdg_lmp_run_timed(mdg_peer *peer, const mdg_peer_setup *setup, int64_t warm_up, int64_t steps,
                             mdg_peer_result *result, mdg_error *error) {
  char *arguments;
  MDG_TRY(mdg_text_printf(&peer->runner->arena, &arguments, error,
                          "-in case.in -log none -nocite -var mdgauge_warm_up %" PRId64 " -var mdgauge_steps %" PRId64
                          "%s%s",
                          warm_up, steps, *setup->options ? " " : "", setup->options));
  MDG_TRY(mdg_runner_call(peer->runner, setup->environment, arguments, &result->call, error));
  const char *output = result->call.output;
  const char *energy = mdg_output_after(output, "\nPotential energy:");
  const char *loop = mdg_output_after(mdg_output_after(output, "\nTimed run:"), "Loop time of");
  const char *use = strstr(loop, "% CPU use");
  while (use && use > loop && use[-1] != '\n') use--;
  result->energy = mdg_output_number(&energy);
  result->real_seconds = mdg_output_number(&loop) / (double)steps;
  result->cpu_seconds = use ? result->real_seconds * mdg_output_number(&use) / 100 : NAN;
  result->list_life = 1;
  return MDG_OK;
}
