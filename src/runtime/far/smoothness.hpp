#pragma once

// Proxies and checked rows are samples, and a jump or a thin shell can lie between all of them. So
// interval bounds say where the kernels may be interpolated at all.

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/bounds/bound.hpp"
#include "runtime/far/form.hpp"
#include "spatial/tree.hpp"

namespace inlace::far {

using Box = spatial::Tree::Box;

/// For one thread at a time. A copy serves another.
class Smoothness {
 public:
  enum class Verdict { negligible, smooth, rough };

  /// `values` are those of the nodes `constants`. `limits` has for each kernel how much of it may
  /// go unseen. `epsilon` is that of the job's precision.
  Smoothness(const Form& form, const ir::Nodes& constants, std::span<const double> values,
             std::vector<double> limits, double epsilon);

  Verdict judge(const Box& rows, const Box& columns);
  /// Kernels of x_i - x_j alone fare alike all over a cloud. For those this gives a verdict that
  /// all copies share, on somewhat more than the differences of two boxes that are apart along the
  /// axis.
  std::optional<Verdict> recall(const Box& rows, const Box& columns, std::size_t axis);

  /// For each kernel, the most that any verdict has let go unseen.
  const std::vector<double>& overlooked() const { return overlooked_; }
  /// The most that any kernel can be where it was found smooth.
  double largest() const { return largest_; }
  /// The operations that one verdict bounds.
  std::size_t cost() const { return steps_.size(); }

 private:
  struct Step {
    const ir::Operation* operation;
    /// Places in `bounds_`, whose first are the coordinates.
    std::size_t place;
    std::array<std::size_t, 3> operands;
    bool is_equation;
    bool is_wave;
    /// How far the job's rounding may move its value, as a share of it.
    double rounding;
  };

  ir::bounds::Bound bound_of(const Step& step) const;

  std::size_t dimensions_;
  std::vector<Step> steps_;
  std::vector<ir::bounds::Bound> bounds_;
  std::vector<std::size_t> kernels_;
  std::vector<double> limits_;
  std::vector<double> overlooked_;
  double largest_ = 0;
  /// Each word is a key and then two bits of its verdict, at a place that the key decides.
  std::shared_ptr<std::array<std::atomic<std::uint64_t>, 1 << 15>> known_;
};

}  // namespace inlace::far
