#include "tests/support/systems.h"

#include <gsl/gsl_randist.h>

#include "harness/model/model.h"
#include "tests/support/check.h"

static mdg_status make_potential(mdg_arena *arena, int elements, mdg_system *system) {
  mdg_sw *sw;
  MDG_NEW(arena, sw, 1, &test_error);
  MDG_NEW(arena, sw->element_of_type, system->type_count, &test_error);
  MDG_NEW(arena, sw->pair, (int64_t)elements * elements, &test_error);
  MDG_NEW(arena, sw->triplet, (int64_t)elements * elements * elements, &test_error);
  sw->element_count = elements;
  sw->three_body = true;
  for (int type = 0; type < system->type_count; type++) sw->element_of_type[type] = type < elements ? type : -1;
  for (int i = 0; i < elements; i++) {
    for (int j = 0; j < elements; j++) {
      const double step = i + j;
      mdg_sw_pair *pair = &sw->pair[i * elements + j];
      *pair = (mdg_sw_pair){.epsilon = 2.1683 - 0.13 * step,
                            .sigma = 2.0951 + 0.03 * step,
                            .a = 1.8 - 0.01 * step,
                            .gamma = 1.2 + 0.05 * step,
                            .A = 7.049556277 + 0.2 * step,
                            .B = 0.6022245584 + 0.02 * step,
                            .p = 4 + 0.3 * step,
                            .q = 0.2 * step};
      pair->cutoff = pair->a * pair->sigma;
      system->cutoff = fmax(system->cutoff, pair->cutoff);
      for (int k = 0; k < elements; k++)
        sw->triplet[(i * elements + j) * elements + k] =
            (mdg_sw_triplet){45.5343 + 7 * i - 3 * (j + k), -1.0 / 3 + 0.05 * i + 0.02 * (j + k)};
    }
  }
  system->sw = sw;
  return MDG_OK;
}

/* Site `index` of the crystal, in fractions of the box. */
static mdg_vec3 diamond_site(const int cells[3], int64_t index) {
  const int64_t cell[3] = {index / 8 % cells[0], index / 8 / cells[0] % cells[1], index / 8 / cells[0] / cells[1]};
  const int64_t face = index % 8 / 2;
  mdg_vec3 site;
  for (int a = 0; a < 3; a++)
    site.at[a] = ((double)cell[a] + (face && face != a + 1 ? 0.5 : 0) + (index % 2 ? 0.25 : 0)) / cells[a];
  return site;
}

mdg_system test_make_crystal(mdg_arena *arena, test_crystal shape) {
  const int elements = shape.elements > 1 ? shape.elements : 1;
  mdg_system system = {.units = {"metal", "Å", "eV", "ps", "K", "bar", 8.617343e-5, 1.0364269e-4, 1.6021765e6},
                       .box.origin = {{-3.1, 0.7, 11.3}},
                       .type_count = elements + 1,
                       .time_step = 0.001,
                       .skin = 0.6};
  const int64_t sites = (int64_t)8 * shape.cells[0] * shape.cells[1] * shape.cells[2];
  assert_ok(mdg_system_allocate(arena, shape.atoms ? shape.atoms : sites, &system, &test_error));
  assert_ok(make_potential(arena, elements, &system));
  mdg_mat3 *edges = &system.box.edges;
  for (int a = 0; a < 3; a++) {
    edges->at[a][a] = 5.431 * shape.cells[a];
    system.box.periodic[a] = !shape.open[a];
    for (int b = 0; b < a && shape.triclinic; b++) edges->at[a][b] = (b == 1 ? -0.04 : 0.03 * a) * edges->at[a][a];
  }

  gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
  gsl_rng_set(random, shape.seed + 1);
  for (int64_t i = 0; i < system.atom_count; i++) {
    system.id[i] = 3 * i + 2;
    system.type[i] = shape.idle_type && i % 5 == 4 ? elements : (int32_t)gsl_rng_uniform_int(random, elements);
    system.mass[i] = 28.06 + 11.3 * system.type[i];
    system.mobile[i] = true;
    system.state->position[i] = mdg_add(system.box.origin, mdg_combine_rows(edges, diamond_site(shape.cells, i)));
    for (int a = 0; a < 3; a++) {
      system.state->position[i].at[a] += gsl_ran_flat(random, -0.15, 0.15);
      system.state->velocity[i].at[a] = gsl_ran_gaussian(random, 5.4);
    }
  }
  gsl_rng_free(random);
  return system;
}
