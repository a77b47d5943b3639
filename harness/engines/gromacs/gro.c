/* Coordinates, velocities and the box from a .gro file. */
#include <string.h>

#include "harness/engines/gromacs/coordinates.h"

/* Residue number, residue name, atom name and atom number take five columns each. */
enum { NAME_COLUMN = 10, FIRST_COLUMN = 20 };

static mdg_status next_line(mdg_gmx *gmx, mdg_text *file, const char *what, char **line) {
  MDG_TRY(mdg_text_next(file, line, gmx->error));
  return *line ? MDG_OK : MDG_BAD_AT(gmx->error, file->place, "the file ends before %s", what);
}

/* Fields may touch, so their width is the distance between the first atom's decimal points. */
static mdg_status find_width(const mdg_words *at, const char *line, size_t *width) {
  const char *x = strlen(line) > FIRST_COLUMN ? strchr(line + FIRST_COLUMN, '.') : NULL;
  const char *y = x ? strchr(x + 1, '.') : NULL, *z = y ? strchr(y + 1, '.') : NULL;
  if (!z || z - y != y - x || y - x > MDG_GMX_MAX_FIELD)
    return MDG_BAD(at, "expected x, y and z in columns of one width, from column %d", FIRST_COLUMN + 1);
  *width = (size_t)(y - x);
  return MDG_OK;
}

static mdg_status read_count(mdg_gmx *gmx, mdg_text *file) {
  char *text;
  MDG_TRY(next_line(gmx, file, "the number of atoms", &text));
  mdg_words line = {.place = file->place, .error = gmx->error};
  MDG_TRY(mdg_gmx_check_spaces(&line, text));
  MDG_TRY(mdg_words_split(&gmx->arena, &line, text));
  int64_t count;
  MDG_TRY(mdg_take_integer(&line, "the number of atoms of a .gro file", 0, MDG_MAX_ATOMS, &count));
  return mdg_gmx_check_count(gmx, line.place, count);
}

static mdg_status read_atoms(mdg_gmx *gmx, mdg_text *file, mdg_gmx_frame *frame) {
  size_t width = 0;
  while (frame->atoms.count < gmx->atom_count) {
    char *line, text[MDG_GMX_MAX_FIELD + 1];
    mdg_gmx_placed_atom atom = {0};
    MDG_TRY(next_line(gmx, file, "its last atom", &line));
    const mdg_words at = {.place = file->place, .error = gmx->error};
    MDG_TRY(mdg_gmx_check_columns(&at, line, FIRST_COLUMN));
    if (frame->atoms.count == 0) MDG_TRY(find_width(&at, line, &width));
    MDG_TRY(mdg_gmx_fixed_vector(&at, line, FIRST_COLUMN, width, "coordinate", &atom.position));
    const size_t after = FIRST_COLUMN + 3 * width;
    if (strlen(line) > after && line[after + strspn(line + after, MDG_BLANKS)])
      MDG_TRY(mdg_gmx_fixed_vector(&at, line, after, width, "velocity", &atom.velocity));
    (void)snprintf(atom.name, sizeof atom.name, "%s", mdg_gmx_field(line, NAME_COLUMN, MDG_GMX_NAME_WIDTH, text));
    MDG_TRY(mdg_gmx_add_placed_atom(gmx, at.place, atom, frame));
  }
  return MDG_OK;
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

static mdg_status read_box(mdg_gmx *gmx, mdg_text *file, mdg_box *box) {
  char *text;
  MDG_TRY(next_line(gmx, file, "the box", &text));
  mdg_words line = {.place = file->place, .error = gmx->error};
  MDG_TRY(mdg_gmx_check_spaces(&line, text));
  line.subject = "the box";
  MDG_TRY(split_box(gmx, &line, text));
  double numbers[9];
  for (int n = 0; n < line.count && (line.count == 3 || line.count == 9); n++)
    MDG_TRY((n < 3 ? mdg_take_positive : mdg_take_real)(&line, n < 3 ? "a length" : "a tilt", &numbers[n]));
  return mdg_gmx_make_box(&line, numbers, line.count, box);
}

mdg_status mdg_gmx_read_gro(mdg_gmx *gmx, mdg_text *file, mdg_gmx_frame *frame) {
  char *title;
  MDG_TRY(next_line(gmx, file, "its title", &title));
  MDG_TRY(read_count(gmx, file));
  MDG_TRY(read_atoms(gmx, file, frame));
  return read_box(gmx, file, &frame->box);
}
