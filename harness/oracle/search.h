/* The harness's own neighbour search: every image of every candidate is tried, and nothing is kept as atoms move. */
#ifndef MDG_HARNESS_ORACLE_SEARCH_H
#define MDG_HARNESS_ORACLE_SEARCH_H

#include "harness/model/connections.h"
#include "harness/model/model.h"
#include "mdgauge/backend.h"

/* The atoms sorted into bins, for a search that stores no result. */
typedef struct {
  mdg_box box;
  double radius, reach[3]; /* reach is the radius in fractions of each edge */
  int64_t bins[3];
  mdg_vec3 *position, *place; /* [atom]: wrapped into the box, and the same counted in bins */
  int32_t *first, *atom;      /* where each bin starts in `atom`, which is sorted by bin */
  mdg_vec3 *sorted;           /* their positions */
} mdg_sieve;

/* MDG_ERROR_UNSTABLE if a position is not finite. */
mdg_status mdg_sieve_new(mdg_arena *arena, const mdg_system *system, double radius, mdg_sieve *sieve, mdg_error *error);

typedef void mdg_finder(void *context, mdg_neighbor neighbor, mdg_vec3 separation);

/* Calls `found` for everything from `inner` up to the sieve's radius away from `atom`, but for the atom itself. */
void mdg_sieve_search(const mdg_sieve *sieve, int64_t atom, double inner, mdg_finder *found, void *context);

typedef struct {
  mdg_mat3 edges;
  mdg_vec3 *position; /* of every atom, wrapped into the box */
  int64_t *first;     /* offsets into `neighbor`: a row for each atom that was asked for, and one more */
  mdg_neighbor *neighbor;
  int64_t longest_row;
} mdg_neighbors;

/* Finds everything within `radius` of the `count` given atoms; NULL stands for atoms 0, 1, ...
 * MDG_ERROR_UNSTABLE if a position is not finite. */
mdg_status mdg_neighbors_find(mdg_arena *arena, const mdg_system *system, const int64_t *atoms, int64_t count,
                              double radius, mdg_neighbors *found, mdg_error *error);

static inline mdg_vec3 mdg_neighbors_separation(const mdg_neighbors *found, int64_t atom, mdg_neighbor neighbor) {
  const mdg_vec3 image = mdg_vec(neighbor.image[0], neighbor.image[1], neighbor.image[2]);
  return mdg_add(mdg_sub(found->position[neighbor.atom], found->position[atom]),
                 mdg_combine_rows(&found->edges, image));
}

/* Whether `back`, an entry of the row of `out`, is the same pair from its other end, which is `atom`. */
static inline bool mdg_leads_back(mdg_neighbor out, mdg_neighbor back, int64_t atom) {
  return back.atom == atom && back.image[0] == -out.image[0] && back.image[1] == -out.image[1] &&
         back.image[2] == -out.image[2];
}

#endif
