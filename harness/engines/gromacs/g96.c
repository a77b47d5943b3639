/* Coordinates, velocities and the box from a GROMOS-96 file. A block opens with its name and closes with END. The first
 * frame ends with its box, or where a time step or more positions follow its positions. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/gromacs/coordinates.h"

/* Unless a block is reduced, residue number, residue name, atom name and atom number come before the numbers. */
enum { NAME_COLUMN = 12, FIRST_COLUMN = 24, NUMBER_WIDTH = 15 };

typedef struct {
  mdg_gmx *gmx;
  mdg_text *file;
  mdg_words at; /* the line last read, with its block as the subject */
  mdg_gmx_frame *frame;
} reader;

/* The next line of the block that is no comment; NULL at its END. */
static mdg_status next_in_block(reader *in, char **line) {
  do {
    MDG_TRY(mdg_text_next(in->file, line, in->at.error));
    in->at.place = in->file->place;
    if (!*line) return MDG_BAD(&in->at, "the file ends before this block's END");
  } while (**line == '#');
  if (strncmp(*line, "END", strlen("END")) == 0) *line = NULL;
  return MDG_OK;
}

/* Moves past a number, which ends at a blank or at the sign of the next. */
static mdg_status take_number(const reader *in, const char **text, bool is_last, double *value) {
  const char *start = *text + strspn(*text, MDG_BLANKS);
  const size_t sign = *start == '-' || *start == '+', length = sign + mdg_decimal_length(start + sign);
  char word[NUMBER_WIDTH + 1];
  (void)snprintf(word, sizeof word, "%.*s", (int)length, start);
  *text = start + length;
  if (!*start) return MDG_BAD(&in->at, "a number is missing");
  if (length > NUMBER_WIDTH && !is_last)
    return MDG_BAD(&in->at, "'%.*s' has over %d characters, and GROMACS would take the rest for the next number",
                   (int)fmin((double)length, 80), start, NUMBER_WIDTH);
  if (mdg_text_to_real(word, value) && strchr("+-#" MDG_BLANKS, **text)) return MDG_OK;
  return MDG_BAD(&in->at, "expected a finite number, not '%.*s'", (int)fmin((double)strcspn(start, MDG_BLANKS), 80),
                 start);
}

static mdg_status read_vector(const reader *in, const char *line, bool is_reduced, mdg_vec3 *vector) {
  MDG_TRY(mdg_gmx_check_spaces(&in->at, line));
  const size_t column = is_reduced ? 0 : FIRST_COLUMN;
  if (strlen(line) <= column) return MDG_BAD(&in->at, "expected three numbers from column %zu on", column + 1);
  const char *text = line + column;
  if (column && !strchr(MDG_BLANKS, text[-1]) && !strchr("-" MDG_BLANKS, *text))
    return MDG_BAD(&in->at, "the numbers must start after column %d; has the line been shifted?", FIRST_COLUMN);
  for (int a = 0; a < 3; a++) MDG_TRY(take_number(in, &text, a == 2, &vector->at[a]));
  return MDG_OK;
}

static mdg_status read_positions(reader *in, bool is_reduced) {
  for (;;) {
    char *line, text[MDG_GMX_MAX_FIELD + 1];
    MDG_TRY(next_in_block(in, &line));
    if (!line) return mdg_gmx_check_count(in->gmx, in->at.place, in->frame->atoms.count);
    mdg_gmx_placed_atom atom = {0};
    MDG_TRY(read_vector(in, line, is_reduced, &atom.position));
    if (!is_reduced)
      (void)snprintf(atom.name, sizeof atom.name, "%s", mdg_gmx_field(line, NAME_COLUMN, MDG_GMX_NAME_WIDTH, text));
    MDG_TRY(mdg_gmx_add_placed_atom(in->gmx, in->at.place, atom, in->frame));
  }
}

static mdg_status read_velocities(reader *in, bool is_reduced) {
  const int64_t atoms = in->frame->atoms.count;
  for (int64_t i = 0;; i++) {
    char *line;
    MDG_TRY(next_in_block(in, &line));
    if (!line && i == atoms) return MDG_OK;
    if (!line || i == atoms)
      return MDG_BAD(&in->at, "there must be one line for each of the %" PRId64 " positions before it", atoms);
    MDG_TRY(read_vector(in, line, is_reduced, &in->frame->atoms.at[i].velocity));
  }
}

static mdg_status read_box(reader *in) {
  for (;;) {
    char *line;
    MDG_TRY(next_in_block(in, &line));
    if (!line) return MDG_OK;
    MDG_TRY(mdg_gmx_check_spaces(&in->at, line));
    line[strcspn(line, "#")] = '\0';
    double numbers[9];
    int count = 0;
    for (const char *text = line; count < 9 && text[strspn(text, MDG_BLANKS)]; count++)
      MDG_TRY(take_number(in, &text, count == 8, &numbers[count]));
    MDG_TRY(mdg_gmx_make_box(&in->at, numbers, count, &in->frame->box));
  }
}

static mdg_status skip_block(reader *in) {
  for (char *line;;) {
    MDG_TRY(next_in_block(in, &line));
    if (!line) return MDG_OK;
  }
}

mdg_status mdg_gmx_read_g96(mdg_gmx *gmx, mdg_text *file, mdg_gmx_frame *frame) {
  enum { TITLE, TIMESTEP, POSITION, POSITIONRED, VELOCITY, VELOCITYRED, BOX };
  reader in = {gmx, file, {.error = gmx->error}, frame};
  for (;;) {
    char *line, text[MDG_GMX_MAX_FIELD + 1];
    MDG_TRY(mdg_text_next(file, &line, gmx->error));
    if (!line) return MDG_OK;
    in.at.subject = mdg_gmx_field(line, 0, MDG_GMX_MAX_FIELD, text);
    const int block = mdg_choice_index("TITLE|TIMESTEP|POSITION|POSITIONRED|VELOCITY|VELOCITYRED|BOX", in.at.subject);
    if (block >= TIMESTEP && block <= POSITIONRED && frame->atoms.count > 0) return MDG_OK;
    if (block == BOX) return read_box(&in);
    if (block == TITLE) MDG_TRY(skip_block(&in));
    if (block == POSITION || block == POSITIONRED) MDG_TRY(read_positions(&in, block == POSITIONRED));
    if (block == VELOCITY || block == VELOCITYRED) MDG_TRY(read_velocities(&in, block == VELOCITYRED));
  }
}
