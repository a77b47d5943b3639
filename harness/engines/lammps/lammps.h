/* LAMMPS: what fills its table. A case is an input script with its data and potential files, as it stands at its first
 * `run`; docs/lammps.md says what is read. */
#ifndef MDG_HARNESS_ENGINES_LAMMPS_LAMMPS_H
#define MDG_HARNESS_ENGINES_LAMMPS_LAMMPS_H

#include "harness/engines/answers.h"
#include "harness/engines/engine.h"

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

/* answers.c */
extern const mdg_answers_format mdg_lmp_answers;

#endif
