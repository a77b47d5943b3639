/* Data files: a title, a header of counts and bounds, then sections of rows. Memory is taken as rows arrive, never on
 * the header's word. */
#include "harness/engines/lammps/data.h"

#include <inttypes.h>
#include <string.h>

static bool is_number(const char *word) { return mdg_decimal_length(word + (*word == '-' || *word == '+')) > 0; }

/* In a section, a # may be part of a type label. */
static char *find_comment(char *line, bool in_section) {
  for (line += strspn(line, MDG_BLANKS); *line && *line != '#'; line += strspn(line, MDG_BLANKS))
    line += strcspn(line, in_section && !is_number(line) ? MDG_BLANKS : MDG_BLANKS "#");
  return line;
}

/* Moves to the next line that has words. */
static mdg_status next_row(data_file *data, bool in_section) {
  data->row.count = data->row.next = 0;
  while (data->row.count == 0) {
    char *line;
    MDG_TRY(mdg_text_next(data->text, &line, data->row.error));
    data->row.place = data->text->place;
    if (!line) break;
    mdg_text_make_plain(line);
    data->comment = strchr(line, '#') ? find_comment(line, in_section) : line + strlen(line);
    if (*data->comment) *data->comment++ = '\0';
    MDG_TRY(mdg_words_split(&data->text->arena, &data->row, line));
  }
  return MDG_OK;
}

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
    MDG_TRY(mdg_take_real(row, "the lower bound", &data->cell.lo.at[axis]));
    MDG_TRY(mdg_take_real(row, "the upper bound", &data->cell.hi.at[axis]));
    if (data->cell.lo.at[axis] < data->cell.hi.at[axis]) return MDG_OK;
    return MDG_BAD(row, "%clo must be below %chi", "xyz"[axis], "xyz"[axis]);
  }
  if (strcmp(data->phrase, "xy xz yz") == 0 && numbers == 3) {
    data->triclinic = true;
    return mdg_take_vec3(row, "a tilt", &data->cell.tilt);
  }
  return MDG_BAD(row, "a header line of %" PRId64 " numbers and '%s' is not supported", numbers, data->phrase);
}

/* The box grows to hold the file's. */
static mdg_status join_box(data_file *data) {
  mdg_lmp *lmp = data->lmp;
  mdg_lmp_cell *cell = &lmp->box.cell;
  if (data->counts[TYPE_COUNT] + data->type_offset > lmp->type_count)
    return MDG_BAD(&data->row, "the box has only %d atom types; extra/atom/types gives it more", lmp->type_count);
  if (mdg_norm(mdg_sub(data->cell.tilt, cell->tilt)) != 0)
    return MDG_BAD(&data->row, "the tilt differs from that of the box");
  for (int a = 0; a < 3; a++) {
    cell->lo.at[a] = fmin(cell->lo.at[a], data->cell.lo.at[a] + data->shift.at[a]);
    cell->hi.at[a] = fmax(cell->hi.at[a], data->cell.hi.at[a] + data->shift.at[a]);
  }
  return mdg_lmp_box_changed(&lmp->box, &data->row);
}

/* Ends at the first section's heading. */
static mdg_status read_header(data_file *data) {
  char *title;
  MDG_TRY(mdg_text_next(data->text, &title, data->row.error));
  if (!title) return MDG_BAD_AT(data->row.error, data->text->place, "the file is empty");
  data->cell = (mdg_lmp_cell){.lo = mdg_vec(-0.5, -0.5, -0.5), .hi = mdg_vec(0.5, 0.5, 0.5)};
  MDG_TRY(next_row(data, false));
  for (int64_t numbers; (numbers = read_phrase(data)) > 0;) {
    MDG_TRY(read_header_line(data, numbers));
    MDG_TRY(next_row(data, false));
  }
  const int64_t types = data->counts[TYPE_COUNT];
  data->counts[TYPE_PAIR_COUNT] = types * (types + 1) / 2;
  if (data->adds) return join_box(data);
  data->lmp->bonds.type_count = data->counts[BOND_TYPE_COUNT] + data->extra_bond_types;
  data->lmp->box.cell = data->cell;
  data->lmp->box.triclinic = data->triclinic;
  return mdg_lmp_open_box(data->lmp, &data->row, types + data->extra_types);
}

/* From its heading to the next. */
static mdg_status read_section(data_file *data, const section *kind) {
  mdg_words *row = &data->row;
  const int64_t rows = data->counts[kind->rows];
  row->subject = kind->name;
  mdg_arena_release(&data->text->arena, data->row_line);
  data->row_line = NULL;
  if (kind->begin) MDG_TRY(kind->begin(data));
  for (int64_t i = 0; i < rows; i++) {
    MDG_TRY(next_row(data, true));
    if (row->count == 0 || (!is_number(row->word[0]) && read_phrase(data) == 0 && mdg_lmp_find_section(data->phrase)))
      return MDG_BAD(row, "the section ends after %" PRId64 " of its %" PRId64 " rows", i, rows);
    MDG_TRY(kind->read_row(data));
    MDG_TRY(mdg_words_end(row));
  }
  if (kind->end) MDG_TRY(kind->end(data));
  MDG_TRY(next_row(data, false));
  if (read_phrase(data) > 0)
    return MDG_BAD(row, "there are more rows than the %" PRId64 " that the header gives", rows);
  row->subject = NULL;
  return MDG_OK;
}

static mdg_status check_complete(data_file *data) {
  const mdg_lmp *lmp = data->lmp;
  if (lmp->atoms.count - data->earlier_atoms != data->counts[ATOM_COUNT])
    return MDG_BAD(&data->row, "there is no Atoms section");
  if (lmp->bonds.count - data->earlier_bonds != data->counts[BOND_COUNT])
    return MDG_BAD(&data->row, "there is no Bonds section");
  int64_t ellipsoids = 0;
  for (int64_t i = data->earlier_atoms; i < lmp->atoms.count; i++) {
    const mdg_lmp_atom *atom = &lmp->atoms.at[i];
    ellipsoids += mdg_lmp_is_extended(lmp, atom);
    if (!atom->body || !mdg_lmp_body_of(lmp, atom)->flag_line) continue;
    data->row.place.line = mdg_lmp_body_of(lmp, atom)->flag_line;
    return MDG_BAD(&data->row, "atom %" PRId64 " has an ellipsoid flag but no row in Ellipsoids", atom->id);
  }
  return ellipsoids == data->counts[ELLIPSOID_COUNT] ? MDG_OK : MDG_BAD(&data->row, "there is no Ellipsoids section");
}

static mdg_status read_sections(data_file *data) {
  uint32_t seen = 0;
  while (data->row.count > 0) {
    const section *kind = mdg_lmp_find_section(data->phrase);
    if (!kind) return MDG_BAD(&data->row, "the section '%s' is not supported", data->phrase);
    const uint32_t bit = 1U << (kind - mdg_lmp_find_section("Atoms"));
    if (seen & bit) return MDG_BAD(&data->row, "there is a second %s section", kind->name);
    seen |= bit;
    MDG_TRY(read_section(data, kind));
  }
  return check_complete(data);
}

/* Molecule numbers are dropped, and so is their offset. */
static mdg_status take_id_offset(data_file *data, mdg_words *words) {
  data->adds = true;
  data->id_offset = strcmp(mdg_words_peek(words), "append") == 0 ? data->lmp->atoms.largest_id : 0;
  if (mdg_take_if(words, "append|merge")) return MDG_OK;
  int64_t molecules;
  MDG_TRY(mdg_take_integer(words, "the offset of ids", 0, INT64_MAX, &data->id_offset));
  if (!data->lmp->atom_style.molecular) return MDG_OK;
  return mdg_take_integer(words, "the offset of molecules", 0, INT64_MAX, &molecules);
}

/* Only that of atom types matters: bonds have no energy, and there are no angles. */
static mdg_status take_type_offsets(data_file *data, mdg_words *words) {
  int64_t other;
  MDG_TRY(mdg_take_integer(words, "the offset of atom types", 0, MDG_LMP_MAX_TYPES, &data->type_offset));
  for (int n = 0; n < 4; n++) MDG_TRY(mdg_take_integer(words, "an offset", 0, INT32_MAX, &other));
  return MDG_OK;
}

static mdg_status take_option(data_file *data, mdg_words *words) {
  enum { NOCOEFF, GROUP, ADD, OFFSET, SHIFT, EXTRA_TYPES, EXTRA_BOND_TYPES };
  int keyword;
  uint32_t group;
  int64_t room;
  MDG_TRY(mdg_take_choice(words, "keyword",
                          "nocoeff|group|add|offset|shift|extra/atom/types|extra/bond/types|extra/bond/per/atom|"
                          "extra/special/per/atom",
                          &keyword));
  switch (keyword) {
    case NOCOEFF:
      data->skip_coefficients = true;
      return MDG_OK;
    case GROUP:
      MDG_TRY(mdg_lmp_take_new_group(data->lmp, words, &group));
      data->groups = MDG_LMP_ALL | group;
      return MDG_OK;
    case ADD:
      return take_id_offset(data, words);
    case OFFSET:
      return take_type_offsets(data, words);
    case SHIFT:
      return mdg_take_vec3(words, "the shift", &data->shift);
    case EXTRA_TYPES:
    case EXTRA_BOND_TYPES:
      return mdg_take_integer(words, "the number of extra types", 0, MDG_LMP_MAX_TYPES,
                              keyword == EXTRA_TYPES ? &data->extra_types : &data->extra_bond_types);
    default:
      return mdg_take_integer(words, "the room for each atom", 0, INT32_MAX, &room);
  }
}

static mdg_status check_options(const data_file *data, const mdg_words *words) {
  const mdg_lmp *lmp = data->lmp;
  if (data->adds != lmp->box.defined)
    return MDG_BAD(words, "%s", data->adds ? "'add' needs a box" : "the box exists already, and there is no 'add'");
  if (!data->adds && (data->type_offset || mdg_norm(data->shift) != 0))
    return MDG_BAD(words, "'offset' and 'shift' need 'add'");
  if (data->adds && data->extra_types + data->extra_bond_types)
    return MDG_BAD(words, "only the first file can give extra types");
  return lmp->dimension == 2 && data->shift.z != 0 ? MDG_BAD(words, "two dimensions allow no shift along z") : MDG_OK;
}

mdg_status mdg_lmp_read_data(mdg_lmp *lmp, mdg_words *words) {
  MDG_SCOPED_TEXT(text);
  data_file data = {.lmp = lmp, .text = &text, .row = {.error = lmp->error}, .groups = MDG_LMP_ALL};
  data.earlier_atoms = lmp->atoms.count;
  data.earlier_bonds = lmp->bonds.count;
  const char *path;
  MDG_TRY(mdg_lmp_take_file(lmp, words, false, &path));
  while (mdg_words_left(words)) MDG_TRY(take_option(&data, words));
  MDG_TRY(check_options(&data, words));
  MDG_TRY(mdg_case_open_text(lmp->result, path, &text, lmp->error));
  MDG_TRY(read_header(&data));
  MDG_TRY(read_sections(&data));
  return mdg_lmp_shrinks(&lmp->box) ? mdg_lmp_settle(lmp, words) : MDG_OK;
}
