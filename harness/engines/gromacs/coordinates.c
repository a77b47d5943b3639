/* What the formats of coordinates share, and placing the system's atoms. */
#include "harness/engines/gromacs/coordinates.h"

#include <inttypes.h>
#include <string.h>

const char *mdg_gmx_field(const char *line, size_t column, size_t width, char text[MDG_GMX_MAX_FIELD + 1]) {
  if (strnlen(line, column) < column) return "";
  size_t length = strnlen(line + column, width);
  while (length > 0 && strchr(MDG_BLANKS, line[column + length - 1])) length--;
  memcpy(text, line + column, length);
  text[length] = '\0';
  return text + strspn(text, MDG_BLANKS);
}

mdg_status mdg_gmx_check_columns(const mdg_words *at, const char *line, size_t column) {
  MDG_TRY(mdg_gmx_check_spaces(at, line));
  const char *tab = strchr(line, '\t');
  if (tab && tab[strspn(tab, MDG_BLANKS)])
    return MDG_BAD(at, "a tab: an atom's fields have fixed columns, and must be set apart by spaces");
  if (strlen(line) > column && strchr(line + column, ','))
    return MDG_BAD(at, "a comma: an atom's numbers have fixed columns, and need decimal points");
  return MDG_OK;
}

mdg_status mdg_gmx_fixed_vector(const mdg_words *at, const char *line, size_t column, size_t width, const char *what,
                                mdg_vec3 *vector) {
  for (int a = 0; a < 3; a++, column += width) {
    char text[MDG_GMX_MAX_FIELD + 1];
    const char *word = mdg_gmx_field(line, column, width, text);
    if (!mdg_text_to_real(word, &vector->at[a]))
      return MDG_BAD(at, "the %s in columns %zu to %zu must be a finite number, not '%s'", what, column + 1,
                     column + width, word);
    /* A number ends in its last column. One that does not, and touches what is before it, may have lost its start. */
    if (line[column - 1] != ' ' && line[column] != ' ' && strlen(word) < width)
      return MDG_BAD(at, "the %s must end in column %zu; has the line been shifted?", what, column + width);
  }
  return MDG_OK;
}

mdg_status mdg_gmx_check_count(const mdg_gmx *gmx, mdg_place place, int64_t count) {
  if (count == gmx->atom_count) return MDG_OK;
  return MDG_BAD_AT(gmx->error, place, "there are %" PRId64 " atoms here and %" PRId64 " in %s", count, gmx->atom_count,
                    gmx->input->files.top);
}

mdg_status mdg_gmx_add_placed_atom(mdg_gmx *gmx, mdg_place place, mdg_gmx_placed_atom atom, mdg_gmx_frame *frame) {
  if (frame->atoms.count == gmx->atom_count)
    return MDG_BAD_AT(gmx->error, place, "there are more atoms here than the %" PRId64 " in %s", gmx->atom_count,
                      gmx->input->files.top);
  atom.line = place.line;
  MDG_GMX_PUSH(gmx, frame->atoms, atom);
  return MDG_OK;
}

mdg_status mdg_gmx_make_box(const mdg_words *line, const double *numbers, int64_t count, mdg_box *box) {
  static const int row[9] = {0, 1, 2, 0, 0, 1, 1, 2, 2}, column[9] = {0, 1, 2, 1, 2, 0, 2, 0, 1};
  if (count != 3 && count != 9) return MDG_BAD(line, "expected 3 or 9 numbers");
  *box = (mdg_box){.periodic = {true, true, true}};
  double(*edge)[3] = box->edges.at;
  for (int n = 0; n < count; n++) edge[row[n]][column[n]] = numbers[n];
  if (!(edge[0][0] > 0 && edge[1][1] > 0 && edge[2][2] > 0)) return MDG_BAD(line, "a length must be positive");
  if (edge[0][1] != 0 || edge[0][2] != 0 || edge[1][2] != 0)
    return MDG_BAD(line, "the first edge must lie along x, and the second in the xy plane");
  const double most = 0.5005; /* GROMACS's allowance for rounding */
  if (fmax(fabs(edge[1][0]), fabs(edge[2][0])) > most * edge[0][0] || fabs(edge[2][1]) > most * edge[1][1])
    return MDG_BAD(line, "it is too skewed: a tilt is over half the edge that it runs along");
  return isnormal(mdg_determinant(&box->edges)) ? MDG_OK : MDG_BAD(line, "its volume is out of range");
}

typedef struct {
  const char *ending;
  mdg_gmx_frame_reader *read;
  const char *box; /* what gives it */
} format;

/* The last takes any other name. */
static const format formats[] = {{".pdb", mdg_gmx_read_pdb, "a CRYST1 line"},
                                 {".ent", mdg_gmx_read_pdb, "a CRYST1 line"},
                                 {".brk", mdg_gmx_read_pdb, "a CRYST1 line"},
                                 {".g96", mdg_gmx_read_g96, "a block BOX"},
                                 {".gro", mdg_gmx_read_gro, "a last line"}};

static const format *format_of(const char *path) {
  size_t n = 0;
  while (n + 1 < MDG_LENGTH_OF(formats) && !mdg_gmx_ending(path, formats[n].ending)) n++;
  return &formats[n];
}

const char *mdg_gmx_coordinates_ending(const char *path) { return format_of(path)->ending; }

mdg_status mdg_gmx_read_frame(mdg_gmx *gmx, const char *path, mdg_gmx_frame *frame) {
  *frame = (mdg_gmx_frame){.name_width = MDG_GMX_NAME_WIDTH};
  if (mdg_gmx_ending(path, ".tpr")) return mdg_gmx_read_tpr_frame(gmx, path, frame);
  MDG_SCOPED_TEXT(file);
  MDG_TRY(mdg_case_open_text(gmx->result, path, &file, gmx->error));
  MDG_TRY(format_of(path)->read(gmx, &file, frame));
  return mdg_gmx_check_count(gmx, file.place, frame->atoms.count);
}

mdg_place mdg_gmx_place_of(const mdg_gmx *gmx, int64_t atom) {
  return (mdg_place){gmx->input->files.conf, gmx->atom_line[atom]};
}

static void compare_names(const mdg_gmx *gmx, const mdg_gmx_frame *frame) {
  for (int64_t i = 0; i < frame->atoms.count; i++) {
    const char *name = frame->atoms.at[i].name;
    if (!*name || strncmp(name, gmx->atom[i]->name, (size_t)frame->name_width) == 0) continue;
    mdg_gmx_note(gmx, &(mdg_words){.place = mdg_gmx_place_of(gmx, i)},
                 "this atom is %s here and %.80s in the topology, which holds", name, gmx->atom[i]->name);
    return;
  }
}

static mdg_status check_distances(const mdg_gmx *gmx, const mdg_system *system) {
  for (int64_t i = 0; i < system->atom_count; i++)
    for (int a = 0; a < 3; a++)
      if (fabs(system->state->position[i].at[a]) > MDG_GMX_MAX_BOXES_AWAY * system->box.edges.at[a][a])
        return MDG_BAD_AT(gmx->error, mdg_gmx_place_of(gmx, i), "the atom is over %d box lengths from the box",
                          MDG_GMX_MAX_BOXES_AWAY);
  return MDG_OK;
}

mdg_status mdg_gmx_read_coordinates(mdg_gmx *gmx, mdg_system *system) {
  const char *path = gmx->input->files.conf;
  mdg_gmx_frame frame;
  MDG_TRY(mdg_gmx_read_frame(gmx, path, &frame));
  if (!frame.box.periodic[0])
    return MDG_BAD_AT(gmx->error, ((mdg_place){path, 0}), "there is no box: its first frame needs %s",
                      format_of(path)->box);
  system->box = frame.box;
  MDG_TRY(mdg_gmx_make_atoms(gmx, system));
  MDG_NEW(&gmx->arena, gmx->atom_line, gmx->atom_count, gmx->error);
  for (int64_t i = 0; i < gmx->atom_count; i++) {
    system->state->position[i] = frame.atoms.at[i].position;
    system->state->velocity[i] = frame.atoms.at[i].velocity;
    gmx->atom_line[i] = frame.atoms.at[i].line;
  }
  compare_names(gmx, &frame);
  mdg_arena_release(&gmx->arena, frame.atoms.at);
  return check_distances(gmx, system);
}
