/* mdgauge check --self-test and --sensitivity. */
#ifndef MDG_HARNESS_CLI_SELF_TEST_H
#define MDG_HARNESS_CLI_SELF_TEST_H

#include "harness/cli/command.h"

#define MDG_SELF_TEST_OPTIONS \
  (MDG_TAKES(SELF_TEST) | MDG_TAKES(SEEDS) | MDG_TAKES(SENSITIVITY) | MDG_TAKES(QUICK) | MDG_TAKES(FULL))

static inline bool mdg_wants_self_test(const mdg_arguments *arguments) {
  return arguments->self_test || arguments->sensitivity || arguments->seeds || arguments->full;
}

mdg_status mdg_run_self_test(mdg_call *call, const mdg_arguments *arguments, mdg_error *error);

#endif
