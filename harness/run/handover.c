#include "harness/run/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/json.h"
#include "harness/model/model.h"
#include "harness/records/record.h"

mdg_status mdg_shared_open(mdg_shared_file *file, mdg_error *error) {
  const int descriptor = memfd_create("mdgauge", 0);
  file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
  if (file->stream) return MDG_OK;
  mdg_error_write(error, "cannot make a file for a child process: %s", strerror(errno));
  if (descriptor >= 0) (void)close(descriptor);
  return MDG_ERROR_MEMORY;
}

void mdg_close_stream(FILE **stream) {
  if (*stream) (void)fclose(*stream);
  *stream = NULL;
}

void mdg_shared_close(mdg_shared_file *file) { mdg_close_stream(&file->stream); }

/* The state's arrays follow it. */
typedef struct {
  int64_t atom_count;
  mdg_box box;
  bool staggered, unconstrained;
} warm_head;

static bool move_bytes(FILE *stream, bool writing, void *bytes, size_t size) {
  return !bytes || (writing ? fwrite(bytes, 1, size, stream) : fread(bytes, 1, size, stream)) == size;
}

static bool move_state(FILE *stream, bool writing, const mdg_system *system) {
  const mdg_state *state = system->state;
  const size_t count = (size_t)system->atom_count;
  return move_bytes(stream, writing, state->position, count * sizeof *state->position) &&
         move_bytes(stream, writing, state->velocity, count * sizeof *state->velocity) &&
         move_bytes(stream, writing, state->orientation, count * sizeof *state->orientation) &&
         move_bytes(stream, writing, state->angular_momentum, count * sizeof *state->angular_momentum);
}

mdg_status mdg_write_warm(FILE *stream, const mdg_system *warm, mdg_error *error) {
  warm_head head = {warm->atom_count, warm->box, warm->staggered, warm->unconstrained};
  if (stream && move_bytes(stream, true, &head, sizeof head) && move_state(stream, true, warm) && fflush(stream) == 0)
    return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_MEMORY, "cannot hand the warm state to another process: %s", strerror(errno));
}

mdg_status mdg_read_warm(FILE *stream, mdg_case *input, mdg_system *warm, mdg_error *error) {
  MDG_TRY(mdg_system_copy(&input->arena, &input->system, warm, error));
  warm_head head;
  if (!stream || !move_bytes(stream, false, &head, sizeof head) || head.atom_count != warm->atom_count ||
      !move_state(stream, false, warm))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s no longer reads as the case that was warmed up", input->name);
  warm->box = head.box;
  warm->staggered = head.staggered;
  warm->unconstrained = head.unconstrained;
  return MDG_OK;
}

static void keep_note(void *notes, mdg_log_kind kind, const char *line) {
  if (kind == MDG_LOG_NOTE) (void)json_array_append_new(notes, mdg_json_text(line));
}

mdg_log mdg_notes_into(json_t *notes) { return (mdg_log){keep_note, notes}; }

void mdg_give_notes(const mdg_log *log, const json_t *record) {
  MDG_JSON_EACH (note, json_object_get(record, "notes")) MDG_NOTE(log, "%s", json_string_value(note));
}

mdg_status mdg_hand_back(json_t *record, mdg_status status, const mdg_error *cause, const char *path,
                         mdg_error *error) {
  MDG_TRY(mdg_json_set(record, "status", json_integer(status), error));
  MDG_TRY(mdg_json_set(record, "message", mdg_json_text(cause->message), error));
  MDG_SCOPED_STREAM(stream) = fopen(path, "we");
  if (stream && json_dumpf(record, stream, JSON_COMPACT) == 0 && fflush(stream) == 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_FILE, "cannot hand back the result: %s", strerror(errno));
}

mdg_status mdg_take_back(const mdg_shared_file *file, const mdg_log *log, json_t **record, mdg_error *error) {
  if (mdg_record_load(file->path, record, error) != MDG_OK || ftruncate(fileno(file->stream), 0) != 0)
    return MDG_FAIL(error, MDG_ERROR_DEVICE, "the process exited before it had a result");
  mdg_give_notes(log, *record);
  const mdg_status status = (mdg_status)json_integer_value(json_object_get(*record, "status"));
  return status == MDG_OK ? MDG_OK : MDG_FAIL(error, status, "%s", mdg_json_get_text(*record, "message"));
}
