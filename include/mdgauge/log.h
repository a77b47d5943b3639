/* Notes and progress. Library code hands lines to the caller, who decides where they go. */
#ifndef MDGAUGE_LOG_H
#define MDGAUGE_LOG_H

typedef enum { MDG_LOG_NOTE, MDG_LOG_PROGRESS } mdg_log_kind;

typedef struct {
  void (*write)(void *context, mdg_log_kind kind, const char *line); /* `line` has no newline, and lasts for the call */
  void *context;
} mdg_log;

#endif
