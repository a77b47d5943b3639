/* One pair's Coulomb and Lennard-Jones terms. docs/nonbonded.md has the equations. Each function gives the force over
 * r. An excluded pair comes with 1 / r = 0, which leaves just its smooth part. */
#pragma once

#include "gpu/lists/cluster.cuh"
#include "gpu/potentials/fit.cuh"

/* As a template argument, ANY_FORM leaves the choice to the parameters. */
enum { ANY_FORM = -1 };
enum coulomb_form { REACTION_FIELD, EWALD_FIT, EWALD_TABLE, EWALD_LONG_FIT };
enum lj_form { LJ_CUT, LJ_FORCE_SWITCH, LJ_POTENTIAL_SWITCH, LJ_MESH };

/* What lj_atom holds: the roots of 6 c6 and 12 c12; sigma / 2 and the root of 24 epsilon; or in `a` the atom's row of
 * the table, whose row 0 is zeros. */
enum lj_source { GEOMETRIC_ATOMS, ARITHMETIC_ATOMS, TYPE_TABLE };

/* The terms that the fast kernels unroll. They cover GROMACS's default tolerances, and the long fit an ewald-rtol of
 * 1e-10. In FP32, the short fit is a quotient. */
enum { SHORT_COULOMB_TERMS = 21 };
template <typename real>
constexpr int LONG_COULOMB_TERMS = sizeof(real) == sizeof(float) ? 17 : 28;
template <typename real>
constexpr int FAST_LJ_TERMS = sizeof(real) == sizeof(float) ? 14 : 23;

template <typename real>
struct polynomial {
  int terms;
  real coefficient[MAX_FIT_TERMS];
};

/* As mdg_gpu_quotient, but in powers of r^2. */
struct quotient {
  float top[2], bottom[BOTTOM_TERMS];
};

MDG_INLINE float value_of(const quotient &q, float r2) {
  float bottom = q.bottom[BOTTOM_TERMS - 1];
#pragma unroll
  for (int n = BOTTOM_TERMS - 2; n >= 0; n--) bottom = bottom * r2 + q.bottom[n];
  return ((r2 + q.top[1]) * r2 + q.top[0]) * inverse(bottom);
}

/* An array that is read with plain loads, or through a texture of int4 if it has one. No table uses the fourth
 * lane, so a fault in it is harmless. */
template <typename real>
struct lookup {
  const vec4<real> *items;
  cudaTextureObject_t texture;
};

MDG_INLINE vec4<float> fetch(const lookup<float> &table, int n) {
  if (!table.texture) return table.items[n];
  const int4 bits = tex1Dfetch<int4>(table.texture, n);
  return {__int_as_float(bits.x), __int_as_float(bits.y), __int_as_float(bits.z), __int_as_float(bits.w)};
}

MDG_INLINE vec4<double> fetch(const lookup<double> &table, int n) {
  if (!table.texture) return table.items[n];
  const int4 low = tex1Dfetch<int4>(table.texture, 2 * n), high = tex1Dfetch<int4>(table.texture, 2 * n + 1);
  return {__hiloint2double(low.y, low.x), __hiloint2double(low.w, low.z), __hiloint2double(high.y, high.x),
          __hiloint2double(high.w, high.z)};
}

/* Of r^-n / n: its force gains a s^2 + b s^3 at s past the switch, and its energy is lowered by `shift`. */
template <typename real>
struct power_modifier {
  real a, b, shift;
};

template <typename real>
struct pair_parameters {
  int coulomb, lj, source;
  real cutoff2, lj_cutoff2;
  real floor2; /* added to r^2, so that coincident atoms without terms give zero and not NaN */
  real to_t;   /* t = to_t r^2 - 1 in every polynomial */
  real coulomb_factor, k_rf, coulomb_shift;
  polynomial<real> coulomb_force, coulomb_energy, mesh_force, mesh_energy;
  quotient coulomb_quotient;
  lookup<real> ewald_table; /* the smooth force over r, and its change to the next point */
  real table_scale, table_last;
  lookup<real> types; /* 6 c6, 12 c12, and the mesh's c6 */
  int rows;
  real switch_from, inverse_switch_width, mesh_shift;
  power_modifier<real> dispersion, repulsion;
};

template <typename real>
struct pair_geometry {
  real r2, t;
  real r; /* even if the pair is excluded */
  real inverse_r, inverse_r2, inverse_r3;
  bool excluded;
};

template <typename real>
MDG_INLINE pair_geometry<real> measure(const pair_parameters<real> &p, vec3<real> d, bool excluded) {
  const real r2 = fma(d.z, d.z, fma(d.y, d.y, fma(d.x, d.x, p.floor2))), root = inverse_root_of_normal(r2),
             inverse_r = excluded ? 0 : root;
  return {r2,      r2 * p.to_t - 1, r2 * root, inverse_r, inverse_r * inverse_r, inverse_r * inverse_r * inverse_r,
          excluded};
}

/* For COUNT pairs. With TERMS at 0 the polynomial gives their number. */
template <int TERMS, int COUNT, typename real>
MDG_INLINE void evaluate(const polynomial<real> &p, const pair_geometry<real> *g, real *sum) {
  const int terms = TERMS ? TERMS : p.terms;
#pragma unroll
  for (int k = 0; k < COUNT; k++) sum[k] = p.coefficient[terms - 1];
#pragma unroll(TERMS ? TERMS : 4)
  for (int n = terms - 2; n >= 0; n--) {
#pragma unroll
    for (int k = 0; k < COUNT; k++) sum[k] = sum[k] * g[k].t + p.coefficient[n];
  }
}

/* For a unit product of charges, the force over r is 1 / r^3 less this. */
template <int FORM, int COUNT, typename real>
MDG_INLINE void smooth_force(const pair_parameters<real> &p, const pair_geometry<real> *g, real *smooth) {
  const int form = FORM == ANY_FORM ? p.coulomb : FORM;
  if constexpr (FORM == EWALD_FIT && sizeof(real) == sizeof(float)) {
#pragma unroll
    for (int k = 0; k < COUNT; k++) smooth[k] = value_of(p.coulomb_quotient, g[k].r2);
  } else if (form == EWALD_FIT || form == EWALD_LONG_FIT) {
    constexpr int terms = FORM == ANY_FORM ? 0 : FORM == EWALD_FIT ? SHORT_COULOMB_TERMS : LONG_COULOMB_TERMS<real>;
    evaluate<terms, COUNT>(p.coulomb_force, g, smooth);
  } else if (form == EWALD_TABLE) {
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
      const real place = fmin(g[k].r * p.table_scale, p.table_last), below = floor(place);
      const vec4<real> point = fetch(p.ewald_table, (int)below);
      smooth[k] = point.x + (place - below) * point.y;
    }
  } else {
#pragma unroll
    for (int k = 0; k < COUNT; k++) smooth[k] = 2 * p.k_rf;
  }
}

template <int COUNT, typename real>
MDG_INLINE void coulomb_energy(const pair_parameters<real> &p, const pair_geometry<real> *g, real *energy) {
  if (p.coulomb == REACTION_FIELD) {
#pragma unroll
    for (int k = 0; k < COUNT; k++) energy[k] = g[k].inverse_r + p.k_rf * g[k].r2 - p.coulomb_shift;
    return;
  }
  evaluate<0, COUNT>(p.coulomb_energy, g, energy);
#pragma unroll
  for (int k = 0; k < COUNT; k++) energy[k] = g[k].inverse_r - energy[k] - (g[k].excluded ? 0 : p.coulomb_shift);
}

template <int TERMS, typename real>
MDG_INLINE real value_of(const polynomial<real> &p, const pair_geometry<real> &g) {
  real value;
  evaluate<TERMS, 1>(p, &g, &value);
  return value;
}

template <typename real>
MDG_INLINE real modified_energy(const power_modifier<real> &m, real s) {
  return -(m.a / 3 + m.b / 4 * s) * s * s * s - m.shift;
}

/* Each product starts with its parameter, so that a zero there is not met by an overflow. */
template <int FORM, int SOURCE, bool ENERGY, typename real>
MDG_INLINE real lj_force(const pair_parameters<real> &p, const pair_geometry<real> &g, lj_atom<real> i, lj_atom<real> j,
                         real *energy) {
  const int form = FORM == ANY_FORM ? p.lj : FORM, source = SOURCE == ANY_FORM ? p.source : SOURCE;
  if (source == ARITHMETIC_ATOMS) {
    const real sigma = i.a + j.a, depth = i.b * j.b, ratio2 = sigma * sigma * g.inverse_r2,
               ratio6 = ratio2 * ratio2 * ratio2;
    if (ENERGY) {
      const real sigma6 = sigma * sigma * sigma * sigma * sigma * sigma;
      *energy = g.excluded ? 0
                           : depth * ratio6 * (ratio6 - 1) / 6 +
                                 depth * sigma6 * (p.dispersion.shift - 2 * sigma6 * p.repulsion.shift);
    }
    return depth * ratio6 * (2 * ratio6 - 1) * g.inverse_r2;
  }
  /* nvcc 13.0 leaves the members that a temporary in a conditional does not name undefined, so all are named. */
  const vec4<real> c = source == TYPE_TABLE ? fetch(p.types, load_index(i.a) * p.rows + load_index(j.a))
                                            : vec4<real>{i.a * j.a, i.b * j.b, 0, 0};
  const real inverse_r6 = g.inverse_r3 * g.inverse_r3, s = fmax(g.r2 * g.inverse_r - p.switch_from, real(0));
  real force = (c.y * inverse_r6 - c.x) * inverse_r6 * g.inverse_r2;
  real potential = (c.y * inverse_r6 * real(1.0 / 12) - c.x * real(1.0 / 6)) * inverse_r6;
  if (form == LJ_FORCE_SWITCH)
    force +=
        (c.y * (p.repulsion.a + p.repulsion.b * s) - c.x * (p.dispersion.a + p.dispersion.b * s)) * s * s * g.inverse_r;
  if (form == LJ_POTENTIAL_SWITCH) {
    const real u = s * p.inverse_switch_width, rest = 1 - u, kept = rest * rest * rest * (1 + u * (3 + 6 * u));
    force = force * kept + potential * (30 * p.inverse_switch_width) * (u * rest) * (u * rest) * g.inverse_r;
    potential *= kept;
  }
  constexpr int mesh_terms = FORM == ANY_FORM ? 0 : FAST_LJ_TERMS<real>;
  if (form == LJ_MESH) force += c.z * value_of<mesh_terms>(p.mesh_force, g);
  const bool in_range = source != TYPE_TABLE || g.r2 < p.lj_cutoff2;
  if (ENERGY) {
    if (!g.excluded)
      potential += c.y * modified_energy(p.repulsion, s) - c.x * modified_energy(p.dispersion, s) - c.z * p.mesh_shift;
    if (form == LJ_MESH) potential += c.z * value_of<0>(p.mesh_energy, g);
    *energy = in_range ? potential : 0;
  }
  return in_range ? force : 0;
}
