/* Loading a library, and refusing one whose tables cannot be used. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/files.h"
#include "harness/backends/adapter.h"
#include "harness/backends/plugin.h"
#include "harness/backends/python.h"
#include "harness/model/sites.h"

enum { LONGEST_NAME = 63, LARGEST_TABLE = 4096 };

bool mdg_names_plugin(const char *backend) {
  const char *suffix = backend ? strrchr(backend, '.') : NULL;
  return backend && (strchr(backend, '/') || (suffix && strcmp(suffix, ".so") == 0) || mdg_names_python(backend));
}

static mdg_status find_entry(const char *path, const mdg_plugin **entry, mdg_error *error) {
  if (access(path, R_OK) != 0) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: cannot read: %s", path, strerror(errno));
  if (mdg_names_python(path)) return mdg_python_load(path, entry, error);
  /* Without a slash, dlopen would search the system's folders. */
  char located[PATH_MAX];
  MDG_TRY(mdg_path(located, error, "%s%s", strchr(path, '/') ? "" : "./", path));
  void *library = dlopen(located, RTLD_NOW | RTLD_LOCAL);
  if (!library) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s cannot be loaded as a plug-in: %s", path, dlerror());
  const mdg_plugin *(*function)(void) = __extension__(const mdg_plugin *(*)(void)) dlsym(library, "mdg_plugin_entry");
  if (!function)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s is not an mdgauge plug-in: it does not export mdg_plugin_entry", path);
  *entry = function();
  return MDG_OK;
}

/* Both tables open with their size and version. `least` is the size up to the last entry that must be there. */
static mdg_status copy_table(const char *path, const char *type, const void *source, size_t least, size_t full,
                             void *copy, mdg_error *error) {
  if (!source) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: its %s table is NULL", path, type);
  uint32_t head[2];
  memcpy(head, source, sizeof head);
  const uint32_t size = head[0], version = head[1];
  if (version != MDG_BACKEND_VERSION)
    return MDG_FAIL(error, MDG_ERROR_INPUT,
                    "%s: its %s table has version %u, and this mdgauge takes version %d; rebuild it against this "
                    "mdgauge's headers",
                    path, type, version, MDG_BACKEND_VERSION);
  if (size < least || size > LARGEST_TABLE || size % sizeof(void *))
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: its %s table gives its size as %u; that must be sizeof(%s)", path,
                    type, size, type);
  for (size_t n = full; n < size; n++)
    if (((const char *)source)[n])
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: its %s table uses entries of a newer mdgauge than this", path, type);
  memcpy(copy, source, size < full ? size : full);
  return MDG_OK;
}

/* The name becomes a part of the names in a record. */
static bool is_fit_name(const char *name) {
  const size_t length = name ? strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.") : 0;
  return length > 0 && length <= LONGEST_NAME && !name[length] && strcmp(name, "ref") != 0 && strcmp(name, "gpu") != 0;
}

/* Each of these says what the tables need, or returns NULL. */

static const char *basic_need(const mdg_backend *own) {
  if (!is_fit_name(own->name)) return "a name of up to 63 letters, digits and _+-. that is neither ref nor gpu";
  if (!(own->precisions & (MDG_DOUBLE | MDG_MIXED))) return "MDG_DOUBLE or MDG_MIXED in `precisions`";
  if (!own->create || !own->destroy) return "`create` and `destroy`";
  if (!own->list_kernels != !own->time_kernels) return "both of `list_kernels` and `time_kernels`, or neither";
  for (const mdg_variant *variant = own->variants; variant && variant->key; variant++)
    if (!variant->values) return "`values` in each variant";
  return NULL;
}

static const char *list_need(const mdg_backend *own, const mdg_plugin *entry) {
  if (entry->list == MDG_OWN_LIST) return NULL;
  if (entry->list == MDG_CLUSTER_LIST || entry->list == MDG_VERLET_LIST) return "`launch`, to take the GPU's list";
  if (entry->list != MDG_HOST_LIST && entry->list != MDG_DEVICE_LIST) return "an mdg_list_source in `list`";
  if (!own->set_list || !own->forces) return "`set_list` and `forces`, to take the harness's list";
  if (own->run && entry->list == MDG_DEVICE_LIST) return "MDG_HOST_LIST or its own list, as it has `run`";
  if (own->run && !(own->get_state && own->update_list)) return "`get_state` and `update_list`, to run on that list";
  if (entry->list == MDG_DEVICE_LIST && !(entry->copy_to_device && entry->free_on_device))
    return "`copy_to_device` and `free_on_device`, to take a list in device memory";
  return NULL;
}

static const char *stage_need(const mdg_backend *own, const mdg_plugin *entry) {
  if (own->run) return NULL;
  const bool constrains = own->lincs || own->settle;
  if (!own->forces && !own->leapfrog && !constrains) return "`run`, or one of `forces`, `leapfrog`, `lincs`, `settle`";
  if (!own->set_state) return "`set_state`, which brings a stage its input";
  if ((own->leapfrog || constrains) && !own->get_state) return "`get_state`, which takes a stage's result";
  if (own->leapfrog && !own->forces && !entry->set_forces) return "`set_forces`, as it has `leapfrog` but no `forces`";
  if (constrains && !entry->set_step_start) return "`set_step_start`, as it constrains but has no `run`";
  if (own->couple) return "`run`, as it has `couple`";
  return NULL;
}

static const char *term_need(const mdg_backend *own, const mdg_plugin *entry) {
  if (!entry->terms) return NULL;
  if (entry->terms & ~(uint32_t)MDG_ALL_TERMS) return "only bits 1u << MDG_TERM_... that this mdgauge knows in `terms`";
  if (own->run) return "0 in `terms`, as it has `run`, whose steps need every term";
  return own->forces || entry->launch ? NULL : "`forces`, as it has `terms`";
}

static const char *launch_need(const mdg_backend *own, const mdg_plugin *entry) {
  if (own->run || own->forces || own->leapfrog || own->lincs || own->settle) return "`launch` or stages, not both";
  if (entry->list == MDG_OWN_LIST || entry->list == MDG_CLUSTER_LIST || entry->list == MDG_VERLET_LIST) return NULL;
  return "MDG_CLUSTER_LIST, MDG_VERLET_LIST or its own list, as it has `launch`";
}

static mdg_status open_whole(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                             mdg_error *error) {
  const mdg_loaded_plugin *plugin = target->adapter->state;
  if (mdg_site_count(system) && !(plugin->entry.features & MDG_FEATURE_SITES))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED,
                    "the case has virtual sites, and plug-in %s does not name MDG_FEATURE_SITES in its `features`",
                    plugin->own.name);
  MDG_TRY(mdg_plugin_knows_terms(plugin, system, error));
  MDG_TRY(mdg_instance_open(&(mdg_target){&plugin->own, target->options}, system, instance, error));
  const bool lacks_list = plugin->entry.list == MDG_HOST_LIST && !mdg_wants_host_list(&target->options);
  if (lacks_list) MDG_TRY(mdg_host_list_wrap(instance, error));
  return mdg_plugin_limit_steps(plugin, instance, error);
}

mdg_status mdg_plugin_adopt(const mdg_plugin *entry, const char *file, const mdg_backend *rest,
                            mdg_loaded_plugin *plugin, mdg_error *error) {
  const char *path = file ? file : "the request's `plugin`";
  *plugin = (mdg_loaded_plugin){0};
  MDG_TRY(copy_table(path, "mdg_plugin", entry, offsetof(mdg_plugin, list), sizeof *entry, &plugin->entry, error));
  MDG_TRY(copy_table(path, "mdg_backend", plugin->entry.backend, offsetof(mdg_backend, set_state), sizeof plugin->own,
                     &plugin->own, error));
  const char *need = basic_need(&plugin->own);
  if (!need) need = term_need(&plugin->own, &plugin->entry);
  if (!need) need = (plugin->entry.launch ? launch_need : list_need)(&plugin->own, &plugin->entry);
  if (!need && !plugin->entry.launch) need = stage_need(&plugin->own, &plugin->entry);
  if (need) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: the plug-in needs %s", path, need);

  plugin->adapter = (mdg_adapter){.table = plugin->own,
                                  .state = plugin,
                                  .open = open_whole,
                                  .arguments = file,
                                  .takes_opaque = plugin->entry.features & MDG_FEATURE_OPAQUE,
                                  .is_foreign = true,
                                  .file = file,
                                  .list_maker = plugin->entry.list == MDG_OWN_LIST ? NULL : "harness"};
  if (plugin->entry.launch)
    mdg_keep_on_device(plugin);
  else if (!plugin->own.run)
    mdg_compose(plugin, rest);
  return MDG_OK;
}

mdg_status mdg_plugin_load(const char *path, const mdg_backend *rest, mdg_loaded_plugin *plugin, mdg_error *error) {
  const mdg_plugin *entry = NULL;
  MDG_TRY(find_entry(path, &entry, error));
  return mdg_plugin_adopt(entry, path, rest, plugin, error);
}
