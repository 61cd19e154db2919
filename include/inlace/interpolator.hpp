#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "inlace/detail/inputs.hpp"
#include "inlace/math/traced.hpp"

namespace inlace {

/// The points along one axis of a table. Whatever makes one throws InputError unless there are at
/// least two, finite and ascending.
class Grid {
 public:
  /// At any spacing. A look-up searches them, which the other kinds need not.
  explicit Grid(std::vector<double> points);

  static Grid linear(std::size_t n, double first, double last);
  /// Point j is first + (last - first) expm1(bias j / (n - 1)) / expm1(bias), for a positive bias.
  /// Tables interpolate in j.
  static Grid logarithmic(std::size_t n, double first, double last, double bias);
  /// Point j is first + period j / n, and the axis wraps around.
  static Grid periodic(std::size_t n, double first, double period);

  std::size_t size() const { return points().size(); }
  std::span<const double> points() const;

  struct Data;
  const Data& data() const { return *data_; }

 private:
  explicit Grid(Data data);

  std::shared_ptr<const Data> data_;
};

/// What a table gives beyond the ends of an axis.
enum class Outside {
  hold,  ///< the value at the nearer end
  nan,   ///< NaN, unless the coordinate is only rounding away from the end
};

/// A function given by its values on a grid. A NaN gives NaN.
///
/// Any traced function may call one, whether captured or passed as an argument. Copies share the
/// values and plans keep a copy, so after assign() their next run sees the new values, without
/// compiling. Threads may share one.
class Interpolator {
 public:
  /// The natural cubic spline, or on a periodic grid the periodic one.
  static Interpolator spline(const Grid& grid, std::span<const double> values,
                             Outside outside = Outside::hold);
  /// That spline along each of 1 to 3 axes: bicubic or tricubic. The last varies fastest in
  /// `values`.
  static Interpolator spline(std::vector<Grid> grids, std::span<const double> values,
                             Outside outside = Outside::hold);
  /// Linear along each of 1 to 3 axes. The last axis varies fastest in `values`.
  static Interpolator linear(std::vector<Grid> grids, std::span<const double> values,
                             Outside outside = Outside::hold);

  /// Throws InputError unless there is one finite value per point.
  void assign(std::span<const double> values);

  std::span<const Grid> grids() const;

  /// These throw InputError unless there is one coordinate per axis.
  double operator()(std::span<const double> point) const;
  math::Real operator()(std::span<const math::Real> point) const;

  template <math::Scalar... Ts>
  auto operator()(Ts... coordinates) const {
    using T = std::conditional_t<math::SomeTraced<Ts...>, math::Real, double>;
    return (*this)(std::span<const T>(std::array{T(coordinates)...}));
  }

 private:
  class State;
  friend struct detail::Input<Interpolator>;
  explicit Interpolator(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// As an argument, a table is a number that says which one it is, with a pointer to it.
template <>
struct detail::Input<Interpolator> : Input<std::int64_t> {
  static dynamic::Argument describe(const Interpolator& table, dynamic::Role role);
  static Interpolator receive(const dynamic::Argument& argument);
};

}  // namespace inlace
