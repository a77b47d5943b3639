/* A model of a correct mixed-precision kernel, to show that the mixed limits leave room for one. Roots, reciprocals
 * and exponentials are made up to 2 ulp wrong, as a GPU's are, and denormal results are flushed. With one element the
 * three-body forces go through the moments S0 = sum g, S1 = sum g u and S2 = sum g u u, which include the term k = j.
 */
#include <float.h>
#include <string.h>

#include "mdgauge/arena.h"
#include "tests/support/faulty.h"

enum { MOST_BONDS = 512 };

typedef struct {
  int64_t atom;
  int32_t element;
  float unit[3], r, inverse_r, g, log_slope, force[3];
} bond;

typedef struct {
  const mdg_system *system;
  const mdg_outputs *outputs;
  mdg_box box;
  mdg_mat3 reciprocal;
  mdg_vec3 *rounding; /* [atom]: from its position to the nearest point of the grid */
  int64_t centre;
  int count;
  bond bonds[MOST_BONDS];
} star;

/* Rounding adds half an ulp to the error made here, which repeats for the same argument. */
static float approximate(double exact) {
  uint64_t bits;
  memcpy(&bits, &exact, sizeof bits);
  const double wobble = (double)(bits * 0x9e3779b97f4a7c15U >> 40) * 0x1p-23 - 1;
  return fabs(exact) < FLT_MIN ? 0 : (float)(exact * (1 + 0.75 * FLT_EPSILON * wobble));
}

static float fast_exp(float x) { return approximate(exp2((double)(x * (float)M_LOG2E))); }
static float fast_pow(float x, double p) {
  return approximate(exp2((double)((float)p * approximate(log2((double)x)))));
}
static float dot(const float a[3], const float b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
static mdg_vec3 widen(const float v[3]) { return mdg_vec(v[0], v[1], v[2]); }

static int32_t element_of(const star *s, int64_t atom) { return s->system->sw->element_of_type[s->system->type[atom]]; }

static void share_term(const star *s, mdg_term term, float energy, const bond *const *legs, int leg_count,
                       float force[][3]) {
  mdg_mat3 virial = {0};
  for (int n = 0; n < leg_count; n++) mdg_add_outer(&virial, legs[n]->r, widen(legs[n]->unit), widen(force[n]));
  s->outputs->energy[term] += energy;
  mdg_add_matrix(s->outputs->virial, 1, &virial);
  for (int n = -1; n < leg_count; n++) {
    const int64_t atom = n < 0 ? s->centre : legs[n]->atom;
    s->outputs->atom_energy[atom] = (float)(s->outputs->atom_energy[atom] + energy / (leg_count + 1.0));
    mdg_add_matrix(&s->outputs->atom_virial[atom], 1.0 / (leg_count + 1), &virial);
  }
}

static void add_bond(void *context, int64_t atom, int64_t partner, mdg_vec3 separation) {
  star *s = context;
  bond b = {.atom = partner, .element = element_of(s, partner)};
  if (b.element < 0 || s->count == MOST_BONDS) return;
  const mdg_sw_pair *pair = &s->system->sw->pair[element_of(s, atom) * s->system->sw->element_count + b.element];
  const mdg_vec3 fraction =
      mdg_apply(&s->reciprocal, mdg_add(separation, mdg_sub(s->rounding[partner], s->rounding[atom])));
  float d[3] = {0};
  for (int a = 0; a < 3; a++)
    for (int edge = 0; edge < 3; edge++) d[a] += (float)fraction.at[edge] * (float)s->box.edges.at[edge][a];
  if (dot(d, d) >= (float)(pair->cutoff * pair->cutoff)) return;
  b.inverse_r = approximate(1 / sqrt((double)dot(d, d)));
  b.r = dot(d, d) * b.inverse_r;
  const float inverse_gap = approximate(1.0 / fminf(b.r - (float)(pair->a * pair->sigma), -1e-6F));
  const float w = (float)pair->sigma * inverse_gap, reduced = (float)pair->sigma * b.inverse_r;
  b.g = fast_exp((float)pair->gamma * w);
  b.log_slope = -(float)pair->gamma * w * inverse_gap;
  const float scale = (float)(pair->A * pair->epsilon / 2) * fast_exp(w);
  const float repulsion = (float)pair->B * fast_pow(reduced, pair->p), attraction = fast_pow(reduced, pair->q);
  const float energy = scale * (repulsion - attraction);
  const float push =
      energy * w * inverse_gap + scale * ((float)pair->p * repulsion - (float)pair->q * attraction) * b.inverse_r;
  for (int a = 0; a < 3; a++) {
    b.unit[a] = d[a] * b.inverse_r;
    b.force[a] = push * b.unit[a];
  }
  share_term(s, MDG_TERM_TWO_BODY, energy, (const bond *[]){&b}, 1, &b.force);
  s->bonds[s->count++] = b;
}

static void add_triplet(const star *s, bond *j, bond *k, bool with_forces) {
  const mdg_sw *sw = s->system->sw;
  const mdg_sw_triplet *triplet =
      &sw->triplet[(element_of(s, s->centre) * sw->element_count + j->element) * sw->element_count + k->element];
  const float cosine = dot(j->unit, k->unit), bend = cosine - (float)triplet->cos_theta0;
  const float strength = (float)triplet->lambda_epsilon * j->g * k->g, energy = strength * bend * bend;
  bond *const legs[2] = {j, k};
  float force[2][3];
  for (int n = 0; n < 2; n++) {
    const float across = 2 * strength * bend * legs[n]->inverse_r;
    for (int a = 0; a < 3; a++) {
      force[n][a] = (across * cosine - energy * legs[n]->log_slope) * legs[n]->unit[a] - across * legs[1 - n]->unit[a];
      if (with_forces) legs[n]->force[a] += force[n][a];
    }
  }
  share_term(s, MDG_TERM_THREE_BODY, energy, (const bond *[]){j, k}, 2, force);
}

static void add_moment_forces(star *s) {
  const float c0 = (float)s->system->sw->triplet->cos_theta0, strength = (float)s->system->sw->triplet->lambda_epsilon;
  float s0 = 0, s1[3] = {0}, s2[3][3] = {0};
  for (const bond *k = s->bonds; k < s->bonds + s->count; k++) {
    s0 += k->g;
    for (int a = 0; a < 3; a++) {
      s1[a] += k->g * k->unit[a];
      for (int b = 0; b < 3; b++) s2[a][b] += k->g * k->unit[a] * k->unit[b];
    }
  }
  for (bond *j = s->bonds; j < s->bonds + s->count; j++) {
    float pull[3];
    for (int a = 0; a < 3; a++) pull[a] = dot(s2[a], j->unit) - c0 * s1[a];
    const float along = dot(pull, j->unit);
    const float bends = along - c0 * dot(s1, j->unit) + c0 * c0 * s0 - j->g * (1 - c0) * (1 - c0);
    for (int a = 0; a < 3; a++)
      j->force[a] -=
          strength * j->g * (bends * j->log_slope * j->unit[a] + 2 * j->inverse_r * (pull[a] - along * j->unit[a]));
  }
}

static void finish_star(star *s) {
  const mdg_sw *sw = s->system->sw;
  for (int j = 0; j < s->count && sw->three_body; j++)
    for (int k = j + 1; k < s->count; k++) add_triplet(s, &s->bonds[j], &s->bonds[k], sw->element_count > 1);
  if (sw->three_body && sw->element_count == 1) add_moment_forces(s);
  mdg_vec3 *force = s->outputs->force;
  for (const bond *j = s->bonds; j < s->bonds + s->count; j++) {
    for (int a = 0; a < 3; a++) {
      force[j->atom].at[a] = (float)force[j->atom].at[a] + j->force[a];
      force[s->centre].at[a] = (float)force[s->centre].at[a] - j->force[a];
    }
  }
}

mdg_status test_rounded_forces(const mdg_instance *instance, const mdg_outputs *outputs, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = instance->system->atom_count;
  star *s;
  MDG_NEW(&scratch, s, 1, error);
  MDG_NEW(&scratch, s->rounding, count, error);
  s->system = instance->system;
  s->outputs = outputs;
  MDG_TRY(MDG_STAGE(instance, update_list, error));
  MDG_TRY(MDG_CALL(instance, get_state, error, &s->box, &(mdg_state){.position = s->rounding}));
  s->reciprocal = mdg_reciprocal(&s->box.edges);
  for (int64_t i = 0; i < count; i++) {
    mdg_vec3 fraction = mdg_apply(&s->reciprocal, s->rounding[i]);
    for (int a = 0; a < 3; a++) fraction.at[a] = rint(fraction.at[a] * 0x1p32) * 0x1p-32 - fraction.at[a];
    s->rounding[i] = mdg_combine_rows(&s->box.edges, fraction);
    outputs->force[i] = mdg_vec(0, 0, 0);
    outputs->atom_energy[i] = 0;
    outputs->atom_virial[i] = (mdg_mat3){0};
  }
  memset(outputs->energy, 0, MDG_TERM_CAPACITY * sizeof(double));
  *outputs->virial = (mdg_mat3){0};
  for (s->centre = 0; s->centre < count; s->centre++) {
    if (element_of(s, s->centre) < 0) continue;
    s->count = 0;
    MDG_TRY(MDG_CALL(instance, visit_pairs, error, &s->centre, 1, add_bond, s));
    finish_star(s);
  }
  return MDG_OK;
}
