#include "solvers/integrate/survey/fold.hpp"

#include <algorithm>
#include <iterator>

#include "solvers/integrate/survey/landscape.hpp"

namespace inlace::integration {
namespace {

/// Samples find what is within this factor of the unit unaided.
constexpr double plain_sight = 64;
/// Each has a search of its own.
constexpr std::size_t most_searched_components = 8;
constexpr std::size_t most_sweeps = 4;
/// For each axis.
constexpr std::size_t most_further_climbs = 4;
/// In octaves of height.
constexpr double least_gain = 0.25;

/// A peak that matters.
struct Landmark {
  Point offsets;
  std::size_t component;
  /// Of the highest one's mass.
  double share;
};

using Spot = Landscape::Spot;

struct Climb {
  std::vector<Spot> spots;
  /// On the first line, through the start. The climb leaves them at once for a higher one.
  std::vector<Spot> first_peaks;
};

/// Climbs along each infinite axis in turn, and along all at once, and gives the peaks that it
/// meets. An axis along which the integrand has no peak, since it diverges, has the offset 0.
Climb climb_from(Spot summit, Landscape& landscape, double negligible) {
  std::vector<std::vector<int>> lines;
  if (landscape.infinite_axes().size() > 1) lines.push_back(landscape.infinite_axes());
  for (const int axis : landscape.infinite_axes()) lines.push_back({axis});

  std::vector<std::vector<Spot>> peaks(lines.size());
  std::vector<Spot> first_peaks;
  for (std::size_t turn = 0, settled = 0;
       settled < lines.size() && turn < most_sweeps * lines.size(); ++turn, ++settled) {
    const std::size_t line = turn % lines.size();
    peaks[line] = landscape.peaks_along(lines[line], summit, negligible);
    if (turn == 0) first_peaks = peaks[line];
    for (const Spot& peak : peaks[line]) {
      if (peak.height <= summit.height + least_gain) continue;
      summit = peak;
      settled = 0;
    }
  }

  std::vector<Spot> spots{summit};
  for (const std::vector<Spot>& of_line : peaks)
    spots.insert(spots.end(), of_line.begin(), of_line.end());
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (lines[line].size() > 1 || !peaks[line].empty()) continue;
    for (Spot& spot : spots) spot.offsets[lines[line].front()] = 0;
  }
  return {std::move(spots), std::move(first_peaks)};
}

/// The binary logarithm of the largest mass among them.
double largest_mass(std::span<const Spot> spots, Landscape& landscape) {
  double largest = -infinity;
  for (const Spot& spot : spots) {
    if (spot.height > largest)
      largest = std::max(largest, spot.height - landscape.narrowness_of(spot));
  }
  return largest;
}

/// Of the peaks that matter.
Interval distances_along(int axis, std::span<const Spot> spots, double floor) {
  Interval distances{infinity, 0};
  for (const auto& [offsets, height] : spots) {
    const double distance = std::abs(offsets[axis]);
    if (distance == 0 || height <= floor) continue;
    distances = {std::min(distances.low, distance), std::max(distances.high, distance)};
  }
  return distances;
}

/// A peak off the lines of a climb is found by the integration itself, unless it is at quite
/// another distance along this axis. So that is where a further climb starts.
std::vector<Spot> climb_beyond(std::span<const Spot> known, int axis, Landscape& landscape,
                               double negligible) {
  const double floor = largest_mass(known, landscape) + std::log2(negligible);
  const auto [nearest, furthest] = distances_along(axis, known, floor);
  if (furthest == 0) return {};
  const Interval in_sight{nearest / plain_sight, furthest * plain_sight};
  // This far out, the flanks of the known peaks are negligible as a rule, and lead no search
  // astray.
  const double margin = 16 / negligible;
  for (const Interval stretch : {Interval{0, nearest / margin},
                                 {furthest * margin, infinity},
                                 {in_sight.high, furthest * margin}}) {
    const std::optional<Spot> foothold = landscape.foothold_at(axis, stretch, floor);
    if (!foothold) continue;
    auto [spots, first_peaks] = climb_from(*foothold, landscape, negligible);
    std::ranges::move(first_peaks, std::back_inserter(spots));
    std::erase_if(spots, [&](const Spot& spot) {
      return spot.offsets[axis] == 0 || spot.height <= floor ||
             in_sight.holds(std::abs(spot.offsets[axis]));
    });
    if (!spots.empty()) return spots;
  }
  return {};
}

/// The summit comes first.
std::vector<Landmark> landmarks_of(Probe& probe, std::size_t component, double negligible) {
  Landscape landscape(probe, component);
  const std::optional<Spot> foothold = landscape.foothold();
  if (!foothold) return {};
  std::vector<Spot> spots = climb_from(*foothold, landscape, negligible).spots;
  for (const int axis : landscape.infinite_axes()) {
    for (std::size_t climb = 0; climb < most_further_climbs; ++climb) {
      const std::vector<Spot> further = climb_beyond(spots, axis, landscape, negligible);
      if (further.empty()) break;
      spots.insert(spots.end(), further.begin(), further.end());
    }
  }

  std::ranges::stable_sort(spots, std::greater(), &Spot::height);
  std::vector<Landmark> landmarks;
  const double largest = largest_mass(spots, landscape);
  for (const auto& [offsets, height] : spots) {
    const double share = std::min(std::exp2(height - largest), 1.0);
    if (share > negligible) landmarks.push_back({offsets, component, share});
  }
  return landmarks;
}

/// The first summit's, unless that would blur a nearer peak. A further one is only squeezed towards
/// 0, where floats are dense.
double unit_along(int axis, std::span<const Landmark> landmarks) {
  double unit = infinity;
  for (const Landmark& landmark : landmarks) {
    const double distance = std::abs(landmark.offsets[axis]);
    if (distance > 0) unit = std::isinf(unit) ? distance : std::min(unit, plain_sight * distance);
  }
  return std::isinf(unit) ? 1 : std::exp2(std::round(std::log2(unit)));
}

}  // namespace

Fold choose_fold(Probe& probe, const Goal& goal) {
  const int dimensions = static_cast<int>(probe.box().size());
  Fold fold{Point(dimensions, 1)};
  if (probe.orientation() == 0 || std::ranges::all_of(probe.box(), &Interval::is_finite)) {
    return fold;
  }

  const std::size_t components = probe.integrand().components();
  const std::size_t searched = std::min(components, most_searched_components);
  std::vector<Landmark> landmarks;
  for (std::size_t k = 0; k < searched; ++k) {
    const std::size_t component = k == 0 ? 0 : k * (components - 1) / (searched - 1);
    const double negligible = std::clamp(goal.rtol(component) / 100, goal.epsilon, 1e-4);
    std::ranges::move(landmarks_of(probe, component, negligible), std::back_inserter(landmarks));
  }
  for (int axis = 0; axis < dimensions; ++axis) {
    if (probe.box()[axis].is_finite()) continue;
    const double largest = goal.precision == Precision::f32 ? 0x1p112 : infinity;
    fold.units[axis] = std::clamp(unit_along(axis, landmarks), 1 / largest, largest);
  }

  for (const auto& [offsets, component, share] : landmarks) {
    Outlier outlier{.component = component, .share = share};
    for (int axis = 0; axis < dimensions; ++axis) {
      const double in_units = offsets[axis] / fold.units[axis];
      if (probe.box()[axis].is_finite() || std::abs(in_units) <= plain_sight) continue;
      outlier.sides.emplace(axis, between(folded(in_units / 4), folded(in_units * 4)));
    }
    if (!outlier.sides.empty()) fold.outliers.push_back(std::move(outlier));
  }
  return fold;
}

}  // namespace inlace::integration
