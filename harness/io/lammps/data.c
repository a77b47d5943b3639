/* Data files: a title, a header of counts and bounds, then sections of rows. Memory is taken as rows arrive, never on
 * the header's word. */
#include <inttypes.h>
#include <string.h>

#include "harness/io/lammps/reader.h"

typedef enum {
  ATOM_COUNT,
  TYPE_COUNT,
  TYPE_PAIR_COUNT,
  ELLIPSOID_COUNT,
  BOND_COUNT,
  BOND_TYPE_COUNT,
  UNUSED_COUNT,
  COUNT_KINDS
} count_kind;

typedef struct {
  mdg_lmp *lmp;
  mdg_text *text;
  mdg_words row;   /* no words at the end of the file */
  char phrase[64]; /* the row's words after its leading numbers */
  char *comment;   /* of the row */
  int64_t counts[COUNT_KINDS];
  int64_t extra_types;
  uint32_t groups;
  bool skip_coefficients;
  int64_t *row_line; /* of this section's row for each atom or type; 0 where it has had none */
  int64_t row_line_capacity;
  int64_t columns; /* of the first row of Atoms */
} data_file;

/* Moves to the next line that has words. */
static mdg_status next_row(data_file *data) {
  data->row.count = data->row.next = 0;
  while (data->row.count == 0) {
    char *line;
    MDG_TRY(mdg_text_next(data->text, &line, data->row.error));
    data->row.place = data->text->place;
    if (!line) break;
    data->comment = line + strcspn(line, "#");
    if (*data->comment) *data->comment++ = '\0';
    MDG_TRY(mdg_words_split(&data->text->arena, &data->row, line));
  }
  return MDG_OK;
}

static bool is_number(const char *word) { return mdg_decimal_length(word + (*word == '-' || *word == '+')) > 0; }

/* Sets `phrase`, and returns how many numbers come before it. */
static int64_t read_phrase(data_file *data) {
  const mdg_words *row = &data->row;
  int64_t numbers = 0;
  while (numbers < row->count && is_number(row->word[numbers])) numbers++;
  data->phrase[0] = '\0';
  for (int64_t i = numbers; i < row->count; i++) {
    const size_t used = strlen(data->phrase);
    (void)snprintf(data->phrase + used, sizeof data->phrase - used, "%s%s", used ? " " : "", row->word[i]);
  }
  return numbers;
}

typedef struct {
  const char *phrases;
  count_kind kind;
  int64_t most;
} header_count;

static const header_count header_counts[] = {
    {"atoms", ATOM_COUNT, MDG_MAX_ATOMS},
    {"atom types", TYPE_COUNT, MDG_LMP_MAX_TYPES},
    {"ellipsoids", ELLIPSOID_COUNT, MDG_MAX_ATOMS},
    {"bonds", BOND_COUNT, INT64_MAX},
    {"bond types", BOND_TYPE_COUNT, MDG_LMP_MAX_TYPES},
    {"angles|dihedrals|impropers|lines|triangles|bodies", UNUSED_COUNT, 0},
    {"angle types|dihedral types|improper types|extra bond per atom|extra angle per atom|"
     "extra dihedral per atom|extra improper per atom|extra special per atom",
     UNUSED_COUNT, INT32_MAX},
};

static mdg_status read_header_line(data_file *data, int64_t numbers) {
  mdg_words *row = &data->row;
  mdg_lmp_box *box = &data->lmp->box;
  const header_count *count = MDG_FIND_ROW(header_counts, data->phrase);
  const int axis = mdg_choice_index("xlo xhi|ylo yhi|zlo zhi", data->phrase);
  if (count && numbers == 1) {
    const mdg_lmp_atom_style *style = &data->lmp->atom_style;
    if ((count->kind == BOND_COUNT && !style->molecular) || (count->kind == ELLIPSOID_COUNT && !style->ellipsoid))
      return mdg_take_if(row, "0") ? MDG_OK
                                   : MDG_BAD(row, "%s are not supported by atom style %s", data->phrase, style->name);
    if (count->most == 0 && !mdg_take_if(row, "0")) return MDG_BAD(row, "%s are not supported", data->phrase);
    return count->most ? mdg_take_integer(row, data->phrase, 0, count->most, &data->counts[count->kind]) : MDG_OK;
  }
  if (axis >= 0 && numbers == 2) {
    MDG_TRY(mdg_take_real(row, "the lower bound", &box->cell.lo.at[axis]));
    MDG_TRY(mdg_take_real(row, "the upper bound", &box->cell.hi.at[axis]));
    if (box->cell.lo.at[axis] < box->cell.hi.at[axis]) return MDG_OK;
    return MDG_BAD(row, "%clo must be below %chi", "xyz"[axis], "xyz"[axis]);
  }
  if (strcmp(data->phrase, "xy xz yz") == 0 && numbers == 3) {
    box->triclinic = true;
    return mdg_take_vec3(row, "a tilt", &box->cell.tilt);
  }
  return MDG_BAD(row, "a header line of %" PRId64 " numbers and '%s' is not supported", numbers, data->phrase);
}

/* Ends at the first section's heading. */
static mdg_status read_header(data_file *data) {
  char *title;
  MDG_TRY(mdg_text_next(data->text, &title, data->row.error));
  data->lmp->box.cell = (mdg_lmp_cell){.lo = mdg_vec(-0.5, -0.5, -0.5), .hi = mdg_vec(0.5, 0.5, 0.5)};
  MDG_TRY(next_row(data));
  for (int64_t numbers; (numbers = read_phrase(data)) > 0;) {
    MDG_TRY(read_header_line(data, numbers));
    MDG_TRY(next_row(data));
  }
  const int64_t types = data->counts[TYPE_COUNT];
  data->counts[TYPE_PAIR_COUNT] = types * (types + 1) / 2;
  data->lmp->bonds.type_count = data->counts[BOND_TYPE_COUNT];
  return mdg_lmp_open_box(data->lmp, &data->row, types + data->extra_types);
}

/* Records that the current row is the one for item `index`. */
static mdg_status claim(data_file *data, int64_t index) {
  MDG_RESERVE(&data->text->arena, data->row_line, data->row_line_capacity, index + 1, data->row.error);
  if (data->row_line[index])
    return MDG_BAD(&data->row, "the row for %.80s repeats line %" PRId64, data->row.word[0], data->row_line[index]);
  data->row_line[index] = data->row.place.line;
  return MDG_OK;
}

static mdg_status take_column(data_file *data, char column, mdg_lmp_atom *atom, mdg_lmp_body *body) {
  mdg_words *row = &data->row;
  int64_t molecule, flag;
  double charge;
  switch (column) {
    case 'i':
      return mdg_take_integer(row, "the atom id", 1, INT64_MAX, &atom->id);
    case 'm':
      return mdg_take_integer(row, "the molecule", 0, INT64_MAX, &molecule);
    case 't':
      return mdg_lmp_take_type(data->lmp, row, &atom->type);
    case 'q':
      return mdg_take_real(row, "the charge", &charge);
    case 'e':
      MDG_TRY(mdg_take_integer(row, "the ellipsoid flag", 0, 1, &flag));
      body->flag_line = flag * row->place.line;
      return MDG_OK;
    case 'd': /* of a point, its mass */
      return mdg_take_positive(row, "the density", &body->mass);
    default:
      return mdg_take_vec3(row, "a coordinate", &atom->position);
  }
}

static mdg_status read_atom(data_file *data) {
  mdg_lmp *lmp = data->lmp;
  mdg_words *row = &data->row;
  const char *columns = lmp->atom_style.columns;
  const int64_t plain = (int64_t)strlen(columns) + 2;
  if (row->count != plain && row->count != plain + 3)
    return MDG_BAD(row, "atom style %s has %" PRId64 " columns, and may have three image flags; this row has %" PRId64,
                   lmp->atom_style.name, plain, row->count);
  if (data->columns && row->count != data->columns) return MDG_BAD(row, "only some rows have image flags");
  data->columns = row->count;
  mdg_lmp_atom atom = {.groups = data->groups};
  mdg_lmp_body body = {.orientation.w = 1};
  for (; *columns; columns++) MDG_TRY(take_column(data, *columns, &atom, &body));
  for (int a = 0; a < 3 && mdg_words_left(row); a++) {
    int64_t image;
    MDG_TRY(mdg_take_integer(row, "an image flag", -MDG_LMP_MAX_IMAGE, MDG_LMP_MAX_IMAGE, &image));
    if (mdg_lmp_periodic(&lmp->box, a)) atom.image[a] = (int32_t)image;
  }
  MDG_TRY(mdg_lmp_wrap(&lmp->box, row, &atom));
  MDG_TRY(claim(data, lmp->atoms.count));
  MDG_TRY(mdg_lmp_add_atom(lmp, row, &atom));
  if (lmp->atom_style.ellipsoid) lmp->bodies[lmp->body_count - 1] = body;
  return MDG_OK;
}

/* The heading may name the style, as in "Atoms # full". */
static mdg_status begin_atoms(data_file *data) {
  char name[32];
  mdg_lmp_atom_style named;
  const mdg_lmp_atom_style *style = &data->lmp->atom_style;
  if (sscanf(data->comment, "%31s", name) != 1 || !mdg_lmp_find_atom_style(name, &named)) return MDG_OK;
  if (strcmp(name, style->name) == 0 || strcmp(named.columns, style->columns) == 0) return MDG_OK;
  return MDG_BAD(&data->row, "the file is for atom style %s, but the script has %s", name, style->name);
}

static mdg_status end_atoms(data_file *data) {
  MDG_TRY(mdg_lmp_rank_atoms(data->lmp));
  const mdg_lmp_rank *by_id = data->lmp->atoms.by_id;
  for (int64_t r = 1; r < data->lmp->atoms.count; r++) {
    if (by_id[r].id != by_id[r - 1].id) continue;
    data->row.place.line = data->row_line[by_id[r].index];
    return MDG_BAD(&data->row, "id %" PRId64 " repeats line %" PRId64, by_id[r].id, data->row_line[by_id[r - 1].index]);
  }
  return MDG_OK;
}

static mdg_status need_atoms(data_file *data) {
  return data->lmp->atoms.count == data->counts[ATOM_COUNT] ? MDG_OK : MDG_BAD(&data->row, "Atoms must come first");
}

static mdg_status take_atom(data_file *data, mdg_lmp_atom **atom) {
  const mdg_lmp_atoms *atoms = &data->lmp->atoms;
  int64_t id;
  MDG_TRY(mdg_take_integer(&data->row, "the atom id", 1, INT64_MAX, &id));
  const int64_t rank = mdg_lmp_first_rank(atoms, id);
  if (rank == atoms->count || atoms->by_id[rank].id != id) return MDG_BAD(&data->row, "there is no atom %" PRId64, id);
  *atom = &atoms->at[atoms->by_id[rank].index];
  return MDG_OK;
}

static mdg_status read_velocity(data_file *data) {
  mdg_lmp_atom *atom;
  MDG_TRY(take_atom(data, &atom));
  MDG_TRY(claim(data, atom - data->lmp->atoms.at));
  MDG_TRY(mdg_take_vec3(&data->row, "a component", &atom->velocity));
  if (!atom->body) return MDG_OK;
  return mdg_take_vec3(&data->row, "a component of angular momentum",
                       &mdg_lmp_body_of(data->lmp, atom)->angular_momentum);
}

static mdg_status read_ellipsoid(data_file *data) {
  mdg_lmp_atom *atom;
  MDG_TRY(take_atom(data, &atom));
  MDG_TRY(claim(data, atom - data->lmp->atoms.at));
  mdg_lmp_body *body = mdg_lmp_body_of(data->lmp, atom);
  if (!body->flag_line) return MDG_BAD(&data->row, "atom %" PRId64 " has an ellipsoid flag of 0", atom->id);
  body->flag_line = 0;
  return mdg_lmp_take_ellipsoid(&data->row, body);
}

static mdg_status begin_bonds(data_file *data) {
  data->lmp->bonds.place = data->row.place;
  return need_atoms(data);
}

static mdg_status read_bond(data_file *data) {
  int64_t number;
  mdg_lmp_atom *first, *second;
  MDG_TRY(mdg_take_integer(&data->row, "the bond's number", 0, INT64_MAX, &number));
  MDG_TRY(mdg_take_integer(&data->row, "the bond type", 1, data->counts[BOND_TYPE_COUNT], &number));
  MDG_TRY(take_atom(data, &first));
  MDG_TRY(take_atom(data, &second));
  if (first == second) return MDG_BAD(&data->row, "atom %" PRId64 " is bonded to itself", first->id);
  return mdg_lmp_add_bond(data->lmp, first->id, second->id);
}

static mdg_status read_bond_coefficients(data_file *data) {
  if (!data->skip_coefficients) return mdg_lmp_bond_coeff(data->lmp, &data->row);
  mdg_words_skip_rest(&data->row);
  return MDG_OK;
}

static mdg_status read_mass(data_file *data) {
  mdg_words ahead = data->row;
  int32_t type;
  MDG_TRY(mdg_lmp_take_type(data->lmp, &ahead, &type));
  MDG_TRY(claim(data, type));
  return mdg_lmp_mass(data->lmp, &data->row);
}

static mdg_status read_coefficients(data_file *data, bool two_types) {
  int32_t i, j;
  MDG_TRY(mdg_lmp_take_type(data->lmp, &data->row, &i));
  j = i;
  if (two_types) MDG_TRY(mdg_lmp_take_type(data->lmp, &data->row, &j));
  MDG_TRY(claim(data, i < j ? i * data->lmp->type_count + j : j * data->lmp->type_count + i));
  if (!data->skip_coefficients)
    return mdg_lmp_take_coefficients(data->lmp, &data->row, (const int64_t[]){i + 1, i + 1},
                                     (const int64_t[]){j + 1, j + 1});
  mdg_words_skip_rest(&data->row);
  return MDG_OK;
}

static mdg_status read_type_coefficients(data_file *data) { return read_coefficients(data, false); }
static mdg_status read_pair_coefficients(data_file *data) { return read_coefficients(data, true); }

typedef struct {
  const char *name;
  count_kind rows;
  mdg_status (*read_row)(data_file *data);
  mdg_status (*begin)(data_file *data), (*end)(data_file *data); /* may be NULL */
} section;

static const section sections[] = {
    {"Atoms", ATOM_COUNT, read_atom, begin_atoms, end_atoms},
    {"Velocities", ATOM_COUNT, read_velocity, need_atoms, NULL},
    {"Ellipsoids", ELLIPSOID_COUNT, read_ellipsoid, need_atoms, NULL},
    {"Bonds", BOND_COUNT, read_bond, begin_bonds, NULL},
    {"Bond Coeffs", BOND_TYPE_COUNT, read_bond_coefficients, NULL, NULL},
    {"Masses", TYPE_COUNT, read_mass, NULL, NULL},
    {"Pair Coeffs", TYPE_COUNT, read_type_coefficients, NULL, NULL},
    {"PairIJ Coeffs", TYPE_PAIR_COUNT, read_pair_coefficients, NULL, NULL},
};

/* From its heading to the next. */
static mdg_status read_section(data_file *data, const section *kind) {
  mdg_words *row = &data->row;
  const int64_t rows = data->counts[kind->rows];
  row->subject = kind->name;
  mdg_arena_release(&data->text->arena, data->row_line);
  data->row_line = NULL;
  if (kind->begin) MDG_TRY(kind->begin(data));
  for (int64_t i = 0; i < rows; i++) {
    MDG_TRY(next_row(data));
    if (row->count == 0 || (!is_number(row->word[0]) && read_phrase(data) == 0 && MDG_FIND_ROW(sections, data->phrase)))
      return MDG_BAD(row, "the section ends after %" PRId64 " of its %" PRId64 " rows", i, rows);
    MDG_TRY(kind->read_row(data));
    MDG_TRY(mdg_words_end(row));
  }
  if (kind->end) MDG_TRY(kind->end(data));
  MDG_TRY(next_row(data));
  if (read_phrase(data) > 0)
    return MDG_BAD(row, "there are more rows than the %" PRId64 " that the header gives", rows);
  row->subject = NULL;
  return MDG_OK;
}

static mdg_status check_complete(data_file *data) {
  const mdg_lmp *lmp = data->lmp;
  if (lmp->atoms.count != data->counts[ATOM_COUNT]) return MDG_BAD(&data->row, "there is no Atoms section");
  if (lmp->bonds.count != data->counts[BOND_COUNT]) return MDG_BAD(&data->row, "there is no Bonds section");
  int64_t ellipsoids = 0;
  MDG_LMP_FOR_GROUP(lmp, MDG_LMP_ALL, atom) {
    ellipsoids += mdg_lmp_is_extended(lmp, atom);
    if (!atom->body || !mdg_lmp_body_of(lmp, atom)->flag_line) continue;
    data->row.place.line = mdg_lmp_body_of(lmp, atom)->flag_line;
    return MDG_BAD(&data->row, "atom %" PRId64 " has an ellipsoid flag but no row in Ellipsoids", atom->id);
  }
  return ellipsoids == data->counts[ELLIPSOID_COUNT] ? MDG_OK : MDG_BAD(&data->row, "there is no Ellipsoids section");
}

static mdg_status read_sections(data_file *data) {
  bool seen[MDG_LENGTH_OF(sections)] = {false};
  while (data->row.count > 0) {
    const section *kind = MDG_FIND_ROW(sections, data->phrase);
    if (!kind) return MDG_BAD(&data->row, "the section '%s' is not supported", data->phrase);
    if (seen[kind - sections]) return MDG_BAD(&data->row, "there is a second %s section", kind->name);
    seen[kind - sections] = true;
    MDG_TRY(read_section(data, kind));
  }
  return check_complete(data);
}

static mdg_status take_option(data_file *data, mdg_words *words) {
  enum { NOCOEFF, GROUP, EXTRA_TYPES };
  int keyword;
  uint32_t group = 0;
  MDG_TRY(mdg_take_choice(words, "keyword", "nocoeff|group|extra/atom/types", &keyword));
  if (keyword == EXTRA_TYPES)
    return mdg_take_integer(words, "extra/atom/types", 0, MDG_LMP_MAX_TYPES, &data->extra_types);
  if (keyword == GROUP) MDG_TRY(mdg_lmp_take_new_group(data->lmp, words, &group));
  data->groups |= group;
  data->skip_coefficients |= keyword == NOCOEFF;
  return MDG_OK;
}

mdg_status mdg_lmp_read_data(mdg_lmp *lmp, mdg_words *words) {
  MDG_SCOPED_TEXT(text);
  data_file data = {.lmp = lmp, .text = &text, .row = {.error = lmp->error}, .groups = MDG_LMP_ALL};
  const char *path;
  MDG_TRY(mdg_lmp_take_file(lmp, words, false, &path));
  while (mdg_words_left(words)) MDG_TRY(take_option(&data, words));
  MDG_TRY(mdg_text_open(path, &text, lmp->error));
  MDG_TRY(read_header(&data));
  MDG_TRY(read_sections(&data));
  return mdg_lmp_shrinks(&lmp->box) ? mdg_lmp_settle(lmp, words) : MDG_OK;
}
