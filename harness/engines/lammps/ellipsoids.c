/* Giving atoms their shapes, masses and orientations: the keywords of `set`, and rows of Ellipsoids. */
#include <inttypes.h>

#include "harness/engines/lammps/reader.h"

typedef enum { MASS, DENSITY, SHAPE, ANGMOM, QUAT, QUAT_RANDOM } body_keyword;

/* The values that follow a keyword. */
typedef struct {
  double number;
  mdg_vec3 vector;
  mdg_quaternion orientation;
  int32_t seed;
} body_values;

static double volume(mdg_vec3 semi_axes) { return 4 * M_PI / 3 * semi_axes.x * semi_axes.y * semi_axes.z; }

mdg_vec3 mdg_lmp_inertia(const mdg_lmp_body *body) {
  const mdg_vec3 square = mdg_lmp_times(body->semi_axes, body->semi_axes);
  return mdg_scale(body->mass / 5, mdg_vec(square.y + square.z, square.x + square.z, square.x + square.y));
}

static mdg_status check_mass(const mdg_words *words, const mdg_lmp_body *body) {
  const mdg_vec3 inertia = mdg_lmp_inertia(body);
  bool usable = isnormal(body->mass);
  for (int a = 0; a < 3 && body->semi_axes.x > 0; a++) usable &= isnormal(inertia.at[a]) != 0;
  return usable ? MDG_OK : MDG_BAD(words, "the mass or a moment of inertia is too large or too small to compute with");
}

static mdg_status make_unit(const mdg_words *words, double w, mdg_vec3 vector, mdg_quaternion *q) {
  const double length2 = w * w + mdg_dot(vector, vector), scale = 1 / sqrt(length2);
  if (!isnormal(length2)) return MDG_BAD(words, "the quaternion cannot be given a length of 1");
  *q = (mdg_quaternion){scale * w, scale * vector.x, scale * vector.y, scale * vector.z};
  return MDG_OK;
}

static mdg_status halve_diameters(const mdg_words *words, bool may_be_point, mdg_vec3 *shape) {
  *shape = mdg_scale(0.5, *shape);
  if (shape->x > 0 && shape->y > 0 && shape->z > 0) return MDG_OK;
  if (may_be_point && shape->x == 0 && shape->y == 0 && shape->z == 0) return MDG_OK;
  return MDG_BAD(words, "the three diameters must be above zero%s", may_be_point ? ", or all be zero" : "");
}

mdg_status mdg_lmp_take_ellipsoid(mdg_words *row, mdg_lmp_body *body) {
  double w;
  mdg_vec3 vector;
  MDG_TRY(mdg_take_vec3(row, "a diameter", &body->semi_axes));
  MDG_TRY(halve_diameters(row, false, &body->semi_axes));
  MDG_TRY(mdg_take_real(row, "a part of the quaternion", &w));
  MDG_TRY(mdg_take_vec3(row, "a part of the quaternion", &vector));
  MDG_TRY(make_unit(row, w, vector, &body->orientation));
  body->mass *= volume(body->semi_axes);
  return check_mass(row, body);
}

static mdg_status take_values(mdg_lmp *lmp, mdg_words *words, body_keyword keyword, body_values *values) {
  if (keyword == QUAT_RANDOM) return mdg_lmp_take_seed(words, &values->seed);
  if (keyword <= DENSITY) {
    MDG_TRY(mdg_lmp_take_value(lmp, words, "the value", &values->number));
    return values->number > 0 ? MDG_OK : MDG_BAD(words, "a mass or density must be above zero");
  }
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_lmp_take_value(lmp, words, "a component", &values->vector.at[a]));
  if (keyword != QUAT) return keyword == SHAPE ? halve_diameters(words, true, &values->vector) : MDG_OK;

  /* As in LAMMPS the axis is taken as it is, so one that is not of length 1 changes the angle. */
  double degrees;
  MDG_TRY(mdg_lmp_take_value(lmp, words, "the angle", &degrees));
  if (lmp->dimension == 2 && (values->vector.x != 0 || values->vector.y != 0))
    return MDG_BAD(words, "in two dimensions the axis must be along z");
  const double half = degrees * M_PI / 360;
  return make_unit(words, cos(half), mdg_scale(sin(half), values->vector), &values->orientation);
}

/* Shoemake's uniform rotations, with LAMMPS's order of draws and components. */
static mdg_quaternion draw_orientation(mdg_lmp *lmp) {
  const double first = mdg_lmp_uniform(lmp);
  if (lmp->dimension == 2) return (mdg_quaternion){cos(M_PI * first), 0, 0, sin(M_PI * first)};
  const double xy_angle = 2 * M_PI * mdg_lmp_uniform(lmp), wz_angle = 2 * M_PI * mdg_lmp_uniform(lmp);
  const double xy = sqrt(1 - first), wz = sqrt(first);
  return (mdg_quaternion){wz * cos(wz_angle), xy * sin(xy_angle), xy * cos(xy_angle), wz * sin(wz_angle)};
}

static mdg_status set_body(mdg_lmp *lmp, const mdg_words *words, body_keyword keyword, const body_values *values,
                           const mdg_lmp_atom *atom) {
  mdg_lmp_body *body = mdg_lmp_body_of(lmp, atom);
  const bool extended = mdg_lmp_is_extended(lmp, atom);
  if (keyword >= QUAT && !extended)
    return MDG_BAD(words, "atom %" PRId64 " is a point, which has no orientation; set its shape first", atom->id);
  switch (keyword) {
    case MASS:
    case DENSITY:
      body->mass = values->number * (keyword == DENSITY && extended ? volume(body->semi_axes) : 1);
      break;
    case SHAPE:
      body->semi_axes = values->vector;
      if (body->semi_axes.x == 0) body->orientation = (mdg_quaternion){.w = 1};
      break;
    case ANGMOM:
      body->angular_momentum = values->vector;
      break;
    case QUAT:
      body->orientation = values->orientation;
      break;
    default:
      mdg_lmp_seed_at(lmp, values->seed, atom->position);
      body->orientation = draw_orientation(lmp);
  }
  return check_mass(words, body);
}

mdg_status mdg_lmp_set_bodies(mdg_lmp *lmp, mdg_words *words, const int64_t *index, int64_t count) {
  if (!lmp->atom_style.ellipsoid) return MDG_BAD(words, "'%s' needs atom style ellipsoid", mdg_words_peek(words));
  int keyword;
  body_values values = {0};
  MDG_TRY(mdg_take_choice(words, "keyword", MDG_LMP_BODY_KEYWORDS, &keyword));
  MDG_TRY(take_values(lmp, words, keyword, &values));
  for (int64_t i = 0; i < count; i++) MDG_TRY(set_body(lmp, words, keyword, &values, &lmp->atoms.at[index[i]]));
  return MDG_OK;
}
