/* The current releases of GROMACS and LAMMPS, found as in support/engines.py. Each function gives a path, or skips the
 * cmocka test that calls it, with the reason, if there is no such file. */
#ifndef MDG_TESTS_SUPPORT_ENGINES_H
#define MDG_TESTS_SUPPORT_ENGINES_H

const char *current_gmx(void);
const char *current_lmp(void);
const char *current_liblammps(void);

#endif
