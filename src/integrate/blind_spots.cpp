#include "integrate/blind_spots.hpp"

#include <algorithm>
#include <array>

#include "integrate/survey.hpp"
#include "integrate/vegas_map.hpp"

namespace inlace::integration {
namespace {

constexpr int descent_count = 24;
constexpr int even_point_count = 256;
/// A place that expects fewer samples than this may have got none that count.
constexpr double fewest_samples = 32;
constexpr double negligible = 0.01;
constexpr std::size_t deepest_per_axis = 128;
constexpr std::size_t deepest_descent = 400;
/// A box is judged as if for a rule of this order.
constexpr int descent_order = 4;

}  // namespace

BlindSpots::BlindSpots(Probe& probe, std::vector<double> tolerances, std::uint64_t seed)
    : probe_(probe), tolerances_(std::move(tolerances)), random_(seed) {
  for (int k = 0; k < descent_count; ++k) descents_.push_back(descend(k % 4 == 0));
  const Box& whole = probe.box();
  for (int k = 0; k < even_point_count; ++k) {
    Point unit;
    Point point;
    for (const Interval& side : whole) {
      point.push_back(side.low + side.width() * unit.emplace_back(uniform(random_)));
    }
    std::vector<double> sizes = probe.values_at(point);
    for (double& size : sizes) size = std::isfinite(size) ? std::abs(size) * volume_of(whole) : 0;
    even_points_.emplace_back(std::move(unit), std::move(sizes));
  }
}

/// What could hide in a box, in tolerances, and the axis to halve.
double BlindSpots::interest_of(const std::vector<Bound>& bounds, double volume, int& axis) const {
  double most = 0;
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    const double roughness = bounds[k].roughness.size;
    double interest = roughness * volume / std::max(tolerances_[k], 1e-200);
    if (std::isfinite(roughness)) interest = std::min(interest, 1 / tiniest);
    if (interest <= std::max(most, negligible)) continue;
    most = interest;
    axis = bounds[k].roughness.axis;
  }
  return most;
}

BlindSpots::Descent BlindSpots::descend(bool seeks_poles) {
  Box box = probe_.box();
  const Orders orders(box.size(), descent_order);
  int axis = 0;
  double interest = interest_of(probe_.enclose_inside(box, orders), volume_of(box), axis);
  double multiplicity = 1;
  Descent descent;
  while (interest > 0 && can_halve(box[axis], Precision::f64) &&
         descent.size() < std::min(deepest_per_axis * box.size(), deepest_descent)) {
    const Cut cut{axis, halfway(box[axis])};
    std::array<Box, 2> halves{cut.below(box), cut.above(box)};
    std::array<std::vector<Bound>, 2> each;
    std::array<double, 2> interests{};
    std::array<int, 2> axes{};
    for (std::size_t k = 0; k < 2; ++k) {
      each[k] = probe_.enclose_inside(halves[k], orders);
      interests[k] = interest_of(each[k], volume_of(halves[k]) * multiplicity, axes[k]);
    }

    double upper_odds =
        interests[0] == interests[1] ? 0.5 : interests[1] / (interests[0] + interests[1]);
    if (std::isinf(interests[0]) != std::isinf(interests[1])) {
      const double to_pole = seeks_poles || std::min(interests[0], interests[1]) == 0 ? 1 : 0.8;
      upper_odds = std::isinf(interests[1]) ? to_pole : 1 - to_pole;
    }
    const std::size_t taken = uniform(random_) < upper_odds ? 1 : 0;
    // Once both halves are resolved, this box was the feature.
    if (interests[taken] == 0) break;
    multiplicity /= taken == 1 ? upper_odds : 1 - upper_odds;
    box = std::move(halves[taken]);
    interest = interests[taken];
    axis = axes[taken];
    descent.push_back(stage_at(box, multiplicity, each[taken]));
  }
  if (std::isinf(interest)) check_growth(descent, box);
  return descent;
}

BlindSpots::Stage BlindSpots::stage_at(const Box& box, double multiplicity,
                                       const std::vector<Bound>& bounds) {
  Stage stage{box, multiplicity};
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    const Interval whole = probe_.box()[axis];
    stage.box[axis] = {(box[axis].low - whole.low) / whole.width(),
                       (box[axis].high - whole.low) / whole.width()};
  }
  // Off the centre, which may lie on a singular diagonal.
  Point inside;
  for (const Interval& side : box)
    inside.push_back(side.low + side.width() * (0.4 + 0.2 * uniform(random_)));
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    double height = bounds[k].roughness.size;
    stage.is_bounded.push_back(std::isfinite(height));
    if (std::isinf(height)) height = std::abs(probe_.values_at(inside)[k]);
    stage.masses.push_back(std::isfinite(height) ? height * volume_of(box) * multiplicity : 0);
  }
  return stage;
}

void BlindSpots::check_growth(const Descent& descent, const Box& last) {
  // Only the last stages count, since a weak pole stands out from its background late.
  const std::size_t window = std::min(descent.size() / 4, 8 * last.size());
  if (window < 8) return;
  for (std::size_t k = 0; k < tolerances_.size(); ++k) {
    // Of the boxes themselves: multiplicities scatter too much to show a trend.
    const auto mean_logarithm = [&](std::size_t first) {
      double sum = 0;
      for (const Stage& stage : std::span(descent).subspan(first, window)) {
        sum += std::log(stage.masses[k] / stage.multiplicity);
      }
      return sum / static_cast<double>(window);
    };
    const double earlier = mean_logarithm(descent.size() - 2 * window);
    if (std::isfinite(earlier) && mean_logarithm(descent.size() - window) > earlier - 0.3) {
      divergence_ = centre_of(last);
    }
  }
}

BlindSpots::Unseen BlindSpots::unseen(std::size_t component, const VegasMap& map,
                                      double samples) const {
  Unseen unseen;
  std::vector<double> found;
  for (const Descent& descent : descents_) {
    double& mass = found.emplace_back();
    for (const Stage& stage : descent) {
      if (samples * probability_in(map, stage.box) * stage.multiplicity >= fewest_samples) continue;
      mass += stage.masses[component];
      if (stage.is_bounded[component]) break;
    }
    unseen.in_features += mass / descent_count;
  }
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (found[k] > unseen.in_features / 10) unseen.places.push_back(descents_[k].back().box);
  }

  std::vector<std::pair<double, double>> densities_and_sizes;
  densities_and_sizes.reserve(even_points_.size());
  for (const auto& [point, sizes] : even_points_) {
    densities_and_sizes.emplace_back(density_at(map, point), sizes[component]);
  }
  std::ranges::sort(densities_and_sizes);
  double expected = 0;
  for (const auto& [density, size] : densities_and_sizes) {
    expected += samples * density / even_point_count;
    if (expected < fewest_samples) unseen.in_background += size / even_point_count;
  }
  return unseen;
}

}  // namespace inlace::integration
