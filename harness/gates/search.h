/* The harness's own neighbour search: every image of every candidate is tried, and nothing is kept between calls. */
#ifndef MDG_HARNESS_GATES_SEARCH_H
#define MDG_HARNESS_GATES_SEARCH_H

#include "mdgauge/arena.h"
#include "mdgauge/backend.h"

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

/* `move` less the nearest whole number of periodic edges. `reciprocal` is that of the box's edges. */
mdg_vec3 mdg_shortest_move(const mdg_box *box, const mdg_mat3 *reciprocal, mdg_vec3 move);

/* Waking threads costs more than a loop over fewer atoms than this. */
enum { MDG_PARALLEL_ATOMS = 512 };

#endif
