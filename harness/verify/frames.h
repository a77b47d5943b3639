/* Another engine's output, read a frame at a time. docs/verify.md gives the formats. */
#ifndef MDG_HARNESS_VERIFY_FRAMES_H
#define MDG_HARNESS_VERIFY_FRAMES_H

#include "harness/engines/engine.h"

/* The most that the file's digits may have lost, number by number. */
typedef struct {
  mdg_vec3 *position, *force, *torque; /* [atom] */
  mdg_mat3 edges;
  double turn; /* radians */
  bool scaled; /* positions were printed as fractions of the edges, and so is their rounding */
} mdg_rounding;

typedef struct {
  const char *format;       /* "dump", "trr" or "columns" */
  mdg_precision precision;  /* of the engine, as far as the file shows it */
  int64_t step;             /* in a file without steps, the frame's number from 0 */
  mdg_system system;        /* the case, with the frame's box, positions and orientations */
  mdg_vec3 *force, *torque; /* the torques are NULL where the file has none */
  mdg_rounding rounding;
} mdg_frame;

/* A unit step in one of the printed coordinates. */
static inline mdg_vec3 mdg_frame_axis(const mdg_frame *frame, int axis) {
  return frame->rounding.scaled ? frame->system.box.edges.row[axis] : mdg_vec(axis == 0, axis == 1, axis == 2);
}

/* How far the rounding of its own coordinates may have moved an atom. */
double mdg_frame_displacement(const mdg_frame *frame, int64_t atom);

typedef struct {
  const char *path;
  const mdg_engine *engine; /* of the case */
  const mdg_system *system;
  const mdg_log *log;
  mdg_status (*visit)(void *context, const mdg_frame *frame, mdg_error *error);
  void *context;
  const int64_t *order;  /* of a .trr file: the atom at each place; NULL where they are in order */
  bool reads_velocities; /* of a .trr file; else a frame keeps the case's */
} mdg_frame_source;

/* Visits each frame that has forces. A file with none, of other atoms, or cut short is MDG_ERROR_INPUT. */
mdg_status mdg_frames_read(const mdg_frame_source *source, mdg_error *error);

/* For the readers. Each overwrites `frame` again and again, and counts its visits. */

enum { MDG_TRR_MAGIC = 1993 };

mdg_status mdg_read_trr(const mdg_frame_source *source, mdg_frame *frame, int64_t *visits, mdg_error *error);
/* `ends_in_line` says that the file's last byte is known not to be a newline. */
mdg_status mdg_read_text_frames(const mdg_frame_source *source, bool ends_in_line, mdg_frame *frame, int64_t *visits,
                                mdg_error *error);

/* Hands a whole frame to the source's visitor. A failure names the file. */
mdg_status mdg_frame_visit(const mdg_frame_source *source, const mdg_frame *frame, mdg_error *error);

/* Why `box` cannot be one that the case has reached; NULL if it can. */
const char *mdg_box_objection(const mdg_system *system, const mdg_box *box);

#endif
