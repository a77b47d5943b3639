/* The commands. Adding one takes a file, a line here, and a line in main.c's table. */
#ifndef MDG_HARNESS_CLI_COMMAND_H
#define MDG_HARNESS_CLI_COMMAND_H

#include <stdio.h>

#include "harness/cli/options.h"

typedef struct {
  const char *name, *operands;
  const char *summary; /* one line; NULL for a command that only the program itself runs */
  const char *details; /* for --help */
  int64_t least_operands, most_operands;
  mdg_option_set options;
  /* `call` starts with the arguments' requests. */
  mdg_status (*run)(mdg_call *call, const mdg_arguments *arguments, mdg_error *error);
} mdg_command;

extern const mdg_command mdg_suite_command, mdg_list_command, mdg_eval_command, mdg_simulate_command, mdg_check_command,
    mdg_bench_command, mdg_peers_command, mdg_verify_command, mdg_report_command, mdg_compare_command,
    mdg_history_command, mdg_nightly_command, mdg_merge_command, mdg_plugin_probe_command, mdg_timing_process_command,
    mdg_checking_process_command, mdg_lammps_process_command, mdg_complete_command, mdg_man_page_command,
    mdg_applicable_command;

/* Ends with NULL. */
extern const mdg_command *const mdg_commands[];

/* help.c. What the program says about itself. */

void mdg_print_overview(FILE *stream);
void mdg_print_help(const mdg_command *command);

/* self_test.c. mdgauge check --self-test and --sensitivity. */

#define MDG_SELF_TEST_OPTIONS \
  (MDG_TAKES(SELF_TEST) | MDG_TAKES(SEEDS) | MDG_TAKES(SENSITIVITY) | MDG_TAKES(QUICK) | MDG_TAKES(FULL))

static inline bool mdg_wants_self_test(const mdg_arguments *arguments) {
  return arguments->self_test || arguments->sensitivity || arguments->seeds || arguments->full;
}

mdg_status mdg_run_self_test(mdg_call *call, const mdg_arguments *arguments, mdg_error *error);

#endif
