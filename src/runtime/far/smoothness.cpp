#include "runtime/far/smoothness.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "ir/bounds/arithmetic.hpp"
#include "ir/growth.hpp"
#include "ir/loop.hpp"

namespace inlace::far {
namespace {

using ir::bounds::Bound;
using ir::bounds::infinity;

// The rules of the bounds ask what this many nodes of a quadrature could miss. Within those limits,
// an exponent that changes by 12 across a box and a phase that changes by 3, an error is spread
// over many rows, where the check finds it.
constexpr std::array<int, 6> usual_nodes{5, 5, 5, 5, 5, 5};
constexpr std::array<int, 6> nodes_of_waves{1, 1, 1, 1, 1, 1};

/// A table or a loop may hold a spike that lies between all samples.
bool is_known(const Bound& bound) { return !bound.may_be_nan && !bound.is_opaque; }

double roughness_of(const Bound& bound) {
  return is_known(bound) && !bound.is_singular ? bound.roughness.size : infinity;
}

double size_of(const Bound& bound) { return is_known(bound) ? bound.range.largest() : infinity; }

/// On a lattice, the corners of two boxes can be just as far apart as a jump. Rounding then decides
/// on which side that pair falls, so it must be summed as it is.
void widen(ir::bounds::Interval& range, double share) {
  if (range.low == range.high) return;
  range.low *= 1 - std::copysign(share, range.low);
  range.high *= 1 + std::copysign(share, range.high);
}

}  // namespace

Smoothness::Smoothness(const Form& form, const ir::Nodes& constants, std::span<const double> values,
                       std::vector<double> limits, double epsilon)
    : dimensions_(form.dimensions()),
      bounds_(2 * dimensions_),
      limits_(std::move(limits)),
      overlooked_(limits_.size()) {
  const ir::Graph& graph = form.job.graph;
  std::unordered_map<ir::NodeId, std::size_t> places;
  const auto add = [&](ir::NodeId id, const Bound& bound) {
    places[id] = bounds_.size();
    bounds_.push_back(bound);
  };
  for (std::size_t k = 0; k < constants.size(); ++k) {
    add(constants[k], ir::bounds::constant_bound(values[k]));
  }
  const auto is_derived = [&](std::size_t place) { return place >= 2 * dimensions_; };
  bool is_invariant = true;
  for (const ir::NodeId id : ir::outline(graph, form.kernels, constants)) {
    const ir::Node node = graph[id];
    if (places.contains(id)) continue;
    if (const auto coordinate = form.coordinate_of(node)) {
      places[id] = *coordinate;
      continue;
    }
    add(id, graph.is_literal(id) ? ir::bounds::constant_bound(node.type, node.value())
                                 : ir::bounds::opaque_bound(node.type));
    const ir::Operation& operation = ir::operation(node.op);
    if (operation.bound == nullptr) continue;
    Step step{.operation = &operation,
              .place = places[id],
              .is_equation = operation.operand == ir::Type::real &&
                             ir::is_one_of(node.op, {"equal", "not_equal"}),
              .is_wave = ir::is_one_of(node.op, {"sin", "cos"}),
              .rounding = node.type == ir::Type::real ? 4 * epsilon : 0};
    for (std::size_t k = 0; k < node.operands().size(); ++k) {
      step.operands[k] = places.at(node.slots[k]);
    }
    steps_.push_back(step);
    const auto [low, high] = std::minmax(step.operands[0], step.operands[1]);
    is_invariant &=
        (operation.name == "sub" && low < dimensions_ && high == low + dimensions_) ||
        std::ranges::all_of(std::span(step.operands).first(node.operands().size()), is_derived);
  }
  for (const ir::NodeId id : form.kernels) kernels_.push_back(places.at(id));
  if (is_invariant && std::ranges::all_of(kernels_, is_derived)) {
    known_ = std::make_shared<decltype(known_)::element_type>();
  }
}

Bound Smoothness::bound_of(const Step& step) const {
  const auto [a, b, c] = step.operands;
  // An integral can ignore where two reals are equal. Points on a lattice lie just there.
  if (step.is_equation) {
    // Only a NaN differs from itself.
    const Bound is_equal = a != b ? ir::bounds::equated(bounds_[a], bounds_[b], true)
                           : is_known(bounds_[a]) ? ir::bounds::constant_bound(1)
                                                  : ir::bounds::opaque_bound(ir::Type::boolean);
    return step.operation->name == "equal" ? is_equal : ir::bounds::negated(is_equal);
  }
  return step.operation->bound({*step.operation, bounds_[a], bounds_[b], bounds_[c], a == b,
                                step.is_wave ? nodes_of_waves : usual_nodes});
}

Smoothness::Verdict Smoothness::judge(const Box& rows, const Box& columns) {
  for (std::size_t k = 0; k < 2 * dimensions_; ++k) {
    const Box& box = k < dimensions_ ? rows : columns;
    bounds_[k] = ir::bounds::variable_bound({box.low[k % dimensions_], box.high[k % dimensions_]},
                                            static_cast<int>(k));
  }
  for (const Step& step : steps_) {
    bounds_[step.place] = bound_of(step);
    widen(bounds_[step.place].range, step.rounding);
  }

  const auto overlooks = [&](const auto& amount_of) {
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      if (!(amount_of(bounds_[kernels_[k]]) <= limits_[k])) return false;
    }
    for (std::size_t k = 0; k < kernels_.size(); ++k) {
      overlooked_[k] = std::max(overlooked_[k], amount_of(bounds_[kernels_[k]]));
    }
    return true;
  };
  if (overlooks(size_of)) return Verdict::negligible;
  if (!overlooks(roughness_of)) return Verdict::rough;
  for (const std::size_t place : kernels_) largest_ = std::max(largest_, size_of(bounds_[place]));
  return Verdict::smooth;
}

std::optional<Smoothness::Verdict> Smoothness::recall(const Box& rows, const Box& columns,
                                                      std::size_t axis) {
  if (!known_) return {};
  const bool is_above = columns.low[axis] > rows.high[axis];
  const double gap =
      std::max(columns.low[axis] - rows.high[axis], rows.low[axis] - columns.high[axis]);
  double reach = 0;
  for (std::size_t k = 0; k < dimensions_; ++k) {
    reach = std::max(reach, std::max(columns.high[k] - rows.low[k], rows.high[k] - columns.low[k]));
  }
  if (!(gap > 0) || !std::isfinite(2 * reach)) return {};
  // Both are rounded outward, to two bits after the leading one.
  constexpr int dropped = 50;
  const std::uint64_t least = std::bit_cast<std::uint64_t>(gap) >> dropped;
  const std::uint64_t most = (std::bit_cast<std::uint64_t>(reach) >> dropped) + 1;
  const std::uint64_t key = (most << 16 | least) << 3 | (2 * axis + (is_above ? 1 : 0));
  std::atomic<std::uint64_t>& word = (*known_)[(key * 0x9e3779b97f4a7c15 >> 40) % known_->size()];
  if (const std::uint64_t found = word.load(std::memory_order_relaxed); found >> 2 == key) {
    return static_cast<Verdict>(found & 3);
  }
  Box apart;
  apart.high.fill(std::bit_cast<double>(most << dropped));
  apart.low.fill(-apart.high[0]);
  (is_above ? apart.low : apart.high)[axis] =
      std::bit_cast<double>(least << dropped) * (is_above ? 1 : -1);
  const Verdict verdict = judge({}, apart);
  word.store(key << 2 | static_cast<std::uint64_t>(verdict), std::memory_order_relaxed);
  return verdict;
}

}  // namespace inlace::far
