/* LAMMPS's stored answers: the start and the end of a short run, with all that it dumps of an atom. */
#include "harness/engines/lammps/lammps.h"

static mdg_status read_rotation(const mdg_answers_reader *in, const json_t *object, mdg_stored_atom *atom) {
  double q[4];
  MDG_TRY(mdg_answers_numbers(in, object, "orientation", 4, q));
  atom->orientation = (mdg_quaternion){q[0], q[1], q[2], q[3]};
  MDG_TRY(mdg_answers_numbers(in, object, "angular_momentum", 3, atom->angular_momentum.at));
  return mdg_answers_numbers(in, object, "torque", 3, atom->torque.at);
}

static mdg_status read_atom(const mdg_answers_reader *in, json_t *object, int64_t step, mdg_stored_atom *atom) {
  (void)step;
  MDG_TRY(mdg_answers_numbers(in, object, "position", 3, atom->position.at));
  MDG_TRY(mdg_answers_numbers(in, object, "velocity", 3, atom->velocity.at));
  MDG_TRY(mdg_answers_numbers(in, object, "force", 3, atom->force.at));
  if (in->system->state->orientation) MDG_TRY(read_rotation(in, object, atom));
  return mdg_answers_energy(in, object, &atom->energy, &atom->virial);
}

static mdg_status read_totals(const mdg_answers_reader *in, json_t *object, mdg_stored_frame *frame) {
  return mdg_answers_energy(in, object, &frame->energy, &frame->virial);
}

static mdg_status read_frames(mdg_answers_reader *in, json_t *frames, json_t *variants, mdg_answers *answers) {
  json_t *start = NULL, *end = NULL;
  if (variants) return MDG_ANSWERS_REFUSE(in, "only a molecular case has %s", "variants");
  MDG_TRY(mdg_answers_unpack(in, frames, "[oo]", &start, &end));
  MDG_TRY(mdg_answers_frame(in, start, "frames", 0, 0, 0, &answers->start));
  return mdg_answers_frame(in, end, "frames", 1, 1, MDG_MAX_STORED_STEPS, &answers->end);
}

const mdg_answers_format mdg_lmp_answers = {.frames = read_frames, .totals = read_totals, .atom = read_atom};
