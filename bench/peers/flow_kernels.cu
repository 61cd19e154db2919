// The functors compiled by nvcc: one Thrust reduction per point, and two batched schemes, of which
// the benchmark takes the faster. Points are on the device, and sums end in a std::vector.

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include <cstring>
#include <cub/block/block_reduce.cuh>

#include "cuda_memory.cuh"
#include "flow_peer.hpp"

namespace {

using inlace::peer::allocate;
using inlace::peer::check;
using inlace::peer::upload;

constexpr int block_size = 128;

template <class Functor>
constexpr int team_size = Functor::nodes < 2048 ? 32 : block_size;

template <int Team, class Term>
__device__ void sum_in_team(int nodes, Term term, double* sum) {
  using Reduce = cub::BlockReduce<double, Team>;
  __shared__ typename Reduce::TempStorage storage;
  double own = 0;
  for (int node = threadIdx.x; node < nodes; node += Team) own += term(node);
  const double total = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) *sum = total;
}

// DiFfRG's scheme: a thread per point and node stores its term, and a team per point sums them.
template <class Functor>
__global__ __launch_bounds__(block_size) void store_terms(Functor functor, const double* points,
                                                          double* terms) {
  const unsigned k = blockIdx.x * block_size + threadIdx.x;
  terms[k] = functor(points[k / Functor::nodes], k % Functor::nodes);
}

template <class Functor>
__global__ void sum_terms(const double* terms, double* sums) {
  const double* own = terms + std::size_t{blockIdx.x} * Functor::nodes;
  sum_in_team<team_size<Functor>>(
      Functor::nodes, [&](int node) { return own[node]; }, sums + blockIdx.x);
}

template <int Team, class Functor>
__global__ __launch_bounds__(Team) void team_per_point(Functor functor, const double* points,
                                                       double* sums) {
  const double point = points[blockIdx.x];
  sum_in_team<Team>(
      Functor::nodes, [&](int node) { return functor(point, node); }, sums + blockIdx.x);
}

template <class Functor>
__global__ __launch_bounds__(block_size) void thread_per_point(Functor functor,
                                                               const double* points, double* sums) {
  const unsigned i = blockIdx.x * block_size + threadIdx.x;
  double sum = 0;
  for (int node = 0; node < Functor::nodes; ++node) sum += functor(points[i], node);
  sums[i] = sum;
}

template <class Functor>
struct AtPoint {
  Functor functor;
  double point;

  __host__ __device__ double operator()(int node) const { return functor(point, node); }
};

template <class Functor>
void time_schemes(const char* name, const Functor& functor,
                  const std::vector<double>& host_points) {
  // Every workload fills its blocks exactly.
  const auto count = static_cast<unsigned>(host_points.size());
  const double* points = upload(host_points);
  double* terms = allocate<double>(std::size_t{count} * Functor::nodes);
  double* device_sums = allocate<double>(count);
  const std::size_t bytes = count * sizeof(double);
  double* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes));
  std::vector<double> sums(count);

  const auto time = [&](const char* scheme, auto launch) {
    check(cudaMemset(device_sums, 0, bytes));
    const auto seconds_through = [&](double* landing) {
      return inlace::bench::median_seconds([&] {
        launch();
        check(cudaGetLastError());
        check(cudaMemcpy(landing, device_sums, bytes, cudaMemcpyDeviceToHost));
        if (landing != sums.data()) std::memcpy(sums.data(), landing, bytes);
      });
    };
    const double seconds = std::min(seconds_through(pinned), seconds_through(sums.data()));
    inlace::bench::print_sums(name, scheme, seconds, sums);
  };
  time("two-launches", [&] {
    store_terms<<<count * Functor::nodes / block_size, block_size>>>(functor, points, terms);
    constexpr int team = team_size<Functor>;
    sum_terms<Functor><<<count, team>>>(terms, device_sums);
  });
  if constexpr (Functor::nodes <= 256) {
    time("fused", [&] {
      thread_per_point<<<count / block_size, block_size>>>(functor, points, device_sums);
    });
  } else {
    time("fused", [&] { team_per_point<256><<<count, 256>>>(functor, points, device_sums); });
  }

  if constexpr (Functor::nodes == 4096) {
    const double seconds = inlace::bench::median_seconds([&] {
      for (unsigned i = 0; i < count; ++i) {
        sums[i] = thrust::transform_reduce(
            thrust::device, thrust::counting_iterator(0), thrust::counting_iterator(Functor::nodes),
            AtPoint<Functor>{functor, host_points[i]}, 0.0, cuda::std::plus<double>());
      }
    });
    inlace::bench::print_sums(name, "thrust", seconds, sums);
  }
}

}  // namespace

int main() {
  inlace::peer::for_each_workload([](const auto& host) { return upload(host); },
                                  [](const auto&... each) { time_schemes(each...); });
}
