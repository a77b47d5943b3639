/* --backend lammps: each entry is a request to the process that holds the instance's LAMMPS. */
#include "harness/backends/lammps.h"

#include <omp.h>
#include <string.h>

#include "harness/engines/lammps/library/library.h"
#include "harness/model/model.h"
#include "harness/model/outputs.h"

typedef struct {
  mdg_wrapper base; /* for its arena */
  const mdg_system *system;
  mdg_lmp_remote *remote;
} engine;

static void destroy(void *handle) {
  mdg_lmp_release(&((engine *)handle)->remote);
  mdg_wrapper_destroy(handle);
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  const engine *e = handle;
  return mdg_lmp_set_state(e->remote, e->system->atom_count, box, state, error);
}

/* Its steps turn nothing, so the angular momenta stay the system's. */
static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  const engine *e = handle;
  const size_t n = (size_t)e->system->atom_count;
  const mdg_lmp_request request = {MDG_LMP_GET, mdg_lmp_state_bits(box, state)};
  const mdg_lmp_parts parts = {.received = {{state->position, n * sizeof(mdg_vec3)},
                                            {state->velocity, n * sizeof(mdg_vec3)},
                                            {state->orientation, n * sizeof(mdg_quaternion)},
                                            {box, sizeof *box}}};
  if (state->angular_momentum != e->system->state->angular_momentum)
    mdg_state_copy(&(mdg_state){.angular_momentum = state->angular_momentum}, e->system->state, e->system->atom_count);
  return mdg_lmp_ask(e->remote, &request, &parts, error);
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  const engine *e = handle;
  const unsigned possible = e->system->state->orientation ? MDG_WANT_ALL : MDG_WANT_ALL & ~MDG_WANT_TORQUE;
  const mdg_outputs wanted = mdg_outputs_select(outputs, possible);
  mdg_lmp_parts parts = {0};
  mdg_lmp_output_parts(&wanted, e->system->atom_count, parts.received);
  return mdg_lmp_ask(e->remote, &(mdg_lmp_request){MDG_LMP_EVALUATE, mdg_outputs_held(&wanted)}, &parts, error);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  return mdg_lmp_ask(((engine *)handle)->remote, &(mdg_lmp_request){MDG_LMP_RUN, .count = steps}, &(mdg_lmp_parts){0},
                     error);
}

static mdg_status describe_device(const mdg_options *options, mdg_device *device, mdg_error *error) {
  return mdg_ref_backend()->describe_device(&(mdg_options){MDG_DOUBLE, options->threads}, device, error);
}

static mdg_status open_engine(const mdg_target *target, const mdg_system *system, mdg_instance *instance,
                              mdg_error *error) {
  const mdg_options *options = &target->options;
  const char *suffix = mdg_is_variant(target) ? options->settings[options->setting_count - 1].value : "";
  MDG_TRY(mdg_wrapper_new(target->backend, system, sizeof(engine), instance, error));
  engine *e = instance->handle;
  e->system = system;
  return mdg_lmp_open_system(system, suffix, options->threads ? options->threads : omp_get_max_threads(), &e->remote,
                             error);
}

static const mdg_variant variants[] = {
    {"suffix", "none|omp|opt|intel|gpu|kk", "accelerated styles, which are held against the plain ones"}, {NULL}};

const mdg_adapter mdg_lammps_adapter = {
    .table = {.size = sizeof(mdg_backend),
              .version = MDG_BACKEND_VERSION,
              .name = "lammps",
              .description = "your own liblammps, which runs the script as lmp would",
              .precisions = MDG_DOUBLE,
              .variants = variants,
              .describe_device = describe_device,
              .destroy = destroy,
              .set_state = set_state,
              .get_state = get_state,
              .forces = forces,
              .run = run},
    .open = open_engine,
    .reads_input = true,
    .takes_opaque = true};
