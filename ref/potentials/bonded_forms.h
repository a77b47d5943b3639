/* The energy of each kind of bonded term, as a function of the links between its atoms. */
#ifndef MDG_REF_POTENTIALS_BONDED_FORMS_H
#define MDG_REF_POTENTIALS_BONDED_FORMS_H

#include "mdgauge/system.h"
#include "ref/potentials/cmap.h"

enum { MDG_REF_CHAIN = 5 }; /* atoms at most */

typedef struct {
  mdg_vec3 link[MDG_REF_CHAIN - 1], gradient[MDG_REF_CHAIN - 1];
  double coulomb; /* the part of a 1-4 pair that is counted apart */
  const mdg_system *system;
  const mdg_ref_cmap *cmap;
} mdg_ref_chain;

typedef struct {
  double (*energy)(const double *parameter, mdg_ref_chain *c); /* also adds to the chain's gradient */
  int atoms, flops;
} mdg_ref_bonded_form;

extern const mdg_ref_bonded_form mdg_ref_bonded_forms[MDG_BONDED_KINDS];

#endif
