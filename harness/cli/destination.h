/* Finding out before a long run whether its results can be written. Nothing is made or changed. */
#ifndef MDG_HARNESS_CLI_DESTINATION_H
#define MDG_HARNESS_CLI_DESTINATION_H

#include "harness/cli/command.h"

/* A record can be saved at `path`, which is none of the command's inputs. */
mdg_status mdg_check_record_path(const mdg_arguments *arguments, const char *path, mdg_error *error);

/* Settles --out FILE and --shrink-out, for any command. An --out that is standard output becomes --json. */
mdg_status mdg_check_destinations(mdg_arguments *arguments, mdg_error *error);

#endif
