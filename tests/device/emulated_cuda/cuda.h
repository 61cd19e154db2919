// What NVRTC knows without a header, for the host's compiler. compile.py translates the rest:
// __global__, __shared__ and asm.

#include "runtime.hpp"

#define __device__
#define __host__
#define __constant__ const
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define UNCHECKED __attribute__((no_sanitize("thread")))

#define threadIdx emulator::thread_index()
#define blockIdx emulator::block_index()
#define blockDim emulator::block_size()
#define gridDim emulator::grid_size()
constexpr int warpSize = 32;
using size_t = unsigned long;

namespace emulator {

struct Kernel {
  const char* name;
  void (*run)(void**);
  unsigned most_threads;
  unsigned most_dynamic_bytes;
};

template <class T>
UNCHECKED T argument(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

template <int... Indices, class... Parameters>
void call(void (*kernel)(Parameters...), void** arguments) {
  if constexpr (sizeof...(Indices) < sizeof...(Parameters)) {
    call<Indices..., sizeof...(Indices)>(kernel, arguments);
  } else {
    kernel(argument<Parameters>(arguments, Indices)...);
  }
}

/// Keeps a parameter from taking part in deduction.
template <class T>
struct Same {
  using Type = T;
};

inline int lane() { return threadIdx.x % warpSize; }

template <class T>
T shuffled(unsigned mask, T value, int source_lane) {
  union {
    unsigned long long bits;
    T value;
  } word{};
  static_assert(sizeof(word) == 8);
  word.value = value;
  word.bits = shuffle(mask, word.bits, source_lane);
  return word.value;
}

}  // namespace emulator

#define VECTORS(name, type)                                            \
  struct __align__(2 * sizeof(type)) name##2 {                         \
    type x, y;                                                         \
  };                                                                   \
  struct __align__(sizeof(type) < 4 ? 4 * sizeof(type) : 16) name##4 { \
    type x, y, z, w;                                                   \
  };                                                                   \
  inline name##2 make_##name##2(type x, type y) { return {x, y}; }     \
  inline name##4 make_##name##4(type x, type y, type z, type w) { return {x, y, z, w}; }

// clang-format off
VECTORS(float, float) VECTORS(double, double) VECTORS(int, int) VECTORS(uint, unsigned)
VECTORS(ushort, unsigned short) VECTORS(longlong, long long) VECTORS(ulonglong, unsigned long long)

#define MATH(name, parameters, ...)                                                                \
  inline float name##f parameters(float) { return __builtin_##name##f(__VA_ARGS__); }              \
  inline float name parameters(float) { return __builtin_##name##f(__VA_ARGS__); }                 \
  inline double name parameters(double) { return __builtin_##name(__VA_ARGS__); }
#define ONE(T) (T x)
#define TWO(T) (T x, T y)
#define THREE(T) (T x, T y, T z)
#define SCALED(T) (T x, int n)
#define UNARY(name) MATH(name, ONE, x)
#define BINARY(name) MATH(name, TWO, x, y)

UNARY(sqrt) UNARY(cbrt) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10)
UNARY(log1p) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh)
UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(erf) UNARY(erfc) UNARY(tgamma)
UNARY(lgamma) UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round) UNARY(rint) UNARY(logb)
BINARY(hypot) BINARY(pow) BINARY(atan2) BINARY(copysign) BINARY(fmod) BINARY(remainder)
BINARY(nextafter) BINARY(fmin) BINARY(fmax) MATH(fma, THREE, x, y, z) MATH(ldexp, SCALED, x, n)

#define REAL(T, suffix)                                                       \
  inline T rsqrt(T x) { return (T)(1 / __builtin_sqrtl(x)); }                 \
  inline T min(T a, T b) { return fmin(a, b); }                               \
  inline T max(T a, T b) { return fmax(a, b); }                               \
  inline T abs(T x) { return fabs(x); }                                       \
  inline T frexp(T x, int* n) { return __builtin_frexp##suffix(x, n); }       \
  inline int ilogb(T x) { return __builtin_ilogb##suffix(x); }                \
  inline bool isnan(T x) { return __builtin_isnan(x); }                       \
  inline bool isinf(T x) { return __builtin_isinf(x); }                       \
  inline bool isfinite(T x) { return __builtin_isfinite(x); }                 \
  inline bool signbit(T x) { return __builtin_signbit(x); }
REAL(float, f) REAL(double, )
inline float rsqrtf(float x) { return rsqrt(x); }

#define EXTREMES(Result, A, B)                                                \
  inline Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }       \
  inline Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define WHOLE(T)                                                              \
  EXTREMES(T, T, T) EXTREMES(unsigned T, unsigned T, unsigned T)              \
  EXTREMES(unsigned T, T, unsigned T) EXTREMES(unsigned T, unsigned T, T)     \
  inline T abs(T x) { return x < 0 ? -x : x; }
WHOLE(int) WHOLE(long) WHOLE(long long)

#define BITS_AS(name, From, To) inline To name(From x) { return __builtin_bit_cast(To, x); }
BITS_AS(__int_as_float, int, float) BITS_AS(__float_as_int, float, int)
BITS_AS(__uint_as_float, unsigned, float) BITS_AS(__float_as_uint, float, unsigned)
BITS_AS(__longlong_as_double, long long, double) BITS_AS(__double_as_longlong, double, long long)

// One thread runs at a time.
#define ATOMIC(name, next)                                                    \
  template <class T>                                                          \
  UNCHECKED T name(T* address, typename emulator::Same<T>::Type value) {      \
    emulator::note_atomic(address, sizeof(T));                                \
    const T old = *address;                                                   \
    *address = next;                                                          \
    return old;                                                               \
  }
ATOMIC(atomicAdd, old + value) ATOMIC(atomicSub, old - value) ATOMIC(atomicExch, value)
ATOMIC(atomicAnd, old & value) ATOMIC(atomicOr, old | value) ATOMIC(atomicXor, old ^ value)
// CUDA has these two for integers only, hence the `| 0`.
ATOMIC(atomicMin, min(old, value) | 0) ATOMIC(atomicMax, max(old, value) | 0)
    // clang-format on

    template <class T>
    UNCHECKED T atomicCAS(T* address, typename emulator::Same<T>::Type expected,
                          typename emulator::Same<T>::Type value) {
  return atomicExch(address, *address == expected ? value : *address);
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline void __trap() { emulator::fail("traps"); }
inline void __threadfence() {}
inline size_t __cvta_generic_to_shared(const void* address) {
  return (const char*)address - (const char*)emulator::dynamic_shared_memory();
}
inline void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
extern "C" int printf(const char*, ...);

template <class T>
T __ldg(const T* address) {
  return *address;
}

inline void __syncthreads(int line = __builtin_LINE()) { emulator::sync_threads(line); }
inline void __syncwarp(unsigned mask = ~0U) { emulator::sync_warp(mask); }
inline unsigned __ballot_sync(unsigned mask, int vote) { return emulator::ballot(mask, vote != 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) == mask; }

UNCHECKED inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
  static int votes;
  __syncthreads(line);
  votes = 0;
  __syncthreads(line);
  votes += vote != 0;
  __syncthreads(line);
  return votes;
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
  return __syncthreads_count(vote, line) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
  return __syncthreads_count(vote == 0, line) == 0;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return emulator::shuffled(mask, value, (emulator::lane() & -width) | (source & (width - 1)));
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned own = emulator::lane();
  return emulator::shuffled(mask, value, own % width >= delta ? own - delta : own);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned own = emulator::lane();
  return emulator::shuffled(mask, value, own % width + delta < width ? own + delta : own);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize) {
  const int own = emulator::lane();
  return emulator::shuffled(mask, value,
                            (own ^ flipped) <= (own | (width - 1)) ? own ^ flipped : own);
}

// A kernel may use these names.
#undef VECTORS
#undef MATH
#undef ONE
#undef TWO
#undef THREE
#undef SCALED
#undef UNARY
#undef BINARY
#undef REAL
#undef EXTREMES
#undef WHOLE
#undef BITS_AS
#undef ATOMIC
#undef UNCHECKED
