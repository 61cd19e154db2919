#include "codegen/wide/estimates.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/launch.hpp"
#include "ir/epsilon.hpp"
#include "ir/recording.hpp"
#include "ir/simplify.hpp"

namespace inlace::codegen {
namespace {

using ir::NodeId;
using ir::Op;
using math::Real;

/// The most that |a|² + |b|² may exceed a squared distance. The error of the one becomes that of
/// the other, and with 3 only pairs at less than 48 degrees, seen from the centre, are too close.
constexpr double most_cancellation = 3;
/// A record is scaled to a norm just below 2^15, which a half holds.
constexpr int scaled_norm_bits = 15;
/// Below this, the lower half of a scaled element is subnormal and off by up to 2^-25.
constexpr double least_faithful = 0x1p-3;
/// The means of three samples of so many columns each.
constexpr int centre_sample = 8;

ir::Graph& graph() { return ir::Recording::current().graph(); }

/// To about one rounding, given a plain sum of them. Each square is cut at the last digit of twice
/// that sum, so that the upper parts add up exactly and the lower ones are small.
Real accurate_sum_of_squares(Real value, Real rough, std::int64_t length) {
  const Real upper = (value * value + 2 * rough) - 2 * rough;
  return sum_over_features(upper, length) + sum_over_features(value * value - upper, length);
}

/// Matrix units truncate, which shrinks a product of like signs by about 5e-8 for each step of 16
/// features in a chunk. No sum averages that out, and an exponential magnifies it. So a product is
/// poor if it is above `share` of its largest possible value, and moves an exponent by more than
/// `exponent`.
struct Truncation {
  explicit Truncation(std::int64_t length)
      : bias(5e-8 * static_cast<double>(std::min<std::int64_t>(ceil_div(length, 16), 4))) {}

  double bias;
  double share = 1 / (1 + bias / 1.6e-7);
  double exponent = 1.5e-6 / bias;
};

/// A sum's enclosure, once the factors that stand outside it are applied.
Enclosure outside(const TermFactors& factors, const Enclosure& sum) {
  const Real low = times(factors.sign * sum.low, factors.outer);
  const Real high = times(factors.sign * sum.high, factors.outer);
  if (factors.outer.empty()) return factors.sign > 0 ? Enclosure{low, high} : Enclosure{high, low};
  return {min(low, high), max(low, high)};
}

/// The median of three means, so that neither an outlier nor a NaN moves it. Any finite point
/// would give right results.
std::optional<Real> centre_of(NodeId column_value) {
  const ir::Nodes nodes = graph().reachable({&column_value, 1});
  const NodeId column = graph().leaf(Op::axis, ir::Type::integer, column_axis);
  const auto load = std::ranges::find_if(
      nodes, [&](NodeId id) { return graph()[id].is_load() && graph()[id].slots[0] == column; });
  if (load == nodes.end()) return {};
  const math::Int columns =
      ir::integer(graph().leaf(Op::scalar, ir::Type::integer, graph()[*load].load().array));

  std::vector<Real> means(3, 0.0);
  for (int k = 0; k < 3 * centre_sample; ++k) {
    // Multiples of the golden ratio keep out of step with any period in the data.
    const std::int64_t share = k * std::int64_t{40503} % 65536;
    const NodeId sample =
        ir::node_of(math::detail::apply("shift_right", {columns * share, math::Int(16)}));
    const auto at_sample = [&](const ir::Node& node, NodeId original) {
      return original == column ? sample : graph().add(node);
    };
    means[k % 3] += ir::real(ir::rewrite(graph(), {&column_value, 1}, at_sample).front());
  }
  const Real median =
      fmax(fmin(means[0], means[1]), fmin(fmax(means[0], means[1]), means[2])) / centre_sample;
  return select(isfinite(median), median, 0.0);
}

}  // namespace

struct Estimator::Operand {
  Real value;
  /// As it enters the product: the value over `unit`.
  Real scaled;
  Real unit;
  /// NaN if squares may have overflowed or lost digits. No comparison then trusts the estimate.
  Real squared_norm;
};

Estimator::Operand Estimator::operand(Real value, std::int64_t length) const {
  const double range = precision_ == Precision::f32 ? 0x1p100 : 0x1p900;
  const Real sum = sum_over_features(value * value, length);
  const Real squared_norm = select(sum > 1 / range && sum < range, sum, NAN);
  if (!takes_halves()) return {value, value, 1, squared_norm};
  const auto power_of_two = [](Real n) { return Real(math::detail::apply("ldexp", {Real(1), n})); };
  const Real bits = ceil(0.5 * log2(squared_norm)) - scaled_norm_bits;
  return {value, value * power_of_two(-bits), select(isnan(bits), NAN, power_of_two(bits)),
          squared_norm};
}

/// Of |a|² + |b|², in the worst case: the roundings of the norms, of the product and of direct
/// evaluation, and what halves and a matrix unit's truncation add.
double Estimator::error_bound(std::int64_t length) const {
  const double of_halves = multiplier_ == Multiplier::halves ? 0x1p-10 : 0;
  return (2 * static_cast<double>(length) + 100) * ir::epsilon_of(precision_) + of_halves;
}

std::optional<Estimate> Estimator::estimate(const ir::FeatureReduction& sum) const {
  if (sum.combine != Op::add) return {};
  const TermFactors factors = TermFactors().with(sum.term(graph()));
  if (!factors.pair.empty()) return of_distance(factors, sum.length);
  return multiplier_ == Multiplier::registers ? std::nullopt : of_product(factors, sum.length);
}

std::optional<Estimate> Estimator::of_distance(const TermFactors& factors,
                                               std::int64_t length) const {
  const auto [id, power] = *factors.pair.begin();
  const std::optional<Difference> difference = as_difference(id);
  if (factors.pair.size() > 1 || power != 2 || !factors.row.empty() || !factors.column.empty() ||
      !difference) {
    return {};
  }
  const NodeId row = difference->row;
  const NodeId column = difference->column;
  const std::optional<Real> median = centre_of(column);
  if (!median) return {};
  const Real centre = tabulate_(*median, length);

  // A negative weight gives NaN, and so direct evaluation.
  Real scale = 1;
  for (const auto& [weight, exponent] : factors.weights) {
    scale = times(scale, {{weight, exponent / 2}});
    scale = times(scale, {{ir::node_of(sqrt(ir::real(weight))), exponent % 2}});
  }
  if (!factors.weights.empty()) scale = tabulate_(scale, length);
  const Operand a = operand((ir::real(row) - centre) * scale, length);
  const Operand b = operand((ir::real(column) - centre) * scale, length);

  const Real product = sum_over_features(a.scaled * b.scaled, length);
  // A norm's error is the same in all of a record's pairs, so no sum over them averages it out.
  const auto squared_norm = [&](const Operand& x) {
    return only_proposes_ ? x.squared_norm
                          : accurate_sum_of_squares(x.value, x.squared_norm, length);
  };
  const Real norms = squared_norm(a) + squared_norm(b);
  const Real distance = norms + product * (-2 * a.unit) * b.unit;
  const double error = error_bound(length);
  const bool truncates = multiplier_ == Multiplier::split_halves;
  const auto is_poor = [=](std::optional<Real> gain) {
    if (!truncates) return !(most_cancellation * distance > norms);
    const Truncation truncation(length);
    Real share = truncation.share;
    // The row's norm stands in for the column's, so that no pair has to compute this.
    if (gain) {
      const Real exponent = fabs(times(*gain, factors.outer)) * 4 * a.squared_norm;
      share = fmax(share, truncation.exponent / exponent);
    }
    return !(1 / (1 - fmin(share, 1 - 1 / most_cancellation)) * distance > norms);
  };
  return Estimate{
      .product = ir::node_of(product),
      .value = times(factors.sign * distance, factors.outer),
      .enclosure = outside(factors, {fma(norms, -error, distance), fma(norms, error, distance)}),
      .is_poor = is_poor,
      .is_distance = true};
}

std::optional<Estimate> Estimator::of_product(const TermFactors& factors,
                                              std::int64_t length) const {
  const Operand a = operand(times(times(1, factors.row), factors.weights), length);
  const Operand b = operand(times(1, factors.column), length);
  const Real product = sum_over_features(a.scaled * b.scaled, length);
  // Each unfaithful element meets at most the other record's norm. That is less than a rounding
  // unless the product is small, as where one record is large just where the other is tiny.
  const auto least_product = [&](const Operand& x) {
    const Real is_unfaithful(fabs(x.scaled) < least_faithful && x.scaled != 0);
    return std::ldexp(1, scaled_norm_bits - 2) * sqrt(sum_over_features(is_unfaithful, length)) +
           0 * x.unit;
  };
  const Real dot = product * a.unit * b.unit;
  const Real error = error_bound(length) * sqrt(a.squared_norm) * sqrt(b.squared_norm);
  const math::Bool is_small = !(fabs(product) >= least_product(a) + least_product(b));
  const bool truncates = multiplier_ == Multiplier::split_halves;
  const auto is_poor = [=](std::optional<Real> gain) {
    if (!truncates) return math::Bool(false);
    const Truncation truncation(length);
    const Real least = gain ? truncation.exponent / fabs(times(*gain, factors.outer)) : Real(0);
    return is_small || (fabs(dot) > least &&
                        fabs(dot) > truncation.share * sqrt(a.squared_norm) * sqrt(b.squared_norm));
  };
  return Estimate{.product = ir::node_of(product),
                  .value = times(factors.sign * dot, factors.outer),
                  .enclosure = outside(factors, {dot - error, dot + error}),
                  .is_poor = is_poor,
                  .is_distance = false};
}

}  // namespace inlace::codegen
