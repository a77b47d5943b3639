/* A user's back end, loaded from a shared library. docs/plugins.md describes it. */
#ifndef MDG_HARNESS_BACKENDS_PLUGIN_H
#define MDG_HARNESS_BACKENDS_PLUGIN_H

#include <jansson.h>

#include "harness/backends/instance.h"
#include "mdgauge/plugin.h"

/* In the order of a step. */
typedef enum { MDG_STAGE_FORCES, MDG_STAGE_LEAPFROG, MDG_STAGE_SETTLE, MDG_STAGE_LINCS, MDG_STAGE_COUNT } mdg_stage;

extern const char *const mdg_stage_names[MDG_STAGE_COUNT];

/* `table` is the back end to put in a target. */
typedef struct {
  mdg_backend table;
  mdg_backend own; /* the library's two tables, at this program's sizes */
  mdg_plugin entry;
  const mdg_backend *rest; /* does the stages that the library lacks; NULL if that is a whole back end */
  const char *path;        /* as it was given */
  const char *arguments;   /* what follows --backend in a command that uses it so, quoted for the shell */
} mdg_loaded_plugin;

/* plugin_load.c */

/* Whether the value of --backend stands for a library. */
bool mdg_names_plugin(const char *backend);

/* The library stays loaded until the program ends. `path` must outlive `plugin`. */
mdg_status mdg_plugin_load(const char *path, const mdg_backend *rest, mdg_loaded_plugin *plugin, mdg_error *error);

/* NULL for any other table. */
const mdg_loaded_plugin *mdg_plugin_of(const mdg_backend *backend);

/* What mdg_instance_open does for a plug-in's table. */
mdg_status mdg_plugin_open(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                           mdg_error *error);

/* plugin_roles.c */

bool mdg_plugin_provides(const mdg_loaded_plugin *plugin, mdg_stage stage);

/* Whether it provides the stage, and the system has work for that. */
bool mdg_plugin_does(const mdg_loaded_plugin *plugin, const mdg_system *system, mdg_stage stage);

/* MDG_ERROR_NOT_PROVIDED if the gate would try only the built-in back end. */
mdg_status mdg_plugin_takes_part(const mdg_loaded_plugin *plugin, const mdg_system *system, const char *gate,
                                 mdg_error *error);

/* The library's file name, and who makes the list and does each stage. NULL if memory ran out. */
json_t *mdg_plugin_roles(const mdg_loaded_plugin *plugin);

/* compose.c */

/* Sets the entries of `table` that work on a handle, for a plug-in that has a `rest`. */
void mdg_composite_fill_table(mdg_loaded_plugin *plugin);
mdg_status mdg_composite_create(const mdg_loaded_plugin *plugin, const mdg_system *system, const mdg_options *options,
                                void **handle, mdg_error *error);

#endif
