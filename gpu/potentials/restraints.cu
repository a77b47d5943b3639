/* Position restraints, a thread for each. A displacement is the small difference of two points in the box, so it is
 * found in double. It is taken from the box on the device, which a barostat changes. */
#include "gpu/potentials/bonded.cuh"
#include "gpu/potentials/tally.cuh"

enum { BLOCK = 128 };

template <typename real>
struct tether {
  vec3<double> fraction, offset;
  vec3<real> weight;
  real k, radius;
  int shape, atom;
};

struct mdg_gpu_restraints {
  mdg_gpu_buffer tethers;
  int count;
};

MDG_INLINE vec3<double> within_half_a(const triangle<double> &edges, vec3<double> d) {
  return {d.x - rint(d.x / edges.xx) * edges.xx, d.y, d.z};
}

/* No image is nearer than one within half the box's heights. Past that, a skewed box may have one in the next row. */
MDG_INLINE vec3<double> nearest_image(const triangle<double> &edges, vec3<double> d) {
  const vec3<double> b = {edges.yx, edges.yy, 0}, c = {edges.zx, edges.zy, edges.zz};
  d -= rint(d.z / c.z) * c;
  d = within_half_a(edges, d - rint(d.y / b.y) * b);
  const double height = fmin(b.y, c.z);
  if (4 * dot(d, d) < height * height) return d;
  vec3<double> nearest = d;
  for (int layer = -1; layer <= 1; layer++) {
    for (int row = -1; row <= 1; row++) {
      const vec3<double> image = within_half_a(edges, d + double(row) * b + double(layer) * c);
      if (dot(image, image) < dot(nearest, nearest)) nearest = image;
    }
  }
  return nearest;
}

template <typename real>
MDG_INLINE vec3<double> displacement(const triangle<double> &edges, site<real> position, const tether<real> &t) {
  const double unit = fixed_unit<real>;
  const vec3<double> fraction = unit * vec3<double>{(double)position.x, (double)position.y, (double)position.z};
  return nearest_image(edges, (fraction - t.fraction) * edges - t.offset);
}

/* Returns the energy. */
template <typename real>
MDG_INLINE real pull(const tether<real> &t, vec3<real> d, vec3<real> *force) {
  const vec3<real> weighted = {t.weight.x * d.x, t.weight.y * d.y, t.weight.z * d.z};
  if (t.shape == MDG_HARMONIC_WELL) {
    *force = -weighted;
    return dot(weighted, d) / 2;
  }
  const real r = sqrt(dot(weighted, weighted)), excess = r - t.radius;
  if (t.shape == MDG_KEEP_WITHIN ? excess <= 0 : excess >= 0) return 0;
  if (r > 0) *force = -t.k * excess / r * weighted;
  return t.k * excess * excess / 2;
}

/* Lever times force on and below the diagonal, and its mirror image above. */
template <typename real>
MDG_INLINE tensor<real> virial_of(vec3<real> r, vec3<real> f) {
  return {{{r.x * f.x, r.y * f.x, r.z * f.x}, {r.y * f.x, r.y * f.y, r.z * f.y}, {r.z * f.x, r.z * f.y, r.z * f.z}}};
}

template <typename real>
MDG_INLINE void tally_atom(const mdg_gpu_tallies &tallies, int64_t atom, real energy, const tensor<real> &virial) {
  if (tallies.atom_energy) atomicAdd(&tallies.atom_energy[atom], (double)energy);
  if (!tallies.atom_virial) return;
#pragma unroll
  for (int a = 0; a < 3; a++) {
    double *row = tallies.atom_virial + 3 * (3 * atom + a);
    atomicAdd(&row[0], (double)virial.row[a].x);
    atomicAdd(&row[1], (double)virial.row[a].y);
    atomicAdd(&row[2], (double)virial.row[a].z);
  }
}

template <typename real>
__global__ static void __launch_bounds__(BLOCK)
    restraints(molecule_arrays<real> system, const tether<real> *tethers, int count, mdg_gpu_tallies tallies) {
  const int64_t index = thread_index();
  real energy = 0;
  tensor<real> virial = {};
  if (index < count) {
    const tether<real> t = tethers[index];
    const vec3<double> d = displacement(system.geometry->edges, system.position[t.atom], t), lever = d + t.offset;
    vec3<real> force = {};
    energy = pull(t, vec3<real>{(real)d.x, (real)d.y, (real)d.z}, &force);
    atomic_add(&system.force[system.slot_of[t.atom]], force);
    virial = virial_of(vec3<real>{(real)lever.x, (real)lever.y, (real)lever.z}, force);
    tally_atom(tallies, t.atom, energy, virial);
  }
  if (!tallies.totals) return;
  add_total(tallies.totals, MDG_TERM_POSITION_RESTRAINT, energy);
  add_total_virial(tallies.totals, virial);
}

template <typename real>
static void launch(const mdg_gpu *gpu, const void *data, const mdg_gpu_tallies *tallies, cudaStream_t stream) {
  const mdg_gpu_restraints *own = (const mdg_gpu_restraints *)data;
  restraints<<<mdg_gpu_blocks(own->count, BLOCK), BLOCK, 0, stream>>>(
      molecules_of<real>(gpu), (const tether<real> *)own->tethers.data, own->count, *tallies);
}

template <typename real>
static vec3<real> converted(mdg_vec3 v) {
  return {(real)v.x, (real)v.y, (real)v.z};
}

template <typename real>
static mdg_status add_kernel(mdg_gpu *gpu, mdg_gpu_restraints *own, mdg_error *error) {
  MDG_SCOPED_ARENA(scratch);
  tether<real> *tethers;
  MDG_NEW(&scratch, tethers, own->count, error);
  for (int n = 0; n < own->count; n++) {
    const mdg_position_restraint *from = &gpu->system->topology->restraint[n];
    tethers[n] = {converted<double>(from->fraction),
                  converted<double>(from->offset),
                  converted<real>(from->weight),
                  (real)from->k,
                  (real)from->radius,
                  from->shape,
                  from->atom[0]};
  }
  const double bytes = (double)own->count * (sizeof *tethers + sizeof(int) + 2 * sizeof(vec4<real>));
  mdg_gpu_add_listed(gpu, {mdg_kernel{"restraints", "restraints", false, bytes, 50.0 * own->count}, own, launch<real>});
  return mdg_gpu_upload(&gpu->pool, &own->tethers, tethers, own->count * sizeof *tethers, gpu->stream, error);
}

mdg_status mdg_gpu_restraints_create(mdg_gpu *gpu, mdg_error *error) {
  const int64_t count = gpu->system->topology->restraint_count;
  if (count == 0 || mdg_omits(gpu->system, MDG_TERM_POSITION_RESTRAINT)) return MDG_OK;
  if (count > INT32_MAX)
    return MDG_FAIL(error, MDG_ERROR_NOT_PROVIDED, "back end gpu takes fewer than 2^31 position restraints");
  mdg_gpu_restraints *own;
  MDG_NEW(&gpu->arena, own, 1, error);
  own->count = (int)count;
  return MDG_IN_PRECISION(gpu, add_kernel, gpu, own, error);
}
