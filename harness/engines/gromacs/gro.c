/* Coordinates, velocities and the box from a .gro file. Of several frames, the first is read. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/reader.h"

/* Residue number, residue name, atom name and atom number take five columns each. */
enum { NAME_COLUMN = 10, NAME_WIDTH = 5, FIRST_COLUMN = 20, MAX_WIDTH = 40 };
enum { MAX_BOXES_AWAY = 1000000 };

/* The text of `width` columns without its blanks. The line must reach `column`. */
static const char *field(const char *line, size_t column, size_t width, char text[MAX_WIDTH + 1]) {
  size_t length = strnlen(line + column, width);
  while (length > 0 && strchr(MDG_BLANKS, line[column + length - 1])) length--;
  memcpy(text, line + column, length);
  text[length] = '\0';
  return text + strspn(text, MDG_BLANKS);
}

static mdg_status next_line(mdg_gmx *gmx, mdg_text *file, const char *what, char **line) {
  MDG_TRY(mdg_text_next(file, line, gmx->error));
  const mdg_words at = {.place = file->place, .error = gmx->error};
  if (!*line) return MDG_BAD(&at, "the file ends before %s", what);
  const bool is_title = at.place.line == 1;
  return is_title ? MDG_OK : mdg_gmx_check_spaces(&at, *line);
}

/* What an editor or a spreadsheet does to columns of numbers. */
static mdg_status check_columns(mdg_gmx *gmx, mdg_place place, const char *line) {
  const char *tab = strchr(line, '\t');
  if (tab && tab[strspn(tab, MDG_BLANKS)])
    return MDG_BAD_AT(gmx->error, place, "a tab: an atom's fields have fixed columns, and must be set apart by spaces");
  if (strlen(line) > FIRST_COLUMN && strchr(line + FIRST_COLUMN, ','))
    return MDG_BAD_AT(gmx->error, place, "a comma: an atom's numbers have fixed columns, and need decimal points");
  return MDG_OK;
}

/* Fields may touch, so their width is the distance between the first atom's decimal points. */
static mdg_status find_width(mdg_gmx *gmx, mdg_place place, const char *line, size_t *width) {
  const char *x = strlen(line) > FIRST_COLUMN ? strchr(line + FIRST_COLUMN, '.') : NULL;
  const char *y = x ? strchr(x + 1, '.') : NULL, *z = y ? strchr(y + 1, '.') : NULL;
  if (!z || z - y != y - x || y - x > MAX_WIDTH)
    return MDG_BAD_AT(gmx->error, place, "expected x, y and z in columns of one width, from column %d",
                      FIRST_COLUMN + 1);
  *width = (size_t)(y - x);
  return MDG_OK;
}

static mdg_status read_vector(mdg_gmx *gmx, mdg_place place, const char *line, size_t column, size_t width,
                              const char *what, mdg_vec3 *vector) {
  for (int a = 0; a < 3; a++, column += width) {
    char text[MAX_WIDTH + 1];
    const char *word = strlen(line) > column ? field(line, column, width, text) : "";
    if (!mdg_text_to_real(word, &vector->at[a]))
      return MDG_BAD_AT(gmx->error, place, "the %s in columns %zu to %zu must be a finite number, not '%s'", what,
                        column + 1, column + width, word);
    /* A number ends in its last column. One that does not, and touches what is before it, may have lost its start. */
    if (line[column - 1] != ' ' && line[column] != ' ' && strlen(word) < width)
      return MDG_BAD_AT(gmx->error, place, "the %s must end in column %zu; has the line been shifted?", what,
                        column + width);
  }
  return MDG_OK;
}

typedef struct {
  mdg_vec3 position, velocity;
  char name[NAME_WIDTH + 1];
} atom_line;

typedef MDG_GMX_LIST(atom_line) atom_lines;

/* The list grows as lines are read, so a count that the file does not live up to costs nothing. */
static mdg_status read_atoms(mdg_gmx *gmx, mdg_text *file, atom_lines *atoms) {
  size_t width = 0;
  while (atoms->count < gmx->atom_count) {
    char *line, text[MAX_WIDTH + 1];
    atom_line atom = {0};
    MDG_TRY(next_line(gmx, file, "its last atom", &line));
    MDG_TRY(check_columns(gmx, file->place, line));
    if (atoms->count == 0) MDG_TRY(find_width(gmx, file->place, line, &width));
    MDG_TRY(read_vector(gmx, file->place, line, FIRST_COLUMN, width, "coordinate", &atom.position));
    const size_t after = FIRST_COLUMN + 3 * width;
    if (strlen(line) > after && line[after + strspn(line + after, MDG_BLANKS)])
      MDG_TRY(read_vector(gmx, file->place, line, after, width, "velocity", &atom.velocity));
    (void)snprintf(atom.name, sizeof atom.name, "%s", field(line, NAME_COLUMN, NAME_WIDTH, text));
    MDG_GMX_PUSH(gmx, *atoms, atom);
  }
  return MDG_OK;
}

static void place_atoms(const mdg_gmx *gmx, const atom_lines *atoms, const mdg_state *state) {
  bool names_agree = true;
  for (int64_t i = 0; i < atoms->count; i++) {
    const atom_line *atom = &atoms->at[i];
    state->position[i] = atom->position;
    state->velocity[i] = atom->velocity;
    if (!names_agree || strncmp(atom->name, gmx->atom[i]->name, NAME_WIDTH) == 0) continue;
    names_agree = false;
    mdg_gmx_note(gmx, &(mdg_words){.place = {gmx->input->files.conf, i + 3}},
                 "this atom is %s here and %.80s in the topology, which holds", atom->name, gmx->atom[i]->name);
  }
}

/* The box's numbers are free in form, but GROMACS writes them ten columns wide, so that a minus sign may touch. */
static mdg_status split_box(mdg_gmx *gmx, mdg_words *line, const char *text) {
  char *spaced;
  MDG_NEW(&gmx->arena, spaced, 2 * (int64_t)strlen(text) + 1, gmx->error);
  for (size_t from = 0, to = 0; text[from] && text[from] != ';'; from++) {
    if (from > 0 && text[from] == '-' && strchr(MDG_DIGITS, text[from - 1])) spaced[to++] = ' ';
    spaced[to++] = text[from];
  }
  return mdg_words_split(&gmx->arena, line, spaced);
}

static mdg_status read_box(mdg_words *line, mdg_box *box) {
  static const int row[9] = {0, 1, 2, 0, 0, 1, 1, 2, 2}, column[9] = {0, 1, 2, 1, 2, 0, 2, 0, 1};
  if (line->count != 3 && line->count != 9) return MDG_BAD(line, "expected 3 or 9 numbers");
  *box = (mdg_box){.periodic = {true, true, true}};
  double(*edge)[3] = box->edges.at;
  for (int n = 0; n < line->count; n++)
    MDG_TRY((n < 3 ? mdg_take_positive : mdg_take_real)(line, n < 3 ? "a length" : "a tilt", &edge[row[n]][column[n]]));
  if (edge[0][1] != 0 || edge[0][2] != 0 || edge[1][2] != 0)
    return MDG_BAD(line, "the first edge must lie along x, and the second in the xy plane");
  const double most = 0.5005; /* GROMACS's allowance for rounding */
  if (fmax(fabs(edge[1][0]), fabs(edge[2][0])) > most * edge[0][0] || fabs(edge[2][1]) > most * edge[1][1])
    return MDG_BAD(line, "it is too skewed: a tilt is over half the edge that it runs along");
  return isnormal(mdg_determinant(&box->edges)) ? MDG_OK : MDG_BAD(line, "its volume is out of range");
}

static mdg_status check_distances(const mdg_gmx *gmx, const mdg_system *system) {
  for (int64_t i = 0; i < system->atom_count; i++)
    for (int a = 0; a < 3; a++)
      if (fabs(system->state->position[i].at[a]) > MAX_BOXES_AWAY * system->box.edges.at[a][a])
        return MDG_BAD_AT(gmx->error, ((mdg_place){gmx->input->files.conf, i + 3}),
                          "the atom is over %d box lengths from the box", MAX_BOXES_AWAY);
  return MDG_OK;
}

mdg_status mdg_gmx_read_coordinates(mdg_gmx *gmx, mdg_system *system) {
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_case_open_text(gmx->result, gmx->input->files.conf, &file, gmx->error));
  char *text;
  MDG_TRY(next_line(gmx, &file, "its title", &text));
  MDG_TRY(next_line(gmx, &file, "the number of atoms", &text));
  mdg_words line = {.place = file.place, .error = gmx->error};
  MDG_TRY(mdg_words_split(&gmx->arena, &line, text));
  int64_t count;
  MDG_TRY(mdg_take_integer(&line, "the number of atoms of a .gro file", 0, MDG_MAX_ATOMS, &count));
  if (count != gmx->atom_count)
    return MDG_BAD(&line, "there are %" PRId64 " atoms here and %" PRId64 " in %s", count, gmx->atom_count,
                   gmx->input->files.top);
  atom_lines atoms = {0};
  MDG_TRY(read_atoms(gmx, &file, &atoms));
  MDG_TRY(mdg_gmx_make_atoms(gmx, system));
  place_atoms(gmx, &atoms, system->state);
  mdg_arena_release(&gmx->arena, atoms.at);
  MDG_TRY(next_line(gmx, &file, "the box", &text));
  line.place = file.place;
  line.subject = "the box";
  MDG_TRY(split_box(gmx, &line, text));
  MDG_TRY(read_box(&line, &system->box));
  return check_distances(gmx, system);
}
