/* The commands. Adding one takes a file, a line here, and a line in main.c's table. */
#ifndef MDG_HARNESS_CLI_COMMAND_H
#define MDG_HARNESS_CLI_COMMAND_H

#include "harness/cli/options.h"

typedef struct {
  const char *name, *operands;
  const char *summary; /* one line; NULL for a command that only the program itself runs */
  const char *details; /* for --help */
  int64_t least_operands, most_operands;
  uint64_t options;
  /* `call` starts with the arguments' requests. */
  mdg_status (*run)(mdg_call *call, const mdg_arguments *arguments, mdg_error *error);
} mdg_command;

extern const mdg_command mdg_suite_command, mdg_list_command, mdg_eval_command, mdg_simulate_command, mdg_check_command,
    mdg_bench_command, mdg_peers_command, mdg_verify_command, mdg_report_command, mdg_compare_command,
    mdg_history_command, mdg_nightly_command, mdg_merge_command, mdg_plugin_probe_command, mdg_timing_process_command,
    mdg_complete_command, mdg_man_page_command, mdg_applicable_command;

/* Ends with NULL. */
extern const mdg_command *const mdg_commands[];

#endif
