/* What passes between a run and the processes that it starts: a warm state and a record, each in a nameless file that
 * does not outlive the run, however that ends. Both ends are the same build. */
#ifndef MDG_HARNESS_RUN_HANDOVER_H
#define MDG_HARNESS_RUN_HANDOVER_H

#include <jansson.h>
#include <stdio.h>

#include "core/log.h"
#include "harness/engines/catalog.h"

typedef struct {
  FILE *stream;
  char path[32]; /* the same in a child, which inherits the descriptor */
} mdg_shared_file;

mdg_status mdg_shared_open(mdg_shared_file *file, mdg_error *error);
void mdg_shared_close(mdg_shared_file *file);
void mdg_close_stream(FILE **stream);

/* NOLINTBEGIN(bugprone-macro-parentheses): they are declarations */
#define MDG_SCOPED_SHARED(name) __attribute__((cleanup(mdg_shared_close))) mdg_shared_file name = {0}
#define MDG_SCOPED_STREAM(name) __attribute__((cleanup(mdg_close_stream))) FILE *name
/* NOLINTEND(bugprone-macro-parentheses) */

/* `stream` may be NULL, from a failed fopen. `warm` is a copy in the case's arena. */
mdg_status mdg_write_warm(FILE *stream, const mdg_system *warm, mdg_error *error);
mdg_status mdg_read_warm(FILE *stream, mdg_case *input, mdg_system *warm, mdg_error *error);

/* A child's log. The parent shows the progress, by its own clock, and gets the notes with the record. */
mdg_log mdg_notes_into(json_t *notes);
void mdg_give_notes(const mdg_log *log, const json_t *record);

/* A child's last act: the record, with how its work ended, goes to the file at `path`. */
mdg_status mdg_hand_back(json_t *record, mdg_status status, const mdg_error *cause, const char *path, mdg_error *error);
/* Gives that record's notes, and then the child's error if it had one. Leaves the file empty for the next process. */
mdg_status mdg_take_back(const mdg_shared_file *file, const mdg_log *log, json_t **record, mdg_error *error);

#endif
