/* The sections of a data file, and what one row of each means. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/data.h"

/* Records that the current row is the one for item `index`. */
static mdg_status claim(data_file *data, int64_t index) {
  MDG_RESERVE(&data->text->arena, data->row_line, data->row_line_capacity, index + 1, data->row.error);
  if (data->row_line[index])
    return MDG_BAD(&data->row, "the row for %.80s repeats line %" PRId64, data->row.word[0], data->row_line[index]);
  data->row_line[index] = data->row.place.line;
  return MDG_OK;
}

static mdg_status take_id(data_file *data, int64_t *id) {
  MDG_TRY(mdg_take_integer(&data->row, "the atom id", 1, INT64_MAX - data->id_offset, id));
  *id += data->id_offset;
  return MDG_OK;
}

/* A number stands for the label that the file gives it, if it has labels. Only numbers take the offset. */
static mdg_status take_type(data_file *data, int32_t *type) {
  mdg_words *row = &data->row;
  data->has_used_types = true;
  if (mdg_lmp_label_is_next(data->lmp, row, MDG_LMP_ATOM_TYPE)) return mdg_lmp_take_type(data->lmp, row, type);
  const int64_t *type_of_number = data->type_of_number;
  if (type_of_number && data->type_offset) return MDG_BAD(row, "a file with type labels cannot be read with 'offset'");
  const int64_t most = type_of_number ? data->counts[TYPE_COUNT] : data->lmp->type_count - data->type_offset;
  int64_t number;
  MDG_TRY(mdg_take_integer(row, "the atom type", 1, most, &number));
  *type = (int32_t)(type_of_number ? type_of_number[number] : number + data->type_offset) - 1;
  return MDG_OK;
}

static mdg_status begin_labels(data_file *data) {
  if (data->has_used_types) return MDG_BAD(&data->row, "it must come before every section that names types");
  MDG_NEW(&data->text->arena, data->labels, MDG_LMP_MAX_TYPES, data->row.error);
  return MDG_OK;
}

static mdg_status read_label(data_file *data, int64_t count) {
  int64_t number;
  const char *label;
  char *copy;
  MDG_TRY(mdg_take_integer(&data->row, "the type", 1, count, &number));
  MDG_TRY(claim(data, number - 1));
  MDG_TRY(mdg_lmp_take_new_label(&data->row, &label));
  for (int64_t n = 0; n < count; n++)
    if (data->labels[n] && strcmp(data->labels[n], label) == 0)
      return MDG_BAD(&data->row, "the label '%.80s' repeats line %" PRId64, label, data->row_line[n]);
  MDG_TRY(mdg_text_printf(&data->text->arena, &copy, data->row.error, "%s", label));
  data->labels[number - 1] = copy;
  return MDG_OK;
}

/* New labels take the free types in the order of their numbers, not of their rows. */
static mdg_status merge_labels(data_file *data, mdg_lmp_type_kind kind, int64_t count) {
  int64_t *type_of_number;
  MDG_NEW(&data->text->arena, type_of_number, count + 1, data->row.error);
  for (int64_t n = 0; n < count; n++) {
    data->row.place.line = data->row_line[n];
    MDG_TRY(mdg_lmp_merge_label(data->lmp, &data->row, kind, data->labels[n], &type_of_number[n + 1]));
  }
  if (kind == MDG_LMP_ATOM_TYPE) data->type_of_number = type_of_number;
  return MDG_OK;
}

static mdg_status read_atom_label(data_file *data) { return read_label(data, data->counts[TYPE_COUNT]); }
static mdg_status read_bond_label(data_file *data) { return read_label(data, data->counts[BOND_TYPE_COUNT]); }

static mdg_status end_atom_labels(data_file *data) {
  return merge_labels(data, MDG_LMP_ATOM_TYPE, data->counts[TYPE_COUNT]);
}

static mdg_status end_bond_labels(data_file *data) {
  return merge_labels(data, MDG_LMP_BOND_TYPE, data->counts[BOND_TYPE_COUNT]);
}

static mdg_status take_column(data_file *data, char column, mdg_lmp_atom *atom, mdg_lmp_body *body) {
  mdg_words *row = &data->row;
  int64_t molecule, flag;
  double charge;
  switch (column) {
    case 'i':
      return take_id(data, &atom->id);
    case 'm':
      return mdg_take_integer(row, "the molecule", 0, INT64_MAX, &molecule);
    case 't':
      return take_type(data, &atom->type);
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

/* LAMMPS takes a z within 1e-12 of 0 for a rounding error. */
static mdg_status put_in_plane(const mdg_words *row, mdg_lmp_atom *atom) {
  if (fabs(atom->position.z) > 1e-12 || atom->image[2] != 0)
    return MDG_BAD(row, "in two dimensions z and its image flag must be 0");
  atom->position.z = 0;
  return MDG_OK;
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
  if (lmp->dimension == 2) MDG_TRY(put_in_plane(row, &atom));
  if (data->adds) atom.position = mdg_add(atom.position, data->shift);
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
    if (by_id[r - 1].index < data->earlier_atoms)
      return MDG_BAD(&data->row, "there is an atom %" PRId64 " already", by_id[r].id);
    return MDG_BAD(&data->row, "id %" PRId64 " repeats line %" PRId64, by_id[r].id, data->row_line[by_id[r - 1].index]);
  }
  return MDG_OK;
}

static mdg_status need_atoms(data_file *data) {
  if (data->lmp->atoms.count - data->earlier_atoms != data->counts[ATOM_COUNT])
    return MDG_BAD(&data->row, "Atoms must come first");
  return mdg_lmp_rank_atoms(data->lmp);
}

static mdg_status take_atom(data_file *data, mdg_lmp_atom **atom) {
  const mdg_lmp_atoms *atoms = &data->lmp->atoms;
  int64_t id;
  MDG_TRY(take_id(data, &id));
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
  if (mdg_lmp_label_is_next(data->lmp, &data->row, MDG_LMP_BOND_TYPE))
    MDG_TRY(mdg_lmp_take_label(data->lmp, &data->row, MDG_LMP_BOND_TYPE, &number));
  else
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
  if (data->type_offset && mdg_lmp_label_is_next(data->lmp, &data->row, MDG_LMP_ATOM_TYPE))
    return MDG_BAD(&data->row, "LAMMPS adds 'offset' to a label here but not in Atoms, so another type gets the mass");
  int32_t type;
  MDG_TRY(take_type(data, &type));
  MDG_TRY(claim(data, type));
  return mdg_lmp_take_mass(data->lmp, &data->row, (const int64_t[]){type + 1, type + 1});
}

static mdg_status read_coefficients(data_file *data, bool two_types) {
  int32_t i, j;
  MDG_TRY(take_type(data, &i));
  j = i;
  if (two_types) MDG_TRY(take_type(data, &j));
  MDG_TRY(claim(data, i < j ? i * data->lmp->type_count + j : j * data->lmp->type_count + i));
  if (!data->skip_coefficients)
    return mdg_lmp_take_coefficients(data->lmp, &data->row, (const int64_t[]){i + 1, i + 1},
                                     (const int64_t[]){j + 1, j + 1});
  mdg_words_skip_rest(&data->row);
  return MDG_OK;
}

static mdg_status read_type_coefficients(data_file *data) { return read_coefficients(data, false); }
static mdg_status read_pair_coefficients(data_file *data) { return read_coefficients(data, true); }

static const section sections[] = {
    {"Atoms", ATOM_COUNT, read_atom, begin_atoms, end_atoms},
    {"Velocities", ATOM_COUNT, read_velocity, need_atoms, NULL},
    {"Ellipsoids", ELLIPSOID_COUNT, read_ellipsoid, need_atoms, NULL},
    {"Bonds", BOND_COUNT, read_bond, begin_bonds, NULL},
    {"Bond Coeffs", BOND_TYPE_COUNT, read_bond_coefficients, NULL, NULL},
    {"Masses", TYPE_COUNT, read_mass, NULL, NULL},
    {"Pair Coeffs", TYPE_COUNT, read_type_coefficients, NULL, NULL},
    {"PairIJ Coeffs", TYPE_PAIR_COUNT, read_pair_coefficients, NULL, NULL},
    {"Atom Type Labels", TYPE_COUNT, read_atom_label, begin_labels, end_atom_labels},
    {"Bond Type Labels", BOND_TYPE_COUNT, read_bond_label, begin_labels, end_bond_labels},
};

const section *mdg_lmp_find_section(const char *heading) { return MDG_FIND_ROW(sections, heading); }
