#include "harness/model/potentials/opaque.h"

#include <gsl/gsl_statistics_double.h>

#include "harness/model/connections.h"
#include "harness/model/model.h"

const struct mdg_opaque_source *mdg_opaque_source_of(const mdg_system *system) {
  static const struct mdg_opaque_source none;
  return system->opaque && system->opaque->source ? system->opaque->source : &none;
}

mdg_status mdg_opaque_edit(mdg_arena *arena, mdg_system *system, struct mdg_opaque_source **source, mdg_error *error) {
  mdg_opaque *opaque;
  MDG_NEW(arena, opaque, 1, error);
  MDG_NEW(arena, *source, 1, error);
  if (system->opaque) *opaque = *system->opaque;
  **source = *mdg_opaque_source_of(system);
  opaque->source = *source;
  system->opaque = opaque;
  return MDG_OK;
}

void mdg_name_type(const mdg_system *system, int32_t type, char *name, size_t size) {
  const mdg_opaque *opaque = system->opaque;
  if (opaque && opaque->type_name)
    (void)snprintf(name, size, "%s", opaque->type_name[type]);
  else
    (void)snprintf(name, size, "%d", type + (!opaque || mdg_opaque_source_of(system)->script));
}

/* A core and its shell lie almost on top of each other, so a partner ten times nearer than the next does not count. */
static double nearest_distance(const mdg_system *system, const mdg_mat3 *reciprocal, int64_t atom) {
  const mdg_vec3 *position = system->state->position;
  double nearest = INFINITY, next = INFINITY;
  for (int64_t j = 0; j < system->atom_count; j++) {
    if (j == atom) continue;
    const double distance = mdg_norm(mdg_shortest_move(&system->box, reciprocal, mdg_sub(position[j], position[atom])));
    next = fmin(next, fmax(nearest, distance));
    nearest = fmin(nearest, distance);
  }
  if (10 * nearest < next && isfinite(next)) nearest = next;
  for (int a = 0; a < 3; a++)
    if (system->box.periodic[a]) nearest = fmin(nearest, mdg_norm(system->box.edges.row[a]));
  return nearest;
}

double mdg_atom_spacing(const mdg_system *system) {
  enum { MOST_SAMPLES = 63 };
  const int64_t count = system->atom_count < MOST_SAMPLES ? system->atom_count : MOST_SAMPLES;
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  double distance[MOST_SAMPLES];
  for (int64_t n = 0; n < count; n++)
    distance[n] = nearest_distance(system, &reciprocal, n * system->atom_count / count);
  const double median = gsl_stats_median(distance, 1, (size_t)count);
  /* In a dilute gas the potential changes over less than the distance between atoms. */
  const double cutoff = system->opaque ? system->opaque->cutoff : 0;
  const double spacing = cutoff > 0 ? fmin(median, cutoff) : median;
  return spacing > 0 && isfinite(spacing) ? spacing : 1;
}

static uint32_t terms(const mdg_system *system) { return mdg_is_opaque(system) ? 1U << MDG_TERM_OPAQUE : 0; }

static double range(const mdg_system *system, int64_t atom, int64_t partner) {
  (void)atom, (void)partner;
  return system->cutoff;
}

const mdg_potential mdg_opaque_kind = {.terms = terms, .many_body = 1U << MDG_TERM_OPAQUE, .range = range};
