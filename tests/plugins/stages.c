/* Small plug-ins for tests/test_plugin.py, chosen by the variable $PLUGIN: one stage each, right or faulty, and tables
 * that must be refused. The LINCS is for constraints without triangles, and takes no care for speed. */
#include <mdgauge/plugin.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/plugins/chosen.h"

typedef struct {
  const mdg_system *system;
  mdg_box box;
  size_t bytes;
  mdg_vec3 *velocity, *start, *force;
  int64_t repeats; /* of one start of a step, which only timing makes many of */
  mdg_vec3 position[];
} kernel;

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  (void)options;
  const size_t count = (size_t)system->atom_count;
  kernel *k = calloc(1, sizeof *k + 4 * count * sizeof(mdg_vec3));
  if (!k) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory");
  *k = (kernel){system,
                system->box,
                count * sizeof(mdg_vec3),
                k->position + count,
                k->position + 2 * count,
                k->position + 3 * count};
  *handle = k;
  return MDG_OK;
}

static mdg_status copy(const kernel *k, mdg_vec3 *to, const mdg_vec3 *from, mdg_error *error) {
  (void)error;
  if (to && from) memcpy(to, from, k->bytes);
  return MDG_OK;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  kernel *k = handle;
  if (box) k->box = *box;
  MDG_TRY(copy(k, k->position, state->position, error));
  return copy(k, k->velocity, state->velocity, error);
}

static mdg_status get_state(void *handle, mdg_box *box, const mdg_state *state, mdg_error *error) {
  const kernel *k = handle;
  if (box) *box = k->box;
  MDG_TRY(copy(k, state->position, k->position, error));
  return copy(k, state->velocity, k->velocity, error);
}

static mdg_status set_step_start(void *handle, const mdg_vec3 *position, mdg_error *error) {
  kernel *k = handle;
  k->repeats = memcmp(k->start, position, k->bytes) == 0 ? k->repeats + 1 : 0;
  return copy(k, k->start, position, error);
}

static mdg_status set_forces(void *handle, const mdg_vec3 *force, const mdg_vec3 *torque, mdg_error *error) {
  (void)torque;
  return copy(handle, ((kernel *)handle)->force, force, error);
}

static mdg_status leapfrog(void *handle, mdg_error *error) {
  (void)error;
  kernel *k = handle;
  const mdg_system *system = k->system;
  const double impulse = (is("wrong") ? 1.001 : 1) * system->time_step / system->units.mass_velocity2_to_energy;
  for (int64_t i = 0; i < system->atom_count; i++) {
    k->velocity[i] = mdg_add_scaled(k->velocity[i], impulse / system->mass[i], k->force[i]);
    k->position[i] = mdg_add_scaled(k->position[i], system->time_step, k->velocity[i]);
  }
  return MDG_OK;
}

typedef struct {
  const int32_t *atom;
  mdg_vec3 old, unit;
  double scale, term, sum;
} row;

static mdg_vec3 bond(const kernel *k, const mdg_vec3 *position, const int32_t atom[2]) {
  mdg_vec3 d = mdg_sub(position[atom[0]], position[atom[1]]);
  for (int a = 2; a >= 0; a--) d = mdg_add_scaled(d, -round(d.at[a] / k->box.edges.at[a][a]), k->box.edges.row[a]);
  return d;
}

/* A = I - S B M^-1 B^T S, applied to the rows' terms. */
static void multiply(const kernel *k, row *rows, const row *end) {
  const double *mass = k->system->mass;
  memset(k->force, 0, k->bytes);
  for (const row *r = rows; r < end; r++)
    for (int side = 0; side < 2; side++) {
      const int32_t i = r->atom[side];
      k->force[i] = mdg_add_scaled(k->force[i], (1 - 2 * side) * r->scale * r->term / mass[i], r->unit);
    }
  for (row *r = rows; r < end; r++)
    r->term -= r->scale * mdg_dot(r->unit, mdg_sub(k->force[r->atom[0]], k->force[r->atom[1]]));
}

/* `push` is mass times the first atom's move, and `old` the bond at the start of the step. */
static void push_apart(kernel *k, const int32_t atom[2], mdg_vec3 old, mdg_vec3 push, mdg_mat3 *virial) {
  const mdg_system *system = k->system;
  const double dt = system->time_step;
  if (virial) mdg_add_outer(virial, system->units.mass_velocity2_to_energy / (dt * dt), old, push);
  for (int side = 0; side < 2; side++) {
    const int32_t i = atom[side];
    k->position[i] = mdg_add_scaled(k->position[i], (1 - 2 * side) / system->mass[i], push);
    k->velocity[i] = mdg_add_scaled(k->velocity[i], (1 - 2 * side) / system->mass[i] / dt, push);
  }
}

static void project(kernel *k, row *rows, bool first, mdg_mat3 *virial) {
  const mdg_system *system = k->system;
  const row *end = rows + system->topology->constraint_count;
  for (row *r = rows; r < end; r++) {
    const double d = system->topology->constraint[r - rows].length;
    const mdg_vec3 now = bond(k, k->position, r->atom);
    r->sum = r->term = r->scale * (first ? mdg_dot(r->unit, now) - d : d - sqrt(2 * d * d - mdg_dot(now, now)));
  }
  for (int n = 0; n < system->topology->lincs_order; n++) {
    multiply(k, rows, end);
    for (row *r = rows; r < end; r++) r->sum += r->term;
  }
  for (const row *r = rows; r < end; r++)
    push_apart(k, r->atom, r->old, mdg_scale(-r->scale * r->sum, r->unit), virial);
}

static mdg_status lincs(void *handle, mdg_mat3 *virial, mdg_error *error) {
  kernel *k = handle;
  const mdg_topology *topology = k->system->topology;
  if (is("idle") && k->repeats > 3) return MDG_OK;
  row *rows = calloc((size_t)topology->constraint_count, sizeof *rows);
  if (!rows) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory");
  for (int64_t c = 0; c < topology->constraint_count; c++) {
    const int32_t *atom = topology->constraint[c].atom;
    const mdg_vec3 old = bond(k, k->start, atom);
    const double scale = 1 / sqrt(1 / k->system->mass[atom[0]] + 1 / k->system->mass[atom[1]]);
    rows[c] = (row){atom, old, mdg_scale(1 / mdg_norm(old), old), scale};
  }
  if (virial) *virial = (mdg_mat3){0};
  for (int n = 0; n <= topology->lincs_iterations - is("wrong"); n++) project(k, rows, n == 0, virial);
  free(rows);
  return MDG_OK;
}

/* SHAKE, run to convergence, has the solution that SETTLE has. */
static mdg_status settle(void *handle, mdg_mat3 *virial, mdg_error *error) {
  (void)error;
  kernel *k = handle;
  const mdg_topology *topology = k->system->topology;
  const double *mass = k->system->mass;
  if (virial) *virial = (mdg_mat3){0};
  for (const mdg_settle *water = topology->settle; water < topology->settle + topology->settle_count; water++)
    for (int n = 0; n < (is("wrong") ? 6 : 450); n++) {
      const int32_t atom[2] = {water->atom[n % 3], water->atom[(n + 1) % 3]};
      const double d = n % 3 == 1 ? water->hh : water->oh;
      const mdg_vec3 old = bond(k, k->start, atom), now = bond(k, k->position, atom);
      const double amount =
          (d * d - mdg_dot(now, now)) / (2 * mdg_dot(old, now) * (1 / mass[atom[0]] + 1 / mass[atom[1]]));
      push_apart(k, atom, old, mdg_scale(amount, old), virial);
    }
  return MDG_OK;
}

static void crash(void) {
  (void)signal(SIGSEGV, SIG_DFL); /* or a sanitizer would turn it into an exit status */
  (void)raise(SIGSEGV);
}

static mdg_status broken_forces(void *handle, const mdg_outputs *outputs, mdg_error *error) {
  (void)handle, (void)outputs;
  (void)puts("this line must not reach the JSON");
  (void)fflush(stdout);
  if (is("crash")) crash();
  if (is("exit")) _exit(0);
  while (is("hang")) (void)pause();
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "the device fell off the bus");
}

static mdg_status absent(const mdg_options *options, mdg_device *device, mdg_error *error) {
  (void)options, (void)device;
  return MDG_FAIL(error, MDG_ERROR_UNAVAILABLE, "there is no such device here");
}

static mdg_status launch(void *handle, const struct mdg_device_job *job, mdg_error *error) {
  (void)handle, (void)job;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "it has no kernel");
}

const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {sizeof backend,           MDG_BACKEND_VERSION,   "small",
                                .precisions = MDG_DOUBLE, .create = create,      .destroy = free,
                                .set_state = set_state,   .get_state = get_state};
  static mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend, .set_forces = set_forces,
                              .set_step_start = set_step_start};
  if (is("loading")) crash();
  if (is("forces")) backend.forces = broken_forces;
  if (is("leapfrog")) backend.leapfrog = leapfrog;
  if (is("lincs")) backend.lincs = lincs;
  if (is("settle")) backend.settle = settle;
  if (is("launch")) plugin.launch = launch;
  if (is("clusters")) plugin.list = MDG_CLUSTER_LIST;
  if (is("host-list")) plugin.list = MDG_HOST_LIST;
  if (is("absent")) backend.describe_device = absent;
  if (is("version")) backend.version++;
  if (is("sizeless")) backend.size = 0;
  if (is("named")) backend.name = "ref";
  if (is("startless")) plugin.set_step_start = NULL;
  if (is("older")) {
    /* What lies past the end of a shorter table must not be read. */
    backend.size = offsetof(mdg_backend, lincs);
    memset((char *)&backend + backend.size, 0xff, sizeof backend - backend.size);
    plugin.size = offsetof(mdg_plugin, set_step_start);
  }
  return &plugin;
}
