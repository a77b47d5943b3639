/* GROMACS cases: an .mdp with its coordinates and topology. docs/gromacs.md says what is read. */
#ifndef MDG_HARNESS_ENGINES_GROMACS_GROMACS_H
#define MDG_HARNESS_ENGINES_GROMACS_GROMACS_H

#include "harness/model/case.h"

/* N_A e^2 / (4 pi epsilon_0) in kJ nm / mol, from CODATA 2018. */
#define MDG_GMX_COULOMB_FACTOR \
  (6.02214076e23 * 1.602176634e-19 * 1.602176634e-19 / (4 * M_PI * 8.8541878128e-12 * 1e-6))

typedef struct {
  const char *conf, *top; /* NULL: beside the .mdp with its stem, else conf.gro and topol.top */
  const char *index;      /* NULL: the default groups */
} mdg_gromacs_files;

typedef struct {
  const char *mdp;
  mdg_gromacs_files files;
  const mdg_setting *overrides; /* of lines of the .mdp; of two with one key, the first holds */
  int32_t override_count;
  int64_t copies; /* along each edge, made before the mesh and the velocities are; 0 to go by `atoms` */
  int64_t atoms;  /* about how many the copies should hold; 0 for one copy */
} mdg_gromacs_input;

bool mdg_is_gromacs_case(const char *path);

/* Fills the system, the step counts and `no_dynamics` of `result`, and what `input` leaves open of `conf`, `top` and
 * `copies`. The log may be NULL. */
mdg_status mdg_gromacs_read(mdg_gromacs_input *input, const mdg_log *log, mdg_case *result, mdg_error *error);

#endif
