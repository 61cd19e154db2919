#include "solvers/integrate/cubature/slices.hpp"

#include <algorithm>
#include <numeric>

namespace inlace::integration {
namespace {

using Function = Slices::Function;

/// The functions are smooth on the scale of the box, so a coarse grid shows their shapes.
constexpr std::size_t grid_points = 5;
/// A slope that varies by more than this factor may vanish nearby, where roots turn back.
constexpr double most_slope_ratio = 3;
/// Each pair of them makes one more for the outer lines.
constexpr std::size_t most_functions = 8;

std::vector<std::size_t> axes_of(const Box& box) {
  std::vector<std::size_t> axes(box.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// A function's values on a grid over some axes of a box, the first of which varies fastest.
class Grid {
 public:
  Grid(const Function& function, const Box& box, std::span<const std::size_t> axes)
      : dimensions_(axes.size()) {
    Point point = centre_of(box);
    for (std::size_t k = 0; k < stride(dimensions_); ++k) {
      for (std::size_t j = 0; j < dimensions_; ++j) {
        const auto [low, high] = box[axes[j]];
        point[axes[j]] = std::lerp(low, high, static_cast<double>(index(k, j)) / (grid_points - 1));
      }
      values_.push_back(function(point));
    }
    const auto [low, high] = std::ranges::minmax(values_);
    range_ = {low, high};
  }

  bool is_finite() const {
    return std::ranges::all_of(values_, [](double value) { return std::isfinite(value); });
  }

  /// Between the points too, as far as its bends allow. Touching zero on a face is no change.
  bool may_change_sign() const {
    double bend = 0;
    for (std::size_t j = 0; j < dimensions_; ++j) {
      for (std::size_t k = 0; k < values_.size(); ++k) {
        if (index(k, j) + 2 >= grid_points) continue;
        bend = std::max(bend, std::abs(rise(k + stride(j), j) - rise(k, j)));
      }
    }
    const double sag = bend * static_cast<double>(dimensions_) / 4 - 1e-12 * range_.width();
    return range_.low < sag && range_.high > -sag;
  }

  double bend_along(std::size_t j) const { return rises_along(j).width() / range_.width(); }
  bool is_flat_along(std::size_t j) const { return rises_along(j).largest() == 0; }
  /// The least slope over the greatest, or 0 if it changes its sign.
  double evenness_along(std::size_t j) const {
    return is_flat_along(j) ? 1 : rises_along(j).smallest() / rises_along(j).largest();
  }

 private:
  static std::size_t stride(std::size_t j) { return j == 0 ? 1 : grid_points * stride(j - 1); }
  static std::size_t index(std::size_t k, std::size_t j) { return k / stride(j) % grid_points; }
  double rise(std::size_t k, std::size_t j) const { return values_[k + stride(j)] - values_[k]; }

  Interval rises_along(std::size_t j) const {
    Interval rises{infinity, -infinity};
    for (std::size_t k = 0; k < values_.size(); ++k) {
      if (index(k, j) + 1 == grid_points) continue;
      rises = {std::min(rises.low, rise(k, j)), std::max(rises.high, rise(k, j))};
    }
    return rises;
  }

  std::size_t dimensions_;
  std::vector<double> values_;
  Interval range_;
};

/// Of a function that is monotonic along the side. Beyond the side it is the chord's.
double root_along(const Function& function, Point point, std::size_t axis, Interval side) {
  const auto at = [&](double x) {
    point[axis] = x;
    return function(point);
  };
  double other = side.low;
  double last = side.high;
  double at_other = at(other);
  double at_last = at(last);
  const bool is_inside = (at_other < 0) != (at_last < 0);
  // Regula falsi, with Anderson and Bjorck's cure for an end that stays.
  for (int count = 0; count < 40; ++count) {
    const double next = last - at_last * (last - other) / (at_last - at_other);
    const bool has_settled = !(std::abs(next - last) > epsilon_of(Precision::f64) * side.largest());
    if (!is_inside || has_settled) return next;
    const double at_next = at(next);
    if ((at_next < 0) == (at_last < 0)) {
      const double factor = 1 - at_next / at_last;
      at_other *= factor > 0 ? factor : 0.5;
    } else {
      other = last;
      at_other = at_last;
    }
    last = next;
    at_last = at_next;
  }
  return last;
}

/// Whether two functions of a line have the same zeros in the box, as 1 - x^2 and x - 1 have.
bool have_same_roots(const Function& a, const Function& b, const Box& box, std::size_t axis,
                     std::span<const std::size_t> outer_axes) {
  std::size_t shared = 0;
  std::size_t apart = 0;
  const Interval side = box[axis];
  const auto compare = [&](const Point& point) {
    const double first = root_along(a, point, axis, side);
    const double second = root_along(b, point, axis, side);
    if (!side.holds(first) && !side.holds(second)) return 0.0;
    ++(std::abs(first - second) <= 1e-13 * side.largest() ? shared : apart);
    return 0.0;
  };
  const Grid visited(compare, box, outer_axes);
  // They may also cross at a point of the grid, or along one of its lines.
  return apart == 0 && shared > (outer_axes.empty() ? 0 : outer_axes.size() == 1 ? 1 : grid_points);
}

/// The integral along a line breaks where a root leaves through either end, or meets another.
void add_outer_functions(std::span<const Function> functions, std::size_t axis, Interval side,
                         std::vector<Function>& outer) {
  for (std::size_t k = 0; k < functions.size(); ++k) {
    for (const double end : {side.low, side.high}) {
      outer.emplace_back([=, function = functions[k]](Point point) {
        point[axis] = end;
        return function(point);
      });
    }
    for (const Function& other : functions.first(k)) {
      outer.emplace_back([=, function = functions[k]](const Point& point) {
        return root_along(function, point, axis, side) - root_along(other, point, axis, side);
      });
    }
  }
}

}  // namespace

std::vector<double> Slices::bends_of(const Box& box, std::span<const Function> functions) {
  std::vector<double> bends(box.size());
  for (const Function& function : functions) {
    const Grid grid(function, box, axes_of(box));
    for (std::size_t j = 0; j < bends.size(); ++j)
      bends[j] = std::fmax(bends[j], grid.bend_along(j));
  }
  return bends;
}

std::optional<Slices> Slices::of(const Box& box, std::vector<Function> functions) {
  Slices slices;
  std::vector<std::size_t> axes = axes_of(box);
  while (!axes.empty()) {
    std::vector<std::pair<Function, Grid>> crossing;
    std::vector<double> evenness(axes.size(), 1);
    for (Function& function : std::exchange(functions, {})) {
      Grid grid(function, box, axes);
      if (!grid.is_finite()) return {};
      if (!grid.may_change_sign()) continue;
      for (std::size_t j = 0; j < axes.size(); ++j) {
        evenness[j] = std::min(evenness[j], grid.evenness_along(j));
      }
      crossing.emplace_back(std::move(function), std::move(grid));
    }
    const auto best = std::ranges::max_element(evenness) - evenness.begin();
    if (evenness[best] < 1 / most_slope_ratio || crossing.size() > most_functions) return {};

    Line line{axes[best], box[axes[best]]};
    axes.erase(axes.begin() + best);
    for (auto& [function, grid] : crossing) {
      const auto is_twin = [&, &one = function](const Function& other) {
        return have_same_roots(one, other, box, line.axis, axes);
      };
      if (grid.is_flat_along(best)) {
        functions.push_back(std::move(function));
      } else if (std::ranges::none_of(line.functions, is_twin)) {
        line.functions.push_back(std::move(function));
      }
    }
    add_outer_functions(line.functions, line.axis, line.side, functions);
    slices.lines_.insert(slices.lines_.begin(), std::move(line));
  }
  return slices;
}

std::vector<double> Slices::breaks_at(std::size_t depth, const Point& point) const {
  const auto& [axis, side, functions] = lines_[depth];
  std::vector<double> breaks{side.low, side.high};
  for (const Function& function : functions) {
    const double root = root_along(function, point, axis, side);
    if (side.holds(root)) breaks.push_back(root);
  }
  std::ranges::sort(breaks);
  return breaks;
}

}  // namespace inlace::integration
