#include "backend/parallel.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace inlace::backend {

void parallel_ranges(std::int64_t count, std::int64_t grain, const RangeWork& work) {
  using Range = tbb::blocked_range<std::int64_t>;
  const auto run = [&](const Range& range) { work(range.begin(), range.end()); };
  // Isolated, or a waiting thread could take up a task of the caller's that needs a lock it holds.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(Range(0, count, grain), run); });
}

bool is_work_cancelled() { return tbb::is_current_task_group_canceling(); }

}  // namespace inlace::backend
