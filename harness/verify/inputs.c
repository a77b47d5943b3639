#include "harness/verify/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static mdg_status write_one(const mdg_system *system, const char *folder, const char *extension, mdg_file_writer writer,
                            char path[PATH_MAX], mdg_error *error) {
  MDG_TRY(mdg_path(path, error, "%s/" MDG_INPUT_STEM ".%s", folder, extension));
  return mdg_write_file(path, writer, system, error);
}

mdg_status mdg_name_input(bool gromacs, mdg_product *product, mdg_error *error) {
  static const char *const of_lammps[] = {"in", "data", "sw", "dump", NULL};
  static const char *const of_gromacs[] = {"mdp", "gro", "top", "trr", NULL};
  product->name = gromacs ? MDG_INPUT_STEM ".mdp" : MDG_INPUT_STEM ".in";
  for (const char *const *extension = gromacs ? of_gromacs : of_lammps; *extension; extension++)
    MDG_TRY(mdg_product_add(product, error, MDG_INPUT_STEM ".%s", *extension));
  return MDG_OK;
}

mdg_status mdg_write_input(const mdg_system *system, const char *folder, char path[PATH_MAX], mdg_error *error) {
  if (system->nonbonded) {
    MDG_TRY(write_one(system, folder, "gro", mdg_write_gro, path, error));
    MDG_TRY(write_one(system, folder, "top", mdg_write_top, path, error));
    return write_one(system, folder, "mdp", mdg_write_mdp, path, error);
  }
  if (system->sw) MDG_TRY(write_one(system, folder, "sw", mdg_write_sw_file, path, error));
  MDG_TRY(write_one(system, folder, "data", mdg_write_lammps_data, path, error));
  return write_one(system, folder, "in", mdg_write_lammps_script, path, error);
}

/* Where the engine's own message starts; failing that, the end of its output. */
static const char *complaint(const char *output) {
  enum { TAIL = 300 };
  const char *start = strstr(output, "ERROR");
  if (!start) start = strstr(output, "Fatal error");
  const size_t length = strlen(output);
  return start ? start : output + (length > TAIL ? length - TAIL : 0);
}

static mdg_status run(const char *const *arguments, const char *folder, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_child child;
  MDG_TRY(mdg_run_program(&scratch, arguments, folder, &child, error));
  if (child.exit_status == 0) return MDG_OK;
  for (char *end = child.output; (end = strchr(end, '\n'));) *end = ' ';
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "%s ended with status %d: %.300s", arguments[0], child.exit_status,
                  complaint(child.output));
}

static mdg_status run_gromacs(const char *program, const char *folder, mdg_error *error) {
  const char *const mdp = MDG_INPUT_STEM ".mdp", *const gro = MDG_INPUT_STEM ".gro", *const top = MDG_INPUT_STEM ".top";
  const char *const tpr = MDG_INPUT_STEM ".tpr";
  /* A piece of a system draws warnings about its physics, such as a net charge. */
  const char *const grompp[] = {program, "-nobackup", "grompp", "-f", mdp,        "-c",  gro,
                                "-p",    top,         "-o",     tpr,  "-maxwarn", "100", NULL};
  const char *const mdrun[] = {program, "-nobackup", "mdrun",      "-deffnm", MDG_INPUT_STEM, "-rerun", gro,
                               "-nt",   "1",         "-notunepme", NULL};
  MDG_TRY(run(grompp, folder, error));
  return run(mdrun, folder, error);
}

mdg_status mdg_run_input(const mdg_system *system, const char *folder, const char *program, char path[PATH_MAX],
                         mdg_error *error) {
  /* The child starts in `folder`, where a relative path would lead elsewhere. */
  char here[PATH_MAX] = "", whole[PATH_MAX];
  const bool relative = program[0] != '/' && strchr(program, '/') && realpath(".", here);
  MDG_TRY(mdg_path(whole, error, "%s%s%s", here, relative ? "/" : "", program));
  MDG_TRY(mdg_path(path, error, "%s/" MDG_INPUT_STEM ".%s", folder, system->nonbonded ? "trr" : "dump"));
  if (remove(path) != 0 && errno != ENOENT)
    return MDG_FAIL(error, MDG_ERROR_FILE, "cannot replace %s: %s", path, strerror(errno));
  if (system->nonbonded) return run_gromacs(whole, folder, error);
  const char *const script = MDG_INPUT_STEM ".in";
  return run((const char *const[]){whole, "-in", script, "-log", "none", "-nocite", NULL}, folder, error);
}
