/* A user's back end, loaded from a shared library. docs/plugins.md describes it. */
#ifndef MDG_HARNESS_BACKENDS_PLUGIN_H
#define MDG_HARNESS_BACKENDS_PLUGIN_H

#include "harness/backends/adapter.h"
#include "mdgauge/plugin.h"

typedef struct {
  mdg_adapter adapter;
  mdg_backend own; /* the library's two tables, at this program's sizes */
  mdg_plugin entry;
} mdg_loaded_plugin;

/* plugin_load.c */

/* Whether the value of --backend stands for a library, or for a kernel in Python. */
bool mdg_names_plugin(const char *backend);

/* The library stays loaded until the program ends. `path` must outlive `plugin`, which must not be moved. */
mdg_status mdg_plugin_load(const char *path, const mdg_backend *rest, mdg_loaded_plugin *plugin, mdg_error *error);
/* The same for tables that are in memory already. `file` is NULL if they are the calling program's own. */
mdg_status mdg_plugin_adopt(const mdg_plugin *entry, const char *file, const mdg_backend *rest,
                            mdg_loaded_plugin *plugin, mdg_error *error);

/* features.c */

/* MDG_ERROR_NOT_PROVIDED if the plug-in would evaluate terms of the system that its `features` do not name. */
mdg_status mdg_plugin_knows_terms(const mdg_loaded_plugin *plugin, const mdg_system *system, mdg_error *error);

/* Where the `features` of a whole back end lack the system's integrator or coupling, wraps its instance so that the
 * entries which take steps say so, and the others work on. */
mdg_status mdg_plugin_limit_steps(const mdg_loaded_plugin *plugin, mdg_instance *instance, mdg_error *error);

/* compose.c */

/* Makes the plug-in's adapter one that leaves to `rest` what the plug-in lacks. */
void mdg_compose(mdg_loaded_plugin *plugin, const mdg_backend *rest);

/* on_device.c */

/* Makes it one whose `launch` runs inside the GPU back end. */
void mdg_keep_on_device(mdg_loaded_plugin *plugin);

#endif
