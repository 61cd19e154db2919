#include "solvers/integrate/cubature/fitted_rule.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include "inlace/rule.hpp"
#include "solvers/integrate/cubature/slices.hpp"
#include "solvers/integrate/survey/levels.hpp"

namespace inlace::integration {
namespace {

/// Beside a singularity, two rules that differ by more than this part of the mass may be far
/// further from the truth, if there is one.
constexpr double most_singular_error = 1e-6;
/// There the coarser rule's nodes are shifted by the map u + skew u (1 - u), with one more of this
/// for each axis. Otherwise both rules would share the cell's symmetries, and agree on 0 for what
/// is odd under one and has no integral, as (x - y) / (x + y)^3 at the origin.
constexpr double skew_per_axis = 0.02;

/// A finer rule, and a coarser one whose error stands for both.
using RulePair = std::array<Rule, 2>;

/// In the angle of x = sin^2, where half-integer powers at the ends are smooth.
Rule for_square_roots(std::size_t order) {
  const Rule plain = Rule::legendre(order);
  std::vector<double> nodes;
  std::vector<double> weights;
  for (std::size_t k = 0; k < order; ++k) {
    const double angle = std::numbers::pi * plain.nodes()[k];
    nodes.push_back(std::pow(std::sin(angle / 2), 2));
    weights.push_back(plain.weights()[k] * std::numbers::pi / 2 * std::sin(angle));
  }
  return {std::move(nodes), std::move(weights)};
}

/// Takahasi and Mori's rule, for logarithms and other powers. It comes within about 1e-14 of the
/// ends. The coarser rule stops sooner, so that what lies beyond shows as an error.
Rule tanh_sinh(int steps, double reach) {
  std::vector<double> nodes;
  std::vector<double> weights;
  for (int k = -steps; k <= steps; ++k) {
    const double t = reach * k / steps;
    const double odds = std::exp(std::numbers::pi * std::sinh(t));
    nodes.push_back(odds / (1 + odds));
    weights.push_back(reach / steps * std::numbers::pi * std::cosh(t) * nodes.back() / (1 + odds));
  }
  return {std::move(nodes), std::move(weights)};
}

const RulePair& smooth_rules() {
  static const RulePair rules{Rule::legendre(11), Rule::legendre(8)};
  return rules;
}

const std::array<RulePair, 2>& singular_rules() {
  static const std::array<RulePair, 2> rules{
      {{for_square_roots(17), for_square_roots(13)}, {tanh_sinh(14, 3), tanh_sinh(10, 2.8)}}};
  return rules;
}

/// A smooth factor that has no symmetry, for a node of a rule along one of several axes.
double tilt_at(double node, std::size_t axis) {
  return 1 / (1 + node / static_cast<double>(axis + 1));
}

/// What a rule adds up, for each piece of a cell and each component. Pieces are kept apart so that
/// the two sides of a pole do not cancel. A pole whose residue has the mean 0, as in (x - 1/2) / y,
/// shows in a second sum, which is tilted.
class Tally {
 public:
  explicit Tally(Probe& probe) : probe_(probe) {}

  void add(std::size_t piece, const Point& point, double weight, double tilt) {
    const std::vector<double>& values = probe_.values_at(point);
    std::vector<Estimate>& sums = pieces_[piece];
    sums.resize(values.size(), {0, 0, 0});
    tilted_.resize(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      tilted_[k] += tilt * weight * values[k];
      sums[k].value += weight * values[k];
      sums[k].mass += weight * std::abs(values[k]);
    }
    ++evaluations;
  }

  /// The error is infinite or NaN if some value was.
  Estimate against(const Tally& coarser, std::size_t component) const {
    std::map<std::size_t, double> differences;
    Estimate total{0, 0, 0};
    for (const auto& [piece, sums] : pieces_) {
      total.value += differences[piece] = sums[component].value;
      total.mass += sums[component].mass;
    }
    for (const auto& [piece, sums] : coarser.pieces_) differences[piece] -= sums[component].value;
    for (const auto& [piece, difference] : differences) total.error += 2 * std::abs(difference);
    total.error += 8 * epsilon_of(Precision::f64) * total.mass;
    return total;
  }

  double tilted(std::size_t component) const { return tilted_.empty() ? 0 : tilted_[component]; }

  std::uint64_t evaluations = 0;

 private:
  Probe& probe_;
  std::map<std::size_t, std::vector<Estimate>> pieces_;
  std::vector<double> tilted_;
};

/// Applies a rule, which is the finer of its pair or else the coarser, to the cell.
using Apply = std::function<void(const Rule& rule, bool is_finer, Tally& tally)>;

/// Tries pairs of rules until one meets the targets, and keeps each component's best.
Fit best_of(std::span<const RulePair> pairs, const Apply& apply, Probe& probe,
            std::span<const double> targets, double most_error) {
  Fit fit{.parts = std::vector(targets.size(), Part{Estimate()})};
  for (const auto& [finer_rule, coarser_rule] : pairs) {
    Tally finer(probe);
    Tally coarser(probe);
    apply(finer_rule, true, finer);
    apply(coarser_rule, false, coarser);
    fit.evaluations += finer.evaluations + coarser.evaluations;
    bool is_enough = true;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const Estimate found = finer.against(coarser, k);
      Estimate& best = fit.parts[k].estimate;
      const double gap = std::max(found.error, std::abs(finer.tilted(k) - coarser.tilted(k)));
      if (found.error < best.error && gap <= most_error * found.mass) best = found;
      is_enough = is_enough && best.error <= std::max(targets[k], 1e-12 * best.mass);
    }
    if (is_enough) break;
  }
  fit.has_failed = std::ranges::any_of(
      fit.parts, [](const Part& part) { return std::isinf(part.estimate.error); });
  if (fit.has_failed) fit.parts.clear();
  return fit;
}

void integrate_slices(const Slices& slices, const Rule& rule, bool is_skewed, std::size_t depth,
                      Point& point, double weight, double tilt, Tally& tally) {
  const double skew = is_skewed ? skew_per_axis * static_cast<double>(depth + 1) : 0;
  const std::vector<double> breaks = slices.breaks_at(depth, point);
  // Nearer to a root than this, a node may be on its other side.
  const double blur = 8 * epsilon_of(Precision::f64) * between(breaks[0], breaks.back()).largest();
  for (std::size_t piece = 0; piece + 1 < breaks.size(); ++piece) {
    const double width = breaks[piece + 1] - breaks[piece];
    for (std::size_t k = 0; k < rule.nodes().size(); ++k) {
      const double plain = rule.nodes()[k];
      const double node = plain + skew * plain * (1 - plain);
      if (std::min(node, 1 - node) * width <= blur) continue;
      point[slices.axis_at(depth)] = breaks[piece] + node * width;
      const double share = weight * width * rule.weights()[k] * (1 + skew * (1 - 2 * plain));
      const double tilted = tilt * tilt_at(node, depth);
      depth + 1 < point.size()
          ? integrate_slices(slices, rule, is_skewed, depth + 1, point, share, tilted, tally)
          : tally.add(piece, point, share, tilted);
    }
  }
}

/// The corner at which the integrand is singular, if there is just one, and the one opposite.
std::optional<std::pair<Point, Point>> singular_diagonal(const Box& box, Probe& probe) {
  std::optional<std::pair<Point, Point>> found;
  for (std::size_t bits = 0; bits < std::size_t{1} << box.size(); ++bits) {
    Point corner;
    Point opposite;
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      const bool is_high = (bits >> axis & 1) != 0;
      corner.push_back(is_high ? box[axis].high : box[axis].low);
      opposite.push_back(is_high ? box[axis].low : box[axis].high);
    }
    if (!probe.singular_axis(point_box(corner))) continue;
    if (found) return {};
    found.emplace(std::move(corner), std::move(opposite));
  }
  return found;
}

}  // namespace

Fit fit_along_levels(const Cell& cell, Probe& probe, std::span<const double> targets) {
  const std::optional<Levels> levels = find_levels(probe, cell.box, cell.orders);
  if (!levels) return {};
  std::uint64_t calls = 0;
  std::vector<Slices::Function> functions;
  for (const Level& level : levels->functions) {
    functions.emplace_back([&](const Point& point) {
      ++calls;
      probe.values_at(point);
      return level.value(probe);
    });
  }
  const std::optional<Slices> slices = Slices::of(cell.box, functions);
  if (!slices) {
    std::vector<double> bends = Slices::bends_of(cell.box, functions);
    return {.evaluations = calls, .bends = std::move(bends)};
  }

  const auto apply = [&](const Rule& rule, bool is_finer, Tally& tally) {
    Point point = centre_of(cell.box);
    integrate_slices(*slices, rule, levels->are_singular && !is_finer, 0, point, 1, 1, tally);
  };
  Fit fit = levels->are_singular
                ? best_of(singular_rules(), apply, probe, targets, most_singular_error)
                : best_of({&smooth_rules(), 1}, apply, probe, targets, 0.01);
  fit.evaluations += calls;
  for (std::size_t k = 0; k < fit.parts.size(); ++k) {
    const auto [roughness, axis] = levels->roughness[k];
    fit.parts[k].hidden = {roughness * volume_of(cell.box), axis};
  }
  return fit;
}

Fit fit_to_corner(const Cell& cell, Probe& probe, std::span<const double> targets) {
  const auto diagonal = singular_diagonal(cell.box, probe);
  if (!diagonal) return {};
  const Point& tip = diagonal->first;
  const Point& opposite = diagonal->second;
  const std::size_t dimensions = tip.size();
  static const RulePair over_base{Rule::legendre(20), Rule::legendre(15)};

  const auto apply = [&](const Rule& along_height, bool is_finer, Tally& tally) {
    const Rule& across = over_base[is_finer ? 0 : 1];
    const std::size_t order = across.nodes().size();
    const std::uint64_t rays = nodes_in(Orders(dimensions - 1, static_cast<int>(order)));
    Point point(dimensions);
    for (std::size_t upright = 0; upright < dimensions; ++upright) {
      for (std::uint64_t ray = 0; ray < rays; ++ray) {
        for (std::size_t k = 0; k < along_height.nodes().size(); ++k) {
          const double height = along_height.nodes()[k];
          double weight = volume_of(cell.box) * along_height.weights()[k];
          double tilt = 1;
          for (std::size_t axis = 0, digits = ray; axis < dimensions; ++axis) {
            double part = height;
            if (axis != upright) {
              part *= across.nodes()[digits % order];
              weight *= height * across.weights()[digits % order];
              tilt *= tilt_at(across.nodes()[digits % order], axis);
              digits /= order;
            }
            point[axis] = tip[axis] + part * (opposite[axis] - tip[axis]);
          }
          tally.add(upright, point, weight, tilt);
        }
      }
    }
  };
  // Few nodes keep clear of the tip, where rounding is worst.
  static const std::array<RulePair, 3> heights{{{Rule::legendre(4), Rule::legendre(3)},
                                                {for_square_roots(13), for_square_roots(10)},
                                                singular_rules()[1]}};
  return best_of(heights, apply, probe, targets, 1e-3);
}

}  // namespace inlace::integration
