/* Faults in the parameters of Tersoff's potential. */
#include "harness/model/potentials/tersoff.h"
#include "harness/selftest/faulty.h"

static void cutoff_of_bond(mdg_system *system) {
  const int64_t n = system->tersoff->element_count;
  for (int64_t e = 0; e < n * n * n; e++) {
    const mdg_tersoff_entry *bond = mdg_tersoff_entry_of(system->tersoff, e / n / n, e % n, e % n);
    system->tersoff->entry[e].R = bond->R;
    system->tersoff->entry[e].D = bond->D;
  }
}

static void always_cubic(mdg_system *system) {
  for (int64_t e = 0; e < mdg_tersoff_entry_count(system->tersoff); e++) system->tersoff->entry[e].m = 3;
}

static void shift_ignored(mdg_system *system) { system->tersoff->shift = 0; }

const mdg_fault mdg_tersoff_faults[] = {
    {"tersoff-third-cutoff", "the third atom has the cut-off of i-k-k, not of i-j-k", "tersoff", "forces",
     .model = cutoff_of_bond},
    {"tersoff-always-cubic", "m is taken to be 3", "tersoff", "forces", .model = always_cubic},
    {"tersoff-shift-ignored", "distances are not shifted", "tersoff", "forces", .model = shift_ignored},
    {NULL}};
