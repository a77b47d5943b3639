#include "harness/selftest/faulty.h"

/* Each ends with a NULL name. */
extern const mdg_fault mdg_output_faults[], mdg_molecular_faults[], mdg_sw_faults[], mdg_gayberne_faults[],
    mdg_lj_cut_faults[], mdg_eam_faults[], mdg_tersoff_faults[], mdg_site_faults[], mdg_restraint_faults[],
    mdg_list_faults[], mdg_step_faults[];

const mdg_fault *mdg_fault_at(int64_t index) {
  static const mdg_fault *const tables[] = {mdg_output_faults,   mdg_molecular_faults, mdg_sw_faults,
                                            mdg_gayberne_faults, mdg_lj_cut_faults,    mdg_eam_faults,
                                            mdg_tersoff_faults,  mdg_site_faults,      mdg_restraint_faults,
                                            mdg_list_faults,     mdg_step_faults,      NULL};
  for (const mdg_fault *const *table = tables; *table; table++)
    for (const mdg_fault *fault = *table; fault->name; fault++)
      if (index-- == 0) return fault;
  return NULL;
}

void mdg_scale_vectors(mdg_vec3 *vectors, int64_t count, double factor) {
  for (int64_t i = 0; vectors && i < count; i++) vectors[i] = mdg_scale(factor, vectors[i]);
}
