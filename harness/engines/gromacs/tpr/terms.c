/* A dump's terms as the lines of a topology. One that mdgauge lacks is written too, so that the reader of topologies
 * refuses it by name. */
#include "harness/engines/gromacs/tpr/terms.h"

#include <string.h>

/* A few parameters are not kept as they were given. These give them back. */

static void root_length(double *p) {
  const double lost = mdg_tpr_rounding(p[0]);
  p[0] = mdg_tpr_simplest(sqrt(p[0] - lost), sqrt(p[0] + lost));
}

static void angle_from_cosine(double *p) {
  const double lost = mdg_tpr_rounding(p[0]) + 1e-7; /* with that of an angle in single precision */
  p[0] = mdg_tpr_simplest(acos(fmin(p[0] + lost, 1)) / MDG_GMX_DEGREE, acos(fmax(p[0] - lost, -1)) / MDG_GMX_DEGREE);
}

static void angle_and_distance(double *p) {
  const double along = p[0], across = p[1];
  p[0] = atan2(across, along) / MDG_GMX_DEGREE;
  p[1] = hypot(along, across);
}

typedef struct {
  const char *name, *section;
  int number, atoms;
  const char *parameters; /* for each, its place among the printed ones */
  void (*restore)(double *printed);
} form;

static const form forms[] = {{"BONDS", "bonds", 1, 2, "01"},
                             {"G96BONDS", "bonds", 2, 2, "01", root_length},
                             {"MORSE", "bonds", 3, 2, "012"},
                             {"CUBICBONDS", "bonds", 4, 2, "012"},
                             {"CONNBONDS", "bonds", 5, 2, ""},
                             {"HARMONIC", "bonds", 6, 2, "01"},
                             {"FENEBONDS", "bonds", 7, 2, "01"},
                             {"TABBONDS", "bonds", 8, 2, "01"},
                             {"TABBONDSNC", "bonds", 9, 2, "01"},
                             {"RESTRAINTPOT", "bonds", 10, 2, "0123"},
                             {"ANGLES", "angles", 1, 3, "01"},
                             {"G96ANGLES", "angles", 2, 3, "01", angle_from_cosine},
                             {"CROSS_BOND_BOND", "angles", 3, 3, "012"},
                             {"CROSS_BOND_ANGLE", "angles", 4, 3, "0123"},
                             {"UREY_BRADLEY", "angles", 5, 3, "0123"},
                             {"QANGLES", "angles", 6, 3, "012345"},
                             {"TABANGLES", "angles", 8, 3, "01"},
                             {"LINEAR_ANGLES", "angles", 9, 3, "10"},
                             {"RESTRANGLES", "angles", 10, 3, "01"},
                             {"PDIHS", "dihedrals", 1, 4, "014"},
                             {"IDIHS", "dihedrals", 2, 4, "01"},
                             {"RBDIHS", "dihedrals", 3, 4, "012345"},
                             {"PIDIHS", "dihedrals", 4, 4, "014"},
                             {"FOURDIHS", "dihedrals", 5, 4, "0123"},
                             {"TABDIHS", "dihedrals", 8, 4, "01"},
                             {"RESTRDIHS", "dihedrals", 10, 4, "01"},
                             {"CBTDIHS", "dihedrals", 11, 4, "012345"},
                             {"CMAP", "cmap", 1, 5, ""},
                             {"LJ14", "pairs", 1, 2, "01"},
                             {"LJC14_Q", "pairs", 2, 2, "01234"},
                             {"LJC_NB", "pairs_nb", 1, 2, "0123"},
                             {"POLARIZATION", "polarization", 1, 2, "0"},
                             {"ANHARM_POL", "polarization", 2, 2, "012"},
                             {"WATERPOL", "water_polarization", 1, 5, "012345"},
                             {"THOLE", "thole_polarization", 1, 4, "012"},
                             {"POSRES", "position_restraints", 1, 1, "345"},
                             {"FBPOSRES", "position_restraints", 2, 1, "345"},
                             {"ANGRES", "angle_restraints", 1, 4, "014"},
                             {"ANGRESZ", "angle_restraints_z", 1, 2, "014"},
                             {"DIHRES", "dihedral_restraints", 1, 4, "012"},
                             {"CONSTR", "constraints", 1, 2, "0"},
                             {"CONSTRNC", "constraints", 2, 2, "0"},
                             {"SETTLE", "settles", 1, 3, "01"},
                             {"VSITE1", "virtual_sites1", 1, 2, ""},
                             {"VSITE2", "virtual_sites2", 1, 3, "0"},
                             {"VSITE2FD", "virtual_sites2", 2, 3, "0"},
                             {"VSITE3", "virtual_sites3", 1, 4, "01"},
                             {"VSITE3FD", "virtual_sites3", 2, 4, "01"},
                             {"VSITE3FAD", "virtual_sites3", 3, 4, "01", angle_and_distance},
                             {"VSITE3OUT", "virtual_sites3", 4, 4, "012"},
                             {"VSITE4FD", "virtual_sites4", 1, 5, "012"},
                             {"VSITE4FDN", "virtual_sites4", 2, 5, "012"},
                             {"VSITEN", "virtual_sitesn", 3, 2, "01"}};

void mdg_tpr_put_number(FILE *stream, double value) {
  char text[MDG_REAL_TEXT_BYTES];
  double back;
  mdg_text_from_real(text, "%.15g", value);
  if (!mdg_text_to_real(text, &back) || back != value) mdg_text_from_real(text, "%.17g", value);
  MDG_PUT(stream, " %s", text);
}

static mdg_status find_form(const mdg_tpr *tpr, const mdg_tpr_term *term, const form **found) {
  const mdg_tpr_function *function = &tpr->functions.at[term->function];
  *found = MDG_FIND_ROW(forms, function->name);
  /* grompp keeps these two only if they are switched on. */
  if (strcmp(function->name, "DISRES") == 0) return MDG_TPR_BAD(tpr, "distance_restraints are not supported");
  if (strcmp(function->name, "ORIRES") == 0) return MDG_TPR_BAD(tpr, "orientation_restraints are not supported");
  if (!*found) return MDG_TPR_BAD(tpr, "the interaction %s is not supported", function->name);
  bool fits = term->atom_count == (*found)->atoms;
  for (const char *place = (*found)->parameters; *place; place++) fits &= *place - '0' < function->count;
  return fits ? MDG_OK
              : MDG_TPR_BAD(tpr, "its dump has other atoms or parameters for %s than are known", function->name);
}

static void put_term(FILE *stream, const form *kind, const mdg_tpr_term *term, mdg_tpr_function function) {
  /* A rigid water is named by its oxygen. */
  const int atoms = strcmp(kind->name, "SETTLE") == 0 ? 1 : kind->atoms;
  for (int n = 0; n < atoms; n++) MDG_PUT(stream, "%d ", term->atom[n] + 1);
  MDG_PUT(stream, "%d", kind->number);
  if (kind->restore) kind->restore(function.number);
  for (const char *place = kind->parameters; *place; place++) mdg_tpr_put_number(stream, function.number[*place - '0']);
  MDG_PUT(stream, "\n");
}

/* Whether a term and the next, which need not exist, are weights of one site. */
static bool weigh_one_site(const mdg_tpr *tpr, const mdg_tpr_molecule *molecule, int64_t first) {
  if (first < 0 || first + 1 >= molecule->terms.count) return false;
  const mdg_tpr_term *a = &molecule->terms.at[first], *b = a + 1;
  return a->atom[0] == b->atom[0] &&
         strcmp(tpr->functions.at[a->function].name, tpr->functions.at[b->function].name) == 0;
}

/* A site of any number of atoms has a term for each, with its weight. They make up one line. */
static void put_weight(FILE *stream, const mdg_tpr *tpr, const mdg_tpr_molecule *molecule, int64_t number) {
  const mdg_tpr_term *term = &molecule->terms.at[number];
  if (!weigh_one_site(tpr, molecule, number - 1)) MDG_PUT(stream, "%d 3", term->atom[0] + 1);
  MDG_PUT(stream, " %d", term->atom[1] + 1);
  mdg_tpr_put_number(stream, tpr->functions.at[term->function].number[1]);
  if (!weigh_one_site(tpr, molecule, number)) MDG_PUT(stream, "\n");
}

mdg_status mdg_tpr_put_terms(FILE *stream, const mdg_tpr *tpr, const mdg_tpr_molecule *molecule) {
  const char *section = "";
  for (int64_t n = 0; n < molecule->terms.count; n++) {
    const mdg_tpr_term *term = &molecule->terms.at[n];
    const form *kind;
    MDG_TRY(find_form(tpr, term, &kind));
    if (strcmp(kind->section, section) != 0) MDG_PUT(stream, "[ %s ]\n", kind->section);
    section = kind->section;
    if (strcmp(kind->name, "VSITEN") == 0)
      put_weight(stream, tpr, molecule, n);
    else
      put_term(stream, kind, term, tpr->functions.at[term->function]);
  }
  return MDG_OK;
}
