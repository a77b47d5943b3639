/* The `velocity` command.
 *
 * For one atom, or atoms on a line, the inertia tensor is singular but for rounding, and what LAMMPS then makes of
 * the rotation depends on every bit of positions and velocities. So all arithmetic here is in LAMMPS's order. */
#include <gsl/gsl_linalg.h>
#include <string.h>

#include "harness/engines/lammps/reader.h"

enum { LOOP_ALL, LOOP_LOCAL, LOOP_GEOM };

typedef struct {
  uint32_t group;
  int gaussian, loop;
  bool sum, zero_momentum, zero_rotation;
  mdg_vec3 scale;
} options;

/* The plain temperature of the group is the default. So the two words are dropped, as is the compute itself from the
 * commands that LAMMPS is given. */
static mdg_status take_temperature(const mdg_lmp *lmp, mdg_words *words, uint32_t group) {
  const char *name;
  MDG_TRY(mdg_take_word(words, "the compute", &name));
  if (!mdg_lmp_is_temperature_of(lmp, name, group))
    return MDG_BAD(words, "'%.80s' is not a plain 'compute temp' of this group; no other is supported", name);
  char **rest = words->word + words->next;
  memmove((void *)(rest - 2), (const void *)rest, (size_t)mdg_words_left(words) * sizeof *rest);
  words->next -= 2;
  words->count -= 2;
  return MDG_OK;
}

static mdg_status take_option(const mdg_lmp *lmp, mdg_words *words, options *chosen) {
  enum { DIST, LOOP, SUM, MOM, ROT, TEMP, UNITS };
  int keyword;
  MDG_TRY(mdg_take_choice(words, "keyword", "dist|loop|sum|mom|rot|temp|units", &keyword));
  switch (keyword) {
    case DIST:
      return mdg_take_choice(words, "dist", "uniform|gaussian", &chosen->gaussian);
    case LOOP:
      return mdg_take_choice(words, "loop", "all|local|geom", &chosen->loop);
    case SUM:
      return mdg_lmp_take_switch(words, "sum", &chosen->sum);
    case MOM:
      return mdg_lmp_take_switch(words, "mom", &chosen->zero_momentum);
    case ROT:
      return mdg_lmp_take_switch(words, "rot", &chosen->zero_rotation);
    case TEMP:
      return take_temperature(lmp, words, chosen->group);
    default:
      return mdg_lmp_take_scale(lmp, words, &chosen->scale);
  }
}

static mdg_status take_options(const mdg_lmp *lmp, mdg_words *words, options *chosen) {
  while (mdg_words_left(words)) MDG_TRY(take_option(lmp, words, chosen));
  return MDG_OK;
}

static mdg_vec3 divided(mdg_vec3 v, double divisor) { return mdg_vec(v.x / divisor, v.y / divisor, v.z / divisor); }

static void zero_momentum(mdg_lmp *lmp, uint32_t group) {
  mdg_vec3 momentum = {0};
  double mass = 0;
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    mass += mdg_lmp_mass_of(lmp, atom);
    momentum = mdg_add_scaled(momentum, mdg_lmp_mass_of(lmp, atom), atom->velocity);
  }
  MDG_LMP_FOR_GROUP(lmp, group, atom) atom->velocity = mdg_sub(atom->velocity, divided(momentum, mass));
}

/* LAMMPS's bound both on a determinant, in any units, and on the ratio of two principal moments. */
static const double singular = 1e-6;

/* Solves I omega = L. Atoms on a line have no inertia about it, and are given no spin about it. */
static mdg_vec3 solve_by_axes(mdg_mat3 inertia, mdg_vec3 angular_momentum) {
  mdg_mat3 axes;
  mdg_vec3 moments, work, omega;
  gsl_matrix_view u = gsl_matrix_view_array((double *)&inertia, 3, 3), v = gsl_matrix_view_array((double *)&axes, 3, 3);
  gsl_vector_view s = gsl_vector_view_array(moments.at, 3), w = gsl_vector_view_array(work.at, 3);
  gsl_vector_view b = gsl_vector_view_array(angular_momentum.at, 3), x = gsl_vector_view_array(omega.at, 3);
  (void)gsl_linalg_SV_decomp(&u.matrix, &v.matrix, &s.vector, &w.vector);
  for (int a = 1; a < 3; a++)
    if (moments.at[a] < singular * moments.at[0]) moments.at[a] = 0;
  (void)gsl_linalg_SV_solve(&u.matrix, &v.matrix, &s.vector, &b.vector, &x.vector);
  return omega;
}

/* By Cramer's rule, with the determinant by that of Sarrus. */
static mdg_vec3 angular_velocity(const mdg_mat3 *inertia, mdg_vec3 angular_momentum) {
  const double xx = inertia->at[0][0], yy = inertia->at[1][1], zz = inertia->at[2][2];
  const double xy = inertia->at[0][1], xz = inertia->at[0][2], yz = inertia->at[1][2];
  const double determinant = xx * yy * zz + xy * yz * xz + xz * xy * yz - xx * yz * yz - xy * xy * zz - xz * yy * xz;
  if (!(determinant > singular)) return solve_by_axes(*inertia, angular_momentum);
  mdg_mat3 inverse;
  for (int a = 0; a < 3; a++)
    inverse.row[a] = divided(mdg_cross(inertia->row[(a + 1) % 3], inertia->row[(a + 2) % 3]), determinant);
  return mdg_apply(&inverse, angular_momentum);
}

static void add_inertia(mdg_mat3 *inertia, double mass, mdg_vec3 arm) {
  for (int a = 0; a < 3; a++) {
    const double u = arm.at[(a + 1) % 3], v = arm.at[(a + 2) % 3];
    inertia->at[a][a] += mass * (u * u + v * v);
    for (int b = a + 1; b < 3; b++) {
      inertia->at[a][b] -= mass * arm.at[a] * arm.at[b];
      inertia->at[b][a] = inertia->at[a][b];
    }
  }
}

static mdg_status zero_rotation(mdg_lmp *lmp, const mdg_words *words, uint32_t group) {
  mdg_vec3 centre = {0}, angular_momentum = {0};
  double total_mass = 0;
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    total_mass += mdg_lmp_mass_of(lmp, atom);
    centre = mdg_add_scaled(centre, mdg_lmp_mass_of(lmp, atom), mdg_lmp_unwrapped(&lmp->box, atom));
  }
  centre = divided(centre, total_mass);
  mdg_mat3 inertia = {0};
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    const double mass = mdg_lmp_mass_of(lmp, atom);
    const mdg_vec3 arm = mdg_sub(mdg_lmp_unwrapped(&lmp->box, atom), centre);
    angular_momentum = mdg_add_scaled(angular_momentum, mass, mdg_cross(arm, atom->velocity));
    add_inertia(&inertia, mass, arm);
  }
  /* GSL ends the process if its iteration does not converge. */
  const double trace = inertia.at[0][0] + inertia.at[1][1] + inertia.at[2][2];
  if (!isfinite(trace * trace * trace * trace)) return MDG_BAD(words, "the group's moment of inertia is too large");
  const mdg_vec3 omega = angular_velocity(&inertia, angular_momentum);
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    atom->velocity = mdg_sub(atom->velocity, mdg_cross(omega, mdg_sub(mdg_lmp_unwrapped(&lmp->box, atom), centre)));
  }
  return MDG_OK;
}

/* A group of N atoms has 3 N - 3 degrees of freedom, or 2 N - 2, whether or not its momentum is zero. */
static mdg_status rescale(mdg_lmp *lmp, const mdg_words *words, uint32_t group, double temperature) {
  double twice_kinetic = 0, freedoms = -lmp->dimension;
  MDG_LMP_FOR_GROUP(lmp, group, atom) {
    twice_kinetic += mdg_lmp_mass_of(lmp, atom) * mdg_dot(atom->velocity, atom->velocity);
    freedoms += lmp->dimension;
  }
  if (freedoms <= 0 || twice_kinetic == 0)
    return MDG_BAD(words, "the group has no temperature to scale: it is at rest, or has fewer than two atoms");
  const double present = twice_kinetic * (lmp->units.mass_velocity2_to_energy / (freedoms * lmp->units.boltzmann));
  const double factor = sqrt(temperature / present);
  MDG_LMP_FOR_GROUP(lmp, group, atom) atom->velocity = mdg_scale(factor, atom->velocity);
  return MDG_OK;
}

static mdg_vec3 draw(mdg_lmp *lmp, const options *chosen, const mdg_lmp_atom *atom) {
  mdg_vec3 v;
  for (int a = 0; a < 3; a++) v.at[a] = chosen->gaussian ? mdg_lmp_gaussian(lmp) : mdg_lmp_uniform(lmp) - 0.5;
  if (lmp->dimension == 2) v.z = 0;
  return mdg_scale(1 / sqrt(mdg_lmp_mass_of(lmp, atom)), v);
}

static mdg_status draw_velocities(mdg_lmp *lmp, const mdg_words *words, const options *chosen, int32_t seed) {
  enum { DISCARDED_BY_LOCAL = 100 };
  mdg_lmp_seed(lmp, seed, chosen->loop == LOOP_LOCAL ? DISCARDED_BY_LOCAL : 0);
  if (chosen->loop != LOOP_ALL) {
    MDG_LMP_FOR_GROUP(lmp, chosen->group, atom) {
      if (chosen->loop == LOOP_GEOM) mdg_lmp_seed_at(lmp, seed, atom->position);
      atom->velocity = draw(lmp, chosen, atom);
    }
    return MDG_OK;
  }
  const mdg_lmp_atoms *atoms = &lmp->atoms;
  if (atoms->largest_id != atoms->count)
    return MDG_BAD(words, "'loop all', the default, needs ids from 1 without gaps; use 'loop geom'");
  MDG_TRY(mdg_lmp_rank_atoms(lmp));
  for (int64_t rank = 0; rank < atoms->count; rank++) {
    mdg_lmp_atom *atom = &atoms->at[atoms->by_id[rank].index];
    const mdg_vec3 velocity = draw(lmp, chosen, atom);
    if (atom->groups & chosen->group) atom->velocity = velocity;
  }
  return MDG_OK;
}

static mdg_status create(mdg_lmp *lmp, mdg_words *words, options *chosen) {
  double temperature;
  int32_t seed;
  MDG_TRY(mdg_take_not_negative(words, "the temperature", &temperature));
  MDG_TRY(mdg_lmp_take_seed(words, &seed));
  MDG_TRY(take_options(lmp, words, chosen));
  MDG_SCOPED_ARENA(scratch);
  const int64_t kept = chosen->sum ? lmp->atoms.count : 0;
  mdg_vec3 *before;
  MDG_NEW(&scratch, before, kept, lmp->error);
  for (int64_t i = 0; i < kept; i++) before[i] = lmp->atoms.at[i].velocity;

  MDG_TRY(draw_velocities(lmp, words, chosen, seed));
  if (chosen->zero_momentum) zero_momentum(lmp, chosen->group);
  if (chosen->zero_rotation) MDG_TRY(zero_rotation(lmp, words, chosen->group));
  MDG_TRY(rescale(lmp, words, chosen->group, temperature));
  for (int64_t i = 0; i < kept; i++) {
    mdg_lmp_atom *atom = &lmp->atoms.at[i];
    if (atom->groups & chosen->group) atom->velocity = mdg_add(atom->velocity, before[i]);
  }
  return MDG_OK;
}

static mdg_status set(mdg_lmp *lmp, mdg_words *words, options *chosen) {
  bool given[3], scaled[3];
  mdg_vec3 value = {0};
  for (int a = 0; a < 3; a++) {
    /* LAMMPS does not apply the lattice spacing to a variable. */
    scaled[a] = strncmp(mdg_words_peek(words), "v_", 2) != 0;
    given[a] = !mdg_take_if(words, "NULL");
    if (given[a]) MDG_TRY(mdg_lmp_take_value(lmp, words, "a component", &value.at[a]));
  }
  MDG_TRY(take_options(lmp, words, chosen));
  for (int a = 0; a < 3; a++) {
    if (!given[a]) continue;
    const double component = value.at[a] * (scaled[a] ? chosen->scale.at[a] : 1);
    MDG_LMP_FOR_GROUP(lmp, chosen->group, atom) {
      atom->velocity.at[a] = (chosen->sum ? atom->velocity.at[a] : 0) + component;
    }
  }
  return MDG_OK;
}

static mdg_status scale(mdg_lmp *lmp, mdg_words *words, options *chosen) {
  double temperature;
  MDG_TRY(mdg_take_not_negative(words, "the temperature", &temperature));
  MDG_TRY(take_options(lmp, words, chosen));
  return rescale(lmp, words, chosen->group, temperature);
}

static mdg_status zero(mdg_lmp *lmp, mdg_words *words, options *chosen) {
  int angular;
  MDG_TRY(mdg_take_choice(words, "momentum", "linear|angular", &angular));
  MDG_TRY(take_options(lmp, words, chosen));
  if (angular) return zero_rotation(lmp, words, chosen->group);
  zero_momentum(lmp, chosen->group);
  return MDG_OK;
}

mdg_status mdg_lmp_velocity(mdg_lmp *lmp, mdg_words *words) {
  static mdg_status (*const styles[])(mdg_lmp *, mdg_words *, options *) = {create, set, scale, zero};
  options chosen = {.zero_momentum = true, .scale = lmp->lattice.spacing};
  int style;
  MDG_TRY(mdg_lmp_take_group(lmp, words, &chosen.group));
  MDG_TRY(mdg_take_choice(words, "style", "create|set|scale|zero", &style));
  MDG_TRY(mdg_lmp_require_masses(lmp, words));
  if (styles[style] != set && mdg_lmp_group_size(lmp, chosen.group) == 0) return MDG_BAD(words, "the group is empty");
  return styles[style](lmp, words, &chosen);
}
