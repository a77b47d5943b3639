/* GROMACS's stored answers: the forces and the energy by term at the start, and variants of the case with some lines of
 * its .mdp changed. A frame after the start has only positions. */
#include "harness/engines/gromacs/gromacs.h"
#include "harness/model/model.h"

static mdg_status read_atom(const mdg_answers_reader *in, json_t *object, int64_t step, mdg_stored_atom *atom) {
  return mdg_answers_numbers(in, object, step ? "position" : "force", 3, step ? atom->position.at : atom->force.at);
}

/* A term that is left out is zero. */
static mdg_status read_terms(const mdg_answers_reader *in, json_t *object, double term[MDG_TERM_COUNT]) {
  json_t *terms = NULL;
  MDG_TRY(mdg_answers_unpack(in, object, "{s:o, *}", "terms", &terms));
  size_t known = 0;
  for (int t = 0; t < MDG_TERM_COUNT; t++) {
    MDG_TRY(mdg_answers_unpack(in, terms, "{s?F, *}", mdg_term_name((mdg_term)t), &term[t]));
    known += json_object_get(terms, mdg_term_name((mdg_term)t)) != NULL;
  }
  return known == json_object_size(terms) ? MDG_OK
                                          : MDG_ANSWERS_REFUSE(in, "%s has a name that is no energy term's", "terms");
}

static mdg_status read_totals(const mdg_answers_reader *in, json_t *object, mdg_stored_frame *frame) {
  if (frame->step > 0) return MDG_OK;
  MDG_TRY(mdg_answers_energy(in, object, &frame->energy, &frame->virial));
  return read_terms(in, object, frame->term);
}

static mdg_status read_variant(mdg_answers_reader *in, json_t *object, int number, mdg_stored_variant *variant) {
  (void)snprintf(in->place, sizeof in->place, "variants[%d]", number);
  const char *name = "";
  json_t *variables = NULL;
  MDG_TRY(mdg_answers_unpack(in, object, "{s:s, s:o, *}", "name", &name, "variables", &variables));
  MDG_TRY(mdg_answers_unpack(in, variables, "{*}"));
  MDG_TRY(mdg_text_printf(in->arena, &variant->name, in->error, "%s", name));
  MDG_NEW(in->arena, variant->variables, (int64_t)json_object_size(variables), in->error);
  for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at)) {
    const char *text = "";
    char *key, *value;
    MDG_TRY(mdg_answers_unpack(in, json_object_iter_value(at), "s", &text));
    MDG_TRY(mdg_text_printf(in->arena, &key, in->error, "%s", json_object_iter_key(at)));
    MDG_TRY(mdg_text_printf(in->arena, &value, in->error, "%s", text));
    variant->variables[variant->variable_count++] = (mdg_setting){key, value};
  }
  return mdg_answers_frame(in, object, "variants", number, 0, MDG_MAX_STORED_STEPS, &variant->frame);
}

static mdg_status read_frames(mdg_answers_reader *in, json_t *frames, json_t *variants, mdg_answers *answers) {
  json_t *start = NULL;
  MDG_TRY(mdg_answers_unpack(in, frames, "[o]", &start));
  if (variants) MDG_TRY(mdg_answers_unpack(in, variants, "[*]"));
  MDG_TRY(mdg_answers_frame(in, start, "frames", 0, 0, 0, &answers->start));
  answers->by_term = true;
  answers->variant_count = (int64_t)json_array_size(variants);
  MDG_NEW(in->arena, answers->variant, answers->variant_count, in->error);
  for (int k = 0; k < answers->variant_count; k++)
    MDG_TRY(read_variant(in, json_array_get(variants, k), k, &answers->variant[k]));
  return MDG_OK;
}

const mdg_answers_format mdg_gmx_answers = {.frames = read_frames, .totals = read_totals, .atom = read_atom};
