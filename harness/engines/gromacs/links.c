/* Atoms that a term joins are taken at their nearest images. Back ends find those by rounding along each edge, and all
 * ways of rounding agree only within half the box's least width. */
#include <inttypes.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/model/connections.h"

typedef struct {
  const mdg_gmx *gmx;
  const mdg_system *system;
  double longest;
} link_limit;

/* An atom's number in the files, which hold one copy of the box. */
static int64_t number_of(const mdg_gmx *gmx, int32_t atom) { return atom % gmx->atom_count + 1; }

static mdg_status check_link(const link_limit *limit, const char *term, int32_t from, int32_t to, double longest) {
  const mdg_vec3 *position = limit->system->state->position;
  const double length = mdg_norm(mdg_nearest_image(&limit->system->box, mdg_sub(position[to], position[from])));
  if (length < longest) return MDG_OK;
  char found[MDG_REAL_TEXT_BYTES], most[MDG_REAL_TEXT_BYTES];
  mdg_text_from_real(found, "%.4g", length);
  mdg_text_from_real(most, "%.4g", longest);
  const mdg_gmx *gmx = limit->gmx;
  return MDG_BAD_AT(gmx->error, mdg_gmx_place_of(gmx, to % gmx->atom_count),
                    "%s joins atoms %" PRId64 " and %" PRId64
                    ", which are %s nm apart, and %s allows under %s nm; are they in the topology's order?",
                    term, number_of(gmx, from), number_of(gmx, to), found, longest < limit->longest ? "it" : "this box",
                    most);
}

static mdg_status check_chain(const link_limit *limit, const char *term, const int32_t *atom, size_t most) {
  for (size_t n = 1; n < most && atom[n] >= 0; n++)
    MDG_TRY(check_link(limit, term, atom[n - 1], atom[n], limit->longest));
  return MDG_OK;
}

static mdg_status check_bonded(const link_limit *limit, const mdg_bonded *term) {
  const int32_t *atom = term->atom;
  if (term->kind == MDG_ANGLE_RESTRAINT) {
    /* Its energy does not depend on the link between its two pairs. */
    MDG_TRY(check_link(limit, "an angle restraint", atom[0], atom[1], limit->longest));
    return check_link(limit, "an angle restraint", atom[2], atom[3], limit->longest);
  }
  if (term->kind == MDG_FENE_BOND)
    return check_link(limit, "a FENE bond", atom[0], atom[1], fmin(limit->longest, term->parameter[0]));
  return check_chain(limit, "a bonded term", atom, MDG_LENGTH_OF(term->atom));
}

#define CHECK_TERMS(limit, name, terms, count) \
  for (int64_t n = 0; n < (count); n++) MDG_TRY(check_chain(limit, name, (terms)[n].atom, MDG_LENGTH_OF((terms)->atom)))

mdg_status mdg_gmx_check_links(const mdg_gmx *gmx, const mdg_system *system) {
  const mdg_mat3 reciprocal = mdg_reciprocal(&system->box.edges);
  link_limit limit = {gmx, system, INFINITY};
  for (int a = 0; a < 3; a++) limit.longest = fmin(limit.longest, 0.5 / mdg_norm(reciprocal.row[a]));
  const mdg_topology *topology = system->topology;
  for (int64_t n = 0; n < topology->bonded_count; n++) MDG_TRY(check_bonded(&limit, &topology->bonded[n]));
  CHECK_TERMS(&limit, "a constraint", topology->constraint, topology->constraint_count);
  CHECK_TERMS(&limit, "[ settles ]", topology->settle, topology->settle_count);
  for (int64_t n = 0; n < topology->site_count; n++) {
    const mdg_virtual_site *site = &topology->site[n];
    const mdg_site_parent *parent = topology->site_parent + site->first_parent;
    for (int32_t k = 1; k < site->parent_count; k++)
      MDG_TRY(check_link(&limit, "a virtual site", parent[0].atom, parent[k].atom, limit.longest));
  }
  return MDG_OK;
}
