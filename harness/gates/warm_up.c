/* On a perfect lattice every force is zero, and so is every error in one. The gates start from a disturbed state. */
#include <inttypes.h>
#include <string.h>

#include "harness/gates/each.h"
#include "harness/gates/opaque/gates.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"
#include "harness/model/random.h"
#include "harness/model/sites.h"

enum { DEFAULT_STEPS = 100, FEW_ATOMS = 4 };

mdg_status mdg_take_steps(const mdg_target *target, int64_t steps, mdg_system *warm, mdg_error *error) {
  MDG_SCOPED_INSTANCE(instance);
  MDG_TRY(mdg_instance_start(target, warm, &instance, error));
  MDG_TRY(MDG_CALL(&instance, run, error, steps));
  return mdg_instance_snapshot(&instance, warm, error);
}

/* A few atoms can all be passing through their places of rest at once, where an error relative to the force means
 * nothing. They need a force that mixed precision resolves to well under the limit on the RMS error. */
static mdg_status is_too_quiet(const mdg_system *warm, bool *quiet, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_direct direct;
  MDG_TRY(mdg_direct_sum(&scratch, warm, mdg_resolution_of(warm, MDG_MIXED), &direct, error));
  *quiet = mdg_direct_force_signal(&direct, warm->atom_count) <= (warm->atom_count <= FEW_ATOMS ? 5000 : 1);
  return MDG_OK;
}

/* Leaves the atoms as they were if no displacement helps, as when none are in range of each other. */
static mdg_status displace_if_quiet(const mdg_case *input, uint64_t seed, const mdg_log *log, const mdg_system *warm,
                                    mdg_error *error) {
  if (mdg_has_constraints(warm)) return MDG_OK;
  bool quiet;
  MDG_TRY(is_too_quiet(warm, &quiet, error));
  if (!quiet) return MDG_OK;

  MDG_SCOPED_ARENA(scratch);
  mdg_system moved;
  gsl_rng random;
  MDG_TRY(mdg_system_copy(&scratch, warm, &moved, error));
  MDG_TRY(mdg_random_new(&scratch, seed, &random, error));
  const int tries = warm->atom_count <= FEW_ATOMS ? 64 : 1;
  double reach = 0;
  for (int n = 0; n < tries && quiet; n++) {
    /* At first about as far as atoms stray in a warm solid. */
    reach = warm->cutoff / 25 * (1 + n / 16.0);
    for (int64_t i = 0; i < warm->atom_count; i++) {
      const double distance = reach * gsl_rng_uniform(&random);
      moved.state->position[i] = mdg_add_scaled(warm->state->position[i], distance, mdg_random_direction(&random));
      if (warm->planar) moved.state->position[i].z = warm->state->position[i].z;
    }
    MDG_TRY(is_too_quiet(&moved, &quiet, error));
  }
  if (quiet) return MDG_OK;
  memcpy(warm->state->position, moved.state->position, (size_t)warm->atom_count * sizeof(mdg_vec3));
  mdg_place_sites(warm);
  MDG_NOTE(log, "%s has next to no forces as it stands, so its atoms are moved at random by up to %.3g %s", input->name,
           reach, warm->units.length);
  return MDG_OK;
}

static int64_t steps_of_warm_up(const mdg_case *input) {
  return input->warmup_steps < 0 ? DEFAULT_STEPS : input->warmup_steps;
}

/* A script without `run` asks for no steps, but `nsteps = -1` for steps without end, which stays -1. */
static int64_t steps_asked(const mdg_case *input) {
  return !input->own_warmup && input->warmup_steps < 0 ? 0 : mdg_case_steps(input);
}

static mdg_status blows_up_within(const mdg_system *start, const mdg_target *target, int64_t steps, bool *blows_up,
                                  mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system copy;
  MDG_TRY(mdg_system_copy(&scratch, start, &copy, error));
  const mdg_status status = steps > 0 ? mdg_take_steps(target, steps, &copy, error) : MDG_OK;
  *blows_up = status == MDG_ERROR_UNSTABLE;
  return *blows_up ? MDG_OK : status;
}

mdg_status mdg_blows_up_unasked(const mdg_case *input, const mdg_target *reference, bool *unasked, mdg_error *error) {
  const int64_t asked = steps_asked(input);
  *unasked = false;
  if (input->built_in || asked < 0 || asked >= steps_of_warm_up(input)) return MDG_OK;
  bool in_asked_steps;
  MDG_TRY(blows_up_within(&input->system, reference, asked, &in_asked_steps, error));
  return in_asked_steps ? MDG_OK : blows_up_within(&input->system, reference, steps_of_warm_up(input), unasked, error);
}

/* The forces that passed the gates stand in for the reference's. */
static mdg_status settle_without_reference(const mdg_trial *trial, const char *cause, bool *settled, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system end;
  MDG_TRY(mdg_system_copy(&scratch, trial->warm, &end, error));
  const mdg_status status = mdg_leapfrog_on_forces(trial->target, trial->warm, DEFAULT_STEPS, end.state, error);
  if (status == MDG_ERROR_MEMORY) return status;
  *settled = status == MDG_ERROR_UNSTABLE;
  for (int64_t i = 0; i < end.atom_count; i++)
    *settled |= mdg_norm(end.state->velocity[i]) * end.time_step > end.cutoff;
  if (!*settled) return MDG_OK;
  return mdg_gate_cannot_tell(
      trial, (mdg_measurement){"timing", NULL, NAN, NAN, NULL}, error,
      "the timed steps blow up (%s), as do steps on the forces that passed the gates; a shorter "
      "time step or a relaxed start would let it tell",
      cause);
}

mdg_status mdg_settle_unstable_timing(const mdg_trial *trial, const char *cause, bool *settled, mdg_error *error) {
  *settled = false;
  if (mdg_is_opaque(trial->warm)) return settle_without_reference(trial, cause, settled, error);
  if (trial->input->built_in || steps_asked(trial->input) != 0) return MDG_OK;
  *settled = mdg_target_is_reference(trial);
  if (!*settled) MDG_TRY(blows_up_within(trial->warm, trial->reference, DEFAULT_STEPS, settled, error));
  if (!*settled) return MDG_OK;
  json_t *details = json_object();
  mdg_set_finding(details, "the timed steps, which the input does not ask for, blow up on the reference too (%s)",
                  cause);
  return mdg_gate_cannot_tell(trial, (mdg_measurement){"timing", NULL, NAN, NAN, details}, error,
                              "the timed steps blow up on the reference too; a shorter time step or a relaxed start "
                              "would let it tell");
}

/* Without a reference nothing can be trusted to take steps, or to say whether the atoms are on a lattice. */
static mdg_status scatter(const mdg_case *input, uint64_t seed, const mdg_log *log, const mdg_system *warm,
                          mdg_error *error) {
  mdg_system bare = *warm;
  bare.opaque = NULL;
  const double apart = mdg_atom_spacing(&bare), cutoff = warm->opaque->cutoff;
  /* Where the atoms are a little out of each other's range, some are brought well into it. */
  const double to_meet = apart < 2 * cutoff ? (apart - 0.85 * cutoff) / 2 : 0;
  const double distance = fmax(0.03 * mdg_atom_spacing(warm), to_meet);
  MDG_NOTE(log, "%s is gated without a reference, with each atom moved at random by %.2g %s", input->name, distance,
           warm->units.length);
  return mdg_scatter_atoms(warm, distance, seed, error);
}

mdg_status mdg_warm_up(mdg_arena *arena, const mdg_case *input, const mdg_target *target, uint64_t seed,
                       const mdg_log *log, mdg_system *warm, mdg_error *error) {
  MDG_TRY(mdg_require_potential(&input->system, error));
  MDG_TRY(mdg_system_copy(arena, &input->system, warm, error));
  if (mdg_is_opaque(warm)) return scatter(input, seed, log, warm, error);
  const mdg_backend *backend = target->backend;
  const bool can_step = !input->no_dynamics && backend->run && backend->set_state && backend->get_state;
  const int64_t steps = can_step ? steps_of_warm_up(input) : 0;
  if (steps > 0) {
    MDG_PROGRESS(log, "warming up %s: %" PRId64 " steps on %s", input->name, steps, backend->name);
    MDG_TRY(mdg_take_steps(target, steps, warm, error));
    const double still = 1e-6 * mdg_scales_of(warm).energy * (double)warm->atom_count;
    if (warm->atom_count > FEW_ATOMS && mdg_kinetic_energy(warm) > still) return MDG_OK;
  }
  return displace_if_quiet(input, seed, log, warm, error);
}
