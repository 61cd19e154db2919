// What the first CUDA device can do at best, from loops that owe nothing to inlace. Prints a name
// and a number on each line, for limits.py.

#include <cstdio>

#include "../peers/cuda_memory.cuh"
#include "../timing.hpp"

namespace {

using inlace::peer::allocate;
using inlace::peer::check;

constexpr int block_size = 256;
/// Enough independent chains to hide an instruction's latency.
constexpr int chains = 8;
constexpr int chain_length = 8192;

struct MultiplyAdd {
  template <class T>
  __device__ T operator()(T x, T a) const {
    return fma(x, a, a);
  }
};

struct SpecialFunction {
  __device__ float operator()(float x, float /*a*/) const {
    asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  }
};

template <class T, class Step>
__global__ void repeat(Step step, T a, T* result) {
  T x[chains];
  for (int k = 0; k < chains; ++k) x[k] = a * (threadIdx.x + k);
#pragma unroll 64
  for (int round = 0; round < chain_length; ++round) {
    for (T& value : x) value = step(value, a);
  }
  T sum = 0;
  for (const T value : x) sum += value;
  // It never is, but the compiler cannot know.
  if (sum < 0) *result = sum;
}

__global__ void copy_all(const uint4* from, uint4* to) {
  const std::size_t k = std::size_t{blockIdx.x} * block_size + threadIdx.x;
  to[k] = from[k];
}

constexpr int reads_per_thread = 4;

__global__ void read_all(const uint4* from, uint4* result) {
  const uint4* own = from + std::size_t{blockIdx.x} * block_size * reads_per_thread + threadIdx.x;
  unsigned bits = 0;
  for (int k = 0; k < reads_per_thread; ++k) {
    const uint4 word = own[k * block_size];
    bits |= word.x | word.y | word.z | word.w;
  }
  if (bits == 0) result->x = 1;
}

__global__ void do_nothing() {}

__global__ void raise_flag(volatile int* flag) { *flag = 1; }

template <class Launch>
double least_seconds(Launch launch) {
  return inlace::bench::least_seconds([&] {
    launch();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  });
}

template <class T, class Step>
double steps_per_second(Step step) {
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = 96 * multiprocessors;
  T* result = allocate<T>(1);
  const double seconds =
      least_seconds([&] { repeat<T><<<blocks, block_size>>>(step, T(0.5), result); });
  return 1.0 * blocks * block_size * chains * chain_length / seconds;
}

void print_bandwidths() {
  constexpr std::size_t bytes = std::size_t{1} << 30;
  constexpr unsigned blocks = bytes / sizeof(uint4) / block_size;
  uint4* from = allocate<uint4>(bytes / sizeof(uint4));
  uint4* to = allocate<uint4>(bytes / sizeof(uint4));
  check(cudaMemset(from, 0x5a, bytes));
  const double copying = least_seconds([&] { copy_all<<<blocks, block_size>>>(from, to); });
  const double reading =
      least_seconds([&] { read_all<<<blocks / reads_per_thread, block_size>>>(from, to); });
  std::printf("memory %g\n", std::max(2 * bytes / copying, bytes / reading));

  constexpr std::size_t host_bytes = bytes / 8;
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, host_bytes));
  const auto moving = [&](void* target, const void* source) {
    return least_seconds([&] { check(cudaMemcpy(target, source, host_bytes, cudaMemcpyDefault)); });
  };
  std::printf("transfer %g\n", host_bytes / std::min(moving(pinned, from), moving(to, pinned)));
}

/// The host learns of a kernel's end from the driver, or from a flag that the kernel raises.
void print_latency() {
  int* pinned = nullptr;
  check(cudaHostAlloc(&pinned, sizeof(int), cudaHostAllocMapped));
  volatile int* flag = pinned;
  const double by_driver = least_seconds([] { do_nothing<<<1, 1>>>(); });
  const double by_flag = inlace::bench::least_seconds([&] {
    *flag = 0;
    raise_flag<<<1, 1>>>(flag);
    check(cudaGetLastError());
    while (*flag == 0) {
    }
  });
  std::printf("launch %g\n", std::min(by_driver, by_flag));
}

}  // namespace

int main() {
  std::printf("f32 %g\n", steps_per_second<float>(MultiplyAdd()));
  std::printf("f64 %g\n", steps_per_second<double>(MultiplyAdd()));
  std::printf("special %g\n", steps_per_second<float>(SpecialFunction()));
  print_bandwidths();
  print_latency();
}
