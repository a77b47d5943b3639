/* The parameters and tables of the pair kernels. */
#include "gpu/potentials/nonbonded.cuh"
#include "gpu/potentials/pair.cuh"
#include "gpu/potentials/tally.cuh"

enum { BLOCK = 256, WARPS_PER_PROCESSOR = 16 };

/* Shares of each function's value at r = 0. The documented bounds leave a fifth more for rounding the coefficients. */
static const double MIXED_FIT_TOLERANCE = 4e-7, DOUBLE_FIT_TOLERANCE = 8e-15;
/* In units of 1 / beta. Linear interpolation is then within 1e-6 beta^2 of each pair's force. */
static const double TABLE_SPACING = 0.004;

struct mdg_gpu_pair {
  pair_parameters<float> single;
  pair_parameters<double> full;
  mdg_gpu_buffer ewald_table, types;
  cudaTextureObject_t textures[2];
  int texture_count, part_bits;
};

static pair_parameters<float> &parameters_in(mdg_gpu_pair *pair, float) { return pair->single; }
static pair_parameters<double> &parameters_in(mdg_gpu_pair *pair, double) { return pair->full; }

template <typename real>
static mdg_status fit_polynomial(double order, double scale, double x_max, polynomial<real> *p, mdg_error *error,
                                 int least_terms = 1) {
  mdg_gpu_fit fit;
  MDG_TRY(mdg_gpu_fit_moment(order, x_max, sizeof(real) == sizeof(float) ? MIXED_FIT_TOLERANCE : DOUBLE_FIT_TOLERANCE,
                             least_terms, &fit, error));
  p->terms = fit.terms;
  for (int n = 0; n < MAX_FIT_TERMS; n++) p->coefficient[n] = (real)(scale * fit.coefficient[n]);
  return MDG_OK;
}

/* Of the smooth Ewald force. Its tolerance is half the polynomial's, since its reciprocal rounds too. */
static bool fit_quotient(double scale, double beta, double cutoff, quotient *q) {
  mdg_gpu_quotient fit;
  if (!mdg_gpu_fit_quotient(1.5, pow(beta * cutoff, 2), MIXED_FIT_TOLERANCE / 2, &fit)) return false;
  for (int n = 0; n < 2; n++) q->top[n] = (float)(fit.top[n] * pow(cutoff, 4 - 2 * n));
  for (int n = 0; n < BOTTOM_TERMS; n++) q->bottom[n] = (float)(fit.bottom[n] * pow(cutoff, 4 - 2 * n) / scale);
  return true;
}

template <typename real>
static mdg_status upload_lookup(mdg_gpu *gpu, const mdg_options *options, const vec4<real> *items, int64_t count,
                                mdg_gpu_buffer *buffer, lookup<real> *table, mdg_error *error) {
  MDG_TRY(mdg_gpu_upload(&gpu->pool, buffer, items, count * sizeof *items, gpu->stream, error));
  table->items = (const vec4<real> *)buffer->data;
  if (!mdg_gpu_is_set(options, "fetch", "texture")) return MDG_OK;
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {buffer->data, cudaCreateChannelDesc<int4>(), count * sizeof *items};
  cudaTextureDesc reading = {};
  reading.readMode = cudaReadModeElementType;
  MDG_CUDA(cudaCreateTextureObject(&table->texture, &resource, &reading, NULL));
  mdg_gpu_pair *pair = gpu->molecular->pair;
  pair->textures[pair->texture_count++] = table->texture;
  return MDG_OK;
}

template <typename real>
static mdg_status set_coulomb(mdg_gpu *gpu, const mdg_options *options, pair_parameters<real> *p, mdg_error *error) {
  const mdg_nonbonded *nonbonded = gpu->system->nonbonded;
  /* The mesh needs the charges, so the term goes by its factor, and takes the cheapest form. */
  if (mdg_omits(gpu->system, MDG_TERM_COULOMB)) {
    p->coulomb = REACTION_FIELD;
    p->coulomb_factor = 0;
    return MDG_OK;
  }
  p->coulomb_factor = (real)nonbonded->coulomb_factor;
  p->coulomb_shift = (real)nonbonded->coulomb_shift;
  if (nonbonded->coulomb == MDG_REACTION_FIELD) {
    p->coulomb = REACTION_FIELD, p->k_rf = (real)nonbonded->k_rf;
    return MDG_OK;
  }
  const double beta = nonbonded->beta, reach = beta * nonbonded->coulomb_cutoff,
               force_scale = M_2_SQRTPI * pow(beta, 3);
  p->coulomb = mdg_gpu_is_set(options, "ewald", "table") ? EWALD_TABLE : EWALD_FIT;
  MDG_TRY(fit_polynomial(0.5, M_2_SQRTPI * beta / 2, reach * reach, &p->coulomb_energy, error));
  if (p->coulomb == EWALD_FIT) {
    MDG_TRY(fit_polynomial(1.5, force_scale, reach * reach, &p->coulomb_force, error));
    const bool short_fit = gpu->mixed ? fit_quotient(force_scale, beta, nonbonded->coulomb_cutoff, &p->coulomb_quotient)
                                      : p->coulomb_force.terms <= SHORT_COULOMB_TERMS;
    if (short_fit) return MDG_OK;
    /* Its kernels take every term anyway, and the tolerance is a share of a value that grows as beta^3. */
    p->coulomb = EWALD_LONG_FIT;
    return fit_polynomial(1.5, force_scale, reach * reach, &p->coulomb_force, error, LONG_COULOMB_TERMS<real>);
  }

  const int last = (int)ceil(reach / TABLE_SPACING);
  MDG_SCOPED_ARENA(scratch);
  vec4<real> *points;
  MDG_NEW(&scratch, points, last + 1, error);
  for (int n = 0; n <= last; n++) {
    const long double here = mdg_gpu_damped_moment(1.5, powl(n * TABLE_SPACING, 2)),
                      next = mdg_gpu_damped_moment(1.5, powl((n + 1) * TABLE_SPACING, 2));
    points[n] = {(real)(force_scale * here), (real)(force_scale * (next - here))};
  }
  p->table_scale = (real)(beta / TABLE_SPACING), p->table_last = (real)last;
  return upload_lookup(gpu, options, points, last + 1, &gpu->molecular->pair->ewald_table, &p->ewald_table, error);
}

template <typename real>
static power_modifier<real> modifier_of(const mdg_nonbonded *nonbonded, int n) {
  const double cutoff = nonbonded->lj_cutoff, from = nonbonded->lj_switch, width = cutoff - from,
               at_cutoff = pow(cutoff, -n) / n;
  if (nonbonded->lj_modifier != MDG_LJ_FORCE_SWITCH)
    return {0, 0, real(nonbonded->lj_modifier == MDG_LJ_POTENTIAL_SHIFT ? at_cutoff : 0)};
  const double a = ((n + 1) * from - (n + 4) * cutoff) / (pow(cutoff, n + 2) * pow(width, 2));
  const double b = ((n + 3) * cutoff - (n + 1) * from) / (pow(cutoff, n + 2) * pow(width, 3));
  return {real(a), real(b), real(at_cutoff - a / 3 * pow(width, 3) - b / 4 * pow(width, 4))};
}

static mdg_lj like_pair(const mdg_system *system, int type) {
  return system->nonbonded->lj[(int64_t)type * system->type_count + type];
}

/* Zeros for a type that lacks either term. */
static void sigma_and_epsilon(mdg_lj lj, double *sigma, double *epsilon) {
  const bool both = lj.c6 > 0 && lj.c12 > 0;
  *sigma = both ? pow(lj.c12 / lj.c6, 1.0 / 6) : 0;
  *epsilon = both ? lj.c6 * lj.c6 / (4 * lj.c12) : 0;
}

double mdg_gpu_mesh_c6(const mdg_system *system, int type_i, int type_j) {
  const mdg_lj i = like_pair(system, type_i), j = like_pair(system, type_j);
  if (system->nonbonded->lj_mesh != MDG_MIX_LORENTZ_BERTHELOT)
    return system->nonbonded->lj_mesh == MDG_MIX_NONE ? 0 : sqrt(i.c6 * j.c6);
  double sigma[2], epsilon[2];
  sigma_and_epsilon(i, &sigma[0], &epsilon[0]);
  sigma_and_epsilon(j, &sigma[1], &epsilon[1]);
  return 4 * sqrt(epsilon[0] * epsilon[1]) * pow((sigma[0] + sigma[1]) / 2, 6);
}

template <typename real>
static mdg_status set_lj(mdg_gpu *gpu, const mdg_options *options, pair_parameters<real> *p, mdg_error *error) {
  const mdg_system *system = gpu->system;
  const mdg_nonbonded *nonbonded = system->nonbonded;
  const bool switched =
      nonbonded->lj_modifier == MDG_LJ_FORCE_SWITCH || nonbonded->lj_modifier == MDG_LJ_POTENTIAL_SWITCH;
  if (switched && nonbonded->lj_mesh != MDG_MIX_NONE)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end gpu has no LJ-PME with a switch");
  p->lj = nonbonded->lj_mesh != MDG_MIX_NONE              ? LJ_MESH
          : !switched                                     ? LJ_CUT
          : nonbonded->lj_modifier == MDG_LJ_FORCE_SWITCH ? LJ_FORCE_SWITCH
                                                          : LJ_POTENTIAL_SWITCH;
  p->lj_cutoff2 = (real)pow(nonbonded->lj_cutoff, 2);
  p->dispersion = modifier_of<real>(nonbonded, 6), p->repulsion = modifier_of<real>(nonbonded, 12);
  if (switched)
    p->switch_from = (real)nonbonded->lj_switch,
    p->inverse_switch_width = (real)(1 / (nonbonded->lj_cutoff - nonbonded->lj_switch));
  if (p->lj == LJ_MESH) {
    const double beta = nonbonded->lj_beta, x_max = pow(beta * nonbonded->coulomb_cutoff, 2);
    MDG_TRY(fit_polynomial(3, pow(beta, 6) / 2, x_max, &p->mesh_energy, error));
    MDG_TRY(fit_polynomial(4, pow(beta, 8), x_max, &p->mesh_force, error));
    if (nonbonded->lj_modifier == MDG_LJ_POTENTIAL_SHIFT)
      p->mesh_shift = (real)(pow(beta, 6) / 2 * mdg_gpu_damped_moment(3, pow(beta * nonbonded->lj_cutoff, 2)));
  }

  const bool per_atom = p->lj == LJ_CUT && nonbonded->lj_cutoff == nonbonded->coulomb_cutoff &&
                        !mdg_gpu_is_set(options, "lj-parameters", "table");
  p->source = !per_atom || nonbonded->mixing == MDG_MIX_NONE ? TYPE_TABLE
              : nonbonded->mixing == MDG_MIX_GEOMETRIC       ? GEOMETRIC_ATOMS
                                                             : ARITHMETIC_ATOMS;
  if (p->source != TYPE_TABLE) return MDG_OK;
  const int64_t types = system->type_count, rows = types + 1;
  if (rows > 1 << 14)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the GPU's table takes at most %d atom types", (1 << 14) - 1);
  MDG_SCOPED_ARENA(scratch);
  vec4<real> *table;
  MDG_NEW(&scratch, table, rows * rows, error);
  for (int i = 0; i < types && !mdg_omits(gpu->system, MDG_TERM_LJ); i++)
    for (int j = 0; j < types; j++)
      table[(i + 1) * rows + j + 1] = {real(6 * nonbonded->lj[i * types + j].c6),
                                       real(12 * nonbonded->lj[i * types + j].c12),
                                       real(mdg_gpu_mesh_c6(system, i, j))};
  p->rows = (int)rows;
  return upload_lookup(gpu, options, table, rows * rows, &gpu->molecular->pair->types, &p->types, error);
}

template <typename real>
static lj_atom<real> lj_atom_of(const mdg_system *system, int source, int type) {
  const mdg_lj lj = like_pair(system, type);
  if (source == GEOMETRIC_ATOMS) return {(real)sqrt(6 * lj.c6), (real)sqrt(12 * lj.c12)};
  double sigma, epsilon;
  sigma_and_epsilon(lj, &sigma, &epsilon);
  if (source == ARITHMETIC_ATOMS) return {real(sigma / 2), (real)sqrt(24 * epsilon)};
  lj_atom<real> row = {};
  const difference<real> bits = type + 1;
  memcpy(&row.a, &bits, sizeof bits);
  return row;
}

template <typename real>
struct type_entry {
  lj_atom<real> lj;
  bool has_lj;
};

template <typename real>
__global__ static void give_parameters(molecule_arrays<real> atoms, const double *charge, const int32_t *type,
                                       const type_entry<real> *types, lj_atom<real> *lj, bool *has_lj) {
  const int64_t atom = thread_index();
  if (atom >= atoms.count) return;
  if constexpr (sizeof(real) == sizeof(float))
    atoms.position[atom].kind = __float_as_int((float)charge[atom]);
  else
    atoms.position[atom].kind = __double_as_longlong(charge[atom]);
  lj[atom] = types[type[atom]].lj;
  has_lj[atom] = types[type[atom]].has_lj;
}

template <typename real>
static mdg_status set_atoms(mdg_gpu *gpu, int source, mdg_error *error) {
  const mdg_system *system = gpu->system;
  mdg_gpu_clusters *clusters = gpu->molecular->clusters;
  const int64_t count = system->type_count;
  MDG_SCOPED_ARENA(scratch);
  type_entry<real> *types;
  MDG_NEW(&scratch, types, count, error);
  const bool omitted = mdg_omits(gpu->system, MDG_TERM_LJ);
  for (int type = 0; type < count; type++) {
    /* LJ-PME's mesh needs an atom's row even where the table is zeros. */
    if (mdg_gpu_type_has_lj(system, type) && (!omitted || source == TYPE_TABLE))
      types[type] = {lj_atom_of<real>(system, source, type), !omitted};
  }
  /* Three buffers that are not in use yet carry the host's arrays. */
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->staging, system->charge, gpu->count * sizeof(double), gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &clusters->rank, system->type, gpu->count * sizeof(int32_t), gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &gpu->totals, types, count * sizeof *types, gpu->stream, error));
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &clusters->lj_of_atom, gpu->count * sizeof(lj_atom<real>), error));
  MDG_TRY(mdg_gpu_reserve(&gpu->pool, &clusters->has_lj, gpu->count * sizeof(bool), error));
  give_parameters<<<mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, 0, gpu->stream>>>(
      molecules_of<real>(gpu), (const double *)gpu->staging.data, (const int32_t *)clusters->rank.data,
      (const type_entry<real> *)gpu->totals.data, (lj_atom<real> *)clusters->lj_of_atom.data,
      (bool *)clusters->has_lj.data);
  return MDG_OK;
}

template <typename real>
static mdg_status set_parameters(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  pair_parameters<real> *p = &parameters_in(gpu->molecular->pair, real());
  const double cutoff2 = pow(gpu->system->nonbonded->coulomb_cutoff, 2);
  p->cutoff2 = (real)cutoff2, p->to_t = (real)(2 / cutoff2);
  p->floor2 = (real)(cutoff2 * (sizeof(real) == sizeof(float) ? 1e-10 : 1e-30));
  MDG_TRY(set_coulomb(gpu, options, p, error));
  MDG_TRY(set_lj(gpu, options, p, error));
  return set_atoms<real>(gpu, p->source, error);
}

mdg_status mdg_gpu_pair_create(mdg_gpu *gpu, const mdg_options *options, mdg_error *error) {
  mdg_gpu_pair *pair;
  MDG_NEW(&gpu->arena, pair, 1, error);
  gpu->molecular->pair = pair;
  /* A list is shared out until the warps fill the GPU a few times over, so that the last wave costs little. */
  const char *chosen = mdg_gpu_setting(options, "warps-per-cluster");
  if (chosen && strcmp(chosen, "auto") != 0)
    pair->part_bits = __builtin_ctz(chosen[0] - '0');
  else
    while (pair->part_bits < 2 &&
           gpu->count / CLUSTER << pair->part_bits < 2 * WARPS_PER_PROCESSOR * gpu->processor_count)
      pair->part_bits++;
  return MDG_IN_PRECISION(gpu, set_parameters, gpu, options, error);
}

void mdg_gpu_pair_destroy(const mdg_gpu *gpu) {
  const mdg_gpu_pair *pair = gpu->molecular->pair;
  for (int n = 0; pair && n < pair->texture_count; n++) (void)cudaDestroyTextureObject(pair->textures[n]);
}

/* A thread for each atom if atoms get their shares; else one thread. */
__global__ static void correct_dispersion(const mdg_gpu_geometry *geometry, int count, double energy, double constant,
                                          double virial, mdg_gpu_tallies tallies) {
  const int64_t atom = thread_index();
  if (atom >= count) return;
  const double density = count / volume_of(geometry);
  if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atom], energy * density + constant);
  for (int a = 0; a < 3 && tallies.atom_virial; a++)
    atomicAdd(&tallies.atom_virial[9 * atom + 4 * a], virial * density);
  if (atom > 0 || !tallies.totals) return;
  atomicAdd(&tallies.totals[MDG_TERM_DISPERSION], (energy * density + constant) * count);
  for (int a = 0; a < 3; a++) atomicAdd(&tallies.totals[TOTAL_VIRIAL + 4 * a], virial * density * count);
}

template <typename real>
static const char *why_general(const mdg_gpu *gpu) {
  const pair_parameters<real> &p = parameters_in(gpu->molecular->pair, real());
  if (gpu->molecular->clusters->irregular) return "general pair kernel, for a narrow box or a gas";
  if (p.coulomb_force.terms > LONG_COULOMB_TERMS<real>) return "general pair kernel, for a small ewald-rtol";
  return p.mesh_force.terms > FAST_LJ_TERMS<real> ? "general pair kernel, for a small ewald-rtol-lj" : NULL;
}

template <typename real>
static const char *why_slower(const mdg_gpu *gpu) {
  if (const char *reason = why_general<real>(gpu)) return reason;
  const bool long_fit = parameters_in(gpu->molecular->pair, real()).coulomb == EWALD_LONG_FIT;
  return long_fit ? "longer Ewald fit, for a small ewald-rtol" : NULL;
}

const char *mdg_gpu_why_slower_pair(const mdg_gpu *gpu) { return MDG_IN_PRECISION(gpu, why_slower, gpu); }

template <typename real>
static void launch_pair_kernel(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, cudaStream_t stream) {
  mdg_gpu_pair *pair = gpu->molecular->pair;
  if ((mdg_gpu_has_tallies(tallies) && !tallies->virial_only) || why_general<real>(gpu))
    mdg_gpu_launch_general_pair(gpu, parameters_in(pair, real()), tallies, pair->part_bits, stream);
  else
    mdg_gpu_launch_fast_pair(gpu, parameters_in(pair, real()), tallies->totals, pair->part_bits, stream);
}

void mdg_gpu_launch_pair(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, cudaStream_t stream) {
  if (mdg_gpu_has_pair_kernel(gpu)) MDG_IN_PRECISION(gpu, launch_pair_kernel, gpu, tallies, stream);
  if (mdg_omits(gpu->system, MDG_TERM_DISPERSION)) return;

  const mdg_nonbonded *nonbonded = gpu->system->nonbonded;
  const bool per_atom = tallies->atom_energy || tallies->atom_virial;
  if (!(per_atom || tallies->totals) ||
      (nonbonded->dispersion_energy == 0 && nonbonded->dispersion_virial == 0 && nonbonded->dispersion_constant == 0))
    return;
  correct_dispersion<<<per_atom ? mdg_gpu_blocks(gpu->count, BLOCK) : 1, per_atom ? BLOCK : 1, 0, stream>>>(
      (const mdg_gpu_geometry *)gpu->molecular->geometry.data, gpu->count, nonbonded->dispersion_energy,
      nonbonded->dispersion_constant, nonbonded->dispersion_virial, *tallies);
}

double mdg_gpu_pair_flops(const mdg_gpu *gpu) {
  const mdg_gpu_pair *pair = gpu->molecular->pair;
  const int terms = max(pair->single.coulomb_force.terms, pair->full.coulomb_force.terms);
  const bool is_quotient = terms && gpu->mixed && !mdg_gpu_why_slower_pair(gpu);
  return 27 + 2 * (is_quotient ? 2 + BOTTOM_TERMS : terms);
}
