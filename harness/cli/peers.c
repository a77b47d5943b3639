/* mdgauge peers */
#include "harness/cli/command.h"
#include "harness/cli/watch.h"
#include "harness/run/campaign.h"

static mdg_status run_peers(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  (void)arguments;
  mdg_watch_reader(!call->request.out_file);
  return mdg_perform_peers(call, error);
}

const mdg_command mdg_peers_command = {
    .name = "peers",
    .operands = "[CASE...]",
    .summary = "the same case timed in an installed GROMACS or LAMMPS",
    .details =
        "Runs the gates on each case, checks that the case's own engine finds the same energy, then times\n"
        "the step in that engine and here by turns. With no case it takes the built-in ones at their quick sizes.\n"
        "Without --backend it uses the GPU if there is one, else the reference.",
    .most_operands = INT64_MAX,
    .options = MDG_TAKES(LMP) | MDG_TAKES(GATE) | MDG_TAKES(ENERGY_STEPS) | MDG_TAKES(OUT_FILE) |
               MDG_TAKES(TIME_LIMIT) | MDG_TAKES(ATOMS_LIST) | MDG_TAKES(LABEL) | MDG_CASE_OPTIONS | MDG_TARGET_OPTIONS,
    .run = run_peers};
