/* Fixed-point coordinates. The whole range of an unsigned integer spans one period along each box edge, so positions
 * wrap for free, the difference of two is their nearest image, and the resolution is the same everywhere.
 *
 * The period is at least twice the list radius, so that the nearest image is the only one in range:
 *  - On a wide periodic axis it is the box edge.
 *  - On a narrow one it is a power of two of edges. Each atom has that many images in it, and list entries name theirs.
 *  - On an open axis it is four times the room that the atoms need, and they start in its middle. When one leaves the
 *    middle half, the frame is made anew. */
#pragma once

#include "gpu/numeric.cuh"
#include "mdgauge/error.h"
#include "mdgauge/system.h"

enum { IMAGE_BITS = 10 }; /* for each axis in an image's code */

struct mdg_gpu_frame {
  mdg_box box;
  mdg_vec3 origin;
  mdg_mat3 periods;  /* in rows */
  int image_bits[3]; /* log2 of the box edges in a period */
  int cells[3];      /* of the search grid, over one period; none is narrower than the radius */
  double radius;     /* of the list, with room for rounding */
  bool has_images, orthogonal;
};

/* `position` is read only if an axis is open. */
mdg_status mdg_gpu_make_frame(const mdg_system *system, const mdg_box *box, const mdg_vec3 *position,
                              mdg_gpu_frame *frame, mdg_error *error);

/* A lower triangular matrix that acts on row vectors. */
template <typename real>
struct triangle {
  real xx, yx, yy, zx, zy, zz;
};

template <typename real>
MDG_INLINE vec3<real> operator*(vec3<real> v, const triangle<real> &m) {
  return {v.x * m.xx + v.y * m.yx + v.z * m.zx, v.y * m.yy + v.z * m.zy, v.z * m.zz};
}

template <typename real>
static __host__ __device__ inline triangle<real> scaled(const triangle<double> &m, double s) {
  return {real(s * m.xx), real(s * m.yx), real(s * m.yy), real(s * m.zx), real(s * m.zy), real(s * m.zz)};
}

static __host__ __device__ inline triangle<double> inverted(const triangle<double> &m) {
  const double x = 1 / m.xx, y = 1 / m.yy, z = 1 / m.zz;
  return {x, -m.yx * x * y, y, (m.yx * m.zy - m.yy * m.zx) * x * y * z, -m.zy * y * z, z};
}

static inline triangle<double> triangle_of(const mdg_mat3 *m) {
  return {m->at[0][0], m->at[1][0], m->at[1][1], m->at[2][0], m->at[2][1], m->at[2][2]};
}

/* What kernels need of the frame. */
template <typename real>
struct metric {
  triangle<real> to_length, to_fixed;
  int image_shift[3]; /* one box edge is 1 << image_shift */
};

template <typename real>
static metric<real> metric_of(const mdg_gpu_frame *frame) {
  const int bits = 8 * sizeof(real);
  const triangle<double> periods = triangle_of(&frame->periods);
  metric<real> m = {scaled<real>(periods, ldexp(1, -bits)), scaled<real>(inverted(periods), ldexp(1, bits))};
  for (int a = 0; a < 3; a++) m.image_shift[a] = (bits - frame->image_bits[a]) % bits;
  return m;
}

template <typename real>
MDG_INLINE site<real> image_of(const metric<real> &m, site<real> s, uint32_t code) {
  const uint32_t mask = (1 << IMAGE_BITS) - 1;
  s.x += (fixed<real>)(code & mask) << m.image_shift[0];
  s.y += (fixed<real>)(code >> IMAGE_BITS & mask) << m.image_shift[1];
  s.z += (fixed<real>)(code >> 2 * IMAGE_BITS) << m.image_shift[2];
  return s;
}

template <bool ORTHOGONAL = false, typename real>
MDG_INLINE vec3<real> separation(const metric<real> &m, site<real> from, site<real> to) {
  const vec3<real> d = {(real)(difference<real>)(to.x - from.x), (real)(difference<real>)(to.y - from.y),
                        (real)(difference<real>)(to.z - from.z)};
  if (ORTHOGONAL) return {d.x * m.to_length.xx, d.y * m.to_length.yy, d.z * m.to_length.zz};
  return d * m.to_length;
}

/* `move` must be shorter than half a period. */
template <typename real>
MDG_INLINE site<real> moved(const metric<real> &m, site<real> s, vec3<real> move) {
  const vec3<real> d = move * m.to_fixed;
  return {s.x + (fixed<real>)nearest_integer(d.x), s.y + (fixed<real>)nearest_integer(d.y),
          s.z + (fixed<real>)nearest_integer(d.z), s.kind};
}

/* The top 32 bits of a coordinate. */
template <typename integer>
MDG_INLINE uint32_t coarse(integer coordinate) {
  return (uint32_t)(coordinate >> (8 * sizeof(integer) - 32));
}

template <typename real>
MDG_INLINE int3 cell_of(site<real> s, int3 cells) {
  return make_int3(__umulhi(coarse(s.x), cells.x), __umulhi(coarse(s.y), cells.y), __umulhi(coarse(s.z), cells.z));
}
