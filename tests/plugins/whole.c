/* The example in C made into a whole back end, which takes its own steps on the harness's list. */
#include "tests/plugins/chosen.h"

#define mdg_plugin_entry example_entry
#include "examples/sw-c/sw.c" /* NOLINT(bugprone-suspicious-include) */
#undef mdg_plugin_entry

typedef struct {
  kernel *forces;
  mdg_vec3 *force;
  int number; /* among the handles of its process; `bench` times the first */
  int64_t steps;
  int64_t *first; /* of its own list */
  mdg_neighbor *neighbor;
  mdg_vec3 velocity[];
} mover;

static int handles;

static kernel *inner(void *handle) { return ((mover *)handle)->forces; }
static size_t bytes_of(void *handle) { return (size_t)inner(handle)->system->atom_count * sizeof(mdg_vec3); }

/* A list of its own that only `set_state` makes, for a box with right angles that is two list radii wide. */
static mdg_status search(mover *m, mdg_error *error) {
  enum { MOST_PARTNERS = 128 };
  kernel *k = m->forces;
  const int32_t count = (int32_t)k->system->atom_count;
  if (!m->first) m->first = calloc((size_t)count + 1, sizeof *m->first);
  if (!m->neighbor) m->neighbor = calloc((size_t)count + 1, MOST_PARTNERS * sizeof *m->neighbor);
  if (!m->first || !m->neighbor) abort();
  for (int32_t i = 0; i < count; i++) {
    m->first[i + 1] = m->first[i];
    for (int32_t j = 0; j < count; j++) {
      mdg_neighbor to = {j};
      mdg_vec3 d = mdg_sub(k->position[j], k->position[i]);
      for (int a = 0; a < 3; a++) {
        to.image[a] = (int8_t)-lround(d.at[a] / k->edges.at[a][a]);
        d.at[a] += to.image[a] * k->edges.at[a][a];
      }
      if (j != i && mdg_norm(d) < k->system->cutoff + k->system->skin) m->neighbor[m->first[i + 1]++] = to;
    }
  }
  return set_list(k, &(mdg_list){m->first, m->neighbor}, error);
}

static mdg_status mover_set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  if (state->velocity) memcpy(((mover *)handle)->velocity, state->velocity, bytes_of(handle));
  MDG_TRY(set_state(inner(handle), box, state, error));
  return is("own-list") ? search(handle, error) : MDG_OK;
}

static mdg_status mover_get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  (void)error;
  if (box) *box = inner(handle)->system->box, box->edges = inner(handle)->edges;
  if (state->position) memcpy(state->position, inner(handle)->position, bytes_of(handle));
  if (state->velocity) memcpy(state->velocity, ((mover *)handle)->velocity, bytes_of(handle));
  return MDG_OK;
}

static mdg_status mover_create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  void *made = NULL;
  MDG_TRY(create(system, options, &made, error));
  mover *m = calloc(1, sizeof *m + 2 * (size_t)system->atom_count * sizeof(mdg_vec3));
  if (!m) return destroy(made), MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory");
  *m = (mover){made, m->velocity + system->atom_count, ++handles};
  *handle = m;
  return mover_set_state(m, NULL, system->state, error);
}

static void mover_destroy(void *handle) {
  mover *m = handle;
  destroy(m->forces);
  free(m->first), free(m->neighbor), free(m);
}

static mdg_status mover_set_list(void *handle, const mdg_list *list, mdg_error *error) {
  return set_list(inner(handle), list, error);
}

static mdg_status mover_update_list(void *handle, mdg_error *error) {
  (void)handle, (void)error;
  return MDG_OK;
}

static mdg_status mover_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  return forces(inner(handle), outputs, error);
}

static mdg_status mover_run(void *handle, int64_t steps, mdg_error *error) {
  mover *m = handle;
  const mdg_system *system = m->forces->system;
  const double dt = system->time_step, impulse = dt / system->units.mass_velocity2_to_energy;
  /* The short runs that check a timed handle have a newer one. */
  const int stride = is("hurries") && m->number == 1 ? 32 : is("relapses") && m->number < handles ? 5 : 1;
  for (int64_t step = 0; step < steps; step++) {
    /* Runs of one step and of five take turns. The first three of one step are made the longer. */
    if (is("held-up") && m->number > 1 && m->steps < 18 && m->steps % 6 == 0)
      for (int n = 0; n < 20; n++) MDG_TRY(forces(m->forces, &(mdg_outputs){.force = m->force}, error));
    m->steps++;
    if (is("idle") && m->number == 1) continue;
    if (m->steps % stride != 0) {
      m->forces->position[0].at[0] += 1e-9; /* so that even the shortest batch moves an atom */
      continue;
    }
    if (is("always-busy") || (is("becomes-busy") && handles > 1)) wait_for_other_work();
    if (is("coasts") && m->steps > 10) {
      memset(m->force, 0, bytes_of(m));
    } else {
      MDG_TRY(forces(m->forces, &(mdg_outputs){.force = m->force}, error));
    }
    for (int64_t i = 0; i < system->atom_count; i++) {
      m->velocity[i] = mdg_add_scaled(m->velocity[i], impulse / system->mass[i], m->force[i]);
      m->forces->position[i] = mdg_add_scaled(m->forces->position[i], dt, m->velocity[i]);
    }
  }
  return MDG_OK;
}

const mdg_plugin *mdg_plugin_entry(void);
const mdg_plugin *mdg_plugin_entry(void) {
  static const mdg_backend backend = {.size = sizeof backend,
                                      .version = MDG_BACKEND_VERSION,
                                      .name = "whole",
                                      .precisions = MDG_DOUBLE,
                                      .create = mover_create,
                                      .destroy = mover_destroy,
                                      .set_state = mover_set_state,
                                      .get_state = mover_get_state,
                                      .set_list = mover_set_list,
                                      .update_list = mover_update_list,
                                      .forces = mover_forces,
                                      .run = mover_run};
  static mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend, MDG_HOST_LIST};
  if (is("own-list")) plugin.list = MDG_OWN_LIST;
  return &plugin;
}
