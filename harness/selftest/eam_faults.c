/* Faults in the tables of the embedded-atom method. */
#include "harness/selftest/faulty.h"

static void densities_transposed(mdg_system *system) {
  const int64_t n = system->type_count;
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < i; j++) {
      const int32_t density = system->eam->pair[i * n + j].density;
      system->eam->pair[i * n + j].density = system->eam->pair[j * n + i].density;
      system->eam->pair[j * n + i].density = density;
    }
}

static void embedding_stops(mdg_system *system) {
  for (int32_t type = 0; type < system->type_count; type++) system->eam->type[type].density_limit = INFINITY;
}

static void spacing_off(mdg_system *system) {
  for (mdg_eam_table *table = system->eam->table; table < system->eam->table + system->eam->table_count; table++)
    table->spacing *= 1 + 1e-4;
}

const mdg_fault mdg_eam_faults[] = {
    {"eam-densities-transposed", "an atom gets the density that it gives to its partner", "eam", "forces",
     .model = densities_transposed},
    {"eam-embedding-stops", "past the end of its table, F has a slope but does not change", "eam", "gradient",
     .model = embedding_stops},
    {"eam-spacing-off", "tables are stretched by 0.01%, as by one knot in 10,000", "eam", "forces",
     .model = spacing_off},
    {NULL}};
