/* A file of stored answers is JSON in the case's units, which datasets/regenerate.py writes:
 *
 *   format_version      1
 *   engine              the program and its version
 *   units, atom_count   those of the case, which must match
 *   frames              each with `step`, the potential `energy`, the `virial` as xx, yy, zz, xy, xz, yz, and `atoms`:
 *                       up to ten, the first, the last and a seeded sample, each with its `id`
 *
 * LAMMPS's have 14 digits and two frames. An atom has `position`, `velocity` at the same time, `force`, `energy` and
 * `virial`; an ellipsoid also `torque`, `angular_momentum` and `orientation` (w, x, y, z). An optional `published`
 * has `lattice_constant`, `cohesive_energy`, `c11`, `c12` and `c44`.
 *
 * GROMACS's have 10 digits and one frame, with the energy's `terms` by their names in `eval`. An atom has `force`.
 * They are from `gmx_d mdrun -rerun` with GMX_NBNXN_EWALD_ANALYTICAL=1; a rerun has no virial, so that is from one
 * step without constraints. `variants` are more frames, each with a `name` and the `variables` that it changes in
 * the .mdp. In one at a later step, an atom has only `position`. */
#include "harness/engines/answers.h"

#include <inttypes.h>
#include <string.h>

#include "core/json.h"
#include "harness/engines/engine.h"

enum { FORMAT_VERSION = 1 };

mdg_status mdg_answers_unpack(const mdg_answers_reader *in, json_t *value, const char *format, ...) {
  json_error_t fault;
  va_list arguments;
  va_start(arguments, format);
  const int failed = json_vunpack_ex(value, &fault, JSON_STRICT, format, arguments);
  va_end(arguments);
  return failed ? MDG_ANSWERS_REFUSE(in, "%s", fault.text) : MDG_OK;
}

mdg_status mdg_answers_numbers(const mdg_answers_reader *in, const json_t *object, const char *key, size_t count,
                               double *numbers) {
  const json_t *array = json_object_get(object, key);
  for (size_t k = 0; k < count; k++) {
    if (json_array_size(array) != count || !json_is_number(json_array_get(array, k)))
      return MDG_ANSWERS_REFUSE(in, "%s must be %zu numbers", key, count);
    numbers[k] = json_number_value(json_array_get(array, k));
  }
  return MDG_OK;
}

mdg_status mdg_answers_energy(const mdg_answers_reader *in, json_t *object, double *energy, mdg_mat3 *virial) {
  double w[6];
  MDG_TRY(mdg_answers_unpack(in, object, "{s:F, *}", "energy", energy));
  MDG_TRY(mdg_answers_numbers(in, object, "virial", 6, w));
  *virial = (mdg_mat3){{{w[0], w[3], w[4]}, {w[3], w[1], w[5]}, {w[4], w[5], w[2]}}};
  return MDG_OK;
}

static mdg_status find_atom(const mdg_answers_reader *in, json_t *object, int64_t *index) {
  json_int_t id = 0;
  MDG_TRY(mdg_answers_unpack(in, object, "{s:I, *}", "id", &id));
  for (*index = 0; *index < in->system->atom_count; ++*index)
    if (in->system->id[*index] == id) return MDG_OK;
  return MDG_ANSWERS_REFUSE(in, "the case has no atom with id %lld", id);
}

mdg_status mdg_answers_frame(mdg_answers_reader *in, json_t *object, const char *list, int number, int least, int most,
                             mdg_stored_frame *frame) {
  (void)snprintf(in->place, sizeof in->place, "%s[%d]", list, number);
  json_int_t step = 0;
  json_t *atoms = NULL;
  MDG_TRY(mdg_answers_unpack(in, object, "{s:I, s:o, *}", "step", &step, "atoms", &atoms));
  if (most == 0 && step != 0) return MDG_ANSWERS_REFUSE(in, "step must be 0, not %lld", step);
  if (step < least || step > most)
    return MDG_ANSWERS_REFUSE(in, "step must be from %d to %d, not %lld", least, most, step);
  frame->step = step;
  MDG_TRY(in->format->totals(in, object, frame));
  frame->atom_count = (int64_t)json_array_size(atoms);
  if (frame->atom_count == 0) return MDG_ANSWERS_REFUSE(in, "%s must list at least one atom", "atoms");
  MDG_NEW(in->arena, frame->atom, frame->atom_count, in->error);
  for (int64_t k = 0; k < frame->atom_count; k++) {
    (void)snprintf(in->place, sizeof in->place, "%s[%d].atoms[%" PRId64 "]", list, number, k);
    MDG_TRY(find_atom(in, json_array_get(atoms, k), &frame->atom[k].index));
    MDG_TRY(in->format->atom(in, json_array_get(atoms, k), step, &frame->atom[k]));
  }
  return MDG_OK;
}

static mdg_status read_published(mdg_answers_reader *in, json_t *object, mdg_published *values) {
  (void)snprintf(in->place, sizeof in->place, "published");
  MDG_TRY(mdg_answers_unpack(in, object, "{s:F, s:F, s:F, s:F, s:F}", "lattice_constant", &values->lattice_constant,
                             "cohesive_energy", &values->cohesive_energy, "c11", &values->c11, "c12", &values->c12,
                             "c44", &values->c44));
  const mdg_system *system = in->system;
  if (system->state->orientation || system->type_count != 1 || strcmp(system->units.name, "metal") != 0)
    return MDG_ANSWERS_REFUSE(in, "the case must have one type of point atoms, and %s units", "metal");
  if (values->lattice_constant < system->cutoff || values->lattice_constant > 4 * system->cutoff)
    return MDG_ANSWERS_REFUSE(in, "%s must be from one to four cut-offs", "lattice_constant");
  return MDG_OK;
}

static mdg_status read_root(mdg_answers_reader *in, json_t *root, mdg_answers *answers) {
  json_int_t version = 0, atom_count = 0;
  MDG_TRY(mdg_answers_unpack(in, root, "{s:I, *}", "format_version", &version));
  if (version != FORMAT_VERSION)
    return MDG_ANSWERS_REFUSE(in, "format_version is %lld, not %d", version, FORMAT_VERSION);
  const char *engine = "", *units = "";
  json_t *frames = NULL, *variants = NULL, *published = NULL;
  MDG_TRY(mdg_answers_unpack(in, root, "{s:I, s:s, s:s, s:I, s:o, s?o, s?o}", "format_version", &version, "engine",
                             &engine, "units", &units, "atom_count", &atom_count, "frames", &frames, "variants",
                             &variants, "published", &published));
  if (atom_count != in->system->atom_count || strcmp(units, in->system->units.name) != 0)
    return MDG_ANSWERS_REFUSE(in, "these are for %lld atoms in %s units, and the case has %" PRId64 " in %s units",
                              atom_count, units, in->system->atom_count, in->system->units.name);
  (void)snprintf(answers->engine, sizeof answers->engine, "%s", engine);
  MDG_TRY(in->format->frames(in, frames, variants, answers));
  answers->has_published = published != NULL;
  return published ? read_published(in, published, &answers->published) : MDG_OK;
}

mdg_status mdg_answers_read(mdg_arena *arena, const mdg_case *input, mdg_answers *answers, mdg_error *error) {
  *answers = (mdg_answers){0};
  json_auto_t *root = NULL;
  MDG_TRY(mdg_json_load(input->known_path, &root, error));
  mdg_answers_reader in = {arena, input->known_path, &input->system, input->engine->answers, "stored answers", error};
  return read_root(&in, root, answers);
}
