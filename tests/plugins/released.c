/* The example, in tables laid out as the headers of mdgauge 0.1.0 have them. Bytes that must not be read follow each.
 */
#include <stddef.h>

#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

_Static_assert(offsetof(mdg_system, sw) == 256 && offsetof(mdg_system, nonbonded) == 312 &&
                   offsetof(mdg_system, planar) == 352,
               "a released plug-in finds the system's members at these places");

typedef void (*entry)(void);

typedef struct {
  uint32_t size, version;
  const char *name, *description;
  uint32_t precisions;
  bool uses_gpu;
  const void *variants;
  entry describe_device, measure_ceilings, create, destroy, set_state, get_state, set_owned, set_list, update_list;
  entry forces, leapfrog, lincs, settle, run, observe, visit_pairs, get_counters, list_kernels, time_kernels, couple;
} released_backend;

typedef struct {
  uint32_t size, version;
  const released_backend *backend;
  int list;
  entry copy_to_device, free_on_device, set_forces, set_step_start;
} released_plugin;

const released_plugin *mdg_plugin_entry(void);
__attribute__((visibility("default"))) const released_plugin *mdg_plugin_entry(void) {
  enum { VERSION = 1, DOUBLE = 1, HOST_LIST = 1 };
  static const struct {
    released_backend table;
    int64_t beyond;
  } backend = {{.size = sizeof(released_backend),
                .version = VERSION,
                .name = "released",
                .precisions = DOUBLE,
                .create = (entry)create,
                .destroy = (entry)destroy,
                .set_state = (entry)set_state,
                .set_list = (entry)set_list,
                .forces = (entry)forces},
               -1};
  static const struct {
    released_plugin table;
    int64_t beyond;
  } plugin = {{sizeof(released_plugin), VERSION, &backend.table, HOST_LIST}, -1};
  return &plugin.table;
}
