/* A small GROMACS case in the scratch folder: a chain of five atoms and two waters. */
#ifndef MDG_TESTS_SUPPORT_GROMACS_FILES_H
#define MDG_TESTS_SUPPORT_GROMACS_FILES_H

#include "harness/model/case.h"

enum { TEST_GROMACS_ATOMS = 11 };

/* Writes a.mdp, which is empty, a.gro and a.top. The topology includes two empty files: types.itp at the end of its
 * force field, and terms.itp at the end of the chain. */
void test_write_gromacs(void);

/* Saves `text` as `path` and reads a.mdp. */
mdg_status test_read_gromacs(const char *path, const char *text, mdg_case *result);

#endif
