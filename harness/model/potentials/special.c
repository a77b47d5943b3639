#include "harness/model/potentials/special.h"

#include "harness/model/connections.h"

int mdg_bonds_between(const mdg_system *system, int64_t atom, int64_t partner) {
  if (!system->special_first) return 0;
  for (int64_t s = system->special_first[atom]; s < system->special_first[atom + 1]; s++)
    if (system->special[s].atom == partner) return system->special[s].bonds;
  return 0;
}

double mdg_beyond_nearest(const mdg_box *box, mdg_vec3 d) {
  double excess = -INFINITY;
  for (int a = 0; a < 3; a++)
    if (box->periodic[a]) excess = fmax(excess, fabs(d.at[a]) - box->edges.at[a][a] / 2);
  return excess;
}

static bool is_bonded_ambiguously(const mdg_system *system, int64_t atom, int64_t partner, double cutoff) {
  const mdg_box *box = &system->box;
  const mdg_vec3 apart = mdg_sub(system->state->position[partner], system->state->position[atom]);
  const mdg_vec3 nearest = mdg_nearest_image(box, apart);
  for (int n = 0; n < 27; n++) {
    mdg_vec3 image;
    for (int a = 0, rest = n; a < 3; a++, rest /= 3) image.at[a] = box->periodic[a] ? rest % 3 - 1 : 0;
    const mdg_vec3 d = mdg_add(nearest, mdg_combine_rows(&box->edges, image));
    if (mdg_norm(d) < cutoff && (mdg_norm(image) > 0 || mdg_beyond_nearest(box, d) > 0)) return true;
  }
  return false;
}

bool mdg_specials_feel_box(const mdg_system *system, const double factor[4],
                           double (*cutoff_of)(const mdg_system *system, int64_t atom, int64_t partner)) {
  for (int64_t i = 0; system->special_first && i < system->atom_count; i++)
    for (int64_t s = system->special_first[i]; s < system->special_first[i + 1]; s++) {
      const mdg_special other = system->special[s];
      if (factor[other.bonds] != 1 && is_bonded_ambiguously(system, i, other.atom, cutoff_of(system, i, other.atom)))
        return true;
    }
  return false;
}
