/* Writing to the caller's log. */
#ifndef MDG_CORE_LOG_H
#define MDG_CORE_LOG_H

#include "mdgauge/log.h"

/* A NULL log drops the line. */
__attribute__((format(printf, 3, 4))) void mdg_log_line(const mdg_log *log, mdg_log_kind kind, const char *format, ...);

#define MDG_NOTE(log, ...) mdg_log_line((log), MDG_LOG_NOTE, __VA_ARGS__)
#define MDG_PROGRESS(log, ...) mdg_log_line((log), MDG_LOG_PROGRESS, __VA_ARGS__)

#endif
