#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "solvers/integrate/arguments.hpp"
#include "solvers/integrate/integrand.hpp"

namespace inlace::integration {

/// How exactly a switch can be placed, given the rounding of what it depends on.
inline constexpr double switch_ulps = 8;

/// A peak so far out on a folded range that nodes and samples would pass it by.
struct Outlier {
  /// Around it, for the axes along which it is far out.
  std::map<int, Interval> sides;
  std::size_t component;
  /// Roughly its mass, as a share of the highest peak's.
  double share;
};

/// One integral's integrand on the host, in f64: at a point, and over a box. What a call returns
/// by reference lasts until the next call at a point, or over a box. Each thread needs a copy.
class Probe {
 public:
  /// What it is given must outlive it.
  Probe(const Integrand& integrand, const SharedArguments& arguments, std::size_t row,
        std::span<const Outlier> outliers = {});

  const Integrand& integrand() const { return integrand_; }
  /// Null for a traced function.
  const BlackBox* black_box() const { return arguments_.black_box; }
  std::size_t row() const { return row_; }
  std::span<const Outlier> outliers() const { return outliers_; }
  /// The limits as the caller gave them, except where they depend on a variable.
  double limit(std::size_t axis, bool is_high) const;
  /// Of an integrand that is folded.
  double unit(std::size_t axis) const { return interpreter_[integrand_.units[axis]].real(); }
  std::optional<std::size_t> axis_with_nan_limit() const;
  /// What to integrate over, and 1, -1 or 0 for the limits' order.
  const Box& box() const { return box_; }
  double orientation() const { return orientation_; }
  /// Where the caller's variable lies along an axis for which Integrand::is_plain().
  double coordinate_of(std::size_t axis, double variable) const;
  Point variables_at(const Point& point);

  const std::vector<double>& values_at(const Point& point);
  /// Of a real node that the integrand needs, at the last point.
  double value_of(ir::NodeId id) const { return interpreter_[id].real(); }
  /// The record that each look-up reads there.
  std::vector<double> records_at(const Point& point);
  std::vector<double> float_values_at(const Point& point);
  /// For the point of the last values_at(): about how far rounding can move each value, in units
  /// of the precision's epsilon. It is infinite if a product left the range of double.
  const std::vector<double>& rounding();

  const std::vector<Bound>& enclose(const Box& box, const Orders& orders);
  /// Leaves out a switch on the box's very edge, but not a pole there.
  const std::vector<Bound>& enclose_inside(const Box& box, const Orders& orders);
  /// After each step, `amend` is given the bounds of all nodes, and may change that step's.
  using Amend = std::function<void(const Integrand::Step&, std::span<Bound>)>;
  const std::vector<Bound>& enclose_amended(const Box& box, const Orders& orders,
                                            const Amend& amend);

  /// Of the axes along which some operation may be singular in the box, the one that has been cut
  /// least. The values themselves may be bounded there, if only by an underflow.
  std::optional<int> singular_axis(const Box& box);

  /// For every node, of which only these steps are worked out. They include what they need.
  const std::vector<Bound>& enclose_nodes(std::span<const Integrand::Step> steps, const Box& box);

 private:
  using Step = Integrand::Step;

  /// The bounds of all nodes, and what they are for. Boxes mostly differ from the one before along
  /// an axis or two, which leaves most bounds as they are.
  struct Sheet {
    std::vector<Bound> bounds;
    Box box;
    Orders orders;
    /// The fields of each loop, or none if it could not be followed.
    std::map<ir::NodeId, std::vector<Bound>> fields;
  };

  void interpret(ir::Interpreter& interpreter, const Point& point) const;
  void find_zeros_on_edges();
  bool are_loops_tight();
  void update(Sheet& sheet, const Box& box, double widening_ulps, const Orders& orders);
  void run(Sheet& sheet, std::span<const Step> steps, Integrand::Axes changed);
  Bound bound_unknown(const Sheet& sheet, const Step& step, bool& has_interpreted);
  void collect_enclosure();
  bool is_bounded_everywhere();

  const Integrand& integrand_;
  const SharedArguments& arguments_;
  std::size_t row_;
  std::span<const Outlier> outliers_;
  bool follows_loops_ = true;
  ir::Interpreter interpreter_;
  std::optional<ir::Interpreter> float_interpreter_;
  Box box_;
  double orientation_ = 1;
  /// For the orders of a rule, and for one node per axis.
  Sheet sheet_;
  Sheet coarse_sheet_;
  Orders single_nodes_;
  std::optional<bool> is_bounded_everywhere_;
  // For each node.
  std::vector<double> errors_;
  std::vector<bool> is_rounded_;  ///< an error of 0 may also be that of an underflow
  std::vector<bool> is_zero_on_edge_;
  // For each component.
  std::vector<double> values_;
  std::vector<double> rounding_;
  std::vector<Bound> enclosure_;
};

}  // namespace inlace::integration
