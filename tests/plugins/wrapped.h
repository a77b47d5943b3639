/* The example in C, with the `create` and `forces` of the file that includes this. Those may call the example's. */
#ifndef MDG_TESTS_PLUGINS_WRAPPED_H
#define MDG_TESTS_PLUGINS_WRAPPED_H

#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

static mdg_status wrapped_create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error);
static mdg_status wrapped_forces(void *handle, const mdg_outputs *out, mdg_error *error);

const mdg_plugin *mdg_plugin_entry(void);
const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend;
  static mdg_plugin plugin;
  plugin = *example_entry();
  backend = *plugin.backend;
  backend.create = wrapped_create;
  backend.forces = wrapped_forces;
  plugin.backend = &backend;
  return &plugin;
}

#endif
