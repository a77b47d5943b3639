/* The functions that a topology's lines may name, and their parameters. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

static const struct {
  const char *section;
  int atoms;
} families[] = {[MDG_GMX_BONDS] = {"bonds", 2},
                [MDG_GMX_CONSTRAINTS] = {"constraints", 2},
                [MDG_GMX_PAIRS] = {"pairs", 2},
                [MDG_GMX_NONBONDED] = {NULL, 2},
                [MDG_GMX_ANGLES] = {"angles", 3},
                [MDG_GMX_DIHEDRALS] = {"dihedrals", 4},
                [MDG_GMX_CMAPS] = {"cmap", 5},
                [MDG_GMX_PAIRS_NB] = {"pairs_nb", 2},
                [MDG_GMX_ANGLE_RESTRAINTS] = {"angle_restraints", 4},
                [MDG_GMX_Z_ANGLE_RESTRAINTS] = {"angle_restraints_z", 2},
                [MDG_GMX_DIHEDRAL_RESTRAINTS] = {"dihedral_restraints", 4}};

/* The first row of a kind has the model's parameters in the model's order, but for a pair's charges and a map. */
static const mdg_gmx_function functions[] = {
    {MDG_GMX_BONDS, 1, "BONDS", 2, 4, MDG_HARMONIC_BOND, .connects = true, .constrainable = true},
    {MDG_GMX_BONDS, 2, "G96BONDS", 2, 4, MDG_QUARTIC_BOND, .connects = true, .constrainable = true},
    {MDG_GMX_BONDS, 3, "MORSE", 3, 6, MDG_MORSE_BOND, .connects = true, .constrainable = true},
    {MDG_GMX_BONDS, 4, "CUBICBONDS", 3, 3, MDG_CUBIC_BOND, .connects = true, .constrainable = true},
    {MDG_GMX_BONDS, 5, "CONNBONDS", 0, 0, MDG_BONDED_KINDS, .connects = true},
    {MDG_GMX_BONDS, 6, "HARMONIC", 2, 4, MDG_HARMONIC_BOND},
    {MDG_GMX_BONDS, 7, "FENEBONDS", 2, 2, MDG_FENE_BOND, .connects = true},
    {MDG_GMX_BONDS, 10, "RESTRAINTPOT", 4, 8, MDG_BOND_RESTRAINT},
    {MDG_GMX_CONSTRAINTS, 1, "CONSTR", 1, 2, MDG_BONDED_KINDS, .connects = true},
    {MDG_GMX_CONSTRAINTS, 2, "CONSTRNC", 1, 2, MDG_BONDED_KINDS},
    {MDG_GMX_PAIRS, 1, "LJ14", 2, 4, MDG_PAIR_14},
    {MDG_GMX_PAIRS, 2, "LJC14_Q", 5, 5, MDG_PAIR_14},
    {MDG_GMX_PAIRS_NB, 1, "LJC_NB", 4, 4, MDG_PAIR_14},
    {MDG_GMX_NONBONDED, 1, "LJ_SR", 2, 2, MDG_BONDED_KINDS},
    {MDG_GMX_ANGLES, 1, "ANGLES", 2, 4, MDG_HARMONIC_ANGLE, .angles = 1},
    {MDG_GMX_ANGLES, 2, "G96ANGLES", 2, 4, MDG_COSINE_ANGLE, .angles = 1},
    {MDG_GMX_ANGLES, 3, "CROSS_BOND_BOND", 3, 3, MDG_CROSS_BOND_BOND},
    {MDG_GMX_ANGLES, 4, "CROSS_BOND_ANGLE", 4, 4, MDG_CROSS_BOND_ANGLE},
    {MDG_GMX_ANGLES, 5, "UREY_BRADLEY", 4, 8, MDG_UREY_BRADLEY, .angles = 1},
    {MDG_GMX_ANGLES, 6, "QANGLES", 6, 6, MDG_QUARTIC_ANGLE, .angles = 1},
    {MDG_GMX_ANGLES, 9, "LINEAR_ANGLES", 2, 4, MDG_LINEAR_ANGLE},
    {MDG_GMX_ANGLES, 10, "RESTRANGLES", 2, 4, MDG_RESTRICTED_ANGLE, .angles = 1},
    {MDG_GMX_DIHEDRALS, 9, "PDIHS", 3, 6, MDG_PROPER_DIHEDRAL, .angles = 1},
    {MDG_GMX_DIHEDRALS, 1, "PDIHS", 3, 6, MDG_PROPER_DIHEDRAL, .angles = 1},
    {MDG_GMX_DIHEDRALS, 2, "IDIHS", 2, 4, MDG_HARMONIC_IMPROPER, .angles = 1},
    {MDG_GMX_DIHEDRALS, 3, "RBDIHS", 6, 12, MDG_RYCKAERT_BELLEMANS},
    {MDG_GMX_DIHEDRALS, 4, "PIDIHS", 3, 6, MDG_PERIODIC_IMPROPER, .angles = 1},
    {MDG_GMX_DIHEDRALS, 5, "FOURDIHS", 4, 8, MDG_RYCKAERT_BELLEMANS},
    {MDG_GMX_DIHEDRALS, 10, "RESTRDIHS", 2, 4, MDG_RESTRICTED_DIHEDRAL, .angles = 1},
    {MDG_GMX_DIHEDRALS, 11, "CBTDIHS", 6, 12, MDG_BENDING_TORSION},
    {MDG_GMX_CMAPS, 1, "CMAP", 0, 0, MDG_CMAP},
    {MDG_GMX_ANGLE_RESTRAINTS, 1, "ANGRES", 3, 6, MDG_ANGLE_RESTRAINT, .angles = 1},
    {MDG_GMX_Z_ANGLE_RESTRAINTS, 1, "ANGRESZ", 3, 6, MDG_Z_ANGLE_RESTRAINT, .angles = 1},
    {MDG_GMX_DIHEDRAL_RESTRAINTS, 1, "DIHRES", 3, 6, MDG_DIHEDRAL_RESTRAINT, .angles = 2},
};

int mdg_gmx_family_size(mdg_gmx_family family) { return families[family].atoms; }

const char *mdg_gmx_family_section(mdg_gmx_family family) { return families[family].section; }

const mdg_gmx_function *mdg_gmx_function_of(mdg_gmx_family family, int64_t number) {
  for (size_t n = 0; n < MDG_LENGTH_OF(functions); n++)
    if (functions[n].family == family && functions[n].number == number) return &functions[n];
  return NULL;
}

const mdg_gmx_function *mdg_gmx_function_for(mdg_bonded_kind kind) {
  const mdg_gmx_function *function = functions;
  while (function->kind != kind) function++;
  return function;
}

/* A word that only starts like a number counts, and so is refused when it is taken. */
int64_t mdg_gmx_numbers_left(const mdg_words *line) {
  int64_t end = line->next;
  while (end < line->count &&
         (strchr("+-." MDG_DIGITS, line->word[end][0]) || mdg_gmx_choice_index("inf*|nan*", line->word[end]) >= 0))
    end++;
  return end - line->next;
}

static bool is_periodic(mdg_bonded_kind kind) {
  return kind == MDG_PROPER_DIHEDRAL || kind == MDG_PERIODIC_IMPROPER || kind == MDG_ANGLE_RESTRAINT ||
         kind == MDG_Z_ANGLE_RESTRAINT;
}

mdg_status mdg_gmx_take_parameters(mdg_words *line, const mdg_gmx_function *function, double parameter[6]) {
  const int64_t numbers = mdg_gmx_numbers_left(line);
  const bool complete = numbers == function->count || numbers == function->count_with_b;
  const int64_t count = complete ? numbers : mdg_words_left(line);
  for (int64_t n = 0; n < count; n++) {
    double of_state_b;
    MDG_TRY(mdg_take_real(line, "a parameter", n < function->count ? &parameter[n] : &of_state_b));
  }
  if (count != function->count && count != function->count_with_b)
    return MDG_BAD(line, "function %d takes %d parameters, not %" PRId64, function->number, function->count, count);
  if (is_periodic(function->kind) && (parameter[2] != rint(parameter[2]) || fabs(parameter[2]) > 99))
    return MDG_BAD(line, "the multiplicity must be a whole number from -99 to 99");
  return MDG_OK;
}

const char *mdg_gmx_parameter_fault(mdg_bonded_kind kind, const double parameter[6]) {
  const double *p = parameter;
  if (kind == MDG_FENE_BOND && p[0] <= 0) return "a FENE bond's greatest length must be positive";
  if (kind == MDG_BOND_RESTRAINT && (p[0] > p[1] || p[1] > p[2])) return "the three lengths must be in rising order";
  if (kind == MDG_DIHEDRAL_RESTRAINT && p[1] < 0) return "the flat bottom's width must not be negative";
  return NULL;
}
