/* The nonbonded constants that GROMACS derives from the .mdp and the force field. */
#include "harness/engines/gromacs/reader.h"

enum { MAX_TYPES = 2048 }; /* in use, since their table grows as the square */
enum { MAX_MESH = 1 << 15, ANY_MESH = 512, MAX_POINTS_PER_ATOM = 1024 };

mdg_lj mdg_gmx_combine(mdg_mixing rule, mdg_lj first, mdg_lj second) {
  if (rule == MDG_MIX_GEOMETRIC) return (mdg_lj){sqrt(first.c6 * second.c6), sqrt(first.c12 * second.c12)};
  if (!(first.c6 > 0 && first.c12 > 0 && second.c6 > 0 && second.c12 > 0)) return (mdg_lj){0, 0};
  const double sigma6 = pow((pow(first.c12 / first.c6, 1.0 / 6) + pow(second.c12 / second.c6, 1.0 / 6)) / 2, 6);
  const double four_epsilon = first.c6 * second.c6 / sqrt(first.c12 * second.c12);
  return (mdg_lj){four_epsilon * sigma6, four_epsilon * sigma6 * sigma6};
}

/* The allowance is for the roundings of a sixth root and a twelfth power. */
static bool obeys(const mdg_lj *lj, int64_t count, mdg_mixing rule) {
  for (int64_t a = 0; a < count; a++)
    for (int64_t b = 0; b <= a; b++) {
      const mdg_lj given = lj[a * count + b], mixed = mdg_gmx_combine(rule, lj[a * count + a], lj[b * count + b]);
      if (!(fabs(given.c6 - mixed.c6) <= 2e-14 * given.c6 && fabs(given.c12 - mixed.c12) <= 2e-14 * given.c12))
        return false;
    }
  return true;
}

mdg_status mdg_gmx_make_type_table(mdg_gmx *gmx, mdg_system *system) {
  int32_t *kept_as, *used, count = 0; /* kept_as counts from 1 */
  MDG_NEW(&gmx->arena, kept_as, gmx->types.count, gmx->error);
  MDG_NEW(&gmx->arena, used, gmx->types.count, gmx->error);
  for (int64_t i = 0; i < system->atom_count; i++) {
    const int32_t type = system->type[i];
    if (!kept_as[type]) {
      if (count == MAX_TYPES)
        return MDG_BAD_AT(gmx->error, ((mdg_place){gmx->input->files.top, 0}), "the atoms are of over %d types",
                          MAX_TYPES);
      used[count] = type;
      kept_as[type] = ++count;
    }
    system->type[i] = kept_as[type] - 1;
  }
  system->type_count = count;
  mdg_nonbonded *nonbonded = system->nonbonded;
  MDG_NEW(&gmx->result->arena, nonbonded->lj, (int64_t)count * count, gmx->error);
  for (int64_t a = 0; a < count; a++)
    for (int64_t b = 0; b <= a; b++) {
      const mdg_lj lj = mdg_gmx_coefficients(gmx, mdg_gmx_mix(gmx, used[a], used[b]));
      if (!isfinite(lj.c6 + lj.c12))
        return MDG_BAD_AT(gmx->error, ((mdg_place){gmx->input->files.top, 0}),
                          "the Lennard-Jones parameters of %.80s with %.80s are not finite; is one negative?",
                          gmx->types.at[used[a]].name, gmx->types.at[used[b]].name);
      nonbonded->lj[a * count + b] = nonbonded->lj[b * count + a] = lj;
    }
  if (obeys(nonbonded->lj, count, MDG_MIX_LORENTZ_BERTHELOT)) nonbonded->mixing = MDG_MIX_LORENTZ_BERTHELOT;
  if (obeys(nonbonded->lj, count, MDG_MIX_GEOMETRIC)) nonbonded->mixing = MDG_MIX_GEOMETRIC;
  return MDG_OK;
}

/* The part of 1 / r^6 that stays in real space, at x = beta r. */
static double dispersion_screen(double x) { return exp(-x * x) * (1 + x * x + x * x * x * x / 2); }

/* The beta at which `screen`, which falls from 1 to 0, is the key's tolerance at the cut-off. */
static mdg_status find_beta(const mdg_gmx *gmx, const char *key, double tolerance, double (*screen)(double),
                            double cutoff, double *beta) {
  MDG_TRY(mdg_gmx_real(gmx, key, mdg_take_positive, &tolerance));
  if (tolerance >= 1) return MDG_GMX_BAD(gmx, key, "the value must be under 1");
  double low = 0, high = 32;
  for (int halving = 0; halving < 80; halving++) {
    const double middle = (low + high) / 2;
    *(screen(middle) > tolerance ? &low : &high) = middle;
  }
  *beta = high / cutoff;
  return MDG_OK;
}

static mdg_status read_coulomb(const mdg_gmx *gmx, mdg_nonbonded *nonbonded) {
  enum { CUT_OFF, REACTION_FIELD, REACTION_FIELD_ZERO, PME };
  int type = CUT_OFF, modifier = 0;
  double cutoff = 1, inner = 1, outer = 0; /* the permittivities; 0 stands for infinity */
  MDG_TRY(mdg_gmx_choice(gmx, "coulombtype", "Cut-off|Reaction-Field|Reaction-Field-zero|PME", &type));
  MDG_TRY(mdg_gmx_choice(gmx, "coulomb-modifier", "Potential-shift|Potential-shift-Verlet|None", &modifier));
  MDG_TRY(mdg_gmx_real(gmx, "rcoulomb", mdg_take_positive, &cutoff));
  MDG_TRY(mdg_gmx_real(gmx, "epsilon-r", mdg_take_not_negative, &inner));
  MDG_TRY(mdg_gmx_real(gmx, "epsilon-rf", mdg_take_not_negative, &outer));
  const bool shifted = modifier < 2;
  nonbonded->coulomb_cutoff = cutoff;
  nonbonded->coulomb_factor = inner > 0 ? MDG_GMX_COULOMB_FACTOR / inner : 0;
  nonbonded->coulomb = type == PME ? MDG_EWALD : MDG_REACTION_FIELD;
  if (type == PME) MDG_TRY(find_beta(gmx, "ewald-rtol", 1e-5, erfc, cutoff, &nonbonded->beta));
  if (type == PME || type == CUT_OFF) {
    nonbonded->coulomb_shift = shifted ? erfc(nonbonded->beta * cutoff) / cutoff : 0;
    return MDG_OK;
  }
  if (outer != 0 && type == REACTION_FIELD_ZERO) return MDG_GMX_BAD(gmx, "epsilon-rf", "Reaction-Field-zero needs 0");
  if (outer != 0 && (outer < inner || inner == 0))
    return MDG_GMX_BAD(gmx, "epsilon-rf", "the value must be at least epsilon-r, or 0 for infinity");
  nonbonded->k_rf = (outer == 0 ? 0.5 : (outer - inner) / (2 * outer + inner)) / (cutoff * cutoff * cutoff);
  nonbonded->coulomb_shift = 1 / cutoff + nonbonded->k_rf * cutoff * cutoff;
  return MDG_OK;
}

static mdg_status read_lj(const mdg_gmx *gmx, mdg_nonbonded *nonbonded) {
  enum { CUT_OFF, PME, SHIFT, SWITCH };
  int type = CUT_OFF, modifier = MDG_LJ_POTENTIAL_SHIFT, rule = 0;
  MDG_TRY(mdg_gmx_choice(gmx, "vdwtype", "Cut-off|PME|Shift|Switch", &type));
  MDG_TRY(mdg_gmx_choice(gmx, "vdw-modifier",
                         "None|Potential-shift|Force-switch|Potential-switch|Potential-shift-Verlet", &modifier));
  if (modifier > MDG_LJ_POTENTIAL_SWITCH) modifier = MDG_LJ_POTENTIAL_SHIFT;
  if (type != CUT_OFF && modifier >= MDG_LJ_FORCE_SWITCH)
    return MDG_GMX_BAD(gmx, "vdw-modifier", "a switch needs vdwtype = Cut-off");
  /* These two are the old names of the switches. */
  if (type >= SHIFT) modifier = type == SHIFT ? MDG_LJ_FORCE_SWITCH : MDG_LJ_POTENTIAL_SWITCH;
  nonbonded->lj_modifier = modifier;
  nonbonded->lj_cutoff = 1;
  MDG_TRY(mdg_gmx_real(gmx, "rvdw", mdg_take_positive, &nonbonded->lj_cutoff));
  if (nonbonded->lj_cutoff > nonbonded->coulomb_cutoff)
    return MDG_GMX_BAD(gmx, "rvdw", "a cut-off longer than rcoulomb is not supported");
  if (modifier >= MDG_LJ_FORCE_SWITCH) {
    MDG_TRY(mdg_gmx_real(gmx, "rvdw-switch", mdg_take_not_negative, &nonbonded->lj_switch));
    if (nonbonded->lj_switch >= nonbonded->lj_cutoff)
      return MDG_GMX_BAD(gmx, "rvdw-switch", "the value must be under rvdw");
  }
  if (type != PME) return MDG_OK;
  MDG_TRY(mdg_gmx_choice(gmx, "lj-pme-comb-rule", "Geometric|Lorentz-Berthelot", &rule));
  nonbonded->lj_mesh = rule ? MDG_MIX_LORENTZ_BERTHELOT : MDG_MIX_GEOMETRIC;
  return find_beta(gmx, "ewald-rtol-lj", 1e-3, dispersion_screen, nonbonded->lj_cutoff, &nonbonded->lj_beta);
}

/* The least size from `least` up that GROMACS deems quick to transform. */
static int32_t quick_size(int32_t least) {
  static const int32_t small[] = {6, 8, 10, 12, 14, 16, 20, 24, 25, 28, 32, 36, 40, 42, 44};
  static const int32_t doubled[] = {48, 50, 52, 54, 56, 60, 64, 70, 72, 75, 80, 81, 84};
  for (size_t n = 0; n < MDG_LENGTH_OF(small); n++)
    if (small[n] >= least) return small[n];
  for (int32_t factor = 1;; factor *= 2)
    for (size_t n = 0; n < MDG_LENGTH_OF(doubled); n++) {
      const int32_t size = factor * doubled[n];
      if (size >= least && size % 4 == 0 && size != 140) return size;
    }
}

static int32_t least_size(int32_t order) { return 2 * (order - 1); }

int32_t mdg_gmx_mesh_size(double length, double spacing, int32_t order) {
  const double wanted = length / spacing + 0.999;
  return wanted <= MAX_MESH ? quick_size((int32_t)fmax(wanted, least_size(order))) : 0;
}

static mdg_status choose_mesh(const mdg_gmx *gmx, const mdg_system *system) {
  mdg_nonbonded *nonbonded = system->nonbonded;
  static const char *const keys[3] = {"fourier-nx", "fourier-ny", "fourier-nz"};
  int64_t order = 4;
  double spacing = 0.12;
  MDG_TRY(mdg_gmx_integer(gmx, "pme-order", 4, 6, &order));
  MDG_TRY(mdg_gmx_real(gmx, "fourierspacing", mdg_take_not_negative, &spacing));
  nonbonded->mesh_order = (int32_t)order;
  const int least = least_size(nonbonded->mesh_order);
  for (int a = 0; a < 3; a++) {
    int64_t size = 0;
    MDG_TRY(mdg_gmx_integer(gmx, keys[a], 0, MAX_MESH, &size));
    if (size == 0) {
      size = mdg_gmx_mesh_size(mdg_norm(system->box.edges.row[a]), spacing, nonbonded->mesh_order);
      if (size == 0) return MDG_GMX_BAD(gmx, "fourierspacing", "an edge would have over %d points", MAX_MESH);
    } else if (system->atom_count > gmx->atom_count) {
      const mdg_words line = mdg_gmx_option(gmx, keys[a]);
      mdg_gmx_note(gmx, &line, "this is the mesh of all the copies together");
    }
    if (size < least) return MDG_GMX_BAD(gmx, keys[a], "this pme-order needs at least %d points", least);
    nonbonded->mesh[a] = (int32_t)size;
  }
  const int32_t *mesh = nonbonded->mesh;
  const double most = fmax(pow(ANY_MESH, 3), MAX_POINTS_PER_ATOM * (double)system->atom_count);
  if ((double)mesh[0] * mesh[1] * mesh[2] <= most) return MDG_OK;
  return MDG_GMX_BAD(gmx, mdg_gmx_option(gmx, keys[0]).count ? keys[0] : "fourierspacing",
                     "a mesh of %d x %d x %d has over %d^3 points, and over %d per atom", mesh[0], mesh[1], mesh[2],
                     ANY_MESH, MAX_POINTS_PER_ATOM);
}

/* GROMACS's bound: half the shortest edge, and for a skewed box also its thickness. */
static double longest_cutoff(const mdg_mat3 *edges) {
  double longest = fmin(edges->at[1][1] - fabs(edges->at[2][1]), edges->at[2][2]);
  for (int a = 0; a < 3; a++) longest = fmin(longest, mdg_norm(edges->row[a]) / 2);
  return longest;
}

mdg_status mdg_gmx_read_nonbonded(mdg_gmx *gmx, mdg_system *system) {
  mdg_nonbonded *nonbonded = system->nonbonded;
  MDG_TRY(read_coulomb(gmx, nonbonded));
  MDG_TRY(read_lj(gmx, nonbonded));
  system->cutoff = nonbonded->coulomb_cutoff;
  const double longest = longest_cutoff(&system->box.edges);
  if (system->cutoff >= longest) {
    char text[MDG_REAL_TEXT_BYTES];
    mdg_text_from_real(text, "%g", longest);
    return MDG_GMX_BAD(gmx, "rcoulomb",
                       "the cut-off is too long for the box, which allows under %s nm; try --replicate", text);
  }
  const mdg_topology *topology = system->topology;
  for (int64_t n = 0; n < topology->bonded_count; n++)
    if (topology->bonded[n].kind == MDG_PAIR_14) topology->bonded[n].parameter[2] *= nonbonded->coulomb_factor;
  if (nonbonded->coulomb == MDG_EWALD || nonbonded->lj_mesh != MDG_MIX_NONE) MDG_TRY(choose_mesh(gmx, system));
  return mdg_gmx_correct_dispersion(gmx, system);
}
