#include "harness/gates/answers.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MAX_STEPS = 1000 };

typedef struct {
  mdg_arena *arena;
  const char *path;
  const mdg_system *system;
  char place[64]; /* the part being read, for messages */
  mdg_error *error;
} reader;

#define REFUSE(in, format, ...) \
  MDG_FAIL((in)->error, MDG_ERROR_INPUT, "%s: %s: " format, (in)->path, (in)->place, __VA_ARGS__)

static mdg_status unpack(const reader *in, json_t *value, const char *format, ...) {
  json_error_t fault;
  va_list arguments;
  va_start(arguments, format);
  const int failed = json_vunpack_ex(value, &fault, JSON_STRICT, format, arguments);
  va_end(arguments);
  return failed ? REFUSE(in, "%s", fault.text) : MDG_OK;
}

static mdg_status read_numbers(const reader *in, const json_t *object, const char *key, size_t count, double *numbers) {
  const json_t *array = json_object_get(object, key);
  for (size_t k = 0; k < count; k++) {
    if (json_array_size(array) != count || !json_is_number(json_array_get(array, k)))
      return REFUSE(in, "%s must be %zu numbers", key, count);
    numbers[k] = json_number_value(json_array_get(array, k));
  }
  return MDG_OK;
}

/* Stored as xx, yy, zz, xy, xz, yz. */
static mdg_status read_virial(const reader *in, const json_t *object, mdg_mat3 *virial) {
  double w[6];
  MDG_TRY(read_numbers(in, object, "virial", 6, w));
  *virial = (mdg_mat3){{{w[0], w[3], w[4]}, {w[3], w[1], w[5]}, {w[4], w[5], w[2]}}};
  return MDG_OK;
}

static mdg_status find_atom(const reader *in, int64_t id, int64_t *index) {
  for (*index = 0; *index < in->system->atom_count; ++*index)
    if (in->system->id[*index] == id) return MDG_OK;
  return REFUSE(in, "the case has no atom with id %" PRId64, id);
}

static mdg_status read_rotation(const reader *in, const json_t *object, mdg_stored_atom *atom) {
  double q[4];
  MDG_TRY(read_numbers(in, object, "orientation", 4, q));
  atom->orientation = (mdg_quaternion){q[0], q[1], q[2], q[3]};
  MDG_TRY(read_numbers(in, object, "angular_momentum", 3, atom->angular_momentum.at));
  return read_numbers(in, object, "torque", 3, atom->torque.at);
}

static mdg_status read_atom(const reader *in, json_t *object, mdg_stored_atom *atom) {
  json_int_t id = 0;
  MDG_TRY(unpack(in, object, "{s:I, s:F, *}", "id", &id, "energy", &atom->energy));
  MDG_TRY(find_atom(in, id, &atom->index));
  MDG_TRY(read_numbers(in, object, "position", 3, atom->position.at));
  MDG_TRY(read_numbers(in, object, "velocity", 3, atom->velocity.at));
  MDG_TRY(read_numbers(in, object, "force", 3, atom->force.at));
  if (in->system->state->orientation) MDG_TRY(read_rotation(in, object, atom));
  return read_virial(in, object, &atom->virial);
}

static mdg_status read_frame(reader *in, json_t *object, int number, mdg_stored_frame *frame) {
  (void)snprintf(in->place, sizeof in->place, "frames[%d]", number);
  json_int_t step = 0;
  json_t *atoms = NULL;
  MDG_TRY(unpack(in, object, "{s:I, s:F, s:o, *}", "step", &step, "energy", &frame->energy, "atoms", &atoms));
  if (number == 0 && step != 0) return REFUSE(in, "step must be 0, not %lld", step);
  if (number > 0 && (step < 1 || step > MAX_STEPS))
    return REFUSE(in, "step must be from 1 to %d, not %lld", MAX_STEPS, step);
  frame->step = step;
  MDG_TRY(read_virial(in, object, &frame->virial));
  frame->atom_count = (int64_t)json_array_size(atoms);
  if (frame->atom_count == 0) return REFUSE(in, "%s must list at least one atom", "atoms");
  MDG_NEW(in->arena, frame->atom, frame->atom_count, in->error);
  for (int64_t k = 0; k < frame->atom_count; k++) {
    (void)snprintf(in->place, sizeof in->place, "frames[%d].atoms[%" PRId64 "]", number, k);
    MDG_TRY(read_atom(in, json_array_get(atoms, k), &frame->atom[k]));
  }
  return MDG_OK;
}

static mdg_status read_published(reader *in, json_t *object, mdg_published *values) {
  (void)snprintf(in->place, sizeof in->place, "published");
  MDG_TRY(unpack(in, object, "{s:F, s:F, s:F, s:F, s:F}", "lattice_constant", &values->lattice_constant,
                 "cohesive_energy", &values->cohesive_energy, "c11", &values->c11, "c12", &values->c12, "c44",
                 &values->c44));
  const mdg_system *system = in->system;
  if (!system->sw || system->type_count != 1 || strcmp(system->units.name, "metal") != 0)
    return REFUSE(in, "the case must have one Stillinger-Weber type and %s units", "metal");
  if (values->lattice_constant < system->cutoff || values->lattice_constant > 4 * system->cutoff)
    return REFUSE(in, "%s must be from one to four cut-offs", "lattice_constant");
  return MDG_OK;
}

static mdg_status read_root(reader *in, json_t *root, mdg_answers *answers) {
  json_int_t version = 0, atom_count = 0;
  MDG_TRY(unpack(in, root, "{s:I, *}", "format_version", &version));
  if (version != FORMAT_VERSION) return REFUSE(in, "format_version is %lld, not %d", version, FORMAT_VERSION);
  const char *engine = "", *units = "";
  json_t *start = NULL, *end = NULL, *published = NULL;
  MDG_TRY(unpack(in, root, "{s:I, s:s, s:s, s:I, s:[oo], s?o}", "format_version", &version, "engine", &engine, "units",
                 &units, "atom_count", &atom_count, "frames", &start, &end, "published", &published));
  if (atom_count != in->system->atom_count || strcmp(units, in->system->units.name) != 0)
    return REFUSE(in, "these are for %lld atoms in %s units, and the case has %" PRId64 " in %s units", atom_count,
                  units, in->system->atom_count, in->system->units.name);
  (void)snprintf(answers->engine, sizeof answers->engine, "%s", engine);
  MDG_TRY(read_frame(in, start, 0, &answers->start));
  MDG_TRY(read_frame(in, end, 1, &answers->end));
  answers->has_published = published != NULL;
  return published ? read_published(in, published, &answers->published) : MDG_OK;
}

mdg_status mdg_answers_read(mdg_arena *arena, const char *path, const mdg_system *system, mdg_answers *answers,
                            mdg_error *error) {
  json_error_t fault;
  json_auto_t *root = json_load_file(path, JSON_REJECT_DUPLICATES, &fault);
  if (!root && fault.line > 0) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s:%d: %s", path, fault.line, fault.text);
  if (!root) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: %s", path, fault.text);
  reader in = {arena, path, system, "stored answers", error};
  return read_root(&in, root, answers);
}
