#include "harness/engines/answers.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "core/json.h"
#include "core/text.h"
#include "harness/model/model.h"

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

static mdg_status read_atom(const reader *in, json_t *object, int64_t step, mdg_stored_atom *atom) {
  json_int_t id = 0;
  MDG_TRY(unpack(in, object, "{s:I, *}", "id", &id));
  MDG_TRY(find_atom(in, id, &atom->index));
  if (in->system->nonbonded)
    return read_numbers(in, object, step ? "position" : "force", 3, step ? atom->position.at : atom->force.at);
  MDG_TRY(unpack(in, object, "{s:F, *}", "energy", &atom->energy));
  MDG_TRY(read_numbers(in, object, "position", 3, atom->position.at));
  MDG_TRY(read_numbers(in, object, "velocity", 3, atom->velocity.at));
  MDG_TRY(read_numbers(in, object, "force", 3, atom->force.at));
  if (in->system->state->orientation) MDG_TRY(read_rotation(in, object, atom));
  return read_virial(in, object, &atom->virial);
}

/* A term that is left out is zero. */
static mdg_status read_terms(const reader *in, json_t *object, double term[MDG_TERM_COUNT]) {
  json_t *terms = NULL;
  MDG_TRY(unpack(in, object, "{s:o, *}", "terms", &terms));
  size_t known = 0;
  for (int t = 0; t < MDG_TERM_COUNT; t++) {
    MDG_TRY(unpack(in, terms, "{s?F, *}", mdg_term_name((mdg_term)t), &term[t]));
    known += json_object_get(terms, mdg_term_name((mdg_term)t)) != NULL;
  }
  return known == json_object_size(terms) ? MDG_OK : REFUSE(in, "%s has a name that is no energy term's", "terms");
}

static mdg_status read_totals(const reader *in, json_t *object, mdg_stored_frame *frame) {
  if (in->system->nonbonded && frame->step > 0) return MDG_OK;
  MDG_TRY(unpack(in, object, "{s:F, *}", "energy", &frame->energy));
  MDG_TRY(read_virial(in, object, &frame->virial));
  return in->system->nonbonded ? read_terms(in, object, frame->term) : MDG_OK;
}

/* Item `number` of `list`, whose step must lie from `least` to `most`. */
static mdg_status read_frame(reader *in, json_t *object, const char *list, int number, int least, int most,
                             mdg_stored_frame *frame) {
  (void)snprintf(in->place, sizeof in->place, "%s[%d]", list, number);
  json_int_t step = 0;
  json_t *atoms = NULL;
  MDG_TRY(unpack(in, object, "{s:I, s:o, *}", "step", &step, "atoms", &atoms));
  if (most == 0 && step != 0) return REFUSE(in, "step must be 0, not %lld", step);
  if (step < least || step > most) return REFUSE(in, "step must be from %d to %d, not %lld", least, most, step);
  frame->step = step;
  MDG_TRY(read_totals(in, object, frame));
  frame->atom_count = (int64_t)json_array_size(atoms);
  if (frame->atom_count == 0) return REFUSE(in, "%s must list at least one atom", "atoms");
  MDG_NEW(in->arena, frame->atom, frame->atom_count, in->error);
  for (int64_t k = 0; k < frame->atom_count; k++) {
    (void)snprintf(in->place, sizeof in->place, "%s[%d].atoms[%" PRId64 "]", list, number, k);
    MDG_TRY(read_atom(in, json_array_get(atoms, k), step, &frame->atom[k]));
  }
  return MDG_OK;
}

static mdg_status read_variant(reader *in, json_t *object, int number, mdg_stored_variant *variant) {
  (void)snprintf(in->place, sizeof in->place, "variants[%d]", number);
  const char *name = "";
  json_t *variables = NULL;
  MDG_TRY(unpack(in, object, "{s:s, s:o, *}", "name", &name, "variables", &variables));
  MDG_TRY(unpack(in, variables, "{*}"));
  MDG_TRY(mdg_text_printf(in->arena, &variant->name, in->error, "%s", name));
  MDG_NEW(in->arena, variant->variables, (int64_t)json_object_size(variables), in->error);
  for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at)) {
    const char *text = "";
    char *key, *value;
    MDG_TRY(unpack(in, json_object_iter_value(at), "s", &text));
    MDG_TRY(mdg_text_printf(in->arena, &key, in->error, "%s", json_object_iter_key(at)));
    MDG_TRY(mdg_text_printf(in->arena, &value, in->error, "%s", text));
    variant->variables[variant->variable_count++] = (mdg_setting){key, value};
  }
  return read_frame(in, object, "variants", number, 0, MAX_STEPS, &variant->frame);
}

static mdg_status read_molecular(reader *in, json_t *frames, json_t *variants, mdg_answers *answers) {
  json_t *start = NULL;
  MDG_TRY(unpack(in, frames, "[o]", &start));
  if (variants) MDG_TRY(unpack(in, variants, "[*]"));
  MDG_TRY(read_frame(in, start, "frames", 0, 0, 0, &answers->start));
  answers->variant_count = (int64_t)json_array_size(variants);
  MDG_NEW(in->arena, answers->variant, answers->variant_count, in->error);
  for (int k = 0; k < answers->variant_count; k++)
    MDG_TRY(read_variant(in, json_array_get(variants, k), k, &answers->variant[k]));
  return MDG_OK;
}

static mdg_status read_trajectory(reader *in, json_t *frames, const json_t *variants, mdg_answers *answers) {
  json_t *start = NULL, *end = NULL;
  if (variants) return REFUSE(in, "only a molecular case has %s", "variants");
  MDG_TRY(unpack(in, frames, "[oo]", &start, &end));
  MDG_TRY(read_frame(in, start, "frames", 0, 0, 0, &answers->start));
  return read_frame(in, end, "frames", 1, 1, MAX_STEPS, &answers->end);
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
  json_t *frames = NULL, *variants = NULL, *published = NULL;
  MDG_TRY(unpack(in, root, "{s:I, s:s, s:s, s:I, s:o, s?o, s?o}", "format_version", &version, "engine", &engine,
                 "units", &units, "atom_count", &atom_count, "frames", &frames, "variants", &variants, "published",
                 &published));
  if (atom_count != in->system->atom_count || strcmp(units, in->system->units.name) != 0)
    return REFUSE(in, "these are for %lld atoms in %s units, and the case has %" PRId64 " in %s units", atom_count,
                  units, in->system->atom_count, in->system->units.name);
  (void)snprintf(answers->engine, sizeof answers->engine, "%s", engine);
  MDG_TRY(in->system->nonbonded ? read_molecular(in, frames, variants, answers)
                                : read_trajectory(in, frames, variants, answers));
  answers->has_published = published != NULL;
  return published ? read_published(in, published, &answers->published) : MDG_OK;
}

mdg_status mdg_answers_read(mdg_arena *arena, const char *path, const mdg_system *system, mdg_answers *answers,
                            mdg_error *error) {
  *answers = (mdg_answers){0};
  json_auto_t *root = NULL;
  MDG_TRY(mdg_json_load(path, &root, error));
  reader in = {arena, path, system, "stored answers", error};
  return read_root(&in, root, answers);
}
