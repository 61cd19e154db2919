#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "solvers/integrate/box.hpp"

namespace inlace::integration {

/// An order in which to integrate over a box such that the integrand of each line, the integral
/// over the later axes, is smooth between the roots of functions that are monotonic along it.
class Slices {
 public:
  using Function = std::function<double(const Point&)>;

  /// For an integrand that is smooth but for the zeros of these functions. Nothing if they curve
  /// too much within the box.
  static std::optional<Slices> of(const Box& box, std::vector<Function> functions);
  /// For each axis: how much their slopes along it vary, as a part of their ranges.
  static std::vector<double> bends_of(const Box& box, std::span<const Function> functions);

  /// The outermost has depth 0.
  std::size_t axis_at(std::size_t depth) const { return lines_[depth].axis; }
  /// Rising from one end of the side to the other. The point has the coordinates of the outer axes.
  std::vector<double> breaks_at(std::size_t depth, const Point& point) const;

 private:
  struct Line {
    std::size_t axis;
    Interval side;
    std::vector<Function> functions;
  };

  std::vector<Line> lines_;
};

}  // namespace inlace::integration
