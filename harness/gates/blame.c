#include "harness/gates/evaluate.h"

#include <gsl/gsl_linalg.h>
#include <inttypes.h>
#include <string.h>

#include "core/text.h"
#include "harness/oracle/parts.h"
#include "harness/oracle/search.h"

/* Two errors are taken for one if they differ by less than this share. */
static const double LIKENESS = 0.1;
/* The sine of the angle between an error and a bond that it lies along. By chance one bond in two million does. */
static const double ALONG = 1e-3;

static mdg_vec3 force_error(const mdg_comparison *c, int64_t atom) {
  return mdg_sub(c->got->force[atom], c->expected->force[atom]);
}

static bool is_wrong(const mdg_comparison *c, int64_t atom) {
  return mdg_excess(mdg_norm(force_error(c, atom)), c->widen * c->limits->atom[atom].force) > 1;
}

enum { LOCAL_ATOMS = 64 }; /* the most that one wrong pair is taken to reach, through the many-body terms it is in */

typedef struct {
  int64_t count;
  int64_t atom[LOCAL_ATOMS]; /* the first of them */
  bool are_few;              /* so few that a wrong neighbour is no coincidence */
} wrong_atoms;

static wrong_atoms find_wrong(const mdg_comparison *c) {
  enum { LARGEST_TERM = 5 };
  wrong_atoms wrong = {0};
  for (int64_t i = 0; i < c->system->atom_count; i++) {
    if (!is_wrong(c, i)) continue;
    if (wrong.count < LOCAL_ATOMS) wrong.atom[wrong.count] = i;
    wrong.count++;
  }
  wrong.are_few =
      wrong.count <= LARGEST_TERM || (wrong.count <= LOCAL_ATOMS && wrong.count <= c->system->atom_count / 4);
  return wrong;
}

/* The errors of the atoms other than `atom`, each weighed by its nearness to `partner`. */
static double error_around(const mdg_comparison *c, const wrong_atoms *wrong, int64_t atom, int64_t partner) {
  const mdg_system *system = c->system;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  double sum = 0;
  for (const int64_t *other = wrong->atom; other < wrong->atom + wrong->count; other++) {
    const mdg_vec3 apart = mdg_sub(system->state->position[*other], system->state->position[partner]);
    const double distance = mdg_norm(mdg_shortest_move(&system->box, &reciprocal, apart));
    if (*other != atom) sum += mdg_norm(force_error(c, *other)) * fmax(0, 1 - distance / system->cutoff);
  }
  return sum;
}

/* In rising order of weight. A wrong pair force gives its two atoms opposite errors along their bond. With a full
 * list only one of them may have it. A wrong pair in a many-body term gives errors to the neighbours of both. */
typedef enum { UNRELATED, AMID_ERRORS, ALONG_BOND, OPPOSITE_ALONG_BOND } relation;

typedef struct {
  relation relation;
  double score; /* among those of one relation */
  int64_t atom;
  double distance;
} suspect;

static suspect examine(const mdg_comparison *c, const wrong_atoms *wrong, int64_t atom, int64_t partner,
                       mdg_vec3 separation) {
  const mdg_vec3 own = force_error(c, atom);
  const double size = mdg_norm(own), distance = mdg_norm(separation);
  const double across = mdg_norm(mdg_cross(own, separation)) / (size * distance);
  const double unbalanced = mdg_norm(mdg_add(own, force_error(c, partner))) / size;
  if (unbalanced < LIKENESS && across < LIKENESS) return (suspect){OPPOSITE_ALONG_BOND, -unbalanced, partner, distance};
  if (across < ALONG) return (suspect){ALONG_BOND, -across, partner, distance};
  if (!wrong->are_few || partner == atom || !is_wrong(c, partner)) return (suspect){UNRELATED};
  return (suspect){AMID_ERRORS, error_around(c, wrong, atom, partner), partner, distance};
}

static mdg_status find_partner(const mdg_comparison *c, const wrong_atoms *wrong, int64_t atom, suspect *best,
                               mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_neighbors near;
  MDG_TRY(mdg_neighbors_find(&scratch, c->system, &atom, 1, c->system->cutoff + c->system->skin, &near, error));
  *best = (suspect){UNRELATED};
  for (int64_t n = 0; n < near.first[1]; n++) {
    const mdg_vec3 separation = mdg_neighbors_separation(&near, atom, near.neighbor[n]);
    const suspect next = examine(c, wrong, atom, near.neighbor[n].atom, separation);
    if (next.relation > best->relation || (next.relation == best->relation && next.score > best->score)) *best = next;
  }
  return MDG_OK;
}

mdg_status mdg_blame_partner(const mdg_comparison *comparison, int64_t atom, char *text, size_t size,
                             mdg_error *error) {
  static const char *const evidence[] = {[AMID_ERRORS] = "at and around which the rest of the error lies",
                                         [ALONG_BOND] = "as the error lies along their bond",
                                         [OPPOSITE_ALONG_BOND] = "which has the opposite error along their bond"};
  const mdg_system *system = comparison->system;
  const wrong_atoms wrong = find_wrong(comparison);
  suspect best;
  MDG_TRY(find_partner(comparison, &wrong, atom, &best, error));
  mdg_text_append(text, size, "; %" PRId64 " of %" PRId64 " forces %s wrong", wrong.count, system->atom_count,
                  wrong.count == 1 ? "is" : "are");
  if (best.relation == UNRELATED) {
    mdg_text_append(text, size, "; no single partner carries the error");
  } else {
    mdg_text_append(text, size, "; worst partner: atom %" PRId64 " at %.6g %s, %s", system->id[best.atom],
                    best.distance, system->units.length, evidence[best.relation]);
  }
  return MDG_OK;
}

/* Terms */

/* The forces of each term that has any. A potential that cannot be taken apart is one term. */
typedef struct {
  size_t count;
  const char *name[MDG_PART_COUNT];
  const mdg_vec3 *force[MDG_PART_COUNT];
} force_terms;

static double dot_over_atoms(const mdg_vec3 *a, const mdg_vec3 *b, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) sum += mdg_dot(a[i], b[i]);
  return sum;
}

static mdg_status split_forces(mdg_arena *arena, const mdg_comparison *c, const mdg_target *reference,
                               force_terms *terms, mdg_error *error) {
  *terms = (force_terms){0};
  for (mdg_part kind = 0; kind < MDG_PART_COUNT; kind++) {
    if (!mdg_parts[kind].terms || !mdg_has_part(c->system, kind)) continue;
    const mdg_system system = mdg_isolate_part(c->system, kind);
    mdg_outputs part;
    MDG_TRY(mdg_evaluate_once(arena, reference, &system, MDG_WANT_FORCE, &part, error));
    if (!(dot_over_atoms(part.force, part.force, system.atom_count) > 0)) continue;
    terms->name[terms->count] = mdg_parts[kind].phrase;
    terms->force[terms->count++] = part.force;
  }
  if (!terms->count) *terms = (force_terms){1, {mdg_parts[MDG_PART_FORCES].phrase}, {c->expected->force}};
  return MDG_OK;
}

/* Least squares for miss = sum over terms of share * force. Returns the part of the miss's square that this explains,
 * which is 0 where the terms cannot be told apart. */
static double fit_terms(const force_terms *terms, const mdg_vec3 *miss, int64_t count, double *share) {
  double products[MDG_PART_COUNT * MDG_PART_COUNT], projection[MDG_PART_COUNT];
  for (size_t a = 0; a < terms->count; a++) {
    share[a] = projection[a] = dot_over_atoms(terms->force[a], miss, count);
    for (size_t b = 0; b < terms->count; b++)
      products[a * terms->count + b] = dot_over_atoms(terms->force[a], terms->force[b], count);
  }
  gsl_matrix_view matrix = gsl_matrix_view_array(products, terms->count, terms->count);
  gsl_vector_view solution = gsl_vector_view_array(share, terms->count);
  size_t places[MDG_PART_COUNT];
  gsl_permutation order = {terms->count, places};
  if (gsl_linalg_pcholesky_decomp(&matrix.matrix, &order) != GSL_SUCCESS) return 0;
  if (gsl_linalg_pcholesky_svx(&matrix.matrix, &order, &solution.vector) != GSL_SUCCESS) return 0;
  double explained = 0;
  for (size_t a = 0; a < terms->count; a++) explained += share[a] * projection[a];
  return explained / dot_over_atoms(miss, miss, count);
}

static mdg_status blame_force_terms(const mdg_comparison *c, const mdg_target *reference, char *text, size_t size,
                                    mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const int64_t count = c->system->atom_count;
  mdg_vec3 *miss;
  MDG_NEW(&scratch, miss, count, error);
  for (int64_t i = 0; i < count; i++) miss[i] = force_error(c, i);
  const double miss_squared = dot_over_atoms(miss, miss, count);
  if (!isfinite(miss_squared)) return MDG_OK;
  force_terms terms;
  double share[MDG_PART_COUNT];
  MDG_TRY(split_forces(&scratch, c, reference, &terms, error));
  if (!(fit_terms(&terms, miss, count, share) > 1 - LIKENESS)) {
    mdg_text_append(text, size, "; no factor on a term's forces explains their error");
    return MDG_OK;
  }
  for (size_t t = 0; t < terms.count; t++) {
    const double part_squared = share[t] * share[t] * dot_over_atoms(terms.force[t], terms.force[t], count);
    if (part_squared > LIKENESS * LIKENESS * miss_squared)
      mdg_text_append(text, size, "; the %s are off by %+.3g%%", terms.name[t], 100 * share[t]);
  }
  return MDG_OK;
}

static void blame_energy_terms(const mdg_comparison *c, char *text, size_t size) {
  bool all_right = true;
  for (mdg_term term = 0; term < MDG_TERM_COUNT; term++) {
    const double got = c->got->energy[term], expected = c->expected->energy[term];
    if (mdg_excess(got - expected, c->widen * c->limits->energy[term]) <= 1) continue;
    all_right = false;
    mdg_text_append(text, size, "; the %s energy is %.10g, expected %.10g", mdg_term_name(term), got, expected);
  }
  if (all_right) mdg_text_append(text, size, "; each term's energy is right");
}

mdg_status mdg_blame_terms(const mdg_comparison *comparison, const mdg_target *reference, char *text, size_t size,
                           mdg_error *error) {
  const mdg_outputs *got = comparison->got, *expected = comparison->expected;
  char terms[1024] = "";
  if (got->force && expected->force) MDG_TRY(blame_force_terms(comparison, reference, terms, sizeof terms, error));
  if (got->energy && expected->energy) blame_energy_terms(comparison, terms, sizeof terms);
  if (*terms) mdg_text_append(text, size, ". By term:%s", terms + strlen(";"));
  return MDG_OK;
}
