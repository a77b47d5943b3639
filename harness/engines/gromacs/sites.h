/* What the reader's files on virtual sites share. */
#ifndef MDG_HARNESS_ENGINES_GROMACS_SITES_H
#define MDG_HARNESS_ENGINES_GROMACS_SITES_H

#include "harness/engines/gromacs/reader.h"

static inline const mdg_site_parent *mdg_gmx_parents(const mdg_gmx_molecule *molecule, const mdg_gmx_site *site) {
  return molecule->site_parents.at + site->site.first_parent;
}

static inline bool mdg_gmx_is_angle(const mdg_bonded *term) {
  const bool is_cross_term = term->kind == MDG_CROSS_BOND_BOND || term->kind == MDG_CROSS_BOND_ANGLE;
  return mdg_bonded_term(term->kind) == MDG_TERM_ANGLE && !is_cross_term;
}

/* site_geometry.c. A molecule's bonds, constraints and angles as they were read, by their atoms. */

typedef struct {
  int32_t atom[3]; /* the ends, rising, and then the vertex of an angle; -1 for a bond, -2 for a constraint */
  int64_t order;
  double value;
} mdg_gmx_measure;

typedef MDG_GMX_LIST(mdg_gmx_measure) mdg_gmx_geometry;

mdg_status mdg_gmx_list_geometry(mdg_gmx *gmx, const mdg_gmx_molecule *molecule, mdg_gmx_geometry *geometry);
bool mdg_gmx_are_constrained(const mdg_gmx_geometry *geometry, int32_t a, int32_t b);
/* Fills in the parameters that the site's line left out. */
mdg_status mdg_gmx_derive_site(const mdg_gmx *gmx, const mdg_gmx_molecule *molecule, const mdg_gmx_geometry *geometry,
                               mdg_gmx_site *site);

/* site_terms.c */

/* Takes out the constraints and bonded terms that the sites' constructions keep constant. `site_of` is by atom, and
 * NULL for one that is no site. */
mdg_status mdg_gmx_remove_constant_terms(mdg_gmx *gmx, mdg_gmx_molecule *molecule, const mdg_gmx_geometry *geometry,
                                         const mdg_gmx_site *const *site_of);

#endif
