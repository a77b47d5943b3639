/* Stillinger-Weber in one kernel: list filter, two-body and three-body terms. docs/kernels.md derives the forms used.
 *
 * A thread takes one central atom. Only a quarter of a list is within the cut-off, so the thread first packs those
 * bonds into shared memory, and the costly loops then run over packed bonds with most lanes busy. All the atom's terms
 * depend only on its bonds, so it sends one force to the far end of each, with one vector atomic, and takes the
 * opposite. Bonds that do not fit in shared memory are found again in the list, so any density works. */
#include <string.h>

#include "gpu/launch.cuh"
#include "gpu/lists/partners.cuh"
#include "gpu/potentials/kinds.cuh"
#include "gpu/potentials/sw.cuh"
#include "gpu/potentials/tally.cuh"
#include "mdgauge/arena.h"

enum { BLOCK = 128, KIND_BITS = 11 };

template <typename real>
struct alignas(16) bond_parameters {
  real cutoff2, range;                   /* the range is a sigma */
  real two_body_decay, three_body_decay; /* sigma and gamma sigma, over ln 2 */
  real repulsion, attraction;            /* A epsilon B / 2 and A epsilon / 2: each end computes half of a pair */
  real inverse_sigma2, p, q;
  bool four_zero; /* p = 4 and q = 0, as in nearly every published set */
};

template <typename real>
struct alignas(2 * sizeof(real)) angle_parameters {
  real strength, cosine;
};

template <typename real>
struct bond {
  vec3<real> unit;
  real r2, r, inverse_r;
  real inverse_gap; /* 1 / (r - a sigma) */
  real g;           /* exp(gamma sigma / (r - a sigma)) */
};

template <typename real>
MDG_INLINE bond<real> make_bond(vec3<real> d, const bond_parameters<real> &parameters) {
  bond<real> b;
  b.r2 = dot(d, d);
  b.inverse_r = inverse_root(b.r2);
  b.r = b.r2 * b.inverse_r;
  b.unit = b.inverse_r * d;
  /* The exponentials magnify the root's error, so a Newton step takes it out of the gap. */
  const real gap = fma(fma(-b.r, b.r, b.r2), b.inverse_r / 2, b.r - parameters.range);
  /* Rounding can put r on or past the range, where the exponentials are zero in either precision. */
  b.inverse_gap = inverse(fmin(gap, real(-1e-12) * parameters.range));
  b.g = two_to_the(parameters.three_body_decay * b.inverse_gap);
  return b;
}

/* d/dr of ln 2^(decay / (r - a sigma)) */
template <typename real>
MDG_INLINE real log_slope(const bond<real> &b, real decay) {
  return real(-M_LN2) * decay * b.inverse_gap * b.inverse_gap;
}

/* Half of the pair's energy, and its slope by r. Powers of (r / sigma)^2 magnify rounding half as much as those of
 * r / sigma. */
template <typename real>
MDG_INLINE real two_body(const bond<real> &b, const bond_parameters<real> &parameters, real *slope) {
  const real reduced2 = b.r2 * parameters.inverse_sigma2;
  const real envelope = two_to_the(parameters.two_body_decay * b.inverse_gap);
  real repulsion = parameters.repulsion, attraction = parameters.attraction;
  if (parameters.four_zero) {
    repulsion *= inverse(reduced2 * reduced2);
  } else {
    const real logarithm = -log2(reduced2) / 2;
    repulsion *= two_to_the(parameters.p * logarithm);
    attraction *= two_to_the(parameters.q * logarithm);
  }
  const real energy = (repulsion - attraction) * envelope;
  *slope = energy * log_slope(b, parameters.two_body_decay) +
           (parameters.q * attraction - parameters.p * repulsion) * b.inverse_r * envelope;
  return energy;
}

/* The three-body force on a bond's far end. With w the strength of a triplet times g of its other bond, and D the
 * excess of its cosine, `squares` is the sum of w D^2 and `pull` is the sum of w D times the other bond's direction. */
template <typename real>
MDG_INLINE vec3<real> three_body_force(const bond<real> &b, const bond_parameters<real> &parameters, real squares,
                                       vec3<real> pull) {
  const real across = 2 * b.g * b.inverse_r;
  return (across * dot(pull, b.unit) - b.g * squares * log_slope(b, parameters.three_body_decay)) * b.unit -
         across * pull;
}

/* ---- A few elements, forces only: the sums over other bonds come from three moments for each element, in time linear
 * in the bonds. */

enum { MOST_ELEMENTS = 4, ELEMENT_BITS = 2 };

template <typename real>
struct moments {
  real zeroth;             /* the sum of g */
  vec3<real> first;        /* of g u */
  symmetric3<real> second; /* of g u u */
};

/* Of the bonds from one element to another. */
template <typename real, int ELEMENTS>
struct bond_kind {
  bond_parameters<real> bond;
  angle_parameters<real> angle[ELEMENTS]; /* by the element at the end of the other bond */
};

template <typename real, int ELEMENTS>
struct bond_kinds {
  bond_kind<real, ELEMENTS> between[ELEMENTS][ELEMENTS];
};

/* Without an index, which would put the array in local memory. */
template <typename item, int COUNT>
MDG_INLINE item choose(const item (&items)[COUNT], int n) {
  item chosen = items[0];
#pragma unroll
  for (int k = 1; k < COUNT; k++)
    if (n == k) chosen = items[k];
  return chosen;
}

struct far_end {
  int slot, element;
};

/* Packs the separations and far ends of the bonds into `packed`, whose stride is the block. Returns how many it packed,
 * and in `rest` the entry from which it found no more room. */
template <bool PLAIN, int ROOM, typename real, int ELEMENTS>
MDG_INLINE int pack_bonds(const atom_arrays<real> &atoms, const list_arrays &list, const list_walk<real> &walk,
                          const real (&cutoff2)[ELEMENTS], vec4<real> *packed, int *rest) {
  int count = 0;
  *rest = walk.length;
  stream_groups<PLAIN>(atoms, list, walk, [&](const list_partner<real> &partner) {
    if (!(partner.r2 < choose(cutoff2, partner.kind))) return;
    if (count < ROOM) {
      vec4<real> entry = with_w(partner.d, real(0));
      store_index(&entry.w, ELEMENTS == 1 ? partner.slot : partner.slot << ELEMENT_BITS | partner.kind);
      packed[count++ * BLOCK] = entry;
    } else {
      *rest = min(*rest, partner.entry);
    }
  });
  return count;
}

/* Bond n of the packed ones, or past those an entry from the rest of the list. False if that is out of range. */
template <typename real, int ELEMENTS>
MDG_INLINE bool fetch_bond(const atom_arrays<real> &atoms, const list_arrays &list, int slot,
                           const real (&cutoff2)[ELEMENTS], const vec4<real> *packed, int count, int rest, int n,
                           vec3<real> *d, far_end *end) {
  if (n < count) {
    const vec4<real> entry = packed[n * BLOCK];
    const int label = load_index(entry.w);
    *d = xyz(entry);
    *end = ELEMENTS == 1 ? far_end{label, 0} : far_end{label >> ELEMENT_BITS, label & ((1 << ELEMENT_BITS) - 1)};
    return true;
  }
  const int64_t index = entry_index(list, slot, rest + n - count);
  const site<real> there = partner_site(atoms, list, index);
  *d = separation(atoms.space, atoms.position[slot], there);
  *end = {list.entries[index], ELEMENTS == 1 ? 0 : (int)there.kind};
  return dot(*d, *d) < choose(cutoff2, end->element);
}

/* The moments include the bond itself, whose term is far larger than those of a nearly tetrahedral angle. It cancels
 * only if its cosine is taken as the moments hold it: the rounded direction's square, which is not quite 1. */
template <typename real, int ELEMENTS>
MDG_INLINE vec3<real> force_from_moments(const moments<real> (&by_element)[ELEMENTS],
                                         const bond_kind<real, ELEMENTS> &kind, const bond<real> &b, int element) {
  vec3<real> pull = {};
  real squares = 0, slope;
#pragma unroll
  for (int e = 0; e < ELEMENTS; e++) {
    const moments<real> &m = by_element[e];
    const real c = kind.angle[e].cosine, own = e == element ? b.g * (dot(b.unit, b.unit) - c) : 0;
    const vec3<real> part = add_scaled(m.second * b.unit - c * m.first, -own, b.unit);
    pull += kind.angle[e].strength * part;
    squares += kind.angle[e].strength * (dot(part, b.unit) - c * (dot(m.first, b.unit) - c * m.zeroth - own));
  }
  two_body(b, kind.bond, &slope);
  return three_body_force(b, kind.bond, squares, pull) - slope * b.unit;
}

template <typename real, bool PLAIN, int ELEMENTS>
__global__ static void __launch_bounds__(BLOCK)
    sw_moments(atom_arrays<real> atoms, list_arrays list, const __grid_constant__ bond_kinds<real, ELEMENTS> kinds) {
  constexpr int ROOM = 12;
  __shared__ vec4<real> shared[ROOM * BLOCK];
  await_inputs();
  const list_walk<real> walk = begin_walk<ANY_KINDS>(atoms, list, 0);
  if (walk.length == 0) return;
  const int slot = walk.slot;
  const bond_kind<real, ELEMENTS>(&towards)[ELEMENTS] = kinds.between[ELEMENTS == 1 ? 0 : walk.centre.kind];
  real cutoff2[ELEMENTS];
#pragma unroll
  for (int e = 0; e < ELEMENTS; e++) cutoff2[e] = towards[e].bond.cutoff2;
  vec4<real> *packed = shared + threadIdx.x;
  int rest;
  const int count = pack_bonds<PLAIN, ROOM>(atoms, list, walk, cutoff2, packed, &rest);
  const int candidates = count + walk.length - rest;
  vec3<real> d;
  far_end end;

  moments<real> by_element[ELEMENTS] = {};
  for (int n = 0; n < candidates; n++) {
    if (!fetch_bond(atoms, list, slot, cutoff2, packed, count, rest, n, &d, &end)) continue;
    const bond<real> b = make_bond(d, towards[end.element].bond);
#pragma unroll
    for (int e = 0; e < ELEMENTS; e++) {
      const real g = e == end.element ? b.g : 0;
      by_element[e].zeroth += g;
      by_element[e].first += g * b.unit;
      add_outer(by_element[e].second, g * b.unit, b.unit);
    }
  }

  vec3<real> on_centre = {};
  for (int n = 0; n < candidates; n++) {
    if (!fetch_bond(atoms, list, slot, cutoff2, packed, count, rest, n, &d, &end)) continue;
    const bond_kind<real, ELEMENTS> &kind = towards[end.element];
    const vec3<real> force = force_from_moments(by_element, kind, make_bond(d, kind.bond), end.element);
    atomic_add(&atoms.force[end.slot], force);
    on_centre -= force;
  }
  atomic_add(&atoms.force[slot], on_centre);
}

/* ---- Any elements and any outputs: each bond meets each other one. */

template <typename real>
struct sw_tables {
  const bond_parameters<real> *bonds;   /* [i][j] */
  const angle_parameters<real> *angles; /* [i][j][k]; NULL without three-body terms */
  int elements;
};

/* One thread's central atom. Its first bonds are packed: direction and g, and entry and element. */
template <typename real>
struct star {
  int slot, count, rest, candidates;
  site<real> centre;
  const bond_parameters<real> *parameters; /* by the element of the far end */
  vec4<real> *directions;
  int *labels;
};

/* False if the entry is out of range. */
template <typename real>
MDG_INLINE bool bond_at(const atom_arrays<real> &atoms, const list_arrays &list, const star<real> &s, int entry,
                        bond<real> *b, int *element) {
  const site<real> there = partner_site(atoms, list, index_in_either(list, s.slot, entry));
  const vec3<real> d = separation(atoms.space, s.centre, there);
  *element = (int)there.kind;
  if (!(dot(d, d) < s.parameters[*element].cutoff2)) return false;
  *b = make_bond(d, s.parameters[*element]);
  return true;
}

template <typename real>
MDG_INLINE int entry_of(const star<real> &s, int n) {
  return n < s.count ? s.labels[n * BLOCK] >> KIND_BITS : s.rest + n - s.count;
}

template <int ROOM, typename real>
MDG_INLINE void pack_star(const atom_arrays<real> &atoms, const list_arrays &list, int length, star<real> *s) {
  for (s->count = s->rest = 0; s->rest < length && s->count < ROOM; s->rest++) {
    const site<real> there = partner_site(atoms, list, index_in_either(list, s->slot, s->rest));
    const vec3<real> d = separation(atoms.space, s->centre, there);
    if (!(dot(d, d) < s->parameters[there.kind].cutoff2)) continue;
    s->directions[s->count * BLOCK] = with_w(d, real(0));
    s->labels[s->count++ * BLOCK] = s->rest << KIND_BITS | (int)there.kind;
  }
  s->candidates = s->count + length - s->rest;
  for (int n = 0; n < s->count; n++) {
    const bond<real> b =
        make_bond(xyz(s->directions[n * BLOCK]), s->parameters[s->labels[n * BLOCK] & ((1 << KIND_BITS) - 1)]);
    s->directions[n * BLOCK] = with_w(b.unit, b.g);
  }
}

template <typename real>
MDG_INLINE int atom_at(const atom_arrays<real> &atoms, const list_arrays &list, const star<real> &s, int n) {
  return atoms.atom_of[list.entries[index_in_either(list, s.slot, entry_of(s, n))]];
}

/* The sums that three_body_force takes, for bond j of the star. A triplet's virial has a part from each bond, and a
 * third of bond j's part goes to the far end of the other. */
template <bool TALLY, typename real>
MDG_INLINE void sum_triplets(const atom_arrays<real> &atoms, const list_arrays &list, const star<real> &s, int j,
                             const bond<real> &b, int element, const angle_parameters<real> *angles,
                             double *atom_virial, real *squares, vec3<real> *pull) {
  for (int k = 0; k < s.candidates; k++) {
    vec4<real> other;
    int other_element;
    if (k < s.count) {
      other = s.directions[k * BLOCK], other_element = s.labels[k * BLOCK] & ((1 << KIND_BITS) - 1);
    } else {
      bond<real> unpacked;
      if (!bond_at(atoms, list, s, entry_of(s, k), &unpacked, &other_element)) continue;
      other = with_w(unpacked.unit, unpacked.g);
    }
    if (k == j) continue;
    const angle_parameters<real> angle = angles[other_element];
    const real excess = dot(b.unit, xyz(other)) - angle.cosine, weight = angle.strength * other.w * excess;
    *squares += weight * excess;
    *pull += weight * xyz(other);
    if (TALLY && atom_virial)
      add_atom_virial(atom_virial, atom_at(atoms, list, s, k), 1.0 / 3, b.r * b.unit,
                      three_body_force(b, s.parameters[element], weight * excess, weight * xyz(other)));
  }
}

template <typename real, bool TALLY>
__global__ static void __launch_bounds__(BLOCK)
    sw_triplets(atom_arrays<real> atoms, list_arrays list, sw_tables<real> tables, mdg_gpu_tallies tallies) {
  constexpr int ROOM = sizeof(real) == sizeof(float) ? 14 : 10;
  __shared__ vec4<real> directions[ROOM * BLOCK];
  __shared__ int labels[ROOM * BLOCK];
  star<real> s = {(int)thread_index()};
  const int length = thread_index() < atoms.count ? owned_length(atoms, list, s.slot) : 0;
  if (length > 0) {
    s.centre = atoms.position[s.slot];
    s.parameters = tables.bonds + s.centre.kind * tables.elements;
    s.directions = directions + threadIdx.x;
    s.labels = labels + threadIdx.x;
    pack_star<ROOM>(atoms, list, length, &s);
  }

  vec3<real> on_centre = {};
  real pair_energy = 0, triplet_energy = 0;
  tensor<real> virial = {};
  for (int j = 0; j < s.candidates; j++) {
    bond<real> b;
    int element;
    if (!bond_at(atoms, list, s, entry_of(s, j), &b, &element)) continue;
    real squares = 0, slope;
    vec3<real> pull = {};
    if (tables.angles)
      sum_triplets<TALLY>(atoms, list, s, j, b, element,
                          tables.angles + (s.centre.kind * tables.elements + element) * tables.elements,
                          tallies.atom_virial, &squares, &pull);
    const real pair = two_body(b, s.parameters[element], &slope), triplets = b.g * squares;
    const vec3<real> pair_force = -slope * b.unit,
                     triplet_force = three_body_force(b, s.parameters[element], squares, pull);
    const int partner = list.entries[index_in_either(list, s.slot, entry_of(s, j))];
    atomic_add(&atoms.force[partner], pair_force + triplet_force);
    on_centre -= pair_force + triplet_force;
    if (!TALLY) continue;

    /* Each triplet is met from both of its bonds. */
    pair_energy += pair, triplet_energy += triplets / 2;
    add_outer(virial, b.r * b.unit, pair_force + triplet_force);
    if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atoms.atom_of[partner]], pair / 2.0 + triplets / 3.0);
    if (tallies.atom_virial) {
      const vec3<real> shared_force = pair_force + real(2.0 / 3) * triplet_force;
      add_atom_virial(tallies.atom_virial, atoms.atom_of[partner], 0.5, b.r * b.unit, shared_force);
      add_atom_virial(tallies.atom_virial, atoms.atom_of[s.slot], 0.5, b.r * b.unit, shared_force);
    }
  }
  if (length > 0) atomic_add(&atoms.force[s.slot], on_centre);
  if (!TALLY) return;
  if (length > 0 && tallies.atom_energy)
    atomicAdd(&tallies.atom_energy[atoms.atom_of[s.slot]], pair_energy / 2.0 + triplet_energy / 3.0);
  if (!tallies.totals) return;
  add_total(tallies.totals, MDG_TERM_TWO_BODY, pair_energy);
  add_total(tallies.totals, MDG_TERM_THREE_BODY, triplet_energy);
  add_total_virial(tallies.totals, virial);
}

/* ---- The host side. */

struct sw_state {
  mdg_gpu_buffer bonds, angles;
  bool moments;
};

static sw_state *state_of(const mdg_gpu *gpu) { return (sw_state *)mdg_gpu_part_of(gpu, mdg_gpu_sw())->state; }

static bool has_three_body(const mdg_gpu *gpu) {
  return gpu->system->sw->three_body && !mdg_omits(gpu->system, MDG_TERM_THREE_BODY);
}

static int64_t element_of(const mdg_gpu *gpu, int kind) {
  return gpu->system->sw->element_of_type[gpu->kinds.type[kind]];
}

template <typename real>
static bond_parameters<real> bond_parameters_of(const mdg_gpu *gpu, int i, int j) {
  const mdg_sw *sw = gpu->system->sw;
  if (element_of(gpu, i) < 0 || element_of(gpu, j) < 0) return {};
  const mdg_sw_pair *pair = &sw->pair[element_of(gpu, i) * sw->element_count + element_of(gpu, j)];
  const double half = mdg_omits(gpu->system, MDG_TERM_TWO_BODY) ? 0 : pair->A * pair->epsilon / 2;
  return {real(pair->cutoff * pair->cutoff),
          real(pair->a * pair->sigma),
          real(pair->sigma / M_LN2),
          real(pair->gamma * pair->sigma / M_LN2),
          real(half * pair->B),
          real(half),
          real(1 / (pair->sigma * pair->sigma)),
          real(pair->p),
          real(pair->q),
          pair->p == 4 && pair->q == 0};
}

template <typename real>
static angle_parameters<real> angle_parameters_of(const mdg_gpu *gpu, int i, int j, int k) {
  const mdg_sw *sw = gpu->system->sw;
  if (!has_three_body(gpu) || element_of(gpu, i) < 0 || element_of(gpu, j) < 0 || element_of(gpu, k) < 0) return {};
  const int64_t pair = element_of(gpu, i) * sw->element_count + element_of(gpu, j);
  const mdg_sw_triplet *triplet = &sw->triplet[pair * sw->element_count + element_of(gpu, k)];
  return {real(triplet->lambda_epsilon), real(triplet->cos_theta0)};
}

template <typename real>
static mdg_status upload_tables(mdg_gpu *gpu, mdg_error *error) {
  MDG_TRY(mdg_gpu_upload_pairs(gpu, bond_parameters_of<real>, &state_of(gpu)->bonds, error));
  return mdg_gpu_upload_triplets(gpu, angle_parameters_of<real>, &state_of(gpu)->angles, error);
}

static mdg_status prepare(mdg_gpu *gpu, const mdg_options *options, mdg_gpu_part *part, mdg_error *error) {
  if (gpu->kinds.count > 1 << KIND_BITS)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "the GPU takes at most %d elements", 1 << KIND_BITS);
  sw_state *state;
  MDG_NEW(&gpu->arena, state, 1, error);
  part->state = state;
  part->kernel_count = has_three_body(gpu) || !mdg_omits(gpu->system, MDG_TERM_TWO_BODY);
  const bool has_labels = gpu->kinds.count == 1 || gpu->count <= INT32_MAX >> ELEMENT_BITS;
  state->moments = gpu->kinds.count <= MOST_ELEMENTS && has_labels && !gpu->list.in_rows &&
                   !mdg_gpu_is_set(options, "three-body", "triplets");
  return MDG_IN_PRECISION(gpu, upload_tables, gpu, error);
}

template <typename real, bool PLAIN, int ELEMENTS>
static void launch_moments(const mdg_gpu *gpu) {
  bond_kinds<real, ELEMENTS> kinds = {};
  for (int i = 0; i < gpu->kinds.count; i++)
    for (int j = 0; j < gpu->kinds.count; j++) {
      kinds.between[i][j].bond = bond_parameters_of<real>(gpu, i, j);
      for (int k = 0; k < gpu->kinds.count; k++) kinds.between[i][j].angle[k] = angle_parameters_of<real>(gpu, i, j, k);
    }
  mdg_gpu_launch_early(gpu, sw_moments<real, PLAIN, ELEMENTS>, {mdg_gpu_blocks(gpu->count, BLOCK), BLOCK, gpu->stream},
                       atoms_of<real>(gpu), list_of(gpu), kinds);
}

template <typename real>
static void launch_kernel(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies) {
  const unsigned blocks = mdg_gpu_blocks(gpu->count, BLOCK);
  const bool tally = mdg_gpu_has_tallies(tallies), plain = gpu->frame.orthogonal && !gpu->frame.has_images;
  if (state_of(gpu)->moments && !tally) {
    if (gpu->kinds.count == 4) return launch_moments<real, false, 4>(gpu);
    if (gpu->kinds.count == 3) return launch_moments<real, false, 3>(gpu);
    if (gpu->kinds.count == 2) return plain ? launch_moments<real, true, 2>(gpu) : launch_moments<real, false, 2>(gpu);
    return plain ? launch_moments<real, true, 1>(gpu) : launch_moments<real, false, 1>(gpu);
  }
  const sw_tables<real> tables = {
      (const bond_parameters<real> *)state_of(gpu)->bonds.data,
      has_three_body(gpu) ? (const angle_parameters<real> *)state_of(gpu)->angles.data : NULL, gpu->kinds.count};
  const auto kernel = tally ? sw_triplets<real, true> : sw_triplets<real, false>;
  kernel<<<blocks, BLOCK, 0, gpu->stream>>>(atoms_of<real>(gpu), list_of(gpu), tables, *tallies);
}

static void launch(const mdg_gpu *gpu, const mdg_gpu_tallies *tallies, uint64_t chosen) {
  if (chosen) MDG_IN_PRECISION(gpu, launch_kernel, gpu, tallies);
}

static mdg_status describe(mdg_gpu *gpu, mdg_kernel *kernel, mdg_error *error) {
  int64_t listed, in_range;
  MDG_TRY(mdg_gpu_count_entries(gpu, &listed, &in_range, error));
  const double entries = (double)listed, bonds = (double)in_range;
  constexpr double PER_ENTRY = 8, PER_BOND = 55, PER_BOND_FOR_MOMENTS = 55, PER_BOND_PAIR = 16;
  strcpy(kernel->name, state_of(gpu)->moments ? "sw_moments" : "sw_triplets");
  kernel->bytes = mdg_gpu_list_pass_bytes(gpu, listed);
  const double others = fmax(bonds / fmax(gpu->count, 1) - 1, 0);
  kernel->flops = PER_ENTRY * entries +
                  bonds * (PER_BOND + (state_of(gpu)->moments ? PER_BOND_FOR_MOMENTS : PER_BOND_PAIR * others));
  return MDG_OK;
}

static const char *slower_path(const mdg_gpu *gpu) {
  if (state_of(gpu)->moments) return NULL;
  return gpu->kinds.count > MOST_ELEMENTS ? "triplets, for more than four elements"
                                          : "triplets, for three-body=triplets or a hybrid with Gay-Berne";
}

static bool applies(const mdg_system *system) { return system->sw; }
static int kind_of(const mdg_system *system, int type) { return system->sw->element_of_type[type]; }

const mdg_gpu_potential *mdg_gpu_sw(void) {
  static const mdg_gpu_potential potential = {applies, kind_of, prepare, launch, describe, slower_path};
  return &potential;
}
