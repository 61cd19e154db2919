#include "inlace/interpolator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "ir/recording.hpp"
#include "solvers/interpolation/spline.hpp"

namespace inlace {

namespace {
std::atomic<std::int64_t> last_table_serial = 0;
}

using interpolation::Index;
using interpolation::Place;

class Interpolator::State : public std::enable_shared_from_this<State> {
 public:
  State(std::vector<Grid> grids, bool is_spline, Outside outside, std::span<const double> values)
      : grids_(std::move(grids)),
        form_(!is_spline           ? Form::linear
              : grids_.size() == 1 ? Form::cubics
                                   : Form::b_splines),
        outside_(outside),
        table_(std::make_shared<ir::SampledTable>(form_ == Form::cubics ? interpolation::cubic_terms
                                                                        : 1)) {
    if (grids_.empty() || grids_.size() > most_axes) {
      throw InputError(fmt::format("a table has 1 to {} axes, not {}", most_axes, grids_.size()));
    }
    assign(values);
  }

  /// Unlike its address, it is never another table's.
  const std::int64_t serial = ++last_table_serial;

  std::span<const Grid> grids() const { return grids_; }

  void assign(std::span<const double> values) {
    double points = 1;
    for (const Grid& grid : grids_) points *= static_cast<double>(grid.size());
    if (static_cast<double>(values.size()) != points) {
      throw InputError(
          fmt::format("a table of {} points was given {} values", points, values.size()));
    }
    const auto bad = std::ranges::find_if(values, [](double y) { return !std::isfinite(y); });
    if (bad != values.end()) {
      throw InputError(fmt::format("value {} of a table is {}", bad - values.begin() + 1, *bad));
    }
    table_->assign(form_ == Form::linear ? std::vector(values.begin(), values.end())
                   : form_ == Form::cubics
                       ? interpolation::spline_coefficients(grids_[0].data(), values)
                       : interpolation::b_spline_coefficients(grids_, values));
  }

  template <class T>
  T at(std::span<const T> point) const {
    if (point.size() != grids_.size()) {
      throw InputError(fmt::format("a table with {} {} was given {} coordinates", grids_.size(),
                                   grids_.size() == 1 ? "axis" : "axes", point.size()));
    }
    T value = form_ == Form::linear   ? blend(point, 0, Index<T>(0))
              : form_ == Form::cubics ? cubic(interpolation::locate(grids_[0].data(), point[0]))
                                      : sum_of_b_splines(point);
    for (std::size_t axis = 0; outside_ == Outside::nan && axis < point.size(); ++axis) {
      if (grids_[axis].data().wraps()) continue;
      const T epsilon = math::nextafter(T(1), T(2)) - 1;
      const auto [low, high] = interpolation::covered_by(grids_[axis].data(), epsilon);
      // As a factor, it reaches derivatives too.
      value *= math::select(point[axis] < low || point[axis] > high, NAN, 1.0);
    }
    if constexpr (std::is_same_v<T, math::Real>) {
      if (form_ != Form::linear) {
        ir::Recording::current().spline_calls.push_back({ir::node_of(value), ir::nodes_of(point)});
      }
    }
    return value;
  }

 private:
  enum class Form { linear, cubics, b_splines };
  static constexpr std::size_t most_axes = 3;

  template <class T>
  T cubic(const Place<T>& place) const {
    std::uint32_t term = interpolation::cubic_terms - 1;
    T value = interpolation::read(table_, place.interval, term);
    while (term-- > 0) {
      value = value * place.fraction + interpolation::read(table_, place.interval, term);
    }
    return value;
  }

  template <class T>
  T sum_of_b_splines(std::span<const T> point) const {
    std::array<std::array<T, interpolation::cubic_terms>, most_axes> weights{};
    Index<T> corner = 0;
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      const Grid::Data& grid = grids_[axis].data();
      const Place<T> place = interpolation::locate(grid, point[axis]);
      weights[axis] = interpolation::b_splines_at(grid, place);
      corner = corner * count_along(axis) + place.interval;
    }
    // Every read is at a constant offset from the corner, which costs a GPU no instruction.
    const auto sum_from = [&](const auto& self, std::size_t axis, std::int64_t offset) -> T {
      if (axis == point.size()) return interpolation::read(table_, corner + offset);
      T sum = -0.0;
      for (std::int64_t k = 0; k < std::ssize(weights[axis]); ++k) {
        const T inner = self(self, axis + 1, offset * count_along(axis) + k);
        sum = k == 0 ? weights[axis][k] * inner : math::fma(weights[axis][k], inner, sum);
      }
      return sum;
    };
    return sum_from(sum_from, 0, 0);
  }

  std::int64_t count_along(std::size_t axis) const {
    return static_cast<std::int64_t>(interpolation::b_spline_count(grids_[axis].data()));
  }

  /// Interpolates along the axes from `axis` on, at the point `outer` of those before it.
  template <class T>
  T blend(std::span<const T> point, std::size_t axis, Index<T> outer) const {
    if (axis == grids_.size()) return interpolation::read(table_, outer);
    const Grid::Data& grid = grids_[axis].data();
    const auto size = static_cast<std::int64_t>(grid.points.size());
    const Place<T> place = interpolation::locate(grid, point[axis]);
    Index<T> next = place.interval + 1;
    if (grid.wraps()) next = math::select(next == size, 0, next);
    const T left = blend(point, axis + 1, outer * size + place.interval);
    const T right = blend(point, axis + 1, outer * size + next);
    return left + place.fraction * (right - left);
  }

  std::vector<Grid> grids_;
  Form form_;
  Outside outside_;
  std::shared_ptr<ir::SampledTable> table_;
};

Interpolator Interpolator::spline(const Grid& grid, std::span<const double> values,
                                  Outside outside) {
  return spline(std::vector{grid}, values, outside);
}

Interpolator Interpolator::spline(std::vector<Grid> grids, std::span<const double> values,
                                  Outside outside) {
  return Interpolator(std::make_shared<State>(std::move(grids), true, outside, values));
}

Interpolator Interpolator::linear(std::vector<Grid> grids, std::span<const double> values,
                                  Outside outside) {
  return Interpolator(std::make_shared<State>(std::move(grids), false, outside, values));
}

void Interpolator::assign(std::span<const double> values) { state_->assign(values); }
std::span<const Grid> Interpolator::grids() const { return state_->grids(); }

double Interpolator::operator()(std::span<const double> point) const { return state_->at(point); }
math::Real Interpolator::operator()(std::span<const math::Real> point) const {
  return state_->at(point);
}

dynamic::Argument detail::Input<Interpolator>::describe(const Interpolator& table,
                                                        dynamic::Role /*role*/) {
  return {.array = {.data = table.state_.get()}, .number = table.state_->serial};
}

Interpolator detail::Input<Interpolator>::receive(const dynamic::Argument& argument) {
  const auto* state = static_cast<const Interpolator::State*>(argument.array.data);
  return Interpolator(std::const_pointer_cast<Interpolator::State>(state->shared_from_this()));
}

}  // namespace inlace
