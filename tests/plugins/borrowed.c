/* A plug-in of forces alone for any potential. It borrows them from the reference in the program that loads it. */
#include <mdgauge/plugin.h>

const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {sizeof backend, MDG_BACKEND_VERSION, "borrowed", .precisions = MDG_DOUBLE};
  static const mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend};
  const mdg_backend *ref = mdg_ref_backend();
  backend.create = ref->create;
  backend.destroy = ref->destroy;
  backend.set_state = ref->set_state;
  backend.update_list = ref->update_list;
  backend.forces = ref->forces;
  backend.visit_pairs = ref->visit_pairs;
  return &plugin;
}
