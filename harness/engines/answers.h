/* An engine's stored answers for one system. answers.c gives the format. */
#ifndef MDG_HARNESS_ENGINES_ANSWERS_H
#define MDG_HARNESS_ENGINES_ANSWERS_H

#include <jansson.h>

#include "harness/model/case.h"

typedef struct {
  int64_t index; /* in the system */
  mdg_vec3 position, velocity, force;
  double energy;
  mdg_mat3 virial;
  mdg_vec3 torque, angular_momentum; /* these three only in a system with orientations */
  mdg_quaternion orientation;
} mdg_stored_atom;

typedef struct {
  int64_t step;
  double energy;
  mdg_mat3 virial;
  int64_t atom_count;
  mdg_stored_atom *atom;
  double term[MDG_TERM_COUNT]; /* of answers by term */
} mdg_stored_frame;

/* A frame of the same molecular case with some lines of its .mdp changed. */
typedef struct {
  char *name;
  mdg_setting *variables;
  int32_t variable_count;
  mdg_stored_frame frame;
} mdg_stored_variant;

/* Of the diamond crystal of the case's one element. */
typedef struct {
  double lattice_constant; /* angstrom */
  double cohesive_energy;  /* eV an atom */
  double c11, c12, c44;    /* GPa; c44 with the sublattices relaxed */
} mdg_published;

typedef struct {
  char engine[128]; /* with its version */
  /* Answers by term have variants in place of an end. Their atoms have only forces at step 0; their later frames have
   * only positions. */
  bool by_term;
  mdg_stored_frame start, end;
  mdg_stored_variant *variant;
  int64_t variant_count;
  bool has_published;
  mdg_published published;
} mdg_answers;

/* Reads the case's `known_path`. A file that is damaged, or is for another system, is MDG_ERROR_INPUT. */
mdg_status mdg_answers_read(mdg_arena *arena, const mdg_case *input, mdg_answers *answers, mdg_error *error);

/* For the engines, each of which reads its own members. */

enum { MDG_MAX_STORED_STEPS = 1000 };

typedef struct {
  mdg_arena *arena;
  const char *path;
  const mdg_system *system;
  const struct mdg_answers_format *format;
  char place[64]; /* the part being read, for messages */
  mdg_error *error;
} mdg_answers_reader;

typedef struct mdg_answers_format {
  mdg_status (*frames)(mdg_answers_reader *in, json_t *frames, json_t *variants, mdg_answers *answers);
  mdg_status (*totals)(const mdg_answers_reader *in, json_t *object, mdg_stored_frame *frame);
  mdg_status (*atom)(const mdg_answers_reader *in, json_t *object, int64_t step, mdg_stored_atom *atom);
} mdg_answers_format;

#define MDG_ANSWERS_REFUSE(in, format, ...) \
  MDG_FAIL((in)->error, MDG_ERROR_INPUT, "%s: %s: " format, (in)->path, (in)->place, __VA_ARGS__)

/* json_unpack, strictly. */
mdg_status mdg_answers_unpack(const mdg_answers_reader *in, json_t *value, const char *format, ...);
mdg_status mdg_answers_numbers(const mdg_answers_reader *in, const json_t *object, const char *key, size_t count,
                               double *numbers);
/* The members `energy` and `virial`, which is stored as xx, yy, zz, xy, xz, yz. */
mdg_status mdg_answers_energy(const mdg_answers_reader *in, json_t *object, double *energy, mdg_mat3 *virial);
/* Item `number` of `list`, whose step must lie from `least` to `most`. */
mdg_status mdg_answers_frame(mdg_answers_reader *in, json_t *object, const char *list, int number, int least, int most,
                             mdg_stored_frame *frame);

#endif
