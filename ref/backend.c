/* The reference back end: its table. */
#include <omp.h>

#include "ref/device.h"
#include "ref/forces.h"
#include "ref/potentials/pme.h"
#include "ref/potentials/sites.h"
#include "ref/step/dynamics.h"
#include "ref/step/leapfrog.h"

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  (void)error;
  mdg_ref *ref = handle;
  if (box) {
    ref->frame.box = *box;
    ref->own_list_valid = false;
  }
  mdg_ref_copy_state(&ref->state, state, ref->frame.system->atom_count);
  if (state->velocity && ref->integrator->restart) ref->integrator->restart(ref);
  return MDG_OK;
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  (void)error;
  const mdg_ref *ref = handle;
  if (box) *box = ref->frame.box;
  if (state->position) mdg_ref_place_sites(&ref->frame);
  mdg_ref_copy_state(state, &ref->state, ref->frame.system->atom_count);
  return MDG_OK;
}

static void destroy(void *handle) {
  mdg_ref *ref = handle;
  if (ref->integrator_data && ref->integrator->destroy) ref->integrator->destroy(ref);
  mdg_ref_destroy_potentials(ref);
  mdg_arena arena = ref->arena;
  mdg_arena_clear(&arena);
}

/* Threads run at different speeds when they share cores, so with several shares each the faster take more.
 * A share has a force array of its own, which limits that to systems of middling size. */
static int share_count(const mdg_ref_frame *frame) {
  const int threads = frame->threads;
  const int64_t atoms = frame->system->atom_count;
  const int64_t many = 4 * (int64_t)threads;
  const bool pays = threads > 1 && atoms >= 256 * many && atoms * many <= 1 << 25;
  return pays && frame->lists == MDG_REF_FULL_LIST ? (int)many : threads;
}

static mdg_status start(mdg_ref *ref, const mdg_system *system, const mdg_options *options, mdg_error *error) {
  ref->integrator = system->coupling ? &mdg_ref_dynamics : &mdg_ref_leapfrog;
  MDG_TRY(mdg_ref_clone_state(&ref->arena, system->state, system->atom_count, &ref->state, error));
  ref->frame = (mdg_ref_frame){.system = system,
                               .box = system->box,
                               .position = ref->state.position,
                               .orientation = ref->state.orientation,
                               .owned_count = system->atom_count,
                               .threads = mdg_ref_threads(options)};
  /* Waking a thread costs more than the forces on a few dozen atoms. */
  const int64_t useful_threads = system->atom_count / 64 + 1;
  if (ref->frame.threads > useful_threads) ref->frame.threads = (int)useful_threads;
  MDG_NEW(&ref->arena, ref->force, system->atom_count, error);
  if (ref->state.orientation) MDG_NEW(&ref->arena, ref->torque, system->atom_count, error);
  MDG_TRY(mdg_ref_create_potentials(ref, error));
  ref->frame.shares = share_count(&ref->frame);
  MDG_NEW(&ref->arena, ref->tallies, ref->frame.shares, error);
  return ref->integrator->create ? ref->integrator->create(ref, error) : MDG_OK;
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  mdg_arena arena = {0};
  mdg_ref *ref;
  MDG_NEW(&arena, ref, 1, error);
  ref->arena = arena;
  const mdg_status status = start(ref, system, options, error);
  if (status == MDG_OK)
    *handle = ref;
  else
    destroy(ref);
  return status;
}

static mdg_status set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  mdg_ref *ref = handle;
  if (first < 0 || count < 0 || count > ref->frame.system->atom_count - first)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the owned range lies outside the system");
  if (count < ref->frame.system->atom_count && mdg_ref_has_mesh(ref->frame.system))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end ref does not divide a mesh among ranges of atoms");
  ref->frame.owned_first = first;
  ref->frame.owned_count = count;
  mdg_ref_choose_lists(ref);
  return MDG_OK;
}

static mdg_status set_list(void *handle, const mdg_list *list, mdg_error *error) {
  mdg_ref *ref = handle;
  if (list && ref->frame.lists & MDG_REF_HALF_LIST && ref->frame.system->topology)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end ref takes no outside list for a molecular system");
  ref->frame.list = list ? *list : (mdg_list){0};
  ref->frame.half_list = NULL;
  ref->outside_list = list;
  ref->own_list_valid = false;
  mdg_ref_choose_lists(ref);
  return MDG_OK;
}

static mdg_status update_list(void *handle, mdg_error *error) { return mdg_ref_update_list(handle, error); }

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  return mdg_ref_forces(handle, outputs, error);
}

static const mdg_ref_integrator *integrator_of(const void *handle) { return ((const mdg_ref *)handle)->integrator; }

static mdg_status leapfrog(void *handle, mdg_error *error) { return integrator_of(handle)->leapfrog(handle, error); }

static mdg_status lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  if (virial) *virial = (mdg_mat3){0};
  return integrator_of(handle)->lincs ? integrator_of(handle)->lincs(handle, virial, error) : MDG_OK;
}

static mdg_status settle(void *handle, mdg_mat3 *virial, mdg_error *error) {
  if (virial) *virial = (mdg_mat3){0};
  return integrator_of(handle)->settle ? integrator_of(handle)->settle(handle, virial, error) : MDG_OK;
}

static mdg_status couple(void *handle, mdg_error *error) {
  return integrator_of(handle)->couple ? integrator_of(handle)->couple(handle, error) : MDG_OK;
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  for (int64_t step = 0; step < steps; step++) MDG_TRY(integrator_of(handle)->step(handle, error));
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  *sample = (mdg_sample){.box = ((const mdg_ref *)handle)->frame.box};
  return integrator_of(handle)->observe(handle, sample, error);
}

static mdg_status get_level_velocities(void *handle, mdg_vec3 *velocity, mdg_error *error) {
  const mdg_coupling *coupling = ((const mdg_ref *)handle)->frame.system->coupling;
  if (!coupling || coupling->integrator != MDG_VELOCITY_VERLET)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "only velocity Verlet has velocities at the time of the positions");
  return integrator_of(handle)->get_level_velocities(handle, velocity, error);
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  const mdg_ref_frame *frame = &((const mdg_ref *)handle)->frame;
  if (frame->half_list && !frame->list.first)
    return mdg_ref_half_list_visit(frame, atoms, count, visit, context, error);
  for (int64_t a = 0; a < count && frame->list.first; a++) {
    const int64_t i = atoms[a];
    for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++)
      visit(context, i, frame->list.neighbor[n].atom, mdg_ref_separation(frame, i, frame->list.neighbor[n]));
  }
  return MDG_OK;
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  (void)error;
  const mdg_ref *ref = handle;
  *counters = (mdg_counters){.steps = ref->steps,
                             .list_builds = ref->list_builds,
                             .list_entries = mdg_ref_list_entries(&ref->frame),
                             .host_bytes = ref->arena.bytes,
                             .peak_host_bytes = ref->arena.peak_bytes};
  return MDG_OK;
}

/* The search if there is one, then each potential, then the integrator's. */
static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  const mdg_ref *ref = handle;
  MDG_TRY(update_list(handle, error));
  const double entries = (double)mdg_ref_list_entries(&ref->frame);
  const double entry_bytes = ref->frame.half_list ? sizeof(int32_t) : sizeof(mdg_neighbor);
  const double bytes = 2.0 * (double)ref->frame.system->atom_count * sizeof(mdg_vec3) + entries * entry_bytes;
  mdg_kernel *next = kernels;
  if (ref->frame.lists) *next++ = (mdg_kernel){"search", "list", true, .bytes = bytes, .flops = 8 * entries};
  for (int p = 0; p < ref->potential_count; p++, next++) {
    *next = (mdg_kernel){.bytes = ref->potential[p]->bytes ? ref->potential[p]->bytes(&ref->frame) : bytes,
                         .flops = ref->potential[p]->flops(&ref->frame)};
    (void)snprintf(next->name, sizeof next->name, "%s", ref->potential[p]->kernel);
    (void)snprintf(next->stage, sizeof next->stage, "%s", ref->potential[p]->stage);
  }
  *count = (int32_t)(next - kernels) + ref->integrator->list_kernels(ref, next);
  return MDG_OK;
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  mdg_ref *ref = handle;
  const bool search = ref->frame.lists && chosen & 1;
  const uint64_t after_search = ref->frame.lists ? chosen >> 1 : chosen;
  const uint64_t potentials = after_search & ((UINT64_C(1) << ref->potential_count) - 1);
  const uint64_t of_integrator = after_search >> ref->potential_count;
  MDG_TRY(update_list(ref, error));
  *seconds = 0;
  if (of_integrator) MDG_TRY(ref->integrator->time_kernels(ref, of_integrator, repeats, seconds, error));
  const double start = omp_get_wtime();
  for (int32_t repeat = 0; repeat < repeats; repeat++) {
    if (search && !ref->outside_list) MDG_TRY(mdg_ref_build_list(ref, error));
    if (potentials) MDG_TRY(mdg_ref_evaluate(ref, potentials, &(mdg_outputs){0}, error));
  }
  *seconds = (*seconds + omp_get_wtime() - start) / repeats;
  return MDG_OK;
}

const mdg_backend *mdg_ref_backend(void) {
  static const mdg_backend table = {.size = sizeof table,
                                    .version = MDG_BACKEND_VERSION,
                                    .name = "ref",
                                    .description = "the reference: C with OpenMP",
                                    .precisions = MDG_DOUBLE,
                                    .describe_device = mdg_ref_describe_device,
                                    .measure_ceilings = mdg_ref_measure_ceilings,
                                    .create = create,
                                    .destroy = destroy,
                                    .set_state = set_state,
                                    .get_state = get_state,
                                    .set_owned = set_owned,
                                    .set_list = set_list,
                                    .update_list = update_list,
                                    .forces = forces,
                                    .leapfrog = leapfrog,
                                    .lincs = lincs,
                                    .settle = settle,
                                    .run = run,
                                    .observe = observe,
                                    .visit_pairs = visit_pairs,
                                    .get_counters = get_counters,
                                    .list_kernels = list_kernels,
                                    .time_kernels = time_kernels,
                                    .couple = couple,
                                    .get_level_velocities = get_level_velocities};
  return &table;
}
