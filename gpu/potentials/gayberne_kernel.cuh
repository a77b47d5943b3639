/* The Gay-Berne kernels. A team of neighbouring lanes takes one centre and the partners of one class on its list.
 * The team first packs the partners in range into a queue in shared memory and then shares the queue out, so that
 * nearly every lane has a pair during the long arithmetic.
 *
 * Each pair is computed from both of its ends. Sending the partner its force and torque instead would take two
 * scattered atomics, which cost more than the arithmetic that they save. Of a partner, only its position and its
 * quaternion are read. */
#pragma once

#include "gpu/lists/neighbor.cuh"
#include "gpu/lists/special.cuh"
#include "gpu/potentials/gayberne_pair.cuh"
#include "gpu/potentials/tally.cuh"

/* A lane tests BATCH entries at once, to overlap their loads. */
enum { PAIR_BLOCK = 128, BATCH = 4 };

/* Places for each lane. A queue that fills is worked off and filled again, so small teams get more. */
static __host__ __device__ constexpr int queue_depth(int team_bits) {
  return team_bits >= 0 && team_bits < 3 ? 28 : 16;
}

/* Bit 1 says that the centre is a sphere, and bit 0 the partner. */
enum form { ELLIPSOID_ELLIPSOID, ELLIPSOID_SPHERE, SPHERE_ELLIPSOID, SPHERE_SPHERE, FORM_COUNT };

/* The first two compute only forces and torques, of every pair at full weight, in a box with no narrow axis. */
enum path {
  ONE_PAIR,  /* one type of centre and one of partner: the parameters are operands in constant memory */
  ANY_TYPES, /* they come from the table, through the cache */
  GENERAL
};

template <typename real>
struct gayberne_setup {
  pair_parameters<real> only;
  const pair_parameters<real> *table; /* [centre's type][partner's] */
  int type_count;
  exponents<real> powers;
  int first_slot, end_slot, team_bits;
  const vec4<real> *orientation;
  vec4<real> *torque;
  special_arrays<real> specials;
};

template <typename real>
struct centre {
  int slot;
  site<real> at;
  const int *entries;
  const uint32_t *images;
  const pair_parameters<real> *row; /* of the table */
  vec4<real> to_body;               /* the conjugate of its quaternion, as long as the square root of two */
  vec3<real> periods[3];            /* one fixed-point unit along each, in the body's axes */
};

template <typename real>
struct sums {
  vec3<real> force, shape_twist, well_twist; /* in the centre's axes if it is an ellipsoid */
  real energy;
  tensor<real> virial;
  int singular_partner;
};

template <typename real>
MDG_INLINE vec3<real> into_body(vec4<real> to_body, vec3<real> v) {
  return v.x * body_axis(to_body, 0) + v.y * body_axis(to_body, 1) + v.z * body_axis(to_body, 2);
}
template <typename real>
MDG_INLINE vec3<real> out_of_body(vec4<real> to_body, vec3<real> v) {
  return {dot(body_axis(to_body, 0), v), dot(body_axis(to_body, 1), v), dot(body_axis(to_body, 2), v)};
}

template <int FORM, typename real>
MDG_INLINE centre<real> load_centre(const atom_arrays<real> &atoms, const list_arrays &list,
                                    const gayberne_setup<real> &setup, int slot) {
  const int64_t start = row_index(list, slot, 0);
  centre<real> c = {slot, atoms.position[slot], list.entries + start, list.images ? list.images + start : NULL};
  c.row = setup.table + (int64_t)type_of_kind(c.at.kind) * setup.type_count;
  if (FORM >= SPHERE_ELLIPSOID) return c;
  const vec4<real> q = setup.orientation[slot];
  const triangle<real> &m = atoms.space.to_length;
  c.to_body = scaled(sqrt(2 / norm2(q)), conjugate(q));
  c.periods[0] = into_body(c.to_body, {m.xx, 0, 0});
  c.periods[1] = into_body(c.to_body, {m.yx, m.yy, 0});
  c.periods[2] = into_body(c.to_body, {m.zx, m.zy, m.zz});
  return c;
}

/* The owned share of the pair, times its special-bond factor if `d` is to the partner's nearest image. */
template <typename real>
MDG_INLINE real weight_of(const list_arrays &list, const gayberne_setup<real> &setup, int atom, int partner,
                          vec3<real> d) {
  return real(0.5) * (is_owned(list, atom) + is_owned(list, partner)) *
         special_factor(setup.specials, atom, partner, d);
}

template <int FORM, typename real>
MDG_INLINE pair_terms<real> interact(const atom_arrays<real> &atoms, const gayberne_setup<real> &setup,
                                     const centre<real> &c, const pair_parameters<real> &pair, int partner,
                                     site<real> at) {
  if (FORM == SPHERE_SPHERE) return two_spheres(pair, separation(atoms.space, c.at, at));
  if (FORM == SPHERE_ELLIPSOID) {
    const vec4<real> to_body = scaled(real(M_SQRT2), conjugate(setup.orientation[partner]));
    pair_terms<real> terms =
        ellipsoid_and_sphere(pair, setup.powers, into_body(to_body, separation(atoms.space, c.at, at)));
    terms.force = out_of_body(to_body, terms.force);
    return terms;
  }
  const vec3<real> d = (real)(difference<real>)(at.x - c.at.x) * c.periods[0] +
                       (real)(difference<real>)(at.y - c.at.y) * c.periods[1] +
                       (real)(difference<real>)(at.z - c.at.z) * c.periods[2];
  if (FORM == ELLIPSOID_SPHERE) return ellipsoid_and_sphere(pair, setup.powers, d);
  return two_ellipsoids(pair, setup.powers, product(c.to_body, setup.orientation[partner]), d);
}

/* The queue holds partners' slots; on the general path, where a partner has an image, their places on the list. */
template <int FORM, int PATH, typename real>
MDG_INLINE void add_pair(const atom_arrays<real> &atoms, const list_arrays &list, const gayberne_setup<real> &setup,
                         const centre<real> &c, int queued, sums<real> *sum) {
  const int partner = PATH == GENERAL ? c.entries[queued] : queued;
  site<real> at = atoms.position[partner];
  if (PATH == GENERAL && c.images) at = image_of(atoms.space, at, c.images[queued]);
  const vec3<real> d = separation(atoms.space, c.at, at);
  const real weight = PATH == GENERAL ? weight_of(list, setup, atoms.atom_of[c.slot], atoms.atom_of[partner], d) : 1;
  if (weight == 0) return;
  const pair_parameters<real> pair = PATH == ONE_PAIR ? setup.only : c.row[type_of_kind(at.kind)];
  const pair_terms<real> terms = interact<FORM>(atoms, setup, c, pair, partner, at);
  if (!terms.invertible) sum->singular_partner = partner;
  sum->force += weight * terms.force;
  sum->shape_twist += weight * terms.shape_twist;
  sum->well_twist += weight * terms.well_twist;
  if (PATH != GENERAL) return;
  sum->energy += weight / 2 * terms.energy;
  add_outer(sum->virial, -weight / 2 * d, FORM < SPHERE_ELLIPSOID ? out_of_body(c.to_body, terms.force) : terms.force);
}

/* A warp's queues are interleaved, so that its teams use different banks. */
struct team {
  int size, lane, stride, depth;
  unsigned members, earlier; /* as ballots */
  int *queue;
};

MDG_INLINE team join_team(int bits, int depth, int *queues) {
  const int size = 1 << bits, in_warp = lane_index(), lane = in_warp & (size - 1);
  const unsigned members = WHOLE_WARP >> (WARP - size) << (in_warp - lane);
  return {size,
          lane,
          WARP >> bits,
          depth,
          members,
          members & ((1u << in_warp) - 1),
          queues + (threadIdx.x - in_warp) * (depth + 1) + (in_warp >> bits)};
}

/* A lane's way along its team's list. Entries are loaded a batch ahead, since they come from furthest away. */
struct cursor {
  const int *next;
  int left; /* entries from there to the end */
  int ahead[BATCH];
};

MDG_INLINE void load_batch(const team &t, int own_slot, cursor *on) {
#pragma unroll
  for (int b = 0; b < BATCH; b++) on->ahead[b] = b * t.size < on->left ? __ldcs(on->next + b * t.size) : own_slot;
}

/* Queues the next batch's partners that are in range, and returns the new length of the queue. */
template <int PATH, typename real>
MDG_INLINE int filter_batch(const atom_arrays<real> &atoms, const gayberne_setup<real> &setup, const centre<real> &c,
                            const team &t, cursor *on, int length) {
  const cursor batch = *on;
  site<real> at[BATCH];
#pragma unroll
  for (int b = 0; b < BATCH; b++) at[b] = atoms.position[batch.ahead[b]];
  on->next += BATCH * t.size;
  on->left -= BATCH * t.size;
  load_batch(t, c.slot, on);
#pragma unroll
  for (int b = 0; b < BATCH; b++) {
    const bool listed = b * t.size < batch.left;
    const int n = (int)(batch.next - c.entries) + b * t.size;
    if (PATH == GENERAL && c.images && listed) at[b] = image_of(atoms.space, at[b], c.images[n]);
    const vec3<real> d = separation(atoms.space, c.at, at[b]);
    const real cutoff2 = PATH == ONE_PAIR ? setup.only.cutoff2 : c.row[type_of_kind(at[b].kind)].cutoff2;
    const bool in_range = listed & (dot(d, d) < cutoff2);
    const unsigned votes = __ballot_sync(WHOLE_WARP, in_range);
    /* The others write to the spare place past the end of their queue, which costs less than a branch. */
    const int place = in_range ? length + __popc(votes & t.earlier) : t.depth * t.size + t.lane;
    t.queue[place * t.stride] = PATH == GENERAL ? n : batch.ahead[b];
    length += __popc(votes & t.members);
  }
  return length;
}

template <typename real>
MDG_INLINE vec3<real> team_sum(const team &t, vec3<real> v) {
  for (int distance = t.size / 2; distance > 0; distance /= 2)
    v += vec3<real>{__shfl_xor_sync(WHOLE_WARP, v.x, distance), __shfl_xor_sync(WHOLE_WARP, v.y, distance),
                    __shfl_xor_sync(WHOLE_WARP, v.z, distance)};
  return v;
}

template <typename real>
MDG_INLINE void add_tallies(const mdg_gpu_tallies &tallies, mdg_term term, int atom, const sums<real> &sum) {
  if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atom], (double)sum.energy);
#pragma unroll
  for (int a = 0; a < 3; a++) {
    if (!tallies.atom_virial) break;
    double *row = &tallies.atom_virial[9 * (int64_t)atom + 3 * a];
    const vec3<real> own = sum.virial.row[a];
    atomicAdd(&row[0], (double)own.x), atomicAdd(&row[1], (double)own.y), atomicAdd(&row[2], (double)own.z);
  }
  if (!tallies.totals) return;
  add_total(tallies.totals, term, sum.energy);
  add_total_virial(tallies.totals, sum.virial);
}

template <typename real>
MDG_INLINE void report_singular(const atom_arrays<real> &atoms, int slot, int partner) {
  const int a = atoms.atom_of[slot], b = atoms.atom_of[partner];
  atomicMax(&atoms.control->singular, (unsigned long long)(min(a, b) + 1) << 32 | (unsigned)max(a, b));
  atoms.control->halted = 1;
}

/* TEAM_BITS is negative where the setup gives it, which makes the filter much longer. */
template <typename real, int FORM, int PATH, int TEAM_BITS = -1>
__global__ static void __launch_bounds__(PAIR_BLOCK, TEAM_BITS < 0      ? 1
                                                     : PATH == ONE_PAIR ? 6
                                                                        : 5)
    gayberne(atom_arrays<real> atoms, list_arrays list, gayberne_setup<real> setup, mdg_gpu_tallies tallies) {
  __shared__ int queues[PAIR_BLOCK * (queue_depth(TEAM_BITS) + 1)];
  const int team_bits = TEAM_BITS < 0 ? setup.team_bits : TEAM_BITS;
  const team t = join_team(team_bits, queue_depth(TEAM_BITS), queues);
  const int64_t wanted = setup.first_slot + (thread_index() >> team_bits);
  const bool active = wanted < setup.end_slot;
  const int slot = active ? (int)wanted : setup.first_slot;
  const centre<real> c = load_centre<FORM>(atoms, list, setup, slot);

  const int leading = list.leading_lengths[slot];
  const int first = (FORM % 2 ? leading : 0) + t.lane, end = FORM % 2 ? list.lengths[slot] : leading;
  cursor on = {c.entries + first, active ? end - first : 0};
  load_batch(t, slot, &on);
  sums<real> sum = {};
  sum.singular_partner = -1;
  for (bool more = __any_sync(WHOLE_WARP, on.left > 0); more;) {
    int length = 0;
    do {
      length = filter_batch<PATH>(atoms, setup, c, t, &on, length);
      more = __any_sync(WHOLE_WARP, on.left > 0);
    } while (more && __all_sync(WHOLE_WARP, length <= (t.depth - BATCH) * t.size));
    __syncwarp();
    const int *const last = t.queue + length * t.stride;
#pragma unroll 1
    for (const int *place = t.queue + t.lane * t.stride; place < last; place += WARP)
      add_pair<FORM, PATH>(atoms, list, setup, c, *place, &sum);
    __syncwarp();
  }

  if (sum.singular_partner >= 0) report_singular(atoms, slot, sum.singular_partner);
  if (PATH == GENERAL)
    add_tallies(tallies, FORM == SPHERE_SPHERE ? MDG_TERM_LJ : MDG_TERM_GAY_BERNE, atoms.atom_of[slot], sum);
  const bool writes = active && t.lane == 0;
  const vec3<real> force = team_sum(t, sum.force);
  /* An atomic, because the thread need not wait for the old value. */
  if (writes) atomic_add(&atoms.force[slot], FORM < SPHERE_ELLIPSOID ? out_of_body(c.to_body, force) : force);
  if (FORM >= SPHERE_ELLIPSOID) return;
  const vec3<real> shape_lever = PATH == ONE_PAIR ? setup.only.shape_lever : c.row->shape_lever;
  const vec3<real> well_lever = PATH == ONE_PAIR ? setup.only.well_lever : c.row->well_lever;
  const vec3<real> torque =
      team_sum(t, by_element(shape_lever, sum.shape_twist) + by_element(well_lever, sum.well_twist));
  if (writes) atomic_add(&setup.torque[slot], out_of_body(c.to_body, torque));
}
