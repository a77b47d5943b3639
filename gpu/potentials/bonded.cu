/* One kernel for the bonded terms of common force fields, a thread for each. The terms are sorted by kind and each kind
 * is padded to whole warps, so a warp never diverges. A protein has too few terms to fill the device, and what counts
 * is latency: each term carries its own parameters, so there are two rounds of loads, and the slowest kinds start
 * first. */
#include "gpu/potentials/bonded.cuh"
#include "gpu/potentials/bonded_chain.cuh"
#include "gpu/potentials/cmap.cuh"

enum { BLOCK = 128 };

struct mdg_gpu_bonded {
  mdg_gpu_buffer atoms, parameters, high_powers, cmap_cells;
  int end[COMMON_KINDS + 1]; /* kind k has the threads from end[k + 1] up to end[k] */
};

template <typename real>
struct term_arrays {
  const int4 *atoms;             /* x is negative in padding */
  const vec4<real> *parameters;  /* see `pack` */
  const vec4<real> *high_powers; /* C4 and C5 of the Ryckaert-Bellemans terms */
  const vec4<real> *cmap_cells;
  int end[COMMON_KINDS + 1];
  int cmap_size;
};

static __host__ __device__ inline int atoms_in(int kind) {
  if (kind <= MDG_QUARTIC_BOND || kind == MDG_PAIR_14) return 2;
  return kind <= MDG_UREY_BRADLEY ? 3 : kind == MDG_CMAP ? 5 : 4;
}

/* Returns the gradient by `span`. */
template <typename real>
MDG_INLINE vec3<real> spring(chain<real> &c, vec3<real> span, real length, real k) {
  const real r2 = dot(span, span), inverse_r = inverse_root_or_zero(r2), stretch = r2 * inverse_r - length;
  c.energy += k * stretch * stretch / 2;
  return k * stretch * inverse_r * span;
}

template <typename real>
MDG_INLINE void two_atoms(chain<real> &c, int kind, vec4<real> p) {
  const vec3<real> d = c.link[0];
  const real r2 = dot(d, d);
  if (kind == MDG_HARMONIC_BOND) {
    c.gradient[0] = spring(c, d, p.x, p.y);
  } else if (kind == MDG_QUARTIC_BOND) {
    c.energy = p.y * (r2 - p.x) * (r2 - p.x) / 4;
    c.gradient[0] = p.y * (r2 - p.x) * d;
  } else {
    const real inverse_r = inverse_root(r2), inverse_r2 = inverse_r * inverse_r;
    const real inverse_r6 = inverse_r2 * inverse_r2 * inverse_r2, repulsion = p.y * inverse_r6;
    c.energy = (repulsion - p.x) * inverse_r6;
    c.coulomb = p.z * inverse_r;
    c.gradient[0] = ((6 * p.x - 12 * repulsion) * inverse_r6 - c.coulomb) * inverse_r2 * d;
  }
}

/* The angle is measured from straight, by atan2, and its gradient comes from the normal: neither loses digits there. */
template <typename real>
MDG_INLINE void three_atoms(chain<real> &c, int kind, vec4<real> p) {
  const vec3<real> u = c.link[0], v = c.link[1], normal = cross(u, v);
  const real inverse_u = inverse_root_or_zero(dot(u, u)), inverse_v = inverse_root_or_zero(dot(v, v));
  real factor; /* dV/dtheta over the length of the normal */
  if (kind == MDG_COSINE_ANGLE) {
    const real excess = -dot(u, v) * inverse_u * inverse_v - p.x;
    c.energy = p.y * excess * excess / 2;
    factor = -p.y * excess * inverse_u * inverse_v;
  } else {
    const real area2 = dot(normal, normal), inverse_area = inverse_root_or_zero(area2);
    const real excess = p.x - atan2(area2 * inverse_area, dot(u, v));
    c.energy = p.y * excess * excess / 2;
    factor = p.y * excess * inverse_area;
  }
  c.gradient[0] = factor * inverse_u * inverse_u * cross(normal, u);
  c.gradient[1] = factor * inverse_v * inverse_v * cross(v, normal);
  if (kind != MDG_UREY_BRADLEY) return;
  const vec3<real> pull = spring(c, u + v, p.z, p.w);
  c.gradient[0] += pull, c.gradient[1] += pull;
}

template <typename real>
MDG_INLINE void four_atoms(chain<real> &c, int kind, vec4<real> p, vec4<real> high) {
  const torsion<real> phi = torsion_of(c.link[0], c.link[1], c.link[2]);
  real slope = 0;
  if (kind == MDG_RYCKAERT_BELLEMANS) {
    const real coefficient[6] = {p.x, p.y, p.z, p.w, high.x, high.y};
#pragma unroll
    for (int n = 5; n >= 0; n--)
      slope = c.energy - slope * phi.cosine, c.energy = coefficient[n] - c.energy * phi.cosine;
    slope *= phi.sine;
  } else {
    /* cos and sin of n phi - phase, by turning n times. */
    real cosine = p.x, sine = -p.y;
    for (int n = (int)p.w; n > 0; n--) {
      const real turned = cosine * phi.cosine - sine * phi.sine;
      sine = sine * phi.cosine + cosine * phi.sine, cosine = turned;
    }
    if (kind == MDG_HARMONIC_IMPROPER) {
      const real excess = atan2(sine, cosine);
      slope = p.z * excess, c.energy = slope * excess / 2;
    } else {
      slope = -p.z * p.w * sine, c.energy = p.z * (1 + cosine);
    }
  }
  twist<0>(c, phi, slope);
}

template <typename real>
MDG_INLINE void five_atoms(chain<real> &c, const term_arrays<real> &terms, int map) {
  const torsion<real> phi = torsion_of(c.link[0], c.link[1], c.link[2]),
                      psi = torsion_of(c.link[1], c.link[2], c.link[3]);
  real by_phi, by_psi;
  c.energy = cmap_energy<real>(terms.cmap_cells, terms.cmap_size, map, atan2(phi.sine, phi.cosine),
                               atan2(psi.sine, psi.cosine), &by_phi, &by_psi);
  twist<0>(c, phi, by_phi);
  twist<1>(c, psi, by_psi);
}

/* mdg_bonded_term of each kind. */
struct term_table {
  int of_kind[COMMON_KINDS];
};

template <typename real, bool TALLY>
__global__ static void __launch_bounds__(BLOCK)
    bonded(molecule_arrays<real> system, term_arrays<real> terms, term_table table, mdg_gpu_tallies tallies) {
  const int64_t index = thread_index();
  if (index >= terms.end[0]) return;
  const int4 four = terms.atoms[index];
  const vec4<real> p = terms.parameters[index];
  int kind = 0, term = table.of_kind[0];
#pragma unroll
  for (int k = 1; k < COMMON_KINDS; k++)
    if (index < terms.end[k]) kind = k, term = table.of_kind[k];
  const vec4<real> high =
      kind == MDG_RYCKAERT_BELLEMANS ? terms.high_powers[index - terms.end[MDG_RYCKAERT_BELLEMANS + 1]] : vec4<real>{};
  const metric<real> space = metric_in(system.geometry, real());
  const int count = four.x < 0 ? 0 : atoms_in(kind);
  const int atom[MAX_ATOMS] = {four.x, four.y, four.z, four.w, load_index(p.x)};

  site<real> position[MAX_ATOMS] = {};
  int slot[MAX_ATOMS] = {};
#pragma unroll
  for (int k = 0; k < MAX_ATOMS; k++)
    if (k < count) position[k] = system.position[atom[k]], slot[k] = system.slot_of[atom[k]];
  chain<real> c = {};
#pragma unroll
  for (int k = 0; k < LINKS; k++)
    if (k + 1 < count) c.link[k] = separation(space, position[k], position[k + 1]);

  if (count == 2) two_atoms(c, kind, p);
  if (count == 3) three_atoms(c, kind, p);
  if (count == 4) four_atoms(c, kind, p, high);
  if (count == 5) five_atoms(c, terms, (int)p.y);

#pragma unroll
  for (int k = 0; k < MAX_ATOMS; k++) {
    const vec3<real> ahead = k < LINKS ? c.gradient[k] : vec3<real>{},
                     behind = k > 0 ? c.gradient[k - 1] : vec3<real>{};
    if (k < count) atomic_add(&system.force[slot[k]], ahead - behind);
  }
  if (TALLY) tally(tallies, term, c, atom, count);
}

template <typename real>
static void launch(const mdg_gpu *gpu, const void *data, const mdg_gpu_tallies *tallies, cudaStream_t stream) {
  const mdg_gpu_bonded *own = (const mdg_gpu_bonded *)data;
  term_arrays<real> terms = {(const int4 *)own->atoms.data,
                             (const vec4<real> *)own->parameters.data,
                             (const vec4<real> *)own->high_powers.data,
                             (const vec4<real> *)own->cmap_cells.data,
                             {},
                             gpu->system->topology->cmap_size};
  memcpy(terms.end, own->end, sizeof terms.end);
  term_table table;
  for (int kind = 0; kind < COMMON_KINDS; kind++) table.of_kind[kind] = mdg_bonded_term((mdg_bonded_kind)kind);
  const auto kernel =
      tallies->totals || tallies->atom_energy || tallies->atom_virial ? bonded<real, true> : bonded<real, false>;
  kernel<<<mdg_gpu_blocks(own->end[0], BLOCK), BLOCK, 0, stream>>>(molecules_of<real>(gpu), terms, table, *tallies);
}

/* The parameters as the kernel wants them, worked out in double. */
template <typename real>
static vec4<real> pack(const mdg_bonded *term) {
  const double *p = term->parameter;
  switch (term->kind) {
    case MDG_QUARTIC_BOND:
      return {real(p[0] * p[0]), real(p[1])};
    case MDG_COSINE_ANGLE:
      return {real(cos(p[0])), real(p[1])};
    case MDG_HARMONIC_ANGLE:
    case MDG_UREY_BRADLEY:
      return {real(M_PI - p[0]), real(p[1]), real(p[2]), real(p[3])};
    case MDG_PROPER_DIHEDRAL:
    case MDG_PERIODIC_IMPROPER:
      return {real(cos(p[0])), real(p[2] < 0 ? -sin(p[0]) : sin(p[0])), real(p[1]), real(fabs(p[2]))};
    case MDG_HARMONIC_IMPROPER:
      return {real(cos(p[0])), real(sin(p[0])), real(p[1]), 1};
    case MDG_CMAP: {
      vec4<real> packed = {0, real(p[0])};
      memcpy(&packed.x, &term->atom[4], sizeof term->atom[4]); /* where load_index finds it */
      return packed;
    }
    default:
      return {real(p[0]), real(p[1]), real(p[2]), real(p[3])};
  }
}

static bool is_left_out(const mdg_gpu *gpu, mdg_bonded_kind kind) {
  if ((int)kind >= COMMON_KINDS) return true;
  return mdg_omits(gpu->system, mdg_bonded_term(kind)) &&
         (kind != MDG_PAIR_14 || mdg_omits(gpu->system, MDG_TERM_COULOMB_14));
}

/* A 1-4 pair is two terms, of which one may be omitted. */
static mdg_bonded kept_part(const mdg_gpu *gpu, mdg_bonded term) {
  if (term.kind != MDG_PAIR_14) return term;
  if (mdg_omits(gpu->system, MDG_TERM_LJ_14)) term.parameter[0] = term.parameter[1] = 0;
  if (mdg_omits(gpu->system, MDG_TERM_COULOMB_14)) term.parameter[2] = 0;
  return term;
}

template <typename real>
static mdg_status upload_terms(mdg_gpu *gpu, mdg_gpu_bonded *own, mdg_error *error) {
  const mdg_topology *topology = gpu->system->topology;
  const int count = own->end[0], first_high = own->end[MDG_RYCKAERT_BELLEMANS + 1],
            high_count = own->end[MDG_RYCKAERT_BELLEMANS] - first_high;
  MDG_SCOPED_ARENA(scratch);
  int4 *atoms;
  vec4<real> *parameters, *high;
  MDG_NEW(&scratch, atoms, count, error);
  MDG_NEW(&scratch, parameters, count, error);
  MDG_NEW(&scratch, high, high_count, error);
  for (int n = 0; n < count; n++) atoms[n].x = -1;
  int next[COMMON_KINDS];
  memcpy(next, own->end + 1, sizeof next);
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++) {
    if (is_left_out(gpu, term->kind)) continue;
    const mdg_bonded kept = kept_part(gpu, *term);
    const int n = next[term->kind]++;
    atoms[n] = {term->atom[0], term->atom[1], term->atom[2], term->atom[3]};
    parameters[n] = pack<real>(&kept);
    if (term->kind == MDG_RYCKAERT_BELLEMANS)
      high[n - first_high] = {real(term->parameter[4]), real(term->parameter[5])};
  }
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &own->atoms, atoms, count * sizeof *atoms, gpu->stream, error));
  MDG_TRY(mdg_gpu_upload(&gpu->pool, &own->parameters, parameters, count * sizeof *parameters, gpu->stream, error));
  return mdg_gpu_upload(&gpu->pool, &own->high_powers, high, high_count * sizeof *high, gpu->stream, error);
}

mdg_status mdg_gpu_bonded_create(mdg_gpu *gpu, mdg_error *error) {
  const mdg_topology *topology = gpu->system->topology;
  if (topology->bonded_count > INT32_MAX - WARP * MDG_BONDED_KINDS)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end gpu takes fewer than 2^31 bonded terms");
  int of_kind[COMMON_KINDS] = {}, count = 0;
  for (int64_t n = 0; n < topology->bonded_count; n++) {
    if (is_left_out(gpu, topology->bonded[n].kind)) continue;
    of_kind[topology->bonded[n].kind]++;
    count++;
  }
  if (count == 0) return MDG_OK;
  mdg_gpu_bonded *own;
  MDG_NEW(&gpu->arena, own, 1, error);
  mdg_gpu_listed *listed =
      mdg_gpu_add_listed(gpu, {mdg_kernel{"bonded", "bonded"}, own, gpu->mixed ? launch<float> : launch<double>});

  static const int flops_by_atoms[MAX_ATOMS + 1] = {0, 0, 35, 110, 160, 350};
  const double vector_bytes = (double)mdg_gpu_column_bytes(gpu) / gpu->count;
  double visits = 0;
  for (int kind = COMMON_KINDS - 1; kind >= 0; kind--) {
    own->end[kind] = own->end[kind + 1] + (of_kind[kind] + WARP - 1) / WARP * WARP;
    listed->kernel.flops += (double)of_kind[kind] * flops_by_atoms[atoms_in(kind)];
    visits += (double)of_kind[kind] * atoms_in(kind);
  }
  listed->kernel.bytes =
      (double)count * (sizeof(int4) + vector_bytes) + fmin(visits, gpu->count) * (sizeof(int) + 2 * vector_bytes);
  MDG_TRY(mdg_gpu_upload_cmap(gpu, &own->cmap_cells, error));
  return MDG_IN_PRECISION(gpu, upload_terms, gpu, own, error);
}
