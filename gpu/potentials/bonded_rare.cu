/* The bonded terms that few force fields have, in a kernel of their own, so that they cost the common ones no
 * registers. A thread takes a term. The terms are sorted by kind and each kind is padded to whole warps, so a warp has
 * one kind. */
#include "gpu/potentials/bonded.cuh"
#include "gpu/potentials/bonded_chain.cuh"

enum { BLOCK = 128, RARE_ATOMS = 4 };

template <typename real>
struct alignas(16) rare_term {
  int atom[RARE_ATOMS]; /* negative past the last, and in padding */
  int kind, counted_as;
  real p[6]; /* the model's parameters, but for what `pack` changes */
};

struct mdg_gpu_rare_bonded {
  mdg_gpu_buffer terms;
  int count; /* with the padding */
};

/* A length and its gradient. */
template <typename real>
struct ray {
  real length;
  vec3<real> unit;
};

template <typename real>
MDG_INLINE ray<real> ray_of(vec3<real> d) {
  const real r2 = dot(d, d), inverse_r = inverse_root_or_zero(r2);
  return {r2 * inverse_r, inverse_r * d};
}

/* The angle between two vectors, and its gradient by each. */
template <typename real>
struct wedge {
  real cosine, sine;
  vec3<real> by_first, by_second;
};

template <typename real>
MDG_INLINE wedge<real> wedge_of(vec3<real> u, vec3<real> v) {
  const real inverse_u = inverse_root_or_zero(dot(u, u)), inverse_v = inverse_root_or_zero(dot(v, v));
  const ray<real> normal = ray_of(cross(u, v));
  return {dot(u, v) * inverse_u * inverse_v, normal.length * inverse_u * inverse_v,
          inverse_u * inverse_u * cross(u, normal.unit), inverse_v * inverse_v * cross(normal.unit, v)};
}

/* The angle at the atom after link FIRST. */
template <int FIRST, typename real>
MDG_INLINE wedge<real> bend_of(const chain<real> &c) {
  return wedge_of(-c.link[FIRST], c.link[FIRST + 1]);
}

template <int FIRST, typename real>
MDG_INLINE void bend(chain<real> &c, const wedge<real> &theta, real slope) {
  c.gradient[FIRST] -= slope * theta.by_first;
  c.gradient[FIRST + 1] += slope * theta.by_second;
}

template <typename real>
MDG_INLINE real quartic(const real *a, real x) {
  return a[0] + x * (a[1] + x * (a[2] + x * (a[3] + x * a[4])));
}

template <typename real>
MDG_INLINE real quartic_slope(const real *a, real x) {
  return a[1] + x * (2 * a[2] + x * (3 * a[3] + x * 4 * a[4]));
}

/* From here on, a function that returns a number sets the energy and gives its slope. */

template <typename real>
MDG_INLINE real of_distance(chain<real> &c, int kind, const real *p, real r) {
  const real excess = r - p[0];
  if (kind == MDG_MORSE_BOND) {
    const real rise = -expm1(-p[2] * excess);
    c.energy = p[1] * rise * rise;
    return 2 * p[1] * p[2] * rise * exp(-p[2] * excess);
  }
  if (kind == MDG_CUBIC_BOND) {
    c.energy = p[1] * excess * excess * (1 + p[2] * excess);
    return p[1] * excess * (2 + 3 * p[2] * excess);
  }
  if (kind == MDG_FENE_BOND) {
    const real taken = r * r / (p[0] * p[0]);
    c.energy = -p[1] * p[0] * p[0] * log1p(-taken) / 2;
    return taken < 1 ? p[1] * r / (1 - taken) : (real)NAN; /* which ends the run */
  }
  const real harmonic = excess < 0 ? excess : r < p[1] ? 0 : r < p[2] ? r - p[1] : p[4];
  c.energy = p[3] * harmonic * (harmonic / 2 + (r < p[2] ? 0 : r - p[2]));
  return p[3] * harmonic;
}

template <typename real>
MDG_INLINE real restricted(chain<real> &c, const real *p, real cosine, real sine) {
  const real inverse_sine = 1 / sine, ratio = (cosine - p[0]) * inverse_sine;
  c.energy = p[1] * ratio * ratio / 2;
  return p[1] * ratio * (cosine * p[0] - 1) * inverse_sine * inverse_sine;
}

template <typename real>
MDG_INLINE real of_angle(chain<real> &c, int kind, const real *p, const wedge<real> &theta) {
  if (kind == MDG_RESTRICTED_ANGLE) return restricted(c, p, theta.cosine, theta.sine);
  const real excess = atan2(theta.sine, theta.cosine) - p[0];
  if (kind == MDG_QUARTIC_ANGLE) {
    c.energy = quartic(p + 1, excess);
    return quartic_slope(p + 1, excess);
  }
  const real half_turns = p[2] * excess * real(M_1_PI);
  c.energy = p[1] * (1 - cospi(half_turns));
  return p[1] * p[2] * sinpi(half_turns);
}

template <typename real>
MDG_INLINE real of_dihedral(chain<real> &c, int kind, const real *p, const torsion<real> &phi) {
  if (kind == MDG_RESTRICTED_DIHEDRAL) return restricted(c, p, phi.cosine, phi.sine);
  if (kind == MDG_DIHEDRAL_RESTRAINT) {
    const real astray = atan2(phi.sine * p[0] - phi.cosine * p[3], phi.cosine * p[0] + phi.sine * p[3]);
    const real excess = astray > p[1] ? astray - p[1] : astray < -p[1] ? astray + p[1] : 0;
    c.energy = p[2] * excess * excess / 2;
    return p[2] * excess;
  }
  /* Combined bending and torsion also depends on its two angles. */
  const wedge<real> first = bend_of<0>(c), second = bend_of<1>(c);
  const real sines = first.sine * second.sine, squared = p[0] * sines * sines, series = quartic(p + 1, phi.cosine);
  bend<0>(c, first, 3 * squared * series * first.cosine * second.sine);
  bend<1>(c, second, 3 * squared * series * first.sine * second.cosine);
  c.energy = squared * sines * series;
  return -squared * sines * quartic_slope(p + 1, phi.cosine) * phi.sine;
}

template <typename real>
MDG_INLINE void cross_term(chain<real> &c, int kind, const real *p) {
  const ray<real> first = ray_of(c.link[0]), second = ray_of(c.link[1]), ends = ray_of(c.link[0] + c.link[1]);
  const real s1 = first.length - p[0], s2 = second.length - p[1];
  if (kind == MDG_CROSS_BOND_BOND) {
    c.energy = p[2] * s1 * s2;
    c.gradient[0] = p[2] * s2 * first.unit;
    c.gradient[1] = p[2] * s1 * second.unit;
    return;
  }
  const real by_bond = p[3] * (ends.length - p[2]), by_ends = p[3] * (s1 + s2);
  c.energy = by_bond * (s1 + s2);
  c.gradient[0] = by_bond * first.unit + by_ends * ends.unit;
  c.gradient[1] = by_bond * second.unit + by_ends * ends.unit;
}

template <typename real>
MDG_INLINE void linear_angle(chain<real> &c, const real *p) {
  const vec3<real> astray = p[0] * c.link[0] - p[2] * c.link[1];
  c.energy = p[1] * dot(astray, astray) / 2;
  c.gradient[0] = p[1] * p[0] * astray;
  c.gradient[1] = -p[1] * p[2] * astray;
}

template <typename real>
MDG_INLINE void evaluate(chain<real> &c, int kind, int atoms, const real *p) {
  if (kind == MDG_CROSS_BOND_BOND || kind == MDG_CROSS_BOND_ANGLE) {
    cross_term(c, kind, p);
  } else if (kind == MDG_LINEAR_ANGLE) {
    linear_angle(c, p);
  } else if (kind == MDG_ANGLE_RESTRAINT || kind == MDG_Z_ANGLE_RESTRAINT) {
    const wedge<real> theta = wedge_of(c.link[0], atoms == 4 ? c.link[2] : vec3<real>{0, 0, 1});
    const real slope = of_angle(c, kind, p, theta);
    c.gradient[0] = slope * theta.by_first;
    if (atoms == 4) c.gradient[2] = slope * theta.by_second;
  } else if (atoms == 2) {
    const ray<real> bond = ray_of(c.link[0]);
    c.gradient[0] = of_distance(c, kind, p, bond.length) * bond.unit;
  } else if (atoms == 3) {
    const wedge<real> theta = bend_of<0>(c);
    bend<0>(c, theta, of_angle(c, kind, p, theta));
  } else {
    const torsion<real> phi = torsion_of(c.link[0], c.link[1], c.link[2]);
    twist<0>(c, phi, of_dihedral(c, kind, p, phi));
  }
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    rare_bonded(molecule_arrays<real> system, const rare_term<real> *terms, int term_count, mdg_gpu_tallies tallies) {
  const int64_t index = thread_index();
  if (index >= term_count) return;
  const rare_term<real> term = terms[index];
  const int atom[MAX_ATOMS] = {term.atom[0], term.atom[1], term.atom[2], term.atom[3], -1};
  const metric<real> space = metric_in(system.geometry, real());
  int count = atom[0] >= 0;
  chain<real> c = {};
#pragma unroll
  for (int k = 1; k < RARE_ATOMS; k++)
    if (atom[k] >= 0)
      c.link[k - 1] = separation(space, system.position[atom[k - 1]], system.position[atom[k]]), count++;
  if (count > 0) evaluate(c, term.kind, count, term.p);
#pragma unroll
  for (int k = 0; k < RARE_ATOMS; k++) {
    const vec3<real> behind = k > 0 ? c.gradient[k - 1] : vec3<real>{};
    if (k < count) atomic_add(&system.force[system.slot_of[atom[k]]], c.gradient[k] - behind);
  }
  if (tallies.totals || tallies.atom_energy || tallies.atom_virial) tally(tallies, term.counted_as, c, atom, count);
}

template <typename real>
static void launch(const mdg_gpu *gpu, const void *data, const mdg_gpu_tallies *tallies, cudaStream_t stream) {
  const mdg_gpu_rare_bonded *own = (const mdg_gpu_rare_bonded *)data;
  rare_bonded<<<mdg_gpu_blocks(own->count, BLOCK), BLOCK, 0, stream>>>(
      molecules_of<real>(gpu), (const rare_term<real> *)own->terms.data, own->count, *tallies);
}

/* The parameters as the kernel wants them, worked out in double. */
template <typename real>
static void pack(const mdg_bonded *term, rare_term<real> *packed) {
  const double *p = term->parameter;
  memcpy(packed->atom, term->atom, sizeof packed->atom);
  for (int n = 0; n < 6; n++) packed->p[n] = (real)p[n];
  if (term->kind == MDG_LINEAR_ANGLE) packed->p[2] = real(1 - p[0]);
  if (term->kind == MDG_BOND_RESTRAINT) packed->p[4] = real(p[2] - p[1]);
  if (term->kind == MDG_RESTRICTED_ANGLE || term->kind == MDG_RESTRICTED_DIHEDRAL) packed->p[0] = (real)cos(p[0]);
  if (term->kind == MDG_DIHEDRAL_RESTRAINT) packed->p[0] = (real)cos(p[0]), packed->p[3] = (real)sin(p[0]);
}

static bool is_taken(const mdg_gpu *gpu, mdg_bonded_kind kind) {
  return (int)kind >= COMMON_KINDS && !mdg_omits(gpu->system, mdg_bonded_term(kind));
}

/* Kind k has the threads from first[k] up to first[k + 1]. */
template <typename real>
static mdg_status upload_terms(mdg_gpu *gpu, mdg_gpu_rare_bonded *own, int *first, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  rare_term<real> *terms;
  MDG_NEW(&scratch, terms, own->count, error);
  for (int kind = 0; kind < MDG_BONDED_KINDS; kind++)
    for (int n = first[kind]; n < first[kind + 1]; n++)
      terms[n] = {{-1, -1, -1, -1}, kind, mdg_bonded_term((mdg_bonded_kind)kind)};
  const mdg_topology *topology = gpu->system->topology;
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++)
    if (is_taken(gpu, term->kind)) pack(term, &terms[first[term->kind]++]);
  return mdg_gpu_upload(&gpu->pool, &own->terms, terms, own->count * sizeof *terms, gpu->stream, error);
}

mdg_status mdg_gpu_rare_bonded_create(mdg_gpu *gpu, mdg_error *error) {
  const mdg_topology *topology = gpu->system->topology;
  int of_kind[MDG_BONDED_KINDS] = {}, first[MDG_BONDED_KINDS + 1] = {};
  double count = 0, links = 0;
  for (const mdg_bonded *term = topology->bonded; term < topology->bonded + topology->bonded_count; term++) {
    if (!is_taken(gpu, term->kind)) continue;
    of_kind[term->kind]++, count++;
    for (int k = 1; k < RARE_ATOMS; k++) links += term->atom[k] >= 0;
  }
  if (count == 0) return MDG_OK;
  for (int kind = 0; kind < MDG_BONDED_KINDS; kind++)
    first[kind + 1] = first[kind] + (of_kind[kind] + WARP - 1) / WARP * WARP;
  mdg_gpu_rare_bonded *own;
  MDG_NEW(&gpu->arena, own, 1, error);
  own->count = first[MDG_BONDED_KINDS];
  const double vector_bytes = (double)mdg_gpu_column_bytes(gpu) / gpu->count;
  const double bytes =
      count * (sizeof(int4) + vector_bytes) + fmin(count + links, gpu->count) * (sizeof(int) + 2 * vector_bytes);
  const mdg_kernel kernel = {"rare_bonded", "bonded", false, bytes, 50 * links};
  mdg_gpu_add_listed(gpu, {kernel, own, gpu->mixed ? launch<float> : launch<double>});
  return MDG_IN_PRECISION(gpu, upload_terms, gpu, own, first, error);
}
