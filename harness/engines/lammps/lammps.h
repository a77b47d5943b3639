/* LAMMPS: what fills its table. A case is an input script with its data and potential files, as it stands at its first
 * `run`; docs/lammps.md says what is read. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LAMMPS_H
#define MDG_HARNESS_ENGINES_LAMMPS_LAMMPS_H

#include "harness/engines/answers.h"
#include "harness/engines/engine.h"

/* Included files, jumps and commands of `if`, in all. The fuzz build lowers it. */
#ifndef MDG_LMP_MAX_NESTED
#define MDG_LMP_MAX_NESTED 100000
#endif

/* Where a `minimize` left the atoms. The case's kept commands read it from a dump file. */
typedef struct mdg_lmp_minimum {
  const struct mdg_lmp_minimum *earlier;
  char *file;
  int64_t step;
  bool tilted;
  int64_t atom_count, *id;
  mdg_vec3 *position;
} mdg_lmp_minimum;

/* write_system.c */
mdg_system_writer mdg_lmp_write_system;

/* Three numbers with all their digits, each after a space. */
static inline void mdg_put_vector(FILE *stream, mdg_vec3 v) { MDG_PUT(stream, " %.17g %.17g %.17g", v.x, v.y, v.z); }

/* run.c */
mdg_forces_run mdg_lmp_run_forces;
mdg_timing_preparation mdg_lmp_prepare_timing;
mdg_timed_run mdg_lmp_run_timed;

void mdg_lmp_put_variables(FILE *stream, const mdg_case_source *source);
void mdg_lmp_put_copies(FILE *stream, const mdg_case_source *source);
/* Writes the files that the commands need beside them, and refuses paths that LAMMPS cannot take. */
mdg_status mdg_lmp_prepare_commands(const mdg_case_source *source, const char *folder, mdg_error *error);

/* own_run.c */
mdg_own_runner mdg_lmp_run_own;
/* Comments out, among a case's commands, those that choose LAMMPS's kernels. `verify` obeys them, and `peers` chooses.
 */
#define MDG_LMP_TUNING_MARK "#tuning "

/* accelerators.c */
mdg_timing_preparation mdg_lmp_add_setups;

/* answers.c */
extern const mdg_answers_format mdg_lmp_answers;

/* paths.c. Looks where potential files are installed: in the folders of $LAMMPS_POTENTIALS, in Debian's, and in
 * $MDGAUGE_TRUTH/lammps-metals. */
bool mdg_lmp_find_potential(const char *name, char path[PATH_MAX]);

#endif
