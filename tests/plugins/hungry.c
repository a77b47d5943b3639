/* The example in C, with too little memory for any case of more than 100 atoms. With HUNGRY=killed it ends as the
 * kernel ends a process that takes too much; with HUNGRY=waiting it says so and waits. */
#include <signal.h>
#include <unistd.h>

#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

static mdg_status create_small(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  if (system->atom_count <= 100) return create(system, options, handle, error);
  const char *how = getenv("HUNGRY");
  if (how && strcmp(how, "killed") == 0) (void)raise(SIGKILL);
  if (how && strcmp(how, "waiting") == 0 && fputs("waiting for memory\n", stderr) >= 0) (void)sleep(600);
  return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of device memory");
}

const mdg_plugin *mdg_plugin_entry(void);
const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend;
  static mdg_plugin plugin;
  plugin = *example_entry();
  backend = *plugin.backend;
  backend.create = create_small;
  plugin.backend = &backend;
  return &plugin;
}
