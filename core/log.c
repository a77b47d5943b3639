#include "core/log.h"
#include "core/text.h"

#include <stdio.h>

void mdg_log_line(const mdg_log *log, mdg_log_kind kind, const char *format, ...) {
  if (!log) return;
  char line[1024];
  MDG_PRINT_ARGUMENTS(line, sizeof line, format);
  log->write(log->context, kind, line);
}
