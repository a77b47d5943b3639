/* Virtual sites, with a thread for each; docs/sites.md has the equations. Sites that are built on atoms alone are one
 * level, those built on these the next, and each level is one launch. Both kernels are bound by latency, so a site's
 * record holds all that leads to its loads, and a level is sorted by kind and then by atom.
 *
 * A site lies at an offset from its first parent, which is added to that one's fixed-point position. */
#include <stdlib.h>

#include <algorithm>

#include "gpu/potentials/sites.cuh"
#include "gpu/potentials/tally.cuh"

enum { BLOCK = 128, ARMS = 3 };

template <typename real>
struct alignas(16) site_record {
  int atom, kind, first_parent, arm_count;
  int parent[ARMS]; /* after the first; those that it lacks repeat the first */
  int first_weight; /* of MDG_SITE_N, whose parents are there */
  real a, b, c;     /* of MDG_SITE_3FAD, the distances along the first arm and across it */
};

struct mdg_gpu_sites {
  int level_count;
  int level_first[MDG_SITE_KINDS + 1]; /* a parent is of an earlier kind, so there are no more levels than kinds */
  mdg_gpu_buffer records, weights;
};

template <typename real>
struct site_arrays {
  int count;
  const site_record<real> *records;
  const mdg_site_parent *weights;
};

MDG_INLINE bool is_linear(int kind) {
  return kind == MDG_SITE_1 || kind == MDG_SITE_2 || kind == MDG_SITE_3 || kind == MDG_SITE_N;
}

template <typename real>
struct direction {
  vec3<real> unit;
  real inverse_length;
};

template <typename real>
MDG_INLINE direction<real> direction_of(vec3<real> v) {
  const real inverse_length = inverse_root(dot(v, v));
  return {inverse_length * v, inverse_length};
}

/* The gradient, by the vector that the direction was taken from, of `force` dotted with the unit vector. */
template <typename real>
MDG_INLINE vec3<real> swing(const direction<real> &d, vec3<real> force) {
  return d.inverse_length * (force - dot(force, d.unit) * d.unit);
}

/* The offset, and what each arm's parent gets of `force`. Placing leaves the second unused, and so uncomputed. */
template <typename real>
MDG_INLINE vec3<real> construct(const site_record<real> &s, const vec3<real> (&arm)[ARMS], vec3<real> force,
                                vec3<real> (&share)[ARMS]) {
  if (is_linear(s.kind) || s.kind == MDG_SITE_3OUT) {
    share[0] = s.a * force + s.c * cross(arm[1], force);
    share[1] = s.b * force - s.c * cross(arm[0], force);
    share[2] = {};
    return s.a * arm[0] + s.b * arm[1] + s.c * cross(arm[0], arm[1]);
  }
  if (s.kind == MDG_SITE_3FAD) {
    const direction<real> axis = direction_of(arm[0]);
    const real foot = dot(arm[1], axis.unit);
    const direction<real> side = direction_of(arm[1] - foot * axis.unit);
    /* The side turns about the axis when the second arm leaves the plane, and follows the axis within the plane. */
    const vec3<real> normal = cross(axis.unit, side.unit);
    share[1] = s.b * side.inverse_length * dot(force, normal) * normal;
    share[0] =
        s.a * swing(axis, force) - axis.inverse_length * (foot * share[1] + s.b * dot(force, axis.unit) * side.unit);
    share[2] = {};
    return s.a * axis.unit + s.b * side.unit;
  }
  if (s.kind == MDG_SITE_4FDN) {
    const vec3<real> u = s.a * arm[1] - arm[0], v = s.b * arm[2] - arm[0];
    const direction<real> normal = direction_of(cross(u, v));
    const vec3<real> pull = s.c * swing(normal, force);
    share[0] = cross(u - v, pull);
    share[1] = s.a * cross(v, pull);
    share[2] = s.b * cross(pull, u);
    return s.c * normal.unit;
  }
  /* 4fd, of which the records make 2fd and 3fd special cases. */
  const real first = 1 - s.a - s.b;
  const direction<real> line = direction_of(first * arm[0] + s.a * arm[1] + s.b * arm[2]);
  const vec3<real> pull = s.c * swing(line, force);
  share[0] = first * pull;
  share[1] = s.a * pull;
  share[2] = s.b * pull;
  return s.c * line.unit;
}

template <typename real>
MDG_INLINE void load_arms(const molecule_arrays<real> &atoms, const metric<real> &space, const site_record<real> &s,
                          site<real> origin, vec3<real> (&arm)[ARMS]) {
#pragma unroll
  for (int k = 0; k < ARMS; k++) arm[k] = separation(space, origin, atoms.position[s.parent[k]]);
}

/* Summed in double, since there may be any number of parents. */
template <typename real>
MDG_INLINE vec3<real> weighted_offset(const molecule_arrays<real> &atoms, const metric<real> &space,
                                      const mdg_site_parent *parent, int count, site<real> origin) {
  vec3<double> sum = {};
  for (int k = 0; k < count; k++) {
    const vec3<real> arm = separation(space, origin, atoms.position[parent[k].atom]);
    sum += parent[k].weight * vec3<double>{arm.x, arm.y, arm.z};
  }
  return {(real)sum.x, (real)sum.y, (real)sum.z};
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK) place_sites(molecule_arrays<real> atoms, site_arrays<real> sites) {
  if (thread_index() >= sites.count) return;
  const site_record<real> s = sites.records[thread_index()];
  const metric<real> space = metric_in(atoms.geometry, real());
  const site<real> origin = atoms.position[s.first_parent];
  const difference<real> charge = atoms.position[s.atom].kind;
  vec3<real> arm[ARMS], unused[ARMS];
  load_arms(atoms, space, s, origin, arm);
  const vec3<real> offset = s.kind == MDG_SITE_N
                                ? weighted_offset(atoms, space, sites.weights + s.first_weight, s.arm_count + 1, origin)
                                : construct(s, arm, vec3<real>{}, unused);
  site<real> placed = moved(space, origin, offset);
  placed.kind = charge;
  atoms.position[s.atom] = placed;
}

/* Returns what it adds to the virial. Sites of one level may share parents, so their forces are added atomically. */
template <typename real>
MDG_INLINE tensor<real> spread_site(const molecule_arrays<real> &atoms, const site_arrays<real> &sites,
                                    const site_record<real> &s) {
  const int slot = atoms.slot_of[s.atom], first_slot = atoms.slot_of[s.first_parent];
  int parent_slot[ARMS];
#pragma unroll
  for (int k = 0; k < ARMS; k++) parent_slot[k] = atoms.slot_of[s.parent[k]];
  const vec3<real> force = xyz(atoms.force[slot]);
  atoms.force[slot] = {};
  tensor<real> virial = {};
  if (s.kind == MDG_SITE_N) {
    for (int k = 0; k <= s.arm_count; k++) {
      const mdg_site_parent parent = sites.weights[s.first_weight + k];
      atomic_add(&atoms.force[atoms.slot_of[parent.atom]], (real)parent.weight * force);
    }
    return virial;
  }
  /* A linear site's shares do not depend on its arms, and leave the virial as it is. */
  vec3<real> arm[ARMS] = {}, share[ARMS];
  if (!is_linear(s.kind)) load_arms(atoms, metric_in(atoms.geometry, real()), s, atoms.position[s.first_parent], arm);
  add_outer(virial, -construct(s, arm, force, share), force);
#pragma unroll
  for (int k = 0; k < ARMS; k++) {
    if (k < s.arm_count) atomic_add(&atoms.force[parent_slot[k]], share[k]);
    add_outer(virial, arm[k], share[k]);
  }
  atomic_add(&atoms.force[first_slot], force - share[0] - share[1] - share[2]);
  return virial;
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    spread_sites(molecule_arrays<real> atoms, site_arrays<real> sites, mdg_gpu_tallies tallies) {
  tensor<real> virial = {};
  if (thread_index() < sites.count) {
    const site_record<real> s = sites.records[thread_index()];
    virial = spread_site(atoms, sites, s);
#pragma unroll
    for (int a = 0; a < 3; a++) {
      if (!tallies.atom_virial) break;
      double *row = &tallies.atom_virial[3 * (3 * (int64_t)s.atom + a)];
      row[0] += virial.row[a].x;
      row[1] += virial.row[a].y;
      row[2] += virial.row[a].z;
    }
  }
  if (tallies.totals) add_total_virial(tallies.totals, virial);
}

/* ---- The host's part. */

template <typename real>
static site_record<real> record_of(const mdg_topology *topology, const mdg_virtual_site *given) {
  const mdg_site_parent *parent = topology->site_parent + given->first_parent;
  site_record<real> s = {given->atom, given->kind, parent[0].atom, given->parent_count - 1};
  for (int k = 0; k < ARMS; k++) s.parent[k] = parent[k < s.arm_count ? k + 1 : 0].atom;
  s.first_weight = (int)given->first_parent;
  const double *p = given->parameter;
  mdg_vec3 abc = mdg_vec(p[0], p[1], p[2]);
  if (given->kind == MDG_SITE_1) abc = mdg_vec(0, 0, 0);
  if (given->kind == MDG_SITE_2) abc = mdg_vec(p[0], 0, 0);
  if (given->kind == MDG_SITE_2FD) abc = mdg_vec(0, 0, p[0]);
  if (given->kind == MDG_SITE_3) abc = mdg_vec(p[0], p[1], 0);
  if (given->kind == MDG_SITE_3FD) abc = mdg_vec(p[0], 0, p[1]);
  if (given->kind == MDG_SITE_3FAD) abc = mdg_vec(p[1] * cos(p[0]), p[1] * sin(p[0]), 0);
  s.a = (real)abc.x;
  s.b = (real)abc.y;
  s.c = (real)abc.z;
  return s;
}

struct ranked_site {
  int level;
  const mdg_virtual_site *site;
};

static int by_level(const void *left, const void *right) {
  const ranked_site *a = (const ranked_site *)left, *b = (const ranked_site *)right;
  if (a->level != b->level) return a->level - b->level;
  return a->site->kind != b->site->kind ? (int)a->site->kind - (int)b->site->kind : a->site->atom - b->site->atom;
}

static mdg_status rank_sites(const mdg_system *system, ranked_site *ranked, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_topology *topology = system->topology;
  int *depth; /* 0 for an atom with mass */
  MDG_NEW(&scratch, depth, system->atom_count, error);
  for (int64_t n = 0; n < topology->site_count; n++) {
    const mdg_virtual_site *given = &topology->site[n];
    ranked[n] = {0, given};
    for (int k = 0; k < given->parent_count; k++)
      ranked[n].level = std::max(ranked[n].level, depth[topology->site_parent[given->first_parent + k].atom]);
    depth[given->atom] = ranked[n].level + 1;
  }
  qsort(ranked, topology->site_count, sizeof *ranked, by_level);
  return MDG_OK;
}

template <typename real>
static mdg_status upload_records(mdg_gpu *gpu, mdg_gpu_sites *sites, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  const mdg_topology *topology = gpu->system->topology;
  const int count = (int)topology->site_count;
  ranked_site *ranked;
  site_record<real> *records;
  MDG_NEW(&scratch, ranked, count, error);
  MDG_NEW(&scratch, records, count, error);
  MDG_TRY(rank_sites(gpu->system, ranked, error));
  bool has_weights = false;
  for (int n = 0; n < count; n++) {
    records[n] = record_of<real>(topology, ranked[n].site);
    has_weights |= records[n].kind == MDG_SITE_N;
    sites->level_count = ranked[n].level + 1;
    sites->level_first[sites->level_count] = n + 1;
  }
  if (has_weights)
    MDG_TRY(mdg_gpu_upload(&gpu->pool, &sites->weights, topology->site_parent,
                           topology->site_parent_count * sizeof(mdg_site_parent), gpu->stream, error));
  return mdg_gpu_upload(&gpu->pool, &sites->records, records, count * sizeof *records, gpu->stream, error);
}

mdg_status mdg_gpu_sites_create(mdg_gpu *gpu, mdg_error *error) {
  if (gpu->system->topology->site_count == 0) return MDG_OK;
  MDG_NEW(&gpu->arena, gpu->molecular->sites, 1, error);
  return MDG_IN_PRECISION(gpu, upload_records, gpu, gpu->molecular->sites, error);
}

template <typename real>
static site_arrays<real> level_of(const mdg_gpu_sites *sites, int level) {
  return {sites->level_first[level + 1] - sites->level_first[level],
          (const site_record<real> *)sites->records.data + sites->level_first[level],
          (const mdg_site_parent *)sites->weights.data};
}

template <typename real>
static void launch_place(const mdg_gpu *gpu) {
  for (int n = 0; n < gpu->molecular->sites->level_count; n++) {
    const site_arrays<real> level = level_of<real>(gpu->molecular->sites, n);
    place_sites<<<mdg_gpu_blocks(level.count, BLOCK), BLOCK, 0, gpu->stream>>>(molecules_of<real>(gpu), level);
  }
}

template <typename real>
static void launch_spread(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  for (int n = gpu->molecular->sites->level_count - 1; n >= 0; n--) {
    const site_arrays<real> level = level_of<real>(gpu->molecular->sites, n);
    spread_sites<<<mdg_gpu_blocks(level.count, BLOCK), BLOCK, 0, gpu->stream>>>(molecules_of<real>(gpu), level,
                                                                                *tallies);
  }
}

void mdg_gpu_launch_place_sites(const mdg_gpu *gpu) {
  if (gpu->molecular && gpu->molecular->sites) MDG_IN_PRECISION(gpu, launch_place, gpu);
}

void mdg_gpu_launch_spread_sites(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  if (gpu->molecular && gpu->molecular->sites) MDG_IN_PRECISION(gpu, launch_spread, gpu, tallies);
}

/* Each site and each parent has its slot read, and its force read and written. */
void mdg_gpu_describe_sites(const mdg_gpu *gpu, mdg_kernel *kernel) {
  const mdg_topology *topology = gpu->system->topology;
  const double atoms = (double)(topology->site_count + topology->site_parent_count);
  const double each = sizeof(int) + 2.0 * (double)mdg_gpu_column_bytes(gpu) / gpu->count;
  *kernel = {"spread_sites", "sites", false, atoms * each, 6.0 * (double)topology->site_parent_count};
}
