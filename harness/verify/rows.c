#include "harness/verify/rows.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "harness/oracle/rotation.h"
#include "harness/oracle/search.h"

/* Twice what two decimals can take from a unit quaternion's length. */
static const double UNIT_TOLERANCE = 2e-2;
/* Positions that agree with the case's to fewer digits than this share, as 2.3 with 2.35, may well be others. */
static const double LEAST_LIKENESS = 1e-3;
/* LAMMPS adds an image flag to xsu before it takes off the flag's offset, which is up to 2^20. */
static const double IMAGE_ROUNDING = 0x1p-33;

mdg_status mdg_rows_new(mdg_arena *arena, const mdg_frame_source *source, mdg_frame *frame, mdg_rows *rows,
                        mdg_error *error) {
  *rows = (mdg_rows){.source = source, .frame = frame};
  const int64_t count = source->system->atom_count;
  MDG_NEW(arena, rows->seen, count, error);
  MDG_NEW(arena, rows->torque, count, error);
  for (int q = 0; q < MDG_ROW_QUANTITIES; q++) MDG_NEW(arena, rows->printed[q], count, error);
  return MDG_OK;
}

static int64_t find_name(const mdg_words *names, const char *name) {
  for (int64_t n = names->next; n < names->count; n++)
    if (strcmp(names->word[n], name) == 0) return n - names->next;
  return -1;
}

static bool has(const mdg_rows *rows, mdg_row_quantity quantity) { return rows->column[quantity][0] >= 0; }

/* Finds the columns PREFIXxSUFFIX and so on. A planar case needs only the components that a step uses. */
static mdg_status find_vector(mdg_rows *rows, const mdg_words *names, mdg_row_quantity quantity, const char *prefix,
                              const char *suffix) {
  int64_t *column = rows->column[quantity];
  char name[3][8];
  for (int a = 0; a < 3; a++) {
    (void)snprintf(name[a], sizeof name[a], "%s%c%s", prefix, "xyz"[a], suffix);
    column[a] = find_name(names, name[a]);
  }
  column[3] = -1;
  if (column[0] < 0 && column[1] < 0 && column[2] < 0) return MDG_OK;
  for (int a = 0; a < 3; a++) {
    const bool needed = !rows->source->system->planar || (a == 2) == (quantity == MDG_ROW_TORQUE);
    if (needed && column[a] < 0) return MDG_BAD(names, "there is no column %s", name[a]);
  }
  return MDG_OK;
}

/* `dump custom` gives orientations only through a compute, whose columns are c_ID[1] to c_ID[4]. */
static void find_orientation(mdg_rows *rows, const mdg_words *names) {
  static const char *const parts[4] = {"quatw", "quati", "quatj", "quatk"};
  int64_t *column = rows->column[MDG_ROW_ORIENTATION];
  bool whole = true;
  for (int n = 0; n < 4; n++) whole &= (column[n] = find_name(names, parts[n])) >= 0;
  for (int64_t w = names->next; w < names->count && !whole; w++) {
    const char *word = names->word[w];
    if (strncmp(word, "c_", 2) != 0 || !strstr(word, "[1]")) continue;
    whole = true;
    for (int n = 0; n < 5; n++) {
      char name[256];
      (void)snprintf(name, sizeof name, "%.*s[%d]", (int)strcspn(word, "["), word, n + 1);
      const int64_t found = find_name(names, name);
      whole &= (found >= 0) == (n < 4);
      if (n < 4) column[n] = found;
    }
  }
  for (int n = 0; n < 4 && !(whole && rows->source->system->state->orientation); n++) column[n] = -1;
}

mdg_status mdg_rows_name(mdg_rows *rows, const mdg_words *names) {
  static const char *const suffixes[] = {"", "u", "s", "su"};
  rows->width = mdg_words_left(names);
  if (rows->width > MDG_MOST_COLUMNS) return MDG_BAD(names, "there are over %d columns", MDG_MOST_COLUMNS);
  rows->id = find_name(names, "id");
  rows->type = find_name(names, "type");
  for (size_t n = 0; n < MDG_LENGTH_OF(suffixes) && (n == 0 || !has(rows, MDG_ROW_POSITION)); n++) {
    MDG_TRY(find_vector(rows, names, MDG_ROW_POSITION, "", suffixes[n]));
    rows->scaled = strchr(suffixes[n], 's') != NULL;
    rows->unwrapped = strchr(suffixes[n], 'u') != NULL;
  }
  MDG_TRY(find_vector(rows, names, MDG_ROW_FORCE, "f", ""));
  MDG_TRY(find_vector(rows, names, MDG_ROW_TORQUE, "tq", ""));
  find_orientation(rows, names);
  const bool turns = rows->source->system->state->orientation && rows->column[MDG_ROW_TORQUE][2] >= 0;
  rows->frame->torque = turns ? rows->torque : NULL;
  return has(rows, MDG_ROW_FORCE) ? MDG_OK : MDG_BAD(names, "there are no columns fx, fy and fz");
}

static int compare_ids(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

/* A program that saves a table as one array, as NumPy does, prints its whole numbers as reals. */
static bool is_whole(const char *word, int64_t *value) {
  mdg_printed real;
  if (mdg_text_to_integer(word, value)) return true;
  if (!mdg_printed_read(word, &real) || real.value != floor(real.value) || fabs(real.value) >= 0x1p53) return false;
  *value = (int64_t)real.value;
  return true;
}

static mdg_status take_atom(const mdg_rows *rows, const mdg_words *row, int64_t *atom) {
  const mdg_system *system = rows->source->system;
  int64_t id = system->id[rows->count], type;
  if (rows->id >= 0 && !is_whole(row->word[rows->id], &id))
    return MDG_BAD(row, "the id must be a whole number, not '%.80s'", row->word[rows->id]);
  const int64_t *found = bsearch(&id, system->id, (size_t)system->atom_count, sizeof id, compare_ids);
  if (!found) return MDG_BAD(row, "the file is for other atoms: the case has no atom %" PRId64, id);
  *atom = found - system->id;
  if (rows->seen[*atom]) return MDG_BAD(row, "atom %" PRId64 " comes twice in one frame", id);
  rows->seen[*atom] = true;
  /* A dump may give labels. */
  if (rows->type < 0 || !rows->source->engine->numbers_types || !is_whole(row->word[rows->type], &type)) return MDG_OK;
  if (type == system->type[*atom] + 1) return MDG_OK;
  return MDG_BAD(row, "the file is for other atoms: atom %" PRId64 " has type %" PRId64 " here and %d in the case", id,
                 type, system->type[*atom] + 1);
}

/* What an engine prints once it has blown up. That is a wrong answer, and no bad input. */
static bool is_not_finite(const char *word) {
  word += strspn(word, "+-");
  return strcasecmp(word, "nan") == 0 || strcasecmp(word, "inf") == 0 || strcasecmp(word, "infinity") == 0;
}

mdg_status mdg_take_printed(mdg_words *words, const char *what, mdg_digits *column, mdg_printed *number) {
  const char *word;
  MDG_TRY(mdg_take_word(words, what, &word));
  if (!mdg_printed_read(word, number)) return MDG_BAD(words, "%s must be a finite number, not '%.80s'", what, word);
  mdg_digits_add(column, number);
  return MDG_OK;
}

/* A component without a column is zero. */
static mdg_status take_numbers(mdg_rows *rows, mdg_words *row, mdg_row_quantity quantity, int64_t atom,
                               double *numbers) {
  static const char *const names[MDG_ROW_QUANTITIES] = {"a coordinate", "a force", "a torque", "a quaternion"};
  const bool is_result = quantity == MDG_ROW_FORCE || quantity == MDG_ROW_TORQUE;
  for (int n = 0; n < (quantity == MDG_ROW_ORIENTATION ? 4 : 3); n++) {
    mdg_printed *number = &rows->printed[quantity][atom][n];
    *number = (mdg_printed){0};
    if (rows->column[quantity][n] >= 0) {
      row->next = rows->column[quantity][n];
      if (is_result && is_not_finite(mdg_words_peek(row)))
        number->value = NAN;
      else
        MDG_TRY(mdg_take_printed(row, names[quantity], &rows->digits[quantity][n], number));
    }
    numbers[n] = number->value;
  }
  return MDG_OK;
}

static mdg_status take_orientation(mdg_rows *rows, mdg_words *row, int64_t atom) {
  const mdg_system *system = &rows->frame->system;
  if (!mdg_body_of(system, atom).aspherical) return MDG_OK;
  double q[4];
  MDG_TRY(take_numbers(rows, row, MDG_ROW_ORIENTATION, atom, q));
  const double length = hypot(hypot(q[0], q[1]), hypot(q[2], q[3]));
  if (fabs(length - 1) > UNIT_TOLERANCE)
    return MDG_BAD(row, "the four columns from column %" PRId64 " on are not a unit quaternion",
                   rows->column[MDG_ROW_ORIENTATION][0] + 1);
  system->state->orientation[atom] = (mdg_quaternion){q[0] / length, q[1] / length, q[2] / length, q[3] / length};
  return MDG_OK;
}

mdg_status mdg_rows_add(mdg_rows *rows, mdg_words *row) {
  if (row->count != rows->width && rows->count == 0)
    return MDG_BAD(row, "this row has %" PRId64 " columns, but the names or the rows before it have %" PRId64,
                   row->count, rows->width);
  if (row->count != rows->width)
    return MDG_BAD(row, "this row has %" PRId64 " columns in place of %" PRId64 "%s", row->count, rows->width,
                   row->count < rows->width ? "; the file may be cut short" : "");
  const mdg_frame *frame = rows->frame;
  int64_t atom;
  MDG_TRY(take_atom(rows, row, &atom));
  rows->count++;
  MDG_TRY(take_numbers(rows, row, MDG_ROW_POSITION, atom, frame->system.state->position[atom].at));
  MDG_TRY(take_numbers(rows, row, MDG_ROW_FORCE, atom, frame->force[atom].at));
  MDG_TRY(take_numbers(rows, row, MDG_ROW_TORQUE, atom, rows->torque[atom].at));
  return has(rows, MDG_ROW_ORIENTATION) ? take_orientation(rows, row, atom) : MDG_OK;
}

static double rounding_of(const mdg_rows *rows, mdg_row_quantity quantity, int64_t atom, int n) {
  const mdg_digits *column = &rows->digits[quantity][n];
  /* One round number in every row, as z in a plane, shows nothing of its format. It goes by a column beside it. */
  for (int other = 0; other < 4 && !column->varied && !column->padded; other++)
    if (rows->digits[quantity][other].varied && !rows->digits[quantity][other].padded)
      column = &rows->digits[quantity][other];
  return mdg_digits_rounding(column, &rows->printed[quantity][atom][n]);
}

static void find_rounding(const mdg_rows *rows) {
  mdg_rounding *rounding = &rows->frame->rounding;
  rounding->scaled = rows->scaled && has(rows, MDG_ROW_POSITION);
  rounding->turn = 0;
  const double of_image = rounding->scaled && rows->unwrapped ? IMAGE_ROUNDING : 0;
  for (int64_t i = 0; i < rows->count; i++) {
    for (int a = 0; a < 3; a++) {
      rounding->position[i].at[a] = rounding_of(rows, MDG_ROW_POSITION, i, a) + of_image;
      rounding->force[i].at[a] = rounding_of(rows, MDG_ROW_FORCE, i, a);
      rounding->torque[i].at[a] = rounding_of(rows, MDG_ROW_TORQUE, i, a);
    }
    double change = 0;
    for (int n = 0; n < 4 && has(rows, MDG_ROW_ORIENTATION); n++)
      change = hypot(change, rounding_of(rows, MDG_ROW_ORIENTATION, i, n));
    /* A body turns by twice the change in its quaternion. */
    rounding->turn = fmax(rounding->turn, 2 * change);
  }
}

static void make_cartesian(const mdg_system *system) {
  for (mdg_vec3 *x = system->state->position; x < system->state->position + system->atom_count; x++)
    *x = mdg_add(system->box.origin, mdg_combine_rows(&system->box.edges, *x));
}

/* Whether the frame's box is the case's, but for its digits and the roundoff of a difference of bounds. */
static bool has_box_of_case(const mdg_rows *rows) {
  const mdg_box *given = &rows->source->system->box, *read = &rows->frame->system.box;
  bool same = true;
  for (int a = 0; a < 3; a++) {
    const double roundoff = 4 * DBL_EPSILON * (mdg_norm(given->origin) + mdg_norm(given->edges.row[a]));
    const double change = mdg_norm(mdg_sub(given->edges.row[a], read->edges.row[a]));
    same &= !given->periodic[a] || change <= mdg_norm(rows->frame->rounding.edges.row[a]) + roundoff;
  }
  return same;
}

/* Whether the frame is the case as read, but for its digits. */
static bool is_the_case(const mdg_rows *rows) {
  const mdg_frame *frame = rows->frame;
  const mdg_system *given = rows->source->system, *read = &frame->system;
  const mdg_mat3 reciprocal = mdg_reciprocal(&given->box.edges);
  double box_rounding = 0;
  for (int a = 0; a < 3 && frame->rounding.scaled; a++) box_rounding += mdg_norm(frame->rounding.edges.row[a]);
  for (int64_t i = 0; i < given->atom_count; i++) {
    const mdg_vec3 x = given->state->position[i], move = mdg_sub(read->state->position[i], x);
    const double lost = mdg_frame_displacement(frame, i) + box_rounding + 4 * DBL_EPSILON * mdg_norm(x);
    const double allowed = fmin(lost, LEAST_LIKENESS * (mdg_norm(x) + given->cutoff));
    if (mdg_norm(mdg_shortest_move(&given->box, &reciprocal, move)) > allowed) return false;
    if (!has(rows, MDG_ROW_ORIENTATION)) continue;
    const mdg_quaternion change = mdg_quaternion_add(given->state->orientation[i], -1, read->state->orientation[i]);
    if (mdg_quaternion_norm(change) > frame->rounding.turn / 2) return false;
  }
  return has_box_of_case(rows);
}

static bool needs_orientations(const mdg_system *system) {
  for (int64_t i = 0; system->state->orientation && i < system->atom_count; i++)
    if (mdg_body_of(system, i).aspherical) return true;
  return false;
}

/* At step 0 the case has what the file lacks, and every digit that the file dropped. */
static mdg_status settle_state(const mdg_rows *rows, const mdg_words *at) {
  mdg_frame *frame = rows->frame;
  const mdg_system *given = rows->source->system;
  const mdg_state *state = frame->system.state;
  const size_t count = (size_t)given->atom_count;
  const bool placed = has(rows, MDG_ROW_POSITION), oriented = has(rows, MDG_ROW_ORIENTATION);
  if (frame->step != 0 && !placed)
    return MDG_BAD(at,
                   "only the case as read can be checked without the columns x, y and z, and this is a later frame");
  if (frame->step != 0 && !oriented && needs_orientations(given))
    return MDG_BAD(at,
                   "a frame after step 0 needs orientations: dump the four columns of `compute ID all property/atom "
                   "quatw quati quatj quatk`");

  mdg_rounding *rounding = &frame->rounding;
  if (rounding->scaled) make_cartesian(&frame->system);
  if (!placed) memcpy(state->position, given->state->position, count * sizeof *state->position);
  const bool as_read = frame->step == 0 && is_the_case(rows);
  if (state->orientation && (as_read || !oriented))
    memcpy(state->orientation, given->state->orientation, count * sizeof *state->orientation);
  if (!as_read) return MDG_OK;
  frame->system.box = given->box;
  memcpy(state->position, given->state->position, count * sizeof *state->position);
  memset(rounding->position, 0, count * sizeof *rounding->position);
  rounding->edges = (mdg_mat3){0};
  rounding->turn = 0;
  return MDG_OK;
}

mdg_status mdg_rows_finish(mdg_rows *rows, const mdg_words *at) {
  find_rounding(rows);
  MDG_TRY(settle_state(rows, at));
  memset(rows->seen, 0, (size_t)rows->count * sizeof *rows->seen);
  memset(rows->digits, 0, sizeof rows->digits);
  rows->count = 0;
  return mdg_frame_visit(rows->source, rows->frame, at->error);
}
