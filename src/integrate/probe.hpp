#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "integrate/arguments.hpp"
#include "integrate/integrand.hpp"

namespace inlace::integration {

/// One integral's integrand on the host, in f64: at a point, and over a box. What a call returns
/// by reference lasts until the next call of the same member.
class Probe {
 public:
  /// The first two must outlive it.
  Probe(const Integrand& integrand, const SharedArguments& arguments, std::size_t row);

  const Integrand& integrand() const { return integrand_; }
  std::size_t row() const { return row_; }
  /// The limits as the caller gave them, except where they depend on a variable.
  double limit(std::size_t axis, bool is_high) const;
  /// What to integrate over, and 1, -1 or 0 for the limits' order.
  const Box& box() const { return box_; }
  double orientation() const { return orientation_; }
  /// Where the caller's variable lies along an axis for which Integrand::is_plain().
  double coordinate_of(std::size_t axis, double variable) const;
  Point variables_at(const Point& point);

  const std::vector<double>& values_at(const Point& point);
  std::vector<double> float_values_at(const Point& point);
  /// For the point of the last values_at(): about how far rounding can move each value, in units
  /// of the precision's epsilon. It is infinite if a product left the range of double.
  const std::vector<double>& rounding();

  const std::vector<Bound>& enclose(const Box& box, const Orders& orders);
  /// Leaves out a switch on the box's very edge, but not a pole there.
  const std::vector<Bound>& enclose_inside(const Box& box, const Orders& orders);

  /// Of the axes along which some operation may be singular in the box, the one that has been cut
  /// least. The values themselves may be bounded there, if only by an underflow.
  std::optional<int> singular_axis(const Box& box);

  /// A place inside the box where an operation on one variable alone switches or is singular.
  std::optional<Cut> find_switch(const Box& box, std::optional<int> only_axis = {});

 private:
  using Step = Integrand::Step;

  void interpret(graph::Interpreter& interpreter, const Point& point) const;
  void find_zeros_on_edges();
  void run(std::span<const Step> steps, const Box& box, const Orders& orders);
  Bound bound_unknown(const Step& step, const Box& box, bool& has_interpreted);
  std::optional<double> locate(std::size_t position, Box box);

  const Integrand& integrand_;
  const SharedArguments& arguments_;
  std::size_t row_;
  graph::Interpreter interpreter_;
  std::optional<graph::Interpreter> float_interpreter_;
  Box box_;
  double orientation_ = 1;
  // For each node.
  std::vector<Bound> bounds_;
  std::vector<double> errors_;
  std::vector<bool> is_zero_on_edge_;
  // For each component.
  std::vector<double> values_;
  std::vector<double> rounding_;
  std::vector<Bound> enclosure_;
};

}  // namespace inlace::integration
