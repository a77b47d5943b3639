/* Coordinates and the box from a .pdb file, up to its first ENDMDL. As in grompp, every alternate location is an atom,
 * and the last CRYST1 line holds. */
#include <string.h>

#include "harness/engines/gromacs/coordinates.h"

enum { RECORD_WIDTH = 6, NAME_COLUMN = 12, NAME_WIDTH = 4, X_COLUMN = 30, X_WIDTH = 8 };
enum { GROUP_COLUMN = 55, GROUP_WIDTH = 11 };

static const double ANGSTROMS_IN_NM = 10;

static mdg_status read_atom(mdg_gmx *gmx, const mdg_words *at, const char *line, mdg_gmx_frame *frame) {
  mdg_gmx_placed_atom atom = {0};
  char text[MDG_GMX_MAX_FIELD + 1];
  MDG_TRY(mdg_gmx_check_columns(at, line, X_COLUMN));
  MDG_TRY(mdg_gmx_fixed_vector(at, line, X_COLUMN, X_WIDTH, "coordinate", &atom.position));
  for (int a = 0; a < 3; a++) atom.position.at[a] /= ANGSTROMS_IN_NM;
  (void)snprintf(atom.name, sizeof atom.name, "%s", mdg_gmx_field(line, NAME_COLUMN, NAME_WIDTH, text));
  return mdg_gmx_add_placed_atom(gmx, at->place, atom, frame);
}

static double cosine(double degrees) { return degrees == 90 ? 0 : cos(degrees * MDG_GMX_DEGREE); }

/* The first edge lies along x, and the second in the xy plane. */
static mdg_status make_cell(const mdg_words *line, mdg_vec3 length, mdg_vec3 angle, mdg_box *box) {
  const double cos_alpha = cosine(angle.x), cos_beta = cosine(angle.y), cos_gamma = cosine(angle.z);
  const double sin_gamma = sin(angle.z * MDG_GMX_DEGREE);
  const double zx = length.z * cos_beta, zy = length.z * (cos_alpha - cos_beta * cos_gamma) / sin_gamma;
  const double height_squared = length.z * length.z - zx * zx - zy * zy;
  if (!(sin_gamma > 0 && height_squared > 0)) return MDG_BAD(line, "no cell has these angles");
  const double numbers[9] = {length.x, length.y * sin_gamma, sqrt(height_squared), 0, 0, length.y * cos_gamma, 0, zx,
                             zy};
  return mdg_gmx_make_box(line, numbers, 9, box);
}

static mdg_status read_cell(mdg_gmx *gmx, mdg_words *line, char *text, mdg_box *box) {
  char group[MDG_GMX_MAX_FIELD + 1];
  /* GROMACS writes a box with a screw axis as the cell of two of them. */
  const bool is_doubled = strcmp(mdg_gmx_field(text, GROUP_COLUMN, GROUP_WIDTH, group), "P 21 1 1") == 0;
  line->subject = "CRYST1";
  MDG_TRY(mdg_gmx_check_spaces(line, text));
  MDG_TRY(mdg_words_split(&gmx->arena, line, text + RECORD_WIDTH));
  mdg_vec3 length, angle;
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_take_positive(line, "a length", &length.at[a]));
  for (int a = 0; a < 3; a++) MDG_TRY(mdg_take_positive(line, "an angle", &angle.at[a]));
  for (int a = 0; a < 3; a++) length.at[a] /= ANGSTROMS_IN_NM;
  if (is_doubled) length.x /= 2;
  return make_cell(line, length, angle, box);
}

mdg_status mdg_gmx_read_pdb(mdg_gmx *gmx, mdg_text *file, mdg_gmx_frame *frame) {
  frame->name_width = NAME_WIDTH;
  mdg_words line = {.error = gmx->error};
  for (;;) {
    char *text;
    MDG_TRY(mdg_text_next(file, &text, gmx->error));
    if (!text || strncmp(text, "ENDMDL", RECORD_WIDTH) == 0) return MDG_OK;
    line.place = file->place;
    line.subject = NULL;
    if (strncmp(text, "CRYST1", RECORD_WIDTH) == 0) MDG_TRY(read_cell(gmx, &line, text, &frame->box));
    if (strncmp(text, "ATOM", strlen("ATOM")) == 0 || strncmp(text, "HETATM", RECORD_WIDTH) == 0)
      MDG_TRY(read_atom(gmx, &line, text, frame));
  }
}
