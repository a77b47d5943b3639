/* Handing a .tpr file to the user's GROMACS. */
#include <errno.h>
#include <string.h>
#include <zlib.h>

#include "harness/engines/gromacs/tpr/dump.h"

static void close_file(gzFile *file) {
  if (*file) (void)gzclose(*file);
}

/* zlib hands over a file that is not gzip as it is. */
mdg_status mdg_gmx_unpack(FILE *stream, const void *context, mdg_error *error) {
  const char *path = context;
  MDG_TRY(mdg_guard_input(path, error));
  __attribute__((cleanup(close_file))) gzFile file = gzopen(path, "rbe");
  if (!file) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot open: %s", path, strerror(errno));
  char chunk[1 << 16];
  for (int count; (count = gzread(file, chunk, sizeof chunk)) > 0;) (void)fwrite(chunk, 1, (size_t)count, stream);
  int code;
  (void)gzerror(file, &code);
  if (code == Z_OK) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", path,
                  code == Z_ERRNO ? strerror(errno) : "the gzip data are damaged or cut short");
}

static mdg_status explain(const char *path, mdg_status status, mdg_error *error) {
  if (status != MDG_ERROR_UNAVAILABLE && status != MDG_ERROR_UNSTABLE) return status;
  const mdg_error cause = *error;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: a .tpr is read by a GROMACS as new as its own, which --gmx names; %s",
                  path, cause.message);
}

mdg_status mdg_tpr_run_dump(mdg_gmx *gmx, const char *path, mdg_bytes *text, bool *is_single) {
  __attribute__((cleanup(mdg_runner_close))) mdg_runner runner = {0};
  mdg_error *error = gmx->error;
  MDG_TRY(explain(path, mdg_runner_open(&runner, &mdg_gromacs, gmx->input->gmx, error), error));
  MDG_TRY(mdg_write_in(runner.folder, "given.tpr", mdg_gmx_unpack, path, error));
  /* The variable gives vectors nine digits in place of six. */
  const mdg_engine_command command = {.variables = "GMX_PRINT_LONGFORMAT=1",
                                      .arguments = "dump -s given.tpr" MDG_GMX_PROMPTLY,
                                      .product = text,
                                      .product_arena = &gmx->arena};
  mdg_engine_call call;
  MDG_TRY(explain(path, mdg_runner_run(&runner, &command, &call, error), error));
  *is_single = strstr(call.output, "(single precision)");
  return MDG_OK;
}
