/* The example with its two-body term taken out, which the built-in back end then supplies. With "both" in $PLUGIN it
 * stays in, against what `terms` says. With "sloppy" the three-body term is too strong by 1e-6. */
#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry
#include "tests/plugins/chosen.h"

static mdg_status three_body_forces(void *handle, const mdg_outputs *out, mdg_error *error) {
  kernel *k = handle;
  const mdg_system *whole = k->system;
  mdg_sw_pair pairs[4];
  mdg_sw_triplet triplets[8];
  mdg_sw sw = *whole->sw;
  const int elements = sw.element_count;
  if (elements > 2) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "three-body takes at most two elements");
  for (int n = 0; n < elements * elements; n++) {
    pairs[n] = sw.pair[n];
    pairs[n].A = 0;
  }
  for (int n = 0; n < elements * elements * elements; n++) {
    triplets[n] = sw.triplet[n];
    triplets[n].lambda_epsilon *= is("sloppy") ? 1 + 1e-6 : 1;
  }
  if (!is("both")) sw.pair = pairs;
  sw.triplet = triplets;
  mdg_system system = *whole;
  system.sw = &sw;
  k->system = &system;
  const mdg_status status = forces(k, out, error);
  k->system = whole;
  return status;
}

const mdg_plugin *mdg_plugin_entry(void);
const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend;
  static mdg_plugin plugin;
  plugin = *example_entry();
  backend = *plugin.backend;
  backend.name = "three-body";
  backend.forces = three_body_forces;
  plugin.backend = &backend;
  plugin.terms = 1U << MDG_TERM_THREE_BODY;
  return &plugin;
}
