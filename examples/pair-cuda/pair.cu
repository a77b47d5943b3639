/* A plug-in that stays on the device: Lennard-Jones and Coulomb pairs, on the GPU back end's cluster list.
 *
 *   V = c12 phi_12(r) - c6 phi_6(r) + f q q (erfc(beta r) / r - shift),    phi_p = r^-p - A s^3 / 3 - B s^4 / 4 - C
 *
 * with s = r - lj_switch past the start of a force switch. An excluded pair keeps only -f q q erf(beta r) / r. The
 * gates also run cases with a reaction field, so that is here too. docs/nonbonded.md has all the equations.
 *
 * A warp takes a cluster of eight atoms, and each lane takes one partner at a time through all eight. */
#include <mdgauge/device.h>

#include <vector>

#define CHECK(call)                     \
  if (const cudaError_t cause = (call)) \
  return MDG_FAIL(error, MDG_ERROR_DEVICE, "%s: %s", #call, cudaGetErrorString(cause))

enum { WARP = 32, BLOCK = 128 };

template <typename real>
struct power_switch {
  real A, B, C;
};

template <typename real>
struct alignas(2 * sizeof(real)) lj_pair {
  real c6, c12;
};

template <typename real>
struct model {
  const lj_pair<real> *lj; /* [type][type] on the device, with a last type of zeros for padding */
  int types;
  real lj_cutoff2, lj_switch;
  power_switch<real> dispersion, repulsion;
  bool ewald;
  real cutoff2, factor, beta, k_rf, shift;
};

template <typename real>
struct term {
  real energy, force; /* the force is -V' / r */
};

template <typename real>
__device__ static term<real> lennard_jones(const model<real> &m, lj_pair<real> c, real r, real inverse_r) {
  const real inverse_r2 = inverse_r * inverse_r, inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2;
  const real repulsion = c.c12 * inverse_r6 * inverse_r6, dispersion = c.c6 * inverse_r6;
  term<real> t = {repulsion - dispersion - (c.c12 * m.repulsion.C - c.c6 * m.dispersion.C),
                  (12 * repulsion - 6 * dispersion) * inverse_r2};
  if (r <= m.lj_switch) return t;
  const real s = r - m.lj_switch;
  const real A = c.c12 * m.repulsion.A - c.c6 * m.dispersion.A, B = c.c12 * m.repulsion.B - c.c6 * m.dispersion.B;
  t.energy -= (A / 3 + B / 4 * s) * s * s * s;
  t.force += (A + B * s) * s * s * inverse_r;
  return t;
}

/* For f q q = 1. */
template <typename real>
__device__ static term<real> coulomb(const model<real> &m, real r, real inverse_r, bool excluded) {
  const real inverse_r2 = inverse_r * inverse_r, bare = excluded ? 0 : inverse_r;
  if (!m.ewald) return {bare + m.k_rf * r * r - m.shift, bare * inverse_r2 - 2 * m.k_rf};
  const real x = m.beta * r, gauss = real(M_2_SQRTPI) * m.beta * exp(-x * x), smooth = erf(x) * inverse_r;
  if (!excluded) return {bare - smooth - m.shift, (bare - smooth + gauss) * inverse_r2};
  /* gauss - smooth loses its digits at short range. It is -gauss x^2 times a series of positive terms. */
  real series = 0, part = real(2) / 3;
  for (int n = 0; series + part > series; n++) {
    series += part;
    part *= x * x / (real(n) + real(2.5));
  }
  return {-smooth, -gauss * m.beta * m.beta * series};
}

template <typename real, bool TALLY>
__global__ static void __launch_bounds__(BLOCK) pair_kernel(const mdg_device_job job, const model<real> m) {
  const int cluster = int((blockIdx.x * BLOCK + threadIdx.x) / WARP), lane = int(threadIdx.x % WARP);
  if (cluster >= job.list.row_count) return;
  const int first = cluster * MDG_CLUSTER_SIZE, length = job.list.length[cluster];
  const mdg_metric<real> metric = mdg_metric_of<real>(job);
  /* Atoms without terms between them may coincide. This keeps 1 / r^6 finite, and is lost in any real distance. */
  const real least_r2 = m.cutoff2 * real(sizeof(real) == 4 ? 1e-10 : 1e-30);
  mdg_real3<real> on_own[MDG_CLUSTER_SIZE] = {};
  mdg_tally lj_tally = {}, coulomb_tally = {};

  for (int n = lane; n < length; n += WARP) {
    const mdg_partner<real> partner = mdg_cluster_partner<real>(job, cluster, n);
    const lj_pair<real> *lj_row = m.lj + job.type[partner.slot] * m.types;
    mdg_real3<real> on_partner = {};
#pragma unroll
    for (int k = 0; k < MDG_CLUSTER_SIZE; k++) {
      const mdg_site<real> own = mdg_site_of<real>(job, first + k);
      const mdg_real3<real> d = mdg_separation(metric, own, partner.site);
      const real r2 = mdg_dot(d, d) + least_r2;
      if (r2 >= m.cutoff2) continue;
      const real inverse_r = rsqrt(r2), r = r2 * inverse_r, w = partner.weight;
      const bool excluded = partner.excluded >> k & 1;
      const lj_pair<real> c = lj_row[job.type[first + k]];
      const term<real> lj = excluded || r2 >= m.lj_cutoff2 ? term<real>{0, 0} : lennard_jones(m, c, r, inverse_r);
      const term<real> unit = coulomb(m, r, inverse_r, excluded);
      const real charges = m.factor * own.charge * partner.site.charge;
      const real force = w * (lj.force + charges * unit.force);
      on_partner += force * d;
      on_own[k] += -force * d;
      if (!TALLY) continue;
      mdg_tally_pair(job, &lj_tally, first + k, partner.slot, w * lj.energy, d, w * lj.force * d);
      mdg_tally_pair(job, &coulomb_tally, first + k, partner.slot, w * charges * unit.energy, d,
                     w * charges * unit.force * d);
    }
    mdg_add_to_slot(job.force, partner.slot, on_partner);
  }

#pragma unroll
  for (int k = 0; k < MDG_CLUSTER_SIZE; k++) {
    const mdg_real3<real> sum = mdg_warp_sum(on_own[k]);
    if (lane == k) mdg_add_to_slot(job.force, first + k, sum);
  }
  if (!TALLY) return;
  mdg_add_tally(job, MDG_TERM_LJ, lj_tally);
  mdg_add_tally(job, MDG_TERM_COULOMB, coulomb_tally);
}

template <typename real>
static power_switch<real> switch_of(const mdg_nonbonded *form, int p) {
  const double end = form->lj_cutoff, start = form->lj_switch, width = end - start;
  if (form->lj_modifier == MDG_LJ_PLAIN) return {0, 0, 0};
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SHIFT) return {0, 0, real(pow(end, -p))};
  const double A = -p * ((p + 4) * end - (p + 1) * start) / (pow(end, p + 2) * pow(width, 2));
  const double B = p * ((p + 3) * end - (p + 1) * start) / (pow(end, p + 2) * pow(width, 3));
  return {real(A), real(B), real(pow(end, -p) - A * pow(width, 3) / 3 - B * pow(width, 4) / 4)};
}

/* `m->lj` is left for the caller to free, even after a failure. */
template <typename real>
static mdg_status make_model(const mdg_system *system, model<real> *m, mdg_error *error) {
  const mdg_nonbonded *form = system->nonbonded;
  m->types = system->type_count + 1;
  m->lj_cutoff2 = mdg_omits(system, MDG_TERM_LJ) ? 0 : real(form->lj_cutoff * form->lj_cutoff);
  m->lj_switch = form->lj_modifier == MDG_LJ_FORCE_SWITCH ? real(form->lj_switch) : INFINITY;
  m->dispersion = switch_of<real>(form, 6);
  m->repulsion = switch_of<real>(form, 12);
  m->ewald = form->coulomb == MDG_EWALD;
  m->cutoff2 = real(form->coulomb_cutoff * form->coulomb_cutoff);
  m->factor = mdg_omits(system, MDG_TERM_COULOMB) ? 0 : real(form->coulomb_factor);
  m->beta = real(form->beta);
  m->k_rf = real(form->k_rf);
  m->shift = real(form->coulomb_shift);

  std::vector<lj_pair<real>> table((size_t)m->types * m->types);
  const mdg_lj *given = form->lj;
  for (int i = 0; i < system->type_count; i++)
    for (int j = 0; j < system->type_count; j++, given++) table[i * m->types + j] = {real(given->c6), real(given->c12)};
  const size_t bytes = table.size() * sizeof table[0];
  CHECK(cudaMalloc((void **)&m->lj, bytes));
  CHECK(cudaMemcpy((void *)m->lj, table.data(), bytes, cudaMemcpyHostToDevice));
  /* The job's stream does not wait for the default one, and a copy from pageable memory may return before it lands. */
  CHECK(cudaDeviceSynchronize());
  return MDG_OK;
}

/* The handle. Only the model of the chosen precision is made. */
struct models {
  model<float> mixed;
  model<double> full;
};

static void destroy(void *handle) {
  models *made = (models *)handle;
  cudaFree((void *)made->mixed.lj);
  cudaFree((void *)made->full.lj);
  delete made;
}

static mdg_status create(const mdg_system *system, const mdg_options *options, void **handle, mdg_error *error) {
  const mdg_nonbonded *form = system->nonbonded;
  if (!form) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "pair-cuda takes only molecular systems");
  if (form->lj_mesh != MDG_MIX_NONE) return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "pair-cuda has no LJ-PME");
  if (form->lj_modifier == MDG_LJ_POTENTIAL_SWITCH)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "pair-cuda has no potential switch");
  CHECK(cudaSetDevice(options->device));
  models *made = new models();
  const mdg_status status = options->precision == MDG_MIXED ? make_model(system, &made->mixed, error)
                                                            : make_model(system, &made->full, error);
  if (status == MDG_OK)
    *handle = made;
  else
    destroy(made);
  return status;
}

template <typename real>
static void launch_kernel(const mdg_device_job *job, const model<real> &m) {
  const auto kernel = mdg_wants_tallies(job) ? pair_kernel<real, true> : pair_kernel<real, false>;
  const int blocks = (job->list.row_count * WARP + BLOCK - 1) / BLOCK;
  kernel<<<blocks, BLOCK, 0, (cudaStream_t)job->stream>>>(*job, m);
}

static mdg_status launch(void *handle, const mdg_device_job *job, mdg_error *error) {
  const models *made = (const models *)handle;
  if (job->precision == MDG_MIXED)
    launch_kernel(job, made->mixed);
  else
    launch_kernel(job, made->full);
  CHECK(cudaGetLastError());
  return MDG_OK;
}

const mdg_plugin *mdg_plugin_entry(void) {
  static mdg_backend backend = {sizeof backend, MDG_BACKEND_VERSION};
  backend.name = "pair-cuda";
  backend.precisions = MDG_MIXED | MDG_DOUBLE;
  backend.create = create;
  backend.destroy = destroy;
  static mdg_plugin plugin = {sizeof plugin, MDG_BACKEND_VERSION, &backend};
  plugin.terms = 1u << MDG_TERM_LJ | 1u << MDG_TERM_COULOMB;
  plugin.list = MDG_CLUSTER_LIST;
  plugin.launch = launch;
  return &plugin;
}
