#include "harness/engines/engine.h"

#include <string.h>

/* The last takes any file that no other claims. */
const mdg_engine *const mdg_engines[MDG_ENGINE_COUNT] = {&mdg_gromacs, &mdg_lammps};

const mdg_engine *mdg_engine_of(const char *path) {
  int n = 0;
  while (n < MDG_ENGINE_COUNT - 1 && !mdg_engines[n]->claims(path)) n++;
  return mdg_engines[n];
}

const char *mdg_named_program(const mdg_engine *engine, const mdg_programs *programs) {
  return mdg_setting_value(programs->of, MDG_ENGINE_COUNT, engine->name);
}

const char *mdg_setting_value(const mdg_setting *settings, int32_t count, const char *key) {
  for (int32_t i = 0; i < count && key; i++)
    if (strcmp(settings[i].key, key) == 0) return settings[i].value;
  return NULL;
}

mdg_status mdg_list_written_files(const mdg_engine *engine, mdg_product *product, mdg_error *error) {
  product->name = engine->input_file;
  MDG_TRY(mdg_product_add(product, error, "%s", engine->input_file));
  MDG_TRY(engine->list_companion_files(product, error));
  return mdg_product_add(product, error, "%s", engine->forces_file);
}

mdg_status mdg_case_open_text(mdg_case *result, const char *path, mdg_text *text, mdg_error *error) {
  MDG_TRY(mdg_text_open(path, text, error));
  return mdg_case_add_file(result, path, error);
}

mdg_status mdg_case_add_file(mdg_case *result, const char *path, mdg_error *error) {
  mdg_case_files *files = &result->files;
  char *copy;
  MDG_TRY(mdg_text_printf(&result->arena, &copy, error, "%s", path));
  MDG_RESERVE(&result->arena, files->paths, files->capacity, files->count + 1, error);
  files->paths[files->count++] = copy;
  return MDG_OK;
}

mdg_status mdg_write_in(const char *folder, const char *name, mdg_file_writer writer, const void *context,
                        mdg_error *error) {
  char path[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s/%s", folder, name));
  return mdg_write_file(path, writer, context, error);
}
