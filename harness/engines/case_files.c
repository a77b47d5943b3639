#include "harness/engines/case_files.h"

mdg_status mdg_case_open_text(mdg_case *result, const char *path, mdg_text *text, mdg_error *error) {
  mdg_case_files *files = &result->files;
  char *copy;
  MDG_TRY(mdg_text_open(path, text, error));
  MDG_TRY(mdg_text_printf(&result->arena, &copy, error, "%s", path));
  MDG_RESERVE(&result->arena, files->paths, files->capacity, files->count + 1, error);
  files->paths[files->count++] = copy;
  return MDG_OK;
}
