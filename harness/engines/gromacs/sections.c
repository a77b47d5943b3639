/* The sections of a topology, their order, and the functions that their lines may name. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

/* The parts of a topology, in their order. */
typedef enum { DEFAULTS, FORCE_FIELD, MOLECULE_NAME, MOLECULE, SYSTEM } part;

typedef struct mdg_gmx_section {
  const char *name;
  part part;
  mdg_status (*read)(mdg_gmx *gmx, mdg_words *line);
  bool has_family; /* then its lines are parameters by type, or terms. With neither, they are passed over. */
  mdg_gmx_family family;
} section;

static mdg_status refuse(mdg_gmx *gmx, mdg_words *line) {
  (void)gmx;
  return MDG_BAD(line, "this section is not supported");
}

#define FAMILY(name) .has_family = true, .family = MDG_GMX_##name

static const section sections[] = {
    {"defaults", DEFAULTS, .read = mdg_gmx_read_defaults},
    {"atomtypes", FORCE_FIELD, .read = mdg_gmx_read_atom_type},
    {"bondtypes", FORCE_FIELD, FAMILY(BONDS)},
    {"constrainttypes", FORCE_FIELD, FAMILY(CONSTRAINTS)},
    {"pairtypes", FORCE_FIELD, FAMILY(PAIRS)},
    {"nonbond_params", FORCE_FIELD, FAMILY(NONBONDED)},
    {"angletypes", FORCE_FIELD, FAMILY(ANGLES)},
    {"dihedraltypes", FORCE_FIELD, FAMILY(DIHEDRALS)},
    {"cmaptypes", FORCE_FIELD, FAMILY(CMAPS)},
    {"implicit_genborn_params|implicit_surface_params", FORCE_FIELD, .read = NULL},
    {"moleculetype", MOLECULE_NAME, .read = mdg_gmx_read_molecule},
    {"atoms", MOLECULE, .read = mdg_gmx_read_atom},
    {"bonds", MOLECULE, FAMILY(BONDS)},
    {"constraints", MOLECULE, FAMILY(CONSTRAINTS)},
    {"pairs", MOLECULE, FAMILY(PAIRS)},
    {"angles", MOLECULE, FAMILY(ANGLES)},
    {"dihedrals", MOLECULE, FAMILY(DIHEDRALS)},
    {"cmap", MOLECULE, FAMILY(CMAPS)},
    {"settles", MOLECULE, .read = mdg_gmx_read_settle},
    {"virtual_sites1|virtual_sites2|virtual_sites3|virtual_sites4|virtual_sitesn", MOLECULE, .read = mdg_gmx_read_site},
    {"dummies1|dummies2|dummies3|dummies4|dummiesn", MOLECULE, .read = mdg_gmx_read_site},
    {"exclusions", MOLECULE, .read = mdg_gmx_read_exclusions},
    /* These act only when the .mdp switches them on, which is refused there. */
    {"distance_restraints|orientation_restraints", MOLECULE, .read = NULL},
    {"pairs_nb|polarization|water_polarization|thole_polarization", MOLECULE, .read = mdg_gmx_refuse_molecule},
    {"position_restraints|angle_restraints|angle_restraints_z|dihedral_restraints", MOLECULE,
     .read = mdg_gmx_refuse_restraint},
    {"system", SYSTEM, .read = NULL},
    {"molecules", SYSTEM, .read = mdg_gmx_read_block},
    {"intermolecular_interactions", SYSTEM, .read = refuse}};

static const mdg_gmx_function functions[] = {{MDG_GMX_BONDS, 1, 1, 2, 4, MDG_HARMONIC_BOND, true},
                                             {MDG_GMX_BONDS, 2, 2, 2, 4, MDG_QUARTIC_BOND, true},
                                             {MDG_GMX_BONDS, 5, 5, 0, 0, MDG_BONDED_KINDS, true},
                                             {MDG_GMX_BONDS, 6, 6, 2, 4, MDG_HARMONIC_BOND, false},
                                             {MDG_GMX_CONSTRAINTS, 1, 1, 1, 2, MDG_BONDED_KINDS, true},
                                             {MDG_GMX_CONSTRAINTS, 2, 2, 1, 2, MDG_BONDED_KINDS, false},
                                             {MDG_GMX_PAIRS, 1, 1, 2, 4, MDG_PAIR_14, false},
                                             {MDG_GMX_NONBONDED, 1, 1, 2, 2, MDG_BONDED_KINDS, false},
                                             {MDG_GMX_ANGLES, 1, 1, 2, 4, MDG_HARMONIC_ANGLE, false},
                                             {MDG_GMX_ANGLES, 2, 2, 2, 4, MDG_COSINE_ANGLE, false},
                                             {MDG_GMX_ANGLES, 5, 5, 4, 8, MDG_UREY_BRADLEY, false},
                                             {MDG_GMX_DIHEDRALS, 1, 1, 3, 6, MDG_PROPER_DIHEDRAL, false},
                                             {MDG_GMX_DIHEDRALS, 2, 2, 2, 4, MDG_HARMONIC_IMPROPER, false},
                                             {MDG_GMX_DIHEDRALS, 3, 3, 6, 12, MDG_RYCKAERT_BELLEMANS, false},
                                             {MDG_GMX_DIHEDRALS, 4, 4, 3, 6, MDG_PERIODIC_IMPROPER, false},
                                             {MDG_GMX_DIHEDRALS, 5, 5, 4, 8, MDG_RYCKAERT_BELLEMANS, false},
                                             {MDG_GMX_DIHEDRALS, 9, 1, 3, 6, MDG_PROPER_DIHEDRAL, false},
                                             {MDG_GMX_CMAPS, 1, 1, 0, 0, MDG_CMAP, false}};

int mdg_gmx_family_size(mdg_gmx_family family) {
  return family < MDG_GMX_ANGLES ? 2 : 3 + (int)family - MDG_GMX_ANGLES;
}

const mdg_gmx_function *mdg_gmx_function_of(mdg_gmx_family family, int64_t number) {
  for (size_t n = 0; n < MDG_LENGTH_OF(functions); n++)
    if (functions[n].family == family && functions[n].number == number) return &functions[n];
  return NULL;
}

/* A word that only starts like a number counts, and so is refused when it is taken. */
int64_t mdg_gmx_numbers_left(const mdg_words *line) {
  int64_t end = line->next;
  while (end < line->count &&
         (strchr("+-." MDG_DIGITS, line->word[end][0]) || mdg_gmx_choice_index("inf*|nan*", line->word[end]) >= 0))
    end++;
  return end - line->next;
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
  const bool periodic = function->kind == MDG_PROPER_DIHEDRAL || function->kind == MDG_PERIODIC_IMPROPER;
  if (periodic && (parameter[2] != rint(parameter[2]) || fabs(parameter[2]) > 99))
    return MDG_BAD(line, "the multiplicity must be a whole number from -99 to 99");
  return MDG_OK;
}

static mdg_status check_order(const mdg_gmx *gmx, const mdg_words *line, part next) {
  const part now = gmx->section ? gmx->section->part : DEFAULTS;
  if (next == DEFAULTS) return gmx->section ? MDG_BAD(line, "this section must come first, and once") : MDG_OK;
  if (gmx->rule == 0) return MDG_BAD(line, "[ defaults ] must come first; is the force field included?");
  if (next == FORCE_FIELD && now > next) return MDG_BAD(line, "this section must come before every [ moleculetype ]");
  if (now == SYSTEM && next < now) return MDG_BAD(line, "this section must come before [ system ] and [ molecules ]");
  if (next == MOLECULE && gmx->molecules.count == 0) return MDG_BAD(line, "this section needs a [ moleculetype ]");
  return MDG_OK;
}

static mdg_status open_section(mdg_gmx *gmx, mdg_words *line, char *text) {
  MDG_TRY(mdg_gmx_check_spaces(line, text));
  char *end = strchr(text, ']');
  if (end) *end++ = '\0';
  MDG_TRY(mdg_words_split(&gmx->arena, line, text));
  if (!end || line->count != 1) return MDG_BAD(line, "a section opens with one word in brackets");
  MDG_TRY(mdg_gmx_keep(gmx, line->word[0], &gmx->section_name));
  line->subject = gmx->section_name;
  if (end[strspn(end, MDG_BLANKS)]) mdg_gmx_note(gmx, line, "the text after the bracket is ignored");
  for (const section *next = sections; next < sections + MDG_LENGTH_OF(sections); next++) {
    if (mdg_gmx_choice_index(next->name, gmx->section_name) < 0) continue;
    if (next->read == refuse) return refuse(gmx, line);
    MDG_TRY(check_order(gmx, line, next->part));
    gmx->section = next;
    return MDG_OK;
  }
  return MDG_BAD(line, "there is no such section");
}

mdg_status mdg_gmx_topology_line(mdg_gmx *gmx, mdg_words *line, char *text) {
  text += strspn(text, MDG_BLANKS);
  line->subject = NULL;
  if (*text == '[') return open_section(gmx, line, text + 1);
  const section *now = gmx->section;
  if (!*text || !now || !(now->read || now->has_family)) return MDG_OK;
  line->subject = gmx->section_name;
  MDG_TRY(mdg_gmx_check_spaces(line, text));
  MDG_TRY(mdg_words_split(&gmx->arena, line, text));
  if (!now->has_family) return now->read(gmx, line);
  return now->part == MOLECULE ? mdg_gmx_read_term(gmx, line, now->family)
                               : mdg_gmx_read_parameters(gmx, line, now->family);
}
