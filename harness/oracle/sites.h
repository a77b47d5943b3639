/* Virtual sites for the gates: their forces moved to their parents, and what rounding may do on the way. */
#ifndef MDG_HARNESS_ORACLE_SITES_H
#define MDG_HARNESS_ORACLE_SITES_H

#include "harness/model/sites.h"
#include "harness/oracle/direct.h"

/* The most that the site moves when no parent moves further than 1. */
double mdg_site_gain(const mdg_system *system, const mdg_virtual_site *site);

/* How far a back end may put the site from where its own positions of the parents would have it. */
double mdg_site_rounding(const mdg_system *system, const mdg_virtual_site *site, const mdg_resolution *resolution);

/* Widens the grid by what the sites' rounding, and that of the sites that they are built on, adds to a separation. */
mdg_status mdg_allow_for_sites(const mdg_system *system, mdg_resolution *resolution, mdg_error *error);

/* `direct` has taken the sites for ordinary atoms. Moves their forces, and the limits of those, to their parents. */
void mdg_direct_spread(const mdg_system *system, const mdg_resolution *resolution, mdg_direct *direct);

/* The same for bounds on the errors of the forces, by atom. */
void mdg_spread_limits(const mdg_system *system, double *limit);

#endif
