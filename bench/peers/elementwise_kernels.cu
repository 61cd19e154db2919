// The maps and sums under nvcc, four elements to a load: a plain kernel, and CUB's reduction with
// its scratch memory kept. A sum ends on the host.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "../elementwise.hpp"
#include "../timing.hpp"
#include "cuda_memory.cuh"

namespace {

using namespace inlace;
using peer::allocate;
using peer::check;

constexpr int block_size = 256;
constexpr int quads = elementwise::size / 4;

template <class Function>
struct OnQuads {
  const float4* x;
  const float4* y;

  __host__ __device__ float4 operator()(int k) const {
    const float4 a = x[k];
    const float4 b = y[k];
    const Function f;
    return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w)};
  }
};

template <class Function>
struct SumOfQuad {
  OnQuads<Function> terms;

  __host__ __device__ float operator()(int k) const {
    const float4 term = terms(k);
    return (term.x + term.y) + (term.z + term.w);
  }
};

template <class Function>
__global__ void map_quads(OnQuads<Function> function, float4* results) {
  const int k = blockIdx.x * block_size + threadIdx.x;
  results[k] = function(k);
}

template <class Function>
void time_map(const char* name, OnQuads<Function> function) {
  float4* results = allocate<float4>(quads);
  const double seconds = bench::median_seconds([&] {
    map_quads<<<quads / block_size, block_size>>>(function, results);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  });
  std::vector<float> host(elementwise::size);
  check(cudaMemcpy(host.data(), results, quads * sizeof(float4), cudaMemcpyDeviceToHost));
  bench::print_sums(name, "fast", seconds, elementwise::sample_of(host));
}

template <class Function>
void time_sum(const char* name, OnQuads<Function> function) {
  const auto terms =
      thrust::make_transform_iterator(thrust::counting_iterator(0), SumOfQuad<Function>{function});
  float* sum = nullptr;
  check(cudaHostAlloc(&sum, sizeof(float), cudaHostAllocMapped));
  std::size_t bytes = 0;
  check(cub::DeviceReduce::Sum(nullptr, bytes, terms, sum, quads));
  char* scratch = allocate<char>(bytes);
  const double seconds = bench::median_seconds([&] {
    check(cub::DeviceReduce::Sum(scratch, bytes, terms, sum, quads));
    check(cudaDeviceSynchronize());
  });
  bench::print_sums(name, "fast", seconds, {*sum});
}

}  // namespace

int main() {
  const elementwise::Operands host;
  const auto* x = reinterpret_cast<const float4*>(peer::upload(host.x));
  const auto* y = reinterpret_cast<const float4*>(peer::upload(host.y));
  elementwise::for_each_workload(
      [&]<class Function>(const char* name, Function) {
        time_map(name, OnQuads<Function>{x, y});
      },
      [&]<class Function>(const char* name, Function) {
        time_sum(name, OnQuads<Function>{x, y});
      });
}
