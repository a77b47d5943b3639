/* grompp takes out the terms that sites keep constant, by rules of thumb. Those change the energy, and some the forces,
 * so they are followed here one for one. A term's pivot is the first site among its atoms. A site of virtual_sitesn is
 * never one, and nothing is asked of it. */
#include "harness/engines/gromacs/sites.h"

typedef struct {
  const mdg_gmx_molecule *molecule;
  const mdg_gmx_geometry *geometry;
  const mdg_gmx_site *const *site_of;
} scene;

/* What the sites among a term's atoms have in common. */
typedef struct {
  const mdg_gmx_site *pivot;
  bool same_count;    /* all have as many parents as the pivot */
  bool same_parents;  /* those that do have the same ones */
  bool among_parents; /* each atom that is no site is a parent of the pivot */
  bool first_two;     /* and one of its first two */
  unsigned kinds;     /* as bits */
} kinship;

enum {
  FIXED_DISTANCE = 1 << MDG_SITE_3FD | 1 << MDG_SITE_3FAD | 1 << MDG_SITE_4FD | 1 << MDG_SITE_4FDN,
  FIXED_ANGLE = 1 << MDG_SITE_3FAD
};

static const mdg_gmx_site *constructed(const scene *s, int32_t atom) {
  const mdg_gmx_site *site = s->site_of[atom];
  return site && site->site.kind != MDG_SITE_N ? site : NULL;
}

/* -1 for an atom that is not among the site's parents. */
static int32_t rank_of(const scene *s, const mdg_gmx_site *site, int32_t atom) {
  for (int32_t k = 0; k < site->site.parent_count; k++)
    if (mdg_gmx_parents(s->molecule, site)[k].atom == atom) return k;
  return -1;
}

static kinship kinship_of(const scene *s, const int32_t *atom, int count) {
  kinship found = {.same_count = true, .same_parents = true, .among_parents = true, .first_two = true};
  for (int n = 0; n < count; n++) {
    const mdg_gmx_site *site = constructed(s, atom[n]);
    if (!site) continue;
    if (!found.pivot) found.pivot = site;
    found.kinds |= 1U << site->site.kind;
    const bool as_many = site->site.parent_count == found.pivot->site.parent_count;
    found.same_count &= as_many;
    for (int32_t k = 0; k < site->site.parent_count && as_many; k++)
      found.same_parents &= rank_of(s, found.pivot, mdg_gmx_parents(s->molecule, site)[k].atom) >= 0;
  }
  for (int n = 0; n < count && found.pivot; n++) {
    if (s->site_of[atom[n]]) continue;
    const int32_t rank = rank_of(s, found.pivot, atom[n]);
    found.among_parents &= rank >= 0;
    found.first_two &= rank < 2;
  }
  return found;
}

/* Each parent is constrained to the next, and the last to the first. */
static bool has_rigid_parents(const scene *s, const mdg_gmx_site *site) {
  const mdg_site_parent *parent = mdg_gmx_parents(s->molecule, site);
  const int32_t count = site->site.parent_count;
  for (int32_t k = 0; k < count; k++)
    if (!mdg_gmx_are_constrained(s->geometry, parent[k].atom, parent[(k + 1) % count].atom)) return false;
  return true;
}

/* Sites that are all of the `fixing` kinds need no rigid parents. */
static bool is_rigid(const scene *s, const int32_t *atom, int count, unsigned fixing) {
  const kinship k = kinship_of(s, atom, count);
  if (!k.pivot || !k.same_count || !k.same_parents || !k.among_parents) return false;
  return (!(k.kinds & ~fixing) && k.first_two) || has_rigid_parents(s, k.pivot);
}

static bool has_constant_length(const scene *s, const int32_t atom[2], bool is_constraint) {
  const unsigned tethered = FIXED_DISTANCE | (is_constraint ? 1U << MDG_SITE_3OUT : 0);
  for (int end = 0; end < 2; end++) {
    const mdg_gmx_site *site = constructed(s, atom[end]);
    const int32_t other = atom[1 - end];
    if (site && tethered >> site->site.kind & 1 && !s->site_of[other] && rank_of(s, site, other) == 0) return true;
  }
  return is_rigid(s, atom, 2, FIXED_DISTANCE);
}

/* Of dihedrals, only periodic propers and harmonic impropers are looked at. */
static bool is_constant(const scene *s, const mdg_bonded *term, bool is_chemical_bond) {
  if (is_chemical_bond) return has_constant_length(s, term->atom, false);
  if (mdg_gmx_is_angle(term)) return is_rigid(s, term->atom, 3, FIXED_ANGLE);
  if (term->kind != MDG_PROPER_DIHEDRAL && term->kind != MDG_HARMONIC_IMPROPER) return false;
  const kinship k = kinship_of(s, term->atom, 4);
  return k.pivot && k.same_parents && k.among_parents;
}

static mdg_status refuse_constraint(const mdg_gmx *gmx, const scene *s, const int32_t *atom, int count) {
  for (int n = 0; n < count; n++)
    if (s->site_of[atom[n]])
      return MDG_BAD_AT(gmx->error, s->site_of[atom[n]]->place,
                        "site %d is constrained to atom %d, and its construction does not keep that distance",
                        atom[n] + 1, atom[n == 0] + 1);
  return MDG_OK;
}

mdg_status mdg_gmx_remove_constant_terms(mdg_gmx *gmx, mdg_gmx_molecule *molecule, const mdg_gmx_geometry *geometry,
                                         const mdg_gmx_site *const *site_of) {
  const scene s = {molecule, geometry, site_of};
  int64_t kept = 0;
  for (int64_t n = 0, bond = 0; n < molecule->bonded.count; n++) {
    const bool is_bond = bond < molecule->chemical_bonds.count && molecule->chemical_bonds.at[bond] == n;
    bond += is_bond;
    if (!is_constant(&s, &molecule->bonded.at[n], is_bond)) molecule->bonded.at[kept++] = molecule->bonded.at[n];
  }
  molecule->bonded.count = kept;
  molecule->chemical_bonds.count = 0;

  kept = 0;
  for (int64_t n = 0; n < molecule->constraints.count; n++) {
    const mdg_constraint held = molecule->constraints.at[n];
    if (has_constant_length(&s, held.atom, true)) continue;
    MDG_TRY(refuse_constraint(gmx, &s, held.atom, 2));
    molecule->constraints.at[kept++] = held;
  }
  molecule->constraints.count = kept;
  for (int64_t n = 0; n < molecule->settles.count; n++)
    MDG_TRY(refuse_constraint(gmx, &s, molecule->settles.at[n].atom, 3));
  return MDG_OK;
}
