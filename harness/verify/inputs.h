/* Writing a system as an engine's input, which mdgauge reads too, and running the engine on it. */
#ifndef MDG_HARNESS_VERIFY_INPUTS_H
#define MDG_HARNESS_VERIFY_INPUTS_H

#include "core/product.h"
#include "mdgauge/system.h"

/* Every file's name is this and an extension. */
#define MDG_INPUT_STEM "shrunk"

/* Fills a product that has only its arena and folder with the files of a GROMACS or a LAMMPS input and its forces. */
mdg_status mdg_name_input(bool gromacs, mdg_product *product, mdg_error *error);

/* Writes a GROMACS input for a molecular system, else a LAMMPS one. `path` becomes that of the .mdp or the script.
 * Thermostats and barostats are left out, and a GROMACS input numbers its atoms from 1. */
mdg_status mdg_write_input(const mdg_system *system, const char *folder, char path[PATH_MAX], mdg_error *error);

/* Runs `program` on the input that was written for `system`. `path` becomes that of the forces. */
mdg_status mdg_run_input(const mdg_system *system, const char *folder, const char *program, char path[PATH_MAX],
                         mdg_error *error);

/* The writers of each file. The context is the system. */
mdg_status mdg_write_lammps_script(FILE *stream, const void *context, mdg_error *error);
mdg_status mdg_write_lammps_data(FILE *stream, const void *context, mdg_error *error);
mdg_status mdg_write_sw_file(FILE *stream, const void *context, mdg_error *error);
mdg_status mdg_write_mdp(FILE *stream, const void *context, mdg_error *error);
mdg_status mdg_write_gro(FILE *stream, const void *context, mdg_error *error);
mdg_status mdg_write_top(FILE *stream, const void *context, mdg_error *error);

/* fprintf for a writer, whose stream remembers a failure. */
#define MDG_PUT(stream, ...) ((void)fprintf((stream), __VA_ARGS__))

/* Three numbers with all their digits, each after a space. */
static inline void mdg_put_vector(FILE *stream, mdg_vec3 v) { MDG_PUT(stream, " %.17g %.17g %.17g", v.x, v.y, v.z); }

#endif
