/* Arithmetic on numbers that carry a bound on their error, and the adding of a central force to an atom's share. */
#ifndef MDG_HARNESS_ORACLE_BOUNDED_H
#define MDG_HARNESS_ORACLE_BOUNDED_H

#include "harness/oracle/potential.h"

typedef struct {
  double value, error;
} mdg_bounded;

static inline mdg_bounded mdg_plus(mdg_bounded a, mdg_bounded b) {
  return (mdg_bounded){a.value + b.value, a.error + b.error};
}

static inline mdg_bounded mdg_times(mdg_bounded a, mdg_bounded b) {
  return (mdg_bounded){a.value * b.value, fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error};
}

static inline mdg_bounded mdg_multiple(double factor, mdg_bounded a) {
  return (mdg_bounded){factor * a.value, fabs(factor) * a.error};
}

static inline mdg_bounded mdg_widened(mdg_bounded a, double relative) {
  return (mdg_bounded){a.value, a.error + relative * fabs(a.value)};
}

/* Of a term that counts with a weight, `doubtful` of which rounding may switch on or off. */
static inline mdg_bounded mdg_weighted(mdg_bounded a, double weight, double doubtful) {
  return mdg_times(a, (mdg_bounded){weight, doubtful});
}

static inline void mdg_share_energy(mdg_share *share, mdg_term term, mdg_bounded energy) {
  share->energy[term] += energy.value;
  share->energy_limit[term] += energy.error;
}

/* Adds the force of an energy with this slope by r, and half of its virial. d leads from the atom to its partner. */
static inline void mdg_share_central_force(mdg_share *share, mdg_bounded slope, mdg_vec3 d, double r, double r_error) {
  const double limit = slope.error + 2 * fabs(slope.value) * r_error / r;
  share->force = mdg_add_scaled(share->force, slope.value / r, d);
  share->force_limit += limit;
  mdg_add_outer(&share->virial, -slope.value / (2 * r), d, d);
  share->virial_limit += (r * limit + r_error * fabs(slope.value)) / 2;
}

#endif
