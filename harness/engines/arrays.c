#include "harness/engines/arrays.h"

#include <inttypes.h>

#include "core/text.h"
#include "core/words.h"
#include "harness/model/model.h"
#include "harness/model/potentials/opaque.h"

typedef struct {
  const char *name;
  mdg_units units;
  double time_step;
} unit_style;

/* The constants are CODATA's of 2018. */
static const unit_style unit_styles[] = {
    {"metal", {"metal", "Å", "eV", "ps", "K", "bar", 8.617333262e-5, 1.03642696562e-4, 1.602176634e6}, 0.001},
    {"real", {"real", "Å", "kcal/mol", "fs", "K", "atm", 1.98720425864e-3, 2390.05736138, 68568.4229662}, 1},
    {"gromacs", {"gromacs", "nm", "kJ/mol", "ps", "K", "bar", 8.31446261815e-3, 1, 16.6053906717}, 0.001},
    {"lj", {"lj", "σ", "ε", "τ", "ε/k", "ε/σ³", 1, 1, 1}, 0.005},
};

/* In spacings of the atoms: the reach of a list where the cut-off is not known, and its skin. */
static const double GUESSED_CUTOFF = 3, SKIN = 0.3;

#define REFUSE(...) MDG_FAIL(error, MDG_ERROR_INPUT, __VA_ARGS__)

static bool is_finite(mdg_vec3 v) { return isfinite(mdg_dot(v, v)); }

/* An axis that is not periodic confines nothing, so it may come without an edge. */
static mdg_status take_box(mdg_box *box, mdg_error *error) {
  for (int a = 0; a < 3; a++) {
    mdg_vec3 *edge = &box->edges.row[a];
    if (!box->periodic[a] && mdg_norm(*edge) == 0) edge->at[a] = 1;
    bool is_lower = is_finite(*edge) && edge->at[a] > 0;
    for (int b = a + 1; b < 3; b++) is_lower &= edge->at[b] == 0;
    if (!is_lower)
      return REFUSE("the box's edge %c is (%g, %g, %g); the edges must be lower triangular with a positive diagonal",
                    'a' + a, edge->x, edge->y, edge->z);
  }
  return is_finite(box->origin) ? MDG_OK : REFUSE("the box's origin is not finite");
}

static mdg_status take_atom(const mdg_atoms *atoms, int64_t i, mdg_system *system, mdg_error *error) {
  const mdg_state *state = system->state;
  system->id[i] = i + 1;
  system->original[i] = i;
  system->mobile[i] = true;
  system->type[i] = atoms->type ? atoms->type[i] : 0;
  system->mass[i] = atoms->mass ? atoms->mass[i] : 1;
  state->position[i] = atoms->position[i];
  if (atoms->velocity) state->velocity[i] = atoms->velocity[i];
  if (atoms->charge) system->charge[i] = atoms->charge[i];
  if (system->type[i] < 0 || system->type[i] >= MDG_MAX_TYPES)
    return REFUSE("atom %" PRId64 " has type %d, which is not from 0 to %d", i + 1, system->type[i], MDG_MAX_TYPES - 1);
  if (!(system->mass[i] > 0 && isfinite(system->mass[i])))
    return REFUSE("the mass of atom %" PRId64 " is %g; it must be positive", i + 1, system->mass[i]);
  if (!is_finite(state->position[i]) || !is_finite(state->velocity[i]) ||
      (atoms->charge && !isfinite(atoms->charge[i])))
    return REFUSE("the position, velocity or charge of atom %" PRId64 " is not finite", i + 1);
  if (system->type[i] >= system->type_count) system->type_count = system->type[i] + 1;
  return MDG_OK;
}

static mdg_status take_type_names(const mdg_atoms *atoms, mdg_case *result, mdg_opaque *opaque, mdg_error *error) {
  if (!atoms->type_names.count) return MDG_OK;
  const int32_t count = result->system.type_count;
  char **names;
  MDG_NEW(&result->arena, names, count, error);
  for (int32_t t = 0; t < count; t++) {
    if (t >= atoms->type_names.count || !atoms->type_names.at || !atoms->type_names.at[t])
      return REFUSE("`type_names` has no name for type %d", t);
    MDG_TRY(mdg_text_printf(&result->arena, &names[t], error, "%s", atoms->type_names.at[t]));
  }
  opaque->type_name = (const char *const *)names;
  return MDG_OK;
}

static mdg_status check_numbers(const mdg_atoms *atoms, mdg_error *error) {
  if (atoms->count < 1 || atoms->count > MDG_MAX_ATOMS)
    return REFUSE("a case needs from 1 to %d atoms, not %" PRId64, MDG_MAX_ATOMS, atoms->count);
  if (!atoms->position) return REFUSE("the atoms need positions");
  if (!(atoms->cutoff >= 0 && isfinite(atoms->cutoff)))
    return REFUSE("the cut-off is %g; it must be positive, or 0 where it is not known", atoms->cutoff);
  if (!(atoms->time_step >= 0 && isfinite(atoms->time_step)))
    return REFUSE("the time step is %g; it must be positive, or 0 for the default", atoms->time_step);
  return MDG_OK;
}

mdg_status mdg_case_from_atoms(const mdg_atoms *atoms, mdg_case *result, mdg_error *error) {
  MDG_TRY(check_numbers(atoms, error));
  const unit_style *style = MDG_FIND_ROW(unit_styles, atoms->units ? atoms->units : "metal");
  if (!style) return REFUSE("the units '%s' are none of metal, real, gromacs and lj", atoms->units);
  mdg_opaque *opaque;
  MDG_NEW(&result->arena, opaque, 1, error);
  *opaque = (mdg_opaque){.cutoff = atoms->cutoff, .has_charges = atoms->charge};
  mdg_system *system = &result->system;
  *system = (mdg_system){.units = style->units,
                         .box = atoms->box,
                         .time_step = atoms->time_step > 0 ? atoms->time_step : style->time_step,
                         .opaque = opaque};
  MDG_TRY(take_box(&system->box, error));
  MDG_TRY(mdg_system_allocate(&result->arena, atoms->count, system, error));
  for (int64_t i = 0; i < atoms->count; i++) MDG_TRY(take_atom(atoms, i, system, error));
  MDG_TRY(take_type_names(atoms, result, opaque, error));
  const double spacing = mdg_atom_spacing(system);
  system->cutoff = atoms->cutoff > 0 ? atoms->cutoff : GUESSED_CUTOFF * spacing;
  system->skin = SKIN * spacing;

  char *name;
  MDG_TRY(mdg_text_printf(&result->arena, &name, error, "%s", atoms->name && *atoms->name ? atoms->name : "atoms"));
  result->name = result->arguments = name;
  result->warmup_steps = -1;
  return MDG_OK;
}

/* The n, at least 1, for which unit n^axes is nearest to `atoms`. */
static int64_t nearest_copies(int64_t unit, int axes, int64_t atoms) {
  if (!axes || atoms <= unit) return 1;
  const double below = floor(pow((double)atoms / (double)unit, 1.0 / axes));
  const double middle = (double)unit * (pow(below, axes) + pow(below + 1, axes)) / 2;
  return (int64_t)below + ((double)atoms > middle);
}

mdg_status mdg_repeat_case(int64_t *copies, int64_t atoms, mdg_case *result, mdg_error *error) {
  const bool *periodic = result->system.box.periodic;
  const int axes = periodic[0] + periodic[1] + periodic[2];
  if (!*copies) *copies = nearest_copies(result->system.atom_count, axes, atoms);
  if (*copies == 1) return MDG_OK;
  if (!axes) return REFUSE("%s has no periodic axis to be repeated along", result->name);
  const int64_t along[3] = {periodic[0] ? *copies : 1, periodic[1] ? *copies : 1, periodic[2] ? *copies : 1};
  result->known_path = NULL;
  result->built_in = false;
  return mdg_system_replicate(&result->arena, &result->system, along, &result->system, error);
}

mdg_status mdg_case_borrow(const mdg_case *made, int64_t copies, int64_t atoms, mdg_case *result, mdg_error *error) {
  const mdg_arena own = result->arena;
  *result = *made;
  result->arena = own;
  result->close = NULL;
  return mdg_repeat_case(&copies, atoms, result, error);
}
