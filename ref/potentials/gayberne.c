/* The biaxial Gay-Berne potential, as LAMMPS's pair_style gayberne defines it. For d from particle i to j:
 *
 *   U   = 4 epsilon (rho^12 - rho^6) eta chi,   rho = sigma / (h + gamma sigma)
 *   h   = r - contact,   contact = r sqrt(2 / (d . kappa)),   kappa = (G_i + G_j)^-1 d
 *   eta = (2 s_i s_j / det(G_i + G_j))^(upsilon / 2)
 *   chi = (2 d . iota / r^2)^mu,   iota = (B_i + B_j)^-1 d
 *
 * G has the squares of the semi-axes along the body's axes, and B the well depths to the power -1 / mu.
 * docs/gayberne.md gives the derivatives. Two spherical types meet as Lennard-Jones particles instead. */
#include "ref/potentials/gayberne.h"

#include <inttypes.h>

#include "ref/lists/partners.h"
#include "ref/step/rotation.h"

typedef struct {
  double xx, yy, zz, xy, xz, yz;
} symmetric;

/* A particle in the laboratory's axes. */
typedef struct {
  symmetric shape, well; /* G and B */
  double size;           /* s = (a b + c^2) sqrt(a b) */
} body;

typedef struct {
  mdg_vec3 *well_of_type; /* B in the body's axes */
  body *body;
} bodies;

typedef struct {
  int64_t atom;
  mdg_vec3 d;
  double r2;
} partner;

/* The force and the torque are those on i. */
typedef struct {
  double energy;
  mdg_vec3 force, torque;
} interaction;

static symmetric in_laboratory(const mdg_mat3 *axes, mdg_vec3 principal) {
  mdg_mat3 m = {0};
  for (int a = 0; a < 3; a++) mdg_add_outer(&m, principal.at[a], axes->row[a], axes->row[a]);
  return (symmetric){m.at[0][0], m.at[1][1], m.at[2][2], m.at[0][1], m.at[0][2], m.at[1][2]};
}

static inline mdg_vec3 apply(const symmetric *m, mdg_vec3 v) {
  return mdg_vec(m->xx * v.x + m->xy * v.y + m->xz * v.z, m->xy * v.x + m->yy * v.y + m->yz * v.z,
                 m->xz * v.x + m->yz * v.y + m->zz * v.z);
}

/* Gives the adjugate of a + b, which is its inverse times its determinant, and returns the determinant. */
static inline double adjugate_of_sum(const symmetric *a, const symmetric *b, symmetric *adjugate) {
  const symmetric m = {a->xx + b->xx, a->yy + b->yy, a->zz + b->zz, a->xy + b->xy, a->xz + b->xz, a->yz + b->yz};
  *adjugate = (symmetric){m.yy * m.zz - m.yz * m.yz, m.xx * m.zz - m.xz * m.xz, m.xx * m.yy - m.xy * m.xy,
                          m.xz * m.yz - m.xy * m.zz, m.xy * m.yz - m.xz * m.yy, m.xy * m.xz - m.xx * m.yz};
  return m.xx * adjugate->xx + m.xy * adjugate->xy + m.xz * adjugate->xz;
}

/* The sum over k of column k of a, crossed with column k of b. */
static inline mdg_vec3 cross_columns(const symmetric *a, const symmetric *b) {
  return mdg_vec(a->xy * b->xz - a->xz * b->xy + (a->yy - a->zz) * b->yz - a->yz * (b->yy - b->zz),
                 a->yz * b->xy - a->xy * b->yz + (a->zz - a->xx) * b->xz - a->xz * (b->zz - b->xx),
                 a->xz * b->yz - a->yz * b->xz + (a->xx - a->yy) * b->xy - a->xy * (b->xx - b->yy));
}

/* The usual exponents are small multiples of a half, for which pow() would be half of the cost. */
static inline double power(double base, double exponent) {
  const double twice = 2 * exponent;
  if (!(twice >= 0 && twice <= 16 && twice == (int)twice)) return pow(base, exponent);
  double product = (int)twice % 2 ? sqrt(base) : 1;
  for (int n = (int)twice / 2; n > 0; n--) product *= base;
  return product;
}

/* False if a matrix cannot be inverted. */
static inline bool ellipsoids(const mdg_gayberne *model, const mdg_gayberne_pair *pair, const body *i, const body *j,
                              const partner *to, interaction *result) {
  symmetric shape_adjugate, well_adjugate;
  const double shape_determinant = adjugate_of_sum(&i->shape, &j->shape, &shape_adjugate);
  const double well_determinant = adjugate_of_sum(&i->well, &j->well, &well_adjugate);
  if (!(shape_determinant > 0 && well_determinant > 0 && isnormal(shape_determinant * well_determinant))) return false;

  const double inverse_determinant = 1 / shape_determinant, r = sqrt(to->r2), inverse_r2 = 1 / to->r2;
  const mdg_vec3 kappa = mdg_scale(inverse_determinant, apply(&shape_adjugate, to->d));
  const mdg_vec3 iota = mdg_scale(1 / well_determinant, apply(&well_adjugate, to->d));
  const double inverse_d_kappa = 1 / mdg_dot(to->d, kappa), d_iota = mdg_dot(to->d, iota);
  const double contact = r * sqrt(2 * inverse_d_kappa), h = r - contact;
  const double inverse_gap = 1 / (h + model->gamma * pair->sigma);
  const double rho = pair->sigma * inverse_gap, rho3 = rho * rho * rho, rho6 = rho3 * rho3;
  const double eta = power(2 * i->size * j->size * inverse_determinant, model->upsilon / 2);
  const double chi = power(2 * d_iota * inverse_r2, model->mu);

  const double strength = 4 * pair->epsilon * eta * chi * rho6;
  const double energy = strength * (rho6 - 1), by_h = -6 * strength * (2 * rho6 - 1) * inverse_gap;
  const double along_kappa = by_h * contact * inverse_d_kappa, along_iota = 2 * model->mu * energy / d_iota;
  const double along_d = (by_h * h - 2 * model->mu * energy) * inverse_r2;
  result->energy = energy;
  result->force = mdg_add_scaled(mdg_add_scaled(mdg_scale(along_d, to->d), along_kappa, kappa), along_iota, iota);
  result->torque = mdg_scale(along_kappa, mdg_cross(apply(&i->shape, kappa), kappa));
  result->torque = mdg_add_scaled(result->torque, along_iota, mdg_cross(apply(&i->well, iota), iota));
  result->torque = mdg_add_scaled(result->torque, model->upsilon * energy * inverse_determinant,
                                  cross_columns(&i->shape, &shape_adjugate));
  return true;
}

static interaction spheres(const mdg_gayberne_pair *pair, const partner *to) {
  const double inverse_r2 = 1 / to->r2, rho2 = pair->sigma * pair->sigma * inverse_r2, rho6 = rho2 * rho2 * rho2;
  const double strength = 4 * pair->epsilon * rho6;
  return (interaction){.energy = strength * (rho6 - 1) - pair->offset,
                       .force = mdg_scale(-6 * strength * (2 * rho6 - 1) * inverse_r2, to->d)};
}

static bool is_owned(const mdg_ref_frame *frame, int64_t atom) {
  return atom >= frame->owned_first && atom < frame->owned_first + frame->owned_count;
}

/* Of two opposite images of an atom itself, the one whose first step is forward. */
static bool is_forward(const int8_t image[3]) {
  if (image[0]) return image[0] > 0;
  return image[1] ? image[1] > 0 : image[2] > 0;
}

/* The list has each pair from both ends, and one end takes it: the lower where the sum of their numbers is odd, and the
 * higher where it is even. So every atom gets about half of its neighbours, and every thread the same work. */
static bool takes_pair(const mdg_ref_frame *frame, int64_t i, mdg_neighbor neighbor) {
  const int64_t j = neighbor.atom;
  if (j == i) return is_forward(neighbor.image);
  if (!is_owned(frame, j)) return true;
  const bool is_lower = i < j, sum_is_odd = (i + j) % 2;
  return is_lower == sum_is_odd;
}

/* Two passes without branches, because both tests are as good as random. `entries` is scratch. */
static int64_t find_partners(const mdg_ref_frame *frame, int64_t i, const mdg_gayberne_pair *pairs,
                             mdg_neighbor *entries, partner *partners) {
  int64_t taken = 0, count = 0;
  for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++) {
    entries[taken] = frame->list.neighbor[n];
    taken += takes_pair(frame, i, frame->list.neighbor[n]);
  }
  for (int64_t n = 0; n < taken; n++) {
    const mdg_vec3 d = mdg_ref_separation(frame, i, entries[n]);
    const double r2 = mdg_dot(d, d), cutoff = pairs[frame->system->type[entries[n].atom]].cutoff;
    partners[count] = (partner){entries[n].atom, d, r2};
    count += r2 < cutoff * cutoff;
  }
  return count;
}

static mdg_term term_of(const bool spherical[2]) {
  return spherical[0] && spherical[1] ? MDG_TERM_LJ : MDG_TERM_GAY_BERNE;
}

static void tally_pair(mdg_ref_tally *tally, int64_t i, const partner *to, const bool spherical[2], double weight,
                       const interaction *pair) {
  const mdg_vec3 force = mdg_scale(weight, pair->force);
  mdg_ref_tally_force(tally, i, force);
  mdg_ref_tally_force(tally, to->atom, mdg_scale(-1, force));
  /* Turning the pair as a whole changes nothing, so its two torques add up to d x F. */
  const mdg_vec3 torque = spherical[0] ? mdg_vec(0, 0, 0) : mdg_scale(weight, pair->torque);
  mdg_ref_tally_torque(tally, i, torque);
  if (!spherical[1]) mdg_ref_tally_torque(tally, to->atom, mdg_sub(mdg_cross(to->d, force), torque));

  if (!tally->want_totals) return;
  mdg_mat3 virial = {0};
  mdg_add_outer(&virial, -1, to->d, force);
  mdg_ref_tally_term(tally, term_of(spherical), (const int64_t[]){i, to->atom}, 2, weight * pair->energy, &virial);
}

static mdg_status evaluate(const mdg_ref_frame *frame, const void *data, int64_t begin, int64_t end,
                           mdg_ref_tally *tally, mdg_error *error) {
  const mdg_system *system = frame->system;
  const mdg_gayberne *model = system->gayberne;
  const body *body_of = ((const bodies *)data)->body;
  for (int64_t i = begin; i < end; i++) {
    const mdg_gayberne_pair *pairs = &model->pair[(int64_t)system->type[i] * system->type_count];
    const int64_t room = frame->list.first[i + 1] - frame->list.first[i];
    partner *partners = mdg_ref_tally_scratch(tally, room, sizeof(partner) + sizeof(mdg_neighbor), error);
    if (!partners) return MDG_ERROR_MEMORY;
    const partner *const last = partners + find_partners(frame, i, pairs, (mdg_neighbor *)(partners + room), partners);
    for (const partner *to = partners; to < last; to++) {
      const int32_t type = system->type[to->atom];
      const bool spherical[2] = {model->type[system->type[i]].spherical, model->type[type].spherical};
      const double factor = model->special_factor[mdg_ref_bonds_between(frame, i, to->atom, to->d)];
      const double weight = factor * (is_owned(frame, to->atom) ? 1 : 0.5);
      if (weight == 0 || mdg_omits(system, term_of(spherical))) continue;
      interaction pair;
      if (spherical[0] && spherical[1])
        pair = spheres(&pairs[type], to);
      else if (!ellipsoids(model, &pairs[type], &body_of[i], &body_of[to->atom], to, &pair))
        return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                        "particles %" PRId64 " and %" PRId64 " have a Gay-Berne matrix that cannot be inverted",
                        system->id[i < to->atom ? i : to->atom], system->id[i < to->atom ? to->atom : i]);
      tally_pair(tally, i, to, spherical, weight, &pair);
    }
  }
  return MDG_OK;
}

static mdg_status create(mdg_arena *arena, const mdg_ref_frame *frame, void **data, mdg_error *error) {
  const mdg_system *system = frame->system;
  const mdg_gayberne *model = system->gayberne;
  bodies *made;
  MDG_NEW(arena, made, 1, error);
  MDG_NEW(arena, made->well_of_type, system->type_count, error);
  MDG_NEW(arena, made->body, system->atom_count, error);
  for (int32_t type = 0; type < system->type_count; type++)
    for (int a = 0; a < 3; a++) made->well_of_type[type].at[a] = pow(model->type[type].well.at[a], -1 / model->mu);
  *data = made;
  return MDG_OK;
}

static mdg_status prepare(const mdg_ref_frame *frame, void *data, const mdg_outputs *wanted, mdg_error *error) {
  (void)wanted, (void)error;
  const mdg_system *system = frame->system;
  const bodies *all = data;
#pragma omp parallel for num_threads(frame->threads)
  for (int64_t i = 0; i < system->atom_count; i++) {
    const mdg_gayberne_type *type = &system->gayberne->type[system->type[i]];
    const mdg_mat3 axes = mdg_ref_body_axes(type->spherical ? (mdg_quaternion){1, 0, 0, 0} : frame->orientation[i]);
    const double a = type->semi_axes.x, b = type->semi_axes.y, c = type->semi_axes.z;
    all->body[i] = (body){.shape = in_laboratory(&axes, mdg_vec(a * a, b * b, c * c)),
                          .well = in_laboratory(&axes, all->well_of_type[system->type[i]]),
                          .size = (a * b + c * c) * sqrt(a * b)};
  }
  return MDG_OK;
}

static double count_flops(const mdg_ref_frame *frame) {
  /* The first three are for each end, which is half of a pair. */
  enum { PER_ENTRY = 4, PER_SPHERES = 11, PER_ELLIPSOIDS = 140, PER_PARTICLE = 130 };
  const mdg_system *system = frame->system;
  const mdg_gayberne *model = system->gayberne;
  double flops = PER_ENTRY * (double)frame->list.first[system->atom_count] + PER_PARTICLE * (double)system->atom_count;
#pragma omp parallel for num_threads(frame->threads) reduction(+ : flops)
  for (int64_t i = 0; i < system->atom_count; i++) {
    for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++) {
      const int64_t own = system->type[i], other = system->type[frame->list.neighbor[n].atom];
      const double r = mdg_norm(mdg_ref_separation(frame, i, frame->list.neighbor[n]));
      if (r < model->pair[own * system->type_count + other].cutoff)
        flops += model->type[own].spherical && model->type[other].spherical ? PER_SPHERES : PER_ELLIPSOIDS;
    }
  }
  return flops;
}

uint32_t mdg_ref_gayberne_terms(const mdg_system *system) {
  return system->gayberne ? 1u << MDG_TERM_GAY_BERNE | 1u << MDG_TERM_LJ : 0;
}

const mdg_ref_potential mdg_ref_gayberne = {.kernel = "gayberne",
                                            .stage = "forces",
                                            .terms = mdg_ref_gayberne_terms,
                                            .create = create,
                                            .prepare = prepare,
                                            .evaluate = evaluate,
                                            .flops = count_flops,
                                            .reads = MDG_REF_FULL_LIST};
