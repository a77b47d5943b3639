/* The elastic constants of a cubic crystal are slopes of the stress s = -W / V, where W is the virial:
 *
 *   C11 = d s_xx / d e,  C12 = d s_yy / d e   for the stretch x -> x + e x
 *   C44 = d s_yx / d e                        for the shear   x -> x + e y
 *
 * The shear also pushes diamond's two sublattices apart along z, and C44 is taken after they have given way.
 *
 * Each constant is a central difference over strains of +-h. Its rounding is the relative limit of `known` times
 * epsilon over the atomic volume, over h. */
#include "harness/gates/known.h"

#include "core/json.h"
#include "harness/gates/evaluate.h"
#include "harness/gates/verdict.h"
#include "harness/model/model.h"

enum { CELLS = 2, CELL_ATOMS = 8, SECANT_STEPS = 2 };

static const double GPA_PER_BAR = 1e-4;
/* Half of the last digit printed, in eV and in GPa. */
static const double PRINTED_ENERGY = 5e-5, PRINTED_MODULUS = 0.05;
/* GPa. The published moduli are at zero pressure; the printed lattice constant is off that by a strain of 1e-5, and
 * the moduli change by under 2,000 GPa per unit of strain. */
static const double OFF_EQUILIBRIUM = 0.02;
/* GPa. A central difference over strains of +-h is off by less than this times h^2. */
static const double TRUNCATION = 1000;

typedef struct {
  int axis;      /* x moves in proportion to this coordinate: 0 stretches, 1 shears */
  double strain; /* e */
  double shift;  /* of the second sublattice along z */
} deformation;

typedef struct {
  double energy;   /* an atom */
  mdg_mat3 stress; /* GPa */
  double push;     /* the force along z on the second sublattice */
} response;

mdg_status mdg_published_crystal(mdg_arena *arena, const mdg_system *source, double lattice_constant,
                                 mdg_system *crystal, mdg_error *error) {
  static const mdg_vec3 face_centres[CELL_ATOMS / 2] = {{{0, 0, 0}}, {{0, 2, 2}}, {{2, 0, 2}}, {{2, 2, 0}}};
  mdg_system cell = *source;
  MDG_TRY(mdg_system_allocate(arena, CELL_ATOMS, &cell, error));
  cell.box = (mdg_box){.periodic = {true, true, true}};
  for (int a = 0; a < 3; a++) cell.box.edges.at[a][a] = lattice_constant;
  /* Odd atoms are the second sublattice. */
  for (int i = 0; i < CELL_ATOMS; i++) {
    const mdg_vec3 quarters = mdg_add_scaled(face_centres[i / 2], i % 2, mdg_vec(1, 1, 1));
    cell.state->position[i] = mdg_scale(lattice_constant / 4, quarters);
    cell.id[i] = i + 1;
    cell.mass[i] = source->mass[0];
    cell.mobile[i] = true;
  }
  return mdg_system_replicate(arena, &cell, (const int64_t[]){CELLS, CELLS, CELLS}, crystal, error);
}

/* GPa for each unit of virial. */
static double stress_unit(const mdg_system *system) {
  return system->units.energy_density_to_pressure * GPA_PER_BAR / mdg_determinant(&system->box.edges);
}

static mdg_status respond(const mdg_target *target, const mdg_system *crystal, deformation by, response *result,
                          mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  mdg_system deformed;
  MDG_TRY(mdg_system_copy(&scratch, crystal, &deformed, error));
  deformed.box.edges.at[by.axis][0] += by.strain * crystal->box.edges.at[by.axis][by.axis];
  for (int64_t i = 0; i < deformed.atom_count; i++) {
    mdg_vec3 *position = &deformed.state->position[i];
    position->x += by.strain * position->at[by.axis];
    position->z += i % 2 ? by.shift : 0;
  }
  mdg_outputs outputs;
  MDG_TRY(mdg_evaluate_once(&scratch, target, &deformed, MDG_WANT_FORCE | MDG_WANT_ENERGY | MDG_WANT_VIRIAL, &outputs,
                            error));
  *result = (response){.energy = mdg_potential_energy(outputs.energy) / (double)deformed.atom_count};
  mdg_add_matrix(&result->stress, -stress_unit(&deformed), outputs.virial);
  for (int64_t i = 1; i < deformed.atom_count; i += 2) result->push += outputs.force[i].z;
  return MDG_OK;
}

/* The response at the shift that leaves no force between the sublattices, found by secants through zero shift. */
static mdg_status respond_relaxed(const mdg_target *target, const mdg_system *crystal, deformation by, response *result,
                                  mdg_error *error) {
  response rigid;
  MDG_TRY(respond(target, crystal, by, &rigid, error));
  /* The shift that keeps the bonds' lengths. The true one is a fraction of it. */
  const double full_shift = -by.strain * crystal->box.edges.at[0][0] / CELLS / 4;
  by.shift = full_shift;
  for (int step = 0;; step++) {
    MDG_TRY(respond(target, crystal, by, result, error));
    if (step == SECANT_STEPS) return MDG_OK;
    by.shift *= rigid.push / (rigid.push - result->push);
    if (!(fabs(by.shift) <= 2 * fabs(full_shift)))
      return MDG_FAIL(error, MDG_ERROR_UNSTABLE, "no shift of the sublattices balances the forces under shear");
  }
}

typedef struct {
  const char *part;
  int axis, component; /* of the deformation, and of the stress's diagonal under a stretch */
  double published;
} modulus;

static mdg_status stress_at(const mdg_target *target, const mdg_system *crystal, const modulus *which, double strain,
                            double *stress, mdg_error *error) {
  const bool shear = which->axis != 0;
  response result;
  MDG_TRY((shear ? respond_relaxed : respond)(target, crystal, (deformation){which->axis, strain, 0}, &result, error));
  *stress = result.stress.at[which->component][shear ? 0 : which->component];
  return MDG_OK;
}

static mdg_status judge_value(const mdg_trial *trial, const char *part, double got, double published, double limit,
                              const char *unit, mdg_error *error) {
  json_t *details =
      json_pack("{s:o, s:f, s:s}", "computed", mdg_json_number(got), "published", published, "unit", unit);
  const mdg_measurement measured = {"known", part, fabs(got - published), limit, details};
  return mdg_gate_judge(trial, measured, error, "%s comes out as %.6f %s; the published value is %g", part, got, unit,
                        published);
}

static mdg_status judge_modulus(const mdg_trial *trial, const mdg_system *crystal, const modulus *which,
                                double rounding, mdg_error *error) {
  /* The strain that makes the sum of rounding and truncation least. */
  const double noise = rounding * (double)crystal->atom_count * stress_unit(crystal);
  const double h = cbrt(noise / (2 * TRUNCATION));
  double above, below;
  MDG_TRY(stress_at(trial->target, crystal, which, h, &above, error));
  MDG_TRY(stress_at(trial->target, crystal, which, -h, &below, error));
  const double limit = PRINTED_MODULUS + OFF_EQUILIBRIUM + noise / h + TRUNCATION * h * h;
  return judge_value(trial, which->part, (above - below) / (2 * h), which->published, limit, "GPa", error);
}

static mdg_status judge_cohesion(const mdg_trial *trial, const mdg_system *crystal, double published, double rounding,
                                 mdg_error *error) {
  response at_rest;
  MDG_TRY(respond(trial->target, crystal, (deformation){0, 0, 0}, &at_rest, error));
  return judge_value(trial, "cohesive_energy", at_rest.energy, published, PRINTED_ENERGY + rounding, "eV", error);
}

mdg_status mdg_published_judge(const mdg_trial *trial, const mdg_system *crystal, const mdg_published *published,
                               double rounding, mdg_error *error) {
  mdg_status status = judge_cohesion(trial, crystal, published->cohesive_energy, rounding, error);
  MDG_TRY(mdg_gate_settle(trial, "known", "cohesive_energy", status, error));
  const modulus moduli[] = {
      {"c11", 0, 0, published->c11}, {"c12", 0, 1, published->c12}, {"c44", 1, 1, published->c44}};
  for (size_t k = 0; k < sizeof moduli / sizeof *moduli; k++) {
    status = judge_modulus(trial, crystal, &moduli[k], rounding, error);
    MDG_TRY(mdg_gate_settle(trial, "known", moduli[k].part, status, error));
  }
  return MDG_OK;
}
