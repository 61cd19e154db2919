#pragma once

// Device memory for programs that are written in plain CUDA. The end of the process frees it.

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace inlace::peer {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class T>
T* allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T>
T* upload(const std::vector<T>& host) {
  T* memory = allocate<T>(host.size());
  check(cudaMemcpy(memory, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}

}  // namespace inlace::peer
