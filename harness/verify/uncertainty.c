#include "harness/verify/allowance.h"

#include "harness/model/potentials/restraints.h"
#include "harness/oracle/search.h"

/* Two ends, a shift by the box, and their difference. */
enum { ROUNDINGS = 4 };

typedef struct {
  double arithmetic, printed;
} doubt;

typedef struct {
  const mdg_frame *frame;
  double roundoff;
  mdg_mat3 reciprocal;
  mdg_sieve sieve;
  double *displacement; /* [atom] */
  doubt *worst;         /* [atom] */
} survey;

static doubt worse(doubt a, doubt b) { return (doubt){fmax(a.arithmetic, b.arithmetic), fmax(a.printed, b.printed)}; }

static double rounding_of_edges(const survey *s, mdg_vec3 counts) {
  double sum = 0;
  for (int a = 0; a < 3; a++) sum += fabs(counts.at[a]) * mdg_norm(s->frame->rounding.edges.row[a]);
  return sum;
}

static doubt doubt_of(const survey *s, int64_t i, int64_t j, mdg_vec3 separation) {
  const mdg_system *system = &s->frame->system;
  const mdg_vec3 *printed = system->state->position, *wrapped = s->sieve.position;
  /* An engine may hold an atom as it printed it, or wrapped into the box. */
  const double longest =
      fmax(fmax(mdg_norm(printed[i]), mdg_norm(printed[j])), fmax(mdg_norm(wrapped[i]), mdg_norm(wrapped[j])));
  /* Edges are part of a separation as far as it crosses the box, or wholly where positions are their fractions. */
  const mdg_vec3 shift = mdg_sub(separation, mdg_sub(printed[j], printed[i]));
  const mdg_vec3 edges = mdg_apply(&s->reciprocal, s->frame->rounding.scaled ? separation : shift);
  return (doubt){ROUNDINGS * s->roundoff * (longest + system->cutoff),
                 s->displacement[i] + s->displacement[j] + rounding_of_edges(s, edges)};
}

static bool may_interact(const survey *s, mdg_vec3 separation, doubt d) {
  return mdg_norm(separation) <= s->frame->system.cutoff + d.arithmetic + d.printed;
}

typedef struct {
  const survey *survey;
  int64_t atom;
  doubt worst;
} search;

static void meet_partner(void *context, mdg_neighbor partner, mdg_vec3 separation) {
  search *at = context;
  const doubt d = doubt_of(at->survey, at->atom, partner.atom, separation);
  if (may_interact(at->survey, separation, d)) at->worst = worse(at->worst, d);
}

static void meet_partners_of_partner(void *context, mdg_neighbor partner, mdg_vec3 separation) {
  search *at = context;
  if (may_interact(at->survey, separation, doubt_of(at->survey, at->atom, partner.atom, separation)))
    at->worst = worse(at->worst, at->survey->worst[partner.atom]);
}

static mdg_status widen(mdg_arena *arena, survey *s, mdg_finder *meet, mdg_error *error) {
  const int64_t count = s->frame->system.atom_count;
  doubt *worst;
  MDG_NEW(arena, worst, count, error);
#pragma omp parallel for if (count > MDG_PARALLEL_ATOMS)
  for (int64_t i = 0; i < count; i++) {
    search at = {s, i, s->worst[i]};
    mdg_sieve_search(&s->sieve, i, 0, meet, &at);
    worst[i] = at.worst;
  }
  s->worst = worst;
  return MDG_OK;
}

static mdg_vec3 nearest_separation(const survey *s, int64_t i, int64_t j) {
  const mdg_system *system = &s->frame->system;
  const mdg_vec3 apart = mdg_sub(system->state->position[j], system->state->position[i]);
  return mdg_shortest_move(&system->box, &s->reciprocal, apart);
}

/* For an atom that may be further from its printed place than the sieve looks. */
static void meet_every_atom(const survey *s, int64_t i) {
  for (int64_t j = 0; j < s->frame->system.atom_count; j++) {
    const mdg_vec3 separation = nearest_separation(s, i, j);
    const doubt d = doubt_of(s, i, j, separation);
    if (j == i || !may_interact(s, separation, d)) continue;
    s->worst[i] = worse(s->worst[i], d);
    s->worst[j] = worse(s->worst[j], d);
  }
}

static void meet_bonded(const survey *s, const mdg_bonded *term) {
  int count = 0;
  while (count < 5 && term->atom[count] >= 0) count++;
  doubt worst = {0};
  for (int m = 0; m < count; m++)
    for (int n = 0; n < m; n++) {
      const int64_t i = term->atom[m], j = term->atom[n];
      worst = worse(worst, doubt_of(s, i, j, nearest_separation(s, i, j)));
    }
  for (int m = 0; m < count; m++) s->worst[term->atom[m]] = worse(s->worst[term->atom[m]], worst);
}

/* A point moves with the edges that it is a fraction of, and with those that bring its image to the atom. */
static void meet_restraint(const survey *s, const mdg_position_restraint *restraint) {
  const mdg_system *system = &s->frame->system;
  const int32_t i = restraint->atom[0];
  const mdg_vec3 x = system->state->position[i], point = mdg_restraint_point(&system->box, restraint);
  const mdg_vec3 edges = mdg_apply(&s->reciprocal, mdg_sub(mdg_sub(x, system->box.origin), restraint->offset));
  const double longest = mdg_norm(x) + mdg_norm(s->sieve.position[i]) + mdg_norm(point) + mdg_norm(restraint->offset);
  const doubt d = {ROUNDINGS * s->roundoff * longest, s->displacement[i] + rounding_of_edges(s, edges)};
  s->worst[i] = worse(s->worst[i], d);
}

/* How far rounding may have moved an atom against the box. */
static double reach_of(const survey *s, int64_t atom) {
  const mdg_system *system = &s->frame->system;
  const mdg_vec3 x = system->state->position[atom];
  const mdg_vec3 edges = mdg_apply(&s->reciprocal, mdg_sub(x, system->box.origin));
  return s->displacement[atom] + rounding_of_edges(s, edges) + ROUNDINGS * s->roundoff * mdg_norm(x);
}

mdg_status mdg_uncertainty_find(mdg_arena *arena, const mdg_frame *frame, double roundoff, mdg_uncertainty *uncertainty,
                                mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = &frame->system;
  const int64_t count = system->atom_count;
  survey s = {frame, roundoff, mdg_reciprocal(&system->box.edges)};
  MDG_NEW(&scratch, s.displacement, count, error);
  MDG_NEW(&scratch, s.worst, count, error);
  double furthest = rounding_of_edges(&s, mdg_vec(1, 1, 1));
  for (int64_t i = 0; i < count; i++) {
    s.displacement[i] = mdg_frame_displacement(frame, i);
    furthest = fmax(furthest, reach_of(&s, i));
  }
  const double margin = fmin(3 * furthest, system->cutoff);
  MDG_TRY(mdg_sieve_new(&scratch, system, system->cutoff + margin, &s.sieve, error));
  MDG_TRY(widen(&scratch, &s, meet_partner, error));
  for (int64_t i = 0; i < count; i++)
    if (2 * reach_of(&s, i) > system->cutoff) meet_every_atom(&s, i);
  /* A many-body term puts a force on the end of one bond that depends on the other bond. */
  if (mdg_is_many_body(system)) MDG_TRY(widen(&scratch, &s, meet_partners_of_partner, error));
  for (int64_t n = 0; system->topology && n < system->topology->bonded_count; n++)
    meet_bonded(&s, &system->topology->bonded[n]);
  for (int64_t n = 0; system->topology && n < system->topology->restraint_count; n++)
    meet_restraint(&s, &system->topology->restraint[n]);

  MDG_NEW(arena, uncertainty->arithmetic, count, error);
  MDG_NEW(arena, uncertainty->printed, count, error);
  for (int64_t i = 0; i < count; i++) {
    uncertainty->arithmetic[i] = s.worst[i].arithmetic;
    uncertainty->printed[i] = s.worst[i].printed;
  }
  return MDG_OK;
}
