/* Forces as text: a LAMMPS `dump custom`, or plain columns. */
#include <inttypes.h>
#include <string.h>

#include "harness/verify/rows.h"

typedef struct {
  mdg_arena *arena;
  mdg_text *text;
  mdg_words line;  /* has no words after the last line */
  mdg_words names; /* of plain columns, until the first row shows how many there are */
  mdg_rows rows;
  int64_t *visits;
  bool ends_in_line;
  bool is_dump, in_comment;
} reader;

/* Ignores blank lines. */
static mdg_status next_line(reader *in) {
  for (char *text;;) {
    MDG_TRY(mdg_text_next(in->text, &text, in->line.error));
    in->line.count = in->line.next = 0;
    if (!text) return MDG_OK;
    in->line.place = in->text->place;
    mdg_text_make_plain(text);
    text += strspn(text, MDG_BLANKS);
    const size_t signs = strspn(text, MDG_COMMENT_SIGNS);
    in->in_comment = signs > 0;
    if (in->in_comment && in->is_dump) continue;
    text += signs;
    MDG_TRY((in->is_dump ? mdg_words_split : mdg_fields_split)(in->arena, &in->line, text));
    if (in->line.count) return MDG_OK;
  }
}

static mdg_status need_line(reader *in) {
  MDG_TRY(next_line(in));
  return in->line.count ? MDG_OK : MDG_BAD(&in->line, "the file is cut short in the header of a frame");
}

static mdg_status read_integer_line(reader *in, const char *what, int64_t *value) {
  MDG_TRY(need_line(in));
  MDG_TRY(mdg_take_integer(&in->line, what, 0, INT64_MAX, value));
  return mdg_words_end(&in->line);
}

/* Each line has the bounds of a box round the tilted one, then one of xy, xz and yz. */
static mdg_box box_from_bounds(const mdg_vec3 line[3]) {
  const double xy = line[0].z, xz = line[1].z, yz = line[2].z;
  const mdg_vec3 below = mdg_vec(fmin(xy, 0) + fmin(xz, 0), fmin(yz, 0), 0);
  const mdg_vec3 spread = mdg_vec(fabs(xy) + fabs(xz), fabs(yz), 0);
  mdg_box box = {.edges.at = {{0}, {xy}, {xz, yz}}};
  for (int a = 0; a < 3; a++) {
    box.origin.at[a] = line[a].x - below.at[a];
    box.edges.at[a][a] = line[a].y - line[a].x - spread.at[a];
  }
  return box;
}

/* An edge's rounding is the sum of those of the numbers that box_from_bounds makes it from. */
static mdg_mat3 edge_rounding(const mdg_digits *digits, mdg_printed line[3][3]) {
  mdg_vec3 bounds, tilt;
  for (int a = 0; a < 3; a++) {
    bounds.at[a] = mdg_digits_rounding(digits, &line[a][0]) + mdg_digits_rounding(digits, &line[a][1]);
    tilt.at[a] = mdg_digits_rounding(digits, &line[a][2]);
  }
  return (mdg_mat3){.at = {{bounds.x + tilt.x + tilt.y}, {tilt.x, bounds.y + tilt.z}, {tilt.y, tilt.z, bounds.z}}};
}

static mdg_status read_box(reader *in) {
  const mdg_system *system = in->rows.source->system;
  mdg_words *line = &in->line;
  if (mdg_take_if(line, "abc")) return MDG_BAD(line, "a general triclinic box is not supported");
  const bool tilted = mdg_take_if(line, "xy") && mdg_take_if(line, "xz") && mdg_take_if(line, "yz");
  bool periodic[3];
  for (int a = 0; a < 3; a++)
    periodic[a] = mdg_words_left(line) ? line->word[line->next++][0] == 'p' : system->box.periodic[a];
  /* LAMMPS calls z periodic in two dimensions. */
  if (system->planar) periodic[2] = system->box.periodic[2];
  mdg_vec3 bounds[3] = {0};
  mdg_printed printed[3][3] = {0};
  mdg_digits digits = {0};
  for (int a = 0; a < 3; a++) {
    MDG_TRY(need_line(in));
    for (int n = 0; n < 2 + tilted; n++) {
      MDG_TRY(mdg_take_printed(line, "a bound of the box", &digits, &printed[a][n]));
      bounds[a].at[n] = printed[a][n].value;
    }
    MDG_TRY(mdg_words_end(line));
  }
  in->rows.frame->rounding.edges = edge_rounding(&digits, printed);
  mdg_box *box = &in->rows.frame->system.box;
  *box = box_from_bounds(bounds);
  memcpy(box->periodic, periodic, sizeof periodic);
  const char *objection = mdg_box_objection(system, box);
  return objection ? MDG_BAD(line, "%s", objection) : MDG_OK;
}

static mdg_status read_count(reader *in) {
  const int64_t atoms = in->rows.source->system->atom_count;
  int64_t count;
  MDG_TRY(read_integer_line(in, "the number of atoms", &count));
  if (count == atoms) return MDG_OK;
  return MDG_BAD(&in->line, "the file is for other atoms: it has %" PRId64 " and the case %" PRId64, count, atoms);
}

static mdg_status read_units(reader *in) {
  const char *units = in->rows.source->system->units.name;
  MDG_TRY(need_line(in));
  if (strcmp(in->line.word[0], units) == 0) return MDG_OK;
  return MDG_BAD(&in->line, "the file is in %.40s units and the case in %s", in->line.word[0], units);
}

/* Starts on the frame's first line, and ends on that of ITEM: ATOMS. */
static mdg_status read_dump_header(reader *in) {
  enum { TIMESTEP, NUMBER, BOX, ATOMS, UNITS, TIME };
  mdg_words *line = &in->line;
  for (unsigned met = 0;;) {
    int item;
    if (!mdg_take_if(line, "ITEM:")) return MDG_BAD(line, "expected a line that starts with ITEM:");
    MDG_TRY(mdg_take_choice(line, "the item", "TIMESTEP|NUMBER|BOX|ATOMS|UNITS|TIME", &item));
    if (item == ATOMS && (~met & (1U << TIMESTEP | 1U << NUMBER | 1U << BOX)))
      return MDG_BAD(line, "the frame lacks its step, its number of atoms or its box");
    if (item == ATOMS) return mdg_rows_name(&in->rows, line);
    met |= 1U << item;
    if (item == TIMESTEP) MDG_TRY(read_integer_line(in, "the step", &in->rows.frame->step));
    if (item == NUMBER) MDG_TRY(read_count(in));
    if (item == BOX && !mdg_take_if(line, "BOUNDS")) return MDG_BAD(line, "expected ITEM: BOX BOUNDS");
    if (item == BOX) MDG_TRY(read_box(in));
    if (item == UNITS) MDG_TRY(read_units(in));
    if (item == TIME) MDG_TRY(need_line(in));
    MDG_TRY(need_line(in));
  }
}

static mdg_status read_dump_rows(reader *in) {
  const int64_t atoms = in->rows.source->system->atom_count;
  if (in->rows.id < 0) return MDG_BAD(&in->line, "there is no column id, and LAMMPS writes atoms in any order");
  while (in->rows.count < atoms) {
    MDG_TRY(next_line(in));
    if (!in->line.count || mdg_take_if(&in->line, "ITEM:"))
      return MDG_BAD(&in->line, "the frame is cut short after %" PRId64 " of %" PRId64 " atoms", in->rows.count, atoms);
    MDG_TRY(mdg_rows_add(&in->rows, &in->line));
  }
  return MDG_OK;
}

static mdg_status read_dump(reader *in) {
  in->rows.frame->format = "dump";
  in->is_dump = true;
  if (in->ends_in_line)
    return MDG_BAD_AT(in->line.error, ((mdg_place){in->line.place.path, 0}),
                      "the file is cut short within its last line; if that is whole, end it with a newline");
  while (in->line.count) {
    MDG_TRY(read_dump_header(in));
    const mdg_words heading = {.place = in->line.place, .error = in->line.error};
    MDG_TRY(read_dump_rows(in));
    MDG_TRY(mdg_rows_finish(&in->rows, &heading));
    ++*in->visits;
    MDG_TRY(next_line(in));
  }
  return MDG_OK;
}

static mdg_status read_column_line(reader *in) {
  mdg_rows *rows = &in->rows;
  bool named = false;
  if (rows->count == 0) MDG_TRY(mdg_fields_take_names(in->arena, &in->line, in->in_comment, &in->names, &named));
  if (named) rows->width = 0;
  if (named || in->in_comment) return MDG_OK;
  if (rows->width == 0) {
    MDG_TRY(mdg_fields_fit_names(in->arena, &in->names, &in->line));
    MDG_TRY(mdg_rows_name(rows, &in->names));
  }
  MDG_TRY(mdg_rows_add(rows, &in->line));
  if (rows->count < rows->source->system->atom_count) return MDG_OK;
  rows->frame->step = (*in->visits)++;
  return mdg_rows_finish(rows, &in->line);
}

static mdg_status read_columns(reader *in) {
  const int64_t atoms = in->rows.source->system->atom_count;
  in->rows.frame->format = "columns";
  while (in->line.count) {
    MDG_TRY(read_column_line(in));
    MDG_TRY(next_line(in));
  }
  if (in->rows.count == 0) return MDG_OK;
  return MDG_BAD(&in->line,
                 "the file is cut short or for other atoms: it has %" PRId64 " rows and the case %" PRId64 " atoms",
                 *in->visits * atoms + in->rows.count, atoms);
}

mdg_status mdg_read_text_frames(const mdg_frame_source *source, bool ends_in_line, mdg_frame *frame, int64_t *visits,
                                mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  MDG_SCOPED_TEXT(text);
  MDG_TRY(mdg_text_open(source->path, &text, error));
  reader in = {.arena = &arena, .text = &text, .line.error = error, .names.error = error, .ends_in_line = ends_in_line};
  in.visits = visits;
  MDG_TRY(mdg_rows_new(&arena, source, frame, &in.rows, error));
  MDG_TRY(next_line(&in));
  while (in.line.count && in.in_comment) {
    MDG_TRY(read_column_line(&in));
    MDG_TRY(next_line(&in));
  }
  return strcmp(mdg_words_peek(&in.line), "ITEM:") == 0 ? read_dump(&in) : read_columns(&in);
}
