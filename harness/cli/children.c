/* The commands that a run starts for itself. */
#include <signal.h>
#include <sys/prctl.h>

#include "harness/backends/plugin.h"
#include "harness/cli/command.h"
#include "harness/engines/lammps/library/library.h"
#include "harness/run/ahead.h"
#include "harness/run/processes.h"

/* A library that is refused is refused again in the parent, which says why. */
static mdg_status run_probe(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)call;
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
  mdg_loaded_plugin plugin;
  (void)mdg_plugin_load(arguments->operands.at[0], mdg_ref_backend(), &plugin, error);
  return MDG_OK;
}

static mdg_status run_process(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
  return mdg_serve_parent(call, arguments->operands.at[1], arguments->operands.at[2], error);
}

static mdg_status run_checks(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
  return mdg_check_for_parent(call, arguments->operands.at[1], arguments->operands.at[2], error);
}

static mdg_status run_lammps(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)call;
  (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
  return mdg_lmp_serve(arguments->operands, error);
}

const mdg_command mdg_lammps_process_command = {
    .name = MDG_LAMMPS_COMMAND,
    .operands = "SOCKET FOLDER LIBRARY SCRIPT [NAME VALUE...]",
    .details = "Holds LAMMPS for --backend lammps. It is not for use by hand.",
    .least_operands = 4,
    .most_operands = INT64_MAX,
    .run = run_lammps};

const mdg_command mdg_plugin_probe_command = {.name = MDG_PROBE_COMMAND,
                                              .operands = "LIBRARY",
                                              .details = "Tries whether loading crashes. It is not for use by hand.",
                                              .least_operands = 1,
                                              .most_operands = 1,
                                              .run = run_probe};

const mdg_command mdg_timing_process_command = {.name = MDG_PROCESS_COMMAND,
                                                .operands = "CASE STATE ROWS",
                                                .details = "One process of --processes. It is not for use by hand.",
                                                .least_operands = 3,
                                                .most_operands = 3,
                                                .options = MDG_TAKES(ATOMS) | MDG_TAKES(ENERGY_STEPS) |
                                                           MDG_TAKES(TIME_LIMIT) | MDG_CASE_OPTIONS |
                                                           MDG_TARGET_OPTIONS,
                                                .run = run_process};

const mdg_command mdg_checking_process_command = {.name = MDG_CHECKING_COMMAND,
                                                  .operands = "CASE STATE ROWS",
                                                  .details = "One process of --jobs. It is not for use by hand.",
                                                  .least_operands = 3,
                                                  .most_operands = 3,
                                                  .options = MDG_TAKES(ATOMS_LIST) | MDG_TAKES(GATE) |
                                                             MDG_TAKES(ENERGY_STEPS) | MDG_CASE_OPTIONS |
                                                             MDG_TARGET_OPTIONS,
                                                  .run = run_checks};
