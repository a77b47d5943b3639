/* Essmann et al., J. Chem. Phys. 103, 8577 (1995). A sum over pairs of c_ij times a smooth function of r, where c_ij is
 * a sum of products: q_i q_j, the roots of two c6, or for Lorentz-Berthelot the seven terms of (sigma_i + sigma_j)^6.
 * Each product has a grid, and grid g pairs with grid G - 1 - g.
 *
 * Spread and gather give an atom a lane for each of its points along the last axis, so that the lanes of an atom touch
 * one stretch of memory, and take the atoms in slot order, so that a warp's atoms share cache lines. */
#include "gpu/lists/cluster.cuh"
#include "gpu/potentials/fft.cuh"
#include "gpu/potentials/nonbonded.cuh"
#include "gpu/potentials/pme.cuh"
#include "gpu/potentials/tally.cuh"

enum { BLOCK = 128, MAX_ORDER = 6, MAX_GRIDS = 7 };

/* What the solve leaves on the grid: the potential, or one component's share of the virial in its place. */
enum { POTENTIAL = -1, VIRIAL_COMPONENTS = 6 };

struct mdg_gpu_pme {
  bool dispersion;
  int grids;
  mdg_gpu_buffer grid, spectrum, inverse_moduli, coefficients;
  mdg_gpu_fft fft;
};

template <typename real>
struct alignas(2 * sizeof(real)) complex_number {
  real re, im;
};

template <typename real>
struct mesh_arrays {
  int3 size;
  int grids;
  real *grid;
  complex_number<real> *spectrum;
  const real *inverse_moduli; /* of the B-splines, axis after axis */
  const real *coefficients;   /* [row of the type table][grid]; NULL for charges */
  real scale;                 /* of the influence function, times the volume */
  real decay;                 /* (pi / beta)^2 */
};

template <typename real>
static mesh_arrays<real> mesh_of(const mdg_gpu *gpu, const mdg_gpu_pme *pme) {
  const mdg_nonbonded *nonbonded = gpu->system->nonbonded;
  const double beta = pme->dispersion ? nonbonded->lj_beta : nonbonded->beta;
  const double scale = pme->dispersion ? -pow(M_PI, 1.5) * pow(beta, 3) / 3 : nonbonded->coulomb_factor / M_PI;
  return {make_int3(nonbonded->mesh[0], nonbonded->mesh[1], nonbonded->mesh[2]),
          pme->grids,
          (real *)pme->grid.data,
          (complex_number<real> *)pme->spectrum.data,
          (const real *)pme->inverse_moduli.data,
          (const real *)pme->coefficients.data,
          (real)scale,
          (real)pow(M_PI / beta, 2)};
}

/* ---- Spread and gather. */

/* An atom's weights on the points `first`, `first` + 1, ... of one axis, and their slopes by its place among them. */
template <int ORDER, typename real>
struct spline {
  int first;
  real weight[ORDER], slope[ORDER];
};

/* The weights of each order follow from those of the one below, and the slopes are the differences of the last but one.
 */
template <int ORDER, typename real>
__host__ __device__ __forceinline__ static void fill_spline(real u, spline<ORDER, real> *s) {
  real *w = s->weight;
  w[0] = 1;
  for (int order = 2; order <= ORDER; order++) {
    const real share = real(1) / (order - 1);
    w[order - 1] = 0;
    for (int n = order - 1; n >= 0; n--) {
      const real before = n ? w[n - 1] : 0;
      if (order == ORDER) s->slope[n] = before - w[n];
      w[n] = n == 0           ? share * (1 - u) * w[0]
             : n == order - 1 ? share * u * before
                              : share * ((u + (order - 1 - n)) * before + (n + 1 - u) * w[n]);
    }
  }
}

MDG_INLINE int whole_part(uint32_t coordinate, int points) { return (int)__umulhi(coordinate, points); }
MDG_INLINE int whole_part(uint64_t coordinate, int points) { return (int)__umul64hi(coordinate, points); }

template <int ORDER, typename real>
MDG_INLINE spline<ORDER, real> spline_at(fixed<real> coordinate, int points) {
  spline<ORDER, real> s;
  s.first = whole_part(coordinate, points);
  fill_spline(
      (real)(coordinate * (fixed<real>)points) * (sizeof(real) == sizeof(float) ? real(0x1p-32) : real(0x1p-64)), &s);
  return s;
}

template <int ORDER, typename real>
MDG_INLINE real pick(const real (&values)[ORDER], int n) {
  real value = 0;
#pragma unroll
  for (int k = 0; k < ORDER; k++) value = k == n ? values[k] : value;
  return value;
}

MDG_INLINE int wrap(int point, int points) { return point >= points ? point - points : point; }

template <int ORDER>
constexpr int LANES = ORDER <= 4 ? 4 : 8;

/* One lane's part of an atom's stencil. */
template <int ORDER, typename real>
struct stencil {
  spline<ORDER, real> x, y;
  int z;
  real z_weight, z_slope;
};

template <int ORDER, typename real>
MDG_INLINE stencil<ORDER, real> stencil_of(site<real> s, bool irregular, int3 size) {
  const int lane = threadIdx.x % LANES<ORDER>, headroom = irregular ? HEADROOM_BITS : 0;
  const spline<ORDER, real> z = spline_at<ORDER, real>(s.z << headroom, size.z);
  return {spline_at<ORDER, real>(s.x << headroom, size.x), spline_at<ORDER, real>(s.y << headroom, size.y),
          wrap(z.first + min(lane, ORDER - 1), size.z), pick(z.weight, lane), pick(z.slope, lane)};
}

template <typename real>
MDG_INLINE real coefficient_of(const cluster_arrays<real> &clusters, const mesh_arrays<real> &mesh, int slot,
                               site<real> s, int grid) {
  return mesh.coefficients ? mesh.coefficients[load_index(clusters.lj[slot].a) * mesh.grids + grid] : charge_of(s);
}

template <typename real>
MDG_INLINE real *grid_of(const mesh_arrays<real> &mesh, int grid) {
  return mesh.grid + (int64_t)grid * mesh.size.x * mesh.size.y * mesh.size.z;
}

template <typename real, int ORDER>
__global__ static void __launch_bounds__(BLOCK) spread(cluster_arrays<real> clusters, mesh_arrays<real> mesh) {
  const int slot = (int)(thread_index() / LANES<ORDER>), grid = blockIdx.y;
  if (slot >= clusters.count * CLUSTER || threadIdx.x % LANES<ORDER> >= ORDER) return;
  const site<real> place = clusters.placed[slot];
  const real coefficient = coefficient_of(clusters, mesh, slot, place, grid);
  if (coefficient == 0) return;
  const stencil<ORDER, real> s = stencil_of<ORDER>(place, clusters.irregular, mesh.size);
  real *line = grid_of(mesh, grid) + s.z;
#pragma unroll
  for (int i = 0; i < ORDER; i++) {
    const int row = wrap(s.x.first + i, mesh.size.x) * mesh.size.y;
    const real share = coefficient * s.z_weight * s.x.weight[i];
#pragma unroll
    for (int j = 0; j < ORDER; j++)
      atomicAdd(&line[(row + wrap(s.y.first + j, mesh.size.y)) * mesh.size.z], share * s.y.weight[j]);
  }
}

/* Where an atom's half of its coefficient times the grid's value goes: to two places of its `stride`, or nowhere. */
struct atom_sums {
  double *values;
  int stride, place[2];
};

template <typename real, int ORDER>
__global__ static void __launch_bounds__(BLOCK)
    gather(cluster_arrays<real> clusters, mesh_arrays<real> mesh, const mdg_gpu_geometry *geometry, vec4<real> *forces,
           atom_sums sums) {
  const int index = (int)(thread_index() / LANES<ORDER>), slot = min(index, clusters.count * CLUSTER - 1),
            grid = blockIdx.y;
  const site<real> place = clusters.placed[slot];
  const real coefficient = coefficient_of(clusters, mesh, slot, place, mesh.grids - 1 - grid);
  vec4<real> sum = {}; /* the slopes along the three axes, and the value */
  if (coefficient != 0) {
    const stencil<ORDER, real> s = stencil_of<ORDER>(place, clusters.irregular, mesh.size);
    const real *line = grid_of(mesh, grid) + s.z;
#pragma unroll
    for (int i = 0; i < ORDER; i++) {
      const int row = wrap(s.x.first + i, mesh.size.x) * mesh.size.y;
      real value = 0, slope = 0;
#pragma unroll
      for (int j = 0; j < ORDER; j++) {
        const real point = __ldg(&line[(row + wrap(s.y.first + j, mesh.size.y)) * mesh.size.z]);
        value += s.y.weight[j] * point, slope += s.y.slope[j] * point;
      }
      sum.x += s.x.slope[i] * value, sum.y += s.x.weight[i] * slope, sum.w += s.x.weight[i] * value;
    }
    sum = {sum.x * s.z_weight, sum.y * s.z_weight, sum.w * s.z_slope, sum.w * s.z_weight};
  }
#pragma unroll
  for (int distance = 1; distance < LANES<ORDER>; distance *= 2)
    sum = {sum.x + __shfl_xor_sync(WHOLE_WARP, sum.x, distance), sum.y + __shfl_xor_sync(WHOLE_WARP, sum.y, distance),
           sum.z + __shfl_xor_sync(WHOLE_WARP, sum.z, distance), sum.w + __shfl_xor_sync(WHOLE_WARP, sum.w, distance)};
  if (coefficient == 0 || threadIdx.x % LANES<ORDER>) return;

  if (forces) {
    const triangle<real> &r = metric_in(geometry, real()).to_fixed;
    const real scale = -coefficient * (sizeof(real) == sizeof(float) ? real(0x1p-32) : real(0x1p-64));
    const vec3<real> f = {scale * mesh.size.x * sum.x, scale * mesh.size.y * sum.y, scale * mesh.size.z * sum.z};
    atomic_add(&forces[slot], vec3<real>{r.xx * f.x, r.yx * f.x + r.yy * f.y, r.zx * f.x + r.zy * f.y + r.zz * f.z});
  }
  if (!sums.values) return;
  double *values = sums.values + (int64_t)sums.stride * clusters.home[slot].kind;
  atomicAdd(&values[sums.place[0]], 0.5 * coefficient * sum.w);
  if (sums.place[1] != sums.place[0]) atomicAdd(&values[sums.place[1]], 0.5 * coefficient * sum.w);
}

/* ---- Solve. */

/* A mode's energy is `value` times half the product of its amplitudes. Its virial is the same of value 1 + bend m m. */
template <typename real>
struct influence {
  real value, bend;
  vec3<real> m;
};

template <typename real>
MDG_INLINE influence<real> influence_at(const mesh_arrays<real> &mesh, const triangle<real> &r, real weight,
                                        vec3<real> k) {
  const vec3<real> m = {r.xx * k.x, r.yx * k.x + r.yy * k.y, r.zx * k.x + r.zy * k.y + r.zz * k.z};
  const real m2 = dot(m, m), b2 = mesh.decay * m2, damping = exp(-b2);
  if (mesh.coefficients) {
    const real tail = sqrt(real(M_PI) * b2) * erfc(sqrt(b2));
    return {weight * ((1 - 2 * b2) * damping + 2 * b2 * tail), weight * 6 * mesh.decay * (tail - damping), m};
  }
  /* At m = 0 the part that diverges is cancelled by a uniform background, and this is left. */
  if (m2 == 0) return {-weight * mesh.decay, 0, m};
  const real value = weight * damping / m2;
  return {value, -2 * value * (mesh.decay + 1 / m2), m};
}

template <typename real>
MDG_INLINE real part_of(const influence<real> &g, int component) {
  const vec3<real> m = g.m;
  if (component < 3)
    return component == POTENTIAL ? g.value
                                  : g.value + g.bend * (component == 0   ? m.x * m.x
                                                        : component == 1 ? m.y * m.y
                                                                         : m.z * m.z);
  return g.bend * (component == 3 ? m.x * m.y : component == 4 ? m.x * m.z : m.y * m.z);
}

/* The upper half of an axis, with its middle point, stands for negative waves. */
MDG_INLINE int wave_number(int index, int points) { return 2 * index < points ? index : index - points; }

template <typename real, bool TALLY>
__global__ static void __launch_bounds__(BLOCK)
    solve(mesh_arrays<real> mesh, const mdg_gpu_geometry *geometry, int component, double *totals) {
  const int3 size = mesh.size;
  const unsigned depth = size.z / 2 + 1, modes = size.x * size.y * depth,
                 mode = min((unsigned)thread_index(), modes - 1);
  const bool active = thread_index() < modes;
  const int z = mode % depth, y = mode / depth % size.y, x = mode / depth / size.y;
  const triangle<real> r =
      times(metric_in(geometry, real()).to_fixed, sizeof(real) == sizeof(float) ? real(0x1p-32) : real(0x1p-64));
  const real weight = mesh.scale * r.xx * r.yy * r.zz * mesh.inverse_moduli[x] * mesh.inverse_moduli[size.x + y] *
                      mesh.inverse_moduli[size.x + size.y + z];
  const influence<real> g =
      influence_at(mesh, r, weight, {(real)wave_number(x, size.x), (real)wave_number(y, size.y), (real)z});
  /* Two planes hold each mode together with its mirror image. A real potential needs one factor for both, and they
   * differ on the middle point of an axis in a tilted box. */
  const bool mirrored = z == 0 || 2 * z == size.z;
  real factor = part_of(g, component);
  if (mirrored && (2 * x == size.x || 2 * y == size.y || z > 0)) {
    const vec3<real> mirror = {(real)wave_number(x ? size.x - x : 0, size.x),
                               (real)wave_number(y ? size.y - y : 0, size.y), (real)z};
    factor = (factor + part_of(influence_at(mesh, r, weight, mirror), component)) / 2;
  }

  complex_number<real> *amplitude = mesh.spectrum + mode;
  real product = 0;
  for (int grid = 0; TALLY && grid < mesh.grids && active; grid++) {
    const complex_number<real> a = amplitude[(int64_t)grid * modes],
                               b = amplitude[(int64_t)(mesh.grids - 1 - grid) * modes];
    product += a.re * b.re + a.im * b.im;
  }
  for (int grid = 0; grid < mesh.grids && active; grid++) {
    const complex_number<real> a = amplitude[(int64_t)grid * modes];
    amplitude[(int64_t)grid * modes] = {factor * a.re, factor * a.im};
  }
  if (!TALLY) return;
  product *= mirrored ? real(0.5) : 1;
  const real energy = product * g.value;
  tensor<real> virial = {{{energy, 0, 0}, {0, energy, 0}, {0, 0, energy}}};
  add_outer(virial, g.m, product * g.bend * g.m);
  add_total(totals, mesh.coefficients ? MDG_TERM_LJ_MESH : MDG_TERM_COULOMB_MESH, energy);
  add_total_virial(totals, virial);
}

/* ---- The host side. */

static int64_t grid_points(const mdg_nonbonded *nonbonded) {
  return (int64_t)nonbonded->mesh[0] * nonbonded->mesh[1] * nonbonded->mesh[2];
}
static int64_t spectrum_modes(const mdg_nonbonded *nonbonded) {
  return (int64_t)nonbonded->mesh[0] * nonbonded->mesh[1] * (nonbonded->mesh[2] / 2 + 1);
}

/* One pass through the kernels gives the forces and energies, or one component of the atoms' virials. */
template <typename real>
static void launch_kernel(const mdg_gpu *gpu, const mdg_gpu_pme *pme, int kernel, int component,
                          const mdg_gpu_tallies *tallies, cudaStream_t stream) {
  const mdg_nonbonded *nonbonded = gpu->system->nonbonded;
  const molecule_arrays<real> atoms = molecules_of<real>(gpu);
  const cluster_arrays<real> clusters = clusters_of<real>(gpu);
  const mesh_arrays<real> mesh = mesh_of<real>(gpu, pme);
  const int order = nonbonded->mesh_order;
  const dim3 blocks(
      mdg_gpu_blocks((int64_t)clusters.count * CLUSTER * (order == 4 ? LANES<4> : LANES<MAX_ORDER>), BLOCK),
      pme->grids);
  if (kernel == PME_SPREAD) {
    const auto function = order == 4 ? spread<real, 4> : order == 5 ? spread<real, 5> : spread<real, 6>;
    (void)cudaMemsetAsync(pme->grid.data, 0, pme->grid.bytes, stream);
    function<<<blocks, BLOCK, 0, stream>>>(clusters, mesh);
  } else if (kernel == PME_SOLVE) {
    const auto function = tallies->totals && component == POTENTIAL ? solve<real, true> : solve<real, false>;
    function<<<mdg_gpu_blocks(spectrum_modes(nonbonded), BLOCK), BLOCK, 0, stream>>>(mesh, atoms.geometry, component,
                                                                                     tallies->totals);
  } else if (kernel == PME_GATHER) {
    static const int places[VIRIAL_COMPONENTS][2] = {{0, 0}, {4, 4}, {8, 8}, {1, 3}, {2, 6}, {5, 7}};
    const atom_sums sums = component == POTENTIAL
                               ? atom_sums{tallies->atom_energy, 1, {0, 0}}
                               : atom_sums{tallies->atom_virial, 9, {places[component][0], places[component][1]}};
    const auto function = order == 4 ? gather<real, 4> : order == 5 ? gather<real, 5> : gather<real, 6>;
    function<<<blocks, BLOCK, 0, stream>>>(clusters, mesh, atoms.geometry,
                                           component == POTENTIAL ? atoms.force : nullptr, sums);
  } else {
    mdg_gpu_launch_fft(&pme->fft, kernel == PME_FORWARD, pme->grid.data, pme->spectrum.data, stream);
  }
}

void mdg_gpu_launch_pme(const mdg_gpu *gpu, const mdg_gpu_pme *pme, const mdg_gpu_tallies *tallies,
                        cudaStream_t stream) {
  for (int component = tallies->atom_virial ? VIRIAL_COMPONENTS - 1 : POTENTIAL; component >= POTENTIAL; component--)
    for (int kernel = 0; kernel < PME_KERNELS; kernel++)
      MDG_IN_PRECISION(gpu, launch_kernel, gpu, pme, kernel, component, tallies, stream);
}

void mdg_gpu_launch_pme_kernel(const mdg_gpu *gpu, const mdg_gpu_pme *pme, int kernel) {
  const mdg_gpu_tallies none = {};
  MDG_IN_PRECISION(gpu, launch_kernel, gpu, pme, kernel, POTENTIAL, &none, gpu->stream);
}

mdg_kernel mdg_gpu_describe_pme_kernel(const mdg_gpu *gpu, const mdg_gpu_pme *pme, int kernel) {
  const mdg_nonbonded *nonbonded = gpu->system->nonbonded;
  const double points = (double)pme->grids * grid_points(nonbonded), grid = (double)pme->grid.bytes,
               atoms = (double)mdg_gpu_column_bytes(gpu);
  const double stencils = (double)pme->grids * gpu->count * pow(nonbonded->mesh_order, 3),
               transform = 2.5 * points * log2(grid_points(nonbonded));
  mdg_kernel kernels[PME_KERNELS] = {{"spread", "mesh", false, atoms + grid, 2 * stencils},
                                     {"forward", "mesh", false, 2 * grid, transform},
                                     {"solve", "mesh", false, 2 * grid, 12 * points},
                                     {"backward", "mesh", false, 2 * grid, transform},
                                     {"gather", "mesh", false, 2 * atoms + grid, 5 * stencils}};
  if (pme->dispersion) strcat(kernels[kernel].name, "_lj");
  return kernels[kernel];
}

template <int ORDER>
static double modulus(int index, int points) {
  spline<ORDER, double> s;
  fill_spline(0.0, &s);
  double re = 0, im = 0;
  for (int n = 0; n < ORDER; n++)
    re += s.weight[n] * cos(2 * M_PI * index * n / points), im += s.weight[n] * sin(2 * M_PI * index * n / points);
  return re * re + im * im;
}

/* An odd order's modulus vanishes at the middle point, which takes its neighbours' instead. */
static double inverse_modulus(int order, int index, int points) {
  if (order % 2 && 2 * index == points) index--;
  return 1 / (order == 4   ? modulus<4>(index, points)
              : order == 5 ? modulus<5>(index, points)
                           : modulus<6>(index, points));
}

/* With h = sigma / 2, c6 = sum over g of binomial(6, g) 2 sqrt(epsilon_i) h_i^g 2 sqrt(epsilon_j) h_j^(6 - g). */
static double lj_coefficient(const mdg_system *system, int type, int grids, int grid) {
  static const double binomial[MAX_GRIDS] = {1, 6, 15, 20, 15, 6, 1};
  const double c6 = mdg_gpu_mesh_c6(system, type, type);
  if (grids == 1 || c6 == 0) return sqrt(c6);
  const mdg_lj lj = system->nonbonded->lj[(int64_t)type * system->type_count + type];
  return sqrt(binomial[grid] * c6 / 64) * pow(pow(lj.c12 / lj.c6, 1.0 / 6) / 2, grid - 3);
}

template <typename real>
static mdg_status fill_mesh(mdg_gpu *gpu, mdg_gpu_pme *pme, mdg_error *error) {
  const mdg_system *system = gpu->system;
  const mdg_nonbonded *nonbonded = system->nonbonded;
  MDG_SCOPED_ARENA(scratch);
  real *numbers;
  int64_t count = 0;
  MDG_NEW(&scratch, numbers, nonbonded->mesh[0] + nonbonded->mesh[1] + nonbonded->mesh[2], error);
  for (const int points : nonbonded->mesh)
    for (int index = 0; index < points; index++)
      numbers[count++] = (real)inverse_modulus(nonbonded->mesh_order, index, points);
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &pme->inverse_moduli, numbers, count * sizeof(real), gpu->stream, error));
  if (pme->dispersion) {
    count = (int64_t)(system->type_count + 1) * pme->grids;
    MDG_NEW(&scratch, numbers, count, error);
    for (int64_t n = pme->grids; n < count; n++)
      numbers[n] = (real)lj_coefficient(system, (int)(n / pme->grids - 1), pme->grids, (int)(n % pme->grids));
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &pme->coefficients, numbers, count * sizeof(real), gpu->stream, error));
  }
  MDG_TRY(mdg_gpu_fft_create(gpu, nonbonded->mesh, pme->grids, &pme->fft, error));
  MDG_TRY(
      mdg_gpu_zeroed(&gpu->pool, &pme->grid, pme->grids * grid_points(nonbonded) * sizeof(real), gpu->stream, error));
  return mdg_gpu_zeroed(&gpu->pool, &pme->spectrum, pme->grids * spectrum_modes(nonbonded) * 2 * sizeof(real),
                        gpu->stream, error);
}

mdg_status mdg_gpu_pme_create(mdg_gpu *gpu, mdg_error *error) {
  const mdg_nonbonded *nonbonded = gpu->system->nonbonded;
  const int order = nonbonded->mesh_order,
            grids[2] = {nonbonded->coulomb == MDG_EWALD, nonbonded->lj_mesh == MDG_MIX_NONE        ? 0
                                                         : nonbonded->lj_mesh == MDG_MIX_GEOMETRIC ? 1
                                                                                                   : MAX_GRIDS};
  for (int sum = COULOMB_MESH; sum <= LJ_MESH_SUM; sum++) {
    if (!grids[sum] || mdg_omits(gpu->system, sum == LJ_MESH_SUM ? MDG_TERM_LJ_MESH : MDG_TERM_COULOMB_MESH)) continue;
    if (order < 4 || order > MAX_ORDER ||
        min(nonbonded->mesh[0], min(nonbonded->mesh[1], nonbonded->mesh[2])) < order ||
        grid_points(nonbonded) > INT32_MAX)
      return MDG_FAIL(
          error, MDG_ERROR_NOT_PROVIDED,
          "the GPU's mesh needs an order of 4 to 6, at least that many points an axis, and under 2^31 in all");
    mdg_gpu_pme *pme;
    MDG_NEW(&gpu->arena, pme, 1, error);
    gpu->molecular->pme[sum] = pme;
    pme->dispersion = sum == LJ_MESH_SUM, pme->grids = grids[sum];
    MDG_TRY(MDG_IN_PRECISION(gpu, fill_mesh, gpu, pme, error));
  }
  return MDG_OK;
}

void mdg_gpu_pme_destroy(const mdg_gpu *gpu) {
  for (const mdg_gpu_pme *pme : gpu->molecular->pme)
    if (pme) mdg_gpu_fft_destroy(&pme->fft);
}
