/* mass-repartition-factor: each atom lighter than that factor times the lightest takes what it lacks from the one atom
 * that it is bonded to. As in grompp, that goes for rigid water too. */
#include "harness/engines/gromacs/reader.h"

static const char key[] = "mass-repartition-factor";
enum { UNBOUND = -1, SEVERAL = -2 };

static double lightest_mass(const mdg_gmx *gmx) {
  double lightest = INFINITY;
  for (const mdg_gmx_molecule *molecule = gmx->molecules.at; molecule < gmx->molecules.at + gmx->molecules.count;
       molecule++)
    for (int64_t i = 0; i < molecule->atoms.count && molecule->finished; i++)
      if (molecule->atoms.at[i].mass > 0) lightest = fmin(lightest, molecule->atoms.at[i].mass);
  return lightest;
}

static void note_partner(int32_t *partner, int32_t atom, int32_t other) {
  partner[atom] = partner[atom] == UNBOUND ? other : SEVERAL;
}

static void find_partners(const mdg_gmx_molecule *molecule, int32_t *partner) {
  for (int64_t i = 0; i < molecule->atoms.count; i++) partner[i] = UNBOUND;
  for (int64_t n = 0; n < molecule->bonds.count; n++)
    note_partner(partner, molecule->bonds.at[n].from, molecule->bonds.at[n].to);
  for (int64_t n = 0; n < molecule->settles.count; n++) {
    const int32_t *atom = molecule->settles.at[n].atom;
    for (int h = 1; h <= 2; h++) {
      note_partner(partner, atom[h], atom[0]);
      note_partner(partner, atom[0], atom[h]);
    }
  }
}

static mdg_status repartition(mdg_gmx *gmx, const mdg_gmx_molecule *molecule, double least) {
  MDG_SCOPED_ARENA(scratch);
  int32_t *partner;
  MDG_NEW(&scratch, partner, molecule->atoms.count, gmx->error);
  find_partners(molecule, partner);
  int unbound = 0;
  for (int32_t i = 0; i < molecule->atoms.count; i++) {
    mdg_gmx_atom *atom = &molecule->atoms.at[i];
    if (atom->mass == 0 || atom->mass >= least) continue;
    unbound += partner[i] == UNBOUND;
    if (partner[i] == UNBOUND) continue;
    if (partner[i] == SEVERAL)
      return MDG_GMX_BAD(gmx, key, "atom %d of %.80s is light and has several bonds", i + 1, molecule->name);
    mdg_gmx_atom *giver = &molecule->atoms.at[partner[i]];
    giver->mass -= least - atom->mass;
    atom->mass = least;
    if (giver->mass < least)
      return MDG_GMX_BAD(gmx, key, "atom %d of %.80s has too little mass to give to atom %d", partner[i] + 1,
                         molecule->name, i + 1);
  }
  const mdg_words line = mdg_gmx_option(gmx, key);
  if (unbound)
    mdg_gmx_note(gmx, &line, "%d light atoms of %.80s have no bond, and stay light", unbound, molecule->name);
  return MDG_OK;
}

mdg_status mdg_gmx_repartition_masses(mdg_gmx *gmx) {
  double factor = 1;
  MDG_TRY(mdg_gmx_real(gmx, key, mdg_take_real, &factor));
  if (factor < 1) return MDG_GMX_BAD(gmx, key, "the factor must be at least 1");
  if (factor == 1) return MDG_OK;
  mdg_gmx_need_version(&gmx->result->source.least_version,
                       (mdg_least_version){2024, "ignores mass-repartition-factor"});
  const double least = factor * lightest_mass(gmx);
  for (int64_t n = 0; n < gmx->molecules.count; n++)
    if (gmx->molecules.at[n].finished) MDG_TRY(repartition(gmx, &gmx->molecules.at[n], least));
  return MDG_OK;
}
