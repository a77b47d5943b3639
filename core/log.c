#include "core/log.h"

#include <stdarg.h>
#include <stdio.h>

void mdg_log_line(const mdg_log *log, mdg_log_kind kind, const char *format, ...) {
  if (!log) return;
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  log->write(log->context, kind, line);
}
