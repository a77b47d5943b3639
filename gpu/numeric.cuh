/* The two precisions. `real` is float for mixed and double for double; positions are unsigned integers as wide. */
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

#define MDG_INLINE static __device__ __forceinline__

enum { WARP = 32 };
static const unsigned WHOLE_WARP = 0xffffffff;

template <typename real>
struct integers;
template <>
struct integers<float> {
  typedef uint32_t fixed;
  typedef int32_t difference;
};
template <>
struct integers<double> {
  typedef uint64_t fixed;
  typedef int64_t difference;
};
template <typename real>
using fixed = typename integers<real>::fixed;
template <typename real>
using difference = typename integers<real>::difference;

/* The fraction of a period that the last bit of a position stands for. */
template <typename real>
constexpr real fixed_unit = sizeof(real) == sizeof(float) ? 0x1p-32 : 0x1p-64;

template <typename real>
struct vec3 {
  real x, y, z;
};
template <typename real>
struct alignas(16) vec4 {
  real x, y, z, w;
};

/* A position as fractions of the frame's periods (gpu/frame.cuh), and the atom's row in the potential's tables.
 * An atom of a negative kind interacts with nothing. */
template <typename real>
struct alignas(16) site {
  fixed<real> x, y, z;
  difference<real> kind;
};

template <typename real>
MDG_INLINE vec3<real> xyz(vec4<real> a) {
  return {a.x, a.y, a.z};
}
template <typename real>
MDG_INLINE vec4<real> with_w(vec3<real> a, real w) {
  return {a.x, a.y, a.z, w};
}
template <typename real>
MDG_INLINE vec3<real> operator+(vec3<real> a, vec3<real> b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <typename real>
MDG_INLINE vec3<real> operator-(vec3<real> a, vec3<real> b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <typename real>
MDG_INLINE vec3<real> operator-(vec3<real> a) {
  return {-a.x, -a.y, -a.z};
}
template <typename real>
MDG_INLINE vec3<real> operator*(real s, vec3<real> a) {
  return {s * a.x, s * a.y, s * a.z};
}
template <typename real>
MDG_INLINE void operator+=(vec3<real> &a, vec3<real> b) {
  a = a + b;
}
template <typename real>
MDG_INLINE void operator-=(vec3<real> &a, vec3<real> b) {
  a = a - b;
}
/* a + s b in three instructions. Written as that sum, a product that is used twice is shared, which takes more. */
template <typename real>
MDG_INLINE vec3<real> add_scaled(vec3<real> a, real s, vec3<real> b) {
  return {fma(s, b.x, a.x), fma(s, b.y, a.y), fma(s, b.z, a.z)};
}
template <typename real>
MDG_INLINE real dot(vec3<real> a, vec3<real> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <typename real>
MDG_INLINE vec3<real> cross(vec3<real> a, vec3<real> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <typename real>
struct symmetric3 {
  real xx, yy, zz, xy, xz, yz;
};

template <typename real>
MDG_INLINE vec3<real> operator*(const symmetric3<real> &m, vec3<real> v) {
  return {m.xx * v.x + m.xy * v.y + m.xz * v.z, m.xy * v.x + m.yy * v.y + m.yz * v.z,
          m.xz * v.x + m.yz * v.y + m.zz * v.z};
}

/* Component n of the nine, row by row. */
template <typename real>
MDG_INLINE real component(const symmetric3<real> &m, int n) {
  const real all[9] = {m.xx, m.xy, m.xz, m.xy, m.yy, m.yz, m.xz, m.yz, m.zz};
  return all[n];
}

/* m += a b^T, for parallel a and b. */
template <typename real>
MDG_INLINE void add_outer(symmetric3<real> &m, vec3<real> a, vec3<real> b) {
  m.xx += a.x * b.x, m.yy += a.y * b.y, m.zz += a.z * b.z;
  m.xy += a.x * b.y, m.xz += a.x * b.z, m.yz += a.y * b.z;
}

/* In FP32 each of these is one instruction, good to two units in the last place, that takes denormals for zero. */
MDG_INLINE float inverse_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
MDG_INLINE float inverse(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
MDG_INLINE float two_to_the(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
/* Between 1/2 and 2 its error is 2^-22, however small the result. */
MDG_INLINE float log_two(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
MDG_INLINE double log_two(double x) { return log2(x); }
MDG_INLINE double inverse_root(double x) { return rsqrt(x); }
MDG_INLINE double inverse(double x) { return 1 / x; }
MDG_INLINE double two_to_the(double x) { return exp2(x); }

/* For a positive, normal and finite x, which needs no branch. The hardware gives 20 bits, and one cubic step the rest.
 */
MDG_INLINE double inverse_root_of_normal(double x) {
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double shortfall = fma(-x, y * y, 1.0);
  return fma(y * shortfall, fma(0.375, shortfall, 0.5), y);
}
MDG_INLINE float inverse_root_of_normal(float x) { return inverse_root(x); }

MDG_INLINE int32_t nearest_integer(float x) { return __float2int_rn(x); }
MDG_INLINE int64_t nearest_integer(double x) { return __double2ll_rn(x); }

/* An index kept in the spare lane of a vec4. */
MDG_INLINE void store_index(float *lane, int index) { *lane = __int_as_float(index); }
MDG_INLINE void store_index(double *lane, int index) { *lane = __hiloint2double(0, index); }
MDG_INLINE int load_index(float lane) { return __float_as_int(lane); }
MDG_INLINE int load_index(double lane) { return __double2loint(lane); }

#if __CUDA_ARCH__ >= 900 && (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201)
template <typename real>
constexpr bool has_vector_atomics = sizeof(real) == sizeof(float);
#else
template <typename real>
constexpr bool has_vector_atomics = false;
#endif

template <typename real>
MDG_INLINE void atomic_add(vec4<real> *sum, vec3<real> v) {
  if constexpr (has_vector_atomics<real>) {
    atomicAdd((float4 *)sum, make_float4(v.x, v.y, v.z, 0));
  } else {
    atomicAdd(&sum->x, v.x);
    atomicAdd(&sum->y, v.y);
    atomicAdd(&sum->z, v.z);
  }
}

template <typename real>
MDG_INLINE void atomic_add(vec4<real> *sum, vec4<real> v) {
  if constexpr (has_vector_atomics<real>) {
    atomicAdd((float4 *)sum, make_float4(v.x, v.y, v.z, v.w));
  } else {
    atomic_add(sum, xyz(v));
    atomicAdd(&sum->w, v.w);
  }
}

MDG_INLINE int lane_index() { return (int)(threadIdx.x % WARP); }

/* How many of these lanes come before this one. */
MDG_INLINE int lanes_before(unsigned lanes) { return __popc(lanes & ((1u << lane_index()) - 1)); }

/* Every lane must call it, and every lane gets the sum. */
template <typename number>
MDG_INLINE number warp_sum(number value) {
  for (int distance = WARP / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(WHOLE_WARP, value, distance);
  return value;
}

template <typename real>
MDG_INLINE symmetric3<real> warp_sum(const symmetric3<real> &m) {
  return {warp_sum(m.xx), warp_sum(m.yy), warp_sum(m.zz), warp_sum(m.xy), warp_sum(m.xz), warp_sum(m.yz)};
}

/* The shuffle tells the compiler that all lanes have the same value, so that branches on it need no reconvergence. */
MDG_INLINE int warp_in_block() { return __shfl_sync(WHOLE_WARP, (int)(threadIdx.x / WARP), 0); }

MDG_INLINE int64_t thread_index() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }
MDG_INLINE int64_t thread_count() { return (int64_t)gridDim.x * blockDim.x; }
