/* What every function of the public header does first. */
#ifndef MDG_HARNESS_API_ENTRY_H
#define MDG_HARNESS_API_ENTRY_H

#include <gsl/gsl_errno.h>
#include <locale.h>

#include "mdgauge/mdgauge.h"

/* The caller's request, or for NULL the defaults, at this library's size. It fails if a member is out of range. */
mdg_status mdg_take_request(const mdg_request *given, mdg_request *request, mdg_error *error);

/* The caller's settings that ours replace. */
typedef struct {
  locale_t locale;
  gsl_error_handler_t *gsl_handler;
  int threads; /* 0 if they are left alone */
} mdg_caller;

mdg_caller mdg_enter(int64_t threads);
void mdg_leave(const mdg_caller *caller);

/* For the rest of the scope numbers have a decimal point, GSL does not abort, and OpenMP has `threads` unless 0. */
#define MDG_ENTER(threads) __attribute__((cleanup(mdg_leave), unused)) const mdg_caller caller = mdg_enter(threads)

#endif
