#include "harness/verify/frames.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "harness/model/model.h"
#include "harness/oracle/direct.h"

/* A barostat changes an edge by far less, and a search in a box that is much too small would not end. */
static const double MOST_STRETCH = 4;
/* A share of the cut-off. The uncertainty gets there when atoms are a million cut-offs apart along an open axis. */
static const double MOST_UNCERTAINTY = 1e-3;

double mdg_frame_displacement(const mdg_frame *frame, int64_t atom) {
  const mdg_vec3 lost = frame->rounding.position[atom];
  mdg_vec3 extent = {0};
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) extent.at[b] += lost.at[a] * fabs(mdg_frame_axis(frame, a).at[b]);
  return mdg_norm(extent);
}

const char *mdg_box_objection(const mdg_system *system, const mdg_box *box) {
  const mdg_mat3 *edges = &box->edges;
  if (edges->at[0][1] != 0 || edges->at[0][2] != 0 || edges->at[1][2] != 0)
    return "the box's first edge does not lie along x, or its second not in the xy plane";
  for (int a = 0; a < 3; a++) {
    const double length = mdg_norm(edges->row[a]), height = edges->at[a][a];
    if (box->periodic[a] != system->box.periodic[a]) return "the box is not periodic along the same axes as the case's";
    if (!(height > 0 && isfinite(length))) return "the box has no volume";
    if (!box->periodic[a]) continue;
    if (length > MOST_STRETCH * mdg_norm(system->box.edges.row[a]) ||
        MOST_STRETCH * height < system->box.edges.at[a][a])
      return "the box is over four times as large or as small as the case's, so the file is of another system or in "
             "other units";
    if (mdg_has_trait(system, MDG_MINIMUM_IMAGE) && length <= 2 * system->cutoff)
      return "the box is too small for the case's cut-off";
  }
  return NULL;
}

/* How well mixed precision knows a separation. The sum that gives the limits searches 32 times this past the cut-off.
 */
static double uncertainty(const mdg_system *system) {
  const mdg_resolution resolution = mdg_resolution_of(system, MDG_MIXED);
  return mdg_resolution_at(&resolution, system->cutoff);
}

mdg_status mdg_frame_visit(const mdg_frame_source *source, const mdg_frame *frame, mdg_error *error) {
  const mdg_system *given = source->system;
  const mdg_status status =
      uncertainty(&frame->system) <= fmax(MOST_UNCERTAINTY * given->cutoff, MOST_STRETCH * uncertainty(given))
          ? source->visit(source->context, frame, error)
          : MDG_FAIL(error, MDG_ERROR_INPUT, "an atom or the box is so far out that the run must have blown up");
  if (status == MDG_OK) return MDG_OK;
  const mdg_error cause = *error;
  const bool has_steps = strcmp(frame->format, "columns") != 0;
  return MDG_FAIL(error, status, "%s: %s %" PRId64 ": %s", source->path, has_steps ? "step" : "frame",
                  frame->step + !has_steps, cause.message);
}

typedef struct {
  bool is_trr, ends_in_line;
} glance;

/* A pipe cannot be looked into twice, so it goes by its name. The readers report a file that does not open. */
static glance glance_at(const char *path) {
  const char *dot = strrchr(path, '.');
  glance seen = {.is_trr = dot && strcasecmp(dot, ".trr") == 0};
  struct stat about;
  FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rb") : NULL;
  if (!file) return seen;
  unsigned char start[4];
  if (fread(start, sizeof start, 1, file) == 1) {
    const unsigned char magic[4] = {0, 0, MDG_TRR_MAGIC >> 8, MDG_TRR_MAGIC & 0xff};
    const bool gzip = start[0] == 0x1f && start[1] == 0x8b;
    seen.is_trr |= memcmp(start, magic, sizeof magic) == 0;
    seen.ends_in_line = !gzip && fseek(file, -1, SEEK_END) == 0 && fgetc(file) != '\n';
  }
  (void)fclose(file);
  return seen;
}

mdg_status mdg_frames_read(const mdg_frame_source *source, mdg_error *error) {
  MDG_SCOPED_ARENA(arena);
  const int64_t count = source->system->atom_count;
  mdg_frame frame = {.precision = MDG_DOUBLE};
  MDG_TRY(mdg_system_copy(&arena, source->system, &frame.system, error));
  MDG_NEW(&arena, frame.force, count, error);
  MDG_NEW(&arena, frame.rounding.position, count, error);
  MDG_NEW(&arena, frame.rounding.force, count, error);
  MDG_NEW(&arena, frame.rounding.torque, count, error);
  const glance seen = glance_at(source->path);
  int64_t visits = 0;
  MDG_TRY(seen.is_trr ? mdg_read_trr(source, &frame, &visits, error)
                      : mdg_read_text_frames(source, seen.ends_in_line, &frame, &visits, error));
  if (visits > 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: no frame has forces%s", source->path,
                  seen.is_trr ? " and positions; set nstfout and nstxout alike" : "");
}
