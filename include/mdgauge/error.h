/* Errors. Library code returns a status and fills an mdg_error; it neither prints nor exits. */
#ifndef MDGAUGE_ERROR_H
#define MDGAUGE_ERROR_H

#include <stdarg.h>
#include <stdio.h>

typedef enum {
  MDG_OK = 0,
  MDG_ERROR_INPUT,        /* bad input or usage */
  MDG_ERROR_FILE,         /* a file cannot be written */
  MDG_ERROR_MEMORY,       /* host or device memory ran out */
  MDG_ERROR_DEVICE,       /* the device or its driver failed */
  MDG_ERROR_UNAVAILABLE,  /* the back end cannot run on this machine */
  MDG_ERROR_NOT_PROVIDED, /* the back end lacks the stage, potential or precision */
  MDG_ERROR_UNSTABLE      /* the system blew up */
} mdg_status;

typedef struct {
  char message[1024]; /* one sentence; starts with "FILE:LINE: " when it is about input */
} mdg_error;

__attribute__((format(printf, 2, 3))) static inline void mdg_error_write(mdg_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
}

/* Writes a printf-style message and yields `status`: return MDG_FAIL(error, MDG_ERROR_INPUT, "..."); */
#define MDG_FAIL(error, status, ...) (mdg_error_write((error), __VA_ARGS__), (status))

/* Passes a failure up to the caller. */
#define MDG_TRY(call)                          \
  do {                                         \
    const mdg_status mdg_tried = (call);       \
    if (mdg_tried != MDG_OK) return mdg_tried; \
  } while (0)

#endif
