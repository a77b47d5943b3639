/* LAMMPS input scripts, with their data and potential files. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LAMMPS_H
#define MDG_HARNESS_ENGINES_LAMMPS_LAMMPS_H

#include "harness/model/case.h"

/* Reads the system as it stands at the script's first `run` into the empty case `result`: every field but `name`,
 * `arguments` and `known_path`. `variables` act as LAMMPS's -var. The caller frees the case even on failure. */
mdg_status mdg_lammps_read(const char *path, const mdg_setting *variables, int32_t variable_count, const mdg_log *log,
                           mdg_case *result, mdg_error *error);

#endif
