#include "harness/cli/destination.h"

#include <unistd.h>

#include "harness/files.h"
#include "harness/verify/inputs.h"

/* The files that these include are found out when they are read. */
static mdg_status guard_inputs(const mdg_arguments *arguments, const char *output, mdg_error *error) {
  const char *const named[] = {arguments->conf,   arguments->top,     arguments->index, arguments->against,
                               arguments->forces, arguments->backend, arguments->lmp,   arguments->gmx};
  mdg_guard_output(output);
  for (size_t n = 0; n < sizeof named / sizeof *named; n++)
    if (named[n]) MDG_TRY(mdg_guard_input(named[n], error));
  for (int64_t n = 0; n < arguments->operands.count; n++) MDG_TRY(mdg_guard_input(arguments->operands.at[n], error));
  return MDG_OK;
}

mdg_status mdg_check_record_path(const mdg_arguments *arguments, const char *path, mdg_error *error) {
  MDG_TRY(guard_inputs(arguments, path, error));
  return mdg_check_writable(path, error);
}

/* Shrinking a shrunk case into its own folder would overwrite it. */
static mdg_status check_shrink_folder(const mdg_arguments *arguments, mdg_error *error) {
  static const char *const extensions[] = {"in", "mdp", "dump", "trr"};
  for (size_t e = 0; e < sizeof extensions / sizeof *extensions; e++) {
    char path[PATH_MAX];
    MDG_TRY(mdg_path(path, error, "%s/" MDG_INPUT_STEM ".%s", arguments->shrink_folder, extensions[e]));
    MDG_TRY(mdg_check_record_path(arguments, path, error));
  }
  mdg_guard_output("");
  return MDG_OK;
}

mdg_status mdg_check_destinations(mdg_arguments *arguments, mdg_error *error) {
  if (arguments->shrink) MDG_TRY(check_shrink_folder(arguments, error));
  if (!arguments->out_file) return MDG_OK;
  if (mdg_is_open_as(arguments->out_file, STDOUT_FILENO)) arguments->json = true;
  return mdg_check_record_path(arguments, arguments->out_file, error);
}
