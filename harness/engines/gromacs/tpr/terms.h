/* What the two halves of a dump's topology share. */
#ifndef MDG_HARNESS_ENGINES_GROMACS_TPR_TERMS_H
#define MDG_HARNESS_ENGINES_GROMACS_TPR_TERMS_H

#include "harness/engines/gromacs/tpr/dump.h"

/* A blank and a number with every digit, in any locale. */
void mdg_tpr_put_number(FILE *stream, double value);

/* The sections of a molecule type that list its terms. */
mdg_status mdg_tpr_put_terms(FILE *stream, const mdg_tpr *tpr, const mdg_tpr_molecule *molecule);

#endif
