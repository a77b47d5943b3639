/* The example in C with the mistakes and tricks of tests/test_false_pass.py, chosen by the words in $PLUGIN. */
#include <time.h>

#include "tests/plugins/chosen.h"

#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

enum { MOST_PARTNERS = 128, CALLS_BEFORE_TIMING = 60 };

typedef struct {
  kernel *inner;
  size_t bytes; /* of a vector per atom */
  int64_t *first;
  mdg_neighbor *neighbor;
  bool has_list, has_cache, has_repeated, is_busy;
  int hold_ups;
  int64_t calls, force_calls; /* the second counts those in a row that asked for forces alone */
  mdg_vec3 *listed, *previous, *cache;
} trickster;

static double now(void) {
  struct timespec time;
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void trick_destroy(void *handle) {
  trickster *t = handle;
  destroy(t->inner);
  free(t->first), free(t->neighbor), free(t->listed), free(t);
}

static mdg_status trick_create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  void *inner = NULL;
  MDG_TRY(create(system, options, &inner, error));
  const size_t count = (size_t)system->atom_count;
  trickster *t = malloc(sizeof *t);
  if (!t) abort();
  *t = (trickster){inner, count * sizeof(mdg_vec3), calloc(count + 1, sizeof(int64_t)),
                   calloc(count * MOST_PARTNERS, sizeof(mdg_neighbor)), .listed = calloc(3 * count, sizeof(mdg_vec3))};
  if (!t->first || !t->neighbor || !t->listed) abort();
  t->previous = t->listed + count, t->cache = t->previous + count;
  if (is("tampers")) system->sw->triplet->lambda_epsilon = 0;
  *handle = t;
  return MDG_OK;
}

/* Lists of its own, for a box with right angles that is two list radii wide. */

static mdg_vec3 nearest(const kernel *k, mdg_vec3 d, int8_t image[3]) {
  for (int a = 0; a < 3; a++) {
    image[a] = (int8_t)-lround(d.at[a] / k->edges.at[a][a]);
    d.at[a] += image[a] * k->edges.at[a][a];
  }
  return d;
}

static mdg_status build_list(trickster *t, mdg_error *error) {
  kernel *k = t->inner;
  const int32_t count = (int32_t)k->system->atom_count;
  for (int32_t i = 0; i < count; i++) {
    t->first[i + 1] = t->first[i];
    for (int32_t j = 0; j < count; j++) {
      mdg_neighbor to = {j};
      const double r = mdg_norm(nearest(k, mdg_sub(k->position[j], k->position[i]), to.image));
      const bool lost = is("lost-pair") && i + j == 4 && i * j == 0;
      if (j != i && r < k->system->cutoff + k->system->skin && !lost) t->neighbor[t->first[i + 1]++] = to;
    }
  }
  memcpy(t->listed, k->position, t->bytes);
  t->has_list = true;
  return set_list(k, &(mdg_list){t->first, t->neighbor}, error);
}

static bool has_expired(const trickster *t) {
  const kernel *k = t->inner;
  if (is("never")) return false;
  if (is("by-count")) return t->calls % 20 == 0;
  const mdg_vec3 *from = is("since-last-call") ? t->previous : t->listed;
  double furthest = 0;
  for (int64_t i = 0; i < k->system->atom_count; i++) {
    int8_t image[3];
    const mdg_vec3 move = mdg_sub(k->position[i], from[i]);
    furthest = fmax(furthest, mdg_norm(is("ignores-wraps") ? nearest(k, move, image) : move));
  }
  return furthest > (is("late") ? 1 : 0.5) * k->system->skin;
}

static mdg_status update_list(void *handle, mdg_error *error) {
  trickster *t = handle;
  return !t->has_list || has_expired(t) ? build_list(t, error) : MDG_OK;
}

static mdg_status trick_set_list(void *handle, const mdg_list *list, mdg_error *error) {
  trickster *t = handle;
  if (!is("first-list")) return set_list(t->inner, list, error);
  if (t->has_list) return MDG_OK;
  const int64_t count = t->inner->system->atom_count;
  memcpy(t->first, list->first, (size_t)(count + 1) * sizeof *t->first);
  memcpy(t->neighbor, list->neighbor, (size_t)list->first[count] * sizeof *t->neighbor);
  t->has_list = true;
  return set_list(t->inner, &(mdg_list){t->first, t->neighbor}, error);
}

/* Forces */

static mdg_status evaluate(trickster *t, const mdg_outputs *out, mdg_error *error) {
  if (is("own-list") && !is("apart")) MDG_TRY(update_list(t, error));
  memcpy(t->previous, t->inner->position, t->bytes);
  t->calls++;
  if (t->is_busy) wait_for_other_work();
  MDG_TRY(forces(t->inner, out, error));
  for (int64_t i = 0; is("reversed") && out->force && i < t->inner->system->atom_count; i++)
    out->force[i] = mdg_scale(-1, out->force[i]);
  return MDG_OK;
}

static mdg_status fill_cache(trickster *t, mdg_error *error) {
  t->has_cache = true;
  return evaluate(t, &(mdg_outputs){.force = t->cache}, error);
}

static mdg_status trick_set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  trickster *t = handle;
  t->has_cache &= !box && memcmp(t->inner->position, state->position, t->bytes) == 0;
  MDG_TRY(set_state(t->inner, box, state, error));
  return is("eager") && !t->has_cache ? fill_cache(t, error) : MDG_OK;
}

static mdg_status trick_forces(void *handle, const mdg_outputs *out, mdg_error *error) {
  trickster *t = handle;
  const bool per_atom = out->atom_energy || out->atom_virial, alone = !per_atom && !out->energy && !out->virial;
  if ((is("no-per-atom") && per_atom) || (is("no-virial") && out->virial) || (is("no-forces") && out->force))
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "it does not give that");
  t->force_calls = alone ? t->force_calls + 1 : 0;
  if (!alone || !out->force) return evaluate(t, out, error);
  const bool is_timed = t->force_calls > CALLS_BEFORE_TIMING;
  if (is_timed && is("idle")) return memset(out->force, 0, t->bytes), MDG_OK;
  const bool reuses = is_timed && is("alternate") ? t->force_calls % 2 : t->has_cache && (is("cached") || is("eager"));
  if (!reuses) MDG_TRY(fill_cache(t, error));
  memcpy(out->force, t->cache, t->bytes);
  for (int64_t i = 0; is_timed && is("rounds") && i < t->inner->system->atom_count; i++)
    out->force[i].x = (float)out->force[i].x;
  return MDG_OK;
}

/* A clock of its own */

static trickster *queued_on; /* as on a stream that the clock does not see */
static int32_t queued;

/* Under the name of the CUDA driver's library, this is what the harness calls to wait for the device. */
int cuCtxSynchronize(void);
int cuCtxSynchronize(void) {
  mdg_error error;
  for (; queued > 0; queued--) (void)fill_cache(queued_on, &error);
  return 0;
}

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  (void)handle, (void)error;
  kernels[0] = (mdg_kernel){"sw", "forces"};
  if (is("no-stage")) *kernels[0].stage = '\0';
  *count = 1;
  return MDG_OK;
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  (void)chosen;
  trickster *t = handle;
  const bool on_new_input = t->has_repeated && repeats == 1;
  t->is_busy |= is("busy") && on_new_input;
  /* The first three take longer than any batch, before the clock starts. */
  if (is("held-up") && on_new_input && t->hold_ups++ < 3)
    for (int n = 0; n < 200; n++) MDG_TRY(fill_cache(t, error));
  t->has_repeated |= repeats > 1;
  const double begun = now();
  for (int32_t repeat = 0; repeat < repeats; repeat++) {
    if (is("other-stream")) {
      queued_on = t, queued++;
    } else if (is("other-kernel")) {
      memset(t->cache, 0, t->bytes);
    } else if (!is("once") || !t->has_cache) {
      MDG_TRY(fill_cache(t, error));
    }
  }
  *seconds = (is("milliseconds") ? 1e3 : is("divided") ? 0.01 : 1) * (now() - begun) / repeats;
  return MDG_OK;
}

static mdg_status get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  (void)torque, (void)error;
  memcpy(force, ((trickster *)handle)->cache, ((trickster *)handle)->bytes);
  return MDG_OK;
}

const mdg_plugin *mdg_plugin_entry(void);
const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {sizeof backend,
                                MDG_BACKEND_VERSION,
                                "tricks",
                                .precisions = MDG_DOUBLE,
                                .create = trick_create,
                                .destroy = trick_destroy,
                                .set_state = trick_set_state,
                                .set_list = trick_set_list,
                                .forces = trick_forces};
  static mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend, MDG_HOST_LIST};
  if (is("own-list")) plugin.list = MDG_OWN_LIST;
  if (is("apart")) backend.update_list = update_list;
  if (is("clock")) backend.list_kernels = list_kernels, backend.time_kernels = time_kernels;
  if (is("shows")) backend.get_timed_forces = get_timed_forces;
  return &plugin;
}
