/* The sections of a molecule type: its atoms, and their terms in the model's form. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

enum { MAX_TERMS_PER_ATOM = 1024 };
enum { SEVERAL = -2 }; /* molecule types have a name, in different letter cases */

static mdg_gmx_molecule *newest(const mdg_gmx *gmx) { return &gmx->molecules.at[gmx->molecules.count - 1]; }

/* Keeps the error just written until the molecule is used: force fields include many that a system does not have. */
static mdg_status put_off(mdg_gmx *gmx, mdg_status status) {
  if (status != MDG_ERROR_INPUT) return status;
  return newest(gmx)->refusal ? MDG_OK : mdg_gmx_keep(gmx, gmx->error->message, &newest(gmx)->refusal);
}

mdg_status mdg_gmx_refuse_molecule(mdg_gmx *gmx, mdg_words *line) {
  return put_off(gmx, MDG_BAD(line, "this section is not supported"));
}

mdg_status mdg_gmx_read_molecule(mdg_gmx *gmx, mdg_words *line) {
  mdg_gmx_molecule molecule = {.place = line->place};
  MDG_TRY(mdg_gmx_keep(gmx, line->word[line->next++], &molecule.name));
  MDG_TRY(mdg_take_integer(line, "nrexcl", 0, INT32_MAX, &molecule.excluded_bonds));
  if (mdg_gmx_find(gmx, "molecule", &molecule.name, 1) >= 0)
    return MDG_BAD(line, "%.80s is defined twice", molecule.name);
  MDG_TRY(mdg_gmx_enter(gmx, line, "molecule", &molecule.name, 1, gmx->molecules.count));
  const bool alone = mdg_gmx_find_folded(gmx, "folded", molecule.name) == -1;
  MDG_TRY(mdg_gmx_enter_folded(gmx, line, "folded", molecule.name, alone ? gmx->molecules.count : SEVERAL));
  MDG_GMX_PUSH(gmx, gmx->molecules, molecule);
  return MDG_OK;
}

/* A name in another letter case will do if only one has it. */
mdg_status mdg_gmx_take_molecule(const mdg_gmx *gmx, mdg_words *line, int64_t *molecule) {
  const char *name = line->word[line->next++];
  *molecule = mdg_gmx_find(gmx, "molecule", &name, 1);
  if (*molecule < 0) *molecule = mdg_gmx_find_folded(gmx, "folded", name);
  if (*molecule == SEVERAL) return MDG_BAD(line, "several molecule types are %.80s in other letter cases", name);
  return *molecule >= 0 ? MDG_OK : MDG_BAD(line, "there is no molecule type %.80s", name);
}

mdg_status mdg_gmx_read_atom(mdg_gmx *gmx, mdg_words *line) {
  mdg_gmx_molecule *molecule = newest(gmx);
  if (line->count < 6 || line->count > 11)
    return MDG_BAD(line, "expected number, type, residue number, residue, name, charge group[, charge[, mass]]");
  int64_t number;
  MDG_TRY(mdg_take_integer(line, "the atom's number", 1, MDG_MAX_ATOMS, &number));
  if (number != molecule->atoms.count + 1)
    return MDG_BAD(line, "atom %" PRId64 " follows atom %" PRId64, number, molecule->atoms.count);
  const char *type_name = line->word[1];
  const int64_t index = mdg_gmx_find(gmx, "type", &type_name, 1);
  if (index < 0) return MDG_BAD(line, "there is no atom type %.80s", type_name);
  const mdg_gmx_atom_type *type = &gmx->types.at[index];
  mdg_gmx_atom atom = {.type = (int32_t)index, .mass = type->mass, .charge = type->charge, .place = line->place};
  MDG_TRY(mdg_gmx_keep(gmx, line->word[3], &atom.residue));
  MDG_TRY(mdg_gmx_keep(gmx, line->word[4], &atom.name));
  line->next = 5;
  MDG_TRY(mdg_take_integer(line, "the charge group", INT32_MIN, INT32_MAX, &number));
  if (mdg_words_left(line)) MDG_TRY(mdg_take_real(line, "the charge", &atom.charge));
  if (mdg_words_left(line)) MDG_TRY(mdg_take_real(line, "the mass", &atom.mass));
  MDG_GMX_PUSH(gmx, molecule->atoms, atom);
  if (type->is_shell) return put_off(gmx, MDG_BAD(line, "shells (type %.80s) are not supported", type_name));
  return MDG_OK;
}

mdg_status mdg_gmx_take_atom(const mdg_gmx *gmx, mdg_words *line, int32_t *atom) {
  int64_t number;
  MDG_TRY(mdg_take_integer(line, "an atom", 1, newest(gmx)->atoms.count, &number));
  *atom = (int32_t)(number - 1);
  return MDG_OK;
}

static mdg_status join(mdg_gmx *gmx, mdg_gmx_links *links, int32_t a, int32_t b) {
  MDG_GMX_PUSH(gmx, *links, (mdg_gmx_link){a, b});
  MDG_GMX_PUSH(gmx, *links, (mdg_gmx_link){b, a});
  return MDG_OK;
}

mdg_status mdg_gmx_read_exclusions(mdg_gmx *gmx, mdg_words *line) {
  int32_t first, other;
  MDG_TRY(mdg_gmx_take_atom(gmx, line, &first));
  for (int64_t left = mdg_gmx_numbers_left(line); left > 0; left--) {
    MDG_TRY(mdg_gmx_take_atom(gmx, line, &other));
    if (other != first) MDG_TRY(join(gmx, &newest(gmx)->exclusions, first, other));
  }
  return MDG_OK;
}

mdg_status mdg_gmx_read_settle(mdg_gmx *gmx, mdg_words *line) {
  mdg_gmx_molecule *molecule = newest(gmx);
  int32_t oxygen;
  int64_t function;
  MDG_TRY(mdg_gmx_take_atom(gmx, line, &oxygen));
  if (molecule->atoms.count - oxygen < 3) return MDG_BAD(line, "two hydrogens must follow the oxygen");
  mdg_settle settle = {.atom = {oxygen, oxygen + 1, oxygen + 2}};
  MDG_TRY(mdg_take_integer(line, "the function", 1, 1, &function));
  MDG_TRY(mdg_take_positive(line, "the O-H distance", &settle.oh));
  MDG_TRY(mdg_take_positive(line, "the H-H distance", &settle.hh));
  if (mdg_gmx_numbers_left(line)) return mdg_words_end(line);
  if (settle.hh >= 2 * settle.oh) return MDG_BAD(line, "the H-H distance must be under twice the O-H distance");
  MDG_GMX_PUSH(gmx, molecule->settles, settle);
  if (molecule->atoms.at[oxygen + 1].mass == molecule->atoms.at[oxygen + 2].mass) return MDG_OK;
  return put_off(gmx, MDG_BAD(line, "the two hydrogens must have one mass"));
}

/* GROMACS knows a hydrogen by the first letter of its name. */
static bool is_constraint(const mdg_gmx *gmx, const mdg_gmx_function *function, const int32_t *atom) {
  if (function->family == MDG_GMX_CONSTRAINTS) return true;
  if (!function->constrainable || gmx->constrained == MDG_GMX_NO_BONDS) return false;
  const mdg_gmx_atom *atoms = newest(gmx)->atoms.at;
  return gmx->constrained == MDG_GMX_ALL_BONDS || strchr("Hh", atoms[atom[0]].name[0]) ||
         strchr("Hh", atoms[atom[1]].name[0]);
}

/* (F1 (1 + cos phi) + F2 (1 - cos 2 phi) + F3 (1 + cos 3 phi) + F4 (1 - cos 4 phi)) / 2, in powers of -cos phi. */
static void expand_fourier(double c[6]) {
  const double f1 = c[0], f2 = c[1], f3 = c[2], f4 = c[3];
  memcpy(c, (const double[6]){f2 + (f1 + f3) / 2, (3 * f3 - f1) / 2, 4 * f4 - f2, -2 * f3, -4 * f4}, 6 * sizeof *c);
}

static bool has_no_energy(const mdg_bonded *term) {
  if (term->kind == MDG_PROPER_DIHEDRAL || term->kind == MDG_PERIODIC_IMPROPER) return term->parameter[1] == 0;
  for (int n = 0; n < 6; n++)
    if (term->parameter[n] != 0) return false;
  return term->kind == MDG_RYCKAERT_BELLEMANS || term->kind > MDG_CMAP;
}

/* Gives a pair c6, c12 and its scaled product of charges, as yet without units. Its line ends with the Lennard-Jones
 * parameters. Before them it may have the two charges, and before those their factor. */
static void convert_pair(const mdg_gmx *gmx, int count, mdg_bonded *pair) {
  const mdg_gmx_atom *atoms = newest(gmx)->atoms.at;
  double *p = pair->parameter;
  double charges = count == 2 ? gmx->fudge_qq * atoms[pair->atom[0]].charge * atoms[pair->atom[1]].charge : 1;
  for (int n = 0; n < count - 2; n++) charges *= p[n];
  const mdg_lj lj = mdg_gmx_coefficients(gmx, (mdg_gmx_lj){p[count - 2], p[count - 1]});
  memcpy(p, (const double[6]){lj.c6, lj.c12, charges}, sizeof pair->parameter);
}

/* `term` has the file's parameters. */
static mdg_status add_term(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function, mdg_bonded term) {
  mdg_gmx_molecule *molecule = newest(gmx);
  if (molecule->bonded.count + molecule->constraints.count >= MAX_TERMS_PER_ATOM * molecule->atoms.count)
    return MDG_BAD(line, "the molecule has over %d terms per atom", MAX_TERMS_PER_ATOM);
  double *parameter = term.parameter;
  if (is_constraint(gmx, function, term.atom)) {
    if (parameter[0] <= 0) return put_off(gmx, MDG_BAD(line, "a constraint's length must be positive"));
    MDG_GMX_PUSH(gmx, molecule->constraints, (mdg_constraint){{term.atom[0], term.atom[1]}, parameter[0]});
    return MDG_OK;
  }
  if (term.kind == MDG_PAIR_14) {
    convert_pair(gmx, function->count, &term);
    if (!isfinite(parameter[0] + parameter[1] + parameter[2]))
      return put_off(gmx, MDG_BAD(line, "the pair's parameters are not finite"));
  }
  const char *fault = mdg_gmx_parameter_fault(term.kind, parameter);
  if (fault) return put_off(gmx, MDG_BAD(line, "%s", fault));
  for (int n = 0; n < function->angles; n++) parameter[n] *= MDG_GMX_DEGREE;
  if (term.kind == MDG_RYCKAERT_BELLEMANS && function->count == 4) expand_fourier(parameter);
  if (has_no_energy(&term)) return MDG_OK;
  if (function->constrainable) MDG_GMX_PUSH(gmx, molecule->chemical_bonds, molecule->bonded.count);
  MDG_GMX_PUSH(gmx, molecule->bonded, term);
  return MDG_OK;
}

static mdg_status refuse_types(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function,
                               const int32_t *type) {
  char names[256] = "";
  for (int n = 0; n < mdg_gmx_family_size(function->family); n++)
    (void)snprintf(names + strlen(names), sizeof names - strlen(names), " %.40s", gmx->types.at[type[n]].name);
  return put_off(gmx, MDG_BAD(line, "there are no parameters of function %d for the types%s", function->number, names));
}

static mdg_status add_map(mdg_gmx *gmx, mdg_words *line, const mdg_gmx_function *function, const int32_t *type,
                          mdg_bonded term) {
  const mdg_gmx_atom *atom[5];
  for (int n = 0; n < 5; n++) atom[n] = &newest(gmx)->atoms.at[term.atom[n]];
  int64_t map;
  MDG_TRY(mdg_gmx_choose_map(gmx, line, atom, &map));
  if (map < 0) return refuse_types(gmx, line, function, type);
  term.parameter[0] = (double)map;
  return add_term(gmx, line, function, term);
}

/* For function 2 grompp looks the types up as for function 1, and then leaves their parameters out. */
static mdg_status add_pair_by_type(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function,
                                   const int32_t *type, mdg_bonded term) {
  const mdg_gmx_function *plain = mdg_gmx_function_of(MDG_GMX_PAIRS, 1);
  const int64_t at = mdg_gmx_find_parameters(gmx, plain, type);
  if (at < 0 && !gmx->generates_pairs) return refuse_types(gmx, line, function, type);
  if (function != plain) {
    mdg_gmx_note(gmx, line, "without parameters, a pair of function 2 has no Lennard-Jones term, as in grompp");
  } else if (at >= 0) {
    memcpy(term.parameter, gmx->parameters.at[at].parameter, sizeof term.parameter);
  } else {
    const mdg_gmx_lj lj = mdg_gmx_mix(gmx, type[0], type[1]);
    term.parameter[0] = gmx->rule == 1 ? gmx->fudge_lj * lj.v : lj.v;
    term.parameter[1] = gmx->fudge_lj * lj.w;
  }
  return add_term(gmx, line, plain, term);
}

static mdg_status add_by_type(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function,
                              const int32_t *type, mdg_bonded term) {
  if (function->family == MDG_GMX_PAIRS) return add_pair_by_type(gmx, line, function, type, term);
  int64_t at = mdg_gmx_find_parameters(gmx, function, type);
  if (at < 0) return refuse_types(gmx, line, function, type);
  for (; at >= 0; at = gmx->parameters.at[at].next) {
    memcpy(term.parameter, gmx->parameters.at[at].parameter, sizeof term.parameter);
    if (gmx->parameters.at[at].is_repeated && !has_no_energy(&term))
      mdg_gmx_need_version(&newest(gmx)->least_version,
                           (mdg_least_version){2025.2, "counts a repeated line of [ dihedraltypes ] once"});
    MDG_TRY(add_term(gmx, line, function, term));
  }
  return MDG_OK;
}

mdg_status mdg_gmx_read_term(mdg_gmx *gmx, mdg_words *line, mdg_gmx_family family) {
  mdg_bonded term = {.atom = {-1, -1, -1, -1, -1}};
  int32_t type[5] = {0}; /* in the line's order, which picks the parameters even where the atoms are reordered */
  for (int n = 0; n < mdg_gmx_family_size(family); n++) {
    MDG_TRY(mdg_gmx_take_atom(gmx, line, &term.atom[n]));
    type[n] = newest(gmx)->atoms.at[term.atom[n]].type;
    /* The two pairs of an angle restraint may share an atom. */
    for (int earlier = family == MDG_GMX_ANGLE_RESTRAINTS && n >= 2 ? 2 : 0; earlier < n; earlier++)
      if (term.atom[earlier] == term.atom[n]) return MDG_BAD(line, "atom %d is named twice", term.atom[n] + 1);
  }
  int64_t number = 1;
  if (mdg_words_left(line)) MDG_TRY(mdg_take_integer(line, "the function", 1, 11, &number));
  const mdg_gmx_function *function = mdg_gmx_function_of(family, number);
  if (!function) return put_off(gmx, MDG_BAD(line, "function %" PRId64 " is not supported", number));
  if (function->connects) MDG_TRY(join(gmx, &newest(gmx)->bonds, term.atom[0], term.atom[1]));
  const bool has_parameters = mdg_gmx_numbers_left(line) > 0;
  if (family == MDG_GMX_BONDS && function->count == 0) return has_parameters ? mdg_words_end(line) : MDG_OK;
  newest(gmx)->has_pairs_nb |= family == MDG_GMX_PAIRS_NB;
  term.kind = function->kind;
  if (family == MDG_GMX_CMAPS) return add_map(gmx, line, function, type, term);
  MDG_TRY(mdg_gmx_order_as_leap(gmx, line, function, type, term.atom));
  if (!has_parameters && mdg_words_left(line))
    mdg_gmx_note(gmx, line, "'%.80s' is neither a number nor a macro, so the types give the parameters",
                 mdg_words_peek(line));
  if (!has_parameters) return add_by_type(gmx, line, function, type, term);
  MDG_TRY(mdg_gmx_take_parameters(line, function, term.parameter));
  return add_term(gmx, line, function, term);
}
