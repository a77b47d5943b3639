/* Which checks a target must have passed to be timed. */
#ifndef MDG_HARNESS_TIMING_PERMIT_H
#define MDG_HARNESS_TIMING_PERMIT_H

#include "harness/gates/gates.h"

/* MDG_ERROR_NOT_PROVIDED, with the reason, unless the trial's checks allow it. They start at number `first`. */
mdg_status mdg_permit_timing(const mdg_trial *trial, size_t first, mdg_error *error);

#endif
