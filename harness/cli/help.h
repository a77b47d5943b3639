/* What the program says about itself. */
#ifndef MDG_HARNESS_CLI_HELP_H
#define MDG_HARNESS_CLI_HELP_H

#include <stdio.h>

#include "harness/cli/command.h"

void mdg_print_overview(FILE *stream);
void mdg_print_help(const mdg_command *command);

#endif
