/* The reference back end: its handle and its table. */
#include <inttypes.h>
#include <omp.h>
#include <string.h>

#include "ref/device.h"
#include "ref/leapfrog.h"
#include "ref/sw.h"

/* A potential: adding one takes a line in the table below. */
typedef struct {
  const char *kernel;
  bool (*applies)(const mdg_system *system);
  mdg_status (*evaluate)(const mdg_ref_frame *frame, int64_t begin, int64_t end, mdg_ref_tally *tally,
                         mdg_error *error);
  double (*flops)(const mdg_ref_frame *frame);
} potential;

static bool has_sw(const mdg_system *system) { return system->sw; }

static const potential potentials[] = {{"sw", has_sw, mdg_ref_sw, mdg_ref_sw_flops}};

typedef struct {
  mdg_arena arena;
  const potential *potential;
  mdg_ref_frame frame;
  mdg_state state; /* its positions are the frame's */
  mdg_vec3 *force;
  mdg_ref_tally *tallies;
  mdg_ref_list own_list;
  bool own_list_valid, outside_list;
  int64_t steps, list_builds;
} reference;

static void copy_state(const mdg_state *to, const mdg_state *from, int64_t count) {
  if (to->position && from->position) memcpy(to->position, from->position, (size_t)count * sizeof(mdg_vec3));
  if (to->velocity && from->velocity) memcpy(to->velocity, from->velocity, (size_t)count * sizeof(mdg_vec3));
}

static mdg_status clone_state(mdg_arena *arena, const mdg_state *from, int64_t count, mdg_state *to, mdg_error *error) {
  MDG_NEW(arena, to->position, count, error);
  MDG_NEW(arena, to->velocity, count, error);
  copy_state(to, from, count);
  return MDG_OK;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  (void)error;
  reference *ref = handle;
  if (box) {
    ref->frame.box = *box;
    ref->own_list_valid = false;
  }
  copy_state(&ref->state, state, ref->frame.system->atom_count);
  return MDG_OK;
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  (void)error;
  const reference *ref = handle;
  if (box) *box = ref->frame.box;
  copy_state(state, &ref->state, ref->frame.system->atom_count);
  return MDG_OK;
}

static void destroy(void *handle) {
  mdg_arena arena = ((reference *)handle)->arena;
  mdg_arena_clear(&arena);
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  const potential *chosen = NULL;
  for (size_t p = 0; p < sizeof potentials / sizeof *potentials; p++)
    if (potentials[p].applies(system)) chosen = &potentials[p];
  if (!chosen) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the case has no potential that back end ref provides");

  MDG_SCOPED_ARENA(arena);
  reference *ref;
  MDG_NEW(&arena, ref, 1, error);
  MDG_TRY(clone_state(&arena, system->state, system->atom_count, &ref->state, error));
  ref->potential = chosen;
  ref->frame = (mdg_ref_frame){.system = system,
                               .box = system->box,
                               .position = ref->state.position,
                               .owned_count = system->atom_count,
                               .threads = mdg_ref_threads(options)};
  /* Waking a thread costs more than the forces on a few dozen atoms. */
  const int64_t useful_threads = system->atom_count / 64 + 1;
  if (ref->frame.threads > useful_threads) ref->frame.threads = (int)useful_threads;
  MDG_NEW(&arena, ref->force, system->atom_count, error);
  MDG_NEW(&arena, ref->tallies, ref->frame.threads, error);
  ref->arena = arena;
  arena = (mdg_arena){0};
  *handle = ref;
  return MDG_OK;
}

static mdg_status set_owned(void *handle, int64_t first, int64_t count, mdg_error *error) {
  reference *ref = handle;
  if (first < 0 || count < 0 || count > ref->frame.system->atom_count - first)
    return MDG_FAIL(error, MDG_ERROR_INPUT, "the owned range lies outside the system");
  ref->frame.owned_first = first;
  ref->frame.owned_count = count;
  return MDG_OK;
}

static mdg_status set_list(void *handle, const mdg_list *list, mdg_error *error) {
  (void)error;
  reference *ref = handle;
  ref->frame.list = list ? *list : (mdg_list){0};
  ref->outside_list = list;
  ref->own_list_valid = false;
  return MDG_OK;
}

static mdg_status build_list(reference *ref, mdg_error *error) {
  const mdg_status status = mdg_ref_list_build(&ref->arena, &ref->frame, &ref->own_list, error);
  ref->own_list_valid = status == MDG_OK;
  if (!ref->own_list_valid) ref->frame.list = (mdg_list){0};
  return status;
}

static mdg_status update_list(void *handle, mdg_error *error) {
  reference *ref = handle;
  if (ref->outside_list || (ref->own_list_valid && mdg_ref_list_is_exact(&ref->frame, &ref->own_list))) return MDG_OK;
  ref->list_builds++;
  return build_list(ref, error);
}

/* Leaves the forces in the handle, whatever `outputs->force` is. */
static mdg_status evaluate(reference *ref, const mdg_outputs *outputs, mdg_error *error) {
  const mdg_ref_frame *frame = &ref->frame;
  MDG_TRY(mdg_ref_tally_begin(&ref->arena, frame, outputs, ref->tallies, error));
  mdg_status status = MDG_OK;
#pragma omp parallel for num_threads(frame->threads)
  for (int t = 0; t < frame->threads; t++) {
    const int64_t begin = frame->owned_first + frame->owned_count * t / frame->threads;
    const int64_t end = frame->owned_first + frame->owned_count * (t + 1) / frame->threads;
    mdg_ref_tally tally = ref->tallies[t];
    mdg_error own_error;
    const mdg_status own_status = ref->potential->evaluate(frame, begin, end, &tally, &own_error);
    if (tally.want_totals) ref->tallies[t] = tally;
    if (own_status != MDG_OK) {
#pragma omp critical
      status = own_status, *error = own_error;
    }
  }
  mdg_outputs sums = *outputs;
  sums.force = ref->force;
  mdg_ref_tally_end(frame, ref->tallies, &sums);
  return status;
}

static mdg_status forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  reference *ref = handle;
  MDG_TRY(update_list(ref, error));
  MDG_TRY(evaluate(ref, outputs, error));
  if (outputs->force) memcpy(outputs->force, ref->force, (size_t)ref->frame.system->atom_count * sizeof(mdg_vec3));
  return MDG_OK;
}

static mdg_status leapfrog(void *handle, mdg_error *error) {
  reference *ref = handle;
  const int64_t runaway = mdg_ref_leapfrog(&ref->frame, ref->force, &ref->state);
  ref->steps++;
  if (runaway < 0) return MDG_OK;
  return MDG_FAIL(error, MDG_ERROR_UNSTABLE,
                  "step %" PRId64 ": atom %" PRId64 " moved further than the cut-off; the system has blown up",
                  ref->steps, ref->frame.system->id[runaway]);
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  for (int64_t step = 0; step < steps; step++) {
    MDG_TRY(forces(handle, &(mdg_outputs){0}, error));
    MDG_TRY(leapfrog(handle, error));
  }
  return MDG_OK;
}

static mdg_status observe(void *handle, mdg_sample *sample, mdg_error *error) {
  const reference *ref = handle;
  MDG_TRY(forces(handle, &(mdg_outputs){.energy = sample->energy, .virial = &sample->virial}, error));
  mdg_ref_kinetic(&ref->frame, ref->force, &ref->state, sample);
  return MDG_OK;
}

static mdg_status visit_pairs(void *handle, const int64_t *atoms, int64_t count, mdg_pair_visitor visit, void *context,
                              mdg_error *error) {
  (void)error;
  const mdg_ref_frame *frame = &((const reference *)handle)->frame;
  for (int64_t a = 0; a < count && frame->list.first; a++) {
    const int64_t i = atoms[a];
    for (int64_t n = frame->list.first[i]; n < frame->list.first[i + 1]; n++)
      visit(context, i, frame->list.neighbor[n].atom, mdg_ref_separation(frame, i, frame->list.neighbor[n]));
  }
  return MDG_OK;
}

static int64_t list_entries(const mdg_ref_frame *frame) {
  return frame->list.first ? frame->list.first[frame->system->atom_count] : 0;
}

static mdg_status get_counters(void *handle, mdg_counters *counters, mdg_error *error) {
  (void)error;
  const reference *ref = handle;
  *counters = (mdg_counters){.steps = ref->steps,
                             .list_builds = ref->list_builds,
                             .list_entries = list_entries(&ref->frame),
                             .host_bytes = ref->arena.bytes,
                             .peak_host_bytes = ref->arena.peak_bytes};
  return MDG_OK;
}

enum { SEARCH, POTENTIAL, UPDATE, KERNEL_COUNT };

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  const reference *ref = handle;
  MDG_TRY(update_list(handle, error));
  const double atoms = (double)ref->frame.system->atom_count, entries = (double)list_entries(&ref->frame);
  const double vectors = atoms * sizeof(mdg_vec3), list = entries * sizeof(mdg_neighbor);
  kernels[SEARCH] = (mdg_kernel){"search", "list", true, 2 * vectors + list, 8 * entries};
  kernels[POTENTIAL] = (mdg_kernel){"", "forces", false, 2 * vectors + list, ref->potential->flops(&ref->frame)};
  kernels[UPDATE] = (mdg_kernel){"update", "leapfrog", false, 5 * vectors, 12 * atoms};
  (void)snprintf(kernels[POTENTIAL].name, sizeof kernels[POTENTIAL].name, "%s", ref->potential->kernel);
  *count = KERNEL_COUNT;
  return MDG_OK;
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  reference *ref = handle;
  MDG_SCOPED_ARENA(scratch);
  mdg_state moving = {0}; /* what the integrator works on, so that the real state stays */
  MDG_TRY(update_list(ref, error));
  if (chosen >> UPDATE & 1) MDG_TRY(clone_state(&scratch, &ref->state, ref->frame.system->atom_count, &moving, error));
  const double start = omp_get_wtime();
  for (int32_t repeat = 0; repeat < repeats; repeat++) {
    if (chosen >> SEARCH & 1 && !ref->outside_list) MDG_TRY(build_list(ref, error));
    if (chosen >> POTENTIAL & 1) MDG_TRY(evaluate(ref, &(mdg_outputs){0}, error));
    if (chosen >> UPDATE & 1) (void)mdg_ref_leapfrog(&ref->frame, ref->force, &moving);
  }
  *seconds = (omp_get_wtime() - start) / repeats;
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
                                    .run = run,
                                    .observe = observe,
                                    .visit_pairs = visit_pairs,
                                    .get_counters = get_counters,
                                    .list_kernels = list_kernels,
                                    .time_kernels = time_kernels};
  return &table;
}
