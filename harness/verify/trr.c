/* GROMACS .trr files. A frame is big-endian XDR: a header that gives the bytes of each block, then the blocks. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "harness/verify/frames.h"

/* The header's integers after the version string. */
enum { INPUT, ENERGY, BOX, VIRIAL, PRESSURE, TOPOLOGY, SYMBOLS, X, V, F, ATOMS, STEP, ENERGY_COUNT, FIELDS };
enum { MOST_VERSION_BYTES = 256 };

typedef struct {
  const mdg_frame_source *source;
  mdg_error *error;
  FILE *file;
  int64_t number; /* of the frame, from 1 */
  int64_t field[FIELDS];
  int real_bytes;
} reader;

static void close_reader(reader *in) {
  if (in->file) (void)fclose(in->file);
}

static mdg_status refuse(const reader *in, const char *cause) {
  return MDG_FAIL(in->error, MDG_ERROR_INPUT, "%s: frame %" PRId64 ": %s", in->source->path, in->number, cause);
}

static mdg_status read_word(const reader *in, int bytes, uint64_t *word) {
  unsigned char raw[8];
  if (fread(raw, (size_t)bytes, 1, in->file) != 1)
    return refuse(in, ferror(in->file) ? strerror(errno) : "the file is cut short");
  *word = 0;
  for (int n = 0; n < bytes; n++) *word = *word << 8 | raw[n];
  return MDG_OK;
}

static mdg_status read_integer(const reader *in, int64_t *value) {
  uint64_t word;
  MDG_TRY(read_word(in, 4, &word));
  *value = (int32_t)word;
  return MDG_OK;
}

static mdg_status read_real(const reader *in, double *value) {
  uint64_t word;
  MDG_TRY(read_word(in, in->real_bytes, &word));
  float narrow;
  memcpy(&narrow, &(uint32_t){(uint32_t)word}, sizeof narrow);
  memcpy(value, &word, sizeof word);
  if (in->real_bytes == 4) *value = narrow;
  return MDG_OK;
}

/* A NULL `vectors` skips the block. */
static mdg_status read_block(const reader *in, int block, mdg_vec3 *vectors) {
  double unused;
  const int64_t *order = block >= X ? in->source->order : NULL;
  for (int64_t n = 0; n < in->field[block] / in->real_bytes; n++) {
    const int64_t row = order ? order[n / 3] : n / 3;
    MDG_TRY(read_real(in, vectors ? &vectors[row].at[n % 3] : &unused));
  }
  return MDG_OK;
}

/* The string's length comes twice, with and without its zero, and its bytes are padded to whole words. */
static mdg_status read_version(const reader *in) {
  int64_t magic, length, unused;
  MDG_TRY(read_integer(in, &magic));
  if (magic != MDG_TRR_MAGIC) return refuse(in, "this is not the start of a .trr frame");
  MDG_TRY(read_integer(in, &unused));
  MDG_TRY(read_integer(in, &length));
  if (length < 0 || length > MOST_VERSION_BYTES) return refuse(in, "the header is damaged");
  for (; length > 0; length -= 4) MDG_TRY(read_integer(in, &unused));
  return MDG_OK;
}

/* Only the blocks' sizes tell single precision from double. */
static bool sizes_fit(const reader *in, int64_t real_bytes) {
  for (int block = INPUT; block <= F; block++) {
    const int64_t vectors = block >= X ? in->field[ATOMS] : block >= BOX && block <= PRESSURE ? 3 : 0;
    if (in->field[block] != 0 && in->field[block] != 3 * vectors * real_bytes) return false;
  }
  return true;
}

static mdg_status read_header(reader *in) {
  MDG_TRY(read_version(in));
  for (int n = 0; n < FIELDS; n++) MDG_TRY(read_integer(in, &in->field[n]));
  const int64_t atoms = in->source->system->atom_count;
  if (in->field[ATOMS] != atoms)
    return MDG_FAIL(in->error, MDG_ERROR_INPUT,
                    "%s: the file is for other atoms: it has %" PRId64 " and the case %" PRId64, in->source->path,
                    in->field[ATOMS], atoms);
  if (sizes_fit(in, 4) == sizes_fit(in, 8)) return refuse(in, "the header is damaged");
  in->real_bytes = sizes_fit(in, 4) ? 4 : 8;
  double time, lambda;
  MDG_TRY(read_real(in, &time));
  return read_real(in, &lambda);
}

static mdg_status read_frame(reader *in, mdg_frame *frame) {
  mdg_system *system = &frame->system;
  MDG_TRY(read_header(in));
  system->box = in->source->system->box;
  MDG_TRY(read_block(in, BOX, system->box.edges.row));
  MDG_TRY(read_block(in, VIRIAL, NULL));
  MDG_TRY(read_block(in, PRESSURE, NULL));
  MDG_TRY(read_block(in, X, system->state->position));
  MDG_TRY(read_block(in, V, in->source->reads_velocities ? system->state->velocity : NULL));
  MDG_TRY(read_block(in, F, frame->force));
  frame->step = in->field[STEP];
  frame->precision = in->real_bytes == 4 ? MDG_MIXED : MDG_DOUBLE;
  for (int64_t i = 0; i < system->atom_count; i++)
    if (!isfinite(mdg_norm(system->state->position[i]))) return refuse(in, "a position is not finite");
  const char *objection = mdg_box_objection(in->source->system, &system->box);
  return objection ? refuse(in, objection) : MDG_OK;
}

mdg_status mdg_read_trr(const mdg_frame_source *source, mdg_frame *frame, int64_t *visits, mdg_error *error) {
  __attribute__((cleanup(close_reader))) reader in = {source, error, fopen(source->path, "rb")};
  if (!in.file) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: %s", source->path, strerror(errno));
  frame->format = "trr";
  for (int next; (next = fgetc(in.file)) != EOF && ungetc(next, in.file) != EOF;) {
    in.number++;
    MDG_TRY(read_frame(&in, frame));
    if (!in.field[X] || !in.field[F]) continue;
    ++*visits;
    MDG_TRY(mdg_frame_visit(source, frame, error));
  }
  if (ferror(in.file)) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: %s", source->path, strerror(errno));
  if (*visits && *visits < in.number)
    MDG_NOTE(source->log, "%s: %" PRId64 " of %" PRId64 " frames lack forces or positions, and are ignored",
             source->path, in.number - *visits, in.number);
  return MDG_OK;
}
