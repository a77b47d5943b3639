#include "harness/run/destination.h"

#include <string.h>
#include <sys/stat.h>

#include "core/product.h"
#include "harness/records/record.h"
#include "harness/run/campaign.h"

/* The files that these include are found out when they are read. */
mdg_status mdg_guard_inputs(const mdg_call *call, const char *output, mdg_error *error) {
  const mdg_request *request = &call->request;
  const char *const named[] = {request->conf,    request->top,        request->index,   request->restraints,
                               request->against, call->engine.forces, call->engine.lmp, request->gmx};
  mdg_guard_output(output);
  for (size_t n = 0; n < sizeof named / sizeof *named; n++)
    if (named[n]) MDG_TRY(mdg_guard_input(named[n], error));
  for (int64_t n = 0; n < request->backends.count; n++) MDG_TRY(mdg_guard_input(request->backends.at[n], error));
  for (int64_t n = 0; n < request->cases.count; n++) MDG_TRY(mdg_guard_input(request->cases.at[n], error));
  return MDG_OK;
}

/* NULL unless `path` is of a file that lies directly in --out DIR. */
static const char *name_in_folder(const mdg_request *request, const char *path) {
  const char *slash = strrchr(path, '/');
  if (request->out_file || !request->out_folder || !slash) return NULL;
  const size_t length = strlen(request->out_folder);
  return slash == path + length && strncmp(path, request->out_folder, length) == 0 ? slash + 1 : NULL;
}

/* Spares a trajectory from being read whole. */
static bool starts_as_object(const char *path) {
  char first = '\0';
  FILE *stream = fopen(path, "re");
  if (!stream) return false;
  const bool has_first = fscanf(stream, " %c", &first) == 1;
  (void)fclose(stream);
  return has_first && first == '{';
}

/* An empty file, as from mktemp, has nothing to lose. */
static mdg_status check_holds_record(const char *path, mdg_error *error) {
  struct stat about;
  if (stat(path, &about) != 0 || about.st_size == 0 || mdg_is_stream(path)) return MDG_OK;
  json_auto_t *record = NULL;
  const mdg_status status = starts_as_object(path) ? mdg_record_load(path, &record, error) : MDG_ERROR_INPUT;
  if (status != MDG_ERROR_INPUT) return status;
  return MDG_FAIL(error, MDG_ERROR_FILE,
                  "%.800s: not replaced, since it is not a record; move it, or name another file", path);
}

mdg_status mdg_check_record_path(const mdg_call *call, const char *path, mdg_error *error) {
  const mdg_request *request = &call->request;
  const char *name = name_in_folder(request, path);
  MDG_TRY(mdg_guard_inputs(call, path, error));
  if (name) return mdg_product_check_file(request->out_folder, name, error);
  MDG_TRY(mdg_check_writable(path, error));
  return check_holds_record(path, error);
}

mdg_status mdg_save_record_at(const mdg_request *request, const json_t *record, const char *path, mdg_error *error) {
  const char *name = name_in_folder(request, path);
  /* A hidden file is a draft, which no user names. */
  if (*basename(path) == '.' && !request->out_file) return mdg_record_save(record, path, error);
  if (name) return mdg_product_write_file(request->out_folder, name, mdg_record_write, record, error);
  MDG_TRY(check_holds_record(path, error));
  return mdg_record_save(record, path, error);
}

mdg_status mdg_check_destinations(const mdg_call *call, mdg_error *error) {
  if (call->request.shrink) MDG_TRY(mdg_check_shrink_folder(call, error));
  return call->request.out_file ? mdg_check_record_path(call, call->request.out_file, error) : MDG_OK;
}
