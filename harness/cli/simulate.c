/* mdgauge simulate */
#include <inttypes.h>

#include "core/clock.h"
#include "core/stop.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/cli/watch.h"
#include "harness/model/model.h"
#include "harness/run/choice.h"
#include "harness/run/outputs.h"

static const double PROGRESS_SECONDS = 5;

enum { TIME, POTENTIAL, KINETIC, TOTAL, TEMPERATURE, PRESSURE, CONSERVED, VOLUME, RMS, WORST, COLUMN_COUNT };
static const char *const columns[COLUMN_COUNT] = {"time",           "potential",       "kinetic",   "total",
                                                  "temperature",    "pressure",        "conserved", "volume",
                                                  "constraint_rms", "constraint_worst"};

static int column_count(const mdg_system *system) { return system->topology ? COLUMN_COUNT : CONSERVED; }

typedef struct {
  int64_t step;
  double value[COLUMN_COUNT];
} log_line;

/* JSON is printed at the end, so that a run which blows up leaves none half written. */
typedef struct {
  const mdg_system *system;
  log_line *lines;
  int64_t count, capacity;
} kept_lines;

static mdg_status observe(const mdg_instance *instance, int64_t step, log_line *line, mdg_error *error) {
  const mdg_system *system = instance->system;
  mdg_sample sample = {0};
  MDG_TRY(MDG_CALL(instance, observe, error, &sample));
  const double potential = mdg_potential_energy(sample.energy);
  /* Each engine's own: under leap-frog GROMACS averages the half steps, which is what its coupling sees. */
  const double kinetic =
      system->topology && !mdg_is_velocity_verlet(system) ? sample.kinetic_half_step : sample.kinetic;
  mdg_system now = *system;
  if (system->coupling) now.box = sample.box;
  mdg_add_matrix(&sample.virial, 1, &sample.constraint_virial);
  *line = (log_line){step,
                     {[TIME] = (double)step * system->time_step,
                      [POTENTIAL] = potential,
                      [KINETIC] = kinetic,
                      [TOTAL] = potential + kinetic,
                      [TEMPERATURE] = mdg_temperature(system, kinetic),
                      [PRESSURE] = mdg_pressure(&now, kinetic - sample.rotational, &sample.virial),
                      [CONSERVED] = potential + kinetic + sample.bath_energy,
                      [VOLUME] = mdg_determinant(&now.box.edges),
                      [RMS] = sample.constraint_rms,
                      [WORST] = sample.constraint_worst}};
  for (int c = 0; c < column_count(system); c++) {
    if (isfinite(line->value[c])) continue;
    MDG_SCOPED_ARENA(scratch);
    mdg_outputs outputs;
    mdg_error cause;
    if (mdg_finite_outputs(&scratch, instance, true, &outputs, &cause) == MDG_OK)
      mdg_error_write(&cause, "the log's '%s' is not finite", columns[c]);
    return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "step %" PRId64 ": %s", step, cause.message);
  }
  return MDG_OK;
}

static void print_heading(const mdg_system *system) {
  const mdg_units *units = &system->units;
  printf("# time in %s, energies in %s, temperature in %s, pressure in %s\n#%9s", units->time, units->energy,
         units->temperature, units->pressure, "step");
  for (int c = 0; c < column_count(system); c++) printf(" %18s", columns[c]);
  putchar('\n');
}

static mdg_status emit(const mdg_call *call, const mdg_system *system, const log_line *line, kept_lines *kept,
                       mdg_error *error) {
  if (kept) {
    MDG_UNINTERRUPTED;
    MDG_RESERVE(call->arena, kept->lines, kept->capacity, kept->count + 1, error);
    kept->lines[kept->count++] = *line;
    return MDG_OK;
  }
  printf("%10" PRId64, line->step);
  for (int c = 0; c < column_count(system); c++) printf(" %18.12g", line->value[c]);
  putchar('\n');
  return mdg_flush_output(error);
}

static mdg_status advance(const mdg_call *call, const mdg_arguments *arguments, const mdg_instance *instance,
                          int64_t steps, kept_lines *kept, mdg_error *error) {
  double reported = mdg_wall_seconds();
  for (int64_t step = 0;;) {
    log_line line;
    MDG_TRY(observe(instance, step, &line, error));
    MDG_TRY(emit(call, instance->system, &line, kept, error));
    if (step == steps) return MDG_OK;
    if (arguments->json && mdg_wall_seconds() > reported + PROGRESS_SECONDS) {
      MDG_PROGRESS(call->log, "step %" PRId64 " of %" PRId64, step, steps);
      reported = mdg_wall_seconds();
    }
    const int64_t stretch = steps - step < arguments->every ? steps - step : arguments->every;
    mdg_watch_reader(true);
    const mdg_status status = MDG_CALL(instance, run, error, stretch);
    mdg_watch_reader(false);
    MDG_TRY(status);
    step += stretch;
  }
}

typedef struct {
  mdg_system system;
  mdg_outputs outputs;
} final_state;

static mdg_status read_final_state(mdg_arena *arena, const mdg_instance *instance, final_state *last,
                                   mdg_error *error) {
  MDG_TRY(mdg_system_copy(arena, instance->system, &last->system, error));
  if (mdg_is_velocity_verlet(instance->system)) last->system.staggered = false;
  MDG_TRY(mdg_instance_snapshot(instance, &last->system, error));
  MDG_TRY(mdg_require_finite(&last->system, "position", last->system.state->position, 3, error));
  MDG_TRY(mdg_require_finite(&last->system, "velocity", last->system.state->velocity, 3, error));
  return mdg_finite_outputs(arena, instance, false, &last->outputs, error);
}

static void print_final_state(const final_state *last) {
  const mdg_system *system = &last->system;
  printf(",\n \"final_state\": {\"box\": {\"periodic\": [");
  for (int a = 0; a < 3; a++) printf("%s%s", system->box.periodic[a] ? "true" : "false", a < 2 ? ", " : "]");
  mdg_print_item("origin", &system->box.origin, MDG_VECTOR);
  mdg_print_item("edges", &system->box.edges, MDG_MATRIX);
  putchar('}');
  mdg_print_outputs(system, &last->outputs);
  mdg_print_items("positions", system->state->position, MDG_VECTOR, system->atom_count);
  mdg_print_items("velocities", system->state->velocity, MDG_VECTOR, system->atom_count);
  if (system->state->orientation) {
    mdg_print_items("orientations", system->state->orientation, MDG_QUATERNION, system->atom_count);
    mdg_print_items("angular_momenta", system->state->angular_momentum, MDG_VECTOR, system->atom_count);
  }
  putchar('}');
}

/* Leaves the object open. */
static void print_log(const kept_lines *kept) {
  const mdg_system *system = kept->system;
  printf("{\"units\": \"%s\",\n \"atoms\": %" PRId64 ",\n \"time_step\": %.17g,\n \"log\": [", system->units.name,
         system->atom_count, system->time_step);
  for (int64_t n = 0; n < kept->count; n++) {
    printf("%s\n  {\"step\": %" PRId64, n ? "," : "", kept->lines[n].step);
    for (int c = 0; c < column_count(system); c++) printf(", \"%s\": %.17g", columns[c], kept->lines[n].value[c]);
    putchar('}');
  }
  putchar(']');
}

static void print_cut_short(const void *context) {
  const kept_lines *kept = context;
  if (kept->count == 0) return;
  print_log(kept);
  puts(",\n \"cut_short\": true}");
  (void)fflush(stdout);
}

static mdg_status run_for_json(const mdg_call *call, const mdg_arguments *arguments, const mdg_instance *instance,
                               int64_t steps, mdg_error *error) {
  kept_lines kept = {instance->system};
  final_state last;
  const bool with_state = arguments->final_state;
  MDG_ON_STOP(printing, print_cut_short, &kept);
  mdg_status status = advance(call, arguments, instance, steps, &kept, error);
  if (status == MDG_OK && with_state) status = read_final_state(call->arena, instance, &last, error);
  if (status == MDG_ERROR_MEMORY || status == MDG_ERROR_DEVICE) mdg_stop_finish(&printing);
  MDG_TRY(status);
  MDG_UNINTERRUPTED;
  mdg_stop_remove(&printing);
  print_log(&kept);
  if (with_state) print_final_state(&last);
  puts("}");
  return mdg_flush_output(error);
}

static mdg_status run(mdg_call *call, const mdg_arguments *arguments, mdg_error *error) {
  if (arguments->final_state && !arguments->json) return MDG_FAIL(error, MDG_ERROR_INPUT, "--final-state needs --json");
  MDG_SCOPED_CASE(input);
  MDG_SCOPED_INSTANCE(instance);
  mdg_target target;
  MDG_TRY(mdg_load_one_case(&call->request, arguments->operands.at[0], call->log, &input, error));
  MDG_TRY(mdg_choose_one_target(call, &target, error));
  if (input.no_dynamics) return MDG_FAIL(error, MDG_ERROR_INPUT, "%s", input.no_dynamics);
  if (arguments->steps < 0 && mdg_case_steps(&input) < 0)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "%s has no run command or nsteps, so simulate needs --steps N", input.name);
  const int64_t steps = arguments->steps >= 0 ? arguments->steps : mdg_case_steps(&input);

  MDG_TRY(mdg_instance_start(&target, &input.system, &instance, error));
  if (arguments->json) return run_for_json(call, arguments, &instance, steps, error);
  print_heading(&input.system);
  return advance(call, arguments, &instance, steps, NULL, error);
}

const mdg_command mdg_simulate_command = {
    .name = "simulate",
    .operands = "CASE",
    .summary = "dynamics, logging energy, temperature and pressure",
    .details =
        "Takes steps from the case as read, with its constraints, thermostat and barostat, and logs energy,\n"
        "temperature and pressure in the case's own units. Molecules also get the conserved energy, the volume\n"
        "and the constraints' deviation. The back end is ref unless another is named.",
    .least_operands = 1,
    .most_operands = 1,
    .options = MDG_TAKES(STEPS) | MDG_TAKES(EVERY) | MDG_TAKES(FINAL_STATE) | MDG_TAKES(ATOMS) | MDG_CASE_OPTIONS |
               MDG_TARGET_OPTIONS,
    .run = run};
