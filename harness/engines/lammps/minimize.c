/* The `minimize` command and its settings. Every style is done by conjugate gradients. */
#include <inttypes.h>
#include <string.h>

#include "harness/engines/lammps/descent.h"
#include "harness/engines/lammps/lammps.h"
#include "harness/engines/lammps/reader.h"
#include "harness/model/model.h"

enum { LONG_WORK = 10000000 }; /* force evaluations times atoms: some seconds */

mdg_status mdg_lmp_min_style(mdg_lmp *lmp, mdg_words *words) {
  const char *style;
  MDG_TRY(mdg_lmp_take_style(words, &style));
  lmp->minimizer.damped = mdg_choice_index("fire|fire/old|quickmin", style) >= 0;
  lmp->minimizer.is_other = strcmp(style, "cg") != 0;
  lmp->only_output = true;
  return MDG_OK;
}

mdg_status mdg_lmp_min_modify(mdg_lmp *lmp, mdg_words *words) {
  lmp->only_output = true;
  while (mdg_words_left(words)) {
    if (mdg_take_if(words, "dmax")) {
      MDG_TRY(mdg_take_positive(words, "dmax", &lmp->minimizer.largest_move));
    } else {
      mdg_lmp_skip(&lmp->tuning, words->place, words->subject);
      words->next++;
    }
  }
  return MDG_OK;
}

/* LAMMPS's own path may end in another minimum. To time this very case, it reads the positions that were found here. */
static mdg_status keep_minimum(mdg_lmp *lmp, const mdg_system *system) {
  mdg_case *result = lmp->result;
  mdg_lmp_minimum *minimum;
  MDG_NEW(&result->arena, minimum, 1, lmp->error);
  *minimum = (mdg_lmp_minimum){.earlier = result->source.minima,
                               .step = lmp->step,
                               .tilted = lmp->box.triclinic,
                               .atom_count = system->atom_count,
                               .id = system->id,
                               .position = system->state->position};
  MDG_UNSHARE(&result->arena, minimum->id, system->atom_count, lmp->error);
  MDG_UNSHARE(&result->arena, minimum->position, system->atom_count, lmp->error);
  MDG_TRY(
      mdg_text_printf(&result->arena, &minimum->file, lmp->error, "minimum-%" PRId64 ".dump", lmp->minimizer.count));
  result->source.minima = minimum;
  char line[128];
  (void)snprintf(line, sizeof line, "read_dump %s %" PRId64 " x y%s box no", minimum->file, minimum->step,
                 system->planar ? "" : " z");
  return mdg_lmp_keep_line(lmp, line);
}

static mdg_status relax(mdg_lmp *lmp, const mdg_words *words, const mdg_system *system, mdg_descent_limits limits) {
  const int64_t affordable = (MDG_LMP_MAX_RELAXATION - lmp->minimizer.work) / system->atom_count;
  const bool capped = affordable < limits.evaluations;
  if (capped) limits.evaluations = affordable;
  mdg_descent_result reached = {0};
  if (limits.evaluations * system->atom_count > LONG_WORK)
    MDG_PROGRESS(lmp->log, "%s:%" PRId64 ": minimising %" PRId64 " atoms, with up to %" PRId64 " force evaluations",
                 words->place.path, words->place.line, system->atom_count, limits.evaluations);
  if (affordable > 0) {
    mdg_error cause;
    const mdg_status status = mdg_descend(system, &limits, &reached, &cause);
    if (status == MDG_ERROR_MEMORY) return MDG_FAIL(lmp->error, status, "%s", cause.message);
    if (status != MDG_OK) return MDG_BAD(words, "%s", cause.message);
    lmp->minimizer.work += (reached.evaluations + 1) * system->atom_count;
    lmp->step += reached.iterations;
    MDG_TRY(keep_minimum(lmp, system));
    MDG_NOTE(lmp->log,
             "%s:%" PRId64 ": minimize: %" PRId64 " iterations of cg%s took the energy from %.10g to %.10g %s",
             words->place.path, words->place.line, reached.iterations,
             lmp->minimizer.is_other ? ", in place of the script's min_style," : "", reached.first_energy,
             reached.last_energy, system->units.energy);
  }
  if (capped && reached.evaluations >= affordable)
    MDG_NOTE(lmp->log, "%s:%" PRId64 ": minimize: stopped at the limit of %d force evaluations times atoms",
             words->place.path, words->place.line, MDG_LMP_MAX_RELAXATION);
  return MDG_OK;
}

mdg_status mdg_lmp_minimize(mdg_lmp *lmp, mdg_words *words) {
  mdg_descent_limits limits = {.largest_move = lmp->minimizer.largest_move};
  MDG_TRY(mdg_take_not_negative(words, "the energy tolerance", &limits.energy_tolerance));
  MDG_TRY(mdg_take_not_negative(words, "the force tolerance", &limits.force_tolerance));
  MDG_TRY(mdg_take_integer(words, "the number of iterations", 0, INT32_MAX, &limits.iterations));
  MDG_TRY(mdg_take_integer(words, "the number of evaluations", 0, INT32_MAX, &limits.evaluations));
  MDG_TRY(mdg_words_end(words));
  lmp->only_output = true;
  lmp->minimizer.count++;

  MDG_SCOPED_CASE(now);
  MDG_TRY(mdg_lmp_export_forces(lmp, words->place, &now));
  /* In reduced units, LAMMPS's minimiser sees the energy per atom. */
  limits.energy_unit = strcmp(lmp->units.name, "lj") == 0 ? (double)lmp->atoms.count : 1;
  if (mdg_system_terms(&now.system)) MDG_TRY(relax(lmp, words, &now.system, limits));
  for (int64_t rank = 0; rank < lmp->atoms.count; rank++) {
    mdg_lmp_atom *atom = &lmp->atoms.at[lmp->atoms.by_id[rank].index];
    atom->position = now.system.state->position[rank];
    /* Damped dynamics uses the velocities as its own, and ends near rest. */
    if (lmp->minimizer.damped) atom->velocity = mdg_vec(0, 0, 0);
  }
  if (lmp->minimizer.damped) MDG_TRY(mdg_lmp_keep_line(lmp, "velocity all set 0 0 0"));
  return mdg_lmp_settle_moved(lmp, words);
}
