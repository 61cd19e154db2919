#include "backend/parallel_copy.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstring>

namespace inlace::backend {

/// Isolated, or a waiting thread could take up a task of the caller's that needs the lock it holds.
void copy_in_parallel(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t grain = 64 << 10;
  const auto copy = [&](const tbb::blocked_range<std::size_t>& part) {
    std::memcpy(static_cast<char*>(to) + part.begin(),
                static_cast<const char*>(from) + part.begin(), part.size());
  };
  if (bytes <= 2 * grain) return copy({0, bytes});
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(tbb::blocked_range<std::size_t>(0, bytes, grain), copy); });
}

}  // namespace inlace::backend
