/* Small systems in test_arena, with random sizes, boxes, periodic axes, places, types and parameters. They run from
 * dense to sparse and from one atom to 150, and LAMMPS's kinds may be thinner than their cut-off. */
#ifndef MDG_TESTS_SUPPORT_RANDOM_SYSTEMS_H
#define MDG_TESTS_SUPPORT_RANDOM_SYSTEMS_H

#include "mdgauge/system.h"
#include "tests/support/seeds.h"

mdg_system test_random_sw(const gsl_rng *random);
mdg_system test_random_gayberne(const gsl_rng *random);
/* With exclusions and bonded terms but for CMAP; without constraints or a dispersion correction. */
mdg_system test_random_molecules(const gsl_rng *random);

#endif
