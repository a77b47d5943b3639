#include "harness/verify/sites.h"

#include "harness/model/connections.h"
#include "harness/model/model.h"
#include "harness/oracle/sites.h"

/* The decimals of a nanometre that a coordinate file may have. A .gro file usually has the fewest. */
enum { FEWEST_DECIMALS = 3, MOST_DECIMALS = 12 };

/* Of an atom's printed position against the engine's exact one: it is rounded when stored, wrapped and subtracted. */
static double doubt_of(const mdg_frame *frame, double roundoff, int64_t atom) {
  const mdg_mat3 *edges = &frame->system.box.edges;
  const double diagonal = mdg_norm(mdg_combine_rows(edges, mdg_vec(1, 1, 1)));
  double of_edges = 0;
  for (int a = 0; a < 3; a++) of_edges += mdg_norm(frame->rounding.edges.row[a]);
  const double extent = fmax(mdg_norm(frame->system.state->position[atom]), diagonal);
  return mdg_frame_displacement(frame, atom) + of_edges + 2 * roundoff * extent;
}

static double inherited_doubt(const mdg_frame *frame, double roundoff, const mdg_virtual_site *site) {
  double most = 0;
  for (int32_t k = 0; k < site->parent_count; k++)
    most = fmax(most, doubt_of(frame, roundoff, mdg_parents_of(&frame->system, site)[k].atom));
  return mdg_site_gain(&frame->system, site) * most;
}

/* Whether the way from the first parent to the site is a whole number of some file's last digit. Where that digit is
 * too fine to tell, its rounding must at least explain the miss. */
static bool has_round_digits(const mdg_system *system, const mdg_virtual_site *site, double miss, double doubt) {
  const mdg_vec3 *position = system->state->position;
  const mdg_vec3 apart = mdg_sub(position[site->atom], position[mdg_parents_of(system, site)->atom]);
  const mdg_vec3 way = mdg_nearest_image(&system->box, apart);
  for (int decimals = FEWEST_DECIMALS; decimals <= MOST_DECIMALS; decimals++) {
    const double digit = pow(10, -decimals);
    bool is_round = 8 * doubt < digit || miss <= (1 + mdg_site_gain(system, site)) * digit;
    for (int a = 0; a < 3; a++) is_round &= fabs(remainder(way.at[a], digit)) <= doubt;
    if (is_round) return true;
  }
  return false;
}

static mdg_stray_sites find_strays(const mdg_frame *frame, double roundoff) {
  const mdg_system *system = &frame->system;
  const mdg_resolution arithmetic = {.relative = 8 * roundoff};
  mdg_stray_sites strays = {0};
  int64_t round = 0;
  for (int64_t n = 0; n < mdg_site_count(system); n++) {
    const mdg_virtual_site *site = &system->topology->site[n];
    const double miss = mdg_norm(mdg_site_miss(system, site)), own = doubt_of(frame, roundoff, site->atom);
    const double limit = own + inherited_doubt(frame, roundoff, site) + mdg_site_rounding(system, site, &arithmetic);
    if (miss <= limit) continue;
    strays.count++;
    round += has_round_digits(system, site, miss, 2 * own);
    if (!(miss <= strays.miss)) strays = (mdg_stray_sites){strays.count, system->id[site->atom], miss, limit};
  }
  strays.are_read = 2 * round > strays.count;
  return strays;
}

static bool has_all_digits(const mdg_frame *frame) {
  for (int64_t i = 0; i < frame->system.atom_count; i++)
    if (mdg_frame_displacement(frame, i) > 0) return false;
  return true;
}

mdg_status mdg_frame_take_sites(mdg_arena *arena, const mdg_engine *engine, mdg_precision precision, mdg_frame *frame,
                                mdg_stray_sites *strays, mdg_error *error) {
  mdg_system *system = &frame->system;
  *strays = (mdg_stray_sites){0};
  if (!mdg_site_count(system)) return MDG_OK;
  const double roundoff = fmax(mdg_resolution_of(system, precision).roundoff, engine->least_roundoff);
  *strays = find_strays(frame, roundoff);
  if (strays->count ? strays->are_read : has_all_digits(frame)) {
    MDG_UNSHARE(arena, system->topology, 1, error);
    system->topology->sites_as_given = true;
    return MDG_OK;
  }
  MDG_TRY(mdg_system_copy(arena, system, system, error));
  MDG_UNSHARE(arena, frame->rounding.position, system->atom_count, error);
  mdg_place_sites(system);
  for (int64_t n = 0; n < mdg_site_count(system); n++) {
    const mdg_virtual_site *site = &system->topology->site[n];
    const double each = inherited_doubt(frame, roundoff, site) / sqrt(3);
    frame->rounding.position[site->atom] = mdg_vec(each, each, each);
  }
  return MDG_OK;
}
