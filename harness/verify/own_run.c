/* Running the case's engine for the forces to verify. */
#include <inttypes.h>
#include <sys/stat.h>

#include "harness/verify/verify.h"

/* The share of the cut-off by which its force may move an atom in one step. */
static const double LONGEST_MOVE = 0.001;

/* The case's own, unless atoms overlap, as they may before a minimisation. */
static mdg_status choose_time_step(const mdg_verification *task, double *time_step, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = &task->input->system;
  mdg_outputs start;
  MDG_TRY(mdg_evaluate_once(&scratch, task->reference, system, MDG_WANT_FORCE, &start, error));
  double most = 0;
  for (int64_t i = 0; i < system->atom_count; i++) {
    if (!isfinite(mdg_norm(start.force[i])))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: the force on atom %" PRId64 " is not finite; do two atoms overlap?",
                      task->input->name, system->id[i]);
    if (system->mass[i] > 0) most = fmax(most, mdg_norm(start.force[i]) / system->mass[i]);
  }
  const double acceleration = most / system->units.mass_velocity2_to_energy;
  *time_step = fmin(system->time_step, sqrt(LONGEST_MOVE * system->cutoff / acceleration));
  return MDG_OK;
}

static mdg_status check_files(const mdg_case *input, mdg_error *error) {
  for (int64_t n = 0; n < input->files.count; n++) {
    struct stat about;
    if (stat(input->files.paths[n], &about) == 0 && !S_ISREG(about.st_mode))
      return MDG_FAIL(error, MDG_ERROR_INPUT, "%s: the engine must read it again, so it must be a regular file",
                      input->files.paths[n]);
  }
  return MDG_OK;
}

mdg_status mdg_run_engine(const mdg_verification *task, mdg_runner *runner, mdg_own_run *run, mdg_error *error) {
  *run = (mdg_own_run){.input = task->input, .log = task->log};
  MDG_TRY(check_files(task->input, error));
  MDG_TRY(choose_time_step(task, &run->time_step, error));
  return task->input->engine->run_own(runner, run, error);
}
