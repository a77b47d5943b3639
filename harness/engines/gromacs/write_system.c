/* A molecular system as a GROMACS input: one molecule, with every parameter and exclusion spelled out. */
#include <inttypes.h>

#include "harness/engines/gromacs/reader.h"
#include "harness/model/model.h"
#include "harness/model/potentials/restraints.h"

static void put_coulomb(FILE *stream, const mdg_nonbonded *form) {
  const double cutoff = form->coulomb_cutoff, field = form->k_rf * cutoff * cutoff * cutoff;
  const double inner = form->coulomb_factor > 0 ? MDG_GMX_COULOMB_FACTOR / form->coulomb_factor : 0;
  MDG_PUT(stream, "coulombtype = %s\n", form->coulomb == MDG_EWALD ? "PME" : field > 0 ? "Reaction-Field" : "Cut-off");
  MDG_PUT(stream, "coulomb-modifier = %s\n", form->coulomb_shift != 0 ? "Potential-shift" : "None");
  MDG_PUT(stream, "rcoulomb = %.17g\nrlist = %.17g\nepsilon-r = %.17g\n", cutoff, cutoff, inner);
  if (form->coulomb == MDG_EWALD) MDG_PUT(stream, "ewald-rtol = %.17g\n", erfc(form->beta * cutoff));
  /* An infinite permittivity, which is written as 0, gives a half. */
  if (field > 0)
    MDG_PUT(stream, "epsilon-rf = %.17g\n", field > 0.5 - 1e-14 ? 0 : inner * (1 + field) / (1 - 2 * field));
}

static void put_lennard_jones(FILE *stream, const mdg_nonbonded *form) {
  static const char *const modifiers[] = {"None", "Potential-shift", "Force-switch", "Potential-switch"};
  MDG_PUT(stream, "vdw-modifier = %s\nrvdw = %.17g\nrvdw-switch = %.17g\n", modifiers[form->lj_modifier],
          form->lj_cutoff, form->lj_switch);
  if (form->dispersion_energy != 0)
    MDG_PUT(stream, "DispCorr = %s\n", form->dispersion_virial != 0 ? "EnerPres" : "Ener");
  if (form->lj_mesh == MDG_MIX_NONE) return;
  const double x = pow(form->lj_beta * form->lj_cutoff, 2);
  MDG_PUT(stream, "vdwtype = PME\nlj-pme-comb-rule = %s\newald-rtol-lj = %.17g\n",
          form->lj_mesh == MDG_MIX_GEOMETRIC ? "Geometric" : "Lorentz-Berthelot", exp(-x) * (1 + x + x * x / 2));
}

/* The centre that `com` takes is that of the atoms written, so their forces are the system's, but not their virial. */
static void put_scaling(FILE *stream, const mdg_topology *topology) {
  bool scaled = false, fixed = false;
  for (int64_t n = 0; n < topology->restraint_count; n++) {
    scaled |= mdg_norm(topology->restraint[n].fraction) > 0;
    fixed |= mdg_norm(topology->restraint[n].offset) > 0;
  }
  if (scaled) MDG_PUT(stream, "refcoord-scaling = %s\n", fixed ? "com" : "all");
}

static mdg_status write_mdp(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  const mdg_system *system = context;
  const mdg_nonbonded *form = system->nonbonded;
  MDG_PUT(stream,
          "; Written by mdgauge. In this folder:\n;   gmx " MDG_GMX_GROMPP_SYSTEM "%s\n;   " MDG_GMX_RERUN_VARIABLE
          " gmx " MDG_GMX_MDRUN_SYSTEM "\n",
          system->topology->restraint_count ? MDG_GMX_POINTS_OPTION : "");
  MDG_PUT(stream, "integrator = md\ndt = %.17g\nnsteps = 0\nnstxout = 1\nnstfout = 1\ncontinuation = yes\n",
          system->time_step);
  MDG_PUT(stream, "comm-mode = None\nperiodic-molecules = yes\nnstlist = 1\nverlet-buffer-tolerance = -1\n");
  MDG_PUT(stream, "lincs-order = %d\nlincs-iter = %d\n", system->topology->lincs_order,
          system->topology->lincs_iterations);
  put_scaling(stream, system->topology);
  put_coulomb(stream, form);
  put_lennard_jones(stream, form);
  if (form->mesh_order)
    MDG_PUT(stream, "pme-order = %d\nfourier-nx = %d\nfourier-ny = %d\nfourier-nz = %d\n", form->mesh_order,
            form->mesh[0], form->mesh[1], form->mesh[2]);
  return MDG_OK;
}

/* The distance between a line's decimal points gives the width of its columns. */
void mdg_gmx_put_atom(FILE *stream, const char label[MDG_GMX_LABEL_WIDTH], mdg_vec3 position, mdg_vec3 velocity) {
  MDG_PUT(stream, "%.*s%22.16f%22.16f%22.16f", MDG_GMX_LABEL_WIDTH, label, position.x, position.y, position.z);
  MDG_PUT(stream, "%22.16f%22.16f%22.16f\n", velocity.x, velocity.y, velocity.z);
}

void mdg_gmx_put_box(FILE *stream, const mdg_box *box) {
  const mdg_vec3 a = box->edges.row[0], b = box->edges.row[1], c = box->edges.row[2];
  MDG_PUT(stream, "%.17g %.17g %.17g 0 0 %.17g 0 %.17g %.17g\n", a.x, b.y, c.z, b.x, c.x, c.y);
}

static mdg_status write_gro(FILE *stream, const void *context, mdg_error *error) {
  (void)error;
  enum { NUMBERS_WRAP = 100000 };
  const mdg_system *system = context;
  MDG_PUT(stream, "Written by mdgauge\n%" PRId64 "\n", system->atom_count);
  for (int64_t i = 0; i < system->atom_count; i++) {
    char label[MDG_GMX_LABEL_WIDTH + 1];
    (void)snprintf(label, sizeof label, "    1CUT      A%5" PRId64, (i + 1) % NUMBERS_WRAP);
    mdg_gmx_put_atom(stream, label, system->state->position[i], system->state->velocity[i]);
  }
  mdg_gmx_put_box(stream, &system->box);
  return MDG_OK;
}

mdg_status mdg_gmx_put_at_points(mdg_arena *arena, const mdg_system *system, mdg_system *points, mdg_error *error) {
  MDG_TRY(mdg_system_copy(arena, system, points, error));
  for (int64_t n = 0; n < system->topology->restraint_count; n++) {
    const mdg_position_restraint *restraint = &system->topology->restraint[n];
    points->state->position[restraint->atom[0]] = mdg_restraint_point(&system->box, restraint);
  }
  return MDG_OK;
}

/* The folder may have the points of an earlier system. */
static mdg_status write_points(const mdg_system *system, const char *folder, mdg_error *error) {
  char path[PATH_MAX];
  MDG_TRY(mdg_path(path, error, "%s/" MDG_GMX_POINTS_FILE, folder));
  (void)remove(path);
  if (system->topology->restraint_count == 0) return MDG_OK;
  MDG_SCOPED_ARENA(scratch);
  mdg_system points;
  MDG_TRY(mdg_gmx_put_at_points(&scratch, system, &points, error));
  return mdg_write_in(folder, MDG_GMX_POINTS_FILE, write_gro, &points, error);
}

/* Before GROMACS 2025 a map is found only by its atoms' types, so each atom of a CMAP term gets a type of its own. */
typedef struct {
  int32_t count;
  int32_t *of_atom; /* from 1 */
  int32_t *source;  /* [from 1]: the system's type */
} atom_types;

static mdg_status make_types(mdg_arena *arena, const mdg_system *system, atom_types *types, mdg_error *error) {
  const mdg_topology *topology = system->topology;
  bool *mapped;
  int32_t *shared;
  MDG_NEW(arena, mapped, system->atom_count, error);
  MDG_NEW(arena, shared, system->type_count, error);
  MDG_NEW(arena, types->of_atom, system->atom_count, error);
  MDG_NEW(arena, types->source, system->atom_count + 1, error);
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++)
    for (int n = 0; n < 5 && term->kind == MDG_CMAP; n++) mapped[term->atom[n]] = true;
  for (int64_t i = 0; i < system->atom_count; i++) {
    int32_t *type = mapped[i] ? &types->of_atom[i] : &shared[system->type[i]];
    if (!*type) *type = ++types->count;
    types->of_atom[i] = *type;
    types->source[*type] = system->type[i];
  }
  return MDG_OK;
}

static double unscaled_coulomb(const mdg_system *system, const mdg_bonded *pair) {
  return system->nonbonded->coulomb_factor * system->charge[pair->atom[0]] * system->charge[pair->atom[1]];
}

/* The model keeps each 1-4 pair's scaled product of charges, and GROMACS one factor for those of function 1. */
static double fudge_qq(const mdg_system *system) {
  const mdg_topology *topology = system->topology;
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++)
    if (term->kind == MDG_PAIR_14 && term->parameter[2] != 0 && unscaled_coulomb(system, term) != 0)
      return term->parameter[2] / unscaled_coulomb(system, term);
  return 0;
}

static void put_force_field(FILE *stream, const mdg_system *system, const atom_types *types) {
  const mdg_nonbonded *form = system->nonbonded;
  MDG_PUT(stream, "[ defaults ]\n1 1 no 1 %.17g\n\n[ atomtypes ]\n", fudge_qq(system));
  for (int32_t a = 1; a <= types->count; a++) {
    const mdg_lj lj = form->lj[(int64_t)types->source[a] * (system->type_count + 1)];
    MDG_PUT(stream, "T%d 1 0 A %.17g %.17g\n", a, lj.c6, lj.c12);
  }
  if (form->mixing == MDG_MIX_GEOMETRIC) return;
  MDG_PUT(stream, "\n[ nonbond_params ]\n");
  for (int32_t a = 1; a <= types->count; a++)
    for (int32_t b = 1; b < a; b++) {
      const mdg_lj lj = form->lj[(int64_t)types->source[a] * system->type_count + types->source[b]];
      MDG_PUT(stream, "T%d T%d 1 %.17g %.17g\n", a, b, lj.c6, lj.c12);
    }
}

/* GROMACS limits the length of a line, continued or not, so these have the digits that force fields give. */
static void put_maps(FILE *stream, const mdg_topology *topology, const atom_types *types) {
  const int64_t size = topology->cmap_size;
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++) {
    if (term->kind != MDG_CMAP) continue;
    MDG_PUT(stream, "\n[ cmaptypes ]\n");
    for (int n = 0; n < 5; n++) MDG_PUT(stream, "T%d ", types->of_atom[term->atom[n]]);
    MDG_PUT(stream, "1 %" PRId64 " %" PRId64, size, size);
    const double *energy = topology->cmap + (int64_t)term->parameter[0] * size * size;
    for (int64_t n = 0; n < size * size; n++) MDG_PUT(stream, "%s%.15g", n % size ? " " : " \\\n", energy[n]);
    MDG_PUT(stream, "\n");
  }
}

/* Whether function 1 would give the pair another Coulomb energy, by more than rounding. */
static bool has_own_charges(const mdg_system *system, const mdg_bonded *pair, double fudge) {
  const double own = pair->parameter[2];
  return fabs(fudge * unscaled_coulomb(system, pair) - own) > 1e-15 * fabs(own);
}

static void put_bonded(FILE *stream, const mdg_system *system) {
  const mdg_topology *topology = system->topology;
  const double fudge = fudge_qq(system);
  int64_t maps = 0;
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++) {
    const mdg_gmx_function *function = mdg_gmx_function_for(term->kind);
    if (term == topology->bonded || term->kind != term[-1].kind)
      MDG_PUT(stream, "\n[ %s ]\n", mdg_gmx_family_section(function->family));
    for (int n = 0; n < 5 && term->atom[n] >= 0; n++) MDG_PUT(stream, "%d ", term->atom[n] + 1);
    if (term->kind == MDG_PAIR_14 && has_own_charges(system, term, fudge))
      MDG_PUT(stream, "2 1 1 %.17g",
              term->parameter[2] == 0 ? 0 : term->parameter[2] / system->nonbonded->coulomb_factor);
    else
      MDG_PUT(stream, "%d", function->number);
    for (int n = 0; n < function->count; n++)
      MDG_PUT(stream, " %.17g", term->parameter[n] * (n < function->angles ? 180 / M_PI : 1));
    if (term->kind == MDG_CMAP) MDG_PUT(stream, " %" PRId64, ++maps);
    MDG_PUT(stream, "\n");
  }
}

static void put_restraints(FILE *stream, const mdg_topology *topology) {
  if (topology->restraint_count) MDG_PUT(stream, "\n[ position_restraints ]\n");
  for (int64_t n = 0; n < topology->restraint_count; n++) {
    const mdg_position_restraint *r = &topology->restraint[n];
    if (r->shape == MDG_HARMONIC_WELL)
      MDG_PUT(stream, "%d 1 %.17g %.17g %.17g\n", r->atom[0] + 1, r->weight.x, r->weight.y, r->weight.z);
    else
      MDG_PUT(stream, "%d 2 %d %.17g %.17g\n", r->atom[0] + 1, mdg_gmx_geometry_of(r),
              r->shape == MDG_KEEP_BEYOND ? -r->radius : r->radius, r->k);
  }
}

static void put_connections(FILE *stream, const mdg_system *system) {
  const mdg_topology *topology = system->topology;
  if (topology->constraint_count) MDG_PUT(stream, "\n[ constraints ]\n");
  for (const mdg_constraint *c = topology->constraint; c < topology->constraint + topology->constraint_count; c++)
    MDG_PUT(stream, "%d %d 1 %.17g\n", c->atom[0] + 1, c->atom[1] + 1, c->length);
  if (topology->settle_count) MDG_PUT(stream, "\n[ settles ]\n");
  for (const mdg_settle *water = topology->settle; water < topology->settle + topology->settle_count; water++)
    MDG_PUT(stream, "%d 1 %.17g %.17g\n", water->atom[0] + 1, water->oh, water->hh);
  /* grompp takes exclusions only after a section of bonds or constraints, which may be empty. */
  if (topology->exclusion_first[system->atom_count]) MDG_PUT(stream, "\n[ bonds ]\n\n[ exclusions ]\n");
  for (int64_t i = 0; i < system->atom_count; i++)
    for (int64_t n = topology->exclusion_first[i]; n < topology->exclusion_first[i + 1]; n++)
      if (topology->exclusion[n] > i) MDG_PUT(stream, "%" PRId64 " %d\n", i + 1, topology->exclusion[n] + 1);
}

static void put_site(FILE *stream, const mdg_virtual_site *site, const mdg_site_parent *parent) {
  const mdg_gmx_site_form form = mdg_gmx_site_forms[site->kind];
  MDG_PUT(stream, "%d", site->atom + 1);
  for (int k = 0; k < form.parents; k++) MDG_PUT(stream, " %d", parent[k].atom + 1);
  MDG_PUT(stream, " %d", form.function);
  for (int n = 0; n < form.parameters; n++)
    MDG_PUT(stream, " %.17g", site->parameter[n] * (n == 0 && site->kind == MDG_SITE_3FAD ? 180 / M_PI : 1));
  for (int32_t k = 0; k < site->parent_count && site->kind == MDG_SITE_N; k++)
    MDG_PUT(stream, " %d %.17g", parent[k].atom + 1, parent[k].weight);
  MDG_PUT(stream, "\n");
}

static void put_sites(FILE *stream, const mdg_topology *topology) {
  for (int64_t n = 0; n < topology->site_count; n++) {
    const mdg_virtual_site *site = &topology->site[n];
    if (n == 0 || site->kind != site[-1].kind)
      MDG_PUT(stream, "\n[ virtual_sites%c ]\n", "n1234"[mdg_gmx_site_forms[site->kind].parents]);
    put_site(stream, site, topology->site_parent + site->first_parent);
  }
}

static mdg_status write_top(FILE *stream, const void *context, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_system *system = context;
  atom_types types = {0};
  MDG_TRY(make_types(&scratch, system, &types, error));
  put_force_field(stream, system, &types);
  put_maps(stream, system->topology, &types);
  MDG_PUT(stream, "\n[ moleculetype ]\nCut 0\n\n[ atoms ]\n");
  for (int64_t i = 0; i < system->atom_count; i++)
    MDG_PUT(stream, "%" PRId64 " T%d 1 CUT A %" PRId64 " %.17g %.17g ; atom %" PRId64 " of the case\n", i + 1,
            types.of_atom[i], i + 1, system->charge[i], system->mass[i], system->id[i]);
  put_bonded(stream, system);
  put_restraints(stream, system->topology);
  put_sites(stream, system->topology);
  put_connections(stream, system);
  MDG_PUT(stream, "\n[ system ]\nWritten by mdgauge\n\n[ molecules ]\nCut 1\n");
  return MDG_OK;
}

/* The atoms are numbered from 1. */
mdg_status mdg_gmx_write_system(const mdg_system *system, const char *folder, mdg_error *error) {
  MDG_TRY(mdg_write_in(folder, MDG_INPUT_STEM ".gro", write_gro, system, error));
  MDG_TRY(write_points(system, folder, error));
  MDG_TRY(mdg_write_in(folder, MDG_INPUT_STEM ".top", write_top, system, error));
  return mdg_write_in(folder, mdg_gromacs.input_file, write_mdp, system, error);
}
