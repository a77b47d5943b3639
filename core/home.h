/* Where mdgauge's own code lies, whichever program has loaded it. */
#ifndef MDG_CORE_HOME_H
#define MDG_CORE_HOME_H

#include <limits.h>

#include "mdgauge/error.h"

/* The folder of the shared library, or of the program if that is linked statically. Empty if it is unknown. */
const char *mdg_home_folder(void);

/* The mdgauge program that runs this very code. Its absence is MDG_ERROR_MEMORY, as is any failure to start a process
 * of our own: it ends the run, and blames no kernel. */
mdg_status mdg_own_program(char path[PATH_MAX], mdg_error *error);

#endif
