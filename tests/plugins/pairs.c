/* A plug-in for the Lennard-Jones and Coulomb pair terms of a molecular system, from docs/nonbonded.md. Words in
 * $PLUGIN: "lj" or "coulomb" for that term alone, "clock" for a clock of its own, and the faults below. */
#include <mdgauge/plugin.h>
#include <time.h>

#include "tests/plugins/chosen.h"

enum { LJ = 1U << MDG_TERM_LJ, COULOMB = 1U << MDG_TERM_COULOMB };

/* A function of the distance, and its derivative. */
typedef struct {
  double value, slope;
} curve;

/* r^-p - a s^3 / 3 - b s^4 / 4 - c, where s is the distance past the start of the switch. */
typedef struct {
  double p, a, b, c;
} power;

typedef struct {
  const mdg_system *system;
  uint32_t terms;
  power six, twelve;
  double lj_error, coulomb_error; /* relative, of the forces */
  bool forgets_exclusions, writes_mesh, tires;
  int64_t calls_for_forces; /* in a row, with no other output */
  mdg_mat3 edges;
  mdg_list list;
  mdg_vec3 *position, *timed_force;
  bool *excluded; /* from the atom in hand */
} kernel;

static power modified_power(const mdg_nonbonded *form, double p) {
  const double cutoff = form->lj_cutoff, start = form->lj_switch, width = cutoff - start;
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT) return (power){.p = p, .c = pow(cutoff, -p)};
  if (form->lj_modifier != MDG_LJ_FORCE_SWITCH) return (power){.p = p};
  const double scale = p / pow(cutoff, p + 2) / (width * width);
  const double a = -scale * ((p + 4) * cutoff - (p + 1) * start);
  const double b = scale * ((p + 3) * cutoff - (p + 1) * start) / width;
  return (power){p, a, b, pow(cutoff, -p) - a * pow(width, 3) / 3 - b * pow(width, 4) / 4};
}

static curve power_at(const power *f, double bare, double r, double s) {
  return (curve){bare - s * s * s * (f->a / 3 + f->b * s / 4) - f->c, -f->p * bare / r - s * s * (f->a + f->b * s)};
}

static curve lennard_jones(const kernel *k, mdg_lj pair, double r) {
  const mdg_nonbonded *form = k->system->nonbonded;
  const double s = r > form->lj_switch ? r - form->lj_switch : 0, inverse6 = 1 / (r * r * r * r * r * r);
  const curve six = power_at(&k->six, inverse6, r, s), twelve = power_at(&k->twelve, inverse6 * inverse6, r, s);
  const curve v = {pair.c12 * twelve.value - pair.c6 * six.value, pair.c12 * twelve.slope - pair.c6 * six.slope};
  if (form->lj_modifier != MDG_LJ_POTENTIAL_SWITCH) return v;
  const double width = form->lj_cutoff - form->lj_switch, t = s / width;
  const curve fade = {1 - t * t * t * (10 - 15 * t + 6 * t * t), -30 * t * t * (1 - t) * (1 - t) / width};
  return (curve){v.value * fade.value, v.slope * fade.value + v.value * fade.slope};
}

/* Per unit of f q q. An excluded pair at r = 0 has its limit. */
static curve coulomb(const mdg_nonbonded *form, double r, bool excluded) {
  if (form->coulomb == MDG_REACTION_FIELD) {
    const curve field = {form->k_rf * r * r - form->coulomb_shift, 2 * form->k_rf * r};
    return excluded ? field : (curve){field.value + 1 / r, field.slope - 1 / (r * r)};
  }
  const double x = form->beta * r, gaussian = M_2_SQRTPI * form->beta * exp(-x * x);
  if (r == 0) return (curve){-gaussian, 0};
  const double screened = (excluded ? -erf(x) : erfc(x)) / r;
  return (curve){screened - (excluded ? 0 : form->coulomb_shift), -(screened + gaussian) / r};
}

/* Atom i's half of a pair. `d` runs from it to its partner. */
static void tally(const mdg_outputs *out, mdg_term term, int64_t i, mdg_vec3 d, double energy, double pull) {
  if (out->force) out->force[i] = mdg_add_scaled(out->force[i], pull, d);
  if (out->energy) out->energy[term] += energy / 2;
  if (out->virial) mdg_add_outer(out->virial, -pull / 2, d, d);
  if (out->atom_energy) out->atom_energy[i] += energy / 2;
  if (out->atom_virial) mdg_add_outer(&out->atom_virial[i], -pull / 2, d, d);
}

static void add_pair(const kernel *k, const mdg_outputs *out, int64_t i, int64_t j, mdg_vec3 d, bool excluded) {
  const mdg_system *system = k->system;
  const mdg_nonbonded *form = system->nonbonded;
  const double r = mdg_norm(d);
  const mdg_lj pair = form->lj[system->type[i] * system->type_count + system->type[j]];
  if (k->terms & LJ && r < form->lj_cutoff && !excluded && (pair.c6 != 0 || pair.c12 != 0)) {
    const curve v = lennard_jones(k, pair, r);
    tally(out, MDG_TERM_LJ, i, d, v.value, (1 + k->lj_error) * v.slope / r);
  }
  const double charges = form->coulomb_factor * system->charge[i] * system->charge[j];
  if (k->terms & COULOMB && r < form->coulomb_cutoff && charges != 0) {
    const curve v = coulomb(form, r, excluded);
    tally(out, MDG_TERM_COULOMB, i, d, charges * v.value, r > 0 ? (1 + k->coulomb_error) * charges * v.slope / r : 0);
  }
}

static void mark_exclusions(const kernel *k, int64_t i, bool mark) {
  const mdg_topology *topology = k->system->topology;
  for (int64_t n = topology->exclusion_first[i]; n < topology->exclusion_first[i + 1]; n++)
    k->excluded[topology->exclusion[n]] = mark;
}

static void add_atom(const kernel *k, const mdg_outputs *out, int64_t i) {
  add_pair(k, out, i, i, mdg_vec(0, 0, 0), true);
  mark_exclusions(k, i, true);
  for (int64_t n = k->list.first[i]; n < k->list.first[i + 1]; n++) {
    const mdg_neighbor to = k->list.neighbor[n];
    if (k->excluded[to.atom] && k->forgets_exclusions) continue;
    const mdg_vec3 shift = mdg_combine_rows(&k->edges, mdg_vec(to.image[0], to.image[1], to.image[2]));
    add_pair(k, out, i, to.atom, mdg_add(mdg_sub(k->position[to.atom], k->position[i]), shift), k->excluded[to.atom]);
  }
  mark_exclusions(k, i, false);
}

/* Of the energies it writes only its own. */
static void clear(const kernel *k, const mdg_outputs *out) {
  const size_t atoms = (size_t)k->system->atom_count;
  if (out->force) memset(out->force, 0, atoms * sizeof *out->force);
  if (out->energy && k->terms & LJ) out->energy[MDG_TERM_LJ] = 0;
  if (out->energy && k->terms & COULOMB) out->energy[MDG_TERM_COULOMB] = 0;
  if (out->virial) *out->virial = (mdg_mat3){0};
  if (out->atom_energy) memset(out->atom_energy, 0, atoms * sizeof *out->atom_energy);
  if (out->atom_virial) memset(out->atom_virial, 0, atoms * sizeof *out->atom_virial);
}

static mdg_status forces(void *handle, const mdg_outputs *out, mdg_error *error) {
  (void)error;
  enum { MORE_THAN_A_GATE_MAKES = 40 };
  kernel *k = handle;
  k->calls_for_forces = out->energy ? 0 : k->calls_for_forces + 1;
  if (k->tires && k->calls_for_forces > MORE_THAN_A_GATE_MAKES) k->lj_error = 1e-6;
  clear(k, out);
  for (int64_t i = 0; i < k->system->atom_count; i++) add_atom(k, out, i);
  if (out->energy && k->writes_mesh) out->energy[MDG_TERM_COULOMB_MESH] = 1e-9;
  return MDG_OK;
}

static mdg_status set_state(void *handle, const mdg_box *box, const mdg_state *state, mdg_error *error) {
  (void)error;
  kernel *k = handle;
  if (box) k->edges = box->edges;
  if (state->position) memcpy(k->position, state->position, (size_t)k->system->atom_count * sizeof(mdg_vec3));
  return MDG_OK;
}

static mdg_status set_list(void *handle, const mdg_list *list, mdg_error *error) {
  (void)error;
  ((kernel *)handle)->list = *list;
  return MDG_OK;
}

static mdg_status list_kernels(void *handle, mdg_kernel *kernels, int32_t *count, mdg_error *error) {
  (void)handle, (void)error;
  kernels[0] = (mdg_kernel){.name = "pair", .stage = "forces"};
  *count = 1;
  return MDG_OK;
}

static double now(void) {
  struct timespec time;
  (void)clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static mdg_status time_kernels(void *handle, uint64_t chosen, int32_t repeats, double *seconds, mdg_error *error) {
  (void)chosen;
  const double start = now();
  for (int32_t n = 0; n < repeats; n++)
    MDG_TRY(forces(handle, &(mdg_outputs){.force = ((kernel *)handle)->timed_force}, error));
  *seconds = (now() - start) / repeats;
  return MDG_OK;
}

static mdg_status get_timed_forces(void *handle, mdg_vec3 *force, mdg_vec3 *torque, mdg_error *error) {
  (void)torque, (void)error;
  const kernel *k = handle;
  memcpy(force, k->timed_force, (size_t)k->system->atom_count * sizeof *force);
  return MDG_OK;
}

static void destroy(void *handle) {
  kernel *k = handle;
  free(k->position);
  free(k->timed_force);
  free(k->excluded);
  free(k);
}

static uint32_t chosen_terms(void) {
  if (is("lj")) return LJ;
  return is("coulomb") ? COULOMB : LJ | COULOMB;
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  (void)options;
  if (!system->nonbonded || system->nonbonded->lj_mesh)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "pairs takes only molecular systems without LJ-PME");
  kernel *k = malloc(sizeof *k);
  if (!k) return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for the kernel");
  const size_t atoms = (size_t)system->atom_count;
  *k = (kernel){.system = system,
                .terms = chosen_terms(),
                .six = modified_power(system->nonbonded, 6),
                .twelve = modified_power(system->nonbonded, 12),
                .lj_error = is("sloppy") ? 1e-6 : 0,
                .coulomb_error = is("sloppy") || is("charges") ? 1e-6 : 0,
                .forgets_exclusions = is("exclusions"),
                .writes_mesh = is("mesh"),
                .tires = is("tires"),
                .edges = system->box.edges,
                .position = calloc(atoms, sizeof(mdg_vec3)),
                .timed_force = calloc(atoms, sizeof(mdg_vec3)),
                .excluded = calloc(atoms, sizeof(bool))};
  *handle = k;
  if (k->position && k->timed_force && k->excluded) return MDG_OK;
  destroy(k);
  return MDG_FAIL(error, MDG_ERROR_MEMORY, "out of memory for the positions");
}

static mdg_status run(void *handle, int64_t steps, mdg_error *error) {
  (void)handle, (void)steps;
  return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "pair terms alone make no step");
}

const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {.size = sizeof backend,
                                .version = MDG_BACKEND_VERSION,
                                .name = "pairs",
                                .precisions = MDG_DOUBLE,
                                .create = create,
                                .destroy = destroy,
                                .set_state = set_state,
                                .set_list = set_list,
                                .forces = forces};
  static mdg_plugin plugin = {
      .size = sizeof plugin, .version = MDG_BACKEND_VERSION, .backend = &backend, .list = MDG_HOST_LIST};
  plugin.terms = chosen_terms() | (is("unknown") ? 1U << MDG_TERM_COUNT : 0);
  if (is("clock")) {
    backend.list_kernels = list_kernels;
    backend.time_kernels = time_kernels;
    backend.get_timed_forces = get_timed_forces;
  }
  if (is("whole")) backend.run = run;
  if (is("forceless")) backend.forces = NULL;
  return &plugin;
}
