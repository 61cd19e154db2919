#pragma once

// A step does one item and waits for no other, so one text of steps is a CUDA kernel, an OpenCL
// kernel, and C++ for the CPU.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>

#include "codegen/launch.hpp"
#include "codegen/source.hpp"
#include "device/buffer.hpp"
#include "device/parallel.hpp"
#include "device/program_cache.hpp"
#include "skeleton_text.hpp"
#include "spatial/tree.hpp"

namespace inlace::spatial {

using codegen::ceil_div, codegen::round_up;
using std::fabs, std::floor, std::isfinite, std::max, std::min, std::rint, std::sqrt;

#define FUNCTION static
#define GLOBAL
#define ALIGNED(bytes) alignas(bytes)
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(count) PRAGMA(GCC unroll count)

template <class Real>
struct TreeSteps {
  using real = Real;
  using integer = std::int64_t;
#include "spatial/boxes.h"
#include "spatial/tree_steps.h"
  static constexpr std::array texts{skeleton_text::tree_steps};
#include "spatial/step_table.h"
};

template <class Real>
struct ListSteps {
  using real = Real;
  using integer = std::int64_t;
  using natural = std::uint64_t;
#include "spatial/boxes.h"
#include "spatial/list_steps.h"
// The rest of the text needs what that declares.
#include "spatial/list_guess.h"
#include "spatial/list_reach.h"
#include "spatial/list_search.h"
#include "spatial/list_upkeep.h"
  static constexpr std::array texts{skeleton_text::list_steps, skeleton_text::list_guess,
                                    skeleton_text::list_reach, skeleton_text::list_search,
                                    skeleton_text::list_upkeep};
#include "spatial/step_table.h"
};

template <class Real>
struct CheckSteps {
  using real = Real;
  using integer = std::int64_t;
#include "spatial/boxes.h"
#include "spatial/check_steps.h"
  static constexpr std::array texts{skeleton_text::check_steps};
#include "spatial/step_table.h"
};

#undef FUNCTION
#undef GLOBAL
#undef ALIGNED
#undef PRAGMA
#undef UNROLL

/// Runs a text's steps where the points are, and holds their arguments.
template <class Steps>
class Stepper {
 public:
  using Real = typename Steps::real;

  explicit Stepper(backend::Backend& backend)
      : backend_(backend), group_size_(std::min(backend.target().largest_group, 256)) {
    in.infinity = std::numeric_limits<Real>::infinity();
    in.alarm = static_cast<std::int64_t*>(alarm_->address());
    if (!backend.target().has_work_groups) return;
    const std::string text =
        fmt::format("typedef {} real;\n{}{}{}", sizeof(Real) == 4 ? "float" : "double",
                    skeleton_text::boxes, fmt::join(Steps::texts, ""), skeleton_text::step_kernel);
    program_ =
        backend::program_for(backend, codegen::in_dialect(text, group_size_, backend.target()));
  }

  /// Some drivers look at every buffer that a kernel is given, so none may stay here once freed.
  void clear(typename Steps::Arguments fresh = {}) {
    std::tie(fresh.infinity, fresh.alarm, fresh.stamp) = std::tie(in.infinity, in.alarm, in.stamp);
    in = fresh;
  }

  void read(const Points& points) {
    const auto fields = [](const Points::Axis& axis) {
      return std::tuple(static_cast<const Real*>(axis.memory), axis.offset, axis.stride);
    };
    std::tie(in.x, in.x_offset, in.x_stride) = fields(points.axes[0]);
    std::tie(in.y, in.y_offset, in.y_stride) = fields(points.axes[1]);
    std::tie(in.z, in.z_offset, in.z_stride) = fields(points.axes[2]);
  }

  template <class T>
  void reserve(T*& argument, backend::Buffer& buffer, std::int64_t count) {
    argument = static_cast<T*>(buffer.reserve(backend_, count * sizeof(T)));
  }

  void run(int step, std::int64_t items) {
    in.step = step;
    in.items = items;
    program_ ? launch() : run_on_host();
  }

  /// Queues `steps()`. Then is_alarmed() tells whether any of their items raised the alarm.
  template <class Work>
  void watch(const Work& steps) {
    ++in.stamp;
    steps();
    alarm_->request();
  }
  bool is_alarmed() { return alarm_->wait() == in.stamp; }

  typename Steps::Arguments in{};

 private:
  void launch() {
    void*& kernel = kernels_[in.step];
    if (kernel == nullptr) kernel = program_->kernel(Steps::kernel_names[in.step]);
    // The longest steps test every pair of two tiles. That many take a fraction of a second.
    constexpr double item_cost = 0x1p15;
    const backend::Target& target = backend_.target();
    const double speed = target.speed.in(sizeof(Real) == 4 ? Precision::f32 : Precision::f64);
    const std::int64_t most_items =
        round_up(std::min(speed * target.compute_units / 4 / item_cost, 0x1p30), group_size_);
    for (std::int64_t first = 0; first < in.items; first += most_items) {
      const std::int64_t groups = ceil_div(std::min(in.items - first, most_items), group_size_);
      backend_.launch(kernel, groups, group_size_, Steps::slots(first, in));
    }
  }

  void run_on_host() const {
    backend::parallel_ranges(in.items, 64, [&](std::int64_t begin, std::int64_t end) {
#ifdef __x86_64__
      if (__builtin_cpu_supports("avx2")) return run_with_avx2(begin, end);
#endif
      Steps::run_items(in, begin, end);
    });
  }

#ifdef __x86_64__
  /// Without fused multiply-adds, so that the bits are the same.
  [[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(std::int64_t begin,
                                                           std::int64_t end) const {
    Steps::run_items(in, begin, end);
  }
#endif

  backend::Backend& backend_;
  int group_size_;
  std::unique_ptr<backend::Mailbox> alarm_ = backend_.make_mailbox();
  std::shared_ptr<backend::Program> program_;
  std::array<void*, Steps::kernel_names.size()> kernels_{};
};

}  // namespace inlace::spatial
