/* The lines of `gmx dump -s`. Those that matter are known by how they start; the others are headings, counts, or state
 * that a new run does not use. Lists grow only as their lines come, so no count is trusted. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/tpr/dump.h"

enum { INDENT = 3, NAME_BYTES = 128 };

typedef enum { TITLE, SETTINGS, TOPOLOGY, STATISTICS } part;

typedef struct {
  mdg_tpr *tpr;
  mdg_gmx *gmx;
  mdg_words at; /* its subject names the line */
  part part;
  char module[2][NAME_BYTES]; /* the headings above a module's keys */
  bool in_maps;
  int grouping_count;
  int32_t excluding; /* the atom whose list of exclusions goes on on the next line, or -1 */
} parser;

static bool skip(const char **text, const char *start) {
  const bool found = strncmp(*text, start, strlen(start)) == 0;
  if (found) *text += strlen(start);
  return found;
}

static mdg_status take_number(const parser *in, const char **text, double *value) {
  const char *start = *text + strspn(*text, " ");
  const size_t length = strcspn(start, " ,)]}");
  char word[64];
  (void)snprintf(word, sizeof word, "%.*s", (int)length, start);
  *text = start + length;
  if (length >= sizeof word || !mdg_text_to_real(word, value))
    return MDG_BAD(&in->at, "expected a finite number, not '%s'", word);
  if (in->tpr->is_single) *value = mdg_tpr_restore(*value);
  return MDG_OK;
}

/* A whole number from 0 to below `end`. */
static mdg_status take_index(const parser *in, const char **text, int64_t end, int32_t *index) {
  const char *start = *text + strspn(*text, " ");
  const size_t length = strspn(start, MDG_DIGITS);
  int64_t value = 0;
  for (size_t n = 0; n < length && value <= INT32_MAX; n++) value = 10 * value + (start[n] - '0');
  if (length == 0 || value >= end || value > INT32_MAX)
    return MDG_BAD(&in->at, "expected a whole number under %" PRId64 ", not '%.20s'", end, start);
  *text = start + length;
  *index = (int32_t)value;
  return MDG_OK;
}

/* What follows `label`. */
static mdg_status find(const parser *in, const char *text, const char *label, const char **rest) {
  if (!strstr(text, label)) return MDG_BAD(&in->at, "expected '%s'", label);
  *rest = mdg_output_after(text, label);
  return MDG_OK;
}

static mdg_status number_after(const parser *in, const char *text, const char *label, double *value) {
  MDG_TRY(find(in, text, label, &text));
  return take_number(in, &text, value);
}

static mdg_status index_after(const parser *in, const char *text, const char *label, int64_t end, int32_t *index) {
  MDG_TRY(find(in, text, label, &text));
  return take_index(in, &text, end, index);
}

/* A name goes into a topology, where a blank or a sign such as # or ; would mean something else. */
static mdg_status keep_name(const parser *in, const char *text, size_t length, const char **name) {
  char plain[NAME_BYTES] = "_";
  if (length > 0) (void)snprintf(plain, sizeof plain, "%.*s", (int)length, text);
  for (char *letter = plain; *letter; letter++)
    if (strchr("#;[]\\" MDG_BLANKS, *letter) || (unsigned char)*letter > '~') *letter = '_';
  return mdg_gmx_keep(in->gmx, plain, name);
}

static mdg_status take_quoted_name(const parser *in, const char *text, const char **name) {
  MDG_TRY(find(in, text, "name=\"", &text));
  return keep_name(in, text, strcspn(text, "\""), name);
}

/* The line is `x[    0]={ 1.0e+00,  2.0e+00,  3.0e+00}`. */
static mdg_status add_vector(const parser *in, const char *text, mdg_tpr_vectors *list) {
  mdg_vec3 vector;
  MDG_TRY(find(in, text, "={", &text));
  for (int a = 0; a < 3; a++) {
    MDG_TRY(take_number(in, &text, &vector.at[a]));
    if (!skip(&text, a < 2 ? "," : "}")) return MDG_BAD(&in->at, "expected three numbers in braces");
  }
  MDG_GMX_PUSH(in->gmx, *list, vector);
  return MDG_OK;
}

/* Before 2025 there is one centre, with a line for each coordinate. */
static mdg_status add_centre(const parser *in, const char *text) {
  mdg_tpr_vectors *centres = &in->tpr->centres;
  if (strchr(text, '{')) return add_vector(in, text, centres);
  int32_t axis;
  MDG_TRY(take_index(in, &text, 3, &axis));
  if (centres->count == 0) MDG_GMX_PUSH(in->gmx, *centres, mdg_vec(0, 0, 0));
  return number_after(in, text, "=", &centres->at[0].at[axis]);
}

static mdg_status add_setting(const parser *in, const char *text, size_t key_length, bool in_module) {
  const char *value = text + key_length + 1;
  while (key_length > 0 && text[key_length - 1] == ' ') key_length--;
  char prefix[2 * NAME_BYTES + 2] = "", *key;
  for (int level = 0; level < 2 && in_module; level++)
    if (*in->module[level]) mdg_text_append(prefix, sizeof prefix, "%s-", in->module[level]);
  MDG_TRY(mdg_text_printf(&in->gmx->arena, &key, in->gmx->error, "%s%.*s", prefix, (int)key_length, text));
  MDG_TRY(mdg_gmx_keep(in->gmx, value + strspn(value, " \t"), &value));
  MDG_GMX_PUSH(in->gmx, in->tpr->settings, (mdg_setting){key, value});
  return MDG_OK;
}

/* Modules print a tree, with two more blanks for each level. All else has multiples of three, and what lies deeper than
 * one of those belongs to a method such as pulling, whose switch is refused. */
static mdg_status read_setting(parser *in, const char *text, size_t indent) {
  mdg_tpr *tpr = in->tpr;
  if (skip(&text, "ref-p[")) return add_vector(in, text, &tpr->pressure);
  if (skip(&text, "compressibility[")) return add_vector(in, text, &tpr->compressibility);
  if (skip(&text, "deform[")) return add_vector(in, text, &tpr->deformation);
  if (skip(&text, "posres-com[")) return add_centre(in, text);
  const size_t key_length = strcspn(text, "=:");
  if (!text[key_length]) return MDG_OK;
  const bool is_heading = text[key_length] == ':' && !text[key_length + 1];
  if (indent <= INDENT) {
    *in->module[0] = '\0';
    return is_heading ? MDG_OK : add_setting(in, text, key_length, false);
  }
  if (indent == INDENT + 2 || indent == INDENT + 4) *in->module[1] = '\0';
  if (is_heading && (indent == INDENT + 2 || indent == INDENT + 4))
    (void)snprintf(in->module[indent > INDENT + 2], NAME_BYTES, "%.*s", (int)key_length, text);
  return is_heading || !*in->module[0] ? MDG_OK : add_setting(in, text, key_length, true);
}

/* The text is as `b0A= 1.0e-01, cbA= 3.0e+05`. A vector is in brackets. */
static mdg_status add_parameters(const parser *in, const char *text, mdg_tpr_function *function) {
  while ((text = strchr(text, '='))) {
    const int count = skip(&text, "=(") ? 3 : skip(&text, "=");
    for (int n = 0; n < count; n++) {
      if (function->count == MDG_TPR_MOST_NUMBERS) return MDG_BAD(&in->at, "over %d parameters", MDG_TPR_MOST_NUMBERS);
      MDG_TRY(take_number(in, &text, &function->number[function->count++]));
      (void)skip(&text, ",");
    }
  }
  return MDG_OK;
}

/* The line is `functype[3]=BONDS, ` and the parameters. A function without any does not end its line. */
static mdg_status add_functions(const parser *in, const char *text) {
  while (skip(&text, "functype[")) {
    mdg_tpr_function function = {0};
    MDG_TRY(find(in, text, "]=", &text));
    const size_t length = strcspn(text, ",");
    MDG_TRY(keep_name(in, text, length, &function.name));
    MDG_GMX_PUSH(in->gmx, in->tpr->functions, function);
    text += length + strspn(text + length, ", ");
  }
  if (skip(&text, "reppow ")) return number_after(in, text, "=", &in->tpr->power);
  return add_parameters(in, text, &in->tpr->functions.at[in->tpr->functions.count - 1]);
}

/* A point of a map has its energy and three derivatives. A row of points opens with its angle alone. */
static mdg_status read_map_line(const parser *in, const char *text) {
  if (skip(&text, "grid[")) in->tpr->map_count++;
  if (!*text || !strchr("-" MDG_DIGITS, *text) || !strchr(text, ' ') || strchr(text, '{')) return MDG_OK;
  double energy;
  MDG_TRY(take_number(in, &text, &energy));
  MDG_GMX_PUSH(in->gmx, in->tpr->maps, energy);
  return MDG_OK;
}

static mdg_status add_atom(const parser *in, const char *text, mdg_tpr_molecule *molecule) {
  mdg_tpr_atom atom = {.name = "_"};
  const char *particle;
  MDG_TRY(index_after(in, text, "{type=", in->tpr->type_count, &atom.type));
  MDG_TRY(find(in, text, " ptype=", &particle));
  MDG_TRY(number_after(in, text, " m=", &atom.mass));
  MDG_TRY(number_after(in, text, " q=", &atom.charge));
  MDG_TRY(index_after(in, text, " resind=", INT32_MAX, &atom.residue));
  if (!*particle || !strchr("ANSBV", *particle)) return MDG_BAD(&in->at, "'%.20s' is no type of particle", particle);
  atom.particle = *particle;
  MDG_GMX_PUSH(in->gmx, molecule->atoms, atom);
  return MDG_OK;
}

static mdg_status name_atom(const parser *in, const char *text, mdg_tpr_molecule *molecule) {
  if (molecule->named_atoms == molecule->atoms.count) return MDG_BAD(&in->at, "there are more names than atoms");
  return take_quoted_name(in, text, &molecule->atoms.at[molecule->named_atoms++].name);
}

static mdg_status add_residue(const parser *in, const char *text, mdg_tpr_molecule *molecule) {
  const char *name;
  MDG_TRY(take_quoted_name(in, text, &name));
  MDG_GMX_PUSH(in->gmx, molecule->residues, name);
  return MDG_OK;
}

static mdg_status add_exclusions(parser *in, const char *text, mdg_tpr_molecule *molecule) {
  for (int32_t other; *(text += strspn(text, ", ")) && *text != '}';) {
    MDG_TRY(take_index(in, &text, molecule->atoms.count, &other));
    if (other > in->excluding) MDG_GMX_PUSH(in->gmx, molecule->exclusions, (mdg_gmx_link){in->excluding, other});
  }
  if (*text) in->excluding = -1;
  return MDG_OK;
}

/* The line is `0 type=42 (BONDS)   0   1`. */
static mdg_status add_term(const parser *in, const char *text, mdg_tpr_molecule *molecule) {
  mdg_tpr_term term = {0};
  MDG_TRY(index_after(in, text, " type=", in->tpr->functions.count, &term.function));
  MDG_TRY(find(in, text, ")", &text));
  for (; *text; text += strspn(text, " ")) {
    if (term.atom_count == MDG_TPR_MOST_ATOMS) return MDG_BAD(&in->at, "a term of over %d atoms", MDG_TPR_MOST_ATOMS);
    MDG_TRY(take_index(in, &text, molecule->atoms.count, &term.atom[term.atom_count++]));
  }
  MDG_GMX_PUSH(in->gmx, molecule->terms, term);
  return MDG_OK;
}

static mdg_status read_molecule_line(parser *in, const char *text) {
  mdg_tpr_molecule *molecule = &in->tpr->molecules.at[in->tpr->molecules.count - 1];
  if (skip(&text, "excls[")) {
    MDG_TRY(take_index(in, &text, molecule->atoms.count, &in->excluding));
    MDG_TRY(find(in, text, "={", &text));
  }
  if (in->excluding >= 0) return add_exclusions(in, text, molecule);
  if (strncmp(text, "name=", strlen("name=")) == 0) return take_quoted_name(in, text, &molecule->name);
  if (skip(&text, "atom[")) return (strstr(text, "={type=") ? add_atom : name_atom)(in, text, molecule);
  if (skip(&text, "residue[")) return add_residue(in, text, molecule);
  return *text && strchr(MDG_DIGITS, *text) ? add_term(in, text, molecule) : MDG_OK;
}

/* The line is `grp[T-Coupling  ] nr=2, name=[ Protein SOL]`. */
static mdg_status add_grouping(parser *in, const char *text) {
  const int column = in->grouping_count++;
  const bool of_thermostat = skip(&text, "T-Coupling");
  if (!of_thermostat && !skip(&text, "VCM")) return MDG_OK;
  mdg_tpr_groups *groups = &in->tpr->groups[of_thermostat ? MDG_TPR_THERMOSTAT : MDG_TPR_MOMENTUM];
  groups->column = column;
  groups->names.error = in->gmx->error;
  MDG_TRY(find(in, text, "name=[", &text));
  for (size_t length; (length = strcspn(text, " ]")); text += length + (text[length] == ' ')) {
    const char *name;
    if (groups->names.count == MDG_TPR_MOST_GROUPS) return MDG_BAD(&in->at, "over %d groups", MDG_TPR_MOST_GROUPS);
    MDG_TRY(keep_name(in, text, length, &name));
    MDG_TRY(mdg_words_add(&in->gmx->arena, &groups->names, (char *)name));
  }
  return MDG_OK;
}

/* The line is `groupnr[    0] =    0     0 ...`, with a star where no atom has other groups than the first. */
static mdg_status add_memberships(const parser *in, const char *text) {
  if (strchr(text, '*')) return MDG_OK;
  MDG_TRY(find(in, text, "=", &text));
  for (int column = 0; column < in->grouping_count; column++) {
    int32_t group;
    MDG_TRY(take_index(in, &text, MDG_TPR_MOST_GROUPS, &group));
    for (mdg_tpr_groups *groups = in->tpr->groups; groups < in->tpr->groups + MDG_TPR_GROUPINGS; groups++)
      if (groups->column == column) MDG_GMX_PUSH(in->gmx, groups->of_atom, (uint8_t)group);
  }
  return MDG_OK;
}

static mdg_status read_block_line(const parser *in, const char *text) {
  mdg_tpr_block *block = &in->tpr->blocks.at[in->tpr->blocks.count - 1];
  if (skip(&text, "posres_xA[")) return add_vector(in, text, &block->references);
  const bool is_count = skip(&text, "#molecules ");
  if (!is_count && !skip(&text, "moltype ")) return MDG_OK;
  int32_t number;
  MDG_TRY(index_after(in, text, "=", INT32_MAX, &number));
  *(is_count ? &block->count : &block->molecule) = number;
  return MDG_OK;
}

static mdg_status read_force_field_line(parser *in, const char *text) {
  mdg_tpr *tpr = in->tpr;
  if (in->in_maps) return read_map_line(in, text);
  in->in_maps = strcmp(text, "cmap") == 0;
  if (skip(&text, "bIntermolecularInteractions")) tpr->has_intermolecular = strstr(text, "true");
  if (strncmp(text, "functype[", strlen("functype[")) == 0) return add_functions(in, text);
  /* The parameters of a combined bending-torsion go on on a second line. */
  if (*text == ',' && tpr->functions.count)
    return add_parameters(in, text, &tpr->functions.at[tpr->functions.count - 1]);
  if (skip(&text, "reppow ")) return number_after(in, text, "=", &tpr->power);
  if (skip(&text, "fudgeQQ ")) return number_after(in, text, "=", &tpr->fudge_qq);
  if (!skip(&text, "atnr=")) return tpr->blocks.count ? read_block_line(in, text) : MDG_OK;
  int32_t count;
  MDG_TRY(take_index(in, &text, INT32_MAX, &count));
  tpr->type_count = count;
  return MDG_OK;
}

static mdg_status read_topology_line(parser *in, const char *text) {
  mdg_tpr *tpr = in->tpr;
  if (skip(&text, "x[")) return add_vector(in, text, &tpr->positions);
  if (skip(&text, "v[")) return add_vector(in, text, &tpr->velocities);
  if (skip(&text, "box[")) return add_vector(in, text, &tpr->box);
  if (skip(&text, "grp[")) return add_grouping(in, text);
  if (skip(&text, "groupnr[")) return add_memberships(in, text);
  if (skip(&text, "molblock (")) MDG_GMX_PUSH(in->gmx, tpr->blocks, (mdg_tpr_block){0});
  if (skip(&text, "moltype (")) {
    MDG_GMX_PUSH(in->gmx, tpr->molecules, (mdg_tpr_molecule){.name = "_"});
    in->excluding = -1;
    return MDG_OK;
  }
  if (in->grouping_count > 0) return MDG_OK;
  return tpr->molecules.count ? read_molecule_line(in, text) : read_force_field_line(in, text);
}

static mdg_status read_line(parser *in, const char *line) {
  static const char *const next_part[] = {"inputrec:", "header:", "Group statistics"};
  const size_t indent = strspn(line, " ");
  if (strcmp(line, next_part[in->part]) == 0) {
    in->part++;
    return MDG_OK;
  }
  if (in->part == SETTINGS) return read_setting(in, line + indent, indent);
  return in->part == TOPOLOGY ? read_topology_line(in, line + indent) : MDG_OK;
}

static mdg_status check_counts(const mdg_tpr *tpr) {
  const int64_t atoms = tpr->positions.count;
  if (tpr->box.count != 3 || atoms == 0) return MDG_TPR_BAD(tpr, "its dump lacks the box or the positions");
  if (tpr->blocks.count == 0) return MDG_TPR_BAD(tpr, "its dump lacks the molecules");
  if (tpr->functions.count < tpr->type_count * tpr->type_count)
    return MDG_TPR_BAD(tpr, "its dump lacks the parameters of some pairs of atom types");
  int64_t listed = 0;
  for (const mdg_tpr_block *block = tpr->blocks.at; block < tpr->blocks.at + tpr->blocks.count && listed <= atoms;
       block++) {
    if (block->molecule >= tpr->molecules.count) return MDG_TPR_BAD(tpr, "its dump lacks a molecule type");
    const int64_t in_block = block->count * tpr->molecules.at[block->molecule].atoms.count;
    if (block->references.count && block->references.count != in_block)
      return MDG_TPR_BAD(tpr, "its dump lacks the reference positions of some atoms");
    listed += in_block;
  }
  bool agree = listed == atoms && (tpr->velocities.count == 0 || tpr->velocities.count == atoms);
  for (int n = 0; n < MDG_TPR_GROUPINGS; n++)
    agree &= tpr->groups[n].of_atom.count == 0 || tpr->groups[n].of_atom.count == atoms;
  return agree ? MDG_OK : MDG_TPR_BAD(tpr, "the parts of its dump do not agree on the number of atoms");
}

mdg_status mdg_tpr_parse(mdg_tpr *tpr, const char *text) {
  MDG_SCOPED_TEXT(dump);
  mdg_text_open_string(tpr->path, text, &dump);
  char subject[48];
  parser in = {tpr, tpr->gmx, {.place = dump.place, .subject = subject, .error = tpr->gmx->error}, .excluding = -1};
  for (int64_t number = 1; in.part != STATISTICS; number++) {
    char *line;
    MDG_TRY(mdg_text_next(&dump, &line, in.at.error));
    if (!line) return MDG_TPR_BAD(tpr, "its dump is cut short, or is not that of a whole .tpr");
    (void)snprintf(subject, sizeof subject, "line %" PRId64 " of its dump", number);
    MDG_TRY(read_line(&in, line));
  }
  return check_counts(tpr);
}
