/* The force field: atom types, and parameters by type. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

enum { MAX_DIHEDRAL_TERMS = 64 };

/* A number from 1, or the name in that place of `names`. */
static mdg_status take_selector(mdg_words *line, const char *what, const char *names, int64_t most, int64_t *value) {
  *value = mdg_gmx_choice_index(names, mdg_words_peek(line)) + 1;
  if (*value == 0) return mdg_take_integer(line, what, 1, most, value);
  line->next++;
  return MDG_OK;
}

mdg_status mdg_gmx_read_defaults(mdg_gmx *gmx, mdg_words *line) {
  if (gmx->rule) return MDG_BAD(line, "there is more than one line");
  int64_t function;
  MDG_TRY(take_selector(line, "nbfunc", "LJ|Buckingham", 2, &function));
  if (function == 2) return MDG_BAD(line, "the Buckingham potential is not supported");
  MDG_TRY(take_selector(line, "comb-rule", "Geometric|Arithmetic|GeomSigEps", 3, &gmx->rule));
  if (mdg_words_left(line)) {
    const int answer = mdg_gmx_choice_index("n*|y*", line->word[line->next++]);
    if (answer < 0) return MDG_BAD(line, "gen-pairs must be yes or no");
    gmx->generates_pairs = answer;
  }
  gmx->fudge_lj = gmx->fudge_qq = 1;
  double power = 12;
  if (mdg_words_left(line)) MDG_TRY(mdg_take_not_negative(line, "fudgeLJ", &gmx->fudge_lj));
  if (mdg_words_left(line)) MDG_TRY(mdg_take_real(line, "fudgeQQ", &gmx->fudge_qq));
  if (mdg_words_left(line)) MDG_TRY(mdg_take_real(line, "the power of the repulsion", &power));
  return power == 12 ? MDG_OK : MDG_BAD(line, "a power of the repulsion other than 12 is not supported");
}

static bool is_one_of(const mdg_words *line, int64_t column, const char *letters) {
  return column < line->count && strlen(line->word[column]) == 1 && strchr(letters, line->word[column][0]);
}

/* The bonded type and the atomic number are optional, so the column of the particle's letter tells the layout. */
mdg_status mdg_gmx_read_atom_type(mdg_gmx *gmx, mdg_words *line) {
  static const char particles[] = "ANSBVDansbvd";
  const int64_t letter = is_one_of(line, 5, particles) ? 5 : is_one_of(line, 3, particles) ? 3 : 4;
  if (!is_one_of(line, letter, particles))
    return MDG_BAD(line,
                   "expected name, [bonded type,] [atomic number,] mass, charge, particle type and two parameters");
  int64_t number;
  const bool has_bonded_name = letter == 5 || (letter == 4 && !mdg_text_to_integer(line->word[1], &number));
  mdg_gmx_atom_type type = {.is_site = is_one_of(line, letter, "VDvd"), .is_shell = is_one_of(line, letter, "SBsb")};
  MDG_TRY(mdg_gmx_keep(gmx, line->word[0], &type.name));
  MDG_TRY(mdg_gmx_keep(gmx, line->word[has_bonded_name], &type.bonded_name));
  line->next = letter - 2;
  MDG_TRY(mdg_take_real(line, "the mass", &type.mass));
  MDG_TRY(mdg_take_real(line, "the charge", &type.charge));
  line->next++;
  MDG_TRY(mdg_take_real(line, gmx->rule == 1 ? "c6" : "sigma", &type.lj.v));
  MDG_TRY(mdg_take_real(line, gmx->rule == 1 ? "c12" : "epsilon", &type.lj.w));
  if (mdg_gmx_find(gmx, "bonded", &type.bonded_name, 1) < 0)
    MDG_TRY(mdg_gmx_enter(gmx, line, "bonded", &type.bonded_name, 1, gmx->bonded_name_count++));

  const int64_t known = mdg_gmx_find(gmx, "type", &type.name, 1);
  if (known >= 0) {
    mdg_gmx_note(gmx, line, "%.80s is defined again; this definition holds", type.name);
    gmx->types.at[known] = type;
    return MDG_OK;
  }
  MDG_GMX_PUSH(gmx, gmx->types, type);
  return mdg_gmx_enter(gmx, line, "type", &type.name, 1, gmx->types.count - 1);
}

typedef struct {
  const char *table;
  const char *name[5];
  int count;
} key;

/* Of the two directions, which mean the same, the key has the one that sorts first. */
static key make_key(const mdg_gmx_function *function, const char *const *name) {
  key made = {.table = function->type, .count = mdg_gmx_family_size(function->family)};
  int order = 0;
  for (int n = 0; n < made.count && order == 0; n++) order = strcmp(name[n], name[made.count - 1 - n]);
  for (int n = 0; n < made.count; n++) made.name[n] = name[order > 0 ? made.count - 1 - n : n];
  return made;
}

static int64_t find(const mdg_gmx *gmx, const mdg_gmx_function *function, const char *const *name) {
  const key wanted = make_key(function, name);
  return mdg_gmx_find(gmx, wanted.table, wanted.name, wanted.count);
}

static bool same_parameters(const mdg_gmx_parameters *a, const mdg_gmx_parameters *b) {
  for (int n = 0; n < 6; n++)
    if (a->parameter[n] != b->parameter[n]) return false;
  return true;
}

/* Whether the newest proper dihedral has these types, in this direction. */
static bool continues_dihedral(const mdg_gmx *gmx, int64_t known, const char *const *name) {
  if (known != gmx->last_proper) return false;
  for (int n = 0; n < 4; n++)
    if (strcmp(gmx->parameters.at[known].name[n], name[n]) != 0) return false;
  return true;
}

/* Function 9 adds a term to the dihedral on the line before, even an equal one. Anything else replaces what was there.
 */
static mdg_status store(mdg_gmx *gmx, const mdg_words *line, const mdg_gmx_function *function, const char *const *name,
                        const mdg_gmx_parameters *entry) {
  const bool adds = function->family == MDG_GMX_DIHEDRALS && function->number == 9;
  int64_t last = -1, terms = 0;
  bool repeats = false;
  for (int64_t at = find(gmx, function, name); at >= 0; at = gmx->parameters.at[at].next, terms++) {
    mdg_gmx_parameters *known = &gmx->parameters.at[at];
    last = at;
    if (same_parameters(known, entry)) {
      repeats = true;
    } else if (!adds) {
      mdg_gmx_note(gmx, line, "these types have had other parameters; these hold");
      memcpy(known->parameter, entry->parameter, sizeof known->parameter);
    }
  }
  if (last >= 0 && !adds) return MDG_OK;
  if (repeats && !continues_dihedral(gmx, last, name)) return MDG_OK;
  if (repeats) mdg_gmx_note(gmx, line, "this term is repeated, and counts each time, as it has since GROMACS 2025.2");
  if (last >= 0 && last != gmx->last_proper)
    return MDG_BAD(line, "the terms of a dihedral of function 9 must be on adjacent lines");
  if (terms == MAX_DIHEDRAL_TERMS) return MDG_BAD(line, "the dihedral has over %d terms", MAX_DIHEDRAL_TERMS);
  const int64_t added = gmx->parameters.count;
  MDG_GMX_PUSH(gmx, gmx->parameters, *entry);
  gmx->parameters.at[added].is_repeated = repeats;
  for (int n = 0; n < 4 && function->family == MDG_GMX_DIHEDRALS; n++)
    MDG_TRY(mdg_gmx_keep(gmx, name[n], &gmx->parameters.at[added].name[n]));
  if (function->kind == MDG_PROPER_DIHEDRAL) gmx->last_proper = added;
  const key made = make_key(function, name);
  if (last < 0) return mdg_gmx_enter(gmx, line, made.table, made.name, made.count, added);
  gmx->parameters.at[last].next = added;
  return MDG_OK;
}

static bool goes_by_atom_type(mdg_gmx_family family) { return family == MDG_GMX_PAIRS || family == MDG_GMX_NONBONDED; }

static mdg_status take_names(const mdg_gmx *gmx, mdg_words *line, mdg_gmx_family family, const char *name[5]) {
  /* A dihedral may name two types: its ends if it is a harmonic improper, else its middle. */
  if (family == MDG_GMX_DIHEDRALS && is_one_of(line, 2, MDG_DIGITS)) {
    const bool ends = is_one_of(line, 2, "2");
    name[0] = name[1] = name[2] = name[3] = "X";
    name[ends ? 0 : 1] = line->word[line->next++];
    name[ends ? 3 : 2] = line->word[line->next++];
    return MDG_OK;
  }
  for (int n = 0; n < mdg_gmx_family_size(family); n++) {
    MDG_TRY(mdg_take_word(line, "a type", &name[n]));
    if (goes_by_atom_type(family) && mdg_gmx_find(gmx, "type", &name[n], 1) < 0)
      return MDG_BAD(line, "there is no atom type %.80s", name[n]);
  }
  return MDG_OK;
}

mdg_status mdg_gmx_read_parameters(mdg_gmx *gmx, mdg_words *line, mdg_gmx_family family) {
  const char *name[5] = {"", "", "", "", ""};
  MDG_TRY(take_names(gmx, line, family, name));
  int64_t number;
  MDG_TRY(mdg_take_integer(line, "the function", 1, 11, &number));
  const mdg_gmx_function *function = mdg_gmx_function_of(family, family == MDG_GMX_PAIRS && number == 2 ? 1 : number);
  /* The parameters of other bonded functions do no harm: a molecule that names such a function is refused. */
  if (!function)
    return goes_by_atom_type(family) ? MDG_BAD(line, "function %" PRId64 " is not supported", number) : MDG_OK;
  mdg_gmx_parameters entry = {.next = -1};
  /* Of a dihedral type alone, grompp reads no further than state B. */
  if (family == MDG_GMX_DIHEDRALS && mdg_words_left(line) > function->count_with_b)
    line->count = line->next + function->count_with_b;
  MDG_TRY(mdg_gmx_take_parameters(line, function, entry.parameter));
  return store(gmx, line, function, name, &entry);
}

/* The line with the fewest wildcards wins, and of those the first. */
static int64_t find_dihedral(const mdg_gmx *gmx, const mdg_gmx_function *function, const char *const *name) {
  int64_t best = -1;
  for (int wildcards = 0; wildcards <= 4 && best < 0; wildcards++)
    for (unsigned wild = 0; wild < 16; wild++) {
      if (__builtin_popcount(wild) != wildcards) continue;
      const char *pattern[5] = {"", "", "", "", ""};
      for (int n = 0; n < 4; n++) pattern[n] = wild >> n & 1 ? "X" : name[n];
      const int64_t found = find(gmx, function, pattern);
      if (found >= 0 && (best < 0 || found < best)) best = found;
    }
  return best;
}

int64_t mdg_gmx_find_parameters(const mdg_gmx *gmx, const mdg_gmx_function *function, const int32_t *type) {
  const char *name[5] = {"", "", "", "", ""};
  for (int n = 0; n < mdg_gmx_family_size(function->family); n++) {
    const mdg_gmx_atom_type *of = &gmx->types.at[type[n]];
    name[n] = goes_by_atom_type(function->family) ? of->name : of->bonded_name;
  }
  return function->family == MDG_GMX_DIHEDRALS ? find_dihedral(gmx, function, name) : find(gmx, function, name);
}

/* A negative sigma stands for a pair without dispersion, and is handed on. */
mdg_gmx_lj mdg_gmx_mix(const mdg_gmx *gmx, int32_t first, int32_t second) {
  const int32_t type[5] = {first, second};
  const int64_t given = mdg_gmx_find_parameters(gmx, mdg_gmx_function_of(MDG_GMX_NONBONDED, 1), type);
  if (given >= 0) return (mdg_gmx_lj){gmx->parameters.at[given].parameter[0], gmx->parameters.at[given].parameter[1]};
  const mdg_gmx_lj a = gmx->types.at[first].lj, b = gmx->types.at[second].lj;
  if (gmx->rule == 1) return (mdg_gmx_lj){sqrt(a.v * b.v), sqrt(a.w * b.w)};
  const double sigma = gmx->rule == 2 ? (fabs(a.v) + fabs(b.v)) / 2 : sqrt(fabs(a.v * b.v));
  return (mdg_gmx_lj){a.v < 0 || b.v < 0 ? -sigma : sigma, sqrt(a.w * b.w)};
}

mdg_lj mdg_gmx_coefficients(const mdg_gmx *gmx, mdg_gmx_lj lj) {
  if (gmx->rule == 1) return (mdg_lj){lj.v, lj.w};
  const double sigma6 = pow(lj.v, 6);
  return (mdg_lj){lj.v < 0 ? 0 : 4 * lj.w * sigma6, 4 * lj.w * sigma6 * sigma6};
}
